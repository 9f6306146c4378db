//! What the views show besides the world.

use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use jarvig_protocol::{EntityUuid, RenderInstanceId};

use super::Editor;
use crate::editor::model::stage::gizmo::Gizmo;
use crate::editor::model::stage::markers::Overlay;

/// The most entities that are looked at for one user's outlines, and for all copies.
const OUTLINED: usize = 20_000;
const COPIED: usize = 20_000;

/// In the world's coordinates, and shared by all views.
#[derive(Debug, Default)]
pub struct Looks {
    pub overlay: Overlay,
    pub gizmo: Option<Gizmo>,
    /// Where a selection that cannot be moved is, and why it cannot.
    pub obstacle: Option<(DVec3, String)>,
    /// Where colleagues' drags have come to, with their names.
    pub drags: Vec<(DVec3, String)>,
    /// The colleague who has selected an entity.
    pub selected_by: HashMap<EntityUuid, String>,
    /// The instances that each colleague has selected, and last, with no name, this user.
    pub outlines: Vec<(Option<String>, Vec<RenderInstanceId>)>,
    /// Instances to draw again at these poses.
    pub copies: Vec<(RenderInstanceId, DAffine3)>,
    /// Rises each time that these are made.
    pub version: u64,
}

impl Editor {
    pub(super) fn make_looks(&self) -> Looks {
        let mut looks = Looks {
            overlay: Overlay::new(self.scene(), &self.selection),
            copies: self.copies(),
            version: self.stage.looks.version + 1,
            ..Looks::default()
        };
        if self.stage.options.shows_markers {
            self.add_gizmo(&mut looks);
            self.add_colleagues(&mut looks);
        }
        (looks.outlines).push((None, self.instances_under(&self.stage.chosen.roots)));
        looks
    }

    fn add_gizmo(&self, looks: &mut Looks) {
        if let Some(drag) = self.own_drag() {
            looks.gizmo = Some(drag.grip.gizmo());
        } else if let Some(obstacle) = &self.stage.chosen.obstacle {
            looks.obstacle = self.gizmo().map(|it| (it.origin, obstacle.clone()));
        } else if !self.is_viewer() && !self.awaits_selection() {
            looks.gizmo = self.gizmo();
        }
    }

    fn add_colleagues(&self, looks: &mut Looks) {
        for peer in self.link.colleagues() {
            let (name, selected) = (&peer.colleague.user.name, &peer.colleague.selection);
            (looks.selected_by).extend(selected.iter().map(|it| (*it, name.clone())));
            (looks.outlines).push((Some(name.clone()), self.instances_under(selected)));
        }
        for drag in &self.stage.company.drags {
            if let Some(target) = drag.targets.last() {
                let at = target.middle(self.scene(), &target.after(&drag.delta));
                looks.drags.extend(at.map(|at| (at, drag.name.clone())));
            }
        }
    }

    fn instances_under(&self, entities: &[EntityUuid]) -> Vec<RenderInstanceId> {
        let rows = entities
            .iter()
            .rev()
            .flat_map(|it| self.outliner.subtree(*it));
        let instances = (rows.take(OUTLINED)).filter_map(|row| self.scene().instance(row.uuid));
        instances.map(|it| it.id).collect()
    }

    fn copies(&self) -> Vec<(RenderInstanceId, DAffine3)> {
        let scene = self.scene();
        let trees = self.copied_poses().filter_map(|(source, pose)| {
            let map = pose.carries(scene, source)?;
            let parts = scene.parts(source, COPIED);
            let shown = parts.filter(move |it| !scene.hidden.contains(it.record.entity));
            Some(shown.map(move |it| (it.id, map * it.world)))
        });
        trees.flatten().take(COPIED).collect()
    }
}
