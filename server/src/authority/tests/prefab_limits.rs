//! The limits of prefabs, each just under and just over. The session is used directly, since the
//! fixture would check and store all of this after each request.

use jarvig_protocol::blob::BlobInfo;
use jarvig_protocol::components::{Described, Extras, PointLight};
use jarvig_protocol::json::request_from_json;
use jarvig_protocol::prefab::{Instance, Prefab, Salt};
use jarvig_protocol::{
    Asset, AssetContent, AssetSource, AssetUuid, BlobHash, Command, ComponentData, EntityDetails,
    EntityUuid, ErrorKind, PropertyValue, Refusal, digest, limits, wire,
};
use jarvig_world::{BlobCatalog, EngineSession, Step, Template};
use serde_json::json;

fn session() -> EngineSession {
    let mut session = EngineSession::new([1; 32]);
    session.create(Template::Empty).unwrap();
    session
}

fn run(session: &mut EngineSession, commands: impl Into<Vec<Command>>) -> Result<Step, Refusal> {
    session.execute_authoring(commands.into(), &Vec::new())
}

#[track_caller]
fn assert_over(session: &mut EngineSession, commands: impl Into<Vec<Command>>, cause: &str) {
    let refusal = run(session, commands).map(drop).unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::LimitExceeded, "{refusal}");
    assert!(refusal.message.contains(cause), "{refusal}");
}

fn asset(n: usize) -> AssetUuid {
    AssetUuid::from_random_bits(digest::hash128(0, &n))
}

#[derive(Clone)]
enum Node {
    Plain(Vec<ComponentData>),
    Nested(usize),
}

/// Prefab `n`, which is named for its number, with these under its root.
fn prefab(n: usize, children: impl IntoIterator<Item = Node>) -> Command {
    let root = EntityDetails {
        uuid: Prefab::ROOT,
        name: String::new(),
        parent: None,
        components: Vec::new(),
    };
    let child = |(place, node)| {
        let uuid = EntityUuid::from_random_bits(digest::hash128(1, &(n, place)));
        let nested = |inner| Instance {
            prefab: asset(inner),
            salt: Salt::of(uuid),
            overrides: Vec::new(),
        };
        EntityDetails {
            uuid,
            name: String::new(),
            parent: Some(Prefab::ROOT),
            components: match node {
                Node::Plain(components) => components,
                Node::Nested(inner) => vec![nested(inner).into_data()],
            },
        }
    };
    let nodes = [root]
        .into_iter()
        .chain(children.into_iter().enumerate().map(child));
    let nodes = nodes.collect();
    Command::CreateAsset(Box::new(Asset {
        uuid: asset(n),
        name: format!("P{n}"),
        folder: String::new(),
        source: None,
        content: AssetContent::Prefab(Prefab { nodes }),
    }))
}

fn folders(count: usize) -> Vec<Node> {
    vec![Node::Plain(Vec::new()); count]
}

fn place(n: usize) -> Command {
    Command::PlacePrefab {
        uuid: None,
        prefab: asset(n),
        name: None,
        parent: None,
        pose: Default::default(),
    }
}

/// JSON of this many bytes.
fn text(bytes: usize) -> PropertyValue {
    format!("\"{}\"", "x".repeat(bytes - 2)).into()
}

fn extras(bytes: usize) -> Node {
    Node::Plain(vec![ComponentData {
        type_id: Extras::TYPE,
        fields: vec![(Extras::JSON, text(bytes))],
    }])
}

#[test]
fn prefabs_lie_32_deep_whichever_is_made_first() {
    let level = |n: usize| prefab(n, (n > 1).then(|| Node::Nested(n - 1)));
    let (most, cause) = (
        limits::PREFAB_NESTING,
        "would expand to over 32 levels of prefabs",
    );
    let session = &mut session();
    assert_over(
        session,
        Vec::from_iter((1..=most + 1).rev().map(level)),
        cause,
    );
    run(session, Vec::from_iter((1..=most).rev().map(level))).unwrap();
    assert_eq!(
        run(session, [place(most)]).unwrap().outcome.created.len(),
        most
    );
    assert_over(session, [level(most + 1)], &format!("\"P33\" {cause}"));
}

#[test]
fn a_prefab_expands_to_four_million_entities_which_are_counted_and_not_made() {
    let session = &mut session();
    // Its root, 1999 times 2000, and the rest.
    let large = |n, rest| prefab(n, [vec![Node::Nested(1); 1999], folders(rest)].concat());
    assert_eq!(1 + 1999 * 2000 + 1999, limits::ENTITIES);
    run(session, [prefab(1, folders(1999)), large(2, 1999)]).unwrap();
    assert_over(
        session,
        [large(3, 2000)],
        "\"P3\" would expand to over 4000000 entities",
    );
    assert_over(session, [place(2)], "would hold 4000001 entities");
}

