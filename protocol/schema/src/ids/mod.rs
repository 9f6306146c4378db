//! The identities that cross the wire. `EntityHandle` is not among them: it stays on the server.

pub mod builtin;

use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::text::excerpt;

/// Why text or bytes are not an id.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IdError {
    /// The text is not 32 hex digits in groups of 8-4-4-4-12.
    #[error("\"{0}\" is not a uuid: expected hex digits in groups of 8-4-4-4-12")]
    Malformed(String),
    /// The version digit is 0, as in the nil uuid.
    #[error("{0} is not a usable uuid: its version is 0")]
    VersionZero(String),
    /// The text starts with `builtin:` and names nothing.
    #[error("\"{0}\" is not built in: the meshes are builtin:cube, sphere, cylinder and plane")]
    UnknownBuiltin(String),
}

fn parse_uuid(text: &str) -> Result<[u8; 16], IdError> {
    uuid::fmt::Hyphenated::from_str(text)
        .map(|uuid| uuid.into_uuid().into_bytes())
        .map_err(|_| IdError::Malformed(excerpt(text)))
}

macro_rules! uuid_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "[u8; 16]")]
        pub struct $name(pub(crate) [u8; 16]);

        impl $name {
            /// A new id from the system's random source.
            pub fn random() -> Self {
                Self(Uuid::new_v4().into_bytes())
            }

            /// A version 4 id from the caller's random bits.
            pub fn from_random_bits(bits: u128) -> Self {
                Self(uuid::Builder::from_random_bytes(bits.to_be_bytes()).into_uuid().into_bytes())
            }

            /// The 16 bytes, in the order that they are printed.
            pub fn to_bytes(self) -> [u8; 16] {
                self.0
            }
        }

        impl TryFrom<[u8; 16]> for $name {
            type Error = IdError;

            #[inline]
            fn try_from(bytes: [u8; 16]) -> Result<Self, IdError> {
                let uuid = Uuid::from_bytes(bytes);
                match uuid.get_version_num() {
                    0 => Err(IdError::VersionZero(uuid.to_string())),
                    _ => Ok(Self(bytes)),
                }
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

uuid_type! {
    /// An entity's lasting identity: what is saved, selected and named in requests.
    EntityUuid
}

uuid_type! {
    /// The lasting identity of a mesh, texture or material. Built-in assets print as
    /// `builtin:cube` and the like.
    AssetUuid
}

impl FromStr for EntityUuid {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        parse_uuid(text)?.try_into()
    }
}

impl fmt::Display for EntityUuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Uuid::from_bytes(self.0).fmt(f)
    }
}

impl FromStr for AssetUuid {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        if text.starts_with("builtin:") {
            return builtin::named(text).ok_or_else(|| IdError::UnknownBuiltin(excerpt(text)));
        }
        parse_uuid(text)?.try_into()
    }
}

impl fmt::Display for AssetUuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match builtin::name(*self) {
            Some(name) => f.write_str(name),
            None => Uuid::from_bytes(self.0).fmt(f),
        }
    }
}

/// An id made of a storage slot and the number of times that the slot has been filled. The slot
/// is reused; the pair never is. It means nothing outside the epoch that issued it.
pub trait SlotId: Copy + Eq + fmt::Debug {
    /// The id of the `generation`th record to stand in `slot`.
    fn new(slot: u32, generation: NonZeroU32) -> Self;
    /// Where the record is stored.
    fn slot(self) -> u32;
    /// Which of the slot's occupants this is.
    fn generation(self) -> NonZeroU32;
    /// The same slot and generation, as another sort of id.
    fn cast<T: SlotId>(self) -> T {
        T::new(self.slot(), self.generation())
    }
    /// Both halves as one number, as JSON shows them.
    fn to_bits(self) -> u64 {
        u64::from(self.generation().get() - 1) << 32 | u64::from(self.slot())
    }
}

macro_rules! slot_ids {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(u32, NonZeroU32);

        impl SlotId for $name {
            #[inline]
            fn new(slot: u32, generation: NonZeroU32) -> Self {
                Self(slot, generation)
            }

            #[inline]
            fn slot(self) -> u32 {
                self.0
            }

            #[inline]
            fn generation(self) -> NonZeroU32 {
                self.1
            }
        }
    )*};
}

