//! Short ways to make buffers, textures, bind groups and passes.

use std::num::NonZeroU64;

use bytemuck::Pod;
use wgpu::{BindingResource, BindingType, BufferUsages, TextureFormat, TextureUsages};

use super::Gpu;

/// The shape of a two-dimensional texture or an array of them.
#[derive(Clone, Copy)]
pub(crate) struct TextureShape {
    pub size: [u32; 2],
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    pub format: TextureFormat,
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

    /// A layout whose bindings are numbered from 0.
    pub(crate) fn layout(
        &self,
        label: &str,
        visibility: wgpu::ShaderStages,
        types: impl IntoIterator<Item = BindingType>,
    ) -> wgpu::BindGroupLayout {
        self.layout_per_stage(label, types.into_iter().map(|ty| (visibility, ty)))
    }

    /// The same, where the stages differ from one binding to the next.
    pub(crate) fn layout_per_stage(
        &self,
        label: &str,
        types: impl IntoIterator<Item = (wgpu::ShaderStages, BindingType)>,
    ) -> wgpu::BindGroupLayout {
        let entry = |(binding, (visibility, ty))| wgpu::BindGroupLayoutEntry {
            binding,
            visibility,
            ty,
            count: None,
        };
        let descriptor = wgpu::BindGroupLayoutDescriptor {
            label: Some(label),
            entries: &(0..).zip(types).map(entry).collect::<Vec<_>>(),
        };
        self.device.create_bind_group_layout(&descriptor)
    }

    pub(crate) fn pipeline_layout(
        &self,
        groups: &[Option<&wgpu::BindGroupLayout>],
    ) -> wgpu::PipelineLayout {
        let descriptor = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: groups,
            ..Default::default()
        };
        self.device.create_pipeline_layout(&descriptor)
    }

    /// A bind group whose bindings are numbered from 0.
    pub(crate) fn bind<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &(0..).zip(resources).map(entry).collect::<Vec<_>>(),
        })
    }

    pub(crate) fn shader(&self, label: &str, parts: &[&str]) -> wgpu::ShaderModule {
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(label),
            source: wgpu::ShaderSource::Wgsl(parts.concat().into()),
        };
        self.device.create_shader_module(descriptor)
    }

    /// Trilinear, and clamped at the edges.
    pub(crate) fn smooth_sampler(&self) -> wgpu::Sampler {
        self.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        })
    }

    /// Records commands and submits them.
    pub(crate) fn run<T>(&self, record: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.timestamp(&mut encoder, None);
        let result = record(&mut encoder);
        self.upload_uniforms();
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

/// A colour target, and what receives the mean of its samples.
type ColorTarget<'a> = (&'a wgpu::TextureView, Option<&'a wgpu::TextureView>);

/// Begins a pass that clears its targets to zero, which in reversed depth is the far end.
pub(crate) fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    color: Option<ColorTarget<'_>>,
    depth: Option<&wgpu::TextureView>,
) -> wgpu::RenderPass<'a> {
    begin(encoder, label, color, depth, [false; 2])
}

/// Begins a pass that clears its colour, and keeps the depth of an earlier one.
pub(crate) fn begin_pass_over<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    color: Option<ColorTarget<'_>>,
    depth: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    begin(encoder, label, color, Some(depth), [false, true])
}

/// Begins a pass that adds to what a target holds.
pub(crate) fn resume_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    color: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    begin(encoder, label, Some((color, None)), None, [true; 2])
}

/// Begins a pass that adds to what a depth target holds.
pub(crate) fn resume_depth_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    depth: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    begin(encoder, label, None, Some(depth), [true; 2])
}

fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    color: Option<ColorTarget<'_>>,
    depth: Option<&wgpu::TextureView>,
    [keep_color, keep_depth]: [bool; 2],
) -> wgpu::RenderPass<'a> {
    fn operations<V: Default>(keep: bool) -> wgpu::Operations<V> {
        wgpu::Operations {
            load: match keep {
                true => wgpu::LoadOp::Load,
                false => wgpu::LoadOp::Clear(V::default()),
            },
            store: wgpu::StoreOp::Store,
        }
    }
    let color = color.map(|(view, resolve_target)| {
        Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target,
            ops: operations(keep_color),
        })
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments: color.as_slice(),
        depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(operations(keep_depth)),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

/// The kinds of binding that layouts are made of.
pub(crate) mod binding {
    use wgpu::{BindingType, BufferBindingType, TextureSampleType, TextureViewDimension};

    pub const UNIFORM: BindingType = buffer(BufferBindingType::Uniform);
    pub const STORAGE: BindingType = buffer(BufferBindingType::Storage { read_only: true });
    pub const WRITABLE: BindingType = buffer(BufferBindingType::Storage { read_only: false });
    pub const SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
    /// A flat texture that is read without filtering.
    pub const EXACT: BindingType = typed(
        TextureSampleType::Float { filterable: false },
        TextureViewDimension::D2,
    );

    const fn buffer(ty: BufferBindingType) -> BindingType {
        BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: None,
        }
    }

    pub const fn texture(view_dimension: TextureViewDimension) -> BindingType {
        typed(
            TextureSampleType::Float { filterable: true },
            view_dimension,
        )
    }

    pub const fn typed(
        sample_type: TextureSampleType,
        view_dimension: TextureViewDimension,
    ) -> BindingType {
        BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled: false,
        }
    }
}
