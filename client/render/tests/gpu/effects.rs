//! Ambient occlusion, bloom, automatic exposure and drafts.

use glam::DVec3;
use jarvig_protocol::components::{BlockShape, Material, Transform};
use jarvig_protocol::snapshot::LightKind;
use jarvig_render::{Projection, Staging};

use crate::picture::{assert_close, assert_within};
use crate::stage::Stage;
use crate::world::{BLACK, aimed, chalk, cube, plane, sized, slot, unlit};

#[test]
fn a_corner_dims_the_light_of_the_sky_and_not_that_of_a_sun() {
    let mut stage = Stage::new();
    stage.resize([257, 257]);
    stage.world.sky([1.0; 3], [1.0; 3], 0.4);
    stage.world.object(&plane(), chalk(), sized([0.0; 3], 99.0));
    let (foot, open) = ([128, 131], [128, 230]);
    for projection in [
        Projection::Perspective,
        Projection::Orthographic { height: 6.0 },
    ] {
        stage.look([0.0, 4.0, 4.0], [0.0; 3]);
        stage.camera.projection = projection;
        let bare = stage.picture();
        for pixel in bare.pixels() {
            assert_within(0.04, bare.pixel(pixel), DVec3::splat(0.4 * 0.785));
        }
    }

    stage.camera.projection = Projection::Perspective;
    let pose = Transform::at([0.0, 1.0, -0.5]);
    (stage.world).block(BlockShape::Box, [9.0, 2.0, 1.0], chalk(), pose);
    let picture = stage.picture();
    let share = picture.around(foot).x / picture.around(open).x;
    assert!((0.4..0.8).contains(&share), "{share}");
    assert_close(picture.around(open), [0.4 * 0.785; 3]);

    stage.world.sky([0.0; 3], [0.0; 3], 0.0);
    (stage.world).light(
        LightKind::Directional,
        1.5,
        aimed([0.0, 1.0, 1.0], [0.0; 3]),
    );
    let picture = stage.picture();
    assert_close(picture.around(foot), picture.around(open));
}

#[test]
fn only_what_is_well_above_white_blooms() {
    let mut stage = Stage::new();
    stage.resize([129, 129]);
    let lamp = (stage.world).object(&cube(), unlit(BLACK), sized([0.0, 0.0, -9.0], 1.0));
    let mut glowing = |emissive_strength| {
        let glow = Material {
            emissive: [1.0, 0.5, 0.0],
            emissive_strength,
            ..chalk()
        };
        stage.world.repaint(&lamp, glow);
        stage.picture()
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
    let mut stage = Stage::new();
    stage.look([0.0, 4.0, 0.0], [0.0; 3]);
    stage.camera.auto_exposure = true;
    // Half of the picture is void, which the meter leaves out.
    (stage.world).object(&plane(), chalk(), sized([4.0, 0.0, 0.0], 9.0));
    let down = aimed([0.0, 9.0, 0.0], [0.0; 3]);
    let mut sun = stage.world.light(LightKind::Directional, 1.0, down);
    let luminance = |stage: &mut Stage| stage.center().dot(DVec3::new(0.2126, 0.7152, 0.0722));
    for lux in [100_000.0, 0.1, 683.0, 1e7] {
        sun.intensity = lux;
        stage.world.edit(|diff| diff.lights.push(sun.clone()));
        for (stops, expected) in [(0.0, 0.18), (1.0, 0.36)] {
            stage.camera.exposure = stops;
            let metered = luminance(&mut stage);
            assert!((metered / expected - 1.0).abs() < 0.04, "{lux}: {metered}");
        }
    }
    stage.look([0.0, 4.0, 0.0], [0.0, 9.0, 0.0]);
    stage.camera.auto_exposure = true;
    assert_eq!(stage.picture().bytes([9, 9]), [0; 3]);
}

#[test]
fn a_draft_is_like_the_full_picture_which_it_keeps_while_only_outlines_change() {
    let mut stage = Stage::new();
    stage.resize([201, 151]);
    stage.look([1.0, 3.0, 4.0], [0.0; 3]);
    stage.camera.auto_exposure = true;
    stage.view.overlays.outlines = true;
    stage.view.overlays.grid = Some(1.0);
    stage.world.object(&plane(), chalk(), sized([0.0; 3], 99.0));
    let block = (stage.world).object(&cube(), chalk(), sized([0.0, 0.5, 0.0], 1.0));
    (stage.world).light(
        LightKind::Directional,
        1.5,
        aimed([1.0, 2.0, 1.5], [0.0; 3]),
    );
    let outlined = Staging {
        outlines: vec![(slot(&block), [255, 150, 0])],
        ..Staging::default()
    };
    stage.renderer.stage(&outlined);
    stage.view.draft = true;
    let draft = stage.picture();
    stage.view.draft = false;
    let full = stage.picture();
    assert!((100..2000).contains(&draft.count_differing(&full, 8)));

    stage.view.draft = true;
    stage.renderer.stage(&Staging::default());
    assert!(stage.picture() != full);
    stage.renderer.stage(&outlined);
    assert!(stage.picture() == full);
}
