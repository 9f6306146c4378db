//! The same flight in Bevy, by the program in `tests/bevy`, set up in each of several ways.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::DAffine3;
use jarvig_protocol::snapshot::LightKind;
use jarvig_tests::report::{heading, table, time, verdict};
use serde_json::json;

use crate::rig::{Device, Rig};
use crate::scene::Scene;
use crate::{Options, levels};

/// Bevy's best is the fastest of these. `tests/bevy` says what the words mean.
///
/// Without `levels` it is no faster. With `gpu-culling`, each of 192 views of lamp shadows goes
/// through every instance, and a flight over 100,000 does not end within 45 s.
const WAYS: [&str; 2] = ["levels", "levels occlusion"];
/// These draw less than JARVIG does, and show where Bevy's time goes.
const LESSER_WAYS: [&str; 2] = [
    "levels no-lamp-shadows",
    "levels gpu-culling no-lamp-shadows",
];
const PATIENCE: Duration = Duration::from_secs(120);

pub fn run(device: &Device, options: &Options) -> Result<()> {
    let program = (options.bevy.as_deref()).context("name Bevy's program with --bevy=PROGRAM")?;
    for entities in [options.entities / 10, options.entities] {
        heading(&format!("Beside Bevy, at {entities} entities"));
        let folder = tempfile::tempdir()?;
        let mut rig = Rig::new(device, options, entities)?;
        let ours = rig.stream(options.frames)?;
        write(folder.path(), &rig.scene, options)?;
        drop(rig);

        let mut rows = vec![["JARVIG".into(), time(ours)]];
        let mut best: Option<Duration> = None;
        for way in WAYS.iter().chain(&LESSER_WAYS) {
            let outcome = fly(program, folder.path(), way)?;
            let name = format!("Bevy {way}").trim().to_owned();
            rows.push([name, outcome.map_or_else(String::from, time)]);
            if let Ok(frame) = outcome
                && WAYS.contains(way)
                && best.is_none_or(|best| frame < best)
            {
                best = Some(frame);
                if let Some(pictures) = &options.pictures {
                    let saved = pictures.join(format!("bevy-{entities}.png"));
                    std::fs::copy(folder.path().join("picture.png"), saved)?;
                }
            }
        }
        table(["Renderer", "Mean frame"], &rows);
        let ratio = best.context("Bevy drew nothing")?.div_duration_f64(ours);
        let target =
            format!("At {entities} entities, at least 2× the frame rate of Bevy at its best");
        verdict(ratio >= 2.0, &target, &format!("{ratio:.1}×"));
    }
    Ok(())
}

/// The mean time of a frame, or why there is none.
fn fly(program: &Path, folder: &Path, way: &str) -> Result<Result<Duration, &'static str>> {
    let mut command = Command::new(program);
    command.arg(folder).args(way.split_whitespace());
    let spawned = command.stdout(Stdio::piped()).spawn();
    let mut child = spawned.with_context(|| format!("cannot run {}", program.display()))?;
    let start = Instant::now();
    while child.try_wait()?.is_none() {
        if start.elapsed() > PATIENCE {
            child.kill()?;
            child.wait()?;
            return Ok(Err("did not finish"));
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    if !child.wait()?.success() {
        return Ok(Err("failed"));
    }
    let mut seconds = String::new();
    (child.stdout.context("its output is closed")?).read_to_string(&mut seconds)?;
    Ok(Ok(Duration::try_from_secs_f64(seconds.trim().parse()?)?))
}

fn pose(world: &DAffine3) -> ([f32; 3], [f32; 4]) {
    let (_, rotation, position) = world.to_scale_rotation_translation();
    (position.as_vec3().into(), rotation.as_quat().into())
}

fn write(folder: &Path, scene: &Scene, options: &Options) -> Result<()> {
    let snapshot = &scene.snapshot;
    let meshes = scene.meshes()?.into_iter().map(|mesh| {
        let coarser = levels::simplify(std::slice::from_ref(&mesh));
        let coarser = coarser.iter().map(|it| (it.error, &it.indices[0]));
        let levels: Vec<_> = [(0.0, &mesh.indices)].into_iter().chain(coarser).collect();
        json!({ "positions": mesh.positions, "normals": mesh.normals, "levels": levels })
    });
    let lights = snapshot.lights().map(|(light, world)| {
        let range = match light.kind {
            LightKind::Point { range } | LightKind::Spot { range, .. } => Some(range),
            LightKind::Directional => None,
        };
        json!({ "pose": pose(world), "intensity": light.intensity, "range": range })
    });
    let probes = (snapshot.probes()).map(|(probe, world)| (pose(world), probe.settings.radius));
    let cameras = (0..options.frames).map(|frame| scene.camera(frame));
    let cameras =
        cameras.map(|it| DAffine3::from_rotation_translation(it.orientation, it.position));
    let sky = snapshot.environment().context("the world has no sky")?;
    let description = json!({
        "size": options.size,
        "meshes": meshes.collect::<Vec<_>>(),
        "lights": lights.collect::<Vec<_>>(),
        "probes": probes.collect::<Vec<_>>(),
        "sky": ([sky.upper_color, sky.lower_color].map(|it| it.map(|x| x * sky.intensity))),
        "cameras": cameras.map(|it| pose(&it)).collect::<Vec<_>>(),
    });
    std::fs::write(folder.join("scene.json"), description.to_string())?;

    let props = scene.instances().map(|(mesh, it)| (mesh, pose(&it.world)));
    let mut file = BufWriter::new(File::create(folder.join("props.json"))?);
    serde_json::to_writer(&mut file, &props.collect::<Vec<_>>())?;
    Ok(file.flush()?)
}
