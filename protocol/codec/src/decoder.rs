//! A reader of bincode's standard encoding that bounds the memory of what it builds. bincode's own
//! allocates a string at whatever length it claims, and cannot see how much memory a list's items
//! take.

use std::fmt::Display;
use std::marker::PhantomData;

use serde::de::value::U32Deserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};

use super::compatibility::{PREFIXED, UNKNOWN};
use super::heap::ON_HEAP;
use crate::WireError;

/// About what an allocator adds to each block.
const BLOCK_BYTES: usize = 16;
/// How many lists may lie within each other. Without a limit, a peer could overflow the stack.
const DEPTH: u8 = 16;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct DecodeError(Box<str>);

type Result<T> = std::result::Result<T, DecodeError>;

impl de::Error for DecodeError {
    #[cold]
    fn custom<T: Display>(cause: T) -> Self {
        Self(cause.to_string().into())
    }
}

impl From<DecodeError> for WireError {
    fn from(fail: DecodeError) -> Self {
        Self::Garbled(fail.0.into())
    }
}

#[cold]
fn fail<T>(cause: impl Display) -> Result<T> {
    Err(de::Error::custom(cause))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    /// Checks everything, and leaves every list and string empty.
    Measure,
    Build,
}

pub(super) struct Decoder<'a> {
    pub rest: &'a [u8],
    pass: Pass,
    /// How much more memory the value may take.
    allowance: usize,
    /// What the allowance was at first.
    limit: usize,
    /// How many lists it is within.
    depth: u8,
}

impl<'a> Decoder<'a> {
    pub fn new(rest: &'a [u8], pass: Pass, limit: usize) -> Self {
        Self {
            rest,
            pass,
            allowance: limit,
            limit,
            depth: 0,
        }
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let Some((bytes, rest)) = self.rest.split_first_chunk() else {
            return fail("it ends early");
        };
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline]
    fn flag(&mut self) -> Result<bool> {
        match self.array()? {
            [0] => Ok(false),
            [1] => Ok(true),
            _ => fail("a flag is neither 0 nor 1"),
        }
    }

    #[inline]
    fn unsigned<T: TryFrom<u128>>(&mut self) -> Result<T> {
        narrow(match self.array()? {
            [251] => u16::from_le_bytes(self.array()?).into(),
            [252] => u32::from_le_bytes(self.array()?).into(),
            [253] => u64::from_le_bytes(self.array()?).into(),
            [254] => u128::from_le_bytes(self.array()?),
            [255] => return fail("a number has no known width"),
            [small] => small.into(),
        })
    }

    fn signed<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let zigzag: u128 = self.unsigned()?;
        narrow((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
    }

    /// The length of a string or a list. Every item on the wire takes at least a byte.
    #[inline]
    fn length(&mut self) -> Result<usize> {
        match self.unsigned::<u64>()? {
            length if length <= self.rest.len() as u64 => Ok(length as usize),
            _ => fail("it ends early"),
        }
    }

    #[inline]
    fn allocate(&mut self, bytes: usize) -> Result<()> {
        let cost = bytes.saturating_add(bytes.min(1) * BLOCK_BYTES);
        let Some(left) = self.allowance.checked_sub(cost) else {
            return fail(format_args!(
                "decoded, it would be over the limit of {} MiB",
                self.limit >> 20
            ));
        };
        self.allowance = left;
        Ok(())
    }

    fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.length()?;
        self.allocate(length)?;
        let bytes;
        (bytes, self.rest) = self.rest.split_at(length);
        Ok(bytes)
    }

    fn kept<T: Default>(&self, value: T) -> T {
        match self.pass {
            Pass::Measure => T::default(),
            Pass::Build => value,
        }
    }
}

#[inline]
fn narrow<Wide, T: TryFrom<Wide>>(number: Wide) -> Result<T> {
    T::try_from(number).or_else(|_| fail("a number is out of range"))
}

macro_rules! scalars {
    ($decoder:ident; $($method:ident $visit:ident $read:expr;)*) => {$(
        #[inline]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            let $decoder = self;
            visitor.$visit($read)
        }
    )*};
}

