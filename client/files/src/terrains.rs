//! Heightmaps as new terrains, or into the terrains that they made before.

use std::path::Path;

use jarvig_interchange::{Heightmap, Model};
use jarvig_link::Link;
use jarvig_protocol::EntityUuid;
use jarvig_protocol::wire::Query;

use super::Error;
use super::options::{ImportOptions, Place};
use super::users::{read, trees};

/// What a heightmap does to the world, and whether that is to update a terrain. The terrains
/// `taken` are those of other files of this import.
pub(super) fn read_terrain(
    link: &mut Link,
    file: &Path,
    options: &ImportOptions,
    taken: &[EntityUuid],
) -> Result<(Model, bool), Error> {
    let heightmap = Heightmap::open(file).map_err(Error::file)?;
    let mut uuids = link.uuids(Query::Find("type:Terrain".into()))?;
    uuids.retain(|uuid| !taken.contains(uuid));
    let terrains = Vec::from_iter(read(link, &uuids)?.into_iter().map(|it| it.details));
    let (earlier, warning) = heightmap.find_terrain(&terrains, options.versions);
    let scale = options.heightmap_scale;
    let (model, is_version) = match (earlier, options.place) {
        (_, Place::Always) => {
            return Ok((
                heightmap.create(earlier, scale).map_err(Error::file)?,
                false,
            ));
        }
        (None, Place::Never) => {
            let cause = "a heightmap becomes a terrain, which is no asset for the library";
            return Err(Error::file(cause));
        }
        (None, Place::IfAbsent) => (heightmap.create(None, scale), false),
        (Some(earlier), _) => {
            // Only this read has the heights, paint and holes.
            let tree = trees(link, &[earlier.uuid])?;
            let entity = tree.first().ok_or(Error::file("its terrain has gone"))?;
            (heightmap.update(entity, scale), true)
        }
    };
    let mut model = model.map_err(Error::file)?;
    model.warnings.extend(warning);
    Ok((model, is_version))
}
