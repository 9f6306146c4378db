//! Shortens the keys that version 0.1.0 stored, by run-length encoding that keeps their order.
//!
//! That version halved a gap for each key. Many keys in one place therefore begin with a run of the
//! highest digit that it used, or of zeros, one longer for every 63 keys. The encoding looks at one
//! key alone, so a snapshot and every step of a journal agree on it, whichever are read.

use std::borrow::Cow;

/// Version 0.1.0 never used this digit. A key that has it is not encoded again.
const MARK: u64 = u64::MAX;
const HIGHEST: u64 = MARK - 1;

fn has_runs(digits: &[u64]) -> bool {
    let is_run = |pair: &[u64]| matches!(pair, [0, 0] | [HIGHEST, HIGHEST]);
    digits.windows(2).any(is_run) && !digits.contains(&MARK)
}

pub(super) fn collapse(digits: &[u64]) -> Cow<'_, [u64]> {
    if !has_runs(digits) {
        return digits.into();
    }
    let mut short = Vec::new();
    for run in digits.chunk_by(|a, b| a == b) {
        let length = run.len() as u64;
        match run {
            // A longer run of these sorts later, and a longer run of zeros earlier.
            [HIGHEST, _, ..] => short.extend([MARK, length]),
            [0, _, ..] => short.extend([0, 0, MARK - length, MARK]),
            _ => short.extend(run),
        }
    }
    short.into()
}

/// Makes sure that a new key is read back as it is. Its first `placed` digits decide its order.
pub(super) fn protect(digits: &mut Vec<u64>, placed: usize) {
    if has_runs(digits) {
        digits.insert(placed, MARK);
    }
}
