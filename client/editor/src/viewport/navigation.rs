//! From the pointer and keys over a view to motions of its camera.

use egui::{Event, InputState, Key, MouseWheelUnit, PointerButton, Response};
use glam::{DVec2, DVec3};
use jarvig_view::Motion;

use crate::framework::within;
use crate::widgets::keys;

const POINTS_PER_NOTCH: f32 = 50.0;
/// A frame that took longer does not carry the camera any further.
const LONGEST_STEP: f32 = 0.1;

/// Whether the right button is held on the view.
pub fn is_flying(view: &Response) -> bool {
    view.is_pointer_button_down_on() && view.ctx.input(|input| input.pointer.secondary_down())
}

pub fn motions(view: &Response) -> Vec<Motion> {
    let drag = DVec2::new(view.drag_delta().x.into(), view.drag_delta().y.into());
    let notches = view.ctx.input(notches);
    let flying = is_flying(view);
    let mut motions = Vec::new();
    if drag != DVec2::ZERO {
        if flying {
            motions.push(Motion::Look(drag));
        } else if view.dragged_by(PointerButton::Middle) {
            motions.push(Motion::Pan(drag));
        }
    }
    if notches != 0.0 && flying {
        motions.push(Motion::Throttle(notches));
    } else if let Some(pointer) = view.hover_pos().filter(|_| notches != 0.0) {
        let at = within(view.rect, pointer);
        motions.push(Motion::Dolly { notches, at });
    }
    if flying {
        motions.extend(view.ctx.input(flight));
    }
    motions
}

/// How far the wheel turned, unsmoothed: smoothing would draw the scene for many more frames.
fn notches(input: &InputState) -> f64 {
    let turn = |event: &Event| match event {
        Event::MouseWheel {
            unit: MouseWheelUnit::Point,
            delta,
            ..
        } => delta.y / POINTS_PER_NOTCH,
        Event::MouseWheel { delta, .. } => delta.y,
        _ => 0.0,
    };
    input.events.iter().map(turn).sum::<f32>().into()
}

fn flight(input: &InputState) -> Option<Motion> {
    let held = |key| f64::from(keys::is_held(input, key));
    let direction = DVec3::new(
        held(Key::D) - held(Key::A),
        held(Key::E) - held(Key::Q),
        held(Key::S) - held(Key::W),
    );
    (direction != DVec3::ZERO).then(|| Motion::Fly {
        direction,
        seconds: input.stable_dt.min(LONGEST_STEP).into(),
        fast: input.modifiers.shift,
    })
}
