//! What the editor and the command line both need to show a world: cameras, the shapes and places
//! of meshes, and times. Nothing here is kept stable.

#![doc(hidden)]

mod blobs;
mod camera;
mod game_camera;
mod index;
mod octree;
mod overview;
mod projection;
mod ray;
mod shapes;
pub mod time;

pub use blobs::LinkBlobs;
pub use camera::{
    CameraSettings, EXPOSURES, EditorCamera, Motion, RADIANS_PER_POINT, ViewId, ViewMode,
    WHEEL_FACTOR,
};
pub use game_camera::GameCamera;
pub use index::SceneIndex;
pub use octree::Octree;
pub use overview::{Overview, first_camera};
pub use projection::Projection;
pub use ray::Ray;
pub use shapes::{Hit, Shape, Shapes};
