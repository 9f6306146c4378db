//! Ten times the work may touch and allocate at most twelve times as much.

mod game_data;

use super::*;
use crate::PastRevision;

/// `prepare` gives the work for a size.
#[track_caller]
fn assert_scales<F: FnOnce(&mut EngineSession)>(
    usual: usize,
    prepare: impl Fn(&mut EngineSession, usize) -> F,
) {
    let [usual, large] = [usual, 10 * usual].map(|size| {
        let mut session = world(0);
        let work = prepare(&mut session, size);
        TOUCHES.take();
        let bytes = measure(|| work(&mut session)).bytes_total as usize;
        (TOUCHES.take(), bytes)
    });
    assert!(large.0 <= 12 * usual.0, "{usual:?}, {large:?}");
    // A list that doubles its capacity may have done so just before the end.
    assert!(large.1 <= 2 * 12 * usual.1, "{usual:?}, {large:?}");
}

fn one_by_one(commands: impl Iterator<Item = Command>) -> impl FnOnce(&mut EngineSession) {
    move |session| commands.for_each(|it| drop(run(session, vec![it])))
}

fn create_under(index: usize, parent: Option<usize>) -> Command {
    let mut command = create(index);
    if let Command::CreateEntity { parent: link, .. } = &mut command {
        *link = parent.map(uuid);
    }
    command
}

fn chain(length: usize) -> Vec<Command> {
    Vec::from_iter((0..length).map(|it| create_under(it, it.checked_sub(1))))
}

fn reparent(index: usize, parent: Option<usize>, before: Option<usize>) -> Command {
    Command::Reparent {
        target: uuid(index),
        parent: parent.map(uuid),
        before: before.map(uuid),
    }
}

fn destroy_tree(index: usize) -> Command {
    let targets = vec![uuid(index)];
    Command::DestroyTree { targets }
}

#[test]
fn a_move_before_one_sibling_or_between_the_last_two_sends_as_little_after_thousands() {
    const MOVES: usize = 3000;
    for alternates in [false, true] {
        let mut session = world(0);
        let entities = (0..MOVES).map(|it| create_under(it, None));
        run(&mut session, Vec::from_iter(entities));
        for index in 2..MOVES {
            let next = if alternates { (index - 2) | 1 } else { 1 };
            let (_, bytes) = run(&mut session, vec![reparent(index, None, Some(next))]);
            assert!(bytes <= 120, "{bytes} B for move {index}");
        }
    }
}

#[test]
fn building_a_chain_and_deleting_it_from_the_bottom() {
    let build_and_delete = |size| {
        chain(size)
            .into_iter()
            .chain((1..size).rev().map(destroy_tree))
    };
    assert_scales(100, |_, size| one_by_one(build_and_delete(size)));
    assert_scales(100, |_, size| {
        move |session| drop(run(session, Vec::from_iter(build_and_delete(size))))
    });
}

#[test]
fn taking_a_chain_apart_and_undoing_that() {
    assert_scales(100, |session, size| {
        run(session, chain(size));
        move |session| {
            let moves = (1..size).rev().map(|it| vec![reparent(it, None, None)]);
            let steps = Vec::from_iter(moves.map(|it| run(session, it).0));
            for edits in steps.iter().rev() {
                run(session, Work::Invert(edits));
            }
        }
    });
}

#[test]
fn restoring_a_chain_and_undoing_that() {
    assert_scales(100, |session, size| {
        run(session, chain(size));
        let mut past = PastRevision::default();
        past.revert(&run(session, vec![destroy_tree(0)]).0);
        |session| {
            let (edits, _) = run(session, Work::Restore(past, &[]));
            run(session, Work::Invert(&edits));
        }
    });
}

#[test]
fn deleting_assets_one_at_a_time_whether_or_not_they_are_in_use() {
    let asset = |index: usize| AssetUuid::from_random_bits(digest::hash128(1, &index));
    for are_in_use in [false, true] {
        assert_scales(1024, |session, size| {
            let material = |index| Asset {
                uuid: asset(index),
                name: String::new(),
                folder: String::new(),
                source: None,
                content: AssetContent::Material(Vec::new()),
            };
            let paint = |index| Command::SetProperty {
                target: uuid(index),
                component: MeshRenderer::TYPE,
                field: MeshRenderer::MATERIALS,
                value: vec![Some(asset(index))].into(),
            };
            let mut commands = Vec::from_iter((0..size).map(create));
            commands.extend((0..size).map(|it| Command::CreateAsset(material(it).into())));
            commands.extend((0..size).filter(|_| are_in_use).map(paint));
            run(session, commands);
            move |session| {
                for index in 0..size {
                    let assets = vec![asset(index)];
                    let commands = vec![Command::DestroyAssets { assets }];
                    let refusal = session.execute_authoring(commands, &Vec::new()).err();
                    let user = uuid(index).to_string();
                    let names_its_user = refusal.map(|it| it.message.contains(&user));
                    assert_eq!(names_its_user, are_in_use.then_some(true));
                }
            }
        });
    }
}

