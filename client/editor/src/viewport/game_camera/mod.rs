//! Looking through an entity's Camera, and flying it.

mod flight;
mod overlay;

use std::time::Duration;

use egui::Key;
use jarvig_link::{Event as LinkEvent, RequestId};
use jarvig_protocol::{Answer, EntityUuid};
use jarvig_view::{GameCamera, Motion, ViewId};

use self::flight::Flight;
use crate::framework::{
    ALT, Action, Context, Feature, Intent, Level, Menu, PLAIN, PlayState, Preview, Registry,
    Request,
};
use crate::scene::Pose;

const LOOK_THROUGH: Action = Action::outside_play("Look through camera", |cx| toggle(cx, false))
    .key(PLAIN, Key::Num0)
    .when(has_subject)
    .checked(|cx| cx.get::<Pilot>().seat.is_some_and(|seat| !seat.flies));
const FLY: Action = Action::outside_play("Fly camera", |cx| toggle(cx, true))
    .key(ALT, Key::Num0)
    .when(|cx| cx.can_edit() && has_subject(cx))
    .checked(|cx| cx.get::<Pilot>().seat.is_some_and(|seat| seat.flies));

pub fn register(registry: &mut Registry) {
    registry.feature(Pilot::default());
    registry.menu(Menu::View, 210, &[LOOK_THROUGH, FLY]);
    registry.view_inputs.push(|canvas, editor, _| {
        let is_over = (editor.get::<Pilot>().flight.as_ref())
            .is_some_and(|flight| flight.ends_at <= editor.now);
        if is_over && !canvas.ctx.input(|input| input.pointer.any_down()) {
            editor.apply([Intent::with(Pilot::land).keeping_drafts()]);
        }
    });
    registry.view_overlays.push(overlay::show);
}

/// A view that looks through a camera.
#[derive(Clone, Copy)]
struct Seat {
    entity: EntityUuid,
    view: ViewId,
    /// Whether navigating moves the entity. If not, it goes back to the view's own camera.
    flies: bool,
    /// How often that own camera had been moved.
    steered: u64,
}

#[derive(Default)]
struct Pilot {
    seat: Option<Seat>,
    flight: Option<Flight>,
    /// Where the flights that await their answers have ended, oldest first.
    unsaved: Vec<(RequestId, EntityUuid, Pose)>,
}

fn camera_of(cx: &Context, entity: EntityUuid) -> Option<GameCamera> {
    GameCamera::in_frame(cx.snapshot(), cx.world.hierarchy.info(entity)?.frame)
}

fn selected_camera(cx: &Context) -> Option<EntityUuid> {
    (cx.selection.primary()).filter(|entity| camera_of(cx, *entity).is_some())
}

fn has_subject(cx: &Context) -> bool {
    selected_camera(cx).is_some() || cx.get::<Pilot>().seat.is_some()
}

pub fn looked_through(cx: &Context, view: ViewId) -> Option<EntityUuid> {
    let seat = cx.get::<Pilot>().seat;
    seat.filter(|seat| seat.view == view)
        .map(|seat| seat.entity)
}

fn toggle(cx: &mut Context, flies: bool) {
    cx.with(|pilot: &mut Pilot, cx| {
        let (old, view) = (pilot.seat.take(), cx.views.active);
        let entity = selected_camera(cx).or(old.map(|seat| seat.entity));
        let is_new = |entity: &_| old.is_none_or(|old| (old.entity, old.flies) != (*entity, flies));
        if let Some(entity) = entity.filter(is_new) {
            // It stops following a colleague.
            cx.views.steer(view);
            let steered = cx.views.steered[view as usize];
            pilot.seat = Some(Seat {
                entity,
                view,
                flies,
                steered,
            });
        }
    });
}

/// Moves the camera that a view flies, or else its own.
pub fn steer(cx: &mut Context, view: ViewId, motion: Motion) {
    cx.with(|pilot: &mut Pilot, cx| match pilot.seat {
        Some(seat) if seat.view == view && seat.flies => pilot.fly(cx, seat, motion),
        _ => cx.views.steer(view).apply(motion),
    });
}

/// Follows motions that come with no button held.
pub fn glide() -> Intent {
    Intent::with(Pilot::glide).quiet()
}

impl Feature for Pilot {
    fn update(&mut self, cx: &mut Context) {
        let stays = |seat: &Seat| {
            seat.steered == cx.views.steered[seat.view as usize] && cx.play == PlayState::Off
        };
        cx.views.game_camera = self.seat.filter(stays).and_then(|seat| {
            let mut own = cx.views.cameras[seat.view as usize];
            own.mount(&camera_of(cx, seat.entity)?.camera(own.size));
            Some((seat.view, own))
        });
        if cx.views.game_camera.is_none() {
            self.seat = None;
            self.abandon(cx);
        }
    }

    fn wakes_in(&self, cx: &Context) -> Option<Duration> {
        let left = self
            .flight
            .as_ref()?
            .ends_at
            .saturating_duration_since(cx.now);
        Some(left).filter(|left| !left.is_zero())
    }

    fn link_event(&mut self, cx: &mut Context, event: &LinkEvent) {
        if let (LinkEvent::DragRefused(_), Some(seat)) = (event, &mut self.seat) {
            seat.flies &= self.flight.is_none();
            self.abandon(cx);
        }
    }

    fn answered(&mut self, cx: &mut Context, request: &Request, _: &Answer) {
        if let Some(index) = self.unsaved.iter().position(|(id, ..)| *id == request.id) {
            self.unsaved.remove(index);
            cx.invalidate_preview();
        }
    }

    fn commit(&mut self, cx: &mut Context) {
        self.land(cx);
    }

    fn preview(&mut self, _: &Context, preview: &mut Preview) {
        let unsaved = self
            .unsaved
            .iter()
            .map(|(_, entity, pose)| (*entity, pose.clone()));
        preview.poses.extend(unsaved);
        if let Some(flight) = &self.flight {
            flight.preview(preview);
        }
    }

    fn is_in_mode(&self, _: &Context) -> bool {
        self.seat.is_some()
    }

    fn escape(&mut self, cx: &mut Context) {
        self.seat = None;
        // Only a flight whose button is still held is taken back.
        match self
            .flight
            .as_ref()
            .is_some_and(|flight| flight.ends_at > cx.now)
        {
            true => self.land(cx),
            false => self.abandon(cx),
        }
    }

    fn caption(&self, cx: &Context, view: ViewId) -> Option<String> {
        let seat = self.seat.filter(|seat| seat.view == view)?;
        let name = cx.describe(&[seat.entity]);
        Some(match seat.flies {
            true => format!("Flying {name}  ·  moving the view moves it  ·  Escape leaves"),
            false => format!("Looking through {name}  ·  Escape leaves"),
        })
    }
}

impl Pilot {
    /// Goes on looking through a camera that cannot be moved, and says why not.
    fn ground(&mut self, cx: &mut Context, seat: Seat, cause: &str) {
        self.seat = Some(Seat {
            flies: false,
            ..seat
        });
        cx.tell(seat.view.into(), Level::Warning, cause);
    }
}
