//! From the polygons of a block or a solid to a mesh: normals, texture coordinates and materials.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DMat3, DVec2, DVec3, Vec3};
use jarvig_schema::blob::{MeshData, Primitive};
use jarvig_schema::components::{BlockForm, BlockShape};
use jarvig_schema::solid::FaceStyle;
use jarvig_schema::solid::polygon::{area, triangulate};

use super::UnitShape;
use crate::mesh::vertex;

/// The side that a block's round wall counts as: its front.
const ROUND_SIDE: usize = 4;

/// A block or a solid whose faces show in a mesh.
pub(crate) struct Operand {
    /// `None` for a solid.
    pub unit: Option<UnitShape>,
    /// From its polyhedron, which for a block fills the unit cube, into the mesh.
    pub map: DAffine3,
}

/// A direction across a surface, and a place on it.
struct Sample {
    normal: DVec3,
    right: DVec3,
    uv: DVec2,
}

/// Which of a block's six sides a face with this normal, in the unit cube, belongs to.
pub(crate) fn side(shape: BlockShape, normal: DVec3) -> usize {
    if is_round(shape, normal) {
        return ROUND_SIDE;
    }
    let is_slope = matches!(shape, BlockShape::Ramp | BlockShape::Roof) && normal.y > 0.1;
    let axis = if is_slope {
        1
    } else {
        normal.abs().max_position()
    };
    2 * axis + usize::from(normal[axis] < 0.0)
}

fn is_round(shape: BlockShape, normal: DVec3) -> bool {
    match shape {
        BlockShape::Cylinder | BlockShape::Cone => normal.y.abs() < 0.9,
        other => other == BlockShape::Sphere,
    }
}

/// At a point of the unit cube, on a facet with this normal. Coordinates are lengths along the surface.
fn round_sample(shape: BlockShape, at: DVec3, facet: DVec3) -> Sample {
    let middle = libm::atan2(facet.x, facet.z).rem_euclid(TAU);
    let off_axis = at.with_y(0.0).length() > 1e-4;
    let outward = if off_axis { at } else { facet }
        .with_y(0.0)
        .normalize_or(DVec3::Z);
    // The seam is an edge, so each facet keeps to its own side of it.
    let angle = middle + (libm::atan2(outward.x, outward.z) - middle + PI).rem_euclid(TAU) - PI;
    let (normal, down) = match shape {
        BlockShape::Sphere => {
            let normal = at.normalize_or(facet);
            (normal, libm::acos(normal.y.clamp(-1.0, 1.0)) / 2.0)
        }
        BlockShape::Cone => (
            outward.with_y(0.5).normalize(),
            (-0.5 - at.y) * 1.25_f64.sqrt(),
        ),
        _ => (outward, -0.5 - at.y),
    };
    Sample {
        normal,
        right: DVec3::Y.cross(outward),
        uv: DVec2::new(angle / 2.0, down),
    }
}

/// Gathers polygons into one primitive for each of a form's [materials](BlockForm::face_materials).
pub(crate) struct Mesher<'a> {
    form: &'a BlockForm,
    /// The lowest corner of a block, where its own textures start.
    corner: DVec3,
    materials: Vec<jarvig_schema::AssetUuid>,
    mesh: MeshData,
}

impl<'a> Mesher<'a> {
    /// `own` is the form itself, as an operand.
    pub fn new(form: &'a BlockForm, own: &Operand) -> Self {
        let materials = form.face_materials();
        Self {
            form,
            corner: own.unit.map_or(DVec3::ZERO, |_| {
                own.map.transform_point3(DVec3::splat(-0.5))
            }),
            mesh: MeshData {
                primitives: vec![Primitive::default(); materials.len() + 1],
            },
            materials,
        }
    }

