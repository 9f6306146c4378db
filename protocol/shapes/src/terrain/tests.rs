use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use jarvig_codec::{decode, encode};
use jarvig_schema::blob::Primitive;
use jarvig_schema::{Command, EntityUuid, Sculptor, builtin};
use proptest::prelude::*;

use super::*;

fn hills(size: f64) -> Heightfield {
    let height = |x: i32, z: i32| (f64::from(x) / 9.0).sin() * 4.0 + f64::from(z % 7) * 0.3;
    Heightfield {
        size,
        spacing: 1.0,
        heights: Heights::from_fn(size as usize / 2 + 1, height),
        ..Heightfield::default()
    }
}

fn flat(size: f64) -> Heightfield {
    Heightfield {
        size,
        ..Heightfield::default()
    }
}

fn stroke(brush: Brush, strength: f64, dabs: &[[f64; 2]]) -> Stroke {
    Stroke {
        brush,
        radius: 10.0,
        strength,
        height: None,
        dabs: dabs.into(),
    }
}

fn after(ground: &Heightfield, stroke: &Stroke) -> Heightfield {
    Heightfield {
        heights: stroke.apply(ground),
        ..ground.clone()
    }
}

#[test]
fn each_brush_does_what_it_says_and_nothing_beyond_its_radius() {
    let raised = after(&flat(64.0), &stroke(Brush::Raise, 2.0, &[[3.0, -4.0]; 2]));
    assert_eq!(raised.height_at([3.0, -4.0]), 4.0);
    assert_eq!(raised.height_at([8.0, -4.0]), 4.0 * 0.75 * 0.75);
    assert_eq!(raised.height_at([13.0, -4.0]), 0.0);
    let lowered = after(&raised, &stroke(Brush::Lower, 4.0, &[[3.0, -4.0]]));
    assert!(lowered.height_at([3.0, -4.0]) == 0.0 && lowered.height_at([7.0, 0.0]).abs() < 0.002);

    let ground = hills(64.0);
    let flattened = after(&ground, &stroke(Brush::Flatten, 1.0, &[[5.0, 5.0]; 40]));
    let level = ground.height_at([5.0, 5.0]);
    assert_eq!(flattened.height_at([1.0, 2.0]), level);
    let ridge = |it: &Heightfield| it.height_at([0.0, 6.0]) - it.height_at([0.0, 7.0]);
    let smoothed = after(&ground, &stroke(Brush::Smooth, 1.0, &[[0.0, 6.0]; 10]));
    assert!(ridge(&ground) > 1.7 && ridge(&smoothed).abs() < 0.1);
    for changed in [flattened, smoothed] {
        assert_eq!(
            changed.height_at([16.0, 6.0]),
            ground.height_at([16.0, 6.0])
        );
    }
}

#[test]
fn a_stroke_that_is_previewed_dab_by_dab_ends_as_the_whole_does() {
    let ground = hills(200.0);
    let (target, first) = (EntityUuid::random(), [-14.0, 95.0]);
    let sculpts = Brush::ALL.map(|(brush, _)| {
        let stroke = Box::new(stroke(brush, 0.4, &[first]));
        Command::Sculpt { target, stroke }
    });
    let paints = [Paint::Material(builtin::DIRT), Paint::Hole].map(|paint| {
        let stroke = Box::new(PaintStroke {
            radius: 6.0,
            strength: 0.3,
            slope: Some([10.0, 30.0]),
            dabs: vec![first],
            ..PaintStroke::everywhere(paint)
        });
        Command::Paint { target, stroke }
    });
    for command in sculpts.into_iter().chain(paints) {
        let mut sculptor = Sculptor::new(ground.clone(), command);
        for step in 0..30 {
            assert!(sculptor.dab([f64::from(step) * 4.1 - 10.0, 95.0]));
            sculptor.ground().unwrap();
        }
        assert_ne!(sculptor.ground().unwrap(), ground);
        assert_eq!(sculptor.ground(), ground.after(sculptor.command()));
    }
}

