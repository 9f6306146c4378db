//! The benchmark's scene, with Bevy's nearest match for each of JARVIG's features.

use std::f32::consts::{FRAC_PI_3, PI};
use std::path::Path;

use anyhow::Result;
use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoCpuCulling;
use bevy::camera::{Exposure, Hdr, RenderTarget, ShadowLodOrigin};
use bevy::core_pipeline::prepass::DepthPrepass;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::{
    CascadeShadowConfigBuilder, DirectionalLightShadowMap, EnvironmentMapLight, GlobalAmbientLight,
    LightProbe, PointLightShadowMap,
};
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::post_process::bloom::Bloom;
use bevy::prelude::*;
use bevy::render::occlusion_culling::OcclusionCulling;
use bevy::render::render_resource::TextureFormat;
use serde::Deserialize;

use crate::Way;
use crate::budgets::{Levels, Prop};

/// How many pixels a level of detail may stray from its mesh.
const TOLERANCE: f32 = 0.5;

/// A position and a rotation.
#[derive(Clone, Copy, Deserialize)]
pub struct Pose([f32; 3], [f32; 4]);

impl Pose {
    pub fn transform(self) -> Transform {
        Transform::from_translation(self.0.into()).with_rotation(Quat::from_array(self.1))
    }
}

#[derive(Deserialize)]
struct Shape {
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    /// The error and the indices of each, from the finest.
    levels: Vec<(f32, Vec<u32>)>,
}

#[derive(Deserialize)]
struct Light {
    pose: Pose,
    /// In candela, or for a sun in lux.
    intensity: f32,
    /// A sun has none.
    range: Option<f32>,
}

#[derive(Deserialize)]
pub struct Description {
    size: [u32; 2],
    meshes: Vec<Shape>,
    lights: Vec<Light>,
    /// Each with its radius.
    probes: Vec<(Pose, f32)>,
    /// The radiance straight up and straight down.
    sky: [[f32; 3]; 2],
    pub cameras: Vec<Pose>,
    /// Each with its mesh.
    #[serde(skip)]
    props: Vec<(usize, Pose)>,
}

impl Description {
    pub fn read(folder: &Path) -> Result<Self> {
        Ok(Self {
            props: serde_json::from_slice(&std::fs::read(folder.join("props.json"))?)?,
            ..serde_json::from_slice(&std::fs::read(folder.join("scene.json"))?)?
        })
    }

    /// Returns the camera and the image that it draws into.
    pub fn spawn(&self, world: &mut World, way: Way) -> (Entity, Handle<Image>) {
        self.spawn_props(world, way);
        self.spawn_lights(world);

        let ([width, height], format) = (self.size, TextureFormat::Rgba8UnormSrgb);
        let target = world.add_asset(Image::new_target_texture(width, height, format, None));
        let sky = self.sky_light(world);
        let mut camera = world.spawn((
            Camera3d::default(),
            RenderTarget::from(target.clone()),
            Projection::Perspective(PerspectiveProjection {
                fov: FRAC_PI_3,
                near: 0.1,
                far: 1e5,
                ..default()
            }),
            ShadowLodOrigin,
            Msaa::Sample4,
            Hdr,
            // This makes the factor 1.
            Exposure {
                ev100: -1.2f32.log2(),
            },
            Tonemapping::AcesFitted,
            Bloom::default(),
            sky,
        ));
        if way.occlusion {
            camera.insert((DepthPrepass, OcclusionCulling));
        }
        if way.gpu_culling {
            camera.insert(NoCpuCulling);
        }
        (camera.id(), target)
    }

    /// They stand directly in the world, which spares Bevy the hierarchy.
    fn spawn_props(&self, world: &mut World, way: Way) {
        let pixels_per_radian = self.size[1] as f32 / 2.0 / (FRAC_PI_3 / 2.0).tan();
        let mut levels = Vec::new();
        for shape in &self.meshes {
            let wanted = if way.levels { shape.levels.len() } else { 1 };
            let level = |(error, indices): &(f32, Vec<u32>)| {
                let indices = Indices::U16(indices.iter().map(|&it| it as u16).collect());
                let mesh = Mesh::new(
                    PrimitiveTopology::TriangleList,
                    RenderAssetUsages::default(),
                )
                .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, shape.positions.clone())
                .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, shape.normals.clone())
                .with_inserted_indices(indices);
                (error * pixels_per_radian / TOLERANCE, world.add_asset(mesh))
            };
            levels.push(shape.levels[..wanted].iter().map(level).collect::<Vec<_>>());
        }
        let material: Handle<StandardMaterial> = world.add_asset(StandardMaterial::default());
        let props = self.props.iter().map(|&(mesh, pose)| {
            (
                Prop { mesh },
                Mesh3d(levels[mesh][0].1.clone()),
                MeshMaterial3d(material.clone()),
                pose.transform(),
            )
        });
        match way.gpu_culling {
            true => drop(world.spawn_batch(props.map(|it| (it, NoCpuCulling)))),
            false => drop(world.spawn_batch(props)),
        }
        world.insert_resource(Levels(levels));
    }

    fn spawn_lights(&self, world: &mut World) {
        world.insert_resource(DirectionalLightShadowMap { size: 2048 });
        world.insert_resource(PointLightShadowMap { size: 512 });
        world.insert_resource(GlobalAmbientLight::NONE);
        world.insert_resource(ClearColor(self.sky_color(0.5)));
        for light in &self.lights {
            let mut entity = world.spawn(light.pose.transform());
            match light.range {
                Some(range) => entity.insert(PointLight {
                    intensity: light.intensity * 4.0 * PI,
                    range,
                    ..default()
                }),
                None => entity.insert((
                    DirectionalLight {
                        illuminance: light.intensity,
                        shadow_maps_enabled: true,
                        ..default()
                    },
                    CascadeShadowConfigBuilder {
                        num_cascades: 4,
                        first_cascade_far_bound: 5.0,
                        maximum_distance: 280.0,
                        ..default()
                    }
                    .build(),
                )),
            };
        }
        // Bevy's probes are baked beforehand, so each gets a cube of the sky.
        for &(pose, radius) in &self.probes {
            let (cube, falloff) = (self.sky_light(world), Vec3::ONE);
            let bounds = pose.transform().with_scale(Vec3::splat(2.0 * radius));
            world.spawn((LightProbe { falloff }, cube, bounds));
        }
    }

    /// From 0 straight down to 1 straight up.
    fn sky_color(&self, height: f32) -> Color {
        let [upper, lower] = self.sky.map(Vec3::from);
        LinearRgba::from_vec3(lower.lerp(upper, height)).into()
    }

    fn sky_light(&self, world: &mut World) -> EnvironmentMapLight {
        let [top, middle, bottom] = [1.0, 0.5, 0.0].map(|it| self.sky_color(it));
        let mut images = world.resource_mut::<Assets<Image>>();
        EnvironmentMapLight::hemispherical_gradient(&mut images, top, middle, bottom)
    }
}
