//! Sorts lights and probes into the cells of a frustum.
//!
//! Each column, row and depth slice has a bit for every source that reaches into it, and a cell's
//! sources are those in all three. So no cell has a list that could overflow.

use std::ops::Range;

use glam::DVec4;

use crate::camera::{Eye, normalized};
use crate::scene::Volume;

/// As in `clusters.wgsl`.
const COLUMNS: usize = 16;
const ROWS: usize = 16;
const SLICES: usize = 32;
/// In perspective, where the first slice would start if it had a start. In metres.
const NEAREST: f64 = 0.5;

pub(super) struct Clusters {
    /// The planes between columns from left to right, and between rows from top to bottom.
    fences: [Vec<DVec4>; 2],
    eye: Eye,
    /// Takes a depth, or in perspective its logarithm, to a slice.
    scale_and_bias: [f64; 2],
    words: usize,
    masks: Vec<u32>,
    light_words: [[u32; 2]; SLICES],
}

impl Clusters {
    /// A frustum with no room for sources yet.
    pub fn new(eye: &Eye) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| eye.clip_from_relative.row(row));
        let fences = |along: DVec4, cells: usize| {
            let planes = (0..=cells).map(|i| along - w * (2.0 * i as f64 / cells as f64 - 1.0));
            planes.map(normalized).collect()
        };
        Self {
            fences: [fences(x, COLUMNS), fences(-y, ROWS)],
            eye: *eye,
            scale_and_bias: [0.0; 2],
            words: 0,
            masks: Vec::new(),
            light_words: [[0; 2]; SLICES],
        }
    }

    /// Whether any of `volume` may be in the frustum.
    pub fn sees(&self, volume: &Volume) -> bool {
        let between = |fences: &Vec<DVec4>| {
            self.passes(volume, fences[0]) && self.passes(volume, -fences[fences.len() - 1])
        };
        let ahead = self.eye.ortho_range.is_some() || self.depths(volume).end > 0.0;
        ahead && self.fences.iter().all(between)
    }

    /// How far ahead a volume starts and ends.
    pub fn depths(&self, volume: &Volume) -> Range<f64> {
        let forward = self.eye.rays.z_axis;
        let middle = forward.dot(volume.center - self.eye.origin);
        middle - volume.extent(-forward)..middle + volume.extent(forward)
    }

    fn passes(&self, volume: &Volume, plane: DVec4) -> bool {
        let center = (volume.center - self.eye.origin).extend(1.0);
        plane.dot(center) + volume.extent(plane.truncate()) >= 0.0
    }

    fn level(&self, depth: f64) -> f64 {
        match self.eye.ortho_range {
            Some(_) => depth,
            None => depth.max(NEAREST).log2(),
        }
    }

    /// Sorts the sources, and returns the number of the first light. Probes are numbered from 0.
    pub fn fill(&mut self, probes: &[Volume], lights: &[Volume]) -> usize {
        let ends = (probes.iter().chain(lights)).map(|volume| self.depths(volume));
        let ends = ends.flat_map(|span| [span.start, span.end]);
        let levels = ends
            .filter(|depth| depth.abs() < 1e6)
            .map(|depth| self.level(depth));
        let (low, high) = levels.fold((f64::MAX, f64::MIN), |(a, b), x| (a.min(x), b.max(x)));
        if low < high {
            let scale = (SLICES - 2) as f64 / (high - low).max(1.0);
            self.scale_and_bias = [scale, 1.001 - low * scale];
        }

        let first_light = probes.len().next_multiple_of(32);
        self.words = (first_light + lights.len()).div_ceil(32).max(1);
        self.masks = vec![0; (COLUMNS + ROWS + SLICES) * self.words];
        for (index, volume) in probes.iter().enumerate() {
            self.insert(index, volume);
        }
        for (index, volume) in (first_light..).zip(lights) {
            let word = index as u32 / 32;
            for slice in self.insert(index, volume) {
                let [first, end] = self.light_words[slice];
                self.light_words[slice] = [if end == 0 { word } else { first }, word + 1];
            }
        }
        first_light
    }

    /// Returns the slices that the source is in.
    fn insert(&mut self, index: usize, volume: &Volume) -> Range<usize> {
        let [scale, bias] = self.scale_and_bias;
        let slice = |depth: f64, margin: f64| {
            let level = self.level(depth.clamp(-1e30, 1e30));
            ((level * scale + bias + margin) as usize).min(SLICES - 1)
        };
        let depths = self.depths(volume);
        // The shader does not clamp its depth, so what is nearer than `NEAREST` is in slice 0.
        let start = match self.eye.ortho_range {
            None if depths.start < NEAREST => 0,
            _ => slice(depths.start, -0.01),
        };
        let slices = start..slice(depths.end, 0.01) + 1;

        let mut crossed = [false; COLUMNS + ROWS + SLICES];
        let cells = self.fences.iter().flat_map(|fences| fences.windows(2));
        for (crossed, cell) in crossed.iter_mut().zip(cells) {
            *crossed = self.passes(volume, cell[0]) && self.passes(volume, -cell[1]);
        }
        crossed[COLUMNS + ROWS..][slices.clone()].fill(true);
        for (mask, crossed) in self.masks.chunks_mut(self.words).zip(crossed) {
            mask[index / 32] |= u32::from(crossed) << (index % 32);
        }
        slices
    }

    /// The shader's `cluster_map` for a target of `size` pixels, and its `cluster_words`.
    pub fn layout(&self, size: [u32; 2]) -> ([f32; 4], u32) {
        let [scale, bias] = self.scale_and_bias.map(|x| x as f32);
        let (x, y) = (
            COLUMNS as f32 / size[0] as f32,
            ROWS as f32 / size[1] as f32,
        );
        ([x, y, scale, bias], self.words as u32)
    }

    /// The shader's `Clusters`.
    pub fn contents(&self, suns: usize, first_light: usize) -> Vec<u32> {
        let counts = [suns as u32, first_light as u32 / 32];
        [&counts, self.light_words.as_flattened(), &self.masks].concat()
    }
}
