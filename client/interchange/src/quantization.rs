//! KHR_mesh_quantization stores integers, and leaves the map to real numbers in a node's pose and
//! a material's texture transform. Import moves those maps into the mesh, so that it can be placed
//! and painted by itself.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DQuat, DVec2, DVec3, Vec2, Vec3};
use jarvig_protocol::blob::Primitive;
use jarvig_protocol::components::Transform;
use jarvig_protocol::{Fields, PropertyValue, TextureBinding};

use crate::vector::unit;

/// A map from one frame of a mesh's vertices to another: a scale, then an offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub(crate) scale: DVec3,
    pub(crate) offset: DVec3,
}

impl Default for Unit {
    fn default() -> Self {
        Self {
            scale: DVec3::ONE,
            offset: DVec3::ZERO,
        }
    }
}

impl Unit {
    /// The pose that shows the mapped vertices where `pose` showed them before.
    pub fn take_out_of(self, pose: &Transform) -> Transform {
        let scale = DVec3::from(pose.scale) / self.scale;
        let shift = DQuat::from_array(pose.rotation) * (scale * self.offset);
        Transform {
            position: (DVec3::from(pose.position) - shift).into(),
            rotation: pose.rotation,
            scale: scale.into(),
        }
    }

    /// The pose that keeps a child in place when this is taken out of its parent's. It is exact
    /// unless the child is turned and the scale differs by axis.
    pub fn put_into(self, pose: &Transform) -> Transform {
        Transform {
            position: self.map(pose.position.into()).into(),
            rotation: pose.rotation,
            scale: (DVec3::from(pose.scale) * self.scale).into(),
        }
    }

    pub(crate) fn map(self, point: DVec3) -> DVec3 {
        point * self.scale + self.offset
    }

    /// Maps the vertices. The scale must be positive.
    pub(crate) fn apply(self, primitive: &mut Primitive) {
        let wide = |vector: [f32; 3]| Vec3::from(vector).as_dvec3();
        for position in &mut primitive.positions {
            *position = self.map(wide(*position)).as_vec3().into();
        }
        if self.scale.min_element() == self.scale.max_element() {
            return;
        }
        let stretch = |vector, by: DVec3| {
            let stretched = (wide(vector) * by).normalize_or_zero().as_vec3();
            unit(stretched.into()).unwrap_or(vector)
        };
        for normal in &mut primitive.normals {
            *normal = stretch(*normal, self.scale.recip());
        }
        for [x, y, z, _] in &mut primitive.tangents {
            [*x, *y, *z] = stretch([*x, *y, *z], self.scale);
        }
    }
}

/// How a mesh's numbers in its file relate to those in the world.
#[derive(Clone, Debug, Default)]
pub(crate) struct MeshUnit {
    pub is_quantized: bool,
    pub to_metres: Unit,
    /// Of the numbers in the file.
    pub bounds: [DVec3; 2],
    /// Where the mesh's origin lies from that of the first node's parent, along the mesh's axes.
    pub anchor: DVec3,
    /// That node, if it was one entity with the mesh before meshes were dequantized.
    pub node: Option<MeshNode>,
    /// For a quantized mesh, each node or instance that shows it: the node's name, which may be
    /// empty, and the scale from the file's numbers.
    pub uses: Arc<[(Arc<str>, DVec3)]>,
}

impl MeshUnit {
    /// The box around the mesh as it is stored.
    pub fn metres(&self) -> [DVec3; 2] {
        self.bounds.map(|corner| self.to_metres.map(corner))
    }
}

/// What a mesh keeps of the unit of its earlier version.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum KeptUnit {
    Whole(Unit),
    Scale(DVec3),
}

/// By a mesh's place in its file.
pub(crate) type KeptUnits = HashMap<String, KeptUnit>;

#[derive(Clone, Debug)]
pub(crate) struct MeshNode {
    /// What tells it from the mesh's other nodes. `None` if they all have one pose.
    pub name: Option<String>,
    /// Its pose for the mesh in metres.
    pub pose: Transform,
}

/// The least and the greatest corner of the box around a mesh.
pub(crate) fn bounds(primitives: &[Primitive]) -> [DVec3; 2] {
    let points = primitives.iter().flat_map(|part| &part.positions);
    let boxes = points.map(|point| [Vec3::from(*point); 2]);
    let around = boxes.reduce(|[low, high], [point, _]| [low.min(point), high.max(point)]);
    around.unwrap_or_default().map(|corner| corner.as_dvec3())
}

/// For each of a mesh's two sets of texture coordinates, the scale and then the offset that make
/// them real, if they are not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct UvUnits([Option<(DVec2, DVec2)>; 2]);

impl UvUnits {
    /// From a material's textures. The first on a set gives its unit, and the others keep what
    /// they differ by. One with no transform shows that the set is real as it is.
    pub fn of<'a>(
        bindings: impl Iterator<Item = &'a TextureBinding> + Clone,
        is_quantized: [bool; 2],
    ) -> Self {
        Self([0, 1].map(|set| {
            let mut on_set = (bindings.clone()).filter(|slot| usize::from(slot.uv_set) == set);
            let first = on_set.clone().next().filter(|_| is_quantized[set])?;
            let is_real = on_set.any(|slot| (slot.offset, slot.scale) == ([0.0; 2], [1.0; 2]));
            // A flat axis has a scale of zero, which could not be taken out again.
            let scale = first.scale.map(|x| if x.is_normal() { x } else { 1.0 });
            let offset = DVec2::from_angle(first.rotation).rotate(first.offset.into());
            (!is_real).then_some((scale.into(), offset))
        }))
    }

    pub fn apply(self, primitive: &mut Primitive) {
        let sets = [&mut primitive.uv0, &mut primitive.uv1];
        for (uvs, unit) in sets.into_iter().zip(self.0) {
            if let Some((scale, offset)) = unit {
                for uv in uvs {
                    let real = Vec2::from(*uv).as_dvec2() * scale + offset;
                    *uv = real.as_vec2().into();
                }
            }
        }
    }

    /// Has a material show the same on the real coordinates as it did on the quantized ones.
    pub fn take_out_of(self, material: &mut Fields) {
        for (_, value) in material {
            if let PropertyValue::Texture(Some(binding)) = value
                && let Some(&Some((scale, offset))) = self.0.get(usize::from(binding.uv_set))
            {
                let scale = DVec2::from(binding.scale) / scale;
                let shift = DVec2::from_angle(-binding.rotation).rotate(scale * offset);
                binding.offset = (DVec2::from(binding.offset) - shift).into();
                binding.scale = scale.into();
            }
        }
    }
}
