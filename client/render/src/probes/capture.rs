//! Taking one probe's picture: a face each frame, then the filter.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3};
use wgpu::{BindingResource, BufferUsages, TextureUsages, TextureViewDimension};

use super::cubes::Cube;
use crate::Gpu;
use crate::camera::{Eye, padded};
use crate::passes::{ColorPass, HDR_FORMAT, HdrTarget, Mipmapper, Passes, ScreenPass, SunShadows};
use crate::resources::{DRAWN_AND_READ, TextureShape, binding, slice, whole};
use crate::scene::{AUTHORED, Scene};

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

/// The lowest roughness, as in `lighting.wgsl`.
const SMOOTHEST: f32 = 0.045;

fn rays(face: u32) -> DMat3 {
    let (forward, up) = FACES[face as usize];
    DMat3::from_cols(forward.cross(up), up, forward)
}

/// What a capture was taken of.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub position: DVec3,
    pub scene: u64,
    /// What radiance was multiplied by, so that daylight in lux fits a 16-bit float.
    pub gain: f32,
}

/// A capture in progress. Its faces are its own, so the probe shows its old cube until the end.
pub(super) struct Capture {
    pub subject: Subject,
    faces: wgpu::Texture,
    drawn: u32,
    target: HdrTarget,
    /// The latest face. lavapipe resolves into an array's first layer whichever is named, so each
    /// face is resolved here and then copied.
    resolved: wgpu::Texture,
    shadows: SunShadows,
}

impl Capture {
    pub fn begin(gpu: &Gpu, scene: &Scene, position: DVec3, side: u32) -> Self {
        let face = TextureShape::flat([side; 2], HDR_FORMAT);
        let shape = TextureShape {
            layers: 6,
            levels: side.ilog2() + 1,
            ..face
        };
        let copied = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        Self {
            subject: Subject {
                position,
                scene: scene.digest(),
                gain: scene.lights(AUTHORED).daylight().max(1.0).recip(),
            },
            faces: gpu.texture(
                "probe capture",
                shape,
                DRAWN_AND_READ | TextureUsages::COPY_DST,
            ),
            resolved: gpu.texture("probe face", face, copied),
            drawn: 0,
            target: HdrTarget::new(gpu, [side; 2]),
            shadows: SunShadows::for_height(side),
        }
    }

    pub fn side(&self) -> u32 {
        self.faces.width()
    }

    pub fn has_every_face(&self) -> bool {
        self.drawn == 6
    }

    /// Draws the next face. No probe lights it, so the order of captures makes no difference.
    pub fn draw_face(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        passes: &mut Passes,
        mipmapper: &Mipmapper,
        scene: &Scene,
    ) {
        let eye = Eye {
            required_flags: AUTHORED,
            ..Eye::perspective(self.subject.position, rays(self.drawn))
        };
        passes.draw_shadows(encoder, scene, &mut self.shadows, &eye);
        let picture = ColorPass {
            eye,
            gain: self.subject.gain,
            target: &self.target,
            resolve: Some(&slice(&self.resolved, 0, 0)),
            shadows: &self.shadows,
            probes: None,
        };
        passes.draw_color(encoder, scene, &picture);
        let mut face = self.faces.as_image_copy();
        face.origin.z = self.drawn;
        encoder.copy_texture_to_texture(self.resolved.as_image_copy(), face, self.resolved.size());
        mipmapper.fill_levels(encoder, &self.faces, self.drawn);
        self.drawn += 1;
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct FaceUniform {
    rays: [[f32; 4]; 3],
    roughness: f32,
    samples: u32,
    padding: [u32; 2],
}

/// Turns a capture into a cube with one roughness to each level.
pub(super) struct Prefilter {
    gpu: Gpu,
    pass: ScreenPass,
    sampler: wgpu::Sampler,
}

impl Prefilter {
    pub fn new(gpu: &Gpu) -> Self {
        let source = include_str!("../shaders/prefilter.wgsl");
        let capture = binding::texture(TextureViewDimension::Cube);
        let inputs = [binding::UNIFORM, capture, binding::SAMPLER];
        Self {
            gpu: gpu.clone(),
            pass: ScreenPass::new(gpu, "prefilter", source, &inputs, HDR_FORMAT),
            sampler: gpu.smooth_sampler(None),
        }
    }

    /// Overwrites every texel of `cube`, whose faces `target` gives by face and level.
    pub fn run(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        capture: &Capture,
        cube: Cube,
        target: impl Fn(u32, u32) -> wgpu::TextureView,
    ) {
        let faces = whole(&capture.faces, TextureViewDimension::Cube);
        for level in 0..cube.levels() {
            // The inverse of the curve by which `lighting.wgsl` chooses a level.
            let blur = (level as f32 / (cube.levels() - 1) as f32).powf(1.5);
            let (roughness, samples) = match level {
                0 => (0.0, 1),
                _ => (
                    SMOOTHEST + (1.0 - SMOOTHEST) * blur,
                    (2048 / (cube.side >> level)).max(32),
                ),
            };
            for face in 0..6 {
                let uniform = FaceUniform {
                    rays: padded(rays(face)),
                    roughness,
                    samples,
                    padding: [0; 2],
                };
                let uniform = (self.gpu).buffer_of("face", &[uniform], BufferUsages::UNIFORM);
                let inputs = [
                    uniform.as_entire_binding(),
                    BindingResource::TextureView(&faces),
                    BindingResource::Sampler(&self.sampler),
                ];
                self.pass.run(encoder, inputs, &target(face, level));
            }
        }
    }
}
