//! What the colour pass reads: the lights and probes in view, and their maps.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::TextureViewDimension::{CubeArray, D2, D2Array};
use wgpu::{BindingType, BufferUsages, TextureFormat, TextureSampleType};

use super::clusters::Clusters;
use super::occlusion::OCCLUSION_FORMAT;
use super::shadows::{LocalShadow, SUN_DEPTH, SunUniform};
use super::{ColorPass, DEPTH_FORMAT, Passes, reflectance};
use crate::Gpu;
use crate::gpu::HDR_FORMAT;
use crate::gpu::binding::{FILTERED, SAMPLER, STORAGE, UNFILTERED, UNIFORM, texture};
use crate::gpu::resources::{DRAWN_AND_READ, TextureShape, whole};
use crate::scene::{Light, MAX_SUNS, Scene, Volume};

/// How many sources one row of their texture describes, as in `clusters.wgsl`.
const SOURCES_PER_ROW: usize = 256;
/// The most lights in one picture. Past it the farthest are left out.
const MAX_LIGHTS: usize = 1 << 19;

/// The bindings that follow the eye's, as in `surface.wgsl`.
pub(super) const LIGHTING_BINDINGS: [BindingType; 10] = [
    UNIFORM,
    STORAGE,
    texture(TextureSampleType::Uint, D2),
    texture(TextureSampleType::Depth, D2Array),
    texture(TextureSampleType::Depth, D2Array),
    texture(UNFILTERED, D2),
    BindingType::Sampler(wgpu::SamplerBindingType::NonFiltering),
    texture(FILTERED, CubeArray),
    texture(FILTERED, D2),
    SAMPLER,
];

/// A probe, as it lights a picture.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ProbeLight {
    pub position: DVec3,
    pub radius: f64,
    pub gain: f32,
    /// Its layer, and its sharpest and roughest levels. Without a cube it gives the hemisphere.
    pub cube: Option<[u32; 3]>,
}

