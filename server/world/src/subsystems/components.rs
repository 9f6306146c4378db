//! The tables for all components that have none of their own. They hold values as the registry
//! describes them, so a new type needs no code here.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::sync::Arc;

use jarvig_protocol::components::registry;
use jarvig_protocol::prefab::Salt;
use jarvig_protocol::snapshot::{ComponentRecord, Removal};
use jarvig_protocol::{
    AssetUuid, ComponentData, ComponentId, ComponentList, EntityUuid, FieldId, FieldKind, FrameId,
    PropertyValue, SlotId, TypeId, digest,
};

use crate::edit::EditError;
use crate::table::{Record, Table, TableSavepoint};

pub(crate) const LISTS: usize = ComponentList::ALL.len();

#[derive(Clone)]
pub(crate) struct Component {
    list: ComponentList,
    pub entity: EntityUuid,
    frame: FrameId,
    /// Without the fields that are unset, so that a new field changes no world's hash.
    pub data: Arc<ComponentData>,
    pub recaptures: u32,
}

impl Record for Component {
    type Id = ComponentId;
    type Streamed = ComponentRecord;

    fn extract(&self, id: ComponentId) -> Option<ComponentRecord> {
        Some(ComponentRecord {
            list: self.list,
            id,
            entity: self.entity,
            frame: self.frame,
            data: ComponentData::clone(&self.data),
            recaptures: self.recaptures,
        })
    }

    fn authored(&self) -> u128 {
        let ComponentData { type_id, fields } = &*self.data;
        digest::hash128(type_id.0.into(), &(self.entity, fields))
    }

    fn removal(old: &ComponentRecord) -> impl digest::Streamed {
        Removal::Component(old.list, old.id)
    }
}

/// Each asset that a component names, with the entity and the field that do.
/// A custom component also names its type's asset, under a field that no custom type has.
#[derive(Default, PartialEq)]
struct AssetUses(BTreeSet<(AssetUuid, EntityUuid, TypeId, FieldId)>);

impl AssetUses {
    fn of(component: &Component) -> impl Iterator<Item = (AssetUuid, EntityUuid, TypeId, FieldId)> {
        component.data.fields.iter().flat_map(|(field, value)| {
            let named = |asset| (asset, component.entity, component.data.type_id, *field);
            value.named_assets().map(named)
        })
    }

    fn of_type(component: &Component) -> Option<(AssetUuid, EntityUuid, TypeId, FieldId)> {
        let id = component.data.type_id;
        (id.is_custom()).then(|| (id.asset(), component.entity, id, FieldId(0)))
    }

    fn follow(&mut self, old: Option<&Component>, new: Option<&Component>) {
        let [old_type, new_type] = [old, new].map(|component| Self::of_type(component?));
        let is_other = old_type != new_type;
        for named in (old.into_iter().flat_map(Self::of)).chain(old_type.filter(|_| is_other)) {
            self.0.remove(&named);
        }
        (self.0).extend((new.into_iter().flat_map(Self::of)).chain(new_type.filter(|_| is_other)));
    }
}

/// The root and salt of each instance, by its prefab and slot. With this an edit of a prefab finds
/// the parts without reading the roots, and in about the order in which they lie in memory.
#[derive(Default, PartialEq)]
struct Instances(BTreeMap<(AssetUuid, u32), (EntityUuid, Salt)>);

/// An instance's prefab, root and salt.
type InstanceEntry = Option<(AssetUuid, (EntityUuid, Salt))>;

impl Instances {
    fn entry(component: Option<&Component>) -> InstanceEntry {
        let instance = component?.data.instance()?;
        Some((instance.prefab, (component?.entity, instance.salt)))
    }

    fn follow(&mut self, slot: u32, old: InstanceEntry, new: InstanceEntry) {
        if let Some((prefab, _)) = old {
            self.0.remove(&(prefab, slot));
        }
        if let Some((prefab, instance)) = new {
            self.0.insert((prefab, slot), instance);
        }
    }
}

/// The tables are written through these methods alone, which keep the indexes.
#[derive(Default)]
pub(crate) struct Components {
    /// One for each [`ComponentList`].
    pub tables: [Table<Component>; LISTS],
    uses: AssetUses,
    instances: Instances,
}

impl Components {
    pub fn table(&self, list: ComponentList) -> &Table<Component> {
        &self.tables[list as usize]
    }

    /// Replaces the component in `slot`, or with none adds one, and returns its slot.
    pub fn put(
        &mut self,
        (list, slot): (ComponentList, Option<u32>),
        (entity, frame): (EntityUuid, FrameId),
        data: &ComponentData,
    ) -> Result<u32, EditError> {
        let table = &mut self.tables[list as usize];
        let is_doubled = list == ComponentList::Settings && slot.is_none() && table.len() > 0;
        let data = stored_form(data)
            .filter(|_| !is_doubled)
            .ok_or(EditError::Component(entity, data.type_id))?;
        let old = slot.and_then(|slot| Some(table.at(slot)?.1));
        let new = Component {
            list,
            entity,
            frame,
            data: data.into(),
            recaptures: old.map_or(0, |old| old.recaptures),
        };
        self.uses.follow(old, Some(&new));
        let [was, is] = [old, Some(&new)].map(Instances::entry);
        let slot = table.put(slot, new).ok_or(EditError::Dangling)?.slot();
        self.instances.follow(slot, was, is);
        Ok(slot)
    }

