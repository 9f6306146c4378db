//! Colleagues: their drags, and going where they are.

use foldhash::HashSet;
use glam::DVec3;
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
    /// The middle of the last target, in its own frame.
    pub middle: Option<DVec3>,
    held: HashSet<EntityUuid>,
    copies: bool,
    id: (SeatId, u32),
}

/// What a colleague has selected.
pub(super) struct TheirSelection {
    pub name: String,
    pub entities: Vec<EntityUuid>,
    members: HashSet<EntityUuid>,
    seat: SeatId,
}

/// A colleague at an entity.
#[derive(Clone, Copy)]
pub struct Visitor<'a> {
    pub name: &'a str,
    pub is_dragging: bool,
}

#[derive(Default)]
pub(super) struct Company {
    pub drags: Vec<TheirDrag>,
    /// Of those who have anything selected, oldest first.
    pub selections: Vec<TheirSelection>,
    /// Rises whenever `selections` changes.
    pub version: u64,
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

    /// The colleagues who drag an entity, and then those who have it selected.
    pub fn visitors(&self, entity: EntityUuid) -> Vec<Visitor<'_>> {
        let drags = (self.company.drags.iter()).map(|it| (&it.name, &it.held, true));
        let selections = (self.company.selections.iter()).map(|it| (&it.name, &it.members, false));
        let mut visitors = Vec::<Visitor<'_>>::new();
        for (name, entities, is_dragging) in drags.chain(selections) {
            if entities.contains(&entity) && visitors.iter().all(|it| it.name != name) {
                visitors.push(Visitor { name, is_dragging });
            }
        }
        visitors
    }
}

impl Editor {
    pub(in crate::editor::state) fn colleagues_changed(&mut self) {
        self.follow_drags();
        self.follow_selections();
        if let Some((view, seat)) = self.stage.company.followed
            && !self.look_as(view, seat)
        {
            self.stage.company.followed = None;
        }
    }

    fn follow_drags(&mut self) {
        let mut known = std::mem::take(&mut self.stage.company.drags);
        let (mut drags, mut any_is_new, mut any_has_moved) = (Vec::new(), false, false);
        for peer in self.link.colleagues() {
            // A drag is in the authored world, which a player is not in.
            let Some(drag) = (peer.colleague.drag.as_ref()).filter(|_| !self.stage.is_playing())
            else {
                continue;
            };
            let (id, delta) = (
                (peer.colleague.seat, drag.number),
                peer.delta.unwrap_or_default(),
            );
            if let Some(index) = known.iter().position(|it| it.id == id) {
                let drag = drags.push_mut(known.swap_remove(index));
                any_has_moved |= std::mem::replace(&mut drag.delta, delta) != delta;
                continue;
            }
            any_is_new = true;
            let target = |it: &EntityUuid| Target::new(self.scene(), *it, None);
            let targets: Vec<_> = drag.entities.iter().filter_map(target).collect();
            drags.push(TheirDrag {
                name: peer.colleague.user.name.clone(),
                middle: targets.last().and_then(|it| it.middle(self.scene())),
                targets,
                delta,
                held: drag.entities.iter().copied().collect(),
                copies: drag.copies,
                id,
            });
        }
        let any_began_or_ended = any_is_new || !known.is_empty();
        self.stage.company.drags = drags;
        self.stage.chosen.is_stale |= any_began_or_ended;
        self.stage.poses_are_stale |= any_began_or_ended || any_has_moved;
    }

    fn follow_selections(&mut self) {
        let company = &mut self.stage.company;
        let mut known = std::mem::take(&mut company.selections)
            .into_iter()
            .peekable();
        let mut has_news = false;
        for colleague in self.link.colleagues().into_iter().map(|it| it.colleague) {
            let (seat, entities) = (colleague.seat, &colleague.selection);
            // Seats are given out in order.
            while known.next_if(|it| it.seat < seat).is_some() {
                has_news = true;
            }
            match known.next_if(|it| it.seat == seat && it.entities == *entities) {
                Some(same) => company.selections.push(same),
                None if entities.is_empty() => {}
                None => {
                    has_news = true;
                    company.selections.push(TheirSelection {
                        name: colleague.user.name.clone(),
                        entities: entities.clone(),
                        members: entities.iter().copied().collect(),
                        seat,
                    });
                }
            }
        }
        if has_news || known.next().is_some() {
            company.version += 1;
            self.stage.looks_are_from = None;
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

    /// Who is dragging a selected entity, an ancestor or a descendant of one, in words.
    pub(super) fn colleague_in_the_way(&self) -> Option<String> {
        let drags = (self.stage.company.drags.iter()).take_while(|_| !self.selection.is_empty());
        drags.filter(|it| !it.copies).find_map(|drag| {
            let held = drag.targets.iter().map(|it| it.entity).find(|it| {
                let mut kin = (self.outliner.lineage(*it)).chain(self.outliner.subtree(*it));
                kin.any(|row| self.selection.contains(row.uuid))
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
