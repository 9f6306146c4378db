//! Short ways to make buffers and textures.

use std::num::NonZeroU64;

use bytemuck::Pod;
use jarvig_platform::lock;
use wgpu::{BindingResource, BufferUsages, TextureFormat, TextureUsages};

use super::Gpu;

/// The shape of a two-dimensional texture or an array of them.
#[derive(Clone, Copy)]
pub(crate) struct TextureShape {
    size: [u32; 2],
    layers: u32,
    levels: u32,
    samples: u32,
    format: TextureFormat,
}

impl TextureShape {
    pub fn flat(size: [u32; 2], format: TextureFormat) -> Self {
        Self {
            size,
            layers: 1,
            levels: 1,
            samples: 1,
            format,
        }
    }

    pub fn layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    pub fn levels(self, levels: u32) -> Self {
        Self { levels, ..self }
    }

    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }
}

/// The usage of a texture that is drawn into and then read by a shader.
pub(crate) const DRAWN_AND_READ: TextureUsages =
    TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::TEXTURE_BINDING);

impl Gpu {
    pub(crate) fn buffer(&self, label: &str, size: usize, usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: size as u64,
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    pub(crate) fn buffer_of<T: Pod>(
        &self,
        label: &str,
        items: &[T],
        usage: BufferUsages,
    ) -> wgpu::Buffer {
        let buffer = self.buffer(label, size_of_val(items), usage);
        self.write(&buffer, 0, items);
        buffer
    }

    /// Writes `items` into a buffer of them, from the one at `first` on.
    pub(crate) fn write<T: Pod>(&self, buffer: &wgpu::Buffer, first: usize, items: &[T]) {
        let bytes = bytemuck::cast_slice(items);
        self.count_upload(bytes);
        (self.queue).write_buffer(buffer, (first * size_of::<T>()) as u64, bytes);
    }

    pub(crate) fn texture(
        &self,
        label: &str,
        shape: TextureShape,
        usage: TextureUsages,
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d {
                width: shape.size[0],
                height: shape.size[1],
                depth_or_array_layers: shape.layers,
            },
            mip_level_count: shape.levels,
            sample_count: shape.samples,
            dimension: wgpu::TextureDimension::D2,
            format: shape.format,
            usage,
            view_formats: &[],
        })
    }

    /// A texture that one pass draws into and another reads.
    pub(crate) fn target(&self, label: &str, shape: TextureShape) -> wgpu::TextureView {
        slice(&self.texture(label, shape, DRAWN_AND_READ), 0, 0)
    }

    /// Fills the first level of a texture from tightly packed rows.
    pub(crate) fn fill(&self, texture: &wgpu::Texture, pixels: &[u8]) {
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some((pixels.len() / texture.height() as usize) as u32),
            ..Default::default()
        };
        self.count_upload(pixels);
        (self.queue).write_texture(texture.as_image_copy(), pixels, layout, texture.size());
    }

    /// A texture that shaders only read.
    pub(crate) fn upload<T: Pod>(
        &self,
        label: &str,
        shape: TextureShape,
        texels: &[T],
    ) -> wgpu::TextureView {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let texture = self.texture(label, shape, usage);
        self.fill(&texture, bytemuck::cast_slice(texels));
        slice(&texture, 0, 0)
    }

    /// Records commands and submits them.
    pub(crate) fn run<T>(&self, record: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.timestamp(&mut encoder, None);
        let result = record(&mut encoder);
        lock(&self.shared.uniforms).upload(self);
        self.queue.submit([encoder.finish()]);
        result
    }
}

/// A storage buffer that is rewritten whole, and grows when it must.
pub(crate) struct StorageBuffer {
    label: &'static str,
    pub buffer: wgpu::Buffer,
    used: usize,
}

impl StorageBuffer {
    /// A binding cannot be empty, so an empty table binds room for one item of any type.
    const SMALLEST: usize = 64;

    pub fn new(gpu: &Gpu, label: &'static str, usage: BufferUsages) -> Self {
        Self {
            label,
            buffer: gpu.buffer(label, Self::SMALLEST, usage | BufferUsages::STORAGE),
            used: 0,
        }
    }

    /// Makes room for `count` items, which one binding must be able to hold. The contents are
    /// then undefined.
    pub fn resize<T>(&mut self, gpu: &Gpu, count: usize) {
        self.used = count * size_of::<T>();
        if self.used as u64 > self.buffer.size() {
            let room = count.next_power_of_two().min(gpu.storage_capacity::<T>());
            self.buffer = gpu.buffer(self.label, room * size_of::<T>(), self.buffer.usage());
        }
    }

    pub fn write<T: Pod>(&mut self, gpu: &Gpu, items: &[T]) {
        self.resize::<T>(gpu, items.len());
        gpu.write(&self.buffer, 0, items);
    }

    /// The part in use, so that a shader's `arrayLength` counts the items.
    pub fn binding(&self) -> BindingResource<'_> {
        BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.buffer,
            offset: 0,
            size: NonZeroU64::new(self.used as u64),
        })
    }
}

pub(crate) fn whole(
    texture: &wgpu::Texture,
    dimension: wgpu::TextureViewDimension,
) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(dimension),
        ..Default::default()
    })
}

/// One level of one layer.
pub(crate) fn slice(texture: &wgpu::Texture, layer: u32, level: u32) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2),
        base_mip_level: level,
        mip_level_count: Some(1),
        base_array_layer: layer,
        array_layer_count: Some(1),
        ..Default::default()
    })
}
