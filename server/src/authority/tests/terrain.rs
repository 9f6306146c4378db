//! Strokes are steps that compose, whoever makes them and whichever is taken back.

use jarvig_protocol::ErrorKind::{
    Busy, InvalidOperation, InvalidValue, LimitExceeded, Unsupported,
};
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::history::Change;
use jarvig_protocol::terrain::{Heightfield, Heights};
use jarvig_protocol::wire::{Query, QueryResult, ServerMessage};
use jarvig_protocol::{Command, limits};
use serde_json::{Value, json};

use super::fixture::ops::{destroy, lamp, set};
use super::fixture::{Fixture, ONE, ROOT, TWO, uuid};

fn terrain(n: u32, size: f64) -> Value {
    json!({"op": "CreateEntity", "uuid": format!("@{n}"), "name": "Hills", "components": {"Terrain": {"size": size}}})
}

fn stroke(brush: &str, strength: f64, x: f64) -> Value {
    json!({"op": "Sculpt", "target": "@1", "brush": brush, "radius": 8, "strength": strength, "dabs": [[x, 0]]})
}

pub fn with_terrain(size: f64) -> Fixture {
    let mut server = Fixture::new();
    server.run(ROOT, terrain(1, size));
    server
}

impl Fixture {
    pub(super) fn ground(&self) -> Heightfield {
        let world = self.authority.session().world();
        let owns = world.entity_ownership(world.registry().resolve(uuid(1)).unwrap());
        let data = owns.unwrap().component(Terrain::TYPE).unwrap();
        Terrain::from_fields(&data.fields).unwrap().ground()
    }

    fn height(&self, x: f64) -> f64 {
        self.ground().height_at([x, 0.0])
    }

    fn set_heights(&mut self, heights: Heights) {
        let set = Command::SetProperty {
            target: uuid(1),
            component: Terrain::TYPE,
            field: Terrain::HEIGHTS,
            value: heights.into(),
        };
        self.execute(ROOT, &[set]).unwrap();
    }
}

#[test]
fn each_takes_back_their_own_stroke_where_two_overlap_also_after_a_restart() {
    let mut server = with_terrain(64.0);
    let flat = server.hash();
    server.run(ONE, stroke("raise", 2.0, 0.0));
    server.run(TWO, stroke("raise", 5.0, 0.0));
    assert_eq!(server.height(0.0), 7.0);
    let both = server.hash();
    server.restart();

    assert_eq!(server.undo(ONE).warnings, [""; 0]);
    assert_eq!(server.height(0.0), 5.0);
    server.undo(TWO);
    assert_eq!(server.hash(), flat);
    server.redo(ONE);
    assert_eq!(server.height(0.0), 2.0);
    server.redo(TWO);
    assert_eq!(server.hash(), both);
}

#[test]
fn a_conditional_delete_is_refused_after_any_edit_of_its_trees_and_after_no_other() {
    let mut server = with_terrain(64.0);
    server.run(ROOT, json!([lamp(2, Some(1)), lamp(3, None)]));
    let read = |server: &mut Fixture| {
        let targets = vec![uuid(1)];
        let content = super::content::read(server, Query::Trees(targets.clone()));
        let digest = jarvig_protocol::EntityDetails::digest(&content.entities);
        [Command::DestroyTreeIfUnchanged { targets, digest }]
    };
    for edit in [
        stroke("raise", 2.0, 0.0),
        set(2, "PointLight.range", 3),
        lamp(4, Some(2)),
        destroy(4),
    ] {
        let delete = read(&mut server);
        server.run(TWO, edit.clone());
        let hash = server.hash();
        let refusal = server.execute(ONE, &delete).unwrap_err();
        assert_eq!((refusal.kind, server.hash()), (Busy, hash), "{edit}");
    }

    let delete = read(&mut server);
    server.run(TWO, set(3, "PointLight.range", 3));
    let hash = server.hash();
    server.execute(ONE, &delete).unwrap();
    assert_eq!(server.tree(), "3");
    server.undo(ONE);
    assert_eq!(server.hash(), hash);
}

