//! The commands for prefabs, and instances with their overrides, as JSON.

use serde_json::{Value, json};

use super::{Keys, component_type, field, field_named, id, object, text, value_to_json};
use crate::ErrorKind::InvalidValue;
use crate::components::{Described, Transform};
use crate::prefab::{Instance, InstanceReport, Override, OverrideKey, Overrides, Property, Salt};
use crate::{Command, EntityUuid, PropertyValue, Refusal, TypeRegistry};

pub(super) const OPS: [&str; 7] = [
    "CreatePrefab",
    "PlacePrefab",
    "ApplyOverrides",
    "RevertOverrides",
    "UnpackPrefab",
    "SwapPrefab",
    "EditPrefab",
];

pub(super) fn command(types: &TypeRegistry, keys: &mut Keys<'_, '_>) -> Result<Command, Refusal> {
    Ok(match keys.op {
        "CreatePrefab" => Command::CreatePrefab {
            uuid: keys.optional("uuid", id)?,
            name: keys.optional("name", text)?.unwrap_or_default().into(),
            from: keys.required("from", id)?,
        },
        "PlacePrefab" => {
            let mut pose = Vec::new();
            for name in ["position", "rotation", "scale"] {
                let read = |given| field("the new instance", Transform::info(), name, given);
                pose.extend(keys.optional(name, Ok)?.map(read).transpose()?);
            }
            Command::PlacePrefab {
                uuid: keys.optional("uuid", id)?,
                prefab: keys.required("prefab", id)?,
                name: keys.optional("name", text)?.map(Box::from),
                parent: keys.optional("parent", id)?,
                pose: pose.into(),
            }
        }
        "ApplyOverrides" => Command::ApplyOverrides(overrides(types, keys)?),
        "RevertOverrides" => Command::RevertOverrides(overrides(types, keys)?),
        "UnpackPrefab" => Command::UnpackPrefab {
            target: keys.target()?,
        },
        "SwapPrefab" => Command::SwapPrefab {
            target: keys.target()?,
            prefab: keys.required("prefab", id)?,
        },
        _ => Command::EditPrefab {
            target: keys.target()?,
        },
    })
}

fn overrides(types: &TypeRegistry, keys: &mut Keys<'_, '_>) -> Result<Overrides, Refusal> {
    let target = keys.target()?;
    Ok(Overrides {
        target,
        part: keys.optional("part", id)?,
        property: property(types, &target.to_string(), keys)?,
    })
}

/// From the keys `kind`, `component` and `field`. The last two need no `kind`.
fn property(
    types: &TypeRegistry,
    owner: &str,
    keys: &mut Keys<'_, '_>,
) -> Result<Option<Property>, Refusal> {
    let (kind, component) = (
        keys.optional("kind", text)?,
        keys.optional("component", text)?,
    );
    let info = component
        .map(|name| component_type(types, owner, name))
        .transpose()?;
    Ok(Some(match (kind, info, keys.optional("field", text)?) {
        (None, None, None) => return Ok(None),
        (Some("removed"), None, None) => Property::Removed,
        (Some("parent"), None, None) => Property::Parent,
        (Some("name"), None, None) => Property::Name,
        (None | Some("component"), Some(info), None) => Property::Component(info.id),
        (None | Some("field"), Some(info), Some(name)) => {
            Property::Field(info.id, field_named(owner, info, name)?.id)
        }
        _ => {
            return Err(InvalidValue.because(format!(
                "{owner}: an override is of the kind removed, parent or name, or names a component and perhaps its field"
            )));
        }
    }))
}

/// The keys that say what an override is about, and its value unless it has none.
fn override_to_json(
    types: &TypeRegistry,
    mut object: Value,
    property: Property,
    value: &PropertyValue,
) -> Value {
    object["kind"] = match property {
        Property::Removed => "removed",
        Property::Parent => "parent",
        Property::Name => "name",
        Property::Component(_) => "component",
        Property::Field(..) => "field",
    }
    .into();
    if let Some(id) = property.component() {
        object["component"] = types.name_of(id).into();
    }
    if let Property::Field(id, field) = property {
        object["field"] = types.name_of_field(id, field).into();
    }
    if property != Property::Removed && *value != PropertyValue::Unset {
        object["value"] = value_to_json(value);
    }
    object
}

