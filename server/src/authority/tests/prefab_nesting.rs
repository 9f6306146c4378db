//! Instances that are nested in others, as they are copied or taken out.

use jarvig_protocol::wire::Query;
use jarvig_protocol::{Command, EntityDetails, EntityUuid};
use serde_json::{Value, json};

use super::content::read;
use super::fixture::ops::{destroy, folder, lamp, rename, reparent, set};
use super::fixture::{Fixture, ONE, ONES_SCRIPT, TWO, uuid};
use super::prefabs::{aimed, components, on, overrides, part, place, torches};

/// Instance 5 of the room 9 is `5(6(1(2(3))))`, where 1 is a torch like 4. The room overrides the
/// range of 2, and the instance names 3 as the torch does.
fn room() -> Fixture {
    let mut world = torches();
    let room = json!({"op": "CreatePrefab", "uuid": "@9", "name": "Room", "from": "@5"});
    let range = set(2, "PointLight.range", 3);
    let shelf = [folder(5, None), lamp(6, Some(5)), reparent(1, Some(6))];
    world.run(ONE, json!(shelf));
    world.run(ONE, json!([range, room, set(3, "PointLight.intensity", 1)]));
    world
}

/// The prefab of which an entity is an instance's root, as its number.
fn prefab_of(world: &Fixture, entity: EntityUuid) -> Option<u32> {
    let report = world.world().instance_report(entity).unwrap()?;
    (0..10).find(|n| report.root == entity && uuid(*n).to_bytes() == report.prefab.to_bytes())
}

/// Checks that it is a torch with the overrides of the room and of its instance, and no others.
#[track_caller]
fn assert_is_torch(world: &mut Fixture, root: EntityUuid) {
    assert_eq!(prefab_of(world, root), Some(0));
    let report = world.world().instance_report(root).unwrap().unwrap();
    let mut names = Vec::from_iter(report.overrides.iter().map(|found| &*found.name));
    names.sort_unstable();
    assert_eq!(names, ["2", "3"], "{report:?}");

    let brighten = |n: &str| aimed(set(2, "PointLight.intensity", 7), part(world, 4, n));
    let edit = json!([on("EditPrefab", 4), brighten("2"), brighten("3")]);
    world.run(TWO, edit);
    let child = |parent| world.world().children(parent).next().unwrap();
    let light = |entity| components(world, entity)["PointLight"].take();
    let [pole, flame] = [child(root), child(child(root))].map(light);
    let values = [&pole["intensity"], &pole["range"], &flame["intensity"]];
    assert_eq!(values, [7.0, 3.0, 1.0]);
    world.undo(TWO);
}

#[test]
fn a_nested_instance_that_is_taken_out_stays_one_and_undo_or_revert_puts_it_back() {
    for request in [
        reparent(1, None),
        reparent(6, None),
        json!([place(7, "@0"), reparent(1, Some(7))]),
        destroy(6),
        json!([folder(7, Some(6)), reparent(1, Some(7))]),
    ] {
        let mut world = room();
        let (before, tree) = (world.hash(), world.tree());
        world.run(ONE, request.clone());
        let after = world.hash();
        assert_is_torch(&mut world, uuid(1));
        assert_eq!((world.undo(ONE).warnings, world.hash()), (vec![], before));
        assert_eq!((world.redo(ONE).warnings, world.hash()), (vec![], after));
        world.restart();
        world.run(ONE, on("RevertOverrides", 5));
        assert!(world.tree().starts_with(&tree), "{request}");
        assert_eq!(overrides(&world, 5), [Value::Null; 0]);
        assert!(world.world().details(uuid(3)).unwrap().is_part());
    }
}

