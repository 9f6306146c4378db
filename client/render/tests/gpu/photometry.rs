//! Laws that light must keep.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};
use jarvig_protocol::builtin;
use jarvig_protocol::components::{BlockShape, Transform};
use jarvig_protocol::snapshot::{LightKind, Removal};
use jarvig_protocol::{ComponentList, SlotId};
use jarvig_render::Projection;

use crate::harness::Harness;
use crate::picture::{assert_close, assert_within};
use crate::world::{LIGHT_COLOR, aimed, chalk, lit, plane, shape, sized};

#[test]
fn a_point_light_falls_off_with_the_square_of_its_distance() {
    let mut harness = Harness::new();
    harness.look([0.0, 0.3, 0.0], [0.0; 3]);
    harness
        .world
        .object(&plane(), chalk(), sized([0.0; 3], 9.0));
    let lamp = LightKind::Point { range: 0.0 };
    let lamp = harness.world.light(lamp, 1.0, Transform::default());
    // Seen and lit head on, a matt surface reflects 96% of its colour and 1% of white.
    let at_one_metre = DVec3::from(LIGHT_COLOR) * (0.96 * 0.8 + 0.01) / PI;
    for doublings in [-1, 0, 1, 3, 6, 10] {
        let height = 2f64.powi(doublings);
        (harness.world).place(lamp.frame, Transform::at([0.0, height, 0.0]));
        harness.camera.exposure = 2.0 * doublings as f32;
        assert_within(0.015, harness.center(), at_one_metre);
    }
}

#[test]
fn a_spot_is_full_within_its_inner_cone_and_black_from_its_outer() {
    let mut harness = Harness::new();
    harness.resize([257, 257]);
    harness.look([0.0, 1.0, 0.0], [0.0; 3]);
    harness
        .world
        .object(&plane(), chalk(), sized([0.0; 3], 99.0));
    let pose = aimed([0.0, 2.0, 0.0], [0.0; 3]);
    let mut light = (harness.world).light(LightKind::Point { range: 0.0 }, 5.0, pose);
    for (inner_cone, outer_cone) in [(0.2, 0.5), (0.4, 0.4), (0.0, 0.1), (0.6, 1.1)] {
        let height = 5.0 * f64::tan(outer_cone);
        harness.camera.projection = Projection::Orthographic { height };
        let spot = LightKind::Spot {
            range: 0.0,
            inner_cone,
            outer_cone,
        };
        let [bare, coned] = [LightKind::Point { range: 0.0 }, spot].map(|kind| {
            light.kind = kind;
            harness.world.edit(|diff| diff.lights.push(light.clone()));
            harness.picture()
        });
        for pixel in bare.pixels() {
            let [x, y] = pixel.map(|it| (f64::from(it) - 128.0) * height / 257.0);
            let angle = (x.hypot(y) / 2.0).atan();
            let band = (inner_cone.cos() - outer_cone.cos()).max(1e-3);
            let share = ((angle.cos() - outer_cone.cos()) / band)
                .clamp(0.0, 1.0)
                .powi(2);
            match share {
                0.0 => assert_eq!(coned.bytes(pixel), [0; 3], "{angle}"),
                _ => assert_within(0.05, coned.pixel(pixel), bare.pixel(pixel) * share),
            }
        }
    }
}

#[test]
fn nothing_in_a_white_furnace_is_brighter_than_the_furnace() {
    let mut harness = Harness::new();
    harness.resize([129, 129]);
    harness.world.sky([1.0; 3], [1.0; 3], 0.25);
    let empty = harness.picture();
    let pose = sized([0.0, 0.0, -2.0], 1.8);
    let ball = harness.world.object(&shape(builtin::SPHERE), chalk(), pose);
    for with_probe in [false, true] {
        for (metallic, roughness) in [0.0, 0.5, 1.0]
            .map(|m| [0.0, 0.4, 1.0].map(|r| (m, r)))
            .concat()
        {
            (harness.world).repaint(&ball, lit([1.0; 3], metallic, roughness));
            let picture = harness.picture();
            let pairs = picture.rgba.iter().zip(&empty.rgba);
            let gain = pairs.map(|(a, b)| a.saturating_sub(*b)).max();
            assert!(
                gain <= Some(1),
                "{with_probe} {metallic} {roughness}: {gain:?}"
            );
            // Only rough metal loses much: glTF's model has no second scattering.
            if metallic == 0.0 || roughness == 0.0 {
                assert_close(picture.center(), [0.25; 3]);
            }
        }
        harness.world.probe([0.0; 3], 1000.0, 0);
    }
}

#[test]
fn a_mirrored_scene_gives_the_mirrored_picture() {
    let mut harness = Harness::new();
    harness.resize([129, 129]);
    harness.look([0.0, 3.0, 4.0], [0.0; 3]);
    let mut surface = lit([0.8, 0.6, 0.4], 0.2, 0.5);
    surface.normal_texture = harness.world.texels(&[[170, 100, 240, 255]]);
    let [left, right] = [-1.0, 1.0].map(|side| {
        let pose = Transform {
            rotation: DQuat::from_rotation_y(0.5 * side).into(),
            scale: [side, 1.0, 1.0],
            ..Transform::default()
        };
        let ramp = (harness.world).block(BlockShape::Ramp, [3.0, 1.5, 3.0], surface.clone(), pose);
        let at = aimed([2.0 * side, 3.0, 2.0], [0.0; 3]);
        let kinds = [
            (LightKind::Directional, 0.7),
            (LightKind::Point { range: 0.0 }, 9.0),
        ];
        let lights =
            kinds.map(|(kind, intensity)| harness.world.light(kind, intensity, at.clone()));
        let picture = harness.picture();
        harness.world.remove(Removal::Instance(ramp.object));
        for light in lights {
            harness
                .world
                .remove(Removal::Component(ComponentList::Lights, light.id.cast()));
        }
        picture
    });
    assert!(left.center().min_element() > 0.05);
    for [x, y] in [[64, 64], [50, 55], [78, 55], [55, 72], [73, 72]] {
        assert_close(left.around([x, y]), right.around([128 - x, y]));
    }
    assert!(left.count_differing(&right, 5) > 1000);
}
