//! The depth of the hierarchy, the entities of a world, and those that one step touches.

use jarvig_protocol::ErrorKind::{LimitExceeded, Unsupported};
use jarvig_protocol::{Command, EntityUuid, TypeId, limits};

use crate::capped::{Budget, CHEAP, Capped, folder};

const TOUCHED: (jarvig_protocol::ErrorKind, &str) = (LimitExceeded, "may touch 4000000");
const HELD: (jarvig_protocol::ErrorKind, &str) = (LimitExceeded, "limit is 4000000");

/// Entities that each stand under the one before, and the commands that make them.
fn chain(length: usize) -> (Vec<EntityUuid>, Vec<Command>) {
    let uuids: Vec<_> = (0..length).map(|_| EntityUuid::random()).collect();
    let parents = [None].into_iter().chain(uuids.iter().copied().map(Some));
    let links = uuids.iter().zip(parents);
    let commands = links
        .map(|(uuid, parent)| folder(Some(*uuid), parent))
        .collect();
    (uuids, commands)
}

fn copy(target: EntityUuid) -> Command {
    let targets = vec![target];
    Command::DuplicateTree { targets }
}

fn rename(target: EntityUuid) -> Command {
    let name = "Renamed".into();
    Command::Rename { target, name }
}

#[test]
fn the_hierarchy_has_1024_levels_and_no_more() {
    let capped = Capped::start();
    let mut client = capped.client();
    let ((deep, commands), (pair, more)) = (chain(limits::HIERARCHY_DEPTH), chain(2));
    client.accepts(&[commands, more].concat());
    let under = |level: usize| Command::Reparent {
        target: pair[0],
        parent: Some(deep[level - 1]),
        before: None,
    };
    let limit = (LimitExceeded, "limit of 1024");
    for command in [folder(None, deep.last().copied()), under(1023)] {
        capped.refuses("level 1,025", CHEAP, limit, || client.execute(&[command]));
    }
    assert!(client.accepts(&[under(1022)]).changed);
}

#[test]
fn copies_of_copies_are_counted_before_any_is_made() {
    let capped = Capped::start();
    let mut client = capped.client();
    // Copied from the bottom up, each tree is twice the last and one more.
    let (uuids, creates) = chain(22);
    let copies: Vec<_> = uuids.iter().rev().copied().map(copy).collect();
    let both = [&creates[..], &copies].concat();
    capped.refuses("22 nested copies of new entities", CHEAP, TOUCHED, || {
        client.execute(&both)
    });
    client.accepts(&creates);
    capped.refuses("22 nested copies", CHEAP, TOUCHED, || {
        client.execute(&copies)
    });
    assert_eq!(client.accepts(&copies[..8]).created.len(), (1 << 9) - 2 - 8);
}

/// A request's first command is bad, so the refusal shows whether the count came first.
#[test]
fn the_count_is_exact() {
    let capped = Capped::start();
    let mut client = capped.client();
    let (uuids, creates) = chain(21);
    client.accepts(&creates);
    let bad = Command::RemoveComponent {
        target: uuids[0],
        component: TypeId(199),
    };
    let passed = (Unsupported, "not a component");

    // After the first pass, the tree at each level has 2^level - 1 entities. Going down from there,
    // a copy leaves the trees below it as they are.
    let copying = |entities: usize| {
        let mut commands = vec![bad.clone()];
        commands.extend(uuids[1..].iter().rev().copied().map(copy));
        let mut left = entities - ((1 << 21) - 2 - 20);
        for (uuid, level) in uuids.iter().zip((1..=21).rev()) {
            let size = (1 << level) - 1;
            commands.extend(vec![copy(*uuid); left / size]);
            left %= size;
        }
        commands
    };
    let room = limits::ENTITIES - 1 - uuids.len();
    capped.refuses("a count of 4,000,001 entities", CHEAP, HELD, || {
        client.execute(&copying(room + 1))
    });
    let mut commands = copying(room);
    commands.extend(vec![rename(uuids[0]); limits::STEP_ENTITIES - room - 1]);
    capped.refuses("a count of 4,000,000 of both", CHEAP, passed, || {
        client.execute(&commands)
    });
    commands.push(rename(uuids[0]));
    capped.refuses("a count of 4,000,001 touched", CHEAP, TOUCHED, || {
        client.execute(&commands)
    });
    capped.assert_goes_on();
}

#[test]
#[ignore = "takes 6 GB, and many minutes in a debug build"]
fn a_world_holds_and_a_step_touches_4_000_000_entities_and_no_more() {
    const TREE: usize = limits::ENTITIES / 4;
    let capped = Capped::within(12 << 10, 600);
    let mut client = capped.client();
    let large = Budget {
        mebibytes: 6 << 10,
        seconds: 180.0,
    };
    // A count walks the trees that it names.
    let counting = Budget {
        mebibytes: 128,
        seconds: 5.0,
    };
    let first = client.accepts(&[folder(None, None)]).created[0];
    let (leaf, mut trees) = capped.measure("3,000,000 entities", large, || {
        let leaf = client
            .accepts(&vec![folder(None, Some(first)); TREE - 1])
            .created[0];
        let copies = [(); 2].map(|()| client.accepts(&[copy(first)]).created[0]);
        (leaf, vec![first, copies[0], copies[1]])
    });
    // World Settings makes a fourth tree one too many.
    let last = [Command::DestroyEntity { target: leaf }, copy(trees[1])];
    let fill = || client.accepts(&last).created[0];
    trees.push(capped.measure("the 4,000,000th entity", large, fill));
    // The snapshot of that step is written meanwhile, and would count against what follows.
    capped.wait_until_idle();

    for command in [
        folder(None, None),
        Command::DuplicateEntity { target: first },
    ] {
        capped.refuses("the 4,000,001st entity", CHEAP, HELD, || {
            client.execute(&[command])
        });
    }
    let mut commands = vec![Command::DestroyTree { targets: trees }];
    commands.splice(..0, [rename(first), rename(first)]);
    capped.refuses("touching 4,000,001", counting, TOUCHED, || {
        client.execute(&commands)
    });
    capped.measure("touching 4,000,000", large, || {
        client.accepts(&commands[1..])
    });
    capped.assert_goes_on();
}
