//! Moving the selection, and showing it moved until the server has answered.

use foldhash::HashMap;
use glam::{DQuat, DVec3};
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::presence::DragDelta;
use jarvig_protocol::{Command, EntityUuid, printable};

use super::Editor;
use crate::editor::actions::Way;
use crate::editor::link::Ticket;
use crate::editor::model::log::Level;
use crate::editor::model::stage::gizmo::{Faces, Gizmo, axes_of};
use crate::editor::model::stage::moves::{Pose, Target};
use crate::editor::model::stage::options::Tool;
use crate::editor::state::requests::Then;

/// The inspector follows a drag of up to this many entities as it goes.
const INSPECTED_LIVE: usize = 256;

/// What the tools act on.
#[derive(Default)]
pub(super) struct Chosen {
    /// The selected entities that have no selected ancestor.
    pub roots: Vec<EntityUuid>,
    /// Why they cannot be moved.
    pub obstacle: Option<String>,
    /// Whether one of them is a group, and whether one has a parent.
    pub has_group: bool,
    pub has_parent: bool,
    pub is_stale: bool,
    /// The version of the selection.
    selected: u64,
}

/// The poses in requests that have no answer yet.
#[derive(Default)]
pub(super) struct Unsaved {
    /// The latest for each entity.
    moved: HashMap<EntityUuid, (Ticket, Pose)>,
    /// With the entities that they are copies of.
    copies: Vec<(Ticket, EntityUuid, Pose)>,
}

impl Unsaved {
    /// Says whether the request had any.
    pub fn forget(&mut self, ticket: Ticket) -> bool {
        let before = self.moved.len() + self.copies.len();
        self.moved.retain(|_, it| it.0 != ticket);
        self.copies.retain(|it| it.0 != ticket);
        before != self.moved.len() + self.copies.len()
    }

    fn pose(&self, entity: EntityUuid) -> Option<&Pose> {
        self.moved.get(&entity).map(|it| &it.1)
    }
}

impl Editor {
    /// Brings [`Chosen`] up to date, and shows colleagues the selection.
    pub(super) fn refresh_chosen(&mut self) {
        let selected = self.selection.version();
        if selected != self.stage.chosen.selected {
            self.link.show_selection(self.selection.entities());
        } else if !self.stage.chosen.is_stale {
            return;
        }
        let roots = self.scene().topmost(&self.selection);
        let lock = |it: &EntityUuid| {
            let (what, who) = self
                .link
                .locked_by(*it)
                .map(|by| (self.describe(&[*it]), by))?;
            Some(format!("{what} is locked by {who}"))
        };
        let obstacle = (roots.iter().find_map(lock)).or_else(|| self.colleague_in_the_way());
        self.stage.chosen = Chosen {
            obstacle: obstacle.map(|it| printable(&it).into_owned()),
            has_group: roots.iter().any(|it| self.is_group(*it)),
            has_parent: (roots.iter()).any(|it| self.outliner.lineage(*it).nth(1).is_some()),
            roots,
            is_stale: false,
            selected,
        };
        self.stage.looks_are_from = None;
    }

    fn target(&self, entity: EntityUuid) -> Option<Target> {
        Target::new(self.scene(), entity, self.stage.unsaved.pose(entity))
    }

    pub(super) fn targets(&self) -> Vec<Target> {
        let roots = self.stage.chosen.roots.iter();
        roots.filter_map(|it| self.target(*it)).collect()
    }

    /// A folder has none. Only its details tell it from an empty entity at its parent's origin.
    fn has_transform(&self, target: &Target) -> bool {
        let entity = target.entity;
        (self.outliner.info(entity)).is_some_and(|row| row.class.is_some())
            || target.base.local != Transform::default()
            || self.stage.unsaved.pose(entity).is_some()
            || (self.link.details(entity)).is_some_and(|it| it.component(Transform::TYPE).is_some())
    }

    /// The gizmo stands on the entity that was selected last.
    pub(super) fn gizmo(&self) -> Option<Gizmo> {
        let (scene, options, roots) = (self.scene(), &self.stage.options, &self.stage.chosen.roots);
        let target = self.target(*roots.last()?)?;
        let (entity, tool) = (target.entity, options.tool);
        let frame = scene.frame(Some(entity));
        let is_unplaced = self.is_group(entity) && target.base.local == Transform::default();
        let middle = is_unplaced.then(|| {
            let frame = target.base.frame(scene, entity)?;
            Some(frame.transform_point3(target.middle(scene)?))
        });
        let has_faces = tool == Tool::Scale && roots.len() == 1;
        let block = scene
            .instance(entity)
            .zip(target.size)
            .filter(|_| has_faces);
        let gizmo = Gizmo {
            tool,
            origin: middle.flatten().unwrap_or(frame.translation),
            // A stretch along any other axes would shear.
            axes: match options.is_local || tool == Tool::Scale {
                true => axes_of(&frame),
                false => DQuat::IDENTITY,
            },
            faces: block.map(|(it, size)| Faces {
                extent: [0, 1, 2]
                    .map(|axis| it.world.matrix3.col(axis).length())
                    .into(),
                size: size.into(),
            }),
        };
        (gizmo.origin.is_finite() && gizmo.axes.is_finite()).then_some(gizmo)
    }

