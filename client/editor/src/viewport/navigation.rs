//! From the pointer, the trackpad and keys over a view to motions of its camera.

use egui::{Event, Key, MouseWheelSource, MouseWheelUnit, PointerButton, Response};
use glam::{DVec2, DVec3};
use jarvig_view::{Motion, ViewId, ViewMode, WHEEL_FACTOR};

use crate::framework::Scope::Flying;
use crate::framework::{Action, Binding, Context, Menu, Registry, stored, within};
use crate::text::format_number;
use crate::widgets::grab;

const POINTS_PER_NOTCH: f64 = 50.0;
/// A frame that took longer does not carry the camera any further.
const LONGEST_STEP: f32 = 0.1;
/// The preference for systems that report a trackpad as a wheel.
const TRACKPAD_KEY: &str = "scrolls_by_trackpad";

const FORWARD: Binding = Binding::held(Flying, "Fly forward", Key::W);
const BACK: Binding = Binding::held(Flying, "Fly back", Key::S);
const LEFT: Binding = Binding::held(Flying, "Fly left", Key::A);
const RIGHT: Binding = Binding::held(Flying, "Fly right", Key::D);
const DOWN: Binding = Binding::held(Flying, "Fly down", Key::Q);
const UP: Binding = Binding::held(Flying, "Fly up", Key::E);
const FAST: Binding = Binding::held(Flying, "Fly faster", Key::ShiftLeft);

const TRACKPAD: Action = Action::new("Treat the wheel as a trackpad", |cx| {
    let is_on = !wheel_is_trackpad(cx);
    cx.preferences.insert(TRACKPAD_KEY.into(), is_on.into());
})
.checked(wheel_is_trackpad);

pub fn register(registry: &mut Registry) {
    (registry.movements).extend([FORWARD, BACK, LEFT, RIGHT, DOWN, UP, FAST]);
    registry.menu(Menu::View, 900, &[TRACKPAD]);
}

fn wheel_is_trackpad(cx: &Context) -> bool {
    stored(&cx.preferences, TRACKPAD_KEY)
}

/// Whether the right button is held on the view.
pub fn is_flying(canvas: &Response) -> bool {
    canvas.is_pointer_button_down_on() && canvas.ctx.input(|input| input.pointer.secondary_down())
}

pub fn caption(cx: &Context, view: ViewId) -> String {
    let speed = format_number((cx.views.camera(view).speed() * 100.0).round() / 100.0);
    let keys = [&[FORWARD, LEFT, BACK, RIGHT][..], &[DOWN], &[UP]];
    let [fly, down, up] = keys.map(|keys| cx.key_names(keys));
    format!("{fly} flies  ·  {down} and {up} sink and rise  ·  wheel: {speed} m/s")
}

pub fn motions(cx: &Context, canvas: &Response, view: ViewId) -> Vec<Motion> {
    let flying = is_flying(canvas);
    let mut motions = Vec::new();
    if flying {
        let way = Some(grab::drag(canvas)).filter(|way| *way != DVec2::ZERO);
        motions.extend(
            way.map(Motion::Look)
                .into_iter()
                .chain(flight(cx, &canvas.ctx)),
        );
    } else if canvas.dragged_by(PointerButton::Middle) {
        let way = DVec2::new(canvas.drag_delta().x.into(), canvas.drag_delta().y.into());
        motions.extend((way != DVec2::ZERO).then_some(Motion::Pan(way)));
    }
    // Events are read unsmoothed: smoothing would draw the scene for many more frames.
    if let Some(pointer) = canvas.hover_pos().or(flying.then(|| canvas.rect.center())) {
        let at = within(canvas.rect, pointer);
        let scroll = |event| match scroll(cx, view, event, at)? {
            Motion::Dolly { notches, .. } if flying => Some(Motion::Throttle(notches)),
            Motion::Pan(way) | Motion::Orbit(way) if flying => {
                Some(Motion::Throttle(way.y / POINTS_PER_NOTCH))
            }
            motion => Some(motion),
        };
        let events = canvas.ctx.input(|input| input.events.clone());
        motions.extend(events.iter().filter_map(scroll));
    }
    motions
}

/// A wheel and a pinch zoom. Two fingers orbit, pan with Shift or in a flat view, and zoom with Ctrl.
fn scroll(cx: &Context, view: ViewId, event: &Event, at: DVec2) -> Option<Motion> {
    let zoom = |notches: f64| notches.is_normal().then_some(Motion::Dolly { notches, at });
    let (unit, delta, source, held) = match *event {
        Event::Zoom(factor) => return zoom(f64::from(factor).log(WHEEL_FACTOR)),
        Event::MouseWheel {
            unit,
            delta,
            source,
            modifiers,
            ..
        } => (unit, delta, source, modifiers),
        _ => return None,
    };
    let is_precise = unit == MouseWheelUnit::Point;
    let way = DVec2::new(delta.x.into(), delta.y.into())
        * if is_precise { 1.0 } else { POINTS_PER_NOTCH };
    let is_trackpad = match source {
        MouseWheelSource::Unknown => is_precise || wheel_is_trackpad(cx),
        source => source != MouseWheelSource::Wheel,
    };
    let is_flat = cx.views.camera(view).mode != ViewMode::Perspective;
    match way {
        _ if !is_trackpad || held.ctrl || held.command => zoom(way.y / POINTS_PER_NOTCH),
        DVec2::ZERO => None,
        _ if held.shift || is_flat && !held.alt => Some(Motion::Pan(way)),
        _ => Some(Motion::Orbit(way)),
    }
}

fn flight(cx: &Context, ctx: &egui::Context) -> Option<Motion> {
    let held = |movement| f64::from(cx.is_held(ctx, movement));
    let direction = DVec3::new(
        held(RIGHT) - held(LEFT),
        held(UP) - held(DOWN),
        held(BACK) - held(FORWARD),
    );
    (direction != DVec3::ZERO).then(|| Motion::Fly {
        direction,
        seconds: ctx.input(|input| input.stable_dt).min(LONGEST_STEP).into(),
        fast: cx.is_held(ctx, FAST),
    })
}
