//! Cameras with parallel rays.

use glam::DVec3;
use jarvig_protocol::components::Transform;
use jarvig_protocol::snapshot::LightKind;
use jarvig_render::Projection;

use crate::harness::Harness;
use crate::picture::{assert_close, mean_around};
use crate::reference::Spot;
use crate::world::{BLACK, RED, aimed, chalk, cube, lit, plane, sized, unlit};

/// Ten pixels to a metre.
const PROJECTION: Projection = Projection::Orthographic { height: 6.5 };

#[test]
fn things_ahead_and_behind_have_one_size_and_are_picked_where_they_show() {
    let mut harness = Harness::new();
    harness.camera.projection = PROJECTION;
    let block = harness
        .world
        .object(&cube(), unlit(RED), Transform::default());
    for z in [-3000.0, -2.0, 0.0, 3000.0] {
        harness.world.place(block.frame, sized([2.0, 1.0, z], 1.1));
        let picture = harness.picture();
        let red = picture.pixels().filter(|&it| picture.pixel(it).x > 0.3);
        assert_eq!(red.count(), 11 * 11, "{z}");
        assert_eq!(harness.pick([57, 17]), Some(block.entity));
        assert_eq!(harness.pick([58, 17]), None);
        assert_eq!(harness.pick([57, 16]), None);
    }
}

#[test]
fn lights_and_shadows_hold_in_a_top_view() {
    let mut harness = Harness::new();
    let material = lit([0.8; 3], 0.0, 0.5);
    (harness.world).object(&plane(), material.clone(), sized([0.0; 3], 1000.0));
    let lamp = LightKind::Point { range: 3.0 };
    harness
        .world
        .light(lamp, 1.0, Transform::at([1.0, 1.0, -1.0]));
    // The ground is behind the eye.
    harness.look([0.0, -2.0, 0.0], [0.0, -3.0, 0.0]);
    harness.camera.projection = PROJECTION;
    let picture = harness.picture();
    let expected = |[x, y]: [u32; 2]| {
        let spot = Spot {
            material: &material,
            position: DVec3::new(f64::from(x) - 32.0, 0.0, f64::from(y) - 32.0) / 10.0,
            normal: DVec3::Y,
            to_eye: DVec3::Y,
        };
        let lights = harness.world.snapshot.lights();
        lights.map(|(light, pose)| spot.lit_by(light, pose)).sum()
    };
    for pixel in [[42, 22], [32, 32], [55, 15], [8, 55]] {
        assert_close(picture.around(pixel), mean_around(pixel, expected));
    }

    let sun = aimed([1.0, 1.0, 0.0], [0.0; 3]);
    harness.world.light(LightKind::Directional, 1.0, sun);
    (harness.world).object(&cube(), chalk(), sized([8.0, 10.0, 2.0], 1.0));
    let picture = harness.picture();
    assert_close(picture.around([12, 52]), BLACK);
    assert!(picture.around([12, 40]).x > 0.1);
}
