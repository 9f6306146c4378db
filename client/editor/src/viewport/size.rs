//! How large the selection is, in the corner of the active view.

use egui::{Align2, vec2};
use foldhash::HashSet;
use glam::DVec3;
use jarvig_protocol::snapshot::ChangeCursor;
use jarvig_protocol::{Aabb, RenderInstanceId};

use super::triad;
use crate::framework::{Context, Feature, Registry, ViewPainter, set_if_changed};
use crate::text::format_size;
use crate::theme;

/// A selection of more entities would take too long to measure in each frame of a drag.
const MOST: usize = 4096;
/// One of more than this is measured again only when something that it draws has changed.
const FEW: usize = 16;

pub fn register(registry: &mut Registry) {
    registry.feature(SelectionSize::default());
    (registry.view_overlays).push(|_, editor, _, painter| paint(editor, painter));
}

#[derive(Default)]
pub struct SelectionSize {
    /// The box in the world around the selection and its descendants.
    pub bounds: Option<Aabb>,
    /// Of that box, or for one mesh or block along its own axes.
    size: DVec3,
    /// What it was measured from.
    rows: usize,
    instances: HashSet<RenderInstanceId>,
    versions: [u64; 2],
    cursor: Option<ChangeCursor>,
}

impl Feature for SelectionSize {
    fn update(&mut self, cx: &mut Context) {
        let (scene, roots) = (cx.scene(), &cx.world.roots.entities);
        let (snapshot, versions) = (
            scene.snapshot,
            [cx.world.roots.version, scene.index.shapes_version()],
        );
        let then = self.cursor.replace(snapshot.cursor());
        let is_own = |id| self.instances.contains(id);
        let has_moved = then != self.cursor
            && (self.rows <= FEW
                || (then.and_then(|then| snapshot.changes_since(then)))
                    .is_none_or(|changes| changes.instances.iter().any(is_own)));
        if !(set_if_changed(&mut self.versions, versions) || has_moved) {
            return;
        }
        let trees = roots.iter().flat_map(|root| scene.hierarchy.subtree(*root));
        let mut rows = Vec::from_iter(trees.take(if roots.len() > MOST { 0 } else { MOST + 1 }));
        if rows.len() <= MOST {
            rows.retain(|row| !scene.is_cutter(row) || cx.selection.contains(row.uuid));
        }
        let instances = rows.iter().flat_map(|row| snapshot.instances_in(row.frame));
        (self.rows, self.instances) = (rows.len(), instances.map(|instance| instance.id).collect());
        self.bounds = (rows.len() <= MOST)
            .then(|| scene.bounds(rows.iter().copied()))
            .flatten();
        let only = rows.first().filter(|_| rows.len() == 1);
        let only = only.and_then(|row| scene.instance(row.uuid));
        self.size = match only.filter(|instance| instance.record.chunk.is_none()) {
            Some(instance) => {
                let corners = scene.corners(&instance);
                DVec3::from([1, 2, 4].map(|axis| corners[0].distance(corners[axis])))
            }
            None => self.bounds.map_or(DVec3::ZERO, |bounds| bounds.size()),
        };
    }
}

fn paint(cx: &Context, painter: &ViewPainter) {
    let size = cx.get::<SelectionSize>().size;
    if size != DVec3::ZERO && painter.view == cx.views.active && cx.shows_handles() {
        let at = painter.rect.left_bottom() + vec2(2.0 * triad::INSET, -theme::PADDING);
        painter.tag(at, Align2::LEFT_BOTTOM, &format_size(&size.to_array()));
    }
}
