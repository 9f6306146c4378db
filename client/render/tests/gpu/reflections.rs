//! What a captured probe shows, and where.

use glam::DVec3;
use jarvig_protocol::builtin;
use jarvig_protocol::components::Transform;
use jarvig_protocol::snapshot::{LightKind, Removal};

use crate::harness::Harness;
use crate::picture::{assert_close, assert_within};
use crate::probes::Hall;
use crate::reference::{LOWER, Spot, UPPER, hemisphere};
use crate::world::{BLUE, GREEN, RED, aimed, facing, lit, plane, shape, sized, unlit};

fn fade(distance: f64, radius: f64) -> f64 {
    let t = (1.0 - distance / radius).max(0.0);
    t * t * (3.0 - 2.0 * t)
}

#[test]
fn the_highest_priority_wins_and_fades_into_the_next_and_then_the_hemisphere() {
    let mut hall = Hall::new(RED);
    let mut small = hall.captured(0.0, 8.0, -1, RED);
    hall.captured(0.0, 16.0, 0, GREEN);
    let [red, green, blue] = [RED, GREEN, BLUE].map(DVec3::from);
    for x in [0.0, 4.0, 12.0, 17.0] {
        let below = blue.lerp(red, fade(x, 8.0));
        assert_close(hall.at(x), below.lerp(green, fade(x, 16.0)));
    }

    small.settings.priority = 1;
    hall.harness.world.set_probe(&small);
    hall.harness.prepare();
    for x in [0.0, 2.0, 4.0, 6.0, 12.0] {
        let below = blue.lerp(green, fade(x, 16.0));
        assert_close(hall.at(x), below.lerp(red, fade(x, 8.0)));
    }
}

#[test]
fn a_probe_captures_six_faces_each_the_right_way_round() {
    let mut harness = Harness::new();
    let corners = (0..24).map(|i| {
        let sign = |bit: usize| if i & bit == 0 { 1.0 } else { -1.0 };
        let mut direction = [sign(1), 0.5 * sign(2), 0.5 * sign(4)];
        direction.rotate_right(i / 8);
        DVec3::from(direction)
    });
    let color = |direction: DVec3| direction * 0.2 + 0.25;
    let ball = shape(builtin::SPHERE);
    for direction in corners.clone() {
        let pose = sized((direction * 10.0).into(), 5.0);
        (harness.world).object(&ball, unlit(color(direction).into()), pose);
    }
    let mut probe = harness.world.probe([0.0; 3], 1000.0, 0);
    probe.settings.resolution = 64;
    harness.world.set_probe(&probe);
    harness.settle();

    let mirror = (harness.world).object(&plane(), lit([1.0; 3], 1.0, 0.0), Transform::default());
    for direction in corners {
        (harness.world).place(mirror.frame, facing(direction, [0.0; 3], 1.0));
        harness.look(direction.into(), [0.0; 3]);
        assert_close(harness.center(), color(direction));
    }
}

#[test]
fn a_probe_gives_rough_surfaces_the_filtered_light_of_what_it_captured() {
    let mut harness = Harness::new();
    // Daylight in lux, which a 16-bit float cannot hold.
    let daylight = 2f64.powi(18);
    harness.world.sky(UPPER, LOWER, 0.7 * daylight);
    harness.world.probe([0.0; 3], 1000.0, 0);
    harness.settle();
    harness.world.sky([0.0; 3], [0.0; 3], 0.0);

    for normal in [DVec3::Y, DVec3::NEG_Y, DVec3::new(0.0, 0.6, 0.8)] {
        harness.look((normal * 3.0).into(), [0.0; 3]);
        harness.camera.exposure = -18.0;
        for (metallic, roughness) in [(0.0, 1.0), (1.0, 0.35), (1.0, 0.7)] {
            let spot = Spot {
                material: &lit([0.8; 3], metallic, roughness),
                position: DVec3::ZERO,
                normal,
                to_eye: normal,
            };
            let pose = facing(normal, [0.0; 3], 2.0);
            let panel = harness.world.object(&plane(), spot.material.clone(), pose);
            let expected = spot.surrounded_by(|direction| hemisphere(0.7, direction));
            // A filtered cube ignores masking, which widens the lobe of a rough metal.
            let share = if metallic > 0.0 { 0.1 } else { 0.05 };
            assert_within(share, harness.center(), expected);
            harness.world.remove(Removal::Instance(panel.object));
        }
    }
}

#[test]
fn a_probe_keeps_the_sky_out_of_a_closed_room_and_spreads_the_light_within() {
    let mut harness = Harness::new();
    harness.world.sky([1.0; 3], [1.0; 3], 0.5);
    harness.world.room(0.2);
    harness.look([0.0, 1.5, 0.0], [0.0, 3.0, 0.0]);
    assert!(harness.center().min_element() > 0.3);
    let mut probe = harness.world.probe([0.0, 1.5, 0.0], 100.0, 0);
    assert_close(harness.center(), [0.0; 3]);

    // It shines at the floor, so the ceiling gets only what bounces.
    let kind = LightKind::Spot {
        range: 0.0,
        inner_cone: 0.6,
        outer_cone: 0.8,
    };
    (harness.world).light(kind, 10.0, aimed([0.0, 2.0, 0.0], [0.0; 3]));
    assert_close(harness.center(), [0.0; 3]);
    probe.recaptures += 1;
    harness.world.set_probe(&probe);
    assert!(
        (0.1..0.5).contains(&harness.center().x),
        "{}",
        harness.center()
    );
}
