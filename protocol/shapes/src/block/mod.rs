//! The geometry of blocks and solids, which every client makes for itself.
//!
//! In their meshes, u goes along the tangent and v along tangent × normal. Where the second set of
//! texture coordinates is zero, the first is a length, to be multiplied by how far the world stretches
//! that direction. Elsewhere the first is an offset, and the second says how often a texture repeats in
//! each metre of the world along that direction. [`lay_textures`] works that out, as does the shader.

mod hollow;
pub(crate) mod surface;
mod unit;

use foldhash::HashSet;
use glam::{DAffine3, DVec2, DVec3, Vec2, Vec3};
use jarvig_schema::blob::MeshData;
use jarvig_schema::solid::polygon::area;
use jarvig_schema::solid::{FaceStyle, Polyhedron};

pub use jarvig_schema::components::BlockForm;

pub use self::hollow::{RoomPart, hollow};
use self::surface::{Mesher, Operand};
pub use self::unit::{UnitShape, prism};
use crate::Aabb;

/// Aligned textures start anew in each cube of the world that is this many metres wide, so that their
/// coordinates fit an `f32`. The renderer's cells are the same.
pub const TEXTURE_CELL: f64 = 1000.0;

/// A solid's shape, or a block's at its true size.
pub fn polyhedron(form: &BlockForm) -> Polyhedron {
    (form.solid.clone()).unwrap_or_else(|| UnitShape::of(form).polyhedron(form.size))
}

/// The same, but a block's fills the unit cube.
pub(crate) fn unstretched(form: &BlockForm) -> Polyhedron {
    (form.solid.clone()).unwrap_or_else(|| UnitShape::of(form).polyhedron([1.0; 3]))
}

/// The box around it, in its own frame.
pub fn bounds(form: &BlockForm) -> Aabb {
    let half = DVec3::from(form.size) / 2.0;
    let vertices = form.solid.iter().flat_map(Polyhedron::vertices);
    Aabb::around(vertices.map(|at| DVec3::from(*at))).unwrap_or(Aabb {
        min: -half,
        max: half,
    })
}

/// For each face of its [`polyhedron`], the place of its style. All of a block's share six.
pub fn style_places(form: &BlockForm) -> Vec<usize> {
    let shape = unstretched(form);
    let place = |face| style_place(form, face, area(&shape.corners(face)));
    (0..shape.faces().len()).map(place).collect()
}

fn style_place(form: &BlockForm, face: usize, normal: DVec3) -> usize {
    match form.solid {
        Some(_) => face,
        None => surface::side(form.shape, normal.normalize_or_zero()),
    }
}

/// That of a face of the [`unstretched`] shape, which has this normal.
pub(crate) fn style(form: &BlockForm, face: usize, normal: DVec3) -> FaceStyle {
    let own = form.faces.get(style_place(form, face, normal));
    own.copied().unwrap_or_default()
}

impl Operand {
    /// A form that stands at `frame`.
    pub(crate) fn new(form: &BlockForm, frame: DAffine3) -> Self {
        Self {
            unit: form.solid.is_none().then(|| UnitShape::of(form)),
            map: frame * DAffine3::from_scale(form.size.into()),
        }
    }
}

impl UnitShape {
    /// One primitive.
    pub fn mesh(self) -> MeshData {
        let form = BlockForm {
            is_aligned: self.is_aligned,
            solid: Some(self.polyhedron([1.0; 3])),
            ..BlockForm::new(self.shape, [1.0; 3])
        };
        let own = Operand {
            unit: Some(self),
            map: DAffine3::IDENTITY,
        };
        let mut mesher = Mesher::new(&form, &own);
        mesher.add_whole(&own);
        mesher.finish()
    }
}

/// Its mesh at its true size, where nothing cuts it. The first primitive has its own material, and the
/// others have its [faces'](BlockForm::face_materials). Any of them may be empty.
pub fn mesh(form: &BlockForm) -> MeshData {
    let own = Operand::new(form, DAffine3::IDENTITY);
    let mut mesher = Mesher::new(form, &own);
    mesher.add_whole(&own);
    mesher.finish()
}

