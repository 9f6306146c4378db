//! Commands and values as JSON: a view of whichever [`TypeRegistry`] the server sent.

mod definitions;
pub mod first_release;
mod identity;
mod play;
mod prefab;
mod solid;
mod terrain;
mod types;

use std::borrow::Cow;
use std::str::FromStr;

use serde_json::{Map, Value, json};

pub use self::definitions::{define_types, definitions_from_json};
pub use self::identity::{fresh_field_id, fresh_type_id};
pub use self::play::{PlayRequest, play_request_from_json};
pub use self::prefab::{instance_from_json, instance_report_to_json, instance_to_json};
use self::solid::pair;
pub use self::types::{definition_to_json, types_to_json};
use crate::ErrorKind::{InvalidValue, Unsupported};
use crate::components::{Described, Material};
use crate::text::excerpt;
use crate::{
    Asset, AssetContent, AssetUuid, Command, ComponentData, EntityUuid, FieldId, FieldInfo,
    FieldKind, Fields, IdError, PropertyValue, Refusal, TextureBinding, TypeId, TypeInfo,
    TypeRegistry,
};

/// The commands of a request: an object is one command, and an array is several. This checks
/// names and shapes; ranges and everything else are for the server.
pub fn request_from_json(types: &TypeRegistry, request: &Value) -> Result<Vec<Command>, Refusal> {
    let Value::Array(given) = request else {
        return Ok(vec![command(types, request)?]);
    };
    // Later commands may use the types that earlier ones define.
    let (mut types, mut commands) = (Cow::Borrowed(types), Vec::with_capacity(given.len()));
    for given in given {
        let command = command(&types, given)?;
        match &command {
            Command::DefineType { new, .. } => types.to_mut().insert((**new).clone()),
            Command::RemoveType { component } => types.to_mut().remove(*component),
            _ => {}
        }
        commands.push(command);
    }
    Ok(commands)
}

