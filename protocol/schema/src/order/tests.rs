use allocation_counter::measure;
use proptest::prelude::*;

use super::*;

fn digits(key: &OrderKey) -> Vec<u64> {
    key.digits().collect()
}

/// Puts a key before the one at a place, and checks it.
fn insert(keys: &mut Vec<OrderKey>, at: usize) {
    let (serial, low) = (keys.len() as u64 + 1, at.checked_sub(1).map(|i| &keys[i]));
    let key = OrderKey::between(low, &keys[at], serial);
    assert!(low < Some(&key) && key < keys[at] && key < OrderKey::last(serial + 1));
    assert_eq!(key.serial(), serial);
    assert_eq!(OrderKey::from_digits(&digits(&key)).as_ref(), Some(&key));
    assert_eq!(
        jarvig_codec::decode(&jarvig_codec::encode(&key)).as_ref(),
        Ok(&key)
    );
    keys.insert(at, key);
}

/// The places of keys that each go after (`+`) or before (`-`) the last, the first at `start`.
fn pattern(start: usize, sides: &str, count: usize) -> Vec<usize> {
    let sides = sides.chars().cycle().take(count);
    let place = |at: &mut usize, side| Some(std::mem::replace(at, *at + usize::from(side == '+')));
    sides.scan(start, place).collect()
}

fn longest(keys: &[OrderKey]) -> usize {
    keys.iter().map(|it| it.digits().count()).max().unwrap()
}

fn placed(places: &[usize]) -> Vec<OrderKey> {
    let mut keys = vec![OrderKey::last(1), OrderKey::last(2)];
    places.iter().for_each(|at| insert(&mut keys, *at));
    keys
}

/// The digits that version 0.1.0 gave to keys at these places.
fn halved(places: &[usize]) -> Vec<Vec<u64>> {
    let mut keys = vec![vec![1], vec![2]];
    for &at in places {
        let low = at.checked_sub(1).map_or(&[][..], |i| &keys[i]);
        let (mut high, mut key) = (&keys[at][..], Vec::new());
        loop {
            let floor = low.get(key.len()).copied().unwrap_or(0);
            let gap = high.get(key.len()).copied().unwrap_or(u64::MAX) - floor;
            key.push(floor + gap / 2);
            match gap {
                0 => {}
                1 => high = &[],
                _ => break,
            }
        }
        key.push(keys.len() as u64 + 1);
        keys.insert(at, key);
    }
    keys
}

fn read(stored: &[Vec<u64>]) -> Vec<OrderKey> {
    let keys = stored.iter().map(|it| OrderKey::from_digits(it).unwrap());
    keys.collect()
}

#[test]
fn keys_that_are_placed_in_a_pattern_stay_short() {
    for sides in ["+", "-", "+-", "++-", "++--", "+--+-+++"] {
        for start in [0, 1] {
            let most = longest(&placed(&pattern(start, sides, 5000)));
            assert!(most <= 6, "{sides} from {start}: {most} digits");
        }
    }
    // Each group of twenty goes in order, ahead of the last group.
    let groups = (0..5000).map(|count| 1 + count % 20);
    assert!(longest(&placed(&Vec::from_iter(groups))) <= 6);
}

#[test]
fn keys_that_follow_no_pattern_cost_about_a_bit_each() {
    let side = |count: u64| ['+', '-'][crate::hash::hash128(0, &count) as usize % 2];
    let sides: String = (0..6400).map(side).collect();
    let most = longest(&placed(&pattern(1, &sides, 6400)));
    assert!(most <= 130, "{most} digits");
}

#[test]
fn long_keys_that_were_stored_by_the_first_release_are_read_short_and_in_order() {
    for (start, sides) in [(1, "+"), (1, "-"), (0, "+"), (0, "-")] {
        let stored = halved(&pattern(start, sides, 3000));
        assert!(stored.iter().any(|it| it.len() > 40));
        let keys = read(&stored);
        assert!(keys.is_sorted_by(|a, b| a < b) && longest(&keys) <= 8);
    }
}

#[test]
fn long_keys_that_cannot_be_shortened_share_their_memory() {
    let (stored, mut keys) = (halved(&pattern(1, "+-", 6000)), Vec::new());
    let held = measure(|| keys = read(&stored)).bytes_current as usize;
    assert!(keys.is_sorted_by(|a, b| a < b) && longest(&keys) > 90);
    assert!(held / keys.len() < 110, "{held} B");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    /// Each stretch of keys starts anywhere and follows a pattern of its own.
    #[test]
    fn old_keys_keep_their_order_and_serials_and_new_ones_fit_between_them(
        stretches in prop::collection::vec((any::<usize>(), "[+-]{1,2}", 0..300usize), 1..8),
        old_share in 0..=100usize,
    ) {
        let mut places = Vec::new();
        for (start, sides, count) in stretches {
            places.extend(pattern(start % (places.len() + 2), &sides, count));
        }
        let (old, new) = places.split_at(places.len() * old_share / 100);
        let stored = halved(old);
        let mut keys = read(&stored);
        prop_assert!(keys.iter().map(OrderKey::serial).eq(stored.iter().map(|it| it[it.len() - 1])));
        new.iter().for_each(|at| insert(&mut keys, *at));
        let again: Vec<_> = keys.iter().map(digits).collect();
        prop_assert!(keys.is_sorted_by(|a, b| a < b) && again.is_sorted_by(|a, b| a < b));
        prop_assert_eq!(read(&again), keys);
    }
}
