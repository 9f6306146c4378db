//! Hashes of single records. A state hash is the wrapping sum of its records' hashes, so an edit
//! updates it without a walk. They detect faults; they are not meant to resist forgery.
//!
//! The records that every entity has are hashed as a few 64-bit words, which is several times as
//! fast as encoding them. The others are hashed as the wire has them.

use jarvig_schema::components::Transform;
use jarvig_schema::hash;
pub use jarvig_schema::hash::{hash128, hash128_words, uuid_words};
use serde::Serialize;

macro_rules! sections {
    ($($(#[$doc:meta])* $name:ident = $number:literal,)*) => {
        /// The sorts of record in an update. A reader skips sections that it does not know.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Section {$(
            $(#[$doc])*
            $name = $number,
        )*}

        impl Section {
            /// The section with this number, if this version knows it.
            pub fn from_number(number: u8) -> Option<Self> {
                match number {
                    $($number => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

sections! {
    /// The uuids of rows that have gone.
    RemovedRows = 1,
    /// Rows that are new or different.
    Rows = 2,
    /// Records that have left the scene.
    Removals = 3,
    /// Whole frames.
    Frames = 4,
    /// Frames whose position alone has changed.
    Moves = 5,
    /// Visible meshes, blocks and chunks.
    Instances = 6,
    /// Meshes that are not visible.
    HiddenMeshes = 20,
    /// All components that have no section of their own.
    Components = 7,
    /// Mesh assets.
    Meshes = 9,
    /// Material assets.
    Materials = 10,
    /// Texture assets.
    Textures = 11,
    /// Whole terrains.
    Terrains = 14,
    /// What has changed about terrains.
    TerrainChanges = 15,
    /// Custom types.
    Types = 16,
    /// Prefabs, without their nodes.
    Prefabs = 17,
    /// Overrides, without their values.
    Overrides = 18,
    /// Layers.
    Layers = 19,
}

/// A record that the server streams, and that the replica hash covers.
pub trait Streamed: Serialize {
    /// The section of an update that carries it.
    fn section(&self) -> Section;

    /// The record's share of the replica hash.
    fn digest(&self) -> u64 {
        hash64(self.section(), self)
    }
}

/// Two words, then the ten numbers of a pose.
#[inline]
pub fn pose_words([first, second]: [u64; 2], pose: &Transform) -> [u64; 12] {
    let Transform {
        position,
        rotation,
        scale,
    } = pose;
    let mut words = [first, second, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    words[2..5].copy_from_slice(bytemuck::cast_slice(position));
    words[5..9].copy_from_slice(bytemuck::cast_slice(rotation));
    words[9..].copy_from_slice(bytemuck::cast_slice(scale));
    words
}

pub(crate) fn hash64<T: Serialize + ?Sized>(section: Section, value: &T) -> u64 {
    hash::hash64(section as u64, value)
}

#[inline]
pub(crate) fn hash64_words<const N: usize>(section: Section, words: [u64; N]) -> u64 {
    hash::hash64_words(section as u64, words)
}
