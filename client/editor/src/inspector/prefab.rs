//! The inspector's Prefab section: whose instance the selection is, and each of its overrides.

use egui::{Id, Label, RichText, Ui};
use jarvig_protocol::prefab::{InstanceReport, OverrideReport, Overrides, Property};
use jarvig_protocol::{AssetKind, EntityUuid, PropertyValue, excerpt, printable};

use super::overrides::OverrideList;
use super::sheet::{Sheet, title};
use super::{Inspector, PANE};
use crate::content::{AssetChoice, ContentBrowser, picker};
use crate::form::{self, labelled, padded, tool};
use crate::framework::{Context, Intent, PickMode};
use crate::prefabs::{self, APPLY, REVERT, Resolution};
use crate::text::{count, words};
use crate::theme;
use crate::widgets::{self, small};

type Form<'a> = form::Form<'a, Inspector>;

/// The list shows this many overrides at once, and scrolls to the rest.
const LISTED: f32 = 8.5;

/// A line of the list.
struct Entry {
    text: String,
    /// The entity that a click selects.
    entity: EntityUuid,
    overrides: Overrides,
    is_orphaned: bool,
}

/// Shows nothing unless one entity is selected, which belongs to an instance or was added to one.
pub(super) fn show(ui: &mut Ui, form: &mut Form<'_>, sheet: &Sheet) {
    let (editor, &[entity]) = (form.editor, &sheet.entities[..]) else {
        return;
    };
    let (root, holder) = (
        editor.scene().instance_root(entity),
        editor.scene().added_to(entity),
    );
    if root.is_none() && holder.is_none() {
        return;
    }
    let (rest, is_folded) = super::panel::section_bar(ui, Id::unique("prefab section"), "Prefab");
    let mut bar = widgets::strip(ui, rest, widgets::from_right());
    let about = "Changes the prefab, and so every instance, in place.";
    if prefabs::EDIT.can_run(editor) && tool(&mut bar, "Edit prefab", "Edit this prefab", about) {
        form.intents.push(Intent::run(prefabs::EDIT));
    }
    bar.with_layout(widgets::from_left(), |ui| {
        ui.label(widgets::title("Prefab"))
    });
    if is_folded {
        return ui.add_space(1.0);
    }
    padded(ui, |ui| {
        if let Some(holder) = holder {
            let text = format!("Added to {}", editor.describe(&[holder]));
            line(ui, form, &added(text, holder, entity));
        }
        if let Some(root) = root {
            instance(ui, form, entity, root);
        }
    });
}

fn instance(ui: &mut Ui, form: &mut Form<'_>, entity: EntityUuid, root: EntityUuid) {
    let (editor, scene) = (form.editor, form.editor.scene());
    let mut room = labelled(
        ui,
        "Instance of",
        "Choosing another prefab swaps the instance.",
    );
    if !form.can_edit {
        room.disable();
    }
    let choice = AssetChoice {
        name: "Instance of",
        kind: Some(AssetKind::Prefab),
        text: scene.prefab_label(root).unwrap_or_default().into(),
        current: scene.prefab_of(root),
        none: None,
    };
    let library = &editor.get::<ContentBrowser>().library;
    if let Some(Some(prefab)) = picker(&mut room, choice, library, form.renderer) {
        (form.intents).push(Intent::new(move |cx| prefabs::swap(cx, prefab)).in_panel(PANE));
    }
    if entity != root {
        let mut room = labelled(ui, "Part of", "Click to select the whole instance.");
        let name = editor.describe(&[root]);
        if room.add(widgets::button(name).truncate()).clicked() {
            form.intents.push(select(root));
        }
    }
    if let Some(report) = &editor.get::<OverrideList>().report {
        list(ui, form, entity, report);
    }
}

