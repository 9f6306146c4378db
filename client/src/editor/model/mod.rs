//! What the editor knows and remembers. Nothing here names a UI toolkit, a socket or a GPU object.

pub mod bounds;
pub mod bulletins;
pub mod camera;
pub mod history;
pub mod inspector;
pub mod log;
pub mod markers;
pub mod outliner;
pub mod scene;
pub mod scroll;
pub mod selection;
pub mod status;