fn command(types: &TypeRegistry, command: &Value) -> Result<Command, Refusal> {
    let Value::Object(object) = command else {
        return Err(InvalidValue.because("a command is an object with an \"op\""));
    };
    let mut keys = Keys {
        object,
        op: "a command",
        known: Vec::new(),
    };
    keys.op = keys.required("op", text)?;
    let command = match keys.op {
        "CreateEntity" => create_entity(types, &mut keys)?,
        "DuplicateEntity" => Command::DuplicateEntity {
            target: keys.target()?,
        },
        "DestroyEntity" => Command::DestroyEntity {
            target: keys.target()?,
        },
        "DuplicateTree" => match (keys.targets()?, keys.optional("uuids", ids)?) {
            (targets, None) => Command::DuplicateTree { targets },
            (targets, Some(uuids)) if uuids.len() == targets.len() => Command::DuplicateTreeAs {
                pairs: targets.into_iter().zip(uuids).collect(),
            },
            _ => return Err(InvalidValue.because("DuplicateTree takes one uuid for each target")),
        },
        "DestroyTree" => Command::DestroyTree {
            targets: keys.targets()?,
        },
        "Rename" => Command::Rename {
            target: keys.target()?,
            name: keys.required("name", text)?.to_owned(),
        },
        "Reparent" => Command::Reparent {
            target: keys.target()?,
            parent: keys.optional("parent", id)?,
            before: keys.optional("before", id)?,
        },
        "AddComponent" => {
            let (target, info) = keys.component(types)?;
            let given = keys.optional("fields", Ok)?.unwrap_or(&Value::Null);
            Command::AddComponent {
                target,
                component: info.id,
                fields: fields(&target.to_string(), info, given)?,
            }
        }
        "RemoveComponent" => {
            let (target, info) = keys.component(types)?;
            Command::RemoveComponent {
                target,
                component: info.id,
            }
        }
        "SetProperty" => {
            let (target, info) = keys.component(types)?;
            let (name, given) = (keys.required("field", text)?, keys.value()?);
            let (field, value) = field(&target.to_string(), info, name, given)?;
            Command::SetProperty {
                target,
                component: info.id,
                field,
                value,
            }
        }
        "ResetProperty" => {
            let (target, info) = keys.component(types)?;
            let name = keys.required("field", text)?;
            Command::SetProperty {
                target,
                component: info.id,
                field: field_named(&target.to_string(), info, name)?.id,
                value: PropertyValue::Unset,
            }
        }
        "DefineType" => return definitions::define_type(types, object),
        "RemoveType" => definitions::remove_type(types, keys.required("name", text)?)?,
        "RecaptureProbe" => Command::RecaptureProbe {
            target: keys.target()?,
        },
        "Sculpt" => terrain::sculpt(&mut keys)?,
        "Paint" => terrain::paint(&mut keys)?,
        "Hollow" => Command::Hollow {
            target: keys.target()?,
            thickness: keys.optional("thickness", number)?.unwrap_or(0.25),
        },
        "ConvertToSolid" => Command::ConvertToSolid {
            target: keys.target()?,
        },
        "EditSolid" => solid::edit_solid(&mut keys)?,
        "StyleFaces" => solid::style_faces(&mut keys)?,
        "Lock" | "Unlock" => Command::Lock {
            targets: keys.targets()?,
            locked: keys.op == "Lock",
        },
        "CreateMaterial" => {
            let name = keys.optional("name", text)?.unwrap_or_default();
            let owner = format!("the new material \"{}\"", excerpt(name));
            let given = keys.optional("fields", Ok)?.unwrap_or(&Value::Null);
            Command::CreateAsset(Box::new(Asset {
                uuid: keys.required("uuid", id)?,
                name: name.into(),
                folder: keys.optional("folder", text)?.unwrap_or_default().into(),
                source: None,
                content: AssetContent::Material(material_from_json(types, &owner, given)?),
            }))
        }
        "SetMaterialProperty" => {
            let material: AssetUuid = keys.required("material", id)?;
            let name = keys.required("field", text)?;
            let given = keys.value()?;
            let (field, value) = field(&material.to_string(), material_type(types)?, name, given)?;
            Command::SetMaterialProperty {
                material,
                field,
                value,
            }
        }
        "RenameAsset" => Command::RenameAsset {
            asset: keys.required("asset", id)?,
            name: keys.required("name", text)?.to_owned(),
        },
        "MoveAssets" => Command::MoveAssets {
            assets: keys.required("assets", ids)?,
            folder: keys.required("folder", text)?.to_owned(),
        },
        "RenameFolder" => Command::RenameFolder {
            from: keys.required("from", text)?.to_owned(),
            to: keys.required("to", text)?.to_owned(),
        },
        "DestroyAssets" => Command::DestroyAssets {
            assets: keys.required("assets", ids)?,
        },
        "DefineLayer" => Command::DefineLayer {
            name: keys.required("name", text)?.into(),
            renamed_from: keys.optional("renamed_from", text)?.map(Box::from),
            locked: keys.optional("locked", boolean)?,
            exported: keys.optional("exported", boolean)?,
        },
        "RemoveLayer" => Command::RemoveLayer {
            name: keys.required("name", text)?.into(),
        },
        "SetLayer" => Command::SetLayer {
            target: keys.target()?,
            layer: keys.optional("layer", text)?.map(Box::from),
        },
        "Undo" => Command::Undo,
        "Redo" => Command::Redo,
        "Revert" => Command::Revert {
            revision: keys.required("revision", |given| {
                let revision = whole_number(given).and_then(|number| number.try_into().ok());
                revision.ok_or_else(|| "expected a whole number that is not negative".into())
            })?,
        },
        "Checkpoint" => Command::Checkpoint {
            name: keys.required("name", text)?.to_owned(),
        },
        "DeleteCheckpoint" => Command::DeleteCheckpoint {
            name: keys.required("name", text)?.to_owned(),
        },
        "Restore" => Command::Restore {
            checkpoint: keys.required("checkpoint", text)?.to_owned(),
            entities: (keys.optional("entities", |list| match ids(list)? {
                none if none.is_empty() => Err("leave it out to restore the whole world".into()),
                some => Ok(some),
            })?)
            .unwrap_or_default(),
        },
        op if prefab::OPS.contains(&op) => prefab::command(types, &mut keys)?,
        op if play::OPS.contains(&op) => {
            return Err(InvalidValue.because(format!("{op} needs a request of its own")));
        }
        op => return Err(InvalidValue.because(format!("\"{}\" is not an op", excerpt(op)))),
    };
    keys.finish()?;
    Ok(command)
}

