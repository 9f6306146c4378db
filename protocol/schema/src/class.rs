//! What the outliner calls an entity.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What sort of thing an entity is. One with several payloads has the least class among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Class {
    /// World Settings.
    World,
    /// A grey-box shape.
    Block,
    /// A drawn mesh.
    Mesh,
    /// A light of any kind.
    Light,
    /// A reflection probe.
    Probe,
    /// Sculpted ground.
    Terrain,
    /// Where a player starts.
    Spawn,
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
