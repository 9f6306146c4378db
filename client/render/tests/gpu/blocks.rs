//! Blocks, and assets that are replaced under their ids.

use glam::DQuat;
use jarvig_protocol::blob::ImageEncoding;
use jarvig_protocol::block::{BlockForm, baked};
use jarvig_protocol::components::{BlockShape, Material, Transform};
use jarvig_protocol::snapshot::{LightKind, Removal};

use crate::harness::Harness;
use crate::picture::assert_close;
use crate::world::{BLACK, BLUE, RED, aimed, chalk, cube, image, plane, sized, unlit};

#[test]
fn a_block_looks_like_its_baked_mesh_however_it_is_scaled() {
    let mut harness = Harness::new();
    harness.resize([160, 160]);
    harness.look([4.0, 4.0, 5.0], [0.0; 3]);
    harness.world.sky([1.0; 3], [0.2; 3], 0.3);
    let sun = aimed([1.0, 2.0, 0.5], [0.0; 3]);
    harness.world.light(LightKind::Directional, 1.0, sun);
    let texels = [
        [255; 4],
        [255, 0, 0, 255],
        [0, 255, 0, 255],
        [0, 0, 255, 255],
    ];
    let surface = Material {
        base_color_texture: harness.world.texels(&texels),
        ..chalk()
    };
    let empty = harness.picture();
    use BlockShape::{Box, Cylinder, Ramp, Stairs};
    for (shape, scale) in [(Box, 1.0), (Ramp, -1.5), (Stairs, 0.7), (Cylinder, 1.2)] {
        let size = [3.0, 1.4, 2.3];
        let pose = Transform {
            rotation: DQuat::from_rotation_y(0.2).into(),
            scale: [scale, 1.3, 1.0],
            ..Transform::default()
        };
        let baked = baked(&BlockForm::new(shape, size), &pose.to_affine());
        let mesh = harness.world.object(&baked, surface.clone(), pose.clone());
        let expected = harness.picture();
        harness.world.remove(Removal::Instance(mesh.object));
        let block = harness.world.block(shape, size, surface.clone(), pose);
        let drawn = harness.picture();
        harness.world.remove(Removal::Instance(block.object));
        // A texel's edge may fall on either side of a pixel's centre.
        let differing = drawn.count_differing(&expected, 2);
        assert!(differing < 20, "{shape:?}: {differing}");
        assert!(drawn.count_differing(&empty, 2) > 2000);
    }
}

#[test]
fn blocks_of_one_shape_share_a_mesh_and_a_draw() {
    let mut harness = Harness::new();
    let ahead = sized([0.0, 0.0, -9.0], 1.0);
    let first = (harness.world).block(BlockShape::Ramp, [1.0; 3], unlit(RED), ahead);
    for size in 2..6 {
        let mut other = first.clone();
        other.object = harness.world.id();
        other.block.as_mut().unwrap().size = [f64::from(size); 3];
        harness.world.edit(|diff| diff.instances.push(other));
    }
    assert!(harness.prepare().is_settled());
    assert_close(harness.draw().center(), RED);
    let stats = harness.stats();
    assert_eq!(
        (stats.instances_drawn, stats.draw_calls, stats.meshes),
        (5, 1, 1)
    );
}

#[test]
fn a_mesh_a_material_and_a_texture_show_when_replaced_under_their_ids() {
    let mut harness = Harness::new();
    let object = (harness.world).object(&cube(), unlit(RED), sized([0.0, 0.0, -3.0], 1.0));
    assert_close(harness.center(), RED);

    let textured = Material {
        base_color_texture: harness.world.texels(&[[0, 0, 255, 255]]),
        ..unlit([0.4; 3])
    };
    harness.world.repaint(&object, textured);
    assert!(harness.prepare().changed);
    assert_close(harness.center(), BLUE);

    let mut texture = harness.world.snapshot.textures().next().unwrap().clone();
    texture.blob = (harness.world).blob(&image([1; 2], ImageEncoding::Rgba8, &[255, 0, 0, 255]));
    harness.world.edit(|diff| diff.textures.push(texture));
    assert!(harness.prepare().changed);
    assert_close(harness.center(), RED);

    // Seen edge on.
    let mut mesh = harness.world.snapshot.mesh(object.mesh).unwrap().clone();
    mesh.blob = harness.world.blob(&plane().encode());
    harness.world.edit(|diff| diff.meshes.push(mesh));
    assert!(harness.prepare().changed);
    assert_close(harness.center(), BLACK);
    assert_eq!((harness.stats().meshes, harness.stats().textures), (1, 1));
}

