//! Undo takes back one's own work, exactly, and nobody else's.

use jarvig_protocol::components::{Described, MeshRenderer};
use jarvig_protocol::{Asset, AssetContent, AssetUuid, Command, ErrorKind, Outcome, builtin, wire};
use jarvig_world::{Edit, Place};
use serde_json::json;

use super::fixture::ops::{destroy, folder, lamp, rename, reparent, set};
use super::fixture::{Fixture, ONE, ONES_SCRIPT, ROOT, TWO, uuid};
use crate::authority::Store;
use crate::journal::{Entry, Stack, StepRecord};

const RANGE: &str = "PointLight.range";
const POSITION: &str = "Transform.position";

fn with(entities: serde_json::Value) -> Fixture {
    let mut server = Fixture::new();
    server.run(ROOT, entities);
    server
}

#[track_caller]
fn assert_blames(outcome: &Outcome, words: &str) {
    assert!(
        matches!(&outcome.warnings[..], [one] if one.contains(words)),
        "{words:?} in {outcome:?}"
    );
}

#[test]
fn undoing_the_delete_of_the_second_of_five_siblings_brings_back_its_uuid_place_and_children() {
    let siblings = (1..=5).map(|n| lamp(n, Some(0)));
    let all = [lamp(0, None)]
        .into_iter()
        .chain(siblings)
        .chain([lamp(6, Some(2)), lamp(7, Some(2))]);
    let mut server = with(all.collect());
    let before = server.hash();
    for delete in [destroy(2), json!({"op": "DestroyTree", "targets": ["@2"]})] {
        server.run(ONE, delete);
        let undone = server.undo(ONE);
        assert_eq!((undone.created[0], undone.warnings), (uuid(2), vec![]));
        assert_eq!(
            (server.tree().as_str(), server.hash()),
            ("0(1 2(6 7) 3 4 5)", before)
        );
    }
}

#[test]
fn undo_leaves_a_field_that_a_colleague_changed_says_who_and_next_reaches_the_step_before() {
    let mut server = with(lamp(1, None));
    server.run(ONE, rename(1, "renamed"));
    server.run(ONE, set(1, RANGE, 2));
    server.run(TWO, set(1, RANGE, 3));
    server.run(ROOT, set(1, "PointLight.intensity", 4));

    let blocked = server.undo(ONE);
    assert!(!blocked.changed);
    assert_blames(&blocked, "user-2 has since changed it");
    assert!(server.undo(ONE).changed);
    assert_eq!(
        (
            server.tree().as_str(),
            &server.components(1)["PointLight"]["range"]
        ),
        ("1", &json!(3.0))
    );
}

#[test]
fn whoever_deleted_something_and_brought_it_back_is_blamed_only_for_what_came_back_changed() {
    let remove = json!({"op": "RemoveComponent", "target": "@1", "component": "PointLight"});
    let add = json!({"op": "AddComponent", "target": "@1", "component": "PointLight"});
    let undo = json!({"op": "Undo"});
    for (steps, is_innocent) in [
        (vec![destroy(1), undo.clone()], true),
        (vec![remove.clone(), undo.clone()], true),
        (
            vec![remove.clone(), destroy(1), undo.clone(), undo.clone()],
            true,
        ),
        (vec![remove, add], false),
    ] {
        let mut server = with(lamp(1, None));
        server.run(ONE, set(1, RANGE, 2));
        server.run(TWO, set(1, RANGE, 3));
        for step in steps {
            server.run(ROOT, step);
        }
        let who = if is_innocent { "user-2" } else { "admin" };
        assert_blames(&server.undo(ONE), &format!("{who} has since changed it"));
    }

    let mut server = with(lamp(1, None));
    server.run(ONE, lamp(2, None));
    server.run(TWO, lamp(3, Some(2)));
    server.run(ROOT, destroy(3));
    server.undo(ROOT);
    assert_blames(&server.undo(ONE), "user-2 has since put \"3\"");
}

