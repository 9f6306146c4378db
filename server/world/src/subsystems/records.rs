//! The records that hold components, and what each is extracted as.

use std::sync::Arc;

use jarvig_protocol::block::BlockForm;
use jarvig_protocol::components::{
    Block, Described, DirectionalLight, Environment, MeshRenderer, PointLight,
    SphereReflectionProbe, SpotLight, Transform,
};
use jarvig_protocol::snapshot::{
    FrameMove, FrameRecord, InstanceRecord, LightKind, LightRecord, ProbeRecord, Removal,
};
use jarvig_protocol::wire::UpdateWriter;
use jarvig_protocol::{
    AssetUuid, ComponentData, EntityUuid, FieldId, FrameId, LightId, MaterialInstanceId, MeshId,
    ObjectId, ProbeId, SlotId, TypeId, builtin, digest,
};

use crate::table::{LocalId, Record};

/// Only fields that differ from their defaults count, so a new field changes no world's hash.
fn authored(entity: EntityUuid, data: &ComponentData) -> u128 {
    digest::wide(data.type_id.0.into(), &(entity, &data.fields))
}

#[derive(Clone)]
pub(crate) struct Frame {
    pub entity: EntityUuid,
    pub parent: Option<FrameId>,
    pub local: Transform,
}

impl Record for Frame {
    type Id = FrameId;
    type Streamed = FrameRecord;

    fn extract(&self, id: FrameId) -> Option<FrameRecord> {
        Some(FrameRecord {
            id,
            parent: self.parent,
            local: self.local.clone(),
        })
    }

    fn authored(&self) -> u128 {
        digest::wide(Transform::TYPE.0.into(), &(self.entity, &self.local))
    }

    fn write_removal(old: &FrameRecord, out: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {
        out.push(&Removal::Frame(old.id));
    }

    fn write_change(
        old: &FrameRecord,
        new: &FrameRecord,
        out: &mut UpdateWriter<impl FnMut(Vec<u8>)>,
    ) {
        let rest = |frame: &FrameRecord| (frame.parent, frame.local.rotation, frame.local.scale);
        if rest(old) == rest(new) {
            let slot = new.id.slot().to_le_bytes();
            out.push(&FrameMove {
                slot,
                position: new.local.position,
            });
        } else {
            out.push(new);
        }
    }
}

/// A material that replaces a mesh's own, by both of its names.
pub(crate) type Override = Option<(AssetUuid, MaterialInstanceId)>;

/// A MeshRenderer or a Block.
#[derive(Clone)]
pub(crate) struct Object {
    pub entity: EntityUuid,
    pub frame: FrameId,
    pub mesh: (AssetUuid, MeshId),
    /// Nearly always absent, so it is kept to the size of one pointer.
    pub overrides: Option<Arc<Vec<Override>>>,
    pub visible: bool,
    pub cast_shadows: bool,
    /// A block has the built-in cube for a mesh, and its material as the one override.
    pub block: Option<Arc<BlockForm>>,
}

impl Object {
    /// The mesh and the materials that it names, each with the field that does.
    pub fn assets(&self) -> impl Iterator<Item = (AssetUuid, (TypeId, FieldId))> {
        let field = match self.block {
            Some(_) => (Block::TYPE, Block::MATERIAL),
            None => (MeshRenderer::TYPE, MeshRenderer::MATERIALS),
        };
        let overrides = self.overrides.iter().flat_map(|list| list.iter().flatten());
        let mesh = (self.mesh.0, (MeshRenderer::TYPE, MeshRenderer::MESH));
        overrides.map(move |(uuid, _)| (*uuid, field)).chain([mesh])
    }

    fn overrides<T>(&self, name: impl Fn((AssetUuid, MaterialInstanceId)) -> T) -> Vec<Option<T>> {
        let overrides = self.overrides.as_ref().map_or(&[][..], |list| list);
        overrides.iter().map(|entry| entry.map(&name)).collect()
    }

    pub fn data(&self) -> ComponentData {
        if let Some(&BlockForm { shape, size }) = self.block.as_deref() {
            let material = self.assets().next().map_or(builtin::GRID, |(uuid, _)| uuid);
            return Block {
                shape,
                size,
                material,
            }
            .to_data();
        }
        let component = MeshRenderer {
            mesh: self.mesh.0,
            materials: self.overrides(|(uuid, _)| uuid),
            visible: self.visible,
            cast_shadows: self.cast_shadows,
        };
        component.to_data()
    }
}

impl Record for Object {
    type Id = ObjectId;
    type Streamed = InstanceRecord;

