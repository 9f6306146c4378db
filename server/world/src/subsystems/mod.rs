//! The tables in which components live. This is the one place that maps a type to its table.

mod components;
mod frames;
mod objects;
mod overrides;
mod terrains;

use jarvig_protocol::components::{
    Block, Described, MeshRenderer, Solid, Terrain, Transform, registry,
};
use jarvig_protocol::prefab::{INSTANCE, PART};
use jarvig_protocol::{
    AssetUuid, ComponentData, ComponentList, EntityUuid, FieldId, FrameId, PropertyValue, SlotId,
    TypeId,
};

pub(crate) use self::components::{Component, Components, LISTS};
pub(crate) use self::frames::Frame;
use self::objects::Appearance;
pub(crate) use self::objects::{Object, Objects};
pub(crate) use self::overrides::{OverrideEntry, OverrideTable};
pub(crate) use self::terrains::TerrainEntry;
use crate::assets::Assets;
use crate::edit::EditError;
use crate::pages::Pages;
use crate::table::{Table, TableSavepoint};

/// Where the components of a type are kept.
#[derive(Clone, Copy)]
enum Storage {
    Frames,
    Objects,
    Terrains,
    List(ComponentList),
    /// Nowhere: it is a flag of the entity.
    Part,
}

impl Storage {
    /// `None` if the type is not a component.
    #[inline]
    fn of(component: TypeId) -> Option<Self> {
        match component {
            Transform::TYPE => Some(Self::Frames),
            MeshRenderer::TYPE | Block::TYPE | Solid::TYPE => Some(Self::Objects),
            Terrain::TYPE => Some(Self::Terrains),
            PART => Some(Self::Part),
            INSTANCE => Some(Self::List(ComponentList::Data)),
            custom if custom.is_custom() => Some(Self::List(ComponentList::Data)),
            other => {
                let info = registry().get(other).filter(|info| info.is_component)?;
                ComponentList::of(info.class).map(Self::List)
            }
        }
    }
}

/// The tables, to read: the live ones or a view's.
#[derive(Clone, Copy)]
pub(crate) struct SubsystemTables<'a> {
    pub frames: &'a Pages<Frame>,
    pub objects: &'a Pages<Object>,
    pub terrains: &'a Pages<TerrainEntry>,
    pub components: [&'a Pages<Component>; LISTS],
}

impl SubsystemTables<'_> {
    /// A component, and the entity that its record says owns it.
    pub fn read(self, component: TypeId, slot: u32) -> Option<(EntityUuid, ComponentData)> {
        Some(match Storage::of(component)? {
            Storage::Frames => {
                let (_, frame) = self.frames.at(slot)?;
                (frame.entity, frame.local.to_data())
            }
            Storage::Objects => {
                let (_, object) = self.objects.at(slot)?;
                (object.entity, object.appearance.data())
            }
            Storage::Terrains => {
                let (_, entry) = self.terrains.at(slot)?;
                (entry.entity, entry.terrain.to_data())
            }
            Storage::List(list) => {
                let (_, record) = self.components[list as usize].at(slot)?;
                (record.entity, ComponentData::clone(&record.data))
            }
            Storage::Part => (EntityUuid::MIN, ComponentData::part()),
        })
    }

    /// One value of a component, or `unset` if that is not set.
    pub fn field(
        self,
        (component, slot): (TypeId, u32),
        field: FieldId,
        unset: &PropertyValue,
    ) -> Option<PropertyValue> {
        let pick = |data: &ComponentData| data.get(field).unwrap_or(unset).clone();
        match Storage::of(component)? {
            Storage::Frames => self.frames.at(slot)?.1.local.get(field),
            Storage::List(list) => Some(pick(&self.components[list as usize].at(slot)?.1.data)),
            Storage::Objects | Storage::Terrains | Storage::Part => {
                Some(pick(&self.read(component, slot)?.1))
            }
        }
    }

    /// The ids in a list of those of `members` that are kept there.
    pub fn ids_in<Id: SlotId>(
        self,
        list: ComponentList,
        members: impl Iterator<Item = (TypeId, u32)>,
    ) -> impl Iterator<Item = Id> {
        let is_listed = move |component| matches!(Storage::of(component), Some(Storage::List(found)) if found == list);
        let slots = members.filter(move |(component, _)| is_listed(*component));
        slots.filter_map(move |(_, slot)| Some(self.components[list as usize].at(slot)?.0.cast()))
    }
}

#[derive(Default)]
pub(crate) struct Subsystems {
    pub frames: Table<Frame>,
    pub objects: Objects,
    pub terrains: Table<TerrainEntry>,
    pub components: Components,
    pub overrides: OverrideTable,
}

#[derive(Clone, Copy)]
pub(crate) struct SubsystemsSavepoint {
    pub frames: TableSavepoint,
    objects: TableSavepoint,
    terrains: TableSavepoint,
    components: [TableSavepoint; LISTS],
    overrides: TableSavepoint,
}

