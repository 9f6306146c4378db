//! The render targets of one viewport.

use wgpu::{BufferUsages, TextureUsages};

use crate::passes::{
    DepthPyramid, DevelopTargets, HdrTarget, OUTPUT_FORMAT, OcclusionTargets, OutlineTargets,
    Samples, Shadows,
};
use crate::resources::{DRAWN_AND_READ, TextureShape, slice};
use crate::scene::Totals;
use crate::{Camera, Gpu, RenderError};

/// Just over 7680×4320. The multisampled colour alone is then 1 GiB, and drivers that are asked
/// for much more may lose the device rather than refuse.
const MOST_PIXELS: u64 = 1 << 25;

/// What one draw of a view took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameStats {
    /// The instances in the frustum, each counted once however many primitives it has.
    pub instances_drawn: u32,
    /// Those that reached the colour pass: the others were covered, or fell between samples.
    pub instances_shaded: u32,
    /// The triangles of those, at their levels of detail.
    pub triangles_shaded: u32,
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

/// The targets of a view at one quality.
pub(crate) struct Canvas {
    pub hdr: HdrTarget,
    pub occlusion: Option<OcclusionTargets>,
    pub pyramid: Option<DepthPyramid>,
    pub develop: DevelopTargets,
    pub outlines: Option<OutlineTargets>,
    pub picture: wgpu::TextureView,
    /// The revisions of the scene and the probes that `hdr` shows, and from where.
    pub shows: Option<([u64; 2], Camera)>,
}

impl Canvas {
    pub fn new(gpu: &Gpu, size: [u32; 2], samples: Samples) -> Self {
        let shape = TextureShape::flat(size, OUTPUT_FORMAT);
        let picture = gpu.texture("view", shape, DRAWN_AND_READ | TextureUsages::COPY_SRC);
        Self {
            hdr: HdrTarget::new(gpu, size, samples),
            occlusion: (samples == Samples::Four).then(|| OcclusionTargets::new(gpu, size)),
            pyramid: None,
            develop: DevelopTargets::new(gpu, size),
            outlines: None,
            picture: slice(&picture, 0, 0),
            shows: None,
        }
    }
}

/// The render targets of one viewport. Several views may draw the same prepared scene.
pub struct View {
    /// Takes effect at the next draw.
    pub overlays: Overlays,
    /// Whether to draw at half the size, without antialiasing or ambient occlusion, and stretch
    /// the result. It is for a [software adapter](Gpu::is_software) while things move.
    pub draft: bool,
    pub(crate) full: Canvas,
    pub(crate) rough: Option<Canvas>,
    pub(crate) shadows: Shadows,
    /// The figures that the CPU knows.
    pub(crate) stats: FrameStats,
    /// Those that it does not.
    pub(crate) totals: wgpu::Buffer,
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
        let view = View {
            overlays: Overlays::default(),
            draft: false,
            full: Canvas::new(gpu, size, Samples::Four),
            rough: None,
            shadows: Shadows::for_view(size[1]),
            stats: FrameStats::default(),
            totals: gpu.buffer("totals", size_of::<Totals>(), BufferUsages::COPY_SRC),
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
        self.full.hdr.size()
    }

    /// The picture: `Rgba8Unorm` that holds sRGB-encoded values.
    pub fn texture_view(&self) -> &wgpu::TextureView {
        &self.full.picture
    }
}