/// The probes that light a picture.
pub(crate) struct ProbeBindings<'a> {
    /// In the order in which they claim a point.
    pub probes: &'a [ProbeLight],
    pub cubes: Option<&'a wgpu::TextureView>,
    /// At 1 a probe fades over all of its radius, and at 2 over the outer half.
    pub steepness: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct LightingUniform {
    sky_mean: [f32; 3],
    gain: f32,
    sky_slope: [f32; 3],
    sun_depth: f32,
    cluster_map: [f32; 4],
    cluster_words: u32,
    probe_steepness: f32,
    padding: [u32; 2],
    suns: [SunUniform; MAX_SUNS],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct LightRow {
    position: [f32; 3],
    /// Negative for a directional light.
    inverse_range: f32,
    color: [f32; 3],
    cone_scale: f32,
    back: [f32; 3],
    cone_offset: f32,
    shadow: LocalShadow,
}

impl LightRow {
    fn of(light: &Light, shadow: LocalShadow, origin: DVec3) -> Self {
        Self {
            position: (light.volume.center - origin).as_vec3().into(),
            inverse_range: match light.directional {
                true => -1.0,
                false => light.volume.radius.recip() as f32,
            },
            color: light.color.into(),
            cone_scale: light.cone[0],
            back: light.volume.back.as_vec3().into(),
            cone_offset: light.cone[1],
            shadow,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ProbeRow {
    position: [f32; 3],
    inverse_radius: f32,
    gain: f32,
    /// The layer is negative until the probe is captured.
    cube: [f32; 3],
    padding: [u32; 8],
}

impl ProbeRow {
    fn of(probe: &ProbeLight, origin: DVec3) -> Self {
        Self {
            position: (probe.position - origin).as_vec3().into(),
            inverse_radius: probe.radius.recip() as f32,
            gain: probe.gain,
            cube: (probe.cube).map_or([-1.0; 3], |cube| cube.map(|n| n as f32)),
            padding: [0; 8],
        }
    }
}

/// The lighting resources that never change, and stand-ins for those that a scene may lack.
pub(super) struct LightingDefaults {
    reflectance: wgpu::TextureView,
    nearest_sampler: wgpu::Sampler,
    no_cubes: wgpu::TextureView,
    no_shadows: wgpu::TextureView,
    no_occlusion: wgpu::TextureView,
}

impl LightingDefaults {
    pub fn new(gpu: &Gpu) -> Self {
        // lavapipe compiles a shader again for a texture that differs in having mips, or in having
        // sides that are powers of two. So the stand-ins are like the real ones in both.
        let stand_in = |format, levels, dimension| {
            let shape = TextureShape::flat([2, 2], format).layers(6).levels(levels);
            whole(&gpu.texture("stand-in", shape, DRAWN_AND_READ), dimension)
        };
        let open = TextureShape::flat([3, 3], OCCLUSION_FORMAT);
        Self {
            reflectance: reflectance::upload(gpu),
            nearest_sampler: gpu.device.create_sampler(&Default::default()),
            no_cubes: stand_in(HDR_FORMAT, 2, CubeArray),
            no_shadows: stand_in(DEPTH_FORMAT, 1, D2Array),
            no_occlusion: gpu.upload("no occlusion", open, &[[1f32, 0.0]; 9]),
        }
    }
}

impl Passes {
    pub(super) fn bind_lighting(&self, scene: &Scene, picture: &ColorPass<'_>) -> wgpu::BindGroup {
        let (gpu, eye, shadows) = (&self.gpu, &picture.eye, picture.shadows);
        let lights = scene.lights(eye.required_flags);
        let mut clusters = Clusters::new(eye);
        let (mut balls, mut rows) = (Vec::new(), Vec::<LightRow>::new());
        for probe in picture.probes.probes {
            let ball = Volume::ball(probe.position, probe.radius);
            if clusters.sees(&ball) {
                balls.push(ball);
                rows.push(bytemuck::cast(ProbeRow::of(probe, eye.origin)));
            }
        }

        // In order of depth, a slice's lights lie in few words.
        let mut seen: Vec<_> = (lights.others.iter().enumerate())
            .filter(|(_, light)| clusters.sees(&light.volume))
            .map(|(index, light)| (clusters.depths(&light.volume).start, index, light))
            .collect();
        seen.sort_by(|a, b| a.0.total_cmp(&b.0));
        seen.truncate(MAX_LIGHTS);
        let volumes: Vec<_> = seen.iter().map(|(_, _, light)| light.volume).collect();
        let first_light = clusters.fill(&balls, &volumes);
        rows.resize(first_light, LightRow::zeroed());
        rows.extend(seen.iter().map(|(_, index, light)| {
            let shadow = shadows.local_lights.shadows.get(index).copied();
            LightRow::of(light, shadow.unwrap_or_default(), eye.origin)
        }));
        // A texture, because lavapipe reads one several times faster than a storage buffer.
        let height = rows.len().div_ceil(SOURCES_PER_ROW).next_power_of_two();
        rows.resize(height * SOURCES_PER_ROW, LightRow::zeroed());
        let size = [SOURCES_PER_ROW as u32 * 4, height as u32];
        let shape = TextureShape::flat(size, TextureFormat::Rgba32Uint);
        let sources = gpu.upload("lights and probes", shape, &rows);

        let [upper, lower] = lights.sky;
        let (cluster_map, cluster_words) = clusters.layout(picture.target.size());
        let uniform = LightingUniform {
            sky_mean: ((upper + lower) / 2.0).into(),
            gain: picture.gain,
            sky_slope: ((upper - lower) / 2.0).into(),
            sun_depth: SUN_DEPTH as f32,
            cluster_map,
            cluster_words,
            probe_steepness: picture.probes.steepness,
            padding: [0; 2],
            suns: shadows.suns.uniforms(&lights.suns, eye.origin),
        };
        let clusters = clusters.contents(lights.suns.len(), first_light);
        let clusters = gpu.buffer_of("clusters", &clusters, BufferUsages::STORAGE);
        let (shading, section) = scene.style(eye.required_flags);
        let (eye, uniform) = (
            gpu.uniform(eye.styled_uniform(shading as u32, section)),
            gpu.uniform(uniform),
        );
        let defaults = &self.defaults;
        let occlusion = picture.occlusion.map(|targets| &targets.smooth);
        let resources = [
            eye.binding(),
            scene.instance_buffer().as_entire_binding(),
            uniform.binding(),
            clusters.as_entire_binding(),
            TextureView(&sources),
            TextureView((shadows.suns.view.as_ref()).unwrap_or(&defaults.no_shadows)),
            TextureView((shadows.local_lights.maps.view.as_ref()).unwrap_or(&defaults.no_shadows)),
            TextureView(occlusion.unwrap_or(&defaults.no_occlusion)),
            Sampler(&defaults.nearest_sampler),
            TextureView(picture.probes.cubes.unwrap_or(&defaults.no_cubes)),
            TextureView(&defaults.reflectance),
            Sampler(&gpu.smooth_sampler),
        ];
        gpu.bind(&self.pipelines.lighting_layout, resources)
    }
}
