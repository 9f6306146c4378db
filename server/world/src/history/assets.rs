//! Reverts an edit to an asset, and keeps what others have done to it since.

use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{Asset, AssetContent, Fields, excerpt};

use crate::edit::Edit;

/// Reverts the parts of an edit that nobody has overwritten. The error completes "someone has
/// since".
pub(crate) fn revert_asset(edit: &Edit, state: &mut Option<Asset>) -> Result<(), String> {
    match (edit, &mut *state) {
        (Edit::InsertAsset(new), Some(now)) if **new != *now => return Err("changed it".into()),
        (Edit::InsertAsset(_), _) => *state = None,
        (Edit::RemoveAsset(old), None) => *state = Some((**old).clone()),
        (Edit::RemoveAsset(old), Some(now)) if **old != *now => {
            return Err("given its uuid to another".into());
        }
        (Edit::ReplaceAsset { .. }, None) => return Err("deleted it".into()),
        (Edit::ReplaceAsset { old, new }, Some(now))
            if let [Some(old), Some(new), Some(present)] =
                [&**old, &**new, &*now].map(Asset::as_type) =>
        {
            let mut merged = present.clone();
            let held = merged.merge(new, old);
            *now = merged.into_asset();
            if !held.is_empty() {
                return Err(format!("changed its {}", held.join(", ")));
            }
        }
        (Edit::ReplaceAsset { old, new }, Some(now)) => return merge_asset(now, new, old),
        _ => {}
    }
    Ok(())
}

/// Makes those changes from `base` to `wanted` that nobody has made differently here. The error
/// completes "someone has".
pub(crate) fn merge_asset(now: &mut Asset, base: &Asset, wanted: &Asset) -> Result<(), String> {
    let (old, new, mut held) = (wanted, base, Vec::new());
    merge(&old.name, &new.name, &mut now.name, "name", &mut held);
    merge(
        &old.folder,
        &new.folder,
        &mut now.folder,
        "folder",
        &mut held,
    );
    merge(
        &old.source,
        &new.source,
        &mut now.source,
        "source",
        &mut held,
    );
    match (&old.content, &new.content, &mut now.content) {
        (AssetContent::Material(old), AssetContent::Material(new), AssetContent::Material(now)) => {
            merge_fields(old, new, now, &mut held)
        }
        (AssetContent::Prefab(old), AssetContent::Prefab(new), AssetContent::Prefab(now)) => {
            if let Some(node) = now.merge(new, old).first() {
                return Err(format!("changed its \"{}\"", excerpt(node)));
            }
        }
        (AssetContent::Layer(old), AssetContent::Layer(new), AssetContent::Layer(now)) => {
            merge(&old.locked, &new.locked, &mut now.locked, "lock", &mut held);
            let (old, new) = (&old.exported, &new.exported);
            merge(old, new, &mut now.exported, "export", &mut held);
        }
        (old, new, now) => merge(old, new, now, "content", &mut held),
    }
    match held.is_empty() {
        true => Ok(()),
        false => Err(format!("changed its {}", held.join(", "))),
    }
}

fn merge<T: Clone + PartialEq>(
    old: &T,
    new: &T,
    now: &mut T,
    what: &'static str,
    held: &mut Vec<&'static str>,
) {
    if now == new {
        now.clone_from(old);
    } else if old != new {
        held.push(what);
    }
}

fn merge_fields(old: &Fields, new: &Fields, now: &mut Fields, held: &mut Vec<&'static str>) {
    let mut merged = Fields::new();
    for field in &Material::info().fields {
        let mut value = field.value_in(now).clone();
        let (old, new) = (field.value_in(old), field.value_in(new));
        merge(old, new, &mut value, &field.name, held);
        if value != field.default {
            merged.push((field.id, value));
        }
    }
    *now = merged;
}
