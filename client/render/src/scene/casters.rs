//! Where shadow casters have changed, so that only the maps that see a change are drawn again.

use std::collections::VecDeque;

use glam::{DMat3, DVec2, DVec3};

use super::batches::GroupAppearance;
use super::instances::GpuInstance;
use crate::assets::Bounds;
use crate::camera::Eye;
use crate::serial::next_serial;

/// A change of more instances is recorded as this many boxes, each around several.
const BOXES_PER_CHANGE: usize = 64;
/// A map that is further behind is drawn again unasked.
const KEPT_BOXES: usize = 512;

/// A change of more casters puts every map out of date.
pub(super) const MAX_MOVES: usize = 1 << 15;

/// How much of one log a shadow map has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CasterCursor {
    log: u64,
    boxes: usize,
}

pub(crate) struct CasterLog {
    now: CasterCursor,
    /// The lowest and highest corners, ending at `now`.
    boxes: VecDeque<[DVec3; 2]>,
    /// Each group's bounds and the digest of its shadow, at the last update.
    groups: Vec<(Option<Bounds>, u64)>,
}

impl CasterLog {
    /// A log by which every map that exists is out of date.
    pub(super) fn new() -> Self {
        Self {
            now: CasterCursor {
                log: next_serial(),
                boxes: 0,
            },
            boxes: VecDeque::new(),
            groups: Vec::new(),
        }
    }

    /// Puts every map out of date.
    pub(super) fn forget(&mut self) {
        self.now.log = next_serial();
    }

    pub fn now(&self) -> CasterCursor {
        self.now
    }

    /// The part of `eye`'s screen in which a caster may have changed since `then`, if any.
    pub fn changed_since(&self, then: CasterCursor, eye: &Eye) -> Option<[DVec2; 2]> {
        if then == self.now {
            return None;
        }
        if then.log != self.now.log || self.now.boxes - then.boxes > self.boxes.len() {
            return Some(Eye::WHOLE);
        }
        let (planes, to_clip) = (eye.planes(), eye.clip_from_relative);
        let recent = self.boxes.iter().rev().take(self.now.boxes - then.boxes);
        let mut seen = recent
            .map(|&[low, high]| ((low + high) / 2.0 - eye.origin, (high - low) / 2.0))
            .filter(|&(center, half)| {
                let outside = |plane: &glam::DVec4| {
                    plane.dot(center.extend(1.0)) + plane.truncate().abs().dot(half) < 0.0
                };
                !planes.iter().any(outside)
            });
        if to_clip.row(3).truncate() != DVec3::ZERO {
            return seen.next().map(|_| Eye::WHOLE);
        }
        let rectangles = seen.map(|(center, half)| {
            let middle = to_clip.transform_point3(center).truncate();
            let spread = (DMat3::from_mat4(to_clip).abs() * half).truncate();
            [middle - spread, middle + spread]
        });
        rectangles.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// Records the places that casters `left` and `entered`. Only an asset that changes the shadow
    /// of a whole group, as when its mesh arrives, costs a walk over `all` slots.
    pub(super) fn update(
        &mut self,
        [left, entered]: [Vec<GpuInstance>; 2],
        all: &[GpuInstance],
        appearances: &[GroupAppearance],
        assets_changed: bool,
    ) {
        let groups = appearances
            .iter()
            .map(|appearance| (appearance.bounds, appearance.shadow_digest));
        let before = std::mem::replace(&mut self.groups, groups.collect());
        let digest = |groups: &[(_, u64)], group| groups.get(group).map(|pair: &(_, u64)| pair.1);
        let turned = |group| digest(&before, group) != digest(&self.groups, group);
        let any_turned = assets_changed && (0..self.groups.len()).any(turned);
        let all = if any_turned { all } else { &[] };
        let restyled = (all.iter()).filter(|row| row.casts_shadows() && turned(row.group()));
        let restyled: Vec<_> = restyled.take(MAX_MOVES + 1).copied().collect();
        if left.len().max(entered.len()).max(restyled.len()) > MAX_MOVES {
            return self.forget();
        }

        let corners = |row: &GpuInstance, groups: &[(Option<Bounds>, u64)]| {
            Some(row.corners(groups.get(row.group())?.0?))
        };
        let old = (left.iter().chain(&restyled)).filter_map(|row| corners(row, &before));
        let new = (entered.iter().chain(&restyled)).filter_map(|row| corners(row, &self.groups));
        let boxes: Vec<_> = old.chain(new).collect();
        for several in boxes.chunks(boxes.len().div_ceil(BOXES_PER_CHANGE).max(1)) {
            let union = |a: [DVec3; 2], b: &[DVec3; 2]| [a[0].min(b[0]), a[1].max(b[1])];
            self.boxes.push_back(several.iter().fold(several[0], union));
            self.now.boxes += 1;
        }
        (self.boxes).drain(..self.boxes.len().saturating_sub(KEPT_BOXES));
    }
}
