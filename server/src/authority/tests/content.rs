//! Materials that change, and whole worlds that are read and replaced.

use jarvig_protocol::blob::encode_commands;
use jarvig_protocol::components::{Described, Environment, Material, PointLight};
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Answer, AssetContent, BlobHash, Command, Content, ErrorKind};
use jarvig_world::Template;
use serde_json::{Value, json};

use super::fixture::ops::{destroy, folder, lamp, rename};
use super::fixture::{Fixture, ONE, ROOT, TWO, uuid};

/// Block 1 is made of material 9.
fn painted() -> Fixture {
    let mut server = Fixture::new();
    let material = json!({"op": "CreateMaterial", "uuid": "@9", "name": "Paint"});
    let block = json!({"op": "CreateEntity", "uuid": "@1", "name": "Wall", "components": {"Block": {"material": "@9"}}});
    server.run(ROOT, json!([material, block]));
    server
}

fn paint(field: &str, value: impl Into<Value>) -> Value {
    json!({"op": "SetMaterialProperty", "material": "@9", "field": field, "value": value.into()})
}

pub(super) fn read(server: &mut Fixture, query: Query) -> Content {
    match server.read(ROOT, query).unwrap() {
        QueryResult::Content(content) => *content,
        other => panic!("{other:?}"),
    }
}

fn material(server: &mut Fixture) -> Material {
    match &read(server, Query::Assets).assets[0].content {
        AssetContent::Material(fields) => Material::from_fields(fields).unwrap(),
        other => panic!("{other:?}"),
    }
}

fn load(server: &mut Fixture, content: &Content) -> Answer {
    server.execute(ONE, &[Command::Load(Box::new(content.clone()))])
}

#[test]
fn edits_to_different_fields_of_a_material_both_stand_and_each_author_undoes_their_own() {
    let mut server = painted();
    server.run(ONE, json!([paint("roughness", 0.9), paint("unlit", true)]));
    server.run(TWO, json!([paint("metallic", 1), paint("roughness", 0.1)]));
    server.restart();
    let undone = server.undo(ONE);
    let blame = "user-2 has since changed its roughness";
    assert!(
        matches!(&undone.warnings[..], [one] if one.contains(blame)),
        "{undone:?}"
    );
    let left = material(&mut server);
    assert_eq!(
        (left.roughness, left.metallic, left.unlit),
        (0.1, 1.0, false)
    );
}

#[test]
fn whoever_deleted_a_material_and_undid_it_is_not_blamed_for_its_fields() {
    let mut server = painted();
    server.run(ONE, paint("roughness", 0.9));
    server.run(TWO, paint("roughness", 0.1));
    let remove = json!({"op": "DestroyAssets", "assets": ["@9"]});
    server.run(ROOT, json!([destroy(1), remove]));
    server.undo(ROOT);
    let warning = server.undo(ONE).warnings.concat();
    assert!(warning.contains("user-2 has since changed"), "{warning}");
}

#[test]
fn a_material_is_checked_like_a_component_and_a_built_in_one_cannot_change() {
    let mut server = painted();
    let built_in = json!({"op": "RenameAsset", "asset": "builtin:grid", "name": "Mine"});
    for (request, kind, words) in [
        (
            paint("roughness", 2),
            ErrorKind::InvalidValue,
            "Material.roughness of material \"Paint\"",
        ),
        (
            paint("normal_texture", "@8"),
            ErrorKind::NotFound,
            "does not exist",
        ),
        (
            built_in,
            ErrorKind::InvalidOperation,
            "builtin:grid is built in",
        ),
    ] {
        let refusal = server.attempt(ONE, request).unwrap_err();
        assert!(
            refusal.kind == kind && refusal.message.contains(words),
            "{refusal}"
        );
    }
    assert!(!server.run(ONE, paint("roughness", 0.5)).changed);
    assert!(
        server
            .run(ONE, paint("normal_texture", "builtin:grid-texture"))
            .changed
    );
    assert!(
        server
            .run(ONE, paint("normal_texture", Value::Null))
            .changed
    );
    assert_eq!(material(&mut server), Material::default());
}

#[test]
fn an_asset_is_deleted_only_once_nothing_names_it() {
    let mut server = painted();
    let (before, delete) = (
        server.hash(),
        json!({"op": "DestroyAssets", "assets": ["@9"]}),
    );
    let refusal = server.attempt(ONE, delete.clone()).unwrap_err();
    assert!(
        refusal.message.contains("is in use by \"Wall\""),
        "{refusal}"
    );
    server.run(ONE, json!([destroy(1), delete]));
    assert_eq!(read(&mut server, Query::Assets).assets, []);
    server.undo(ONE);
    assert_eq!(server.hash(), before);
}

