//! The lists in which components live. This is the one place that maps a component type to its list.

mod records;

use std::sync::Arc;

use jarvig_protocol::components::{
    Block, Described, DirectionalLight, Environment, MeshRenderer, PointLight,
    SphereReflectionProbe, SpotLight, Transform,
};
use jarvig_protocol::{ComponentData, EntityUuid, FrameId, SlotId, TypeId};

pub(crate) use self::records::{Emitter, Frame, Light, Object, Probe, Sky};
use crate::assets::Assets;
use crate::edit::EditError;
use crate::table::{Mark, Pages, Record, Table};

/// The lists, to read: the live ones or a view's.
#[derive(Clone, Copy)]
pub(crate) struct Lists<'a> {
    pub frames: &'a Pages<Frame>,
    pub objects: &'a Pages<Object>,
    pub lights: &'a Pages<Light>,
    pub probes: &'a Pages<Probe>,
    pub skies: &'a Pages<Sky>,
}

impl Lists<'_> {
    /// A component, and the entity that its record says owns it.
    pub fn read(self, component: TypeId, slot: u32) -> Option<(EntityUuid, ComponentData)> {
        match component {
            Transform::TYPE => self
                .frames
                .at(slot)
                .map(|(_, r)| (r.entity, r.local.to_data())),
            MeshRenderer::TYPE | Block::TYPE => {
                self.objects.at(slot).map(|(_, r)| (r.entity, r.data()))
            }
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
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Subsystems {
    pub frames: Table<Frame>,
    pub objects: Table<Object>,
    pub lights: Table<Light>,
    pub probes: Table<Probe>,
    pub skies: Table<Sky>,
}

impl Subsystems {
    pub fn lists(&self) -> Lists<'_> {
        Lists {
            frames: &self.frames,
            objects: &self.objects,
            lights: &self.lights,
            probes: &self.probes,
            skies: &self.skies,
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
            MeshRenderer::TYPE => put(
                &mut self.objects,
                slot,
                object(entity, frame, typed(entity, data)?, assets)?,
            ),
            Block::TYPE => {
                let block: Block = typed(entity, data)?;
                let cube = MeshRenderer {
                    materials: vec![Some(block.material)],
                    ..MeshRenderer::default()
                };
                let object = Object {
                    block: Some(Arc::new(block.form())),
                    ..object(entity, frame, cube, assets)?
                };
                put(&mut self.objects, slot, object)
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
            other => return Err(EditError::Component(entity, other)),
        }
        .ok_or(EditError::Dangling)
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
            _ => None,
        }
        .ok_or(EditError::Dangling)
    }

    pub fn marks(&self) -> [Mark; 5] {
        let Self {
            frames,
            objects,
            lights,
            probes,
            skies,
        } = self;
        [
            frames.mark(),
            objects.mark(),
            lights.mark(),
            probes.mark(),
            skies.mark(),
        ]
    }

    pub fn roll_back(&mut self, [frames, objects, lights, probes, skies]: [Mark; 5]) {
        self.frames.roll_back(frames, |_, _, _| {});
        self.objects.roll_back(objects, |_, _, _| {});
        self.lights.roll_back(lights, |_, _, _| {});
        self.probes.roll_back(probes, |_, _, _| {});
        self.skies.roll_back(skies, |_, _, _| {});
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

fn object(
    entity: EntityUuid,
    frame: FrameId,
    component: MeshRenderer,
    assets: &Assets,
) -> Result<Object, EditError> {
    let MeshRenderer {
        mesh,
        materials,
        visible,
        cast_shadows,
    } = component;
    let resolve = |uuid| Ok((uuid, assets.material(uuid)?));
    let overrides = materials
        .into_iter()
        .map(|entry| entry.map(resolve).transpose());
    let overrides: Vec<_> = overrides.collect::<Result<_, EditError>>()?;
    Ok(Object {
        entity,
        frame,
        mesh: (mesh, assets.mesh(mesh)?),
        overrides: (!overrides.is_empty()).then(|| Arc::new(overrides)),
        visible,
        cast_shadows,
        block: None,
    })
}
