//! Plays a level that JARVIG has exported, and reloads it whenever the file is written again.
//!
//! Usage: `jarvig-bevy-game LEVEL.glb`

mod doors;
mod enemies;
mod level;
mod player;

use std::path::{Path, absolute};

use bevy::prelude::*;

fn main() -> AppExit {
    let file = std::env::args_os().nth(1).and_then(|it| absolute(it).ok());
    let file = file.filter(|file| file.is_file());
    let Some((folder, name)) = file.as_deref().and_then(split) else {
        eprintln!("usage: jarvig-bevy-game LEVEL.glb");
        return AppExit::from_code(2);
    };
    let assets = AssetPlugin {
        file_path: folder,
        ..default()
    };
    App::new()
        .add_plugins(DefaultPlugins.set(assets))
        .insert_resource(level::LevelFile(name))
        .add_plugins((level::plugin, player::plugin))
        .add_plugins((doors::plugin, enemies::plugin))
        .run()
}

fn split(file: &Path) -> Option<(String, String)> {
    let (folder, name) = (file.parent()?.to_str()?, file.file_name()?.to_str()?);
    Some((folder.into(), name.into()))
}
