//! Whether the user's work is safe.

use std::time::Duration;

use jarvig_link::{Link, LinkError, LinkState};

use crate::text::count;

/// How long a request may go unanswered before it shows as stalled.
const STALL: Duration = Duration::from_secs(5);

/// How the link to the server stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Connection {
    Connecting,
    Online,
    /// It keeps trying. With the cause.
    Offline(String),
    /// It has given up. With the cause.
    Refused(String),
    /// An admin has voided the invite.
    Revoked,
}

/// The connection, and the edits that wait on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub connection: Connection,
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
            connection: match link.state() {
                LinkState::Connecting => Connection::Connecting,
                LinkState::Online => Connection::Online,
                LinkState::Offline(cause) => Connection::Offline(cause.to_string()),
                LinkState::Refused(LinkError::Revoked) => Connection::Revoked,
                LinkState::Refused(cause) => Connection::Refused(cause.to_string()),
            },
            pending: link.pending(),
            longest_wait: link.longest_wait(),
            is_held: link.held().is_some(),
            is_durable,
        }
    }

    /// One word, and its tone.
    pub fn headline(&self) -> (&'static str, Health) {
        match self.connection {
            Connection::Connecting => ("Connecting", Health::Busy),
            Connection::Offline(_) => ("Offline", Health::Bad),
            Connection::Refused(_) => ("Refused", Health::Bad),
            Connection::Revoked => ("Revoked", Health::Bad),
            Connection::Online if self.is_held => ("Held", Health::Slow),
            Connection::Online if self.pending == 0 => ("Saved", Health::Good),
            Connection::Online if self.longest_wait >= Some(STALL) => ("Stalled", Health::Slow),
            Connection::Online => ("Pending", Health::Busy),
        }
    }

    /// What lies behind the headline. Empty if there is nothing to add.
    pub fn detail(&self) -> String {
        let edits = count(self.pending, "edit", "edits");
        match (&self.connection, self.pending) {
            (Connection::Connecting | Connection::Online, 0) => String::new(),
            (Connection::Online, _) if self.is_held => format!("{edits} waiting for your consent"),
            (Connection::Connecting | Connection::Online, _) => {
                format!("{edits} waiting for the server")
            }
            (Connection::Offline(cause), 0) => format!("Trying again: {cause}"),
            (Connection::Offline(cause), _) => format!("{edits} queued. Trying again: {cause}"),
            (Connection::Refused(cause), 0) => cause.clone(),
            (Connection::Refused(cause), _) => format!("{edits} not saved: {cause}"),
            (Connection::Revoked, 0) => "Ask an admin for a new invite".into(),
            (Connection::Revoked, _) => format!("{edits} not saved"),
        }
    }

    /// What the user must not miss, if there is such a thing.
    pub fn warning(&self) -> Option<(&'static str, Health)> {
        let (_, health) = self.headline();
        let text = match self.connection {
            Connection::Offline(_) if self.is_durable => {
                "Offline. Edits are kept on this computer until the server is back."
            }
            Connection::Offline(_) => "Offline. Keep this window open until the server is back.",
            Connection::Refused(_) => "The server refused this editor. Nothing more can be saved.",
            Connection::Revoked => "An admin has revoked your invite. Nothing more can be saved.",
            _ if health == Health::Slow && !self.is_held => "The server is slow to answer.",
            _ => return None,
        };
        Some((text, health))
    }

    /// Whether trying again cannot help.
    pub fn has_ended(&self) -> bool {
        matches!(
            self.connection,
            Connection::Refused(_) | Connection::Revoked
        )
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

    fn waiting(connection: Connection, seconds: Option<u64>) -> Status {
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
        let online = |seconds| waiting(Connection::Online, seconds);
        assert_eq!(online(None).headline().0, "Saved");
        assert_eq!(online(Some(4)).headline().0, "Pending");
        assert_eq!(online(Some(4)).changes_in(), Some(Duration::from_secs(1)));
        assert_eq!(online(Some(5)).headline().0, "Stalled");
        assert_eq!(online(Some(6)).changes_in(), None);
    }

    #[test]
    fn offline_names_its_cause_and_counts_the_queue() {
        let status = waiting(Connection::Offline("timed out".into()), Some(9));
        assert_eq!(status.headline().0, "Offline");
        assert_eq!(status.detail(), "1 edit queued. Trying again: timed out");
    }
}