#[test]
fn a_checkpoint_sees_and_restores_a_changed_material() {
    let mut server = painted();
    server.run(ONE, json!({"op": "Checkpoint", "name": "plain"}));
    let before = server.hash();
    server.run(ONE, paint("metallic", 1));
    let found = server.read(ONE, Query::Diff("plain".into()));
    assert!(
        matches!(found, Ok(QueryResult::Diff(it)) if (it.assets_added, it.assets_removed, it.assets_changed) == (0, 0, 1))
    );
    server.run(TWO, json!({"op": "Restore", "checkpoint": "plain"}));
    assert_eq!(server.hash(), before);
}

#[test]
fn a_read_of_trees_has_each_entity_once_in_order_and_only_the_assets_that_they_need() {
    let mut server = painted();
    let unused = json!({"op": "CreateMaterial", "uuid": "@8"});
    server.run(
        ROOT,
        json!([lamp(2, Some(1)), lamp(3, None), lamp(4, Some(1)), unused]),
    );
    let content = read(&mut server, Query::Trees([3, 4, 1].map(uuid).into()));
    let names: Vec<_> = content.entities.iter().map(|it| &it.name).collect();
    assert_eq!(names, ["3", "Wall", "2", "4"]);
    assert!(matches!(&content.assets[..], [one] if one.name == "Paint"));
}

#[test]
fn a_copy_with_a_chosen_uuid_can_be_moved_in_the_same_step() {
    let mut server = Fixture::new();
    server.run(
        ROOT,
        json!([lamp(1, None), lamp(2, Some(1)), lamp(3, Some(1))]),
    );
    let copy =
        json!({"op": "DuplicateTree", "targets": ["@2", "@1", "@3"], "uuids": ["@5", "@4", "@6"]});
    let outcome = server.run(ONE, json!([copy, rename(4, "copy")]));
    assert_eq!(outcome.created, [4, 5, 6].map(uuid));
    assert_eq!(server.tree(), "1(2 3) copy(2 3)");
    assert_eq!(
        server.attempt(ONE, copy).unwrap_err().kind,
        ErrorKind::InvalidOperation
    );
}

#[test]
fn a_loaded_world_has_the_hash_of_its_source_and_undo_brings_back_the_old_one() {
    for template in [Template::Bootstrap, Template::Courtyard, Template::Village] {
        let mut source = Fixture::from(template, 5);
        let content = read(&mut source, Query::World);
        let mut server = painted();
        server.disk.blobs = template.blobs();
        let before = server.hash();
        assert!(load(&mut server, &content).unwrap().changed);
        assert_eq!(read(&mut server, Query::World), content);
        assert!(!load(&mut server, &content).unwrap().changed);
        server.restart();
        assert_eq!(server.hash(), source.hash());
        assert_eq!(server.undo(ONE).warnings, [""; 0]);
        assert_eq!(server.hash(), before);
        server.redo(ONE);
        assert_eq!(server.hash(), source.hash());
    }
}

#[test]
fn undoing_a_load_keeps_one_world_settings_whoever_has_changed_it() {
    let content = read(&mut Fixture::from(Template::Empty, 5), Query::World);
    let (mut server, target) = (painted(), content.entities[0].uuid);
    load(&mut server, &content).unwrap();
    let name = "Sky".into();
    server
        .execute(TWO, &[Command::Rename { target, name }])
        .unwrap();
    assert!(server.undo(ONE).warnings[0].contains("user-2"));
    assert_eq!(server.tree(), "Wall Sky");
}

#[test]
fn a_load_reorders_and_reparents_what_is_there() {
    let mut server = Fixture::new();
    server.run(
        ROOT,
        json!([
            folder(1, None),
            folder(2, Some(1)),
            folder(3, None),
            folder(4, None)
        ]),
    );
    let mut content = read(&mut server, Query::World);
    content.entities.reverse();
    (content.entities[2].parent, content.entities[3].parent) = (None, Some(uuid(2)));
    load(&mut server, &content).unwrap();
    assert_eq!(server.tree(), "4 3 2(1)");
}

