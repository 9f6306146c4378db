//! Textures, and the other parts of a glTF material.

use std::f64::consts::FRAC_PI_2;
use std::io::Cursor;

use glam::DVec3;
use image::{ImageFormat, Rgb, RgbImage};
use jarvig_protocol::Filter;
use jarvig_protocol::blob::ImageEncoding;
use jarvig_protocol::components::{AlphaMode, Material, Transform};
use jarvig_protocol::snapshot::{InstanceRecord, LightKind};

use crate::harness::Harness;
use crate::picture::{assert_close, undo_srgb};
use crate::reference::Spot;
use crate::world::{BLACK, BLUE, GREEN, RED, aimed, facing, image, lit, plane, unlit};

/// Top left, top right, bottom left and bottom right on a [`poster`].
const QUARTERS: [[u32; 2]; 4] = [[20, 20], [44, 20], [20, 44], [44, 44]];
const TEXELS: [[u8; 4]; 4] = [
    [180, 0, 0, 255],
    [0, 180, 0, 0],
    [0, 0, 180, 255],
    [60, 120, 170, 100],
];

fn poster_pose() -> Transform {
    facing(DVec3::Z, [0.0, 0.0, -2.0], 2.0)
}

/// An upright square that nearly fills the view.
fn poster(harness: &mut Harness, material: Material) -> InstanceRecord {
    harness.world.object(&plane(), material, poster_pose())
}

fn linear(texel: [u8; 4]) -> DVec3 {
    DVec3::from([0, 1, 2].map(|channel| undo_srgb(texel[channel])))
}

fn patterned(harness: &mut Harness) -> Material {
    Material {
        base_color_texture: harness.world.texels(&TEXELS),
        ..unlit([1.0; 3])
    }
}

#[track_caller]
fn assert_quarters(harness: &mut Harness, expected: [DVec3; 4]) {
    let picture = harness.picture();
    for (pixel, expected) in QUARTERS.into_iter().zip(expected) {
        assert_close(picture.around(pixel), expected);
    }
}

/// What the middle of a poster should show under the world's only light.
fn computed(harness: &Harness, material: &Material, normal: DVec3) -> DVec3 {
    let (light, pose) = harness.world.snapshot.lights().next().unwrap();
    let spot = Spot {
        material,
        position: DVec3::new(0.0, 0.0, -2.0),
        normal,
        to_eye: DVec3::Z,
    };
    spot.lit_by(light, pose)
}

#[test]
fn a_base_colour_texture_is_upright_srgb_and_multiplied_by_factor_and_vertex_colour() {
    let mut harness = Harness::new();
    let mut material = patterned(&mut harness);
    material.base_color = [0.5, 1.0, 1.0, 1.0];
    let mut mesh = plane();
    mesh.primitives[0].colors = vec![[1.0, 0.25, 1.0, 1.0]; 4];
    harness.world.object(&mesh, material, poster_pose());
    let tint = DVec3::new(0.5, 0.25, 1.0);
    assert_quarters(&mut harness, TEXELS.map(|texel| linear(texel) * tint));
}

#[test]
fn png_jpeg_and_webp_textures_are_decoded() {
    let mut harness = Harness::new();
    let poster = poster(&mut harness, unlit(BLACK));
    for (format, encoding, grey) in [
        (ImageFormat::Png, ImageEncoding::Png, 100),
        (ImageFormat::Jpeg, ImageEncoding::Jpeg, 140),
        (ImageFormat::WebP, ImageEncoding::WebP, 170),
    ] {
        let mut file = Cursor::new(Vec::new());
        let pixels = RgbImage::from_pixel(13, 5, Rgb([grey; 3]));
        pixels.write_to(&mut file, format).unwrap();
        let blob = harness
            .world
            .blob(&image([13, 5], encoding, file.get_ref()));
        let mut material = unlit([1.0; 3]);
        material.base_color_texture = harness.world.texture(blob, Filter::Linear);
        harness.world.repaint(&poster, material);
        assert_close(harness.center(), [undo_srgb(grey); 3]);
        assert_eq!(harness.stats().textures, 1);
    }
}

