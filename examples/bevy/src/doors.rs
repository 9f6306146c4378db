//! Doors, which open for a player who has picked up their key.

use std::collections::HashSet;

use bevy::prelude::*;

use crate::player::Player;

const REACH: f32 = 2.0;

#[derive(Component)]
pub struct Door {
    pub key: Option<Entity>,
    pub locked: bool,
}

/// Whatever a door names as its key.
#[derive(Component)]
pub struct Key {
    pub uuid: String,
}

/// The keys that the player has, by uuid, since a reload makes new entities.
#[derive(Resource, Default)]
struct Inventory(HashSet<String>);

pub fn plugin(app: &mut App) {
    app.init_resource::<Inventory>()
        .add_systems(Update, (pick_up_keys, open_doors).chain());
}

fn pick_up_keys(
    player: Single<&Transform, With<Player>>,
    mut keys: Query<(&Key, &Name, &GlobalTransform, &mut Visibility)>,
    mut inventory: ResMut<Inventory>,
) {
    for (key, name, place, mut visibility) in &mut keys {
        let is_near = player.translation.distance(place.translation()) < REACH;
        if is_near && inventory.0.insert(key.uuid.clone()) {
            info!("Picked up {name}");
        }
        if inventory.0.contains(&key.uuid) {
            visibility.set_if_neq(Visibility::Hidden);
        }
    }
}

fn open_doors(
    player: Single<&Transform, With<Player>>,
    mut doors: Query<(&Door, &Name, &GlobalTransform, &mut Visibility)>,
    keys: Query<&Key>,
    inventory: Res<Inventory>,
) {
    for (door, name, place, mut visibility) in &mut doors {
        let key = door.key.and_then(|key| keys.get(key).ok());
        let may_pass = !door.locked || key.is_some_and(|key| inventory.0.contains(&key.uuid));
        let is_near = player.translation.distance(place.translation()) < REACH;
        if may_pass && is_near && visibility.set_if_neq(Visibility::Hidden) {
            info!("Opened {name}");
        }
    }
}
