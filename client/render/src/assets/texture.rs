//! Putting images on the GPU.

use wgpu::{TextureFormat, TextureUsages, TextureViewDimension};

use super::AssetUsage;
use super::pixels::Pixels;
use crate::Gpu;
use crate::gpu::resources::{DRAWN_AND_READ, TextureShape, whole};

pub(super) fn upload(gpu: &Gpu, image: &Pixels, usage: AssetUsage) -> wgpu::TextureView {
    let format = match usage {
        AssetUsage::Color => TextureFormat::Rgba8UnormSrgb,
        AssetUsage::Data | AssetUsage::Mesh => TextureFormat::Rgba8Unorm,
    };
    let levels = image.size[0].max(image.size[1]).ilog2() + 1;
    let shape = TextureShape::flat(image.size, format).levels(levels);
    let texture = gpu.texture("image", shape, DRAWN_AND_READ | TextureUsages::COPY_DST);
    gpu.fill(&texture, &image.rgba);
    gpu.run(|encoder| gpu.mipmap(encoder, &texture, 0));
    whole(&texture, TextureViewDimension::D2)
}
