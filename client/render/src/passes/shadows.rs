//! Cascaded shadow maps for directional lights.
//!
//! Each map covers a sphere around the eye rather than a slice of its frustum. That costs some
//! resolution, but turning the camera redraws nothing, and a probe's six faces share one set.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DMat4, DVec3, DVec4};

use super::pipelines::Phase;
use super::{DEPTH_FORMAT, Passes};
use crate::camera::Eye;
use crate::resources::{DRAWN_AND_READ, TextureShape, begin_pass, slice, whole};
use crate::scene::{CASTS_SHADOWS, Scene};

/// How many directional lights cast shadows.
pub(crate) const MOST_SUNS: usize = 4;
/// How far towards the sun a caster may be, in metres. Depth is a float that is near zero at the
/// receivers, so the long range costs them no precision.
pub(super) const SHADOW_DEPTH: f64 = 1e5;
/// Half the side of each cascade's map, in metres.
const HALF_SIDES: [f64; CASCADES] = [6.0, 22.0, 80.0, 320.0];
const CASCADES: usize = 4;
/// How far the eye may stray from a map's centre, as a share of half its side. `lighting.wgsl`
/// reads only what is then still covered.
const SLACK: f64 = 0.1;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct CascadesUniform {
    right: [f32; 4],
    up: [f32; 4],
    maps: [[f32; 4]; CASCADES],
}

/// What one layer of the maps holds.
#[derive(Clone, Copy, PartialEq)]
struct Cascade {
    /// Right, up and towards the sun.
    axes: DMat3,
    center: DVec3,
    half_side: f64,
    casters: u64,
}

impl Cascade {
    /// Keeps the map where it is if it still covers `position`, and otherwise moves it by whole
    /// texels, so that the edges of shadows stay still.
    fn follow(&mut self, position: DVec3, side: u32) {
        let stray = self.axes.transpose() * (position - self.center);
        if !stray.is_finite() {
            self.center = position;
        } else if stray.abs().max_element() > self.half_side * SLACK {
            let texel = self.texel(side);
            self.center = position + self.axes * ((stray / texel).round() * texel - stray);
        }
    }

    fn texel(&self, side: u32) -> f64 {
        2.0 * self.half_side / f64::from(side)
    }

    fn eye(&self, side: u32, flags: u32) -> Eye {
        let x = self.axes.x_axis.extend(0.0) / self.half_side;
        let y = self.axes.y_axis.extend(0.0) / self.half_side;
        let z = self.axes.z_axis.extend(self.half_side) / SHADOW_DEPTH;
        Eye {
            origin: self.center,
            clip_from_relative: DMat4::from_cols(x, y, z, DVec4::W).transpose(),
            rays: DMat3::ZERO,
            reach: None,
            required_flags: CASTS_SHADOWS | flags,
            smallest_radius: self.texel(side) / 2.0,
        }
    }
}

/// The shadow maps around one eye, kept from frame to frame.
pub(crate) struct SunShadows {
    side: u32,
    maps: Option<wgpu::TextureView>,
    layers: Vec<Option<Cascade>>,
}

impl SunShadows {
    /// Maps fine enough for a picture of this height. They take no memory until there is a sun.
    pub fn for_height(pixels: u32) -> Self {
        Self {
            side: (pixels * 2).next_power_of_two().clamp(512, 2048),
            maps: None,
            layers: Vec::new(),
        }
    }

    pub(super) fn side(&self) -> u32 {
        self.side
    }

    pub(super) fn maps(&self) -> Option<&wgpu::TextureView> {
        self.maps.as_ref()
    }

    pub(super) fn uniforms(&self, origin: DVec3) -> [CascadesUniform; MOST_SUNS] {
        let mut suns = [CascadesUniform::zeroed(); MOST_SUNS];
        for (layer, cascade) in self.layers.iter().flatten().enumerate() {
            let sun = &mut suns[layer / CASCADES];
            let center = cascade.axes.transpose() * (cascade.center - origin);
            sun.right = cascade.axes.x_axis.extend(0.0).as_vec4().into();
            sun.up = cascade.axes.y_axis.extend(0.0).as_vec4().into();
            sun.maps[layer % CASCADES] = center.extend(cascade.half_side).as_vec4().into();
        }
        suns
    }
}

impl Passes {
    /// Redraws the maps that are out of date for `viewer`, and returns how many.
    pub fn draw_shadows(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        shadows: &mut SunShadows,
        viewer: &Eye,
    ) -> u32 {
        let (position, flags) = (viewer.origin, viewer.required_flags);
        // An orthographic view shows everything at one size, however far from its eye.
        let zoom = viewer.reach.map_or(1.0, |_| {
            (viewer.rays.y_axis.length() / 8.0)
                .log2()
                .ceil()
                .max(0.0)
                .exp2()
        });
        let (suns, side) = (&scene.lights(flags).suns, shadows.side);
        if shadows.layers.len() != suns.len() * CASCADES {
            shadows.layers = vec![None; suns.len() * CASCADES];
            shadows.maps = (!suns.is_empty()).then(|| {
                let shape = TextureShape {
                    layers: shadows.layers.len() as u32,
                    ..TextureShape::flat([side; 2], DEPTH_FORMAT)
                };
                let texture = self.gpu.texture("sun shadows", shape, DRAWN_AND_READ);
                whole(&texture, wgpu::TextureViewDimension::D2Array)
            });
        }
        let Some(maps) = &shadows.maps else {
            return 0;
        };

        let mut redrawn = 0;
        for (layer, held) in shadows.layers.iter_mut().enumerate() {
            let axes = axes_facing(suns[layer / CASCADES]);
            let kept = held.filter(|held| held.axes == axes);
            let mut cascade = Cascade {
                axes,
                center: kept.map_or(position, |kept| kept.center),
                half_side: HALF_SIDES[layer % CASCADES] * zoom,
                casters: scene.shadow_digest,
            };
            cascade.follow(position, side);
            if held.replace(cascade) == Some(cascade) {
                continue;
            }
            let eye = self.cull(encoder, scene, &cascade.eye(side, flags));
            let map = slice(maps.texture(), layer as u32, 0);
            let mut pass = begin_pass(encoder, "shadow", None, Some(&map));
            pass.set_bind_group(0, &eye, &[]);
            self.draw_culled(&mut pass, scene, Phase::Shadow);
            redrawn += 1;
        }
        redrawn
    }
}

/// With the map's columns upright, the shadows of walls and posts have straight edges.
fn axes_facing(back: DVec3) -> DMat3 {
    let right = DVec3::Y.cross(back).try_normalize().unwrap_or(DVec3::X);
    DMat3::from_cols(right, back.cross(right), back)
}
