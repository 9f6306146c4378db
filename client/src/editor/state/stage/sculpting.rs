//! Pulling a brush over a terrain. A stroke shows at once, and is sent when the button is let go.

use jarvig_protocol::terrain::Heights;
use jarvig_protocol::{Command, EntityUuid};

use super::{Editor, Gesture, Pointer};
use crate::editor::link::Ticket;
use crate::editor::model::log::Level;
use crate::editor::model::stage::ViewId;
use crate::editor::model::stage::brush::Stroking;
use crate::editor::state::requests::Then;

/// The strokes that await their answers, oldest first, each with the heights that it leaves.
///
/// Those stand in for the server's whole. Were they added to the server's, a stroke would show
/// twice between its update and its answer.
pub(super) type UnsavedStrokes = Vec<(Ticket, EntityUuid, Heights)>;

impl Editor {
    pub(super) fn begin_stroke(&mut self, view: ViewId, pointer: Pointer) {
        self.cancel_gesture();
        self.commit();
        let ray = self.enter(view).projection().ray(pointer.at);
        let spot = self.scene().spot(&ray, None);
        let Some((spot, terrain)) =
            spot.and_then(|it| Some((it, self.link.snapshot().terrain(it.terrain)?)))
        else {
            return;
        };
        let name = self.describe(&[spot.terrain]);
        let locked =
            (self.link.locked_by(spot.terrain)).map(|who| format!("{name} is locked by {who}"));
        if let Some(obstacle) = self.obstacle().map(String::from).or(locked) {
            self.last_edit_was_unsent = true;
            return self.tell(self.stage_place(), Level::Warning, &obstacle);
        }
        let (ground, brush) = (terrain.ground.clone(), self.stage.options.brush);
        let stroking = Stroking::new(spot, ground, brush, pointer.shift);
        self.stage.gesture = Some((view, Gesture::Stroke(Box::new(stroking))));
        self.stage.poses_are_stale = true;
    }

    pub(super) fn pull_stroke(&mut self, pointer: Pointer, seconds: f64) {
        let Some((view, Gesture::Stroke(stroking))) = &self.stage.gesture else {
            return;
        };
        let ray = self.stage.camera(*view).projection().ray(pointer.at);
        let spot = self.scene().spot(&ray, Some(stroking.spot.terrain));
        if let (Some(spot), Some((_, Gesture::Stroke(stroking)))) = (spot, &mut self.stage.gesture)
        {
            self.stage.poses_are_stale = true;
            if !stroking.pull(spot.at, seconds) {
                self.release(pointer);
                let text =
                    "The stroke is as long as one can be, and is saved. Press again to go on.";
                self.show_notice(self.stage_place(), Level::Info, text);
            }
        }
    }

    pub(super) fn save_stroke(&mut self, mut stroking: Stroking) {
        let (target, heights) = (stroking.spot.terrain, stroking.sculptor.heights());
        let stroke = Box::new(stroking.sculptor.stroke().clone());
        let label = format!("{:?} {}", stroke.brush, self.describe(&[target]));
        let commands = [Command::Sculpt { target, stroke }];
        let ticket = self.send(self.stage_place(), label, &commands, Then::Nothing);
        (self.stage.strokes).extend(ticket.map(|ticket| (ticket, target, heights)));
        self.stage.poses_are_stale = true;
    }

    pub(super) fn preview_strokes(&mut self) {
        let unsaved = self.stage.strokes.iter().map(|it| (it.1, it.2.clone()));
        let mut heights: Vec<_> = unsaved.collect();
        if let Some((_, Gesture::Stroke(stroking))) = &mut self.stage.gesture {
            heights.push((stroking.spot.terrain, stroking.sculptor.heights()));
        }
        self.link.preview_heights(heights);
    }
}
