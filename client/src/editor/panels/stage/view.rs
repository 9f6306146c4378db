//! One view of the world.

use egui::emath::GuiRounding;
use egui::{Align2, Id, Pos2, Rect, Response, Role, Sense, StrokeKind, Ui, WidgetInfo, pos2};
use jarvig_render::ProbeStatus;

use super::clicks::{context_menu, gestures, pick};
use super::sheet::{Sheet, within};
use super::{controls, dropping, gizmo, navigation, overlay, playing, sculpting};
use crate::editor::graphics::Viewports;
use crate::editor::model::inspector::format_number;
use crate::editor::model::stage::ViewId;
use crate::editor::model::status::{Connection, count};
use crate::editor::panels::banners;
use crate::editor::panels::widgets::{self, small};
use crate::editor::state::{Editor, Intent, Place, StageIntent};
use crate::editor::theme;

/// A world of fewer entities gets advice on how to begin.
const NEW_WORLD: usize = 6;

/// Fills `ui` with one view.
pub fn view(ui: &mut Ui, editor: &mut Editor, viewports: &mut dyn Viewports, view: ViewId) {
    widgets::header(ui, view.title(), |ui| controls::show(ui, editor, view));
    let scale = ui.pixels_per_point();
    let rect = ui.available_rect_before_wrap().round_to_pixels(scale);
    if !editor.has_world {
        return no_world(ui, editor, rect);
    }
    if rect.size().min_elem() < 1.0 {
        return;
    }
    let canvas = ui.interact(rect, Id::unique(view), Sense::CLICK | Sense::DRAG);
    canvas.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, view.title()));
    let fit = StageIntent::Fit(view, within(rect, rect.max));
    editor.apply([Intent::Stage(fit)]);
    let is_walking = editor.stage.is_playing() && view == ViewId::Main;
    let sculpts = editor.stage.options.sculpts && !editor.stage.is_playing();
    let intents = match is_walking {
        true => vec![StageIntent::Walk(playing::stride(&canvas, editor))],
        false => {
            let motions = navigation::motions(&canvas).into_iter();
            let strokes = sculpting::strokes(&canvas, editor, view);
            let drags = strokes.unwrap_or_else(|| gestures(&canvas, editor, view));
            (motions
                .map(|it| StageIntent::Navigate(view, it))
                .chain(drags))
            .collect()
        }
    };
    editor.apply(intents.into_iter().map(Intent::Stage));
    if canvas.clicked() && !sculpts {
        editor.apply(pick(&canvas, editor, viewports, view));
    }

    let pixels = [rect.width(), rect.height()].map(|side| (side * scale).round() as u32);
    match viewports.picture(editor, view, pixels, scale) {
        Ok(texture) => {
            let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
            ui.painter().image(texture, rect, whole, theme::UNTINTED);
        }
        Err(error) => widgets::empty(ui, rect, "This view cannot be drawn", &error.to_string()),
    }
    let is_held = ui.input(|it| it.pointer.any_down()) || !editor.stage.looks.drags.is_empty();
    if !is_held && let Some(wait) = viewports.refine(view) {
        ui.request_repaint_after(wait);
    }
    let sheet = Sheet {
        painter: ui.painter_at(rect),
        rect,
        projection: editor.stage.camera(view).projection(),
    };
    playing::names(&sheet, editor);
    if is_walking {
        sheet.caption(playing::caption(editor));
        return widgets::notice(ui, editor, Place::View(view), rect, rect.bottom());
    }
    let pointer = canvas.interact_pointer_pos().or(canvas.hover_pos());
    let pointer = pointer.filter(|_| !navigation::is_flying(&canvas));
    let pointer = pointer.map(|at| within(rect, at));
    if editor.stage.options.shows_markers {
        overlay::paint(
            &sheet,
            editor,
            viewports,
            pointer.filter(|_| !canvas.dragged()),
        );
    }
    sculpting::ring(&sheet, editor, pointer.filter(|_| sculpts));
    gizmo::paint(&sheet, editor, view, pointer);
    captions(&sheet, &canvas, editor, view);
    editor.apply(dropping::show(&sheet, &canvas, editor, viewports, view).map(Intent::Stage));

    context_menu(&canvas, editor, viewports, view);
    if view == ViewId::Main {
        banners::show(ui, editor, rect);
    }
    widgets::notice(ui, editor, Place::View(view), rect, rect.bottom());
    if view == ViewId::Main && editor.stage.options.shows_markers {
        editor.apply(stale_probes(ui, editor, viewports, rect));
    }
}

