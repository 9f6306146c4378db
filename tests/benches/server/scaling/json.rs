//! Commands as `jarvig do` takes them.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use jarvig_protocol::components::{Described, Material, registry};
use jarvig_protocol::json::{definition_to_json, value_to_json};
use jarvig_protocol::terrain::Brush;
use jarvig_protocol::{Command, FieldId, Fields, TypeId, TypeRegistry};
use serde_json::{Map, Value, json};

use super::level::door;

static TYPES: LazyLock<TypeRegistry> = LazyLock::new(|| registry().with_custom([door("int")]));

pub fn command_to_json(command: &Command) -> Result<Value> {
    Ok(match command {
        Command::CreateEntity {
            uuid,
            name,
            parent,
            components,
        } => {
            let components = components.iter();
            let components = components.map(|it| {
                Ok((
                    type_name(it.type_id)?.into(),
                    object(it.type_id, &it.fields)?,
                ))
            });
            let components: Map<_, _> = components.collect::<Result<_>>()?;
            json!({"op": "CreateEntity", "uuid": uuid.map(text), "name": name, "parent": parent.map(text), "components": components})
        }
        Command::DuplicateEntity { target } => {
            json!({"op": "DuplicateEntity", "target": text(target)})
        }
        Command::DestroyEntity { target } => json!({"op": "DestroyEntity", "target": text(target)}),
        Command::DuplicateTree { targets } => {
            json!({"op": "DuplicateTree", "targets": list(targets)})
        }
        Command::DuplicateTreeAs { pairs } => {
            let (targets, uuids): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
            json!({"op": "DuplicateTree", "targets": list(&targets), "uuids": list(&uuids)})
        }
        Command::DestroyTree { targets } => json!({"op": "DestroyTree", "targets": list(targets)}),
        Command::Rename { target, name } => {
            json!({"op": "Rename", "target": text(target), "name": name})
        }
        Command::Reparent {
            target,
            parent,
            before,
        } => {
            json!({"op": "Reparent", "target": text(target), "parent": parent.map(text), "before": before.map(text)})
        }
        Command::AddComponent {
            target,
            component,
            fields,
        } => {
            json!({"op": "AddComponent", "target": text(target), "component": type_name(*component)?, "fields": object(*component, fields)?})
        }
        Command::RemoveComponent { target, component } => {
            json!({"op": "RemoveComponent", "target": text(target), "component": type_name(*component)?})
        }
        Command::SetProperty {
            target,
            component,
            field,
            value,
        } => {
            json!({"op": "SetProperty", "target": text(target), "component": type_name(*component)?, "field": field_name(*component, *field)?, "value": value_to_json(value)})
        }
        Command::RecaptureProbe { target } => {
            json!({"op": "RecaptureProbe", "target": text(target)})
        }
        Command::Sculpt { target, stroke } => {
            let brush = Brush::ALL.into_iter().find(|it| it.0 == stroke.brush);
            json!({"op": "Sculpt", "target": text(target), "brush": brush.map(|it| it.1), "radius": stroke.radius, "strength": stroke.strength, "dabs": stroke.dabs})
        }
        Command::CreateAsset(asset) => {
            json!({"op": "CreateMaterial", "uuid": text(asset.uuid), "name": asset.name})
        }
        Command::SetMaterialProperty {
            material,
            field,
            value,
        } => {
            json!({"op": "SetMaterialProperty", "material": text(material), "field": field_name(Material::TYPE, *field)?, "value": value_to_json(value)})
        }
        Command::RenameAsset { asset, name } => {
            json!({"op": "RenameAsset", "asset": text(asset), "name": name})
        }
        Command::DestroyAssets { assets } => json!({"op": "DestroyAssets", "assets": list(assets)}),
        Command::DefineType { new, .. } => {
            let mut request = definition_to_json(new);
            request["op"] = "DefineType".into();
            request
        }
        Command::CreatePrefab { uuid, name, from } => {
            json!({"op": "CreatePrefab", "uuid": uuid.map(text), "name": name, "from": text(from)})
        }
        Command::PlacePrefab { uuid, prefab, .. } => {
            json!({"op": "PlacePrefab", "uuid": uuid.map(text), "prefab": text(prefab)})
        }
        Command::ApplyOverrides(chosen) => {
            json!({"op": "ApplyOverrides", "target": text(chosen.target)})
        }
        Command::RevertOverrides(chosen) => {
            json!({"op": "RevertOverrides", "target": text(chosen.target)})
        }
        Command::UnpackPrefab { target } => json!({"op": "UnpackPrefab", "target": text(target)}),
        Command::Lock { targets, locked } => {
            json!({"op": if *locked { "Lock" } else { "Unlock" }, "targets": list(targets)})
        }
        Command::Undo => json!({"op": "Undo"}),
        Command::Redo => json!({"op": "Redo"}),
        Command::Revert { revision } => json!({"op": "Revert", "revision": revision}),
        Command::Checkpoint { name } => json!({"op": "Checkpoint", "name": name}),
        Command::DeleteCheckpoint { name } => json!({"op": "DeleteCheckpoint", "name": name}),
        Command::Restore {
            checkpoint,
            entities,
        } => {
            let entities = (!entities.is_empty()).then(|| list(entities));
            json!({"op": "Restore", "checkpoint": checkpoint, "entities": entities})
        }
        other => bail!("`jarvig do` has no op for {other:?}"),
    })
}

fn text(id: impl ToString) -> String {
    id.to_string()
}

fn list(ids: &[impl ToString]) -> Value {
    ids.iter().map(ToString::to_string).collect()
}

fn type_name(component: TypeId) -> Result<&'static str> {
    Ok(&TYPES.get(component).context("a known type")?.name)
}

fn field_name(component: TypeId, field: FieldId) -> Result<&'static str> {
    let info = TYPES.get(component).and_then(|it| it.field(field));
    Ok(&info.context("a known field")?.name)
}

fn object(component: TypeId, fields: &Fields) -> Result<Value> {
    let entry =
        |(field, value): &(FieldId, _)| Ok((field_name(component, *field)?, value_to_json(value)));
    fields.iter().map(entry).collect()
}
