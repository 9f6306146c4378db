//! The shadows of point and spot lights.

use glam::DVec3;
use jarvig_protocol::builtin;
use jarvig_protocol::components::Transform;
use jarvig_protocol::snapshot::{LightKind, Removal};
use jarvig_protocol::{ComponentList, SlotId};

use crate::harness::Harness;
use crate::picture::assert_close;
use crate::world::{BLACK, aimed, chalk, cube, facing, plane, shape, sized};

const POINT: LightKind = LightKind::Point { range: 8.0 };

fn spot(outer_cone: f64) -> LightKind {
    LightKind::Spot {
        range: 0.0,
        inner_cone: 0.2,
        outer_cone,
    }
}

#[test]
fn a_point_or_spot_light_casts_a_shadow_in_every_direction() {
    let mut harness = Harness::new();
    let mut light = harness.world.light(POINT, 16.0, Transform::default());
    let wall = harness
        .world
        .object(&plane(), chalk(), Transform::default());
    let block = harness.world.object(&cube(), chalk(), Transform::default());
    let axes = DVec3::AXES.map(|it| [it, -it]).concat();
    for axis in axes.into_iter().chain([DVec3::ONE.normalize()]) {
        // Off the page's middle, so that a page that is turned or mirrored would miss.
        let aim = (axis + DVec3::new(0.1, 0.2, -0.15)).normalize();
        (harness.world).place(light.frame, aimed([0.0; 3], axis.into()));
        (harness.world).place(wall.frame, facing(-axis, (aim * 4.0).into(), 5.0));
        harness.look((aim * 3.0).into(), (aim * 4.0).into());
        for kind in [POINT, spot(0.6), spot(1.4)] {
            light.kind = kind;
            harness.world.edit(|diff| diff.lights.push(light.clone()));
            (harness.world).place(block.frame, sized((aim * 4.5).into(), 0.2));
            assert!(harness.center().min_element() > 0.1, "{axis} {kind:?}");
            (harness.world).place(block.frame, sized((aim * 2.0).into(), 0.2));
            assert_close(harness.center(), BLACK);
        }
    }
    light.cast_shadows = false;
    harness.world.edit(|diff| diff.lights.push(light));
    assert!(harness.center().min_element() > 0.1);
}

#[test]
fn a_room_is_lit_evenly_across_the_seams_of_the_pages_and_through_a_bulb() {
    let mut harness = Harness::new();
    harness.resize([200, 200]);
    harness.world.room(0.2);
    let at = [1.2, 0.7, 1.5];
    let mut light = harness.world.light(POINT, 6.0, Transform::at(at));
    (harness.world).object(&shape(builtin::SPHERE), chalk(), sized(at, 0.2));
    harness.look([1.8, 2.0, 0.5], [-2.0, 1.0, -2.0]);
    let shadowed = harness.picture();
    light.cast_shadows = false;
    harness.world.edit(|diff| diff.lights.push(light));
    let plain = harness.picture();
    assert!(plain.center().x > 0.03);
    // Only the lines where two walls meet may differ.
    let differing = shadowed.count_differing(&plain, 3);
    assert!(differing < 600, "{differing}");
}

#[test]
fn no_light_leaks_into_a_room_with_walls_5_cm_thick() {
    let mut harness = Harness::new();
    harness.resize([160, 160]);
    harness.world.room(0.05);
    let lamp = LightKind::Point { range: 0.0 };
    for (kind, intensity, at) in [
        (LightKind::Directional, 3.0, [1.0, 1.0, 0.6]),
        (LightKind::Directional, 3.0, [1.0, 0.2, 0.02]),
        (LightKind::Directional, 3.0, [-0.2, 3.0, 0.3]),
        (lamp, 20.0, [3.5, 1.0, 2.5]),
        (lamp, 5.0, [2.1, 0.3, 0.0]),
        (spot(0.9), 80.0, [-4.0, 5.0, 3.0]),
    ] {
        let light = harness.world.light(kind, intensity, aimed(at, [0.0; 3]));
        for corner in 0..8 {
            let sign = |bit: u8| if corner & bit == 0 { 1.0 } else { -1.0 };
            let corner = DVec3::new(sign(1), sign(2), sign(4)) * DVec3::new(2.0, 1.5, 2.0);
            let middle = DVec3::Y * 1.5;
            harness.look((middle - corner * 0.7).into(), (middle + corner).into());
            let brightest = harness.picture().rgba.chunks(4).map(|it| it[0]).max();
            assert!(
                brightest <= Some(2),
                "{kind:?} at {at:?}, {corner}: {brightest:?}"
            );
        }
        harness.look([at[0] * 3.0, 9.0, at[2] * 3.0], [0.0; 3]);
        assert!(harness.picture().rgba.chunks(4).any(|it| it[0] > 100));
        harness
            .world
            .remove(Removal::Component(ComponentList::Lights, light.id.cast()));
    }
}

