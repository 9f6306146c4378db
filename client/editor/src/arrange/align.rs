//! Aligning, distributing and mirroring, by the boxes around entities and their descendants.

use glam::DVec3;
use jarvig_protocol::Aabb;
use jarvig_protocol::presence::DragDelta;

use crate::framework::Context;
use crate::scene::{DragTarget, Pose, clean};
use crate::tools::transform::TransformTool;

/// The sides that can be aligned, each with how far across the box it is.
pub const SIDES: [(&str, f64); 3] = [("Min", 0.0), ("Middle", 0.5), ("Max", 1.0)];

type Boxed = (DragTarget, Aabb);

/// Sends the poses that `arrange` gives the selection's roots, as one step.
fn rearrange(
    cx: &mut Context,
    verb: &str,
    arrange: impl FnOnce(&mut [Boxed]) -> Option<Vec<Pose>>,
) {
    cx.with(|tool: &mut TransformTool, cx| {
        if !tool.can_move(cx) {
            return;
        }
        let boxed = |target: DragTarget| {
            let bounds = cx.scene().bounds_of_trees(&[target.entity])?;
            Some((target, bounds))
        };
        let mut all: Vec<_> = tool
            .targets(cx, false)
            .into_iter()
            .filter_map(boxed)
            .collect();
        let poses = arrange(&mut all).unwrap_or_default();
        tool.save_poses(
            cx,
            verb,
            all.into_iter().map(|(target, _)| target).zip(poses),
        );
    });
}

fn shifted(target: &DragTarget, axis: usize, by: f64) -> Pose {
    target.after(&DragDelta {
        translation: (DVec3::AXES[axis] * clean(by)).into(),
        ..DragDelta::default()
    })
}

/// Lines up one of the [`SIDES`] with that of the entity that was selected last.
pub fn align(cx: &mut Context, axis: usize, across: f64) {
    let side = |bounds: &Aabb| bounds.min[axis] + bounds.size()[axis] * across;
    rearrange(cx, "Align", |all| {
        let goal = side(&all.last()?.1);
        Some(
            all.iter()
                .map(|(target, bounds)| shifted(target, axis, goal - side(bounds)))
                .collect(),
        )
    });
}

/// Makes the gaps equal, between the two outermost.
pub fn distribute(cx: &mut Context, axis: usize) {
    rearrange(cx, "Distribute", |all| {
        all.sort_by(|a, b| a.1.center()[axis].total_cmp(&b.1.center()[axis]));
        let [(_, first), _, .., (_, last)] = &*all else {
            return None;
        };
        let filled: f64 = all.iter().map(|(_, bounds)| bounds.size()[axis]).sum();
        let gap = (last.max[axis] - first.min[axis] - filled) / (all.len() - 1) as f64;
        let mut next = first.min[axis];
        let place = |(target, bounds): &Boxed| {
            let by = next - bounds.min[axis];
            next += bounds.size()[axis] + gap;
            shifted(target, axis, by)
        };
        Some(all.iter().map(place).collect())
    });
}

/// Flips the selection within the box around it.
pub fn mirror(cx: &mut Context, axis: usize) {
    rearrange(cx, "Mirror", |all| {
        let whole = all.iter().map(|(_, bounds)| *bounds).reduce(Aabb::union)?;
        let middle = whole.center().map(clean);
        Some(
            all.iter()
                .map(|(target, _)| target.mirrored(middle, axis))
                .collect(),
        )
    });
}
