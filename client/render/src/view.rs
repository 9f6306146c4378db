//! The render targets of one viewport.

use wgpu::{BufferUsages, TextureUsages};

use crate::passes::{HdrTarget, OUTPUT_FORMAT, OutlineTargets, SunShadows};
use crate::resources::{DRAWN_AND_READ, TextureShape, slice};
use crate::{Gpu, RenderError};

/// Just over 7680×4320. The multisampled colour alone is then 1 GiB, and drivers that are asked
/// for much more may lose the device rather than refuse.
const MOST_PIXELS: u64 = 1 << 25;

/// What one draw of a view took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameStats {
    /// The instances that survived culling, each counted once however many primitives it has.
    pub instances_drawn: u32,
    /// The scene's draws in the main pass. One whose instances were all culled still counts.
    pub draw_calls: u32,
    /// The probes that had a cube, enabled or not.
    pub probe_cubes: u32,
    /// The shadow maps that were out of date and drawn again.
    pub shadow_maps_drawn: u32,
    /// The meshes on the GPU when the figures were read.
    pub meshes: u32,
    /// The textures on the GPU when the figures were read.
    pub textures: u32,
}

/// What is drawn over a view's picture. By default, nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overlays {
    /// The spacing of the ground grid, in metres. An orthographic view along an axis has the
    /// grid in its own plane, behind everything.
    pub grid: Option<f64>,
    /// Whether the [staged](crate::Staging) outlines show.
    pub outlines: bool,
    /// Lines are as wide in points on any screen.
    pub pixels_per_point: f32,
}

impl Default for Overlays {
    fn default() -> Self {
        Self {
            grid: None,
            outlines: false,
            pixels_per_point: 1.0,
        }
    }
}

impl Overlays {
    pub(crate) fn scale(&self) -> f32 {
        self.pixels_per_point.clamp(0.25, 8.0)
    }
}

/// The render targets of one viewport. Several views may draw the same prepared scene.
pub struct View {
    /// Takes effect at the next draw.
    pub overlays: Overlays,
    pub(crate) outlines: Option<OutlineTargets>,
    pub(crate) hdr: HdrTarget,
    pub(crate) output: wgpu::TextureView,
    pub(crate) shadows: SunShadows,
    /// The figures that the CPU knows.
    pub(crate) stats: FrameStats,
    /// The one that it does not.
    pub(crate) instances_drawn: wgpu::Buffer,
}

impl View {
    /// Targets of `size` pixels. To resize a view, make another.
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Result<View, RenderError> {
        let limit = gpu.device.limits().max_texture_dimension_2d;
        let [width, height] = size;
        if !size.iter().all(|side| (1..=limit).contains(side)) {
            return Err(RenderError::ViewSize {
                width,
                height,
                limit,
            });
        }
        if u64::from(width) * u64::from(height) > MOST_PIXELS {
            return Err(RenderError::ViewArea {
                width,
                height,
                limit: MOST_PIXELS,
            });
        }
        // A texture that found no memory is invalid, and so is every use of it.
        let consequences = gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let memory = gpu.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let shape = TextureShape::flat(size, OUTPUT_FORMAT);
        let output = gpu.texture("view", shape, DRAWN_AND_READ | TextureUsages::COPY_SRC);
        let view = View {
            overlays: Overlays::default(),
            outlines: None,
            hdr: HdrTarget::new(gpu, size),
            output: slice(&output, 0, 0),
            shadows: SunShadows::for_height(size[1]),
            stats: FrameStats::default(),
            instances_drawn: gpu.buffer("instances drawn", 4, BufferUsages::COPY_SRC),
        };
        let errors = [memory, consequences].map(|scope| pollster::block_on(scope.pop()));
        match errors.into_iter().flatten().next() {
            None => Ok(view),
            Some(error) => Err(RenderError::Device(format!(
                "a view of {width}×{height} pixels could not be made: {error}"
            ))),
        }
    }

    /// Width and height, in pixels.
    pub fn size(&self) -> [u32; 2] {
        let texture = self.output.texture();
        [texture.width(), texture.height()]
    }

    /// The picture: `Rgba8Unorm` that holds sRGB-encoded values.
    pub fn texture_view(&self) -> &wgpu::TextureView {
        &self.output
    }
}