#[test]
fn undo_does_not_bring_back_what_a_colleague_deleted() {
    let mut server = with(json!([lamp(1, None), lamp(2, None)]));
    server.run(ONE, rename(2, "renamed"));
    server.run(ONE, set(1, RANGE, 2));
    server.run(TWO, destroy(1));
    assert_blames(&server.undo(ONE), "user-2 has since deleted it");
    server.undo(ONE);
    assert_eq!(server.tree(), "2");
}

#[test]
fn the_rest_of_a_step_is_undone_around_a_colleagues_change() {
    let mut server = with(lamp(1, None));
    server.run(
        ONE,
        json!([set(1, RANGE, 1), set(1, RANGE, 2), rename(1, "renamed")]),
    );
    server.run(TWO, set(1, RANGE, 1));
    assert_blames(&server.undo(ONE), "PointLight.range");
    assert_eq!(
        (
            server.tree().as_str(),
            &server.components(1)["PointLight"]["range"]
        ),
        ("1", &json!(1.0))
    );
}

#[test]
fn what_a_colleague_built_on_is_left_standing_with_its_ancestors() {
    for (building, tree, later_change) in [
        (
            set(2, RANGE, 1),
            "1(2)",
            "user-2 has since changed its PointLight.range",
        ),
        (lamp(4, Some(2)), "1(2(4))", "user-2 has since put \"4\""),
    ] {
        let mut server = Fixture::new();
        server.run(
            ONE,
            json!([
                folder(1, None),
                lamp(2, Some(1)),
                lamp(3, Some(1)),
                set(2, RANGE, 5)
            ]),
        );
        server.run(TWO, building);
        let kept = server.components(2);
        assert_blames(&server.undo(ONE), later_change);
        assert_eq!((server.tree().as_str(), server.components(2)), (tree, kept));
    }
}

#[test]
fn an_editors_undo_never_takes_back_a_scripts_batch() {
    let mut server = Fixture::new();
    server.run(ONE, lamp(1, None));
    server.run(ONES_SCRIPT, json!([lamp(2, None), lamp(3, None)]));
    server.undo(ONE);
    assert_blames(&server.undo(ONE), "nothing to undo");
    assert_eq!(server.tree(), "2 3");
    server.undo(ONES_SCRIPT);
    assert_eq!(server.tree(), "");
}

#[test]
fn of_two_users_who_parent_each_under_the_other_one_is_refused() {
    let mut server = with(json!([lamp(1, None), lamp(2, None)]));
    server.run(ONE, reparent(1, Some(2)));
    assert_eq!(
        server.attempt(TWO, reparent(2, Some(1))).unwrap_err().kind,
        ErrorKind::InvalidOperation
    );
    assert_eq!(server.tree(), "2(1)");
}

#[test]
fn an_undo_that_would_make_a_cycle_leaves_parent_and_pose() {
    let mut server = with(json!([lamp(1, None), lamp(2, Some(1))]));
    server.run(ONE, reparent(2, None));
    server.run(TWO, reparent(1, Some(2)));
    let before = server.hash();
    assert_blames(
        &server.undo(ONE),
        "user-2 has since put its old parent under it",
    );
    assert_eq!(server.hash(), before);
}

#[test]
fn parent_and_pose_stand_or_fall_together() {
    // The pose that makes up for a folder's move is its child's.
    for (moved, colleague) in [
        (3, set(3, POSITION, [9, 9, 9])),
        (2, set(3, POSITION, [9, 9, 9])),
        (3, destroy(2)),
    ] {
        let mut server = with(json!([
            lamp(1, None),
            folder(2, None),
            lamp(3, Some(2)),
            lamp(4, Some(2))
        ]));
        server.run(ONE, reparent(moved, Some(1)));
        server.run(TWO, colleague);
        let before = server.hash();
        assert_blames(&server.undo(ONE), "user-2");
        assert_eq!(server.hash(), before);
    }
}

#[test]
fn a_deleted_entity_stays_away_while_its_parent_does() {
    let mut server = with(json!([lamp(1, None), lamp(2, Some(1)), lamp(3, Some(2))]));
    let delete = server.run(ONE, destroy(2)).revision;
    server.run(TWO, destroy(1));
    assert!(
        server
            .undo(ONE)
            .warnings
            .iter()
            .any(|it| it.contains("user-2 has since deleted the parent"))
    );
    assert_eq!(server.tree(), "3");
    server.undo(TWO);
    server.run(ONE, json!({"op": "Revert", "revision": delete}));
    assert_eq!(server.tree(), "1(2(3))");
}

