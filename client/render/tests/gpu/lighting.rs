//! Lights, the hemisphere and the way from radiance to bytes.

use glam::DVec3;
use jarvig_protocol::components::{Environment, Material, Transform};
use jarvig_protocol::snapshot::{LightKind, Removal};
use jarvig_protocol::{ComponentList, SlotId};
use jarvig_render::View;

use crate::harness::{CENTER, Harness};
use crate::picture::{assert_close, mean_around};
use crate::reference::{LOWER, Spot, UPPER, hemisphere};
use crate::world::{BLACK, aimed, facing, lit, plane, sized, unlit};

const CLAY: [f64; 3] = [0.8, 0.6, 0.4];
const LAMP: LightKind = LightKind::Point { range: 0.0 };

/// Compares 25 places on the plane y = 0 with what the world's lights should make of them.
#[track_caller]
fn assert_ground_is_lit_as_computed(harness: &mut Harness, material: &Material) {
    let picture = harness.picture();
    let expected = |pixel| {
        let spot = Spot {
            material,
            position: harness.ground(pixel),
            normal: DVec3::Y,
            to_eye: -harness.ray(pixel),
        };
        let lights = harness.world.snapshot.lights();
        lights.map(|(light, pose)| spot.lit_by(light, pose)).sum()
    };
    assert!(mean_around(CENTER, expected).min_element() > 0.02);
    for i in 0..25 {
        let pixel = [8 + i % 5 * 12, 8 + i / 5 * 12];
        assert_close(picture.around(pixel), mean_around(pixel, expected));
    }
}

fn assert_light_matches_the_formulas(kind: LightKind, intensity: f64) {
    let mut harness = Harness::new();
    harness.look([0.0, 3.0, 1.5], [0.0; 3]);
    let pose = Transform {
        scale: [2.0, 3.0, 0.5],
        ..aimed([1.0, 2.5, -0.5], [0.0; 3])
    };
    harness.world.light(kind, intensity, pose);
    let ground = (harness.world).object(&plane(), unlit(BLACK), sized([0.0; 3], 20.0));
    for (metallic, roughness) in [(0.0, 1.0), (0.0, 0.4), (1.0, 0.6), (0.5, 0.7)] {
        let material = lit(CLAY, metallic, roughness);
        harness.world.repaint(&ground, material.clone());
        assert_ground_is_lit_as_computed(&mut harness, &material);
    }
}

#[test]
fn a_plane_under_a_directional_light_is_within_three_percent_of_the_formulas() {
    assert_light_matches_the_formulas(LightKind::Directional, 1.0);
}

#[test]
fn a_plane_under_a_point_light_is_within_three_percent_of_the_formulas() {
    assert_light_matches_the_formulas(LAMP, 6.0);
    assert_light_matches_the_formulas(LightKind::Point { range: 3.6 }, 8.0);
}

#[test]
fn a_plane_under_a_spot_light_is_within_three_percent_of_the_formulas() {
    let kind = LightKind::Spot {
        range: 5.0,
        inner_cone: 0.2,
        outer_cone: 0.6,
    };
    assert_light_matches_the_formulas(kind, 7.0);
}

#[test]
fn hundreds_of_lights_all_shine() {
    let mut harness = Harness::new();
    harness.look([0.0, 3.0, 1.5], [0.0; 3]);
    let material = lit(CLAY, 0.0, 1.0);
    (harness.world).object(&plane(), material.clone(), sized([0.0; 3], 20.0));
    for i in 0..300 {
        let position = [
            f64::from(i % 20) * 0.3 - 3.0,
            1.0,
            f64::from(i / 20) * 0.3 - 3.0,
        ];
        let kind = LightKind::Point { range: 2.0 };
        harness.world.light(kind, 0.03, Transform::at(position));
    }
    // More than have shadow maps.
    for i in 0..6 {
        let pose = aimed([f64::from(i), 4.0, 1.0], [0.0; 3]);
        harness.world.light(LightKind::Directional, 0.1, pose);
    }
    assert_ground_is_lit_as_computed(&mut harness, &material);
}

