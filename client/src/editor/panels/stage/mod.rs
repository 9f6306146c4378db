//! The views of the world, and the controls that go with them.

mod chips;
mod clicks;
mod controls;
mod dropping;
mod gizmo;
mod navigation;
mod overlay;
mod playing;
mod sculpting;
mod sheet;
mod toolbar;
mod view;

pub use self::chips::chips;
pub use self::toolbar::toolbar;
pub use self::view::view;
