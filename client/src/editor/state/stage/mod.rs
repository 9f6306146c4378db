//! All that the user does in the views.

mod building;
mod cameras;
mod company;
mod intent;
mod looks;
mod moving;
mod playing;
mod pointer;
mod sculpting;

use jarvig_protocol::snapshot::ChangeCursor;
use jarvig_protocol::{Answer, EntityUuid};
use serde::{Deserialize, Serialize};

use self::building::Awaited;
use self::company::Company;
pub use self::company::Visitor;
pub use self::intent::{Picking, StageIntent};
pub use self::looks::Looks;
use self::moving::{Chosen, Unsaved};
use self::playing::Play;
pub use self::pointer::{Gesture, Pointer};
use self::sculpting::UnsavedStrokes;
use super::{Editor, Place};
use crate::editor::actions::PlayAction;
use crate::editor::link::Ticket;
use crate::editor::model::stage::ViewId;
use crate::editor::model::stage::camera::{CameraMemory, EditorCamera};
use crate::editor::model::stage::hidden::Hidden;
use crate::editor::model::stage::index::SceneIndex;
use crate::editor::model::stage::markers::Lights;
use crate::editor::model::stage::options::{Options, Tool};
use crate::editor::model::stage::scene::Scene;
use crate::editor::model::stage::shapes::Shapes;

/// How many instances that have changed are measured in one frame.
const MEASURED: usize = 50_000;

/// What is worth keeping of the views until a world is next opened.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StageMemory {
    /// None until the user has moved one.
    cameras: Option<[CameraMemory; 2]>,
    options: Options,
}

pub struct Stage {
    pub options: Options,
    pub shapes: Shapes,
    pub index: SceneIndex,
    pub lights: Lights,
    pub hidden: Hidden,
    pub looks: Looks,
    /// What the left button is doing, and in which view.
    pub gesture: Option<(ViewId, Gesture)>,
    cameras: [EditorCamera; 2],
    /// Until the user acts or the world changes, the cameras look the world over as its meshes come in.
    is_surveying: bool,
    surveyed: Option<cameras::Survey>,
    /// The view that keys act on.
    view: ViewId,
    chosen: Chosen,
    unsaved: Unsaved,
    strokes: UnsavedStrokes,
    play: Play,
    awaited: Awaited,
    company: Company,
    /// Whether the previews, and so the looks, must be made again.
    poses_are_stale: bool,
    looks_are_from: Option<(ChangeCursor, [u64; 4], Options)>,
}

impl Stage {
    /// `wake` is called, on another thread, when there is something new to show.
    pub fn new(wake: impl Fn() + Send + 'static) -> std::io::Result<Self> {
        Ok(Self {
            options: Options::default(),
            shapes: Shapes::new(wake)?,
            index: SceneIndex::default(),
            lights: Lights::default(),
            hidden: Hidden::default(),
            looks: Looks::default(),
            gesture: None,
            cameras: ViewId::ALL.map(EditorCamera::home),
            surveyed: None,
            is_surveying: true,
            view: ViewId::Main,
            chosen: Chosen::default(),
            unsaved: Unsaved::default(),
            strokes: Vec::new(),
            play: Play::default(),
            awaited: Awaited::default(),
            company: Company::default(),
            poses_are_stale: false,
            looks_are_from: None,
        })
    }

    pub fn camera(&self, view: ViewId) -> &EditorCamera {
        (self.pawn_camera().filter(|_| view == ViewId::Main))
            .unwrap_or(&self.cameras[view as usize])
    }

    /// Whether this user has hidden the entity, or an ancestor of it.
    pub fn is_hidden(&self, entity: EntityUuid) -> bool {
        self.hidden.contains(entity)
    }

    pub fn remember(&self) -> StageMemory {
        StageMemory {
            cameras: (!self.is_surveying).then(|| self.cameras.map(|it| it.remember())),
            options: self.options,
        }
    }

