//! What a definition becomes when one of its properties is set.

use std::collections::BTreeSet;

use jarvig_protocol::{FieldInfo, FieldKind, PropertyValue, RenamedOption, TypeInfo, limits};

use super::properties::{ASSET_KINDS, FieldProperty, TypeProperty, bounds, kind_name};
use crate::text::parse_number;

pub fn set_type_property(info: &mut TypeInfo, property: TypeProperty, value: PropertyValue) {
    use {PropertyValue as V, TypeProperty as P};
    let marker = &mut info.marker;
    match (property, value) {
        (P::Name, V::Text(name)) => info.name = name.trim().into(),
        (P::Description, V::Text(text)) => info.description = text,
        (P::Label, V::Text(label)) => marker.label = label,
        (P::Color, V::Vec3(color)) => marker.color = Some(color),
        (P::Color, _) => marker.color = None,
        (P::HasSize, V::Bool(on)) => marker.size = on.then_some([1.0; 3]),
        (P::Size, V::Vec3(size)) => marker.size = Some(size),
        (P::Model, model) => marker.model = model.assets().pop(),
        _ => {}
    }
}

/// `in_use` are the values that entities have set the field to.
pub fn set_field_property<'a>(
    field: &mut FieldInfo,
    (property, value): (FieldProperty, PropertyValue),
    in_use: impl Iterator<Item = &'a PropertyValue>,
) -> Result<(), String> {
    use {FieldProperty as P, PropertyValue as V};
    let is_list = matches!(field.kind, FieldKind::List(_));
    match (property, value) {
        (P::Name, V::Text(name)) => field.name = name.trim().into(),
        (P::Unit, V::Text(unit)) => field.unit = unit.trim().into(),
        (P::Description, V::Text(text)) => field.description = text,
        (P::Required, V::Bool(on)) => field.required = on,
        (P::Default, default) => field.default = default,
        (P::Kind, V::Text(name)) if name != kind_name(&field.kind) => {
            let item = retyped(field, &name, in_use);
            if !matches!(&*name, "int" | "float" | "vector") {
                field.unit.clear();
            }
            set_kind(field, item, is_list);
        }
        (P::IsList, V::Bool(on)) => {
            // A list starts empty, unless its field had a default of its own.
            if on && field.default == field.kind.plain_value() {
                field.default = V::List(Vec::new());
            }
            set_kind(field, field.kind.item().clone(), on);
        }
        (P::Options, options) => set_options(field, &options, is_list),
        (P::AssetKind, V::Text(name)) => {
            let found = ASSET_KINDS.iter().find(|(other, _)| *other == name);
            let item = FieldKind::OptionalAsset(found.and_then(|(_, kind)| *kind));
            let may_misfit = item.asset_kind().is_some() && item != *field.kind.item();
            set_kind(field, item, is_list);
            if may_misfit {
                field.default = field.kind.plain_value();
            }
        }
        (P::Min | P::Max, V::Text(text)) => {
            let mut ends = bounds(&field.kind);
            ends[usize::from(property == P::Max)] = text;
            let item = ranged(kind_name(&field.kind), &ends, &field.unit)?;
            set_kind(field, item, is_list);
        }
        _ => {}
    }
    Ok(())
}

/// The kind of this name, with as much of the field's present one as it can keep.
fn retyped<'a>(
    field: &FieldInfo,
    name: &str,
    in_use: impl Iterator<Item = &'a PropertyValue>,
) -> FieldKind {
    match name {
        "bool" => FieldKind::Bool,
        "enum" => FieldKind::Choice(first_options(&field.default, in_use)),
        "color" => FieldKind::Color { max: 1.0 },
        "entity" => FieldKind::Entity,
        "asset" => FieldKind::OptionalAsset(None),
        "int" | "float" | "vector" => {
            let kept = ranged(name, &bounds(&field.kind), "");
            let kind = kept.or_else(|_| ranged(name, &Default::default(), ""));
            kind.unwrap_or_default()
        }
        _ => FieldKind::Text,
    }
}

fn words(value: &PropertyValue) -> impl Iterator<Item = &str> {
    value.items().iter().filter_map(|item| {
        let PropertyValue::Text(word) = item else {
            return None;
        };
        Some(&**word)
    })
}

/// The options of a field that becomes an enum: its default, and then the words that are in use.
fn first_options<'a>(
    default: &PropertyValue,
    in_use: impl Iterator<Item = &'a PropertyValue>,
) -> Vec<String> {
    let suits = |word: &&str| (1..=limits::IDENTIFIER_BYTES).contains(&word.len());
    let first = words(default).find(suits).unwrap_or("none");
    let mut others = BTreeSet::from_iter(words(default));
    for value in in_use {
        others.extend(words(value));
    }
    let others = others
        .into_iter()
        .filter(|word| suits(word) && *word != first);
    let options = [first].into_iter().chain(others).take(limits::LIST_ITEMS);
    options.map(String::from).collect()
}

/// A kind with the range that is typed. An empty end is open.
fn ranged(name: &str, [min, max]: &[String; 2], unit: &str) -> Result<FieldKind, String> {
    let real = |text: &str, open: f64| match text.trim() {
        "" => Ok(open),
        _ => parse_number(text, unit).ok_or_else(|| format!("\"{text}\" is not a number")),
    };
    let whole = |text: &str, open: i64| match text.trim() {
        "" => Ok(open),
        digits => (digits.parse()).map_err(|_| format!("\"{text}\" is not a whole number")),
    };
    Ok(match name {
        "int" => FieldKind::Int {
            min: whole(min, i64::MIN)?,
            max: whole(max, i64::MAX)?,
        },
        "color" => FieldKind::Color {
            max: real(max, f64::MAX)?,
        },
        "vector" => FieldKind::Vector {
            min: real(min, f64::MIN)?,
            max: real(max, f64::MAX)?,
        },
        _ => FieldKind::Float {
            min: real(min, f64::MIN)?,
            max: real(max, f64::MAX)?,
        },
    })
}

/// The form changes one item at a time, so one other word in the same place is a rename.
fn set_options(field: &mut FieldInfo, given: &PropertyValue, is_list: bool) {
    let new = Vec::from_iter(words(given).map(String::from));
    if let FieldKind::Choice(old) = field.kind.item()
        && old.len() == new.len()
        && let [(old, new)] = Vec::from_iter(old.iter().zip(&new).filter(|(a, b)| a != b))[..]
    {
        let (old, new) = (old.clone(), new.clone());
        field.rename_options(vec![RenamedOption { old, new }]);
    }
    set_kind(field, FieldKind::Choice(new), is_list);
}

/// The default stays if it can, and else becomes the nearest that the kind takes.
fn set_kind(field: &mut FieldInfo, item: FieldKind, is_list: bool) {
    use {FieldKind as K, PropertyValue as V};
    field.kind = if is_list { item.list() } else { item };
    let nearest = || match (&field.kind, &field.default) {
        (&K::Int { min, max }, &V::Int(n)) => V::Int(n.max(min).min(max)),
        (&K::Float { min, max }, &V::Float(x)) => V::Float(x.max(min).min(max)),
        (&K::Vector { min, max }, V::Vec3(v)) => V::Vec3(v.map(|x| x.max(min).min(max))),
        (&K::Color { max }, V::Vec3(v)) => V::Vec3(v.map(|x| x.max(0.0).min(max))),
        (kind, _) => kind.plain_value(),
    };
    field.default = field.convert(&field.default).unwrap_or_else(nearest);
}