fn create_entity(types: &TypeRegistry, keys: &mut Keys<'_, '_>) -> Result<Command, Refusal> {
    let name = keys.optional("name", text)?.unwrap_or_default();
    let owner = format!("the new entity \"{}\"", excerpt(name));
    let given = keys.optional("components", object)?;
    let components = given.map(|given| components_from_json(types, &owner, given));
    Ok(Command::CreateEntity {
        components: components.transpose()?.unwrap_or_default(),
        uuid: keys.optional("uuid", id)?,
        name: name.to_owned(),
        parent: keys.optional("parent", id)?,
    })
}

/// Components by name, each an object of fields. `owner` is what an error calls their entity.
pub fn components_from_json(
    types: &TypeRegistry,
    owner: &str,
    given: &Map<String, Value>,
) -> Result<Vec<ComponentData>, Refusal> {
    let component = |(name, given): (&String, _)| {
        let info = component_type(types, owner, name)?;
        let (type_id, fields) = (info.id, fields(owner, info, given)?);
        Ok(ComponentData { type_id, fields })
    };
    given.iter().map(component).collect()
}

/// A material's object of fields. `owner` is what an error calls the material.
pub fn material_from_json(
    types: &TypeRegistry,
    owner: &str,
    given: &Value,
) -> Result<Fields, Refusal> {
    fields(owner, material_type(types)?, given)
}

fn material_type(types: &TypeRegistry) -> Result<&TypeInfo, Refusal> {
    (types.get(Material::TYPE)).ok_or_else(|| Unsupported.because("the server has no materials"))
}

/// A command's object. It remembers which keys were asked for, so that a misspelt one is an
/// error instead of a silent default.
struct Keys<'a, 'o> {
    object: &'a Map<String, Value>,
    op: &'o str,
    known: Vec<&'static str>,
}

impl<'a> Keys<'a, '_> {
    fn optional<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&'a Value) -> Result<T, String>,
    ) -> Result<Option<T>, Refusal> {
        self.known.push(key);
        let value = self.object.get(key).filter(|value| !value.is_null());
        (value.map(read).transpose())
            .map_err(|cause| InvalidValue.because(format!("\"{key}\" of {}: {cause}", self.op)))
    }

    fn required<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&'a Value) -> Result<T, String>,
    ) -> Result<T, Refusal> {
        let value = self.optional(key, read)?;
        value.ok_or_else(|| InvalidValue.because(format!("{} needs \"{key}\"", self.op)))
    }

    /// Here null is a value: no texture, asset or entity.
    fn value(&mut self) -> Result<&'a Value, Refusal> {
        self.known.push("value");
        let absent = || InvalidValue.because(format!("{} needs \"value\"", self.op));
        self.object.get("value").ok_or_else(absent)
    }

    fn target(&mut self) -> Result<EntityUuid, Refusal> {
        self.required("target", id)
    }

    fn targets(&mut self) -> Result<Vec<EntityUuid>, Refusal> {
        self.required("targets", ids)
    }

    fn component<'t>(
        &mut self,
        types: &'t TypeRegistry,
    ) -> Result<(EntityUuid, &'t TypeInfo), Refusal> {
        let (target, name) = (self.target()?, self.required("component", text)?);
        Ok((target, component_type(types, &target.to_string(), name)?))
    }

    fn finish(self) -> Result<(), Refusal> {
        match self
            .object
            .keys()
            .find(|key| !self.known.contains(&key.as_str()))
        {
            None => Ok(()),
            Some(key) => Err(InvalidValue.because(format!(
                "{} has no \"{}\": it takes {}",
                self.op,
                excerpt(key),
                match &self.known[1..] {
                    [] => "no other key".into(),
                    keys => keys.join(", "),
                }
            ))),
        }
    }
}

fn text(value: &Value) -> Result<&str, String> {
    value.as_str().ok_or_else(|| "expected a string".into())
}

fn boolean(value: &Value) -> Result<bool, String> {
    (value.as_bool()).ok_or_else(|| "expected true or false".into())
}

