//! The shadows of point and spot lights: an atlas of equal pages, one to a layer.
//!
//! A narrow spot takes one page and any other light six. When lights outnumber the budget, a
//! shadow fades out as its light's score nears that of the best light without one. Scores vary
//! smoothly with the camera, so no shadow pops, and a picture does not depend on earlier ones.

use std::hash::{Hash, Hasher};

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use glam::{DMat3, DVec3};

use super::{Redraw, ShadowMapArray};
use crate::Gpu;
use crate::camera::{Eye, normalized};
use crate::instance_flags::CASTS_SHADOWS;
use crate::scene::{Light, Scene, Volume};

/// How many lights have shadows at once. Their pages must be numbered within a byte.
const BUDGET: usize = 32;
/// A shadow is at full strength once its light's score is this many times the cut-off.
const FADE: f64 = 1.3;
/// In metres, as in `shadow.wgsl`.
const NEAR: f64 = 0.01;
/// A mesh with a smaller radius that encloses a light is its bulb, and lets the light out.
const BULB_RADIUS: f64 = 0.5;
/// The texels around a page's edge that only the filter reads.
const MARGIN: f64 = 8.0;
/// A spot whose half-angle has a smaller cosine is too wide for one page.
const WIDEST_SPOT: f64 = 0.6;

/// How the shader finds one light's pages. All zeroes is no shadow.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct LocalShadow {
    layers: [u8; 8],
    strength: f32,
    /// The tangent of a page's half-angle, negated if there are six.
    spread: f32,
}

/// What one layer holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Page {
    origin: DVec3,
    back: DVec3,
    spread: f64,
    range: f64,
}

// No part of a page is NaN.
impl Eq for Page {}

impl Hash for Page {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Adding zero makes one of 0.0 and −0.0, which are equal.
        let place = (self.origin + self.back + 0.0).to_array();
        place.map(f64::to_bits).hash(state);
    }
}

impl Page {
    /// In the order in which `shadow.wgsl` numbers them.
    fn all_of(light: &Volume, side: u32) -> Vec<Page> {
        let page = |back, tangent: f64| Page {
            origin: light.center,
            back,
            spread: tangent / (1.0 - 2.0 * MARGIN / f64::from(side)),
            range: light.radius,
        };
        if light.cosine > WIDEST_SPOT {
            // Rounded as the shader gets it, so that both choose the same pole.
            let back = light.back.as_vec3().as_dvec3();
            return vec![page(back, light.cosine.acos().tan().max(0.01))];
        }
        let faces = DVec3::AXES.iter().flat_map(|&axis| [axis, -axis]);
        faces.map(|back| page(back, 1.0)).collect()
    }

    fn eye(&self, flags: u32) -> Eye {
        let pole = match self.back.y.abs() > 0.75 {
            true => DVec3::X,
            false => DVec3::Y,
        };
        let right = pole.cross(self.back).normalize() * self.spread;
        let rays = DMat3::from_cols(right, self.back.cross(right), -self.back);
        Eye {
            required_flags: CASTS_SHADOWS | flags,
            bulb_radius: BULB_RADIUS,
            farthest: Some(self.range.min(1e30)),
            ..Eye::perspective_from(NEAR, self.origin, rays)
        }
    }
}

pub(crate) struct LocalShadows {
    pub maps: ShadowMapArray<Page>,
    /// By the light's place among those that are no suns.
    pub shadows: HashMap<usize, LocalShadow>,
    /// Whether lights count equally in every direction from the eye.
    all_round: bool,
}

impl LocalShadows {
    pub fn new(side: u32, all_round: bool) -> Self {
        Self {
            maps: ShadowMapArray::new(side),
            shadows: HashMap::default(),
            all_round,
        }
    }

    pub(super) fn sync(&mut self, gpu: &Gpu, scene: &Scene, viewer: &Eye) -> Vec<Redraw> {
        let lights = &scene.lights(viewer.required_flags).others;
        let chosen = choose(lights, viewer, self.all_round);
        let pages =
            |&(index, _): &(usize, f64)| Page::all_of(&lights[index].volume, self.maps.side);
        let pages: Vec<_> = chosen.iter().map(pages).collect();
        let wanted: usize = pages.iter().map(Vec::len).sum();
        if wanted > self.maps.layers.len() {
            let room = wanted.div_ceil(6).next_power_of_two() * 6;
            self.maps.allocate(gpu, room);
        } else if !lights.iter().any(is_local_with_shadows) {
            self.maps.allocate(gpu, 0);
        }

        let all = 0..self.maps.layers.len();
        let held = (all.clone()).filter_map(|layer| Some((self.maps.held(layer)?, layer)));
        let mut held: HashMap<_, _> = held.collect();
        let mut taken = vec![false; all.len()];
        for &layer in pages.iter().flatten().filter_map(|page| held.get(page)) {
            taken[layer] = true;
        }
        // Empty layers go first, so that a light that comes back may find its pages still there.
        let mut spare: Vec<_> = all.filter(|&layer| !taken[layer]).collect();
        spare.sort_by_key(|&layer| self.maps.held(layer).is_none());

        let mut redraws = Vec::new();
        self.shadows.clear();
        for ((index, strength), pages) in chosen.into_iter().zip(pages) {
            let mut shadow = LocalShadow {
                layers: [0; 8],
                strength: strength as f32,
                spread: pages[0].spread as f32 * if pages.len() > 1 { -1.0 } else { 1.0 },
            };
            for (face, page) in pages.into_iter().enumerate() {
                let layer = *held.entry(page).or_insert_with(|| {
                    (spare.pop()).expect("there is a layer for each page that is wanted")
                });
                let eye = || page.eye(viewer.required_flags);
                redraws.extend(self.maps.assign(layer, page, eye, scene));
                shadow.layers[face] = layer as u8;
            }
            self.shadows.insert(index, shadow);
        }
        redraws
    }
}

fn is_local_with_shadows(light: &Light) -> bool {
    light.casts_shadows && !light.directional
}

/// The lights that get shadows, each with its shadow's strength.
fn choose(lights: &[Light], viewer: &Eye, all_round: bool) -> Vec<(usize, f64)> {
    let planes = viewer.planes().map(normalized);
    let sides = if all_round { &[] } else { &planes[..4] };
    let score = |light: &Light| {
        let volume = &light.volume;
        let offset = volume.center - viewer.origin;
        let outside =
            (sides.iter()).fold(0.0, |most, side| (-side.dot(offset.extend(1.0))).max(most));
        let in_view = (1.0 - outside / volume.radius).max(0.0) / (1.0 + outside * outside / 16.0);
        let flux = f64::from(light.color.element_sum()) * (1.0 - volume.cosine).sqrt();
        flux * volume.radius.min(4.0).powi(2) * in_view / (offset.length_squared() + 4.0)
    };
    let local_lights =
        (lights.iter().enumerate()).filter(|(_, light)| is_local_with_shadows(light));
    let scores = local_lights.map(|(index, light)| (index, score(light)));
    let mut ranked: Vec<_> = scores
        .filter(|&(_, score)| score > 0.0 && score.is_finite())
        .collect();
    let mut cutoff = 0.0;
    if ranked.len() > BUDGET {
        ranked.select_nth_unstable_by(BUDGET, |a, b| b.1.total_cmp(&a.1));
        cutoff = ranked[BUDGET].1;
    }
    ranked.retain(|&(_, score)| score > cutoff);
    for (_, score) in &mut ranked {
        *score = ((*score / cutoff - 1.0) / (FADE - 1.0)).min(1.0);
    }
    ranked
}
