//! What the user can ask of the content browser by name.

use super::Entry;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContentAction {}

/// A group of the File menu.
pub const FILE: &[Entry] = &[];

impl ContentAction {
    /// Whether it asks the server for a change.
    pub fn edits(self) -> bool {
        match self {}
    }
}
