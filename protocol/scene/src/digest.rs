//! Hashes of single records. A state hash is the wrapping sum of its records' hashes, so an edit
//! updates it without a walk. They detect faults; they are not meant to resist forgery.
//!
//! The records that every entity has are hashed as a few 64-bit words, which is several times as
//! fast as encoding them. The others are hashed as the wire has them.

use jarvig_schema::components::{BlockShape, Transform};
use jarvig_schema::hash;
use jarvig_schema::{Class, EntityUuid, SlotId};
use serde::Serialize;
use xxhash_rust::xxh3;

use crate::snapshot::{
    ComponentRecord, FrameMove, FrameRecord, InstanceRecord, MaterialData, MeshRecord, Removal,
    TerrainChange, TerrainRecord, TextureRecord,
};
use crate::{EntityOutlineInfo, OutlineRow};
pub use jarvig_schema::hash::{uuid_words, wide, wide_words};

/// A record that the server streams, and that the replica hash covers.
pub trait Streamed: Serialize {
    /// The section of an update that carries it.
    const SECTION: Section;

    /// The record's share of the replica hash.
    fn digest(&self) -> u64 {
        narrow(Self::SECTION, self)
    }
}

macro_rules! sections {
    ($($name:ident = $kind:literal: $record:ty $(| $digest:path)?),* $(,)?) => {
        /// The sorts of record in an update. A reader skips sections that it does not know.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Section {$(
            #[doc = concat!("[`", stringify!($record), "`] records.")]
            $name = $kind,
        )*}

        impl Section {
            /// The section with this number, if this version knows it.
            pub fn from_number(number: u8) -> Option<Self> {
                match number {
                    $($kind => Some(Self::$name),)*
                    _ => None,
                }
            }
        }

        $(impl Streamed for $record {
            const SECTION: Section = Section::$name;

            $(fn digest(&self) -> u64 {
                $digest(self)
            })?
        })*
    };
}

sections! {
    RemovedRows = 1: EntityUuid,
    Rows = 2: EntityOutlineInfo | of_row,
    Removals = 3: Removal,
    Frames = 4: FrameRecord | of_frame,
    Moves = 5: FrameMove,
    Instances = 6: InstanceRecord | of_instance,
    Components = 7: ComponentRecord,
    Meshes = 9: MeshRecord,
    Materials = 10: MaterialData,
    Textures = 11: TextureRecord,
    Terrains = 14: TerrainRecord | of_terrain,
    TerrainChanges = 15: TerrainChange,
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

fn narrow<T: Serialize + ?Sized>(section: Section, value: &T) -> u64 {
    hash::narrow(section as u64, value)
}

#[inline]
fn narrow_words<const N: usize>(section: Section, words: [u64; N]) -> u64 {
    hash::narrow_words(section as u64, words)
}

impl OutlineRow<'_> {
    /// The row's share of the replica hash.
    pub fn digest(&self) -> u64 {
        let Self {
            uuid,
            name,
            parent,
            order,
            class,
            frame,
        } = *self;
        let ([a, b], [c, d]) = (uuid_words(Some(uuid)), uuid_words(parent));
        let name = xxh3::xxh3_64(name.as_bytes());
        let order = (order.digits()).reduce(|sum, digit| narrow_words(Section::Rows, [sum, digit]));
        let (order, class) = (order.unwrap_or(0), class.map_or(0, Class::hashed));
        let words = [a, b, name, c, d, order, class, frame.to_bits()];
        narrow_words(Section::Rows, words)
    }
}

fn of_row(row: &EntityOutlineInfo) -> u64 {
    row.borrowed().digest()
}

fn of_frame(FrameRecord { id, parent, local }: &FrameRecord) -> u64 {
    let ids = [id.to_bits(), parent.map_or(u64::MAX, SlotId::to_bits)];
    narrow_words(Section::Frames, pose_words(ids, local))
}

fn of_instance(instance: &InstanceRecord) -> u64 {
    let InstanceRecord {
        object,
        entity,
        frame,
        mesh,
        overrides,
        cast_shadows,
        block,
        chunk,
    } = instance;
    let rest = match overrides.is_empty() && instance.draws_its_mesh() {
        true => 0,
        false => {
            let block = block
                .as_ref()
                .map(|form| (hashed_shape(form.shape), form.size));
            narrow(Section::Instances, &(overrides, block, chunk))
        }
    };
    let ([a, b], shadows) = (uuid_words(Some(*entity)), u64::from(*cast_shadows));
    let (object, frame, mesh) = (object.to_bits(), frame.to_bits(), mesh.to_bits());
    let words = [object, a, b, frame, mesh, shadows, rest];
    narrow_words(Section::Instances, words)
}

/// A shape that is added later must count as a box, as it does for the clients that lack it.
fn hashed_shape(shape: BlockShape) -> u8 {
    match shape {
        BlockShape::Box => 0,
        BlockShape::Ramp => 1,
        BlockShape::Stairs => 2,
        BlockShape::Cylinder => 3,
    }
}

fn of_terrain(terrain: &TerrainRecord) -> u64 {
    let TerrainRecord {
        entity,
        frame,
        ground,
    } = terrain;
    let shape = (ground.size, ground.spacing, ground.heights.digest());
    narrow(Section::Terrains, &(entity, frame, shape))
}
