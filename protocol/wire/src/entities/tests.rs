use std::num::NonZeroU32;

use jarvig_scene::EntityOutlineInfo;
use jarvig_scene::snapshot::{FrameRecord, InstanceRecord, RenderSceneSnapshot, SnapshotDiff};
use jarvig_schema::Class;
use jarvig_schema::components::{BlockShape, Transform};
use jarvig_schema::{EntityUuid, OrderKey, SlotId};
use jarvig_shapes::block::BlockForm;
use proptest::prelude::*;

use super::*;
use crate::{ServerDecoder, ServerMessage, Update, UpdateHeader, UpdateWriter, WireError};

struct Entity {
    row: EntityOutlineInfo,
    parent_place: Option<u32>,
    local: Transform,
    instances: Vec<InstanceRecord>,
}

fn id<T: SlotId>(slot: u32) -> T {
    T::new(slot, NonZeroU32::MIN.saturating_add(slot % 3 * 100_000))
}

fn uuid(number: u32) -> EntityUuid {
    EntityUuid::from_random_bits(number.into())
}

/// Every mixture of what a column may leave out, with slots that rise and fall.
fn entities(count: u32) -> Vec<Entity> {
    let entity = |number: u32| {
        let (x, frame) = (f64::from(number), id(number ^ 5));
        let parent_place = (!number.is_multiple_of(7)).then_some(number / 2);
        let instances = (0..number % 3).map(|which| InstanceRecord {
            object: id((number * 2 + which) ^ 9),
            entity: uuid(number),
            frame,
            mesh: id(number % 5),
            overrides: vec![Some(id(4)); usize::from(number % 4 == 1)],
            cast_shadows: number % 5 > 1,
            chunk: None,
            block: (which == 1).then_some(Box::new(BlockForm::new(BlockShape::Ramp, [x; 3]))),
        });
        let digits = [u64::MAX / u64::from(number + 1), 0, number.into()];
        let row = EntityOutlineInfo {
            uuid: uuid(number),
            name: "灯".repeat(number as usize % 4).into(),
            parent: parent_place.map(uuid),
            order: OrderKey::from_digits(&digits[number as usize % 3..]).unwrap(),
            class: [
                Class::World,
                Class::Block,
                Class::Mesh,
                Class::Light,
                Class::Probe,
                Class::Terrain,
                Class::Spawn,
            ]
            .get(number as usize % 8)
            .copied(),
            frame,
            is_part: false,
        };
        let local = Transform {
            position: [x, -x, 0.5],
            rotation: [[0.0, -0.0, 0.6][number as usize % 3], 0.0, 0.0, 1.0],
            scale: [1.0, 1.0, f64::from(number % 2 + 1)],
        };
        Entity {
            row,
            parent_place,
            local,
            instances: instances.collect(),
        }
    };
    (0..count).map(entity).collect()
}

fn pages(baseline: bool, entities: &[Entity]) -> Vec<Vec<u8>> {
    let header = UpdateHeader {
        baseline,
        ..UpdateHeader::default()
    };
    let mut pages = Vec::new();
    let mut out = UpdateWriter::new(header, |page| pages.push(page));
    for it in entities {
        out.push_entity(&BaselineEntity {
            row: it.row.borrowed(),
            parent_place: it.parent_place,
            local: &it.local,
            instances: &it.instances,
        });
    }
    out.finish();
    pages
}

fn decoded(pages: &[Vec<u8>]) -> Result<Option<Update>, WireError> {
    let mut decoder = ServerDecoder::default();
    decoder.push(&pages.concat());
    Ok(match decoder.next_message()? {
        Some(ServerMessage::Update(update)) => Some(*update),
        _ => None,
    })
}

