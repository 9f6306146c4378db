//! The keys that order siblings.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// An entity's place in the world-wide order: a list of digits, compared like words in a
/// dictionary. The last digit is a serial number that no other key has, so keys never tie, and
/// a longer key always fits between two.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OrderKey {
    first: u64,
    // Nearly always absent, so it is kept to the size of one pointer.
    #[serde(deserialize_with = "crate::wire::heap::shared_if_any")]
    rest: Option<Arc<Vec<u64>>>,
}

impl OrderKey {
    /// The key that follows every key with a lower serial number. Serials start at 1.
    #[inline]
    pub fn last(serial: u64) -> Self {
        Self {
            first: serial,
            rest: None,
        }
    }

    /// A key above `low`, if there is one, and below `high`.
    pub fn between(low: Option<&Self>, high: &Self, serial: u64) -> Self {
        let mut low = low.into_iter().flat_map(Self::digits);
        let mut high = Some(high.digits());
        let mut digits = Vec::new();
        loop {
            let floor = low.next().unwrap_or(0);
            let ceiling = high.as_mut().and_then(Iterator::next).unwrap_or(u64::MAX);
            let gap = ceiling.saturating_sub(floor);
            digits.push(floor + gap / 2);
            match gap {
                0 => {}
                // The key is below `high` from here on, whatever follows.
                1 => high = None,
                _ => break,
            }
        }
        digits.push(serial);
        Self {
            first: digits.remove(0),
            rest: Some(Arc::new(digits)),
        }
    }

    /// The key with these digits, if there are any.
    pub fn from_digits(digits: &[u64]) -> Option<Self> {
        let (&first, rest) = digits.split_first()?;
        let rest = (!rest.is_empty()).then(|| Arc::new(rest.to_vec()));
        Some(Self { first, rest })
    }

    /// The digits, most significant first.
    #[inline]
    pub fn digits(&self) -> impl Iterator<Item = u64> {
        let rest = self.rest.iter().flat_map(|rest| rest.iter().copied());
        std::iter::once(self.first).chain(rest)
    }

    /// The serial number that the key was made with.
    pub fn serial(&self) -> u64 {
        self.digits().last().unwrap_or(self.first)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn insert_at(places: impl IntoIterator<Item = usize>) -> Vec<OrderKey> {
        let mut keys = vec![OrderKey::last(1), OrderKey::last(2)];
        for place in places {
            let serial = keys.len() as u64 + 1;
            let at = place % keys.len();
            let low = at.checked_sub(1).map(|i| &keys[i]);
            let key = OrderKey::between(low, &keys[at], serial);
            assert_eq!(key.serial(), serial);
            keys.insert(at, key);
        }
        keys.push(OrderKey::last(keys.len() as u64 + 1));
        keys
    }

    #[test]
    fn there_is_always_room_between_two_keys() {
        for keys in [
            insert_at([0; 2000]),
            insert_at([1; 2000]),
            insert_at(1..2000),
        ] {
            assert!(keys.is_sorted_by(|a, b| a < b));
            assert!(keys.iter().all(|key| key.digits().count() < 40));
        }
    }

    proptest! {
        #[test]
        fn keys_stay_in_the_order_they_were_placed(places in prop::collection::vec(0..400usize, 0..300)) {
            prop_assert!(insert_at(places).is_sorted_by(|a, b| a < b));
        }
    }
}
