//! Valid requests and queries: between them, every command and every kind of value.

use jarvig_protocol::blob::BlobInfo;
use jarvig_protocol::components::{Block, Described, Environment, Material, registry};
use jarvig_protocol::history::HistoryFilter;
use jarvig_protocol::json::request_from_json;
use jarvig_protocol::play::{Control, PawnPose};
use jarvig_protocol::wire::{Query, Role};
use jarvig_protocol::{
    Asset, AssetContent, AssetSource, AssetUuid, BlobHash, Command, Content, EntityDetails,
    EntityUuid, Sampler, TextureBinding, Token,
};
use jarvig_world::Template;
use serde_json::{Value, json};

/// Uuids that differ in one byte, so that a mutation turns one into another.
pub fn uuid(number: u8) -> EntityUuid {
    EntityUuid::from_random_bits(number.into())
}

pub fn token(number: u8) -> Token {
    Token::from_secret([number; 32])
}

/// Requests as `jarvig do` takes them, each good after those before it.
pub fn json_requests() -> Vec<Value> {
    let id = |number| uuid(number).to_string();
    let create = |number, parent: Option<u8>, components: Value| json!({"op": "CreateEntity", "uuid": id(number), "name": "é", "parent": parent.map(id), "components": components});
    let set = |number, component: &str, field: &str, value: Value| json!({"op": "SetProperty", "target": id(number), "component": component, "field": field, "value": value});
    let pose = json!({"position": [1, 2, 3], "rotation": [0, 1, 0, 1], "scale": [1, 2, -1]});
    vec![
        json!([
            create(1, None, json!({"Transform": pose})),
            create(2, Some(1), json!({"Tags": {"tags": ["a", ""]}})),
            create(3, Some(2), json!({"SpotLight": {"inner_cone": 0.1}})),
            create(
                4,
                Some(2),
                json!({"MeshRenderer": {"mesh": "builtin:sphere"}})
            ),
            create(
                5,
                None,
                json!({"SphereReflectionProbe": {"resolution": 64}})
            ),
        ]),
        json!({"op": "Checkpoint", "name": "a"}),
        json!([
            set(1, "Transform", "position", json!([4, 5, 6])),
            set(3, "SpotLight", "enabled", json!(false)),
            set(4, "MeshRenderer", "materials", json!([null])),
            {"op": "Rename", "target": id(2), "name": "b"},
            {"op": "RecaptureProbe", "target": id(5)},
        ]),
        json!([
            {"op": "DuplicateTree", "targets": [id(2), id(3)]},
            {"op": "Reparent", "target": id(2), "before": id(5)},
            {"op": "DuplicateEntity", "target": id(4)},
        ]),
        json!([
            {"op": "CreateMaterial", "uuid": id(9), "fields": {"normal_texture": {"texture": "builtin:grid-texture"}}},
            {"op": "SetMaterialProperty", "material": id(9), "field": "metallic", "value": 1},
            {"op": "RenameAsset", "asset": id(9), "name": "c"},
            {"op": "MoveAssets", "assets": [id(9)], "folder": "d/e"},
            {"op": "RenameFolder", "from": "d", "to": "f"},
            create(6, None, json!({"Block": {"shape": "stairs", "material": id(9)}})),
            {"op": "DuplicateTree", "targets": [id(6)], "uuids": [id(7)]},
        ]),
        json!([
            create(10, None, json!({"Terrain": {"size": 70}, "Spawn": {}})),
            {"op": "Sculpt", "target": id(10), "brush": "raise", "radius": 3, "strength": 1, "dabs": [[0, 0], [2, 1]]},
            {"op": "Sculpt", "target": id(10), "brush": "smooth", "radius": 2, "strength": 1, "dabs": [[1, 1]]},
            set(10, "Terrain", "size", json!(20)),
        ]),
        json!([
            create(40, None, json!({"Block": {}})),
            {"op": "StyleFaces", "target": id(40), "faces": [0, 2], "material": null, "scale": [2, 2]},
            {"op": "ConvertToSolid", "target": id(40)},
            {"op": "EditSolid", "target": id(40), "version": cube_version(), "edit": "bevel", "edges": [[6, 7]], "vertices": [0], "width": 0.5},
        ]),
        json!({"op": "Lock", "targets": [id(6)]}),
        json!({"op": "Unlock", "targets": [id(6)]}),
        json!([{"op": "DestroyTree", "targets": [id(6), id(7)]}, {"op": "DestroyAssets", "assets": [id(9)]}]),
        json!({"op": "Undo"}),
        json!({"op": "Redo"}),
        json!([
            {"op": "AddComponent", "target": id(2), "component": "PointLight", "fields": {"range": 2}},
            {"op": "RemoveComponent", "target": id(3), "component": "SpotLight"},
        ]),
        json!([{"op": "DestroyEntity", "target": id(1)}, {"op": "DestroyTree", "targets": [id(2)]}]),
        json!({"op": "Restore", "checkpoint": "a", "entities": [id(2)]}),
        json!({"op": "Revert", "revision": 3}),
        json!({"op": "Restore", "checkpoint": "a"}),
    ]
}