#[test]
fn a_level_that_breaks_a_rule_is_refused_by_name_and_changes_nothing() {
    let mut server = painted();
    server.run(ROOT, lamp(2, Some(1)));
    let (good, before) = (read(&mut server, Query::World), server.hash());
    type Damage = fn(&mut Content);
    let damages: [(Damage, &str); 8] = [
        (
            |it| drop(it.entities.remove(0)),
            "one entity with an Environment, not 0",
        ),
        (|it| it.entities.swap(1, 2), "the parent of \"2\""),
        (
            |it| it.entities[1].parent = Some(it.entities[1].uuid),
            "the parent of \"Wall\"",
        ),
        (
            |it| it.entities[1].parent = Some(it.entities[0].uuid),
            "no child",
        ),
        (|it| it.entities.push(it.entities[2].clone()), "twice"),
        (|it| it.assets.clear(), "which is not in the level"),
        (
            |it| it.entities[2].components[1].fields = vec![(PointLight::RANGE, (-1.0).into())],
            "PointLight.range",
        ),
        (
            |it| it.entities[2].components = vec![Environment::default().to_data()],
            "an Environment cannot",
        ),
    ];
    for (damage, words) in damages {
        let mut content = good.clone();
        content.assets[0].name = "Changed".into();
        damage(&mut content);
        let refusal = load(&mut server, &content).unwrap_err();
        assert!(refusal.message.contains(words), "{refusal}");
        assert_eq!(server.hash(), before);
    }
}

#[test]
fn uploaded_commands_run_as_the_request_and_cannot_name_more_uploads() {
    let mut server = painted();
    let mut upload = |commands: &[Command]| {
        let blob = server.disk.blobs.push_mut(encode_commands(commands));
        [Command::Uploaded(BlobHash::of(blob))]
    };
    let plain = upload(&[Command::DestroyEntity { target: uuid(1) }]);
    let nested = upload(&plain);
    let absent = [Command::Uploaded(BlobHash::of(b"nothing"))];
    let kinds = [nested, absent].map(|it| server.execute(ONE, &it).unwrap_err().kind);
    assert_eq!(kinds, [ErrorKind::Unsupported, ErrorKind::NotFound]);
    server.execute(ONE, &plain).unwrap();
    assert_eq!(server.tree(), "");
}

#[test]
fn a_load_leaves_alone_the_siblings_of_what_it_puts_back_or_moves() {
    let mut server = Fixture::new();
    server.run(ROOT, (1..7).map(|n| folder(n, None)).collect());
    let mut content = read(&mut server, Query::World);
    content.entities[3..].rotate_right(1);
    server.run(ROOT, json!([destroy(1), destroy(2)]));
    server.run(ROOT, json!({"op": "Lock", "targets": ["@3", "@4", "@5"]}));
    load(&mut server, &content).unwrap();
    assert_eq!(server.tree(), "1 2 6 3 4 5");
}

#[test]
fn history_cannot_make_world_settings_the_ordinary_entity_whose_uuid_it_was_given() {
    let mut server = Fixture::new();
    server.run(ROOT, json!([lamp(1, None), lamp(2, Some(1))]));
    server.run(ROOT, json!({"op": "Checkpoint", "name": "lamps"}));
    let remove = json!({"op": "RemoveComponent", "target": "@1", "component": "PointLight"});
    let revisions = [remove, destroy(2), destroy(1)].map(|it| server.run(ROOT, it).revision);
    let mut content = read(&mut server, Query::World);
    content.entities[0].uuid = uuid(1);
    load(&mut server, &content).unwrap();
    let before = server.hash();
    for entity in ["@1", "@2"] {
        let restore = json!({"op": "Restore", "checkpoint": "lamps", "entities": [entity]});
        assert!(
            server
                .attempt(ROOT, restore)
                .unwrap_err()
                .message
                .contains("other settings")
        );
    }
    for revision in revisions {
        server.run(ROOT, json!({"op": "Revert", "revision": revision}));
    }
    assert_eq!(server.hash(), before);
}

#[test]
fn an_undo_brings_back_nothing_whose_asset_is_now_of_another_kind() {
    let mut server = painted();
    server.run(
        ONE,
        json!([destroy(1), {"op": "DestroyAssets", "assets": ["@9"]}]),
    );
    let mut texture = jarvig_protocol::builtin::assets().next().unwrap();
    texture.uuid = uuid(9).to_bytes().try_into().unwrap();
    server.disk.blobs.extend(
        jarvig_protocol::builtin::blob(match texture.content {
            AssetContent::Texture { blob, .. } => blob,
            _ => panic!("the first is the grid's texture"),
        })
        .map(Vec::from),
    );
    server
        .execute(TWO, &[Command::CreateAsset(Box::new(texture))])
        .unwrap();
    let undone = server.undo(ONE);
    assert!(
        !undone.changed && undone.warnings[0].contains("user-2"),
        "{undone:?}"
    );
}
