//! Custom types from JSON: those of a request, a types file or level text.

use foldhash::HashSet;
use serde_json::{Map, Value};

use super::identity::{Identity, assign_ids};
use super::{Keys, id, number, numbers, object, text, value_from_json, whole_number};
use crate::ErrorKind::{InvalidValue, LimitExceeded, NotFound};
use crate::number::srgb_to_linear;
use crate::text::excerpt;
use crate::{
    AssetKind, Command, FieldId, FieldInfo, FieldKind, Marker, Refusal, RenamedOption, TypeId,
    TypeInfo, TypeRegistry, limits,
};

type Object = Map<String, Value>;

const KINDS: &str = "bool, int, float, text, enum, color, vector, entity, asset";

pub(super) fn define_type(types: &TypeRegistry, given: &Object) -> Result<Command, Refusal> {
    let one = identity(given, "DefineType")?;
    if let (Some(old), None) = (one.renamed_from, types.named(one.name)) {
        custom_type(types, old)?;
    }
    let mut defined = definitions(types, &[given])?;
    Ok(command(types, defined.remove(0)))
}

pub(super) fn remove_type(types: &TypeRegistry, name: &str) -> Result<Command, Refusal> {
    let component = custom_type(types, name)?.id;
    Ok(Command::RemoveType { component })
}

fn custom_type<'t>(types: &'t TypeRegistry, name: &str) -> Result<&'t TypeInfo, Refusal> {
    match types.named(name) {
        Some(info) if info.id.is_custom() => Ok(info),
        Some(_) => Err(InvalidValue.because(format!("{name} is built in, and cannot be changed"))),
        None => Err(NotFound.because(format!("there is no type \"{}\"", excerpt(name)))),
    }
}

/// The request that makes or revises each type of a list.
pub fn define_types(types: &TypeRegistry, given: &[Value]) -> Result<Vec<Command>, Refusal> {
    let defined = definitions_from_json(types, given)?.into_iter();
    Ok(defined.map(|one| command(types, one)).collect())
}

fn command(types: &TypeRegistry, new: TypeInfo) -> Command {
    Command::define_type(types.get(new.id).cloned(), new)
}

/// The types of a list, with the ids of those in `types` that they revise. The built-in ones that a
/// [listing](super::types_to_json) has are passed over.
pub fn definitions_from_json(
    types: &TypeRegistry,
    given: &[Value],
) -> Result<Vec<TypeInfo>, Refusal> {
    let custom = given
        .iter()
        .filter(|one| one["custom"] != false)
        .map(object);
    let custom = custom.collect::<Result<Vec<_>, _>>();
    definitions(
        types,
        &custom.map_err(|cause| InvalidValue.because(format!("a type: {cause}")))?,
    )
}

fn definitions(types: &TypeRegistry, given: &[&Object]) -> Result<Vec<TypeInfo>, Refusal> {
    check_count(given.len(), limits::TYPES, "types")?;
    let identities = identities(given, "type")?;
    let custom = types.types.iter().filter(|info| info.id.is_custom());
    let existing: Vec<_> = custom.map(|info| (info.id.0, &*info.name)).collect();
    let ids = assign_ids(&identities, &existing).into_iter().map(TypeId);
    let read = |((given, one), id): ((&&Object, Identity<'_>), TypeId)| {
        definition(given, (id, one.name), types.get(id)).map_err(|refusal| {
            (refusal.kind).because(format!(
                "type \"{}\": {}",
                excerpt(one.name),
                refusal.message
            ))
        })
    };
    given.iter().zip(identities).zip(ids).map(read).collect()
}

fn check_count(count: usize, limit: usize, what: &str) -> Result<(), Refusal> {
    if count > limit {
        return Err(
            LimitExceeded.because(format!("there are {count} {what}; the limit is {limit}"))
        );
    }
    Ok(())
}

fn identities<'a>(given: &[&'a Object], noun: &str) -> Result<Vec<Identity<'a>>, Refusal> {
    let mut names = HashSet::default();
    let read = |(number, given): (usize, &&'a Object)| {
        let one = identity(given, &format!("{noun} {number}"))?;
        match names.insert(one.name) {
            true => Ok(one),
            false => Err(InvalidValue.because(format!(
                "the {noun} \"{}\" is given twice",
                excerpt(one.name)
            ))),
        }
    };
    (1..).zip(given).map(read).collect()
}

fn identity<'a>(object: &'a Object, op: &str) -> Result<Identity<'a>, Refusal> {
    let mut keys = Keys {
        object,
        op,
        known: Vec::new(),
    };
    let small = |given| {
        let id = whole_number(given).and_then(|id| id.try_into().ok());
        id.ok_or_else(|| format!("expected a whole number up to {}", u16::MAX))
    };
    Ok(Identity {
        name: keys.required("name", text)?,
        id: keys.optional("id", small)?,
        renamed_from: keys.optional("renamed_from", text)?,
    })
}

