//! The triangles of a chunk, at each level of detail.
//!
//! Every level has every vertex of the chunk's rim, so neighbours meet exactly whichever levels
//! they are drawn at.

use std::sync::LazyLock;

use glam::IVec2;
use jarvig_schema::limits::TERRAIN_LAYERS;

use super::Weights;
use super::chunk::CELLS;

/// How many cells of the finest level are one cell of each.
const STRIDES: [i32; LEVELS] = [1, 2, 4, 8, 16, CELLS];
/// How many levels of detail a chunk has.
pub const LEVELS: usize = 6;

struct Level {
    indices: Vec<u32>,
    /// For each vertex, the corners of the triangle that it is in, and their weights there.
    covers: Vec<([u32; 3], [f32; 3])>,
}

static ALL: LazyLock<[Level; LEVELS]> = LazyLock::new(|| STRIDES.map(Level::new));

/// The triangles of a level, among a chunk's [vertices](super::Chunk::vertices). 0 is the finest.
pub fn level_indices(level: usize) -> &'static [u32] {
    &ALL[level.min(LEVELS - 1)].indices
}

/// How far each level, or any finer one, strays from a chunk that has these vertices and weights.
/// Paint that is wholly wrong counts as half a cell of the level.
pub fn level_errors(positions: &[[f32; 3]], weights: &[Weights], spacing: f32) -> [f32; LEVELS] {
    let is_used = |slot: &usize| weights.iter().any(|own| own[*slot] > 0);
    let (slots, mut most) = (Vec::from_iter((0..TERRAIN_LAYERS).filter(is_used)), 0.0_f32);
    std::array::from_fn(|number| {
        let (level, half_cell) = (&ALL[number], STRIDES[number] as f32 * spacing / 2.0);
        most = most.max(level.error(|vertex| positions[vertex][1]));
        for &slot in &slots {
            let error = level.error(|vertex| weights[vertex][slot].into());
            most = most.max(error / 255.0 * half_cell);
        }
        most
    })
}

fn index(vertex: IVec2) -> u32 {
    (vertex.y * (CELLS + 1) + vertex.x) as u32
}

impl Level {
    fn new(stride: i32) -> Self {
        let mut level = Self {
            indices: Vec::new(),
            covers: vec![Default::default(); index(IVec2::splat(CELLS)) as usize + 1],
        };
        let steps = || (0..CELLS).step_by(stride as usize);
        for low in steps().flat_map(|z| steps().map(move |x| IVec2::new(x, z))) {
            match outline(low, stride)[..] {
                [a, b, c, d] => {
                    level.add([a, b, c]);
                    level.add([a, c, d]);
                }
                ref rim => {
                    let edges = rim.iter().zip(rim.iter().cycle().skip(1));
                    edges.for_each(|(from, to)| level.add([low + stride / 2, *from, *to]));
                }
            }
        }
        level
    }

    /// The most by which its triangles miss a value that each vertex has.
    fn error(&self, value: impl Fn(usize) -> f32) -> f32 {
        let errors = self
            .covers
            .iter()
            .enumerate()
            .map(|(own, (corners, weights))| {
                let rise = |corner: usize| {
                    weights[corner] * (value(corners[corner] as usize) - value(own))
                };
                (rise(0) + rise(1) + rise(2)).abs()
            });
        errors.fold(0.0, f32::max)
    }

    fn add(&mut self, [a, b, c]: [IVec2; 3]) {
        let corners = [a, b, c].map(index);
        self.indices.extend(corners);
        let (low, high, area) = (a.min(b).min(c), a.max(b).max(c), (c - a).perp_dot(b - a));
        for at in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| IVec2::new(x, z))) {
            let shares = [(b, c), (c, a), (a, b)].map(|(from, to)| (to - at).perp_dot(from - at));
            if shares.iter().all(|share| *share >= 0) {
                let weights = shares.map(|share| share as f32 / area as f32);
                self.covers[index(at) as usize] = (corners, weights);
            }
        }
    }
}

/// The vertices around a cell, counter-clockwise as seen from above.
fn outline(low: IVec2, stride: i32) -> Vec<IVec2> {
    let (mut vertices, mut at) = (Vec::new(), low);
    for way in [IVec2::Y, IVec2::X, IVec2::NEG_Y, IVec2::NEG_X] {
        let across = if way.x == 0 { at.x } else { at.y };
        let count = if across % CELLS == 0 { stride } else { 1 };
        vertices.extend((0..count).map(|step| at + way * step));
        at += way * stride;
    }
    vertices
}
