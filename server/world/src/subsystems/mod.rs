//! The lists in which components live. This is the one place that maps a component type to its list.

mod objects;
mod records;
mod terrains;

use jarvig_protocol::components::{
    Block, Described, DirectionalLight, Environment, MeshRenderer, PointLight, Spawn,
    SphereReflectionProbe, SpotLight, Terrain, Transform,
};
use jarvig_protocol::{
    ComponentData, EntityUuid, FieldId, FieldInfo, FrameId, PropertyValue, SlotId, TypeId,
};

use self::objects::Look;
pub(crate) use self::objects::{Object, Objects};
pub(crate) use self::records::{Emitter, Frame, Light, Probe, Sky, Start};
pub(crate) use self::terrains::Land;
use crate::assets::Assets;
use crate::edit::EditError;
use crate::pages::Pages;
use crate::table::{Mark, Record, Table};

/// The lists, to read: the live ones or a view's.
#[derive(Clone, Copy)]
pub(crate) struct Lists<'a> {
    pub frames: &'a Pages<Frame>,
    pub objects: &'a Pages<Object>,
    pub lights: &'a Pages<Light>,
    pub probes: &'a Pages<Probe>,
    pub skies: &'a Pages<Sky>,
    pub terrains: &'a Pages<Land>,
    pub spawns: &'a Pages<Start>,
}

impl Lists<'_> {
    /// A component, and the entity that its record says owns it.
    pub fn read(self, component: TypeId, slot: u32) -> Option<(EntityUuid, ComponentData)> {
        match component {
            Transform::TYPE => self
                .frames
                .at(slot)
                .map(|(_, r)| (r.entity, r.local.to_data())),
            MeshRenderer::TYPE | Block::TYPE => self
                .objects
                .at(slot)
                .map(|(_, r)| (r.entity, r.look.data())),
            DirectionalLight::TYPE | PointLight::TYPE | SpotLight::TYPE => {
                self.lights.at(slot).map(|(_, r)| (r.entity, r.data()))
            }
            SphereReflectionProbe::TYPE => self
                .probes
                .at(slot)
                .map(|(_, r)| (r.entity, r.settings.to_data())),
            Environment::TYPE => self
                .skies
                .at(slot)
                .map(|(_, r)| (r.entity, r.environment.to_data())),
            Terrain::TYPE => (self.terrains.at(slot)).map(|(_, r)| (r.entity, r.terrain.to_data())),
            Spawn::TYPE => (self.spawns.at(slot)).map(|(_, r)| (r.entity, Spawn {}.to_data())),
            _ => None,
        }
    }

    /// One value of a component.
    pub fn field(self, component: TypeId, slot: u32, field: &FieldInfo) -> Option<PropertyValue> {
        match component {
            Transform::TYPE => self.frames.at(slot)?.1.local.get(field.id),
            _ => Some(
                field
                    .value_in(&self.read(component, slot)?.1.fields)
                    .clone(),
            ),
        }
    }
}

#[derive(Default)]
pub(crate) struct Subsystems {
    pub frames: Table<Frame>,
    pub objects: Objects,
    pub lights: Table<Light>,
    pub probes: Table<Probe>,
    pub skies: Table<Sky>,
    pub terrains: Table<Land>,
    pub spawns: Table<Start>,
}

