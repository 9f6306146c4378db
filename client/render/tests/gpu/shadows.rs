//! The shadows of directional lights.

use std::ops::Range;

use glam::DVec3;
use jarvig_protocol::builtin;
use jarvig_protocol::components::{AlphaMode, Material};
use jarvig_protocol::snapshot::{LightKind, RenderLight};
use jarvig_render::Projection;

use crate::harness::Harness;
use crate::picture::assert_close;
use crate::world::{BLACK, aimed, chalk, cube, plane, shape, sized};

/// Level ground at y = 0, and a sun in this direction.
fn field(towards_sun: [f64; 3]) -> (Harness, RenderLight) {
    let mut harness = Harness::new();
    (harness.world).object(&plane(), chalk(), sized([0.0; 3], 1000.0));
    let sun = (harness.world).light(LightKind::Directional, 1.5, aimed(towards_sun, [0.0; 3]));
    (harness, sun)
}

/// The ground at (x, 0, z), from just above it.
fn ground_at(harness: &mut Harness, x: f64, z: f64) -> DVec3 {
    harness.look([x, 0.5, z], [x, 0.0, z]);
    harness.center()
}

fn set_shadows(harness: &mut Harness, sun: &mut RenderLight, cast: bool) {
    sun.cast_shadows = cast;
    harness.world.edit(|diff| diff.lights.push(sun.clone()));
}

#[test]
fn a_sun_casts_a_shadow_unless_the_light_or_the_mesh_opts_out() {
    let (mut harness, mut sun) = field([1.0, 1.0, 0.0]);
    let open = ground_at(&mut harness, 0.0, 0.0);
    assert!(open.min_element() > 0.1);

    // Far out of the view, and beyond the reach of the finer maps.
    let mut block = (harness.world).object(&cube(), chalk(), sized([100.0, 100.0, 0.0], 1.0));
    assert_close(ground_at(&mut harness, 0.0, 0.0), BLACK);
    assert_close(ground_at(&mut harness, 0.0, 0.7), open);
    assert_close(ground_at(&mut harness, 1.2, 0.0), open);

    set_shadows(&mut harness, &mut sun, false);
    assert_close(ground_at(&mut harness, 0.0, 0.0), open);
    set_shadows(&mut harness, &mut sun, true);
    assert_close(ground_at(&mut harness, 0.0, 0.0), BLACK);
    block.cast_shadows = false;
    harness.world.edit(|diff| diff.instances.push(block));
    assert_close(ground_at(&mut harness, 0.0, 0.0), open);
}

#[test]
fn a_shadow_shows_from_near_and_far() {
    let (mut harness, _) = field([1.0, 1.0, 0.0]);
    (harness.world).object(&plane(), chalk(), sized([60.0, 60.0, 0.0], 40.0));
    for height in [1.0, 4.8, 10.0, 18.0, 40.0, 65.0, 200.0] {
        harness.look([0.0, height, 0.0], [0.0; 3]);
        assert_close(harness.center(), BLACK);
    }
}

#[test]
fn a_shadow_starts_at_the_foot_of_its_caster() {
    let (mut harness, _) = field([1.0, 1.0, 0.0]);
    harness.resize([1025, 1025]);
    let mut wall = sized([0.05, 0.5, 0.0], 1.0);
    wall.scale[0] = 0.1;
    harness.world.object(&cube(), chalk(), wall);
    harness.look([-1.0, 1.0, 0.0], [-0.01, 0.0, 0.0]);
    assert_close(harness.center(), BLACK);
}

#[test]
fn surfaces_do_not_shadow_themselves_at_any_height_of_the_sun() {
    for height in [0.15, 0.6, 3.0] {
        let (mut harness, mut sun) = field([1.0, height, 0.4]);
        harness.resize([129, 129]);
        harness.look([0.0, 1.7, 0.0], [3.0, 0.0, -6.0]);
        let shadowed = harness.picture();
        set_shadows(&mut harness, &mut sun, false);
        assert!(shadowed.difference(&harness.picture()) <= 2, "{height}");
    }

    let mut harness = Harness::new();
    harness.resize([257, 257]);
    let ball = sized([0.0, 0.0, -2.0], 1.5);
    harness.world.object(&shape(builtin::SPHERE), chalk(), ball);
    let pose = aimed([1.0, 0.7, 0.6], [0.0; 3]);
    let mut sun = harness.world.light(LightKind::Directional, 1.5, pose);
    let shadowed = harness.picture();
    set_shadows(&mut harness, &mut sun, false);
    let plain = harness.picture();
    for pixel in plain.pixels() {
        assert!((plain.pixel(pixel) - shadowed.pixel(pixel)).max_element() < 0.02);
    }
}