#[test]
fn the_revert_of_one_removal_takes_a_nested_instance_back_whole_if_it_has_a_place() {
    let revert = json!({"op": "RevertOverrides", "target": "@5", "part": "@1", "kind": "removed"});
    let mut world = room();
    let before = world.hash();
    world.run(ONE, reparent(1, None));
    world.run(ONE, revert.clone());
    assert_eq!(world.tree(), "4(2(3)) 5(6(1(2(3))))");
    assert_eq!(
        world
            .world()
            .instance_report(uuid(3))
            .unwrap()
            .unwrap()
            .root,
        uuid(5)
    );
    world.undo(ONE);
    world.undo(ONE);
    assert_eq!(world.hash(), before);

    world.run(ONE, json!([destroy(6), revert]));
    assert_is_torch(&mut world, uuid(1));
}

#[test]
fn the_undo_of_taking_it_out_keeps_what_a_colleague_has_overridden_since() {
    let mut world = room();
    world.run(ONE, reparent(1, None));
    world.run(TWO, rename(3, "flame"));
    world.undo(ONE);
    assert_eq!(world.tree(), "4(2(3)) 5(6(1(2(flame))))");
    assert_eq!(prefab_of(&world, uuid(1)), None);
}

#[test]
fn a_duplicate_of_a_nested_instance_is_an_instance() {
    let tree = |n: &str| json!({"op": "DuplicateTree", "targets": [n]});
    for (request, root, count) in [
        (on("DuplicateEntity", 1), 0, 3),
        (tree("@1"), 0, 3),
        (tree("@6"), 1, 4),
    ] {
        let mut world = room();
        let created = world.run(ONE, request).created;
        assert_eq!(created.len(), count);
        assert_is_torch(&mut world, created[root]);
    }
    let mut world = room();
    let created = world.run(ONE, tree("@2")).created;
    assert!(
        created
            .iter()
            .all(|it| world.world().instance_report(*it) == Ok(None))
    );
}

#[test]
fn a_copy_has_the_moves_removals_components_and_references_of_a_nested_instance() {
    let mut world = room();
    let link = json!({"op": "DefineType", "name": "Link",
        "fields": [{"name": "to", "type": "list", "of": "entity"}]});
    let add = json!({"op": "AddComponent", "target": "@1", "component": "Link",
        "fields": {"to": ["@1", "@3", "@5", "@7"]}});
    let edit = [link, lamp(7, Some(3)), on("ApplyOverrides", 7), add];
    world.run(ONE, json!(edit));
    world.run(ONE, json!([reparent(3, Some(1)), destroy(2)]));
    let copy = json!({"op": "DuplicateTree", "targets": ["@1"], "uuids": ["@8"]});
    world.run(ONE, copy);
    assert_eq!(world.tree(), "4(2(3)) 5(6(1(3(7)) 1(3(7))))");
    assert_eq!(prefab_of(&world, uuid(8)), Some(0));
    let [flame, smoke] = ["3", "7"].map(|name| part(&world, 8, name));
    let expected = [uuid(8), flame, uuid(5), smoke].map(|uuid| uuid.to_string());
    assert_eq!(world.components(8)["Link"]["to"], json!(expected));
    assert_eq!(components(&world, flame), world.components(3));
    assert!(!world.world().details(smoke).unwrap().is_part());
}

#[test]
fn an_instance_that_is_nested_twice_comes_out_with_the_overrides_of_every_level() {
    let mut world = room();
    let house = json!({"op": "CreatePrefab", "uuid": "@8", "name": "House", "from": "@7"});
    world.run(ONE, json!([folder(7, None), reparent(5, Some(7)), house]));
    for steps in [
        vec![reparent(1, None)],
        vec![reparent(5, None), reparent(1, None)],
        vec![on("UnpackPrefab", 7), on("UnpackPrefab", 5)],
    ] {
        world.run(ONE, json!(steps));
        assert_is_torch(&mut world, uuid(1));
        world.undo(ONE);
    }
    world.run(ONE, reparent(5, None));
    assert_eq!([5, 1].map(|n| prefab_of(&world, uuid(n))), [Some(9), None]);
}

