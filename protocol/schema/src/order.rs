//! The keys that order siblings.

mod digits;
mod run_length;
#[cfg(test)]
mod tests;
mod trend;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::digits::Digits;
use self::trend::InsertionTrend;

/// An entity's place in the world-wide order: a list of digits, compared like words in a
/// dictionary. The last digit is a serial number that no other key has, so keys never tie, and
/// a longer key always fits between two.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OrderKey {
    first: u64,
    // Nearly always absent, so it is kept to the size of one pointer.
    #[serde(deserialize_with = "jarvig_codec::heap::shared_if_any")]
    rest: Option<Arc<Digits>>,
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

    /// A key above `low`, if there is one, and below `high`. It leaves the most room on the side
    /// where the next key is likely to go, so keys that are placed in a pattern stay short.
    pub fn between(low: Option<&Self>, high: &Self, serial: u64) -> Self {
        let trend = match low.filter(|low| low.serial() > high.serial()) {
            Some(low) => low.trend().then(true),
            None => high.trend().then(false),
        };
        let mut low = low.into_iter().flat_map(Self::digits);
        let mut high = Some(high.digits());
        let mut digits = Vec::new();
        loop {
            let floor = low.next().unwrap_or(0);
            let ceiling = high.as_mut().and_then(Iterator::next).unwrap_or(u64::MAX);
            let gap = ceiling.saturating_sub(floor);
            if gap > 1 {
                digits.push(floor + trend.split(gap));
                break;
            }
            digits.push(floor);
            if gap == 1 {
                // The key is below `high` from here on, whatever follows.
                high = None;
            }
        }
        let placed = digits.len();
        digits.extend([trend.to_digit(), serial]);
        run_length::protect(&mut digits, placed);
        Self::new(digits[0], &digits[1..])
    }

    /// The key that was stored with these digits, if there are any. A long key from version 0.1.0
    /// comes out shorter, with its serial number and its place among all other keys.
    pub fn from_digits(digits: &[u64]) -> Option<Self> {
        let digits = run_length::collapse(digits);
        let (&first, rest) = digits.split_first()?;
        Some(Self::new(first, rest))
    }

    /// The key with exactly these digits.
    pub fn new(first: u64, rest: &[u64]) -> Self {
        let rest = (!rest.is_empty()).then(|| Arc::new(rest.into()));
        Self { first, rest }
    }

    /// The digits, most significant first.
    #[inline]
    pub fn digits(&self) -> impl Iterator<Item = u64> {
        let rest = self.rest.iter().flat_map(|rest| rest.iter());
        std::iter::once(self.first).chain(rest)
    }

    /// The serial number that the key was made with.
    pub fn serial(&self) -> u64 {
        self.digit_from_end(0).unwrap_or(self.first)
    }

    fn trend(&self) -> InsertionTrend {
        InsertionTrend::from_digit(self.digit_from_end(1).unwrap_or(0))
    }

    fn digit_from_end(&self, place: usize) -> Option<u64> {
        self.rest.as_ref()?.iter().nth_back(place)
    }
}
