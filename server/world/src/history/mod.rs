//! Reading edits backwards: what an entity was before them, and whether they still stand.

mod aspect;
mod assets;
mod past;
mod trail;

pub(crate) use aspect::{Aspect, differences, still_stands, take_back};
pub(crate) use assets::take_back_asset;
pub use past::Past;
pub use trail::Trail;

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
    pub(crate) fn suspects(&self) -> impl Iterator<Item = [u8; 16]> {
        self.causes.iter().map(|(subject, _)| *subject)
    }

    /// A search for each change that may be to blame, likeliest first.
    pub fn trails<Who: Clone>(&self) -> impl Iterator<Item = Trail<Who>> {
        (self.causes.iter()).map(|(subject, aspect)| Trail::new(*subject, *aspect))
    }

    /// The warning, which names `who`.
    pub fn warning(&self, who: &str) -> String {
        format!(
            "{} was left as it is: {who} has since {}",
            self.what, self.deed
        )
    }
}
