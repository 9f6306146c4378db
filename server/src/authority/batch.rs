//! What the inputs since the last commit have decided, none of which is final yet.

use std::collections::BTreeMap;

use jarvig_protocol::EntityUuid;
use jarvig_protocol::wire::Tool;

use super::ClientId;
use crate::journal::{Author, Decision, Entry, LinkKey, Stacks};

/// A batch is committed once it has this many inputs or bytes, so that no reply waits for ever.
const INPUTS: usize = 2048;
const BYTES: usize = 1 << 20;

/// A commit empties it, and keeps its memory for the next.
#[derive(Default)]
pub(super) struct Batch {
    pub inputs: usize,
    /// The steps and decisions, encoded for the journal.
    pub entries: Vec<u8>,
    pub decisions: Vec<(LinkKey, Decision)>,
    /// Changes to the records, to be stored with the batch and applied after it.
    pub notes: Vec<Entry>,
    /// Whether it holds what an admin has decided, which a world's quota must not prevent.
    pub is_above_quota: bool,
    pub stacks: BTreeMap<Author, Stacks>,
    /// Who has asked for an edit from an editor, and must be told apart if it is refused.
    pub editors: Vec<Author>,
    /// Who is owed the answer to which request.
    pub replies: Vec<(ClientId, u64)>,
    /// The inspected entities that may have changed.
    pub touched: Vec<EntityUuid>,
    /// The clients that have a read or a catch-up to come.
    pub waiting: Vec<ClientId>,
}

impl Batch {
    pub fn is_full(&self) -> bool {
        self.inputs >= INPUTS || self.entries.len() >= BYTES
    }

    pub fn needs_the_disk(&self) -> bool {
        !self.decisions.is_empty() || !self.notes.is_empty()
    }

    /// Adds the notes to the entries. `revision` is the world's after the batch.
    pub fn seal(&mut self, revision: u64) {
        while let Some((author, stacks)) = self.stacks.pop_first() {
            // Should the server be killed, this is the last that is known of their editor.
            if author.1 == Tool::Editor {
                self.notes.push(Entry::Seen(author.0.clone(), revision));
            }
            self.notes.push(Entry::Stacks(author, stacks));
        }
        Entry::encode_all_into(&self.notes, &mut self.entries);
    }

    pub fn forget_entries(&mut self) {
        self.entries.clear();
        self.entries.shrink_to(2 * BYTES);
        self.notes.clear();
        self.is_above_quota = false;
        self.editors.clear();
        self.touched = Vec::new();
    }
}
