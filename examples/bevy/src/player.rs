//! The player, who walks on and against whatever is visible.

use bevy::camera::Exposure;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::picking::mesh_picking::ray_cast::RayCastVisibility;
use bevy::prelude::*;
use serde::Deserialize;

const EYE_HEIGHT: f32 = 1.6;
const STEP_HEIGHT: f32 = 0.5;
const RADIUS: f32 = 0.3;
const WALK_SPEED: f32 = 4.0;
const FALL_SPEED: f32 = 6.0;
const TURN_SPEED: f32 = 2.0;

/// Its transform is at its feet.
#[derive(Component)]
pub struct Player;

/// Puts the player at the level's Spawn, once there is one.
#[derive(Component)]
pub struct Respawning;

#[derive(Component, Deserialize)]
pub struct Spawn {}

pub fn plugin(app: &mut App) {
    let ambient = GlobalAmbientLight {
        brightness: 0.4,
        ..default()
    };
    app.insert_resource(ambient)
        .insert_resource(ClearColor(Color::srgb(0.45, 0.65, 0.9)))
        .add_systems(Startup, add_player)
        .add_systems(Update, (respawn, walk).chain());
}

fn add_player(mut commands: Commands) {
    let camera = (
        Camera3d::default(),
        // A level's sun has a few lux, and Bevy's default exposure expects thousands.
        Exposure { ev100: 0.0 },
        Tonemapping::AcesFitted,
        Msaa::Off,
        Transform::from_xyz(0.0, EYE_HEIGHT, 0.0),
    );
    let body = (Transform::default(), Visibility::default());
    commands.spawn((Player, Respawning, body, children![camera]));
}

fn respawn(
    mut player: Single<(Entity, &mut Transform), With<Respawning>>,
    spawns: Query<&GlobalTransform, With<Spawn>>,
    mut commands: Commands,
) {
    if let Some(spawn) = spawns.iter().next() {
        *player.1 = Transform::from_isometry(spawn.to_isometry());
        commands.entity(player.0).remove::<Respawning>();
    }
}

fn walk(
    mut player: Single<&mut Transform, With<Player>>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut meshes: MeshRayCast,
) {
    use KeyCode::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, KeyA, KeyD, KeyS, KeyW};
    let held = |codes: [KeyCode; 2]| f32::from(keys.any_pressed(codes));
    let turn = held([KeyA, ArrowLeft]) - held([KeyD, ArrowRight]);
    let forward = held([KeyW, ArrowUp]) - held([KeyS, ArrowDown]);
    player.rotate_y(turn * TURN_SPEED * time.delta_secs());

    let visible = MeshRayCastSettings::default().with_visibility(RayCastVisibility::Visible);
    let mut distance = |feet: Vec3, direction| {
        let ray = Ray3d::new(feet + Vec3::Y * STEP_HEIGHT, direction);
        let hits = meshes.cast_ray(ray, &visible);
        hits.first().map(|(_, hit)| hit.distance)
    };
    if let Ok(direction) = Dir3::new(player.forward() * forward) {
        let free = distance(player.translation, direction).unwrap_or(f32::INFINITY) - RADIUS;
        player.translation += direction * free.clamp(0.0, WALK_SPEED * time.delta_secs());
    }
    if let Some(ground) = distance(player.translation, Dir3::NEG_Y) {
        player.translation.y -= (ground - STEP_HEIGHT).min(FALL_SPEED * time.delta_secs());
    }
}
