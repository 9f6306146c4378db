//! The viewport during a run: from keys and the pointer to a pawn's input, and what is painted over it.

use egui::{InputState, Key, Response, Ui};
use glam::{DVec2, DVec3};
use jarvig_protocol::play::{PAWN_HEIGHT, PawnInput};
use jarvig_view::RADIANS_PER_POINT;

use super::run::Play;
use super::walker::WalkInput;
use super::{PAUSE, PLAY, STOP, is_paused};
use crate::framework::{Context, Editor, Pane, ViewPainter, controls};
use crate::text::count;
use crate::widgets;
use crate::widgets::keys;

/// A frame that took longer does not carry the pawn any further.
const LONGEST_FRAME: f32 = 0.5;
/// How fast the arrow keys turn, in radians a second.
const TURNING: f64 = 2.2;

pub fn walk_input(canvas: &Response, editor: &Editor) -> WalkInput {
    let ctx = &canvas.ctx;
    let has_keys = editor.pane == Pane::VIEWPORT && !keys::are_taken(ctx);
    let drag = DVec2::new(canvas.drag_delta().x.into(), canvas.drag_delta().y.into());
    ctx.input(|input: &InputState| {
        let is_held = |key: &Key| keys::is_held(input, *key);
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
    let pawns = editor.get::<Play>().shown_pawns(editor);
    for (shown, name, _) in pawns.filter(|(.., is_own)| !is_own) {
        if let Some(at) = painter.point(shown.feet + DVec3::Y * PAWN_HEIGHT) {
            painter.name(at, name);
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
    let buttons = [
        (&*text, PLAY, about),
        ("Pause", PAUSE, "Freeze the run, for all who are in it."),
        ("Stop", STOP, "Leave the run, and go back to editing."),
    ];
    editor.apply(controls::toolbar_buttons(ui, editor, &buttons));
    widgets::divider(ui);
    if let Some(run) = editor.replica().run().filter(|_| editor.is_playing()) {
        let players = count(run.players.len(), "player", "players");
        let revision = run.revision;
        let text = format!("{players} in a copy of the world at revision {revision}");
        ui.label(widgets::small(text));
    }
}