impl Subsystems {
    pub fn lists(&self) -> Lists<'_> {
        Lists {
            frames: &self.frames,
            objects: &self.objects.table,
            lights: &self.lights,
            probes: &self.probes,
            skies: &self.skies,
            terrains: &self.terrains,
            spawns: &self.spawns,
        }
    }

    /// Stores a component in `slot`, or in a new record, and returns the slot.
    pub fn write(
        &mut self,
        (entity, frame): (EntityUuid, FrameId),
        slot: Option<u32>,
        data: &ComponentData,
        assets: &Assets,
    ) -> Result<u32, EditError> {
        let mut light = |emitter| {
            put(
                &mut self.lights,
                slot,
                Light {
                    entity,
                    frame,
                    emitter,
                },
            )
        };
        match data.type_id {
            Transform::TYPE => {
                let local = typed(entity, data)?;
                self.frames
                    .update(frame.slot(), |frame| frame.local = local)
                    .map(|()| frame.slot())
            }
            MeshRenderer::TYPE => {
                let look = Look::of_mesh(&typed(entity, data)?, assets)?;
                self.objects.put(slot, (entity, frame), look)
            }
            Block::TYPE => {
                let look = Look::of_block(&typed(entity, data)?, assets)?;
                self.objects.put(slot, (entity, frame), look)
            }
            DirectionalLight::TYPE => light(Emitter::Directional(typed(entity, data)?)),
            PointLight::TYPE => light(Emitter::Point(typed(entity, data)?)),
            SpotLight::TYPE => light(Emitter::Spot(typed(entity, data)?)),
            SphereReflectionProbe::TYPE => {
                let old = slot.and_then(|slot| self.probes.at(slot));
                let recaptures = old.map_or(0, |(_, probe)| probe.recaptures);
                let settings = typed(entity, data)?;
                put(
                    &mut self.probes,
                    slot,
                    Probe {
                        entity,
                        frame,
                        settings,
                        recaptures,
                    },
                )
            }
            Environment::TYPE if slot.is_some() || self.skies.len() == 0 => put(
                &mut self.skies,
                slot,
                Sky {
                    entity,
                    environment: typed(entity, data)?,
                },
            ),
            Terrain::TYPE => {
                return self.put_terrain(slot, (entity, frame), typed(entity, data)?, assets);
            }
            Spawn::TYPE => put(&mut self.spawns, slot, Start { entity, frame }),
            other => return Err(EditError::Component(entity, other)),
        }
        .ok_or(EditError::Dangling)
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
        let read = self.lists().read(component, slot);
        let (_, mut data) = read.ok_or(EditError::Dangling)?;
        data.fields.push((field, value.clone()));
        self.write(owner, Some(slot), &data, assets).map(drop)
    }

    /// Removes a component's record. A frame outlives its Transform, as the identity.
    pub fn remove(&mut self, component: TypeId, slot: u32) -> Result<(), EditError> {
        match component {
            Transform::TYPE => self
                .frames
                .update(slot, |frame| frame.local = Transform::default()),
            MeshRenderer::TYPE | Block::TYPE => self.objects.remove(slot),
            DirectionalLight::TYPE | PointLight::TYPE | SpotLight::TYPE => self.lights.remove(slot),
            SphereReflectionProbe::TYPE => self.probes.remove(slot),
            Environment::TYPE => self.skies.remove(slot),
            Terrain::TYPE => self.remove_terrain(slot),
            Spawn::TYPE => self.spawns.remove(slot),
            _ => None,
        }
        .ok_or(EditError::Dangling)
    }

    pub fn marks(&self) -> [Mark; 7] {
        let Self {
            frames,
            objects,
            lights,
            probes,
            skies,
            terrains,
            spawns,
        } = self;
        [
            frames.mark(),
            objects.table.mark(),
            lights.mark(),
            probes.mark(),
            skies.mark(),
            terrains.mark(),
            spawns.mark(),
        ]
    }

    pub fn roll_back(
        &mut self,
        [frames, objects, lights, probes, skies, terrains, spawns]: [Mark; 7],
    ) {
        self.frames.roll_back(frames, |_, _, _| {});
        self.objects.roll_back(objects);
        self.lights.roll_back(lights, |_, _, _| {});
        self.probes.roll_back(probes, |_, _, _| {});
        self.skies.roll_back(skies, |_, _, _| {});
        self.terrains.roll_back(terrains, |_, _, _| {});
        self.spawns.roll_back(spawns, |_, _, _| {});
    }
}

pub(crate) fn typed<T: Described>(
    entity: EntityUuid,
    data: &ComponentData,
) -> Result<T, EditError> {
    T::from_fields(&data.fields).ok_or(EditError::Component(entity, data.type_id))
}

fn put<T: Record>(table: &mut Table<T>, slot: Option<u32>, record: T) -> Option<u32> {
    table.put(slot, record).map(SlotId::slot)
}
