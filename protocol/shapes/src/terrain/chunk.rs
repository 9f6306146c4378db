//! The pieces that a terrain is drawn, culled and walked on in.

use foldhash::HashSet;
use glam::{DVec3, Vec3, Vec3Swizzles};
use jarvig_schema::blob::Primitive;
use jarvig_schema::hash;
use serde::{Deserialize, Serialize};

use super::{Area, Heightfield, LEVELS, TILE_SIDE, UNITS_PER_METRE, level_indices};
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
    ground: &'a Heightfield,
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
        if (old.size, old.spacing) != (new.size, new.spacing) {
            return (Self::all(old).chain(Self::all(new)).map(Self::id)).collect();
        }
        let readers = old.heights.differences(&new.heights).flat_map(|tile| {
            let first = tile.0.map(|axis| i32::from(axis) * TILE_SIDE);
            let ends = [-2, TILE_SIDE].map(|by| first.map(|axis| (axis + by).div_euclid(CELLS)));
            Area::new(ends[0], ends[1]).samples()
        });
        let ids = readers.map(|id| ChunkId(id.map(|axis| axis as i8)));
        ids.collect()
    }

    /// Which one it is.
    pub fn id(self) -> ChunkId {
        self.id
    }

    /// It may reach beyond the terrain.
    fn square(self) -> Area {
        let low = self.id.0.map(|axis| i32::from(axis) * CELLS);
        Area::new(low, low.map(|axis| axis + CELLS))
    }

    /// The samples that its positions and normals are made from.
    fn sources(self) -> Area {
        self.square().grown(1).within(self.ground.area())
    }

    /// A hash of what its vertices are made from.
    pub fn digest(self) -> u64 {
        let (size, spacing) = (self.ground.size, self.ground.spacing);
        let hashes = (self.sources().tiles()).map(|id| self.ground.heights.tile_hash(id));
        hash::hash128(0, &(self.id, size, spacing, Vec::from_iter(hashes))) as u64
    }

    /// In millimetres: no sample of the area is lower or higher.
    fn range(self, area: Area) -> [i32; 2] {
        let ranges = area.tiles().map(|id| self.ground.heights.tile_range(id));
        (ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])).unwrap_or_default()
    }

    /// A box that holds it.
    pub fn bounds(self) -> Aabb {
        let area = self.square().within(self.ground.area());
        let range = self.range(area);
        let [min, max] = [(area.low, range[0]), (area.high, range[1])].map(|(sample, height)| {
            let [x, z] = sample.map(|axis| self.ground.coordinate(axis));
            DVec3::new(x, f64::from(height) / UNITS_PER_METRE, z)
        });
        Aabb { min, max }
    }

    /// Whether it is known to be level, so that its coarsest level is exact.
    pub fn is_level(self) -> bool {
        let [lowest, highest] = self.range(self.sources());
        lowest == highest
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

    /// Its exact surface, with no vertex or triangle to spare. It may have no triangle at all if
    /// the terrain's numbers are out of range.
    pub fn mesh(self) -> Primitive {
        let (all, mut mesh) = (self.vertices(), Primitive::default());
        let level = if self.is_level() { LEVELS - 1 } else { 0 };
        let covers_ground = |corners: &&[u32; 3]| {
            let [a, b, c] = corners.map(|index| Vec3::from(all.positions[index as usize]).xz());
            (c - a).perp_dot(b - a) > 0.0
        };
        let triangles = level_indices(level).as_chunks().0.iter();
        let mut places = vec![None; all.positions.len()];
        for old in (triangles.filter(covers_ground).flatten()).map(|index| *index as usize) {
            mesh.indices.push(*places[old].get_or_insert_with(|| {
                mesh.positions.push(all.positions[old]);
                mesh.normals.push(all.normals[old]);
                mesh.tangents.push(all.tangents[old]);
                mesh.uv0.push(all.uv0[old]);
                mesh.positions.len() as u32 - 1
            }));
        }
        mesh
    }
}