    pub fn recall(&mut self, memory: StageMemory) {
        self.options = memory.options;
        self.options.brush = memory.options.brush.tamed();
        for tool in Tool::ALL {
            (self.options.steps).set(tool, memory.options.steps.of(tool));
        }
        for (camera, memory) in self.cameras.iter_mut().zip(memory.cameras.iter().flatten()) {
            camera.recall(memory);
            self.is_surveying = false;
        }
    }

    /// Whether Escape has something to cancel before it deselects.
    pub(super) fn can_escape(&self) -> bool {
        let is_in_a_mode = self.is_playing() || self.options.sculpts;
        self.gesture.is_some() || self.company.followed.is_some() || is_in_a_mode
    }

    pub(super) fn locks_changed(&mut self) {
        self.chosen.is_stale = true;
    }
}

impl Editor {
    pub fn scene(&self) -> Scene<'_> {
        Scene {
            snapshot: self.link.snapshot(),
            outliner: &self.outliner,
            index: &self.stage.index,
            lights: &self.stage.lights,
            shapes: &self.stage.shapes,
            hidden: &self.stage.hidden,
        }
    }

    /// Where the answer to something done on the stage shows.
    fn stage_place(&self) -> Place {
        Place::View(self.stage.view)
    }

    pub(super) fn escape(&mut self) {
        match self.stage.gesture {
            Some(_) => self.cancel_gesture(),
            None if self.stage.is_playing() => self.run_play(PlayAction::Stop),
            None if self.stage.company.followed.is_some() => self.stage.company.followed = None,
            None => self.stage.options.sculpts = false,
        }
    }

    /// Call it after each update of the replica and the outliner.
    pub(super) fn stage_updated(&mut self, baseline: bool) {
        (self.stage.index).follow(self.link.snapshot(), &self.stage.shapes);
        // A baseline drops the previews, and an update may change what one is measured from.
        self.stage.poses_are_stale = true;
        // What a colleague does must not move a camera that has settled.
        self.stage.is_surveying &= self.stage.surveyed.is_none();
        if baseline {
            self.stage.chosen.is_stale = true;
            self.stage.company.forget_drags();
            self.colleagues_changed();
        }
    }

    /// Call it when rows have changed, with whether one of them was or is within the selection.
    pub(super) fn rows_changed(&mut self, concerns_selection: bool) {
        self.stage.chosen.is_stale |= concerns_selection || !self.stage.company.drags.is_empty();
    }

    /// Call it once in each frame.
    pub(super) fn measure_scene(&mut self) {
        self.changed |= self.stage.index.measure(self.link.snapshot(), MEASURED);
    }

    /// Call it with the answer to every request.
    pub(super) fn stage_answered(&mut self, ticket: Ticket, answer: &Answer) {
        self.stage.poses_are_stale |= self.stage.unsaved.forget(ticket);
        let strokes = self.stage.strokes.extract_if(.., |it| it.0 == ticket);
        self.stage.poses_are_stale |= strokes.count() > 0;
        self.select_awaited(ticket, answer.is_ok());
    }

    /// Call it after all news and after each intent.
    pub(super) fn settle_stage(&mut self) {
        self.refresh_chosen();
        self.place_awaited_mesh();
        self.check_drag();
        if std::mem::take(&mut self.stage.poses_are_stale) {
            self.preview();
            self.preview_strokes();
            self.stage.looks_are_from = None;
        }
        (self.stage.index).follow(self.link.snapshot(), &self.stage.shapes);
        self.stage.lights.follow_scene(self.link.snapshot());
        let (stage, cursor) = (&mut self.stage, self.link.snapshot().cursor());
        let (rows, selected) = (self.outliner.version(), self.selection.version());
        let versions = [
            rows,
            selected,
            stage.hidden.version(),
            stage.index.shapes_version(),
        ];
        let sources = Some((cursor, versions, stage.options));
        if std::mem::replace(&mut stage.looks_are_from, sources) != sources {
            self.refresh_looks();
        }
        self.survey();
        self.show_viewpoint();
    }
}
