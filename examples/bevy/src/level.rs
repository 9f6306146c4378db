//! Loads the level, and turns its nodes' `extras` into components.

use std::collections::HashMap;

use bevy::gltf::{GltfExtras, GltfLoaderSettings};
use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;
use serde::Deserialize;

use crate::doors::{Door, Key};
use crate::enemies::{Enemy, Path};
use crate::player::Spawn;

/// The level's name in the assets folder.
#[derive(Resource)]
pub struct LevelFile(pub String);

/// A node's `extras`. Each of the world's own types is under its name, with every field.
#[derive(Deserialize)]
struct Extras {
    uuid: Option<String>,
    #[serde(rename = "Door")]
    door: Option<DoorFields>,
    #[serde(rename = "Enemy")]
    enemy: Option<EnemyFields>,
    #[serde(default)]
    jarvig: BuiltIn,
}

#[derive(Deserialize)]
struct DoorFields {
    key: Option<String>,
    locked: bool,
}

#[derive(Deserialize)]
struct EnemyFields {
    hp: i32,
    speed: f32,
    sight: f32,
    patrol: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct BuiltIn {
    spawn: Option<Spawn>,
    path: Option<Path>,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, load).add_observer(add_components);
}

fn load(mut commands: Commands, assets: Res<AssetServer>, file: Res<LevelFile>) {
    // Bevy would look through the level's first camera as well as the player's.
    let level = (assets.load_builder())
        .with_settings(|settings: &mut GltfLoaderSettings| settings.load_cameras = false)
        .load(GltfAssetLabel::Scene(0).from_asset(file.0.clone()));
    commands.spawn(WorldAssetRoot(level));
}

/// Runs each time the level has been spawned, so after every reload too.
fn add_components(
    _: On<WorldInstanceReady>,
    nodes: Query<(Entity, &Name, &GltfExtras)>,
    mut commands: Commands,
) {
    let mut by_uuid = HashMap::new();
    let mut parsed = Vec::new();
    for (entity, name, extras) in &nodes {
        match serde_json::from_str::<Extras>(&extras.value) {
            Ok(extras) => {
                by_uuid.extend(extras.uuid.clone().map(|uuid| (uuid, (entity, name))));
                parsed.push((entity, name, extras));
            }
            Err(error) => warn!("The game data of {name} is skipped: {error}"),
        }
    }

    for (entity, name, extras) in parsed {
        if let Some(DoorFields { key, locked }) = extras.door {
            let key = key.and_then(|uuid| {
                let &(key, key_name) = by_uuid.get(&uuid)?;
                info!("{name} opens with {key_name}");
                Some(commands.entity(key).insert(Key { uuid }).id())
            });
            commands.entity(entity).insert(Door { key, locked });
        }
        if let Some(fields) = extras.enemy {
            info!("{name} has {} hp", fields.hp);
            commands.entity(entity).insert(Enemy {
                hp: fields.hp,
                speed: fields.speed,
                sight: fields.sight,
                patrol: fields.patrol.and_then(|uuid| Some(by_uuid.get(&uuid)?.0)),
                waypoint: 0,
            });
        }
        if let Some(spawn) = extras.jarvig.spawn {
            commands.entity(entity).insert(spawn);
        }
        if let Some(path) = extras.jarvig.path {
            commands.entity(entity).insert(path);
        }
    }
}
