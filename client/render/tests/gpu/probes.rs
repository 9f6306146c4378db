//! When probes are captured, and when their cubes go.

use std::num::NonZeroU32;

use glam::DVec3;
use jarvig_protocol::ComponentList;
use jarvig_protocol::components::Transform;
use jarvig_protocol::snapshot::{InstanceRecord, Removal, RenderProbe};
use jarvig_protocol::{EntityUuid, SlotId};
use jarvig_render::ProbeStatus;

use crate::harness::Harness;
use crate::picture::assert_close;
use crate::world::{BLUE, GREEN, RED, facing, lit, plane, unlit};

pub const YELLOW: [f64; 3] = [0.3, 0.3, 0.0];

/// A long mirror under a blue sky, and a painted wall across from it. The mirror shows the wall
/// only through a probe, and so in the colour that the wall had at the capture.
pub struct Hall {
    pub harness: Harness,
    wall: InstanceRecord,
}

impl Hall {
    pub fn new(color: [f64; 3]) -> Self {
        let mut harness = Harness::new();
        let world = &mut harness.world;
        world.sky(BLUE, BLUE, 1.0);
        let mirror = facing(DVec3::Z, [0.0, 0.0, -2.0], 400.0);
        world.object(&plane(), lit([1.0; 3], 1.0, 0.0), mirror);
        let wall = facing(DVec3::NEG_Z, [0.0, 0.0, 2.0], 400.0);
        let wall = world.object(&plane(), unlit(color), wall);
        Self { harness, wall }
    }

    pub fn paint(&mut self, color: [f64; 3]) {
        self.harness.world.repaint(&self.wall, unlit(color));
    }

    /// A probe just in front of the mirror, captured with the wall in this colour.
    pub fn captured(&mut self, x: f64, radius: f64, priority: i64, color: [f64; 3]) -> RenderProbe {
        self.paint(color);
        let probe = self.harness.world.probe([x, 0.0, -1.99], radius, priority);
        self.harness.settle();
        probe
    }

    /// What the mirror shows at `x`, with no further frame prepared.
    pub fn at(&mut self, x: f64) -> DVec3 {
        self.harness.look([x, 0.0, -1.5], [x, 0.0, -2.0]);
        self.harness.draw().center()
    }

    fn status(&self, probe: &RenderProbe) -> Option<ProbeStatus> {
        self.harness.renderer.probe_status(probe.entity)
    }

    fn cubes(&mut self) -> u32 {
        self.harness.draw();
        self.harness.stats().probe_cubes
    }
}

fn next_occupant<T: SlotId>(id: T) -> T {
    T::new(id.slot(), id.generation().saturating_add(1))
}

#[test]
fn a_capture_is_spread_over_frames_and_gives_the_hemisphere_until_it_ends() {
    let mut hall = Hall::new(RED);
    hall.harness.settle();
    let probe = hall.harness.world.probe([0.0, 0.0, -1.99], 8.0, 0);
    for _ in 0..13 {
        assert_eq!(hall.harness.prepare().probes_pending, 1);
        assert_eq!(hall.status(&probe), Some(ProbeStatus::Waiting));
        assert_close(hall.at(0.0), BLUE);
    }
    let last = hall.harness.prepare();
    assert!(last.changed && last.is_settled());
    assert_eq!(hall.status(&probe), Some(ProbeStatus::Current));
    assert_close(hall.at(0.0), RED);
}

#[test]
fn a_capture_waits_for_assets() {
    let mut hall = Hall::new(RED);
    let world = &mut hall.harness.world;
    let mut painted = unlit([0.4; 3]);
    painted.base_color_texture = world.texels(&[[0, 255, 0, 255]]);
    world.repaint(&hall.wall, painted);
    world.blobs.withheld = world.snapshot.textures().map(|it| it.blob).collect();
    let probe = world.probe([0.0, 0.0, -1.99], 8.0, 0);

    hall.harness.prepare_until(|it| it.assets_pending == 1);
    for _ in 0..20 {
        assert!(!hall.harness.prepare().is_settled());
    }
    assert_eq!(hall.status(&probe), Some(ProbeStatus::Waiting));
    assert_close(hall.at(0.0), BLUE);

    hall.harness.world.blobs.withheld.clear();
    hall.harness.settle();
    assert_close(hall.at(0.0), GREEN);
}

