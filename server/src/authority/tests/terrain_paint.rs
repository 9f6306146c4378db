//! Paint composes as heights do, and those who paint one material share its layer.

use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue, LimitExceeded, NotFound};
use jarvig_protocol::terrain::{FULL_WEIGHT, Paint, PaintStroke};
use jarvig_protocol::{AssetUuid, Refusal, builtin, limits};
use serde_json::{Value, json};

use super::fixture::ops::set;
use super::fixture::{Fixture, ONE, ROOT, TWO, Who};
use super::terrain::with_terrain;

const NINE: [&str; 9] = [
    "grass", "dirt", "rock", "sand", "brick", "stone", "wood", "plaster", "roof",
];

fn paint(material: &str, x: f64) -> Value {
    json!({"op": "Paint", "target": "@1", "material": format!("builtin:{material}"), "radius": 3, "dabs": [[x, 0]]})
}

impl Fixture {
    fn refused(&mut self, who: Who, request: Value) -> Refusal {
        self.attempt(who, request).unwrap_err()
    }

    /// The material that covers a sample on the X axis.
    fn cover(&self, x: i32) -> AssetUuid {
        let ground = self.ground();
        let weight = |slot: &usize| ground.paint[*slot].window(ground.area()).get([x, 0]);
        let slot = (0..limits::TERRAIN_LAYERS).find(|slot| weight(slot) >= FULL_WEIGHT);
        slot.and_then(|slot| ground.layer(slot))
            .unwrap_or(ground.material)
    }
}

#[test]
fn each_takes_back_their_own_paint_where_two_overlap_also_after_a_restart() {
    let mut server = with_terrain(64.0);
    let bare = server.hash();
    server.run(ONE, paint("dirt", 0.0));
    server.run(TWO, paint("rock", 0.0));
    let both = server.hash();
    server.restart();
    assert_eq!((server.hash(), server.cover(0)), (both, builtin::ROCK));

    server.undo(TWO);
    assert_eq!(server.cover(0), builtin::DIRT);
    server.redo(TWO);
    assert_eq!(server.undo(ONE).warnings, [""; 0]);
    assert_eq!(server.cover(0), builtin::ROCK);
    assert_eq!(server.undo(TWO).warnings, [""; 0]);
    assert!(server.ground().paint.iter().all(|plane| plane.is_flat()));
    server.redo(TWO);
    server.redo(ONE);
    assert_eq!(server.hash(), both);
    server.undo(TWO);
    server.undo(ONE);
    assert_eq!(server.hash(), bare);
}

#[test]
fn a_layer_stays_for_a_colleague_and_redone_paint_finds_its_material_in_any_slot() {
    let mut server = with_terrain(64.0);
    server.run(ONE, paint("dirt", 0.0));
    server.run(TWO, paint("dirt", 10.0));
    assert_eq!(server.undo(ONE).warnings, [""; 0]);
    assert_eq!(
        [0, 10].map(|x| server.cover(x)),
        [builtin::GRID, builtin::DIRT]
    );

    let mut server = with_terrain(64.0);
    server.run(ONE, paint("dirt", 0.0));
    server.run(TWO, paint("dirt", 10.0));
    server.undo(TWO);
    server.undo(ONE);
    server.run(ROOT, paint("rock", 20.0));
    assert_eq!(server.ground().layers, [Some(builtin::ROCK)]);
    assert_eq!(
        [server.redo(TWO).warnings, server.redo(ONE).warnings],
        [[""; 0]; 2]
    );
    assert_eq!(
        [0, 10, 20].map(|x| server.cover(x)),
        [builtin::DIRT, builtin::DIRT, builtin::ROCK]
    );
}

#[test]
fn a_ninth_material_is_refused_until_a_layer_is_erased() {
    let mut server = with_terrain(64.0);
    for (x, material) in (-4..4).zip(NINE) {
        server.run(ONE, paint(material, f64::from(x) * 7.0));
    }
    let refusal = server.refused(TWO, paint("roof", 28.0));
    assert!(refusal.kind == LimitExceeded && refusal.message.contains("all 8 layers"));
    let names = NINE.map(|name| format!("builtin:{name}"));
    server.run(TWO, set(1, "Terrain.layers", json!(names[..8])));
    assert_eq!(
        server
            .refused(TWO, set(1, "Terrain.layers", json!(names)))
            .kind,
        InvalidValue
    );

    let full = server.hash();
    server.run(TWO, json!({"op": "Paint", "target": "@1", "material": "builtin:grid", "radius": 7, "dabs": [[-28, 0], [-28, 0]]}));
    server.run(TWO, paint("roof", 28.0));
    assert_eq!(
        (server.ground().layer(0), server.cover(28)),
        (Some(builtin::ROOF), builtin::ROOF)
    );
    server.undo(TWO);
    server.undo(TWO);
    assert_eq!(server.hash(), full);
}

