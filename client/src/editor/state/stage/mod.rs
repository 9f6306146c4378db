//! All that the user does in the views.

use std::time::Duration;

use jarvig_protocol::{Answer, EntityUuid, Refusal};
use serde::{Deserialize, Serialize};

use super::{Editor, Place};
use crate::editor::actions::StageAction;
use crate::editor::link::Ticket;
use crate::editor::model::log::Level;
use crate::editor::model::stage::ViewId;
use crate::editor::model::stage::bounds::MeshBounds;
use crate::editor::model::stage::camera::{EditorCamera, Motion};
use crate::editor::model::stage::hidden::Hidden;
use crate::editor::model::stage::markers::Overlay;
use crate::editor::model::stage::scene::SceneIndex;

/// What the views tell the editor.
#[derive(Clone, Debug, PartialEq)]
pub enum StageIntent {
    /// Hides entities for this user, or shows them again.
    Hide(Vec<EntityUuid>, bool),
    /// A click in a view, on an entity or on the sky.
    Pick {
        view: ViewId,
        entity: Option<EntityUuid>,
        toggle: bool,
    },
    Navigate(ViewId, Motion),
    Expose(ViewId, f32),
    /// A view is this many times as wide as it is high.
    Fit(ViewId, f64),
}

impl StageIntent {
    pub(super) fn needs_a_frame(&self) -> bool {
        !matches!(self, Self::Fit(..))
    }
}

/// What is worth keeping of the views until a world is next opened.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StageMemory {
    hides_markers: bool,
}

pub struct Stage {
    pub overlay: Overlay,
    pub meshes: MeshBounds,
    pub index: SceneIndex,
    pub hidden: Hidden,
    pub shows_markers: bool,
    cameras: [EditorCamera; 2],
    /// The view that keys act on.
    view: ViewId,
}

impl Stage {
    /// `wake` is called, on another thread, when there is something new to show.
    pub fn new(wake: impl Fn() + Send + 'static) -> std::io::Result<Self> {
        Ok(Self {
            overlay: Overlay::default(),
            meshes: MeshBounds::new(wake)?,
            index: SceneIndex::default(),
            hidden: Hidden::default(),
            shows_markers: true,
            cameras: [ViewId::Main, ViewId::Side].map(EditorCamera::home),
            view: ViewId::Main,
        })
    }

    pub fn camera(&self, view: ViewId) -> &EditorCamera {
        &self.cameras[view as usize]
    }

    /// Whether this user has hidden the entity, or an ancestor of it.
    pub fn is_hidden(&self, entity: EntityUuid) -> bool {
        self.hidden.contains(entity)
    }

    pub fn remember(&self) -> StageMemory {
        StageMemory {
            hides_markers: !self.shows_markers,
        }
    }

    pub fn recall(&mut self, memory: StageMemory) {
        self.shows_markers = !memory.hides_markers;
    }

    pub(super) fn is_on(&self, action: StageAction) -> Option<bool> {
        (action == StageAction::ToggleMarkers).then_some(self.shows_markers)
    }

    /// Whether Escape has something to cancel before it deselects.
    pub(super) fn can_escape(&self) -> bool {
        false
    }

    pub(super) fn locks_changed(&mut self) {}
}

impl Editor {
    pub(super) fn handle_stage(&mut self, intent: StageIntent) {
        match intent {
            StageIntent::Hide(entities, true) => self.stage.hidden.hide(&entities),
            StageIntent::Hide(entities, false) => self.stage.hidden.show(&entities, &self.outliner),
            StageIntent::Pick {
                view,
                entity,
                toggle,
            } => {
                self.enter(view);
                self.commit();
                let entity = entity.filter(|entity| self.outliner.info(*entity).is_some());
                match (entity, toggle) {
                    (Some(entity), true) => self.selection.toggle(entity),
                    (None, true) => {}
                    (_, false) => self.selection.replace(entity),
                }
                self.filter_follows_selection();
                if let Some(entity) = entity.filter(|it| self.selection.contains(*it)) {
                    self.outliner.reveal(entity);
                }
            }
            StageIntent::Navigate(view, motion) => self.enter(view).apply(motion),
            StageIntent::Expose(view, stops) => self.enter(view).set_exposure(stops),
            StageIntent::Fit(view, aspect) => self.stage.cameras[view as usize].set_aspect(aspect),
        }
    }

    /// Makes a view the one that keys act on.
    fn enter(&mut self, view: ViewId) -> &mut EditorCamera {
        (self.place, self.stage.view) = (Place::View(view), view);
        &mut self.stage.cameras[view as usize]
    }

    pub(super) fn frame_selection(&mut self) {
        let (selected, stage) = (self.selection.entities().iter(), &mut self.stage);
        let rows = selected.flat_map(|entity| self.outliner.subtree(*entity));
        if let Some(bounds) = stage
            .index
            .bounds(self.link.snapshot(), &stage.meshes, rows)
        {
            stage.cameras[stage.view as usize].frame(bounds);
        }
    }

    pub(super) fn can_run_stage(&self, action: StageAction) -> bool {
        match action {
            StageAction::FrameSelection | StageAction::Hide => !self.selection.is_empty(),
            StageAction::ShowAll => !self.stage.hidden.all().is_empty(),
            StageAction::ResetCamera | StageAction::ToggleMarkers => true,
        }
    }

    pub(super) fn run_stage(&mut self, action: StageAction) {
        let stage = &mut self.stage;
        match action {
            StageAction::Hide => stage.hidden.hide(self.selection.entities()),
            StageAction::ShowAll => stage.hidden.show_all(),
            StageAction::FrameSelection => self.frame_selection(),
            StageAction::ResetCamera => {
                stage.cameras[stage.view as usize] = EditorCamera::home(stage.view);
            }
            StageAction::ToggleMarkers => stage.shows_markers ^= true,
        }
    }

    pub(super) fn escape(&mut self) {}

    /// Call it after each update of the replica and the outliner.
    pub(super) fn stage_updated(&mut self, _baseline: bool) {}

    /// Call it with the answer to every request.
    pub(super) fn stage_answered(&mut self, _ticket: Ticket, _answer: &Answer) {}

    pub(super) fn colleagues_changed(&mut self) {}

    pub(super) fn drag_refused(&mut self, refusal: &Refusal) {
        let place = Place::View(self.stage.view);
        self.tell(place, Level::Warning, &refusal.message);
    }

    /// Call it after all news and after each intent.
    pub(super) fn settle_stage(&mut self) {
        let stage = &mut self.stage;
        stage.hidden.refresh(&self.outliner);
        stage.overlay.refresh(
            self.link.snapshot(),
            &stage.index,
            &stage.meshes,
            &self.outliner,
            &self.selection,
        );
    }

    pub(super) fn stage_wakes_in(&self) -> Option<Duration> {
        None
    }
}
