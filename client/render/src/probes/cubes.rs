//! The array that holds every probe's cube, one to a layer.

use wgpu::TextureUsages;

use crate::Gpu;
use crate::gpu::HDR_FORMAT;
use crate::gpu::resources::{DRAWN_AND_READ, TextureShape, slice, whole};

/// The side of the last mip level. It holds the roughest reflection, whose GGX lobe is exactly a
/// cosine, and so it is the irradiance too.
const ROUGHEST_SIDE: u32 = 8;
const MAX_CUBES: u32 = 256;

/// One probe's place in the array. A cube smaller than the array's starts at a later level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cube {
    pub layer: u32,
    pub side: u32,
}

impl Cube {
    pub fn levels(self) -> u32 {
        (self.side / ROUGHEST_SIDE).ilog2() + 1
    }
}

/// It is as large as its largest cube needs, and takes no memory while it has none.
#[derive(Default)]
pub(super) struct CubeArray {
    pub view: Option<wgpu::TextureView>,
}

impl CubeArray {
    /// The most cubes that it can hold.
    pub fn limit(gpu: &Gpu) -> usize {
        MAX_CUBES.min(gpu.device.limits().max_texture_array_layers / 6) as usize
    }

    /// A cube's layer, and the array's mip levels at which it starts and ends.
    pub fn address(&self, cube: Cube) -> [u32; 3] {
        let first = (self.view.as_ref()).map_or(0, |view| first_level(view.texture(), cube));
        [cube.layer, first, first + cube.levels() - 1]
    }

    /// Makes room for `cube` beside the cubes that are `kept`, and returns a way to its faces by
    /// face and level.
    pub fn reserve(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        cube: Cube,
        kept: &[Cube],
    ) -> impl Fn(u32, u32) -> wgpu::TextureView + use<> {
        let fits = |view: &wgpu::TextureView| {
            let texture = view.texture();
            cube.side <= texture.width() && cube.layer * 6 < texture.depth_or_array_layers()
        };
        let view = match self.view.take() {
            Some(view) if fits(&view) => view,
            old => {
                let last = kept.iter().fold(cube, |a, b| Cube {
                    layer: a.layer.max(b.layer),
                    side: a.side.max(b.side),
                });
                let texture = allocate(gpu, last);
                if let Some(old) = old {
                    (kept.iter()).for_each(|&cube| copy(encoder, cube, old.texture(), &texture));
                }
                whole(&texture, wgpu::TextureViewDimension::CubeArray)
            }
        };
        let texture = self.view.insert(view).texture().clone();
        let first = first_level(&texture, cube);
        move |face, level| slice(&texture, cube.layer * 6 + face, first + level)
    }
}

fn first_level(texture: &wgpu::Texture, cube: Cube) -> u32 {
    texture.mip_level_count() - cube.levels()
}

fn allocate(gpu: &Gpu, last: Cube) -> wgpu::Texture {
    let cubes = (last.layer + 1).next_power_of_two();
    let layers = cubes.min(CubeArray::limit(gpu) as u32) * 6;
    let shape = TextureShape::flat([last.side; 2], HDR_FORMAT).layers(layers);
    let usage = DRAWN_AND_READ | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
    gpu.texture("probe cubes", shape.levels(last.levels()), usage)
}

fn copy(encoder: &mut wgpu::CommandEncoder, cube: Cube, from: &wgpu::Texture, to: &wgpu::Texture) {
    for level in 0..cube.levels() {
        let [from, to] = [from, to].map(|texture| wgpu::TexelCopyTextureInfo {
            mip_level: first_level(texture, cube) + level,
            origin: wgpu::Origin3d {
                z: cube.layer * 6,
                ..wgpu::Origin3d::ZERO
            },
            ..texture.as_image_copy()
        });
        let size = wgpu::Extent3d {
            width: cube.side >> level,
            height: cube.side >> level,
            depth_or_array_layers: 6,
        };
        encoder.copy_texture_to_texture(from, to, size);
    }
}