slot_ids! {
    /// A record in the list of drawn objects.
    ObjectId
    /// A record in the list of meshes.
    MeshId
    /// A record in the list of materials.
    MaterialInstanceId
    /// A record in the list of lights.
    LightId
    /// A record in the list of reflection probes.
    ProbeId
    /// A record in any list of components.
    ComponentId
    /// A coordinate frame.
    FrameId
}

/// An instance's place in one extracted snapshot. Another instance may take it once this one
/// has gone, so it is never a name for an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RenderInstanceId(pub u32);

/// The BLAKE3 hash that addresses a mesh's or texture's bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlobHash(pub [u8; 32]);

impl BlobHash {
    /// The address of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(*blake3::hash(bytes).as_bytes())
    }

    /// Reads the 64 hex digits that it prints as.
    pub fn from_hex(text: &str) -> Option<Self> {
        Some(Self(blake3::Hash::from_hex(text).ok()?.into()))
    }
}

impl fmt::Display for BlobHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        blake3::Hash::from_bytes(self.0).fmt(f)
    }
}

impl fmt::Debug for BlobHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Names a component or material type. The numbers are stored, so they never change.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct TypeId(pub u16);

impl EntityUuid {
    /// Less than any entity's, to start a range with.
    #[doc(hidden)]
    pub const MIN: Self = Self([0; 16]);
}

impl TypeId {
    pub(crate) const TRANSFORM: Self = Self(1);
    /// Ids below this are for built-in types.
    pub(crate) const FIRST_CUSTOM: u16 = 256;

    /// Whether it is one of a world's own types.
    #[inline]
    pub fn is_custom(self) -> bool {
        self.0 >= Self::FIRST_CUSTOM
    }

    /// The asset that holds a custom type's definition.
    #[doc(hidden)]
    pub fn asset(self) -> AssetUuid {
        let mut bytes = *b"jarvig\x80\0\x80\0type\0\0";
        bytes[14..].copy_from_slice(&self.0.to_be_bytes());
        AssetUuid(bytes)
    }

    /// The type whose [asset](Self::asset) this would be.
    #[doc(hidden)]
    pub fn of_asset(asset: AssetUuid) -> Option<Self> {
        Some(Self(u16::from_be_bytes([asset.0[14], asset.0[15]]))).filter(|id| id.asset() == asset)
    }
}

/// Names a field within its type. The numbers are stored, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FieldId(pub u16);

#[cfg(test)]
mod tests {
    use super::*;

    const LOWER: &str = "6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e5f";

    #[test]
    fn uuids_parse_hyphenated_in_either_case() {
        let uuid: EntityUuid = LOWER.to_uppercase().parse().unwrap();
        assert_eq!(uuid, LOWER.parse().unwrap());
        assert_eq!(uuid.to_string(), LOWER);
    }

    #[test]
    fn other_spellings_of_a_uuid_are_refused() {
        let simple = LOWER.replace('-', "");
        for text in [&simple, &format!("{{{LOWER}}}"), &LOWER[1..], "", "灯"] {
            let error = text.parse::<EntityUuid>().unwrap_err();
            assert_eq!(error, IdError::Malformed(text.to_owned()));
        }
    }

    #[test]
    fn version_zero_and_nil_are_refused() {
        for text in [
            "00000000-0000-0000-0000-000000000000",
            "6f1c2a9e-3b4d-0c5e-8f60-0a1b2c3d4e5f",
        ] {
            let error = text.parse::<EntityUuid>().unwrap_err();
            assert_eq!(error, IdError::VersionZero(text.to_owned()));
        }
        assert!(jarvig_codec::decode::<EntityUuid>(&[0; 16]).is_err());
    }

    #[test]
    fn built_in_assets_go_by_name() {
        assert_eq!("builtin:cube".parse(), Ok(builtin::CUBE));
        assert_eq!(builtin::PLANE.to_string(), "builtin:plane");
        assert!("builtin:teapot".parse::<AssetUuid>().is_err());
    }
}
