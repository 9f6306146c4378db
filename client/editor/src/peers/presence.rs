//! Colleagues' drags and selections, and going where they are.

use foldhash::HashSet;
use glam::DVec3;
use jarvig_protocol::EntityUuid;
use jarvig_protocol::presence::{DragDelta, PeerId};
use jarvig_view::ViewId;

use super::{find_peer, with_cameras};
use crate::framework::{Context, SceneVersion, set_if_changed};
use crate::scene::DragTarget;

/// A colleague's drag. Its targets are as they were when it was first heard of, since the update
/// that saves it comes before it ends.
pub struct PeerDrag {
    pub name: String,
    pub targets: Vec<DragTarget>,
    pub delta: DragDelta,
    /// The middle of the last target, in its own frame.
    pub middle: Option<DVec3>,
    held: HashSet<EntityUuid>,
    pub copies: bool,
    id: (PeerId, u32),
}

/// What a colleague has selected.
pub struct PeerSelection {
    pub name: String,
    pub entities: Vec<EntityUuid>,
    members: HashSet<EntityUuid>,
    peer_id: PeerId,
}

/// A colleague at an entity.
#[derive(Clone, Copy)]
pub struct PeerAtEntity<'a> {
    pub name: &'a str,
    pub is_dragging: bool,
}

#[derive(Default)]
pub struct Peers {
    pub drags: Vec<PeerDrag>,
    /// Of those who have anything selected, oldest first.
    pub selections: Vec<PeerSelection>,
    /// Rises whenever `selections` changes.
    pub version: u64,
    /// Rises whenever a drag begins or ends.
    pub drags_version: u64,
    /// Where the drags have come to, with their names.
    pub labels: Vec<(DVec3, String)>,
    /// What the labels and the outlines were made from.
    pub(super) labelled: Option<(SceneVersion, bool)>,
    pub(super) outlined: Option<([u64; 3], bool)>,
    pub(super) was_playing: bool,
    /// The view that follows a colleague, and how often it had been steered when it began to.
    pub(super) following: Option<(ViewId, PeerId, u64)>,
    visited: Option<PeerId>,
}

