//! Pointing the cameras at things.

use glam::{DVec2, DVec3};

use super::{Editor, Place};
use crate::editor::model::stage::ViewId;
use crate::editor::model::stage::camera::{EditorCamera, Lens};

/// In the whole of a world with more instances, nothing could be made out.
const SURVEYED: usize = 50_000;
/// How many of such a world's instances are shown instead: the first that were made.
const FIRST_PART: usize = 500;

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
        let (view, world) = (self.stage.view, self.sights());
        overlook(self.steer(view), view, &world);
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
            let world = self.sights();
            for view in ViewId::ALL {
                overlook(&mut self.stage.cameras[view as usize], view, &world);
            }
        }
    }

    fn sights(&self) -> Sights {
        let scene = self.scene();
        let is_part = scene.snapshot.instance_count() > SURVEYED;
        let shown = (scene.near(|_| true)).take(if is_part { FIRST_PART } else { SURVEYED });
        let corners = shown.flat_map(|it| scene.corners(&it)).collect();
        Sights { corners, is_part }
    }
}

/// What a first visit is to show.
struct Sights {
    corners: Vec<DVec3>,
    /// Whether the world goes on beyond them.
    is_part: bool,
}

/// Stays at home if all of the world shows from there. If not, looks down on it, or with nothing
/// in it, on the grid.
fn overlook(camera: &mut EditorCamera, view: ViewId, sights: &Sights) {
    let world = &sights.corners;
    camera.go_home(view);
    let mut square = EditorCamera::home(view);
    square.size = DVec2::ONE;
    let at_home = square.projection();
    let fits = !world.is_empty() && world.iter().all(|it| at_home.point(*it).is_some());
    if fits && !sights.is_part && camera.lens == Lens::Perspective {
        return;
    }
    let eye = match view {
        // Steep enough to keep the horizon, and all that lies before it, out of the view.
        _ if sights.is_part => DVec3::new(6.0, 15.0, 11.0),
        ViewId::Main => DVec3::new(6.0, 8.0, 11.0),
        ViewId::Side => DVec3::new(14.0, 5.0, 0.0),
    };
    camera.look_at(eye, DVec3::ZERO);
    camera.fit(world);
}
