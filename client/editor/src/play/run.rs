//! Taking part in a run. The editor's own cameras are left alone meanwhile, and the selection is
//! put back afterwards.

use std::collections::BTreeMap;

use glam::DVec3;
use jarvig_motion::{CollisionLayout, CollisionWorld};
use jarvig_platform::Task;
use jarvig_protocol::EntityUuid;
use jarvig_protocol::play::{Control, EYE_HEIGHT, Heading, PawnId, PawnPose};
use jarvig_protocol::wire::Query;
use jarvig_view::ViewId;

use super::walker::{ShownPawn, WalkInput, Walker};
use crate::framework::{Context, Level, Pane, PlayState};

#[derive(Default)]
pub struct Play {
    /// What was selected when Play was asked for. It is there until that is refused or has ended.
    selection: Option<Vec<EntityUuid>>,
    /// Whether this editor has asked to leave.
    is_stopping: bool,
    part: Option<Participation>,
}

/// This editor's part in a run.
struct Participation {
    pawn: PawnId,
    collision_world: Task<CollisionWorld>,
    /// There once the collision world and the pawn are.
    walker: Option<Walker>,
    others: BTreeMap<PawnId, ShownPawn>,
}

impl Play {
    pub(super) fn start(&mut self, cx: &mut Context) {
        (cx.views.gesture, cx.play) = (None, PlayState::Joining);
        cx.go_to(Pane::VIEWPORT);
        self.selection = Some(cx.selection.entities().to_vec());
        let camera = cx.views.steer(ViewId::Main);
        let (eye, right) = (camera.viewpoint().position, camera.orientation() * DVec3::X);
        let pose = PawnPose {
            position: (DVec3::from(eye) - DVec3::Y * EYE_HEIGHT).into(),
            heading: Heading::from_radians((-right.z).atan2(right.x)),
        };
        Self::send(cx, Control::Play(pose));
    }

    pub(super) fn stop(&mut self, cx: &mut Context) {
        self.is_stopping = true;
        Self::send(cx, Control::Stop);
    }

    pub(super) fn send(cx: &mut Context, control: Control) {
        cx.ask(Query::Play(control), |play: &mut Self, cx, result| {
            if let Err(refusal) = result {
                if play.part.is_none() {
                    (play.selection, cx.play) = (None, PlayState::Off);
                }
                cx.tell(cx.views.pane(), Level::Error, &refusal.message);
            }
        });
    }

    pub(super) fn is_building(&self) -> bool {
        (self.part.as_ref()).is_some_and(|part| part.walker.is_none())
    }

    pub(super) fn run_changed(&mut self, cx: &mut Context) {
        let own = cx.replica().run().and_then(|run| run.own);
        if own == self.part.as_ref().map(|part| part.pawn) {
            return;
        }
        match own {
            Some(pawn) => self.enter_run(cx, pawn),
            None => self.leave_run(cx),
        }
        cx.world.hierarchy.show_as_runtime(own.is_some());
    }

    fn enter_run(&mut self, cx: &mut Context, pawn: PawnId) {
        let (layout, blobs) = (CollisionLayout::of(cx.snapshot()), cx.link.blobs().clone());
        let collision_world = Task::spawn("collision", move || {
            CollisionWorld::build(layout, |hash| blobs.fetch(hash).ok())
        });
        cx.play = PlayState::Playing;
        self.part = Some(Participation {
            pawn,
            collision_world,
            walker: None,
            others: BTreeMap::new(),
        });
    }

    fn leave_run(&mut self, cx: &mut Context) {
        let play = std::mem::take(self);
        (cx.play, cx.views.pawn_camera) = (PlayState::Off, None);
        if let Some(mut selection) = play.selection {
            selection.retain(|entity| cx.world.hierarchy.contains(*entity));
            cx.selection.replace(selection);
        }
        if !play.is_stopping {
            let text = "Play has stopped, because the connection was lost";
            cx.tell(cx.views.pane(), Level::Warning, text);
        }
    }

    /// Call it once in each frame of a run.
    pub(super) fn walk(&mut self, cx: &mut Context, mut input: WalkInput) {
        let (is_paused, mut has_more) = (super::is_paused(cx), false);
        let replica = cx.link.replica();
        let Some(part) = &mut self.part else {
            return;
        };
        let players = replica.run().into_iter().flat_map(|run| &run.players);
        let others = players
            .filter(|(id, _)| *id != part.pawn)
            .filter_map(|(id, _)| {
                let pose = replica.pawn(*id)?.pose;
                let mut shown = part.others.get(id).copied().unwrap_or(ShownPawn::at(&pose));
                has_more |= shown.approach(&pose, input.seconds);
                Some((*id, shown))
            });
        part.others = others.collect();

        let pawn = replica.pawn(part.pawn).copied();
        if has_more {
            cx.request_frame();
        }
        let Some(pawn) = pawn else {
            return;
        };
        match part.collision_world.poll() {
            Some(Ok(collision_world)) => part.walker = Some(Walker::new(collision_world, pawn)),
            Some(Err(error)) => {
                let text = format!("The pawn cannot walk: {error}");
                cx.tell(cx.views.pane(), Level::Error, &text);
            }
            None => {}
        }
        let Some(walker) = &mut part.walker else {
            return;
        };
        walker.settle(pawn);
        if is_paused {
            input.seconds = 0.0;
        }
        if walker.walk(input, |step| cx.link.steer(step)) && !is_paused {
            cx.request_frame();
        }
        let (shown, mut camera) = (walker.shown(), cx.views.cameras[ViewId::Main as usize]);
        let eye = shown.feet + DVec3::Y * EYE_HEIGHT;
        camera.stand(eye, [shown.yaw, walker.pitch]);
        cx.views.pawn_camera = Some(camera);
    }

    /// Each pawn as it is shown, with its player's name, and whether it is this editor's own.
    pub fn shown_pawns<'a>(
        &'a self,
        cx: &'a Context,
    ) -> impl Iterator<Item = (ShownPawn, &'a str, bool)> {
        let players = cx.replica().run().into_iter().flat_map(|run| &run.players);
        players.filter_map(|(id, name)| {
            let part = self.part.as_ref()?;
            let shown = match *id == part.pawn {
                true => part.walker.as_ref()?.shown(),
                false => *part.others.get(id)?,
            };
            Some((shown, name.as_str(), *id == part.pawn))
        })
    }
}
