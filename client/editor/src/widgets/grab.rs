//! Holding the pointer during a drag, hidden, so that the drag never ends at the screen's edge.
//!
//! Where the system can lock the pointer, the mouse's own motion is read. Elsewhere that may be
//! absolute, as from a tablet or a remote desktop. There the pointer is confined to the window, and
//! sent back to its middle whenever it nears an edge.

use std::sync::Arc;

use egui::{Context, CursorGrab, CursorIcon, Event, Id, Pos2, Response, Ui, Vec2, ViewportCommand};
use glam::DVec2;

/// How near an edge is near, as a share of the window's shorter side.
const MARGIN: f32 = 0.2;

#[derive(Clone, Copy)]
struct Grab {
    /// Where the pointer comes back.
    origin: Pos2,
    last: Pos2,
    /// Where it has been sent, until it is seen there.
    sent_to: Option<Pos2>,
    /// The pass that last wanted it.
    pass: u64,
}

fn id() -> Id {
    Id::unique("pointer grab")
}

/// Says that the system can lock the pointer.
pub fn use_lock(ctx: &Context) {
    ctx.data_mut(|data| data.insert_temp(id(), CursorGrab::Locked));
}

fn mode(ctx: &Context) -> CursorGrab {
    (ctx.data(|data| data.get_temp(id()))).unwrap_or(CursorGrab::Confined)
}

/// Lets the pointer go in the first frame that does not call [`drag`].
pub fn install(ctx: &Context) {
    let end = |ui: &mut Ui| match ui.data(|data| data.get_temp::<Grab>(id())) {
        Some(grab) if grab.pass == ui.cumulative_pass_nr() => ui.set_cursor_icon(CursorIcon::None),
        Some(grab) => {
            ui.data_mut(|data| data.remove::<Grab>(id()));
            ui.send_viewport_cmd(ViewportCommand::CursorGrab(CursorGrab::None));
            if mode(ui) == CursorGrab::Confined {
                ui.send_viewport_cmd(ViewportCommand::CursorPosition(grab.origin));
            }
        }
        None => {}
    };
    ctx.on_end_pass("pointer grab", Arc::new(end));
}

/// Holds the pointer while a widget is dragged. Returns how far the mouse has moved in this frame.
pub fn drag(widget: &Response) -> DVec2 {
    let ctx = &widget.ctx;
    let is_dragged = widget.dragged() && ctx.input(|input| input.focused);
    let (Some(at), true) = (ctx.pointer_latest_pos(), is_dragged) else {
        return points(widget.drag_delta());
    };
    let (known, mode) = (ctx.data(|data| data.get_temp::<Grab>(id())), mode(ctx));
    let mut grab = known.unwrap_or(Grab {
        origin: ctx
            .input(|input| input.pointer.press_origin())
            .unwrap_or(at),
        last: at,
        sent_to: None,
        pass: 0,
    });
    let way = match known {
        None => {
            ctx.send_viewport_cmd(ViewportCommand::CursorGrab(mode));
            widget.drag_delta()
        }
        _ if mode == CursorGrab::Locked => ctx
            .input(|input| input.pointer.motion())
            .unwrap_or_default(),
        _ => ctx.input(|input| grab.follow(&input.events)),
    };
    let window = ctx.content_rect();
    let is_near_edge = !window
        .shrink(MARGIN * window.size().min_elem())
        .contains(grab.last);
    if mode == CursorGrab::Confined && is_near_edge && grab.sent_to.is_none() {
        let middle = *grab.sent_to.insert(window.center().round());
        ctx.send_viewport_cmd(ViewportCommand::CursorPosition(middle));
    }
    grab.pass = ctx.cumulative_pass_nr();
    ctx.data_mut(|data| data.insert_temp(id(), grab));
    points(way)
}

fn points(way: Vec2) -> DVec2 {
    DVec2::new(way.x.into(), way.y.into())
}

impl Grab {
    /// Adds up the pointer's moves, but for the jump to where it was sent.
    fn follow(&mut self, events: &[Event]) -> Vec2 {
        let mut way = Vec2::ZERO;
        for event in events {
            if let Event::PointerMoved(at) = *event {
                let last = std::mem::replace(&mut self.last, at);
                let has_jumped = |goal: &mut Pos2| at.distance(*goal) < at.distance(last);
                way += at - self.sent_to.take_if(has_jumped).unwrap_or(last);
            }
        }
        way
    }
}
