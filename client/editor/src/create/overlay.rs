//! An asset that is held over a view, and let go.

use egui::{Align2, vec2};
use glam::DVec3;

use super::Creator;
use super::dropping::{AssetHover, DropEffect, describe};
use crate::framework::{Editor, Intent, ViewPainter, ViewRenderer, within};
use crate::scene::{DraggedAsset, edges};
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
    let held = canvas.ctx.input(|input| input.modifiers);
    let hover = AssetHover {
        asset,
        at,
        over,
        replaces: held.shift,
        inverts_snap: held.command,
    };
    if canvas.dnd_release_payload::<DraggedAsset>().is_some() {
        return Some(Intent::with(move |creator: &mut Creator, cx| {
            creator.drop_asset(cx, view, &hover)
        }));
    }
    let (scene, stroke) = (editor.scene(), (2.0, theme::viewport::HELD));
    let text = match editor.get::<Creator>().plan_drop(editor, view, &hover) {
        Err(cause) => cause.into(),
        Ok((name, DropEffect::Place(body))) => {
            painter.lines(edges(body.corners()), stroke);
            // A line out of its front.
            let front = body.rotation * DVec3::Z * body.own.size().z / 2.0;
            let length = body.rotation * DVec3::Z * body.own.size().max_element() / 4.0;
            painter.lines(
                [[front, front + length].map(|arm| body.center() + arm)],
                (2.0, theme::AXES[2]),
            );
            format!("Place {name}")
        }
        Ok((name, DropEffect::Assign(kind, targets))) => {
            let marked = (targets.iter().take(MARKED)).filter_map(|target| scene.instance(*target));
            painter.lines(marked.flat_map(|part| edges(scene.corners(&part))), stroke);
            describe(editor, kind, &name, &targets)
        }
    };
    let above = pointer - vec2(0.0, theme::ROW);
    painter.tag(above, Align2::CENTER_BOTTOM, &text);
    None
}
