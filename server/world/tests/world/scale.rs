//! The limits on numbers of entities. Run with `--release -- --ignored`.

use jarvig_protocol::ErrorKind::LimitExceeded;
use jarvig_protocol::limits::ENTITIES;
use jarvig_protocol::{Command, EntityUuid, Refusal};
use jarvig_world::EngineSession;

use crate::commands::*;
use crate::fixture::{Fixture, assert_mentions};

/// The fixture's own checks would copy the whole world for each request.
fn run(session: &mut EngineSession, commands: Vec<Command>) -> Result<Vec<EntityUuid>, Refusal> {
    let step = session.execute_authoring(commands, &Vec::new())?;
    session.publish(drop);
    Ok(step.outcome.created)
}

#[test]
#[ignore = "takes 3 GB, and minutes in a debug build"]
fn a_world_holds_and_a_request_touches_four_million_entities_and_no_more() {
    const TREE: usize = ENTITIES / 4;
    let session = &mut Fixture::empty().session;
    let folder = |parent| create(EntityUuid::random(), "", parent, &[]);
    let first = run(session, vec![folder(None)]).unwrap()[0];
    let leaves = run(session, (1..TREE).map(|_| folder(Some(first))).collect()).unwrap();
    let mut copy = || run(session, vec![duplicate_trees(&[first])]).map(|created| created[0]);
    let (second, third) = (copy().unwrap(), copy().unwrap());

    // World Settings makes a fourth tree one too many.
    let refusal = copy().unwrap_err();
    assert_eq!(refusal.kind, LimitExceeded);
    assert_mentions(&refusal.message, &["4000001", "limit is 4000000"]);
    let fourth = run(
        session,
        vec![destroy(leaves[0]), duplicate_trees(&[second])],
    )
    .unwrap()[0];
    assert_eq!(session.world().entity_count(), ENTITIES);
    for command in [folder(None), duplicate(first)] {
        assert_eq!(run(session, vec![command]).unwrap_err().kind, LimitExceeded);
    }

    let request = |renames| {
        let mut commands = vec![rename(first, "Doomed"); renames];
        commands.push(destroy_trees(&[first, second, third, fourth]));
        commands
    };
    let refusal = run(session, request(2)).unwrap_err();
    assert_eq!(refusal.kind, LimitExceeded);
    assert_mentions(&refusal.message, &["may touch 4000000"]);
    run(session, request(1)).unwrap();
    assert_eq!(session.world().entity_count(), 1);
    assert_eq!(session.world().audit(), Ok(()));
}
