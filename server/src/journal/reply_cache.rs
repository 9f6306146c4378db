//! What each link has been answered, so that a request that is sent again never runs twice.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use jarvig_protocol::{Answer, limits};
use serde::{Deserialize, Serialize};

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
        let latest = self
            .links
            .get(link)
            .and_then(|record| record.answers.back());
        latest.map_or(0, |(number, _)| *number)
    }

    pub fn answer(&self, link: &LinkKey, number: u64) -> Option<&Answer> {
        let answers = &self.links.get(link)?.answers;
        let index = answers
            .binary_search_by_key(&number, |(number, _)| *number)
            .ok()?;
        Some(&answers[index].1)
    }

    pub fn record(&mut self, link: LinkKey, decision: Decision) {
        let record = self.links.entry(link).or_default();
        let confirmed = record
            .answers
            .partition_point(|(it, _)| *it <= decision.confirmed);
        record.answers.drain(..confirmed);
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
        let links: Vec<_> = self
            .links
            .range(key(0)..=key(u8::MAX))
            .map(|(link, _)| link.clone())
            .collect();
        for link in &links {
            self.forget(link);
        }
    }

    pub fn into_links(self) -> impl Iterator<Item = (LinkKey, LinkRecord)> {
        self.links.into_iter()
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