#[test]
fn a_duplicated_probe_is_captured_into_a_cube_of_its_own() {
    let mut hall = Hall::new(RED);
    let original = hall.captured(0.0, 8.0, 0, RED);
    hall.paint(GREEN);
    let copy = hall.harness.world.probe([0.0, 0.0, -1.99], 8.0, 0);
    hall.harness.prepare();
    assert_eq!(hall.status(&copy), Some(ProbeStatus::Waiting));
    assert_close(hall.at(0.0), RED);

    hall.harness.settle();
    assert_eq!(hall.cubes(), 2);
    (hall.harness.world).place(copy.frame, Transform::at([20.0, 0.0, -1.99]));
    hall.harness.prepare();
    assert_close(hall.at(0.0), RED);
    assert_close(hall.at(20.0), GREEN);
    assert_eq!(hall.status(&original), Some(ProbeStatus::Stale));
}

#[test]
fn a_moved_probe_takes_its_picture_along_and_is_not_captured_again() {
    let mut hall = Hall::new(RED);
    let probe = hall.captured(0.0, 8.0, 0, RED);
    hall.paint(GREEN);
    (hall.harness.world).place(probe.frame, Transform::at([20.0, 0.0, -1.99]));
    let progress = hall.harness.prepare();
    assert!(progress.changed && progress.is_settled());
    assert_close(hall.at(20.0), RED);
    assert_close(hall.at(0.0), BLUE);
}

#[test]
fn no_property_captures_a_probe_again_and_a_disabled_one_keeps_its_cube() {
    let mut hall = Hall::new(RED);
    let mut probe = hall.captured(0.0, 8.0, 0, RED);
    hall.paint(GREEN);
    let settings = &mut probe.settings;
    (settings.radius, settings.priority) = (30.0, 5);
    (settings.intensity, settings.resolution) = (0.5, 64);
    for (enabled, shown) in [
        (true, [0.2, 0.0, 0.0]),
        (false, BLUE),
        (true, [0.2, 0.0, 0.0]),
    ] {
        probe.settings.enabled = enabled;
        hall.harness.world.set_probe(&probe);
        assert!(hall.harness.prepare().is_settled());
        assert_close(hall.at(0.0), shown);
        assert_eq!(hall.cubes(), 1);
    }
}

#[test]
fn a_raised_counter_captures_again_and_the_old_cube_shows_meanwhile() {
    let mut hall = Hall::new(RED);
    let mut probe = hall.captured(0.0, 8.0, 0, RED);
    hall.captured(20.0, 8.0, 0, YELLOW);
    hall.paint(GREEN);
    probe.recaptures += 1;
    probe.settings.resolution = 64;
    hall.harness.world.set_probe(&probe);
    assert_eq!(hall.harness.prepare().probes_pending, 1);
    assert_close(hall.at(0.0), RED);

    hall.harness.settle();
    assert_close(hall.at(0.0), GREEN);
    assert_close(hall.at(20.0), YELLOW);
    assert_eq!(hall.cubes(), 2);
}

#[test]
fn a_probe_is_stale_while_the_scene_differs_from_its_capture() {
    let mut hall = Hall::new(RED);
    let probe = hall.captured(0.0, 8.0, 0, RED);
    let changes: [fn(&mut Hall, &RenderProbe, bool); 4] = [
        |hall, _, on| hall.paint(if on { GREEN } else { RED }),
        |hall, _, on| hall.harness.world.sky(BLUE, BLUE, 1.0 + f64::from(on)),
        |hall, _, on| {
            let pose = facing(DVec3::NEG_Z, [f64::from(on), 0.0, 2.0], 400.0);
            hall.harness.world.place(hall.wall.frame, pose);
        },
        |hall, probe, on| {
            let pose = Transform::at([f64::from(on), 0.0, -1.99]);
            hall.harness.world.place(probe.frame, pose);
        },
    ];
    for change in changes {
        for (on, status) in [(true, ProbeStatus::Stale), (false, ProbeStatus::Current)] {
            change(&mut hall, &probe, on);
            hall.harness.prepare();
            assert_eq!(hall.status(&probe), Some(status));
        }
    }
}