/// What `show` prints under `prefab`.
pub fn instance_report_to_json(types: &TypeRegistry, report: &InstanceReport) -> Value {
    let overrides = report.overrides.iter().map(|found| {
        let head = json!({"part": found.part.to_string()});
        let mut object = override_to_json(types, head, found.property, &found.value);
        object["orphaned"] = found.is_orphaned.into();
        object
    });
    let added = (report.added.iter())
        .map(|child| json!({"part": child.to_string(), "kind": "added", "orphaned": false}));
    json!({
        "asset": report.prefab.to_string(),
        "root": report.root.to_string(),
        "overrides": overrides.chain(added).collect::<Value>(),
    })
}

/// An instance as level text holds it.
pub fn instance_to_json(types: &TypeRegistry, root: EntityUuid, instance: &Instance) -> Value {
    let mut object = json!({"asset": instance.prefab.to_string()});
    if instance.salt != Salt::of(root) {
        object["salt"] = instance.salt.0.to_string().into();
    }
    let write = |Override { key, value }: &Override| {
        override_to_json(
            types,
            json!({"source": key.source.to_string()}),
            key.property,
            value,
        )
    };
    object["overrides"] = instance.overrides.iter().map(write).collect();
    object
}

/// The reverse. `owner` is what an error calls the root.
pub fn instance_from_json(
    types: &TypeRegistry,
    (root, owner): (EntityUuid, &str),
    given: &Value,
) -> Result<Instance, Refusal> {
    let op = format!("the Prefab of {owner}");
    let keys = |given| {
        let object =
            object(given).map_err(|cause| InvalidValue.because(format!("{op}: {cause}")))?;
        Ok::<_, Refusal>(Keys {
            object,
            op: &op,
            known: vec!["op"],
        })
    };
    let read = |given| {
        let mut keys = keys(given)?;
        let (source, property) = (
            keys.required("source", id)?,
            property(types, owner, &mut keys)?,
        );
        let property = property
            .ok_or_else(|| InvalidValue.because(format!("{op}: an override needs \"kind\"")))?;
        let value = match property {
            Property::Removed => PropertyValue::Null,
            Property::Parent => PropertyValue::Entity(keys.required("value", id)?),
            Property::Name => keys.required("value", text)?.to_owned().into(),
            Property::Component(_) => keys
                .required("value", |given| {
                    given
                        .as_bool()
                        .ok_or_else(|| "expected true or false".into())
                })?
                .into(),
            Property::Field(id, field_id) => match (keys.value(), types.get(id)) {
                (Ok(given), Some(info)) => {
                    field(owner, info, types.name_of_field(id, field_id), given)?.1
                }
                _ => PropertyValue::Unset,
            },
        };
        keys.finish().map(|()| Override {
            key: OverrideKey { source, property },
            value,
        })
    };
    let mut keys = keys(given)?;
    let listed = keys.optional("overrides", |list| {
        list.as_array().ok_or_else(|| "expected a list".into())
    })?;
    let mut instance = Instance {
        prefab: keys.required("asset", id)?,
        salt: keys.optional("salt", id)?.map_or(Salt::of(root), Salt),
        overrides: listed
            .into_iter()
            .flatten()
            .map(read)
            .collect::<Result<_, Refusal>>()?,
    };
    instance.overrides.sort_by_key(|found| found.key);
    if let Some(pair) = instance
        .overrides
        .windows(2)
        .find(|pair| pair[0].key == pair[1].key)
    {
        return Err(InvalidValue.because(format!(
            "{op}: an override of {} is given twice",
            pair[0].key.source
        )));
    }
    keys.finish().map(|()| instance)
}
