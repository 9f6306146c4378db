//! Broken assets, dangling ids, extreme values and impossible views.

use std::num::NonZeroU32;

use glam::{DQuat, DVec3};
use jarvig_protocol::blob::{ImageEncoding, MeshData};
use jarvig_protocol::components::{Material, Transform};
use jarvig_protocol::snapshot::{InstanceRecord, LightKind, Removal};
use jarvig_protocol::{AssetUuid, BlobHash, Filter, SlotId, TextureBinding};
use jarvig_render::{Camera, RenderError, View};

use crate::harness::{CENTER, Harness};
use crate::picture::assert_close;
use crate::world::{BLUE, RED, aimed, cube, facing, image, lit, plane, sized, unlit};

fn ahead() -> Transform {
    sized([0.0, 0.0, -3.0], 1.0)
}

#[test]
fn a_broken_mesh_is_reported_once_and_holds_up_nothing() {
    let mut harness = Harness::new();
    let world = &mut harness.world;
    world.sky(BLUE, BLUE, 1.0);
    world.probe([0.0; 3], 8.0, 0);
    let causes = [
        (BlobHash::of(b"never stored"), "the server lacks it"),
        (world.blob(b""), "ends early"),
        (world.blob(b"not a mesh at all"), "neither a mesh nor"),
        (world.blob(&cube().encode()[..100]), "ends early"),
        (
            world.blob(&image([1, 1], ImageEncoding::Rgba8, &[0; 4])),
            "another kind",
        ),
    ];
    let (frame, material) = (world.frame(None, ahead()), world.material(unlit(RED)));
    for (blob, _) in causes {
        let mesh = world.mesh(blob, vec![material]);
        world.instance(mesh, frame);
    }
    assert_close(harness.center(), BLUE);
    harness.world.set_material(material, unlit([0.5; 3]));
    harness.settle();

    assert_eq!(harness.warnings.len(), causes.len());
    for (_, cause) in causes {
        let names = |it: &String| it.contains("mesh \"Shape\"") && it.contains(cause);
        assert!(harness.warnings.iter().any(names), "{:?}", harness.warnings);
    }
}

#[test]
fn a_broken_texture_shows_as_magenta_and_is_reported() {
    let mut harness = Harness::new();
    let block = harness.world.object(&cube(), unlit(RED), ahead());
    let mut png = std::io::Cursor::new(Vec::new());
    let pixels = image::RgbImage::new(4, 4);
    pixels.write_to(&mut png, image::ImageFormat::Png).unwrap();
    let png = png.into_inner();
    for (bytes, cause) in [
        (image([4, 4], ImageEncoding::Jpeg, &png), "unreadable"),
        (image([4, 4], ImageEncoding::Png, &png[..45]), "unreadable"),
        (image([16_384; 2], ImageEncoding::Png, &png), "is 4×4"),
        (image([4, 4], ImageEncoding::Rgba8, &[0; 3]), "do not fill"),
        (cube().encode(), "another kind"),
    ] {
        let blob = harness.world.blob(&bytes);
        let mut material = unlit([0.4; 3]);
        material.base_color_texture = harness.world.texture(blob, Filter::Linear);
        harness.world.repaint(&block, material);
        assert_close(harness.center(), [0.4, 0.0, 0.4]);
        let warnings = std::mem::take(&mut harness.warnings);
        assert!(
            matches!(&warnings[..], [it] if it.contains(cause)),
            "{warnings:?}"
        );
    }
}

#[test]
fn an_asset_that_failed_is_fetched_again_after_a_reconnect() {
    let mut harness = Harness::new();
    let (world, bytes) = (&mut harness.world, cube().encode());
    let (frame, material) = (world.frame(None, ahead()), world.material(unlit(RED)));
    let mesh = world.mesh(BlobHash::of(&bytes), vec![material]);
    world.instance(mesh, frame);
    assert_close(harness.center(), [0.0; 3]);
    harness.world.blob(&bytes);
    harness.world.rejoin(1, |_| {});
    assert_close(harness.center(), RED);
}

#[test]
fn records_that_name_what_is_not_there_fall_back_or_are_left_out() {
    let mut harness = Harness::new();
    let world = &mut harness.world;
    world.sky([0.3; 3], [0.3; 3], 1.0);
    let mut material = unlit(RED);
    material.base_color_texture = Some(Box::new(TextureBinding::new(AssetUuid::random())));
    let block = world.object(&cube(), material, ahead());
    let aside = world.frame(None, sized([1.2, 0.0, -3.0], 0.5));
    let (blob, missing) = (world.blob(&cube().encode()), world.id());
    let empty = world.blob(&MeshData::default().encode());
    for mesh in [
        world.id(),
        world.mesh(empty, vec![missing]),
        world.mesh(blob, Vec::new()),
        world.mesh(blob, vec![missing; 3]),
    ] {
        let mut instance = world.instance(mesh, aside);
        instance.overrides = vec![None, Some(missing), None, Some(missing)];
        world.edit(|diff| diff.instances.push(instance));
    }
    assert_close(harness.center(), RED);
    assert_eq!(harness.stats().instances_drawn, 3);

    harness.world.remove(Removal::Mesh(block.mesh));
    assert_close(harness.center(), [0.3; 3]);
}

