//! Cascaded shadow maps for directional lights.
//!
//! Each map covers a sphere around the eye rather than a slice of its frustum. That costs some
//! resolution, but turning the camera redraws nothing, and a probe's six faces share one set.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DMat4, DVec3, DVec4};

use super::{Redraw, ShadowMapArray};
use crate::Gpu;
use crate::camera::{Eye, padded, upright_axes};
use crate::instance_flags::CASTS_SHADOWS;
use crate::scene::{Light, MAX_SUNS, Scene};

/// How far towards the sun a caster may be, in metres. Depth is a float that is near zero at the
/// receivers, so the long range costs them no precision.
pub(crate) const SUN_DEPTH: f64 = 1e5;
/// Half the side of each cascade's map, in metres.
const HALF_SIDES: [f64; CASCADES] = [6.0, 22.0, 80.0, 320.0];
const CASCADES: usize = 4;
pub(crate) const MAX_CASCADES: usize = MAX_SUNS * CASCADES;
/// How far the eye may stray from a map's centre, as a share of half its side. `shadow.wgsl`
/// reads only what is then still covered.
const SLACK: f64 = 0.1;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct SunUniform {
    color: [f32; 4],
    right: [f32; 4],
    up: [f32; 4],
    back: [f32; 4],
    maps: [[f32; 4]; CASCADES],
}

/// What one layer of the maps holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cascade {
    /// Right, up and towards the sun.
    axes: DMat3,
    center: DVec3,
    half_side: f64,
}

impl Cascade {
    /// Keeps the map where it is if it still covers `position`, and otherwise moves it by whole
    /// texels, so that the edges of shadows stay still.
    fn sync(&mut self, position: DVec3, side: u32) {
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
        let z = self.axes.z_axis.extend(self.half_side) / SUN_DEPTH;
        Eye {
            origin: self.center,
            clip_from_relative: DMat4::from_cols(x, y, z, DVec4::W).transpose(),
            rays: DMat3::ZERO,
            ortho_range: None,
            required_flags: CASTS_SHADOWS | flags,
            smallest_radius: self.texel(side) / 2.0,
            bulb_radius: 0.0,
            farthest: None,
            window: Eye::WHOLE,
        }
    }
}

/// The cascades around one eye.
pub(crate) type SunShadows = ShadowMapArray<Cascade>;

impl SunShadows {
    /// `suns` are those that the maps last followed.
    pub fn uniforms(&self, suns: &[Light], origin: DVec3) -> [SunUniform; MAX_SUNS] {
        let mut uniforms = [SunUniform::zeroed(); MAX_SUNS];
        for (layer, (cascade, _)) in self.layers.iter().flatten().enumerate() {
            let sun = &mut uniforms[layer / CASCADES];
            let center = cascade.axes.transpose() * (cascade.center - origin);
            sun.color = suns[layer / CASCADES].color.extend(0.0).into();
            [sun.right, sun.up, sun.back] = padded(cascade.axes);
            sun.maps[layer % CASCADES] = center.extend(cascade.half_side).as_vec4().into();
        }
        uniforms
    }

    pub(super) fn sync(&mut self, gpu: &Gpu, scene: &Scene, viewer: &Eye) -> Vec<Redraw> {
        let (position, flags) = (viewer.origin, viewer.required_flags);
        let (suns, side) = (&scene.lights(flags).suns, self.side);
        if self.layers.len() != suns.len() * CASCADES {
            self.allocate(gpu, suns.len() * CASCADES);
        }
        // An orthographic view shows everything at one size, however far from its eye.
        let doublings = (viewer.rays.y_axis.length() / 8.0).log2().ceil().max(0.0);
        let zoom = viewer.ortho_range.map_or(1.0, |_| doublings.exp2());
        let sync = |layer: usize| {
            // With the map's columns upright, the shadows of walls and posts have straight edges.
            let axes = upright_axes(suns[layer / CASCADES].volume.back);
            let kept = self.held(layer).filter(|held| held.axes == axes);
            let mut cascade = Cascade {
                axes,
                center: kept.map_or(position, |kept| kept.center),
                half_side: HALF_SIDES[layer % CASCADES] * zoom,
            };
            cascade.sync(position, side);
            self.assign(layer, cascade, || cascade.eye(side, flags), scene)
        };
        (0..suns.len() * CASCADES).filter_map(sync).collect()
    }
}
