//! Taking part in a run. The editor's own cameras are left alone meanwhile, and the selection is
//! put back afterwards.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use glam::DVec3;
use jarvig_motion::{Course, Layout};
use jarvig_protocol::play::{Control, EYE_HEIGHT, Heading, PawnId, Stance};
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{EntityUuid, Refusal};

use super::{Editor, Stage};
use crate::editor::actions::PlayAction;
use crate::editor::layout::Pane;
use crate::editor::model::log::Level;
use crate::editor::model::stage::ViewId;
use crate::editor::model::stage::camera::EditorCamera;
use crate::editor::model::stage::walker::{Figure, Stride, Walker};
use crate::editor::model::status::Connection;
use crate::editor::state::queries::Asker;

/// How often a course that is being built is looked in on.
const BUILDING_INTERVAL: Duration = Duration::from_millis(30);

#[derive(Default)]
pub(super) struct Play {
    /// What was selected when Play was asked for. It is there until that is refused or has ended.
    selection: Option<Vec<EntityUuid>>,
    /// Whether this editor has asked to leave.
    is_stopping: bool,
    part: Option<Part>,
}

/// This editor's part in a run.
struct Part {
    pawn: PawnId,
    course: Receiver<Course>,
    /// Both are there once the course and the pawn are.
    walker: Option<Walker>,
    camera: Option<EditorCamera>,
    others: BTreeMap<PawnId, Figure>,
}

impl Stage {
    pub fn is_playing(&self) -> bool {
        self.play.part.is_some()
    }

    /// Whether it plays, or has asked to.
    pub(in crate::editor::state) fn is_in_play(&self) -> bool {
        self.is_playing() || self.play.selection.is_some()
    }

    /// What the viewport shows in place of its own camera.
    pub fn pawn_camera(&self) -> Option<&EditorCamera> {
        self.play.part.as_ref()?.camera.as_ref()
    }
}

impl Editor {
    pub(super) fn can_run_play(&self, action: PlayAction) -> bool {
        match action {
            PlayAction::Play => {
                let is_online = self.link.status().connection == Connection::Online;
                self.has_world && is_online && !self.stage.is_in_play()
            }
            PlayAction::Pause | PlayAction::Stop => self.stage.is_playing(),
        }
    }

    pub(super) fn run_play(&mut self, action: PlayAction) {
        let control = match action {
            PlayAction::Play => {
                self.cancel_gesture();
                self.go_to(Pane::Viewport);
                self.stage.play.selection = Some(self.selection.entities().to_vec());
                let camera = self.steer(ViewId::Main);
                let (eye, right) = (camera.viewpoint().position, camera.orientation() * DVec3::X);
                Control::Play(Stance {
                    position: (DVec3::from(eye) - DVec3::Y * EYE_HEIGHT).into(),
                    heading: Heading::from_radians((-right.z).atan2(right.x)),
                })
            }
            PlayAction::Pause => Control::Pause(!self.is_paused()),
            PlayAction::Stop => {
                self.stage.play.is_stopping = true;
                Control::Stop
            }
        };
        self.ask(Asker::Play, Query::Play(control));
    }

    pub fn is_paused(&self) -> bool {
        self.stage.is_playing() && self.link.run().is_some_and(|run| run.is_paused)
    }

    pub(in crate::editor::state) fn play_found(&mut self, result: Result<QueryResult, Refusal>) {
        if let Err(refusal) = result {
            (self.stage.play.selection).take_if(|_| self.stage.play.part.is_none());
            self.tell(self.stage_place(), Level::Error, &refusal.message);
        }
    }

    pub(in crate::editor::state) fn run_changed(&mut self) {
        let own = self.link.run().and_then(|run| run.own);
        if own == self.stage.play.part.as_ref().map(|part| part.pawn) {
            return;
        }
        match own {
            Some(pawn) => self.enter_run(pawn),
            None => self.leave_run(),
        }
        self.outliner.show_as_runtime(own.is_some());
        (self.stage.looks_are_from, self.sheet_is_stale) = (None, true);
        self.colleagues_changed();
    }

    fn enter_run(&mut self, pawn: PawnId) {
        let (layout, blobs) = (Layout::of(self.link.snapshot()), self.link.blobs().cloned());
        let (built, course) = mpsc::channel();
        let fetch = move |hash| blobs.as_ref()?.fetch(hash).ok();
        let build = move || built.send(Course::build(layout, fetch)).ok();
        if let Err(error) = std::thread::Builder::new()
            .name("course".into())
            .spawn(build)
        {
            let text = format!("The pawn cannot walk: {error}");
            self.tell(self.stage_place(), Level::Error, &text);
        }
        self.stage.play.part = Some(Part {
            pawn,
            course,
            walker: None,
            camera: None,
            others: BTreeMap::new(),
        });
    }

    fn leave_run(&mut self) {
        let play = std::mem::take(&mut self.stage.play);
        if let Some(mut selection) = play.selection {
            selection.retain(|it| self.outliner.info(*it).is_some());
            self.selection.replace(selection);
        }
        if !play.is_stopping {
            let text = "Play has stopped, because the connection was lost";
            self.tell(self.stage_place(), Level::Warning, text);
        }
    }

    /// Call it once in each frame of a run.
    pub(super) fn walk(&mut self, mut stride: Stride) {
        let (is_paused, link) = (self.is_paused(), &mut self.link);
        let Some(part) = &mut self.stage.play.part else {
            return;
        };
        let players = link.run().into_iter().flat_map(|run| &run.players);
        let others = players
            .filter(|(id, _)| *id != part.pawn)
            .filter_map(|(id, _)| {
                let stance = link.pawn(*id)?.stance;
                let mut figure = part.others.get(id).copied().unwrap_or(Figure::at(&stance));
                self.changed |= figure.approach(&stance, stride.seconds);
                Some((*id, figure))
            });
        part.others = others.collect();

        let Some(pawn) = link.pawn(part.pawn).copied() else {
            return;
        };
        if let Ok(course) = part.course.try_recv() {
            part.walker = Some(Walker::new(course, pawn));
        }
        let Some(walker) = &mut part.walker else {
            return;
        };
        walker.settle(pawn);
        if is_paused {
            stride.seconds = 0.0;
        }
        self.changed |= walker.walk(stride, |input| link.steer(input)) && !is_paused;
        let (figure, mut camera) = (walker.figure(), self.stage.cameras[ViewId::Main as usize]);
        camera.stand(
            figure.feet + DVec3::Y * EYE_HEIGHT,
            [figure.yaw, walker.pitch],
        );
        part.camera = Some(camera);
    }

    /// Each pawn as it is shown, with its player's name, and whether it is this editor's own.
    pub fn figures(&self) -> impl Iterator<Item = (Figure, &str, bool)> {
        let players = self.link.run().into_iter().flat_map(|run| &run.players);
        players.filter_map(|(id, name)| {
            let part = self.stage.play.part.as_ref()?;
            let figure = match *id == part.pawn {
                true => part.walker.as_ref()?.figure(),
                false => *part.others.get(id)?,
            };
            Some((figure, name.as_str(), *id == part.pawn))
        })
    }

    pub(in crate::editor::state) fn play_wakes_in(&self) -> Option<Duration> {
        let part = self.stage.play.part.as_ref()?;
        part.walker.is_none().then_some(BUILDING_INTERVAL)
    }
}
