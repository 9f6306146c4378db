//! Copies in a row or a ring.

use glam::{DQuat, DVec3};
use jarvig_protocol::presence::DragDelta;

use crate::framework::Context;
use crate::scene::clean;
use crate::text::digits;
use crate::tools::transform::{Copies, TransformTool};

/// The most copies that one array makes.
pub const MOST_COPIES: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// A row in which each copy follows the one before by the selection's own width.
    Width,
    LastMove,
    Radial,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Array {
    pub pattern: Pattern,
    /// With the original.
    pub count: usize,
    /// Of the selection's own axes. With none, the longer of X and Z.
    pub along: Option<usize>,
    pub gap: f64,
    pub is_reversed: bool,
    /// Of the world's axes.
    pub about: usize,
    pub degrees: f64,
    /// Whether a ring is about the entity that was selected last, and not about that one's parent.
    pub is_about_last: bool,
}

impl Default for Array {
    fn default() -> Self {
        Self {
            pattern: Pattern::Width,
            count: 4,
            along: None,
            gap: 0.0,
            is_reversed: false,
            about: 1,
            degrees: 360.0,
            is_about_last: true,
        }
    }
}

impl Array {
    /// The copies of the selection, one step after another.
    pub fn plan(&self, cx: &Context) -> Result<Vec<Copies>, String> {
        let tool = cx.get::<TransformTool>();
        let (step, mut targets) = (self.step(cx)?, tool.targets(cx, true));
        // What stands in the middle of a ring is not part of it.
        if self.pattern == Pattern::Radial && self.is_about_last && targets.len() > 1 {
            targets.pop();
        }
        if targets.len() * self.count.saturating_sub(1) > MOST_COPIES {
            return Err(format!(
                "An array has at most {} copies",
                digits(MOST_COPIES)
            ));
        }
        let round = |times: usize| {
            let delta = repeated(&step, times as f64);
            (targets
                .iter()
                .map(|target| (target.clone(), target.after(&delta))))
            .collect()
        };
        Ok((1..self.count).map(round).collect())
    }

    /// What takes each copy to the next.
    fn step(&self, cx: &Context) -> Result<DragDelta, &'static str> {
        let (scene, roots) = (cx.scene(), &cx.world.roots.entities);
        let body = scene.body_of(roots).ok_or("Select what to copy")?;
        let mut step = DragDelta::default();
        match self.pattern {
            Pattern::LastMove => {
                step = (cx.get::<TransformTool>().last_move)
                    .ok_or("Nothing has been moved or turned yet")?;
            }
            Pattern::Width => {
                let size = body.own.size().map(clean);
                let axis = self.along.unwrap_or(if size.z > size.x { 2 } else { 0 });
                if size[axis] + self.gap == 0.0 {
                    return Err("The selection has no width, so its copies need a move or a gap");
                }
                step.translation =
                    (body.rotation * DVec3::AXES[axis] * (size[axis] + self.gap)).into();
            }
            Pattern::Radial => {
                let parent = roots.last().and_then(|last| scene.lineage(*last).nth(1));
                // A whole turn ends where the original stands.
                let steps = self.count - usize::from(self.degrees < 360.0);
                let angle = self.degrees.to_radians() / steps.max(1) as f64;
                step.rotation = DQuat::from_axis_angle(DVec3::AXES[self.about], angle).to_array();
                step.pivot = match self.is_about_last {
                    true => body.pivot.into(),
                    false => scene.frame(parent).translation.into(),
                };
            }
        }
        Ok(repeated(&step, if self.is_reversed { -1.0 } else { 1.0 }))
    }
}

/// A shift or a turn, so many times over.
fn repeated(step: &DragDelta, times: f64) -> DragDelta {
    let (axis, angle) = DQuat::from_array(step.rotation).to_axis_angle();
    DragDelta {
        rotation: DQuat::from_axis_angle(axis, angle * times).to_array(),
        translation: step.translation.map(|part| part * times),
        ..*step
    }
}

pub fn save(cx: &mut Context, rounds: Vec<Copies>) {
    cx.with(|tool: &mut TransformTool, cx| {
        if tool.can_move(cx) {
            tool.save_copies(cx, "Make an array of", rounds);
        }
    });
}

/// Adds the next copy: by the last move or turn, or with none by the selection's width.
pub fn repeat(cx: &mut Context) {
    let last_move = cx.get::<TransformTool>().last_move;
    let step = match last_move.map_or_else(|| Array::default().step(cx), Ok) {
        Ok(step) => step,
        Err(cause) => return cx.reject_edit(cx.views.pane(), cause),
    };
    cx.with(|tool: &mut TransformTool, cx| {
        if !tool.can_move(cx) {
            return;
        }
        let mut copies = Vec::from_iter(
            tool.targets(cx, true)
                .into_iter()
                .map(|it| (it.clone(), it.base)),
        );
        for (target, pose) in &mut copies {
            *pose = target.onward(pose, &step);
        }
        tool.save_copies(cx, "Duplicate", vec![copies]);
    });
}
