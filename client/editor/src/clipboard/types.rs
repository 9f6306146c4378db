//! Fitting pasted components to a world's custom types. Types and fields are matched by name, as
//! ids mean little across worlds, and then by id, for what has been renamed since the copy.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jarvig_protocol::json::{fresh_field_id, fresh_type_id};
use jarvig_protocol::prefab::{Override, Property};
use jarvig_protocol::{
    AssetContent, AssetKind, AssetUuid, Command, ComponentData, Content, FieldId, FieldInfo,
    PropertyValue, TypeId, TypeInfo, TypeRegistry,
};

use crate::text::count;

/// What it takes for a world to hold the pasted components.
#[derive(Default)]
pub struct Fitting {
    /// Each defines a type that the world lacks, or adds fields to one that it has.
    pub commands: Vec<Command>,
    /// Each names values that were left out.
    pub warnings: Vec<String>,
}

/// Takes the types out of `content`, and rewrites its components for the world that has `types` and
/// `assets`.
pub fn fit(
    content: &mut Content,
    mut types: TypeRegistry,
    assets: &HashMap<AssetUuid, AssetKind>,
) -> Fitting {
    let copied: Vec<TypeInfo> = content.types().cloned().collect();
    content.assets.retain(|asset| asset.as_type().is_none());
    let (mut fitting, mut matches) = (Fitting::default(), HashMap::<TypeId, _>::default());
    let names: Vec<_> = copied.iter().map(|info| info.name.clone()).collect();
    for from in copied {
        let own = (types.types.iter())
            .find(|own| own.id.is_custom() && is_same_name(&own.name, &from.name))
            .or_else(|| {
                types
                    .get(from.id)
                    .filter(|own| is_renamed(own, &from, &names))
            });
        let to = match own {
            Some(own) => with_fields_of(own.clone(), &from),
            None if from.id.is_custom() && types.get(from.id).is_none() => from.clone(),
            None => TypeInfo {
                id: fresh_type_id(&types, &from.name),
                ..from.clone()
            },
        };
        if own != Some(&to) {
            (fitting.commands).push(Command::define_type(own.cloned(), to.clone()));
            types.insert(to.clone());
        }
        matches.insert(from.id, (from, to));
    }

    let pasted = (content.assets.iter()).map(|asset| (asset.uuid, asset.content.kind()));
    let pasted: HashMap<_, _> = pasted.collect();
    let kind_of = |asset| assets.get(&asset).or(pasted.get(&asset)).copied();
    let mut misfits = BTreeMap::<(&str, &str), usize>::new();
    let nodes = content
        .assets
        .iter_mut()
        .flat_map(|asset| match &mut asset.content {
            AssetContent::Prefab(prefab) => &mut prefab.nodes[..],
            _ => &mut [],
        });
    for data in (content.entities.iter_mut().chain(nodes)).flat_map(|entity| &mut entity.components)
    {
        if let Some((from, to)) = matches.get(&data.type_id) {
            for field in rewrite(data, from, to, &kind_of) {
                *misfits.entry((&to.name, &field.name)).or_default() += 1;
            }
        } else if let Some(instance) = data.instance_mut() {
            instance.overrides.retain_mut(|found| {
                let Some((from, to)) = found
                    .key
                    .property
                    .component()
                    .and_then(|id| matches.get(&id))
                else {
                    return true;
                };
                let fitted = rewrite_override(found, from, to, &kind_of);
                if let Err(Some(field)) = fitted {
                    *misfits.entry((&to.name, &field.name)).or_default() += 1;
                }
                fitted.is_ok()
            });
        }
    }
    let describe = |((owner, field), values)| {
        let values = count(values, "value", "values");
        format!("Left out {values} of {owner}.{field}, which this world defines differently")
    };
    fitting.warnings = misfits.into_iter().map(describe).collect();
    fitting
}

/// No two types, nor two fields of one, differ only in case.
fn is_same_name(a: &str, b: &str) -> bool {
    a == b || a.to_lowercase() == b.to_lowercase()
}

/// Whether a type that has a copied one's id is that under another name, which none of the copied
/// ones has. Ids are short, so that alone may be chance.
fn is_renamed(own: &TypeInfo, from: &TypeInfo, copied: &[String]) -> bool {
    let shares_field = (from.fields.iter()).any(|field| own.field(field.id).is_some());
    own.id.is_custom() && shares_field && !copied.iter().any(|name| is_same_name(name, &own.name))
}

/// The field of `to` that takes the values of a field of `from`.
fn counterpart<'a>(from: &TypeInfo, to: &'a TypeInfo, id: FieldId) -> Option<&'a FieldInfo> {
    let renamed = || {
        let same = to.field(id).filter(|_| from.id == to.id);
        same.filter(|field| namesake(from, field).is_none())
    };
    namesake(to, from.field(id)?).or_else(renamed)
}

fn namesake<'a>(info: &'a TypeInfo, field: &FieldInfo) -> Option<&'a FieldInfo> {
    (info.fields.iter()).find(|other| is_same_name(&other.name, &field.name))
}

fn with_fields_of(mut own: TypeInfo, from: &TypeInfo) -> TypeInfo {
    for field in &from.fields {
        if counterpart(from, &own, field.id).is_none() {
            let id = fresh_field_id(&own, &field.name);
            own.fields.push(FieldInfo {
                id,
                ..field.clone()
            });
        }
    }
    own
}

/// Returns the fields that could not take their values.
fn rewrite<'a>(
    data: &mut ComponentData,
    from: &TypeInfo,
    to: &'a TypeInfo,
    kind_of: &impl Fn(AssetUuid) -> Option<AssetKind>,
) -> Vec<&'a FieldInfo> {
    let mut misfits = Vec::new();
    data.type_id = to.id;
    for (id, value) in std::mem::take(&mut data.fields) {
        let Some(field) = counterpart(from, to, id) else {
            continue;
        };
        match converted(field, &value, kind_of) {
            Some(value) => data.fields.push((field.id, value)),
            None => misfits.push(field),
        }
    }
    misfits
}

/// Fails with the field that could not take its value, unless there is no such field any more.
fn rewrite_override<'a>(
    found: &mut Override,
    from: &TypeInfo,
    to: &'a TypeInfo,
    kind_of: &impl Fn(AssetUuid) -> Option<AssetKind>,
) -> Result<(), Option<&'a FieldInfo>> {
    let Property::Field(_, id) = found.key.property else {
        found.key.property = Property::Component(to.id);
        return Ok(());
    };
    let field = counterpart(from, to, id).ok_or(None)?;
    if found.value != PropertyValue::Unset {
        found.value = converted(field, &found.value, kind_of).ok_or(Some(field))?;
    }
    found.key.property = Property::Field(to.id, field.id);
    Ok(())
}

fn converted(
    field: &FieldInfo,
    value: &PropertyValue,
    kind_of: &impl Fn(AssetUuid) -> Option<AssetKind>,
) -> Option<PropertyValue> {
    field.convert(value).filter(|value| {
        let (wanted, mut assets) = (field.kind.asset_kind(), value.named_assets());
        wanted.is_none() || assets.all(|asset| kind_of(asset) == wanted)
    })
}
