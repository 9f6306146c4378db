//! A box around each run of 64 slots, by which culling passes over most of a large world unread.
//!
//! Things that were made together mostly stand together. Where they do not, the boxes are large
//! and each instance is tested by itself.

use jarvig_protocol::RenderInstanceId;
use wgpu::BufferUsages;

use super::draw_lists::DrawLists;
use super::instances::Instances;
use crate::Gpu;
use crate::gpu::binding::{STORAGE, WRITABLE};
use crate::gpu::compute::Kernel;
use crate::gpu::resources::StorageBuffer;
use crate::shaders::REFIT;

/// As in `draw_lists.wgsl`.
const CHUNK: u32 = 64;
type Chunk = [u32; 12];

pub(crate) struct Chunks {
    pub table: StorageBuffer,
    pub count: usize,
}

impl Chunks {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            table: StorageBuffer::new(gpu, "chunks", BufferUsages::empty()),
            count: 0,
        }
    }

    /// Fits the boxes around the `sorted` slots again, or all boxes if there is no list.
    pub(super) fn update(
        &mut self,
        gpu: &Gpu,
        instances: &Instances,
        lists: &DrawLists,
        sorted: Option<&[RenderInstanceId]>,
    ) {
        let (known, room) = (self.count as u32, self.table.buffer.size());
        self.count = instances.members().len().div_ceil(CHUNK as usize);
        self.table.resize::<Chunk>(gpu, self.count);
        let count = self.count as u32;
        let mut stale: Vec<_> = match sorted.filter(|_| self.table.buffer.size() == room) {
            Some(slots) => {
                let touched = slots.iter().map(|slot| slot.0 / CHUNK);
                let touched = touched.filter(|&chunk| chunk < known.min(count));
                touched.chain(known..count).collect()
            }
            None => (0..count).collect(),
        };
        stale.dedup();
        if stale.is_empty() {
            return;
        }
        let list = gpu.buffer_of("stale chunks", &stale, BufferUsages::STORAGE);
        let inputs = [
            (STORAGE, list.as_entire_binding()),
            (STORAGE, instances.buffer.as_entire_binding()),
            (STORAGE, lists.groups.binding()),
            (WRITABLE, self.table.binding()),
        ];
        gpu.run(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            Kernel::new(gpu, REFIT, &inputs).run(&mut pass, stale.len().div_ceil(64), 1);
        });
    }
}
