//! Ten times the work may touch and allocate at most twelve times as much.

use super::*;
use crate::Past;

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
    // A list that doubles its room may have done so just before the end.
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
        let mut past = Past::default();
        past.take_back(&run(session, vec![destroy_tree(0)]).0);
        |session| {
            let (edits, _) = run(session, Work::Restore(past, &[]));
            run(session, Work::Invert(&edits));
        }
    });
}

#[test]
fn deleting_assets_one_at_a_time_whether_or_not_they_are_in_use() {
    let asset = |index: usize| AssetUuid::from_random_bits(digest::wide(1, &index));
    for are_in_use in [false, true] {
        assert_scales(1024, |session, size| {
            let material = |index| Asset {
                uuid: asset(index),
                name: String::new(),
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
