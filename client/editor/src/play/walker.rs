//! Walking: from keys and frames of any length to a pawn's inputs, and from its steps to an eye
//! that moves smoothly.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DAffine3, DQuat, DVec2, DVec3};
use jarvig_motion::{CollisionWorld, Prediction};
use jarvig_protocol::play::{Heading, Pawn, PawnInput, PawnPose, TICK};

/// In seconds: what a stair, a correction or a colleague's step takes to be two thirds shown.
const EASING: f64 = 0.06;
/// In metres. A longer way is no step, but a respawn, and shows at once.
const TELEPORT: f64 = 4.0;
/// In metres and in radians: a difference that nobody sees.
const AT_REST: f64 = 1e-3;

/// What the user does during one frame of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WalkInput {
    pub seconds: f64,
    /// Its heading is not read.
    pub keys: PawnInput,
    /// To the right and downward, in radians.
    pub turn: DVec2,
}

/// A pawn as it is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShownPawn {
    pub feet: DVec3,
    pub yaw: f64,
}

impl ShownPawn {
    pub fn at(pose: &PawnPose) -> Self {
        Self {
            feet: pose.position.into(),
            yaw: pose.heading.radians(),
        }
    }

    /// Goes part of the way to where the server has it, and says whether any is left.
    pub fn approach(&mut self, pose: &PawnPose, seconds: f64) -> bool {
        let (goal, share) = (Self::at(pose), 1.0 - (-seconds / EASING).exp());
        let way = goal.feet - self.feet;
        let turn = (goal.yaw - self.yaw + PI).rem_euclid(TAU) - PI;
        let is_gradual = (AT_REST..TELEPORT).contains(&way.length().max(turn.abs()));
        *self = match is_gradual {
            true => Self {
                feet: self.feet + way * share,
                yaw: self.yaw + turn * share,
            },
            false => goal,
        };
        is_gradual
    }

    pub fn pose(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(DQuat::from_rotation_y(self.yaw), self.feet)
    }
}

/// One's own pawn.
pub struct Walker {
    prediction: Prediction,
    yaw: f64,
    pub pitch: f64,
    /// How much of the next tick has passed, from 0 to 1.
    phase: f64,
    /// What the last step moved the feet by. It is shown during the tick that follows.
    last_step: DVec3,
    /// How far what is shown is from the truth. It fades.
    lag: DVec3,
    /// Whether a jump was asked for between two ticks.
    owes_jump: bool,
}

impl Walker {
    pub fn new(collision_world: CollisionWorld, pawn: Pawn) -> Self {
        Self {
            prediction: Prediction::new(collision_world, pawn),
            yaw: pawn.pose.heading.radians(),
            pitch: 0.0,
            phase: 0.0,
            last_step: DVec3::ZERO,
            lag: DVec3::ZERO,
            owes_jump: false,
        }
    }

    fn feet(&self) -> DVec3 {
        self.prediction.pawn().pose.position.into()
    }

    pub fn shown(&self) -> ShownPawn {
        ShownPawn {
            feet: self.feet() - self.last_step * (1.0 - self.phase) + self.lag,
            yaw: self.yaw,
        }
    }

    /// Takes in the server's pawn.
    pub fn settle(&mut self, pawn: Pawn) {
        let expected = self.feet();
        self.prediction.reconcile(pawn);
        self.lag += expected - self.feet();
        if self.lag.length() > TELEPORT {
            self.lag = DVec3::ZERO;
        }
    }

    /// `send` says whether an input is on its way. It returns whether the next frame will differ
    /// even if nothing is pressed.
    pub fn walk(&mut self, walk_input: WalkInput, mut send: impl FnMut(PawnInput) -> bool) -> bool {
        self.yaw -= walk_input.turn.x;
        self.pitch = (self.pitch - walk_input.turn.y).clamp(-FRAC_PI_2, FRAC_PI_2);
        self.owes_jump |= walk_input.keys.jump;
        self.phase += walk_input.seconds / TICK.as_secs_f64();
        let heading = Heading::from_radians(self.yaw);
        let is_still = |pawn: &Pawn, jump: bool| {
            let goes = walk_input.keys.forward != 0 || walk_input.keys.right != 0 || jump;
            pawn.is_grounded && pawn.pose.heading == heading && !goes
        };
        while self.phase >= 1.0 {
            let (before, jump) = (self.prediction.pawn(), std::mem::take(&mut self.owes_jump));
            let input = PawnInput {
                heading,
                jump: jump || walk_input.keys.jump,
                ..walk_input.keys
            };
            if !is_still(&before, input.jump) && send(input) {
                self.prediction.step(input);
            }
            self.last_step = self.feet() - DVec3::from(before.pose.position);
            if before.is_grounded && self.prediction.pawn().is_grounded {
                self.lag.y -= std::mem::take(&mut self.last_step.y);
            }
            self.phase -= 1.0;
        }
        self.lag *= (-walk_input.seconds / EASING).exp();
        if self.lag.length() < AT_REST {
            self.lag = DVec3::ZERO;
        }
        let has_more = self.lag != DVec3::ZERO || self.last_step != DVec3::ZERO;
        has_more || !is_still(&self.prediction.pawn(), self.owes_jump)
    }
}
