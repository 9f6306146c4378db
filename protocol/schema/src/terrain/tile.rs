//! A square of samples, held as it is stored and sent. So it never takes much more memory than a
//! peer has sent bytes.
//!
//! The samples go along X, row after row, each as its delta from the one before; the first is from
//! 0. A delta is zigzag LEB128. A 0 is followed by how many more 0s there are. No number has a
//! spare byte and no run could be longer, so equal tiles have equal bytes.

use serde::{Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_128;

use super::HeightsError;

/// How many samples lie along a side of a tile.
pub const SIDE: i32 = 32;
const COUNT: usize = (SIDE * SIDE) as usize;
/// Far beyond any height or difference of heights, and low enough that sums do not overflow.
const BOUND: i32 = 1 << 29;

pub(super) type Samples = [i32; COUNT];
pub(super) const FLAT: Samples = [0; COUNT];

#[derive(Debug)]
pub(super) struct Tile {
    pub bytes: Box<[u8]>,
    pub hash: u128,
    /// Its lowest and highest sample.
    pub range: [i32; 2],
}

impl Tile {
    /// `None` if all are 0.
    pub fn of(samples: &Samples) -> Option<Self> {
        let (mut bytes, mut last) = (Vec::new(), 0);
        let samples = samples.map(|i| i.clamp(-BOUND, BOUND));
        for run in samples.chunk_by(i32::eq) {
            let delta = run[0] - std::mem::replace(&mut last, run[0]);
            if delta != 0 {
                put(&mut bytes, ((delta << 1) ^ (delta >> 31)).cast_unsigned());
            }
            if let Some(more) = run.len().checked_sub(1 + usize::from(delta != 0)) {
                bytes.push(0);
                put(&mut bytes, more as u32);
            }
        }
        Self::from_bytes(bytes).ok()
    }

    /// It takes time for each byte, and not for each sample.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, HeightsError> {
        let mut range = [BOUND, -BOUND];
        let widen = |value: i32, _| range = [range[0].min(value), range[1].max(value)];
        walk(&bytes, widen).ok_or(HeightsError("a tile's samples are malformed"))?;
        if range == [0, 0] {
            return Err(HeightsError("a tile that is flat at 0 must be left out"));
        }
        Ok(Self {
            hash: xxh3_128(&bytes),
            bytes: bytes.into(),
            range,
        })
    }

    pub fn samples(&self) -> Samples {
        let mut samples = FLAT;
        walk(&self.bytes, |value, run| samples[run].fill(value));
        samples
    }
}

/// Visits each run of equal samples. `None` if the bytes are not a tile's.
fn walk(mut bytes: &[u8], mut visit: impl FnMut(i32, std::ops::Range<usize>)) -> Option<()> {
    let (mut value, mut place, mut was_run) = (0_i32, 0, false);
    while place < COUNT {
        let delta = take(&mut bytes)?;
        let length = match delta {
            0 if was_run => return None,
            0 => (take(&mut bytes)? as usize).checked_add(1)?,
            _ => 1,
        };
        value = value.checked_add(((delta >> 1) ^ (delta & 1).wrapping_neg()).cast_signed())?;
        if length > COUNT - place || !(-BOUND..=BOUND).contains(&value) {
            return None;
        }
        visit(value, place..place + length);
        (place, was_run) = (place + length, delta == 0);
    }
    bytes.is_empty().then_some(())
}

fn put(bytes: &mut Vec<u8>, number: u32) {
    leb128::write::unsigned(bytes, number.into()).expect("a Vec takes any bytes");
}

fn take(bytes: &mut &[u8]) -> Option<u32> {
    let before = bytes.len();
    let number = leb128::read::unsigned(bytes).ok()?;
    let is_shortest = before - bytes.len() == leb128::write::unsigned_len(number);
    number.try_into().ok().filter(|_| is_shortest)
}

impl Serialize for Tile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.bytes)
    }
}
