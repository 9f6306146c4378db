//! Counts of what a world's work costs. They are the same on any machine, as times are not.

mod scaling;

use allocation_counter::measure;
use jarvig_protocol::components::{Described, Material, MeshRenderer, Transform};
use jarvig_protocol::{Asset, AssetContent, AssetUuid, Command, EntityUuid, digest};

use crate::pages::TOUCHES;
use crate::{Edit, EngineSession, Template, Work};

const SMALL: usize = 1000;
/// Just past a doubling of the uuid index, where a world is at its heaviest.
const LARGE: usize = 32_000;
const GROUP: usize = 100;

fn uuid(index: usize) -> EntityUuid {
    EntityUuid::from_random_bits(digest::hash128(0, &index))
}

fn create(index: usize) -> Command {
    let noise = |part: u64| digest::hash128(part, &index) as u64 as f64 / u64::MAX as f64;
    let pose = Transform {
        rotation: [1, 2, 3, 4].map(noise),
        ..Transform::at([5, 6, 7].map(noise))
    };
    let group = index % LARGE / GROUP * GROUP;
    Command::CreateEntity {
        uuid: Some(uuid(index)),
        name: format!("Prop {index:06}"),
        parent: (index != group).then(|| uuid(group)),
        components: vec![pose.to_data(), MeshRenderer::default().to_data()],
    }
}

fn move_far(index: usize) -> Command {
    Command::SetProperty {
        target: uuid(index),
        component: Transform::TYPE,
        field: Transform::POSITION,
        value: [9.0; 3].into(),
    }
}

fn destroy(index: usize) -> Command {
    let target = uuid(index);
    Command::DestroyEntity { target }
}

/// The step's edits, and the size of its update.
fn run<'a>(session: &mut EngineSession, work: impl Into<Work<'a>>) -> (Vec<Edit>, usize) {
    let step = session.execute_authoring(work, &Vec::new()).unwrap();
    assert!(step.outcome.changed && step.conflicts.is_empty());
    let mut bytes = 0;
    session.publish(|page| bytes += page.len());
    (step.edits, bytes)
}

fn world(entities: usize) -> EngineSession {
    let mut session = EngineSession::new([0; 32]);
    session.create(Template::Empty).unwrap();
    for first in (0..entities).step_by(GROUP) {
        run(
            &mut session,
            Vec::from_iter((first..first + GROUP).map(create)),
        );
    }
    session
}

#[test]
fn an_edit_and_its_undo_touch_and_send_as_much_in_a_large_world_as_in_a_small_one() {
    let material = Asset {
        uuid: AssetUuid::from_random_bits(1),
        name: "Paint".into(),
        folder: String::new(),
        source: None,
        content: AssetContent::Material(Material::default().to_fields()),
    };
    let paint = Command::SetProperty {
        target: uuid(505),
        component: MeshRenderer::TYPE,
        field: MeshRenderer::MATERIALS,
        value: vec![Some(material.uuid)].into(),
    };
    let reparent = Command::Reparent {
        target: uuid(404),
        parent: Some(uuid(700)),
        before: None,
    };
    let mut worlds = [SMALL, LARGE].map(world);
    for (commands, most_bytes) in [
        (vec![move_far(100)], 56),
        (vec![Command::DuplicateEntity { target: uuid(202) }], 230),
        (vec![destroy(303)], 64),
        (vec![reparent], 190),
        (vec![Command::CreateAsset(Box::new(material)), paint], 220),
    ] {
        let [small, large] = worlds.each_mut().map(|session| {
            TOUCHES.take();
            let (edits, bytes) = run(session, commands.clone());
            let touches = TOUCHES.take();
            let (_, undo_bytes) = run(session, Work::Invert(&edits));
            ([touches, TOUCHES.take()], [bytes, undo_bytes])
        });
        assert_eq!(small.0, large.0, "{commands:?}");
        assert!(large.0.iter().all(|it| (1..200).contains(it)), "{large:?}");
        assert!(large.1[0] <= most_bytes, "{commands:?}: {large:?}");
        assert!((0..2).all(|it| large.1[it].abs_diff(small.1[it]) <= 16));
    }
}

#[test]
fn a_baseline_is_little_more_than_its_uuids_and_poses() {
    let (session, mut bytes) = (world(LARGE), 0);
    session.view().write_update(None, |it| bytes += it.len());
    assert!(bytes / LARGE <= 16 + 24 + 32 + 6, "{}", bytes / LARGE);
}

#[test]
fn an_entity_weighs_at_most_340_bytes_and_leaves_nothing_behind() {
    let mut session = None;
    let held = measure(|| session = Some(world(LARGE))).bytes_current as usize;
    assert!(held / LARGE <= 340, "{} B", held / LARGE);

    let mut session = session.unwrap();
    let mut cycle = |round: usize| {
        let indexes = (round * LARGE..).step_by(LARGE / 500).take(500);
        run(&mut session, Vec::from_iter(indexes.clone().map(create)));
        run(&mut session, Vec::from_iter(indexes.map(destroy)));
    };
    cycle(1);
    let grown = measure(|| (2..82).for_each(&mut cycle)).bytes_current;
    // A shard of the uuid index may have grown, once. A leak would be a pointer or more each time.
    assert!(grown < 4 * 40_000, "{grown} B for 40,000 entities");
}

#[test]
fn a_view_and_the_first_edit_after_it_copy_a_few_kilobytes() {
    let (mut session, mut view) = (world(LARGE), None);
    let taken = measure(|| view = Some(session.view())).bytes_total;
    let written = measure(|| drop(run(&mut session, vec![move_far(505)]))).bytes_total;
    assert!(taken <= 256 && written <= 10_000, "{taken} B, {written} B");
}
