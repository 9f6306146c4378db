//! Errors and warnings, each with its place in the file.

use std::fmt::Display;

use jarvig_protocol::{limits, printable};

/// Why a model or a level cannot be read. It names the place in the file and the cause, and not the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ImportError {
    message: String,
    pub(crate) past_limit: bool,
}

pub(crate) type Result<T, E = ImportError> = std::result::Result<T, E>;

impl ImportError {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self {
            message: shorten(&cause.to_string(), 400),
            past_limit: false,
        }
    }

    /// Whether the file is sound, as far as it was read, but too large.
    pub fn is_past_limit(&self) -> bool {
        self.past_limit
    }

    /// A fault that refuses the model even where another would only cost it a texture.
    pub(crate) fn limit(cause: impl Display) -> Self {
        Self {
            past_limit: true,
            ..Self::new(cause)
        }
    }
}

/// Returns an [`ImportError`] with a formatted cause. After `limit:`, it is one past a limit.
macro_rules! refuse {
    (limit: $($cause:tt)*) => {
        return Err($crate::report::ImportError::limit(format_args!($($cause)*)))
    };
    ($($cause:tt)*) => {
        return Err($crate::report::ImportError::new(format_args!($($cause)*)))
    };
}
pub(crate) use refuse;

/// Puts a place in front of an error's message.
pub(crate) trait At {
    fn at(self, place: impl Display) -> Self;
}

impl<T> At for Result<T> {
    fn at(self, place: impl Display) -> Self {
        self.map_err(|error| ImportError {
            message: format!("{place}: {}", error.message),
            ..error
        })
    }
}

/// Text from the file, made short and harmless enough for a message.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", shorten(text, 80))
}

fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text).into_owned(),
    }
}

/// Warnings, one for each cause: an exporter that makes a mistake makes it on every node.
#[derive(Default)]
pub(crate) struct Warnings {
    causes: Vec<Warning>,
    unlisted: usize,
}

struct Warning {
    first_place: String,
    cause: String,
    other_places: usize,
}

impl Warnings {
    const MOST_CAUSES: usize = 100;

    pub fn add(&mut self, place: impl Display, cause: impl Display) {
        let cause = cause.to_string();
        if let Some(known) = self.causes.iter_mut().find(|known| known.cause == cause) {
            known.other_places += 1;
        } else if self.causes.len() < Self::MOST_CAUSES {
            self.causes.push(Warning {
                first_place: place.to_string(),
                cause,
                other_places: 0,
            });
        } else {
            self.unlisted += 1;
        }
    }

    pub fn into_lines(self) -> Vec<String> {
        let lines = self.causes.into_iter().map(|warning| {
            let (place, cause) = (warning.first_place, warning.cause);
            match warning.other_places {
                0 => format!("{place}: {cause}"),
                more => format!("{place} and {more} more: {cause}"),
            }
        });
        let rest = (self.unlisted > 0).then(|| format!("{} more warnings", self.unlisted));
        lines.chain(rest).collect()
    }
}

/// Refuses a mesh or texture of this size if no server would store it.
pub(crate) fn check_blob_size(bytes: usize) -> Result<()> {
    if bytes > limits::BLOB_BYTES {
        let limit = limits::BLOB_BYTES >> 20;
        refuse!(limit: "it is larger than the limit of {limit} MiB for one asset");
    }
    Ok(())
}