/// Those, and the commands that JSON has no form for.
pub fn requests() -> Vec<Vec<Command>> {
    let read = |json| request_from_json(registry(), &json).expect("a sample is valid");
    let mut requests: Vec<_> = json_requests().into_iter().map(read).collect();
    requests.insert(2, assets());
    let name = || "viewer".to_owned();
    requests.push(vec![Command::Revoke { name: name() }]);
    requests.push(vec![invite(&name(), Role::Viewer, 3)]);
    requests.push(vec![Command::InviteFor {
        name: "guest".into(),
        role: Role::Viewer,
        token_hash: token(4).hashed(),
        seconds: 60,
    }]);
    requests.push(vec![Command::ResumeInvites { name: None }]);
    requests.push(vec![Command::DeleteCheckpoint { name: "a".into() }]);
    requests.push(vec![Command::DestroyTreeIfUnchanged {
        targets: Vec::new(),
        digest: [0; 32],
    }]);
    requests.push(vec![level()]);
    requests.push(vec![Command::Undo]);
    requests
}

fn level() -> Command {
    let entity = |number, parent: Option<u8>, component| EntityDetails {
        uuid: uuid(number),
        name: "l".into(),
        parent: parent.map(uuid),
        components: vec![component],
    };
    let asset = |command| match command {
        Command::CreateAsset(asset) => Some(*asset),
        _ => None,
    };
    Command::Load(Box::new(Content {
        assets: assets().into_iter().filter_map(asset).collect(),
        entities: vec![
            entity(8, None, Environment::default().to_data()),
            entity(2, None, Block::default().to_data()),
            entity(1, Some(2), Block::default().to_data()),
        ],
    }))
}

pub fn invite(name: &str, role: Role, number: u8) -> Command {
    Command::Invite {
        name: name.into(),
        role,
        token_hash: token(number).hashed(),
    }
}

fn assets() -> Vec<Command> {
    let blob = |wanted| {
        let mut blobs = Template::Bootstrap.blobs().into_iter();
        let found = blobs.find(|it| BlobInfo::from_header(it) == Ok(wanted));
        BlobHash::of(&found.expect("the template has both kinds"))
    };
    let id = AssetUuid::from_random_bits;
    let material = Material {
        base_color: [0.5; 4],
        alpha_mode: jarvig_protocol::components::AlphaMode::Mask,
        normal_texture: Some(Box::new(TextureBinding::new(id(1)))),
        ..Material::default()
    };
    let contents = [
        AssetContent::Texture {
            blob: blob(BlobInfo::Texture),
            sampler: Sampler::default(),
        },
        AssetContent::Material(material.to_fields()),
        AssetContent::Mesh {
            blob: blob(BlobInfo::Mesh { primitives: 1 }),
            materials: vec![id(2)],
        },
    ];
    let create = |(number, content)| {
        let (file, place) = ("f".into(), "p".into());
        Command::CreateAsset(Box::new(Asset {
            uuid: id(number),
            name: "n".into(),
            folder: String::new(),
            source: Some(AssetSource { file, place }),
            content,
        }))
    };
    let (mesh, material) = (id(3).to_string(), id(2).to_string());
    let drawn = json!({"op": "CreateEntity", "components": {"MeshRenderer": {"mesh": mesh, "materials": [material]}}});
    let drawn = request_from_json(registry(), &drawn).expect("a sample is valid");
    (1..).zip(contents).map(create).chain(drawn).collect()
}

pub fn queries() -> Vec<Query> {
    vec![
        Query::Status,
        Query::History(HistoryFilter::default()),
        Query::History(HistoryFilter {
            entity: Some(uuid(2)),
            author: Some("admin".into()),
            ..HistoryFilter::default()
        }),
        Query::Checkpoints,
        Query::Diff("a".into()),
        Query::Invites,
        Query::Audit,
        Query::Trees(vec![uuid(2)]),
        Query::Existing(vec![uuid(2), uuid(99)]),
        Query::Lineage(uuid(3)),
        Query::Settings,
        Query::Children(vec![uuid(2)]),
        Query::Showing(vec![jarvig_protocol::builtin::SPHERE], 2),
        Query::World,
        Query::Assets,
        Query::Play(Control::Play(PawnPose::default())),
        Query::Play(Control::Pause(true)),
        Query::Play(Control::Stop),
    ]
}

/// That of the solid that a default block converts to.
fn cube_version() -> String {
    let form = Block::default().form();
    format!(
        "{:016x}",
        jarvig_protocol::block::polyhedron(&form).version()
    )
}