#[test]
fn only_the_pages_that_see_a_change_are_drawn_again() {
    let mut harness = Harness::new();
    harness.look([0.0, 9.0, 20.0], [0.0; 3]);
    harness
        .world
        .object(&plane(), chalk(), sized([0.0; 3], 99.0));
    let lamps = [-10.0, 10.0].map(|x| {
        harness
            .world
            .light(POINT, 9.0, Transform::at([x, 4.0, 0.0]))
    });
    let block = (harness.world).object(&cube(), chalk(), sized([10.0, 1.0, 0.0], 1.0));
    let mut maps_drawn = |change: &dyn Fn(&mut Harness)| {
        change(&mut harness);
        harness.picture();
        harness.stats().shadow_maps_drawn
    };
    let place =
        |frame, at| move |harness: &mut Harness| harness.world.place(frame, Transform::at(at));
    assert_eq!(maps_drawn(&|_| {}), 12);
    assert_eq!(maps_drawn(&|it| it.look([3.0, 8.0, 20.0], [0.0; 3])), 0);
    assert_eq!(maps_drawn(&place(block.frame, [10.5, 1.0, 0.0])), 1);
    assert_eq!(maps_drawn(&place(block.frame, [0.0, 1.0, 0.0])), 1);
    assert_eq!(maps_drawn(&place(block.frame, [0.0, 1.0, 2.0])), 0);
    assert_eq!(maps_drawn(&place(lamps[0].frame, [-11.0, 4.0, 0.0])), 6);
    let far = |it: &mut Harness| {
        drop(
            it.world
                .object(&shape(builtin::SPHERE), chalk(), sized([0.0; 3], 1.0)),
        )
    };
    assert_eq!(maps_drawn(&far), 0);
}

#[test]
fn past_the_budget_the_nearest_lights_have_shadows_and_those_fade_without_a_jump() {
    let mut harness = Harness::new();
    harness
        .world
        .object(&plane(), chalk(), sized([0.0; 3], 999.0));
    let down = |x, z| aimed([x, 2.0, z], [x, 0.0, z]);
    for i in 0..40 {
        (harness.world).light(spot(0.3), 5.0, down(0.0, 30.0 + f64::from(i) * 0.1));
    }
    harness
        .world
        .light(spot(0.6), 7.0, aimed([-1.0, 2.0, 0.0], [0.0; 3]));
    (harness.world).object(&cube(), chalk(), sized([-0.75, 1.5, 0.0], 0.3));
    // All are in view, and the camera goes from the shaded spot towards the crowd.
    harness.resize([9, 513]);
    harness.look([0.0, 0.5, 0.0], [0.0; 3]);
    let shades: Vec<_> = (0..60)
        .map(|step| {
            harness.camera.position.z = f64::from(step) * 0.4;
            harness.camera.projection = jarvig_render::Projection::Orthographic { height: 102.6 };
            harness.picture().pixel([4, 256 - 2 * step]).x
        })
        .collect();
    assert!(shades[0] < 0.01 && shades[59] > 0.25, "{shades:.3?}");
    assert!(
        shades
            .windows(2)
            .all(|it| (-0.01..0.15).contains(&(it[1] - it[0]))),
        "{shades:.3?}"
    );
}