fn list(ui: &mut Ui, form: &mut Form<'_>, entity: EntityUuid, report: &InstanceReport) {
    let (editor, total) = (form.editor, report.overrides.len() + report.added.len());
    let mut bar = row(ui);
    if total > 0 && form.can_edit {
        let what = format!("the overrides of {}", editor.describe(&[entity]));
        for how in [REVERT, APPLY] {
            let text = format!("{} all", how.verb);
            if tool(&mut bar, &text, &text, about(how)) {
                form.intents.push(resolve(how, what.clone(), entity.into()));
            }
        }
    }
    bar.with_layout(widgets::from_left(), |ui| {
        ui.label(small(match total {
            0 => "No overrides".into(),
            _ => count(total, "override", "overrides"),
        }))
    });
    let area = widgets::scroll_area(LISTED * (theme::ROW + theme::GAP));
    (area.id_salt(("overrides", entity))).show_rows(ui, theme::ROW, total, |ui, rows| {
        for index in rows {
            let entry = match report.overrides.get(index) {
                Some(found) => overridden(editor, report.root, found),
                None => {
                    let child = report.added[index - report.overrides.len()];
                    added(
                        format!("{}: added", editor.describe(&[child])),
                        report.root,
                        child,
                    )
                }
            };
            line(ui, form, &entry);
        }
    });
}

fn row(ui: &mut Ui) -> Ui {
    let rect = widgets::line(ui, theme::ROW);
    widgets::strip(ui, rect, widgets::from_right())
}

fn line(ui: &mut Ui, form: &mut Form<'_>, entry: &Entry) {
    let mut bar = row(ui);
    // An orphan has nothing left in the prefab to be applied to.
    let ways = [REVERT]
        .into_iter()
        .chain((!entry.is_orphaned).then_some(APPLY));
    for how in ways.filter(|_| form.can_edit).collect::<Vec<_>>() {
        if tool(
            &mut bar,
            how.verb,
            &format!("{} {}", how.verb, entry.text),
            about(how),
        ) {
            form.intents
                .push(resolve(how, entry.text.clone(), entry.overrides));
        }
    }
    let (color, about) = match entry.is_orphaned {
        true => (
            theme::WARNING,
            "What it overrides has left the prefab. It is kept in case that comes back.",
        ),
        false => (theme::TEXT, "Click to select it."),
    };
    bar.with_layout(widgets::from_left(), |ui| {
        let label = Label::new(RichText::new(&entry.text).color(color)).truncate();
        let label = ui.add(label.selectable(false).sense(egui::Sense::CLICK));
        if label.on_hover_text(about).clicked()
            && form.editor.world.hierarchy.contains(entry.entity)
        {
            form.intents.push(select(entry.entity));
        }
    });
}

fn about(how: Resolution) -> &'static str {
    match how.verb == APPLY.verb {
        true => "Makes it part of the prefab, for every instance.",
        false => "Follows the prefab again. Children that were added are deleted.",
    }
}

fn resolve(how: Resolution, what: String, overrides: Overrides) -> Intent {
    Intent::new(move |cx| prefabs::resolve(cx, how, &what, [overrides])).in_panel(PANE)
}

fn select(entity: EntityUuid) -> Intent {
    Intent::new(move |cx| cx.pick(vec![entity], PickMode::Replace))
}

fn added(text: String, root: EntityUuid, child: EntityUuid) -> Entry {
    Entry {
        text,
        entity: child,
        overrides: Overrides {
            part: Some(child),
            ..root.into()
        },
        is_orphaned: false,
    }
}

fn overridden(cx: &Context, root: EntityUuid, found: &OverrideReport) -> Entry {
    let info = (found.property.component()).and_then(|id| cx.replica().types().get(id));
    let component = info.map_or("A component".into(), title);
    let what = match (found.property, &found.value) {
        (Property::Removed, _) => "removed".into(),
        (Property::Parent, _) => "moved".into(),
        (Property::Name, _) => "name".into(),
        (Property::Component(_), PropertyValue::Bool(false)) => format!("{component} removed"),
        (Property::Component(_), _) => format!("{component} added"),
        (Property::Field(_, field), _) => (info.and_then(|info| info.field(field)))
            .map_or(component, |field| words(&field.name).to_lowercase()),
    };
    let part = match &*found.name {
        _ if cx.world.hierarchy.contains(found.part) => cx.describe(&[found.part]),
        "" => "A former part".into(),
        name => excerpt(name),
    };
    let remark = if found.is_orphaned { " (orphaned)" } else { "" };
    Entry {
        text: printable(&format!("{part}: {what}{remark}")).into_owned(),
        entity: found.part,
        overrides: Overrides {
            target: root,
            part: Some(found.part),
            property: Some(found.property),
        },
        is_orphaned: found.is_orphaned,
    }
}
