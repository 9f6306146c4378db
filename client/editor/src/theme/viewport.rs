//! How the views, and what is painted over them, look.

use egui::{Color32, Vec2, vec2};

/// The height of the bar of tools.
pub const TOOLBAR: f32 = 34.0;
pub const TOOL_BUTTON: Vec2 = vec2(28.0, 26.0);
/// The figure that shows how tall a person is.
pub const FIGURE: Color32 = Color32::from_rgb(0xff, 0xc8, 0x8a);
/// The handle under the pointer, or being dragged.
pub const HELD: Color32 = Color32::from_rgb(0xff, 0xdf, 0x5e);
/// The opacity of what fills a plane's handle, of what fills a marquee, and of a far face's handle.
/// How much darker the rest of the world is while a prefab is being edited.
pub const DIMMING: f32 = 0.6;
pub const PLANE_ALPHA: f32 = 0.4;
pub const MARQUEE_ALPHA: f32 = 0.12;
pub const FAR_ALPHA: f32 = 0.55;

/// The markers of the built-in data components.
pub const CAMERA: Color32 = Color32::from_rgb(0x9f, 0xd0, 0xff);
pub const COLLIDER: Color32 = Color32::from_rgb(0x8f, 0xe6, 0x9a);
pub const TRIGGER: Color32 = Color32::from_rgb(0xff, 0xa9, 0x4d);
pub const CUTTER: Color32 = Color32::from_rgb(0xff, 0x7a, 0x8a);
pub const PATH: Color32 = Color32::from_rgb(0x5f, 0xe0, 0xd6);
/// The opacity of each wall of a trigger, of 255.
pub const VOLUME_OPACITY: u8 = 22;
/// Markers start to fade this many metres away, and from the second on have [`FAR_MARKER_ALPHA`].
pub const FADING: [f64; 2] = [15.0, 150.0];
pub const FAR_MARKER_ALPHA: f32 = 0.45;
/// What multiplies the opacity of a marker behind a wall.
pub const OCCLUDED_ALPHA: f32 = 0.4;
/// The most room that a camera's preview takes.
pub const CAMERA_PREVIEW: Vec2 = vec2(256.0, 160.0);
/// The length of an arrow's head, and the radius of a path's point.
pub const ARROW_HEAD: f32 = 9.0;
pub const PATH_POINT: f32 = 4.5;
