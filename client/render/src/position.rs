//! Positions that keep their precision in 32 bits: a whole number of cells, and the rest.

use glam::{DVec3, IVec3, Vec3};

/// The side of a cell in metres, as in `eye.wgsl`.
const CELL: f64 = 1000.0;
/// Any two cells within this differ by less than an `i32` holds. It is a little over 1e12 m.
const FARTHEST_CELL: f64 = (i32::MAX / 2) as f64;

/// A place in the world, to about 30 µm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Position {
    pub cell: [i32; 3],
    pub offset: [f32; 3],
}

impl Position {
    /// `None` if an `f32` cannot hold `point`. Beyond the last cell the offset takes up the
    /// difference, and grows coarse.
    pub fn of(point: DVec3) -> Option<Self> {
        let limit = DVec3::splat(FARTHEST_CELL);
        let cell = (point / CELL).round().clamp(-limit, limit);
        let offset = (point - cell * CELL).as_vec3();
        offset.is_finite().then(|| Self {
            cell: cell.as_ivec3().into(),
            offset: offset.into(),
        })
    }

    pub fn point(self) -> DVec3 {
        IVec3::from(self.cell).as_dvec3() * CELL + Vec3::from(self.offset).as_dvec3()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opposite_corners_of_the_world_keep_their_fractions_and_subtract_without_overflow() {
        let [low, high] = [-1e12, 1e12].map(|x| Position::of(DVec3::splat(x + 0.25)).unwrap());
        assert_eq!((low.offset, high.offset), ([0.25; 3], [0.25; 3]));
        assert_eq!(high.cell[0].checked_sub(low.cell[0]), Some(2_000_000_000));
    }

    #[test]
    fn what_an_f32_cannot_hold_has_no_position() {
        for x in [1e39, f64::INFINITY, f64::NAN] {
            assert_eq!(Position::of(DVec3::new(0.0, x, 0.0)), None);
        }
    }
}
