//! Uniforms that last for one submission. A buffer and an upload for each would be most of what
//! a small pass costs, so they are packed into shared pages.

use bytemuck::Pod;
use jarvig_platform::lock;
use wgpu::{BindingResource, BufferSize, BufferUsages};

use super::Gpu;
use super::binding::{Input, UNIFORM};

const PAGE: usize = 1 << 18;

/// It is filled once from front to back, so nothing that the GPU may yet read is overwritten.
#[derive(Debug, Default)]
pub(crate) struct UniformPage {
    buffer: Option<wgpu::Buffer>,
    /// The bytes that follow the `uploaded` ones.
    pending: Vec<u8>,
    uploaded: usize,
}

impl UniformPage {
    pub fn upload(&mut self, gpu: &Gpu) {
        if let Some(buffer) = self.buffer.as_ref().filter(|_| !self.pending.is_empty()) {
            gpu.write(buffer, self.uploaded, &self.pending);
            self.uploaded += self.pending.len();
            self.pending.clear();
        }
    }
}

pub(crate) struct Uniform {
    buffer: wgpu::Buffer,
    offset: usize,
    size: usize,
}

impl Uniform {
    pub fn binding(&self) -> BindingResource<'_> {
        BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.buffer,
            offset: self.offset as u64,
            size: BufferSize::new(self.size as u64),
        })
    }

    pub fn input(&self) -> Input<'_> {
        (UNIFORM, self.binding())
    }
}

impl Gpu {
    /// It reaches the device with the next [`Self::run`].
    pub(crate) fn uniform<T: Pod>(&self, value: T) -> Uniform {
        // No device asks for a stricter alignment.
        let (size, room) = (size_of::<T>(), size_of::<T>().next_multiple_of(256));
        let page = &mut *lock(&self.shared.uniforms);
        if page.uploaded + page.pending.len() + room > PAGE {
            page.upload(self);
            *page = UniformPage::default();
        }
        let start = page.pending.len();
        page.pending.extend_from_slice(bytemuck::bytes_of(&value));
        page.pending.resize(start + room, 0);
        let fresh = || self.buffer("uniforms", PAGE, BufferUsages::UNIFORM);
        Uniform {
            buffer: page.buffer.get_or_insert_with(fresh).clone(),
            offset: page.uploaded + start,
            size,
        }
    }
}
