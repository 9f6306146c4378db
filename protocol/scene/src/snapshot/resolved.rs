//! Lights, probes and materials as the renderer takes them. A snapshot works these out from the
//! records that it is sent, and passes over fields and types that only a newer server knows.

use jarvig_schema::components::{
    Described, DirectionalLight, Material, PointLight, SphereReflectionProbe, SpotLight,
};
use jarvig_schema::{AssetUuid, EntityUuid, FrameId, LightId, MaterialInstanceId, ProbeId, SlotId};

use super::records::{ComponentRecord, MaterialRecord};

/// An enabled light. It shines along its frame's −Z; the frame's scale does not affect it.
#[derive(Clone, Debug, PartialEq)]
pub struct RenderLight {
    /// Its id.
    pub id: LightId,
    /// The entity that owns it.
    pub entity: EntityUuid,
    /// The frame that positions it.
    pub frame: FrameId,
    /// Its shape.
    pub kind: LightKind,
    /// Linear colour.
    pub color: [f64; 3],
    /// Lux for a directional light, else candela.
    pub intensity: f64,
    /// Whether meshes block it.
    pub cast_shadows: bool,
}

/// The shape of a light, as in KHR_lights_punctual.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// Parallel rays.
    Directional,
    /// Rays from a point.
    Point {
        /// In metres; 0 is unlimited.
        range: f64,
    },
    /// Rays from a point, within a cone.
    Spot {
        /// In metres; 0 is unlimited.
        range: f64,
        /// The half-angle of full brightness, in radians.
        inner_cone: f64,
        /// The half-angle where the light ends, in radians.
        outer_cone: f64,
    },
}

/// A reflection probe. A disabled one stays in the snapshot, so that it keeps its cube.
#[derive(Clone, Debug, PartialEq)]
pub struct RenderProbe {
    /// Its id.
    pub id: ProbeId,
    /// The entity that owns it.
    pub entity: EntityUuid,
    /// The frame that positions it.
    pub frame: FrameId,
    /// Its authored fields.
    pub settings: SphereReflectionProbe,
    /// Changes when someone asks for a new capture.
    pub recaptures: u32,
}

/// A material.
#[derive(Clone, Debug, PartialEq)]
pub struct RenderMaterial {
    /// Its id.
    pub id: MaterialInstanceId,
    /// Its persistent id.
    pub asset: AssetUuid,
    /// Its name.
    pub name: String,
    /// Its fields.
    pub material: Material,
}

impl RenderLight {
    /// `None` if it is switched off.
    pub(super) fn of(record: &ComponentRecord) -> Option<Self> {
        macro_rules! read {
            ($type:ty, |$light:pat_param| $kind:expr) => {{
                let light = <$type>::from_known_fields(&record.data.fields);
                let $light = &light;
                light.enabled.then_some(Self {
                    id: record.id.cast(),
                    entity: record.entity,
                    frame: record.frame,
                    kind: $kind,
                    color: light.color,
                    intensity: light.intensity,
                    cast_shadows: light.cast_shadows,
                })
            }};
        }
        match record.data.type_id {
            DirectionalLight::TYPE => read!(DirectionalLight, |_| LightKind::Directional),
            PointLight::TYPE => read!(PointLight, |point| LightKind::Point { range: point.range }),
            SpotLight::TYPE => read!(SpotLight, |spot| LightKind::Spot {
                range: spot.range,
                inner_cone: spot.inner_cone,
                outer_cone: spot.outer_cone,
            }),
            _ => None,
        }
    }
}

impl RenderProbe {
    pub(super) fn of(record: &ComponentRecord) -> Option<Self> {
        (record.data.type_id == SphereReflectionProbe::TYPE).then(|| Self {
            id: record.id.cast(),
            entity: record.entity,
            frame: record.frame,
            settings: SphereReflectionProbe::from_known_fields(&record.data.fields),
            recaptures: record.recaptures,
        })
    }
}

impl From<MaterialRecord> for RenderMaterial {
    fn from(data: MaterialRecord) -> Self {
        Self {
            id: data.id,
            asset: data.asset,
            name: data.name,
            material: Material::from_known_fields(&data.fields),
        }
    }
}
