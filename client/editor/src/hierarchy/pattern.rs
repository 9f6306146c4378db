//! What a search looks for in a row.

use foldhash::HashSet;
pub(super) use jarvig_protocol::search::{Fit, Words};
use jarvig_protocol::{EntityOutlineInfo, EntityUuid};

#[derive(Debug)]
pub(super) enum Pattern {
    Words(Words),
    /// The entities that the server has found, once it has answered.
    Found(Option<HashSet<EntityUuid>>),
}

impl Pattern {
    pub fn fit(&mut self, row: &EntityOutlineInfo) -> Fit {
        match self {
            Self::Words(words) => words.fit(row.label(), row.class, row.uuid),
            Self::Found(Some(found)) if found.contains(&row.uuid) => Fit::Good,
            Self::Found(_) => Fit::None,
        }
    }
}