fn number(value: &Value) -> Result<f64, String> {
    value.as_f64().ok_or_else(|| "expected a number".into())
}

fn object(value: &Value) -> Result<&Map<String, Value>, String> {
    value.as_object().ok_or_else(|| "expected an object".into())
}

fn id<T: FromStr<Err = IdError>>(value: &Value) -> Result<T, String> {
    let text = value.as_str().ok_or("expected a uuid in a string")?;
    text.parse().map_err(|error: IdError| error.to_string())
}

fn ids<T: FromStr<Err = IdError>>(list: &Value) -> Result<Vec<T>, String> {
    let list = list.as_array().ok_or("expected a list of uuids")?;
    list.iter().map(id).collect()
}

fn component_type<'t>(
    types: &'t TypeRegistry,
    owner: &str,
    name: &str,
) -> Result<&'t TypeInfo, Refusal> {
    if let Some(info) = types.named(name).filter(|info| info.is_component) {
        return Ok(info);
    }
    let cause = if types.reserved.iter().any(|reserved| reserved == name) {
        format!("{name} is a reserved name, and not a component yet")
    } else {
        let known = types.types.iter().filter(|info| info.is_component);
        let mut known: Vec<&str> = known.map(|info| info.name.as_str()).take(41).collect();
        known
            .get_mut(40)
            .into_iter()
            .for_each(|last| *last = "and more");
        format!(
            "\"{}\" is not a component: those are {}",
            excerpt(name),
            known.join(", ")
        )
    };
    Err(Unsupported.because(format!("{owner}: {cause}")))
}

fn fields(owner: &str, info: &TypeInfo, given: &Value) -> Result<Fields, Refusal> {
    match given {
        Value::Null => Ok(Fields::new()),
        Value::Object(given) => (given.iter())
            .map(|(name, value)| field(owner, info, name, value))
            .collect(),
        _ => Err(InvalidValue.because(format!("{owner}: {} takes an object of fields", info.name))),
    }
}

fn field(
    owner: &str,
    info: &TypeInfo,
    name: &str,
    given: &Value,
) -> Result<(FieldId, PropertyValue), Refusal> {
    let field = field_named(owner, info, name)?;
    let value = value_from_json(&field.kind, given);
    Ok((
        field.id,
        value.map_err(|cause| bad_field(owner, info, name, &cause))?,
    ))
}

fn field_named<'t>(owner: &str, info: &'t TypeInfo, name: &str) -> Result<&'t FieldInfo, Refusal> {
    info.field_named(name).ok_or_else(|| {
        let known: Vec<&str> = info.fields.iter().map(|field| &*field.name).collect();
        let cause = match &known[..] {
            [] => "it has no fields".into(),
            _ => format!("no such field: those are {}", known.join(", ")),
        };
        bad_field(owner, info, name, &cause)
    })
}

fn bad_field(owner: &str, info: &TypeInfo, name: &str, cause: &str) -> Refusal {
    InvalidValue.because(format!(
        "{}.{} of {owner}: {cause}",
        info.name,
        excerpt(name)
    ))
}

