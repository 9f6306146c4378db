//! The meshes of terrains' chunks. All have the same triangles and the same number of vertices, so
//! a slab holds the triangles once, and a chunk that is sculpted takes the place that another left.

use std::sync::{Arc, Mutex, Weak};

use jarvig_platform::lock;
use jarvig_protocol::terrain::{Chunk, LEVELS, level_errors, level_indices};

use super::mesh::{Bounds, GpuMesh, MeshLod, paint, vertices_of};
use super::slabs::Slab;
use crate::Gpu;

/// How many chunks share a slab: 7 MB of them.
const SLOTS_PER_SLAB: usize = 32;

struct TerrainSlab {
    slab: Arc<Slab>,
    vacant: Mutex<Vec<usize>>,
}

/// A chunk's place in a slab, which is vacant again when this is dropped.
pub(super) struct TerrainSlot(Arc<TerrainSlab>, usize);

impl Drop for TerrainSlot {
    fn drop(&mut self) {
        lock(&self.0.vacant).push(self.1);
    }
}

#[derive(Default)]
pub(super) struct TerrainMeshPool(Vec<Weak<TerrainSlab>>);

impl TerrainMeshPool {
    pub fn upload(&mut self, gpu: &Gpu, chunk: Chunk<'_>) -> GpuMesh {
        let (primitive, weights) = (chunk.vertices(), chunk.weights());
        let mut vertices: Vec<_> = vertices_of(&primitive).collect();
        paint(&mut vertices, &weights);
        let slot = self.take(gpu, vertices.len());
        let (slab, first) = (slot.0.slab.clone(), slot.1 * vertices.len());
        gpu.write(&slab.vertices, first, &vertices);
        let spacing = chunk.ground().spacing as f32;
        let (errors, mut end) = (level_errors(&primitive.positions, &weights, spacing), 0);
        let detail = |level| {
            let start = end;
            end += level_indices(level).len() as u32;
            MeshLod {
                primitives: std::iter::once(start..end).collect(),
                error: errors[level],
            }
        };
        GpuMesh {
            slab,
            base_vertex: first as i32,
            levels: (0..LEVELS).map(detail).collect(),
            bounds: Bounds::of(&vertices),
            _terrain_slot: Some(slot),
        }
    }

    fn take(&mut self, gpu: &Gpu, vertices: usize) -> TerrainSlot {
        self.0.retain(|shared| shared.strong_count() > 0);
        let vacant = self.0.iter().filter_map(Weak::upgrade).find_map(|shared| {
            let place = lock(&shared.vacant).pop()?;
            Some(TerrainSlot(shared, place))
        });
        vacant.unwrap_or_else(|| {
            let indices = Vec::from_iter((0..LEVELS).flat_map(level_indices).copied());
            let slab = Slab::new(gpu, [SLOTS_PER_SLAB * vertices, indices.len()]);
            gpu.write(&slab.indices, 0, &indices);
            let vacant = Mutex::new((1..SLOTS_PER_SLAB).rev().collect());
            let shared = Arc::new(TerrainSlab { slab, vacant });
            self.0.push(Arc::downgrade(&shared));
            TerrainSlot(shared, 0)
        })
    }
}