fn captions(sheet: &Sheet, canvas: &Response, editor: &Editor, view: ViewId) {
    let followed = editor.stage.followed().filter(|it| it.0 == view);
    let is_new = editor.outliner.entity_count() < NEW_WORLD;
    let is_dark = is_new && editor.stage.lights.is_empty();
    let mut peers = editor.link.colleagues().into_iter();
    if let Some(peer) = peers.find(|it| followed.is_some_and(|(_, seat)| seat == it.colleague.seat))
    {
        let name = &peer.colleague.user.name;
        let border = (2.0, theme::colleague(name));
        (sheet.painter).rect_stroke(sheet.rect, 0, border, StrokeKind::Inside);
        sheet.caption(&format!("Following {name}  ·  move the camera to stop"));
    } else if navigation::is_flying(canvas) {
        let speed = format_number((editor.stage.camera(view).speed() * 100.0).round() / 100.0);
        sheet.caption(&format!(
            "WASD flies  ·  Q and E sink and rise  ·  wheel: {speed} m/s"
        ));
    } else if editor.stage.options.sculpts && editor.link.snapshot().terrains().next().is_none() {
        sheet.caption("There is no terrain to sculpt. Press + Terrain, or import a heightmap.");
    } else if editor.outliner.entity_count() <= 1 && editor.can_edit() {
        sheet.caption("This world is empty. Press B for a box, or open the Create menu.");
    } else if is_dark && editor.can_edit() && editor.stage.options.shows_markers {
        sheet.caption("A work light is on until the world has a light of its own.");
    }
}

fn no_world(ui: &mut Ui, editor: &Editor, rect: Rect) {
    let name = editor.title();
    let (state, advice) = match editor.link.status().connection {
        Connection::Connecting if editor.link.user().is_none() => {
            (format!("Connecting to {name}…"), String::new())
        }
        Connection::Connecting | Connection::Online => {
            let stage = match &editor.loading {
                Some(it) => format!("Listing {}", count(it.entities, "entity", "entities")),
                None => "Receiving the world from its server".into(),
            };
            (format!("Loading {name}…"), stage)
        }
        Connection::Offline(cause) => (
            format!("Cannot reach {name}"),
            format!("{cause}\n\nIs jarvig-server running? The editor keeps trying."),
        ),
        Connection::Refused(cause) => (
            format!("Cannot join {name}"),
            format!(
                "{cause}\n\nThe invite may be outdated or revoked. Ask an admin for a new one."
            ),
        ),
        Connection::Revoked => (
            format!("Cannot join {name}"),
            "An admin has revoked this invite.".into(),
        ),
    };
    ui.painter().rect_filled(rect, 0, theme::BACKDROP);
    widgets::empty(ui, rect, &state, &advice);
}

/// The badge for probes whose capture no longer shows the scene.
fn stale_probes(ui: &Ui, editor: &Editor, viewports: &dyn Viewports, rect: Rect) -> Option<Intent> {
    let probes = editor.link.snapshot().probes().map(|(probe, _)| probe);
    let probes = probes
        .filter(|probe| probe.settings.enabled)
        .map(|it| it.entity);
    let is_stale = |probe: &_| viewports.probe_status(*probe) == Some(ProbeStatus::Stale);
    let stale: Vec<_> = probes.filter(is_stale).collect();
    let place = Place::View(ViewId::Main);
    if stale.is_empty() || editor.notice.as_ref().is_some_and(|it| it.place == place) {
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
    clicked.then_some(Intent::Recapture(place, stale))
}
