//! How faint a marker is, by its distance and by what stands before it.

use std::time::Duration;

use foldhash::HashMap;
use glam::DVec3;
use jarvig_platform::Instant;
use jarvig_protocol::EntityUuid;
use jarvig_render::Camera;
use jarvig_view::{Projection, ViewId};

use crate::framework::{Context, SceneVersion, set_if_changed};
use crate::scene::Marker;
use crate::theme::viewport::{FADING, FAR_MARKER_ALPHA, OCCLUDED_ALPHA};

/// How many markers are tested in one frame. Each takes a ray through the world.
const RAYS: usize = 8;
/// While the camera or the world moves, each frame outdates the tests, so one is made this often.
const PAUSE: Duration = Duration::from_millis(40);

pub fn distance_opacity(view: &Projection, position: DVec3) -> f32 {
    let [near, far] = FADING;
    let share = match view.is_flat() {
        true => 0.0,
        false => (view.eye().distance(position) / near).log(far / near),
    };
    egui::lerp(1.0..=FAR_MARKER_ALPHA, share.clamp(0.0, 1.0) as f32)
}

/// Which of a view's icons are behind walls.
#[derive(Default)]
pub struct Occlusion {
    /// Each with the version at which it was tested.
    known: HashMap<EntityUuid, (u64, bool)>,
    /// Rises whenever the sources differ.
    version: u64,
    sources: Option<(Camera, SceneVersion)>,
    next_test: Option<Instant>,
}

impl Occlusion {
    /// Tests the icons that have waited longest, and says whether all are now up to date.
    pub fn follow(&mut self, cx: &Context, view: ViewId, icons: &[Marker]) -> bool {
        let camera = cx.views.camera(view);
        let sources = Some((camera.camera(), cx.scene_version()));
        let is_moving = set_if_changed(&mut self.sources, sources);
        self.version += u64::from(is_moving);
        let rays = match is_moving {
            true => usize::from(self.next_test.is_none_or(|next| next <= cx.now)),
            false => RAYS,
        };
        if rays > 0 {
            self.next_test = Some(cx.now + PAUSE);
        }
        (self.known).retain(|entity, _| icons.iter().any(|icon| icon.entity == *entity));
        let tested = |icon: &&Marker| self.known.get(&icon.entity).map(|(version, _)| *version);
        let mut stale: Vec<_> = (icons
            .iter()
            .filter(|icon| tested(icon) != Some(self.version)))
        .collect();
        stale.sort_by_key(tested);
        for icon in stale.iter().take(rays) {
            let is_occluded =
                (cx.scene()).is_occluded(icon.entity, icon.position, &camera.projection());
            self.known.insert(icon.entity, (self.version, is_occluded));
        }
        stale.len() <= rays
    }

    /// One that has no icon in the view counts as behind a wall. A selected one never fades.
    pub fn opacity(&self, cx: &Context, view: &Projection, entity: EntityUuid) -> f32 {
        let by_distance = distance_opacity(view, cx.scene().frame(Some(entity)).translation);
        match self.known.get(&entity) {
            _ if cx.selection.contains(entity) => 1.0,
            Some((_, false)) => by_distance,
            _ => by_distance * OCCLUDED_ALPHA,
        }
    }
}
