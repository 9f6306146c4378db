//! An asset that is held over a view, and let go.

use egui::{Align2, Response, vec2};

use super::clicks::mesh_at;
use super::sheet::{Sheet, within};
use crate::editor::graphics::Viewports;
use crate::editor::model::stage::bounds::edges;
use crate::editor::model::stage::dropping::{Effect, Hover};
use crate::editor::model::stage::{DraggedAsset, ViewId};
use crate::editor::model::status::count;
use crate::editor::state::{Editor, StageIntent};
use crate::editor::theme;

/// The most entities that are marked as about to change.
const MARKED: usize = 200;

/// Shows what a drop would do, and gives the drop when it comes.
pub fn show(
    sheet: &Sheet,
    canvas: &Response,
    editor: &Editor,
    viewports: &mut dyn Viewports,
    view: ViewId,
) -> Option<StageIntent> {
    let asset = *canvas.dnd_hover_payload::<DraggedAsset>()?;
    let pointer = canvas.ctx.pointer_interact_pos()?;
    let at = within(sheet.rect, pointer);
    let over = mesh_at(canvas, editor, viewports, view, at).ok().flatten();
    let hover = Hover { asset, at, over };
    if canvas.dnd_release_payload::<DraggedAsset>().is_some() {
        return Some(StageIntent::DropAsset(view, hover));
    }
    let (scene, stroke) = (editor.scene(), (2.0, theme::stage::HELD));
    let text = match editor.plan_drop(view, &hover) {
        Err(cause) => cause.into(),
        Ok((name, Effect::Place(_, bounds))) => {
            sheet.lines(edges(bounds.corners()), stroke);
            format!("Place {name}")
        }
        Ok((name, Effect::Swap(targets) | Effect::Paint(targets))) => {
            let marked = (targets.iter().take(MARKED)).filter_map(|it| scene.instance(*it));
            sheet.lines(marked.flat_map(|it| edges(scene.corners(&it))), stroke);
            let only = (targets.first().filter(|_| targets.len() == 1))
                .and_then(|it| Some(editor.outliner.info(*it)?.label().to_owned()));
            let what = only.unwrap_or_else(|| count(targets.len(), "entity", "entities"));
            format!("Give {name} to {what}")
        }
    };
    sheet.tag(
        pointer - vec2(0.0, theme::ROW),
        Align2::CENTER_BOTTOM,
        &text,
    );
    None
}
