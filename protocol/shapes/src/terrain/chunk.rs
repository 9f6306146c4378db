//! The pieces that a terrain is drawn, culled and walked on in.

use foldhash::HashSet;
use glam::{DVec3, Vec3, Vec3Swizzles};
use jarvig_schema::blob::Primitive;
use jarvig_schema::hash;
use serde::{Deserialize, Serialize};

use super::{
    Area, FULL_WEIGHT, Heightfield, Heights, LEVELS, TILE_SIDE, UNITS_PER_METRE, level_indices,
};
use crate::Aabb;
use crate::mesh::vertex;

/// Along a side of a chunk.
pub(super) const CELLS: i32 = 64;

/// Names the 64 by 64 cells that start at 64 times its X and its Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ChunkId(pub [i8; 2]);

/// A piece of a terrain. All of a terrain's pieces are in its own frame, so a vertex that two of
/// them share lands on the very same spot.
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    pub(super) ground: &'a Heightfield,
    id: ChunkId,
}

fn chunks_from_centre(ground: &Heightfield) -> i32 {
    (ground.reach() + CELLS - 1) / CELLS
}

impl<'a> Chunk<'a> {
    /// All the pieces of a terrain.
    pub fn all(ground: &'a Heightfield) -> impl Iterator<Item = Self> {
        let count = chunks_from_centre(ground);
        let ids = Area::new([-count; 2], [count - 1; 2]).samples();
        ids.filter_map(|id| Self::new(ground, ChunkId(id.map(|axis| axis as i8))))
    }

    /// One of them.
    pub fn new(ground: &'a Heightfield, id: ChunkId) -> Option<Self> {
        let count = chunks_from_centre(ground);
        let is_inside = (id.0.iter()).all(|axis| (-count..count).contains(&i32::from(*axis)));
        is_inside.then_some(Self { ground, id })
    }

    /// The chunks that may look different after a change.
    pub fn changed(old: &'a Heightfield, new: &'a Heightfield) -> HashSet<ChunkId> {
        if (old.size, old.spacing, &old.layers) != (new.size, new.spacing, &new.layers) {
            return (Self::all(old).chain(Self::all(new)).map(Self::id)).collect();
        }
        let planes = old.planes().into_iter().zip(new.planes());
        let tiles = planes.flat_map(|(old, new)| old.differences(new));
        let readers = tiles.flat_map(|tile| {
            let first = tile.0.map(|axis| i32::from(axis) * TILE_SIDE);
            let ends = [-2, TILE_SIDE].map(|by| first.map(|axis| (axis + by).div_euclid(CELLS)));
            Area::new(ends[0], ends[1]).samples()
        });
        let ids = readers.map(|id| ChunkId(id.map(|axis| axis as i8)));
        ids.collect()
    }

