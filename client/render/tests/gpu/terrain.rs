//! Terrains, and pawns on them.

use glam::{DAffine3, DQuat, DVec3};
use jarvig_protocol::components::{Material, Transform};
use jarvig_protocol::snapshot::{InstanceRecord, LightKind, TerrainChange, TerrainRecord};
use jarvig_protocol::terrain::{Chunk, Heightfield, Heights, Paint, PaintStroke};
use jarvig_protocol::{Command, EntityUuid};
use jarvig_render::{Optimizations, SceneOverrides};

use crate::harness::{CENTER, Harness};
use crate::world::{RED, World, aimed, chalk, cube, unlit};

fn ground(size: f64, heights: Heights) -> Heightfield {
    Heightfield {
        size,
        heights,
        ..Heightfield::default()
    }
}

impl World {
    /// As the server streams one.
    fn terrain(
        &mut self,
        size: f64,
        heights: Heights,
        surface: Material,
        pose: Transform,
    ) -> EntityUuid {
        let mut first = self.object(&cube(), Material::default(), pose);
        first.overrides = vec![Some(self.material(surface))];
        let ground = ground(size, heights);
        let mut objects = std::iter::once(first.object).chain(std::iter::repeat_with(|| self.id()));
        let chunks =
            (Chunk::all(&ground).zip(&mut objects)).map(|(chunk, object)| InstanceRecord {
                object,
                chunk: Some(chunk.id()),
                ..first.clone()
            });
        let (chunks, entity, frame) = (chunks.collect(), first.entity, first.frame);
        self.edit(|diff| {
            diff.instances = chunks;
            diff.terrains.push(TerrainRecord {
                entity,
                frame,
                ground,
            });
        });
        entity
    }
}

/// 12 m high, around x = 0 and z = 0, where four chunks meet.
fn hill() -> Heights {
    Heights::from_fn(16, |x, z| (12.0 - f64::from(x).hypot(z.into())).max(0.0))
}

#[test]
fn levels_of_detail_save_triangles_and_no_sky_shows_between_them() {
    let mut harness = Harness::new();
    harness.resize([320, 180]);
    harness.world.sky([1.0; 3], [1.0; 3], 1.0);
    // Rough, smooth and level chunks lie side by side, far from the origin and turned.
    let height = |x: i32, z: i32| match (x.div_euclid(100) + z.div_euclid(100)).rem_euclid(3) {
        0 => (f64::from(x) / 3.0).sin() * (f64::from(z) / 2.0).cos(),
        1 => (f64::from(x) / 30.0).sin() * 2.0,
        _ => 0.0,
    };
    let pose = Transform {
        rotation: DQuat::from_rotation_y(0.4).to_array(),
        ..Transform::at([1e9, 0.0, 0.0])
    };
    let heights = Heights::from_fn(150, height);
    harness
        .world
        .terrain(1024.0, heights, unlit([0.0, 0.0, 0.0]), pose);
    for step in 0..6 {
        let x = 1e9 + f64::from(step) * 17.3;
        harness.look([x, 90.0, 150.0], [x - 10.0, 0.0, 70.0]);
        let picture = harness.picture();
        let brightest = picture.pixels().map(|it| picture.bytes(it)[0]).max();
        assert!(brightest <= Some(2), "{brightest:?} in view {step}");
    }
    let fewer = harness.stats().triangles_shaded;
    harness.renderer.set_optimizations(Optimizations {
        levels: false,
        ..Optimizations::default()
    });
    harness.picture();
    assert!(
        fewer * 4 < harness.stats().triangles_shaded * 3,
        "{fewer} of {:?}",
        harness.stats()
    );
}

#[test]
fn a_stroke_is_picked_and_casts_its_shadow_and_so_does_a_preview_of_one() {
    let mut harness = Harness::new();
    let entity = (harness.world).terrain(512.0, Heights::default(), chalk(), Transform::default());
    harness.world.light(
        LightKind::Directional,
        2.0,
        aimed([-3.0, 1.0, 0.0], [0.0; 3]),
    );
    let is_shaded = |harness: &mut Harness| {
        harness.look([20.0, 10.0, 0.1], [20.0, 0.0, 0.0]);
        let radiance = harness.center().x;
        assert!(!(0.01..0.1).contains(&radiance), "{radiance}");
        radiance < 0.01
    };
    assert!(!is_shaded(&mut harness));
    harness
        .world
        .snapshot
        .preview_terrains([(entity, ground(512.0, hill()))]);
    assert!(is_shaded(&mut harness));
    harness.world.snapshot.preview_terrains([]);
    assert!(!is_shaded(&mut harness));

    let pick = |harness: &mut Harness| {
        harness.look([0.0, 6.0, 40.0], [0.0, 6.5, 0.0]);
        harness.pick(CENTER)
    };
    assert_eq!(pick(&mut harness), None);
    let change = TerrainChange {
        entity,
        difference: ground(512.0, hill()),
    };
    harness.world.edit(|diff| diff.terrain_changes.push(change));
    assert_eq!(pick(&mut harness), Some(entity));
    assert!(is_shaded(&mut harness));
}

