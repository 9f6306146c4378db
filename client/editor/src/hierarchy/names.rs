//! The numbers that names end in, from which a new entity gets the next.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;

/// The hash of a name without its number, and that number. Two stems with one hash would only
/// count on from each other.
type Key = (u64, Option<u32>);

/// How many rows have each name.
#[derive(Debug, Default)]
pub struct Names(BTreeMap<Key, u32>);

fn hash(stem: &str) -> u64 {
    FixedState::default().hash_one(stem)
}

fn key(name: &str) -> Key {
    let numbered = |(stem, number): (_, &str)| Some((hash(stem), Some(number.parse().ok()?)));
    (name.rsplit_once(' ').and_then(numbered)).unwrap_or_else(|| (hash(name), None))
}

impl Names {
    pub fn add(&mut self, name: &str) {
        *self.0.entry(key(name)).or_default() += 1;
    }

    pub fn remove(&mut self, name: &str) {
        if let Entry::Occupied(mut entry) = self.0.entry(key(name)) {
            *entry.get_mut() -= 1;
            if *entry.get() == 0 {
                entry.remove();
            }
        }
    }

    /// The highest number that follows `base` in a name. `base` alone counts as 1.
    pub fn highest(&self, base: &str) -> Option<u32> {
        let numbers = (hash(base), Some(0))..=(hash(base), Some(u32::MAX));
        let last = self.0.range(numbers).next_back().and_then(|(key, _)| key.1);
        last.max(self.0.contains_key(&key(base)).then_some(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_number_follows_names_that_come_and_go() {
        let mut names = Names::default();
        for name in [
            "Box", "Box 7", "Box 7", "Box 3", "Boxer 9", "Rock 2", "Box x",
        ] {
            names.add(name);
        }
        let others = ["Rock 2", "Rock 3", "Bo"].map(|it| names.highest(it));
        assert_eq!(others, [Some(1), None, None]);
        for (name, highest) in [("Box 7", 7), ("Box 7", 7), ("Box 3", 3), ("Box", 1)] {
            assert_eq!(names.highest("Box"), Some(highest));
            names.remove(name);
        }
        assert_eq!(names.highest("Box"), None);
    }
}