#[test]
fn a_deleted_terrain_comes_back_sculpted_and_one_that_a_colleague_sculpted_is_not_unmade() {
    let mut server = Fixture::new();
    server.run(ONE, terrain(1, 64.0));
    server.run(TWO, stroke("lower", 3.0, 0.0));
    let sculpted = server.hash();
    let warnings = server.undo(ONE).warnings;
    assert!(
        warnings[0].contains("user-2 has since changed its Terrain.heights"),
        "{warnings:?}"
    );
    assert_eq!(server.hash(), sculpted);

    server.run(ROOT, destroy(1));
    server.undo(ROOT);
    assert_eq!(server.hash(), sculpted);
}

#[test]
fn a_checkpoint_is_compared_with_and_restored_through_many_strokes() {
    let mut server = with_terrain(64.0);
    server.run(ONE, stroke("raise", 1.0, 0.0));
    let then = server.hash();
    server.run(ONE, json!({"op": "Checkpoint", "name": "one hill"}));
    for (who, brush, x) in [
        (ONE, "raise", 3.0),
        (TWO, "smooth", 0.0),
        (ONE, "flatten", 9.0),
    ] {
        server.run(who, stroke(brush, 0.5, x));
    }
    let Ok(QueryResult::Diff(difference)) = server.read(ONE, Query::Diff("one hill".into())) else {
        panic!("no difference");
    };
    assert_eq!(
        difference.entities[0].change,
        Change::Changed(vec!["Terrain.heights".into()])
    );
    let now = server.hash();
    server.run(ONE, json!({"op": "Restore", "checkpoint": "one hill"}));
    assert_eq!(server.hash(), then);
    server.undo(ONE);
    assert_eq!(server.hash(), now);
}

#[test]
fn a_strokes_bytes_depend_on_its_brush_and_not_on_the_terrain() {
    let bytes = |size: f64, roughness: u32, radius: f64| {
        let mut server = with_terrain(size);
        let noise = |x: i32, z: i32| f64::from((x * 7919 + z * 104_729).rem_euclid(997)) / 997.0;
        server.set_heights(Heights::from_fn(size as usize / 2, |x, z| {
            noise(x, z) * f64::from(roughness)
        }));
        let (client, watcher) = server.connection(TWO);
        server.send(
            client,
            jarvig_protocol::wire::ClientMessage::Subscribe(vec![uuid(1)]),
        );
        server.commit();
        watcher.messages();
        let mut stroke = stroke("raise", 1.0, 0.0);
        stroke["radius"] = radius.into();
        server.run(ONE, stroke);
        let [
            ServerMessage::Update(update),
            ServerMessage::Inspected(details),
        ] = &watcher.messages()[..]
        else {
            panic!("no update");
        };
        assert!(update.outline.is_empty() && update.snapshot.len() == 1);
        update.bytes + jarvig_protocol::wire::encode(details).len()
    };
    let small = bytes(64.0, 0, 8.0);
    assert!(small < 600, "{small}");
    assert_eq!(bytes(2048.0, 50, 8.0), small);
    let large = bytes(2048.0, 50, 32.0);
    assert!((4 * small..16 * small).contains(&large), "{small} {large}");
}

#[test]
fn making_a_terrain_smaller_loses_nothing() {
    let mut server = with_terrain(512.0);
    server.run(ONE, stroke("raise", 4.0, 200.0));
    server.run(ONE, set(1, "Terrain.size", 100));
    server.run(TWO, set(1, "Terrain.size", 1000));
    assert_eq!(server.height(200.0), 4.0);
}

#[test]
fn an_undo_that_would_break_a_terrains_limits_is_left_and_says_who() {
    let mut server = with_terrain(512.0);
    server.run(ONE, set(1, "Terrain.spacing", 2));
    server.run(TWO, set(1, "Terrain.size", 4000));
    let warnings = server.undo(ONE).warnings;
    assert!(
        warnings[0].contains("user-2 has since changed its size"),
        "{warnings:?}"
    );

    server.run(ONE, stroke("lower", 9000.0, 0.0));
    server.run(
        TWO,
        json!([stroke("raise", 9000.0, 0.0), stroke("raise", 9000.0, 0.0)]),
    );
    let warnings = server.undo(ONE).warnings;
    assert!(
        warnings[0].contains("user-2 has since sculpted it"),
        "{warnings:?}"
    );
    assert_eq!((server.height(0.0), server.ground().spacing), (9000.0, 2.0));
}

