//! The ground grid of a view.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::{Overlays, ViewTargets};
use crate::Gpu;
use crate::camera::Eye;
use crate::gpu::binding::exact;
use crate::gpu::render_pass::Attachment::Load;
use crate::shaders::GRID;

const LEVELS: usize = 16;
/// Of X, Y and Z, in sRGB.
const AXIS_COLORS: [[f32; 4]; 3] = [
    [0.92, 0.28, 0.30, 0.9],
    [0.42, 0.78, 0.25, 0.9],
    [0.25, 0.50, 0.98, 0.9],
];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct GridUniform {
    axes: [[f32; 4]; 3],
    colors: [[f32; 4]; 2],
    levels: [[f32; 4]; LEVELS],
    pixels_per_point: f32,
    backdrop: u32,
    padding: [u32; 2],
}

/// Draws the grid over the picture, if the overlays have one.
pub(crate) fn draw_grid(
    gpu: &Gpu,
    encoder: &mut wgpu::CommandEncoder,
    view: &ViewTargets,
    overlays: &Overlays,
    eye: &Eye,
) {
    let Some(spacing) = overlays.grid.filter(|step| (1e-6..=1e12).contains(step)) else {
        return;
    };
    let forward = eye.rays.z_axis.abs();
    let backdrop = eye.ortho_range.is_some() && forward.max_element() > 0.9999;
    let normal = if backdrop { forward.max_position() } else { 1 };
    let axes = [(normal + 1) % 3, (normal + 2) % 3, normal];
    let sides = cell_sides(spacing);
    let uniform = GridUniform {
        axes: axes.map(|i| DVec3::AXES[i].extend(eye.origin[i]).as_vec4().into()),
        colors: [AXIS_COLORS[axes[1]], AXIS_COLORS[axes[0]]],
        levels: sides.map(|side| {
            let within = |axis: usize| eye.origin[axes[axis]] % side;
            [within(0), within(1), side, 0.0].map(|x| x as f32)
        }),
        pixels_per_point: overlays.scale(),
        backdrop: backdrop.into(),
        padding: [0; 2],
    };
    let (uniform, eye) = (gpu.uniform(uniform), gpu.uniform(eye.uniform()));
    let inputs = [eye.input(), uniform.input(), exact(&view.hdr.depth)];
    gpu.fullscreen(encoder, GRID, &inputs, Load(&view.picture));
}

/// Coarser lines fall on powers of ten wherever the spacing divides those.
fn cell_sides(spacing: f64) -> [f64; LEVELS] {
    let round = 10f64.powf((spacing * 1.001).log10().ceil());
    let cells = round / spacing;
    let second = match (cells - cells.round()).abs() < 1e-9 {
        true => round,
        false => spacing * 10.0,
    };
    std::array::from_fn(|level| match level {
        0 => spacing,
        _ => second * 10f64.powi(level as i32 - 1),
    })
}