#[test]
fn a_stroke_costs_the_chunks_that_it_touches_and_leaves_no_mesh_behind() {
    let mut harness = Harness::new();
    let entity =
        (harness.world).terrain(2048.0, Heights::default(), unlit(RED), Transform::default());
    harness.picture();
    for _ in 0..20 {
        let change = TerrainChange {
            entity,
            difference: ground(2048.0, hill()),
        };
        harness.world.edit(|diff| diff.terrain_changes.push(change));
        assert_eq!(harness.prepare().instance_bytes_uploaded, 4 * 64);
    }
    harness.draw();
    assert_eq!(harness.stats().meshes, 32 * 32);
}

#[test]
fn a_pawn_is_drawn_in_its_colour_behind_what_is_before_it_and_is_not_picked() {
    let mut harness = Harness::new();
    harness.world.sky([1.0; 3], [1.0; 3], 0.5);
    harness.look([0.0, 1.0, 3.0], [0.0, 1.0, 0.0]);
    let sky = harness.picture();
    let show = |harness: &mut Harness, x: Option<f64>| {
        let pawns =
            Vec::from_iter(x.map(|x| (DAffine3::from_translation(DVec3::X * x), [0, 255, 0])));
        harness.renderer.set_overrides(&SceneOverrides {
            pawns,
            ..SceneOverrides::default()
        });
        harness.picture()
    };
    let seen = show(&mut harness, Some(0.0)).center();
    assert!(seen.y > 0.3 && seen.x < 0.05, "{seen}");
    assert_eq!(harness.pick(CENTER), None);
    assert!(show(&mut harness, Some(1.0)).center().x > 0.4);
    assert!(show(&mut harness, None) == sky);

    (harness.world).object(&cube(), unlit(RED), Transform::at([0.0, 1.0, 1.0]));
    assert!(show(&mut harness, Some(0.0)).center().y < 0.01);
}

#[test]
fn layers_blend_over_level_ground_near_and_far_and_a_hole_shows_and_picks_what_is_below() {
    let mut harness = Harness::new();
    let world = &mut harness.world;
    let target = world.terrain(512.0, Heights::default(), unlit(RED), Transform::default());
    let [green, blue] = [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|colour| {
        let id = world.material(unlit(colour));
        Paint::Material(world.snapshot.material(id).unwrap().asset)
    });
    let mut painted = ground(512.0, Heights::default());
    // So that the two get the last slots.
    painted.paint[..6].fill(hill());
    for (paint, strength, x) in [
        (green, 1.0, 20.0),
        (green, 1.0, 90.0),
        (blue, 0.25, 90.0),
        (Paint::Hole, 1.0, 40.0),
    ] {
        let stroke = Box::new(PaintStroke {
            radius: 6.0,
            strength,
            dabs: vec![[x, 20.0]],
            ..PaintStroke::everywhere(paint)
        });
        painted = painted.after(&Command::Paint { target, stroke }).unwrap();
    }
    let change = TerrainChange {
        entity: target,
        difference: painted,
    };
    world.edit(|diff| diff.terrain_changes.push(change));
    for (x, height, expected) in [
        (8.0, 10.0, RED),
        (20.0, 10.0, [0.0, 1.0, 0.0]),
        (40.0, 10.0, [0.0; 3]),
        (90.0, 10.0, [0.0, 0.75, 0.25]),
        (90.0, 60.0, [0.0, 0.75, 0.25]),
    ] {
        harness.look([x, height, 20.1], [x, 0.0, 20.0]);
        let seen = harness.center();
        assert!(seen.abs_diff_eq(expected.into(), 0.03), "{seen} at {x}");
        assert_eq!(harness.pick(CENTER), (x != 40.0).then_some(target));
    }
}
