//! Who plays. A run's copy of the world is a view of it, so starting one costs the same at any
//! size, and nothing that happens in it can reach the authored world.

use std::collections::BTreeMap;
use std::sync::Arc;

use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue, LimitExceeded};
use jarvig_protocol::play::{Control, PawnId, PawnPose, Run};
use jarvig_protocol::wire::ServerMessage;
use jarvig_protocol::{Refusal, limits};
use jarvig_world::WorldView;

use super::{Authority, Client, ClientId};

/// What whoever moves the pawns is to do. A run's orders lie between its start and its end.
pub enum PlayOrder {
    Start(Arc<WorldView>),
    /// With where to stand if there is no Spawn.
    Join(PawnId, ClientId, PawnPose),
    Leave(PawnId),
    Pause(bool),
    End,
}

#[derive(Default)]
pub(super) struct Play {
    /// There is one while anyone plays.
    copy: Option<Arc<WorldView>>,
    is_paused: bool,
    players: BTreeMap<PawnId, ClientId>,
    pawns_made: u64,
    orders: Vec<PlayOrder>,
}

pub(super) fn read_only() -> Refusal {
    InvalidOperation.because("the runtime copy is read-only: stop playing to edit")
}

impl Authority {
    /// Call it after each commit.
    pub fn take_play_orders(&mut self) -> Vec<PlayOrder> {
        std::mem::take(&mut self.play.orders)
    }

    /// For a client that is live. Asking for what is so already does nothing.
    pub(super) fn control(&mut self, id: ClientId, control: Control) -> Result<(), Refusal> {
        let is_playing = self.play.players.values().any(|player| *player == id);
        match (control, is_playing) {
            (Control::Play(_), true) | (Control::Stop, false) => return Ok(()),
            (Control::Play(pose), false) => self.enter_run(id, pose)?,
            (Control::Stop, true) => {
                (self.clients.entry(id)).and_modify(|client| client.show(&self.session, None));
                self.drop_players();
            }
            (Control::Pause(is_paused), true) => {
                self.play.is_paused = is_paused;
                self.play.orders.push(PlayOrder::Pause(is_paused));
            }
            (Control::Pause(_), false) => {
                return Err(InvalidOperation.because("only a player can pause or resume the run"));
            }
        }
        self.tell_of_run(None);
        Ok(())
    }

    fn enter_run(&mut self, id: ClientId, pose: PawnPose) -> Result<(), Refusal> {
        if !pose.is_valid() {
            let most = limits::POSITION;
            return Err(InvalidValue.because(format!("a pawn must start within ±{most:e} m")));
        }
        let (play, limit) = (&mut self.play, limits::PLAYERS);
        if play.players.len() == limit {
            let message = format!("the run is at its limit of {limit} players");
            return Err(LimitExceeded.because(message));
        }
        let copy = play.copy.get_or_insert_with(|| {
            let copy = Arc::new(self.session.view());
            play.orders.push(PlayOrder::Start(copy.clone()));
            copy
        });
        (self.clients.entry(id))
            .and_modify(|client| client.show(&self.session, Some(copy.clone())));
        play.pawns_made += 1;
        let pawn = PawnId(play.pawns_made);
        play.players.insert(pawn, id);
        play.orders.push(PlayOrder::Join(pawn, id, pose));
        self.drag(id, None);
        Ok(())
    }

    /// Lets go of the players who have stopped or gone, and says whether there were any.
    pub(super) fn drop_players(&mut self) -> bool {
        let (count, play) = (self.play.players.len(), &mut self.play);
        let has_left = |_: &_, id: &mut _| !self.clients.get(id).is_some_and(Client::is_playing);
        let left = play.players.extract_if(.., has_left);
        play.orders
            .extend(left.map(|(pawn, _)| PlayOrder::Leave(pawn)));
        if play.players.is_empty() && play.copy.take().is_some() {
            play.is_paused = false;
            play.orders.push(PlayOrder::End);
        }
        play.players.len() != count
    }

    /// Tells a newcomer of the run if there is one; with no newcomer, it tells everyone.
    pub(super) fn tell_of_run(&mut self, newcomer: Option<ClientId>) {
        let play = &self.play;
        let named =
            |(pawn, id): (&PawnId, _)| Some((*pawn, self.clients.get(id)?.user.name.clone()));
        let mut run = play.copy.as_ref().map(|copy| Run {
            revision: copy.counters().revision,
            is_paused: play.is_paused,
            players: play.players.iter().filter_map(named).collect(),
            own: None,
        });
        let for_others = bytes::Bytes::from(ServerMessage::encode_run(run.as_ref()));
        for (id, client) in &mut self.clients {
            if newcomer.is_some_and(|new| new != *id || run.is_none()) {
                continue;
            }
            let own = play.players.iter().find(|(_, player)| *player == id);
            client.run_changed(match run.as_mut().zip(own) {
                Some((run, (pawn, _))) => {
                    run.own = Some(*pawn);
                    ServerMessage::encode_run(Some(run)).into()
                }
                None => for_others.clone(),
            });
        }
    }
}
