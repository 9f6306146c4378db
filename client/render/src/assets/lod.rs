//! Coarser levels of detail. They use their mesh's own vertices, and so stay within its bounds.

use std::ops::Range;

use foldhash::HashMap;
use glam::{Vec2, Vec3};
use jarvig_protocol::blob::Primitive;
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};

/// With the mesh itself. Each takes 8 bytes for every instance in the lists that culling fills, and
/// those must fit a binding wherever the instances do.
const MAX_LEVELS: usize = 8;
/// No level aims for fewer triangles.
const COARSEST: usize = 8;
/// A mesh with fewer triangles gains too little, and one with more would be too long in coming.
const TRIANGLES: Range<usize> = 32..4_000_000;
/// How much a turned normal and a changed colour count, beside a moved surface.
const NORMAL_WEIGHT: f32 = 0.2;
const COLOR_WEIGHT: f32 = 2.0;
/// A texture that slides counts this many times as much as a surface that moves as far.
const SLIDE_WEIGHT: f32 = 8.0;

/// A whole mesh, in fewer triangles.
pub(super) struct SimplifiedMesh {
    /// For each primitive.
    pub indices: Vec<Vec<u32>>,
    /// How far it strays from the mesh, in the mesh's units.
    pub error: f32,
}

/// The levels after the mesh itself, the finest first. Open edges stay as they are, so that no
/// crack opens between two primitives or two tiles.
pub(super) fn simplify(primitives: &[Primitive]) -> Vec<SimplifiedMesh> {
    let triangles = primitives.iter().map(|part| part.indices.len() / 3).sum();
    if !TRIANGLES.contains(&triangles) {
        return Vec::new();
    }
    let steps = (MAX_LEVELS - 1) as f32;
    let share = (COARSEST as f32 / triangles as f32).powf(steps.recip());
    let mut parts: Vec<_> = primitives.iter().map(Part::new).collect();
    let (mut levels, mut before, mut room) = (Vec::new(), triangles, triangles * 3 / 2);
    while levels.len() + 1 < MAX_LEVELS && before > COARSEST {
        for part in &mut parts {
            part.coarsen(share.min(0.5));
        }
        let after = parts.iter().map(|part| part.indices.len() / 3).sum();
        if after > (before * 4 / 5).min(room) {
            break;
        }
        levels.push(SimplifiedMesh {
            indices: parts.iter().map(|part| part.indices.clone()).collect(),
            error: parts.iter().map(|part| part.error).fold(0.0, f32::max),
        });
        (before, room) = (after, room - after);
    }
    levels
}

/// One primitive, on its way from level to level.
struct Part<'a> {
    positions: &'a [[f32; 3]],
    /// As many for each vertex as there are weights.
    attributes: Vec<f32>,
    weights: Vec<f32>,
    seams: Vec<SimplifyVertex>,
    extents: Extents,
    indices: Vec<u32>,
    error: f32,
}

impl<'a> Part<'a> {
    fn new(primitive: &'a Primitive) -> Self {
        let extents = Extents::of(&primitive.positions, &primitive.indices);
        let slide = |uvs| SLIDE_WEIGHT * uv_scale(primitive, uvs) / extents.size();
        let columns = [
            (primitive.normals.as_flattened(), 3, NORMAL_WEIGHT),
            (primitive.uv0.as_flattened(), 2, slide(&primitive.uv0)),
            (primitive.uv1.as_flattened(), 2, slide(&primitive.uv1)),
            (primitive.colors.as_flattened(), 4, COLOR_WEIGHT),
        ];
        let columns = || columns.iter().filter(|column| !column.0.is_empty());
        let row = |vertex: usize| {
            columns().flat_map(move |&(all, width, _)| &all[vertex * width..][..width])
        };
        let rows = (0..primitive.positions.len()).flat_map(row);
        let weights = columns().flat_map(|&(_, width, weight)| vec![weight; width]);
        // The values are a peer's, and their squares must not overflow.
        let tame = |x: f32| if x.is_nan() { 0.0 } else { x.clamp(-1e4, 1e4) };
        Self {
            positions: &primitive.positions,
            attributes: rows.copied().map(tame).collect(),
            weights: weights.map(tame).collect(),
            seams: seams(primitive),
            extents,
            indices: primitive.indices.clone(),
            error: 0.0,
        }
    }