#[test]
fn the_picture_follows_the_snapshot_when_a_light_moves_or_goes() {
    let mut harness = Harness::new();
    harness.look([0.0, 3.0, 1.5], [0.0; 3]);
    let material = lit(CLAY, 0.0, 1.0);
    (harness.world).object(&plane(), material.clone(), sized([0.0; 3], 20.0));
    let light = harness
        .world
        .light(LAMP, 4.0, Transform::at([1.0, 2.0, 0.0]));
    harness.picture();

    (harness.world).place(light.frame, Transform::at([-1.0, 3.0, 0.0]));
    assert!(harness.prepare().changed);
    assert_ground_is_lit_as_computed(&mut harness, &material);

    harness
        .world
        .remove(Removal::Component(ComponentList::Lights, light.id.cast()));
    assert!(harness.prepare().changed);
    assert_close(harness.draw().center(), BLACK);
}

#[test]
fn the_environment_is_the_sky_and_a_disabled_one_is_black() {
    let mut harness = Harness::new();
    harness.resize([97, 41]);
    harness.world.sky(UPPER, LOWER, 0.5);
    for target in [[0.0, 0.0, -1.0], [0.0, 1.0, 0.0], [1.0, -2.0, 1.0]] {
        harness.look([0.0; 3], target);
        let picture = harness.picture();
        for pixel in [[1, 1], [48, 20], [48, 39], [95, 30]] {
            assert_close(picture.around(pixel), hemisphere(0.5, harness.ray(pixel)));
        }
    }
    let disabled = Environment {
        enabled: false,
        ..Environment::default()
    };
    harness.world.edit(|diff| diff.environment = Some(disabled));
    let rgba = harness.picture().rgba;
    assert!(rgba.chunks(4).all(|pixel| pixel == [0, 0, 0, 255]));
}

#[test]
fn the_environment_lights_surfaces_as_a_hemisphere() {
    let mut harness = Harness::new();
    harness.world.sky(UPPER, LOWER, 0.7);
    let panel = (harness.world).object(&plane(), unlit(BLACK), Transform::default());
    for normal in [DVec3::Y, DVec3::NEG_Y, DVec3::X, DVec3::new(0.0, 0.6, 0.8)] {
        let to_eye = (normal + DVec3::new(0.1, 0.1, 0.2)).normalize();
        harness.look((to_eye * 3.0).into(), [0.0; 3]);
        (harness.world).place(panel.frame, facing(normal, [0.0; 3], 2.0));
        for (metallic, roughness) in [(0.0, 1.0), (0.0, 0.5), (1.0, 0.35)] {
            let spot = Spot {
                material: &lit(CLAY, metallic, roughness),
                position: DVec3::ZERO,
                normal,
                to_eye,
            };
            harness.world.repaint(&panel, spot.material.clone());
            let expected = spot.surrounded_by(|direction| hemisphere(0.7, direction));
            assert_close(harness.center(), expected);
        }
    }
}

#[test]
fn two_views_of_one_scene_have_their_own_exposure() {
    let mut harness = Harness::new();
    // Far past what a 16-bit float holds.
    harness.world.sky([1.0; 3], [1.0; 3], 0.4 * 2f64.powi(20));
    harness.camera.exposure = -20.0;
    assert_close(harness.center(), [0.4; 3]);
    let first = std::mem::replace(&mut harness.view, View::new(&harness.gpu, [9, 9]).unwrap());
    let before = harness.renderer.read_pixels(&first).unwrap();
    harness.camera.exposure = -22.0;
    assert_close(harness.draw().center(), [0.1; 3]);
    assert!(harness.renderer.read_pixels(&first).unwrap() == before);
}

#[test]
fn edges_are_antialiased_after_the_tone_curve() {
    let mut harness = Harness::new();
    let mut pose = facing(DVec3::Z, [0.0, 0.0, -2.0], 1.0);
    pose.rotation =
        (glam::DQuat::from_rotation_z(0.2) * glam::DQuat::from_array(pose.rotation)).into();
    harness.world.object(&plane(), unlit([1.0; 3]), pose);
    harness.camera.exposure = 2.0;
    let rgba = harness.picture().rgba;
    let partial = rgba.chunks(4).filter(|it| (50..240).contains(&it[0]));
    // The square's outline is about 110 pixels long.
    assert!((50..150).contains(&partial.count()));
    // A quarter of white. Samples that were averaged before the curve would give 231 or more.
    assert!(rgba.chunks(4).filter(|it| it[0].abs_diff(135) < 3).count() > 10);
}
