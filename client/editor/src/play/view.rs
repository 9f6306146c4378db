//! The viewport during a run: from keys and the pointer to a pawn's input, and what is painted over it.

use egui::{InputState, Key, Response, Ui, vec2};
use glam::{DVec2, DVec3};
use jarvig_protocol::play::{PAWN_HEIGHT, PawnInput};
use jarvig_view::RADIANS_PER_POINT;

use super::run::Play;
use super::walker::WalkInput;
use super::{PAUSE, PLAY, STOP, is_paused};
use crate::framework::{Context, Editor, Pane, ViewPainter, controls};
use crate::text::count;
use crate::{theme, widgets};

/// A frame that took longer does not carry the pawn any further.
const LONGEST_FRAME: f32 = 0.5;
/// How fast the arrow keys turn, in radians a second.
const TURNING: f64 = 2.2;

pub fn walk_input(canvas: &Response, editor: &Editor) -> WalkInput {
    let ctx = &canvas.ctx;
    let is_taken = ctx.text_edit_focused()
        || ctx.any_popup_open()
        || ctx.memory(|memory| memory.top_modal_layer().is_some());
    let has_keys = editor.pane == Pane::VIEWPORT && !is_taken;
    let drag = DVec2::new(canvas.drag_delta().x.into(), canvas.drag_delta().y.into());
    ctx.input(|input: &InputState| {
        // A key that went down and up within one frame still counts.
        let is_held = |key: &Key| input.key_down(*key) || input.key_pressed(*key);
        let held = |keys: &[Key]| {
            i8::from(has_keys && !input.modifiers.command && keys.iter().any(is_held))
        };
        let seconds = f64::from(input.stable_dt.min(LONGEST_FRAME));
        let turning = f64::from(held(&[Key::ArrowRight]) - held(&[Key::ArrowLeft]));
        WalkInput {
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
pub fn names(painter: &ViewPainter, editor: &Editor) {
    for (shown, name, _) in editor
        .get::<Play>()
        .shown_pawns(editor)
        .filter(|(.., is_own)| !is_own)
    {
        if let Some(at) = painter.point(shown.feet + DVec3::Y * PAWN_HEIGHT) {
            painter.name(at - vec2(0.0, 2.0 * theme::GAP), name);
        }
    }
}

pub fn caption(cx: &Context) -> &'static str {
    if cx.views.pawn_camera.is_none() {
        "Getting the level ready to walk in…"
    } else if is_paused(cx) {
        "Paused for all players  ·  F6 goes on  ·  Escape stops"
    } else if cx.pane != Pane::VIEWPORT {
        "Click here to walk"
    } else {
        "WASD walks  ·  drag to look  ·  Shift runs  ·  Space jumps  ·  Escape stops"
    }
}

pub fn toolbar(ui: &mut Ui, editor: &mut Editor) {
    let others = editor.replica().run().filter(|run| run.own.is_none());
    let (text, about) = match others {
        Some(run) => (
            format!("Join {}", count(run.players.len(), "player", "players")),
            "Walk with them, in the world as it was when their run started.",
        ),
        None => (
            "Play".into(),
            "Walk a copy of the world, from a Spawn or else from the camera.",
        ),
    };
    for (text, action, about) in [
        (&*text, PLAY, about),
        ("Pause", PAUSE, "Freeze the run, for all who are in it."),
        ("Stop", STOP, "Leave the run, and go back to editing."),
    ] {
        editor.apply(controls::toolbar_button(ui, editor, text, action, about));
    }
    widgets::divider(ui);
    if let Some(run) = editor.replica().run().filter(|_| editor.is_playing()) {
        let players = count(run.players.len(), "player", "players");
        let text = format!(
            "{players} in a copy of the world at revision {}",
            run.revision
        );
        ui.label(widgets::small(text));
    }
}
