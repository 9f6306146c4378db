//! What a drag with the left button does in a view.

use glam::DVec2;
use jarvig_protocol::Refusal;

use super::{Editor, Picking};
use crate::editor::model::log::Level;
use crate::editor::model::stage::ViewId;
use crate::editor::model::stage::brush::Stroking;
use crate::editor::model::stage::camera::Motion;
use crate::editor::model::stage::gizmo::{Grip, Pull};
use crate::editor::model::stage::moves::Target;

/// A place in a view, and the keys that are held.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pointer {
    pub at: DVec2,
    pub shift: bool,
    pub ctrl: bool,
    pub alt: bool,
}

impl Pointer {
    pub fn picking(&self) -> Picking {
        match (self.ctrl, self.shift) {
            (true, _) => Picking::Toggle,
            (false, true) => Picking::Add,
            (false, false) => Picking::Replace,
        }
    }
}

pub enum Gesture {
    /// With where the pointer last was.
    Orbit(DVec2),
    /// Between two corners.
    Marquee([DVec2; 2]),
    Drag(Box<Drag>),
    Stroke(Box<Stroking>),
}

/// The selection, held by a handle.
pub struct Drag {
    pub grip: Grip,
    /// Whether copies are dragged away.
    pub copies: bool,
    pub(super) targets: Vec<Target>,
    /// The version of the selection.
    selected: u64,
    /// The version of the rows at which its targets were last seen to stand.
    rows: u64,
}

impl Editor {
    pub(super) fn own_drag(&self) -> Option<&Drag> {
        match &self.stage.gesture {
            Some((_, Gesture::Drag(drag))) => Some(drag),
            _ => None,
        }
    }

    pub(super) fn press(&mut self, view: ViewId, pointer: Pointer) {
        self.cancel_gesture();
        self.commit();
        let (projection, at) = (self.enter(view).projection(), pointer.at);
        let grip = (self.stage.looks.gizmo)
            .and_then(|gizmo| Grip::new(gizmo, gizmo.hit(&projection, at)?, &projection, at));
        let gesture = match grip {
            Some(grip) => {
                let roots = self.stage.chosen.roots.clone();
                if let Err(refusal) = self.link.grab(roots, pointer.alt) {
                    return self.drag_refused(&refusal);
                }
                Gesture::Drag(Box::new(Drag {
                    grip,
                    copies: pointer.alt,
                    targets: self.targets(),
                    selected: self.selection.version(),
                    rows: self.outliner.version(),
                }))
            }
            None if pointer.alt => Gesture::Orbit(at),
            None if self.stage.options.sculpts => return,
            None => Gesture::Marquee([at; 2]),
        };
        self.stage.gesture = Some((view, gesture));
    }

    pub(super) fn drag(&mut self, pointer: Pointer) {
        let (stage, at) = (&mut self.stage, pointer.at);
        match &mut stage.gesture {
            None | Some((_, Gesture::Stroke(_))) => {}
            Some((_, Gesture::Marquee([_, corner]))) => *corner = at,
            Some((view, Gesture::Orbit(last))) => {
                let (view, way) = (*view, at - std::mem::replace(last, at));
                if way != DVec2::ZERO {
                    self.steer(view).apply(Motion::Orbit(way));
                }
            }
            Some((view, Gesture::Drag(drag))) => {
                let pull = Pull {
                    at,
                    snap: (stage.options.snaps != pointer.ctrl).then_some(stage.options.steps),
                    is_mirrored: pointer.shift,
                };
                let before = drag.grip.delta;
                (drag.grip).pull(&stage.cameras[*view as usize].projection(), pull);
                if drag.grip.delta != before {
                    self.link.drag(drag.grip.delta);
                    (stage.poses_are_stale, self.changed) = (true, true);
                }
            }
        }
    }

    pub(super) fn release(&mut self, pointer: Pointer) {
        self.drag(pointer);
        match self.stage.gesture.take() {
            None | Some((_, Gesture::Orbit(_))) => {}
            Some((_, Gesture::Stroke(stroking))) => self.save_stroke(*stroking),
            Some((view, Gesture::Marquee(area))) => {
                let view = self.stage.camera(view).projection();
                let mut inside = self.scene().enclosed(&view, area);
                if self.stage.options.shows_markers {
                    let markers = self.scene().markers_in(&view, &self.selection).into_iter();
                    let [low, high] = [area[0].min(area[1]), area[0].max(area[1])];
                    let markers = markers.filter(|it| it.at.clamp(low, high) == it.at);
                    inside.extend(markers.map(|it| it.entity));
                }
                self.pick(inside, pointer.picking());
            }
            Some((_, Gesture::Drag(drag))) => {
                let moves = drag.targets.iter().map(|it| (it, drag.grip.delta));
                self.save_moves(drag.grip.gizmo().verb(), moves, drag.copies);
                // Only now, so that colleagues have the new poses before they lose the preview.
                self.link.release();
                self.stage.poses_are_stale = true;
            }
        }
    }

    pub(super) fn cancel_gesture(&mut self) {
        if let Some((_, Gesture::Drag(_) | Gesture::Stroke(_))) = self.stage.gesture.take() {
            self.link.release();
            self.stage.poses_are_stale = true;
        }
    }

    /// Ends a drag whose entities are no longer what it took hold of.
    pub(super) fn check_drag(&mut self) {
        let Some((_, Gesture::Drag(drag))) = &mut self.stage.gesture else {
            return;
        };
        let has_news = std::mem::replace(&mut drag.rows, self.outliner.version()) != drag.rows;
        let stands = || drag.targets.iter().all(|it| it.stands(&self.outliner));
        if drag.selected != self.selection.version() || has_news && !stands() {
            self.cancel_gesture();
        }
    }

    pub(in crate::editor::state) fn drag_refused(&mut self, refusal: &Refusal) {
        self.cancel_gesture();
        self.tell(self.stage_place(), Level::Warning, &refusal.message);
    }
}
