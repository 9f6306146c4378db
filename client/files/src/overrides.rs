//! Keeping material overrides on their primitives, when a new version of a mesh has those in
//! another order.

use jarvig_interchange::PreviousImport;
use jarvig_link::Link;
use jarvig_protocol::components::{Described, MeshRenderer};
use jarvig_protocol::{Command, EntityDetails};

use super::Error;
use super::users::{component, showing};

/// The commands that move the overrides as the primitives have moved.
pub(super) fn follow(
    link: &mut Link,
    earlier: &PreviousImport,
    warnings: &mut Vec<String>,
) -> Result<Vec<Command>, Error> {
    let moved = &earlier.moved_primitives;
    let mut users = showing(link, &Vec::from_iter(moved.keys().copied()))?;
    users.sort_unstable_by_key(|user| user.details.uuid);

    let mut commands = Vec::new();
    for entity in users {
        let renderer = component::<MeshRenderer>(&entity).filter(|it| !it.materials.is_empty());
        let Some((moves, materials)) =
            renderer.and_then(|it| Some((moved.get(&it.mesh)?, it.materials)))
        else {
            continue;
        };
        let EntityDetails { uuid, name, .. } = entity.details;
        if entity.locked_by.is_some() {
            warnings.push(format!(
                "\"{name}\" ({uuid}) is locked, so its materials stay in their old order, and its mesh's parts have moved"
            ));
            continue;
        }
        let moved = moves.iter().map(|was| *materials.get((*was)?)?);
        commands.push(Command::SetProperty {
            target: uuid,
            component: MeshRenderer::TYPE,
            field: MeshRenderer::MATERIALS,
            value: moved.collect::<Vec<_>>().into(),
        });
    }
    Ok(commands)
}
