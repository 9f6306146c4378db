//! The stored encoding. Numbers, text and records of those are postcard's, whose format is stable.
//! Enums have explicit tags, so they and the records that hold them are listed in `entry.rs`.
//! Many of the types are the wire's too: `golden.rs` fails if a change to one alters what is stored.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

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
    )* $(; never $never:pat)?})*) => {$(
        impl Stored for $name {
            fn put(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($($item),*))? $({$($field),*})? => {
                        out.push($tag);
                        $($($item.put(out);)*)?
                        $($($field.put(out);)*)?
                    })*
                    $($never => unreachable!("this {} is never stored", stringify!($name)),)?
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

/// As their `Serialize` says.
macro_rules! stored_by_serde {
    ($($name:ty),*) => {$(
        impl Stored for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $crate::journal::codec::serialize(self, out);
            }

            fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
                $crate::journal::codec::deserialize(input)
            }
        }
    )*};
}

pub(super) use {stored_by_serde, stored_enums, stored_structs};

const ENDS_EARLY: Malformed = Malformed("a record ends early");

pub(super) fn serialize(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    postcard::to_io(value, out).expect("plain data can always be written to memory");
}

pub(super) fn deserialize<'a, T: Deserialize<'a>>(input: &mut &'a [u8]) -> Result<T, Malformed> {
    let (value, rest) = postcard::take_from_bytes(input).map_err(|error| match error {
        postcard::Error::DeserializeUnexpectedEnd => ENDS_EARLY,
        postcard::Error::DeserializeBadUtf8 => Malformed("text is not UTF-8"),
        _ => Malformed("a number is out of range"),
    })?;
    *input = rest;
    Ok(value)
}

stored_by_serde!(
    bool, u8, u16, u32, u64, usize, f64, [f64; 2], [f64; 3], [f64; 4], String
);

/// In two's complement, where postcard would put the sign in the lowest bit.
impl Stored for i64 {
    fn put(&self, out: &mut Vec<u8>) {
        self.cast_unsigned().put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        u64::take(input).map(u64::cast_signed)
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

impl Stored for Arc<str> {
    fn put(&self, out: &mut Vec<u8>) {
        serialize(&**self, out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        deserialize::<&str>(input).map(Self::from)
    }
}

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
