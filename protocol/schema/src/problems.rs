//! What is probably a mistake in a level.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Command, EntityUuid};

/// The problems of a world.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Problems {
    /// The first [`PROBLEMS`](crate::limits::PROBLEMS), in the outliner's order.
    pub listed: Vec<Problem>,
    /// How many there are.
    pub count: u64,
}

/// One problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// Where it shows.
    pub entity: EntityUuid,
    /// What sort it is.
    pub kind: ProblemKind,
    /// What is wrong, for people. It quotes names.
    pub message: String,
    /// What a button would say, and the request that mends it. Not every problem has one.
    pub fix: Option<(String, Vec<Command>)>,
}

/// The sorts of problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProblemKind {
    /// A field refers to an entity that does not exist.
    BrokenReference,
    /// A required field is empty.
    RequiredField,
    /// A material has a texture that stands in for an image that could not be read.
    PlaceholderTexture,
    /// An exact copy stands in the same place.
    Duplicate,
    /// An override is about something that has left the prefab.
    OrphanedOverride,
    /// A block has more cutters than can cut it, or too intricate ones.
    IncompleteCut,
    /// Cutters leave nothing of a block.
    CutAway,
    /// A sort that only a newer server knows.
    #[serde(other)]
    Other,
}

impl fmt::Display for ProblemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BrokenReference => "broken_reference",
            Self::RequiredField => "required_field",
            Self::PlaceholderTexture => "placeholder_texture",
            Self::Duplicate => "duplicate",
            Self::OrphanedOverride => "orphaned_override",
            Self::IncompleteCut => "incomplete_cut",
            Self::CutAway => "cut_away",
            Self::Other => "other",
        })
    }
}
