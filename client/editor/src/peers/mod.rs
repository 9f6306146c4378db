//! Colleagues: who is here, what they select and drag, and where they look from.

mod chips;
mod overlay;
mod presence;
#[cfg(test)]
mod tests;

use egui::Key;
use glam::DVec3;
use jarvig_link::Event as LinkEvent;
use jarvig_link::Presence;
use jarvig_protocol::RenderInstanceId;
use jarvig_protocol::presence::PeerId;
use jarvig_view::ViewId;

use self::presence::look_as;
pub use self::presence::{PeerAtEntity, Peers};
use crate::framework::{
    Action, Context, Feature, Menu, PLAIN, Preview, Registry, SHIFT, UiSlot, WorldChange,
    set_if_changed,
};
use crate::scene::OUTLINED;

/// What all colleagues' outlines share.
const OUTLINED_FOR_COLLEAGUES: usize = 60_000;

const VISIT_NEXT: Action =
    Action::outside_play("Go to next colleague", |cx| cx.with(Peers::visit_next))
        .key(PLAIN, Key::J)
        .when(any_has_camera);
const FOLLOW_NEXT: Action =
    Action::outside_play("Follow next colleague", |cx| cx.with(Peers::follow_next))
        .key(SHIFT, Key::F)
        .when(any_has_camera);

pub fn register(registry: &mut Registry) {
    registry.feature(Peers::default());
    registry.menu(Menu::View, 500, &[VISIT_NEXT, FOLLOW_NEXT]);
    registry.ui(UiSlot::MenuBar, chips::show);
    (registry.view_overlays).push(|_, editor, _, painter| overlay::paint(painter, editor));
}

fn any_has_camera(cx: &Context) -> bool {
    with_cameras(cx).next().is_some()
}

/// The colleagues whose cameras are known.
fn with_cameras(cx: &Context) -> impl Iterator<Item = PeerId> {
    let seen = (cx.replica().colleagues()).filter(|peer| peer.viewpoint.is_some());
    seen.map(|peer| peer.colleague.peer_id)
}

fn find_peer(cx: &Context, peer_id: PeerId) -> Option<&Presence> {
    (cx.replica().colleagues()).find(|peer| peer.colleague.peer_id == peer_id)
}

fn is_following(cx: &Context, peer_id: PeerId) -> bool {
    (cx.get::<Peers>().followed(cx)).is_some_and(|(_, followed)| followed == peer_id)
}

impl Peers {
    fn followed_name<'a>(&self, cx: &'a Context, view: ViewId) -> Option<&'a str> {
        let (follower, peer_id) = self.followed(cx)?;
        (follower == view).then_some(&find_peer(cx, peer_id)?.colleague.user.name)
    }

    fn follow_presence(&mut self, cx: &mut Context) {
        self.follow_drags(cx);
        self.follow_selections(cx);
        if let Some((view, peer_id)) = self.followed(cx)
            && !look_as(cx, view, peer_id)
        {
            self.following = None;
        }
    }

    fn drag_labels(&self, cx: &Context) -> Vec<(DVec3, String)> {
        let shown = self.drags.iter().filter(|_| cx.shows_handles());
        let labels = shown.filter_map(|drag| {
            let target = drag.targets.last()?;
            let frame = target.after(&drag.delta).frame(cx.scene(), target.entity)?;
            Some((frame.transform_point3(drag.middle?), drag.name.clone()))
        });
        labels.collect()
    }

    fn outlines(&self, cx: &Context) -> Vec<(String, Vec<RenderInstanceId>)> {
        let share = OUTLINED.min(OUTLINED_FOR_COLLEAGUES / self.selections.len().max(1));
        let shown = self.selections.iter().filter(|_| cx.shows_handles());
        let outlines = shown.map(|theirs| {
            let instances = cx.scene().instances_under(&theirs.entities, share);
            (theirs.name.clone(), instances)
        });
        outlines.collect()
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
        if set_if_changed(&mut self.was_playing, cx.is_playing()) {
            self.follow_presence(cx);
        }
        let (world, is_shown) = (&cx.world, cx.shows_handles());
        if set_if_changed(&mut self.labelled, Some((cx.scene_version(), is_shown))) {
            self.labels = self.drag_labels(cx);
        }
        let (rows, instances) = (world.hierarchy.version(), world.index.version());
        let sources = Some(([rows, instances, self.version], is_shown));
        if set_if_changed(&mut self.outlined, sources) {
            let (outlines, extras) = (self.outlines(cx), &mut cx.views.extras);
            extras.version += u64::from(set_if_changed(&mut extras.peer_outlines, outlines));
        }
        // Two who follow each other would trade cameras for ever.
        if cx.world.is_loaded && !self.is_in_mode(cx) {
            cx.link
                .show_viewpoint(cx.views.camera(cx.views.active).viewpoint());
        }
    }

    fn preview(&mut self, _: &Context, preview: &mut Preview) {
        for drag in &self.drags {
            preview.drag(&drag.targets, &drag.delta, drag.copies);
        }
    }

    fn is_in_mode(&self, cx: &Context) -> bool {
        self.followed(cx).is_some()
    }

    fn escape(&mut self, _: &mut Context) {
        self.following = None;
    }

    fn caption(&self, cx: &Context, view: ViewId) -> Option<String> {
        let name = self.followed_name(cx, view)?;
        Some(format!("Following {name}  ·  move the camera to stop"))
    }
}