#[test]
fn a_ramp_is_an_even_slope_between_its_ends_and_noise_is_the_same_each_time() {
    let ground = hills(64.0);
    let ramp = after(
        &ground,
        &stroke(Brush::Ramp, 1.0, &[[-14.0, 0.0], [9.0, 9.0], [14.0, 0.0]]),
    );
    let [start, end] = [-14.0, 14.0].map(|x| ground.height_at([x, 0.0]));
    for (x, z) in [(-14.0, 0.0), (-7.0, 4.0), (0.0, -5.0), (14.0, 3.0)] {
        let even = start + (end - start) * (x + 14.0) / 28.0;
        assert!((ramp.height_at([x, z]) - even).abs() < 1e-3, "{x}");
    }
    assert_eq!(ramp.height_at([3.0, 10.0]), ground.height_at([3.0, 10.0]));

    let rough = || after(&flat(64.0), &stroke(Brush::Noise, 2.0, &[[0.0; 2]]));
    let values = rough().heights.window(rough().area()).values;
    assert!(values.iter().any(|it| *it > 100) && values.iter().any(|it| *it < -100));
    assert!(values.iter().all(|it| it.abs() <= 2000) && rough() == rough());
}

fn painted(ground: &Heightfield, paint: Paint, radius: f64, dab: [f64; 2]) -> Heightfield {
    let (target, dabs) = (EntityUuid::random(), vec![dab]);
    let stroke = Box::new(PaintStroke {
        radius,
        dabs,
        ..PaintStroke::everywhere(paint)
    });
    ground.after(&Command::Paint { target, stroke }).unwrap()
}

#[test]
fn a_hole_takes_its_cells_out_of_every_mesh_and_filling_it_puts_them_back() {
    let area = |mesh: &Primitive| -> f32 {
        let triangles = mesh.indices.as_chunks::<3>().0.iter();
        let corners = triangles.map(|it| it.map(|at| Vec3::from(mesh.positions[at as usize])));
        corners.map(|[a, b, c]| (b - a).cross(c - a).y / 2.0).sum()
    };
    let whole = painted(&flat(20.0), Paint::Material(builtin::DIRT), 99.0, [0.0; 2]);
    let cut = painted(&whole, Paint::Hole, 1.0, [0.0; 2]);
    for chunk in Chunk::all(&cut) {
        let [(material, layer)] = &chunk.layer_meshes()[..] else {
            panic!()
        };
        assert_eq!(
            (area(&chunk.mesh()), area(layer), *material),
            (99.0, 99.0, builtin::DIRT)
        );
        assert!(layer.colors.iter().all(|it| it[3] == 1.0) && layer.positions[0][1] > 0.0);
    }
    assert_eq!(Chunk::changed(&whole, &cut).len(), 4);
    assert_eq!(painted(&cut, Paint::Fill, 2.0, [0.0; 2]), whole);
}

#[test]
fn a_coarse_level_strays_by_the_paint_that_it_leaves_out() {
    let ground = painted(&flat(128.0), Paint::Material(builtin::DIRT), 2.0, [22.0; 2]);
    let chunk = Chunk::new(&ground, ChunkId([0, 0])).unwrap();
    let errors = level_errors(&chunk.vertices().positions, &chunk.weights(), 1.0);
    assert!(errors[0] == 0.0 && errors[LEVELS - 1] == 32.0, "{errors:?}");
}

#[test]
fn a_terrain_of_any_size_is_covered_exactly_once_by_its_chunks() {
    for ground in [
        hills(3.0),
        hills(130.5),
        hills(256.0),
        flat(3.0),
        flat(200.3),
    ] {
        let mut area = 0.0;
        for chunk in Chunk::all(&ground) {
            let (mesh, bounds) = (chunk.mesh(), chunk.bounds());
            let (low, high) = (bounds.min.as_vec3(), bounds.max.as_vec3());
            for corners in mesh.indices.as_chunks::<3>().0 {
                let [a, b, c] = corners.map(|it| Vec3::from(mesh.positions[it as usize]));
                area += f64::from((b - a).cross(c - a).y) / 2.0;
                let middle = ((a + b + c) / 3.0).as_dvec3();
                assert!((ground.height_at([middle.x, middle.z]) - middle.y).abs() < 1e-3);
                assert_eq!(a.clamp(low, high), a);
            }
        }
        assert!((area / ground.size.powi(2) - 1.0).abs() < 1e-5, "{area}");
    }
}

#[test]
fn every_level_has_the_same_rim_and_no_other_open_edge() {
    let open_edges = |level| {
        let triangles = level_indices(level).as_chunks::<3>().0.iter();
        let edges: BTreeSet<_> =
            (triangles.flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)])).collect();
        assert_eq!(edges.len(), level_indices(level).len());
        let open = edges.iter().filter(|(a, b)| !edges.contains(&(*b, *a)));
        open.copied().collect::<Vec<_>>()
    };
    assert_eq!(open_edges(0).len(), 4 * 64);
    for level in 1..LEVELS {
        assert_eq!(open_edges(level), open_edges(0));
        assert!(level_indices(level).len() < level_indices(level - 1).len());
    }
}

