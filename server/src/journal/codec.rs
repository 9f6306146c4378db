//! The primitives of the stored encoding. It shares nothing with the wire's, so that either can
//! change without the other.

use std::collections::VecDeque;
use std::sync::Arc;

/// Why bytes that passed their checksum still make no sense.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub &'static str);

pub trait Stored: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(input: &mut &[u8]) -> Result<Self, Malformed>;
}

/// Fields in the order listed.
macro_rules! stored_structs {
    ($($name:ident { $($field:tt),* })*) => {$(
        impl Stored for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }

            fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
                Ok(Self { $($field: Stored::take(input)?),* })
            }
        }
    )*};
}

/// A tag byte, then the variant's fields in the order listed.
macro_rules! stored_enums {
    ($($name:ident {$(
        $tag:literal => $variant:ident $(($($item:ident),*))? $({$($field:ident),*})? $(read by $take:ident)?,
    )*})*) => {$(
        impl Stored for $name {
            fn put(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($($item),*))? $({$($field),*})? => {
                        out.push($tag);
                        $($($item.put(out);)*)?
                        $($($field.put(out);)*)?
                    })*
                    #[allow(unreachable_patterns, reason = "only some are non-exhaustive")]
                    _ => unreachable!("a variant of {} has no stored form", stringify!($name)),
                }
            }

            fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
                #[allow(unreachable_code, unused_variables, reason = "a variant may have a reader of its own")]
                match u8::take(input)? {
                    $($tag => {
                        $(return $take(input);)?
                        $($(let $item = Stored::take(input)?;)*)?
                        $($(let $field = Stored::take(input)?;)*)?
                        Ok(Self::$variant $(($($item),*))? $({$($field),*})?)
                    })*
                    _ => Err(Malformed(concat!("unknown kind of ", stringify!($name)))),
                }
            }
        }
    )*};
}

pub(super) use {stored_enums, stored_structs};

const ENDS_EARLY: Malformed = Malformed("a record ends early");
const OUT_OF_RANGE: Malformed = Malformed("a number is out of range");

impl Stored for u8 {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        input.split_off_first().copied().ok_or(ENDS_EARLY)
    }
}

/// LEB128: seven bits a byte, lowest first.
impl Stored for u64 {
    fn put(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = u8::take(input)?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(OUT_OF_RANGE)
    }
}

macro_rules! narrow_integers {
    ($($integer:ty),*) => {$(
        impl Stored for $integer {
            fn put(&self, out: &mut Vec<u8>) {
                (*self as u64).put(out);
            }

            fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
                u64::take(input)?.try_into().map_err(|_| OUT_OF_RANGE)
            }
        }
    )*};
}

narrow_integers!(u16, u32, usize);

impl Stored for i64 {
    fn put(&self, out: &mut Vec<u8>) {
        self.cast_unsigned().put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        u64::take(input).map(u64::cast_signed)
    }
}

impl Stored for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push((*self).into());
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        u8::take(input)?.try_into().map_err(|_| OUT_OF_RANGE)
    }
}

impl<const N: usize> Stored for [u8; N] {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let (bytes, rest) = input.split_first_chunk().ok_or(ENDS_EARLY)?;
        *input = rest;
        Ok(*bytes)
    }
}

impl Stored for f64 {
    fn put(&self, out: &mut Vec<u8>) {
        self.to_le_bytes().put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Stored::take(input).map(f64::from_le_bytes)
    }
}

impl<const N: usize> Stored for [f64; N] {
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|number| number.put(out));
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = f64::take(input)?;
        }
        Ok(numbers)
    }
}

macro_rules! texts {
    ($($text:ty),*) => {$(
        impl Stored for $text {
            fn put(&self, out: &mut Vec<u8>) {
                self.len().put(out);
                out.extend_from_slice(self.as_bytes());
            }

            fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
                let length = usize::take(input)?;
                let text = str::from_utf8(input.split_off(..length).ok_or(ENDS_EARLY)?);
                Ok(text.map_err(|_| Malformed("text is not UTF-8"))?.into())
            }
        }
    )*};
}

texts!(String, Arc<str>);

macro_rules! lists {
    ($($list:ident),*) => {$(
        impl<T: Stored> Stored for $list<T> {
            fn put(&self, out: &mut Vec<u8>) {
                self.len().put(out);
                self.iter().for_each(|item| item.put(out));
            }

            // A long list grows as items are read, so a false count allocates next to nothing.
            fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
                let count = usize::take(input)?;
                let mut items = Vec::with_capacity(count.min(16));
                for _ in 0..count {
                    items.push(T::take(input)?);
                }
                Ok(items.into())
            }
        }
    )*};
}

lists!(Vec, VecDeque);

impl<T: Stored> Stored for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        bool::take(input)?.then(|| T::take(input)).transpose()
    }
}

impl<T: Stored, E: Stored> Stored for Result<T, E> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_ok().put(out);
        match self {
            Ok(value) => value.put(out),
            Err(error) => error.put(out),
        }
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(if bool::take(input)? {
            Ok(T::take(input)?)
        } else {
            Err(E::take(input)?)
        })
    }
}

impl<T: Stored> Stored for Box<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (**self).put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        T::take(input).map(Box::new)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok((A::take(input)?, B::take(input)?))
    }
}
