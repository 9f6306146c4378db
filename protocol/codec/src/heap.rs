//! Heap blocks that serde does not show a decoder, and that count against its limit all the same.

use std::sync::Arc;

use serde::{Deserialize, Deserializer};

/// Reads as `T` does. The decoder knows it by name, and counts a block of its size: that of `T`,
/// and `MORE` bytes.
#[derive(Deserialize)]
pub struct OnHeap<T, const MORE: usize = 0>(Padded<T, MORE>);

/// What serde calls [`OnHeap`].
pub(super) const ON_HEAP: &str = "OnHeap";
/// The two reference counts ahead of an [`Arc`]'s value.
pub const ARC_BYTES: usize = 2 * size_of::<usize>();

struct Padded<T, const MORE: usize>(T, [u8; MORE]);

impl<'a, T: Deserialize<'a>, const MORE: usize> Deserialize<'a> for Padded<T, MORE> {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        Ok(Self(T::deserialize(from)?, [0; MORE]))
    }
}

impl<T, const MORE: usize> OnHeap<T, MORE> {
    /// The value.
    pub fn into_inner(self) -> T {
        self.0.0
    }
}

/// For `deserialize_with`, as are the two below.
pub fn boxed<'a, T: Deserialize<'a>, D: Deserializer<'a>>(from: D) -> Result<Box<T>, D::Error> {
    OnHeap::<T>::deserialize(from).map(|read| read.into_inner().into())
}

/// An optional box.
pub fn boxed_if_any<'a, T: Deserialize<'a>, D: Deserializer<'a>>(
    from: D,
) -> Result<Option<Box<T>>, D::Error> {
    Ok(Option::<OnHeap<T>>::deserialize(from)?.map(|read| read.into_inner().into()))
}

/// An optional [`Arc`].
pub fn shared_if_any<'a, T: Deserialize<'a>, D: Deserializer<'a>>(
    from: D,
) -> Result<Option<Arc<T>>, D::Error> {
    Ok(Option::<OnHeap<T, ARC_BYTES>>::deserialize(from)?.map(|read| read.into_inner().into()))
}
