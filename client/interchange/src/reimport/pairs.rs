//! Which part of the earlier version each part of the new one is.

use std::hash::Hash;

use super::Part;
use super::pairing::Pairs;
use crate::blob_of;

/// For each of `new`, its index in `old`. Both are of one kind, in the order of their places.
pub fn pair_parts(old: &[&Part], new: &[Part]) -> Vec<Option<usize>> {
    let name = |part: &Part| part.provenance.name;
    let substance = |part: &Part| match blob_of(&part.asset) {
        Some(blob) => (Some(blob), 0),
        None => (None, part.provenance.content),
    };
    // Version 0.1.0 stored a quantized mesh as its file had it.
    let quantized = |part: &Part| part.blobs().last();
    let lineage = |part: &Part| part.predecessor.unwrap_or(part.asset.uuid);
    let mut pairs = Pairs::new(old.to_vec(), new.iter().collect());
    pairs.by(|part| Some((lineage(part), name(part))));
    pairs.by(|part| Some((name(part), substance(part), part.place.clone())));
    pairs.by(|part| Some((name(part), substance(part))));
    pairs.by(|part| Some((name(part), quantized(part)?, part.place.clone())));
    pairs.by(|part| part.provenance.is_distinctive.then(|| name(part)));
    // A name such as Object_3 is really an index, so parts with equal content are paired first.
    pairs.by(|part| Some(substance(part)));
    pairs.by(|part| Some((name(part), quantized(part)?)));
    pairs.by(quantized);
    pairs.by(|part| Some(lineage(part)));
    // A mesh that is named after its node is still the same when that is renamed.
    pairs.by(|part| part.own_name().filter(|_| !part.is_removed()));
    pairs.by(|part| (!part.is_removed()).then(|| name(part)));
    pairs.by(|part| Some(part.place.clone()));
    pairs.found
}

/// For each new primitive, the old one that it was, going by their own materials and then by
/// their places.
pub fn pair_primitives<T: Copy + Eq + Hash>(old: &[T], new: &[T]) -> Vec<Option<usize>> {
    let numbered = |list: &[T]| list.iter().copied().enumerate().collect();
    let mut pairs = Pairs::new(numbered(old), numbered(new));
    pairs.by(Some);
    pairs.by(|(_, material)| Some(material));
    pairs.by(|(index, _)| Some(index));
    pairs.found
}
