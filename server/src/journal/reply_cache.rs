//! What each link has been answered, so that a request that is sent again never runs twice.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use jarvig_protocol::{Answer, limits};
use serde::{Deserialize, Serialize};

use super::Entry;

const LINK_LIFE: u64 = limits::LINK_LIFE.as_millis() as u64;

/// A link's id, within its user's name so that nobody can claim another's link.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LinkKey {
    pub user: Arc<str>,
    pub link: [u8; 16],
}

/// What became of one request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub number: u64,
    /// The link had seen the answers up to this one.
    pub confirmed: u64,
    pub time: u64,
    pub answer: Answer,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LinkRecord {
    pub last_used: u64,
    /// The unconfirmed answers by number, rising. The last is that of the link's latest request.
    pub answers: VecDeque<(u64, Answer)>,
}

#[derive(Clone, Debug, Default)]
pub struct ReplyCache {
    links: BTreeMap<LinkKey, LinkRecord>,
    /// The links with answers that the journal had no room for.
    unsaved: BTreeSet<LinkKey>,
}

impl ReplyCache {
    /// The number of the link's latest decided request, or 0.
    pub fn highest(&self, link: &LinkKey) -> u64 {
        let latest = |record: &LinkRecord| record.answers.back().map(|(number, _)| *number);
        self.links.get(link).and_then(latest).unwrap_or(0)
    }

    pub fn answer(&self, link: &LinkKey, number: u64) -> Option<&Answer> {
        let answers = &self.links.get(link)?.answers;
        let index = answers.binary_search_by_key(&number, |(number, _)| *number);
        Some(&answers[index.ok()?].1)
    }

    pub fn record(&mut self, link: LinkKey, decision: Decision) {
        let record = self.links.entry(link).or_default();
        let is_confirmed = |(number, _): &mut (u64, _)| *number <= decision.confirmed;
        while record.answers.pop_front_if(is_confirmed).is_some() {}
        record.answers.push_back((decision.number, decision.answer));
        record.last_used = decision.time;
    }

    pub fn replace(&mut self, link: LinkKey, record: LinkRecord) {
        self.links.insert(link, record);
    }

    /// Says whether there was anything to forget.
    pub fn forget(&mut self, link: &LinkKey) -> bool {
        self.unsaved.remove(link);
        self.links.remove(link).is_some()
    }

    pub(crate) fn forget_user(&mut self, user: &Arc<str>) {
        let key = |byte| LinkKey {
            user: user.clone(),
            link: [byte; 16],
        };
        let own = key(0)..=key(u8::MAX);
        for (link, _) in self.links.extract_if(own, |_, _| true) {
            self.unsaved.remove(&link);
        }
    }

    /// Entries that give these answers again.
    pub(crate) fn into_entries(self) -> impl Iterator<Item = Entry> {
        self.links
            .into_iter()
            .map(|(link, record)| Entry::Link(link, record))
    }

    /// A connected link is kept however old: it has been told what was decided, and will ask for it.
    pub(crate) fn expire(&mut self, now: u64, is_connected: impl Fn(&LinkKey) -> bool) {
        self.links.retain(|link, record| {
            now.saturating_sub(record.last_used) < LINK_LIFE || is_connected(link)
        });
    }

    pub(crate) fn mark_unsaved(&mut self, link: &LinkKey) {
        self.unsaved.insert(link.clone());
    }

    pub(crate) fn unsaved(&self) -> impl Iterator<Item = (&LinkKey, &LinkRecord)> {
        self.unsaved
            .iter()
            .filter_map(|link| self.links.get_key_value(link))
    }

    pub(crate) fn mark_saved(&mut self) {
        self.unsaved.clear();
    }
}
