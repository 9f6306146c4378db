//! Cutting blocks and solids with others.
//!
//! Each operand becomes convex pieces, whose planes are rounded once. All that follows is exact, so the
//! result is closed whatever the operands, and the same on every machine.

mod boundary;
mod exact;
mod pieces;
mod scope;
#[cfg(test)]
mod tests;
mod weld;

use std::sync::OnceLock;

use foldhash::HashMap;
use glam::{DAffine3, DVec3, IVec3};
use jarvig_schema::blob::MeshData;
use jarvig_schema::solid::FaceStyle;
use jarvig_schema::solid::polygon::{area, edges};
use jarvig_schema::{EntityUuid, hash, limits};

use self::exact::{GRID, PlaneId, Polygon, REACH, Space};
use self::pieces::{Face, Piece, convex_cells};
pub use self::scope::{Hierarchy, carve_all, cutter_in};
use crate::Aabb;
use crate::block::surface::{Mesher, Operand};
use crate::block::{self, BlockForm};

/// The most corners that one cut may look at, which takes about a third of a second.
const BUDGET: usize = 40_000_000;

/// A block or a solid that is taken out of another.
#[derive(Clone, Debug)]
pub struct Cutter {
    /// Its entity.
    pub entity: EntityUuid,
    /// Its shape.
    pub form: BlockForm,
    /// The map from its frame into that of what it cuts.
    pub frame: DAffine3,
}

/// A block or a solid with all that cuts it. Its mesh is worked out when it is first asked for.
#[derive(Debug)]
pub struct Carving {
    form: BlockForm,
    cutters: Vec<Cutter>,
    has_all_cutters: bool,
    digest: u64,
    /// With whether the cut was within its budget.
    mesh: OnceLock<(MeshData, bool)>,
}

impl Carving {
    /// Of more than [`limits::CUTTERS`], those with the lowest uuids count.
    pub fn new(form: BlockForm, mut cutters: Vec<Cutter>) -> Self {
        cutters.sort_by_key(|cutter| (cutter.entity, cutter.form.solid.is_some()));
        let has_all_cutters = cutters.len() <= limits::CUTTERS;
        cutters.truncate(limits::CUTTERS);
        let shape = |form: &BlockForm| {
            (
                form.shape,
                form.size,
                form.solid.as_ref().map(|it| it.version()),
            )
        };
        let others = Vec::from_iter(
            cutters
                .iter()
                .map(|it| (shape(&it.form), it.frame.to_cols_array())),
        );
        Self {
            digest: hash::hash64(0, &(shape(&form), form.is_aligned, &form.faces, others)),
            form,
            cutters,
            has_all_cutters,
            mesh: OnceLock::new(),
        }
    }

    /// What is cut.
    pub fn form(&self) -> &BlockForm {
        &self.form
    }

    /// What cuts it.
    pub fn cutters(&self) -> &[Cutter] {
        &self.cutters
    }

    /// Equal for equal meshes.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// Like [`block::mesh`], less the cutters. The walls of a hole have the block's own material.
    pub fn mesh(&self) -> &MeshData {
        &self.result().0
    }

    /// Whether it has no more than [`limits::CUTTERS`]. Its digest does not tell.
    pub fn has_all_cutters(&self) -> bool {
        self.has_all_cutters
    }

    /// Whether every cutter has had its effect. One that is too intricate to cut stays whole.
    pub fn is_complete(&self) -> bool {
        self.has_all_cutters && self.result().1
    }

    fn result(&self) -> &(MeshData, bool) {
        self.mesh
            .get_or_init(|| match (!self.cutters.is_empty()).then(|| self.cut()) {
                Some(Some(mesh)) => (mesh, true),
                uncut => (block::mesh(&self.form), uncut.is_none()),
            })
    }

