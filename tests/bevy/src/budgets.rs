//! What JARVIG's renderer decides by itself, and a Bevy program decides in systems of its own.

use bevy::camera::primitives::{Frustum, Sphere};
use bevy::prelude::*;

/// How many point lights have shadows at once.
const SHADOWED_LAMPS: usize = 32;

/// For each mesh, its levels of detail from the finest, each with the distance at which it starts.
#[derive(Resource)]
pub struct Levels(pub Vec<Vec<(f32, Handle<Mesh>)>>);

#[derive(Component)]
pub struct Prop {
    pub mesh: usize,
}

/// `VisibilityRange` would take an entity for each level of each prop: seven million in all.
pub fn choose_levels(
    levels: Res<Levels>,
    camera: Single<&Transform, With<Camera3d>>,
    mut props: Query<(&Prop, &Transform, &mut Mesh3d)>,
) {
    let eye = camera.translation;
    props.par_iter_mut().for_each(|(prop, pose, mut mesh)| {
        let distance = pose.translation.distance(eye);
        let level = levels.0[prop.mesh].iter().rfind(|it| it.0 <= distance);
        if let Some((_, handle)) = level.filter(|it| it.1 != mesh.0) {
            mesh.0 = handle.clone();
        }
    });
}

/// Gives shadows to the nearest point lights in view.
pub fn choose_lamps(
    camera: Single<(&Transform, &Frustum), With<Camera3d>>,
    mut lamps: Query<(&Transform, &mut PointLight)>,
) {
    let (eye, frustum) = *camera;
    let distance = |pose: &Transform, lamp: &PointLight| {
        let reach = Sphere {
            center: pose.translation.into(),
            radius: lamp.range,
        };
        (frustum.intersects_sphere(&reach, false))
            .then(|| pose.translation.distance(eye.translation))
    };
    let mut distances: Vec<_> = lamps.iter().filter_map(|it| distance(it.0, it.1)).collect();
    distances.sort_by(f32::total_cmp);
    let cutoff = distances.get(SHADOWED_LAMPS).copied().unwrap_or(f32::MAX);
    for (pose, mut lamp) in &mut lamps {
        let shadows = distance(pose, &lamp).is_some_and(|it| it < cutoff);
        if lamp.shadow_maps_enabled != shadows {
            lamp.shadow_maps_enabled = shadows;
        }
    }
}
