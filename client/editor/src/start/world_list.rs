//! A server's worlds, asked for off the window's thread.

use jarvig_link::LinkError;
use jarvig_platform::Task;
use jarvig_protocol::Invite;
use jarvig_protocol::wire::WorldSummary;

use crate::waker::Waker;

pub type Worlds = Result<Vec<WorldSummary>, LinkError>;

pub struct WorldList {
    pub invite: Invite,
    /// What the names that are shown must contain.
    pub filter: String,
    /// `None` until the server has answered.
    pub worlds: Option<Worlds>,
    answer: Task<Worlds>,
}

impl WorldList {
    pub fn ask(invite: Invite, waker: Waker) -> Self {
        let asker = invite.clone();
        let list = move || jarvig_link::list_worlds(&asker);
        let answer = Task::spawn_and_wake("worlds", list, move || waker.wake());
        Self::awaiting(invite, answer)
    }

    pub fn awaiting(invite: Invite, answer: Task<Worlds>) -> Self {
        Self {
            invite,
            filter: String::new(),
            worlds: None,
            answer,
        }
    }

    /// Takes in the answer, and says whether it has just come.
    pub fn poll(&mut self) -> bool {
        let failed = |error: std::io::Error| Err(LinkError::System(error.to_string()));
        let Some(answer) = self.answer.poll() else {
            return false;
        };
        self.worlds = Some(answer.unwrap_or_else(failed));
        true
    }

    pub fn shown(&self) -> Vec<&WorldSummary> {
        let filter = self.filter.trim().to_lowercase();
        let worlds = self.worlds.iter().flatten().flatten();
        worlds
            .filter(|world| world.name.contains(&filter))
            .collect()
    }

    pub fn invite_to(&self, world: &WorldSummary) -> Invite {
        Invite {
            world: world.name.clone(),
            ..self.invite.clone()
        }
    }
}
