//! Which part of the earlier version each part of the new one is.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;

use super::Part;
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
    let mut pairs = Pairs::new(old.to_vec(), new.iter().collect());
    pairs.by(|part| Some((name(part), substance(part), part.place.clone())));
    pairs.by(|part| Some((name(part), substance(part))));
    pairs.by(|part| Some((name(part), quantized(part)?, part.place.clone())));
    pairs.by(|part| part.provenance.is_distinctive.then(|| name(part)));
    // A name such as Object_3 is really an index, so parts with equal content are paired first.
    pairs.by(|part| Some(substance(part)));
    pairs.by(|part| Some((name(part), quantized(part)?)));
    pairs.by(quantized);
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

struct Pairs<T> {
    old: Vec<Option<T>>,
    new: Vec<T>,
    found: Vec<Option<usize>>,
}

impl<T: Copy> Pairs<T> {
    fn new(old: Vec<T>, new: Vec<T>) -> Self {
        Self {
            old: old.into_iter().map(Some).collect(),
            found: vec![None; new.len()],
            new,
        }
    }

    /// Pairs those that are left and have the same key, in order.
    fn by<K: Eq + Hash>(&mut self, key: impl Fn(T) -> Option<K>) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::default();
        for (index, old) in self.old.iter().enumerate() {
            if let Some(key) = old.and_then(&key) {
                waiting.entry(key).or_default().push_back(index);
            }
        }
        let pairs = self.found.iter_mut().zip(&self.new);
        for (found, &new) in pairs.filter(|(found, _)| found.is_none()) {
            *found = key(new).and_then(|key| waiting.get_mut(&key)?.pop_front());
            if let Some(index) = *found {
                self.old[index] = None;
            }
        }
    }
}
