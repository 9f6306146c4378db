//! This client's part in a run.

use std::collections::VecDeque;

use jarvig_protocol::limits;
use jarvig_protocol::play::{InputBatch, PawnInput, Run};
use jarvig_protocol::wire;

use super::Conversation;
use crate::Event;

/// The inputs that the server is not known to have carried out.
#[derive(Default)]
pub(super) struct Inputs {
    first: u64,
    unsettled: VecDeque<PawnInput>,
    has_changed: bool,
}

impl Conversation {
    /// See [`Link::steer`](crate::Link::steer).
    pub fn steer(&mut self, input: PawnInput) -> bool {
        let is_live = self.replica.run().is_some_and(|run| !run.is_paused);
        let has_room = self.inputs.unsettled.len() < limits::PAWN_INPUTS;
        let is_taken = is_live && has_room && self.replica.own_pawn().is_some();
        self.inputs.unsettled.extend(is_taken.then_some(input));
        self.inputs.has_changed |= is_taken;
        is_taken
    }

    /// See [`Link::unsettled_inputs`](crate::Link::unsettled_inputs).
    pub fn unsettled_inputs(&self) -> usize {
        self.inputs.unsettled.len()
    }

    /// The datagram to send from now on, if that has changed. An empty one is none.
    pub fn take_input_batch(&mut self) -> Option<Vec<u8>> {
        std::mem::take(&mut self.inputs.has_changed).then(|| {
            match self.replica.run().and_then(|run| run.own) {
                Some(pawn) if self.unsettled_inputs() > 0 => {
                    wire::encode_input_batch(&InputBatch {
                        pawn,
                        first: self.inputs.first,
                        inputs: self.inputs.unsettled.iter().copied().collect(),
                    })
                }
                _ => Vec::new(),
            }
        })
    }

    pub(super) fn run_changed(&mut self, run: Option<Run>) {
        let own = |run: Option<&Run>| run.and_then(|run| run.own);
        if own(run.as_ref()) != own(self.replica.run()) {
            self.replica.pawns.clear();
            self.inputs = Inputs {
                has_changed: true,
                ..Inputs::default()
            };
        }
        if std::mem::replace(&mut self.replica.run, run) != self.replica.run {
            let players = self.replica.run.iter().flat_map(|run| &run.players);
            (self.replica.pawns).retain(|id, _| players.clone().any(|player| player.0 == *id));
            self.unread.push(Event::RunChanged);
        }
    }

    pub(super) fn receive_pawns(&mut self, datagram: &[u8]) {
        let run = self.replica.run.as_ref().filter(|run| run.own.is_some());
        let Some((run, (tick, pawns))) = run.zip(wire::decode_pawns(datagram)) else {
            return;
        };
        let mut has_moved = false;
        for (id, pawn) in pawns {
            let is_newer = self.replica.pawns.get(&id).is_none_or(|old| old.0 < tick);
            if is_newer && run.players.iter().any(|player| player.0 == id) {
                let old = self.replica.pawns.insert(id, (tick, pawn));
                has_moved |= old.is_none_or(|(_, old)| old != pawn);
            }
        }
        let done = self.replica.own_pawn().map_or(0, |pawn| pawn.inputs);
        let inputs = &mut self.inputs;
        while inputs.first < done && inputs.unsettled.pop_front().is_some() {
            (inputs.first, inputs.has_changed) = (inputs.first + 1, true);
        }
        if has_moved {
            self.unread.push(Event::PawnsMoved);
        }
    }
}
