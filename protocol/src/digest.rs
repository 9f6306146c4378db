//! Hashes of single records. A state hash is the wrapping sum of its records' hashes, so an edit
//! updates it without a walk. They detect faults; they are not meant to resist forgery.
//!
//! The records that every entity has are hashed as a few 64-bit words, which is several times as
//! fast as encoding them. The others are hashed as the wire has them.

use serde::Serialize;
use xxhash_rust::xxh3;

use crate::components::Transform;
use crate::snapshot::{FrameRecord, InstanceRecord, TerrainRecord};
use crate::wire::{self, Section};
use crate::{EntityOutlineInfo, EntityUuid, OutlineRow, SlotId};

/// A record that the server streams, and that the replica hash covers.
pub trait Streamed: Serialize {
    /// The section of an update that carries it.
    const SECTION: Section;

    /// The record's share of the replica hash.
    fn digest(&self) -> u64 {
        narrow(Self::SECTION, self)
    }
}

/// A 128-bit hash of `value`. Records of different sorts take different `domain`s.
pub fn wide(domain: u64, value: &impl Serialize) -> u128 {
    with_bytes(value, |bytes| xxh3::xxh3_128_with_seed(bytes, domain))
}

/// Likewise, of a value that is laid out as words.
#[inline]
pub fn wide_words<const N: usize>(domain: u64, mut words: [u64; N]) -> u128 {
    xxh3::xxh3_128_with_seed(little_endian(&mut words), domain)
}

/// A uuid's two halves. No uuid is all zero, so that stands for none.
#[inline]
pub fn uuid_words(uuid: Option<EntityUuid>) -> [u64; 2] {
    let bits = uuid.map_or(0, |uuid| u128::from_le_bytes(uuid.0));
    [bits as u64, (bits >> 64) as u64]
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
    with_bytes(value, |bytes| {
        xxh3::xxh3_64_with_seed(bytes, section as u64)
    })
}

#[inline]
fn narrow_words<const N: usize>(section: Section, mut words: [u64; N]) -> u64 {
    xxh3::xxh3_64_with_seed(little_endian(&mut words), section as u64)
}

#[inline]
fn little_endian(words: &mut [u64]) -> &[u8] {
    words.iter_mut().for_each(|word| *word = word.to_le());
    bytemuck::cast_slice(words)
}

fn with_bytes<T: Serialize + ?Sized, R>(value: &T, hash: impl FnOnce(&[u8]) -> R) -> R {
    let mut buffer = [0; 128];
    match bincode::serde::encode_into_slice(value, &mut buffer, bincode::config::standard()) {
        Ok(length) => hash(&buffer[..length]),
        Err(_) => hash(&wire::encode(value)),
    }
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
        let (order, class) = (order.unwrap_or(0), class.map_or(0, |it| it as u64 + 1));
        let words = [a, b, name, c, d, order, class, frame.to_bits()];
        narrow_words(Section::Rows, words)
    }
}

pub(crate) fn of_row(row: &EntityOutlineInfo) -> u64 {
    row.borrowed().digest()
}

pub(crate) fn of_frame(FrameRecord { id, parent, local }: &FrameRecord) -> u64 {
    let ids = [id.to_bits(), parent.map_or(u64::MAX, SlotId::to_bits)];
    narrow_words(Section::Frames, pose_words(ids, local))
}

pub(crate) fn of_instance(instance: &InstanceRecord) -> u64 {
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
        false => narrow(Section::Instances, &(overrides, block, chunk)),
    };
    let ([a, b], shadows) = (uuid_words(Some(*entity)), u64::from(*cast_shadows));
    let (object, frame, mesh) = (object.to_bits(), frame.to_bits(), mesh.to_bits());
    let words = [object, a, b, frame, mesh, shadows, rest];
    narrow_words(Section::Instances, words)
}

pub(crate) fn of_terrain(terrain: &TerrainRecord) -> u64 {
    let TerrainRecord {
        entity,
        frame,
        ground,
    } = terrain;
    let shape = (ground.size, ground.spacing, ground.heights.digest());
    narrow(Section::Terrains, &(entity, frame, shape))
}
