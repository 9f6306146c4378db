//! Reading level text.

use jarvig_interchange::{ImportError, parse_level};
use jarvig_protocol::components::registry;
use jarvig_protocol::prefab::Prefab;
use jarvig_protocol::{Content, EntityUuid};
use serde_json::{Value, json};

const LEVEL: &str = include_str!("../data/level-1.json");

fn parse(text: impl AsRef<[u8]>) -> Result<Content, ImportError> {
    parse_level(text.as_ref(), registry())
}

fn edited(edit: impl FnOnce(&mut Value)) -> String {
    let mut level = LEVEL.parse().expect("JSON");
    edit(&mut level);
    format!("{level:#}")
}

/// Reverses every object's keys, and puts uuids and hashes in upper case.
fn respell(value: &mut Value) {
    match value {
        Value::Object(object) => {
            *object = std::mem::take(object).into_iter().rev().collect();
            object.values_mut().for_each(respell);
        }
        Value::Array(items) => items.iter_mut().for_each(respell),
        Value::String(text) if matches!(text.len(), 36 | 64) => text.make_ascii_uppercase(),
        _ => {}
    }
}

#[test]
fn ordinary_variants_read_the_same() {
    let children_first = |level: &mut Value| {
        let entities = level["entities"].as_array_mut().unwrap();
        entities.sort_by_key(|it| it["parent"].is_null());
    };
    let mut expected = parse(LEVEL).unwrap();
    let by_type = |content: &mut Content| {
        (content.entities.iter_mut()).for_each(|it| it.components.sort_by_key(|data| data.type_id));
    };
    by_type(&mut expected);
    assert!(expected.entities.iter().any(|it| it.parent.is_some()));
    let marked = format!("\u{feff}{}", LEVEL.replace('\n', "\r\n"));
    for variant in [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.clone().into_bytes(),
        edited(respell).into_bytes(),
        edited(children_first).into_bytes(),
    ] {
        let mut read = parse(variant).unwrap();
        by_type(&mut read);
        assert_eq!(read, expected);
    }
}

#[test]
fn a_refusal_names_the_line_or_the_entity() {
    let line_of = |text: &str| 1 + LEVEL.lines().position(|it| it.contains(text)).unwrap();
    let lamp = line_of("\"PointLight\"");
    let at_lamp =
        |text: &str| LEVEL.replacen("      \"PointLight\"", &format!("{text}\"PointLight\""), 1);
    let last = |edit: fn(&mut Value)| {
        edited(|it| edit(it["entities"].as_array_mut().unwrap().last_mut().unwrap()))
    };
    for (text, cause) in [
        (String::new(), "it is empty".to_owned()),
        ("{\0}\0".into(), "UTF-16 with no byte order mark".into()),
        (json!({"asset": {}}).to_string(), "not level text".into()),
        (
            json!({"entities": 7, "format": "jarvig-level", "version": 3}).to_string(),
            "version 3".into(),
        ),
        (LEVEL[..LEVEL.len() / 2].into(), "not valid JSON".into()),
        (
            at_lamp("<<<<<<< HEAD\n"),
            format!("line {lamp}: a merge conflict"),
        ),
        (
            at_lamp("\"Transform\": {}, "),
            format!("line {lamp}: \"Transform\" is given twice"),
        ),
        (
            at_lamp("\"RigidBody\": {}, "),
            "entity \"Blue Point Light\"".into(),
        ),
        (
            last(|it| it["parent"] = it["uuid"].clone()),
            "is its own ancestor".into(),
        ),
        (
            last(|it| it["parent"] = "6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e5f".into()),
            "is not in the level".into(),
        ),
        (
            last(|it| it["parnet"] = Value::Null),
            "unknown field `parnet`".into(),
        ),
        (
            last(|it| it["uuid"] = "00000000-0000-0000-0000-000000000000".into()),
            "version is 0".into(),
        ),
        (
            edited(|it| it["entities"][1] = it["entities"][0].clone()),
            "in the level twice".into(),
        ),
        (
            edited(|it| it["assets"][0]["texture"]["blob"] = "../../secret".into()),
            "is not a hash".into(),
        ),
    ] {
        let message = parse(text).unwrap_err().to_string();
        assert!(message.contains(&cause), "{message:?} lacks {cause:?}");
    }
    let message = parse(b"{\n\"name\": \"\xe9\"}").unwrap_err().to_string();
    assert!(message.starts_with("line 2: it is not UTF-8"), "{message}");
}

/// So many instances of a prefab, whose root has a child with each of these sets of components.
fn instances(count: usize, children: &[Value]) -> String {
    let (prefab, root) = (EntityUuid::random().to_string(), Prefab::ROOT.to_string());
    let mut nodes = json!({&root: {}});
    for components in children {
        nodes[EntityUuid::random().to_string()] = json!({"parent": root, "components": components});
    }
    let instance = |_| json!({"uuid": EntityUuid::random().to_string(), "components": {"Prefab": {"asset": prefab}}});
    let entities: Value = (0..count).map(instance).collect();
    let assets = json!([{"prefab": nodes, "uuid": prefab}]);
    json!({"format": "jarvig-level", "version": 2, "assets": assets, "entities": entities})
        .to_string()
}

#[test]
fn instances_that_would_take_too_much_memory_are_refused_before_they_are_expanded() {
    let heavy = vec![json!({"Extras": {"json": "x".repeat(250_000)}}); 4];
    assert_eq!(parse(instances(3, &heavy)).unwrap().entities.len(), 15);
    let refusal = parse(instances(2200, &heavy)).unwrap_err().to_string();
    assert!(refusal.contains("expand to over 2048 MiB"), "{refusal}");
}

#[test]
fn a_prefabs_nodes_are_checked_as_entities_are() {
    let (text, root) = (instances(1, &[json!({"Tags": {}})]), Prefab::ROOT);
    let twice = format!("\"{root}\":{{}},");
    for (old, new, cause) in [
        (
            "\"Tags\":{}",
            "\"Tags\":{},\"Tags\":{}",
            "\"Tags\" is given twice",
        ),
        (&twice, &twice.repeat(2), "is given twice"),
        ("\"parent\"", "\"parnet\"", "unknown field `parnet`"),
        (
            "\"prefab\":",
            "\"prefab\":{},\"prefab\":",
            "duplicate field `prefab`",
        ),
    ] {
        let message = parse(text.replacen(old, new, 1)).unwrap_err().to_string();
        assert!(
            message.starts_with("line 1: ") && message.contains(cause),
            "{message}"
        );
    }
}
