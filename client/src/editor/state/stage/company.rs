//! Colleagues: their drags, and going where they are.

use foldhash::HashSet;
use jarvig_protocol::EntityUuid;
use jarvig_protocol::presence::{DragDelta, SeatId};

use super::{Editor, Stage};
use crate::editor::model::stage::ViewId;
use crate::editor::model::stage::moves::{Pose, Target};

/// A colleague's drag. Its targets are as they were when it was first heard of, since the update
/// that saves it comes before it ends.
pub(super) struct TheirDrag {
    pub name: String,
    pub targets: Vec<Target>,
    pub delta: DragDelta,
    copies: bool,
    id: (SeatId, u32),
}

#[derive(Default)]
pub(super) struct Company {
    pub drags: Vec<TheirDrag>,
    /// The view that follows a colleague.
    pub followed: Option<(ViewId, SeatId)>,
    visited: Option<SeatId>,
}

impl Company {
    pub fn forget_drags(&mut self) {
        self.drags.clear();
    }
}

impl Stage {
    pub fn followed(&self) -> Option<(ViewId, SeatId)> {
        self.company.followed
    }

    pub fn is_following(&self, seat: SeatId) -> bool {
        self.followed().is_some_and(|it| it.1 == seat)
    }
}

impl Editor {
    pub(in crate::editor::state) fn colleagues_changed(&mut self) {
        let mut known = std::mem::take(&mut self.stage.company.drags);
        let (mut drags, mut any_is_new) = (Vec::new(), false);
        for peer in self.link.colleagues() {
            let Some(drag) = &peer.colleague.drag else {
                continue;
            };
            let id = (peer.colleague.seat, drag.number);
            let targets = match known.iter().position(|it| it.id == id) {
                Some(index) => known.swap_remove(index).targets,
                None => {
                    any_is_new = true;
                    let target = |it: &EntityUuid| Target::new(self.scene(), *it, None);
                    drag.entities.iter().filter_map(target).collect()
                }
            };
            drags.push(TheirDrag {
                name: peer.colleague.user.name.clone(),
                targets,
                delta: peer.delta.unwrap_or_default(),
                copies: drag.copies,
                id,
            });
        }
        self.stage.company.drags = drags;
        self.stage.chosen.is_stale |= any_is_new || !known.is_empty();
        self.stage.poses_are_stale = true;
        if let Some((view, seat)) = self.stage.company.followed
            && !self.look_as(view, seat)
        {
            self.stage.company.followed = None;
        }
    }

    /// Where colleagues hold entities, or else copies of them.
    pub(super) fn colleagues_poses(
        &self,
        copies: bool,
    ) -> impl Iterator<Item = (EntityUuid, Pose)> {
        let drags = (self.stage.company.drags.iter()).filter(move |it| it.copies == copies);
        drags.flat_map(|drag| (drag.targets.iter()).map(|it| (it.entity, it.after(&drag.delta))))
    }

    /// Who is dragging one of these entities, an ancestor or a descendant, in words.
    pub(super) fn colleague_in_the_way(&self, roots: &[EntityUuid]) -> Option<String> {
        let (scene, drags) = (self.scene(), self.stage.company.drags.iter());
        drags.filter(|it| !it.copies).find_map(|drag| {
            let ours: HashSet<_> = roots.iter().flat_map(|it| scene.lineage(*it)).collect();
            let mut theirs = drag.targets.iter().map(|it| it.entity);
            let held = theirs.find(|it| {
                ours.contains(it) || scene.lineage(*it).any(|it| self.selection.contains(it))
            })?;
            Some(format!(
                "{} is dragging {}",
                drag.name,
                self.describe(&[held])
            ))
        })
    }

    pub(super) fn show_viewpoint(&mut self) {
        // Two who follow each other would trade cameras for ever.
        if self.has_world && self.stage.company.followed.is_none() {
            (self.link).show_viewpoint(self.stage.camera(self.stage.view).viewpoint());
        }
    }

    /// The colleagues whose cameras are known.
    pub(super) fn seats(&self) -> Vec<SeatId> {
        let peers = self.link.colleagues().into_iter();
        let seen = peers.filter(|it| it.viewpoint.is_some());
        seen.map(|it| it.colleague.seat).collect()
    }

    /// Says whether they are here to be looked through.
    fn look_as(&mut self, view: ViewId, seat: SeatId) -> bool {
        let peer = (self.link.colleagues().into_iter()).find(|it| it.colleague.seat == seat);
        let Some(viewpoint) = peer.and_then(|it| it.viewpoint) else {
            return false;
        };
        self.stage.is_surveying = false;
        self.stage.cameras[view as usize].adopt(&viewpoint);
        true
    }

    pub(super) fn visit(&mut self, seat: SeatId) {
        self.stage.company.followed = None;
        self.stage.company.visited = Some(seat);
        self.look_as(self.stage.view, seat);
    }

    pub(super) fn follow_colleague(&mut self, seat: Option<SeatId>) {
        let view = self.stage.view;
        let seat = seat.filter(|it| self.look_as(view, *it));
        self.stage.company.followed = seat.map(|it| (view, it));
    }

    pub(super) fn visit_next(&mut self) {
        let (seats, last) = (self.seats(), self.stage.company.visited);
        if let Some(seat) = seats.iter().find(|it| Some(**it) > last).or(seats.first()) {
            self.visit(*seat);
        }
    }

    /// After the last colleague comes nobody.
    pub(super) fn follow_next(&mut self) {
        let last = self.stage.company.followed.map(|it| it.1);
        self.follow_colleague(self.seats().into_iter().find(|it| Some(*it) > last));
    }
}
