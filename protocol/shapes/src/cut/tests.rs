use fastrand::Rng;
use glam::{DQuat, Vec3};
use jarvig_schema::builtin;
use jarvig_schema::components::BlockShape::{self, *};

use super::*;
use crate::solid::edit_solid;
use crate::solid::tests::random_edit;
use crate::testing::{assert_watertight, estimate_volume, is_inside, triangles, volume};

const SHAPES: [BlockShape; 10] = [
    Box,
    Ramp,
    Stairs,
    Cylinder,
    Arch,
    Doorway,
    Roof,
    Cone,
    Sphere,
    SpiralStairs,
];

fn cutter(number: u128, shape: BlockShape, size: [f64; 3], frame: DAffine3) -> Cutter {
    Cutter {
        entity: EntityUuid::from_random_bits(number),
        form: BlockForm::new(shape, size),
        frame,
    }
}

fn at(position: [f64; 3]) -> DAffine3 {
    DAffine3::from_translation(position.into())
}

fn wall(cutters: Vec<Cutter>) -> Carving {
    let carving = Carving::new(BlockForm::new(Box, [6.0, 3.0, 0.3]), cutters);
    assert_watertight(carving.mesh());
    carving
}

#[test]
fn a_flush_doorway_leaves_no_skin_even_when_rounding_has_moved_it() {
    for error in [0.0, 1.2e-7, -1.2e-7] {
        let frame = at([0.1, -0.5 + error, error]) * DAffine3::from_rotation_y(error);
        let carving = wall(vec![cutter(1, Box, [1.0, 2.0, 0.3], frame)]);
        let area = triangles(carving.mesh())
            .into_iter()
            .map(|corners| area(&corners).length());
        assert!(
            (area.sum::<f64>() - (32.0 + 0.3 * 22.0)).abs() < 1e-4,
            "{error}"
        );
        assert!((volume(carving.mesh()) - 4.8).abs() < 1e-4, "{error}");
    }
}

#[test]
fn a_cutter_that_only_touches_takes_nothing_and_one_that_covers_takes_all() {
    let touching = wall(vec![cutter(1, Box, [1.0; 3], at([0.0, 0.0, 0.65]))]);
    assert_eq!(triangles(touching.mesh()).len(), 12);
    for size in [[6.0, 3.0, 0.3], [1000.0; 3]] {
        let covered = wall(vec![cutter(1, Box, size, DAffine3::IDENTITY)]);
        assert_eq!(triangles(covered.mesh()).len(), 0);
    }
}

#[test]
fn a_round_hole_is_smooth_and_faces_its_middle() {
    let upright = DAffine3::from_rotation_x(std::f64::consts::FRAC_PI_2);
    let carving = wall(vec![cutter(1, Cylinder, [1.0; 3], upright)]);
    let part = &carving.mesh().primitives[0];
    let inside = part
        .positions
        .iter()
        .zip(&part.normals)
        .filter(|(at, normal)| Vec3::from(**at).length() < 0.6 && normal[2].abs() < 0.5);
    let errors = inside.map(|(at, normal)| {
        (Vec3::from(*at).with_z(0.0).normalize() + Vec3::from(*normal)).length()
    });
    assert!(errors.reduce(f32::max).unwrap() < 1e-3);
}

#[test]
fn faces_in_one_plane_keep_their_own_materials_through_a_cut() {
    let cube = block::polyhedron(&BlockForm::new(Box, [2.0; 3]));
    let mut faces = cube.faces().to_vec();
    let top = (0..6)
        .find(|face| area(&cube.corners(*face)).y > 0.0)
        .unwrap();
    let [a, b, c, d] = faces.remove(top)[..] else {
        panic!()
    };
    faces.extend([vec![a, b, c], vec![a, c, d]]);
    let mut form = BlockForm::new(Box, [1.0; 3]);
    form.solid = jarvig_schema::solid::Polyhedron::new(cube.vertices().to_vec(), faces).ok();
    form.faces = vec![FaceStyle::default(); 7];
    form.faces[6].material = Some(builtin::MATERIAL);
    let carving = Carving::new(
        form,
        vec![cutter(1, Box, [1.0, 9.0, 1.0], DAffine3::IDENTITY)],
    );
    assert_watertight(carving.mesh());
    let painted = MeshData {
        primitives: carving.mesh().primitives[1..].to_vec(),
    };
    let covered: DVec3 = triangles(&painted)
        .iter()
        .map(|corners| area(corners))
        .sum();
    assert!(covered.abs_diff_eq(DVec3::Y * 1.5, 1e-5), "{covered}");
}

#[test]
fn as_many_cutters_as_the_limit_all_cut_and_one_more_is_left_out() {
    for (count, is_complete) in [(limits::CUTTERS, true), (limits::CUTTERS + 1, false)] {
        let hole = |i| {
            cutter(
                i as u128,
                Box,
                [0.1, 0.1, 1.0],
                at([
                    (i % 24) as f64 * 0.2 - 2.5,
                    (i / 24) as f64 * 0.2 - 1.2,
                    0.0,
                ]),
            )
        };
        let carving = wall((0..count).map(hole).collect());
        assert_eq!(carving.is_complete(), is_complete);
        assert!((volume(carving.mesh()) - (5.4 - limits::CUTTERS as f64 * 0.003)).abs() < 1e-4);
    }
}

