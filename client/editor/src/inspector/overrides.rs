//! How the selection differs from its prefab: marks on the sheet's fields, and the server's list.

use std::time::Duration;

use jarvig_protocol::prefab::{InstanceReport, Overrides, Property};
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Answer, EntityUuid};

use super::sheet::{FieldKey, Sheet};
use super::{Inspector, PANE};
use crate::form::{FieldAction, Mark};
use crate::framework::{Context, Feature, Request, Throttle, WorldChange, set_if_changed};
use crate::prefabs::{self, APPLY, REVERT, Resolution};
use crate::theme;

const OVERRIDDEN: Mark = Mark {
    color: theme::PREFAB,
    about: "Overridden: a change of the prefab does not reach it. A right click applies or reverts it.",
};
const FIELD_ACTIONS: [FieldAction<FieldKey>; 2] = [
    FieldAction {
        label: "Revert",
        run: |cx, key| resolve_field(cx, REVERT, key),
    },
    FieldAction {
        label: "Apply to prefab",
        run: |cx, key| resolve_field(cx, APPLY, key),
    },
];

/// Notes which of a sheet's entities follow a prefab, and marks the fields that one overrides.
pub(super) fn mark(sheet: &mut Sheet, cx: &Context) {
    let is_member = |entity: &EntityUuid| cx.scene().instance_root(*entity).is_some();
    sheet.in_prefabs = sheet.entities.iter().copied().filter(is_member).collect();
    let records = (sheet.in_prefabs.iter()).flat_map(|entity| cx.snapshot().overrides(*entity));
    let overridden: foldhash::HashSet<_> = records.map(|record| record.property).collect();
    for section in &mut sheet.sections {
        section.is_added = overridden.contains(&Property::Component(section.component));
        for field in &mut section.fields {
            if overridden.contains(&Property::Field(field.key.0, field.key.1)) {
                field.mark = Some(OVERRIDDEN);
                field.actions.splice(..0, FIELD_ACTIONS);
            }
        }
    }
}

fn resolve_field(cx: &mut Context, how: Resolution, key: FieldKey) {
    let sheet = cx.get::<Inspector>().model.sheet();
    let Some((sheet, field)) = sheet.and_then(|sheet| Some((sheet, sheet.field(key)?))) else {
        return;
    };
    let (property, mut targets) = (Property::Field(key.0, key.1), sheet.entities.clone());
    targets
        .retain(|part| (cx.snapshot().overrides(*part)).any(|record| record.property == property));
    let what = format!(
        "{} of {}",
        field.label.to_lowercase(),
        cx.describe(&targets)
    );
    let overrides = targets.into_iter().map(|target| Overrides {
        property: Some(property),
        ..target.into()
    });
    prefabs::resolve(cx, how, &what, overrides);
}

/// The overrides of the one root or part that is selected, with their values.
#[derive(Default)]
pub struct OverrideList {
    subject: Option<EntityUuid>,
    pub report: Option<InstanceReport>,
    throttle: Throttle,
}

impl Feature for OverrideList {
    fn world_changed(&mut self, _: &mut Context, _: WorldChange) {
        self.throttle.invalidate();
    }

    fn answered(&mut self, _: &mut Context, _: &Request, _: &Answer) {
        self.throttle.hurry();
    }

    fn update(&mut self, cx: &mut Context) {
        let is_one = cx.selection.entities().len() == 1 && cx.layout.shows(PANE);
        let subject = (cx.selection.primary())
            .filter(|entity| is_one && cx.scene().instance_root(*entity).is_some());
        if set_if_changed(&mut self.subject, subject) {
            self.report = None;
            self.throttle.hurry();
        }
        if let Some(entity) = subject.filter(|_| self.throttle.begin(cx)) {
            cx.ask_then(Query::Instance(entity), move |cx, result| {
                cx.with(|list: &mut Self, cx| {
                    list.throttle.answered(cx);
                    match result {
                        _ if list.subject != Some(entity) => list.throttle.hurry(),
                        Ok(QueryResult::Instance(report)) => list.report = report,
                        _ => list.report = None,
                    }
                })
            });
        }
    }

    fn wakes_in(&self, cx: &Context) -> Option<Duration> {
        self.subject.and_then(|_| self.throttle.due_in(cx))
    }
}
