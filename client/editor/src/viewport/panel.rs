//! One view of the world.

use egui::emath::GuiRounding;
use egui::{Id, Pos2, Rect, Role, Sense, Ui, WidgetInfo, pos2};
use jarvig_link::{LinkError, LinkState};
use jarvig_view::ViewId;

use super::pointer::{context_menu, gesture, pick};
use super::{game_camera, header, isolation, markers, navigate, navigation, triad};
use crate::framework::{Context, Editor, Intent, ViewPainter, ViewRenderer, controls, within};
use crate::peers::Peers;
use crate::text::count;
use crate::{theme, widgets};

/// A world of fewer entities gets advice on how to begin.
const NEW_WORLD: usize = 6;

/// Fills `ui` with one view.
pub fn show(ui: &mut Ui, editor: &mut Editor, renderer: &mut dyn ViewRenderer, view: ViewId) {
    widgets::header(ui, view.title(), |ui| header::show(ui, editor, view));
    let scale = ui.pixels_per_point();
    let rect = ui.available_rect_before_wrap().round_to_pixels(scale);
    if !editor.world.is_loaded {
        return no_world(ui, editor, rect);
    }
    if rect.size().min_elem() < 1.0 {
        return;
    }
    let canvas = ui.interact(rect, Id::unique(view), Sense::CLICK | Sense::DRAG);
    canvas.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, view.title()));
    let size = within(rect, rect.max);
    if editor.views.cameras[view as usize].size != size {
        editor.apply([Intent::new(move |cx| cx.views.cameras[view as usize].size = size).quiet()]);
    }

    let registry = editor.registry.clone();
    let is_walking = editor.is_walking(view);
    (registry.view_inputs.iter()).for_each(|read| read(&canvas, editor, view));
    if !is_walking {
        let motions = navigation::motions(editor, &canvas, view);
        let glides = !motions.is_empty() && !ui.input(|input| input.pointer.any_down());
        let motions = motions.into_iter().map(|motion| navigate(view, motion));
        editor.apply(motions.chain(glides.then(game_camera::glide)));
        gesture(&canvas, editor, view);
    }
    let pointer = canvas.interact_pointer_pos().or(canvas.hover_pos());
    let pointer = pointer.filter(|_| !navigation::is_flying(&canvas));
    let painter = ViewPainter {
        painter: ui.painter_at(rect),
        rect,
        projection: editor.views.camera(view).projection(),
        view,
        canvas,
        pointer: pointer.map(|at| within(rect, at)),
    };
    let takes_clicks =
        editor.tool().is_some_and(|tool| tool.starts_on_press()) && !editor.is_playing();
    if painter.canvas.clicked() && !takes_clicks {
        editor.apply(pick(&painter, editor, renderer, |_| true));
    }

    let pixels = [rect.width(), rect.height()].map(|side| (side * scale).round() as u32);
    match renderer.picture(editor, view, pixels, scale) {
        Ok(texture) => {
            let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
            ui.painter().image(texture, rect, whole, theme::UNTINTED);
        }
        Err(error) => widgets::empty(ui, rect, "This view cannot be drawn", &error.to_string()),
    }
    let is_held =
        ui.input(|input| input.pointer.any_down()) || !editor.get::<Peers>().labels.is_empty();
    if !is_held && let Some(wait) = renderer.refine(view) {
        ui.request_repaint_after(wait);
    }
    if !is_walking && editor.views.options.shows_markers {
        markers::paint(&painter, editor, renderer);
        editor.apply(triad::show(ui, editor, &painter));
    }
    (registry.view_overlays.iter()).for_each(|paint| paint(ui, editor, renderer, &painter));
    if !is_walking {
        editor.tool().inspect(|tool| tool.paint(editor, &painter));
        context_menu(&painter, editor, renderer);
    }
    if let Some(text) = caption(editor, &painter, is_walking) {
        painter.caption(&text);
    }
    controls::notice(ui, editor, view.into(), rect, rect.bottom());
}

fn caption(cx: &Context, painter: &ViewPainter, is_walking: bool) -> Option<String> {
    if navigation::is_flying(&painter.canvas) && !is_walking {
        return Some(navigation::caption(cx, painter.view));
    }
    let is_dark = cx.world.markers.has_no_lights() && cx.views.options.shows_markers;
    let advice = match cx.world.hierarchy.entity_count() {
        _ if !cx.can_edit() || painter.view != ViewId::Main => None,
        0 | 1 => Some("This world is empty. Press B for a box, or open the Create menu."),
        2..NEW_WORLD if is_dark => {
            Some("A work light is on until the world has a light of its own.")
        }
        _ => None,
    };
    let own = (cx.features()).find_map(|feature| feature.caption(cx, painter.view));
    (own.or_else(|| isolation::caption(cx, painter.view))).or(advice.map(String::from))
}

fn no_world(ui: &mut Ui, editor: &Editor, rect: Rect) {
    let name = editor.title();
    let (state, advice) = match editor.status().connection {
        LinkState::Connecting if editor.replica().user().is_none() => {
            (format!("Connecting to {name}…"), String::new())
        }
        LinkState::Connecting | LinkState::Online => {
            let phase = match &editor.world.loading {
                Some((rows, _)) => format!("Listing {}", count(*rows, "entity", "entities")),
                None => "Receiving the world from its server".into(),
            };
            (format!("Loading {name}…"), phase)
        }
        LinkState::Offline(cause) => (
            format!("Cannot reach {name}"),
            format!("{cause}\n\nIs jarvig-server running? The editor keeps trying."),
        ),
        LinkState::Refused(LinkError::Revoked) => (
            format!("Cannot join {name}"),
            "An admin has revoked this invite.".into(),
        ),
        LinkState::Refused(cause) => (
            format!("Cannot join {name}"),
            format!(
                "{cause}\n\nThe invite may be outdated or revoked. Ask an admin for a new one."
            ),
        ),
    };
    ui.painter().rect_filled(rect, 0, theme::BACKDROP);
    widgets::empty(ui, rect, &state, &advice);
}
