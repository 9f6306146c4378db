//! What outlasts a restart beside the world's content. It stays small however long the history:
//! an undo stack is a list that is linked through the steps in the journal.

use std::collections::BTreeMap;
use std::sync::Arc;

use jarvig_protocol::history::Checkpoint;
use jarvig_protocol::wire::{Role, Tool};

use super::Ledger;
use super::locks::Locks;
use crate::store::Entry;

/// The top of an undo or redo stack. Each step records the stack that it was pushed onto.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stack {
    /// How many presses do nothing before `step` is reached. One stands for an edit that was
    /// refused, or for a step that was passed over.
    pub blanks: u32,
    /// A revision, or 0 if there is none.
    pub step: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stacks {
    pub undo: Stack,
    pub redo: Stack,
}

/// Whose stacks: a user's name, and their tool.
pub type Author = (Arc<str>, Tool);

/// What an invite's token stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    pub role: Role,
    pub token_hash: [u8; 32],
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timeline {
    pub id: u64,
    /// Each with the last revision that it shares with this one.
    pub ancestors: Vec<(u64, u64)>,
}

#[derive(Clone, Debug, Default)]
pub struct Records {
    pub ledger: Ledger,
    pub stacks: BTreeMap<Author, Stacks>,
    pub checkpoints: BTreeMap<String, Checkpoint>,
    pub invites: BTreeMap<Arc<str>, Grant>,
    /// The last revision that each user's editor is known to have had.
    pub seen: BTreeMap<Arc<str>, u64>,
    pub timeline: Timeline,
    /// The revision of the latest restore of the whole world.
    pub restored_at: u64,
    pub locks: Locks,
}

impl Records {
    /// Takes in an entry that is on disk. Those that are about the world's content change nothing.
    pub fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Decision(link, decision) => self.ledger.record(link, decision),
            Entry::Link(link, record) => self.ledger.replace(link, record),
            Entry::Goodbye(link) => drop(self.ledger.forget(&link)),
            Entry::Stacks(author, stacks) => drop(self.stacks.insert(author, stacks)),
            Entry::Checkpoint(it) => drop(self.checkpoints.insert(it.name.clone(), it)),
            Entry::Invite(name, Some(grant)) => drop(self.invites.insert(name, grant)),
            Entry::Invite(name, None) => drop(self.invites.remove(&name)),
            Entry::Seen(name, revision) => {
                let seen = self.seen.entry(name).or_default();
                *seen = revision.max(*seen);
            }
            Entry::Timeline(timeline) => self.timeline = timeline,
            Entry::Restored(revision) => self.restored_at = revision,
            Entry::Locks(holder, entities) => self.locks.set(holder, &entities),
            Entry::Step(_) | Entry::Content(..) | Entry::End(_) => {}
        }
    }

    /// Entries that give these records again.
    pub fn into_entries(self) -> impl Iterator<Item = Entry> {
        (self
            .ledger
            .into_links()
            .map(|(link, record)| Entry::Link(link, record)))
        .chain(
            self.stacks
                .into_iter()
                .map(|(author, stacks)| Entry::Stacks(author, stacks)),
        )
        .chain(self.checkpoints.into_values().map(Entry::Checkpoint))
        .chain(
            self.invites
                .into_iter()
                .map(|(name, grant)| Entry::Invite(name, Some(grant))),
        )
        .chain(
            self.seen
                .into_iter()
                .map(|(name, revision)| Entry::Seen(name, revision)),
        )
        .chain((self.locks.by_holder().into_iter()).map(|it| Entry::Locks(Some(it.0), it.1)))
        .chain([
            Entry::Timeline(self.timeline),
            Entry::Restored(self.restored_at),
        ])
    }
}
