//! What stops a pawn, by the rules of Play, whichever way the file says it.

use std::io;

use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::collider::SizedShape;
use jarvig_protocol::components::{Collider, ColliderShape};
use jarvig_protocol::{EntityDetails, builtin};
use serde_json::json;

use super::glb::Node;
use super::meshes::{Drawing, Mesh};
use super::{CollisionFormat, Exporter, read};
use crate::file::{COLLISION_KEY, COMPONENTS_KEY};

/// An entity's Collider, and its map into the world.
pub type Solid<'a> = (Option<&'a Collider>, &'a DAffine3);

/// What an entity draws, and the mesh that the file has for it.
pub struct Shown<'a> {
    pub drawing: Drawing<'a>,
    pub mesh: Mesh,
}

/// The part that a mesh takes in collision.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outline {
    Triangles,
    Hull,
}

pub fn collider_of(entity: &EntityDetails) -> Option<Collider> {
    entity.components.iter().find_map(read)
}

/// That of what stops nobody.
pub fn intangible() -> Collider {
    Collider {
        shape: ColliderShape::None,
        ..Collider::default()
    }
}

/// `None` if it takes none.
pub fn outline(collider: Option<&Collider>, drawing: &Drawing<'_>) -> Option<Outline> {
    match collider.map(|collider| collider.shape) {
        None => drawing.is_visible().then_some(Outline::Triangles),
        Some(ColliderShape::Convex) if !matches!(drawing, Drawing::Terrain(_)) => {
            Some(Outline::Hull)
        }
        Some(ColliderShape::Mesh | ColliderShape::Convex) => Some(Outline::Triangles),
        Some(_) => None,
    }
}

/// The corners of the convex mesh that Play has for a shape.
pub fn corners(shape: SizedShape) -> Vec<DVec3> {
    let parts = shape.parts().into_iter().filter_map(|(uuid, place)| {
        let mesh = builtin::meshes().iter().find(|mesh| mesh.uuid == uuid)?;
        let primitives = MeshData::decode(&mesh.blob).ok()?.primitives.into_iter();
        let points = primitives.flat_map(|primitive| primitive.positions);
        Some(points.map(move |point| place.transform_point3(point.map(f64::from).into())))
    });
    parts.flatten().collect()
}

/// The convex hull of some points, as a primitive. `None` if they span no surface.
pub fn hull(points: &[DVec3]) -> Option<Primitive> {
    let points = Vec::from_iter(points.iter().map(|point| point.as_vec3().to_array()));
    let (mut hull, mut indices) = (Primitive::default(), HashMap::default());
    for corner in jarvig_motion::convex_hull(&points)?.into_flattened() {
        let corner = corner.as_vec3().to_array();
        let add = || {
            hull.positions.push(corner);
            hull.positions.len() as u32 - 1
        };
        let index = *indices.entry(corner.map(f32::to_bits)).or_insert_with(add);
        hull.indices.push(index);
    }
    Some(hull)
}

/// The extras of a node or a mesh that is there for collision alone, by which import passes it over.
pub fn mark() -> serde_json::Value {
    json!({COMPONENTS_KEY: {COLLISION_KEY: true}})
}

impl Exporter<'_> {
    /// Says what is solid of an entity, or a trigger, on its node or on children of that.
    pub(super) fn add_collision(
        &mut self,
        node: &mut Node,
        solid: Solid<'_>,
        shown: &[Shown<'_>],
    ) -> io::Result<()> {
        match self.options.collision {
            CollisionFormat::Omi => self.add_physics(node, solid, shown),
            CollisionFormat::Ucx => self.add_invisible_hulls(node, solid, shown),
            CollisionFormat::None => Ok(()),
        }
    }

    /// The index of a mesh that is there for collision alone.
    pub(super) fn collision_mesh(
        &mut self,
        name: &str,
        shape: Primitive,
        material: Option<usize>,
    ) -> io::Result<usize> {
        let primitives = [self.part(shape)?.in_material(material)];
        let mesh = json!({"name": name, "primitives": primitives, "extras": mark()});
        self.glb.push("meshes", &mesh)
    }
}