#[test]
fn undo_obeys_the_rules_that_span_fields_and_components() {
    let add = |component| json!({"op": "AddComponent", "target": "@1", "component": component});
    let (inner, outer) = ("SpotLight.inner_cone", "SpotLight.outer_cone");
    for (own, colleague, later_change) in [
        (
            vec![add("SpotLight"), set(1, inner, 0.0)],
            set(1, outer, 0.1),
            "user-2 has since changed its other cone",
        ),
        (
            vec![add("Transform")],
            add("PointLight"),
            "user-2 has since built on it",
        ),
    ] {
        let mut server = with(folder(1, None));
        own.into_iter()
            .for_each(|request| drop(server.run(ONE, request)));
        server.run(TWO, colleague);
        let blocked = server.undo(ONE);
        assert!(!blocked.changed);
        assert_blames(&blocked, later_change);
    }
}

#[test]
fn undo_obeys_the_limit_of_depth() {
    let mut server = with(json!([lamp(1, None), lamp(2, Some(1))]));
    server.run(ONE, reparent(2, None));
    let link = |n| Command::CreateEntity {
        uuid: Some(uuid(n)),
        name: String::new(),
        parent: Some(uuid(n - 1)),
        components: Vec::new(),
    };
    server
        .execute(TWO, &(3..=1025).map(link).collect::<Vec<_>>())
        .unwrap();
    let blocked = server.undo(ONE);
    assert!(!blocked.changed);
    assert_blames(&blocked, "user-2 has since deepened");
}

#[test]
fn undoing_an_import_removes_the_assets_that_nobody_has_used() {
    let material = |n| Asset {
        uuid: AssetUuid::from_random_bits(n),
        name: format!("material {n}"),
        folder: String::new(),
        source: None,
        content: AssetContent::Material(Vec::new()),
    };
    let import = [1, 2].map(|n| Command::CreateAsset(Box::new(material(n))));
    let renderer = MeshRenderer {
        mesh: builtin::CUBE,
        materials: vec![Some(material(2).uuid)],
        ..Default::default()
    };
    let user = Command::CreateEntity {
        uuid: None,
        name: "".into(),
        parent: None,
        components: vec![renderer.to_data()],
    };
    let mut server = Fixture::new();
    let empty = server.hash();
    server.execute(ONE, &import).unwrap();
    server.execute(TWO, &[user]).unwrap();
    assert_blames(&server.undo(ONE), "user-2 has since used it");

    server.redo(ONE);
    server.undo(TWO);
    server.run(ONE, json!({"op": "Revert", "revision": 2}));
    assert_eq!(server.hash(), empty);
    assert_blames(&server.redo(TWO), "user-1 has since removed an asset");
}

#[test]
fn undo_then_redo_changes_nothing_even_when_the_undo_was_passed_over() {
    let mut server = with(lamp(1, None));
    server.run(ONE, set(1, RANGE, 1));
    server.run(ONE, lamp(2, None));
    server.run(TWO, set(1, RANGE, 2));
    for _ in 0..2 {
        let before = server.hash();
        server.undo(ONE);
        server.redo(ONE);
        assert_eq!(server.hash(), before);
        server.undo(ONE);
    }
    assert_eq!(server.tree(), "1");
}

#[test]
fn a_new_edit_ends_redo_and_a_request_that_changes_nothing_does_not() {
    let mut server = with(lamp(1, None));
    server.run(ONE, rename(1, "a"));
    server.undo(ONE);
    server.run(ONE, rename(1, "1"));
    assert!(server.redo(ONE).changed);
    server.undo(ONE);
    server.run(ONE, rename(1, "b"));
    assert_blames(&server.redo(ONE), "nothing to redo");
}