    /// Sends moves as one step. They show from now until it is answered.
    pub(super) fn save_moves<'a>(
        &mut self,
        verb: &str,
        moves: impl Iterator<Item = (&'a Target, DragDelta)>,
        copies: bool,
    ) {
        let (mut commands, mut poses, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        for (target, delta) in moves {
            let (source, pose) = (target.entity, target.after(&delta));
            let entity = if copies { EntityUuid::random() } else { source };
            let own = target.commands(entity, &pose, self.has_transform(target));
            if copies || !own.is_empty() {
                pairs.push((source, entity));
                poses.push((source, pose));
            }
            commands.extend(own);
        }
        // Copies that have not left their originals would lie unseen inside them.
        if commands.is_empty() {
            return;
        }
        let (sources, entities): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        let verb = if copies { "Duplicate" } else { verb };
        if copies {
            commands.insert(0, Command::DuplicateTreeAs { pairs });
        }
        let label = format!("{verb} {}", self.describe(&sources));
        let Some(ticket) = self.send(self.stage_place(), label, &commands, Then::Nothing) else {
            return;
        };
        let (unsaved, poses) = (&mut self.stage.unsaved, poses.into_iter());
        if copies {
            (unsaved.copies).extend(poses.map(|(source, pose)| (ticket, source, pose)));
            self.select_on_answer(ticket, entities);
        } else {
            (unsaved.moved).extend(poses.map(|(entity, pose)| (entity, (ticket, pose))));
            // An axis that is typed next must build on this, not on the saved pose.
            self.inspector.expect(ticket, commands);
            self.sheet_is_stale = true;
        }
        self.stage.poses_are_stale = true;
    }

    /// Shows colleagues' drags, one's own unsaved moves and one's own drag. The last wins.
    pub(super) fn preview(&mut self) {
        let unsaved = self.stage.unsaved.moved.iter();
        let unsaved = unsaved.map(|(entity, it)| (*entity, it.1.clone()));
        let poses = (self.colleagues_poses(false).chain(unsaved)).chain(self.dragged_poses(false));
        let previews = poses.filter_map(|(entity, pose)| pose.preview(self.scene(), entity));
        let previews = previews.collect();
        self.link.preview(previews);

        let drag = self
            .own_drag()
            .filter(|it| it.targets.len() <= INSPECTED_LIVE && !it.copies);
        let commands = drag.into_iter().flat_map(|drag| {
            let delta = &drag.grip.delta;
            (drag.targets.iter()).flat_map(|it| it.commands(it.entity, &it.after(delta), true))
        });
        self.sheet_is_stale |= self.inspector.show_drag(commands.collect());
    }

    /// The copies that are being dragged or are not saved yet, each with its original.
    pub(super) fn copied_poses(&self) -> impl Iterator<Item = (EntityUuid, Pose)> {
        let unsaved = self.stage.unsaved.copies.iter();
        (self.dragged_poses(true))
            .chain(unsaved.map(|(_, source, pose)| (*source, pose.clone())))
            .chain(self.colleagues_poses(true))
    }

    fn dragged_poses(&self, copies: bool) -> impl Iterator<Item = (EntityUuid, Pose)> {
        let drag = self.own_drag().filter(|it| it.copies == copies).into_iter();
        drag.flat_map(|drag| {
            (drag.targets.iter()).map(|it| (it.entity, it.after(&drag.grip.delta)))
        })
    }

    /// Says why not, if the selection cannot be moved by a key.
    fn can_move(&mut self) -> bool {
        // The key is meant for what has just been made, not for what is still selected.
        let early = || "What you have just made cannot be moved until it is saved".to_owned();
        let early = self.awaits_selection().then(early);
        if let Some(obstacle) = early.or_else(|| self.stage.chosen.obstacle.clone()) {
            self.tell(self.stage_place(), Level::Warning, &obstacle);
            self.last_edit_was_unsent = true;
            return false;
        }
        self.stage.gesture.is_none()
    }

    pub(super) fn drop_to_surface(&mut self) {
        if !self.can_move() {
            return;
        }
        let falls = self.scene().falls(&self.stage.chosen.roots);
        if falls.is_empty() {
            let text = "There is nothing under the selection to drop it on";
            return self.show_notice(self.stage_place(), Level::Info, text);
        }
        let fall = |(entity, by)| {
            let delta = DragDelta {
                translation: [0.0, by, 0.0],
                ..DragDelta::default()
            };
            Some((self.target(entity)?, delta))
        };
        let falls: Vec<_> = falls.into_iter().filter_map(fall).collect();
        self.save_moves("Drop", falls.iter().map(|it| (&it.0, it.1)), false);
    }

    pub(super) fn nudge(&mut self, way: Way) {
        let (true, Some(gizmo)) = (self.can_move(), self.gizmo()) else {
            return;
        };
        let (camera, steps) = (self.stage.camera(self.stage.view), self.stage.options.steps);
        let [x, y, z] = DVec3::AXES.map(|it| camera.orientation() * it);
        let [right, forward, up] = match camera.projection().is_flat() {
            true => [x, y, z],
            false => [x, DVec3::Y.cross(x), DVec3::Y],
        };
        let along = match (way, gizmo.tool) {
            (Way::Left | Way::Right, Tool::Rotate) => -up,
            (Way::Forward | Way::Back, Tool::Rotate) => -right,
            (Way::Up | Way::Down, Tool::Rotate) => -forward,
            (Way::Left | Way::Right, _) => right,
            (Way::Forward | Way::Back, _) => forward,
            (Way::Up | Way::Down, _) => up,
        };
        let step = match way {
            Way::Right | Way::Forward | Way::Up => steps.of(gizmo.tool),
            Way::Left | Way::Back | Way::Down => -steps.of(gizmo.tool),
        };
        if let Some(delta) = gizmo.nudge(along, step, steps.of(Tool::Move)) {
            let targets = self.targets();
            self.save_moves(gizmo.verb(), targets.iter().map(|it| (it, delta)), false);
        }
    }
}
