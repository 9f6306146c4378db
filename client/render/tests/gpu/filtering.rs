//! Anisotropic filtering. Were a sampler given a pixel that spans its texture thousands of times,
//! lavapipe would never finish these pictures.

use glam::DVec3;
use jarvig_protocol::blob::ImageEncoding;
use jarvig_protocol::components::{AlphaMode, Material, TextureSlot};
use jarvig_protocol::{Filter, MinFilter};

use crate::harness::{CENTER, Harness, SIDE};
use crate::picture::{assert_close, assert_within};
use crate::world::{facing, image, lit, plane, sized, unlit};

/// Black and white, half each, in stripes along v.
fn stripes(harness: &mut Harness, tiling: f64) -> TextureSlot {
    let texel = |i| if i % 16 < 8 { [0, 0, 0, 255] } else { [255; 4] };
    let bytes: Vec<u8> = (0..16 * 16).flat_map(texel).collect();
    let blob = (harness.world).blob(&image([16; 2], ImageEncoding::Rgba8, &bytes));
    let mut slot = harness.world.texture(blob, Filter::Linear);
    slot.as_mut().unwrap().scale = [tiling; 2];
    slot
}

/// A striped floor, 1 km across.
fn floor(harness: &mut Harness) {
    let mut material = unlit([0.6; 3]);
    material.base_color_texture = stripes(harness, 1000.0);
    (harness.world).object(&plane(), material, sized([0.0; 3], 1000.0));
}

#[test]
fn a_floor_whose_horizon_grazes_the_centres_of_pixels_is_drawn() {
    let mut harness = Harness::new();
    harness.resize([10 * SIDE, SIDE]);
    floor(&mut harness);
    for tilt in [1e-3, 5e-4, 3e-4, 2e-4, 1e-4, 1e-5, 1e-7, 0.0, -3e-4] {
        harness.look([0.0, 1.0, 0.0], [0.0, 1.0 + tilt, -1.0]);
        let below_horizon = harness.picture().pixel([5 * SIDE + 9, CENTER[1] + 1]);
        assert_within(0.35, below_horizon, DVec3::splat(0.3));
    }
}

#[test]
fn textures_that_repeat_thousands_of_times_in_a_pixel_show_their_means_in_every_slot_and_pass() {
    let mut harness = Harness::new();
    harness.world.sky([0.0; 3], [0.0; 3], 0.0);
    let texture = stripes(&mut harness, 1e5);
    let material = Material {
        emissive: [0.6; 3],
        alpha_mode: AlphaMode::Mask,
        base_color_texture: texture.clone(),
        metallic_roughness_texture: texture.clone(),
        normal_texture: texture.clone(),
        occlusion_texture: texture.clone(),
        emissive_texture: texture,
        ..lit([0.5; 3], 0.0, 1.0)
    };
    let pose = facing(DVec3::Z, [0.0, 0.0, -2.0], 2.0);
    let poster = harness.world.object(&plane(), material, pose);
    assert_close(harness.center(), [0.3; 3]);
    assert_eq!(harness.pick(CENTER), Some(poster.entity));
}

#[test]
fn stripes_that_run_into_the_distance_stay_sharp() {
    let mut harness = Harness::new();
    floor(&mut harness);
    harness.look([0.0, 1.0, 0.0], [0.0, 1.0, -1.0]);
    // Here a pixel is 1.1 repeats long, and 0.14 wide.
    let picture = harness.picture();
    let row = || (SIDE / 2 - 5..SIDE / 2 + 5).map(|x| picture.pixel([x, CENTER[1] + 7]).x);
    let (darkest, brightest) = (row().fold(1.0, f64::min), row().fold(0.0, f64::max));
    assert!(
        darkest < 0.15 && brightest > 0.45,
        "{darkest} to {brightest}"
    );
}

#[test]
fn a_texture_without_mipmaps_is_never_averaged() {
    for minify in MinFilter::ALL {
        let mut harness = Harness::new();
        let mut material = unlit([0.6; 3]);
        material.base_color_texture = stripes(&mut harness, 333.3);
        let mut texture = harness.world.snapshot.textures().next().unwrap().clone();
        texture.sampler.minify = minify;
        harness.world.edit(|diff| diff.textures.push(texture));
        let pose = facing(DVec3::Z, [0.0, 0.0, -2.0], 2.0);
        harness.world.object(&plane(), material, pose);
        let picture = harness.picture();
        let mut row = (SIDE / 2 - 5..SIDE / 2 + 5).map(|x| picture.pixel([x, CENTER[1]]).x);
        let is_grey = row.all(|value| (value - 0.3).abs() < 0.05);
        assert_eq!(is_grey, minify.filters().1.is_some(), "{minify:?}");
    }
}
