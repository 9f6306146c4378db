//! Listing history, and going back to a checkpoint.

use jarvig_protocol::ErrorKind;
use jarvig_protocol::history::{Change, HistoryFilter};
use jarvig_protocol::wire::{Query, QueryResult};
use serde_json::{Value, json};

use super::fixture::ops::{destroy, lamp, rename, reparent, set};
use super::fixture::{Fixture, ONE, TWO, uuid};

fn checkpoint(name: &str) -> Value {
    json!({"op": "Checkpoint", "name": name})
}

fn restore(entities: Value) -> Value {
    json!({"op": "Restore", "checkpoint": "good", "entities": entities})
}

/// `1(2(3)) 4` at the checkpoint, and much changed since.
fn changed_since_a_checkpoint() -> (Fixture, u128) {
    let mut server = Fixture::new();
    server.run(
        ONE,
        json!([
            lamp(1, None),
            lamp(2, Some(1)),
            lamp(3, Some(2)),
            lamp(4, None)
        ]),
    );
    assert!(!server.run(ONE, checkpoint("good")).changed);
    let hash = server.hash();
    server.run(
        TWO,
        json!([
            reparent(2, None),
            reparent(1, Some(2)),
            destroy(3),
            lamp(5, Some(4))
        ]),
    );
    (1..4).for_each(|range| drop(server.run(TWO, set(4, "PointLight.range", range))));
    server.restart();
    assert_eq!(server.tree(), "2(1) 4(5)");
    (server, hash)
}

#[test]
fn restoring_the_world_is_a_new_step_that_can_be_undone() {
    let (mut server, hash) = changed_since_a_checkpoint();
    let changed = server.hash();
    assert_eq!(server.run(ONE, restore(Value::Null)).revision, 7);
    assert_eq!((server.tree().as_str(), server.hash()), ("1(2(3)) 4", hash));
    assert_eq!(server.authority.records.restored_at, 7);
    assert!(!server.run(ONE, restore(Value::Null)).changed);
    server.undo(ONE);
    assert_eq!(server.hash(), changed);
}

#[test]
fn one_entity_is_restored_while_everything_since_is_kept() {
    let (mut server, _) = changed_since_a_checkpoint();
    let others = [1, 2, 4, 5].map(|n| server.components(n));
    assert_eq!(server.run(ONE, restore(json!(["@3"]))).created, [uuid(3)]);
    assert_eq!(server.tree(), "2(1 3) 4(5)");
    assert_eq!([1, 2, 4, 5].map(|n| server.components(n)), others);

    server.run(ONE, restore(json!(["@4", "@5"])));
    assert_eq!(server.components(4)["PointLight"]["range"], 8.0);
    assert_eq!(
        (server.tree().as_str(), server.authority.records.restored_at),
        ("2(1 3) 4", 0)
    );
}

#[test]
fn a_restore_that_cannot_be_whole_is_refused_with_its_cause() {
    let (mut server, _) = changed_since_a_checkpoint();
    let refusal = server.attempt(ONE, restore(json!(["@2"]))).unwrap_err();
    assert!(
        refusal.message.contains("put its old parent under it"),
        "{refusal}"
    );
    server.run(TWO, destroy(2));
    let refusal = server.attempt(ONE, restore(json!(["@3"]))).unwrap_err();
    assert!(refusal.message.contains(&uuid(2).to_string()), "{refusal}");
    for (request, kind) in [
        (restore(json!(["@9"])), ErrorKind::NotFound),
        (
            json!({"op": "Restore", "checkpoint": "bad"}),
            ErrorKind::NotFound,
        ),
        (checkpoint("good"), ErrorKind::InvalidOperation),
        (checkpoint(" "), ErrorKind::InvalidValue),
        (checkpoint(&"x".repeat(1025)), ErrorKind::LimitExceeded),
    ] {
        assert_eq!(server.attempt(ONE, request).unwrap_err().kind, kind);
    }
}

#[test]
fn a_diff_lists_what_differs_and_not_what_was_changed_back() {
    let (mut server, _) = changed_since_a_checkpoint();
    server.run(ONE, restore(json!(["@1"])));
    let Ok(QueryResult::Diff(found)) = server.read(ONE, Query::Diff("good".into())) else {
        panic!()
    };
    let changed =
        |fields: &[&str]| Change::Changed(fields.iter().map(|it| it.to_string()).collect());
    let expected = [
        ("2", changed(&["place", "Transform.position"])),
        ("3", Change::Removed),
        ("4", changed(&["PointLight.range"])),
        ("5", Change::Added),
    ];
    assert_eq!(
        found
            .entities
            .iter()
            .map(|it| (&*it.name, it.change.clone()))
            .collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn history_is_listed_by_entity_and_by_author_with_labels() {
    let mut server = Fixture::new();
    server.run(ONE, json!([lamp(1, None), lamp(2, None)]));
    server.run(TWO, rename(1, "Lamp"));
    server.run(ONE, set(2, "Transform.position", [1, 1, 1]));
    server.run(TWO, destroy(1));
    server.undo(ONE);
    server.redo(ONE);
    let mut labels = |filter| match server.read(TWO, Query::History(filter)) {
        Ok(QueryResult::History(steps)) => steps.into_iter().map(|it| it.label).collect::<Vec<_>>(),
        other => panic!("{other:?}"),
    };
    let all = HistoryFilter::default;
    let by_entity = ["Delete Lamp", "Rename 1 to Lamp", "Create 1 and 1 more"];
    assert_eq!(
        labels(HistoryFilter {
            entity: Some(uuid(1)),
            ..all()
        }),
        by_entity
    );
    assert_eq!(
        labels(HistoryFilter {
            author: Some(ONE.0.into()),
            limit: 3,
            ..all()
        }),
        ["Redo Move 2", "Undo Move 2", "Move 2"]
    );
    assert_eq!(
        labels(HistoryFilter {
            after: 2,
            before: 4,
            ..all()
        }),
        ["Rename 1 to Lamp"]
    );
    assert_eq!(
        labels(HistoryFilter { before: 2, ..all() }),
        ["Create the world"]
    );
}
