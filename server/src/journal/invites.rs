//! A world's invites, found by name, by token, and by what the name looks like.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jarvig_protocol::access::InviteTerms;
use jarvig_protocol::wire::Role;

use super::Entry;
use super::user_names::looks;

/// What an invite's token stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    pub role: Role,
    pub token_hash: [u8; 32],
}

#[derive(Clone, Debug)]
pub struct Invitation {
    pub grant: Grant,
    pub terms: Option<InviteTerms>,
    /// Whether it opens nothing until an admin resumes it.
    pub is_waiting: bool,
}

impl Invitation {
    /// How many milliseconds it has left, if it expires.
    pub fn time_left(&self, now: u64) -> Option<u64> {
        Some(self.terms.as_ref()?.expires?.saturating_sub(now))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Invites {
    by_name: BTreeMap<Arc<str>, Invitation>,
    by_token: BTreeMap<[u8; 32], Arc<str>>,
    by_look: BTreeSet<(String, Arc<str>)>,
}

impl Invites {
    pub fn get(&self, name: &str) -> Option<&Invitation> {
        self.by_name.get(name)
    }

    /// Hashes are compared, so the time taken says nothing of a token.
    pub fn holder(&self, token_hash: [u8; 32]) -> Option<(&Arc<str>, &Invitation)> {
        self.by_name.get_key_value(self.by_token.get(&token_hash)?)
    }

    /// Another user whose name a reader could take for this one.
    pub fn look_alike(&self, name: &str) -> Option<&Arc<str>> {
        looks(name).into_iter().find_map(|look| {
            let from = self.by_look.range((look.clone(), Arc::from(""))..);
            let mut alike = from
                .take_while(|(other, _)| *other == look)
                .map(|(_, name)| name);
            alike.find(|other| ***other != *name)
        })
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Arc<str>, &Invitation)> {
        self.by_name.iter()
    }

    pub(super) fn insert(&mut self, name: Arc<str>, grant: Grant) {
        self.remove(&name);
        self.by_token.insert(grant.token_hash, name.clone());
        self.by_look
            .extend(looks(&name).map(|look| (look, name.clone())));
        let invitation = Invitation {
            grant,
            terms: None,
            is_waiting: false,
        };
        self.by_name.insert(name, invitation);
    }

    pub(super) fn set_terms(&mut self, name: &str, terms: InviteTerms) {
        if let Some(invite) = self.by_name.get_mut(name) {
            invite.terms = Some(terms);
        }
    }

    pub(super) fn set_waiting(&mut self, names: &[Arc<str>], is_waiting: bool) {
        for name in names {
            if let Some(invite) = self.by_name.get_mut(name) {
                invite.is_waiting = is_waiting;
            }
        }
    }

    pub fn remove(&mut self, name: &str) {
        if let Some((name, invite)) = self.by_name.remove_entry(name) {
            self.by_token.remove(&invite.grant.token_hash);
            for look in looks(&name) {
                self.by_look.remove(&(look, name.clone()));
            }
        }
    }

    /// Entries that give these invites again.
    pub(super) fn into_entries(self) -> impl Iterator<Item = Entry> {
        self.by_name.into_iter().flat_map(|(name, invite)| {
            let terms = invite.terms.map(|terms| Entry::Terms(name.clone(), terms));
            let waiting = invite
                .is_waiting
                .then(|| Entry::Waiting(true, vec![name.clone()]));
            let grant = Entry::Invite(name, Some(invite.grant));
            [grant].into_iter().chain(terms).chain(waiting)
        })
    }
}
