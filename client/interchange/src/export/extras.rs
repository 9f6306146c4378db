//! Sharing `extras` with the files that models came from. Their keys are never overwritten.

use std::collections::{BTreeMap, BTreeSet};

use jarvig_protocol::components::Extras;
use serde_json::{Map, Value};

use crate::file::{COMPONENTS_KEY, PREFAB_KEY, UUID_KEY};

/// The key among the built-in components for the imported fields that no component has room for.
const UNUSED_KEY: &str = "unused_fields";

/// Puts a custom component under its type's name.
pub fn add_custom(extras: &mut Value, name: &str, fields: Value) {
    match name {
        COMPONENTS_KEY | UUID_KEY => extras[COMPONENTS_KEY][name] = fields,
        _ => extras[name] = fields,
    }
}

/// Adds a file's own extras to ours, which give way by moving in among the built-in components.
pub fn add_foreign(extras: &mut Value, text: &str) {
    if text.is_empty() {
        return;
    }
    let is_bare = (extras.as_object()).is_none_or(|ours| ours.keys().all(|key| key == UUID_KEY));
    match serde_json::from_str(text) {
        Ok(Value::Object(keys)) if !keys.contains_key(COMPONENTS_KEY) => {
            for (key, value) in keys {
                let ours = std::mem::replace(&mut extras[&key], value);
                if !ours.is_null() {
                    extras[COMPONENTS_KEY][key] = ours;
                }
            }
        }
        // These leave no room for a key of ours.
        Ok(whole) if is_bare => *extras = whole,
        _ => keep_as_text(extras, "json", text),
    }
}

/// Writes a field of the `Extras` component among the built-in ones, from where import reads it.
fn keep_as_text(extras: &mut Value, field: &str, text: &str) {
    extras[COMPONENTS_KEY]["Extras"][field] = text.into();
}

/// Gives a camera or light its file's extras. They are used up if that works.
pub fn attach(object: &mut Value, text: &mut String) {
    if let Ok(extras) = serde_json::from_str(text) {
        object["extras"] = extras;
        text.clear();
    }
}

/// Gives a node its file's extras, and as text those that have no object of their own here.
pub fn add_kept(extras: &mut Value, kept: &Extras) {
    let Extras {
        camera,
        light,
        scene,
        asset,
        ..
    } = kept;
    for (field, text) in [
        ("camera", camera),
        ("light", light),
        ("scene", scene),
        ("asset", asset),
    ] {
        if !text.is_empty() {
            keep_as_text(extras, field, text);
        }
    }
    match split_unused(&kept.json) {
        Some((unused, foreign)) => {
            add_unused(extras, unused);
            add_foreign(extras, &foreign);
        }
        None => add_foreign(extras, &kept.json),
    }
}

/// The fields that an import could not give to custom components, by type.
type Unused = BTreeMap<String, Map<String, Value>>;

/// Takes those out of a node's kept extras, if there are any.
fn split_unused(text: &str) -> Option<(Unused, String)> {
    let text = Some(text).filter(|text| text.contains(COMPONENTS_KEY))?;
    let mut keys: Map<_, _> = serde_json::from_str(text).ok()?;
    let unused = serde_json::from_value(keys.shift_remove(COMPONENTS_KEY)?).ok()?;
    Some((unused, Value::Object(keys).to_string()))
}

/// Puts each back in its component, unless that is gone or has a value of its own.
fn add_unused(extras: &mut Value, unused: Unused) {
    for (name, fields) in unused {
        if name == PREFAB_KEY && extras.get(PREFAB_KEY).is_none() {
            let prefab = &mut extras[COMPONENTS_KEY][PREFAB_KEY];
            if prefab.is_null() {
                *prefab = fields.into();
            }
            continue;
        }
        for (field, value) in fields {
            let holder = match &*name {
                COMPONENTS_KEY | UUID_KEY => extras.get_mut(COMPONENTS_KEY),
                _ => Some(&mut *extras),
            };
            let component = holder.and_then(|holder| holder.get_mut(&name)?.as_object_mut());
            match component.filter(|component| !component.contains_key(&field)) {
                Some(component) => drop(component.insert(field, value)),
                None => extras[COMPONENTS_KEY][UNUSED_KEY][&name][field] = value,
            }
        }
    }
}

/// The extras of all models' scenes, or `asset` objects, of which an export has only one.
#[derive(Default)]
pub struct Pooled(BTreeSet<String>);

impl Pooled {
    pub fn add(&mut self, text: String) {
        self.0.extend(Some(text).filter(|text| !text.is_empty()));
    }

    /// As JSON. A key that models have different values for is true of none of the others' work, so
    /// it is left to their roots.
    pub fn text(&self) -> String {
        if let (Some(only), 1) = (self.0.first(), self.0.len()) {
            return only.clone();
        }
        let (mut all, mut disputed) = (Map::new(), BTreeSet::new());
        let objects = self
            .0
            .iter()
            .filter_map(|text| serde_json::from_str::<Map<_, _>>(text).ok());
        for (key, value) in objects.flatten() {
            if *all.entry(&key).or_insert_with(|| value.clone()) != value {
                disputed.insert(key);
            }
        }
        all.retain(|key, _| !disputed.contains(key));
        match all.is_empty() {
            true => String::new(),
            false => Value::Object(all).to_string(),
        }
    }
}
