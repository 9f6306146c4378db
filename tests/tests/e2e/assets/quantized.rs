//! Quantized models keep their true size and place, from one version of a file to the next.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use glam::{DAffine3, DVec3, Vec3};
use jarvig_protocol::blob::MeshData;
use jarvig_protocol::components::{Described, Environment, MeshRenderer, Transform};
use jarvig_protocol::wire::Query;
use jarvig_protocol::{AssetContent, Command, EntityDetails};
use jarvig_tests::Server;
use serde_json::{Value, json};

use super::extras::request;
use super::kit::write;
use super::reimport::asset;

const PIXEL: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGM4EWAEAAMuAUtsi/00AAAAAElFTkSuQmCC";

/// The least and the greatest corner of a box.
type Corners = [[f64; 3]; 2];

const WALL: Corners = [[-1.0, 0.0, 0.0], [1.0, 2.0, 0.25]];
const LONGER: Corners = [[-1.0, 0.0, 0.0], [3.0, 2.0, 0.25]];
const LARGER: Corners = [[-3.0, 0.0, 0.0], [3.0, 3.0, 1.0]];

#[derive(Clone, Copy, PartialEq)]
enum Packer {
    /// Steps from the least corner, under a node of their own, as gltfpack writes them.
    Steps,
    /// Fractions around the centre, in the artist's node, as glTF-Transform writes them.
    Centred,
    /// The nodes of `Steps`, with floats.
    None,
}

impl Packer {
    fn file(self) -> &'static str {
        match self {
            Self::Centred => "centred.glb",
            _ => "steps.glb",
        }
    }

    /// The entity that shows the mesh.
    fn entity(self) -> &'static str {
        match self {
            Self::Centred => "Stand",
            _ => "Wall",
        }
    }
}

/// Imports two triangles that span `corners` of a node at x = 20.
fn import(server: &Server, packer: Packer, corners: Corners) -> Value {
    server.json(&["import", &model(server, packer, corners)])
}