fn definition(
    object: &Object,
    (type_id, name): (TypeId, &str),
    old: Option<&TypeInfo>,
) -> Result<TypeInfo, Refusal> {
    let known = vec!["op", "name", "renamed_from", "id"];
    let mut keys = Keys {
        object,
        op: "a type",
        known,
    };
    let three = |given| numbers(given).ok_or_else(|| "expected three numbers".to_owned());
    let objects = |given| list(given)?.iter().map(super::object).collect();
    // To leave the fields out by mistake would drop every value.
    let given: Vec<&Object> = match old.filter(|old| !old.fields.is_empty()) {
        Some(_) => keys.required("fields", objects)?,
        None => keys.optional("fields", objects)?.unwrap_or_default(),
    };
    let mut info = TypeInfo {
        id: type_id,
        name: name.into(),
        is_component: true,
        class: None,
        fields: fields(&given, old)?,
        description: keys
            .optional("description", text)?
            .unwrap_or_default()
            .into(),
        marker: Marker {
            color: keys.optional("color", color)?,
            label: keys.optional("label", text)?.unwrap_or_default().into(),
            size: keys.optional("size", three)?,
            model: keys.optional("model", id)?,
        },
    };
    // A listing has these too.
    let listed = ["component", "custom", "class"];
    (keys.known).extend(listed.into_iter().filter(|key| object.contains_key(*key)));
    keys.finish()?;
    info.check_custom()
        .map_err(|cause| InvalidValue.because(cause))?;
    Ok(info)
}

/// An option, as it is given.
struct GivenOption<'a> {
    name: &'a str,
    renamed_from: Vec<&'a str>,
    /// Whether those are a list, as a saved file has them. This world may never have had them.
    is_history: bool,
}

fn option(given: &Value) -> Result<GivenOption<'_>, String> {
    let (name, from) = match given.as_object() {
        None => (text(given)?, None),
        Some(object) => {
            let mut keys = Keys {
                object,
                op: "an option",
                known: vec!["name"],
            };
            let message = |refusal: Refusal| refusal.message;
            let name = keys.required("name", text).map_err(message)?;
            let from = keys.optional("renamed_from", Ok).map_err(message)?;
            keys.finish().map_err(message)?;
            (name, from)
        }
    };
    let history = from.and_then(Value::as_array);
    let words = history.map_or_else(|| Vec::from_iter(from), Vec::from_iter);
    let named = |cause| format!("\"renamed_from\" of \"{}\": {cause}", excerpt(name));
    check_count(words.len(), limits::FORMER_OPTION_NAMES, "names")
        .map_err(|refusal| named(refusal.message))?;
    let renamed_from = words.into_iter().map(text).collect::<Result<_, _>>();
    Ok(GivenOption {
        name,
        renamed_from: renamed_from.map_err(named)?,
        is_history: history.is_some(),
    })
}

/// A rename that has been carried out is no fault, so a file can be loaded again.
fn renamed_options(
    given: &Object,
    old: Option<&FieldInfo>,
    new: &FieldInfo,
) -> Result<Vec<RenamedOption>, String> {
    fn words(field: &FieldInfo) -> Option<HashSet<&str>> {
        Some(field.options()?.iter().map(String::as_str).collect())
    }
    let (had, has) = (old.and_then(words), words(new).unwrap_or_default());
    let (mut renamed, mut seen) = (Vec::new(), HashSet::default());
    let options = given.get("options").and_then(Value::as_array);
    for given in options.into_iter().flatten() {
        let given = option(given)?;
        for from in given.renamed_from {
            let quoted = excerpt(from);
            if has.contains(from) {
                return Err(format!(
                    "the option \"{quoted}\" is renamed, and still listed"
                ));
            }
            if !seen.insert(from) {
                return Err(format!("the option \"{quoted}\" is renamed twice"));
            }
            // The values of the option that was meant would be dropped.
            let lacks_both = |had: &HashSet<&str>| !had.contains(from) && !had.contains(given.name);
            if !given.is_history && had.as_ref().is_some_and(lacks_both) {
                return Err(format!("there is no option \"{quoted}\" to rename"));
            }
            renamed.push(RenamedOption {
                old: from.into(),
                new: given.name.into(),
            });
        }
    }
    Ok(renamed)
}

