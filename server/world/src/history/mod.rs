//! Reading edits backwards: what an entity was before them, and whether they still stand.

mod aspect;
mod assets;
mod past;

pub(crate) use aspect::{Aspect, differences, still_stands, take_back};
pub(crate) use assets::take_back_asset;
pub use past::Past;

use crate::edit::Edit;

/// Something that an undo left standing, because of what has happened since.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// What was left, in words.
    pub(crate) what: String,
    /// What has happened. It completes "someone has since".
    pub(crate) deed: String,
    /// The changes that may be to blame, likeliest first, each to an entity or an asset.
    pub(crate) causes: Vec<([u8; 16], Aspect)>,
}

impl Conflict {
    /// The entities and assets whose later steps may be to blame, likeliest first.
    pub fn suspects(&self) -> impl Iterator<Item = [u8; 16]> {
        self.causes.iter().map(|(subject, _)| *subject)
    }

    /// Whether a later edit is one that would have caused it.
    pub fn is_caused_by(&self, edit: &Edit) -> bool {
        let (subject, aspect) = (edit.subject(), Aspect::of(edit));
        let matches = |cause: &([u8; 16], Aspect)| {
            cause.0 == subject && aspect.is_some_and(|aspect| aspect.covers(cause.1))
        };
        self.causes.iter().any(matches)
    }

    /// The warning, which names `who`.
    pub fn warning(&self, who: &str) -> String {
        format!(
            "{} was left as it is: {who} has since {}",
            self.what, self.deed
        )
    }
}
