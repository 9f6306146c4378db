use std::f64::consts::FRAC_PI_2;
use std::num::NonZeroU32;

use glam::{DQuat, DVec3};
use jarvig_protocol::block::BlockForm;
use jarvig_protocol::components::{BlockShape, Transform};
use jarvig_protocol::play::{Heading, PAWN_RADIUS, Pawn, PawnInput, PawnPose};
use jarvig_protocol::snapshot::{
    FrameRecord, InstanceRecord, RenderSceneSnapshot, SnapshotDiff, TerrainRecord,
};
use jarvig_protocol::terrain::{Chunk, Heightfield, Heights};
use jarvig_protocol::{EntityUuid, SlotId};

use super::*;

const AHEAD: PawnInput = PawnInput {
    heading: Heading(0),
    forward: 127,
    right: 0,
    jump: false,
    run: false,
};

fn id<T: SlotId>(slot: usize) -> T {
    T::new(slot as u32, NonZeroU32::MIN)
}

#[derive(Default)]
struct Level(SnapshotDiff);

impl Level {
    /// With its top at 0.
    fn with_floor(at: DVec3) -> Self {
        let pose = Transform::at((at - DVec3::Y * 0.5).into());
        Self::default().with(BlockShape::Box, [200.0, 1.0, 200.0], pose)
    }

    fn instance(&mut self, local: Transform) -> InstanceRecord {
        let (frame, parent) = (id(self.0.frames.len()), None);
        self.0.frames.push(FrameRecord {
            id: frame,
            parent,
            local,
        });
        InstanceRecord {
            object: id(self.0.instances.len()),
            entity: EntityUuid::random(),
            frame,
            mesh: id(0),
            overrides: Vec::new(),
            cast_shadows: true,
            block: None,
            chunk: None,
        }
    }

    fn with(mut self, shape: BlockShape, size: [f64; 3], pose: Transform) -> Self {
        let (record, block) = (
            self.instance(pose),
            Some(Box::new(BlockForm::new(shape, size))),
        );
        self.0.instances.push(InstanceRecord { block, ..record });
        self
    }

    /// Its near end is at z = −2, and it stands on the floor.
    fn with_ahead(self, shape: BlockShape, size: [f64; 3]) -> Self {
        self.with(
            shape,
            size,
            Transform::at([0.0, size[1] / 2.0, -2.0 - size[2] / 2.0]),
        )
    }

    fn with_terrain(mut self, ground: Heightfield) -> Self {
        let record = self.instance(Transform::default());
        for chunk in Chunk::all(&ground) {
            let (object, chunk) = (id(self.0.instances.len()), Some(chunk.id()));
            self.0.instances.push(InstanceRecord {
                object,
                chunk,
                ..record.clone()
            });
        }
        let (entity, frame) = (record.entity, record.frame);
        self.0.terrains.push(TerrainRecord {
            entity,
            frame,
            ground,
        });
        self
    }

    fn collision_world(&self) -> CollisionWorld {
        let mut snapshot = RenderSceneSnapshot::new(0);
        snapshot.apply(self.0.clone()).unwrap();
        CollisionWorld::build(CollisionLayout::of(&snapshot), |_| None)
    }
}

struct Walk {
    collision_world: CollisionWorld,
    pawn: Pawn,
}

impl Walk {
    fn from(level: &Level, feet: DVec3) -> Self {
        let (mut collision_world, position, heading) =
            (level.collision_world(), feet.into(), Heading(0));
        let pawn = collision_world.place(PawnPose { position, heading });
        let mut walk = Self {
            collision_world,
            pawn,
        };
        walk.go(PawnInput::default(), 30);
        walk
    }

    /// Where its feet are after each tick.
    fn go(&mut self, input: PawnInput, ticks: usize) -> Vec<DVec3> {
        let step = |_| {
            self.collision_world.step(&mut self.pawn, input);
            self.feet()
        };
        (0..ticks).map(step).collect()
    }

    fn feet(&self) -> DVec3 {
        self.pawn.pose.position.into()
    }
}

#[test]
fn a_pawn_walks_at_an_even_pace_in_every_direction_and_far_from_the_origin() {
    for at in [DVec3::ZERO, DVec3::new(1e9, -1e9, 1e9)] {
        for eighth in 0..16 {
            let (heading, run) = (Heading(eighth * 4096 + 77), eighth % 2 == 0);
            let mut walk = Walk::from(&Level::with_floor(at), at);
            let speed = if run { RUNNING_SPEED } else { WALKING_SPEED };
            let stride = DQuat::from_rotation_y(heading.radians()) * DVec3::NEG_Z * speed / 60.0;
            for pair in walk
                .go(
                    PawnInput {
                        heading,
                        run,
                        ..AHEAD
                    },
                    300,
                )
                .windows(2)
            {
                assert!((pair[1] - pair[0]).abs_diff_eq(stride, 2e-3), "{pair:?}");
            }
            assert!(walk.pawn.is_grounded && (walk.feet() - at).y.abs() < 0.03);
        }
    }
}