#[test]
fn a_shrunken_texture_shows_its_mean_in_linear_light() {
    let mut harness = Harness::new();
    let checks = (0..256 * 256).map(|i| [((i + i / 256) % 2 * 255) as u8; 4]);
    let mut material = unlit([0.6; 3]);
    material.base_color_texture = harness.world.texels(&checks.collect::<Vec<_>>());
    poster(&mut harness, material);
    assert_quarters(&mut harness, [DVec3::splat(0.3); 4]);
}

#[test]
fn a_texture_follows_its_transform_and_its_set_of_coordinates() {
    let mut harness = Harness::new();
    let plain = patterned(&mut harness);
    let mut mesh = plane();
    let part = &mut mesh.primitives[0];
    part.uv1 = part.uv0.iter().map(|[u, v]| [*u, 1.0 - v]).collect();
    let poster = harness.world.object(&mesh, plain.clone(), poster_pose());
    for (uv_set, offset, rotation, scale, shown) in [
        (0, [0.5, 0.0], 0.0, [1.0, 1.0], [1, 0, 3, 2]),
        (0, [0.0, 0.0], 0.0, [1.0, 0.5], [0, 1, 0, 1]),
        (0, [0.0, 0.0], FRAC_PI_2, [1.0, 1.0], [2, 0, 3, 1]),
        (1, [0.0, 0.0], 0.0, [1.0, 1.0], [2, 3, 0, 1]),
    ] {
        let mut material = plain.clone();
        let it = material.base_color_texture.as_mut().unwrap();
        (it.uv_set, it.offset, it.rotation, it.scale) = (uv_set, offset, rotation, scale);
        harness.world.repaint(&poster, material);
        assert_quarters(&mut harness, shown.map(|index| linear(TEXELS[index])));
    }
}

#[test]
fn the_metallic_roughness_and_emissive_textures_multiply_their_factors() {
    let mut harness = Harness::new();
    let pose = aimed([0.5, 0.3, 1.0], [0.0; 3]);
    harness.world.light(LightKind::Directional, 0.8, pose);
    let material = Material {
        metallic_roughness_texture: harness.world.texels(&[[0, 153, 204, 255]]),
        emissive_texture: harness.world.texels(&[[0, 128, 0, 255]]),
        emissive: [0.2; 3],
        emissive_strength: 3.0,
        ..lit([0.8, 0.6, 0.4], 0.5, 0.9)
    };
    poster(&mut harness, material);
    let same = lit([0.8, 0.6, 0.4], 0.5 * 0.8, 0.9 * 0.6);
    let expected = computed(&harness, &same, DVec3::Z) + linear([0, 128, 0, 255]) * 0.6;
    assert_close(harness.center(), expected);
}

#[test]
fn an_occlusion_texture_dims_the_sky_and_not_the_lights() {
    let mut harness = Harness::new();
    harness.world.sky([0.4; 3], [0.4; 3], 1.0);
    let mut material = lit([0.8; 3], 0.0, 1.0);
    let poster = poster(&mut harness, material.clone());
    let open = harness.center();

    material.occlusion_texture = harness.world.texels(&[[51, 255, 255, 255]]);
    material.occlusion_strength = 0.75;
    harness.world.repaint(&poster, material.clone());
    (harness.world).light(LightKind::Directional, 0.5, Transform::default());
    let expected = open * 0.4 + computed(&harness, &material, DVec3::Z);
    assert_close(harness.center(), expected);
}

