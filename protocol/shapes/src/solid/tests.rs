//! Edits whose results are known, and random ones.

use fastrand::Rng;
use jarvig_schema::builtin;
use jarvig_schema::components::BlockShape;
use jarvig_schema::solid::polygon::{area, edges};

use super::*;
use crate::testing::{self, assert_watertight, estimate_volume, is_inside};

/// Of the cube from −1 to 1.
const TOP: u32 = 2;

fn after(edits: &[SolidEdit]) -> Result<Polyhedron, String> {
    let step = |shape, edit| edit_solid(&shape, &[], edit).map(|it| it.shape);
    edits.iter().try_fold(Polyhedron::cuboid([2.0; 3]), step)
}

fn volume(shape: &Polyhedron) -> f64 {
    shape.volume_within(0..shape.faces().len())
}

/// Its vertices, its faces and its volume.
#[track_caller]
fn measures(edits: &[SolidEdit]) -> (usize, usize, f64) {
    let shape = after(edits).unwrap();
    let volume = (volume(&shape) * 1e3).round() / 1e3;
    (shape.vertices().len(), shape.faces().len(), volume)
}

fn shift(vertices: &[u32], by: [f64; 3]) -> SolidEdit {
    let vertices = vertices.into();
    SolidEdit::Move { vertices, by }
}

fn raise(face: u32, by: f64) -> SolidEdit {
    let (faces, by) = (vec![face], [0.0, by, 0.0]);
    SolidEdit::Extrude { faces, by }
}

fn inset(face: u32, width: f64) -> SolidEdit {
    let faces = vec![face];
    SolidEdit::Inset { faces, width }
}

fn bevel(edges: &[[u32; 2]], vertices: &[u32], width: f64) -> SolidEdit {
    SolidEdit::Bevel {
        edges: edges.into(),
        vertices: vertices.into(),
        width,
    }
}

fn clip(point: [f64; 3], normal: [f64; 3]) -> SolidEdit {
    SolidEdit::Clip { point, normal }
}

#[test]
fn a_move_splits_bent_faces_joins_flat_ones_and_welds() {
    let [up, down] = [1.5, -1.5].map(|y| shift(&[7], [0.0, y, 0.0]));
    assert_eq!(measures(std::slice::from_ref(&up)), (8, 7, 10.0));
    assert_eq!(measures(&[up, down]), (8, 6, 8.0));
    assert_eq!(measures(&[shift(&[6, 7], [0.0, -2.0, 0.0])]), (6, 5, 4.0));
}

#[test]
fn faces_are_pulled_out_pushed_in_and_inset() {
    assert_eq!(measures(&[raise(TOP, 1.0)]), (12, 10, 12.0));
    assert_eq!(measures(&[raise(TOP, -0.5)]), (8, 6, 6.0));
    assert_eq!(
        measures(&[inset(TOP, 0.5), raise(TOP, -1.0)]),
        (16, 14, 7.0)
    );
    // The rim beside the inset face is pushed in along the cube's side.
    assert_eq!(measures(&[inset(TOP, 0.5), raise(6, -1.0)]).2, 7.25);
    let (faces, by) = (vec![0, TOP], [1.0, 1.0, 0.0]);
    assert_eq!(measures(&[SolidEdit::Extrude { faces, by }]).2, 16.0);
}

#[test]
fn edges_and_vertices_are_bevelled() {
    assert_eq!(measures(&[bevel(&[[6, 7]], &[], 1.0)]), (10, 7, 7.0));
    assert_eq!(measures(&[bevel(&[[6, 7]], &[], 2.0)]), (6, 5, 4.0));
    assert_eq!(measures(&[bevel(&[], &[7], 1.0)]), (10, 7, 7.833));
    let cube = Polyhedron::cuboid([2.0; 3]);
    let all = Vec::from_iter(cube.faces().iter().flat_map(|face| edges(face)));
    assert_eq!(measures(&[bevel(&all, &[], 0.5)]), (24, 26, 5.667));
}

#[test]
fn a_clip_is_closed_also_around_a_hole() {
    let level = clip([0.0, 0.5, 0.0], [0.0, 3.0, 0.0]);
    assert_eq!(measures(std::slice::from_ref(&level)), (8, 6, 6.0));
    assert_eq!(measures(&[clip([0.0; 3], [1.0, 1.0, 0.0])]), (6, 5, 4.0));
    let cup = [inset(TOP, 0.5), raise(TOP, -1.0), level];
    assert_eq!(measures(&cup), (16, 12, 5.5));
}

#[test]
fn faces_keep_their_numbers_and_new_ones_inherit_a_style() {
    let mut styles = [FaceStyle::default(); 3];
    styles[2].material = Some(builtin::MATERIAL);
    let edited = edit_solid(&Polyhedron::cuboid([2.0; 3]), &styles, &inset(TOP, 0.5)).unwrap();
    let painted = (0..10).filter(|face| edited.styles[*face] == styles[2]);
    assert_eq!(Vec::from_iter(painted), [2, 6, 7, 8, 9]);
    assert_eq!(edited.faces, [0, 1, 2, 3, 4, 5].map(Some));
}

