//! Reading a world's instances of prefabs.

use std::cell::LazyCell;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::prefab::{
    Flat, INSTANCE, Instance, InstanceReport, Mapping, OverrideKey, OverrideReport, PART, Prefab,
    Property, Salt,
};
use jarvig_protocol::{
    AssetUuid, ComponentData, EntityDetails, EntityUuid, Fields, PropertyValue, Refusal, TypeId,
    limits,
};

use crate::edit::{Edit, EntityState};
use crate::history::{Aspect, component_differences};
use crate::registry::EntityHandle;
use crate::scene::SceneWorld;

/// An instance, with its prefab expanded.
#[derive(Clone)]
pub(crate) struct Placed {
    pub root: EntityUuid,
    pub handle: EntityHandle,
    pub prefab: AssetUuid,
    pub salt: Salt,
    pub flat: Arc<Flat>,
}

/// Whether an instance's root takes this from its prefab.
pub(crate) fn is_shared(aspect: Aspect) -> bool {
    matches!(aspect, Aspect::Component(id) | Aspect::Field(id, _) if !Instance::owns(id))
}

impl Placed {
    pub fn mapping(&self) -> Mapping<'_> {
        self.flat.mapping(self.root, self.salt)
    }

    /// An entity's source, whether or not the prefab has that.
    pub fn source_of(&self, entity: EntityUuid) -> EntityUuid {
        match entity == self.root {
            true => Prefab::ROOT,
            false => self.salt.source_of(entity),
        }
    }
}

/// The overrides that make a component as an entity has it out of the `inherited` one.
pub(crate) fn component_overrides(
    type_id: TypeId,
    inherited: Option<Fields>,
    now: &EntityState,
) -> Vec<(Property, PropertyValue)> {
    let (present, mut changed, mut found) = (now.component(type_id), Vec::new(), Vec::new());
    if present.is_some() != inherited.is_some() {
        found.push((Property::Component(type_id), present.is_some().into()));
    }
    let fields = inherited.unwrap_or_default();
    let base = ComponentData { type_id, fields };
    component_differences(type_id, Some(&base), present, &mut changed);
    for aspect in changed {
        if let Aspect::Field(id, field) = aspect {
            let value = now.field(id, field).cloned();
            found.extend(value.map(|value| (Property::Field(id, field), value)));
        }
    }
    found
}

/// The entities under an instance's root.
#[derive(Default)]
pub(crate) struct Members {
    /// In tree order.
    pub parts: Vec<EntityHandle>,
    /// Those children of the root and of the parts that are no parts.
    pub added: Vec<EntityHandle>,
}

impl SceneWorld {
    /// The instance that has this root, if one has.
    pub(crate) fn placed(&self, root: EntityUuid) -> Result<Option<Placed>, Refusal> {
        let handle = self.registry.resolve(root);
        let Some((handle, instance)) =
            handle.and_then(|handle| Some((handle, self.entity_ownership(handle)?.instance()?)))
        else {
            return Ok(None);
        };
        Ok(Some(Placed {
            root,
            handle,
            prefab: instance.prefab,
            salt: instance.salt,
            flat: self.assets.flatten(instance.prefab)?,
        }))
    }

    /// The instance that an entity is the root or a part of.
    pub(crate) fn instance_of(&self, entity: EntityUuid) -> Result<Option<Placed>, Refusal> {
        (self.root_of(entity)).map_or(Ok(None), |root| self.placed(root))
    }

    /// The root of the instance that an entity is the root or a part of.
    pub(crate) fn root_of(&self, entity: EntityUuid) -> Option<EntityUuid> {
        let mut lineage = self.registry.lineage(self.registry.resolve(entity));
        let (_, top) = lineage.find(|(_, record)| !record.members.is_part())?;
        top.members.get(INSTANCE).map(|_| top.uuid)
    }

    pub(crate) fn is_part(&self, entity: EntityUuid) -> bool {
        (self.registry.find(entity)).is_some_and(|(_, record)| record.members.is_part())
    }

