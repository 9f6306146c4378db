//! Whether the user's work is safe.

use std::time::Duration;

use jarvig_link::LinkError::Revoked;
use jarvig_link::{Link, LinkState};

use crate::text::count;

/// How long a request may go unanswered before it shows as stalled.
const STALL: Duration = Duration::from_secs(5);

/// The connection, and the edits that wait on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub connection: LinkState,
    /// The requests that have no answer yet.
    pub pending: usize,
    /// How long the oldest of them has waited.
    pub longest_wait: Option<Duration>,
    /// Whether they wait for the user's consent.
    pub is_held: bool,
    /// Whether they are on this machine's disk, for the next editor to send.
    pub is_durable: bool,
}

/// How much a status should worry the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Good,
    Busy,
    Slow,
    Bad,
}

impl Status {
    pub fn of(link: &Link, is_durable: bool) -> Self {
        Self {
            connection: link.state().clone(),
            pending: link.pending(),
            longest_wait: link.longest_wait(),
            is_held: link.held().is_some(),
            is_durable,
        }
    }

    /// One word, and its tone.
    pub fn headline(&self) -> (&'static str, Health) {
        match self.connection {
            LinkState::Connecting => ("Connecting", Health::Busy),
            LinkState::Offline(_) => ("Offline", Health::Bad),
            LinkState::Refused(Revoked) => ("Revoked", Health::Bad),
            LinkState::Refused(_) => ("Refused", Health::Bad),
            LinkState::Online if self.is_held => ("Held", Health::Slow),
            LinkState::Online if self.pending == 0 => ("Saved", Health::Good),
            LinkState::Online if self.longest_wait >= Some(STALL) => ("Stalled", Health::Slow),
            LinkState::Online => ("Pending", Health::Busy),
        }
    }

    /// What lies behind the headline. Empty if there is nothing to add.
    pub fn detail(&self) -> String {
        let edits = count(self.pending, "edit", "edits");
        match (&self.connection, self.pending) {
            (LinkState::Connecting | LinkState::Online, 0) => String::new(),
            (LinkState::Online, _) if self.is_held => format!("{edits} waiting for your consent"),
            (LinkState::Connecting | LinkState::Online, _) => {
                format!("{edits} waiting for the server")
            }
            (LinkState::Offline(cause), 0) => format!("Trying again: {cause}"),
            (LinkState::Offline(cause), _) => format!("{edits} queued. Trying again: {cause}"),
            (LinkState::Refused(Revoked), 0) => "Ask an admin for a new invite".into(),
            (LinkState::Refused(Revoked), _) => format!("{edits} not saved"),
            (LinkState::Refused(cause), 0) => cause.to_string(),
            (LinkState::Refused(cause), _) => format!("{edits} not saved: {cause}"),
        }
    }

    /// What the user must not miss, if there is such a thing.
    pub fn warning(&self) -> Option<(&'static str, Health)> {
        let (_, health) = self.headline();
        let text = match self.connection {
            LinkState::Offline(_) if self.is_durable => {
                "Offline. Edits are kept on this computer until the server is back."
            }
            LinkState::Offline(_) => "Offline. Keep this window open until the server is back.",
            LinkState::Refused(Revoked) => {
                "An admin has revoked your invite. Nothing more can be saved."
            }
            LinkState::Refused(_) => "The server refused this editor. Nothing more can be saved.",
            _ if health == Health::Slow && !self.is_held => "The server is slow to answer.",
            _ => return None,
        };
        Some((text, health))
    }

    /// Whether trying again cannot help.
    pub fn has_ended(&self) -> bool {
        matches!(self.connection, LinkState::Refused(_))
    }

    /// Whether the editor can close with no edit lost.
    pub fn is_safe_to_leave(&self) -> bool {
        self.pending == 0 || (self.is_durable && !self.has_ended())
    }

    /// How long until the headline changes if the server sends nothing.
    pub fn changes_in(&self) -> Option<Duration> {
        STALL.checked_sub(self.longest_wait?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waiting(connection: LinkState, seconds: Option<u64>) -> Status {
        Status {
            connection,
            pending: usize::from(seconds.is_some()),
            longest_wait: seconds.map(Duration::from_secs),
            is_held: false,
            is_durable: true,
        }
    }

    #[test]
    fn an_edit_is_pending_and_after_five_seconds_stalled() {
        let online = |seconds| waiting(LinkState::Online, seconds);
        assert_eq!(online(None).headline().0, "Saved");
        assert_eq!(online(Some(4)).headline().0, "Pending");
        assert_eq!(online(Some(4)).changes_in(), Some(Duration::from_secs(1)));
        assert_eq!(online(Some(5)).headline().0, "Stalled");
        assert_eq!(online(Some(6)).changes_in(), None);
    }

    #[test]
    fn offline_names_its_cause_and_counts_the_queue() {
        let cause = jarvig_link::LinkError::Lost("timed out".into());
        let status = waiting(LinkState::Offline(cause), Some(9));
        assert_eq!(status.headline().0, "Offline");
        assert_eq!(
            status.detail(),
            "1 edit queued. Trying again: the connection was lost: timed out"
        );
    }
}
