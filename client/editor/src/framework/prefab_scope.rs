//! Which instance of a prefab the user is inside or is editing, and what that does to clicks and
//! requests.

use jarvig_protocol::{Command, EntityUuid};

use super::context::Context;
use super::world::PickMode;
use crate::hierarchy::reparent;

impl Context {
    /// The root of the instance whose parts clicks select: the one being edited, or else the one
    /// that has the part which was selected last.
    pub fn entered_instance(&self) -> Option<EntityUuid> {
        let selected = || self.scene().root_of_part(self.selection.primary()?);
        self.world.edited_instance.or_else(selected)
    }

    /// What a click on an entity in a view means: its whole instance, unless the user is inside
    /// that. While a prefab is being edited, the rest of the world is out of reach.
    pub fn click_target(&self, entity: EntityUuid) -> Option<EntityUuid> {
        let scene = self.scene();
        if let Some(edited) = self.world.edited_instance
            && !scene.lineage(entity).any(|above| above == edited)
        {
            return None;
        }
        let root = scene.root_of_part(entity);
        let closed = root.filter(|root| self.entered_instance() != Some(*root));
        Some(closed.unwrap_or(entity))
    }

    /// Selects the [targets](Self::click_target) of what a marquee has taken, but for those in
    /// locked layers.
    pub fn pick_targets(&mut self, entities: Vec<EntityUuid>, mode: PickMode) {
        let targets = entities
            .into_iter()
            .filter_map(|entity| self.click_target(entity));
        let targets = targets.filter(|target| self.world.locked_layer(*target).is_none());
        self.pick(targets.collect(), mode);
    }
}

/// The request that does these commands to the prefab of an instance. What they would add to World
/// goes under its root, and so into the prefab.
pub fn as_prefab_edit(root: EntityUuid, commands: &[Command]) -> Vec<Command> {
    let is_left_alone =
        |command: &Command| command.stands_alone() || matches!(command, Command::EditPrefab { .. });
    if commands.iter().any(is_left_alone) {
        return commands.to_vec();
    }
    let mut edit = vec![Command::EditPrefab { target: root }];
    for mut command in commands.iter().cloned() {
        let made = match &mut command {
            Command::CreateEntity {
                uuid, parent: None, ..
            }
            | Command::PlacePrefab {
                uuid, parent: None, ..
            } => Some(*uuid.get_or_insert_with(EntityUuid::random)),
            _ => None,
        };
        edit.push(command);
        // A move in the hierarchy keeps the pose in the world, which is what the command gave.
        edit.extend(made.map(|made| reparent(made, Some(root), None)));
    }
    edit
}
