//! The answers to queries.

use jarvig_protocol::wire::{self, Query, QueryResult, Status, User};
use jarvig_protocol::{EntityDetails, EntityUuid, ErrorKind, Refusal, limits};
use jarvig_world::{EngineSession, SceneWorld};

pub(super) fn answer<'a>(
    session: &EngineSession,
    users: impl Iterator<Item = &'a User>,
    query: Query,
) -> Result<QueryResult, Refusal> {
    let (world, counters) = (session.world(), session.counters());
    match query {
        Query::Status => Ok(QueryResult::Status(Status {
            revision: counters.revision,
            hierarchy_revision: counters.hierarchy_revision,
            entity_count: world.entity_count() as u64,
            hash: world.authored_hash(),
            users: users.cloned().collect(),
        })),
        Query::Entities(uuids) => entities(world, uuids).map(QueryResult::Entities),
        _ => Err(ErrorKind::Unsupported.because("this server does not know that query")),
    }
}

fn entities(world: &SceneWorld, uuids: Vec<EntityUuid>) -> Result<Vec<EntityDetails>, Refusal> {
    let over = |limit: usize, unit: &str| {
        ErrorKind::LimitExceeded.because(format!("one read is limited to {limit} {unit}"))
    };
    if uuids.len() > limits::INSPECTED_ENTITIES {
        return Err(over(limits::INSPECTED_ENTITIES, "entities"));
    }
    let mut bytes = 0;
    let read = |uuid| {
        let absent = || ErrorKind::NotFound.because(format!("there is no entity {uuid}"));
        let details = world.details(uuid).ok_or_else(absent)?;
        bytes += wire::encode(&details).len();
        if bytes > limits::REQUEST_BYTES {
            return Err(over(limits::REQUEST_BYTES, "bytes"));
        }
        Ok(details)
    };
    uuids.into_iter().map(read).collect()
}
