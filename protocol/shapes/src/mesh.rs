//! Building a mesh, a vertex at a time.

use glam::Vec3;
use jarvig_schema::blob::Primitive;

/// Adds a vertex. `right` is the direction in which u grows.
pub(crate) fn vertex(
    mesh: &mut Primitive,
    position: Vec3,
    normal: Vec3,
    right: Vec3,
    uv: [f32; 2],
) {
    mesh.positions.push(position.into());
    mesh.normals.push(normal.into());
    mesh.tangents.push(right.extend(1.0).into());
    mesh.uv0.push(uv);
}
