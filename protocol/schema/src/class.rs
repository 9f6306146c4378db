//! What the outliner calls an entity, and which list that puts its components in.

use std::fmt;

use serde::de::value::{self, U32Deserializer};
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
    /// A class that only a newer server knows.
    #[serde(other)]
    Other,
}

impl Class {
    /// How a class travels: as its variant's number from 1, or 0 for none.
    #[doc(hidden)]
    #[inline]
    pub fn number(class: Option<Self>) -> u32 {
        class.map_or(0, |class| class as u32 + 1)
    }

    /// A number that only a newer version knows is [`Self::Other`].
    #[doc(hidden)]
    #[inline]
    pub fn from_number(number: u32) -> Option<Self> {
        Self::deserialize(U32Deserializer::<value::Error>::new(number.checked_sub(1)?)).ok()
    }

    /// Its value in the replica hash. A class that is added later must count as `Other`,
    /// as it does for the clients that lack it.
    #[doc(hidden)]
    #[inline]
    pub fn hashed(self) -> u64 {
        match self {
            Self::World => 1,
            Self::Block => 2,
            Self::Mesh => 3,
            Self::Light => 4,
            Self::Probe => 5,
            Self::Terrain => 6,
            Self::Spawn => 7,
            Self::Other => 8,
        }
    }
}

/// The lists that hold all components but transforms, meshes, blocks and terrains. Each has ids of
/// its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ComponentList {
    /// Lights of every kind.
    Lights,
    /// Reflection probes.
    Probes,
    /// The one Environment.
    Settings,
    /// Other things that stand in the scene, such as Spawns.
    Markers,
    /// Components that only hold values.
    Data,
}

impl ComponentList {
    /// Each, at the place of its number.
    pub const ALL: [Self; 5] = [
        Self::Lights,
        Self::Probes,
        Self::Settings,
        Self::Markers,
        Self::Data,
    ];

    /// The list for components of a class, unless they have a table of their own.
    pub fn of(class: Option<Class>) -> Option<Self> {
        match class {
            Some(Class::Block | Class::Mesh | Class::Terrain) => None,
            Some(Class::Light) => Some(Self::Lights),
            Some(Class::Probe) => Some(Self::Probes),
            Some(Class::World) => Some(Self::Settings),
            Some(Class::Spawn | Class::Other) => Some(Self::Markers),
            None => Some(Self::Data),
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
