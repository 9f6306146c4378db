//! Asking the server about the entities that an import concerns. An import has no replica.

use jarvig_link::{Link, LinkError};
use jarvig_protocol::components::Described;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{AssetUuid, EntityReport, EntityUuid, ErrorKind, limits};

use super::Error;

/// Those that show one of the meshes, visible or not.
pub(super) fn showing(link: &mut Link, meshes: &[AssetUuid]) -> Result<Vec<EntityReport>, Error> {
    let entities = in_pages(meshes, |page| uuids(link, Query::Showing(page, u32::MAX)))?;
    read(link, &entities)
}

/// One that shows the first of the meshes that any does.
pub(super) fn first_showing(
    link: &mut Link,
    meshes: &[AssetUuid],
) -> Result<Option<EntityUuid>, Error> {
    let entities = in_pages(meshes, |page| uuids(link, Query::Showing(page, 1)))?;
    Ok(entities.first().copied())
}

pub(super) fn children(link: &mut Link, parents: &[EntityUuid]) -> Result<Vec<EntityUuid>, Error> {
    in_pages(parents, |page| uuids(link, Query::Children(page)))
}

/// Those of the entities that exist, as they are now.
pub(super) fn read(link: &mut Link, entities: &[EntityUuid]) -> Result<Vec<EntityReport>, Error> {
    in_pages(entities, |page| Ok(link.reports(Query::Existing(page))?))
}

/// The entity and its ancestors, upward, or nothing if it has gone.
pub(super) fn lineage(link: &mut Link, entity: EntityUuid) -> Result<Vec<EntityReport>, Error> {
    match link.reports(Query::Lineage(entity)) {
        Err(LinkError::Refused(refusal)) if refusal.kind == ErrorKind::NotFound => Ok(Vec::new()),
        found => Ok(found?),
    }
}

pub(super) fn component<T: Described>(entity: &EntityReport) -> Option<T> {
    entity
        .details
        .component(T::TYPE)
        .map(|fields| T::from_known_fields(fields))
}

fn uuids(link: &mut Link, query: Query) -> Result<Vec<EntityUuid>, Error> {
    match link.read(query)? {
        QueryResult::Uuids(uuids) => Ok(uuids),
        _ => Err(Error::file("the server answered another question")),
    }
}

fn in_pages<Id: Clone, T>(
    ids: &[Id],
    mut ask: impl FnMut(Vec<Id>) -> Result<Vec<T>, Error>,
) -> Result<Vec<T>, Error> {
    let mut found = Vec::new();
    for page in ids.chunks(limits::INSPECTED_ENTITIES) {
        found.extend(ask(page.to_vec())?);
    }
    Ok(found)
}
