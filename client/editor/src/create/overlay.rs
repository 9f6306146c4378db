//! An asset that is held over a view, and let go.

use egui::{Align2, vec2};
use jarvig_view::edges;

use super::Creator;
use super::dropping::{AssetHover, DropEffect};
use crate::framework::{Editor, Intent, ViewPainter, ViewRenderer, within};
use crate::scene::DraggedAsset;
use crate::text::count;
use crate::theme;

/// The most entities that are marked as about to change.
const MARKED: usize = 200;

/// Shows what a drop would do, and gives the drop when it comes.
pub fn show(
    painter: &ViewPainter,
    editor: &Editor,
    renderer: &mut dyn ViewRenderer,
) -> Option<Intent> {
    let (canvas, view) = (&painter.canvas, painter.view);
    let asset = *canvas.dnd_hover_payload::<DraggedAsset>()?;
    let pointer = canvas.ctx.pointer_interact_pos()?;
    let at = within(painter.rect, pointer);
    let over = painter.mesh_at(editor, renderer, at).ok().flatten();
    let hover = AssetHover { asset, at, over };
    if canvas.dnd_release_payload::<DraggedAsset>().is_some() {
        return Some(Intent::with(move |creator: &mut Creator, cx| {
            creator.drop_asset(cx, view, &hover)
        }));
    }
    let (scene, stroke) = (editor.scene(), (2.0, theme::viewport::HELD));
    let text = match editor.get::<Creator>().plan_drop(editor, view, &hover) {
        Err(cause) => cause.into(),
        Ok((name, DropEffect::Place(_, bounds))) => {
            painter.lines(edges(bounds.corners()), stroke);
            format!("Place {name}")
        }
        Ok((
            name,
            ref effect @ (DropEffect::Swap(ref targets) | DropEffect::Paint(ref targets)),
        )) => {
            let marked = (targets.iter().take(MARKED)).filter_map(|it| scene.instance(*it));
            painter.lines(marked.flat_map(|it| edges(scene.corners(&it))), stroke);
            let only = (targets.first().filter(|_| targets.len() == 1))
                .and_then(|it| Some(editor.world.hierarchy.info(*it)?.label().to_owned()));
            let what = only.unwrap_or_else(|| count(targets.len(), "entity", "entities"));
            match effect {
                DropEffect::Swap(_) => format!("Replace the mesh of {what}"),
                _ => format!("Assign {name} to {what}"),
            }
        }
    };
    painter.tag(
        pointer - vec2(0.0, theme::ROW),
        Align2::CENTER_BOTTOM,
        &text,
    );
    None
}
