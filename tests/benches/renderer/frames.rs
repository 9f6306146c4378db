//! Whole frames: beside the floor, pass by pass, and while a probe is captured.

use std::time::Duration;

use anyhow::Result;
use jarvig_render::Optimizations;
use jarvig_tests::report::{heading, median, point, table, time, verdict};

use crate::rig::{Device, Rig, mean, worst};
use crate::{Options, floor};

/// Slow ways of drawing get no more frames than this.
const FEW: usize = 30;

pub fn run(device: &Device, options: &Options) -> Result<()> {
    let ([width, height], adapter) = (options.size, device.gpu.adapter_name());
    heading(&format!("A frame of {width}×{height} on {adapter}"));
    let (mut rows, mut largest) = (Vec::new(), None);
    for entities in options.sizes() {
        let rig = largest.insert(Rig::new(device, options, entities)?);
        let times = rig.fly(options.frames)?;
        point("Renderer: a frame", entities, median(&times));
        rows.push(row(&entities.to_string(), &times, rig)?);
    }
    let Some(mut rig) = largest else {
        return Ok(());
    };
    let usual = median(&rig.fly(options.frames)?);
    let streamed = rig.stream(options.frames)?;
    let passes = passes(&mut rig, options.frames)?;
    for (name, occlusion, levels) in [
        ("no occlusion culling", false, true),
        ("no levels of detail", true, false),
        ("neither", false, false),
    ] {
        rig.renderer.set_optimizations(Optimizations {
            occlusion,
            levels,
            ..Optimizations::default()
        });
        let times = rig.fly(options.frames.min(FEW))?;
        rows.push(row(&format!("{}, {name}", options.entities), &times, &rig)?);
    }
    rig.renderer.set_optimizations(Optimizations::default());
    let header = [
        "Entities",
        "Median",
        "Worst",
        "In the frustum",
        "Shaded",
        "Triangles",
    ];
    table(header, &rows);
    table(["Pass", "Mean", "Worst"], &passes);

    let (count, floor) = floor::fly(device, &rig.scene, options.size, options.frames.min(FEW))?;
    let floor = median(&floor);
    let ratio = usual.div_duration_f64(floor);
    verdict(
        ratio <= 2.0,
        "A frame takes at most 2× an unlit, unculled draw of the instances in the frustum",
        &format!(
            "{ratio:.2}× ({} against {} for {count})",
            time(usual),
            time(floor)
        ),
    );
    verdict(
        usual <= Duration::from_millis(16),
        "A frame takes at most 16 ms",
        &format!(
            "{}, or {} when the CPU's and the GPU's work overlap",
            time(usual),
            time(streamed)
        ),
    );
    capture(&mut rig, usual)
}

/// The counts are those of the last frame.
fn row(name: &str, times: &[Duration], rig: &Rig<'_>) -> Result<[String; 6]> {
    let stats = rig.stats()?;
    Ok([
        name.into(),
        time(median(times)),
        time(worst(times)),
        stats.instances_drawn.to_string(),
        stats.instances_shaded.to_string(),
        stats.triangles_shaded.to_string(),
    ])
}

/// What each kind of pass takes in a frame, by the GPU's clock.
fn passes(rig: &mut Rig<'_>, frames: usize) -> Result<Vec<[String; 3]>> {
    let mut passes: Vec<(&str, Vec<Duration>)> = Vec::new();
    rig.warm_up()?;
    for frame in 0..frames {
        let (gpu, camera) = (&rig.device.gpu, rig.scene.camera(frame));
        for (name, length) in gpu.time_passes(|| drop(rig.submit(&camera)))? {
            let known = passes.iter().position(|it| it.0 == name);
            let index = known.unwrap_or_else(|| {
                passes.push((name, vec![Duration::ZERO; frames]));
                passes.len() - 1
            });
            passes[index].1[frame] += length;
        }
    }
    let row =
        |(name, times): (&str, Vec<_>)| [name.into(), time(mean(&times)), time(worst(&times))];
    Ok(passes.into_iter().map(row).collect())
}

/// Captures each probe again, one after another, while the camera flies on.
fn capture(rig: &mut Rig<'_>, usual: Duration) -> Result<()> {
    rig.warm_up()?;
    let (mut times, probes) = (Vec::new(), rig.scene.snapshot.probes().count());
    for probe in 0..probes {
        rig.scene.recapture(probe)?;
        loop {
            let frame = rig.frame(&rig.scene.camera(times.len()))?;
            times.push(frame.whole);
            if frame.progress.is_settled() {
                break;
            }
        }
    }
    let [typical, slowest] = [median(&times), worst(&times)];
    let [typical_ratio, ratio] = [typical, slowest].map(|it| it.div_duration_f64(usual));
    verdict(
        ratio <= 2.0,
        "A frame during a probe's capture takes at most 2× the usual",
        &format!(
            "{ratio:.2}× at worst ({}), {typical_ratio:.2}× in the median ({}), {} frames to a capture",
            time(slowest),
            time(typical),
            times.len() / probes,
        ),
    );
    Ok(())
}
