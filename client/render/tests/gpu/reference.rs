//! What a surface should look like, worked out in f64 from the formulas of the glTF specification
//! and KHR_lights_punctual. It shares nothing with the shaders.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DVec3};
use jarvig_protocol::components::Material;
use jarvig_protocol::snapshot::{LightKind, RenderLight};

/// A point on a surface, as one eye sees it.
pub struct Spot<'a> {
    pub material: &'a Material,
    pub position: DVec3,
    pub normal: DVec3,
    pub to_eye: DVec3,
}

impl Spot<'_> {
    /// The BRDF, times the cosine of the light's angle.
    fn reflects(&self, to_light: DVec3) -> DVec3 {
        let (n_l, n_v) = (self.normal.dot(to_light), self.normal.dot(self.to_eye));
        if n_l <= 0.0 {
            return DVec3::ZERO;
        }
        let halfway = (to_light + self.to_eye).normalize();
        let a2 = self.material.roughness.max(0.045).powi(4);
        let distribution =
            a2 / (PI * (self.normal.dot(halfway).powi(2) * (a2 - 1.0) + 1.0).powi(2));
        let smith = |cos: f64| cos + (a2 + (1.0 - a2) * cos * cos).sqrt();
        let specular = DVec3::splat(distribution / (smith(n_l) * smith(n_v)));

        let color = DVec3::from_slice(&self.material.base_color);
        let grazing = (1.0 - self.to_eye.dot(halfway)).powi(5);
        let dielectric = (color / PI).lerp(specular, 0.04 + 0.96 * grazing);
        let metal = specular * color.lerp(DVec3::ONE, grazing);
        dielectric.lerp(metal, self.material.metallic) * n_l
    }

    pub fn lit_by(&self, light: &RenderLight, pose: &DAffine3) -> DVec3 {
        let color = DVec3::from(light.color) * light.intensity;
        let shine = pose.transform_vector3(DVec3::NEG_Z).normalize();
        let (to_light, distance) = (pose.translation - self.position).normalize_and_length();
        let falloff = |range: f64| {
            let fraction = if range > 0.0 { distance / range } else { 0.0 };
            (1.0 - fraction.powi(4)).clamp(0.0, 1.0) / (distance * distance)
        };
        match light.kind {
            LightKind::Directional => color * self.reflects(-shine),
            LightKind::Point { range } => color * falloff(range) * self.reflects(to_light),
            LightKind::Spot {
                range,
                inner_cone,
                outer_cone,
            } => {
                let (inner, outer) = (inner_cone.cos(), outer_cone.cos());
                let cone = ((shine.dot(-to_light) - outer) / (inner - outer)).clamp(0.0, 1.0);
                color * falloff(range) * cone * cone * self.reflects(to_light)
            }
        }
    }

    /// The integral over all directions, by brute force.
    pub fn surrounded_by(&self, radiance: impl Fn(DVec3) -> DVec3) -> DVec3 {
        const STEPS: u32 = 200;
        let sample = |i: u32| {
            let [u, v] = [i % STEPS, i / STEPS].map(|n| (f64::from(n) + 0.5) / f64::from(STEPS));
            let (y, (sin, cos)) = (2.0 * u - 1.0, (TAU * v).sin_cos());
            let radius = (1.0 - y * y).sqrt();
            let direction = DVec3::new(radius * cos, y, radius * sin);
            radiance(direction) * self.reflects(direction)
        };
        (0..STEPS * STEPS).map(sample).sum::<DVec3>() * (4.0 * PI / f64::from(STEPS * STEPS))
    }
}

pub const UPPER: [f64; 3] = [0.55, 0.68, 0.86];
pub const LOWER: [f64; 3] = [0.22, 0.16, 0.11];

/// The radiance of a sky from [`LOWER`] to [`UPPER`].
pub fn hemisphere(intensity: f64, direction: DVec3) -> DVec3 {
    DVec3::from(LOWER).lerp(UPPER.into(), 0.5 * direction.y + 0.5) * intensity
}