    pub fn recapture(&mut self, slot: u32, times: u32) -> Option<()> {
        self.tables[ComponentList::Probes as usize].update(slot, |probe| {
            probe.recaptures = probe.recaptures.wrapping_add(times);
        })
    }

    pub fn remove(&mut self, list: ComponentList, slot: u32) -> Option<()> {
        let table = &mut self.tables[list as usize];
        let old = Some(table.at(slot)?.1);
        self.uses.follow(old, None);
        self.instances.follow(slot, Instances::entry(old), None);
        table.remove(slot)
    }

    pub fn roll_back(&mut self, savepoints: [TableSavepoint; LISTS]) {
        for (table, savepoint) in self.tables.iter_mut().zip(savepoints) {
            table.roll_back(savepoint, |slot, undone, old| {
                self.uses.follow(undone, old);
                let [was, is] = [undone, old].map(Instances::entry);
                self.instances.follow(slot, was, is);
            });
        }
    }

    /// An entity whose component names an asset, and the field that does.
    pub fn user_of(&self, asset: AssetUuid) -> Option<(EntityUuid, (TypeId, FieldId))> {
        self.users_of(asset).next()
    }

    /// All of them. For a custom type's asset, those are the entities that have the type.
    pub fn users_of(
        &self,
        asset: AssetUuid,
    ) -> impl Iterator<Item = (EntityUuid, (TypeId, FieldId))> {
        let uses = self
            .uses
            .0
            .range((asset, EntityUuid::MIN, TypeId(0), FieldId(0))..);
        let own = uses.take_while(move |(named, ..)| *named == asset);
        own.map(|&(_, entity, component, field)| (entity, (component, field)))
    }

    /// The root and the salt of each of a prefab's instances.
    pub fn instances_of(&self, prefab: AssetUuid) -> impl Iterator<Item = (EntityUuid, Salt)> {
        let own = self.instances.0.range((prefab, 0)..=(prefab, u32::MAX));
        own.map(|(_, instance)| *instance)
    }

    /// The assets that the components refer to. `None` if a recount disagrees with an index.
    pub fn audited_uses(&self) -> Option<impl Iterator<Item = AssetUuid>> {
        let (mut listed, mut instances) = (AssetUses::default(), Instances::default());
        for (id, record) in self.tables.iter().flat_map(|table| table.iter()) {
            listed.follow(None, Some(record));
            instances.follow(id.slot(), None, Instances::entry(Some(record)));
        }
        let agrees = listed == self.uses && instances == self.instances;
        agrees.then(|| listed.0.into_iter().map(|(asset, ..)| asset))
    }
}

/// `None` if its type lacks a field, or has it with another sort of value. Ranges are for commands
/// to check, since a journal must replay under any later ones.
/// A custom type may change later in the same step, so its values are for the transaction to check.
fn stored_form(data: &ComponentData) -> Option<ComponentData> {
    if data.type_id.is_custom()
        || data
            .instance()
            .is_some_and(|instance| instance.overrides.is_empty())
    {
        let mut data = data.clone();
        data.normalize();
        return Some(data);
    }
    let info = registry().get(data.type_id)?;
    let fits = data.fields.iter().all(|(id, value)| {
        (info.field(*id)).is_some_and(|field| match (&field.kind, value) {
            // The default of these is null.
            (FieldKind::OptionalAsset(_), PropertyValue::Asset(_))
            | (FieldKind::Entity, PropertyValue::Entity(_)) => true,
            _ => discriminant(&field.default) == discriminant(value),
        })
    });
    let mut data = fits.then(|| data.clone())?;
    data.normalize();
    Some(data)
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroU32;

    use jarvig_protocol::builtin::{CUBE, GRID, SPHERE};
    use jarvig_protocol::components::{Described, MeshRenderer};

    use super::*;

    #[test]
    fn an_asset_is_in_use_for_as_long_as_a_component_names_it() {
        let (mut components, list) = (Components::default(), ComponentList::Data);
        let owner = (EntityUuid::random(), FrameId::new(0, NonZeroU32::MIN));
        let naming = |mesh| {
            MeshRenderer {
                mesh,
                ..MeshRenderer::default()
            }
            .to_data()
        };
        let slot = components
            .put((list, None), owner, &naming(SPHERE))
            .unwrap();
        let user = Some((owner.0, (MeshRenderer::TYPE, MeshRenderer::MESH)));
        assert_eq!(
            [CUBE, SPHERE, GRID].map(|asset| components.user_of(asset)),
            [None, user, None]
        );

        let savepoints = components.tables.each_ref().map(Table::savepoint);
        components
            .put((list, Some(slot)), owner, &naming(GRID))
            .unwrap();
        assert_eq!(
            [SPHERE, GRID].map(|asset| components.user_of(asset)),
            [None, user]
        );
        components.remove(list, slot).unwrap();
        assert_eq!(components.user_of(GRID), None);
        components.roll_back(savepoints);
        assert_eq!(Vec::from_iter(components.audited_uses().unwrap()), [SPHERE]);
    }
}
