//! The six pictures around a point, and the filter that makes a cube of them.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3};
use wgpu::{BindingResource, CommandEncoder, TextureUsages, TextureViewDimension};

use super::cubes::{Cube, CubeArray};
use crate::Gpu;
use crate::camera::padded;
use crate::gpu::HDR_FORMAT;
use crate::gpu::binding::{FILTERED, texture};
use crate::gpu::render_pass::Attachment::Clear;
use crate::gpu::resources::{DRAWN_AND_READ, TextureShape, slice, whole};
use crate::passes::{HdrTarget, Samples};
use crate::shaders::PREFILTER;

/// Forward and up for each face. Cubes are stored with Z reversed, which lets an ordinary
/// right-handed camera draw them.
const FACES: [(DVec3, DVec3); 6] = [
    (DVec3::X, DVec3::Y),
    (DVec3::NEG_X, DVec3::Y),
    (DVec3::Y, DVec3::Z),
    (DVec3::NEG_Y, DVec3::NEG_Z),
    (DVec3::NEG_Z, DVec3::Y),
    (DVec3::Z, DVec3::Y),
];

/// The lowest roughness, as in `surface.wgsl`.
const SMOOTHEST: f32 = 0.045;

fn rays(face: u32) -> DMat3 {
    let (forward, up) = FACES[face as usize];
    DMat3::from_cols(forward.cross(up), up, forward)
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct FaceUniform {
    rays: [[f32; 4]; 3],
    roughness: f32,
    samples: u32,
    padding: [u32; 2],
}

pub(super) struct Faces {
    texture: wgpu::Texture,
    drawn: u32,
    pub target: HdrTarget,
    /// The latest face. lavapipe resolves into an array's first layer whichever is named, so each
    /// face is resolved here and then copied.
    pub resolved: wgpu::TextureView,
}

impl Faces {
    pub fn new(gpu: &Gpu, side: u32) -> Self {
        let face = TextureShape::flat([side; 2], HDR_FORMAT);
        let shape = face.layers(6).levels(side.ilog2() + 1);
        let usage = DRAWN_AND_READ | TextureUsages::COPY_DST;
        let copied = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        Self {
            texture: gpu.texture("probe capture", shape, usage),
            resolved: slice(&gpu.texture("probe face", face, copied), 0, 0),
            drawn: 0,
            target: HdrTarget::new(gpu, [side; 2], Samples::Four),
        }
    }

    pub fn side(&self) -> u32 {
        self.texture.width()
    }

    /// The rays of the next face, unless all are drawn.
    pub fn next(&self) -> Option<DMat3> {
        (self.drawn < 6).then(|| rays(self.drawn))
    }

    /// Keeps what has been drawn into `resolved` as the next face.
    pub fn keep(&mut self, gpu: &Gpu, encoder: &mut CommandEncoder) {
        let (resolved, mut face) = (self.resolved.texture(), self.texture.as_image_copy());
        face.origin.z = self.drawn;
        encoder.copy_texture_to_texture(resolved.as_image_copy(), face, resolved.size());
        gpu.mipmap(encoder, &self.texture, self.drawn);
        self.drawn += 1;
    }

    /// Overwrites every texel of `cube`, with one roughness to each level. The cubes that are
    /// `kept` stay in the array beside it.
    pub fn prefilter(
        &self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        array: &mut CubeArray,
        cube: Cube,
        kept: &[Cube],
    ) {
        let target = array.reserve(gpu, encoder, cube, kept);
        let faces = whole(&self.texture, TextureViewDimension::Cube);
        let kind = texture(FILTERED, TextureViewDimension::Cube);
        let capture = (kind, BindingResource::TextureView(&faces));
        for level in 0..cube.levels() {
            // The inverse of the curve by which `lighting.wgsl` chooses a level.
            let blur = (level as f32 / (cube.levels() - 1) as f32).powf(1.5);
            let roughness = SMOOTHEST + (1.0 - SMOOTHEST) * blur;
            let samples = (2048 / (cube.side >> level)).max(32);
            for face in 0..6 {
                let uniform = gpu.uniform(FaceUniform {
                    rays: padded(rays(face)),
                    roughness: if level == 0 { 0.0 } else { roughness },
                    samples: if level == 0 { 1 } else { samples },
                    padding: [0; 2],
                });
                let inputs = [uniform.input(), capture.clone(), gpu.sampler()];
                gpu.fullscreen(encoder, PREFILTER, &inputs, Clear(&target(face, level)));
            }
        }
        gpu.timestamp(encoder, "probe filter");
    }
}
