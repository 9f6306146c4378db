//! Asking the server about the entities that an import concerns. An import has no replica.

use jarvig_interchange::PreviousImport;
use jarvig_link::{Link, LinkError};
use jarvig_protocol::components::Described;
use jarvig_protocol::wire::Query;
use jarvig_protocol::{
    Asset, AssetUuid, EntityDetails, EntityReport, EntityUuid, ErrorKind, limits,
};

type Found<T> = Result<Vec<T>, LinkError>;

/// Those that show one of the meshes, visible or not, mesh by mesh. Each query gives up to `most`.
pub(super) fn showing(link: &mut Link, meshes: &[AssetUuid], most: u32) -> Found<EntityUuid> {
    in_pages(meshes, |page| link.uuids(Query::Showing(page, most)))
}

pub(super) fn children(link: &mut Link, parents: &[EntityUuid]) -> Found<EntityUuid> {
    in_pages(parents, |page| link.uuids(Query::Children(page)))
}

/// The roots of the prefabs' instances, up to `most` of each.
pub(super) fn instances(link: &mut Link, prefabs: &[AssetUuid], most: u32) -> Found<EntityUuid> {
    let mut roots = Vec::new();
    for prefab in prefabs {
        roots.extend(link.uuids(Query::Instances(*prefab, most))?);
    }
    Ok(roots)
}

/// The entities and their descendants, in tree order.
pub(super) fn trees(link: &mut Link, tops: &[EntityUuid]) -> Found<EntityDetails> {
    in_pages(tops, |page| Ok(link.content(Query::Trees(page))?.entities))
}

/// Those of the assets that exist, and all that they need.
pub(super) fn asset_trees(link: &mut Link, assets: &[AssetUuid]) -> Found<Asset> {
    in_pages(assets, |page| {
        Ok(link.content(Query::AssetTrees(page))?.assets)
    })
}

/// Those of the entities that exist, as they are now.
pub(super) fn read(link: &mut Link, entities: &[EntityUuid]) -> Found<EntityReport> {
    in_pages(entities, |page| link.reports(Query::Existing(page)))
}

/// The entity and its ancestors, upward, or nothing if it has gone.
pub(super) fn lineage(link: &mut Link, entity: EntityUuid) -> Found<EntityReport> {
    match link.reports(Query::Lineage(entity)) {
        Err(LinkError::Refused(refusal)) if refusal.kind == ErrorKind::NotFound => Ok(Vec::new()),
        found => found,
    }
}

pub(super) fn component<T: Described>(entity: &EntityDetails) -> Option<T> {
    Some(T::from_known_fields(entity.component(T::TYPE)?))
}

fn in_pages<Id: Clone, T>(ids: &[Id], mut ask: impl FnMut(Vec<Id>) -> Found<T>) -> Found<T> {
    let mut found = Vec::new();
    for page in ids.chunks(limits::INSPECTED_ENTITIES) {
        found.extend(ask(page.to_vec())?);
    }
    Ok(found)
}

/// The entity that holds an earlier import, or else the outermost around a piece of it.
pub(super) fn root_of(
    link: &mut Link,
    earlier: &PreviousImport,
) -> Result<Option<EntityUuid>, LinkError> {
    if let Some(root) = read(link, earlier.root.as_slice())?.pop() {
        return Ok(Some(root.details.uuid));
    }
    if let Some(&root) = instances(link, &earlier.prefabs, 1)?.first() {
        return Ok(Some(root));
    }
    let Some(&piece) = showing(link, &earlier.meshes, 1)?.first() else {
        return Ok(None);
    };
    let lineage = lineage(link, piece)?;
    let is_root =
        |entity: &&EntityReport| entity.class.is_none() && entity.details.name == earlier.root_name;
    let root = lineage.iter().find(is_root).or(lineage.last());
    Ok(root.map(|root| root.details.uuid))
}