fn lift(index: usize, height: usize) -> Command {
    Command::SetProperty {
        target: uuid(index),
        component: Transform::TYPE,
        field: Transform::POSITION,
        value: [0.0, height as f64, 0.0].into(),
    }
}

#[test]
fn a_chain_past_the_depth_limit_is_refused_for_that_whatever_follows() {
    let spread = |size| Vec::from_iter((0..size).step_by(1026).map(uuid));
    let endings: [&dyn Fn(usize) -> Vec<Command>; 3] = [
        &|size| {
            vec![Command::DuplicateTree {
                targets: spread(size),
            }]
        },
        &|size| {
            vec![Command::DestroyTree {
                targets: spread(size),
            }]
        },
        &|size| {
            vec![
                Command::DuplicateTree {
                    targets: vec![uuid(size - 1); 2]
                };
                size / 1000
            ]
        },
    ];
    for ending in endings {
        assert_scales(10_000, |_, size| {
            let commands = [chain(size), ending(size)].concat();
            |session| {
                let refusal = session
                    .execute_authoring(commands, &Vec::new())
                    .unwrap_err();
                assert!(
                    refusal.message.contains("deeper than the limit"),
                    "{refusal}"
                );
            }
        });
    }
}

#[test]
fn moving_the_top_of_a_chain_between_creations_at_its_bottom() {
    assert_scales(100, |session, size| {
        run(session, chain(size));
        let pair = move |it| [lift(0, it), create_under(size + it, Some(size - 1))];
        one_by_one((0..size).flat_map(pair))
    });
}

#[test]
fn moving_the_bottom_of_a_chain_before_each_link_is_taken_off() {
    assert_scales(100, |session, size| {
        run(session, chain(size));
        let pair = |it| [lift(it, 1), reparent(it, None, None)];
        one_by_one((1..size).rev().flat_map(pair))
    });
}

#[test]
fn the_newest_large_past_revision_stays_cached_for_a_while() {
    const SIZE: usize = 4800;
    let mut session = world(SIZE);
    let checkpoints = [0, 1].map(|height| {
        let revision = session.counters().revision;
        let moves = Vec::from_iter((0..SIZE).map(|it| lift(it, height)));
        (revision, run(&mut session, moves).0)
    });
    let restore = |session: &mut EngineSession, past, index| {
        run(session, Work::Restore(past, &[uuid(index)]));
    };
    for (index, (revision, _)) in checkpoints.iter().enumerate() {
        let (mut past, mut since) = (
            PastRevision::unchanged(*revision, *revision),
            PastRevision::default(),
        );
        (checkpoints[index..].iter().rev()).for_each(|(_, edits)| since.revert(edits));
        past.advance(session.counters().revision, since);
        restore(&mut session, past, index);
    }
    let [older, newer] = checkpoints.map(|(revision, _)| revision);
    for (steps, kept) in [(1, SIZE), (100, SIZE), (SIZE / 10, 0)] {
        (0..steps).for_each(|it| drop(run(&mut session, vec![lift(0, steps + it + 2)])));
        assert_eq!(session.take_past_revision(older).size(), 0);
        let past = session.take_past_revision(newer);
        assert_eq!(past.size(), kept, "after {steps} steps");
        if kept > 0 {
            restore(&mut session, past, 0);
        }
    }
}

#[test]
fn taking_parts_out_of_an_instance_and_reverting_their_fields_one_at_a_time() {
    let revert = |index| Command::RevertOverrides(uuid(index).into());
    let take_out = |index| reparent(index, None, None);
    for command in [take_out, revert] {
        assert_scales(100, |session, size| {
            let parts = (1..size).map(|it| create_under(it, Some(0)));
            let prefab = Command::CreatePrefab {
                uuid: None,
                name: String::new(),
                from: uuid(0),
            };
            let made = [create_under(0, None)]
                .into_iter()
                .chain(parts)
                .chain([prefab]);
            run(session, Vec::from_iter(made.chain((1..size).map(move_far))));
            one_by_one((1..size).map(command))
        });
    }
}
