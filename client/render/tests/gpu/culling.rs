//! Culling changes no pixel: each test draws every frame with it and without.

use std::sync::Arc;

use glam::DVec3;
use jarvig_protocol::components::{AlphaMode, Material, Transform};
use jarvig_protocol::snapshot::{InstanceRecord, LightKind, Removal};
use jarvig_render::{
    Camera, FrameStats, Optimizations, Projection, Renderer, SceneOverrides, View,
};

use crate::field::{ball, strewn};
use crate::harness::Harness;
use crate::reference::{LOWER, UPPER};
use crate::world::{aimed, chalk, cube, lit, plane, sized, slot};

const SIZE: [u32; 2] = [150, 90];
const BALLS: u32 = 600;

/// A field of balls, with a wall across it and a fence full of holes.
struct Twins {
    harness: Harness,
    /// What draws without culling.
    other: (Renderer, View),
    balls: Vec<InstanceRecord>,
    wall: InstanceRecord,
    origin: DVec3,
}

impl Twins {
    fn new(origin: DVec3, draft: bool) -> Self {
        let mut harness = Harness::new();
        let world = &mut harness.world;
        let moved = |pose| shifted(pose, origin);
        world.sky(UPPER, LOWER, 0.3);
        world.light(
            LightKind::Directional,
            1.5,
            aimed([1.0, 1.2, 0.6], [0.0; 3]),
        );
        let lamp = moved(Transform::at([1.5, 3.0, 4.5]));
        world.light(LightKind::Point { range: 9.0 }, 20.0, lamp);
        world.object(&plane(), chalk(), moved(sized([0.0; 3], 300.0)));
        let wall = world.object(&cube(), chalk(), moved(wall_at(0.0)));
        let fence = Material {
            base_color_texture: world.texels(&[[255; 4], [0; 4], [0; 4], [255; 4]]),
            alpha_mode: AlphaMode::Mask,
            ..chalk()
        };
        world.object(&cube(), fence, moved(wall_at(24.0)));
        let paint = world.material(lit([0.8, 0.4, 0.2], 0.0, 0.5));
        let blob = world.blob(&ball(8).encode());
        let mesh = world.mesh(blob, vec![paint]);
        let poses = (0..BALLS).map(|i| strewn(i, [i as i32 % 20 - 10, 3 - i as i32 / 20]));
        let balls = world.scatter(mesh, poses.map(moved));

        let mut other = (
            Renderer::new(&harness.gpu),
            View::new(&harness.gpu, SIZE).unwrap(),
        );
        other.0.set_optimizations(Optimizations {
            culling: false,
            ..Optimizations::default()
        });
        harness.resize(SIZE);
        for view in [&mut harness.view, &mut other.1] {
            (view.draft, view.overlays.outlines) = (draft, true);
        }
        Self {
            harness,
            other,
            balls,
            wall,
            origin,
        }
    }

    fn swap(&mut self) {
        std::mem::swap(&mut self.harness.renderer, &mut self.other.0);
        std::mem::swap(&mut self.harness.view, &mut self.other.1);
    }

    fn look(&mut self, eye: [f64; 3], target: [f64; 3]) {
        let [eye, target] = [eye, target].map(|it| self.origin + DVec3::from(it));
        self.harness.camera = Camera::looking_at(eye, target);
    }

    fn place(&mut self, record: &InstanceRecord, pose: Transform) {
        (self.harness.world).place(record.frame, shifted(pose, self.origin));
    }

    /// Returns the figures of the frame with culling.
    #[track_caller]
    fn assert_alike(&mut self) -> FrameStats {
        let (culled, stats) = (self.harness.picture(), self.harness.stats());
        self.swap();
        let (whole, all) = (self.harness.picture(), self.harness.stats());
        self.swap();
        assert_eq!(culled.count_differing(&whole, 0), 0);
        assert!(all.instances_shaded == all.instances_drawn && all.instances_drawn >= BALLS / 2);
        assert!(stats.instances_shaded < all.instances_shaded);
        stats
    }
}

fn shifted(pose: Transform, origin: DVec3) -> Transform {
    Transform {
        position: (origin + DVec3::from(pose.position)).into(),
        ..pose
    }
}

