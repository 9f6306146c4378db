//! What the renderer costs the thread that calls it, and what it uploads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::{DQuat, DVec3};
use jarvig_protocol::components::Transform;
use jarvig_protocol::snapshot::RenderInstance;
use jarvig_render::{Camera, SceneOverrides};
use jarvig_tests::report::{heading, median, table, time};
use jarvig_tests::standard::GROUP;

use crate::Options;
use crate::rig::{Device, Rig, worst};

#[derive(Clone, Copy, Debug)]
enum Work {
    Orbit,
    /// A group of 100, with its light.
    Drag,
    Hide,
    Outline,
}

pub fn run(device: &Device, options: &Options) -> Result<()> {
    heading("The renderer's share of the editor's thread");
    let mut small = Rig::new(device, options, 1000)?;
    let mut large = Rig::new(device, options, options.entities)?;
    let mut rows = Vec::new();
    for work in [Work::Orbit, Work::Drag, Work::Hide, Work::Outline] {
        let few = measure(&mut small, work, options.frames)?;
        let many = measure(&mut large, work, options.frames)?;
        rows.push([
            format!("{work:?}"),
            time(few.0),
            time(many.0),
            format!("{:.2}×", many.0.div_duration_f64(few.0)),
            format!("{} B, {} B", few.1, many.1),
            time(many.2),
        ]);
    }
    let at_large = format!("At {}", options.entities);
    table(
        [
            "Work",
            "At 1000",
            &at_large,
            "Ratio",
            "Uploads",
            "Whole frame",
        ],
        &rows,
    );
    println!(
        "The baseline is read in {} frames: {} in all, and {} in the longest.",
        large.loading.len(),
        time(large.loading.iter().sum()),
        time(worst(&large.loading)),
    );
    Ok(())
}

/// The medians of the thread's time, the bytes uploaded and the whole frame's time.
fn measure(rig: &mut Rig<'_>, work: Work, frames: usize) -> Result<(Duration, u64, Duration)> {
    // In any world, this group has a light and is near the middle.
    let across = (rig.scene.world.entities.len() / GROUP).isqrt();
    let first = (across / 2 * (across + 1) * GROUP) / 1000 * 1000;
    let entities = rig.scene.world.entities[first..first + GROUP].to_vec();
    let in_group = |it: &RenderInstance<'_>| entities.contains(&it.record.entity);
    let members: Vec<_> = rig.scene.snapshot.instances().filter(in_group).collect();
    let parent = members.iter().find(|it| it.record.entity == entities[0]);
    let frame = parent.context("the group has no parent")?.record.frame;
    let outlining = SceneOverrides {
        outlines: members.iter().map(|it| (it.id, [255; 3])).collect(),
        ..SceneOverrides::default()
    };
    let hiding = SceneOverrides {
        hidden: Arc::new(entities.iter().copied().collect()),
        ..SceneOverrides::default()
    };
    let (pose, plain) = (rig.scene.world.pose(first), SceneOverrides::default());
    let center = DVec3::from(pose.position);
    rig.view.overlays.outlines = true;

    let (mut thread, mut bytes, mut whole) = (Vec::new(), Vec::new(), Vec::new());
    for step in 0..frames + 2 {
        let turn = DQuat::from_rotation_y((step as f64).to_radians());
        let (mut eye, mut overrides) = (DVec3::new(0.0, 15.0, 40.0), &plain);
        match work {
            Work::Orbit => eye = turn * eye,
            Work::Drag => {
                let position = (center + turn * DVec3::X * 5.0).into();
                let moved = Transform { position, ..pose };
                rig.scene.snapshot.preview([(frame, moved)]);
            }
            Work::Hide if step % 2 == 0 => overrides = &hiding,
            Work::Outline if step % 2 == 0 => overrides = &outlining,
            Work::Hide | Work::Outline => {}
        }
        let (start, before) = (Instant::now(), rig.device.gpu.bytes_uploaded());
        rig.renderer.set_overrides(overrides);
        let overriding = start.elapsed();
        let frame = rig.frame(&Camera::looking_at(center + eye, center))?;
        thread.push(overriding + frame.thread);
        whole.push(frame.whole);
        bytes.push(rig.device.gpu.bytes_uploaded() - before);
    }
    rig.scene.snapshot.preview([]);
    rig.renderer.set_overrides(&plain);
    Ok((
        median(&thread[2..]),
        median(&bytes[2..]),
        median(&whole[2..]),
    ))
}
