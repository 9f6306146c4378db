//! Sharing `extras` with the files that models came from. Their keys are never overwritten.

use serde_json::{Value, json};

use crate::file::{COMPONENTS_KEY, UUID_KEY};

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
        _ => extras[COMPONENTS_KEY]["Extras"] = json!({"json": text}),
    }
}