/// Between two rows of balls.
fn wall_at(x: f64) -> Transform {
    Transform {
        scale: [20.0, 6.0, 0.2],
        ..Transform::at([x, 3.1, -1.5])
    }
}

#[test]
fn a_camera_that_walks_round_a_wall_and_jumps_sees_the_same() {
    for (origin, draft) in [(DVec3::ZERO, false), (DVec3::splat(1e9 + 490.0), true)] {
        let mut twins = Twins::new(origin, draft);
        twins.look([0.0, 1.7, 4.5], [0.0, 1.7, -9.0]);
        let behind = twins.assert_alike();
        assert!(
            behind.instances_shaded * 10 < behind.instances_drawn,
            "{behind:?}"
        );

        for x in [6.0, 11.0, 21.0] {
            twins.look([x, 1.7, 4.5], [x - 3.0, 1.7, -9.0]);
            let stats = twins.assert_alike();
            assert!(
                stats.instances_shaded > behind.instances_shaded,
                "{stats:?}"
            );
        }
        for (eye, target) in [
            ([1.5, 2.0, -95.0], [0.0; 3]),
            ([4.0, 40.0, -30.0], [0.0, 0.0, -31.0]),
            ([1.5, 1.5, -22.5], [9.0, 1.5, -20.0]),
        ] {
            twins.look(eye, target);
            twins.assert_alike();
        }
        // From here most balls fall between the samples.
        twins.look([300.0, 500.0, 200.0], [0.0; 3]);
        let far = twins.assert_alike();
        assert!(
            (1..far.instances_drawn / 2).contains(&far.instances_shaded),
            "{far:?}"
        );
    }
}

#[test]
fn things_that_move_come_and_go_are_seen_the_same_and_cast_the_same_shadows() {
    let mut twins = Twins::new(DVec3::ZERO, false);
    let (wall, balls) = (twins.wall.clone(), twins.balls.clone());
    twins.look([0.0, 4.0, 10.0], [0.0, 1.0, -9.0]);
    let before = twins.assert_alike();

    // Out of a chunk that was far behind the wall, and then a little further.
    for height in [3.5, 4.5] {
        twins.place(&balls[599], Transform::at([1.5, height, 1.5]));
        assert!(twins.assert_alike().shadow_maps_drawn > 0);
    }
    twins.place(&wall, wall_at(-14.0));
    assert!(twins.assert_alike().instances_shaded > before.instances_shaded * 2);

    twins.place(&wall, wall_at(0.0));
    twins
        .harness
        .world
        .remove(Removal::Instance(balls[599].object));
    (twins.harness.world).object(&ball(12), chalk(), sized([-1.5, 3.5, 1.5], 1.0));
    twins.assert_alike();

    let outlined = balls.iter().step_by(9).map(|it| (slot(it), [255, 0, 255]));
    let mut overrides = SceneOverrides {
        outlines: outlined.collect(),
        ..SceneOverrides::default()
    };
    for hidden in [None, Some(wall.entity), None] {
        overrides.hidden = Arc::new(hidden.into_iter().collect());
        twins.harness.renderer.set_overrides(&overrides);
        twins.other.0.set_overrides(&overrides);
        twins.assert_alike();
    }
}

#[test]
fn an_orthographic_camera_sees_the_same_and_the_same_is_picked() {
    let mut twins = Twins::new(DVec3::ZERO, false);
    let mut picked = std::collections::HashSet::new();
    for (eye, projection) in [
        ([0.0, 3.0, 9.0], Projection::Orthographic { height: 8.0 }),
        ([7.0, 5.0, 9.0], Projection::Orthographic { height: 20.0 }),
        ([0.0, 30.0, 0.0], Projection::Orthographic { height: 12.0 }),
        ([12.0, 2.0, 4.5], Projection::Perspective),
    ] {
        twins.look(eye, [0.0, 2.0, 0.0]);
        twins.harness.camera.projection = projection;
        twins.assert_alike();
        for pixel in (0..12).map(|i| [5 + i * 12, 38 + i * 2]) {
            let found = twins.harness.pick(pixel);
            twins.swap();
            assert_eq!(twins.harness.pick(pixel), found);
            twins.swap();
            picked.insert(found);
        }
    }
    assert!(picked.len() > 5, "{picked:?}");
}
