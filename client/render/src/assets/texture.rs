//! Putting images on the GPU.

use wgpu::{TextureFormat, TextureUsages, TextureViewDimension};

use super::AssetUsage;
use super::pixels::Pixels;
use crate::Gpu;
use crate::gpu::fullscreen::Mipmapper;
use crate::gpu::resources::{DRAWN_AND_READ, TextureShape, whole};

pub(super) fn upload(
    gpu: &Gpu,
    mipmapper: &Mipmapper,
    image: &Pixels,
    usage: AssetUsage,
) -> wgpu::TextureView {
    let format = match usage {
        AssetUsage::Color => TextureFormat::Rgba8UnormSrgb,
        AssetUsage::Data | AssetUsage::Mesh => TextureFormat::Rgba8Unorm,
    };
    let shape = TextureShape {
        levels: image.size[0].max(image.size[1]).ilog2() + 1,
        ..TextureShape::flat(image.size, format)
    };
    let texture = gpu.texture("image", shape, DRAWN_AND_READ | TextureUsages::COPY_DST);
    gpu.fill(&texture, &image.rgba);
    gpu.run(|encoder| mipmapper.fill_levels(encoder, &texture, 0));
    whole(&texture, TextureViewDimension::D2)
}

/// A texture of one linear colour.
pub(crate) fn upload_pixel(gpu: &Gpu, rgba: [u8; 4]) -> wgpu::TextureView {
    let shape = TextureShape::flat([1, 1], TextureFormat::Rgba8Unorm);
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    let texture = gpu.texture("plain colour", shape, usage);
    gpu.fill(&texture, &rgba);
    whole(&texture, TextureViewDimension::D2)
}
