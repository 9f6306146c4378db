//! From clicks and drags in a view to what they mean.

use egui::{Key, PointerButton, Popup, Pos2, Response, SetOpenCommand};
use jarvig_protocol::EntityUuid;
use jarvig_view::ViewId;

use super::{Viewport, click, double_click, guides, navigation, props};
use crate::framework::{
    Context, Editor, Intent, Level, Menu, Pointer, ViewPainter, ViewRenderer, controls, within,
};
use crate::widgets::keys;

pub fn pointer(canvas: &Response, at: Pos2) -> Pointer {
    let held = canvas.ctx.input(|input| input.modifiers);
    Pointer {
        at: within(canvas.rect, at),
        shift: held.shift,
        ctrl: held.command,
        alt: held.alt,
    }
}

/// A frame that took longer counts as this many seconds.
const LONGEST_FRAME: f32 = 0.5;

/// Hands the left button's gesture to the tools.
pub fn gesture(canvas: &Response, editor: &mut Editor, view: ViewId) {
    let mouse = canvas.ctx.input(|input| input.pointer.clone());
    let (held, seconds) =
        (canvas.ctx).input(|input| (input.modifiers, input.stable_dt.min(LONGEST_FRAME)));
    let starts_on_press = editor.tool().is_some_and(|tool| tool.starts_on_press());
    let is_on_canvas = canvas.is_pointer_button_down_on() || canvas.clicked();
    let start = match starts_on_press {
        _ if navigation::is_flying(canvas) => None,
        true if editor.views.gesture.is_some() => None,
        true if !held.alt => {
            (mouse.interact_pos()).filter(|_| is_on_canvas && mouse.primary_pressed())
        }
        _ => (mouse.press_origin()).filter(|_| canvas.drag_started_by(PointerButton::Primary)),
    };
    if let Some(start) = start {
        editor.press::<Viewport>(view, pointer(canvas, start));
    }
    // Escape must still find the gesture, or it would deselect or put the tool away.
    if editor.views.gesture != Some(view) || keys::is_pressed(&canvas.ctx, Key::Escape) {
        return;
    }
    let is_released = mouse.primary_released() || starts_on_press && !mouse.primary_down();
    let goes_on = is_released || starts_on_press || canvas.dragged_by(PointerButton::Primary);
    let now = match mouse.interact_pos() {
        Some(at) if goes_on => pointer(canvas, at),
        // The pointer has left the window, and may come back with the button still down.
        None if goes_on && !is_released => return,
        _ => return editor.cancel_gesture(),
    };
    editor.drag(now, start.map_or(seconds.into(), |_| 0.0));
    if is_released {
        editor.release(now);
    }
}

/// Selects what was clicked: a marker, else a guide, a model or the mesh behind it, else nothing. `filter` says whether
/// to go ahead with that.
pub fn pick(
    painter: &ViewPainter,
    cx: &Context,
    renderer: &mut dyn ViewRenderer,
    filter: impl FnOnce(Option<EntityUuid>) -> bool,
) -> Option<Intent> {
    let (canvas, view, projection) = (&painter.canvas, painter.view, &painter.projection);
    let pointer = Some(pointer(canvas, canvas.interact_pointer_pos()?)).filter(|held| !held.alt)?;
    let markers = cx.scene().markers(projection, &cx.selection);
    let is_on_handle = (cx.tool()).is_some_and(|tool| tool.has_handle_at(projection, pointer.at));
    let is_double = canvas.double_clicked() && !(pointer.shift || pointer.ctrl);
    let entity = match markers.pick(pointer.at).filter(|_| cx.shows_handles()) {
        Some(marker) => Ok(Some(marker.entity)),
        // A drag that was too short to count must not lose the selection.
        None if is_on_handle && !(pointer.shift || pointer.ctrl) => {
            // The gizmo that the first click has brought may cover the instance.
            let behind = is_double.then(|| painter.mesh_at(cx, renderer, pointer.at).ok()?);
            return double_click(view, cx, behind??);
        }
        None => {
            let guide = cx
                .shows_handles()
                .then(|| guides::pick(cx, view, pointer.at));
            match (guide.flatten()).or_else(|| props::pick(cx, &projection.ray(pointer.at))) {
                Some(entity) => Ok(Some(entity)),
                None => painter.mesh_at(cx, renderer, pointer.at),
            }
        }
    };
    match entity {
        Ok(Some(part)) if is_double && let Some(enter) = double_click(view, cx, part) => {
            Some(enter)
        }
        Ok(entity) => filter(entity).then(|| click(view, entity, pointer.pick_mode())),
        Err(error) => {
            let text = format!("Picking failed: {error}");
            Some(Intent::new(move |cx| {
                cx.tell(view.into(), Level::Error, &text)
            }))
        }
    }
}

/// Opens on a click of the right button, unless the camera has flown while that was held.
pub fn context_menu(painter: &ViewPainter, editor: &mut Editor, renderer: &mut dyn ViewRenderer) {
    let (canvas, view) = (&painter.canvas, painter.view);
    let id = canvas.id.with("camera at the press");
    let camera = *editor.views.camera(view);
    if (canvas.ctx).input(|input| input.pointer.secondary_pressed()) {
        canvas.ctx.data_mut(|data| data.insert_temp(id, camera));
    }
    let opens =
        canvas.secondary_clicked() && canvas.ctx.data(|data| data.get_temp(id)) == Some(camera);
    if opens {
        let is_new = |entity: Option<_>| {
            let target = entity.and_then(|entity| editor.click_target(entity));
            target.is_some_and(|target| !editor.selection.contains(target))
        };
        editor.apply(pick(painter, editor, renderer, is_new));
    }
    let command = (opens || canvas.clicked()).then_some(SetOpenCommand::Bool(opens));
    let menu = Popup::menu(canvas).open_memory(command).at_pointer_fixed();
    menu.show(|ui| editor.apply(controls::menu(ui, editor, Menu::Entities)));
}
