//! The digits of a key in memory. Long keys differ from their neighbours only at the end, so they
//! share one interned prefix.

use std::cmp::Ordering;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use foldhash::HashSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Up to this many digits are not worth sharing.
const SHORT: usize = 8;
/// A key's own digits: its place in a gap, its trend and its serial number.
const TAIL: usize = 3;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Digits {
    prefix: Option<Arc<[u64]>>,
    tail: Box<[u64]>,
}

impl Digits {
    fn prefix(&self) -> &[u64] {
        self.prefix.as_deref().unwrap_or_default()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = u64> {
        self.prefix().iter().chain(&self.tail).copied()
    }
}

impl From<&[u64]> for Digits {
    fn from(digits: &[u64]) -> Self {
        let is_long = digits.len() > SHORT;
        let (prefix, tail) = digits.split_at(if is_long { digits.len() - TAIL } else { 0 });
        Self {
            prefix: is_long.then(|| intern(prefix)),
            tail: tail.into(),
        }
    }
}

fn intern(prefix: &[u64]) -> Arc<[u64]> {
    static PREFIXES: LazyLock<Mutex<HashSet<Arc<[u64]>>>> = LazyLock::new(Mutex::default);
    let mut prefixes = PREFIXES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = prefixes.get(prefix) {
        return known.clone();
    }
    if prefixes.len() == prefixes.capacity() {
        prefixes.retain(|prefix| Arc::strong_count(prefix) > 1);
        let in_use = prefixes.len();
        prefixes.reserve(in_use);
    }
    let prefix = Arc::<[u64]>::from(prefix);
    prefixes.insert(prefix.clone());
    prefix
}

impl Ord for Digits {
    fn cmp(&self, other: &Self) -> Ordering {
        let common = self.prefix().len().min(other.prefix().len());
        let (ours, theirs) = (
            self.prefix().split_at(common),
            other.prefix().split_at(common),
        );
        // Equality is a comparison of memory, and far quicker than one digit after another.
        if ours.0 != theirs.0 {
            return ours.0.cmp(theirs.0);
        }
        (ours.1.iter().chain(&self.tail)).cmp(theirs.1.iter().chain(&other.tail))
    }
}

impl PartialOrd for Digits {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Serialize for Digits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'a> Deserialize<'a> for Digits {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        Ok(Vec::<u64>::deserialize(from)?[..].into())
    }
}
