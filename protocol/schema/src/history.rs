//! A world's past, as clients read it. Times are in milliseconds since 1970.

use serde::{Deserialize, Serialize};

use crate::EntityUuid;
use crate::access::Tool;

/// Which steps to list. They come newest first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HistoryFilter {
    /// Only those that changed this entity.
    pub entity: Option<EntityUuid>,
    /// Only this user's.
    pub author: Option<String>,
    /// Only those after this revision.
    pub after: u64,
    /// Only those before this revision. For the next page, give the last revision of this one.
    pub before: u64,
    /// The most to list; [`HISTORY_PAGE`](crate::limits::HISTORY_PAGE) at most.
    pub limit: usize,
}

impl Default for HistoryFilter {
    /// The newest full page.
    fn default() -> Self {
        Self {
            entity: None,
            author: None,
            after: 0,
            before: u64::MAX,
            limit: crate::limits::HISTORY_PAGE,
        }
    }
}

/// One request that changed the world.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepSummary {
    /// The revision that it made.
    pub revision: u64,
    /// Whose it was.
    pub author: String,
    /// What they were working with.
    pub tool: Tool,
    /// When the server carried it out.
    pub time: u64,
    /// What it did, in a few words.
    pub label: String,
    /// The first [`SUMMARY_ENTITIES`](crate::limits::SUMMARY_ENTITIES) entities that it changed.
    pub entities: Vec<EntityUuid>,
    /// How many it changed.
    pub entity_count: u64,
}

/// A name for a revision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Unique in its world.
    pub name: String,
    /// The revision that it names.
    pub revision: u64,
    /// Who made it.
    pub author: String,
    /// When.
    pub time: u64,
}

/// How the world differs from a checkpoint.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    /// The first [`DIFFERENCES`](crate::limits::DIFFERENCES) entities that differ, by name.
    pub entities: Vec<EntityChange>,
    /// How many differ.
    pub entity_count: u64,
    /// How many meshes, materials and textures have come since.
    pub assets_added: u64,
    /// How many have gone.
    pub assets_removed: u64,
    /// How many have changed.
    pub assets_changed: u64,
}

/// An entity that differs from a checkpoint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntityChange {
    /// Its identity.
    pub uuid: EntityUuid,
    /// Its name now, or at the checkpoint if it is gone.
    pub name: String,
    /// What has happened to it since.
    pub change: Change,
}

/// What has happened to an entity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    /// It was made.
    Added,
    /// It was deleted.
    Removed,
    /// These differ: `name`, `place`, a component such as `PointLight`, or a field such as
    /// `PointLight.range`.
    Changed(Vec<String>),
}

/// Where a world's history stands as a client joins. From it, a link tells whether the requests
/// that it queued while it was away still mean what their author meant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HistoryHead {
    /// The world's revision.
    pub revision: u64,
    /// Identifies this branch of history. Each start of a server begins a new one.
    pub timeline: u64,
    /// The timelines that this one came from, each with the last revision that the two share.
    pub ancestors: Vec<(u64, u64)>,
    /// The revision of the latest restore of the whole world, or 0.
    pub restored_at: u64,
    /// The number of this link's latest decided request; 0 if the server does not know the link.
    pub decided: u64,
    /// The revision that this user's editor had when it last left, if it has ever been here.
    pub left_at: Option<u64>,
}

impl HistoryHead {
    /// Whether a revision that a client saw on some timeline is part of this world's past.
    pub fn includes(&self, timeline: u64, revision: u64) -> bool {
        let mut lines = self
            .ancestors
            .iter()
            .copied()
            .chain([(self.timeline, self.revision)]);
        lines.any(|(line, last)| line == timeline && revision <= last)
    }
}
