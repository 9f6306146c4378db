//! One unbroken movement of a camera that is flown. Like a drag of the gizmo, colleagues see it as
//! it goes, and it is one step.

use std::time::Duration;

use jarvig_platform::Instant;
use jarvig_protocol::presence::DragDelta;
use jarvig_render::Camera;
use jarvig_view::{EditorCamera, Motion};

use super::{Pilot, Seat};
use crate::framework::{Context, Preview, Then};
use crate::scene::DragTarget;

/// Turns of the wheel, or strokes on a trackpad, that follow each other sooner than this are one flight.
const WHEEL_PAUSE: Duration = Duration::from_millis(400);

pub struct Flight {
    target: DragTarget,
    start: Camera,
    camera: EditorCamera,
    /// From then on, it ends as soon as no button is held.
    pub ends_at: Instant,
}

impl Flight {
    fn delta(&self) -> DragDelta {
        let (start, now) = (&self.start, self.camera.camera());
        let mut delta = DragDelta {
            pivot: start.position.into(),
            translation: (now.position - start.position).into(),
            ..DragDelta::default()
        };
        if now.orientation != start.orientation {
            delta.rotation = (now.orientation * start.orientation.inverse()).to_array();
        }
        delta
    }

    pub fn preview(&self, preview: &mut Preview) {
        let (target, pose) = (&self.target, self.target.after(&self.delta()));
        (preview.commands).extend(target.commands(target.entity, &pose, true));
        preview.poses.push((target.entity, pose));
    }
}

impl Pilot {
    pub(super) fn fly(&mut self, cx: &mut Context, seat: Seat, motion: Motion) {
        if let Motion::Throttle(_) = motion {
            cx.views.cameras[seat.view as usize].apply(motion);
        } else if self.flight.is_none() {
            // The wheel may turn while a tool drags something else.
            if cx.views.gesture.is_some() && !matches!(motion, Motion::Orbit(_)) {
                return;
            }
            match self.take_off(cx, seat) {
                Ok(flight) => self.flight = Some(flight),
                Err(cause) => return self.ground(cx, seat, &cause),
            }
        }
        if let Some(flight) = &mut self.flight {
            flight.camera.apply(motion);
            flight.ends_at = match motion {
                Motion::Dolly { .. } => cx.now + WHEEL_PAUSE,
                _ => cx.now,
            };
            cx.link.drag(flight.delta());
            cx.invalidate_preview();
        }
    }

    /// Keeps a flight going for which no button is held.
    pub(super) fn glide(&mut self, cx: &mut Context) {
        if let Some(flight) = &mut self.flight {
            flight.ends_at = cx.now + WHEEL_PAUSE;
        }
    }

    fn take_off(
        &self,
        cx: &mut Context,
        Seat { entity, view, .. }: Seat,
    ) -> Result<Flight, String> {
        if let Some(obstacle) = cx.obstacle().map(String::from).or(cx.describe_lock(entity)) {
            return Err(obstacle);
        }
        let unsaved = self.unsaved.iter().rfind(|(_, own, _)| *own == entity);
        let target = DragTarget::new(cx.scene(), entity, unsaved.map(|(.., pose)| pose));
        let (target, camera) = (target.ok_or("The camera is gone")?, *cx.views.camera(view));
        (cx.link.grab(vec![entity], false)).map_err(|refusal| refusal.message)?;
        Ok(Flight {
            target,
            start: camera.camera(),
            camera,
            ends_at: cx.now,
        })
    }

    /// Saves the flight that is under way.
    pub(super) fn land(&mut self, cx: &mut Context) {
        if let Some(flight) =
            (self.flight.as_ref()).filter(|flight| flight.target.stands(&cx.world.hierarchy))
        {
            let (entity, pose) = (flight.target.entity, flight.target.after(&flight.delta()));
            let has_flown = self.unsaved.iter().any(|(_, own, _)| *own == entity);
            let has_transform = has_flown || cx.has_transform(&flight.target);
            let commands = flight.target.commands(entity, &pose, has_transform);
            let label = format!("Fly {}", cx.describe(&[entity]));
            if !commands.is_empty()
                && let Some(request) = cx.send(cx.views.pane(), label, &commands, Then::Nothing)
            {
                self.unsaved.push((request, entity, pose));
                cx.requests.predictions.add(request, commands);
            }
        }
        self.abandon(cx);
    }

    pub(super) fn abandon(&mut self, cx: &mut Context) {
        if self.flight.take().is_some() {
            cx.link.release();
            cx.invalidate_preview();
        }
    }
}