#[test]
fn a_normal_texture_tilts_the_surface_with_or_without_tangents_and_in_a_mirror() {
    let mut harness = Harness::new();
    let pose = aimed([1.0, 0.5, 1.0], [0.0; 3]);
    harness.world.light(LightKind::Directional, 1.5, pose);
    let mut material = lit([0.8; 3], 0.0, 1.0);
    material.normal_texture = harness.world.texels(&[[170, 190, 230, 255]]);
    let tilt = (DVec3::new(170.0, 190.0, 230.0) / 127.5 - 1.0).normalize();

    let mut bare = plane();
    bare.primitives[0].tangents.clear();
    for mesh in [plane(), bare] {
        let poster = harness.world.object(&mesh, material.clone(), poster_pose());
        for flip in [1.0, -1.0] {
            let mut pose = poster_pose();
            pose.scale[0] *= flip;
            harness.world.place(poster.frame, pose);
            let expected = computed(&harness, &material, tilt * DVec3::new(flip, 1.0, 1.0));
            assert_close(harness.center(), expected);
        }
        (harness.world).place(poster.frame, Transform::at([0.0, -50.0, -50.0]));
    }
}

#[test]
fn a_mask_cuts_holes_where_alpha_is_below_the_cutoff() {
    let mut harness = Harness::new();
    harness.world.sky([0.2; 3], [0.2; 3], 1.0);
    let mut material = patterned(&mut harness);
    material.alpha_mode = AlphaMode::Mask;
    let poster = poster(&mut harness, material.clone());
    let ([a, _, c, d], sky) = (TEXELS.map(linear), DVec3::splat(0.2));
    assert_quarters(&mut harness, [a, sky, c, sky]);
    material.alpha_cutoff = 0.3;
    harness.world.repaint(&poster, material);
    assert_quarters(&mut harness, [a, sky, c, d]);
}

#[test]
fn blended_surfaces_are_layered_from_back_to_front_from_either_side() {
    let mut harness = Harness::new();
    harness.world.sky(BLUE, BLUE, 1.0);
    for (color, z) in [(RED, -2.0), (GREEN, -3.0)] {
        let mut glass = unlit(color);
        (glass.alpha_mode, glass.base_color[3], glass.two_sided) = (AlphaMode::Blend, 0.5, true);
        let pose = facing(DVec3::Z, [0.0, 0.0, z], 2.0);
        harness.world.object(&plane(), glass, pose);
    }
    assert_close(harness.center(), [0.2, 0.1, 0.1]);
    harness.look([0.0, 0.0, -5.0], [0.0; 3]);
    assert_close(harness.center(), [0.1, 0.2, 0.1]);
}

#[test]
fn the_back_of_a_surface_shows_only_if_it_is_two_sided_and_is_then_lit_like_a_front() {
    let mut harness = Harness::new();
    (harness.world).light(LightKind::Directional, 1.0, Transform::default());
    let mut material = lit([0.8; 3], 0.0, 1.0);
    material.emissive = RED;
    let away = facing(DVec3::NEG_Z, [0.0, 0.0, -2.0], 2.0);
    let poster = harness.world.object(&plane(), material.clone(), away);
    assert_close(harness.center(), BLACK);

    material.two_sided = true;
    harness.world.repaint(&poster, material.clone());
    let expected = computed(&harness, &material, DVec3::Z) + DVec3::from(RED);
    assert_close(harness.center(), expected);
}

#[test]
fn an_instance_replaces_the_materials_of_single_primitives() {
    let mut harness = Harness::new();
    let mut mesh = plane();
    let mut second = mesh.primitives[0].clone();
    second.indices = mesh.primitives[0].indices.split_off(3);
    mesh.primitives.push(second);
    let mut poster = harness.world.object(&mesh, unlit(RED), poster_pose());
    poster.overrides = vec![None, Some(harness.world.material(unlit(GREEN)))];
    harness.world.edit(|diff| diff.instances.push(poster));
    let picture = harness.picture();
    assert_close(picture.around(QUARTERS[2]), RED);
    assert_close(picture.around(QUARTERS[1]), GREEN);
    let stats = harness.stats();
    assert_eq!((stats.instances_drawn, stats.draw_calls), (1, 2));
}