    fn cut(&self) -> Option<MeshData> {
        let own = block::bounds(&self.form);
        let (centre, longest) = (own.center(), own.size().max_element().max(1e-9));
        // A power of two, so that round numbers stay round.
        let unit = libm::scalbn(1.0, libm::frexp(longest / 2.0 / REACH).1);
        let to_space =
            DAffine3::from_scale(DVec3::splat(1.0 / unit)) * DAffine3::from_translation(-centre);
        // Enough for an f32's turn of the whole, and for an f64's position 1e9 m out.
        let tolerance = (2e-6 * longest).max((2e-4 * longest).min(1e-5));
        let half = own.size() / 2.0 / unit;
        let (mut space, region) = (
            Space::new(half, tolerance / unit),
            Aabb {
                min: -half - 2.0,
                max: half + 2.0,
            },
        );

        let others = self
            .cutters
            .iter()
            .map(|cutter| (&cutter.form, cutter.frame));
        let all = [(&self.form, DAffine3::IDENTITY)].into_iter().chain(others);
        let (mut operands, mut pieces, mut styles) =
            (Vec::new(), [Vec::new(), Vec::new()], Styles::default());
        for (index, (form, frame)) in all.enumerate() {
            let (operand, shape) = (Operand::new(form, frame), block::unstretched(form));
            let faces = Face::all(&shape, to_space * operand.map);
            let is_convex = operand.unit.is_some_and(|unit| unit.is_convex());
            let shells = if is_convex {
                vec![(0..faces.len()).collect()]
            } else {
                shape.shells()
            };
            let own = (!is_convex).then(|| Face::all(&shape, DAffine3::IDENTITY));
            for shell in shells {
                let half_space = |(face, sign): (usize, f64)| {
                    faces[face]
                        .as_ref()
                        .map(|it| (it.normal * sign, it.distance * sign))
                };
                let faces = Vec::from_iter(shell.iter().filter_map(|face| faces[*face].as_ref()));
                let around =
                    Aabb::around(faces.iter().flat_map(|face| face.corners.iter().copied()));
                let Some(around) = around.filter(|around| around.meets(&region)) else {
                    continue;
                };
                let cells = match &own {
                    None => vec![shell.iter().map(|face| (*face, 1.0)).collect()],
                    Some(own) => convex_cells(
                        &Vec::from_iter(shell.iter().flat_map(|face| &own[*face])),
                        &mut space,
                        BUDGET,
                    ),
                };
                for cell in cells {
                    let cell = Vec::from_iter(cell.into_iter().filter_map(half_space));
                    (space.work + cell.len().pow(2) <= BUDGET).then_some(())?;
                    pieces[index.min(1)]
                        .extend(Piece::new(&mut space, &cell, around, region, index));
                }
                (space.work <= BUDGET).then_some(())?;
            }
            if index == 0 && !form.faces.is_empty() {
                let style = |face| block::style(form, face, area(&shape.corners(face)));
                let faces = faces.iter().enumerate();
                styles = Styles::new(
                    &mut space,
                    faces.filter_map(|(i, face)| Some((face.as_ref()?, style(i)))),
                );
            }
            operands.push(operand);
        }

        let mut styled = Vec::new();
        for (polygon, operand) in boundary::boundary(&mut space, &pieces[0], &pieces[1], BUDGET)? {
            match operand {
                0 => styled.extend(
                    styles
                        .apply(&mut space, polygon)
                        .into_iter()
                        .map(|it| (it, 0)),
                ),
                _ => styled.push(((polygon, FaceStyle::default()), operand)),
            }
            (space.work <= BUDGET).then_some(())?;
        }
        let polygons = Vec::from_iter(
            styled
                .iter()
                .map(|((polygon, _), operand)| (polygon, *operand > 0)),
        );
        let mut mesher = Mesher::new(&self.form, &operands[0]);
        for (ring, ((polygon, style), operand)) in weld::weld(&space, &polygons).iter().zip(&styled)
        {
            let corners = Vec::from_iter(
                ring.iter()
                    .map(|at| centre + IVec3::from(*at).as_dvec3() * (unit / GRID)),
            );
            let normal =
                space.rough(polygon.plane).0.normalize() * if *operand > 0 { -1.0 } else { 1.0 };
            if corners.len() >= 3 {
                mesher.add(&corners, normal + 0.0, &operands[*operand], *style);
            }
        }
        Some(mesher.finish())
    }
}

/// A triangle of a face, as the planes around it.
type Region = (Vec<PlaneId>, FaceStyle);

/// For each plane, the style of its first face, and where its other faces differ from that.
#[derive(Default)]
struct Styles(HashMap<PlaneId, (FaceStyle, Vec<Region>)>);

impl Styles {
    fn new<'a>(space: &mut Space, faces: impl Iterator<Item = (&'a Face, FaceStyle)>) -> Self {
        let mut styles = Self::default();
        for (face, style) in faces {
            let plane = space.plane(face.normal, face.distance);
            let (first, regions) = styles.0.entry(plane).or_insert((style, Vec::new()));
            for corners in face.triangles().filter(|_| *first != style) {
                let wall = |[from, to]: [DVec3; 2]| {
                    let normal = (to - from).cross(face.normal).try_normalize()?;
                    Some(space.plane(normal, normal.dot(from)))
                };
                regions.extend(
                    edges(&corners)
                        .map(wall)
                        .collect::<Option<_>>()
                        .map(|walls| (walls, style)),
                );
            }
        }
        styles
    }

    /// Splits a polygon where its style changes.
    fn apply(&self, space: &mut Space, polygon: Polygon) -> Vec<(Polygon, FaceStyle)> {
        let Some((first, regions)) = self.0.get(&polygon.plane) else {
            return vec![(polygon, FaceStyle::default())];
        };
        let (mut styled, mut plain) = (Vec::new(), vec![polygon]);
        for (walls, style) in regions {
            for part in std::mem::take(&mut plain) {
                match space.clip(&part, walls, &mut plain) {
                    Some(within) => styled.push((within, *style)),
                    None => plain.push(part),
                }
            }
        }
        styled.extend(plain.into_iter().map(|part| (part, *first)));
        styled
    }
}