#[test]
fn a_cut_that_is_too_intricate_leaves_the_block_whole() {
    let ball = |i| {
        cutter(
            i,
            Sphere,
            [2.0; 3],
            at([i as f64 * 0.01, 0.0, 0.0]) * DAffine3::from_rotation_x(i as f64),
        )
    };
    let carving = wall((0..200).map(ball).collect());
    assert_eq!(
        (carving.is_complete(), triangles(carving.mesh()).len()),
        (false, 12)
    );
}

/// Mostly on a coarse grid, so that faces are coplanar and edges touch.
fn any_operand(random: &mut Rng) -> (BlockForm, DAffine3) {
    let shape = if random.bool() {
        Box
    } else {
        SHAPES[random.usize(..SHAPES.len())]
    };
    let mut form = BlockForm::new(shape, [(); 3].map(|()| f64::from(random.u8(1..5)) / 2.0));
    if random.u8(..4) == 0 {
        let shape = block::polyhedron(&form);
        let edited = edit_solid(&shape, &[], &random_edit(&shape, random, true));
        (form.solid, form.size) = (Some(edited.map_or(shape, |it| it.shape)), [1.0; 3]);
    }
    let axis = DVec3::AXES[random.usize(..3)];
    let turn = match random.u8(..6) {
        0 => DQuat::from_axis_angle(
            axis,
            f64::from(random.u8(..8)) * std::f64::consts::FRAC_PI_4,
        ),
        1 => DQuat::from_scaled_axis(DVec3::from([(); 3].map(|()| random.f64() * 4.0))),
        2 => DQuat::from_axis_angle(axis, 10_f64.powi(-random.i32(3..10))),
        _ => DQuat::IDENTITY,
    };
    let scale = match random.u8(..10) {
        0 | 1 => DVec3::ONE - 2.0 * axis,
        2 => DVec3::splat(10_f64.powi(-random.i32(2..7))),
        3 => DVec3::ONE - axis * (1.0 - 1e-6),
        4 => DVec3::ONE + axis * 1e5,
        _ => DVec3::ONE,
    };
    let position = DVec3::from([(); 3].map(|()| f64::from(random.i8(-3..=3)) / 4.0));
    (
        form,
        DAffine3::from_scale_rotation_translation(scale, turn, position),
    )
}

/// Frames that all stand in the world.
struct Siblings(Vec<DAffine3>);

impl Hierarchy for Siblings {
    type Frame = usize;

    fn local(&self, frame: usize) -> Option<(Option<usize>, DAffine3)> {
        Some((None, self.0[frame]))
    }
}

#[test]
fn random_cuts_are_watertight_and_have_the_volume_that_sampling_finds_near_and_far() {
    let seeds = std::env::var("JARVIG_SEEDS").map_or(150, |count| count.parse().unwrap());
    let mut cut = 0;
    for seed in 0..seeds {
        let mut random = Rng::with_seed(seed);
        let mut operands =
            Vec::from_iter((0..random.usize(2..6)).map(|_| any_operand(&mut random)));
        operands[0].1 = DAffine3::IDENTITY;
        operands[1..]
            .iter_mut()
            .for_each(|(form, _)| form.is_cutter = true);
        let turn = DAffine3::from_rotation_y(if seed % 2 == 0 { 0.0 } else { random.f64() });
        let volumes = [0.0, 1e9].map(|far| {
            let tree = Siblings(
                operands
                    .iter()
                    .map(|(_, frame)| at([far, 0.1, -far]) * turn * *frame)
                    .collect(),
            );
            let entity = |i: usize| {
                (
                    i,
                    EntityUuid::from_random_bits(i as u128),
                    operands[i].0.clone(),
                    tree.0[i],
                )
            };
            let carving =
                carve_all(&tree, &Vec::from_iter((0..operands.len()).map(entity))).remove(&0);
            let carving =
                carving.unwrap_or_else(|| Carving::new(operands[0].0.clone(), Vec::new()));
            assert!(carving.is_complete(), "seed {seed}");
            assert_watertight(carving.mesh());
            volume(carving.mesh())
        });

        let shapes = Vec::from_iter(
            operands
                .iter()
                .map(|(form, frame)| (triangles(&block::mesh(form)), frame.inverse())),
        );
        let is_in = |i: usize, point| is_inside(&shapes[i].0, shapes[i].1.transform_point3(point));
        let (estimate, error) =
            estimate_volume(block::bounds(&operands[0].0), &mut random, |point| {
                is_in(0, point) && !(1..shapes.len()).any(|i| is_in(i, point))
            });
        assert!(
            (volumes[0] - estimate).abs() < error,
            "seed {seed}: {volumes:?}, {estimate}: {operands:?}"
        );
        assert!(
            (volumes[0] - volumes[1]).abs() < 1e-3,
            "seed {seed}: {volumes:?}"
        );
        cut += u64::from(volume(&block::mesh(&operands[0].0)) - estimate > error);
    }
    assert!(cut > seeds / 3, "only {cut} lost any volume");
}
