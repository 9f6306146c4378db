//! Draws the scene that `tests/benches/renderer` wrote into a folder, along the same flight, and
//! prints the mean time of a frame in seconds. It leaves the first frame there as `picture.png`.
//!
//! Usage: `jarvig-bevy FOLDER [levels] [occlusion] [gpu-culling] [no-lamp-shadows]`

mod budgets;
mod scene;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bevy::log::{Level, LogPlugin};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::render_resource::PollType;
use bevy::render::renderer::RenderDevice;
use bevy::render::view::screenshot::{Screenshot, save_to_disk};
use bevy::window::ExitCondition;

use self::scene::{Description, Pose};

/// Frames that are not timed, in which assets arrive and pipelines compile.
const WARM_UP: usize = 12;
/// A slow flight is cut short after about this long.
const LONGEST: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, Default)]
struct Way {
    /// Swaps each mesh for the level of detail that JARVIG would draw.
    levels: bool,
    /// Bevy's two-phase occlusion culling, with the depth prepass that it needs.
    occlusion: bool,
    /// Leaves frustum culling to the GPU alone.
    gpu_culling: bool,
    no_lamp_shadows: bool,
}

fn main() -> Result<()> {
    let mut words = std::env::args().skip(1);
    let (folder, mut way) = (words.next().context("name a folder")?, Way::default());
    for word in words {
        match word.as_str() {
            "levels" => way.levels = true,
            "occlusion" => way.occlusion = true,
            "gpu-culling" => way.gpu_culling = true,
            "no-lamp-shadows" => way.no_lamp_shadows = true,
            _ => bail!("\"{word}\" is no way to draw"),
        }
    }
    let description = Description::read(Path::new(&folder))?;
    let flight = &description.cameras;
    let first = *flight.first().context("the flight is empty")?;

    let mut app = app(way);
    let (camera, target) = description.spawn(app.world_mut(), way);
    let fly = |app: &mut App, poses: &[Pose]| {
        let start = Instant::now();
        for pose in poses {
            app.world_mut().entity_mut(camera).insert(pose.transform());
            app.update();
        }
        // Bevy renders one frame while it updates the next, and the GPU trails both.
        let device = app.world().resource::<RenderDevice>();
        device.poll(PollType::wait_indefinitely())?;
        ensure!(app.should_exit().is_none(), "Bevy gave up");
        Ok(start.elapsed() / poses.len() as u32)
    };
    fly(&mut app, &[first; WARM_UP])?;

    let picture = Path::new(&folder).join("picture.png");
    std::fs::remove_file(&picture).ok();
    let mut screenshot = app.world_mut().spawn(Screenshot::image(target));
    screenshot.observe(save_to_disk(picture.clone()));
    while !picture.exists() {
        fly(&mut app, &[first])?;
    }

    let estimate = fly(&mut app, &[first; 4])?;
    let frames = (LONGEST.div_duration_f64(estimate) as usize).max(10);
    let mean = fly(&mut app, &flight[..frames.min(flight.len())])?;
    println!("{}", mean.as_secs_f64());
    Ok(())
}

fn app(way: Way) -> App {
    let mut app = App::new();
    let plugins = DefaultPlugins
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        .set(RenderPlugin {
            synchronous_pipeline_compilation: true,
            ..default()
        })
        .set(LogPlugin {
            level: Level::WARN,
            ..default()
        });
    app.add_plugins(plugins);
    if way.levels {
        app.add_systems(Update, budgets::choose_levels);
    }
    if !way.no_lamp_shadows {
        app.add_systems(Update, budgets::choose_lamps);
    }
    app.finish();
    app.cleanup();
    app
}