    /// Keeps about `share` of the triangles, or all of them if it cannot do with fewer.
    fn coarsen(&mut self, share: f32) {
        let target = ((self.indices.len() / 3) as f32 * share).ceil() as usize;
        let target = target.max(COARSEST) * 3;
        let bytes = bytemuck::cast_slice(self.positions);
        let Ok(vertices) = VertexDataAdapter::new(bytes, size_of::<[f32; 3]>(), 0) else {
            return;
        };
        if target >= self.indices.len() || !(1e-12..1e12).contains(&self.extents.size()) {
            return;
        }
        let mut added = 0.0;
        let fewer = meshopt::simplify_with_attributes_and_locks(
            &self.indices,
            &vertices,
            &self.attributes,
            &self.weights,
            size_of_val(&self.weights[..]),
            &self.seams,
            target,
            self.extents.size(),
            SimplifyOptions::LockBorder
                | SimplifyOptions::ErrorAbsolute
                | SimplifyOptions::Permissive,
            Some(&mut added),
        );
        if fewer.is_empty() || !added.is_finite() {
            return;
        }
        // meshopt's error is a mean over an area, and makes too little of a lost spike.
        let shrunk = self.extents.beyond(&Extents::of(self.positions, &fewer));
        self.error = self.error.hypot(added).max(shrunk);
        self.indices = meshopt::optimize_vertex_cache(&fewer, self.positions.len());
    }
}

/// How many units of the mesh one unit of these texture coordinates covers, on the whole.
fn uv_scale(primitive: &Primitive, uvs: &[[f32; 2]]) -> f32 {
    if uvs.is_empty() {
        return 0.0;
    }
    let (mut area, mut uv_area) = (0.0, 0.0);
    for corners in primitive.indices.as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|i| Vec3::from(primitive.positions[i as usize]));
        area += f64::from((b - a).cross(c - a).length());
        let [a, b, c] = corners.map(|i| Vec2::from(uvs[i as usize]));
        uv_area += f64::from((b - a).perp_dot(c - a).abs());
    }
    (area / uv_area).sqrt() as f32
}

/// Marks where textures or colours meet. A crease between normals may be smoothed away.
fn seams(primitive: &Primitive) -> Vec<SimplifyVertex> {
    let (uv0, uv1, colors) = (&primitive.uv0, &primitive.uv1, &primitive.colors);
    let paint = |vertex: usize| (uv0.get(vertex), uv1.get(vertex), colors.get(vertex));
    let mut firsts = HashMap::default();
    let mark = |(vertex, position): (usize, &[f32; 3])| {
        let first = *firsts.entry(position.map(f32::to_bits)).or_insert(vertex);
        match paint(first) == paint(vertex) {
            true => SimplifyVertex::None,
            false => SimplifyVertex::Protect,
        }
    };
    primitive.positions.iter().enumerate().map(mark).collect()
}

/// Where a shape starts and ends along the axes, and along the diagonals of a cube.
struct Extents([[f32; 2]; 7]);

impl Extents {
    fn of(positions: &[[f32; 3]], indices: &[u32]) -> Self {
        let mut ends = [[f32::MAX, f32::MIN]; 7];
        for &index in indices {
            let [x, y, z] = positions[index as usize];
            let [a, b, c, d] =
                [x + y + z, x + y - z, x - y + z, x - y - z].map(|sum| sum / 3f32.sqrt());
            for ([low, high], along) in ends.iter_mut().zip([x, y, z, a, b, c, d]) {
                (*low, *high) = (low.min(along), high.max(along));
            }
        }
        Self(ends)
    }

    fn size(&self) -> f32 {
        let sizes = self.0.iter().map(|[low, high]| high - low);
        sizes.fold(0.0, f32::max)
    }

    /// How far it stands out from a part of itself.
    fn beyond(&self, part: &Self) -> f32 {
        let gaps = (self.0.iter().zip(&part.0)).flat_map(|(a, b)| [b[0] - a[0], a[1] - b[1]]);
        gaps.fold(0.0, f32::max)
    }
}
