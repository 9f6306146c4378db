//! A texture that cannot be read never replaces one that could, and is mended in place once it can.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::{AssetContent, AssetKind, AssetUuid, FieldId, PropertyValue};

use super::Part;

/// For each of `new`'s placeholders, the texture of `old` that it stands in for, if there is one:
/// that with its name, or else that in the same slot of the same material.
pub fn kept_textures<'a>(old: &'a [Part], new: &[Part]) -> HashMap<AssetUuid, &'a Part> {
    let mut kept = HashMap::default();
    let placeholders = new.iter().filter(|part| part.asset.is_placeholder());
    let placeholders: HashMap<_, _> = placeholders.map(|part| (part.asset.uuid, part)).collect();
    if placeholders.is_empty() {
        return kept;
    }
    let is_good = |part: &&Part| part.kind() == AssetKind::Texture && !part.asset.is_placeholder();
    let good = old.iter().filter(is_good);
    let by_uuid: HashMap<_, _> = good.clone().map(|part| (part.asset.uuid, part)).collect();
    let by_name: HashMap<_, _> = good.clone().map(|old| (old.provenance.name, old)).collect();
    let by_both: HashMap<_, _> = good
        .map(|part| ((part.provenance.name, &*part.place), part))
        .collect();
    for (&uuid, part) in &placeholders {
        let (place, _role) = part.place.rsplit_once('/').unwrap_or_default();
        let name = part.name_in_file();
        let found = by_both.get(&(name, place)).or(by_name.get(&name));
        kept.extend(found.map(|&part| (uuid, part)));
    }

    let by_slot: HashMap<_, _> = old.iter().flat_map(slots).collect();
    for (slot, texture) in new.iter().flat_map(slots) {
        if placeholders.contains_key(&texture)
            && let Some(&found) = by_slot.get(&slot).and_then(|uuid| by_uuid.get(uuid))
        {
            kept.entry(texture).or_insert(found);
        }
    }
    kept
}

/// Pairs each texture of `new` that has no pair with the placeholder that `old` has for its place.
pub fn pair_mended(old: &[&Part], new: &[Part], pairs: &mut [Option<usize>]) {
    let taken: HashSet<_> = pairs.iter().flatten().copied().collect();
    let left = (old.iter().enumerate())
        .filter(|(index, part)| part.asset.is_placeholder() && !taken.contains(index));
    let mut by_place: HashMap<_, _> = left
        .filter_map(|(index, part)| Some((part.place.rsplit_once('/')?.0, index)))
        .collect();
    for (pair, part) in pairs.iter_mut().zip(new) {
        *pair = pair.or_else(|| by_place.remove(&*part.place));
    }
}

/// A material's textures, each by the material's name and its field.
fn slots(part: &Part) -> impl Iterator<Item = ((u64, FieldId), AssetUuid)> {
    let fields = match &part.asset.content {
        AssetContent::Material(fields) => &fields[..],
        _ => &[],
    };
    fields.iter().filter_map(|(field, value)| match value {
        PropertyValue::Texture(Some(binding)) => {
            Some(((part.provenance.name, *field), binding.texture))
        }
        _ => None,
    })
}