#[test]
fn neighbours_agree_on_the_vertices_and_normals_that_they_share() {
    let (ground, mut seen, mut shared) = (hills(200.0), BTreeMap::new(), 0);
    for mesh in Chunk::all(&ground).map(Chunk::mesh) {
        for (position, normal) in mesh.positions.iter().zip(&mesh.normals) {
            let key = [position[0], position[2]].map(f32::to_bits);
            if let Some(other) = seen.insert(key, (position[1], *normal)) {
                assert_eq!(other, (position[1], *normal));
                shared += 1;
            }
        }
    }
    assert!(seen.len() == 201 * 201 && shared > 6 * 200);
}

#[test]
fn a_level_strays_by_the_bump_that_it_leaves_out() {
    let bump = |x, z| f64::from(x) * 0.5 + if (x, z) == (22, 22) { 3.0 } else { 0.0 };
    let heights = Heights::from_fn(64, bump);
    let ground = Heightfield {
        heights,
        ..flat(128.0)
    };
    let errors = |id| {
        level_errors(
            &Chunk::new(&ground, ChunkId(id))
                .unwrap()
                .vertices()
                .positions,
            &[],
            1.0,
        )
    };
    assert!(errors([-1, -1]).iter().all(|it| *it < 1e-5));
    let expected = [0.0, 1.5, 3.0, 3.0, 3.0, 3.0];
    assert!((errors([0, 0]).iter().zip(expected)).all(|(a, b)| (a - b).abs() < 1e-4));
}

#[test]
fn malformed_tiles_are_refused() {
    let tile = |bytes: &[u8]| Heights::from_tiles([(TileId([0, 0]), bytes.to_vec())]);
    // One step up, and 1,023 samples more.
    let sound = [2, 0, 0xfe, 0x07];
    assert!(tile(&sound).is_ok());
    for bytes in [
        &[][..],
        &[2, 0, 0xfd, 0x07],
        &[2, 0, 0xff, 0x07],
        &[2, 0, 0xfe, 0x07, 0],
        &[0x82, 0, 0, 0xfe, 0x07],
        &[2, 0, 0, 0, 0xfd, 0x07],
        &[0, 0xff, 0x07],
        &[0xfe, 0xff, 0xff, 0xff, 0x0f, 0, 0xfe, 0x07],
        &[0xff; 9],
    ] {
        assert!(tile(bytes).is_err(), "{bytes:?}");
    }
    let at = |id| (TileId(id), sound.to_vec());
    assert!(Heights::from_tiles([at([33, 0])]).is_err());
    assert!(Heights::from_tiles([at([1, 0]), at([1, 0])]).is_err());
}

#[test]
fn numbers_that_no_server_sends_make_no_panic() {
    for (size, spacing) in [
        (f64::NAN, 1.0),
        (-5.0, 0.0),
        (1e300, 1e-300),
        (4.0, f64::INFINITY),
    ] {
        let ground = Heightfield {
            size,
            spacing,
            ..hills(8.0)
        };
        let chunk = Chunk::all(&ground).next().unwrap();
        assert_eq!(chunk.vertices().positions.len(), 65 * 65);
        std::hint::black_box((
            chunk.mesh(),
            chunk.bounds(),
            ground.height_at([1.0, f64::NAN]),
        ));
        stroke(Brush::Smooth, 1.0, &[[0.0; 2]]).apply(&ground);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(32))]

    #[test]
    fn changes_add_in_any_order_travel_whole_and_name_the_chunks_that_they_touch(
        dabs in prop::collection::vec([-140.0..140.0, -140.0..140.0], 2),
        brush in 0..Brush::ALL.len(),
    ) {
        let ground = hills(256.0);
        let change = |dab| stroke(Brush::ALL[brush].0, 0.7, &[dab]).apply(&ground).minus(&ground.heights);
        let (a, b, start) = (change(dabs[0]), change(dabs[1]), &ground.heights);
        prop_assert_eq!(start.plus(&a).plus(&b).plus(&a.negated()), start.plus(&b));
        prop_assert_eq!(&decode::<Heights>(&encode(&a)).unwrap(), &a);

        let changed = Heightfield { heights: start.plus(&a), ..ground.clone() };
        let named = Chunk::changed(&ground, &changed);
        for (old, new) in Chunk::all(&ground).zip(Chunk::all(&changed)) {
            prop_assert!(old.digest() == new.digest() || named.contains(&old.id()));
            prop_assert!(old.digest() != new.digest() || old.vertices() == new.vertices());
        }
    }
}
