//! Predicts on which side of a new key the next one will go.
//!
//! Halving the gap for each key uses up a digit in 64 keys. A key that comes after `n` right
//! predictions leaves only 1/(n + 2) of its gap on the unlikely side. So `n` keys in a pattern use
//! about log₂ n bits in all, and a wrong prediction uses as many again.

/// How many insertions are remembered. Patterns of up to half that length are recognised.
const HISTORY: u32 = 16;
const LONGEST_PERIOD: u32 = HISTORY / 2;

/// The insertions that led to a key. It is kept in the digit before the key's serial number.
#[derive(Clone, Copy, Default)]
pub(super) struct InsertionTrend {
    /// For each, the latest in bit 0: whether it went after the newer of its two neighbours.
    sides: u16,
    /// How many in a row were predicted.
    streak: u32,
}

impl InsertionTrend {
    /// Keys from version 0.1.0 have other digits in that place, which nearly always give no trend.
    pub fn from_digit(digit: u64) -> Self {
        let sides = digit as u16;
        u32::try_from(digit >> HISTORY).map_or(Self::default(), |streak| Self { sides, streak })
    }

    pub fn to_digit(self) -> u64 {
        (u64::from(self.streak) << HISTORY) | u64::from(self.sides)
    }

    /// The trend of a key that goes next to this one's.
    pub fn then(self, goes_after: bool) -> Self {
        let was_predicted = goes_after == self.predicts_after();
        Self {
            sides: (self.sides << 1) | u16::from(goes_after),
            streak: self.streak.saturating_add(1) * u32::from(was_predicted),
        }
    }

    /// Where to put the key in a gap of at least 2: from 1 to `gap - 1`.
    pub fn split(self, gap: u64) -> u64 {
        let unlikely = (gap / (u64::from(self.streak) + 2)).max(1);
        match self.predicts_after() {
            true => unlikely,
            false => gap - unlikely,
        }
    }

    /// Repeats the shortest period that fits the latest insertions best.
    fn predicts_after(self) -> bool {
        let fit = |period: &u32| {
            let differences = self.sides ^ (self.sides >> period);
            differences.trailing_zeros().min(LONGEST_PERIOD)
        };
        let period = (1..=LONGEST_PERIOD).rev().max_by_key(fit).unwrap_or(1);
        (self.sides >> (period - 1)) & 1 == 1
    }
}
