//! A mesh's vertices, as the GPU reads them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use jarvig_protocol::blob::{MeshData, Primitive};
use wgpu::BufferUsages;

use crate::Gpu;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Vertex {
    position: [f32; 3],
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

/// A box along a mesh's own axes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bounds {
    pub center: Vec3,
    pub half_size: Vec3,
}

pub(crate) struct GpuMesh {
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    /// Each primitive's part of `indices`.
    pub primitives: Vec<Range<u32>>,
    pub bounds: Bounds,
}

/// A mesh that is ready to upload.
#[derive(Default)]
pub(super) struct PackedMesh {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
    primitives: Vec<Range<u32>>,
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
        Ok(Self::of(&data))
    }

    pub fn of(data: &MeshData) -> Self {
        let mut mesh = Self::default();
        for part in &data.primitives {
            let (base, first) = (mesh.vertices.len() as u32, mesh.indices.len() as u32);
            (mesh.vertices).extend((0..part.positions.len()).map(|index| pack(part, index)));
            (mesh.indices).extend(part.indices.iter().map(|index| base + index));
            mesh.primitives.push(first..mesh.indices.len() as u32);
        }
        let points = || mesh.vertices.iter().map(|v| Vec3::from(v.position) / 2.0);
        if let Some((low, high)) = points().reduce(Vec3::min).zip(points().reduce(Vec3::max)) {
            mesh.bounds = Bounds {
                center: high + low,
                half_size: high - low,
            };
        }
        mesh
    }

    pub fn upload(&self, gpu: &Gpu) -> GpuMesh {
        GpuMesh {
            vertices: gpu.buffer_of("vertices", &self.vertices, BufferUsages::VERTEX),
            indices: gpu.buffer_of("indices", &self.indices, BufferUsages::INDEX),
            primitives: self.primitives.clone(),
            bounds: self.bounds,
        }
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
