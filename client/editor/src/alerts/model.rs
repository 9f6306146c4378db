//! The alerts that are showing, and their texts.

use jarvig_protocol::printable;

use crate::framework::Level;
use crate::text::count;

/// The most refused edits that are kept for the list. The output log has them all.
const KEPT_REFUSALS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// The server lacks revisions that this editor knew.
    Rewound,
    /// The queue on disk is out of order.
    Queue,
    /// Edits were taken over from an editor that ended.
    Recovered,
    /// Edits that had waited for the server were refused.
    Refused,
}

/// Its text is free of control characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alert {
    pub topic: Topic,
    pub level: Level,
    pub title: String,
    pub text: String,
    pub items: Vec<String>,
}

/// At most one alert on each topic, oldest first.
#[derive(Debug, Default)]
pub struct Alerts {
    pub posted: Vec<Alert>,
    refusals: usize,
    /// The recovered edits that have no answer yet, and those that have landed.
    recovering: usize,
    recovered: usize,
}

impl Alerts {
    pub fn dismiss(&mut self, topic: Topic) {
        self.posted.retain(|alert| alert.topic != topic);
        if topic == Topic::Refused {
            self.refusals = 0;
        }
    }

    fn find(&mut self, topic: Topic) -> Option<&mut Alert> {
        self.posted.iter_mut().find(|alert| alert.topic == topic)
    }

    /// Returns it as a line for the log.
    fn post(&mut self, topic: Topic, level: Level, title: &str, text: &str) -> String {
        self.posted.retain(|alert| alert.topic != topic);
        self.posted.push(Alert {
            topic,
            level,
            title: title.into(),
            text: printable(text).into_owned(),
            items: Vec::new(),
        });
        format!("{title}. {text}")
    }

    pub fn rewound(&mut self, knew: u64, shared: u64) -> String {
        let text = format!(
            "It was probably started from a backup. This editor knew revision {knew}, but the \
             server has none of the steps after revision {shared}."
        );
        let title = "The server has gone back in time";
        self.post(Topic::Rewound, Level::Warning, title, &text)
    }

    pub fn queue_failed(&mut self, cause: &str) -> String {
        let title = "Waiting edits may be lost";
        self.post(Topic::Queue, Level::Error, title, cause)
    }

    pub fn recovering(&mut self, edits: usize) -> String {
        self.recovering += edits;
        let title = format!("Recovered {}", count(self.recovering, "edit", "edits"));
        let text = "An earlier editor ended before the server had answered.";
        self.post(Topic::Recovered, Level::Info, &title, text)
    }

    /// Counts the answer to a recovered edit.
    pub fn recovered(&mut self, landed: bool) {
        self.recovering = self.recovering.saturating_sub(1);
        self.recovered += usize::from(landed);
        match (self.recovering, self.recovered) {
            (0, 0) => self.dismiss(Topic::Recovered),
            (0, saved) => {
                if let Some(alert) = self.find(Topic::Recovered) {
                    let saved = count(saved, "edit is", "edits are");
                    alert.text = format!("{} {saved} now saved.", alert.text);
                }
            }
            _ => {}
        }
    }

    pub fn refused(&mut self, label: &str, cause: &str) {
        if self.refusals == 0 {
            self.post(Topic::Refused, Level::Error, "", "");
        }
        self.refusals += 1;
        let edits = count(self.refusals, "waiting edit was", "waiting edits were");
        if let Some(alert) = self.find(Topic::Refused) {
            alert.title = format!("{edits} refused");
            if alert.items.len() < KEPT_REFUSALS {
                (alert.items).push(printable(&format!("{label}: {cause}")).into_owned());
            }
        }
    }
}
