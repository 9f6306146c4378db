//! Making and mending normals.

use glam::{DVec3, Vec3};
use jarvig_protocol::blob::Primitive;

use super::topology::split_vertices;
use crate::vector::unit;

/// Gives every triangle the normal of its plane.
pub fn make_flat(primitive: &mut Primitive) {
    let triangles = primitive.indices.as_chunks().0.iter();
    let normals = triangles.map(|triangle| unit_or_up(area_vector(primitive, triangle)));
    let normals: Vec<_> = normals.collect();
    primitive.normals = split_vertices(primitive, normals.into_iter().flat_map(|n| [n; 3]));
}

/// Brings normals to unit length. One with no direction takes that of the triangles around it;
/// returns whether there was any such.
pub fn mend(primitive: &mut Primitive) -> bool {
    let mut sums = foldhash::HashMap::default();
    for (vertex, normal) in primitive.normals.iter_mut().enumerate() {
        match unit(*normal) {
            Some(unit) => *normal = unit,
            None => drop(sums.insert(vertex as u32, DVec3::ZERO)),
        }
    }
    if sums.is_empty() {
        return false;
    }
    for triangle in primitive.indices.as_chunks().0 {
        for vertex in triangle {
            if let Some(sum) = sums.get_mut(vertex) {
                *sum += area_vector(primitive, triangle);
            }
        }
    }
    for (vertex, sum) in sums {
        primitive.normals[vertex as usize] = unit_or_up(sum);
    }
    true
}

/// Along the triangle's normal, and twice its area long. In f64, so that no size overflows.
fn area_vector(primitive: &Primitive, triangle: &[u32; 3]) -> DVec3 {
    let [a, b, c] = triangle.map(|i| Vec3::from(primitive.positions[i as usize]).as_dvec3());
    (b - a).cross(c - a)
}

fn unit_or_up(vector: DVec3) -> [f32; 3] {
    vector.normalize_or(DVec3::Y).as_vec3().into()
}
