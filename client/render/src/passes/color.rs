//! The lit picture, of a view or of one face of a probe.

use bytemuck::{Pod, Zeroable};
use wgpu::{BindingResource, BufferUsages, TextureViewDimension};

use super::pipelines::Phase;
use super::shadows::{CascadesUniform, SHADOW_DEPTH};
use super::{DEPTH_FORMAT, HDR_FORMAT, MOST_SUNS, Passes, SAMPLES, SunShadows, reflectance};
use crate::Gpu;
use crate::camera::Eye;
use crate::resources::{DRAWN_AND_READ, Table, TextureShape, begin_pass, whole};
use crate::scene::Scene;

/// Multisampled colour and depth.
pub(crate) struct HdrTarget {
    pub color: wgpu::TextureView,
    pub depth: wgpu::TextureView,
}

impl HdrTarget {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let target = |label, format| {
            let shape = TextureShape {
                samples: SAMPLES,
                ..TextureShape::flat(size, format)
            };
            gpu.target(label, shape)
        };
        Self {
            color: target("HDR colour", HDR_FORMAT),
            depth: target("depth", DEPTH_FORMAT),
        }
    }
}

/// The probes that light a picture, in the order in which they claim a point.
pub(crate) struct ProbeBindings<'a> {
    pub table: &'a Table,
    pub count: u32,
    pub cubes: Option<&'a wgpu::TextureView>,
}

/// One picture to draw.
pub(crate) struct ColorPass<'a> {
    pub eye: Eye,
    /// Multiplies radiance before it is stored, which keeps it within a 16-bit float's range.
    pub gain: f32,
    pub target: &'a HdrTarget,
    /// Receives the mean of each pixel's samples.
    pub resolve: Option<&'a wgpu::TextureView>,
    /// Brought up to date for this eye's position.
    pub shadows: &'a SunShadows,
    pub probes: Option<ProbeBindings<'a>>,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct LightingUniform {
    sky_mean: [f32; 3],
    light_count: u32,
    sky_slope: [f32; 3],
    probe_count: u32,
    gain: f32,
    sun_count: u32,
    shadow_side: f32,
    shadow_depth: f32,
    suns: [CascadesUniform; MOST_SUNS],
}

/// The lighting resources that never change, and stand-ins for those that a scene may lack.
pub(super) struct LightingDefaults {
    reflectance: wgpu::TextureView,
    smooth_sampler: wgpu::Sampler,
    shadow_sampler: wgpu::Sampler,
    no_probes: Table,
    no_cubes: wgpu::TextureView,
    no_shadows: wgpu::TextureView,
}

impl LightingDefaults {
    pub fn new(gpu: &Gpu) -> Self {
        // lavapipe compiles a shader again for a texture that differs in having mips, or in having
        // sides that are powers of two. So the stand-ins are like the real ones in both.
        let stand_in = |format, levels, dimension| {
            let shape = TextureShape {
                layers: 6,
                levels,
                ..TextureShape::flat([2, 2], format)
            };
            whole(&gpu.texture("stand-in", shape, DRAWN_AND_READ), dimension)
        };
        Self {
            reflectance: reflectance::upload(gpu),
            smooth_sampler: gpu.smooth_sampler(None),
            shadow_sampler: gpu.smooth_sampler(Some(wgpu::CompareFunction::GreaterEqual)),
            no_probes: Table::new(gpu, "no probes", BufferUsages::empty()),
            no_cubes: stand_in(HDR_FORMAT, 2, TextureViewDimension::CubeArray),
            no_shadows: stand_in(DEPTH_FORMAT, 1, TextureViewDimension::D2Array),
        }
    }
}

impl Passes {
    /// Draws opaque surfaces, the sky, then blended surfaces. Returns the number of scene draws.
    pub fn draw_color(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        picture: &ColorPass<'_>,
    ) -> u32 {
        self.cull(encoder, scene, &picture.eye);
        let lighting = self.bind_lighting(scene, picture);
        let color = Some((&picture.target.color, picture.resolve));
        let mut pass = begin_pass(encoder, "colour", color, Some(&picture.target.depth));
        pass.set_bind_group(0, &lighting, &[]);
        let opaque = self.draw_culled(&mut pass, scene, Phase::Color);
        pass.set_pipeline(&self.pipelines.sky);
        pass.draw(0..3, 0..1);
        opaque + self.draw_blended(&mut pass, scene, &picture.eye)
    }

    fn bind_lighting(&self, scene: &Scene, picture: &ColorPass<'_>) -> wgpu::BindGroup {
        let (defaults, shadows, probes) = (&self.defaults, picture.shadows, &picture.probes);
        let lights = scene.lights(picture.eye.required_flags);
        let [upper, lower] = lights.sky;
        let uniform = LightingUniform {
            sky_mean: ((upper + lower) / 2.0).into(),
            light_count: lights.count(),
            sky_slope: ((upper - lower) / 2.0).into(),
            probe_count: probes.as_ref().map_or(0, |probes| probes.count),
            gain: picture.gain,
            sun_count: lights.suns.len() as u32,
            shadow_side: shadows.side() as f32,
            shadow_depth: SHADOW_DEPTH as f32,
            suns: shadows.uniforms(picture.eye.origin),
        };
        let uniform = (self.gpu).buffer_of("lighting", &[uniform], BufferUsages::UNIFORM);
        let table = probes.as_ref().map(|probes| probes.table);
        let cubes = probes.as_ref().and_then(|probes| probes.cubes);
        let eye = (self.gpu).buffer_of("eye", &[picture.eye.uniform()], BufferUsages::UNIFORM);
        let resources = [
            eye.as_entire_binding(),
            scene.instance_buffer().as_entire_binding(),
            uniform.as_entire_binding(),
            lights.table.binding(),
            table.unwrap_or(&defaults.no_probes).binding(),
            BindingResource::TextureView(shadows.maps().unwrap_or(&defaults.no_shadows)),
            BindingResource::Sampler(&defaults.shadow_sampler),
            BindingResource::TextureView(cubes.unwrap_or(&defaults.no_cubes)),
            BindingResource::TextureView(&defaults.reflectance),
            BindingResource::Sampler(&defaults.smooth_sampler),
        ];
        self.gpu.bind(&self.pipelines.lighting_layout, resources)
    }
}