#[test]
fn a_thin_wall_stops_a_running_pawn_which_slides_along_it() {
    let level = Level::with_floor(DVec3::ZERO).with_ahead(BlockShape::Box, [90.0, 3.0, 0.05]);
    let mut walk = Walk::from(&level, DVec3::ZERO);
    walk.go(PawnInput { run: true, ..AHEAD }, 120);
    assert!(
        (walk.feet().z + 2.0 - PAWN_RADIUS).abs() < 0.03,
        "{}",
        walk.feet()
    );
    let path = walk.go(
        PawnInput {
            right: 127,
            ..AHEAD
        },
        120,
    );
    assert!(
        path.iter()
            .all(|it| it.z > -2.0 + PAWN_RADIUS - 0.01 && it.y < 0.03)
    );
    assert!(
        walk.feet().x > 5.0 && walk.pawn.is_grounded,
        "{:?}",
        walk.pawn
    );
}

#[test]
fn stairs_and_gentle_ramps_are_climbed_and_walked_down_and_steep_ones_are_not() {
    use BlockShape::{Box, Ramp, Stairs};
    for (shape, size, is_climbed) in [
        (Stairs, [3.0, 3.0, 5.0], true),
        (Stairs, [3.0, 2.0, 3.0], true),
        (Ramp, [3.0, 3.0, 4.0], true),
        (Box, [3.0, 0.05, 4.0], true),
        (Box, [3.0, 0.3, 4.0], true),
        (Box, [3.0, 0.34, 4.0], true),
        (Ramp, [3.0, 4.0, 2.0], false),
        (Box, [3.0, 0.4, 4.0], false),
    ] {
        let landing = Transform::at([0.0, size[1] / 2.0, -52.0 - size[2]]);
        let level = (Level::with_floor(DVec3::ZERO).with_ahead(shape, size)).with(
            Box,
            [3.0, size[1], 100.0],
            landing,
        );
        for run in [false, true] {
            let mut walk = Walk::from(&level, DVec3::ZERO);
            walk.go(PawnInput { run, ..AHEAD }, 210);
            let height = if is_climbed { size[1] } else { 0.0 };
            assert!(
                (walk.feet().y - height).abs() < 0.06,
                "{shape:?} {size:?}: {}",
                walk.feet()
            );
            walk.go(
                PawnInput {
                    run,
                    forward: -127,
                    ..AHEAD
                },
                240,
            );
            assert!(
                walk.feet().y < 0.03 && walk.feet().z > 0.0,
                "{shape:?}: {}",
                walk.feet()
            );
        }
    }
}

#[test]
fn a_jump_is_a_metre_high_and_a_ceiling_ends_it() {
    let jump = PawnInput {
        jump: true,
        ..PawnInput::default()
    };
    let ceiling = Transform::at([0.0, 2.7, 0.0]);
    let low = Level::with_floor(DVec3::ZERO).with(BlockShape::Box, [5.0, 1.0, 5.0], ceiling);
    for (level, height) in [(Level::with_floor(DVec3::ZERO), 1.14), (low, 0.39)] {
        let mut walk = Walk::from(&level, DVec3::ZERO);
        let path = [walk.go(jump, 10), walk.go(PawnInput::default(), 40)].concat();
        let top = path.iter().map(|it| it.y).fold(0.0, f64::max);
        assert!((top - height).abs() < 0.03, "{top}");
        assert!(walk.pawn.is_grounded && walk.feet().y < 0.05);
    }
}

#[test]
fn a_pawn_that_is_placed_in_the_ground_stands_on_it_and_a_long_fall_goes_through_nothing() {
    let level = Level::default().with(BlockShape::Box, [9.0, 0.05, 9.0], Transform::default());
    for height in [-0.9, 0.0, 400.0] {
        let mut walk = Walk::from(&level, DVec3::Y * height);
        walk.go(PawnInput::default(), 700);
        assert!(
            walk.pawn.is_grounded && (0.02..0.07).contains(&walk.feet().y),
            "{:?}",
            walk.pawn
        );
    }
}

#[test]
fn a_pawn_between_two_steep_slopes_can_jump_out() {
    let side = |x: f64| Transform {
        rotation: DQuat::from_rotation_y(-FRAC_PI_2 * x).to_array(),
        ..Transform::at([x, 2.0, 0.0])
    };
    let size = [9.0, 4.0, 2.0];
    let level = (Level::default().with(BlockShape::Ramp, size, side(1.0))).with(
        BlockShape::Ramp,
        size,
        side(-1.0),
    );
    let mut walk = Walk::from(&level, DVec3::new(0.5, 4.0, 0.0));
    walk.go(PawnInput::default(), 120);
    assert!(
        walk.pawn.is_grounded && walk.feet().y < 0.5,
        "{:?}",
        walk.pawn
    );
}