#[test]
fn columns_give_the_scene_that_the_same_records_would() {
    let entities = entities(6000);
    let pages = pages(true, &entities);
    assert!(pages.len() > 2);
    let update = decoded(&pages).unwrap().unwrap();
    assert!((update.outline.rows.iter()).eq(entities.iter().map(|it| &it.row)));
    let table = update.rows.unwrap();
    assert!((entities.iter()).all(|it| table.get(it.row.uuid) == Some(&it.row)));

    let mut records = SnapshotDiff::default();
    for it in &entities {
        let parent = it.parent_place.map(|it| entities[it as usize].row.frame);
        let (id, local) = (it.row.frame, it.local.clone());
        records.frames.push(FrameRecord { id, parent, local });
        records.instances.extend_from_slice(&it.instances);
    }
    assert_eq!(update.snapshot.len(), records.len());
    let [found, expected] = [update.snapshot, records].map(|diff| {
        let mut scene = RenderSceneSnapshot::new(1);
        scene.apply(diff).unwrap();
        // The move shows that children and instances know their frames.
        scene.preview([(entities[0].row.frame, Transform::at([7.0; 3]))]);
        let frames: Vec<_> = scene.frames().cloned().collect();
        let instances = frames.iter().flat_map(|it| scene.instances_in(it.id));
        let instances: Vec<_> = instances.map(|it| (it.record.clone(), it.world)).collect();
        (scene.digest(), frames, instances)
    });
    assert!(found == expected);
}

#[test]
fn impossible_entities_are_refused_by_name() {
    type Spoil = fn(&mut Entity);
    let spoilers: [(Spoil, &str); 6] = [
        (|it| it.parent_place = Some(2), "before its parent"),
        (|it| it.row.uuid = uuid(0), "two rows"),
        (|it| it.row.frame = id(5), "two frames"),
        (|it| it.row.frame = id(u32::MAX), "past the limit"),
        (|it| it.instances[0].object = id(2 ^ 9), "two instances"),
        (
            |it| it.instances = vec![it.instances[0].clone(); 9],
            "out of range",
        ),
    ];
    for (spoil, cause) in spoilers {
        let mut entities = entities(3);
        spoil(&mut entities[2]);
        let error = decoded(&pages(true, &entities)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let error = decoded(&pages(false, &entities(3))).unwrap_err();
    assert!(error.to_string().contains("only a baseline"), "{error}");
}

#[test]
fn more_entities_than_a_world_holds_are_refused_before_any_is_read() {
    let count = jarvig_schema::limits::ENTITIES + 1;
    let mut section = (count as u32).to_le_bytes().to_vec();
    section.resize(section.len() + count + 4 * 32, 0);
    let error = read(&section, &mut Vec::new(), &mut Default::default()).unwrap_err();
    assert!(error.to_string().contains("more than a world"), "{error}");
}

#[test]
fn a_section_cut_short_is_an_error_wherever_the_cut_is() {
    let (mut writer, mut section) = (Writer::default(), Vec::new());
    for it in entities(12) {
        writer.push(&BaselineEntity {
            row: it.row.borrowed(),
            parent_place: it.parent_place,
            local: &it.local,
            instances: &it.instances,
        });
    }
    writer.flush(&mut section);
    let reads = |end| read(&section[..end], &mut Vec::new(), &mut Default::default()).is_ok();
    assert_eq!(
        (0..=section.len()).find(|end| reads(*end)),
        Some(section.len())
    );
}

proptest! {
    #[test]
    fn a_damaged_page_is_refused_or_gives_rows_with_frames(
        damage in prop::collection::vec((0..600usize, any::<u8>()), 1..4),
    ) {
        let mut pages = pages(true, &entities(12));
        for (at, byte) in damage {
            pages[0][at] = byte;
        }
        if let Ok(Some(update)) = decoded(&pages) {
            let mut scene = RenderSceneSnapshot::new(1);
            if scene.apply(update.snapshot).is_ok() && scene.instance_count() > 0 {
                prop_assert!(update.outline.rows.iter().all(|it| scene.frame(it.frame).is_some()));
            }
        }
    }
}