#[test]
fn aligned_and_turned_textures_are_drawn_as_they_are_exported() {
    let mut harness = Harness::new();
    harness.resize([160, 160]);
    harness.look([1004.0, 4.0, 5.0], [1000.0, 0.0, 0.0]);
    let texels = [
        [255; 4],
        [255, 0, 0, 255],
        [0, 255, 0, 255],
        [0, 0, 255, 255],
    ];
    let surface = Material {
        base_color_texture: harness.world.texels(&texels),
        ..unlit([1.0; 3])
    };
    let pose = Transform {
        position: [1000.3, 0.1, 0.2],
        rotation: DQuat::from_rotation_y(0.2).into(),
        scale: [1.0, 1.3, 1.0],
    };
    let turned = jarvig_protocol::solid::FaceStyle {
        offset: [0.2, 0.1],
        scale: [-1.5, 0.7],
        rotation: 0.4,
        material: None,
    };
    let mut pictures = Vec::new();
    for (is_aligned, faces) in [
        (true, Vec::new()),
        (true, vec![turned; 6]),
        (false, vec![turned; 6]),
    ] {
        let form = BlockForm {
            is_aligned,
            faces,
            ..BlockForm::new(BlockShape::Roof, [3.0, 1.4, 2.3])
        };
        let mesh = (harness.world).object(
            &baked(&form, &pose.to_affine()),
            surface.clone(),
            pose.clone(),
        );
        let expected = harness.picture();
        harness.world.remove(Removal::Instance(mesh.object));
        let mut block = (harness.world).block(form.shape, form.size, surface.clone(), pose.clone());
        block.block = Some(form.into());
        harness
            .world
            .edit(|diff| diff.instances.push(block.clone()));
        assert!(harness.picture().count_differing(&expected, 2) < 20);
        harness.world.remove(Removal::Instance(block.object));
        assert!(
            pictures
                .iter()
                .all(|other| expected.count_differing(other, 2) > 500)
        );
        pictures.push(expected);
    }
}

#[test]
fn a_hole_follows_its_cutter_in_the_picture_in_shadows_and_in_picking() {
    let mut harness = Harness::new();
    harness.look([0.0, 9.0, 0.001], [0.0; 3]);
    (harness.world).light(
        LightKind::Directional,
        1.0,
        aimed([0.0, 9.0, 0.0], [0.0; 3]),
    );
    let mut slab = |size, y, surface| {
        (harness.world).block(BlockShape::Box, size, surface, Transform::at([0.0, y, 0.0]))
    };
    let (floor, roof) = (
        slab([20.0, 1.0, 20.0], -0.5, chalk()),
        slab([20.0, 0.2, 20.0], 3.0, unlit(RED)),
    );
    let mut cutter = slab([2.0; 3], 3.0, chalk());
    cutter.block.as_mut().unwrap().is_cutter = true;
    harness
        .world
        .edit(|diff| diff.instances.push(cutter.clone()));
    assert!(
        harness.center().y > 0.1,
        "the floor is in shadow, or hidden"
    );
    assert_eq!(harness.pick(crate::harness::CENTER), Some(floor.entity));
    harness
        .world
        .place(cutter.frame, Transform::at([5.0, 3.0, 0.0]));
    assert!(harness.center().y < 0.01);
    assert_eq!(harness.pick(crate::harness::CENTER), Some(roof.entity));
}
