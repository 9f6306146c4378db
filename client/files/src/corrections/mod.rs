//! Keeping what shows a mesh as it looked, when the mesh's new version has another unit, origin or
//! order of primitives.
//!
//! A value is corrected where it is stored: in an entity, an override, a prefab's node or the
//! override of a nested instance. Whatever inherits it follows, and gains no override.

mod entities;
mod fields;
mod prefabs;
mod units;

use std::collections::BTreeSet;

use jarvig_interchange::{Imports, PreviousImport};
use jarvig_link::Link;
use jarvig_protocol::Command;

use self::fields::Changes;
use super::Error;
use super::users::{read, showing};

/// The commands for all that shows the meshes of an earlier import.
pub(super) fn commands(
    link: &mut Link,
    imports: &Imports,
    earlier: &PreviousImport,
    warnings: &mut Vec<String>,
) -> Result<Vec<Command>, Error> {
    let changed = units::changed_meshes(link, earlier)?;
    let mut meshes = BTreeSet::from_iter(changed.iter().map(|(mesh, ..)| *mesh));
    meshes.extend(earlier.moved_primitives.keys());
    let meshes = Vec::from_iter(meshes);
    let users = showing(link, &meshes, u32::MAX)?;
    let users = read(link, &users)?;
    let mut changes = Changes::new(earlier, units::find(link, changed, &users)?);

    let prefabs = imports.prefabs_showing(&meshes);
    let mut commands = entities::correct(link, &mut changes, users, &prefabs, warnings)?;
    commands.extend(prefabs::correct(link, &mut changes, &prefabs)?);
    if changes.has_set_poses {
        warnings.push(
            "quantized meshes have another unit or origin than before, so their entities have new \
             positions and scales that show them as they were"
                .into(),
        );
    }
    Ok(commands)
}
