//! Colleagues: who is here, what they select and drag, and where they look from.

mod chips;
mod overlay;
mod presence;
#[cfg(test)]
mod tests;

use egui::Key;
use glam::DVec3;
use jarvig_link::Event as LinkEvent;
use jarvig_protocol::RenderInstanceId;
use jarvig_protocol::presence::PeerId;
use jarvig_view::ViewId;

pub use self::presence::{PeerAtEntity, Peers};
use crate::framework::{
    Action, Context, Feature, Menu, Mode, PLAIN, Preview, Registry, SHIFT, UiSlot, WorldChange,
};
use crate::scene::{OUTLINED, Scene};

/// What all colleagues' outlines share.
const OUTLINED_FOR_COLLEAGUES: usize = 60_000;

const VISIT_NEXT: Action = Action::new("Go to next colleague", |cx| cx.with(Peers::visit_next))
    .key(PLAIN, Key::J)
    .outside_play()
    .when(any_has_camera);
const FOLLOW_NEXT: Action = Action::new("Follow next colleague", |cx| cx.with(Peers::follow_next))
    .key(SHIFT, Key::F)
    .outside_play()
    .when(any_has_camera);

pub fn register(registry: &mut Registry) {
    registry.feature(Peers::default());
    registry.menu(Menu::View, 500, &[VISIT_NEXT, FOLLOW_NEXT]);
    registry.ui(UiSlot::MenuBar, chips::show);
    (registry.view_overlays).push(|_, editor, _, painter| overlay::paint(painter, editor));
}

fn any_has_camera(cx: &Context) -> bool {
    cx.replica()
        .colleagues()
        .any(|peer| peer.viewpoint.is_some())
}

fn is_following(cx: &Context, peer_id: PeerId) -> bool {
    cx.views
        .followed
        .is_some_and(|(_, followed)| followed == peer_id)
}

fn followed_name(cx: &Context, view: ViewId) -> Option<&str> {
    let (_, peer_id) = cx
        .views
        .followed
        .filter(|(follower, _)| *follower == view)?;
    let peer = (cx.replica().colleagues()).find(|peer| peer.colleague.peer_id == peer_id)?;
    Some(&peer.colleague.user.name)
}

impl Peers {
    fn follow_presence(&mut self, cx: &mut Context) {
        self.follow_drags(cx);
        self.follow_selections(cx);
        if let Some((view, peer_id)) = cx.views.followed
            && !self.look_as(cx, view, peer_id)
        {
            cx.views.followed = None;
        }
    }

    fn drag_labels(&self, scene: Scene<'_>) -> Vec<(DVec3, String)> {
        let labels = self.drags.iter().filter_map(|drag| {
            let target = drag.targets.last()?;
            let frame = target.after(&drag.delta).frame(scene, target.entity)?;
            Some((frame.transform_point3(drag.middle?), drag.name.clone()))
        });
        labels.collect()
    }

    fn outlines(&self, scene: Scene<'_>) -> Vec<(String, Vec<RenderInstanceId>)> {
        let share = OUTLINED.min(OUTLINED_FOR_COLLEAGUES / self.selections.len().max(1));
        let selections = self.selections.iter();
        (selections.map(|theirs| {
            (
                theirs.name.clone(),
                scene.instances_under(&theirs.entities, share),
            )
        }))
        .collect()
    }
}

impl Feature for Peers {
    fn link_event(&mut self, cx: &mut Context, event: &LinkEvent) {
        if *event == LinkEvent::Presence {
            self.follow_presence(cx);
        }
    }

    fn world_changed(&mut self, cx: &mut Context, change: WorldChange) {
        if change.is_baseline {
            self.drags.clear();
            self.follow_presence(cx);
        }
    }

    fn update(&mut self, cx: &mut Context) {
        if std::mem::replace(&mut self.was_playing, cx.is_playing()) != cx.is_playing() {
            self.follow_presence(cx);
        }
        let (world, is_shown) = (&cx.world, cx.shows_handles());
        let sources = Some((cx.scene_version(), is_shown));
        if std::mem::replace(&mut self.labelled, sources) != sources {
            self.labels = if is_shown {
                self.drag_labels(cx.scene())
            } else {
                Vec::new()
            };
        }
        let sources = Some((
            [
                world.hierarchy.version(),
                world.index.version(),
                self.version,
            ],
            is_shown,
        ));
        if std::mem::replace(&mut self.outlined, sources) != sources {
            let outlines = if is_shown {
                self.outlines(cx.scene())
            } else {
                Vec::new()
            };
            let extras = &mut cx.views.extras;
            extras.version += u64::from(outlines != extras.peer_outlines);
            extras.peer_outlines = outlines;
        }
        // Two who follow each other would trade cameras for ever.
        if cx.world.is_loaded && cx.views.followed.is_none() {
            cx.link
                .show_viewpoint(cx.views.camera(cx.views.active).viewpoint());
        }
    }

    fn preview(&mut self, _: &Context, preview: &mut Preview) {
        for drag in &self.drags {
            let poses = if drag.copies {
                &mut preview.copies
            } else {
                &mut preview.poses
            };
            poses.extend(
                (drag.targets.iter()).map(|target| (target.entity, target.after(&drag.delta))),
            );
        }
    }

    fn mode(&self, cx: &Context) -> Option<Mode> {
        cx.views.followed.map(|_| Mode::Following)
    }

    fn escape(&mut self, cx: &mut Context) {
        cx.views.followed = None;
    }

    fn caption(&self, cx: &Context, view: ViewId) -> Option<String> {
        followed_name(cx, view).map(|name| format!("Following {name}  ·  move the camera to stop"))
    }
}