#[test]
fn a_deleted_probe_loses_its_cube_before_the_next_frame() {
    let mut hall = Hall::new(RED);
    let first = hall.captured(0.0, 8.0, 0, RED);
    let second = hall.captured(20.0, 8.0, 0, GREEN);
    assert_eq!(hall.cubes(), 2);

    hall.harness
        .world
        .remove(Removal::Component(ComponentList::Probes, first.id.cast()));
    assert!(hall.harness.prepare().changed);
    assert_eq!((hall.cubes(), hall.status(&first)), (1, None));
    assert_close(hall.at(0.0), BLUE);
    assert_close(hall.at(20.0), GREEN);

    hall.harness
        .world
        .remove(Removal::Component(ComponentList::Probes, second.id.cast()));
    hall.harness.prepare();
    assert_eq!(hall.cubes(), 0);
    assert_close(hall.at(20.0), BLUE);
}

#[test]
fn no_later_probe_shows_the_picture_of_a_deleted_one() {
    let mut hall = Hall::new(RED);
    let mut probe = hall.captured(0.0, 8.0, 0, RED);
    // It keeps the array of cubes, and the old picture in it, alive.
    hall.captured(20.0, 8.0, 0, YELLOW);
    hall.paint(GREEN);
    // The same slot and the same entity, between two frames.
    hall.harness
        .world
        .remove(Removal::Component(ComponentList::Probes, probe.id.cast()));
    probe.id = next_occupant(probe.id);
    hall.harness.world.set_probe(&probe);
    assert_eq!(hall.harness.prepare().probes_pending, 1);
    loop {
        assert_close(hall.at(0.0), BLUE);
        if hall.harness.prepare().is_settled() {
            break;
        }
    }
    assert_close(hall.at(0.0), GREEN);
}

#[test]
fn a_probe_deleted_during_its_capture_leaves_nothing_behind() {
    let mut hall = Hall::new(RED);
    hall.harness.settle();
    let probe = hall.harness.world.probe([0.0, 0.0, -1.99], 8.0, 0);
    hall.harness.prepare();
    hall.harness
        .world
        .remove(Removal::Component(ComponentList::Probes, probe.id.cast()));
    assert!(hall.harness.prepare().is_settled());
    assert_eq!(hall.cubes(), 0);
}

#[test]
fn a_cube_outlives_a_reconnect_and_follows_its_entity_into_a_new_epoch() {
    let mut hall = Hall::new(RED);
    hall.captured(0.0, 8.0, 0, RED);
    hall.captured(20.0, 8.0, 0, YELLOW);
    hall.paint(GREEN);
    let fetched = hall.harness.world.blobs.served.get();
    for epoch in [1, 2] {
        hall.harness.world.rejoin(epoch, |baseline| {
            if let [a, b] = &mut baseline.probes[..]
                && epoch == 2
            {
                std::mem::swap(&mut a.id, &mut b.id);
            }
        });
        assert!(hall.harness.prepare().is_settled());
        assert_close(hall.at(0.0), RED);
        assert_close(hall.at(20.0), YELLOW);
    }
    assert_eq!(hall.harness.world.blobs.served.get(), fetched);
}

#[test]
fn in_a_new_epoch_a_missed_recapture_is_made_up_and_a_reused_id_inherits_nothing() {
    let mut hall = Hall::new(RED);
    hall.captured(0.0, 8.0, 0, RED);
    hall.captured(20.0, 8.0, 0, YELLOW);
    hall.paint(GREEN);
    hall.harness.world.rejoin(2, |baseline| {
        baseline.probes[0].entity = EntityUuid::random();
        baseline.probes[1].id = SlotId::new(99, NonZeroU32::MIN);
        baseline.probes[1].recaptures += 1;
    });
    assert_eq!(hall.harness.prepare().probes_pending, 2);
    assert_close(hall.at(0.0), BLUE);
    assert_close(hall.at(20.0), YELLOW);
    hall.harness.settle();
    assert_close(hall.at(0.0), GREEN);
    assert_close(hall.at(20.0), GREEN);
}