    /// Those below a root, or below one part.
    pub(crate) fn members(&self, top: EntityHandle) -> Members {
        let mut members = Members::default();
        let mut pending: Vec<_> = self.registry.children(Some(top)).rev().collect();
        while let Some(handle) = pending.pop() {
            if (self.registry.table.get(handle)).is_some_and(|record| record.members.is_part()) {
                members.parts.push(handle);
                pending.extend(self.registry.children(Some(handle)).rev());
            } else {
                members.added.push(handle);
            }
        }
        members
    }

    /// The roots of a prefab's instances.
    pub fn instances(&self, prefab: AssetUuid) -> impl Iterator<Item = EntityUuid> {
        let users = self.subsystems.components.users_of(prefab);
        users.filter_map(|(entity, (component, _))| (component == INSTANCE).then_some(entity))
    }

    /// An entity as a read of content gives it, with a root's overrides.
    pub(crate) fn content_of(&self, handle: EntityHandle) -> Option<EntityDetails> {
        let mut details = self.entity_ownership(handle)?.state().into_details();
        let root = details.uuid;
        if let Some(instance) = details.instance_mut() {
            (instance.overrides).extend(self.subsystems.overrides.of(root, None).cloned());
        }
        Some(details)
    }

    /// How an entity belongs to an instance, if it does.
    pub fn instance_report(&self, entity: EntityUuid) -> Result<Option<InstanceReport>, Refusal> {
        let Some(placed) = self.instance_of(entity)? else {
            return Ok(None);
        };
        let (root, mapping, table) = (placed.root, placed.mapping(), &self.subsystems.overrides);
        let only = mapping.source(entity).filter(|_| entity != root);
        let overrides = table
            .of(root, only)
            .take(limits::LISTED_OVERRIDES)
            .map(|found| {
                let (OverrideKey { source, property }, mut value) =
                    (found.key, found.value.clone());
                value.redirect(&|source| mapping.entity(source));
                OverrideReport {
                    part: mapping.uuid(source),
                    name: placed
                        .flat
                        .node(source)
                        .map(|node| node.name.clone())
                        .unwrap_or_default(),
                    property,
                    value,
                    is_orphaned: placed
                        .flat
                        .is_orphaned(found, |key| table.get(root, key).is_some()),
                }
            });
        let added: Vec<_> = match only {
            Some(_) => self
                .children(entity)
                .filter(|child| !self.is_part(*child))
                .collect(),
            None => (self.members(placed.handle).added.into_iter())
                .filter_map(|child| self.registry.uuid(child))
                .collect(),
        };
        Ok(Some(InstanceReport {
            prefab: placed.prefab,
            root,
            overrides: overrides.collect(),
            added: added.into_iter().take(limits::LISTED_OVERRIDES).collect(),
        }))
    }