#[test]
fn without_dabs_it_paints_by_slope_and_height_and_a_restore_takes_it_all_back() {
    let mut server = with_terrain(64.0);
    server.run(ONE, json!({"op": "Sculpt", "target": "@1", "brush": "raise", "radius": 10, "strength": 10, "dabs": [[0, 0]]}));
    let bare = server.hash();
    server.run(ONE, json!({"op": "Checkpoint", "name": "bare"}));
    server.run(
        ONE,
        json!([
            {"op": "Paint", "target": "@1", "material": "builtin:rock", "slope": [40, 90]},
            {"op": "Paint", "target": "@1", "material": "builtin:sand", "height": [-1, 0]},
            {"op": "Paint", "target": "@1", "hole": true, "radius": 2, "dabs": [[20, 20]]},
        ]),
    );
    assert_eq!(
        [0, 5, 32].map(|x| server.cover(x)),
        [builtin::GRID, builtin::ROCK, builtin::SAND]
    );
    let painted = server.hash();
    server.run(TWO, json!({"op": "Restore", "checkpoint": "bare"}));
    assert_eq!(server.hash(), bare);
    server.undo(TWO);
    assert_eq!(server.hash(), painted);
}

#[test]
fn paint_counts_once_for_each_layer_and_the_largest_terrain_can_still_be_filled() {
    let mut server = with_terrain(limits::TERRAIN_CELLS as f64);
    for (material, place) in NINE[..8].iter().zip(0..) {
        server.run(ONE, paint(material, f64::from(place) * 10.0));
    }
    let dabs = |count| json!({"op": "Paint", "target": "@1", "material": "builtin:rock", "radius": 1, "dabs": vec![[9999, 9999]; count]});
    let most = limits::STROKE_SAMPLES / (8 * 256);
    assert!(!server.run(ONE, dabs(most)).changed);
    assert_eq!(server.refused(ONE, dabs(most + 1)).kind, LimitExceeded);
    let fill = PaintStroke::everywhere(Paint::Material(builtin::ROCK));
    assert_eq!(fill.work(&server.ground()), limits::STROKE_SAMPLES);
}

#[test]
fn a_painted_material_is_in_use_and_bad_strokes_name_their_cause() {
    let mut server = with_terrain(64.0);
    let mud = AssetUuid::from_random_bits(7).to_string();
    let with = |more: Value| {
        let mut stroke = json!({"op": "Paint", "target": "@1", "material": mud});
        stroke
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        stroke
    };
    assert_eq!(server.refused(ONE, with(json!({}))).kind, NotFound);
    server.run(ONE, json!({"op": "CreateMaterial", "uuid": mud}));
    let dabs = |count| json!({"radius": 1, "dabs": vec![[99, 99]; count]});
    let most = limits::STROKE_SAMPLES / 1024;
    for (more, kind, cause) in [
        (json!({"strength": 1.01}), InvalidValue, "strength"),
        (json!({"slope": [0, 90.1]}), InvalidValue, "slope"),
        (
            json!({"height": [2, 1]}),
            InvalidValue,
            "height: 2 is more than 1",
        ),
        (dabs(most + 1), LimitExceeded, "samples"),
    ] {
        let refusal = server.refused(ONE, with(more));
        assert!(
            refusal.kind == kind && refusal.message.contains(cause),
            "{refusal:?}"
        );
    }
    assert!(!server.run(ONE, with(dabs(most))).changed);
    server.run(ONE, with(json!({"strength": 1, "slope": [0, 90]})));
    let refusal = server.refused(ONE, json!({"op": "DestroyAssets", "assets": [mud]}));
    assert!(
        refusal.kind == InvalidOperation && refusal.message.contains("Hills"),
        "{refusal:?}"
    );
}
