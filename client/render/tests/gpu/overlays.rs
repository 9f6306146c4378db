//! Outlines and the ground grid.

use glam::{DAffine3, DQuat, DVec3};
use jarvig_protocol::components::{BlockShape, Transform};
use jarvig_render::{Projection, SceneOverrides};

use crate::harness::Harness;
use crate::picture::Picture;
use crate::world::{BLACK, cube, sized, slot, unlit};

const ORANGE: [u8; 3] = [255, 150, 0];
const CYAN: [u8; 3] = [0, 200, 255];

/// Along −Z, with ten pixels to a metre.
fn front_view() -> Harness {
    let mut harness = Harness::new();
    harness.camera.projection = Projection::Orthographic { height: 6.5 };
    harness
}

/// The columns at which a row has this colour.
fn columns(picture: &Picture, row: u32, color: [u8; 3]) -> Vec<u32> {
    let all = 0..picture.size[0];
    all.filter(|&x| picture.bytes([x, row]) == color).collect()
}

#[test]
fn an_outline_is_two_points_wide_in_its_colour_and_fainter_behind_things() {
    let mut harness = front_view();
    let small = (harness.world).object(&cube(), unlit(BLACK), sized([0.0; 3], 1.1));
    let large = (harness.world).object(&cube(), unlit(BLACK), sized([0.0, 0.0, -5.0], 4.1));
    let mut overrides = SceneOverrides {
        outlines: vec![(slot(&small), ORANGE), (slot(&large), CYAN)],
        ..SceneOverrides::default()
    };
    harness.renderer.set_overrides(&overrides);
    assert_eq!(columns(&harness.picture(), 32, [0; 3]).len(), 65);

    harness.view.overlays.outlines = true;
    let picture = harness.picture();
    assert_eq!(columns(&picture, 32, ORANGE), [25, 26, 38, 39]);
    assert_eq!(columns(&picture, 20, CYAN), [10, 11, 53, 54]);
    harness.view.overlays.pixels_per_point = 2.0;
    assert_eq!(columns(&harness.picture(), 32, ORANGE).len(), 8);

    harness.view.overlays.pixels_per_point = 1.0;
    overrides.outlines.pop();
    harness.renderer.set_overrides(&overrides);
    harness
        .world
        .place(large.frame, sized([0.0, 0.0, 5.0], 4.1));
    assert!((60..120).contains(&harness.picture().bytes([25, 32])[0]));

    let aside = DAffine3::from_translation(DVec3::new(0.05, 0.0, 9.0));
    overrides.copies.push((slot(&small), aside));
    harness.renderer.set_overrides(&overrides);
    assert_eq!(columns(&harness.picture(), 32, ORANGE), [26, 27, 38, 39]);
}

#[test]
fn dimming_darkens_all_that_has_no_outline() {
    let mut harness = front_view();
    let small = (harness.world).object(&cube(), unlit([0.5; 3]), sized([0.0; 3], 1.1));
    (harness.world).object(&cube(), unlit([0.5; 3]), sized([0.0, 0.0, -5.0], 4.1));
    let reds = |harness: &mut Harness| {
        let picture = harness.picture();
        [[32, 32], [18, 32]].map(|at| picture.bytes(at)[0])
    };
    let [bright, _] = reds(&mut harness);
    harness.view.overlays.outlines = true;
    harness.view.overlays.dimming = 0.5;
    let [dim, other] = reds(&mut harness);
    assert!(
        dim == other && dim.abs_diff(bright / 2) <= 1,
        "{bright} {dim} {other}"
    );

    harness.renderer.set_overrides(&SceneOverrides {
        outlines: vec![(slot(&small), ORANGE)],
        ..SceneOverrides::default()
    });
    assert_eq!(reds(&mut harness), [bright, dim]);
}

