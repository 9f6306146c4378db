//! One view of the world: its title bar, its picture, and clicks on it.

use egui::emath::GuiRounding;
use egui::{Align2, DragValue, Id, Pos2, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2};
use glam::DVec2;
use jarvig_render::ProbeStatus;

use super::{navigation, overlay};
use crate::editor::graphics::Viewports;
use crate::editor::model::inspector::{format_number, parse_number};
use crate::editor::model::stage::camera::{EXPOSURES, Projection, ViewId};
use crate::editor::model::status::{Connection, count};
use crate::editor::panels::banners;
use crate::editor::panels::widgets::{self, small};
use crate::editor::state::{Editor, Intent, Place, StageIntent};
use crate::editor::theme;

/// Fills `ui` with one view.
pub fn view(ui: &mut Ui, editor: &mut Editor, viewports: &mut dyn Viewports, view: ViewId) {
    let mut intents = Vec::new();
    widgets::header(ui, "", |ui| intents = tools(ui, editor, view));
    editor.apply(intents);

    let scale = ui.pixels_per_point();
    let rect = ui.available_rect_before_wrap().round_to_pixels(scale);
    if !editor.has_world {
        return no_world(ui, editor, rect);
    }
    if rect.size().min_elem() < 1.0 {
        return;
    }
    let response = ui.interact(rect, Id::unique(view), Sense::CLICK | Sense::DRAG);
    let name = || view.title();
    response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, name()));
    editor.apply([Intent::Stage(StageIntent::Fit(
        view,
        rect.aspect_ratio().into(),
    ))]);
    let motions = navigation::motions(&response).into_iter();
    editor.apply(motions.map(|motion| Intent::Stage(StageIntent::Navigate(view, motion))));

    let camera = editor.stage.camera(view).camera();
    let projection = Projection::new(camera, within(rect, rect.max));
    let pixels = [rect.width(), rect.height()].map(|side| (side * scale).round() as u32);
    match viewports.picture(view, &camera, pixels) {
        Ok(texture) => {
            let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
            ui.painter().image(texture, rect, whole, theme::UNTINTED);
        }
        Err(error) => widgets::empty(ui, rect, "This view cannot be drawn", &error.to_string()),
    }
    if response.clicked() {
        editor.apply(pick(&response, editor, viewports, view, &projection));
    }

    let painter = ui.painter_at(rect);
    let hovered = response.hover_pos().map(|pointer| within(rect, pointer));
    overlay::paint(&painter, rect, editor, viewports, &projection, hovered);
    if navigation::is_flying(&response) {
        let speed = format_number((editor.stage.camera(view).speed() * 100.0).round() / 100.0);
        let text = format!("WASD flies  ·  Q and E sink and rise  ·  wheel: {speed} m/s");
        overlay::caption(&painter, rect, &text);
    }
    if view == ViewId::Main {
        banners::show(ui, editor, rect);
    }
    widgets::notice(ui, editor, Place::View(view), rect, rect.bottom());
    if view == ViewId::Main && editor.stage.shows_markers {
        editor.apply(stale_probes(ui, editor, viewports, rect));
    }
}

/// A place in the window as a place in the view.
fn within(view: Rect, at: Pos2) -> DVec2 {
    DVec2::new((at.x - view.left()).into(), (at.y - view.top()).into())
}

fn tools(ui: &mut Ui, editor: &Editor, view: ViewId) -> Vec<Intent> {
    let mut intents = Vec::new();
    let mut stops = editor.stage.camera(view).camera().exposure;
    ui.style_mut().drag_value_text_style = egui::TextStyle::Small;
    let drag = (DragValue::new(&mut stops).range(EXPOSURES).speed(0.02))
        .fixed_decimals(1)
        .suffix(" EV")
        .update_while_editing(false)
        .custom_parser(|text| parse_number(text, "EV"));
    let drag = ui
        .add(drag)
        .accessible_name(format!("{} exposure", view.title()));
    let about = "Exposure of this view, in stops. Drag, or click and type.";
    if drag.on_hover_text(about).changed() {
        intents.push(Intent::Stage(StageIntent::Expose(view, stops)));
    }
    if ui.available_width() > 150.0 {
        ui.label(small("Exposure"));
    }
    intents
}

/// What was clicked: a marker, else the mesh behind it, else nothing.
fn pick(
    click: &Response,
    editor: &Editor,
    viewports: &mut dyn Viewports,
    view: ViewId,
    projection: &Projection,
) -> Option<Intent> {
    let modifiers = click.ctx.input(|input| input.modifiers);
    let at = within(
        click.rect,
        click.interact_pointer_pos().filter(|_| !modifiers.alt)?,
    );
    let marker = editor.stage.overlay.pick(projection, at);
    let entity = match marker.filter(|_| editor.stage.shows_markers) {
        Some(entity) => Ok(Some(entity)),
        None => {
            let pixel = (at * f64::from(click.ctx.pixels_per_point())).as_uvec2();
            viewports.pick(view, editor.link.snapshot(), pixel.into())
        }
    };
    Some(match entity {
        Ok(entity) => Intent::Stage(StageIntent::Pick {
            view,
            entity,
            toggle: modifiers.command || modifiers.shift,
        }),
        Err(error) => Intent::Fail(Place::View(view), format!("Picking failed: {error}")),
    })
}

fn no_world(ui: &mut Ui, editor: &Editor, rect: Rect) {
    let name = &editor.world_name;
    let (state, advice) = match editor.link.status().connection {
        Connection::Connecting => (format!("Connecting to {name}…"), String::new()),
        Connection::Online => (format!("Loading {name}…"), String::new()),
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