fn fields(given: &[&Object], old: Option<&TypeInfo>) -> Result<Vec<FieldInfo>, Refusal> {
    check_count(given.len(), limits::FIELDS, "fields")?;
    let identities = identities(given, "field")?;
    let existing = old.iter().flat_map(|info| &info.fields);
    let existing: Vec<_> = existing.map(|field| (field.id.0, &*field.name)).collect();
    let ids = assign_ids(&identities, &existing).into_iter().map(FieldId);
    let read = |((given, one), id): ((&&Object, Identity<'_>), FieldId)| {
        let name = format!("field \"{}\"", excerpt(one.name));
        // The values of the field that was meant would be dropped.
        if let Some(from) = one.renamed_from
            && old.is_some_and(|old| old.field(id).is_none())
        {
            let message = format!("{name}: there is no field \"{}\" to rename", excerpt(from));
            return Err(NotFound.because(message));
        }
        let known = vec!["op", "name", "renamed_from", "id"];
        let keys = Keys {
            object: given,
            op: &name,
            known,
        };
        let (mut new, old) = (
            field(keys, (id, one.name))?,
            old.and_then(|it| it.field(id)),
        );
        let renamed = renamed_options(given, old, &new)
            .map_err(|cause| InvalidValue.because(format!("{name}: {cause}")))?;
        new.renamed_options = old.map_or_else(Vec::new, |old| old.renamed_options.clone());
        new.rename_options(renamed);
        Ok(new)
    };
    given.iter().zip(identities).zip(ids).map(read).collect()
}

fn field(mut keys: Keys<'_, '_>, (id, name): (FieldId, &str)) -> Result<FieldInfo, Refusal> {
    let kind = match keys.required("type", text)? {
        "list" => {
            let of = keys.required("of", text)?;
            item_kind(&mut keys, of, "")?.list()
        }
        single => item_kind(&mut keys, single, ", list")?,
    };
    let default = keys.optional("default", |given| value_from_json(&kind, given))?;
    let flag = |given: &Value| {
        given
            .as_bool()
            .ok_or_else(|| "expected true or false".to_owned())
    };
    let field = FieldInfo {
        id,
        name: name.into(),
        default: default.unwrap_or_else(|| kind.plain_value()),
        kind,
        unit: keys.optional("unit", text)?.unwrap_or_default().into(),
        description: keys
            .optional("description", text)?
            .unwrap_or_default()
            .into(),
        required: keys.optional("required", flag)?.unwrap_or(false),
        renamed_options: Vec::new(),
    };
    keys.finish().map(|()| field)
}

/// `others` are the further kinds that an error lists.
fn item_kind(keys: &mut Keys<'_, '_>, name: &str, others: &str) -> Result<FieldKind, Refusal> {
    let whole = |given| whole_number(given).ok_or_else(|| "expected a whole number".to_owned());
    let options = |given| {
        list(given)?
            .iter()
            .map(|given| option(given).map(|option| option.name.to_owned()))
            .collect()
    };
    let asset_kind = |given| {
        let (name, kinds) = (
            text(given)?,
            [
                AssetKind::Mesh,
                AssetKind::Material,
                AssetKind::Texture,
                AssetKind::Prefab,
            ],
        );
        let found = kinds.into_iter().find(|kind| kind.to_string() == name);
        found.ok_or_else(|| "expected mesh, material, texture or prefab".to_owned())
    };
    Ok(match name {
        "bool" => FieldKind::Bool,
        "int" => FieldKind::Int {
            min: keys.optional("min", whole)?.unwrap_or(i64::MIN),
            max: keys.optional("max", whole)?.unwrap_or(i64::MAX),
        },
        "float" | "vector" => {
            let min = keys.optional("min", number)?.unwrap_or(f64::MIN);
            let max = keys.optional("max", number)?.unwrap_or(f64::MAX);
            match name {
                "float" => FieldKind::Float { min, max },
                _ => FieldKind::Vector { min, max },
            }
        }
        "text" => FieldKind::Text,
        "enum" => FieldKind::Choice(keys.required("options", options)?),
        "color" => FieldKind::Color {
            max: keys.optional("max", number)?.unwrap_or(1.0),
        },
        "entity" => FieldKind::Entity,
        "asset" => FieldKind::OptionalAsset(keys.optional("asset", asset_kind)?),
        _ => {
            let (op, name) = (keys.op, excerpt(name));
            let message = format!("{op}: \"{name}\" is not one of {KINDS}{others}");
            return Err(InvalidValue.because(message));
        }
    })
}

fn list(given: &Value) -> Result<&Vec<Value>, String> {
    given.as_array().ok_or_else(|| "expected a list".into())
}

/// Three linear numbers, or sRGB in hex.
fn color(given: &Value) -> Result<[f64; 3], String> {
    let digits = given.as_str().and_then(|hex| hex.strip_prefix('#'));
    let digits = digits.filter(|hex| hex.len() == 6 && !hex.starts_with('+'));
    let from_hex = digits
        .and_then(|hex| u32::from_str_radix(hex, 16).ok())
        .map(|bits| [16, 8, 0].map(|shift| srgb_to_linear(f64::from(bits >> shift & 255) / 255.0)));
    (numbers(given).or(from_hex)).ok_or_else(|| "expected three numbers or \"#rrggbb\"".into())
}