impl<'a> Deserializer<'a> for &mut Decoder<'a> {
    type Error = DecodeError;

    scalars! {
        it;
        deserialize_bool visit_bool it.flag()?;
        deserialize_u8 visit_u8 u8::from_le_bytes(it.array()?);
        deserialize_u16 visit_u16 it.unsigned()?;
        deserialize_u32 visit_u32 it.unsigned()?;
        deserialize_u64 visit_u64 it.unsigned()?;
        deserialize_u128 visit_u128 it.unsigned()?;
        deserialize_i8 visit_i8 i8::from_le_bytes(it.array()?);
        deserialize_i16 visit_i16 it.signed()?;
        deserialize_i32 visit_i32 it.signed()?;
        deserialize_i64 visit_i64 it.signed()?;
        deserialize_i128 visit_i128 it.signed()?;
        deserialize_f32 visit_f32 f32::from_le_bytes(it.array()?);
        deserialize_f64 visit_f64 f64::from_le_bytes(it.array()?);
    }

    serde::forward_to_deserialize_any! { <W: Visitor<'a>> char map identifier ignored_any }

    fn deserialize_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value> {
        fail("the wire has no values of this type")
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let text = str::from_utf8(self.bytes()?).or_else(|_| fail("text is not UTF-8"))?;
        visitor.visit_borrowed_str(self.kept(text))
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let bytes = self.bytes()?;
        visitor.visit_borrowed_bytes(self.kept(bytes))
    }

    fn deserialize_byte_buf<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.flag()? {
            true => visitor.visit_some(self),
            false => visitor.visit_none(),
        }
    }

    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value> {
        if name == PREFIXED {
            let (content, after) = {
                let length = self.length()?;
                self.rest.split_at(length)
            };
            self.rest = content;
            let value = visitor.visit_newtype_struct(&mut *self);
            self.rest = after;
            return value;
        }
        if name == ON_HEAP {
            self.allocate(size_of::<V::Value>())?;
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let left = self.length()?;
        if self.depth == DEPTH {
            return fail("lists lie too deep within each other");
        }
        self.depth += 1;
        let list = visitor.visit_seq(List {
            items: Items(self, left),
            unpaid: left,
        });
        self.depth -= 1;
        list
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'a>>(self, length: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(Items(self, length))
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(fields.len(), visitor)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        let before = self.rest;
        let mut tag: u32 = self.unsigned()?;
        if let [known @ .., UNKNOWN] = variants
            && tag as usize >= known.len()
        {
            // That variant's data starts with the tag.
            (tag, self.rest) = (known.len() as u32, before);
        }
        visitor.visit_enum(Variant(self, tag))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// This many more values, back to back.
struct Items<'d, 'a>(&'d mut Decoder<'a>, usize);

impl<'a> de::SeqAccess<'a> for Items<'_, 'a> {
    type Error = DecodeError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.1 == 0 {
            return Ok(None);
        }
        self.1 -= 1;
        seed.deserialize(&mut *self.0).map(Some)
    }
}

/// Items that go on the heap. The whole list is charged to the allowance at the first item, which
/// shows their size.
struct List<'d, 'a> {
    items: Items<'d, 'a>,
    unpaid: usize,
}

impl<'a> de::SeqAccess<'a> for List<'_, 'a> {
    type Error = DecodeError;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let count = std::mem::take(&mut self.unpaid);
        (self.items.0).allocate(count.saturating_mul(size_of::<S::Value>()))?;
        self.items.next_element_seed(seed)
    }

    fn next_element<T: Deserialize<'a>>(&mut self) -> Result<Option<T>> {
        loop {
            let item = self.next_element_seed(PhantomData)?;
            if item.is_none() || self.items.0.pass == Pass::Build {
                return Ok(item);
            }
        }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.items.0.kept(self.items.1))
    }
}

/// An enum whose tag has been read.
struct Variant<'d, 'a>(&'d mut Decoder<'a>, u32);

impl<'d, 'a> de::EnumAccess<'a> for Variant<'d, 'a> {
    type Error = DecodeError;
    type Variant = &'d mut Decoder<'a>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Self::Variant)> {
        let tag = U32Deserializer::<DecodeError>::new(self.1);
        Ok((seed.deserialize(tag)?, self.0))
    }
}

impl<'a> de::VariantAccess<'a> for &mut Decoder<'a> {
    type Error = DecodeError;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'a>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, fields: &[&str], visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(fields.len(), visitor)
    }
}
