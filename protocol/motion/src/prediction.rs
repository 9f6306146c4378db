//! Client-side prediction of the player's own pawn.

use std::collections::VecDeque;

use jarvig_protocol::play::{Pawn, PawnInput};

use crate::CollisionWorld;

pub struct Prediction {
    collision_world: CollisionWorld,
    /// As the server last had it.
    confirmed: Pawn,
    /// Each later input, with the pawn that it is expected to leave.
    ahead: VecDeque<(PawnInput, Pawn)>,
}

impl Prediction {
    /// For a pawn that has no input under way.
    pub fn new(collision_world: CollisionWorld, confirmed: Pawn) -> Self {
        Self {
            collision_world,
            confirmed,
            ahead: VecDeque::new(),
        }
    }

    /// The pawn after every input so far.
    pub fn pawn(&self) -> Pawn {
        self.ahead.back().map_or(self.confirmed, |(_, pawn)| *pawn)
    }

    /// Call it for each input that is sent.
    pub fn step(&mut self, input: PawnInput) {
        let mut pawn = self.pawn();
        self.collision_world.step(&mut pawn, input);
        pawn.inputs += 1;
        self.ahead.push_back((input, pawn));
    }

    /// Takes in the server's pawn. If that is not the one expected, the later inputs are carried
    /// out again from there.
    pub fn reconcile(&mut self, pawn: Pawn) {
        let is_confirmed = |(_, expected): &mut (PawnInput, Pawn)| expected.inputs <= pawn.inputs;
        while let Some((_, expected)) = self.ahead.pop_front_if(is_confirmed) {
            self.confirmed = expected;
        }
        if std::mem::replace(&mut self.confirmed, pawn) != pawn {
            for (input, _) in std::mem::take(&mut self.ahead) {
                self.step(input);
            }
        }
    }
}
