//! Bind groups, and the kinds of binding that their layouts are made of.

use wgpu::TextureViewDimension::D2;
use wgpu::{BindingResource, BindingType, BufferBindingType, TextureSampleType, TextureView};

use super::Gpu;

/// A resource, and how a shader declares it.
pub type Input<'a> = (BindingType, BindingResource<'a>);

pub const UNIFORM: BindingType = buffer(BufferBindingType::Uniform);
pub const STORAGE: BindingType = buffer(BufferBindingType::Storage { read_only: true });
pub const WRITABLE: BindingType = buffer(BufferBindingType::Storage { read_only: false });
pub const SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
pub const FILTERED: TextureSampleType = TextureSampleType::Float { filterable: true };
pub const UNFILTERED: TextureSampleType = TextureSampleType::Float { filterable: false };

const fn buffer(ty: BufferBindingType) -> BindingType {
    BindingType::Buffer {
        ty,
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

pub const fn texture(kind: TextureSampleType, shape: wgpu::TextureViewDimension) -> BindingType {
    BindingType::Texture {
        sample_type: kind,
        view_dimension: shape,
        multisampled: false,
    }
}

/// A flat texture that is read through a sampler.
pub fn filtered(view: &TextureView) -> Input<'_> {
    (texture(FILTERED, D2), BindingResource::TextureView(view))
}

/// A flat texture of colours or depths whose samples are read one by one.
pub fn exact(view: &TextureView) -> Input<'_> {
    let ty = BindingType::Texture {
        sample_type: match view.texture().format().has_depth_aspect() {
            true => TextureSampleType::Depth,
            false => UNFILTERED,
        },
        view_dimension: D2,
        multisampled: view.texture().sample_count() > 1,
    };
    (ty, BindingResource::TextureView(view))
}

impl Gpu {
    /// Trilinear, and clamped at the edges.
    pub(crate) fn sampler(&self) -> Input<'_> {
        (SAMPLER, BindingResource::Sampler(&self.smooth_sampler))
    }

    /// A layout whose bindings are numbered from 0.
    pub(crate) fn layout(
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
}