#[test]
fn undo_in_an_editor_after_a_refused_edit_does_not_take_back_the_one_before() {
    for is_full in [false, true] {
        let mut server = Fixture::new();
        server.run(ONE, lamp(1, None));
        server.disk.is_full = is_full;
        server
            .attempt(ONE, set(1, RANGE, if is_full { 1 } else { -1 }))
            .unwrap_err();
        server.disk.is_full = false;
        assert_blames(&server.undo(ONE), "undo again");
        assert_eq!(server.tree(), "1");
        server.undo(ONE);
        assert_eq!(server.tree(), "");
    }
}

#[test]
fn an_undo_that_the_disk_refuses_can_be_asked_for_again() {
    let mut server = Fixture::new();
    server.run(ONE, lamp(1, None));
    server.disk.is_full = true;
    assert_eq!(
        server.execute(ONE, &[Command::Undo]).unwrap_err().kind,
        ErrorKind::Storage
    );
    server.disk.is_full = false;
    assert!(server.undo(ONE).changed);
}

#[test]
fn both_stacks_survive_a_restart() {
    let mut server = Fixture::new();
    (1..=3).for_each(|n| drop(server.run(ONE, lamp(n, None))));
    for (press, tree) in [
        (Command::Undo, "1 2"),
        (Command::Undo, "1"),
        (Command::Redo, "1 2"),
        (Command::Redo, "1 2 3"),
    ] {
        server.restart();
        server.execute(ONE, &[press]).unwrap();
        assert_eq!(server.tree(), tree);
    }
}

#[test]
fn any_step_can_be_reverted_alone_and_that_can_be_undone() {
    let mut server = Fixture::new();
    let revision = server.run(ONE, lamp(1, None)).revision;
    server.run(ONE, lamp(2, None));
    server.run(TWO, json!({"op": "Revert", "revision": revision}));
    assert_eq!(server.tree(), "2");
    server.undo(TWO);
    assert_eq!(server.tree(), "1 2");

    assert!(
        !server
            .run(TWO, json!({"op": "Revert", "revision": 1}))
            .changed
    );
    for (request, kind) in [
        (json!({"op": "Revert", "revision": 0}), ErrorKind::NotFound),
        (json!({"op": "Revert", "revision": 99}), ErrorKind::NotFound),
        (
            json!([{"op": "Undo"}, {"op": "Undo"}]),
            ErrorKind::InvalidOperation,
        ),
    ] {
        assert_eq!(server.attempt(TWO, request).unwrap_err().kind, kind);
    }
}

#[test]
fn restoring_a_parent_away_frees_a_child_whose_scale_must_be_raised_and_undo_is_exact() {
    let mut server = with(lamp(2, None));
    server.run(ONE, json!({"op": "Checkpoint", "name": "before"}));
    let scale = |n, factor| set(n, "Transform.scale", vec![factor; 3]);
    server.run(
        ONE,
        json!([
            lamp(1, None),
            reparent(2, Some(1)),
            scale(1, 1e-6),
            scale(2, 0.5)
        ]),
    );
    let hidden = server.hash();
    let restore = json!({"op": "Restore", "checkpoint": "before", "entities": ["@1"]});
    for request in [restore, destroy(1)] {
        let warnings = server.run(ONE, request).warnings;
        assert!(warnings[0].contains("nearest scale"), "{warnings:?}");
        assert_eq!(server.tree(), "2");
        assert_eq!(
            server.components(2)["Transform"]["scale"],
            json!([1e-6, 1e-6, 1e-6])
        );
        server.undo(ONE);
        assert_eq!(server.hash(), hidden);
    }
}

