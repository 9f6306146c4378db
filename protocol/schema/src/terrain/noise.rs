//! Noise that is the same on every machine.

/// A number from 0 to 1 for a cell of a grid.
#[inline]
pub fn random(seed: u32, [x, y]: [i32; 2]) -> f64 {
    let mix = |state: u32, word: u32| {
        let state = (state ^ word).wrapping_mul(0x9e37_79b1);
        let state = (state ^ (state >> 15)).wrapping_mul(0x85eb_ca6b);
        state ^ (state >> 13)
    };
    let hash = mix(mix(mix(1, seed), x.cast_unsigned()), y.cast_unsigned());
    f64::from(hash) / f64::from(u32::MAX)
}

/// Smooth noise from -1 to 1, with a bump in each unit. It repeats after `period` units.
#[inline]
pub fn value_noise(seed: u32, point: [f64; 2], period: [i32; 2]) -> f64 {
    let [([left, right], u), ([near, far], v)] = [0, 1].map(|axis| {
        let (low, period) = (point[axis].floor(), period[axis]);
        let (cell, share) = ((low as i32).rem_euclid(period), point[axis] - low);
        (
            [cell, (cell + 1) % period],
            share * share * (3.0 - 2.0 * share),
        )
    });
    let row = |y| random(seed, [left, y]) * (1.0 - u) + random(seed, [right, y]) * u;
    (row(near) * (1.0 - v) + row(far) * v) * 2.0 - 1.0
}
