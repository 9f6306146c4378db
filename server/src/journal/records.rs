//! What outlasts a restart beside the world's content. It stays small however long the history:
//! an undo stack is a list that is linked through the steps in the journal.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use jarvig_protocol::access::AuditEvent;
use jarvig_protocol::history::Checkpoint;
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{BlobHash, limits};
use serde::{Deserialize, Serialize};

use super::invites::Invites;
use super::locks::Locks;
use super::{ADMIN, Entry, ReplyCache};

/// How many earlier timelines are remembered. A client that has been away for longer is told that
/// its history is not the server's.
const ANCESTORS: usize = 1024;

/// The top of an undo or redo stack. Each step records the stack that it was pushed onto.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    /// How many presses do nothing before `step` is reached. One stands for an edit that was
    /// refused, or for a step that was passed over.
    pub blanks: u32,
    /// A revision, or 0 if there is none.
    pub step: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stacks {
    pub undo: Stack,
    pub redo: Stack,
}

impl Stack {
    /// Returns what now lies beneath the step.
    pub(crate) fn push(&mut self, step: u64) -> Self {
        std::mem::replace(self, Self { blanks: 0, step })
    }
}

impl Stacks {
    /// Someone who presses undo next means the refused edit, not the one before it.
    pub(crate) fn note_refusal(&mut self) {
        self.undo.blanks = self.undo.blanks.max(1);
    }
}

/// Whose stacks: a user's name, and their tool.
pub type Author = (Arc<str>, Tool);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timeline {
    pub id: u64,
    /// Each with the last revision that it shares with this one.
    pub ancestors: Vec<(u64, u64)>,
}

impl Timeline {
    /// Begins the timeline `id` after this revision, unless that has begun already.
    pub fn fork(&mut self, id: u64, revision: u64) {
        if self.id != id {
            let ancestors = &mut self.ancestors;
            ancestors.push((std::mem::replace(&mut self.id, id), revision));
            ancestors.drain(..ancestors.len().saturating_sub(ANCESTORS));
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Records {
    pub reply_cache: ReplyCache,
    pub stacks: BTreeMap<Author, Stacks>,
    pub checkpoints: BTreeMap<String, Checkpoint>,
    pub invites: Invites,
    /// The last revision that each user's editor is known to have had.
    pub seen: BTreeMap<Arc<str>, u64>,
    pub timeline: Timeline,
    /// The revision of the latest restore of the whole world.
    pub restored_at: u64,
    pub locks: Locks,
    /// The latest events, oldest first.
    pub audit: VecDeque<Arc<AuditEvent>>,
    /// Lost blobs that only old steps name, and that a repair has given up.
    pub written_off: BTreeSet<BlobHash>,
    /// What a server has found missing that it had acknowledged. It stands until a repair.
    pub shortfall: Option<String>,
}

impl Records {
    /// Takes in an entry that is on disk. Those that are about the world's content change nothing.
    pub fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Decision(link, decision) => self.reply_cache.record(link, decision),
            Entry::Link(link, record) => self.reply_cache.replace(link, record),
            Entry::Goodbye(link) => drop(self.reply_cache.forget(&link)),
            Entry::Stacks(author, stacks) => drop(self.stacks.insert(author, stacks)),
            Entry::Checkpoint(new) => drop(self.checkpoints.insert(new.name.clone(), new)),
            Entry::Invite(name, Some(grant)) => self.invites.insert(name, grant),
            Entry::Invite(name, None) => self.forget_user(&name),
            Entry::Terms(name, terms) => self.invites.set_terms(&name, terms),
            Entry::Waiting(is_waiting, names) => self.invites.set_waiting(&names, is_waiting),
            Entry::Copied => {
                (self.invites, self.reply_cache) = Default::default();
                (self.stacks, self.seen) = Default::default();
            }
            Entry::Audit(event) => {
                self.audit.push_back(Arc::new(event));
                self.audit
                    .drain(..self.audit.len().saturating_sub(limits::AUDIT_EVENTS));
            }
            Entry::CheckpointDeleted(name) => drop(self.checkpoints.remove(&name)),
            Entry::Fork(id, revision) => self.timeline.fork(id, revision),
            Entry::WrittenOff(blobs) => self.written_off.extend(blobs),
            Entry::Shortfall(what) => self.shortfall = Some(what),
            Entry::Seen(name, revision) => {
                let seen = self.seen.entry(name).or_default();
                *seen = revision.max(*seen);
            }
            Entry::Timeline(timeline) => self.timeline = timeline,
            Entry::Restored(revision) => self.restored_at = revision,
            Entry::Locks(holder, entities) => self.locks.set(holder, &entities),
            Entry::Base => *self = Self::default(),
            Entry::Step(_) | Entry::Content(..) | Entry::End(_) | Entry::Gap => {}
        }
    }

    /// Whoever is next invited under the name is another user.
    fn forget_user(&mut self, name: &Arc<str>) {
        self.invites.remove(name);
        self.reply_cache.forget_user(name);
        self.seen.remove(name);
        for tool in [Tool::Editor, Tool::Script] {
            self.stacks.remove(&(name.clone(), tool));
        }
    }

    /// The entries that void the invites whose tokens are known to have been revoked, and have all
    /// others wait for an admin: for when the records may be older than what users were told.
    pub fn suspension(&self, revoked: &[[u8; 32]]) -> Vec<Entry> {
        let revoked = revoked.iter().filter_map(|hash| self.invites.holder(*hash));
        let revoked = revoked.map(|(name, _)| Entry::Invite(name.clone(), None));
        let names = self.invites.iter().map(|(name, _)| name.clone());
        let waiting = Entry::Waiting(true, names.collect());
        revoked.chain([waiting]).collect()
    }

    /// A token that the admin had before a backup stands only until the admin's is next replaced.
    pub fn keep_former_admin(&mut self, token_hash: Option<[u8; 32]>) {
        let former = self.invites.get(ADMIN);
        if former.map(|invite| invite.grant.token_hash) != token_hash {
            self.invites.remove(ADMIN);
        }
    }

    /// Entries that give these records again.
    pub fn into_entries(self) -> impl Iterator<Item = Entry> {
        let (stacks, seen) = (self.stacks.into_iter(), self.seen.into_iter());
        let audit = self.audit.into_iter().map(Arc::unwrap_or_clone);
        let locks = self.locks.by_holder().into_iter();
        self.reply_cache
            .into_entries()
            .chain(stacks.map(|(author, stacks)| Entry::Stacks(author, stacks)))
            .chain(self.checkpoints.into_values().map(Entry::Checkpoint))
            .chain(self.invites.into_entries())
            .chain(audit.map(Entry::Audit))
            .chain(self.shortfall.map(Entry::Shortfall))
            .chain(seen.map(|(name, revision)| Entry::Seen(name, revision)))
            .chain(locks.map(|(holder, entities)| Entry::Locks(Some(holder), entities)))
            .chain([
                Entry::Timeline(self.timeline),
                Entry::Restored(self.restored_at),
                Entry::WrittenOff(self.written_off.into_iter().collect()),
            ])
    }
}