/// Its [`mesh`], with plain texture coordinates for a frame that stands at `world`.
pub fn baked(form: &BlockForm, world: &DAffine3) -> MeshData {
    let mut mesh = mesh(form);
    lay_textures(&mut mesh, world);
    mesh
}

/// Gives a mesh plain texture coordinates, for a frame that stands at `world`.
pub fn lay_textures(mesh: &mut MeshData, world: &DAffine3) {
    let origin = world.translation - (world.translation / TEXTURE_CELL).round() * TEXTURE_CELL;
    for part in &mut mesh.primitives {
        for (index, repeats) in std::mem::take(&mut part.uv1).into_iter().enumerate() {
            let (right, normal) = (Vec3::from_slice(&part.tangents[index]), part.normals[index]);
            let axes =
                [right, right.cross(normal.into())].map(|way| world.matrix3 * way.as_dvec3());
            let at = origin + world.matrix3 * Vec3::from(part.positions[index]).as_dvec3();
            let [own, repeats] = [part.uv0[index], repeats].map(|uv| Vec2::from(uv).as_dvec2());
            let uv = match repeats == DVec2::ZERO {
                true => own * DVec2::from(axes.map(DVec3::length)),
                false => {
                    own + repeats * DVec2::from(axes.map(|way| way.normalize_or_zero().dot(at)))
                }
            };
            part.uv0[index] = uv.as_vec2().into();
        }
    }
}

/// Its edges, or of a round block enough of them to show its shape.
pub fn outline(form: &BlockForm) -> Vec<[DVec3; 2]> {
    let shape = polyhedron(form);
    let is_round = form.solid.is_none() && shape.faces().len() > 40;
    let mut seen = HashSet::default();
    let edges = shape
        .faces()
        .iter()
        .flat_map(|face| jarvig_schema::solid::polygon::edges(face));
    let is_shown =
        |&[from, to]: &[u32; 2]| !is_round || to - from == 1 || from % 6 == 0 || to % 6 == 0;
    let edges = edges
        .map(|[from, to]| [from.min(to), from.max(to)])
        .filter(is_shown);
    (edges.filter(|edge| seen.insert(*edge)))
        .map(|edge| edge.map(|id| shape.vertex(id)))
        .collect()
}

#[cfg(test)]
mod tests {
    use jarvig_schema::components::BlockShape;

    use super::*;

    fn triangles(shape: BlockShape, size: [f64; 3]) -> Vec<[(Vec3, Vec3, glam::Vec2); 3]> {
        let mesh = baked(&BlockForm::new(shape, size), &DAffine3::IDENTITY);
        let part = &MeshData::decode(&mesh.encode()).expect("valid").primitives[0];
        let corner = |i: u32| {
            let i = i as usize;
            let (position, normal) = (part.positions[i].into(), part.normals[i].into());
            (position, normal, part.uv0[i].into())
        };
        let triples = part.indices.as_chunks::<3>().0;
        triples.iter().map(|it| it.map(corner)).collect()
    }

