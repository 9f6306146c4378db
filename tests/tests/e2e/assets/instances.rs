//! A new version of a model reaches its instances wherever they are, and designers' work stands.

use jarvig_protocol::components::registry;
use jarvig_protocol::json::components_to_json;
use jarvig_protocol::wire::Query;
use jarvig_protocol::{EntityDetails, EntityUuid};
use jarvig_tests::Server;
use serde_json::{Value, json};

use super::extras::{components, request};
use super::kit::Piece;
use super::model_prefabs::{at, import, set};
use super::reimport::asset;

/// Each child of `parent`, as its uuid, name and components.
fn parts(world: &[EntityDetails], parent: &str) -> Vec<(String, String, Value)> {
    let parent = parent.parse().ok();
    let children = world.iter().filter(|entity| entity.parent == parent);
    let part = |it: &EntityDetails| {
        let components = components_to_json(registry(), &it.components);
        (it.uuid.to_string(), it.name.clone(), components)
    };
    children.map(part).collect()
}

fn entities(server: &Server) -> Vec<EntityDetails> {
    server
        .link()
        .content(Query::World)
        .expect("the world")
        .entities
}

#[test]
fn fifty_instances_with_five_overridden_and_one_nested_follow_a_reworked_file() {
    let server = Server::with_template("empty");
    let pieces: &[Piece<'_>] = &[("Wall", 1.0, &["Stone", "Trim"]), ("Door", 2.0, &["Wood"])];
    let nodes = json!([
        at("Wall", 0, 0.0),
        at("Door", 1, 2.0),
        at("Step", 1, 4.0),
        at("Sign", 1, 6.0)
    ]);
    let first = import(&server, pieces, nodes, 1.0);
    let mut roots = vec![first["root"].as_str().unwrap().to_owned()];
    roots.extend((1..50).map(|_| EntityUuid::random().to_string()));
    let room = EntityUuid::random().to_string();
    let place = roots.iter().enumerate().skip(1).map(|(number, root)| {
        let parent = (number == 49).then_some(&room);
        json!({"op": "PlacePrefab", "uuid": root, "prefab": first["prefab"], "parent": parent, "position": [0, 0, number]})
    });
    let create = json!({"op": "CreateEntity", "uuid": room, "name": "Room", "components": {"Transform": {}}});
    request(&server, [create].into_iter().chain(place).collect());

    let before = entities(&server);
    let part = |number: usize, index: usize| parts(&before, &roots[number]).swap_remove(index).0;
    let grid = || json!([null, "builtin:grid"]);
    request(
        &server,
        json!([
            set(&part(0, 0), "MeshRenderer", "materials", grid()),
            set(&part(1, 1), "MeshRenderer", "visible", json!(false)),
            set(&part(2, 2), "Transform", "position", json!([-8, 0, 0])),
            {"op": "Rename", "target": part(3, 1), "name": "Mine"},
            {"op": "AddComponent", "target": part(4, 1), "component": "Tags", "fields": {"tags": ["locked"]}},
            set(&part(49, 0), "MeshRenderer", "materials", grid()),
            set(&part(49, 1), "Transform", "scale", json!([2, 2, 2])),
            {"op": "CreatePrefab", "name": "Room", "from": room},
        ]),
    );
    let hash = server.json(&["status"])["hash"].take();

    // Door is renamed, Step moved, Sign removed and Arch added, and all is in another order.
    let pieces: &[Piece<'_>] = &[
        ("Arch", 3.0, &["Stone"]),
        ("Door", 2.0, &["Wood"]),
        ("Wall", 1.0, &["Trim", "Stone"]),
    ];
    let nodes = json!([
        at("Step", 1, 5.0),
        at("Arch", 0, 9.0),
        at("Gate", 1, 2.0),
        at("Wall", 2, 0.0)
    ]);
    let second = import(&server, pieces, nodes, 1.0);
    assert_eq!(
        [&second["placed"], &second["warnings"]],
        [&json!(false), &json!([])]
    );

    let after = entities(&server);
    assert_eq!(after.len(), before.len());
    for (number, root) in roots.iter().enumerate() {
        let [step, arch, gate, wall] = &parts(&after, root)[..] else {
            panic!("instance {number} has not four parts");
        };
        assert_eq!(
            [&wall.0, &gate.0, &step.0],
            [0, 1, 2].map(|it| part(number, it)).each_ref()
        );
        let found = json!({
            "names": [step.1, arch.1, gate.1, wall.1],
            "step": step.2["Transform"]["position"][0],
            "visible": gate.2["MeshRenderer"]["visible"],
            "scale": gate.2["Transform"]["scale"][0],
            "tags": gate.2["Tags"]["tags"],
            "materials": wall.2["MeshRenderer"]["materials"],
        });
        let expected = json!({
            "names": ["Step", "Arch", if number == 3 { "Mine" } else { "Gate" }, "Wall"],
            "step": if number == 2 { -8.0 } else { 5.0 },
            "visible": number != 1,
            "scale": if number == 49 { 2.0 } else { 1.0 },
            "tags": (number == 4).then_some(["locked"]),
            "materials": Vec::from_iter([0, 49].contains(&number).then_some("builtin:grid")),
        });
        assert_eq!(found, expected, "instance {number}");
    }
    let overridden = after
        .iter()
        .filter(|it| it.instance().is_some_and(|it| !it.overrides.is_empty()));
    assert_eq!(
        Vec::from_iter(overridden.map(|it| it.uuid.to_string())),
        roots[..5]
    );
    assert_eq!(server.json(&["check"]), json!([]));
    request(&server, json!({"op": "Undo"}));
    assert_eq!(server.json(&["status"])["hash"], hash);
}

#[test]
fn a_material_stays_on_its_primitive_in_a_prefab_that_is_placed_nowhere() {
    let server = Server::with_template("empty");
    let version = |materials| {
        import(
            &server,
            &[("Wall", 1.0, materials)],
            json!([at("A", 0, 0.0)]),
            1.0,
        )
    };
    version(&["Stone", "Trim"]);
    let (post, prefab) = (
        EntityUuid::random().to_string(),
        EntityUuid::random().to_string(),
    );
    let renderer = json!({"mesh": asset(&server, "Wall"), "materials": [null, "builtin:grid"]});
    request(
        &server,
        json!([
            {"op": "CreateEntity", "uuid": post, "components": {"MeshRenderer": renderer}},
            {"op": "CreatePrefab", "uuid": prefab, "name": "Post", "from": post},
            {"op": "DestroyEntity", "target": post},
        ]),
    );
    version(&["Trim", "Stone"]);
    request(
        &server,
        json!({"op": "PlacePrefab", "uuid": post, "prefab": prefab}),
    );
    let materials = || components(&server, "Post")["MeshRenderer"]["materials"].take();
    assert_eq!(materials(), json!(["builtin:grid"]));

    // Its root follows it too.
    version(&["Stone", "Trim"]);
    assert_eq!(materials(), json!([null, "builtin:grid"]));
    assert_eq!(
        server.json(&["show", &post])["prefab"]["overrides"],
        json!([])
    );
}
