//! Alerts about the safety of the user's work. Each stays in sight until it is dismissed.

mod cards;
mod model;
#[cfg(test)]
mod tests;

use jarvig_link::Event as LinkEvent;
use jarvig_protocol::Answer;

use self::model::Alerts;
use crate::framework::{Context, Feature, Level, Registry, Request, UiSlot};
use crate::text::sentence;

pub fn register(registry: &mut Registry) {
    registry.feature(Alerts::default());
    registry.ui(UiSlot::Floating, cards::show);
}

impl Feature for Alerts {
    fn link_event(&mut self, cx: &mut Context, event: &LinkEvent) {
        let (level, line) = match event {
            LinkEvent::Recovered(requests) => (Level::Info, self.recovering(requests.len())),
            LinkEvent::Rewound { knew, shared } => (Level::Warning, self.rewound(*knew, *shared)),
            LinkEvent::QueueWarning(cause) => (Level::Error, self.queue_failed(cause)),
            _ => return,
        };
        cx.log.write(level, &line);
    }

    fn answered(&mut self, _: &mut Context, request: &Request, answer: &Answer) {
        if request.is_recovered {
            self.recovered(answer.is_ok());
        }
        if let Err(refusal) = answer
            && request.has_waited
            && !request.is_discarded
        {
            self.refused(&request.label, &sentence(&refusal.message));
        }
    }
}