#[test]
fn what_a_terrain_cannot_take_is_refused_by_name() {
    let mut server = with_terrain(2048.0);
    server.run(ROOT, lamp(2, None));
    let with = |key: &str, value: Value| {
        let mut stroke = stroke("raise", 6000.0, 0.0);
        stroke[key] = value;
        stroke
    };
    let another = json!({"op": "CreateEntity", "components": {"Terrain": {"size": 1}}});
    let resized = (0..3100).map(|it| set(1, "Terrain.size", 1 + it % 2));
    let before = server.hash();
    for (request, kind, cause) in [
        (
            with("target", "@2".into()),
            InvalidOperation,
            "has no Terrain",
        ),
        (
            with("radius", 0.into()),
            InvalidValue,
            "radius: 0 is outside",
        ),
        (
            with("brush", "smooth".into()),
            InvalidValue,
            "strength: 6000 is outside",
        ),
        (
            with("dabs", json!([[0, 0], [0, 0]])),
            InvalidValue,
            "beyond ±10000 m",
        ),
        (
            with(
                "dabs",
                vec![[0, 0]; 200_000].into_iter().map(Vec::from).collect(),
            ),
            LimitExceeded,
            "samples",
        ),
        (
            set(1, "Terrain.spacing", 0.5),
            InvalidValue,
            "2048 times its spacing of 0.5",
        ),
        (
            json!({"op": "DuplicateEntity", "target": "@1"}),
            Unsupported,
            "it is a terrain: DuplicateTree copies it",
        ),
        (
            vec![json!({"op": "DuplicateTree", "targets": ["@1"]}); limits::TERRAINS].into(),
            LimitExceeded,
            "65 terrains",
        ),
        (
            vec![json!({"op": "DuplicateTree", "targets": ["@1"]}); 3100].into(),
            LimitExceeded,
            "too many times",
        ),
        (
            vec![another; limits::TERRAINS].into(),
            LimitExceeded,
            "65 terrains",
        ),
        (resized.collect(), LimitExceeded, "too many times"),
    ] {
        let refusal = server.attempt(ONE, request).unwrap_err();
        assert!(
            refusal.kind == kind && refusal.message.contains(cause),
            "{refusal}"
        );
    }
    assert_eq!(server.hash(), before);
    server.run(TWO, json!({"op": "Lock", "targets": ["@1"]}));
    assert_eq!(
        server
            .attempt(ONE, stroke("raise", 1.0, 0.0))
            .unwrap_err()
            .kind,
        Busy
    );
}

#[test]
fn a_tree_is_copied_with_its_terrain_which_is_then_sculpted_apart() {
    let mut server = with_terrain(64.0);
    server.run(ONE, stroke("raise", 2.0, 0.0));
    let light = json!({"op": "AddComponent", "target": "@1", "component": "PointLight"});
    server.run(ONE, light);
    let (original, alone) = (server.components(1), server.hash());
    server.run(
        ONE,
        json!({"op": "DuplicateTree", "targets": ["@1"], "uuids": ["@2"]}),
    );
    server.run(TWO, stroke("raise", 5.0, 0.0));
    server.restart();
    assert_eq!((server.components(2), server.height(0.0)), (original, 7.0));
    server.run(ROOT, json!([destroy(1), {"op": "DuplicateTree", "targets": ["@2"], "uuids": ["@1"]}, destroy(2)]));
    assert_eq!(server.height(0.0), 2.0);
    for who in [ROOT, TWO, ONE] {
        server.undo(who);
    }
    assert_eq!(server.hash(), alone);
}

#[test]
fn a_terrain_can_be_replaced_by_its_copy_in_a_world_that_is_full_of_them() {
    let mut server = with_terrain(64.0);
    let copy = json!({"op": "DuplicateTree", "targets": ["@1"]});
    server.run(ONE, vec![copy; limits::TERRAINS - 1].into());
    let original = server.components(1);
    server.run(
        ONE,
        json!([
            {"op": "DuplicateTree", "targets": ["@1"], "uuids": ["@2"]},
            {"op": "DestroyTree", "targets": ["@1"]},
        ]),
    );
    assert_eq!(server.components(2), original);
}
