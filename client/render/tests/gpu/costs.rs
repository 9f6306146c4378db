//! What a frame uploads and draws does not grow with the world.

use std::sync::Arc;

use jarvig_protocol::components::Transform;
use jarvig_protocol::snapshot::{FrameRecord, InstanceRecord, LightKind};
use jarvig_render::{ProbeStatus, SceneOverrides};

use crate::field::{ball, strewn};
use crate::harness::Harness;
use crate::picture::assert_close;
use crate::world::{RED, aimed, chalk, cube, sized, slot, unlit};

/// A sun, and rows of 50 balls from the origin along +Z.
fn field(count: u32) -> (Harness, Vec<InstanceRecord>) {
    let mut harness = Harness::new();
    let world = &mut harness.world;
    world.light(
        LightKind::Directional,
        1.5,
        aimed([1.0, 2.0, 0.0], [0.0; 3]),
    );
    let (blob, paint) = (world.blob(&ball(16).encode()), world.material(chalk()));
    let mesh = world.mesh(blob, vec![paint]);
    let poses = (0..count).map(|i| strewn(i, [i as i32 % 50 - 25, i as i32 / 50]));
    let balls = world.scatter(mesh, poses);
    (harness, balls)
}

/// The bytes that each kind of frame uploads, and the triangles that it shades.
fn costs(count: u32) -> [(u64, u32); 5] {
    let (mut harness, balls) = field(count);
    harness.look([0.0, 9.0, 50.0], [0.0; 3]);
    harness.view.overlays.outlines = true;
    harness.picture();
    let mut frame = |change: &dyn Fn(&mut Harness)| {
        let before = harness.gpu.bytes_uploaded();
        change(&mut harness);
        harness.picture();
        let bytes = harness.gpu.bytes_uploaded() - before;
        (bytes, harness.stats().triangles_shaded)
    };
    let group = &balls[..100];
    let raise = |harness: &mut Harness| {
        let frames = (0..).zip(group).map(|(x, ball)| FrameRecord {
            id: ball.frame,
            parent: None,
            local: Transform::at([f64::from(x), 4.0, 0.0]),
        });
        harness.world.edit(|diff| diff.frames.extend(frames));
    };
    let hiding = SceneOverrides {
        hidden: Arc::new(group.iter().map(|it| it.entity).collect()),
        ..SceneOverrides::default()
    };
    let outlining = SceneOverrides {
        outlines: balls[100..200]
            .iter()
            .map(|it| (slot(it), [9; 3]))
            .collect(),
        ..hiding.clone()
    };
    [
        frame(&|_| {}),
        frame(&|it| it.look([5.0, 9.0, 49.0], [0.0; 3])),
        frame(&raise),
        frame(&|it| it.renderer.set_overrides(&hiding)),
        frame(&|it| it.renderer.set_overrides(&outlining)),
    ]
}

#[test]
fn a_frame_uploads_and_shades_as_much_among_40_000_as_among_1_000() {
    let small = costs(1000);
    assert_eq!(costs(40_000), small);
    let [still, orbit, moved, hidden, outlined] = small.map(|it| it.0);
    assert_eq!(still, 0);
    assert!(orbit < 24_000 && outlined < 3000, "{small:?}");
    assert!(moved.max(hidden) < orbit + 100 * 64 + 2000, "{small:?}");
    // At their finest, the balls in view would be 200,000.
    assert!((2000..10_000).contains(&small[1].1), "{small:?}");
}

#[test]
fn the_passes_of_a_frame_are_timed_in_order() {
    let (mut harness, _) = field(200);
    harness.settle();
    let draw = || harness.renderer.draw(&mut harness.view, &harness.camera);
    let laps = harness.gpu.time_passes(draw).unwrap();
    let names: Vec<_> = laps.iter().map(|it| it.0).collect();
    let first = ["shadows", "culling", "depth", "occlusion culling", "depth"];
    assert!(
        names.starts_with(&first) && names.contains(&"colour"),
        "{names:?}"
    );
    assert!(laps.iter().any(|it| !it.1.is_zero()));
    assert_eq!(harness.gpu.time_passes(|| {}).unwrap(), []);
}

#[test]
fn a_large_baseline_is_read_over_several_frames_and_keeps_its_assets() {
    const COUNT: usize = 70_000;
    let mut harness = Harness::new();
    let behind = sized([0.0, 0.0, 9.0], 1.0);
    let first = harness.world.object(&cube(), chalk(), behind.clone());
    let crowd = harness.world.scatter(first.mesh, vec![behind; COUNT]);
    (harness.world).object(&ball(8), unlit(RED), sized([0.0, 0.0, -1.0], 1.0));
    for epoch in [1, 2] {
        harness.world.rejoin(epoch, |_| {});
        let progress = harness.prepare();
        assert!(progress.instances_pending > 0 && !progress.is_settled());
        assert!(progress.instance_bytes_uploaded <= 4 << 20);
        // It moves before it has been read.
        let pose = sized([epoch as f64, 0.0, -9.0], 1.0);
        harness.world.place(crowd[COUNT - 1].frame, pose);
        assert_close(harness.center(), RED);
        assert_eq!(harness.stats().instances_drawn, 2);
        assert_eq!(harness.world.blobs.served.get(), 2);
    }
}

#[test]
fn a_capture_spreads_its_shadow_maps_over_frames_and_ends_while_the_scene_changes() {
    let (mut harness, balls) = field(1);
    for x in 0..8 {
        let pose = Transform::at([f64::from(x) - 78.0, 4.0, 0.0]);
        harness
            .world
            .light(LightKind::Point { range: 20.0 }, 1.0, pose);
    }
    harness.settle();
    let probe = harness.world.probe([-75.0, 3.0, 0.0], 8.0, 0);
    let mut frames = 0;
    while harness
        .renderer
        .probe_status(probe.entity)
        .is_none_or(|it| it == ProbeStatus::Waiting)
    {
        frames += 1;
        assert!(frames < 30);
        let pose = sized([-75.0, 4.0, 0.0], 30.0 + f64::from(frames));
        harness.world.place(balls[0].frame, pose);
        harness.prepare();
    }
    // 52 maps, 12 at a time, and then the 14 steps of every capture.
    assert_eq!(frames, 5 + 14);
}
