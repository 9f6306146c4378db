//! The lights and the sky.

use glam::{DAffine3, DVec3, Vec3};
use jarvig_protocol::EntityUuid;
use jarvig_protocol::snapshot::{LightKind, RenderLight, RenderSceneSnapshot};

use super::{SceneOverrides, digest};
use crate::position::Position;

/// How many directional lights cast shadows.
pub(crate) const MAX_SUNS: usize = 4;
/// The direction towards each, and its lux. Every face of an upright box gets its own shade.
const WORK_LIGHTS: [(DVec3, f32); 2] = [
    (DVec3::new(0.3, 0.8, 0.55), 2.0),
    (DVec3::new(-0.8, -0.25, -0.5), 0.5),
];

/// The part of space that a light or a probe reaches: a ball, or a cone cut from one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Volume {
    pub center: DVec3,
    /// Infinite if it has no limit.
    pub radius: f64,
    /// Opposite to the way that the cone opens.
    pub back: DVec3,
    /// The cosine of the cone's half-angle: −1 for a ball.
    pub cosine: f64,
}

impl Volume {
    pub fn ball(center: DVec3, radius: f64) -> Self {
        Self {
            center,
            radius,
            back: DVec3::Z,
            cosine: -1.0,
        }
    }

    /// How far it extends from its centre along a unit vector.
    pub fn extent(&self, direction: DVec3) -> f64 {
        if self.cosine <= -1.0 {
            return self.radius;
        }
        let along = -self.back.dot(direction);
        let sines = ((1.0 - along * along) * (1.0 - self.cosine * self.cosine)).max(0.0);
        match along * self.cosine + sines.sqrt() {
            _ if along >= self.cosine => self.radius,
            share if share > 0.0 => share * self.radius,
            _ => 0.0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Light {
    pub volume: Volume,
    pub color: Vec3,
    /// The cone's falloff is the square of `cosine * cone[0] + cone[1]`.
    pub cone: [f32; 2],
    pub directional: bool,
    pub casts_shadows: bool,
    /// A work light has none.
    entity: Option<EntityUuid>,
}

#[derive(Default)]
pub(crate) struct Lights {
    /// The directional lights that have cascades.
    pub suns: Vec<Light>,
    pub others: Vec<Light>,
    /// The sky's radiance straight up and straight down.
    pub sky: [Vec3; 2],
    pub(super) digest: u64,
}

impl Lights {
    pub(super) fn read(snapshot: &RenderSceneSnapshot) -> Self {
        let environment = snapshot.environment().filter(|sky| sky.enabled);
        let sky = environment.map_or([Vec3::ZERO; 2], |sky| {
            let radiance = |color| (DVec3::from(color) * sky.intensity.max(0.0)).as_vec3();
            [sky.upper_color, sky.lower_color].map(|color| radiance(color).max(Vec3::ZERO))
        });
        let lights = (snapshot.lights()).filter_map(|(record, world)| Light::of(record, world));
        let lights = Self::sorted(lights.collect(), sky);
        let digests = lights.suns.iter().chain(&lights.others).map(Light::digest);
        Self {
            digest: digest((digests.fold(0, u64::wrapping_add), bytemuck::bytes_of(&sky))),
            ..lights
        }
    }

    /// Those that a view has. They have no digest.
    pub(super) fn shown(&self, overrides: &SceneOverrides) -> Self {
        let mut lights = [&self.suns[..], &self.others].concat();
        let is_hidden = |entity| overrides.hidden.contains(&entity);
        lights.retain(|light| !light.entity.is_some_and(is_hidden));
        if overrides.work_light {
            lights.extend(WORK_LIGHTS.map(|(towards, lux)| Light {
                volume: Volume {
                    back: towards.normalize(),
                    ..Volume::ball(DVec3::ZERO, f64::INFINITY)
                },
                color: Vec3::splat(lux),
                cone: [0.0, 1.0],
                directional: true,
                casts_shadows: false,
                entity: None,
            }));
        }
        Self::sorted(lights, self.sky)
    }

    fn sorted(mut others: Vec<Light>, sky: [Vec3; 2]) -> Self {
        let is_sun = |light: &mut Light| light.directional && light.casts_shadows;
        let mut suns: Vec<_> = others.extract_if(.., is_sun).collect();
        suns.sort_by(|a, b| b.color.element_sum().total_cmp(&a.color.element_sum()));
        others.extend(suns.drain(MAX_SUNS.min(suns.len())..));
        Self {
            suns,
            others,
            sky,
            digest: 0,
        }
    }

    /// The brightest channel of the light that falls around a point, were nothing in its way. It
    /// is at least 1, the radiance of an unlit white.
    pub fn brightest_at(&self, point: DVec3) -> f32 {
        let arriving = |light: &Light| match light.directional {
            true => light.color,
            false => light.color / light.volume.center.distance_squared(point).max(1.0) as f32,
        };
        let colors = self.suns.iter().chain(&self.others).map(arriving);
        let finite = colors.chain(self.sky).filter(|color| color.is_finite());
        finite.fold(Vec3::ONE, Vec3::max).max_element()
    }
}

impl Light {
    /// `None` if the light is dark or its pose overflows.
    fn of(record: &RenderLight, world: &DAffine3) -> Option<Self> {
        let color = (DVec3::from(record.color) * record.intensity).as_vec3();
        let mut light = Self {
            volume: Volume::ball(DVec3::ZERO, f64::INFINITY),
            color: (color.is_finite() && color.max_element() > 0.0).then_some(color)?,
            cone: [0.0, 1.0],
            directional: record.kind == LightKind::Directional,
            casts_shadows: record.cast_shadows,
            entity: Some(record.entity),
        };
        if !matches!(record.kind, LightKind::Point { .. }) {
            light.volume.back = world.matrix3.z_axis.try_normalize()?;
        }
        if let LightKind::Point { range } | LightKind::Spot { range, .. } = record.kind {
            Position::of(world.translation)?;
            light.volume.center = world.translation;
            if range > 0.0 {
                light.volume.radius = range.max(1e-6);
            }
        }
        if let LightKind::Spot {
            inner_cone,
            outer_cone,
            ..
        } = record.kind
        {
            let cosine = Some(outer_cone.cos()).filter(|cosine| cosine.is_finite())?;
            let scale = (inner_cone.cos() - cosine).max(1e-3).recip();
            light.cone = [scale as f32, (-cosine * scale) as f32];
            light.volume.cosine = cosine;
        }
        Some(light)
    }

    fn digest(&self) -> u64 {
        let volume = &self.volume;
        let ball = volume.center.extend(volume.radius);
        let shape = [ball, volume.back.extend(volume.cosine)];
        let floats = [bytemuck::bytes_of(&shape), bytemuck::bytes_of(&self.color)];
        let cone = self.cone.map(f32::to_bits);
        digest((floats, cone, self.directional, self.casts_shadows))
    }
}