/// A restore starts from what the last one learnt. After a restart it has to read all again.
#[test]
fn one_restore_after_another_gives_what_each_would_give_after_a_restart() {
    let restore = |name: &str, entities: &[u32]| {
        let entities = Vec::from_iter(entities.iter().map(|it| format!("@{it}")));
        match entities.is_empty() {
            true => json!({"op": "Restore", "checkpoint": name}),
            false => json!({"op": "Restore", "checkpoint": name, "entities": entities}),
        }
    };
    let mut servers =
        [(); 2].map(|()| with(json!([lamp(0, None), lamp(1, None), lamp(2, Some(1))])));
    let mut restored = 0;
    for step in 0..600 {
        let [kind, n, m] =
            [0, 1, 2].map(|part| jarvig_protocol::digest::hash128(part, &step) as u32);
        let (n, m, name) = (n % 4, m % 4, ["a", "b"][m as usize / 4 % 2]);
        let request = match kind % 10 {
            _ if step == 0 => json!({"op": "Checkpoint", "name": "a"}),
            _ if step == 30 => json!({"op": "Checkpoint", "name": "b"}),
            0 => lamp(n, None),
            1 => destroy(n),
            2 => reparent(n, Some(m)),
            3 => set(n, RANGE, step),
            4 => {
                json!({"op": "RemoveComponent", "target": format!("@{n}"), "component": "PointLight"})
            }
            5 => {
                json!({"op": "AddComponent", "target": format!("@{n}"), "component": "PointLight"})
            }
            6 => restore(name, &[]),
            _ => restore(name, &[n]),
        };
        servers[1].restart();
        let [running, restarted] = servers.each_mut().map(|server| {
            server.connection(ONE);
            server.commit();
            server.disk.is_full = step % 7 == 6;
            let answer = server.attempt(ONE, request.clone());
            server.disk.is_full = false;
            (answer.is_ok_and(|it| it.changed), server.hash())
        });
        assert_eq!(running, restarted, "step {step}: {request}");
        restored += usize::from(running.0 && kind % 10 >= 6);
    }
    assert!(restored > 40, "{restored}");
}

/// Adds a step to the journal that puts an entity straight after entity 0, as version 0.1.0 would
/// have after many such moves: with a run of one digit in its key.
fn store_a_long_key(server: &mut Fixture, n: u32, run: Vec<u64>) -> u64 {
    let (world, mut counters) = (
        server.authority.session().world(),
        server.authority.session().counters(),
    );
    let place = |n| {
        let handle = world.registry().resolve(uuid(n)).unwrap();
        world.entity_ownership(handle).unwrap().state().place
    };
    counters.revision += 1;
    counters.order_serial += 1;
    let rest = [run, vec![7, counters.order_serial]].concat();
    let order = wire::decode(&wire::encode(&(place(0).order.serial(), Some(rest)))).unwrap();
    let (entity, old, new) = (
        uuid(n),
        place(n),
        Place {
            parent: None,
            order,
        },
    );
    let step = StepRecord {
        author: ROOT.0.into(),
        tool: ROOT.1,
        time: 0,
        label: String::new(),
        below: Stack::default(),
        counters,
        edits: vec![Edit::Move { entity, old, new }],
    };
    let mut batch = Vec::new();
    Entry::Step(step).encode_into(&mut batch);
    assert!(batch.len() > 500);
    server.disk.append(&batch, counters.revision).unwrap();
    server.restart();
    counters.revision
}

#[test]
fn long_keys_from_the_first_release_come_back_short_and_history_still_finds_its_places() {
    let mut server = with((0..6).map(|n| folder(n, None)).collect());
    let high = u64::MAX - 1;
    for (n, digit, length) in [(5, high, 900), (4, high, 901), (3, 0, 900), (2, high, 902)] {
        store_a_long_key(&mut server, n, vec![digit; length]);
    }
    server.run(ONE, json!({"op": "Checkpoint", "name": "old"}));
    let hash = server.hash();
    let revision = store_a_long_key(&mut server, 4, vec![0; 901]);
    assert_eq!(server.tree(), "0 4 3 5 2 1");

    server.run(
        ONE,
        json!({"op": "Reparent", "target": "@1", "before": "@2"}),
    );
    server.restart();
    server.run(TWO, json!({"op": "Revert", "revision": revision}));
    assert_eq!(server.tree(), "0 3 5 4 1 2");
    server.undo(ONE);
    assert_eq!(server.hash(), hash);
    server.undo(TWO);
    server.run(TWO, json!({"op": "Restore", "checkpoint": "old"}));
    assert_eq!(server.hash(), hash);
    for edit in server.authority.session().view().edits() {
        let Edit::InsertEntity(state) = edit else {
            panic!("{edit:?}");
        };
        assert!(state.place.order.digits().count() < 8);
    }
}
