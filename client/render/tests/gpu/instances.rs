//! The GPU's list of instances: its precision, its culling, and the patches that keep it current.

use glam::{DQuat, DVec3};
use jarvig_protocol::builtin;
use jarvig_protocol::components::{AlphaMode, Transform};
use jarvig_protocol::snapshot::{InstanceRecord, LightKind, Removal};
use jarvig_render::{Progress, Renderer};

use crate::harness::{CENTER, Harness};
use crate::picture::{Picture, assert_close};
use crate::reference::{LOWER, UPPER};
use crate::world::{BLACK, GREEN, RED, aimed, cube, facing, lit, plane, shape, sized, unlit};

/// Shadows, every kind of light and a probe, around `origin`.
fn still_life(origin: DVec3) -> Picture {
    let at = |x, y, z| (origin + DVec3::new(x, y, z)).to_array();
    let mut harness = Harness::new();
    harness.resize([160, 120]);
    let world = &mut harness.world;
    world.sky(UPPER, LOWER, 0.2);
    let ball = shape(builtin::SPHERE);
    for (mesh, metallic, pose) in [
        (plane(), 0.0, sized(at(0.0, 0.0, 0.0), 8.0)),
        (cube(), 0.0, sized(at(-0.75, 0.5, 0.0), 1.0)),
        (ball, 1.0, sized(at(0.75, 0.5, 0.25), 1.0)),
    ] {
        world.object(&mesh, lit([0.8, 0.6, 0.4], metallic, 0.3), pose);
    }
    let spot = LightKind::Spot {
        range: 0.0,
        inner_cone: 0.2,
        outer_cone: 0.5,
    };
    for (kind, intensity, x) in [
        (LightKind::Directional, 1.0, 2.0),
        (LightKind::Point { range: 8.0 }, 3.0, -2.0),
        (spot, 5.0, 0.5),
    ] {
        world.light(kind, intensity, aimed(at(x, 2.0, 1.0), at(0.0, 0.0, 0.0)));
    }
    world.probe(at(0.0, 1.5, 0.0), 8.0, 0);
    harness.look(at(0.5, 2.0, 3.5), at(0.0, 0.25, 0.0));
    let picture = harness.picture();
    let stats = harness.stats();
    assert_eq!((stats.instances_drawn, stats.probe_cubes), (3, 1));
    picture
}

#[test]
fn a_scene_gives_the_same_picture_at_the_origin_and_1e9_metres_away() {
    let near = still_life(DVec3::ZERO);
    assert!(near.center().min_element() > 0.02);
    // The second straddles cells, and the third is at the edge of the world.
    for origin in [
        DVec3::splat(1e9),
        DVec3::new(1e9 + 500.0, -1e9 - 500.5, 123_456_789.125),
        DVec3::splat(-999_999_999_990.0),
    ] {
        assert!(near.difference(&still_life(origin)) <= 1, "{origin}");
    }
}

#[test]
fn mirrored_instances_face_outward() {
    let mut harness = Harness::new();
    let pose = aimed([1.0, 2.0, 3.0], [0.0; 3]);
    harness.world.light(LightKind::Directional, 2.0, pose);
    harness.look([1.0, 1.5, 2.0], [0.0; 3]);
    let block = (harness.world).object(&cube(), lit([0.8; 3], 0.0, 0.6), Transform::default());
    let plain = harness.picture();
    assert!(plain.center().min_element() > 0.1);
    for scale in [[-1.0, 1.0, 1.0], [-1.0, -1.0, 1.0], [-1.0; 3]] {
        let pose = Transform {
            scale,
            ..Transform::default()
        };
        harness.world.place(block.frame, pose);
        assert!(plain.difference(&harness.picture()) <= 1, "{scale:?}");
    }
}

#[test]
fn normals_stay_square_to_a_stretched_surface() {
    let mut harness = Harness::new();
    let pose = aimed([1.0, 2.0, 3.0], [0.0; 3]);
    harness.world.light(LightKind::Directional, 1.5, pose);
    let slanted = facing(DVec3::new(0.25, 0.0, 1.0), [0.0, 0.0, -3.0], 1.0);
    let panel = (harness.world).object(&plane(), lit([0.8; 3], 0.0, 0.6), slanted);
    let expected = harness.center();

    // Stretching a slope of 1 fourfold gives the same slope.
    harness.world.remove(Removal::Instance(panel.object));
    let mut stretch = Transform::at([0.0, 0.0, -3.0]);
    stretch.scale[0] = 4.0;
    let parent = harness.world.frame(None, stretch);
    let steep = facing(DVec3::new(1.0, 0.0, 1.0), [0.0; 3], 1.0);
    let frame = harness.world.frame(Some(parent), steep);
    harness.world.instance(panel.mesh, frame);
    assert_close(harness.center(), expected);
}

#[test]
fn depth_has_no_far_limit_and_starts_at_a_tenth_of_a_metre() {
    let mut harness = Harness::new();
    let pose = |distance: f64| facing(DVec3::Z, [0.0, 0.0, -distance], distance);
    let front = harness.world.object(&plane(), unlit(RED), pose(1e6));
    harness
        .world
        .object(&plane(), unlit(GREEN), pose(1e6 + 2.0));
    assert_close(harness.center(), RED);
    for (distance, shown) in [(1e6 + 4.0, GREEN), (0.101, RED), (0.099, GREEN)] {
        harness.world.place(front.frame, pose(distance));
        assert_close(harness.center(), shown);
    }
}

