//! Ambient occlusion, bloom, automatic exposure and drafts.

use glam::DVec3;
use jarvig_protocol::components::{BlockShape, Material, Transform};
use jarvig_protocol::snapshot::LightKind;
use jarvig_render::{Projection, SceneOverrides};

use crate::harness::Harness;
use crate::picture::{assert_close, assert_within};
use crate::world::{BLACK, aimed, chalk, cube, plane, sized, slot, unlit};

#[test]
fn a_corner_dims_the_light_of_the_sky_and_not_that_of_a_sun() {
    let mut harness = Harness::new();
    harness.resize([257, 257]);
    harness.world.sky([1.0; 3], [1.0; 3], 0.4);
    harness
        .world
        .object(&plane(), chalk(), sized([0.0; 3], 99.0));
    let (foot, open) = ([128, 131], [128, 230]);
    for projection in [
        Projection::Perspective,
        Projection::Orthographic { height: 6.0 },
    ] {
        harness.look([0.0, 4.0, 4.0], [0.0; 3]);
        harness.camera.projection = projection;
        let bare = harness.picture();
        for pixel in bare.pixels() {
            assert_within(0.04, bare.pixel(pixel), DVec3::splat(0.4 * 0.785));
        }
    }

    harness.camera.projection = Projection::Perspective;
    let pose = Transform::at([0.0, 1.0, -0.5]);
    (harness.world).block(BlockShape::Box, [9.0, 2.0, 1.0], chalk(), pose);
    let picture = harness.picture();
    let share = picture.around(foot).x / picture.around(open).x;
    assert!((0.4..0.8).contains(&share), "{share}");
    assert_close(picture.around(open), [0.4 * 0.785; 3]);

    harness.world.sky([0.0; 3], [0.0; 3], 0.0);
    (harness.world).light(
        LightKind::Directional,
        1.5,
        aimed([0.0, 1.0, 1.0], [0.0; 3]),
    );
    let picture = harness.picture();
    assert_close(picture.around(foot), picture.around(open));
}

#[test]
fn only_what_is_well_above_white_blooms() {
    let mut harness = Harness::new();
    harness.resize([129, 129]);
    let lamp = (harness.world).object(&cube(), unlit(BLACK), sized([0.0, 0.0, -9.0], 1.0));
    let mut glowing = |emissive_strength| {
        let glow = Material {
            emissive: [1.0, 0.5, 0.0],
            emissive_strength,
            ..chalk()
        };
        harness.world.repaint(&lamp, glow);
        harness.picture()
    };
    assert_eq!(glowing(4.0).bytes([73, 64]), [0; 3]);
    let picture = glowing(40.0);
    let [near, far] = [75, 95].map(|x| picture.around([x, 64]));
    assert!(
        near.x > 0.1 && near.x > 3.0 * far.x && far.x > 0.0,
        "{near} {far}"
    );
    assert_close(near, [near.x, near.x / 2.0, 0.0]);
    assert_within(0.1, picture.around([64, 75]), near);
}

#[test]
fn the_meter_brings_moonlight_and_noon_to_middle_grey_in_one_frame() {
    let mut harness = Harness::new();
    harness.look([0.0, 4.0, 0.0], [0.0; 3]);
    harness.camera.auto_exposure = true;
    // Half of the picture is void, which the meter leaves out.
    (harness.world).object(&plane(), chalk(), sized([4.0, 0.0, 0.0], 9.0));
    let down = aimed([0.0, 9.0, 0.0], [0.0; 3]);
    let mut sun = harness.world.light(LightKind::Directional, 1.0, down);
    let luminance =
        |harness: &mut Harness| harness.center().dot(DVec3::new(0.2126, 0.7152, 0.0722));
    for lux in [100_000.0, 0.1, 683.0, 1e7] {
        sun.intensity = lux;
        harness.world.edit(|diff| diff.lights.push(sun.clone()));
        for (stops, expected) in [(0.0, 0.18), (1.0, 0.36)] {
            harness.camera.exposure = stops;
            let metered = luminance(&mut harness);
            assert!((metered / expected - 1.0).abs() < 0.04, "{lux}: {metered}");
        }
    }
    harness.look([0.0, 4.0, 0.0], [0.0, 9.0, 0.0]);
    harness.camera.auto_exposure = true;
    assert_eq!(harness.picture().bytes([9, 9]), [0; 3]);
}

#[test]
fn a_draft_is_like_the_full_picture_which_it_keeps_while_only_outlines_change() {
    let mut harness = Harness::new();
    harness.resize([201, 151]);
    harness.look([1.0, 3.0, 4.0], [0.0; 3]);
    harness.camera.auto_exposure = true;
    harness.view.overlays.outlines = true;
    harness.view.overlays.grid = Some(1.0);
    harness
        .world
        .object(&plane(), chalk(), sized([0.0; 3], 99.0));
    let block = (harness.world).object(&cube(), chalk(), sized([0.0, 0.5, 0.0], 1.0));
    (harness.world).light(
        LightKind::Directional,
        1.5,
        aimed([1.0, 2.0, 1.5], [0.0; 3]),
    );
    let outlined = SceneOverrides {
        outlines: vec![(slot(&block), [255, 150, 0])],
        ..SceneOverrides::default()
    };
    harness.renderer.set_overrides(&outlined);
    harness.view.draft = true;
    let draft = harness.picture();
    harness.view.draft = false;
    let full = harness.picture();
    assert!((100..2000).contains(&draft.count_differing(&full, 8)));

    harness.view.draft = true;
    harness.renderer.set_overrides(&SceneOverrides::default());
    assert!(harness.picture() != full);
    harness.renderer.set_overrides(&outlined);
    assert!(harness.picture() == full);
}
