use std::num::NonZeroU32;

use glam::DVec3;
use jarvig_schema::EntityUuid;
use jarvig_schema::components::{PointLight, Transform};

use super::*;
use crate::snapshot::FrameMove;

fn id<T: SlotId>(slot: u32) -> T {
    T::new(slot, NonZeroU32::MIN)
}

fn frame(slot: u32, parent: Option<u32>) -> FrameRecord {
    FrameRecord {
        id: id(slot),
        parent: parent.map(id),
        local: Transform::at([1.0, 0.0, 0.0]),
    }
}

fn instance(slot: u32, frame: u32) -> InstanceRecord {
    InstanceRecord {
        object: id(slot),
        entity: EntityUuid::random(),
        frame: id(frame),
        mesh: id(0),
        overrides: Vec::new(),
        cast_shadows: true,
        block: None,
        chunk: None,
    }
}

fn frames(frames: Vec<FrameRecord>) -> SnapshotDiff {
    SnapshotDiff {
        frames,
        ..SnapshotDiff::default()
    }
}

#[test]
fn moving_a_frame_moves_its_descendants_and_lists_only_their_instances() {
    let mut diff = frames(vec![
        frame(2, Some(1)),
        frame(1, Some(0)),
        frame(0, None),
        frame(3, None),
    ]);
    diff.instances.extend([2, 3].map(|it| instance(it, it)));
    let mut scene = RenderSceneSnapshot::new(1);
    scene.apply(diff).unwrap();
    let before = scene.cursor();

    let mut diff = SnapshotDiff::default();
    diff.moves.push(FrameMove {
        slot: [0; 4],
        position: [1e9, 0.0, 0.0],
    });
    scene.apply(diff).unwrap();

    let moved = scene.instance(RenderInstanceId(2)).unwrap();
    assert_eq!(moved.world.translation, DVec3::new(1e9 + 2.0, 0.0, 0.0));
    assert_eq!(scene.changes_since(before).unwrap().instances, [moved.id]);
    assert!(RenderSceneSnapshot::new(1).changes_since(before).is_none());
}

#[test]
fn a_cursor_from_a_few_diffs_ago_always_has_its_changes() {
    let mut diff = frames(vec![frame(0, None)]);
    diff.instances.extend((0..100).map(|it| instance(it, 0)));
    let mut scene = RenderSceneSnapshot::new(1);
    scene.apply(diff).unwrap();
    for _ in 0..200 {
        let before = scene.cursor();
        for x in [2.0, 3.0, 4.0] {
            scene.preview([(id(0), Transform::at([x; 3]))]);
        }
        assert_eq!(scene.changes_since(before).unwrap().instances.len(), 300);
    }
    assert!(scene.recent.len() < 10_000);
}

#[test]
fn impossible_frames_are_errors_not_hangs() {
    for (records, cause) in [
        (vec![frame(0, Some(0))], "cycle"),
        (
            vec![frame(2, Some(0)), frame(0, Some(1)), frame(1, Some(0))],
            "cycle",
        ),
        (vec![frame(0, Some(7))], "not there"),
        (vec![frame(u32::MAX, None)], "limit"),
    ] {
        let error = RenderSceneSnapshot::new(1)
            .apply(frames(records))
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_previewed_field_outlasts_a_diff_of_its_record_and_leaves_the_digest_alone() {
    let entity = EntityUuid::random();
    let lamp = |range| {
        let light = PointLight {
            range,
            ..PointLight::default()
        };
        let mut diff = frames(vec![frame(0, None)]);
        diff.components.push(ComponentRecord {
            list: ComponentList::Lights,
            id: id(0),
            entity,
            frame: id(0),
            data: light.to_data(),
            recaptures: 0,
        });
        diff
    };
    let shown = |scene: &RenderSceneSnapshot| scene.lights().next().unwrap().0.clone();
    let [mut scene, mut plain] = [1, 1].map(RenderSceneSnapshot::new);
    scene.apply(lamp(2.0)).unwrap();
    let brighter = ComponentPreview {
        entity,
        frame: id(0),
        component: PointLight::TYPE,
        field: PointLight::INTENSITY,
        value: 9.0.into(),
    };
    let previews = FieldPreviews {
        components: vec![brighter],
        ..FieldPreviews::default()
    };
    assert!(scene.preview_fields(previews.clone()) && !scene.preview_fields(previews));

    scene.apply(lamp(3.0)).unwrap();
    plain.apply(lamp(3.0)).unwrap();
    let expected = RenderLight {
        intensity: 9.0,
        ..shown(&plain)
    };
    assert_eq!((shown(&scene), scene.digest()), (expected, plain.digest()));
    scene.preview_fields(FieldPreviews::default());
    assert_eq!(shown(&scene), shown(&plain));
}
