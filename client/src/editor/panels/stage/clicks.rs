//! From clicks and drags in a view to what they mean.

use egui::{Key, PointerButton, Popup, Pos2, Response, SetOpenCommand};
use glam::DVec2;
use jarvig_protocol::EntityUuid;
use jarvig_render::RenderError;

use super::navigation;
use super::sheet::within;
use crate::editor::graphics::Viewports;
use crate::editor::model::stage::ViewId;
use crate::editor::panels::entity_menu;
use crate::editor::state::{Editor, Intent, Place, Pointer, StageIntent};

pub fn pointer(canvas: &Response, at: Pos2) -> Pointer {
    let held = canvas.ctx.input(|input| input.modifiers);
    Pointer {
        at: within(canvas.rect, at),
        shift: held.shift,
        ctrl: held.command,
        alt: held.alt,
    }
}

/// How a drag with the left button begins, goes on and ends.
pub fn gestures(canvas: &Response, editor: &Editor, view: ViewId) -> Vec<StageIntent> {
    let mut intents = Vec::new();
    let (origin, now, is_released, escapes) = canvas.ctx.input(|input| {
        let (pointer, escapes) = (&input.pointer, input.key_pressed(Key::Escape));
        (
            pointer.press_origin(),
            pointer.interact_pos(),
            pointer.primary_released(),
            escapes,
        )
    });
    let begins = canvas.drag_started_by(PointerButton::Primary) && !navigation::is_flying(canvas);
    if let Some(origin) = origin.filter(|_| begins) {
        intents.push(StageIntent::Press(view, pointer(canvas, origin)));
    } else if (editor.stage.gesture.as_ref()).is_none_or(|it| it.0 != view) {
        return intents;
    }
    let now = now.map(|at| pointer(canvas, at));
    intents.extend(match now {
        // egui has ended the drag. The key must still find it, or it would deselect.
        _ if escapes => None,
        Some(now) if is_released => Some(StageIntent::Release(now)),
        _ if canvas.dragged_by(PointerButton::Primary) => now.map(StageIntent::Drag),
        _ => Some(StageIntent::Cancel),
    });
    intents
}

/// The entity whose mesh shows at a place in a view.
pub fn mesh_at(
    canvas: &Response,
    editor: &Editor,
    viewports: &mut dyn Viewports,
    view: ViewId,
    at: DVec2,
) -> Result<Option<EntityUuid>, RenderError> {
    let pixel = (at * f64::from(canvas.ctx.pixels_per_point())).as_uvec2();
    viewports.pick(view, editor.link.snapshot(), pixel.into())
}

/// What was clicked: a marker, else the mesh behind it, else nothing.
pub fn pick(
    click: &Response,
    editor: &Editor,
    viewports: &mut dyn Viewports,
    view: ViewId,
) -> Option<Intent> {
    let pointer = Some(pointer(click, click.interact_pointer_pos()?)).filter(|it| !it.alt)?;
    let (stage, projection) = (&editor.stage, editor.stage.camera(view).projection());
    let markers = editor.scene().markers(&projection, &editor.selection);
    let marker = markers.pick(pointer.at).map(|it| it.entity);
    let is_on_handle =
        (stage.looks.gizmo).is_some_and(|it| it.hit(&projection, pointer.at).is_some());
    let entity = match marker.filter(|_| stage.options.shows_markers && !stage.is_playing()) {
        Some(entity) => Ok(Some(entity)),
        // A drag that was too short to count must not lose the selection.
        None if is_on_handle && !(pointer.shift || pointer.ctrl) => return None,
        None => mesh_at(click, editor, viewports, view, pointer.at),
    };
    Some(match entity {
        Ok(entity) => Intent::Stage(StageIntent::Pick(view, entity, pointer.picking())),
        Err(error) => Intent::Fail(Place::View(view), format!("Picking failed: {error}")),
    })
}

/// Opens on a click of the right button, unless the camera has flown while that was held.
pub fn context_menu(
    canvas: &Response,
    editor: &mut Editor,
    viewports: &mut dyn Viewports,
    view: ViewId,
) {
    let (id, camera) = (
        canvas.id.with("camera at the press"),
        *editor.stage.camera(view),
    );
    if (canvas.ctx).input(|input| input.pointer.secondary_pressed()) {
        canvas.ctx.data_mut(|data| data.insert_temp(id, camera));
    }
    let opens = canvas.secondary_clicked() && canvas.ctx.data(|it| it.get_temp(id)) == Some(camera);
    if opens {
        let is_news = |it: &Intent| match it {
            Intent::Stage(StageIntent::Pick(_, entity, _)) => {
                entity.is_some_and(|it| !editor.selection.contains(it))
            }
            _ => true,
        };
        editor.apply(pick(canvas, editor, viewports, view).filter(is_news));
    }
    let command = (opens || canvas.clicked()).then_some(SetOpenCommand::Bool(opens));
    let menu = Popup::menu(canvas).open_memory(command).at_pointer_fixed();
    menu.show(|ui| entity_menu(ui, editor));
}
