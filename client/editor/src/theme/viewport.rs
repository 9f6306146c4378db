//! How the views, and what is painted over them, look.

use egui::Color32;

/// The height of the bar of tools.
pub const TOOLBAR: f32 = 34.0;
/// The handle under the pointer, or being dragged.
pub const HELD: Color32 = Color32::from_rgb(0xff, 0xdf, 0x5e);
/// The opacity of what fills a plane's handle, of what fills a marquee, and of a far face's handle.
pub const PLANE_ALPHA: f32 = 0.4;
pub const MARQUEE_ALPHA: f32 = 0.12;
pub const FAR_ALPHA: f32 = 0.55;
