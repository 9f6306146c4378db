//! What the views show besides the world.

use glam::{DAffine3, DVec3};
use jarvig_protocol::{EntityUuid, RenderInstanceId};

use super::Editor;
use crate::editor::model::stage::gizmo::Gizmo;

/// The most entities that are looked at for one user's outlines, and for all copies.
const OUTLINED: usize = 20_000;
const COPIED: usize = 20_000;
/// What all colleagues' outlines share.
const OUTLINED_FOR_COLLEAGUES: usize = 60_000;

/// In the world's coordinates, and shared by all views.
#[derive(Debug, Default)]
pub struct Looks {
    pub gizmo: Option<Gizmo>,
    /// Where a selection that cannot be moved is, and why it cannot.
    pub obstacle: Option<(DVec3, String)>,
    /// Where colleagues' drags have come to, with their names.
    pub drags: Vec<(DVec3, String)>,
    /// The instances that each colleague has selected, and last, with no name, this user.
    pub outlines: Vec<(Option<String>, Vec<RenderInstanceId>)>,
    /// Instances to draw again at these poses.
    pub copies: Vec<(RenderInstanceId, DAffine3)>,
    /// Rises each time that these are made.
    pub version: u64,
    /// Rises when the outlines or the copies change.
    pub staged: u64,
    /// The versions that the outlines are made from, and whether colleagues show.
    outlines_are_from: Option<([u64; 4], bool)>,
}

impl Editor {
    pub(super) fn refresh_looks(&mut self) {
        let mut looks = std::mem::take(&mut self.stage.looks);
        (looks.gizmo, looks.obstacle, looks.drags) = Default::default();
        let (stage, copies) = (&self.stage, self.copies());
        if self.shows_colleagues() {
            self.add_gizmo(&mut looks);
            looks.drags = self.drag_places();
        }
        looks.version += 1;
        looks.staged += u64::from(std::mem::replace(&mut looks.copies, copies) != looks.copies);

        let (rows, selected) = (self.outliner.version(), self.selection.version());
        let versions = [rows, selected, stage.index.version(), stage.company.version];
        let sources = Some((versions, self.shows_colleagues()));
        if std::mem::replace(&mut looks.outlines_are_from, sources) != sources {
            let before = std::mem::replace(&mut looks.outlines, self.outlines());
            looks.staged += u64::from(before != looks.outlines);
        }
        self.stage.looks = looks;
    }

    /// They work in the authored world, which a player is not in.
    fn shows_colleagues(&self) -> bool {
        self.stage.options.shows_markers && !self.stage.is_playing()
    }

    fn add_gizmo(&self, looks: &mut Looks) {
        if self.stage.options.sculpts {
            return;
        }
        if let Some(drag) = self.own_drag() {
            looks.gizmo = Some(drag.grip.gizmo());
        } else if let Some(obstacle) = &self.stage.chosen.obstacle {
            looks.obstacle = self.gizmo().map(|it| (it.origin, obstacle.clone()));
        } else if !self.is_viewer() && !self.awaits_selection() {
            looks.gizmo = self.gizmo();
        }
    }

    fn drag_places(&self) -> Vec<(DVec3, String)> {
        let places = self.stage.company.drags.iter().filter_map(|drag| {
            let target = drag.targets.last()?;
            let frame = (target.after(&drag.delta)).frame(self.scene(), target.entity)?;
            Some((frame.transform_point3(drag.middle?), drag.name.clone()))
        });
        places.collect()
    }

    fn outlines(&self) -> Vec<(Option<String>, Vec<RenderInstanceId>)> {
        let selections = &self.stage.company.selections;
        let share = OUTLINED.min(OUTLINED_FOR_COLLEAGUES / selections.len().max(1));
        let shown = (selections.iter()).filter(|_| self.shows_colleagues());
        let theirs = shown.map(|it| (Some(it.name.clone()), self.under(&it.entities, share)));
        (theirs.chain([(None, self.under(&self.stage.chosen.roots, OUTLINED))])).collect()
    }

    /// The instances of entities and their descendants, the last first, as far as `limit` rows.
    fn under(&self, entities: &[EntityUuid], limit: usize) -> Vec<RenderInstanceId> {
        let rows = (entities.iter().rev()).flat_map(|it| self.outliner.subtree(*it));
        let instances = (rows.take(limit)).flat_map(|row| self.scene().instances_of(row));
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
