//! Keeping material overrides on their primitives, when a new version of a mesh has those in
//! another order.

use jarvig_interchange::Earlier;
use jarvig_link::{Link, LinkError};
use jarvig_protocol::components::{Described, MeshRenderer};
use jarvig_protocol::{AssetUuid, Class, Command, EntityDetails, EntityUuid, limits};

use super::Error;

/// Finds the entities that override a mesh's materials, without reading the whole world.
#[derive(Default)]
pub(super) struct Overrides {
    /// Those that are not visible, with their meshes. The replica lacks them, so they are read
    /// from the server, once for all files.
    unseen: Option<Vec<(EntityUuid, AssetUuid)>>,
}

impl Overrides {
    /// The commands that move the overrides as the primitives have moved.
    pub fn follow(
        &mut self,
        link: &mut Link,
        earlier: &Earlier,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Command>, Error> {
        let moved = &earlier.moved_primitives;
        if moved.is_empty() {
            return Ok(Vec::new());
        }
        let unseen = match &self.unseen {
            Some(unseen) => unseen,
            None => self.unseen.insert(unseen(link)?),
        };
        let scene = link.replica().snapshot();
        let seen = (scene.instances().map(|it| it.record))
            .filter(|it| it.draws_its_mesh() && !it.overrides.is_empty())
            .filter_map(|it| Some((it.entity, scene.mesh(it.mesh)?.asset)));
        let users = seen.chain(unseen.iter().copied());
        let users = users.filter(|(_, mesh)| moved.contains_key(mesh));
        let mut users: Vec<_> = users.map(|(entity, _)| entity).collect();
        users.sort_unstable();
        users.dedup();

        let mut commands = Vec::new();
        for (
            entity,
            MeshRenderer {
                mesh, materials, ..
            },
        ) in overriders(link, &users)?
        {
            let Some(moves) = moved.get(&mesh) else {
                continue;
            };
            let EntityDetails { uuid, name, .. } = entity;
            if link.replica().locked_by(uuid).is_some() {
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
}

fn unseen(link: &mut Link) -> Result<Vec<(EntityUuid, AssetUuid)>, Error> {
    let (replica, scene) = (link.replica(), link.replica().snapshot());
    // A block's class would hide that of a mesh on the same entity.
    let rows = (replica.rows()).filter(|row| matches!(row.class, Some(Class::Mesh | Class::Block)));
    let rows = rows.filter(|row| {
        let mut drawn = scene.instances_in(row.frame).map(|it| it.record);
        !drawn.any(|it| it.entity == row.uuid && it.draws_its_mesh())
    });
    let entities: Vec<_> = rows.map(|row| row.uuid).collect();
    let found = overriders(link, &entities)?.into_iter();
    Ok(found.map(|(entity, it)| (entity.uuid, it.mesh)).collect())
}

/// Those of the entities that exist and override materials, as they are now.
fn overriders(
    link: &mut Link,
    entities: &[EntityUuid],
) -> Result<Vec<(EntityDetails, MeshRenderer)>, Error> {
    let mut found = Vec::new();
    for page in entities.chunks(limits::INSPECTED_ENTITIES) {
        let mut page = page.to_vec();
        let read = loop {
            let (asked, result) = (page.len(), link.entities(page.clone()));
            page.retain(|it| link.replica().row(*it).is_some());
            match result {
                // One has been deleted, which the replica now knows.
                Err(LinkError::Refused(_)) if page.len() < asked => {}
                result => break result?,
            }
        };
        found.extend(read.into_iter().filter_map(|entity| {
            let renderer = MeshRenderer::from_fields(entity.component(MeshRenderer::TYPE)?)?;
            (!renderer.materials.is_empty()).then_some((entity, renderer))
        }));
    }
    Ok(found)
}
