//! The meshes of terrains' chunks. All have the same triangles and the same number of vertices, so
//! a slab holds the triangles once, and a chunk that is sculpted takes the place that another left.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use jarvig_protocol::terrain::{Chunk, LEVELS, level_errors, level_indices};

use super::mesh::{Bounds, Detail, GpuMesh, vertices_of};
use super::slabs::Slab;
use crate::Gpu;

/// How many chunks share a slab: 7 MB of them.
const PLOTS: usize = 32;

struct Field {
    slab: Arc<Slab>,
    vacant: Mutex<Vec<usize>>,
}

/// A chunk's place in a slab, which is vacant again when this is dropped.
pub(super) struct Plot(Arc<Field>, usize);

impl Drop for Plot {
    fn drop(&mut self) {
        (self.0.vacant.lock().unwrap_or_else(PoisonError::into_inner)).push(self.1);
    }
}

#[derive(Default)]
pub(super) struct Plots(Vec<Weak<Field>>);

impl Plots {
    pub fn upload(&mut self, gpu: &Gpu, chunk: Chunk<'_>) -> GpuMesh {
        let primitive = chunk.vertices();
        let vertices: Vec<_> = vertices_of(&primitive).collect();
        let plot = self.take(gpu, vertices.len());
        let (slab, first) = (plot.0.slab.clone(), plot.1 * vertices.len());
        gpu.write(&slab.vertices, first, &vertices);
        let (errors, mut end) = (level_errors(&primitive.positions), 0);
        let detail = |level| {
            let start = end;
            end += level_indices(level).len() as u32;
            Detail {
                primitives: std::iter::once(start..end).collect(),
                error: errors[level],
            }
        };
        GpuMesh {
            slab,
            base_vertex: first as i32,
            levels: (0..LEVELS).map(detail).collect(),
            bounds: Bounds::of(&vertices),
            _plot: Some(plot),
        }
    }

    fn take(&mut self, gpu: &Gpu, vertices: usize) -> Plot {
        self.0.retain(|field| field.strong_count() > 0);
        let vacant = self.0.iter().filter_map(Weak::upgrade).find_map(|field| {
            let place = (field.vacant.lock().unwrap_or_else(PoisonError::into_inner)).pop()?;
            Some(Plot(field, place))
        });
        vacant.unwrap_or_else(|| {
            let indices = Vec::from_iter((0..LEVELS).flat_map(level_indices).copied());
            let slab = Slab::new(gpu, [PLOTS * vertices, indices.len()]);
            gpu.write(&slab.indices, 0, &indices);
            let vacant = Mutex::new((1..PLOTS).rev().collect());
            let field = Arc::new(Field { slab, vacant });
            self.0.push(Arc::downgrade(&field));
            Plot(field, 0)
        })
    }
}