    /// The terrain that it is a piece of.
    pub fn ground(self) -> &'a Heightfield {
        self.ground
    }

    /// Which one it is.
    pub fn id(self) -> ChunkId {
        self.id
    }

    /// It may reach beyond the terrain.
    pub(super) fn square(self) -> Area {
        let low = self.id.0.map(|axis| i32::from(axis) * CELLS);
        Area::new(low, low.map(|axis| axis + CELLS))
    }

    /// The samples that its positions and normals are made from.
    fn sources(self) -> Area {
        self.square().grown(1).within(self.ground.area())
    }

    /// The samples at its vertices.
    pub(super) fn samples(self) -> Area {
        self.square().within(self.ground.area())
    }

    /// The lowest sample of each of its cells.
    fn cells(self) -> Area {
        let Area { low, high } = self.samples();
        Area::new(low, high.map(|axis| axis - 1))
    }

    /// A hash of what its [mesh](Self::mesh) is made from.
    pub fn digest(self) -> u64 {
        let Heightfield {
            size,
            spacing,
            heights,
            holes,
            ..
        } = self.ground;
        let heights = self.sources().tiles().map(|id| heights.tile_hash(id));
        let hashes = heights.chain(self.cells().tiles().map(|id| holes.tile_hash(id)));
        hash::hash128(0, &(self.id, size, spacing, Vec::from_iter(hashes))) as u64
    }

    /// A box that holds it.
    pub fn bounds(self) -> Aabb {
        let area = self.samples();
        let range = range(&self.ground.heights, area);
        let [min, max] = [(area.low, range[0]), (area.high, range[1])].map(|(sample, height)| {
            let [x, z] = sample.map(|axis| self.ground.coordinate(axis));
            DVec3::new(x, f64::from(height) / UNITS_PER_METRE, z)
        });
        Aabb { min, max }
    }

    /// Whether it is known to be level, so that its coarsest level is exact.
    pub fn is_level(self) -> bool {
        let [lowest, highest] = range(&self.ground.heights, self.sources());
        lowest == highest
    }

    /// Whether any of its cells may be missing.
    pub fn has_holes(self) -> bool {
        range(&self.ground.holes, self.cells())[1] >= FULL_WEIGHT / 2
    }

    /// The triangles of the finest level, without those in holes and beyond the terrain's side.
    pub fn triangles(self) -> impl Iterator<Item = [u32; 3]> {
        let (cells, holes) = (self.cells(), self.ground.holes.window(self.cells()));
        let is_ground = move |cell: [i32; 2]| {
            Area::new(cell, cell).within(cells).count() > 0 && holes.get(cell) < FULL_WEIGHT / 2
        };
        let low = self.square().low;
        // Both triangles of a cell start at its lowest vertex.
        let triangles = level_indices(0).as_chunks::<3>().0.iter().copied();
        triangles.filter(move |[first, ..]| {
            let first = first.cast_signed();
            is_ground([low[0] + first % (CELLS + 1), low[1] + first / (CELLS + 1)])
        })
    }

    /// Its 65 by 65 vertices, with no triangles: [`level_indices`] has those. The ones beyond the
    /// terrain's side lie on that side. Textures repeat once a metre.
    pub fn vertices(self) -> Primitive {
        let (ground, reach) = (self.ground, self.ground.reach());
        let window = ground.heights.window(self.sources());
        let point = |sample: [i32; 2]| {
            let [x, z] = sample.map(|axis| ground.coordinate(axis));
            DVec3::new(x, f64::from(window.get(sample)) / UNITS_PER_METRE, z)
        };
        let mut mesh = Primitive::default();
        for sample in self.square().samples() {
            let [x, z] = sample.map(|axis| axis.clamp(-reach, reach));
            let position = point([x, z]).as_vec3();
            let along_x = (point([x + 1, z]) - point([x - 1, z])).as_vec3();
            let along_z = (point([x, z + 1]) - point([x, z - 1])).as_vec3();
            let normal = along_z.cross(along_x).normalize_or(Vec3::Y);
            let right = along_x.normalize_or(Vec3::X);
            vertex(&mut mesh, position, normal, right, position.xz().into());
        }
        mesh
    }

    /// Its exact surface, with no vertex or triangle to spare. Holes may leave it none at all.
    pub fn mesh(self) -> Primitive {
        match self.is_level() && !self.has_holes() {
            true => subset(
                &self.vertices(),
                level_indices(LEVELS - 1).as_chunks().0.iter().copied(),
            ),
            false => subset(&self.vertices(), self.triangles()),
        }
    }
}

/// No sample of the area is lower or higher.
pub(super) fn range(plane: &Heights, area: Area) -> [i32; 2] {
    let ranges = area.tiles().map(|id| plane.tile_range(id));
    (ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])).unwrap_or_default()
}

/// Those of some triangles that cover ground, with only the vertices that they use.
pub(super) fn subset(all: &Primitive, triangles: impl Iterator<Item = [u32; 3]>) -> Primitive {
    let covers_ground = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|index| Vec3::from(all.positions[index as usize]).xz());
        (c - a).perp_dot(b - a) > 0.0
    };
    let (mut mesh, mut places) = (Primitive::default(), vec![None; all.positions.len()]);
    for old in (triangles.filter(covers_ground).flatten()).map(|index| index as usize) {
        mesh.indices.push(*places[old].get_or_insert_with(|| {
            mesh.positions.push(all.positions[old]);
            mesh.normals.push(all.normals[old]);
            mesh.tangents.push(all.tangents[old]);
            mesh.uv0.push(all.uv0[old]);
            mesh.colors.extend(all.colors.get(old));
            mesh.positions.len() as u32 - 1
        }));
    }
    mesh
}
