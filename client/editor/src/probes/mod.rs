//! Reflection probes: how their captures stand, and capturing them again.

use egui::{Align2, Id, Ui};
use jarvig_protocol::{Command, EntityUuid};
use jarvig_render::ProbeStatus;
use jarvig_view::ViewId;

use crate::framework::{
    Action, Context, Editor, Intent, Menu, Pane, Registry, Then, ViewPainter, ViewRenderer,
};
use crate::text::count;
use crate::theme;
use crate::widgets::{self, small};

const RECAPTURE_ALL: Action = Action::edit("Recapture all probes", |cx| {
    let probes = Vec::from_iter(cx.snapshot().probes().map(|(probe, _)| probe.entity));
    recapture(cx, cx.pane, &probes);
})
.when(|cx| cx.snapshot().probes().next().is_some());

pub fn register(registry: &mut Registry) {
    registry.menu(Menu::Edit, 800, &[RECAPTURE_ALL]);
    (registry.view_overlays).push(|ui, editor, renderer, painter| {
        editor.apply(stale_probes(ui, editor, renderer, painter))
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
    painter: &ViewPainter,
) -> Option<Intent> {
    if painter.view != ViewId::Main || !editor.shows_handles() {
        return None;
    }
    let enabled = (editor.snapshot().probes()).filter(|(probe, _)| probe.settings.enabled);
    let probes = enabled.map(|(probe, _)| probe.entity);
    let is_stale = |probe: &_| renderer.probe_status(*probe) == Some(ProbeStatus::Stale);
    let stale: Vec<_> = probes.filter(is_stale).collect();
    let pane = Pane::VIEWPORT;
    if stale.is_empty() || editor.notice_in(pane).is_some() {
        return None;
    }
    let mut clicked = false;
    let at = (painter.rect, Align2::RIGHT_BOTTOM);
    widgets::card(ui, Id::unique("stale probes"), at, theme::BORDER, |ui| {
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