#[test]
fn a_request_is_refused_for_all_that_its_instances_add_up_to_before_any_is_placed() {
    let session = &mut session();
    // The transaction would end at this, with another refusal.
    let bad = Command::RemoveType {
        component: PointLight::TYPE,
    };
    let made = [bad.clone(), prefab(1, folders(1999))];
    assert_over(
        session,
        [&made[..], &vec![place(1); 2000]].concat(),
        "4000000",
    );
    let step = run(session, [prefab(1, folders(1999)), place(1)]).unwrap();
    let target = step.outcome.created[0];
    for command in [place(1), Command::DuplicateEntity { target }] {
        let request = |count| [vec![bad.clone()], vec![command.clone(); count]].concat();
        assert_over(session, request(1999), "would hold 4000001 entities");
        let refusal = run(session, request(1998)).map(drop).unwrap_err();
        assert!(refusal.message.contains("is built in"), "{refusal}");
    }
}

#[test]
fn a_prefab_expands_to_a_gibibyte() {
    let session = &mut session();
    let large = |n, copies| prefab(n, vec![Node::Nested(1); copies]);
    // Each copy takes a little under 1 MiB.
    let mebibyte = prefab(1, vec![extras((128 << 10) - 400); 8]);
    run(session, [mebibyte, large(2, 1024)]).unwrap();
    assert_over(
        session,
        [large(3, 1030)],
        "\"P3\" would expand to over 1024 MiB",
    );
}

#[test]
fn a_prefab_has_48_mebibytes() {
    let large = |last| prefab(1, [vec![extras(200_000); 251], vec![extras(last)]].concat());
    let Command::CreateAsset(probe) = large(100_000) else {
        panic!()
    };
    let last = 100_000 + limits::PREFAB_BYTES - wire::encoded_len(probe.as_prefab().unwrap());
    let session = &mut session();
    assert_over(
        session,
        [large(last + 1)],
        "has 50331649 bytes; the limit is 50331648",
    );
    run(session, [large(last)]).unwrap();
}

#[test]
fn the_overrides_of_an_instance_take_40_mebibytes_and_can_shrink_at_that() {
    // With the 64 bytes that each counts for, 320 of these are the limit.
    const BYTES: usize = (128 << 10) - 64;
    let session = &mut session();
    let step = run(session, [prefab(1, vec![extras(2); 320]), place(1)]).unwrap();
    let parts = &step.outcome.created[1..];
    let set = |target, bytes| Command::SetProperty {
        target,
        component: Extras::TYPE,
        field: Extras::JSON,
        value: text(bytes),
    };
    run(
        session,
        Vec::from_iter(parts.iter().map(|part| set(*part, BYTES))),
    )
    .unwrap();
    assert_over(session, [set(parts[0], BYTES + 1)], "over 40 MiB");
    run(session, [set(parts[0], BYTES - 1)]).unwrap();
}

#[test]
fn twenty_thousand_overrides_are_listed() {
    let (session, most) = (&mut session(), limits::LISTED_OVERRIDES);
    let step = run(session, [prefab(1, folders(most + 1)), place(1)]).unwrap();
    let (root, parts) = step.outcome.created.split_first().unwrap();
    let rename = |&target: &EntityUuid| Command::Rename {
        target,
        name: "mine".into(),
    };
    for parts in [&parts[..most], &parts[most..]] {
        run(session, Vec::from_iter(parts.iter().map(rename))).unwrap();
        let report = session.world().instance_report(*root).unwrap().unwrap();
        assert_eq!(report.overrides.len(), most);
    }
}

struct Textures;

impl BlobCatalog for Textures {
    fn info(&self, _: BlobHash) -> Option<BlobInfo> {
        Some(BlobInfo::Texture)
    }
}

#[test]
fn a_placeholder_is_found_once_however_many_ways_lead_to_it() {
    const LEVELS: usize = 50;
    let session = &mut session();
    let fields = json!([{"name": "what", "type": "asset"}]);
    let define = json!({"op": "DefineType", "name": "Spawner", "fields": fields});
    let define = request_from_json(session.world().types(), &define).unwrap();
    run(session, define).unwrap();
    let info = session
        .world()
        .types()
        .types
        .iter()
        .find(|it| it.name == "Spawner")
        .unwrap();
    let (type_id, field) = (info.id, info.fields[0].id);
    let spawner = |n| {
        vec![ComponentData {
            type_id,
            fields: vec![(field, PropertyValue::Asset(asset(n)))],
        }]
    };
    // Each level has two prefabs, and each of those names both of the level below.
    let level = |n: usize| {
        prefab(
            n,
            [n / 2 * 2 - 2, n / 2 * 2 - 1].map(|it| Node::Plain(spawner(it))),
        )
    };
    let mut commands = vec![prefab(0, []), prefab(1, [])];
    if let Command::CreateAsset(texture) = &mut commands[0] {
        let (file, place) = ("wall.gltf".into(), "textures/0/color".into());
        texture.source = Some(AssetSource { file, place });
        let (blob, sampler) = (BlobHash::of(&[]), Default::default());
        texture.content = AssetContent::Texture { blob, sampler };
    }
    commands.extend((2..=2 * LEVELS).map(level).chain([place(2 * LEVELS)]));
    session.execute_authoring(commands, &Textures).unwrap();
    session.publish(drop);
    let problems = session.view().problems().listed;
    assert!(
        matches!(&problems[..], [one] if one.message.contains("\"P0\": put its image beside wall")),
        "{problems:?}"
    );
}
