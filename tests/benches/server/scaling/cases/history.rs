//! Requests that stand alone: locks, undo, checkpoints and restore.

use super::*;

pub const CASES: &[Case] = &[
    case(
        "Lock of one",
        Requests(|it| Ok(it.each(|entity| lock([entity], true)))),
    ),
    case("Lock of all", Request(|it| Ok(lock(0..it.size, true)))),
    case(
        "Unlock of one",
        Requests(|it| {
            it.run(vec![lock(0..it.size, true)])?;
            Ok(it.each(|entity| lock([entity], false)))
        }),
    ),
    case(
        "Undo of a Reparent",
        Requests(|it| {
            it.server.run(it.children_first(to_world), 1)?;
            Ok(vec![Command::Undo; it.size])
        }),
    ),
    case(
        "Undo of a DestroyEntity",
        Requests(|it| {
            it.server.run(it.children_first(destroy), 1)?;
            Ok(vec![Command::Undo; it.size])
        }),
    ),
    case(
        "Undo of reparenting all",
        Request(|it| it.run(it.each(to_world)).map(|()| Command::Undo)),
    ),
    case(
        "Undo of a restore",
        Request(|it| {
            after_checkpoint(it, vec![destroy_trees([ROOT])], 1)?;
            it.run(vec![restore([])]).map(|()| Command::Undo)
        }),
    ),
    case(
        "Redo of a move",
        Requests(|it| {
            it.server
                .run([it.each(lift), vec![Command::Undo; it.size]].concat(), 1)?;
            Ok(vec![Command::Redo; it.size])
        }),
    ),
    case(
        "Revert of a Rename",
        Requests(|it| {
            let first = it.server.revision() + 1;
            it.server.run(it.each(rename), 1)?;
            Ok(it.each(|step| Command::Revert {
                revision: first + step as u64,
            }))
        }),
    ),
    shapeless("Checkpoint", Requests(|it| Ok(checkpoints(it)))),
    shapeless(
        "DeleteCheckpoint",
        Requests(|it| {
            let made = checkpoints(it);
            it.server.run(made.clone(), 1)?;
            let deletes = made.into_iter().filter_map(|command| match command {
                Command::Checkpoint { name } => Some(Command::DeleteCheckpoint { name }),
                _ => None,
            });
            Ok(deletes.collect())
        }),
    ),
    case(
        "Restore of a deleted level",
        Request(|it| after_checkpoint(it, vec![destroy_trees([ROOT])], 1).map(|()| restore([]))),
    ),
    case(
        "Restore after many steps",
        Request(|it| after_checkpoint(it, it.each(to_world), 1).map(|()| restore([]))),
    ),
    case(
        "Restore of one entity",
        Requests(|it| {
            after_checkpoint(it, it.each(lift), it.size)?;
            Ok(it.each(|entity| restore([entity])))
        }),
    ),
    case(
        "Restore of one entity, between edits",
        Requests(|it| {
            after_checkpoint(it, it.each(lift), it.size)?;
            Ok((0..it.size / 2)
                .flat_map(|entity| [move_to(entity, 2.0), restore([entity])])
                .collect())
        }),
    ),
    case(
        "Restore after each edit",
        Requests(|it| {
            it.run(vec![checkpoint(0)])?;
            Ok((0..it.size / 2)
                .flat_map(|entity| [lift(entity), restore([])])
                .collect())
        }),
    ),
];
