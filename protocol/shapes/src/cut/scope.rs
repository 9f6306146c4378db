//! Which blocks a cutter cuts: those that it overlaps, among its parent and that parent's descendants.

use foldhash::HashMap;
use glam::DAffine3;
use jarvig_schema::EntityUuid;

use super::{Carving, Cutter};
use crate::block::{BlockForm, bounds};
use crate::{Aabb, BoxIndex};

/// A tree of frames.
pub trait Hierarchy {
    /// Names a frame.
    type Frame: Copy + PartialEq;

    /// Its parent, of which `None` is the world, and its map into that.
    fn local(&self, frame: Self::Frame) -> Option<(Option<Self::Frame>, DAffine3)>;
}

/// A cutter as a block sees it, if it cuts that block. Only the frames between the two count, so the cut
/// is the same wherever their ancestors stand.
pub fn cutter_in<H: Hierarchy>(
    tree: &H,
    (block, own): (H::Frame, &BlockForm),
    (frame, entity, form): (H::Frame, EntityUuid, &BlockForm),
) -> Option<Cutter> {
    let (scope, local) = tree.local(frame)?;
    let (mut above, mut to_scope) = (Some(block), DAffine3::IDENTITY);
    while above != scope {
        let (parent, step) = tree.local(above?)?;
        (above, to_scope) = (parent, step * to_scope);
    }
    let inverse = to_scope.matrix3.inverse();
    let frame = DAffine3::from_mat3_translation(
        inverse * local.matrix3,
        inverse * (local.translation - to_scope.translation),
    );
    let overlaps = |a: Aabb, b: Aabb| (a.max.min(b.max) - a.min.max(b.min)).min_element() > 1e-9;
    let (inner, outer) = (bounds(form), bounds(own));
    let is_near =
        overlaps(inner.under(&frame), outer) && overlaps(outer.under(&frame.inverse()), inner);
    (frame.is_finite() && is_near).then(|| Cutter {
        entity,
        form: form.clone(),
        frame,
    })
}

/// The carvings of those `blocks` that are cut, by their places in that list. Each comes with its
/// frame, its entity and its pose in the world.
pub fn carve_all<H: Hierarchy>(
    tree: &H,
    blocks: &[(H::Frame, EntityUuid, BlockForm, DAffine3)],
) -> HashMap<usize, Carving> {
    let mut index = BoxIndex::default();
    for (place, (.., form, world)) in (0..).zip(blocks).filter(|(_, it)| it.2.is_cutter) {
        index.set(place, Some(bounds(form).under(world)));
    }
    let solids = blocks
        .iter()
        .enumerate()
        .filter(|(_, it)| !it.2.is_cutter && !index.is_empty());
    let carve = |(place, (frame, _, form, world)): (usize, &(H::Frame, _, BlockForm, _))| {
        let near = index
            .meeting(bounds(form).under(world))
            .into_iter()
            .map(|id| &blocks[id as usize]);
        let cutters = Vec::from_iter(
            near.filter_map(|it| cutter_in(tree, (*frame, form), (it.0, it.1, &it.2))),
        );
        (!cutters.is_empty()).then(|| (place, Carving::new(form.clone(), cutters)))
    };
    solids.filter_map(carve).collect()
}
