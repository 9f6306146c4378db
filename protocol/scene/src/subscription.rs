//! Which parts of a world a client is sent.

use std::ops::BitOr;

use jarvig_schema::{AssetKind, ComponentList};
use serde::{Deserialize, Serialize};

/// A set of parts. Whatever it holds, a client learns of each revision and of the types. The replica hash covers the
/// parts in it alone, so a part that is added later changes nothing for clients that do not ask for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subscription(pub u64);

impl Subscription {
    /// For a client that only makes requests and queries.
    pub const NOTHING: Self = Self(0);
    /// Colleagues' cameras, selections and drags. They see the client's in turn.
    pub const PRESENCE: Self = Self(1);
    /// The outliner's rows, and the locks.
    pub const ROWS: Self = Self(2);
    /// What there is to draw. It brings the rows with it.
    pub const SCENE: Self = Self(4);
    /// The components that only hold values, and the layers.
    pub const DATA: Self = Self(8);
    /// Every part but presence.
    pub const WORLD: Self = Self(Self::ROWS.0 | Self::SCENE.0 | Self::DATA.0);

    /// The part that brings a kind of asset. Every client needs the types.
    pub fn of_assets(kind: AssetKind) -> Self {
        match kind {
            AssetKind::Type => Self::NOTHING,
            AssetKind::Layer => Self::DATA,
            AssetKind::Mesh | AssetKind::Material | AssetKind::Texture | AssetKind::Prefab => {
                Self::SCENE
            }
        }
    }

    /// The part that brings a list of components.
    pub fn of_list(list: ComponentList) -> Self {
        match list {
            ComponentList::Data => Self::DATA,
            _ => Self::SCENE,
        }
    }

    /// Whether it holds all of these parts.
    #[inline]
    pub fn has(self, parts: Self) -> bool {
        self.0 & parts.0 == parts.0
    }

    /// Those of its parts that travel in updates.
    pub fn of_world(self) -> Self {
        Self(self.0 & Self::WORLD.0)
    }

    /// What a server of this version sends to a client that asks for it.
    pub fn granted(self) -> Self {
        let known = Self(self.0 & (Self::WORLD | Self::PRESENCE).0);
        match known.has(Self::SCENE) {
            true => known | Self::ROWS,
            false => known,
        }
    }
}

impl BitOr for Subscription {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
