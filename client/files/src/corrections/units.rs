//! How the unit and origin of each mesh have changed.

use foldhash::HashMap;
use jarvig_interchange::{Edits, FrameChange, OldMesh, PreviousImport, Unit};
use jarvig_link::{Link, LinkError};
use jarvig_protocol::blob::MeshData;
use jarvig_protocol::components::{MeshRenderer, Transform};
use jarvig_protocol::history::HistoryFilter;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{AssetUuid, EntityReport, EntityUuid, ErrorKind};

use crate::Error;
use crate::users::component;

/// A mesh whose frame has changed. One of version 0.1.0 comes with its geometry, if not lost.
type Changed<'a> = (AssetUuid, &'a FrameChange, Option<MeshData>);

/// Leaves out the meshes of version 0.1.0 that were in metres.
pub(super) fn changed_meshes<'a>(
    link: &Link,
    earlier: &'a PreviousImport,
) -> Result<Vec<Changed<'a>>, Error> {
    let mut changed = Vec::new();
    for (mesh, change) in &earlier.frame_changes {
        let FrameChange::Unknown(old) = change else {
            changed.push((*mesh, change, None));
            continue;
        };
        let geometry = match link.blobs().fetch(old.blob) {
            Ok(bytes) => MeshData::decode(&bytes).ok(),
            Err(LinkError::Damaged(_)) => None,
            Err(LinkError::Refused(refusal)) if refusal.kind != ErrorKind::Busy => None,
            Err(error) => return Err(error.into()),
        };
        if old.is_quantized(geometry.as_ref()) {
            changed.push((*mesh, change, geometry));
        }
    }
    Ok(changed)
}

/// The map from each mesh's old frame to its new one, if they differ. `users` show those meshes.
pub(super) fn find(
    link: &mut Link,
    changed: Vec<Changed<'_>>,
    users: &[EntityReport],
) -> Result<HashMap<AssetUuid, Unit>, Error> {
    let mut by_mesh: HashMap<_, Vec<_>> = HashMap::default();
    for entity in users {
        let mesh = component::<MeshRenderer>(&entity.details).map(|renderer| renderer.mesh);
        by_mesh.entry(mesh).or_default().push(entity);
    }
    let mut units = HashMap::default();
    for (mesh, change, geometry) in changed {
        let users = by_mesh.remove(&Some(mesh)).unwrap_or_default();
        let unit = match change {
            FrameChange::Known(unit) => *unit,
            FrameChange::Unknown(old) => old_unit(link, old, geometry.as_ref(), &users)?,
        };
        units.extend((unit != Unit::default()).then_some((mesh, unit)));
    }
    Ok(units)
}

/// The unit that a quantized mesh of version 0.1.0 is in.
fn old_unit(
    link: &mut Link,
    old: &OldMesh,
    geometry: Option<&MeshData>,
    users: &[&EntityReport],
) -> Result<Unit, Error> {
    let references = (users.iter()).filter(|user| old.can_be_reference(&user.details.name));
    let reference = match references.min_by(|a, b| a.order.cmp(&b.order)) {
        Some(oldest) => {
            component::<Transform>(&oldest.details).zip(Some(edits(link, oldest.details.uuid)?))
        }
        None => None,
    };
    let reference = reference.as_ref().map(|(pose, edits)| (pose, *edits));
    Ok(old.unit(geometry, reference))
}

/// What history's labels say was done to an entity.
fn edits(link: &mut Link, entity: EntityUuid) -> Result<Edits, Error> {
    let filter = HistoryFilter {
        entity: Some(entity),
        ..HistoryFilter::default()
    };
    let QueryResult::History(steps) = link.read(Query::History(filter))? else {
        return Ok(Edits::Unknown);
    };
    // A label with "and" names only the first of several changes.
    let keeps_scale = |label: &str| {
        let verbs = ["Move ", "Rotate ", "Rename "];
        verbs.iter().any(|verb| label.starts_with(verb)) && !label.contains(" and ")
    };
    Ok(match steps.split_last() {
        Some((first, later)) if first.label.starts_with("Import ") => match later {
            [] => Edits::None,
            _ if later.iter().all(|step| keeps_scale(&step.label)) => Edits::NotScaled,
            _ => Edits::Unknown,
        },
        _ => Edits::Unknown,
    })
}
