//! Levels of detail save triangles, and do not show.

use glam::Vec3;
use jarvig_protocol::blob::MeshData;
use jarvig_protocol::components::{Material, Transform};
use jarvig_protocol::snapshot::LightKind;
use jarvig_render::{Optimizations, SceneOverrides};

use crate::field::{ball, sheet};
use crate::harness::Harness;
use crate::picture::Picture;
use crate::world::{GREEN, RED, aimed, chalk, sized, slot, unlit};

/// The picture and its triangles, with levels of detail and then without.
fn with_and_without(harness: &mut Harness) -> [(Picture, u32); 2] {
    [true, false].map(|levels| {
        harness.renderer.set_optimizations(Optimizations {
            levels,
            ..Optimizations::default()
        });
        (harness.picture(), harness.stats().triangles_shaded)
    })
}

fn hills() -> MeshData {
    let bend = |u: f32, v: f32| {
        let (x, z) = (u * 40.0 - 20.0, v * 40.0 - 20.0);
        let height = (x / 4.0).sin() * 0.6 + (z / 5.0).sin() * 0.5;
        let normal = Vec3::new(-(x / 4.0).cos() * 0.15, 1.0, -(z / 5.0).cos() * 0.1);
        (Vec3::new(x, height, z), normal)
    };
    MeshData {
        primitives: vec![sheet(48, bend)],
    }
}

#[test]
fn a_mesh_has_fewer_triangles_the_farther_it_is_and_its_edge_stays_within_a_pixel() {
    let mut harness = Harness::new();
    harness.resize([129, 129]);
    let mut pose = Transform::default();
    pose.scale[0] = 3.0;
    harness.world.object(&ball(48), unlit(RED), pose);
    let mut before = u32::MAX;
    for distance in [2.0, 8.0, 40.0] {
        harness.look([0.0, 0.0, distance], [0.0; 3]);
        let [(coarse, fewer), (fine, all)] = with_and_without(&mut harness);
        assert!(fewer < before && all == 2 * 48 * 48, "{fewer}, {all}");
        before = fewer;
        // No pixel that was wholly in is wholly out, nor the other way round.
        let [inside, outside] = [[64, 64], [0, 0]].map(|it| fine.bytes(it)[0]);
        assert!(
            coarse.difference(&fine) < inside - outside - 10,
            "{distance}"
        );
    }
    assert!(before < 200, "{before}");
}

#[test]
fn a_coarse_surface_is_not_shaded_by_the_finer_one_in_a_shadow_map_nor_the_other_way_round() {
    for (kind, intensity) in [
        (LightKind::Directional, 1.5),
        (LightKind::Point { range: 0.0 }, 1500.0),
    ] {
        let mut harness = Harness::new();
        harness.resize([129, 129]);
        harness
            .world
            .object(&hills(), chalk(), Transform::default());
        let pose = aimed([15.0, 25.0, 10.0], [0.0; 3]);
        let mut light = harness.world.light(kind, intensity, pose);
        for eye in [[0.0, 3.0, 5.0], [0.0, 30.0, 25.0], [0.0, 70.0, 50.0]] {
            harness.look(eye, [0.0; 3]);
            let [shadowed, plain] = [true, false].map(|cast| {
                light.cast_shadows = cast;
                harness.world.edit(|diff| diff.lights.push(light.clone()));
                harness.picture()
            });
            assert!(plain.center().x > 0.1);
            assert!(shadowed.difference(&plain) <= 3, "{kind:?}, {eye:?}");
        }
        assert!(harness.stats().triangles_shaded < 48 * 48);
    }
}

#[test]
fn paint_on_a_flat_mesh_stays_where_it_is_and_no_crack_opens_between_primitives() {
    let half = |left: f32| {
        // The edge that the two share is not straight.
        let place = move |u: f32, v: f32| Vec3::new(left + u + (v * 9.0).sin() * 0.1, 0.5 - v, 0.0);
        let mut half = sheet(32, |u, v| (place(u, v), Vec3::Z));
        let spot = |at: &[f32; 3]| f32::from(Vec3::from(*at).distance(Vec3::X * 0.5) > 0.2);
        half.colors = (half.positions.iter().map(|it| [1.0, spot(it), 1.0, 1.0])).collect();
        half
    };
    let mesh = MeshData {
        primitives: vec![half(-1.0), half(0.0)],
    };
    let mut harness = Harness::new();
    harness.resize([129, 129]);
    let paint = Material {
        two_sided: true,
        ..unlit(GREEN)
    };
    harness
        .world
        .object(&mesh, paint, sized([0.0, 0.0, -2.0], 1.0));
    let [(coarse, fewer), (fine, all)] = with_and_without(&mut harness);
    assert!(fewer * 2 < all, "{fewer}, {all}");
    assert_eq!(coarse.count_differing(&fine, 24), 0);
}

#[test]
fn the_outline_of_a_coarse_mesh_is_as_bright_as_that_of_the_fine_one() {
    let mut harness = Harness::new();
    let far = (harness.world).object(&ball(32), unlit(RED), sized([0.0, 0.0, -6.0], 1.0));
    harness.view.overlays.outlines = true;
    harness.renderer.set_overrides(&SceneOverrides {
        outlines: vec![(slot(&far), [0, 0, 255])],
        ..SceneOverrides::default()
    });
    let bright = |it: &Picture| it.pixels().filter(|&at| it.bytes(at)[2] > 200).count();
    let [(coarse, fewer), (fine, all)] = with_and_without(&mut harness);
    assert!(fewer * 4 < all && bright(&fine) > 30);
    assert!(bright(&coarse) * 10 >= bright(&fine) * 8);
}

#[test]
fn wild_values_in_a_mesh_crash_nothing() {
    let mut harness = Harness::new();
    for size in [0.0, 1e-30, 1e-10, 1e10, 3e38] {
        let mut mesh = ball(8);
        let part = &mut mesh.primitives[0];
        part.uv0 = (part.positions.iter().map(|it| [it[0] * 3e38, it[1] * size])).collect();
        part.uv1 = vec![[0.0; 2]; part.positions.len()];
        (part.positions.iter_mut()).for_each(|it| *it = it.map(|x| x * size));
        harness
            .world
            .object(&mesh, unlit(RED), sized([0.0, 0.0, -3.0], 1.0));
    }
    harness.picture();
    assert_eq!((harness.stats().meshes, harness.warnings.len()), (5, 0));
}
