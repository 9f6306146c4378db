//! Which entities follow a model's file by themselves, as the parts of its prefab's instances.

use foldhash::{HashMap, HashSet};
use jarvig_link::{Link, LinkError};
use jarvig_protocol::prefab::Property;
use jarvig_protocol::{AssetUuid, EntityUuid, FieldId, TypeId};

use super::users::{instances, trees};

#[derive(Default)]
pub(super) struct Parts {
    uuids: HashSet<EntityUuid>,
    overridden: HashSet<(EntityUuid, Property)>,
}

impl Parts {
    /// Of every instance of these prefabs.
    pub fn read(link: &mut Link, prefabs: &[AssetUuid]) -> Result<Self, LinkError> {
        let roots = instances(link, prefabs, u32::MAX)?;
        let (mut parts, mut is_inside) = (Self::default(), HashMap::default());
        for entity in trees(link, &roots)? {
            let instance = (entity.instance()).filter(|found| prefabs.contains(&found.prefab));
            if let Some(instance) = instance {
                let keys = instance.overrides.iter().map(|found| found.key);
                let keys = keys.map(|key| (instance.salt.part_of(key.source), key.property));
                parts.overridden.extend(keys);
            }
            let is_part = entity.is_part() && is_inside.get(&entity.parent) == Some(&true);
            is_inside.insert(Some(entity.uuid), is_part || instance.is_some());
            parts.uuids.extend(is_part.then_some(entity.uuid));
        }
        Ok(parts)
    }

    /// Whether the field comes from the prefab, so that setting it would make an override.
    pub fn follows_file(&self, entity: EntityUuid, component: TypeId, field: FieldId) -> bool {
        let property = Property::Field(component, field);
        self.uuids.contains(&entity) && !self.overridden.contains(&(entity, property))
    }
}
