//! How much of an even surrounding light a surface reflects, by view angle and roughness.

use std::sync::LazyLock;

use glam::Vec3;
use half::f16;

use crate::Gpu;
use crate::gpu::HDR_FORMAT;
use crate::gpu::resources::TextureShape;

const SIDE: u32 = 24;
const SAMPLES: u32 = 128;
const GOLDEN_ANGLE: f32 = 2.399_963_2;

/// The cosine of the view angle runs from 0 to 1 across the table, and roughness down it.
pub(super) fn upload(gpu: &Gpu) -> wgpu::TextureView {
    static TABLE: LazyLock<Vec<[f16; 4]>> = LazyLock::new(|| {
        let fraction = |step: u32| step as f32 / (SIDE - 1) as f32;
        let texel = |i| integrate(fraction(i % SIDE).max(0.01), fraction(i / SIDE));
        let texels = (0..SIDE * SIDE).map(texel);
        (texels.map(|shares| shares.extend(0.0).to_array().map(f16::from_f32))).collect()
    });
    let shape = TextureShape::flat([SIDE; 2], HDR_FORMAT);
    gpu.upload("reflectance", shape, &TABLE)
}

/// The specular share is `f0 * x + y`, and `z` is the share that is left for the diffuse.
fn integrate(n_v: f32, roughness: f32) -> Vec3 {
    let to_eye = Vec3::new((1.0 - n_v * n_v).sqrt(), 0.0, n_v);
    let alpha = (roughness * roughness).max(1e-3);
    let stretch = Vec3::new(alpha, alpha, 1.0);
    let stretched_eye = (to_eye * stretch).normalize();
    let grazing = |halfway: Vec3| (1.0 - to_eye.dot(halfway)).powi(5);
    let masking = |cos: f32| (alpha * alpha * (1.0 - cos * cos) + cos * cos).sqrt();

    let mut sum = Vec3::ZERO;
    for i in 0..SAMPLES {
        let share = (i as f32 + 0.5) / SAMPLES as f32;
        let (sin, cos) = (i as f32 * GOLDEN_ANGLE).sin_cos();
        let at_height = |z: f32| {
            let radius = (1.0 - z * z).max(0.0).sqrt();
            Vec3::new(radius * cos, radius * sin, z)
        };

        // Dupuy and Benyoub's spherical cap gives just the facets that the eye sees.
        let on_cap = at_height(share * (1.0 + stretched_eye.z) - stretched_eye.z);
        let halfway = ((on_cap + stretched_eye) * stretch).normalize();
        let n_l = (-to_eye).reflect(halfway).z.max(0.0);
        let unshadowed = n_l * (n_v + masking(n_v)) / (n_l * masking(n_v) + n_v * masking(n_l));
        sum.x += unshadowed * (1.0 - grazing(halfway));
        sum.y += unshadowed * grazing(halfway);

        let cosine_weighted = at_height(share.sqrt());
        sum.z += 0.96 * (1.0 - grazing((cosine_weighted + to_eye).normalize()));
    }
    let shares = sum / SAMPLES as f32;
    // At a grazing angle, glTF's dielectric would give back more light than it gets.
    shares.with_z(shares.z.min(1.0 - 0.04 * shares.x - shares.y))
}
