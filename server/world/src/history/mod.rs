//! Reading edits backwards: what an entity was before them, and whether they have been overwritten.

mod aspect;
mod assets;
mod blame;
mod past_revision;

pub(crate) use aspect::{
    Aspect, check_not_overwritten, component_differences, differences, revert,
};
pub(crate) use assets::{merge_asset, revert_asset};
pub use blame::BlameSearch;
pub use past_revision::PastRevision;

/// Something that an undo did not revert, because of a later change.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// What was left, in words.
    pub(crate) what: String,
    /// What has happened. It completes "someone has since".
    pub(crate) later_change: String,
    /// The changes that may be to blame, likeliest first, each to an entity or an asset.
    pub(crate) causes: Vec<([u8; 16], Aspect)>,
}

impl Conflict {
    /// The entities and assets whose later steps may be to blame, likeliest first.
    pub(crate) fn suspects(&self) -> impl Iterator<Item = [u8; 16]> {
        self.causes.iter().map(|(subject, _)| *subject)
    }

    /// A search for each change that may be to blame, likeliest first.
    pub fn blame_searches<Who: Clone>(&self) -> impl Iterator<Item = BlameSearch<Who>> {
        (self.causes.iter()).map(|(subject, aspect)| BlameSearch::new(*subject, *aspect))
    }

    /// The warning, which names `who`.
    pub fn warning(&self, who: &str) -> String {
        format!(
            "{} was left as it is: {who} has since {}",
            self.what, self.later_change
        )
    }
}
