//! Play: walking a copy of the world, which the server makes when a run starts.
//!
//! Who plays travels on the edit stream. What they press, and where their pawns are, travels in
//! datagrams.

use std::f64::consts::TAU;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::limits;

/// How many steps a pawn takes in a second.
pub const TICKS_PER_SECOND: u32 = 60;
/// The length of one step.
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICKS_PER_SECOND as u64);
/// How tall a pawn is, in metres.
pub const PAWN_HEIGHT: f64 = 1.8;
/// Half of how wide it is.
pub const PAWN_RADIUS: f64 = 0.3;
/// How far above its feet its eyes are.
pub const EYE_HEIGHT: f64 = 1.65;

/// What a client can ask of the run. A world has one at a time, and anyone may take part.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    /// Joins the run, or starts one. The pawn stands on a Spawn, or here if the world has none.
    Play(PawnPose),
    /// Freezes every pawn, or with `false` lets them go on.
    Pause(bool),
    /// Leaves the run, which ends with its last player.
    Stop,
}

/// Where a pawn stands, and which way it faces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PawnPose {
    /// Its feet, in the world.
    pub position: [f64; 3],
    /// Which way it faces.
    pub heading: Heading,
}

impl PawnPose {
    /// Whether its position is one that an entity could have.
    pub fn is_valid(&self) -> bool {
        (self.position.iter()).all(|x| x.abs() <= limits::POSITION)
    }
}

/// A turn about +Y, in 65,536ths of a full one. At 0 a pawn faces −Z, and at a quarter −X.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heading(pub u16);

impl Heading {
    /// The nearest to an angle.
    pub fn from_radians(angle: f64) -> Self {
        Self(((angle / TAU).rem_euclid(1.0) * 65_536.0).round() as u32 as u16)
    }

    /// From 0 up to a full turn.
    pub fn radians(self) -> f64 {
        f64::from(self.0) / 65_536.0 * TAU
    }
}

/// Names one player's pawn, from their joining a run until they leave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PawnId(pub u64);

/// The run that is under way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// The revision that its copy of the world was made at.
    pub revision: u64,
    /// Whether it is frozen.
    pub is_paused: bool,
    /// Each pawn with its user's name, oldest first.
    pub players: Vec<(PawnId, String)>,
    /// This client's, if it plays. Its replica then shows the run's copy of the world.
    pub own: Option<PawnId>,
}

/// What a player presses during one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PawnInput {
    /// Which way to face.
    pub heading: Heading,
    /// From −127, backward at full speed, to 127.
    pub forward: i8,
    /// Likewise, from left to right.
    pub right: i8,
    /// Whether to jump, if there is ground to jump from.
    pub jump: bool,
    /// Whether to run.
    pub run: bool,
}

/// All that a pawn's next step depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pawn {
    /// Where it is.
    pub pose: PawnPose,
    /// How fast it rises, in metres a second.
    pub rise: f64,
    /// Whether it stands on something that is not too steep.
    pub is_grounded: bool,
    /// How many of its player's inputs have been carried out.
    pub inputs: u64,
}

/// A player's inputs that the server is not known to have carried out. Each datagram has them all,
/// so a lost one costs nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputBatch {
    /// Whose they are.
    pub pawn: PawnId,
    /// How many came before these.
    pub first: u64,
    /// At most [`limits::PAWN_INPUTS`].
    pub inputs: Vec<PawnInput>,
}