#[test]
fn an_instance_in_the_last_possible_slot_is_drawn_or_reported() {
    let mut harness = Harness::new();
    let block = harness.world.object(&cube(), unlit(RED), ahead());
    let last = InstanceRecord {
        object: SlotId::new(15_999_999, NonZeroU32::MIN),
        ..block
    };
    harness.world.edit(|diff| diff.instances.push(last));
    assert_close(harness.center(), RED);
    let reported = harness.warnings.iter().filter(|it| it.contains("room for"));
    assert_eq!(
        harness.stats().instances_drawn as usize + reported.count(),
        2
    );
}

#[test]
fn extreme_values_spoil_neither_other_surfaces_nor_later_frames() {
    let mut harness = Harness::new();
    let front = facing(DVec3::Z, [0.0, 0.0, -1.0], 0.3);
    harness.world.object(&plane(), unlit(RED), front);
    let wall = facing(DVec3::Z, [0.0, 0.0, -3.0], 10.0);
    let wall = harness.world.object(&plane(), unlit(RED), wall);
    let mut probe = harness.world.probe([0.0, 0.0, -2.0], 8.0, 0);
    let texture = harness.world.texels(&[[0; 4]]);
    let mut collapsed = cube();
    collapsed.primitives[0].normals.fill([0.0; 3]);
    collapsed.primitives[0].positions[0] = [f32::MAX, f32::MIN, -f32::MAX];

    for x in [0.0, -1.0, 1e-300, 1e12, 1e300, f64::INFINITY, f64::NAN] {
        let world = &mut harness.world;
        world.sky([x; 3], [1e3; 3], x);
        let material = Material {
            emissive: [x; 3],
            normal_scale: x,
            normal_texture: texture.clone(),
            ..lit([x; 3], x, x)
        };
        world.repaint(&wall, material.clone());
        world.object(&collapsed, material, sized([0.0, x, -2.0], x.min(1e-40)));
        let spot = LightKind::Spot {
            range: x,
            inner_cone: x,
            outer_cone: x,
        };
        for kind in [LightKind::Directional, LightKind::Point { range: x }, spot] {
            world.light(kind, x, Transform::at([0.0, 0.0, -3.0]));
            world.light(kind, 1.0, sized([x; 3], x));
        }
        world.place(probe.frame, Transform::at([0.0, x, -2.0]));
        let settings = &mut probe.settings;
        (settings.radius, settings.intensity) = (x, x);
        (settings.resolution, settings.priority) = (-(x.abs() as i64), x as i64);
        probe.recaptures += 1;
        world.set_probe(&probe);
        // The wall may bloom over it.
        let glow = harness.center() - DVec3::from(RED);
        assert!(
            glow.min_element() > -0.012 && glow.max_element() < 0.05,
            "{x}: {glow}"
        );
    }
}

#[test]
fn an_impossible_camera_spoils_no_later_frame() {
    let mut harness = Harness::new();
    harness
        .world
        .object(&cube(), lit([0.8; 3], 0.0, 1.0), ahead());
    let pose = aimed([1.0, 1.0, 1.0], [0.0; 3]);
    harness.world.light(LightKind::Directional, 1.0, pose);
    let before = harness.picture();
    for x in [1e30, 1e300, f64::INFINITY, f64::NAN] {
        harness.camera = Camera {
            position: DVec3::splat(x),
            orientation: DQuat::from_array([x, 0.0, 0.0, 0.0]),
            exposure: x as f32,
            ..Camera::default()
        };
        harness.draw();
        harness.pick(CENTER);
        harness.camera = Camera::default();
        assert!(harness.draw().difference(&before) <= 1, "{x}");
    }
}

#[test]
fn probes_past_the_limit_are_reported_and_the_rest_are_captured() {
    let mut harness = Harness::new();
    for i in 0..400 {
        harness.world.probe([f64::from(i), 0.0, 0.0], 8.0, 0);
    }
    let room = harness.prepare().probes_pending;
    assert!((42..400).contains(&room));
    assert!(harness.warnings[0].contains(&format!("room for {room} reflection probes")));
    harness.prepare_until(|progress| progress.probes_pending == room - 3);
    harness.draw();
    assert_eq!(
        (harness.stats().probe_cubes, harness.warnings.len()),
        (3, 1)
    );
}

#[test]
fn a_view_of_one_pixel_or_one_row_draws_even_before_anything_is_prepared() {
    let mut harness = Harness::new();
    assert_close(harness.draw().center(), [0.0; 3]);
    let wall = facing(DVec3::Z, [0.3, 0.0, -1.0], 2.0);
    let wall = harness.world.object(&plane(), unlit(RED), wall);
    (harness.world).light(LightKind::Directional, 1.0, Transform::default());
    for size in [[1, 1], [8192, 1], [1, 8192]] {
        harness.resize(size);
        let middle = size.map(|side| side / 2);
        assert_close(harness.picture().pixel(middle), RED);
        assert_eq!(harness.pick(middle), Some(wall.entity));
    }
}

#[test]
fn an_empty_or_huge_view_is_refused_with_its_limit() {
    let harness = Harness::new();
    let refusal = |size| View::new(&harness.gpu, size).err().unwrap();
    for size in [[0, 0], [640, 0], [u32::MAX, 1], [u32::MAX; 2]] {
        assert!(matches!(refusal(size), RenderError::ViewSize { .. }));
    }
    let message = refusal([8192; 2]).to_string();
    assert!(
        message.contains("8192×8192") && message.contains("33554432"),
        "{message}"
    );
}