#[test]
fn a_read_of_a_nested_instance_gives_it_as_one_and_guards_its_cut() {
    let mut world = room();
    let targets = vec![uuid(6)];
    let content = read(&mut world, Query::Trees(targets.clone()));
    let instance = content.entities[1].instance().unwrap();
    assert_eq!(instance.overrides.len(), 2);
    let marks = Vec::from_iter(content.entities.iter().map(EntityDetails::is_part));
    assert_eq!(marks, [false, false, true, true]);
    assert!(matches!(&content.assets[..], [one] if one.name == "Torch"));
    let digest = EntityDetails::digest(&content.entities);
    let cut = [Command::DestroyTreeIfUnchanged { targets, digest }];
    world.execute(ONE, &cut).unwrap();
    assert_eq!(world.tree(), "4(2(3)) 5");
}

#[test]
fn grouping_in_a_prefab_keeps_nested_instances_and_applies_no_private_override() {
    let mut world = room();
    world.run(ONE, json!([place(8, "@9"), rename(6, "mine")]));
    let group = [
        on("EditPrefab", 5),
        folder(7, Some(5)),
        reparent(6, Some(7)),
    ];
    assert_eq!(world.run(ONE, json!(group)).warnings, [""; 0]);
    let flame = aimed(rename(3, "flame"), part(&world, 4, "3"));
    world.run(ONE, json!([on("EditPrefab", 4), flame]));
    assert_eq!(
        world.tree(),
        "4(2(flame)) 5(7(mine(1(2(flame))))) 8(7(6(1(2(flame)))))"
    );
}

#[test]
fn a_part_that_leaves_its_instance_is_named_in_a_warning() {
    let mut world = torches();
    assert_eq!(world.run(ONE, reparent(3, Some(1))).warnings, [""; 0]);
    let warnings = world.run(ONE, reparent(3, None)).warnings;
    assert!(
        matches!(&warnings[..], [one] if one.contains("\"3\"") && one.contains("has left")),
        "{warnings:?}"
    );
}

/// The fixture checks each instance against its prefab after every request.
#[test]
fn random_moves_copies_and_applies_among_nested_instances_are_all_undone() {
    for seed in 0..150u32 {
        let mut world = room();
        let house = json!({"op": "CreatePrefab", "uuid": "@8", "from": "@7"});
        let nest = [folder(7, None), reparent(5, Some(7)), house];
        world.run(ONE, json!(nest));
        world.run(ONE, json!({"op": "PlacePrefab", "prefab": "@8"}));
        let mut hashes = Vec::new();
        for step in 0..14u32 {
            let dice = *blake3::hash(&(seed << 8 | step).to_le_bytes()).as_bytes();
            let [a, b] = [1, 2].map(|place| u32::from(dice[place]) % 7 + 1);
            let [part, target] = [a, b].map(|n| format!("@{n}"));
            let tree = |op| json!({"op": op, "targets": [part]});
            let one = |op, kind| json!({"op": op, "target": target, "part": part, "kind": kind});
            let mut request = vec![match dice[0] % 16 {
                0..=3 => reparent(a, Some(b)),
                4 | 5 => reparent(a, None),
                6 => destroy(a),
                7 => on("DuplicateEntity", a),
                8 => tree("DuplicateTree"),
                9 => tree("DestroyTree"),
                10 => on("ApplyOverrides", a),
                11 => on("RevertOverrides", a),
                12 => on("UnpackPrefab", a),
                13 => one("ApplyOverrides", "removed"),
                14 => one("ApplyOverrides", "parent"),
                _ => one("RevertOverrides", "removed"),
            }];
            if dice[3] < 48 {
                request.insert(0, on("EditPrefab", [7, 5, 1][usize::from(dice[3] % 3)]));
            }
            println!("seed {seed}: {} {}", world.tree(), json!(request));
            let before = world.hash();
            if world
                .attempt(ONES_SCRIPT, json!(request))
                .is_ok_and(|it| it.changed)
            {
                hashes.push(before);
            }
        }
        for hash in hashes.into_iter().rev() {
            world.undo(ONES_SCRIPT);
            assert_eq!(world.hash(), hash, "seed {seed}: {}", world.tree());
        }
    }
}
