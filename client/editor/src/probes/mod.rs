//! Reflection probes: how their captures stand, and capturing them again.

use egui::{Align2, Id, Rect, Ui};
use jarvig_protocol::{Command, EntityUuid};
use jarvig_render::ProbeStatus;
use jarvig_view::ViewId;

use crate::framework::{Action, Context, Editor, Intent, Menu, Pane, Registry, Then, ViewRenderer};
use crate::text::count;
use crate::theme;
use crate::widgets::{self, small};

const RECAPTURE_ALL: Action = Action::new("Recapture all probes", |cx| {
    let probes: Vec<_> = cx
        .snapshot()
        .probes()
        .map(|(probe, _)| probe.entity)
        .collect();
    recapture(cx, cx.pane, &probes);
})
.edits()
.when(|cx| cx.snapshot().probes().next().is_some());

pub fn register(registry: &mut Registry) {
    registry.menu(Menu::Edit, 800, &[RECAPTURE_ALL]);
    registry
        .view_overlays
        .push(|ui, editor, renderer, painter| {
            if painter.view == ViewId::Main && editor.shows_handles() {
                editor.apply(stale_probes(ui, editor, renderer, painter.rect));
            }
        });
}

pub fn recapture(cx: &mut Context, pane: Pane, probes: &[EntityUuid]) {
    let label = format!("Recapture {}", cx.describe(probes));
    let command = |&target| Command::RecaptureProbe { target };
    let commands: Vec<_> = probes.iter().map(command).collect();
    cx.send(pane, label, &commands, Then::Nothing);
}

/// The badge for probes whose capture no longer shows the scene.
fn stale_probes(
    ui: &Ui,
    editor: &Editor,
    renderer: &dyn ViewRenderer,
    rect: Rect,
) -> Option<Intent> {
    let probes = editor.snapshot().probes().map(|(probe, _)| probe);
    let probes = probes
        .filter(|probe| probe.settings.enabled)
        .map(|it| it.entity);
    let is_stale = |probe: &_| renderer.probe_status(*probe) == Some(ProbeStatus::Stale);
    let stale: Vec<_> = probes.filter(is_stale).collect();
    let pane = Pane::VIEWPORT;
    if stale.is_empty() || editor.notice.as_ref().is_some_and(|it| it.pane == pane) {
        return None;
    }
    let mut clicked = false;
    let (id, at) = (Id::unique("stale probes"), (rect, Align2::RIGHT_BOTTOM));
    widgets::card(ui, id, at, theme::BORDER, |ui| {
        ui.horizontal(|ui| {
            widgets::dot(ui, theme::WARNING);
            let probes = count(stale.len(), "probe", "probes");
            let about = "The scene has changed since this editor's capture.";
            (ui.label(small(format!("{probes} out of date")))).on_hover_text(about);
            clicked = (ui.add_enabled(editor.can_edit(), widgets::button("Recapture"))).clicked();
        });
    });
    clicked.then(|| Intent::new(move |cx| recapture(cx, pane, &stale)))
}