impl Peers {
    /// The colleagues who drag an entity, and then those who have it selected.
    pub fn peers_at(&self, entity: EntityUuid) -> Vec<PeerAtEntity<'_>> {
        let drags = (self.drags.iter()).map(|drag| (&drag.name, &drag.held, true));
        let selections =
            (self.selections.iter()).map(|theirs| (&theirs.name, &theirs.members, false));
        let mut peers_at = Vec::<PeerAtEntity<'_>>::new();
        for (name, entities, is_dragging) in drags.chain(selections) {
            if entities.contains(&entity) && peers_at.iter().all(|peer| peer.name != name) {
                peers_at.push(PeerAtEntity { name, is_dragging });
            }
        }
        peers_at
    }

    pub(super) fn follow_drags(&mut self, cx: &mut Context) {
        let mut known = std::mem::take(&mut self.drags);
        let (mut drags, mut any_is_new, mut any_has_moved) = (Vec::new(), false, false);
        for peer in cx.replica().colleagues() {
            // A drag is in the authored world, which a player is not in.
            let Some(drag) = (peer.colleague.drag.as_ref()).filter(|_| !cx.is_playing()) else {
                continue;
            };
            let id = (peer.colleague.peer_id, drag.number);
            let delta = peer.delta.unwrap_or_default();
            if let Some(index) = known.iter().position(|drag| drag.id == id) {
                let drag = drags.push_mut(known.swap_remove(index));
                any_has_moved |= set_if_changed(&mut drag.delta, delta);
                continue;
            }
            any_is_new = true;
            let target = |entity: &EntityUuid| DragTarget::new(cx.scene(), *entity, None);
            let targets: Vec<_> = drag.entities.iter().filter_map(target).collect();
            drags.push(PeerDrag {
                name: peer.colleague.user.name.clone(),
                middle: targets.last().and_then(|last| last.middle(cx.scene())),
                targets,
                delta,
                held: drag.entities.iter().copied().collect(),
                copies: drag.copies,
                id,
            });
        }
        let any_began_or_ended = any_is_new || !known.is_empty();
        self.drags = drags;
        self.drags_version += u64::from(any_began_or_ended);
        if any_began_or_ended || any_has_moved {
            cx.invalidate_preview();
        }
    }

    pub(super) fn follow_selections(&mut self, cx: &mut Context) {
        let mut known = std::mem::take(&mut self.selections).into_iter().peekable();
        let mut has_changed = false;
        for colleague in cx.replica().colleagues().map(|peer| &peer.colleague) {
            let (peer_id, entities) = (colleague.peer_id, &colleague.selection);
            // Peer ids are given out in order.
            while known.next_if(|old| old.peer_id < peer_id).is_some() {
                has_changed = true;
            }
            match known.next_if(|old| old.peer_id == peer_id && old.entities == *entities) {
                Some(same) => self.selections.push(same),
                None if entities.is_empty() => {}
                None => {
                    has_changed = true;
                    self.selections.push(PeerSelection {
                        name: colleague.user.name.clone(),
                        entities: entities.clone(),
                        members: entities.iter().copied().collect(),
                        peer_id,
                    });
                }
            }
        }
        self.version += u64::from(has_changed || known.next().is_some());
    }

    /// Who is dragging a selected entity, an ancestor or a descendant of one, in words.
    pub fn colleague_in_the_way(&self, cx: &Context) -> Option<String> {
        let hierarchy = &cx.world.hierarchy;
        let drags = (self.drags.iter()).take_while(|_| !cx.selection.is_empty());
        drags.filter(|drag| !drag.copies).find_map(|drag| {
            let held = drag
                .targets
                .iter()
                .map(|target| target.entity)
                .find(|entity| {
                    let mut kin = hierarchy.lineage(*entity).chain(hierarchy.subtree(*entity));
                    kin.any(|row| cx.selection.contains(row.uuid))
                })?;
            let what = cx.describe(&[held]);
            Some(format!("{} is dragging {what}", drag.name))
        })
    }

    /// The view that follows a colleague. It stops when the user moves its camera.
    pub(super) fn followed(&self, cx: &Context) -> Option<(ViewId, PeerId)> {
        let (view, peer_id, steered) = self.following?;
        (steered == cx.views.steered[view as usize]).then_some((view, peer_id))
    }

    pub(super) fn visit(&mut self, cx: &mut Context, peer_id: PeerId) {
        (self.following, self.visited) = (None, Some(peer_id));
        look_as(cx, cx.views.active, peer_id);
    }

    pub(super) fn follow_colleague(&mut self, cx: &mut Context, peer_id: Option<PeerId>) {
        let view = cx.views.active;
        let peer_id = peer_id.filter(|peer_id| look_as(cx, view, *peer_id));
        self.following = peer_id.map(|peer_id| (view, peer_id, cx.views.steered[view as usize]));
    }

    pub(super) fn visit_next(&mut self, cx: &mut Context) {
        let next = with_cameras(cx).find(|peer_id| Some(*peer_id) > self.visited);
        if let Some(peer_id) = next.or_else(|| with_cameras(cx).next()) {
            self.visit(cx, peer_id);
        }
    }

    /// After the last colleague comes nobody.
    pub(super) fn follow_next(&mut self, cx: &mut Context) {
        let last = self.followed(cx).map(|(_, peer_id)| peer_id);
        let next = with_cameras(cx).find(|peer_id| Some(*peer_id) > last);
        self.follow_colleague(cx, next);
    }
}

/// Gives a view a colleague's camera. Says whether they are here to be looked through.
pub(super) fn look_as(cx: &mut Context, view: ViewId, peer_id: PeerId) -> bool {
    let Some(viewpoint) = find_peer(cx, peer_id).and_then(|peer| peer.viewpoint) else {
        return false;
    };
    cx.views.frames_world = false;
    cx.views.cameras[view as usize].adopt(&viewpoint);
    true
}
