//! Pointing the cameras at things.

use glam::DVec2;

use super::{Editor, Place};
use crate::editor::model::stage::ViewId;
use crate::editor::model::stage::camera::EditorCamera;
use crate::editor::model::stage::overview::Overview;

/// The version of the shapes, and the views' sizes, with which the world was looked over.
pub(super) type Survey = (u64, [DVec2; 2]);

impl Editor {
    /// Makes a view the one that keys act on.
    pub(in crate::editor::state) fn enter(&mut self, view: ViewId) -> &mut EditorCamera {
        (self.place, self.stage.view) = (Place::View(view), view);
        self.stage.is_surveying = false;
        &mut self.stage.cameras[view as usize]
    }

    /// A camera that the user is about to move, and which so follows nobody.
    pub(super) fn steer(&mut self, view: ViewId) -> &mut EditorCamera {
        self.stage.company.followed.take_if(|it| it.0 == view);
        self.stage.is_surveying = false;
        &mut self.stage.cameras[view as usize]
    }

    pub(in crate::editor::state) fn frame_selection(&mut self) {
        let roots = self.scene().topmost(&self.selection);
        if let Some(bounds) =
            (self.scene().bounds_of_trees(&roots)).filter(|_| !self.stage.is_in_play())
        {
            self.steer(self.stage.view).frame(bounds);
        }
    }

    pub(super) fn reset_camera(&mut self) {
        let (view, world) = (self.stage.view, self.overview());
        world.aim(self.steer(view), view);
    }

    pub(super) fn survey(&mut self) {
        if !(self.stage.is_surveying && self.has_world) {
            return;
        }
        let now = (
            self.stage.index.shapes_version(),
            self.stage.cameras.map(|it| it.size),
        );
        if self.stage.surveyed.replace(now) != Some(now) {
            let world = self.overview();
            for view in ViewId::ALL {
                world.aim(&mut self.stage.cameras[view as usize], view);
            }
        }
    }

    fn overview(&self) -> Overview {
        Overview::new(self.link.snapshot(), &self.stage.index, &self.stage.hidden)
    }
}
