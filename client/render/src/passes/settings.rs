//! What a caller chooses about the passes.

/// All are on by default. Tests and benchmarks turn them off to see what they change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Optimizations {
    /// Leaves out the instances that are outside a pass's frustum or fall between its samples, and
    /// keeps shadow maps from one `prepare` to the next. It changes no pixel.
    pub culling: bool,
    /// With `culling`, leaves out the instances that others occlude. It changes no pixel.
    pub occlusion: bool,
    /// Draws a mesh with fewer triangles where that moves its surface by under half a pixel.
    pub levels: bool,
}

impl Default for Optimizations {
    fn default() -> Self {
        Self {
            culling: true,
            occlusion: true,
            levels: true,
        }
    }
}

/// What is drawn over a view's picture. By default, nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overlays {
    /// The spacing of the ground grid, in metres. An orthographic view along an axis has the
    /// grid in its own plane, behind everything.
    pub grid: Option<f64>,
    /// Whether the [outlines](crate::SceneOverrides::outlines) show.
    pub outlines: bool,
    /// How much darker all is that has no outline, from 0 to 1.
    pub dimming: f32,
    /// Lines are as wide in points on any screen.
    pub pixels_per_point: f32,
}

impl Default for Overlays {
    fn default() -> Self {
        Self {
            grid: None,
            outlines: false,
            dimming: 0.0,
            pixels_per_point: 1.0,
        }
    }
}

impl Overlays {
    pub(crate) fn scale(&self) -> f32 {
        self.pixels_per_point.clamp(0.25, 8.0)
    }
}
