//! The rows of the outliner, as the server streams them.

use std::sync::Arc;

use jarvig_schema::{Class, EntityUuid, FrameId, OrderKey, SlotId};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3;

use crate::digest::{Section, Streamed, hash64_words, uuid_words};

/// One entity's row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntityOutlineInfo {
    /// The row's key.
    pub uuid: EntityUuid,
    /// The entity's name, which may be empty.
    pub name: Arc<str>,
    /// Its parent; `None` is World.
    pub parent: Option<EntityUuid>,
    /// Its place among its siblings.
    pub order: OrderKey,
    /// Its class, if it has a payload.
    #[serde(with = "class_number")]
    pub class: Option<Class>,
    /// Where the snapshot has its pose. A folder's frame is its parent's, passed through.
    pub frame: FrameId,
    /// Whether it is a part of a prefab's instance, whose root is the nearest ancestor that is none.
    pub is_part: bool,
}

/// On the wire, a row's class takes one byte.
mod class_number {
    use jarvig_schema::Class;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(class: &Option<Class>, to: S) -> Result<S::Ok, S::Error> {
        match to.is_human_readable() {
            true => class.serialize(to),
            false => Class::number(*class).serialize(to),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Class>, D::Error> {
        match from.is_human_readable() {
            true => Option::deserialize(from),
            false => u32::deserialize(from).map(Class::from_number),
        }
    }
}

impl EntityOutlineInfo {
    /// The name, or `Unnamed`.
    pub fn label(&self) -> &str {
        jarvig_schema::or_unnamed(&self.name)
    }

    /// The row, to hash or encode.
    pub fn borrowed(&self) -> OutlineRow<'_> {
        OutlineRow {
            uuid: self.uuid,
            name: &self.name,
            parent: self.parent,
            order: &self.order,
            class: self.class,
            frame: self.frame,
            is_part: self.is_part,
        }
    }
}

/// A row where a server has it, to hash or encode without a copy.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the fields are those of `EntityOutlineInfo`")]
pub struct OutlineRow<'a> {
    pub uuid: EntityUuid,
    pub name: &'a str,
    pub parent: Option<EntityUuid>,
    pub order: &'a OrderKey,
    pub class: Option<Class>,
    pub frame: FrameId,
    pub is_part: bool,
}

/// How the rows changed. Removals come first: a uuid may be in both lists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutlineDelta {
    /// Rows that are gone.
    pub removed: Vec<EntityUuid>,
    /// Rows that are new or different, in no particular order.
    pub rows: Vec<EntityOutlineInfo>,
}

impl OutlineDelta {
    /// The number of rows affected.
    pub fn len(&self) -> usize {
        self.removed.len() + self.rows.len()
    }

    /// Whether no row is affected.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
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
            is_part,
        } = *self;
        let ([a, b], [c, d]) = (uuid_words(Some(uuid)), uuid_words(parent));
        let name = xxh3::xxh3_64(name.as_bytes());
        let order = (order.digits()).reduce(|sum, digit| hash64_words(Section::Rows, [sum, digit]));
        let (order, class) = (order.unwrap_or(0), class.map_or(0, Class::hashed));
        let class = class | u64::from(is_part) << 32;
        let words = [a, b, name, c, d, order, class, frame.to_bits()];
        hash64_words(Section::Rows, words)
    }
}

impl Streamed for EntityOutlineInfo {
    fn section(&self) -> Section {
        Section::Rows
    }

    fn digest(&self) -> u64 {
        self.borrowed().digest()
    }
}

impl Streamed for EntityUuid {
    fn section(&self) -> Section {
        Section::RemovedRows
    }
}