    fn extract(&self, object: ObjectId) -> Option<InstanceRecord> {
        self.visible.then(|| InstanceRecord {
            object,
            entity: self.entity,
            frame: self.frame,
            mesh: self.mesh.1,
            overrides: self.overrides(|(_, id)| id),
            block: self.block.as_deref().copied().map(Box::new),
            cast_shadows: self.cast_shadows,
        })
    }

    fn authored(&self) -> u128 {
        authored(self.entity, &self.data())
    }

    fn write_removal(old: &InstanceRecord, out: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {
        out.push(&Removal::Instance(old.object));
    }
}

#[derive(Clone)]
pub(crate) enum Emitter {
    Directional(DirectionalLight),
    Point(PointLight),
    Spot(SpotLight),
}

#[derive(Clone)]
pub(crate) struct Light {
    pub entity: EntityUuid,
    pub frame: FrameId,
    pub emitter: Emitter,
}

impl Light {
    pub fn data(&self) -> ComponentData {
        match &self.emitter {
            Emitter::Directional(light) => light.to_data(),
            Emitter::Point(light) => light.to_data(),
            Emitter::Spot(light) => light.to_data(),
        }
    }
}

impl Record for Light {
    type Id = LightId;
    type Streamed = LightRecord;

    fn extract(&self, id: LightId) -> Option<LightRecord> {
        let (entity, frame) = (self.entity, self.frame);
        let record = |kind, color, intensity, cast_shadows| LightRecord {
            id,
            entity,
            frame,
            kind,
            color,
            intensity,
            cast_shadows,
        };
        match self.emitter {
            Emitter::Directional(DirectionalLight {
                color,
                intensity,
                enabled,
                cast_shadows,
            }) => enabled.then(|| record(LightKind::Directional, color, intensity, cast_shadows)),
            Emitter::Point(PointLight {
                color,
                intensity,
                enabled,
                cast_shadows,
                range,
            }) => {
                enabled.then(|| record(LightKind::Point { range }, color, intensity, cast_shadows))
            }
            Emitter::Spot(ref spot) => spot.enabled.then(|| {
                let SpotLight {
                    range,
                    inner_cone,
                    outer_cone,
                    ..
                } = *spot;
                let kind = LightKind::Spot {
                    range,
                    inner_cone,
                    outer_cone,
                };
                record(kind, spot.color, spot.intensity, spot.cast_shadows)
            }),
        }
    }

    fn authored(&self) -> u128 {
        authored(self.entity, &self.data())
    }

    fn write_removal(old: &LightRecord, out: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {
        out.push(&Removal::Light(old.id));
    }
}

#[derive(Clone)]
pub(crate) struct Probe {
    pub entity: EntityUuid,
    pub frame: FrameId,
    pub settings: SphereReflectionProbe,
    pub recaptures: u32,
}

impl Record for Probe {
    type Id = ProbeId;
    type Streamed = ProbeRecord;

    fn extract(&self, id: ProbeId) -> Option<ProbeRecord> {
        let Self {
            entity,
            frame,
            settings,
            recaptures,
        } = self.clone();
        Some(ProbeRecord {
            id,
            entity,
            frame,
            settings,
            recaptures,
        })
    }

    fn authored(&self) -> u128 {
        authored(self.entity, &self.settings.to_data())
    }

    fn write_removal(old: &ProbeRecord, out: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {
        out.push(&Removal::Probe(old.id));
    }
}

#[derive(Clone)]
pub(crate) struct Sky {
    pub entity: EntityUuid,
    pub environment: Environment,
}

impl Record for Sky {
    type Id = LocalId;
    type Streamed = Environment;

    fn extract(&self, _: LocalId) -> Option<Environment> {
        Some(self.environment.clone())
    }

    fn authored(&self) -> u128 {
        authored(self.entity, &self.environment.to_data())
    }

    /// A world always has one environment, so it can only have been replaced.
    fn write_removal(_: &Environment, _: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {}
}