#[test]
fn a_refusal_names_its_cause() {
    for (edit, cause) in [
        (shift(&[8], [1.0; 3]), "no vertex 8"),
        (shift(&[], [1.0; 3]), "names no vertex"),
        (shift(&[0], [f64::NAN; 3]), "not NaN"),
        (shift(&[2, 3, 6, 7], [0.0, -3.0, 0.0]), "inside out"),
        (raise(6, 1.0), "no face 6"),
        (inset(TOP, 1.5), "wider than"),
        (inset(TOP, -1.0), "not -1"),
        (bevel(&[[0, 7]], &[], 0.5), "no edge from vertex 0"),
        (bevel(&[[6, 7]], &[], 2.5), "wider than"),
        (clip([0.0; 3], [0.0; 3]), "a normal"),
        (clip([1.0; 3], [1.0; 3]), "takes nothing"),
        (clip([1.0; 3], [-1.0; 3]), "leave nothing"),
    ] {
        let found = after(&[edit]).unwrap_err();
        assert!(found.contains(cause), "{found:?} lacks {cause:?}");
    }
}

/// A plain edit is small for the solid, and along the grid or a face's normal.
pub(crate) fn random_edit(shape: &Polyhedron, random: &mut Rng, is_plain: bool) -> SolidEdit {
    const ODD: [f64; 10] = [0.0, 1e-9, 1e-6, 2e-5, 1e-3, 1.0, 2.0, 4.0, 1e300, f64::NAN];
    let face = random.usize(..shape.faces().len());
    let ring = &shape.faces()[face];
    let edge = edges(ring).nth(random.usize(..ring.len())).unwrap();
    let faces = Vec::from_iter(
        [face as u32].into_iter().chain(
            (0..random.usize(..if is_plain { 1 } else { 3 }))
                .map(|_| random.u32(..shape.faces().len() as u32)),
        ),
    );
    let (kind, on_grid) = (random.u8(..7), is_plain || random.bool());
    let mut number = || match (on_grid, random.bool()) {
        (true, _) => f64::from(random.i8(-4..=4)) / if is_plain { 16.0 } else { 2.0 },
        (false, true) => ODD[random.usize(..ODD.len())] * f64::from(random.i8(-1..=1)),
        (false, false) => random.f64() * 4.0 - 2.0,
    };
    let [by, point] = [(); 2].map(|()| [(); 3].map(|()| number()));
    let width = if is_plain { 1.0 / 64.0 } else { by[0].abs() };
    let outward = area(&shape.corners(face)).normalize() / 8.0;
    let by_face = if is_plain { outward.into() } else { by };
    match kind {
        0 => shift(&edge[..1], by),
        1 => shift(ring, by_face),
        2 => SolidEdit::Extrude { faces, by: by_face },
        3 => SolidEdit::Inset { faces, width },
        4 => bevel(&[edge], &[], width),
        5 if is_plain => bevel(&[], &edge[..1], width),
        5 => bevel(&Vec::from_iter(edges(ring)), &edge[..1], width),
        _ if is_plain => clip(point, by),
        _ => clip(shape.vertex(edge[0]).into(), by),
    }
}

fn form_of(shape: &Polyhedron) -> BlockForm {
    BlockForm {
        solid: Some(shape.clone()),
        ..BlockForm::new(BlockShape::Box, [1.0; 3])
    }
}

#[track_caller]
fn assert_sound(old: &Polyhedron, edit: &SolidEdit, new: &Polyhedron, seed: u64) {
    let random = &mut Rng::with_seed(seed);
    assert_eq!(new.check(), Ok(()));
    let mesh = block::mesh(&form_of(new));
    assert_watertight(&mesh);
    let mut assert_fills = |shape: &Polyhedron, holds: &dyn Fn(DVec3) -> bool| {
        // Shells may overlap, which a volume counts twice.
        if shape.shells().len() == 1 {
            let (estimate, error) = estimate_volume(block::bounds(&form_of(new)), random, holds);
            let volume = volume(new);
            assert!(
                (volume - estimate).abs() <= error,
                "seed {seed}, {edit:?}: {volume} {estimate}"
            );
        }
    };
    let triangles = testing::triangles(&mesh);
    assert_fills(new, &|at| is_inside(&triangles, at));
    if let SolidEdit::Clip { point, normal } = *edit {
        let before = testing::triangles(&block::mesh(&form_of(old)));
        let is_behind = |at: DVec3| (at - DVec3::from(point)).dot(normal.into()) < 0.0;
        assert_fills(old, &|at| is_behind(at) && is_inside(&before, at));
    }
}

#[test]
fn random_edits_give_solids_or_refusals_and_most_plain_ones_are_taken() {
    use BlockShape::*;
    let shapes = [
        Box,
        Ramp,
        Stairs,
        Cylinder,
        Sphere,
        Cone,
        Roof,
        Doorway,
        Arch,
        SpiralStairs,
    ];
    let [mut plain, mut taken] = [0; 2];
    for seed in 0..80 {
        let (mut random, is_plain) = (Rng::with_seed(seed), seed % 20 < 10);
        let form = BlockForm::new(shapes[seed as usize % 10], [4.0, 2.0, 4.0]);
        let mut shape = block::polyhedron(&form);
        for _ in 0..if is_plain { 4 } else { 10 } {
            let edit = random_edit(&shape, &mut random, is_plain);
            let result = edit_solid(&shape, &[], &edit);
            assert_eq!(result, edit_solid(&shape, &[], &edit), "seed {seed}");
            plain += usize::from(is_plain);
            if let Ok(edited) = result {
                assert_sound(&shape, &edit, &edited.shape, seed);
                taken += usize::from(is_plain);
                shape = edited.shape;
            }
        }
    }
    assert!(taken * 10 > plain * 9, "{taken} of {plain}");
}