fn model(server: &Server, packer: Packer, corners: Corners) -> String {
    let [least, greatest] = corners.map(DVec3::from);
    let (size, at) = (greatest - least, DVec3::X * 20.0);
    let (offset, scale, largest, component) = match packer {
        Packer::Steps => (least, size.max_element() / 16383.0, 1.0, 5123),
        Packer::Centred => (
            least.midpoint(greatest),
            size.max_element() / 2.0,
            32767.0,
            5122,
        ),
        Packer::None => (DVec3::ZERO, 1.0, 1.0, 5126),
    };
    let points = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(|it| least + it * size);
    let numbers = points.map(|it| ((it - offset) / scale * largest).to_array());
    let uvs = [0u16, 0, 4095, 0, 0, 4095, 4095, 4095];
    let mut bin: Vec<_> = uvs.into_iter().flat_map(u16::to_le_bytes).collect();
    for number in numbers.as_flattened() {
        match packer {
            Packer::None => bin.extend((*number as f32).to_le_bytes()),
            _ => bin.extend((number.round() as i16).to_le_bytes()),
        }
    }
    let scale = [scale; 3];
    let nodes = match packer {
        Packer::Centred => {
            json!([{"name": "Stand", "mesh": 0, "translation": (at + offset).to_array(), "scale": scale}])
        }
        _ => json!([
            {"name": "Stand", "translation": at.to_array(), "children": [1]},
            {"mesh": 0, "translation": offset.to_array(), "scale": scale},
        ]),
    };
    let json = json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_mesh_quantization", "KHR_texture_transform"],
        "nodes": nodes,
        "meshes": [{"name": "Wall", "primitives": [{"mode": 5, "material": 0, "attributes": {"TEXCOORD_0": 0, "POSITION": 1}}]}],
        "materials": [{"name": "Brick", "extras": {"sound": "dull"}, "pbrMetallicRoughness": {"baseColorTexture":
            {"index": 0, "extensions": {"KHR_texture_transform": {"scale": [16, 16]}}}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": PIXEL}],
        "accessors": [
            {"bufferView": 0, "componentType": 5123, "normalized": true, "count": 4, "type": "VEC2"},
            {"bufferView": 0, "byteOffset": 16, "componentType": component, "normalized": largest > 1.0, "count": 4, "type": "VEC3"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": bin.len()}],
        "buffers": [{"byteLength": bin.len()}],
    });
    write(server.scratch(), packer.file(), (json, bin))
}

fn component<T: Described>(entity: &EntityDetails) -> Option<T> {
    T::from_fields(entity.component(T::TYPE)?)
}

/// The box around each entity's mesh in the world, by the entity's name.
fn boxes(server: &Server) -> BTreeMap<String, [DVec3; 2]> {
    let mut link = server.link();
    let world = link.content(Query::World).expect("the world");
    let (mut frames, mut boxes) = (HashMap::new(), BTreeMap::new());
    for entity in &world.entities {
        let above = frames.get(&entity.parent).unwrap_or(&DAffine3::IDENTITY);
        let frame = *above
            * component::<Transform>(entity)
                .unwrap_or_default()
                .to_affine();
        frames.insert(Some(entity.uuid), frame);
        let mesh = component::<MeshRenderer>(entity).map(|it| it.mesh);
        let asset = world.assets.iter().find(|it| Some(it.uuid) == mesh);
        if let Some(AssetContent::Mesh { blob, .. }) = asset.map(|it| &it.content) {
            let mesh =
                MeshData::decode(&link.blobs().fetch(*blob).expect("a blob")).expect("a mesh");
            let points = mesh.primitives[0].positions.iter();
            let points = points.map(|&it| frame.transform_point3(Vec3::from(it).as_dvec3()));
            let corners = [DVec3::min, DVec3::max].map(|pick| points.clone().reduce(pick));
            boxes.insert(entity.name.clone(), corners.map(|it| it.expect("a vertex")));
        }
    }
    boxes
}

#[track_caller]
fn assert_box(found: [DVec3; 2], corners: Corners, scale: f64, at: [f64; 3]) {
    let expected = corners.map(|it| DVec3::from(it) * scale + DVec3::from(at));
    let is_near = (0..2).all(|it| found[it].abs_diff_eq(expected[it], 5e-3 * scale));
    assert!(is_near, "{found:?} is not {expected:?}");
}

fn place(server: &Server, name: &str, parent: Option<&str>, transform: Value, is_visible: bool) {
    let result = server.request(&json!({
        "op": "CreateEntity", "name": name, "parent": parent.map(|it| server.uuid(it)),
        "components": {"Transform": transform, "MeshRenderer": {"mesh": asset(server, "Wall"), "visible": is_visible}},
    }));
    assert_eq!(result["ok"], true, "{result}");
}

/// Changes a field of an entity's Transform.
fn edit(server: &Server, name: &str, field: &str, change: impl Fn(DVec3) -> DVec3) {
    let target = server.uuid(name);
    let value = server.json(&["show", &target])["components"]["Transform"][field].take();
    let value = change(DVec3::from_array(
        serde_json::from_value(value).expect("a vector"),
    ));
    let result = server.request(&json!({"op": "SetProperty", "target": target,
        "component": "Transform", "field": field, "value": value.to_array()}));
    assert_eq!(result["ok"], true, "{result}");
}

/// A world into which version 0.1.0 has imported `WALL`. The level text is that version's own, of
/// these tests' files. With history, the world gets the one step that the import was.
fn released_world(packer: Packer, has_history: bool) -> Server {
    let level = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/assets/quantized-0.1.0");
    let level = level.join(packer.file()).with_extension("json");
    let server = Server::with_template("empty");
    server
        .run(&["load", level.to_str().expect("UTF-8")])
        .success();
    if has_history {
        let mut link = server.link();
        let world = link.content(Query::World).expect("the world");
        let blobs = world.assets.iter().filter_map(|it| match it.content {
            AssetContent::Mesh { blob, .. } | AssetContent::Texture { blob, .. } => Some(blob),
            _ => None,
        });
        let blobs = blobs.map(|it| (it, link.blobs().fetch(it).expect("a blob").to_vec()));
        let blobs = blobs.collect();
        let assets = world
            .assets
            .into_iter()
            .map(|it| Command::CreateAsset(it.into()));
        let entities = world.entities.into_iter();
        let entities = entities.filter(|it| it.component(Environment::TYPE).is_none());
        let entities = entities.map(|it| Command::CreateEntity {
            uuid: Some(it.uuid),
            name: it.name,
            parent: it.parent,
            components: it.components,
        });
        let server = Server::with_template("empty");
        let (mut link, commands) = (server.link(), Vec::from_iter(assets.chain(entities)));
        link.blobs().upload(blobs, drop).expect("an upload");
        let answer = link.execute(&format!("Import {}", packer.file()), &commands);
        answer.expect("an answer").expect("a step");
        return server;
    }
    server
}

const AT: [f64; 3] = [20.0, 0.0, 0.0];

#[test]
fn a_changed_file_stands_as_it_says_and_its_mesh_is_placed_at_its_true_size() {
    for packer in [Packer::Steps, Packer::Centred] {
        let server = Server::with_template("empty");
        import(&server, packer, WALL);
        place(&server, "Placed", None, json!({}), true);
        let origin = boxes(&server)["Placed"][0] - DVec3::from(WALL[0]);
        for corners in [WALL, LONGER, LARGER, WALL] {
            import(&server, packer, corners);
            let boxes = boxes(&server);
            assert_box(boxes[packer.entity()], corners, 1.0, AT);
            assert_box(boxes["Placed"], corners, 1.0, origin.into());
        }
    }
}

#[test]
fn a_part_that_a_designer_has_moved_keeps_its_place_when_the_packer_moves_its_origin() {
    let server = Server::with_template("empty");
    import(&server, Packer::Centred, WALL);
    import(&server, Packer::Centred, LONGER);
    let shown = server.json(&["show", &server.uuid("Stand")]);
    assert_eq!(shown["prefab"]["overrides"], json!([]));
    edit(&server, "Stand", "position", |at| at + DVec3::Z * 5.0);
    import(&server, Packer::Centred, WALL);
    assert_box(boxes(&server)["Stand"], WALL, 1.0, [20.0, 0.0, 5.0]);
}

#[test]
fn a_node_that_the_artist_has_moved_moves_no_copy_of_its_mesh() {
    let server = Server::with_template("empty");
    import(&server, Packer::Centred, WALL);
    place(
        &server,
        "Placed",
        None,
        json!({"position": [0, 1, 0.125]}),
        true,
    );
    let taller = [WALL[0], [1.0, 3.0, 0.25]];
    import(
        &server,
        Packer::Centred,
        taller.map(|[x, y, z]| [x + 1.0, y, z]),
    );
    assert_box(boxes(&server)["Placed"], taller, 1.0, [0.0; 3]);
}

/// Imports a triangle from -1 to 1 in x, and from -1 to `top` in y, on nodes with a name, a position
/// and a scale. Gives what that does to the assets.
fn import_nodes(
    server: &Server,
    file: &str,
    top: f64,
    nodes: &[(&str, [f64; 3], f64)],
    flags: &[&str],
) -> Value {
    let numbers = [-1.0, -1.0, 0.0, 1.0, -1.0, 0.0, 0.0, top, 0.0, 0.0];
    let bin = numbers
        .map(|it| ((it * 32767.0) as i16).to_le_bytes())
        .concat();
    let nodes = nodes.iter().map(|&(name, at, scale)| {
        json!({"name": name, "mesh": 0, "translation": at, "scale": [scale, scale, scale]})
    });
    let json = json!({
        "asset": {"version": "2.0"},
        "nodes": nodes.collect::<Value>(),
        "meshes": [{"name": "Wall", "primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5122, "normalized": true, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": bin.len()}],
        "buffers": [{"byteLength": bin.len()}],
    });
    let file = write(server.scratch(), file, (json, bin));
    server.json(&[&["import", file.as_str()], flags].concat())["assets"].take()
}

fn triangle(top: f64) -> Corners {
    [[-1.0, -1.0, 0.0], [1.0, top, 0.0]]
}

#[test]
fn nodes_that_come_and_go_resize_no_copy_and_a_mesh_that_grows_does() {
    for names in [["A", "B", "C", "D", "E"], [""; 5]] {
        let server = Server::with_template("empty");
        let import = |file, top, scales: &[f64], flags| {
            let nodes = (names.iter().zip(scales)).map(|(&name, &scale)| (name, [0.0; 3], scale));
            import_nodes(&server, file, top, &Vec::from_iter(nodes), flags)
        };
        let check = |top, size| assert_box(boxes(&server)["Placed"], triangle(top), size, [0.0; 3]);
        import("wall.glb", 1.0, &[1.0, 1.0, 3.0], &[]);
        place(&server, "Placed", None, json!({}), true);
        let more = [1.0, 1.0, 3.0, 3.0, 3.0];
        assert_eq!(import("wall.glb", 1.0, &more, &["--copy"]), "updated");
        check(1.0, 1.0);
        let last = if names[4].is_empty() { "Wall" } else { "E" };
        assert_box(boxes(&server)[last], triangle(1.0), 3.0, [0.0; 3]);
        // The mesh's name is the file's, so only its being equal shows it to be a version.
        assert_eq!(import("moved/wall.glb", 1.0, &more, &[]), "unchanged");

        // The artist reshapes the mesh, then shrinks it, and then scales some of its nodes.
        for (top, scales, size) in [
            (0.5, more.map(|it| it * 3.0), 3.0),
            (0.5, more, 1.0),
            (0.5, [5.0, 5.0, 3.0, 5.0, 5.0], 1.0),
            (0.25, [10.0, 10.0, 6.0, 10.0, 10.0], 2.0),
        ] {
            assert_eq!(import("wall.glb", top, &scales, &[]), "updated");
            check(top, size);
            assert_eq!(import("wall.glb", top, &scales, &[]), "unchanged");
        }
    }
}

#[test]
fn a_mesh_keeps_its_pivot_when_its_only_node_moves_and_follows_that_nodes_scale() {
    let server = Server::with_template("empty");
    let import = |top, x, scale, flags| {
        import_nodes(
            &server,
            "prop.glb",
            top,
            &[("Prop", [x, scale, 0.0], scale)],
            flags,
        )
    };
    let check =
        |name, top, size, x| assert_box(boxes(&server)[name], triangle(top), size, [x, size, 0.0]);
    import(1.0, 0.0, 1.0, &[]);
    place(&server, "Placed", None, json!({}), true);
    import(1.0, 1.5, 1.0, &["--copy"]);
    check("Placed", 1.0, 1.0, 0.0);
    check("Prop", 1.0, 1.0, 1.5);
    assert_eq!(import(1.0, 1.5, 1.0, &[]), "unchanged");
    for (top, scale) in [(0.5, 1.0), (0.5, 2.0)] {
        import(top, 1.5, scale, &[]);
        check("Placed", top, scale, 0.0);
    }
}

#[test]
fn all_that_the_last_release_placed_keeps_its_size_and_place_with_the_same_file() {
    for (packer, has_history) in [
        (Packer::Steps, true),
        (Packer::Steps, false),
        (Packer::Centred, true),
    ] {
        let server = released_world(packer, has_history);
        let (turn, small) = ([0.0, 0.6, 0.0, 0.8], [2e-4; 3]);
        place(
            &server,
            "Turned",
            None,
            json!({"position": [1, 2, 3], "rotation": turn, "scale": small}),
            true,
        );
        place(&server, "Hidden", None, json!({"scale": small}), false);
        server.request(
            &json!({"op": "CreateEntity", "name": "Folder", "parent": server.uuid("Turned")}),
        );
        place(
            &server,
            "Inner",
            Some("Folder"),
            json!({"position": [900, 0, 0], "rotation": turn}),
            true,
        );
        server.request(&json!({"op": "SetMaterialProperty", "material": asset(&server, "Brick"), "field": "roughness", "value": 0.25}));
        let (before, hash) = (boxes(&server), server.json(&["status"])["hash"].clone());

        let result = import(&server, packer, WALL);
        assert_eq!(
            [&result["assets"], &result["placed"]],
            [&json!("updated"), &json!(false)]
        );
        let after = boxes(&server);
        assert_eq!((before.len(), after.len()), (4, 4));
        for (name, corners) in before {
            assert_box(after[&name], corners.map(Into::into), 1.0, [0.0; 3]);
        }
        let link = server.link();
        let brick = link
            .replica()
            .snapshot()
            .materials()
            .find(|it| it.name == "Brick");
        let brick = &brick.unwrap().material;
        assert_eq!(brick.extras, r#"{"sound":"dull"}"#);
        assert_eq!(
            (
                brick.roughness,
                brick.base_color_texture.as_ref().unwrap().scale
            ),
            (0.25, [1.0; 2])
        );
        assert_eq!(import(&server, packer, WALL)["assets"], "unchanged");

        place(&server, "New", None, json!({}), true);
        let [least, greatest] = boxes(&server)["New"];
        assert!((greatest - least).abs_diff_eq([2.0, 2.0, 0.25].into(), 1e-3));
        for _ in 0..2 {
            server.request(&json!({"op": "Undo"}));
        }
        assert_eq!(server.json(&["status"])["hash"], hash);
    }
}

#[test]
fn a_model_that_the_last_release_placed_and_its_copy_follow_a_changed_file() {
    for (old, new, has_history, corners) in [
        (Packer::Steps, Packer::Steps, true, LARGER),
        (Packer::Steps, Packer::Steps, false, LONGER),
        (Packer::Steps, Packer::Steps, false, LARGER),
        (Packer::Steps, Packer::None, true, LARGER),
        (Packer::Centred, Packer::Centred, true, LARGER),
        (Packer::Centred, Packer::Centred, false, LONGER),
    ] {
        let server = released_world(old, has_history);
        let copy =
            server.request(&json!({"op": "DuplicateEntity", "target": server.uuid(old.entity())}));
        server.request(&json!({"op": "Rename", "target": copy["created"][0], "name": "Copy"}));
        edit(&server, "Copy", "position", |it| it + DVec3::Z * 5.0);
        import(&server, new, corners);
        let boxes = boxes(&server);
        assert_box(boxes[old.entity()], corners, 1.0, AT);
        assert_box(boxes["Copy"], corners, 1.0, [20.0, 0.0, 5.0]);
    }
}

#[test]
fn what_a_designer_did_to_the_last_releases_entity_stands_with_a_changed_file() {
    let server = released_world(Packer::Steps, true);
    edit(&server, "Wall", "position", |it| it + DVec3::Z * 5.0);
    let thicker = [WALL[0], [1.0, 4.0, 0.5]];
    import(&server, Packer::Steps, thicker);
    assert_box(boxes(&server)["Wall"], thicker, 1.0, [20.0, 0.0, 5.0]);

    let server = released_world(Packer::Steps, true);
    edit(&server, "Wall", "scale", |it| it * 2.0);
    import(&server, Packer::Steps, LONGER);
    assert_box(boxes(&server)["Wall"], LONGER, 2.0, [21.0, 0.0, 0.0]);
}

#[test]
fn a_lock_that_would_keep_an_entity_from_its_size_refuses_the_file() {
    let server = released_world(Packer::Steps, true);
    server.request(&json!({"op": "Lock", "targets": [server.uuid("Wall")]}));
    let file = model(&server, Packer::Steps, LONGER);
    server.run(&["import", &file]).failure(1, "unlock it");
    assert_box(boxes(&server)["Wall"], WALL, 1.0, AT);
}

/// Makes a prefab of an entity, and gives its uuid.
fn make_prefab(server: &Server, name: &str) -> Value {
    request(
        server,
        json!({"op": "CreatePrefab", "name": name, "from": server.uuid(name)}),
    );
    server.json(&["show", &server.uuid(name)])["prefab"]["asset"].take()
}

fn override_count(server: &Server, name: &str) -> usize {
    let shown = server.json(&["show", &server.uuid(name)]);
    shown["prefab"]["overrides"]
        .as_array()
        .expect("an instance")
        .len()
}

#[test]
fn designers_prefabs_and_their_overrides_keep_their_places_when_the_packer_moves_the_origin() {
    let server = Server::with_template("empty");
    let model = import(&server, Packer::Centred, WALL)["root"].take();
    let origin = DVec3::from(WALL[0]).midpoint(WALL[1].into());
    let at = |x: f64| json!({"position": (origin + DVec3::X * x).to_array()});
    // In the model's own prefab: a copy of the mesh, under the file's node.
    place(
        &server,
        "Added",
        Some("Stand"),
        json!({"position": [0, 7, 0]}),
        true,
    );
    request(&server, json!({"op": "ApplyOverrides", "target": model}));
    // A prefab whose root shows the mesh, with a part under it that does too.
    place(&server, "Post", None, at(50.0), true);
    place(
        &server,
        "Cap",
        Some("Post"),
        json!({"position": [0, 3, 0]}),
        true,
    );
    make_prefab(&server, "Post");
    // A prefab that holds both, and has moved a part of each.
    request(
        &server,
        json!({"op": "CreateEntity", "name": "Room", "components": {"Transform": {}}}),
    );
    let room = server.uuid("Room");
    for inner in [model, server.uuid("Post").into()] {
        request(
            &server,
            json!({"op": "Reparent", "target": inner, "parent": room}),
        );
    }
    for part in ["Stand", "Cap"] {
        edit(&server, part, "position", |at| at + DVec3::Z * 5.0);
    }
    let prefab = make_prefab(&server, "Room");
    let check = |corners| {
        let boxes = boxes(&server);
        assert_box(boxes["Stand"], corners, 1.0, [20.0, 0.0, 5.0]);
        assert_box(boxes["Added"], corners, 1.0, [20.0, 7.0, 5.0]);
        assert_box(boxes["Post"], corners, 1.0, [50.0, 0.0, 0.0]);
        assert_box(boxes["Cap"], corners, 1.0, [50.0, 3.0, 5.0]);
        assert_eq!(override_count(&server, "Room"), 0);
    };
    check(WALL);
    import(&server, Packer::Centred, LONGER);
    check(LONGER);

    // Prefabs that are placed nowhere follow too.
    request(&server, json!({"op": "DestroyEntity", "target": room}));
    let (file, hash) = (
        self::model(&server, Packer::Centred, WALL),
        server.json(&["status"])["hash"].take(),
    );
    server.run(&["import", "--library", &file]).success();
    request(&server, json!({"op": "PlacePrefab", "prefab": prefab}));
    check(WALL);
    for _ in 0..2 {
        request(&server, json!({"op": "Undo"}));
    }
    assert_eq!(server.json(&["status"])["hash"], hash);
}

#[test]
fn a_prefab_of_what_the_last_release_placed_keeps_its_size() {
    let server = released_world(Packer::Steps, true);
    place(
        &server,
        "Post",
        None,
        json!({"scale": vec![2.0 / 16383.0; 3]}),
        true,
    );
    let (post, stand) = (make_prefab(&server, "Post"), make_prefab(&server, "Stand"));
    import(&server, Packer::Steps, WALL);
    assert_box(boxes(&server)["Wall"], WALL, 1.0, AT);
    assert_eq!(override_count(&server, "Stand"), 0);
    for (name, prefab) in [("Post", post), ("Stand", stand)] {
        request(
            &server,
            json!([
                {"op": "DestroyEntity", "target": server.uuid(name)},
                {"op": "PlacePrefab", "prefab": prefab},
            ]),
        );
    }
    let boxes = boxes(&server);
    assert_box(boxes["Wall"], WALL, 1.0, [0.0; 3]);
    assert!((boxes["Post"][1] - boxes["Post"][0]).abs_diff_eq([2.0, 2.0, 0.25].into(), 1e-3));
}
