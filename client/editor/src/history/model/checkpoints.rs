//! The world's checkpoints, and how it differs from the one that is open.

use std::time::Duration;

use jarvig_platform::Instant;
use jarvig_protocol::history::{Change, Checkpoint, Difference};

use crate::widgets::list::Scroll;

/// A comparison reads every step since the checkpoint, so a busy world is not compared nonstop.
pub const REST: Duration = Duration::from_secs(1);

/// A checkpoint that the user has opened.
#[derive(Debug)]
pub struct Comparison {
    pub name: String,
    /// `None` until the server has answered.
    pub difference: Option<Difference>,
    pub scroll: Scroll,
    /// The revision that was compared, and when the answer came.
    made: Option<(u64, Instant)>,
}

/// What is asked about before it is done to a checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confirmable {
    RestoreWorld,
    Delete,
}

#[derive(Debug, Default)]
pub struct Checkpoints {
    /// The name that is being typed for a new one.
    pub draft: String,
    /// What is done with which of them if the user confirms.
    pub confirming: Option<(Confirmable, String)>,
    pub scroll: Scroll,
    /// Newest first. `None` until the server has answered.
    pub rows: Option<Vec<Checkpoint>>,
    /// Whether the server has been asked for them since they last changed.
    pub is_current: bool,
    pub comparison: Option<Comparison>,
}

impl Checkpoints {
    /// Opens a checkpoint, or goes back to the list.
    pub fn compare(&mut self, name: Option<String>) {
        self.comparison = name.map(|name| Comparison {
            name,
            difference: None,
            scroll: Scroll::default(),
            made: None,
        });
    }

    pub(super) fn scroll_mut(&mut self) -> &mut Scroll {
        match &mut self.comparison {
            Some(open) => &mut open.scroll,
            None => &mut self.scroll,
        }
    }

    /// How long an outdated comparison has yet to wait.
    pub(super) fn rests_for(&self, revision: u64, now: Instant) -> Option<Duration> {
        let (compared, at) = self.comparison.as_ref()?.made?;
        let left = REST.saturating_sub(now.saturating_duration_since(at));
        (compared != revision && !left.is_zero()).then_some(left)
    }

    pub(super) fn comparison_due(&self, revision: u64, now: Instant) -> Option<String> {
        let open = self.comparison.as_ref()?;
        let is_outdated = open.made.is_none_or(|(compared, _)| compared != revision);
        (is_outdated && self.rests_for(revision, now).is_none()).then(|| open.name.clone())
    }

    pub(super) fn take(&mut self, all: Vec<Checkpoint>) {
        (self.comparison).take_if(|open| all.iter().all(|row| row.name != open.name));
        self.rows = Some(all);
    }

    /// `made` is the revision that was compared, and the present time.
    pub(super) fn take_difference(&mut self, name: &str, found: Difference, made: (u64, Instant)) {
        if let Some(open) = self.comparison.as_mut().filter(|open| open.name == name) {
            (open.difference, open.made) = (Some(found), Some(made));
        }
    }
}

/// "Deleted", or "Changed: name, position".
pub fn describe_change(change: &Change) -> String {
    match change {
        Change::Added => "Added".into(),
        Change::Removed => "Deleted".into(),
        Change::Changed(paths) => {
            let field = |path: &String| path.rsplit('.').next().unwrap_or(path).replace('_', " ");
            let fields: Vec<_> = paths.iter().map(field).collect();
            format!("Changed: {}", fields.join(", "))
        }
    }
}
