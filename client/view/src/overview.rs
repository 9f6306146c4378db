//! Where a first visit to a world looks from.

use glam::{DVec2, DVec3};
use jarvig_protocol::EntityUuid;
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_render::Camera;

use super::ViewId;
use super::camera::{EditorCamera, ViewMode};

use super::index::SceneIndex;
use super::shapes::Shapes;

/// In the whole of a world with more instances, nothing could be made out.
const MOST_FRAMED: usize = 50_000;
/// How many of such a world's instances are shown instead: the first that were made.
const FIRST_PART: usize = 500;

/// What a first visit is to show.
pub struct Overview {
    corners: Vec<DVec3>,
    /// Whether the world goes on beyond them.
    is_part: bool,
}

impl Overview {
    pub fn new(
        snapshot: &RenderSceneSnapshot,
        index: &SceneIndex,
        is_hidden: impl Fn(EntityUuid) -> bool,
    ) -> Self {
        let is_part = snapshot.instance_count() > MOST_FRAMED;
        let shown = (index.near(|_| true).filter_map(|id| snapshot.instance(id)))
            .filter(|instance| !is_hidden(instance.record.entity))
            .take(if is_part { FIRST_PART } else { MOST_FRAMED });
        // Beside all of a terrain, what stands on it would be too small to see.
        let (ground, others): (Vec<_>, Vec<_>) = shown.partition(|it| it.record.chunk.is_some());
        let framed = if others.is_empty() { ground } else { others };
        let corners = (framed.iter())
            .flat_map(|instance| index.corners(snapshot, instance))
            .collect();
        Self { corners, is_part }
    }

    /// Stays at home if all of the world shows from there. If not, looks down on it, or with
    /// nothing in it, on the grid.
    pub fn aim(&self, camera: &mut EditorCamera, view: ViewId) {
        let world = &self.corners;
        camera.go_home(view);
        let mut square = EditorCamera::home(view);
        square.size = DVec2::ONE;
        let at_home = square.projection();
        let fits = !world.is_empty() && world.iter().all(|corner| at_home.point(*corner).is_some());
        if fits && !self.is_part && camera.mode == ViewMode::Perspective {
            return;
        }
        let eye = match view {
            // Steep enough to keep the horizon, and all that lies before it, out of the view.
            _ if self.is_part => DVec3::new(6.0, 15.0, 11.0),
            ViewId::Main => DVec3::new(6.0, 8.0, 11.0),
            _ => DVec3::new(14.0, 5.0, 0.0),
        };
        camera.look_at(eye, DVec3::ZERO);
        camera.fit(world);
    }
}

/// The camera that a main view of this size starts with, once `shapes` has read the meshes.
pub fn first_camera(snapshot: &RenderSceneSnapshot, shapes: &Shapes, size: DVec2) -> Camera {
    let (mut index, mut camera) = (SceneIndex::default(), EditorCamera::home(ViewId::Main));
    index.follow(snapshot, shapes);
    camera.size = size;
    Overview::new(snapshot, &index, |_| false).aim(&mut camera, ViewId::Main);
    camera.camera()
}
