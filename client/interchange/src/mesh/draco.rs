//! Primitives under KHR_draco_mesh_compression.

use std::panic;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder, PointIndex};
use jarvig_protocol::limits;

use crate::file::{Accessor, Budget, Component, Int};
use crate::report::{Result, refuse};

/// Roughly what the decoder's tables take for each triangle.
const FACE_BYTES: usize = 64;

/// A decoded primitive. It is always a list of triangles.
pub struct Draco(Mesh);

impl Draco {
    pub fn decode(packed: &[u8], budget: &Budget) -> Result<Self> {
        let room = budget.unpackable().min(4 * limits::BLOB_BYTES as u64);
        let ceilings = DecodeLimits::default()
            .with_max_faces(room / FACE_BYTES as u64)
            .with_max_points(room / FACE_BYTES as u64)
            .with_max_decoded_bytes(room);
        let decoded = panic::catch_unwind(|| {
            let mut mesh = Mesh::new();
            let mut buffer = DecoderBuffer::new(packed).with_limits(ceilings);
            (MeshDecoder::new().decode(&mut buffer, &mut mesh)).map(|()| mesh)
        });
        let mesh = match decoded {
            Ok(Ok(mesh)) => mesh,
            Ok(Err(error)) if error.kind() == ErrorKind::LimitExceeded => {
                let limit = room >> 20;
                refuse!(limit: "it unpacks past the limit of {limit} MiB for a model of this size")
            }
            Ok(Err(error)) => refuse!("its data does not decode: {error}"),
            Err(_) => refuse!("its data does not decode"),
        };
        // Any number of primitives may name the same data.
        let attributes =
            (0..mesh.num_attributes()).map(|id| mesh.attribute(id).buffer().data_size());
        budget.unpack(attributes.sum::<usize>() + mesh.num_faces() * size_of::<[u32; 3]>())?;
        Ok(Self(mesh))
    }

    pub fn indices(&self) -> Accessor<'static> {
        let corners = self.0.faces().as_flattened().iter();
        let bytes = corners.flat_map(|point| point.0.to_le_bytes()).collect();
        Accessor::packed(bytes, Component::U32, 1)
    }

    /// The attribute with this id, at each vertex.
    pub fn attribute(&self, Int(id): Int, budget: &Budget) -> Result<Accessor<'static>> {
        let found = u32::try_from(id).ok();
        let Some(attribute) = found.and_then(|id| self.0.attribute_by_unique_id(id)) else {
            refuse!("its Draco data has no attribute {id}");
        };
        let component = match attribute.data_type() {
            DataType::Int8 => Component::I8,
            DataType::Uint8 => Component::U8,
            DataType::Int16 => Component::I16,
            DataType::Uint16 => Component::U16,
            DataType::Uint32 => Component::U32,
            DataType::Float32 => Component::F32,
            other => refuse!("Draco attribute {id} has type {other:?}, which glTF lacks"),
        };
        let (width, points) = (usize::from(attribute.num_components()), self.0.num_points());
        if width == 0 {
            refuse!("Draco attribute {id} has no components");
        }
        let size = width * component.bytes();
        budget.reserve(points, size)?;
        let (values, stride) = (attribute.buffer().data(), attribute.byte_stride() as usize);
        let mut bytes = Vec::with_capacity(points * size);
        for point in 0..points as u32 {
            let start =
                (attribute.mapped_index(PointIndex(point)).0 as usize).saturating_mul(stride);
            match values.get(start..start.saturating_add(size)) {
                Some(value) => bytes.extend(value),
                None => refuse!("Draco attribute {id} has no value for vertex {point}"),
            }
        }
        Ok(Accessor::packed(bytes, component, width))
    }
}
