//! The collision world, and one tick of a pawn's movement through it.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DQuat, DVec3, I64Vec3};
use jarvig_protocol::BlobHash;
use jarvig_protocol::play::{PAWN_HEIGHT, Pawn, PawnInput, PawnPose, TICK};

use crate::cell::{CellColliders, GAP, cell_of};
use crate::geometry::{CollisionGeometry, CollisionLayout};

/// In metres a second.
pub const WALKING_SPEED: f64 = 4.0;
pub const RUNNING_SPEED: f64 = 8.0;
const FASTEST_FALL: f64 = 50.0;
/// Twice the Earth's, as games have it: a jump at 9.8 m/s² feels like floating.
const GRAVITY: f64 = 20.0;
/// Enough to get onto something a metre high.
const JUMP_SPEED: f64 = 6.6;
/// How far under the lowest solid a pawn has fallen out of the world.
const KILL_DEPTH: f64 = 30.0;
/// The budget of the cell cache, in triangles. Each cell also counts as [`CELL_TRIANGLES`].
const KEPT_TRIANGLES: usize = 1_000_000;
const CELL_TRIANGLES: usize = 1000;

pub struct CollisionWorld {
    geometry: CollisionGeometry,
    cells: HashMap<I64Vec3, CellColliders>,
    kept: usize,
}

impl CollisionWorld {
    /// It reads every mesh that is placed, so do it on a thread that nobody waits for.
    pub fn build(
        layout: CollisionLayout,
        fetch: impl FnMut(BlobHash) -> Option<Arc<[u8]>>,
    ) -> Self {
        Self {
            geometry: CollisionGeometry::build(layout, fetch),
            cells: HashMap::default(),
            kept: 0,
        }
    }

    fn around(&mut self, feet: DVec3) -> &CellColliders {
        if self.kept > KEPT_TRIANGLES {
            (self.cells, self.kept) = Default::default();
        }
        self.cells.entry(cell_of(feet)).or_insert_with_key(|cell| {
            let new = CellColliders::of(*cell, &self.geometry);
            self.kept += new.triangles + CELL_TRIANGLES;
            new
        })
    }

    /// A new pawn. One that would be partly in the ground is lifted out of it.
    pub fn place(&mut self, mut pose: PawnPose) -> Pawn {
        let feet = DVec3::from(pose.position);
        let around = self.around(feet);
        let lifted = |step| feet + DVec3::Y * (GAP + f64::from(step) / 20.0 * PAWN_HEIGHT);
        let free = (0..=20).map(lifted).find(|feet| !around.is_blocked(*feet));
        pose.position = free.unwrap_or(feet).into();
        Pawn {
            pose,
            ..Pawn::default()
        }
    }

    /// Whether a pawn that started from `home` has nothing left to land on.
    pub fn has_fallen_out(&self, pawn: &Pawn, home: &PawnPose) -> bool {
        let bottom = self.geometry.bottom.unwrap_or(f64::INFINITY);
        pawn.pose.position[1] < bottom.min(home.position[1]) - KILL_DEPTH || !pawn.pose.is_valid()
    }

    /// Moves a pawn on by one tick, and leaves its count of inputs alone. One that stands, and is
    /// not told to move, stays exactly as it is.
    pub fn step(&mut self, pawn: &mut Pawn, input: PawnInput) {
        pawn.pose.heading = input.heading;
        let pace = DVec3::new(input.right.into(), 0.0, -f64::from(input.forward));
        if pawn.is_grounded && pace == DVec3::ZERO && !input.jump {
            return;
        }
        let speed = match input.run {
            true => RUNNING_SPEED,
            false => WALKING_SPEED,
        };
        let pace = (pace / f64::from(i8::MAX)).clamp_length_max(1.0) * speed;
        let (walks, seconds) = (pawn.is_grounded && !input.jump, TICK.as_secs_f64());
        pawn.rise = match pawn.is_grounded {
            true => JUMP_SPEED * f64::from(input.jump),
            false => (pawn.rise - GRAVITY * seconds).max(-FASTEST_FALL),
        };
        let velocity =
            DQuat::from_rotation_y(input.heading.radians()) * pace + DVec3::Y * pawn.rise;

        let (from, way) = (DVec3::from(pawn.pose.position), velocity * seconds);
        let around = self.around(from);
        let moved = Some(around.slide(from, way, walks)).filter(|moved| moved.is_finite());
        let moved = moved.unwrap_or_default();
        // Wedged between two steep slopes, it could neither slide nor ever become grounded.
        let is_wedged = pawn.rise < -1.0 && moved.y > way.y / 100.0;
        pawn.is_grounded =
            pawn.rise <= 0.0 && (is_wedged || around.has_ground_below(from + moved, walks));
        if pawn.is_grounded || (pawn.rise > 0.0 && moved.y < way.y / 2.0) {
            pawn.rise = 0.0;
        }
        pawn.pose.position = (from + moved).into();
    }
}
