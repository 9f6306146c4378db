//! The records that hold components, and what each is extracted as.

use jarvig_protocol::components::{
    Described, DirectionalLight, Environment, PointLight, Spawn, SphereReflectionProbe, SpotLight,
    Transform,
};
use jarvig_protocol::snapshot::{
    FrameMove, FrameRecord, LightKind, LightRecord, ProbeRecord, Removal, SpawnRecord,
};
use jarvig_protocol::wire::UpdateWriter;
use jarvig_protocol::{ComponentData, EntityUuid, FrameId, LightId, ProbeId, SlotId, digest};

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
        let words = digest::pose_words(digest::uuid_words(Some(self.entity)), &self.local);
        digest::wide_words(Transform::TYPE.0.into(), words)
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

#[derive(Clone)]
pub(crate) struct Start {
    pub entity: EntityUuid,
    pub frame: FrameId,
}

impl Record for Start {
    type Id = LocalId;
    type Streamed = SpawnRecord;

    fn extract(&self, _: LocalId) -> Option<SpawnRecord> {
        let Self { entity, frame } = *self;
        Some(SpawnRecord { entity, frame })
    }

    fn authored(&self) -> u128 {
        authored(self.entity, &Spawn {}.to_data())
    }

    fn write_removal(old: &SpawnRecord, out: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {
        out.push(&Removal::Spawn(old.entity));
    }
}
