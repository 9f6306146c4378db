//! Keeping entities at their size and place, when a new version of their mesh has another unit or
//! origin.

use std::collections::BTreeMap;

use jarvig_interchange::{Edits, FrameChange, OldMesh, PreviousImport, Unit};
use jarvig_link::{Link, LinkError};
use jarvig_protocol::blob::MeshData;
use jarvig_protocol::components::{Described, MeshRenderer, Transform};
use jarvig_protocol::history::HistoryFilter;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{AssetUuid, Command, EntityReport, EntityUuid, ErrorKind, limits};

use super::Error;
use super::parts::Parts;
use super::users::{children, component, read};

/// A mesh whose frame has changed. One of version 0.1.0 comes with its geometry, unless that is lost.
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

/// The commands that take each mesh's change of frame out of its entities, which are among `users`,
/// and leave their children where they are.
pub(super) fn follow(
    link: &mut Link,
    changed: Vec<Changed<'_>>,
    users: Vec<EntityReport>,
    parts: &Parts,
    warnings: &mut Vec<String>,
) -> Result<Vec<Command>, Error> {
    let (mut poses, mut parents) = (BTreeMap::new(), BTreeMap::new());
    let mut by_mesh: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entity in users {
        let mesh = component::<MeshRenderer>(&entity).map(|renderer| renderer.mesh);
        by_mesh.entry(mesh).or_default().push(entity);
    }
    for (mesh, change, geometry) in changed {
        let users = by_mesh.remove(&Some(mesh)).unwrap_or_default();
        let unit = match change {
            FrameChange::Known(unit) => *unit,
            FrameChange::Unknown(old) => old_unit(link, old, geometry.as_ref(), &users)?,
        };
        if unit == Unit::default() {
            continue;
        }
        for entity in users {
            let (uuid, pose) = (entity.details.uuid, component(&entity).unwrap_or_default());
            poses.insert(uuid, (unit.take_out_of(&pose), entity));
            parents.insert(uuid, unit);
        }
    }
    // One generation at a time, since a folder passes its parent's frame through.
    while !parents.is_empty() {
        let units = std::mem::take(&mut parents);
        let children = children(link, &Vec::from_iter(units.keys().copied()))?;
        for child in read(link, &children)? {
            let uuid = child.details.uuid;
            let Some(&unit) = child.details.parent.and_then(|parent| units.get(&parent)) else {
                continue;
            };
            let pose = poses.remove(&uuid).map(|(pose, _)| pose);
            match pose.or_else(|| component(&child)) {
                Some(pose) => drop(poses.insert(uuid, (unit.put_into(&pose), child))),
                None => drop(parents.insert(uuid, unit)),
            }
        }
    }

    let mut commands = Vec::new();
    for (target, (pose, entity)) in poses {
        let in_range =
            |scale: f64| (scale.abs().clamp(limits::SCALE_MIN, limits::SCALE_MAX)).copysign(scale);
        let mut fields = vec![
            (Transform::POSITION, pose.position),
            (Transform::SCALE, pose.scale.map(in_range)),
        ];
        // A part gets its new pose from the file, and an unchanged field would become an override.
        let now: Transform = component(&entity).unwrap_or_default();
        fields.retain(|&(field, value)| {
            !parts.follows_file(target, Transform::TYPE, field)
                && now.get(field) != Some(value.into())
        });
        if let Some(holder) = entity.locked_by.as_ref().filter(|_| !fields.is_empty()) {
            let name = entity.label();
            return Err(Error::file(format_args!(
                "\"{name}\" ({target}) needs a new pose to keep its size and place with the file's \
                 quantized mesh, and {holder} has locked it: unlock it, and import again"
            )));
        }
        commands.extend(
            fields
                .into_iter()
                .map(|(field, value)| Command::SetProperty {
                    target,
                    component: Transform::TYPE,
                    field,
                    value: value.into(),
                }),
        );
    }
    if !commands.is_empty() {
        warnings.push(
            "quantized meshes have another unit or origin than before, so their entities have new \
             positions and scales that show them as they were"
                .into(),
        );
    }
    Ok(commands)
}

/// The unit that a quantized mesh of version 0.1.0 is in.
fn old_unit(
    link: &mut Link,
    old: &OldMesh,
    geometry: Option<&MeshData>,
    users: &[EntityReport],
) -> Result<Unit, Error> {
    let references = (users.iter()).filter(|user| old.can_be_reference(&user.details.name));
    let reference = match references.min_by(|a, b| a.order.cmp(&b.order)) {
        Some(oldest) => component::<Transform>(oldest).zip(Some(edits(link, oldest.details.uuid)?)),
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