fn value_from_json(kind: &FieldKind, given: &Value) -> Result<PropertyValue, String> {
    use FieldKind as K;
    let value = match (kind, given) {
        (K::Bool, _) => given.as_bool().map(Into::into),
        (K::Int { .. } | K::IntChoice(_), _) => whole_number(given).map(Into::into),
        (K::Float { .. }, _) => given.as_f64().map(Into::into),
        (K::Vector { .. } | K::Scale | K::Color { .. }, _) => numbers::<3>(given).map(Into::into),
        (K::Rotation | K::ColorAlpha, _) => numbers::<4>(given).map(Into::into),
        (K::Choice(_) | K::Text, Value::String(word)) => Some(word.clone().into()),
        (K::List(kind), Value::Array(items)) => {
            let read = |(number, item)| {
                value_from_json(kind, item).map_err(|cause| format!("item {number}: {cause}"))
            };
            let items: Result<_, _> = (1..).zip(items).map(read).collect();
            Some(PropertyValue::List(items?))
        }
        (K::Asset(_) | K::OptionalAsset(_), Value::String(_)) => {
            Some(id::<AssetUuid>(given)?.into())
        }
        (K::Entity, Value::String(_)) => Some(id::<EntityUuid>(given)?.into()),
        (K::Entity | K::OptionalAsset(_), Value::Null) => Some(PropertyValue::Null),
        (K::Assets(_), Value::Array(list)) => {
            let entry = |value: &Value| (!value.is_null()).then(|| id(value)).transpose();
            Some(PropertyValue::Assets(
                list.iter().map(entry).collect::<Result<_, _>>()?,
            ))
        }
        (K::Heights, Value::Object(tiles)) => Some(terrain::heights_from_json(tiles)?.into()),
        (K::Polyhedron, Value::Object(shape)) => Some(solid::polyhedron_from_json(shape)?.into()),
        (K::Faces, Value::Array(styles)) => Some(solid::styles_from_json(styles)?.into()),
        (K::Texture, Value::Null) => Some(PropertyValue::Texture(None)),
        (K::Texture, Value::String(_)) => {
            Some(Some(Box::new(TextureBinding::new(id(given)?))).into())
        }
        (K::Texture, Value::Object(object)) => Some(
            Some(Box::new(
                binding(object).map_err(|refusal| refusal.message)?,
            ))
            .into(),
        ),
        (
            K::Choice(_)
            | K::Text
            | K::List(_)
            | K::Asset(_)
            | K::Assets(_)
            | K::Heights
            | K::Texture
            | K::Polyhedron
            | K::Faces
            | K::Entity
            | K::OptionalAsset(_)
            | K::Unknown,
            _,
        ) => None,
    };
    value.ok_or_else(|| {
        format!(
            "expected {}, not {}",
            kind.expected(),
            excerpt(&given.to_string())
        )
    })
}

fn binding(object: &Map<String, Value>) -> Result<TextureBinding, Refusal> {
    let (op, known) = ("a texture binding", vec!["op"]);
    let mut keys = Keys { object, op, known };
    let plain = TextureBinding::new(keys.required("texture", id)?);
    let set = |given| {
        let set = whole_number(given).and_then(|number| number.try_into().ok());
        set.ok_or_else(|| format!("expected 0 to {}", crate::limits::VERTEX_SETS - 1))
    };
    let binding = TextureBinding {
        uv_set: keys.optional("uv_set", set)?.unwrap_or(plain.uv_set),
        offset: keys.optional("offset", pair)?.unwrap_or(plain.offset),
        rotation: keys.optional("rotation", number)?.unwrap_or(plain.rotation),
        scale: keys.optional("scale", pair)?.unwrap_or(plain.scale),
        ..plain
    };
    keys.finish().map(|()| binding)
}

/// Takes `128.0` as well as `128`: many JSON writers have one kind of number.
fn whole_number(given: &Value) -> Option<i64> {
    let real = given
        .as_f64()
        .filter(|x| x.fract() == 0.0 && x.abs() < 9e15);
    given.as_i64().or(real.map(|x| x as i64))
}

fn numbers<const N: usize>(given: &Value) -> Option<[f64; N]> {
    let numbers: Option<Vec<f64>> = given.as_array()?.iter().map(Value::as_f64).collect();
    numbers?.try_into().ok()
}

/// A value as JSON.
pub fn value_to_json(value: &PropertyValue) -> Value {
    match value {
        PropertyValue::Bool(x) => json!(x),
        PropertyValue::Int(x) => json!(x),
        PropertyValue::Float(x) => json!(x),
        PropertyValue::Vec3(x) => json!(x),
        PropertyValue::Vec4(x) => json!(x),
        PropertyValue::Text(x) => json!(x),
        PropertyValue::Asset(asset) => json!(asset.to_string()),
        PropertyValue::Assets(list) => list.iter().map(|a| a.map(|a| a.to_string())).collect(),
        PropertyValue::Heights(heights) => terrain::heights_to_json(heights),
        PropertyValue::Polyhedron(shape) => solid::polyhedron_to_json(shape),
        PropertyValue::Faces(styles) => styles.iter().map(solid::style_to_json).collect(),
        PropertyValue::List(items) => items.iter().map(value_to_json).collect(),
        PropertyValue::Entity(entity) => json!(entity.to_string()),
        PropertyValue::Texture(None)
        | PropertyValue::Null
        | PropertyValue::Unset
        | PropertyValue::Instance(_)
        | PropertyValue::Unknown(_) => Value::Null,
        PropertyValue::Texture(Some(binding)) => json!({
            "texture": binding.texture.to_string(),
            "uv_set": binding.uv_set,
            "offset": binding.offset,
            "rotation": binding.rotation,
            "scale": binding.scale,
        }),
    }
}

