//! Duplicating, alone or with children.

use std::time::Duration;

use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::{Command, EntityUuid, ErrorKind};

use super::Editor;
use super::requests::{Sent, Then};
use crate::editor::model::inspector::words;
use crate::editor::model::log::Level;

/// A notice with a button stays longer than others.
const OFFER_TIME: Duration = Duration::from_secs(30);

impl Editor {
    pub(super) fn duplicate(&mut self) {
        let duplicate = |target| Command::DuplicateEntity { target };
        let hint = match self.preferences.swaps_duplicate_keys {
            true => ", without children. Ctrl+D copies them too.",
            false => {
                ", without children. Ctrl+Shift+D copies them too, and the Edit menu can swap the two keys."
            }
        };
        let selected = self.selection.entities();
        let leaves_children = selected.iter().any(|it| self.outliner.has_children(*it));
        let ticket = self.send_for_each(
            ["Duplicate", "Duplicated"],
            duplicate,
            leaves_children.then_some(hint),
        );
        if let Some(sent) = ticket.and_then(|ticket| self.sent.get_mut(&ticket)) {
            sent.duplicates = self.selection.entities().to_vec();
        }
    }

    pub(super) fn duplicate_trees(&mut self, targets: Vec<EntityUuid>) {
        let what = self.describe(&targets) + " with children";
        let then = Then::SelectCopies(format!("Duplicated {what}"), self.selection.version());
        let commands = [Command::DuplicateTree { targets }];
        self.send(self.place, format!("Duplicate {what}"), &commands, then);
    }

    /// Says why the server would not duplicate entities alone, and offers what it does copy.
    pub(super) fn offer_duplicate_trees(&mut self, sent: Sent) {
        let cause = sent
            .duplicates
            .iter()
            .find_map(|it| self.why_not_duplicated(*it));
        let cause = cause.unwrap_or_else(|| {
            "The selection had a terrain, or an entity that is several things at once".into()
        });
        let text = format!("{cause}, which only “Duplicate with children” can copy.");
        self.refused(&sent, &ErrorKind::Unsupported.because(&text));
        self.show_notice(sent.place, Level::Warning, &text);
        if let Some(notice) = &mut self.notice {
            (notice.offer, notice.until) = (Some(sent.duplicates), self.now + OFFER_TIME);
        }
    }

    /// `None` also for an entity that is no longer selected, whose components are not known.
    fn why_not_duplicated(&self, entity: EntityUuid) -> Option<String> {
        let details = self.link.details(entity)?;
        let types = (details.components.iter()).filter_map(|it| self.link.types().get(it.type_id));
        let payloads = types.filter(|it| it.class.is_some());
        let payloads: Vec<_> = payloads.map(|it| words(&it.name)).collect();
        let name = || self.describe(&[entity]);
        match details.component(Terrain::TYPE) {
            Some(_) => Some(format!("{} is a terrain", name())),
            None => (payloads.len() > 1).then(|| {
                format!(
                    "{} is several things at once ({})",
                    name(),
                    payloads.join(", ")
                )
            }),
        }
    }
}