impl Subsystems {
    pub fn tables(&self) -> SubsystemTables<'_> {
        SubsystemTables {
            frames: &self.frames,
            objects: &self.objects.table,
            terrains: &self.terrains,
            components: self.components.tables.each_ref().map(|table| &**table),
        }
    }

    /// Stores a component in `slot`, or in a new record, and returns the slot.
    pub fn write(
        &mut self,
        owner @ (entity, frame): (EntityUuid, FrameId),
        slot: Option<u32>,
        data: &ComponentData,
        assets: &Assets,
    ) -> Result<u32, EditError> {
        match Storage::of(data.type_id).ok_or(EditError::Component(entity, data.type_id))? {
            Storage::Frames => {
                let local = typed(entity, data)?;
                let updated = (self.frames).update(frame.slot(), |frame| frame.local = local);
                updated.map(|()| frame.slot()).ok_or(EditError::Dangling)
            }
            Storage::Objects => {
                let appearance = match data.type_id {
                    Block::TYPE => {
                        let block: Block = typed(entity, data)?;
                        Appearance::of_block(block.form(), block.material, assets)?
                    }
                    Solid::TYPE => {
                        let solid: Solid = typed(entity, data)?;
                        Appearance::of_block(solid.form(), solid.material, assets)?
                    }
                    _ => Appearance::of_mesh(&typed(entity, data)?, assets)?,
                };
                (self.objects.put(slot, owner, appearance)).ok_or(EditError::Dangling)
            }
            Storage::Terrains => self.put_terrain(slot, owner, typed(entity, data)?, assets),
            Storage::List(list) => self.components.put((list, slot), owner, data),
            Storage::Part => Ok(0),
        }
    }

    /// Changes one value of the component in `slot`.
    pub fn set_field(
        &mut self,
        owner: (EntityUuid, FrameId),
        (component, slot): (TypeId, u32),
        (field, value): (FieldId, &PropertyValue),
        assets: &Assets,
    ) -> Result<(), EditError> {
        if component == Transform::TYPE {
            let mut frame = self.frames.at(slot).ok_or(EditError::Dangling)?.1.clone();
            (frame.local.set(field, value)).ok_or(EditError::Component(owner.0, component))?;
            return (self.frames.update(slot, |old| *old = frame)).ok_or(EditError::Dangling);
        }
        let read = self.tables().read(component, slot);
        let (_, mut data) = read.ok_or(EditError::Dangling)?;
        data.fields.retain(|(id, _)| *id != field);
        data.fields.push((field, value.clone()));
        self.write(owner, Some(slot), &data, assets).map(drop)
    }

    /// Removes a component's record. A frame outlives its Transform, as the identity.
    pub fn remove(&mut self, component: TypeId, slot: u32) -> Result<(), EditError> {
        match Storage::of(component).ok_or(EditError::Dangling)? {
            Storage::Frames => {
                (self.frames).update(slot, |frame| frame.local = Transform::default())
            }
            Storage::Objects => self.objects.remove(slot),
            Storage::Terrains => self.remove_terrain(slot),
            Storage::List(list) => self.components.remove(list, slot),
            Storage::Part => Some(()),
        }
        .ok_or(EditError::Dangling)
    }

    /// An entity whose component names an asset, and the field that does.
    pub fn user_of(&self, asset: AssetUuid) -> Option<(EntityUuid, (TypeId, FieldId))> {
        (self.objects.user_of(asset))
            .or_else(|| self.components.user_of(asset))
            .or_else(|| {
                let (_, terrain) = self.painted_materials().find(|(own, _)| *own == asset)?;
                Some((terrain, (Terrain::TYPE, Terrain::LAYERS)))
            })
            .or_else(|| {
                Some((
                    self.overrides.users_of(asset).next()?.0,
                    (INSTANCE, FieldId(0)),
                ))
            })
    }

    pub fn savepoints(&self) -> SubsystemsSavepoint {
        SubsystemsSavepoint {
            frames: self.frames.savepoint(),
            objects: self.objects.table.savepoint(),
            terrains: self.terrains.savepoint(),
            components: self.components.tables.each_ref().map(Table::savepoint),
            overrides: self.overrides.table.savepoint(),
        }
    }

    pub fn roll_back(&mut self, savepoints: SubsystemsSavepoint) {
        self.frames.roll_back(savepoints.frames, |_, _, _| {});
        self.objects.roll_back(savepoints.objects);
        self.terrains.roll_back(savepoints.terrains, |_, _, _| {});
        self.components.roll_back(savepoints.components);
        self.overrides.roll_back(savepoints.overrides);
    }
}

pub(crate) fn typed<T: Described>(
    entity: EntityUuid,
    data: &ComponentData,
) -> Result<T, EditError> {
    T::from_fields(&data.fields).ok_or(EditError::Component(entity, data.type_id))
}