#[test]
fn light_passes_through_the_holes_of_a_mask() {
    let (mut harness, _) = field([0.0, 1.0, 0.0]);
    let open = ground_at(&mut harness, 0.0, 0.0);
    let leaves = Material {
        base_color_texture: harness.world.texels(&[[255; 4], [0; 4], [255; 4], [0; 4]]),
        alpha_mode: AlphaMode::Mask,
        ..chalk()
    };
    (harness.world).object(&plane(), leaves, sized([0.0, 3.0, 0.0], 4.0));
    assert_close(ground_at(&mut harness, -1.0, 0.0), BLACK);
    assert_close(ground_at(&mut harness, 1.0, 0.0), open);
}

#[test]
fn shadow_maps_are_kept_until_a_caster_moves() {
    let (mut harness, _) = field([0.0, 1.0, 0.0]);
    let block = (harness.world).object(&cube(), chalk(), sized([0.0, 3.0, 0.0], 1.0));
    assert_close(ground_at(&mut harness, 0.0, 0.0), BLACK);
    assert!(harness.stats().shadow_maps_drawn > 0);

    harness.look([0.1, 0.5, 0.0], [5.0, 0.0, 0.0]);
    harness.picture();
    assert_eq!(harness.stats().shadow_maps_drawn, 0);

    harness
        .world
        .place(block.frame, sized([2.0, 3.0, 0.0], 1.0));
    assert!(ground_at(&mut harness, 0.0, 0.0).min_element() > 0.1);
    assert_close(ground_at(&mut harness, 2.0, 0.0), BLACK);
}

#[test]
fn a_shadow_has_a_soft_edge_that_stays_still_while_the_camera_moves() {
    for (kind, intensity) in [
        (LightKind::Directional, 1.5),
        (LightKind::Point { range: 0.0 }, 60.0),
    ] {
        let mut harness = Harness::new();
        harness.resize([400, 40]);
        harness
            .world
            .object(&plane(), chalk(), sized([0.0; 3], 99.0));
        (harness.world).light(kind, intensity, aimed([3.0, 5.0, 2.0], [0.0; 3]));
        (harness.world).object(&cube(), chalk(), sized([1.8, 3.0, 1.2], 0.4));
        // A pixel is a centimetre, and the camera moves by whole pixels.
        let mut strip = |pixels: u32| {
            let x = f64::from(pixels) / 100.0 - 1.0;
            harness.look([x, 0.5, 0.0], [x, 0.0, 0.0]);
            harness.camera.projection = Projection::Orthographic { height: 0.4 };
            let picture = harness.picture();
            let places = (0..40 * 180).map(|i| [210 - pixels + i % 180, i / 180]);
            let bytes: Vec<_> = places.map(|it| picture.bytes(it)[0]).collect();
            (bytes, harness.stats().shadow_maps_drawn)
        };
        let (first, _) = strip(0);
        let count = |range: Range<u8>| first.iter().filter(|it| range.contains(it)).count();
        assert!(
            count(0..2) > 400 && count(10..160) > 120 && count(160..255) > 400,
            "{kind:?}: {:?}",
            [0..2, 10..160, 160..255].map(count)
        );
        let mut redrawn = 0;
        for pixels in [1, 37, 71, 133, 199] {
            let (bytes, maps) = strip(pixels);
            let most = bytes.iter().zip(&first).map(|(a, b)| a.abs_diff(*b)).max();
            assert!(most <= Some(3), "{kind:?}, {pixels}: {most:?}");
            redrawn += maps;
        }
        // The sun's finest map was centred anew on the way.
        assert_eq!(redrawn > 0, kind == LightKind::Directional);
    }
}
