//! Keeping material overrides on their primitives, when a new version of a mesh has those in
//! another order.

use jarvig_interchange::PreviousImport;
use jarvig_protocol::components::{Described, MeshRenderer};
use jarvig_protocol::{Command, EntityDetails, EntityReport};

use super::parts::Parts;
use super::users::component;

/// The commands that move the overrides of these entities as the primitives have moved.
pub(super) fn follow(
    earlier: &PreviousImport,
    users: &[EntityReport],
    parts: &Parts,
    warnings: &mut Vec<String>,
) -> Vec<Command> {
    let mut users = Vec::from_iter(users);
    users.sort_unstable_by_key(|user| user.details.uuid);

    let mut commands = Vec::new();
    for entity in users {
        let renderer: MeshRenderer = component(entity).unwrap_or_default();
        let EntityDetails { uuid, name, .. } = &entity.details;
        let is_own = !parts.follows_file(*uuid, MeshRenderer::TYPE, MeshRenderer::MATERIALS);
        let Some(moved) = earlier.moved_materials(&renderer).filter(|_| is_own) else {
            continue;
        };
        if entity.locked_by.is_some() {
            warnings.push(format!(
                "\"{name}\" ({uuid}) is locked, so its materials stay in their old order, and its mesh's parts have moved"
            ));
            continue;
        }
        commands.push(Command::SetProperty {
            target: *uuid,
            component: MeshRenderer::TYPE,
            field: MeshRenderer::MATERIALS,
            value: moved.into(),
        });
    }
    commands
}
