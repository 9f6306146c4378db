//! A box around each run of 64 slots, by which culling passes over most of a large world unread.
//!
//! Things that were made together mostly stand together. Where they do not, the boxes are large
//! and each instance is tested by itself.

use jarvig_protocol::RenderInstanceId;
use wgpu::BufferUsages;

use super::draw_lists::DrawLists;
use super::instances::Instances;
use crate::Gpu;
use crate::gpu::compute::Kernel;
use crate::gpu::resources::StorageBuffer;
use crate::gpu::resources::binding::{STORAGE, WRITABLE};

/// As in `draw_lists.wgsl`.
const CHUNK: u32 = 64;
type Chunk = [u32; 12];

pub(crate) struct Chunks {
    pub table: StorageBuffer,
    pub count: usize,
    refit: Kernel,
}

impl Chunks {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let source = [
            include_str!("../shaders/eye.wgsl"),
            include_str!("../shaders/common.wgsl"),
            include_str!("../shaders/draw_lists.wgsl"),
            include_str!("../shaders/refit.wgsl"),
        ];
        let inputs = [STORAGE, STORAGE, STORAGE, WRITABLE];
        Self {
            table: StorageBuffer::new(gpu, "chunks", BufferUsages::empty()),
            count: 0,
            refit: Kernel::new(gpu, "refit", &source, &inputs),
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
            list.as_entire_binding(),
            instances.buffer.as_entire_binding(),
            lists.groups.binding(),
            self.table.binding(),
        ];
        gpu.run(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            self.refit.run(&mut pass, inputs, stale.len().div_ceil(64));
        });
    }
}
