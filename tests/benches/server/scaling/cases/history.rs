//! Requests that stand alone: locks, invites, undo, checkpoints, restore and load.

use anyhow::bail;
use jarvig_protocol::wire::{Query, QueryResult, Role};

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
    shapeless(
        "Invite",
        Requests(|it| Ok(guests(it).map(invite).collect())),
    ),
    shapeless(
        "Revoke",
        Requests(|it| {
            it.server.run(guests(it).map(invite).collect(), 1)?;
            Ok(guests(it).map(|name| Command::Revoke { name }).collect())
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
            let first = it.server.session().counters().revision + 1;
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
    case(
        "Load",
        Request(|it| {
            it.server.ask(Query::World);
            let Some(QueryResult::Content(content)) = it.server.check_answers(false)?.pop() else {
                bail!("the level was not read");
            };
            it.run(vec![destroy_trees([ROOT])])?;
            Ok(Command::Load(content))
        }),
    ),
];

/// Fewer than the entities, to stay within the limit on invites.
fn guests(level: &Level) -> impl Iterator<Item = String> + use<> {
    (0..level.size / 4).map(|number| format!("Guest {number}"))
}

fn invite(name: String) -> Command {
    Command::Invite {
        name,
        role: Role::Editor,
        token_hash: jarvig_protocol::Token::random().hashed(),
    }
}
