//! Buffers that small meshes share, so that one command draws many of them.

use std::sync::{Arc, Weak};

use wgpu::BufferUsages;

use super::mesh::Vertex;
use crate::Gpu;

/// The vertices and the indices in a shared slab: 5 MiB in all.
const CAPACITY: [usize; 2] = [1 << 16, 1 << 19];

/// It is filled from the front, and freed with the last of its meshes.
pub(crate) struct Slab {
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    /// Greater than that of every earlier slab.
    pub serial: u64,
}

impl Slab {
    pub(super) fn new(gpu: &Gpu, [vertices, indices]: [usize; 2]) -> Arc<Self> {
        let (vertices, indices) = (vertices * size_of::<Vertex>(), indices * size_of::<u32>());
        Arc::new(Self {
            vertices: gpu.buffer("vertices", vertices, BufferUsages::VERTEX),
            indices: gpu.buffer("indices", indices, BufferUsages::INDEX),
            serial: crate::serial::next_serial(),
        })
    }
}

#[derive(Default)]
pub(super) struct Slabs {
    open: Weak<Slab>,
    used: [usize; 2],
    is_exact: bool,
}

impl Slabs {
    /// Gives each mesh a slab of its own size.
    pub fn exact() -> Self {
        Self {
            is_exact: true,
            ..Self::default()
        }
    }

    /// Uploads a mesh, and returns its slab with the places of its first vertex and first index.
    pub fn store(
        &mut self,
        gpu: &Gpu,
        vertices: &[Vertex],
        indices: &[u32],
    ) -> (Arc<Slab>, [u32; 2]) {
        let size = [vertices.len(), indices.len()];
        let is_large = self.is_exact || (0..2).any(|i| size[i] > CAPACITY[i] / 2);
        let fits = (0..2).all(|i| self.used[i] + size[i] <= CAPACITY[i]);
        let (slab, first) = match self.open.upgrade() {
            _ if is_large => (Slab::new(gpu, size), [0; 2]),
            Some(slab) if fits => (slab, self.used),
            _ => (Slab::new(gpu, CAPACITY), [0; 2]),
        };
        if !is_large {
            self.open = Arc::downgrade(&slab);
            self.used = [0, 1].map(|i| first[i] + size[i]);
        }
        gpu.write(&slab.vertices, first[0], vertices);
        gpu.write(&slab.indices, first[1], indices);
        (slab, first.map(|place| place as u32))
    }
}
