//! Requests that may no longer mean what their author meant, and how that is told.

use std::fmt;

use jarvig_protocol::history::HistoryHead;
use jarvig_protocol::{ErrorKind, Refusal, limits};

use crate::RequestId;

/// How many earlier timelines a client remembers. A server that has gone back further than that is
/// taken to share nothing with it.
const KNOWN_TIMELINES: usize = 64;

/// Requests that are not sent until their author says so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hold {
    /// What happened while they waited.
    pub reason: HoldReason,
    /// Oldest first, with their labels.
    pub requests: Vec<(RequestId, String)>,
}

/// Why requests are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HoldReason {
    /// The whole world was put back to a checkpoint.
    Restored {
        /// The revision that the restore made.
        revision: u64,
    },
    /// The server lacks revisions that the requests were made on.
    OtherTimeline,
    /// The server may have forgotten the link, so nobody knows whether the requests landed.
    Expired,
}

impl fmt::Display for HoldReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Restored { revision } => write!(
                f,
                "the whole world was restored to a checkpoint, at revision {revision}"
            ),
            Self::OtherTimeline => {
                f.write_str("the server has gone back to an earlier state, such as a backup")
            }
            Self::Expired => write!(
                f,
                "about {} days have passed, so the server cannot tell which edits it already has",
                limits::LINK_LIFE.as_secs() / 86_400
            ),
        }
    }
}

impl HoldReason {
    /// The answer to a held request that is discarded.
    pub(crate) fn refusal(self) -> Refusal {
        ErrorKind::InvalidOperation.because(match self {
            Self::Expired => format!("discarded, though it may have landed before: {self}"),
            _ => format!("discarded: while it waited, {self}"),
        })
    }
}

/// The history that a client has seen: each timeline with its last revision, the present one last.
/// It is empty before the first baseline.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct KnownHistory(pub Vec<(u64, u64)>);

impl KnownHistory {
    pub fn of(history_head: &HistoryHead) -> Self {
        let present = (history_head.timeline, history_head.revision);
        let older = history_head.ancestors.len().saturating_sub(KNOWN_TIMELINES);
        Self([&history_head.ancestors[older..], &[present]].concat())
    }

    pub fn revision(&self) -> u64 {
        self.0.last().map_or(0, |(_, revision)| *revision)
    }

    pub fn advance(&mut self, revision: u64) {
        if let Some((_, last)) = self.0.last_mut() {
            *last = revision;
        }
    }

    /// The last known revision that is part of the server's past.
    pub fn shared_with(&self, history_head: &HistoryHead) -> u64 {
        let common = |(line, last): (u64, u64)| {
            let (_, known) = self.0.iter().find(|(id, _)| *id == line)?;
            Some(last.min(*known))
        };
        let present = (history_head.timeline, history_head.revision);
        let lines = history_head.ancestors.iter().copied().chain([present]);
        lines.filter_map(common).max().unwrap_or(0)
    }

    /// Why a request that was made on this history needs consent, if it does.
    pub fn hold_reason(&self, history_head: &HistoryHead) -> Option<HoldReason> {
        let revision = history_head.restored_at;
        if self.shared_with(history_head) < self.revision() {
            Some(HoldReason::OtherTimeline)
        } else if !self.0.is_empty() && revision > self.revision() {
            Some(HoldReason::Restored { revision })
        } else {
            None
        }
    }
}