    /// Adds a polygon that lies on a face of `operand`, and faces along `normal`.
    pub fn add(&mut self, corners: &[DVec3], normal: DVec3, operand: &Operand, style: FaceStyle) {
        let slot = self
            .materials
            .iter()
            .position(|own| Some(*own) == style.material);
        let mesh = &mut self.mesh.primitives[slot.map_or(0, |slot| slot + 1)];
        let first = mesh.positions.len() as u32;
        let round = operand
            .unit
            .and_then(|unit| Round::new(unit.shape, operand, normal, corners[0]));
        // On a slope, textures start at its foot.
        let is_square = normal.abs().max_element() > 0.999;
        let origin = if is_square {
            self.corner
        } else {
            self.corner.with_z(-self.corner.z)
        };
        let right = Vec3::Y.cross(normal.as_vec3());
        let right = if right.length() < 1e-4 {
            DVec3::X
        } else {
            DVec3::Y.cross(normal).normalize()
        };
        let turn = DVec2::from(libm::sincos(style.rotation));
        let (scale, offset) = (DVec2::from(style.scale), DVec2::from(style.offset));
        for &at in corners {
            let own = |axis: DVec3| (at - origin).dot(axis);
            let sample = round.as_ref().map_or_else(
                || Sample {
                    normal,
                    right,
                    uv: DVec2::new(own(right), own(right.cross(normal))),
                },
                |round| round.sample(at),
            );
            let (sin, cos, flip) = (turn.x, turn.y, scale.x.signum());
            let tangent = (sample.right * cos - sample.right.cross(sample.normal) * sin) * flip;
            let (uv, repeats) = match self.form.is_aligned && round.is_none() {
                true => (offset, flip / scale),
                false => (
                    DVec2::new(cos, sin).rotate(sample.uv) / scale + offset,
                    DVec2::ZERO,
                ),
            };
            let [position, normal, tangent] = [at, sample.normal, tangent].map(|it| it.as_vec3());
            vertex(mesh, position, normal, tangent, uv.as_vec2().into());
            mesh.uv1.push(repeats.as_vec2().into());
            if let Some(tangent) = mesh.tangents.last_mut() {
                tangent[3] = (scale.x * scale.y).signum() as f32;
            }
        }
        let triangles = triangulate(corners).into_iter().flatten();
        mesh.indices
            .extend(triangles.map(|place| first + place as u32));
    }

    /// Adds every face of the form itself.
    pub fn add_whole(&mut self, own: &Operand) {
        let shape = super::unstretched(self.form);
        for face in 0..shape.faces().len() {
            let corners = shape.corners(face);
            let style = super::style(self.form, face, area(&corners));
            let corners: Vec<_> = corners
                .iter()
                .map(|at| own.map.transform_point3(*at))
                .collect();
            self.add(&corners, area(&corners).normalize_or(DVec3::Y), own, style);
        }
    }

    pub fn finish(self) -> MeshData {
        self.mesh
    }
}

/// One facet of a round surface.
struct Round {
    shape: BlockShape,
    to_unit: DAffine3,
    from_unit: DMat3,
    /// Outward, in the unit cube.
    facet: DVec3,
    /// −1 on the wall of a hole.
    facing: f64,
}

impl Round {
    fn new(shape: BlockShape, operand: &Operand, normal: DVec3, on_it: DVec3) -> Option<Self> {
        let facet = (operand.map.matrix3.transpose() * normal).try_normalize()?;
        is_round(shape, facet).then(|| {
            let to_unit = operand.map.inverse();
            // This point is inside each of the round shapes.
            let facing = facet.dot(to_unit.transform_point3(on_it)).signum();
            Self {
                shape,
                to_unit,
                from_unit: operand.map.matrix3,
                facet: facet * facing,
                facing,
            }
        })
    }

    fn sample(&self, at: DVec3) -> Sample {
        let own = round_sample(self.shape, self.to_unit.transform_point3(at), self.facet);
        let [right, down] =
            [own.right, own.right.cross(own.normal)].map(|way| self.from_unit * way);
        let normal = self.to_unit.matrix3.transpose() * own.normal * self.facing;
        Sample {
            normal: normal.normalize_or(DVec3::Y),
            right: right.normalize_or(DVec3::X) * self.facing,
            uv: own.uv * DVec2::new(right.length() * self.facing, down.length()),
        }
    }
}
