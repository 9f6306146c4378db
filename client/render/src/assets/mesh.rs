//! A mesh's vertices, as the GPU reads them.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::terrain::Weights;

use super::lod::simplify;
use super::slabs::{Slab, Slabs};
use super::terrain_pool::TerrainSlot;
use crate::Gpu;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Vertex {
    position: [f32; 3],
    /// Followed by 1 if `color` holds the weights of a terrain's layers, a byte each.
    normal: [i16; 4],
    tangent: [i16; 4],
    uvs: [[f32; 2]; 2],
    color: [u16; 4],
}

/// Every mesh has every attribute, so that meshes do not multiply the pipelines.
pub(crate) const VERTEX_LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
    array_stride: size_of::<Vertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![
        0 => Float32x3, 1 => Snorm16x4, 2 => Snorm16x4, 3 => Float32x4, 4 => Unorm16x4,
    ],
};

/// A box along a mesh's own axes, and an ellipsoid of the same proportions. Each holds all of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bounds {
    pub center: Vec3,
    pub half_size: Vec3,
    /// The ellipsoid's radii as multiples of `half_size`: 1 for a ball, and √3 for a cube.
    pub ellipsoid_scale: f32,
}

impl Bounds {
    pub(super) fn of(vertices: &[Vertex]) -> Self {
        let points = || vertices.iter().map(|vertex| Vec3::from(vertex.position));
        let ends = points().reduce(Vec3::min).zip(points().reduce(Vec3::max));
        let (low, high) = ends.map_or_else(Default::default, |(a, b)| (a / 2.0, b / 2.0));
        let (center, half_size) = (high + low, high - low);
        let radii = half_size.max(Vec3::splat(f32::MIN_POSITIVE));
        let scales = points().map(|point| ((point - center) / radii).length());
        Self {
            center,
            half_size,
            ellipsoid_scale: scales.fold(1.0, f32::max).min(2.0),
        }
    }
}

/// One level of detail.
#[derive(Clone)]
pub(crate) struct MeshLod {
    /// Each primitive's part of the indices.
    pub primitives: Vec<Range<u32>>,
    /// How far it strays from the mesh, in the mesh's units.
    pub error: f32,
}

pub(crate) struct GpuMesh {
    pub slab: Arc<Slab>,
    pub base_vertex: i32,
    /// The mesh itself, and then ever coarser ones.
    pub levels: Vec<MeshLod>,
    pub bounds: Bounds,
    /// A chunk holds its place in the slab by this.
    pub(super) _terrain_slot: Option<TerrainSlot>,
}

/// A mesh that is ready to upload.
pub(super) struct PackedMesh {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
    levels: Vec<MeshLod>,
    bounds: Bounds,
}

impl PackedMesh {
    pub fn decode(blob: &[u8], limits: &wgpu::Limits) -> Result<Self, String> {
        let data = MeshData::decode(blob).map_err(|e| e.to_string())?;
        let parts = &data.primitives;
        let vertices: usize = parts.iter().map(|part| part.positions.len()).sum();
        let indices: usize = parts.iter().map(|part| part.indices.len()).sum();
        let bytes = (vertices * size_of::<Vertex>()).max(indices * size_of::<u32>());
        let limit = limits.max_buffer_size.min(u32::MAX.into());
        if bytes as u64 > limit {
            let (needed, limit) = (bytes >> 20, limit >> 20);
            return Err(format!(
                "it needs a buffer of {needed} MiB, and the device's limit is {limit} MiB"
            ));
        }
        let mut mesh = Self::of(parts);
        for level in simplify(parts) {
            mesh.add_level(parts, level.indices.iter(), level.error);
        }
        Ok(mesh)
    }

    /// With no coarser levels.
    pub fn of(parts: &[Primitive]) -> Self {
        let vertices: Vec<_> = parts.iter().flat_map(vertices_of).collect();
        let mut mesh = Self {
            bounds: Bounds::of(&vertices),
            vertices,
            indices: Vec::new(),
            levels: Vec::new(),
        };
        mesh.add_level(parts, parts.iter().map(|part| &part.indices), 0.0);
        mesh
    }

    /// A chunk of a terrain, with the weights of its vertices.
    pub fn painted(part: Primitive, weights: &[Weights]) -> Self {
        let mut mesh = Self::of(&[part]);
        paint(&mut mesh.vertices, weights);
        mesh
    }

    fn add_level<'a>(
        &mut self,
        parts: &[Primitive],
        indices: impl Iterator<Item = &'a Vec<u32>>,
        error: f32,
    ) {
        let (mut primitives, mut base) = (Vec::new(), 0);
        for (part, indices) in parts.iter().zip(indices) {
            let first = self.indices.len() as u32;
            (self.indices).extend(indices.iter().map(|index| base + index));
            primitives.push(first..self.indices.len() as u32);
            base += part.positions.len() as u32;
        }
        self.levels.push(MeshLod { primitives, error });
    }

    pub fn upload(&self, gpu: &Gpu, slabs: &mut Slabs) -> GpuMesh {
        let (slab, [vertex, index]) = slabs.store(gpu, &self.vertices, &self.indices);
        let mut levels = self.levels.clone();
        for part in levels.iter_mut().flat_map(|level| &mut level.primitives) {
            *part = part.start + index..part.end + index;
        }
        GpuMesh {
            slab,
            base_vertex: vertex as i32,
            levels,
            bounds: self.bounds,
            _terrain_slot: None,
        }
    }
}

pub(super) fn vertices_of(part: &Primitive) -> impl Iterator<Item = Vertex> {
    (0..part.positions.len()).map(|index| pack(part, index))
}

pub(super) fn paint(vertices: &mut [Vertex], weights: &[Weights]) {
    for (vertex, weights) in vertices.iter_mut().zip(weights) {
        vertex.normal[3] = i16::MAX;
        vertex.color = std::array::from_fn(|pair| u16::from_le_bytes(weights.as_chunks().0[pair]));
    }
}

fn pack(part: &Primitive, index: usize) -> Vertex {
    // Casts saturate, so a value out of range is clamped.
    let signed = |x: f32| (x * f32::from(i16::MAX)).round() as i16;
    let unsigned = |x: f32| (x * f32::from(u16::MAX)).round() as u16;
    let [x, y, z] = Vec3::from(part.normals[index]).normalize_or(Vec3::Y).into();
    let uv0 = part.uv0.get(index).copied().unwrap_or_default();
    Vertex {
        position: part.positions[index],
        normal: [signed(x), signed(y), signed(z), 0],
        tangent: part.tangents.get(index).map_or([0; 4], |t| t.map(signed)),
        uvs: [uv0, part.uv1.get(index).copied().unwrap_or(uv0)],
        color: (part.colors.get(index)).map_or([u16::MAX; 4], |color| color.map(unsigned)),
    }
}
