//! Tangents by MikkTSpace, which is what normal textures are baked against.

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::{Vec2, Vec3};
use jarvig_protocol::blob::Primitive;

use super::attributes::uv_set;
use super::topology::{bits, split_vertices};
use crate::vector::unit;

/// MikkTSpace takes time quadratic in the triangles around a vertex, and recurses through them.
const MOST_TRIANGLES_AT_A_VERTEX: u32 = 256;

/// Brings the file's tangents to unit length. Returns false if one has no direction.
pub fn normalize(tangents: &mut [[f32; 4]]) -> bool {
    tangents.iter_mut().all(|tangent| {
        let [x, y, z, sign] = *tangent;
        let sign = if sign < 0.0 { -1.0 } else { 1.0 };
        unit([x, y, z]).is_some_and(|[x, y, z]| {
            *tangent = [x, y, z, sign];
            true
        })
    })
}

/// Makes tangents along one of the primitive's sets of coordinates, which it must have.
pub fn generate(primitive: &mut Primitive, set: usize) {
    let mut mesh = Corners {
        primitive,
        uvs: uv_set(primitive, set),
        triangles: Vec::new(),
        tangents: vec![None; primitive.indices.len()],
    };
    mesh.triangles = mesh.ordinary_triangles();
    if !mesh.triangles.is_empty() {
        // A corner that a failure leaves without a tangent gets its triangle's, below.
        let _ = bevy_mikktspace::generate_tangents(&mut mesh);
    }
    let corners = mesh.tangents.iter().enumerate();
    let tangents =
        corners.map(|(corner, found)| found.unwrap_or_else(|| mesh.flat_tangent(corner)));
    let tangents: Vec<_> = tangents.collect();
    primitive.tangents = split_vertices(primitive, tangents);
}

struct Corners<'a> {
    primitive: &'a Primitive,
    uvs: &'a [[f32; 2]],
    /// The triangles that MikkTSpace is shown.
    triangles: Vec<usize>,
    tangents: Vec<Option<[f32; 4]>>,
}

impl Corners<'_> {
    /// The triangles that MikkTSpace handles in linear time: those with three distinct corners,
    /// none of them crowded.
    fn ordinary_triangles(&self) -> Vec<usize> {
        let (positions, indices) = (&self.primitive.positions, &self.primitive.indices);
        // MikkTSpace welds vertices that are equal, so they count as one.
        let mut first_equal = foldhash::HashMap::default();
        let welded = (0..positions.len()).map(|i| {
            let (normal, uv) = (self.primitive.normals[i], self.uv(i).to_array());
            let key = (bits(positions[i]), bits(normal), bits(uv));
            *first_equal.entry(key).or_insert(i)
        });
        let welded: Vec<usize> = welded.collect();
        let mut triangles_at = vec![0; positions.len()];
        for &index in indices {
            triangles_at[welded[index as usize]] += 1;
        }
        let is_ordinary = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|i| positions[i as usize]);
            let is_crowded =
                |&i: &u32| triangles_at[welded[i as usize]] > MOST_TRIANGLES_AT_A_VERTEX;
            a != b && b != c && c != a && !triangle.iter().any(is_crowded)
        };
        let triangles = indices.as_chunks().0.iter().enumerate();
        let ordinary = triangles.filter(|(_, triangle)| is_ordinary(triangle));
        ordinary.map(|(index, _)| index).collect()
    }

    /// The tangent of a corner, going by its own triangle alone.
    fn flat_tangent(&self, corner: usize) -> [f32; 4] {
        let primitive = self.primitive;
        let triangle = primitive.indices.as_chunks::<3>().0[corner / 3].map(|i| i as usize);
        let [a, b, c] = triangle.map(|i| Vec3::from(primitive.positions[i]));
        let [uv_a, uv_b, uv_c] = triangle.map(|i| self.uv(i));
        let (to_b, to_c) = (uv_b - uv_a, uv_c - uv_a);
        let sign = if to_b.perp_dot(to_c) < 0.0 { -1.0 } else { 1.0 };
        let along_u = ((b - a) * to_c.y - (c - a) * to_b.y) * sign;
        let normal = Vec3::from(primitive.normals[triangle[corner % 3]]);
        let tangent = unit(along_u.reject_from_normalized(normal).into());
        let tangent = tangent.map_or_else(|| normal.any_orthonormal_vector(), Vec3::from);
        tangent.extend(sign).into()
    }

    /// In glTF, v runs down the image while a normal texture's green points up it.
    fn uv(&self, vertex: usize) -> Vec2 {
        let [u, v] = self.uvs[vertex];
        Vec2::new(u, 1.0 - v)
    }

    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.primitive.indices[self.triangles[face] * 3 + corner] as usize
    }
}

impl Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.triangles.len()
    }

    fn num_vertices_of_face(&self, _face: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.primitive.positions[self.vertex(face, corner)]
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.primitive.normals[self.vertex(face, corner)]
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.uv(self.vertex(face, corner)).into()
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        self.tangents[self.triangles[face] * 3 + corner] = space.and_then(|space| {
            let [x, y, z, sign] = space.tangent_encoded();
            unit([x, y, z]).map(|[x, y, z]| [x, y, z, sign])
        });
    }
}