    #[test]
    fn each_shape_is_a_solid_that_faces_outward_and_has_its_volume() {
        use std::f64::consts::PI;
        // Five steps fill 15 of 25 squares of their side, and 9 of 5 by 18 parts of a ring.
        let ring = PI / 4.0 * (1.0 - 0.12 * 0.12);
        for (shape, fraction) in [
            (BlockShape::Box, 1.0),
            (BlockShape::Ramp, 0.5),
            (BlockShape::Stairs, 0.6),
            (BlockShape::Cylinder, PI / 4.0),
            (BlockShape::Sphere, PI / 6.0),
            (BlockShape::Cone, PI / 12.0),
            (BlockShape::Roof, 0.5),
            (BlockShape::Doorway, 0.5 + PI / 8.0),
            (BlockShape::Arch, 0.125 + PI / 8.0 * (1.0 - 0.75 * 0.75)),
            (BlockShape::SpiralStairs, ring / 10.0 + PI / 4.0 - ring),
        ] {
            let size = [1.0, 1.0, 3.0];
            assert_eq!(
                polyhedron(&BlockForm::new(shape, size)).check(),
                Ok(()),
                "{shape:?}"
            );
            let (mut volume, mut opening) = (0.0, Vec3::ZERO);
            for [(a, normal, _), (b, ..), (c, ..)] in triangles(shape, size) {
                let area = (b - a).cross(c - a) / 2.0;
                assert!(area.normalize().dot(normal) > 0.85, "{shape:?}");
                volume += area.dot(a) / 3.0;
                opening += area;
            }
            let share = f64::from(volume) / 3.0 / fraction;
            assert!((0.97..1.0001).contains(&share), "{shape:?}: {share}");
            assert!(opening.length() < 1e-4, "{shape:?}");
        }
    }

    #[test]
    fn textures_repeat_once_a_metre() {
        use BlockShape::*;
        for shape in [
            Box,
            Ramp,
            Stairs,
            Cylinder,
            Roof,
            Arch,
            Doorway,
            SpiralStairs,
        ] {
            for [a, b, c] in triangles(shape, [4.0, 1.5, 4.0]) {
                for (from, to) in [(a, b), (b, c), (c, a)] {
                    let ratio = from.2.distance(to.2) / from.0.distance(to.0);
                    assert!((ratio - 1.0).abs() < 0.002, "{shape:?}: {ratio}");
                }
            }
        }
    }

    #[test]
    fn aligned_textures_go_on_from_one_block_to_the_next() {
        let uvs_at_the_joint = |is_aligned| {
            [(0.3, -0.15), (0.9, 0.45)].map(|(width, x)| {
                let form = BlockForm {
                    is_aligned,
                    ..BlockForm::new(BlockShape::Box, [width, 2.0, 1.0])
                };
                let world = DAffine3::from_rotation_y(0.4)
                    * DAffine3::from_translation(DVec3::new(x, 1.0, 7.0));
                let part = baked(&form, &world).primitives.remove(0);
                let is_it = |index: &usize| {
                    let at = Vec3::from(part.positions[*index]);
                    part.normals[*index][2] > 0.9 && at.y > 0.0 && (at.x + x as f32).abs() < 1e-6
                };
                glam::Vec2::from(part.uv0[(0..24).find(is_it).unwrap()])
            })
        };
        let [left, right] = uvs_at_the_joint(true);
        assert!(left.distance(right) < 1e-5, "{left} {right}");
        let [left, right] = uvs_at_the_joint(false);
        assert!(left.distance(right) > 0.2, "{left} {right}");
    }

    #[test]
    fn a_side_has_its_own_material_and_scale() {
        let mut form = BlockForm::new(BlockShape::Stairs, [1.0; 3]);
        form.faces = vec![FaceStyle::default(); 3];
        form.faces[2].material = Some(jarvig_schema::builtin::MATERIAL);
        form.faces[2].scale = [2.0, 2.0];
        let mesh = baked(&form, &DAffine3::IDENTITY);
        let treads = &mesh.primitives[1];
        assert_eq!(treads.normals, [[0.0, 1.0, 0.0]; 20]);
        assert_eq!(treads.uv0.iter().map(|uv| uv[0]).fold(0.0, f32::max), 0.5);
    }

    #[test]
    fn steps_stay_about_20_cm_high() {
        let steps = |height| {
            let stairs = polyhedron(&BlockForm::new(BlockShape::Stairs, [1.0, height, 1.0]));
            (stairs.faces().len() - 4) / 2
        };
        assert_eq!([0.05, 1.0, 3.0, 1000.0].map(steps), [1, 5, 15, 256]);
    }
}