/// An entity's components by name, each with every one of its fields but heights that are flat.
pub fn components_to_json(types: &TypeRegistry, components: &[ComponentData]) -> Value {
    write_components(types, components, |_, _| true)
}

/// Likewise, but a custom component has only the fields that are set, so that the others still
/// follow their defaults when it is read back. Nor has any other those that are unset and that the first release lacks.
pub fn components_to_stored_json(types: &TypeRegistry, components: &[ComponentData]) -> Value {
    write_components(types, components, |type_id, field| {
        !type_id.is_custom() && first_release::has_field(type_id, field)
    })
}

fn write_components(
    types: &TypeRegistry,
    components: &[ComponentData],
    shows_defaults: fn(TypeId, FieldId) -> bool,
) -> Value {
    let component = |data: &ComponentData| {
        let info = types.get(data.type_id)?;
        let shows = |field: &&FieldInfo| {
            shows_defaults(info.id, field.id) && field.kind != FieldKind::Heights
                || data.get(field.id).is_some()
        };
        let entry = |field: &FieldInfo| {
            (
                field.name.clone(),
                value_to_json(field.value_in(&data.fields)),
            )
        };
        Some((
            info.name.clone(),
            info.fields.iter().filter(shows).map(entry).collect(),
        ))
    };
    Value::Object(components.iter().filter_map(component).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::components::{Described, PointLight, Transform, registry};

    const ID: &str = "6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e5f";

    #[test]
    fn names_become_ids_and_whole_numbers_become_reals() {
        let request = json!({"op": "CreateEntity", "name": "Lamp", "parent": null, "components": {
            "Transform": {"position": [0, 2, 0]}, "PointLight": {"intensity": 20}}});
        let light = PointLight {
            intensity: 20.0,
            ..PointLight::default()
        };
        let expected = Command::CreateEntity {
            uuid: None,
            name: "Lamp".into(),
            parent: None,
            components: vec![Transform::at([0.0, 2.0, 0.0]).to_data(), light.to_data()],
        };
        assert_eq!(request_from_json(registry(), &request), Ok(vec![expected]));
    }

    #[test]
    fn what_the_json_shows_can_be_sent_back() {
        for info in registry().types.iter().filter(|info| info.is_component) {
            for field in &info.fields {
                let read = value_from_json(&field.kind, &value_to_json(&field.default));
                assert_eq!(read.as_ref(), Ok(&field.default));
            }
        }
    }

    #[test]
    fn a_bad_command_names_its_cause() {
        let set = |field: &str, value: Value| json!({"op": "SetProperty", "target": ID, "component": "PointLight", "field": field, "value": value});
        let add = |name: &str| json!({"op": "AddComponent", "target": ID, "component": name});
        for (request, kind, cause) in [
            (json!(3), InvalidValue, "is an object"),
            (
                json!({"op": "Explode"}),
                InvalidValue,
                "\"Explode\" is not an op",
            ),
            (
                json!({"op": "DestroyEntity"}),
                InvalidValue,
                "needs \"target\"",
            ),
            (
                json!({"op": "DestroyEntity", "target": "7"}),
                InvalidValue,
                "\"7\" is not a uuid",
            ),
            (
                json!({"op": "Reparent", "target": ID, "parnet": ID}),
                InvalidValue,
                "no \"parnet\"",
            ),
            (
                set("watts", json!(1)),
                InvalidValue,
                "PointLight.watts of 6f1c",
            ),
            (set("color", json!([1, 1])), InvalidValue, "three numbers"),
            (add("RigidBody"), Unsupported, "reserved"),
            (add("Material"), Unsupported, "not a component"),
        ] {
            let refusal = request_from_json(registry(), &request).unwrap_err();
            assert_eq!(refusal.kind, kind, "{refusal}");
            assert!(refusal.message.contains(cause), "{refusal}");
        }
    }
}
