//! The world as the views show it, and the tools that work in them.

pub mod bounds;
pub mod brush;
pub mod camera;
pub mod dropping;
pub mod gizmo;
pub mod hidden;
pub mod index;
pub mod markers;
pub mod moves;
pub mod options;
pub mod overview;
pub mod projection;
pub mod scene;
pub mod shapes;
pub mod surfaces;
pub mod things;
pub mod walker;

use jarvig_protocol::{AssetKind, AssetUuid};

pub use self::camera::ViewId;

/// What is dragged from the content browser onto a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DraggedAsset {
    pub uuid: AssetUuid,
    pub kind: AssetKind,
}
