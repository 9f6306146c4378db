//! Terrains, and pawns on them.

use glam::{DAffine3, DQuat, DVec3};
use jarvig_protocol::EntityUuid;
use jarvig_protocol::components::{Material, Transform};
use jarvig_protocol::snapshot::{InstanceRecord, LightKind, TerrainChange, TerrainRecord};
use jarvig_protocol::terrain::{Chunk, Ground, Heights};
use jarvig_render::{Savings, Staging};

use crate::stage::{CENTER, Stage};
use crate::world::{RED, World, aimed, chalk, cube, unlit};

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
        let ground = Ground {
            size,
            spacing: 1.0,
            heights,
        };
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
    let mut stage = Stage::new();
    stage.resize([320, 180]);
    stage.world.sky([1.0; 3], [1.0; 3], 1.0);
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
    stage
        .world
        .terrain(1024.0, heights, unlit([0.0, 0.0, 0.0]), pose);
    for step in 0..6 {
        let x = 1e9 + f64::from(step) * 17.3;
        stage.look([x, 90.0, 150.0], [x - 10.0, 0.0, 70.0]);
        let picture = stage.picture();
        let brightest = picture.pixels().map(|it| picture.bytes(it)[0]).max();
        assert!(brightest <= Some(2), "{brightest:?} in view {step}");
    }
    let fewer = stage.stats().triangles_shaded;
    stage.renderer.set_savings(Savings {
        levels: false,
        ..Savings::default()
    });
    stage.picture();
    assert!(
        fewer * 4 < stage.stats().triangles_shaded * 3,
        "{fewer} of {:?}",
        stage.stats()
    );
}

#[test]
fn a_stroke_is_picked_and_casts_its_shadow_and_so_does_a_preview_of_one() {
    let mut stage = Stage::new();
    let entity = (stage.world).terrain(512.0, Heights::default(), chalk(), Transform::default());
    stage.world.light(
        LightKind::Directional,
        2.0,
        aimed([-3.0, 1.0, 0.0], [0.0; 3]),
    );
    let is_shaded = |stage: &mut Stage| {
        stage.look([20.0, 10.0, 0.1], [20.0, 0.0, 0.0]);
        let radiance = stage.center().x;
        assert!(!(0.01..0.1).contains(&radiance), "{radiance}");
        radiance < 0.01
    };
    assert!(!is_shaded(&mut stage));
    stage.world.snapshot.preview_heights([(entity, hill())]);
    assert!(is_shaded(&mut stage));
    stage.world.snapshot.preview_heights([]);
    assert!(!is_shaded(&mut stage));

    let pick = |stage: &mut Stage| {
        stage.look([0.0, 6.0, 40.0], [0.0, 6.5, 0.0]);
        stage.pick(CENTER)
    };
    assert_eq!(pick(&mut stage), None);
    let change = TerrainChange {
        entity,
        size: 512.0,
        spacing: 1.0,
        rise: hill(),
    };
    stage.world.edit(|diff| diff.terrain_changes.push(change));
    assert_eq!(pick(&mut stage), Some(entity));
    assert!(is_shaded(&mut stage));
}

#[test]
fn a_stroke_costs_the_chunks_that_it_touches_and_leaves_no_mesh_behind() {
    let mut stage = Stage::new();
    let entity =
        (stage.world).terrain(2048.0, Heights::default(), unlit(RED), Transform::default());
    stage.picture();
    for _ in 0..20 {
        let change = TerrainChange {
            entity,
            size: 2048.0,
            spacing: 1.0,
            rise: hill(),
        };
        stage.world.edit(|diff| diff.terrain_changes.push(change));
        assert_eq!(stage.prepare().instance_bytes_uploaded, 4 * 64);
    }
    stage.draw();
    assert_eq!(stage.stats().meshes, 32 * 32);
}

#[test]
fn a_figure_is_drawn_in_its_colour_behind_what_is_before_it_and_is_not_picked() {
    let mut stage = Stage::new();
    stage.world.sky([1.0; 3], [1.0; 3], 0.5);
    stage.look([0.0, 1.0, 3.0], [0.0, 1.0, 0.0]);
    let sky = stage.picture();
    let show = |stage: &mut Stage, x: Option<f64>| {
        let figures =
            Vec::from_iter(x.map(|x| (DAffine3::from_translation(DVec3::X * x), [0, 255, 0])));
        stage.renderer.stage(&Staging {
            figures,
            ..Staging::default()
        });
        stage.picture()
    };
    let seen = show(&mut stage, Some(0.0)).center();
    assert!(seen.y > 0.3 && seen.x < 0.05, "{seen}");
    assert_eq!(stage.pick(CENTER), None);
    assert!(show(&mut stage, Some(1.0)).center().x > 0.4);
    assert!(show(&mut stage, None) == sky);

    (stage.world).object(&cube(), unlit(RED), Transform::at([0.0, 1.0, 1.0]));
    assert!(show(&mut stage, Some(0.0)).center().y < 0.01);
}
