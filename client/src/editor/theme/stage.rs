//! How the views, and what is painted over them, look.

/// The height of the bar of tools.
pub const TOOLBAR: f32 = 34.0;