    /// Those of a step's edits that a lock or a drag forbids. Instances follow their prefabs
    /// whatever holds them. Call it straight after the step.
    pub fn guarded_edits<'a>(
        &'a self,
        edits: &'a [Edit],
    ) -> impl Iterator<Item = &'a Edit> + Clone {
        let changes_prefab = |edit: &Edit| {
            let Edit::ReplaceAsset { old, new } = edit else {
                return false;
            };
            old.as_prefab() != new.as_prefab()
        };
        let is_followed = self.assets.has_prefabs() && edits.iter().any(changes_prefab);
        let displaced =
            is_followed.then(|| Rc::new(LazyCell::new(|| self.displaced_by_parts(edits))));
        let is_displaced = move |entity| {
            let mut lineage = [entity].into_iter().chain(self.ancestors(entity));
            let displaced = displaced.as_ref().filter(|all| !all.is_empty());
            displaced.is_some_and(|all| lineage.any(|it| all.contains(&it)))
        };
        let follows = move |edit: &Edit| match (edit, edit.entity().zip(Aspect::of(edit))) {
            (Edit::InsertEntity(state) | Edit::RemoveEntity(state), _) => {
                state.component(PART).is_some()
            }
            (_, Some((_, Aspect::Component(PART)))) | (_, None) => false,
            (_, Some((entity, Aspect::Place | Aspect::Field(Transform::TYPE, _))))
                if is_displaced(entity) =>
            {
                true
            }
            (_, Some((entity, aspect))) => {
                self.name(entity).is_none() || self.follows_prefab(entity, aspect)
            }
        };
        edits
            .iter()
            .filter(move |edit| !(is_followed && follows(edit)))
    }

    /// The added children that have moved within their instance, as a part went or came back.
    fn displaced_by_parts(&self, edits: &[Edit]) -> HashSet<EntityUuid> {
        let part = |edit: &Edit| {
            let (Edit::InsertEntity(state) | Edit::RemoveEntity(state)) = edit else {
                return None;
            };
            state.component(PART).map(|_| state.uuid)
        };
        let parts = HashSet::from_iter(edits.iter().filter_map(part));
        let is_member = |uuid: &EntityUuid| parts.contains(uuid) || self.root_of(*uuid).is_some();
        let displaced = edits.iter().filter_map(|edit| {
            let Edit::Move { entity, old, new } = edit else {
                return None;
            };
            let parents = [old.parent?, new.parent?];
            (parents.iter().any(|it| parts.contains(it)) && parents.iter().all(is_member))
                .then_some(*entity)
        });
        displaced.collect()
    }

    /// Whether a prefab and overrides decide this about an entity.
    pub(crate) fn follows_prefab(&self, entity: EntityUuid, aspect: Aspect) -> bool {
        let Some((_, record)) = self.registry.find(entity) else {
            return false;
        };
        record.members.is_part() || is_shared(aspect) && record.members.get(INSTANCE).is_some()
    }

    /// Checks that each instance is its prefab with its overrides, and that nothing else is a part.
    pub(crate) fn audit_instances(&self) -> Result<(), String> {
        let (mut parts, mut overrides) = (0, 0);
        for (handle, record) in self
            .registry
            .table
            .iter()
            .filter(|(_, record)| record.members.get(INSTANCE).is_some())
        {
            let fault =
                |what: &dyn std::fmt::Display| format!("the instance {}: {what}", record.uuid);
            let placed = self
                .placed(record.uuid)
                .map_err(|refusal| fault(&refusal))?;
            let (placed, root) = placed
                .zip(self.content_of(handle))
                .ok_or_else(|| fault(&"it is no root"))?;
            let own: Vec<_> = self
                .subsystems
                .overrides
                .of(root.uuid, None)
                .cloned()
                .collect();
            let mut expected = placed.mapping().expand(&own);
            expected[0].take_own_from(&root);
            for (place, mut entity) in expected.into_iter().enumerate() {
                if place > 0 {
                    mark_as_part(&mut entity);
                }
                let found = self
                    .registry
                    .resolve(entity.uuid)
                    .and_then(|handle| self.content_of(handle));
                if found.as_ref() != Some(&entity) {
                    return Err(fault(&format_args!(
                        "it has {found:?} for {entity:?}, with the overrides {own:?}"
                    )));
                }
                parts += usize::from(place > 0);
            }
            overrides += own.len();
        }
        let marked = self
            .registry
            .table
            .iter()
            .filter(|(_, record)| record.members.is_part());
        match (marked.count(), self.subsystems.overrides.table.len()) == (parts, overrides) {
            true => Ok(()),
            false => Err("a part or an override belongs to no instance".into()),
        }
    }
}

/// Gives an expanded entity the mark of a part.
pub(crate) fn mark_as_part(entity: &mut EntityDetails) {
    let place = entity.components.partition_point(|it| it.type_id < PART);
    entity.components.insert(place, ComponentData::part());
}

impl From<Property> for Aspect {
    fn from(property: Property) -> Self {
        match property {
            Property::Removed => Self::Whole,
            Property::Parent => Self::Place,
            Property::Name => Self::Name,
            Property::Component(id) => Self::Component(id),
            Property::Field(id, field) => Self::Field(id, field),
        }
    }
}
