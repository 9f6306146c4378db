//! The world as the views show it, and the tools that work in them.

pub mod bounds;
pub mod camera;
pub mod hidden;
pub mod markers;
pub mod scene;

use jarvig_protocol::{AssetKind, AssetUuid};

pub use self::camera::ViewId;

/// What is dragged from the content browser onto a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DraggedAsset {
    pub uuid: AssetUuid,
    pub kind: AssetKind,
}