#[test]
fn a_slanted_outline_is_antialiased() {
    let mut harness = front_view();
    harness.view.overlays.outlines = true;
    let pose = Transform {
        rotation: DQuat::from_rotation_z(0.1).into(),
        ..sized([0.0; 3], 4.0)
    };
    let block = harness.world.object(&cube(), unlit(BLACK), pose);
    harness.renderer.set_overrides(&SceneOverrides {
        outlines: vec![(slot(&block), ORANGE)],
        ..SceneOverrides::default()
    });
    let picture = harness.picture();
    let mut partial = 0;
    for row in 18..46 {
        let reds = (0..32).map(|x| picture.bytes([x, row])[0]);
        let width = reds.clone().map(f64::from).sum::<f64>() / 255.0;
        assert!((1.7..2.3).contains(&width), "{width}");
        partial += reds.filter(|red| (40..220).contains(red)).count();
    }
    assert!(partial > 28);
}

#[test]
fn the_grid_has_its_spacing_and_coloured_axes_in_top_and_front_views() {
    let mut harness = front_view();
    harness.view.overlays.grid = Some(2.0);
    let strongest = |[r, g, b]: [u8; 3]| DVec3::new(r.into(), g.into(), b.into()).max_position();
    for (target, upright) in [(DVec3::NEG_Z, 1), (DVec3::NEG_Y, 2)] {
        harness.camera.orientation = DQuat::from_rotation_arc(DVec3::NEG_Z, target);
        let picture = harness.picture();
        let paper = picture.bytes([5, 5]);
        let lines: Vec<_> = (0..65)
            .filter(|&x| picture.bytes([x, 5]) != paper)
            .collect();
        assert_eq!(lines, [12, 31, 32, 33, 52]);
        assert_eq!(strongest(picture.bytes([32, 5])), upright);
        assert_eq!(strongest(picture.bytes([5, 32])), 0);
    }
}

#[test]
fn a_flat_view_draws_the_edge_of_a_thing_that_has_the_shade_of_what_is_behind_it() {
    let mut harness = front_view();
    for pose in [sized([0.0; 3], 2.1), sized([0.0, 0.0, -9.0], 9.0)] {
        harness.world.object(&cube(), unlit([0.5; 3]), pose);
    }
    let bare = harness.picture();
    harness.view.overlays.grid = Some(1.0);
    let drawn = harness.picture();
    let is_darker = |&x: &u32| drawn.bytes([x, 30]) < bare.bytes([x, 30]);
    assert_eq!((0..65).filter(is_darker).collect::<Vec<_>>(), [22, 42]);
    assert_eq!(drawn.count_differing(&bare, 0), 80);
}

#[test]
fn a_floor_at_zero_hides_the_grid_evenly_and_one_below_does_not() {
    let mut harness = Harness::new();
    harness.resize([200, 120]);
    let pose = Transform::at([0.0, -0.25, 0.0]);
    let floor = (harness.world).block(BlockShape::Box, [9000.0, 0.5, 9000.0], unlit(BLACK), pose);
    for projection in [
        Projection::Perspective,
        Projection::Orthographic { height: 9.0 },
    ] {
        for height in [0.3, 1.7, 20.0] {
            harness.look([3.0, height, 8.0], [0.0; 3]);
            harness.camera.projection = projection;
            harness.view.overlays.grid = None;
            let bare = harness.picture();
            harness.view.overlays.grid = Some(1.0);
            assert_eq!(harness.picture().count_differing(&bare, 0), 0, "{height}");
        }
    }
    let hidden = harness.picture();
    (harness.world).place(floor.frame, Transform::at([0.0, -0.35, 0.0]));
    assert!(harness.picture().count_differing(&hidden, 5) > 2000);
}

#[test]
fn the_grid_is_the_same_1e9_metres_away() {
    let mut harness = Harness::new();
    harness.resize([200, 120]);
    let bare = harness.picture();
    harness.view.overlays.grid = Some(0.25);
    let [near, far] = [1e5, 1e9 + 1e5].map(|at| {
        harness.look([at + 0.37, 2.0, at + 4.11], [at, 0.0, at]);
        harness.picture()
    });
    assert!(near.count_differing(&bare, 5) > 2000);
    assert!(near.difference(&far) <= 2);
}
