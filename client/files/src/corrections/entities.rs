//! Correcting the world's entities and overrides.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use jarvig_link::{Link, LinkError};
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::prefab::{Instance, Prefab, Property};
use jarvig_protocol::{
    AssetUuid, Command, EntityDetails, EntityReport, EntityUuid, FieldId, TypeId,
};

use super::fields::{Changes, Tree};
use crate::Error;
use crate::users::{children, instances, read, trees};

/// The entities that show the meshes, and those whose poses depend on theirs.
#[derive(Default)]
struct Concerned {
    entities: BTreeMap<EntityUuid, EntityReport>,
    /// The roots and parts of the instances whose prefabs are corrected too.
    members: HashSet<EntityUuid>,
    overridden: HashSet<(EntityUuid, Property)>,
}

impl Tree for Concerned {
    fn entity(&self, uuid: EntityUuid) -> Option<&EntityDetails> {
        Some(&self.entities.get(&uuid)?.details)
    }

    fn stores(&self, entity: EntityUuid, component: TypeId, field: FieldId) -> bool {
        !self.members.contains(&entity)
            || Instance::owns(component) && self.entity(entity).is_some_and(|it| !it.is_part())
            || (self.overridden).contains(&(entity, Property::Field(component, field)))
    }
}

impl Concerned {
    fn read_members(&mut self, link: &mut Link, prefabs: &[AssetUuid]) -> Result<(), LinkError> {
        let roots = instances(link, prefabs, u32::MAX)?;
        let (is_root, mut is_inside) = (HashSet::from_iter(&roots), HashMap::default());
        for entity in trees(link, &roots)? {
            let instance = entity.instance().filter(|_| is_root.contains(&entity.uuid));
            if let Some(instance) = instance {
                let keys = instance.overrides.iter().map(|found| found.key);
                self.overridden.extend(keys.map(|key| match key.source {
                    Prefab::ROOT => (entity.uuid, key.property),
                    source => (instance.salt.part_of(source), key.property),
                }));
            }
            let is_member = instance.is_some()
                || entity.is_part() && is_inside.get(&entity.parent) == Some(&true);
            is_inside.insert(Some(entity.uuid), is_member);
            self.members.extend(is_member.then_some(entity.uuid));
        }
        Ok(())
    }
}

/// `users` show the changed meshes, and so do `prefabs`.
pub(super) fn correct(
    link: &mut Link,
    changes: &mut Changes<'_>,
    users: Vec<EntityReport>,
    prefabs: &[AssetUuid],
    warnings: &mut Vec<String>,
) -> Result<Vec<Command>, Error> {
    let (mut world, mut found) = (Concerned::default(), users);
    while !found.is_empty() {
        let mut parents = Vec::new();
        for entity in found {
            let (uuid, details) = (entity.details.uuid, &entity.details);
            let is_folder = details.component(Transform::TYPE).is_none();
            let holds_poses = is_folder || changes.unit(details).is_some();
            let is_new = world.entities.insert(uuid, entity).is_none();
            parents.extend((is_new && holds_poses).then_some(uuid));
        }
        let children = children(link, &parents)?;
        found = read(link, &children)?;
    }
    if !world.entities.is_empty() {
        world.read_members(link, prefabs)?;
    }

    let mut commands = Vec::new();
    for (&target, entity) in &world.entities {
        for (component, field, value) in changes.fields(&world, &entity.details) {
            let name = entity.label();
            let holder =
                (entity.locked_by.as_ref()).map(|holder| format!("{holder} has locked it"));
            let layer = entity.locked_layer.as_ref();
            match holder.or(layer.map(|layer| format!("its layer \"{layer}\" is locked"))) {
                None => commands.push(Command::SetProperty {
                    target,
                    component,
                    field,
                    value,
                }),
                Some(lock) if component == Transform::TYPE => {
                    return Err(Error::file(format_args!(
                        "\"{name}\" ({target}) needs a new pose to keep its size and place with \
                         the file's quantized mesh, and {lock}: unlock it, and \
                         import again"
                    )));
                }
                Some(_) => warnings.push(format!(
                    "\"{name}\" ({target}) is locked, so its materials stay in their old order, \
                     and its mesh's parts have moved"
                )),
            }
        }
    }
    Ok(commands)
}
