//! Pairing the items of two lists by ever weaker likenesses.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;

pub struct Pairs<T> {
    old: Vec<Option<T>>,
    new: Vec<T>,
    /// For each new item, the index of the old one.
    pub found: Vec<Option<usize>>,
}

impl<T: Copy> Pairs<T> {
    pub fn new(old: Vec<T>, new: Vec<T>) -> Self {
        Self {
            old: old.into_iter().map(Some).collect(),
            found: vec![None; new.len()],
            new,
        }
    }

    /// Pairs these two, if both are left.
    pub fn join(&mut self, old: usize, new: usize) {
        if self.found.get(new) == Some(&None)
            && self.old.get_mut(old).and_then(Option::take).is_some()
        {
            self.found[new] = Some(old);
        }
    }

    /// Pairs those that are left and have the same key, in order.
    pub fn by<K: Eq + Hash>(&mut self, key: impl Fn(T) -> Option<K>) {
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
