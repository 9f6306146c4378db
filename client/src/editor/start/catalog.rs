//! A server's worlds, asked for off the window's thread.

use std::sync::mpsc::{self, Receiver};

use jarvig_link::LinkError;
use jarvig_protocol::Invite;
use jarvig_protocol::wire::WorldSummary;

use crate::editor::window::Waker;

pub type Worlds = Result<Vec<WorldSummary>, LinkError>;

pub struct Catalog {
    pub invite: Invite,
    /// What the names that are shown must contain.
    pub filter: String,
    /// `None` until the server has answered.
    pub worlds: Option<Worlds>,
    answer: Receiver<Worlds>,
}

impl Catalog {
    pub fn ask(invite: Invite, waker: Waker) -> std::io::Result<Self> {
        let (asker, (done, answer)) = (invite.clone(), mpsc::channel());
        std::thread::Builder::new().spawn(move || {
            done.send(jarvig_link::list_worlds(&asker)).ok();
            waker.wake();
        })?;
        Ok(Self::awaiting(invite, answer))
    }

    pub fn awaiting(invite: Invite, answer: Receiver<Worlds>) -> Self {
        Self {
            invite,
            filter: String::new(),
            worlds: None,
            answer,
        }
    }

    /// Takes in the answer, and says whether it has just come.
    pub fn poll(&mut self) -> bool {
        let answer = self.answer.try_recv();
        answer.map(|it| self.worlds = Some(it)).is_ok()
    }

    pub fn shown(&self) -> Vec<&WorldSummary> {
        let filter = self.filter.trim().to_lowercase();
        let worlds = self.worlds.iter().flatten().flatten();
        worlds.filter(|it| it.name.contains(&filter)).collect()
    }

    pub fn invite_to(&self, world: &WorldSummary) -> Invite {
        Invite {
            world: world.name.clone(),
            ..self.invite.clone()
        }
    }
}
