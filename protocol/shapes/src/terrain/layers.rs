//! The paint on a chunk.

use jarvig_schema::blob::Primitive;
use jarvig_schema::limits::TERRAIN_LAYERS;
use jarvig_schema::{AssetUuid, hash};

use super::chunk::{range, subset};
use super::{Chunk, FULL_WEIGHT};

/// The share of each layer at a vertex, in 255ths. The terrain's own material has the rest.
pub type Weights = [u8; TERRAIN_LAYERS];

/// How far each layer's mesh lies above the one before, in metres.
const LIFT: f32 = 0.003;

impl Chunk<'_> {
    /// The slots that may have paint on it, in order, with their materials.
    pub fn layers(self) -> impl Iterator<Item = (usize, AssetUuid)> {
        let named =
            (0..TERRAIN_LAYERS).filter_map(move |slot| Some((slot, self.ground.layer(slot)?)));
        named.filter(move |(slot, _)| range(&self.ground.paint[*slot], self.samples())[1] > 0)
    }

    /// A hash of its layers, and of what its [weights](Self::weights) are made from.
    pub fn paint_digest(self) -> u64 {
        let tiles = |(slot, _): (usize, _)| {
            (self.samples().tiles()).map(move |id| (slot, self.ground.paint[slot].tile_hash(id)))
        };
        hash::hash128(
            0,
            &(
                Vec::from_iter(self.layers()),
                Vec::from_iter(self.layers().flat_map(tiles)),
            ),
        ) as u64
    }

    /// For each of its [vertices](Self::vertices).
    pub fn weights(self) -> Vec<Weights> {
        let window = |(slot, _): (usize, _)| (slot, self.ground.paint[slot].window(self.samples()));
        let windows: Vec<_> = self.layers().map(window).collect();
        let weights = |sample| {
            let mut weights = [0; TERRAIN_LAYERS];
            for (slot, window) in &windows {
                weights[*slot] = window.get(sample).clamp(0, FULL_WEIGHT);
            }
            // Sums are rounded, so that full cover leaves nothing to the terrain's own material.
            let (whole, mut sum) = (weights.iter().sum::<i32>().max(FULL_WEIGHT), 0);
            let scaled = |sum: i32| (sum * 255 + whole / 2) / whole;
            weights.map(|weight| {
                sum += weight;
                (scaled(sum) - scaled(sum - weight)) as u8
            })
        };
        self.square().samples().map(weights).collect()
    }

    /// For each layer that shows, its triangles, just above the ground and the layers before it.
    /// The alpha of their colours is what blends it over those.
    pub fn layer_meshes(self) -> Vec<(AssetUuid, Primitive)> {
        if self.layers().next().is_none() {
            return Vec::new();
        }
        let (mut all, weights) = (self.vertices(), self.weights());
        let mesh = |(slot, material): (usize, _)| {
            let colour = |weights: &Weights| {
                let above: f32 = weights[slot + 1..].iter().copied().map(f32::from).sum();
                let opacity = if above < 255.0 {
                    f32::from(weights[slot]) / (255.0 - above)
                } else {
                    1.0
                };
                [1.0, 1.0, 1.0, opacity]
            };
            all.colors = weights.iter().map(colour).collect();
            let is_painted =
                |corners: &[u32; 3]| corners.iter().any(|at| weights[*at as usize][slot] > 0);
            let mut mesh = subset(&all, self.triangles().filter(is_painted));
            for [_, y, _] in &mut mesh.positions {
                *y += LIFT * (slot + 1) as f32;
            }
            (!mesh.indices.is_empty()).then_some((material, mesh))
        };
        self.layers().filter_map(mesh).collect()
    }
}
