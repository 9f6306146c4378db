//! Enemies, which walk their patrol until they see the player, and then give chase.

use bevy::prelude::*;
use serde::Deserialize;

use crate::player::{Player, Respawning};

const CATCH_RANGE: f32 = 0.8;
const STRIKE_RANGE: f32 = 3.0;
const STRIKE_DAMAGE: i32 = 10;

#[derive(Component)]
pub struct Enemy {
    pub hp: i32,
    pub speed: f32,
    pub sight: f32,
    /// An entity with a [`Path`].
    pub patrol: Option<Entity>,
    /// The point of that which it is walking to.
    pub waypoint: usize,
}

/// Its points are in its entity's frame.
#[derive(Component, Deserialize)]
pub struct Path {
    points: Vec<[f32; 3]>,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (advance, strike));
}

fn advance(
    player: Single<(Entity, &GlobalTransform), With<Player>>,
    mut enemies: Query<(&mut Enemy, &Name, &mut Transform, &GlobalTransform)>,
    paths: Query<(&Path, &GlobalTransform)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    let (player, prey) = (player.0, player.1.translation());
    for (mut enemy, name, mut transform, place) in &mut enemies {
        let (here, step) = (place.translation(), enemy.speed * time.delta_secs());
        if here.distance(prey) < CATCH_RANGE {
            info!("Caught by {name}");
            commands.entity(player).insert(Respawning);
        }
        let goal = if here.distance(prey) < enemy.sight {
            prey
        } else if let Some((path, frame)) = enemy.patrol.and_then(|path| paths.get(path).ok())
            && let Some(&point) = path.points.get(enemy.waypoint)
        {
            let point = frame.transform_point(point.into());
            if here.distance(point) <= step {
                enemy.waypoint = (enemy.waypoint + 1) % path.points.len();
            }
            point
        } else {
            continue;
        };
        // From the world's frame through its own into its parent's.
        let own = (place.affine().inverse()).transform_point3(here.move_towards(goal, step));
        transform.translation = transform.transform_point(own);
    }
}

fn strike(
    player: Single<&Transform, With<Player>>,
    mut enemies: Query<(Entity, &mut Enemy, &Name, &GlobalTransform)>,
    keys: Res<ButtonInput<KeyCode>>,
    mut commands: Commands,
) {
    if !keys.just_pressed(KeyCode::Space) {
        return;
    }
    for (entity, mut enemy, name, place) in &mut enemies {
        if player.translation.distance(place.translation()) < STRIKE_RANGE {
            enemy.hp -= STRIKE_DAMAGE;
            if enemy.hp <= 0 {
                info!("Defeated {name}");
                commands.entity(entity).despawn();
            }
        }
    }
}
