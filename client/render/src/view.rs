//! The render targets of one viewport.

use wgpu::BufferUsages;

use crate::passes::{Overlays, Samples, Shadows, ViewTargets};
use crate::scene::CullTotals;
use crate::{Gpu, RenderError};

/// Just over 7680×4320. The multisampled colour alone is then 1 GiB, and drivers that are asked
/// for much more may lose the device rather than refuse.
const MAX_PIXELS: u64 = 1 << 25;

/// What one draw of a view took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameStats {
    /// The instances in the frustum, each counted once however many primitives it has.
    pub instances_drawn: u32,
    /// Those that reached the colour pass: the others were occluded, or fell between samples.
    pub instances_shaded: u32,
    /// The triangles of those, at their levels of detail.
    pub triangles_shaded: u32,
    /// The scene's draws in the main pass. One whose instances were all culled still counts.
    pub draw_calls: u32,
    /// The probes that had a cube, enabled or not.
    pub probe_cubes: u32,
    /// The shadow maps that were out of date and drawn again.
    pub shadow_maps_drawn: u32,
    /// The meshes on the GPU when the statistics were read.
    pub meshes: u32,
    /// The textures on the GPU when the statistics were read.
    pub textures: u32,
}

/// The render targets of one viewport. Several views may draw the same prepared scene.
pub struct View {
    /// Takes effect at the next draw.
    pub overlays: Overlays,
    /// Whether to draw at half the size, without antialiasing or ambient occlusion, and stretch
    /// the result. It is for a [software adapter](Gpu::is_software) while things move.
    pub draft: bool,
    /// Whether to leave out what the overrides add to the world. Set it before the first draw.
    pub is_world_only: bool,
    pub(crate) full: ViewTargets,
    pub(crate) half_size: Option<ViewTargets>,
    pub(crate) shadows: Shadows,
    /// The statistics that the CPU knows.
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
            let rule = format!("a side must be from 1 to {limit}");
            return Err(RenderError::ViewSize(size, rule));
        }
        if u64::from(width) * u64::from(height) > MAX_PIXELS {
            let rule = format!("the limit is {MAX_PIXELS} pixels in all");
            return Err(RenderError::ViewSize(size, rule));
        }
        let view = gpu.try_allocate(|| View {
            overlays: Overlays::default(),
            draft: false,
            is_world_only: false,
            full: ViewTargets::new(gpu, size, Samples::Four),
            half_size: None,
            shadows: Shadows::for_view(size[1]),
            stats: FrameStats::default(),
            totals: gpu.buffer("totals", size_of::<CullTotals>(), BufferUsages::COPY_SRC),
        });
        view.map_err(|error| {
            let cause = format!("a view of {width}×{height} pixels could not be made: {error}");
            RenderError::Device(cause)
        })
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
