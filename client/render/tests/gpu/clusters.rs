//! Many lights and probes, of which each point must find just its own.

use glam::DVec3;
use jarvig_protocol::snapshot::LightKind;
use jarvig_render::Projection;

use crate::harness::Harness;
use crate::picture::{assert_close, mean_around};
use crate::probes::Hall;
use crate::reference::Spot;
use crate::world::{BLUE, RED, aimed, chalk, plane, sized};

#[test]
fn a_thousand_lights_give_the_sum_over_all_of_them() {
    let mut harness = Harness::new();
    harness.resize([120, 75]);
    let material = chalk();
    (harness.world).object(&plane(), material.clone(), sized([0.0; 3], 500.0));
    for i in 0..1000 {
        let scatter = |step: f64| (f64::from(i) * step).fract();
        let (x, z) = (
            scatter(0.754_877) * 40.0 - 20.0,
            scatter(0.569_84) * 40.0 - 30.0,
        );
        let (range, intensity) = match i % 50 {
            0 | 1 => (0.0, 1.0),
            _ => (1.5 + 3.0 * scatter(0.414_213), 0.25),
        };
        let kind = match i % 3 {
            0 => LightKind::Point { range },
            _ => LightKind::Spot {
                range,
                inner_cone: 0.1,
                outer_cone: 0.3 + 1.2 * scatter(0.732_05),
            },
        };
        let target = [
            x + 4.0 * scatter(0.236_067) - 2.0,
            0.0,
            z + scatter(0.645_751),
        ];
        (harness.world).light(
            kind,
            intensity,
            aimed([x, 0.8 + scatter(0.316_624), z], target),
        );
    }

    let height = 20.0;
    for (eye, projection) in [
        ([0.0, 1.2, 0.0], Projection::Perspective),
        ([9.0, 14.0, 12.0], Projection::Perspective),
        ([3.0, 4.0, 2.0], Projection::Orthographic { height }),
    ] {
        harness.look(eye, [0.0, -1.0, -3.0]);
        harness.camera.projection = projection;
        let picture = harness.picture();
        let expected = |pixel: [u32; 2]| {
            let (mut from, mut ray) = (harness.camera.position, harness.ray(pixel));
            if projection != Projection::Perspective {
                let aside = DVec3::new(f64::from(pixel[0]) - 59.5, 37.0 - f64::from(pixel[1]), 0.0);
                from += harness.camera.orientation * aside * height / 75.0;
                ray = harness.camera.orientation * DVec3::NEG_Z;
            }
            let spot = Spot {
                material: &material,
                position: from - ray * (from.y / ray.y),
                normal: DVec3::Y,
                to_eye: -ray,
            };
            let lights = harness.world.snapshot.lights();
            lights.map(|(light, pose)| spot.lit_by(light, pose)).sum()
        };
        let mut total = DVec3::ZERO;
        for pixel in (0..13 * 12).map(|i| [4 + i % 13 * 9, 6 + i / 13 * 6]) {
            if harness.ray([pixel[0], pixel[1] - 2]).y < -0.02 {
                assert_close(picture.around(pixel), mean_around(pixel, expected));
                total += picture.around(pixel);
            }
        }
        assert!(total.x > 3.0, "{total}");
    }
}

#[test]
fn a_probe_is_found_behind_forty_that_rank_higher() {
    let mut hall = Hall::new(RED);
    hall.captured(0.0, 8.0, -1, RED);
    for i in 0..40 {
        (hall.harness.world).probe([0.0, 0.0, -10.0 - f64::from(i)], 1.0, 0);
    }
    hall.harness.prepare();
    assert_close(hall.at(0.0), RED);
    assert_close(hall.at(9.0), BLUE);
}
