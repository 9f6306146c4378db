//! Where shadow casters have changed, so that only the maps that see a change are drawn again.

use std::collections::VecDeque;

use glam::DVec3;

use super::batches::Look;
use super::instances::GpuInstance;
use super::unique;
use crate::assets::Bounds;
use crate::camera::Eye;

/// A change of more instances is recorded as this many boxes, each around several.
const BOXES_PER_CHANGE: usize = 64;
/// A map that is further behind is drawn again unasked.
const KEPT_BOXES: usize = 512;

/// How much of one log a shadow map has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Moment {
    log: u64,
    boxes: usize,
}

pub(crate) struct CasterLog {
    now: Moment,
    /// The lowest and highest corners, ending at `now`.
    boxes: VecDeque<[DVec3; 2]>,
    /// Each group's bounds and the digest of its shadow, at the last update.
    groups: Vec<(Option<Bounds>, u64)>,
}

impl CasterLog {
    /// A log by which every map that exists is out of date.
    pub(super) fn new() -> Self {
        Self {
            now: Moment {
                log: unique(),
                boxes: 0,
            },
            boxes: VecDeque::new(),
            groups: Vec::new(),
        }
    }

    pub fn now(&self) -> Moment {
        self.now
    }

    /// Whether a caster that `eye` sees, or saw, may have changed since `then`.
    pub fn changed_since(&self, then: Moment, eye: &Eye) -> bool {
        if then == self.now {
            return false;
        }
        if then.log != self.now.log || self.now.boxes - then.boxes > self.boxes.len() {
            return true;
        }
        let planes = eye.planes();
        let mut recent = self.boxes.iter().rev().take(self.now.boxes - then.boxes);
        recent.any(|&[low, high]| {
            let (center, half) = ((low + high) / 2.0 - eye.origin, (high - low) / 2.0);
            let outside = |plane: &glam::DVec4| {
                plane.dot(center.extend(1.0)) + plane.truncate().abs().dot(half) < 0.0
            };
            !planes.iter().any(outside)
        })
    }

    /// Records the places that casters `left` and `entered`. Only an asset that changes the shadow
    /// of a whole group, as when its mesh arrives, costs a walk over `all` slots.
    pub(super) fn update(
        &mut self,
        [left, entered]: [Vec<GpuInstance>; 2],
        all: &[GpuInstance],
        looks: &[Look],
        assets_changed: bool,
    ) {
        let groups = looks.iter().map(|look| (look.bounds, look.shadow_digest));
        let before = std::mem::replace(&mut self.groups, groups.collect());
        let digest = |groups: &[(_, u64)], group| groups.get(group).map(|it: &(_, u64)| it.1);
        let turned = |group| digest(&before, group) != digest(&self.groups, group);
        let any_turned = assets_changed && (0..self.groups.len()).any(turned);
        let all = if any_turned { all } else { &[] };
        let restyled = || (all.iter()).filter(|row| row.casts_shadows() && turned(row.group()));

        let corners = |row: &GpuInstance, groups: &[(Option<Bounds>, u64)]| {
            Some(row.corners(groups.get(row.group())?.0?))
        };
        let old = (left.iter().chain(restyled())).filter_map(|row| corners(row, &before));
        let new = (entered.iter().chain(restyled())).filter_map(|row| corners(row, &self.groups));
        let boxes: Vec<_> = old.chain(new).collect();
        for several in boxes.chunks(boxes.len().div_ceil(BOXES_PER_CHANGE).max(1)) {
            let union = |a: [DVec3; 2], b: &[DVec3; 2]| [a[0].min(b[0]), a[1].max(b[1])];
            self.boxes.push_back(several.iter().fold(several[0], union));
            self.now.boxes += 1;
        }
        (self.boxes).drain(..self.boxes.len().saturating_sub(KEPT_BOXES));
    }
}