#[test]
fn a_pawn_follows_a_terrain_across_its_chunks() {
    let height = |x: i32, z: i32| (f64::from(z) / 9.0).sin() * 4.0 + (f64::from(x) / 5.0).cos();
    let hills = Heights::from_fn(128, height);
    for heights in [hills, Heights::default()] {
        let ground = Heightfield {
            size: 256.0,
            heights,
            ..Heightfield::default()
        };
        let start = DVec3::new(10.0, ground.height_at([10.0, 70.0]), 70.0);
        let mut walk = Walk::from(&Level::default().with_terrain(ground.clone()), start);
        for feet in walk.go(
            PawnInput {
                right: -30,
                run: true,
                ..AHEAD
            },
            1200,
        ) {
            let above = feet.y - ground.height_at([feet.x, feet.z]);
            assert!((0.0..0.15).contains(&above), "{above} at {feet}");
        }
        assert!(walk.feet().z < -64.0, "{}", walk.feet());
    }
}

#[test]
fn a_pawn_falls_through_a_hole_in_a_terrain() {
    let lowest = |holes| {
        let ground = Heightfield {
            holes,
            ..Heightfield::default()
        };
        let mut walk = Walk::from(&Level::default().with_terrain(ground), DVec3::Z * 5.0);
        let heights = walk.go(AHEAD, 120).into_iter().map(|feet| feet.y);
        heights.fold(0.0, f64::min)
    };
    assert!(lowest(Heights::from_fn(3, |_, _| 0.499)) > -0.01);
    assert!(lowest(Heights::from_fn(3, |_, _| 0.5)) < -1.0);
}

#[test]
fn many_solids_in_one_place_and_poses_that_overflow_do_no_harm() {
    let mut level = Level::with_floor(DVec3::ZERO);
    for _ in 0..20_000 {
        level = level.with(BlockShape::Box, [1.0; 3], Transform::at([50.0, 0.0, 50.0]));
    }
    for scale in [[1e300; 3], [1e-300; 3], [f64::NAN; 3], [1e-6, 1e6, 0.0]] {
        level = level.with(
            BlockShape::Box,
            [1.0; 3],
            Transform {
                scale,
                ..Transform::at([1.0; 3])
            },
        );
    }
    let mut walk = Walk::from(&level, DVec3::ZERO);
    walk.go(AHEAD, 60);
    assert!(walk.feet().abs_diff_eq(DVec3::NEG_Z * WALKING_SPEED, 0.05));
}

#[test]
fn a_prediction_is_exact_until_the_server_differs_and_then_starts_from_there() {
    let level = Level::with_floor(DVec3::ZERO).with_ahead(BlockShape::Stairs, [3.0, 3.0, 5.0]);
    let mut server = Walk::from(&level, DVec3::ZERO);
    let mut prediction = Prediction::new(level.collision_world(), server.pawn);
    let mut expected = Vec::new();
    for tick in 0..100 {
        prediction.step(AHEAD);
        expected.push(prediction.pawn());
        if tick >= 6 {
            server.go(AHEAD, 1);
            server.pawn.inputs += 1;
            assert_eq!(server.pawn, expected[tick - 6]);
            prediction.reconcile(server.pawn);
            assert_eq!(prediction.pawn(), expected[tick]);
        }
    }
    server.pawn.pose.position = [20.0, 0.01, 0.0];
    prediction.reconcile(server.pawn);
    server.go(AHEAD, 6);
    assert_eq!(
        prediction.pawn(),
        Pawn {
            inputs: 100,
            ..server.pawn
        }
    );
}

#[test]
fn a_dense_ornament_takes_nothing_from_the_floor_or_from_itself() {
    let pillar = |level: Level, number: i32| {
        let at = [
            f64::from(number % 70) * 0.01 - 0.35,
            1.0,
            f64::from(number / 70) * -0.01 - 2.0,
        ];
        level.with(BlockShape::Cylinder, [0.05, 2.0, 0.05], Transform::at(at))
    };
    let floor = |level: Level| {
        level.with(
            BlockShape::Box,
            [200.0, 1.0, 200.0],
            Transform::at([0.0, -0.5, 0.0]),
        )
    };
    // Whichever of the two is found first.
    for level in [
        floor((0..4900).fold(Level::default(), pillar)),
        (0..4900).fold(floor(Level::default()), pillar),
    ] {
        let mut walk = Walk::from(&level, DVec3::NEG_Z);
        walk.go(AHEAD, 40);
        let feet = walk.feet();
        assert!(
            feet.y.abs() < 0.05 && (-1.8..-1.6).contains(&feet.z),
            "{feet}"
        );
    }
}
