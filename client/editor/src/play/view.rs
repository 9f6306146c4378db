//! The viewport during a run: from keys and the pointer to a pawn's input, and what is painted over it.

use egui::{Key, Response, Ui};
use glam::{DVec2, DVec3};
use jarvig_protocol::play::{PAWN_HEIGHT, PawnInput};
use jarvig_view::RADIANS_PER_POINT;

use super::run::Play;
use super::walker::WalkInput;
use super::{PAUSE, PLAY, STOP, is_paused};
use crate::framework::Scope::Walking;
use crate::framework::{Binding, Context, Editor, Pane, ViewPainter, controls};
use crate::text::count;
use crate::widgets;
use crate::widgets::{grab, keys};

/// A frame that took longer does not carry the pawn any further.
const LONGEST_FRAME: f32 = 0.5;
/// How fast the arrow keys turn, in radians a second.
const TURNING: f64 = 2.2;

const FORWARD: Binding = Binding::held(Walking, "Walk forward", Key::W).or(Key::ArrowUp);
const BACK: Binding = Binding::held(Walking, "Walk back", Key::S).or(Key::ArrowDown);
const LEFT: Binding = Binding::held(Walking, "Walk left", Key::A);
const RIGHT: Binding = Binding::held(Walking, "Walk right", Key::D);
const TURN_LEFT: Binding = Binding::held(Walking, "Turn left", Key::ArrowLeft);
const TURN_RIGHT: Binding = Binding::held(Walking, "Turn right", Key::ArrowRight);
const RUN: Binding = Binding::held(Walking, "Run", Key::ShiftLeft);
const JUMP: Binding = Binding::held(Walking, "Jump", Key::Space);
pub const MOVEMENTS: [Binding; 8] = [FORWARD, BACK, LEFT, RIGHT, TURN_LEFT, TURN_RIGHT, RUN, JUMP];

pub fn walk_input(canvas: &Response, editor: &Editor) -> WalkInput {
    let ctx = &canvas.ctx;
    let (seconds, is_command) = ctx.input(|input| (input.stable_dt, input.modifiers.command));
    let has_keys = editor.pane == Pane::VIEWPORT && !keys::are_taken(ctx) && !is_command;
    let held = |movement| i8::from(has_keys && editor.is_held(ctx, movement));
    let seconds = f64::from(seconds.min(LONGEST_FRAME));
    let turning = f64::from(held(TURN_RIGHT) - held(TURN_LEFT));
    WalkInput {
        seconds,
        keys: PawnInput {
            forward: i8::MAX * (held(FORWARD) - held(BACK)),
            right: i8::MAX * (held(RIGHT) - held(LEFT)),
            jump: held(JUMP) == 1,
            run: held(RUN) == 1,
            ..PawnInput::default()
        },
        turn: grab::drag(canvas) * RADIANS_PER_POINT + DVec2::X * turning * TURNING * seconds,
    }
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

pub fn caption(cx: &Context) -> String {
    if cx.views.pawn_camera.is_none() {
        "Getting the level ready to walk in…".into()
    } else if is_paused(cx) {
        let key = cx.key_names(&[PAUSE.binding()]);
        format!("Paused for all players  ·  {key} goes on  ·  Escape stops")
    } else if cx.pane != Pane::VIEWPORT {
        "Click here to walk".into()
    } else {
        let keys = [&[FORWARD, LEFT, BACK, RIGHT][..], &[RUN], &[JUMP]];
        let [walk, run, jump] = keys.map(|keys| cx.key_names(keys));
        format!("{walk} walks  ·  drag to look  ·  {run} runs  ·  {jump} jumps  ·  Escape stops")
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
