//! The viewport during a run: from keys and the pointer to strides, and what is painted over it.

use egui::{InputState, Key, Response, vec2};
use glam::{DVec2, DVec3};
use jarvig_protocol::play::{PAWN_HEIGHT, PawnInput};

use super::sheet::Sheet;
use crate::editor::layout::Pane;
use crate::editor::model::stage::camera::RADIANS_PER_POINT;
use crate::editor::model::stage::walker::Stride;
use crate::editor::state::Editor;
use crate::editor::theme;

/// A frame that took longer does not carry the pawn any further.
const LONGEST_STRIDE: f32 = 0.5;
/// How fast the arrow keys turn, in radians a second.
const TURNING: f64 = 2.2;

pub fn stride(canvas: &Response, editor: &Editor) -> Stride {
    let ctx = &canvas.ctx;
    let is_taken = ctx.text_edit_focused() || ctx.any_popup_open() || editor.dialog.is_some();
    let has_keys = editor.is_in(Pane::Viewport) && !is_taken;
    let drag = DVec2::new(canvas.drag_delta().x.into(), canvas.drag_delta().y.into());
    ctx.input(|input: &InputState| {
        // A key that went down and up within one frame still counts.
        let is_held = |key: &Key| input.key_down(*key) || input.key_pressed(*key);
        let held = |keys: &[Key]| {
            i8::from(has_keys && !input.modifiers.command && keys.iter().any(is_held))
        };
        let seconds = f64::from(input.stable_dt.min(LONGEST_STRIDE));
        let turning = f64::from(held(&[Key::ArrowRight]) - held(&[Key::ArrowLeft]));
        Stride {
            seconds,
            keys: PawnInput {
                forward: i8::MAX
                    * (held(&[Key::W, Key::ArrowUp]) - held(&[Key::S, Key::ArrowDown])),
                right: i8::MAX * (held(&[Key::D]) - held(&[Key::A])),
                jump: held(&[Key::Space]) == 1,
                run: input.modifiers.shift,
                ..PawnInput::default()
            },
            turn: drag * RADIANS_PER_POINT + DVec2::X * turning * TURNING * seconds,
        }
    })
}

/// The names of the other players, over their heads.
pub fn names(sheet: &Sheet, editor: &Editor) {
    for (figure, name, _) in editor.figures().filter(|(.., is_own)| !is_own) {
        if let Some(at) = sheet.point(figure.feet + DVec3::Y * PAWN_HEIGHT) {
            sheet.name(at - vec2(0.0, 2.0 * theme::GAP), name);
        }
    }
}

pub fn caption(editor: &Editor) -> &'static str {
    if editor.stage.pawn_camera().is_none() {
        "Getting the level ready to walk in…"
    } else if editor.is_paused() {
        "Paused for all players  ·  F6 goes on  ·  Escape stops"
    } else if !editor.is_in(Pane::Viewport) {
        "Click here to walk"
    } else {
        "WASD walks  ·  drag to look  ·  Shift runs  ·  Space jumps  ·  Escape stops"
    }
}