#[test]
fn an_instance_whose_pose_overflows_is_not_drawn_until_it_recovers() {
    let mut harness = Harness::new();
    let mut inside_out = unlit(RED);
    inside_out.two_sided = true;
    let block = (harness.world).object(&cube(), inside_out, Transform::default());
    // Past an f32, and past an f64.
    for depth in [7, 60] {
        let mut frame = None;
        for _ in 0..depth {
            frame = Some(harness.world.frame(frame, sized([0.0; 3], 1e6)));
        }
        let frame = frame.unwrap();
        let giant = InstanceRecord {
            frame,
            ..block.clone()
        };
        harness.world.edit(|diff| diff.instances.push(giant));
        assert_close(harness.center(), BLACK);
        assert_eq!(
            (harness.stats().instances_drawn, harness.pick(CENTER)),
            (0, None)
        );

        harness.world.place(frame, sized([0.0; 3], 1e6));
        assert_close(harness.center(), RED);
    }
}

/// A thousand cubes in front of the camera, and a thousand behind it.
fn crowd(harness: &mut Harness) -> InstanceRecord {
    let first = (harness.world).object(&cube(), unlit(RED), sized([0.0, 0.0, -3.0], 1.0));
    for i in 1..2000 {
        let z = if i < 1000 { -100.0 } else { 100.0 };
        let position = [f64::from(i % 40), f64::from(i % 1000 / 40), z];
        let frame = harness.world.frame(None, Transform::at(position));
        harness.world.instance(first.mesh, frame);
    }
    first
}

#[test]
fn instances_of_one_mesh_share_a_draw_and_those_out_of_view_are_culled() {
    let mut harness = Harness::new();
    crowd(&mut harness);
    harness.picture();
    let stats = harness.stats();
    assert_eq!((stats.instances_drawn, stats.draw_calls), (1000, 1));
}

#[test]
fn a_still_scene_uploads_nothing_and_a_move_uploads_one_instance() {
    let mut harness = Harness::new();
    let first = crowd(&mut harness);
    let each = harness.prepare().instance_bytes_uploaded / 2000;
    assert!(each > 0);
    assert_close(harness.center(), RED);

    harness.look([0.0, 0.0, 1.0], [0.0; 3]);
    harness.draw();
    assert_eq!(harness.prepare(), Progress::default());

    harness
        .world
        .place(first.frame, sized([-9.0, 0.0, 5.0], 1.0));
    let progress = harness.prepare();
    assert!(progress.changed);
    assert_eq!(progress.instance_bytes_uploaded, each);
    assert_close(harness.draw().around([28, 36]), BLACK);

    harness.world.repaint(&first, unlit(GREEN));
    let progress = harness.prepare();
    assert!(progress.changed);
    assert_eq!(progress.instance_bytes_uploaded, 0);
}

#[test]
fn assets_are_shared_by_hash_and_released_with_their_last_user() {
    let mut harness = Harness::new();
    let twins = [RED, GREEN].map(|color| {
        let mut material = unlit(color);
        material.base_color_texture = harness.world.texels(&[[200; 4]]);
        harness
            .world
            .object(&cube(), material, Transform::default())
    });
    for (twin, left) in twins.iter().zip([1, 0]) {
        harness.picture();
        harness.world.remove(Removal::Instance(twin.object));
        harness.picture();
        let stats = harness.stats();
        assert_eq!((stats.meshes, stats.textures), (left, left));
    }
    assert_eq!(harness.world.blobs.served.get(), 2);
}

#[test]
fn a_renderer_patched_by_diffs_draws_what_a_new_one_draws_from_the_snapshot_alone() {
    let mut harness = Harness::new();
    harness.world.sky(UPPER, LOWER, 0.3);
    let pose = aimed([1.0, 2.0, 3.0], [0.0; 3]);
    harness.world.light(LightKind::Directional, 1.5, pose);
    let mut state = 1u64;
    let mut random = |below: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 33) as usize % below
    };
    let shapes = [cube(), shape(builtin::CYLINDER)];
    let mut objects: Vec<InstanceRecord> = Vec::new();
    for _ in 0..400 {
        let [x, y, z] = [(); 3].map(|()| random(1000) as f64 / 1000.0);
        let mut pose = Transform::at([x * 8.0 - 4.0, y * 8.0 - 4.0, -6.0 - z * 6.0]);
        pose.rotation = DQuat::from_scaled_axis(DVec3::new(y, z, x) * 3.0).to_array();
        pose.scale[0] = [1.0, -1.0][random(2)];
        let mut material = lit([x, y, z], 0.0, 0.6);
        if random(3) == 0 {
            (material.alpha_mode, material.base_color[3]) = (AlphaMode::Blend, 0.6);
        }
        let (world, chosen) = (&mut harness.world, random(objects.len().max(1)));
        match if objects.is_empty() { 0 } else { random(6) } {
            0 => objects.push(world.object(&shapes[random(2)], material, pose)),
            1 => {
                let frame = world.frame(None, pose);
                objects.push(world.instance(objects[chosen].mesh, frame));
            }
            2 => world.remove(Removal::Instance(objects.swap_remove(chosen).object)),
            3 => world.place(objects[chosen].frame, pose),
            4 => world.repaint(&objects[chosen], material),
            _ => {
                objects[chosen].overrides = vec![Some(world.material(material))];
                world.edit(|diff| diff.instances.push(objects[chosen].clone()));
            }
        }
        match random(60) {
            0 => drop(harness.picture()),
            1..30 => drop(harness.prepare()),
            _ => {}
        }
    }
    let (patched, drawn) = (harness.picture(), harness.stats().instances_drawn);
    assert!(drawn > 20);

    harness.renderer = Renderer::new(&harness.gpu);
    harness.resize(patched.size);
    assert_eq!(harness.picture().difference(&patched), 0);
    assert_eq!(harness.stats().instances_drawn, drawn);
}
