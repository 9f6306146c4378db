//! Finding the entities that show a mesh, without reading the whole world for each file.

use foldhash::HashMap;
use jarvig_link::{Link, LinkError};
use jarvig_protocol::components::{Described, MeshRenderer};
use jarvig_protocol::{AssetUuid, Class, EntityDetails, EntityUuid, limits};

use super::Error;

#[derive(Clone, Copy)]
pub(super) struct User {
    pub entity: EntityUuid,
    pub overrides_materials: bool,
}

/// Each index is made when it is first needed, once for all files.
#[derive(Default)]
pub(super) struct Users {
    by_mesh: Option<HashMap<AssetUuid, Vec<User>>>,
    children: Option<HashMap<EntityUuid, Vec<EntityUuid>>>,
}

impl Users {
    /// Those that show the mesh, visible or not.
    pub fn of(&mut self, link: &mut Link, mesh: AssetUuid) -> Result<&[User], Error> {
        let index = match self.by_mesh.take() {
            Some(index) => index,
            None => index(link)?,
        };
        Ok(self.by_mesh.insert(index).get(&mesh).map_or(&[], |it| it))
    }

    pub fn children(&mut self, link: &Link, parent: EntityUuid) -> &[EntityUuid] {
        let children = self.children.get_or_insert_with(|| {
            let mut children: HashMap<_, Vec<_>> = HashMap::default();
            let rows = link.replica().rows();
            for (parent, child) in rows.filter_map(|row| Some((row.parent?, row.uuid))) {
                children.entry(parent).or_default().push(child);
            }
            children
        });
        children.get(&parent).map_or(&[], |it| it)
    }
}

fn index(link: &mut Link) -> Result<HashMap<AssetUuid, Vec<User>>, Error> {
    let mut index: HashMap<_, Vec<_>> = HashMap::default();
    let mut add = |mesh, entity, overrides_materials| {
        index.entry(mesh).or_default().push(User {
            entity,
            overrides_materials,
        });
    };
    let (replica, scene) = (link.replica(), link.replica().snapshot());
    for record in scene.instances().map(|it| it.record) {
        if let Some(mesh) = scene.mesh(record.mesh).filter(|_| record.draws_its_mesh()) {
            add(mesh.asset, record.entity, !record.overrides.is_empty());
        }
    }
    // The replica lacks those that are not visible. A block's class would hide that of a mesh on
    // the same entity.
    let rows = (replica.rows()).filter(|row| matches!(row.class, Some(Class::Mesh | Class::Block)));
    let rows = rows.filter(|row| {
        let mut drawn = scene.instances_in(row.frame).map(|it| it.record);
        !drawn.any(|it| it.entity == row.uuid && it.draws_its_mesh())
    });
    let unseen: Vec<_> = rows.map(|row| row.uuid).collect();
    for entity in read(link, &unseen)? {
        if let Some(renderer) = component::<MeshRenderer>(&entity) {
            add(renderer.mesh, entity.uuid, !renderer.materials.is_empty());
        }
    }
    Ok(index)
}

/// Those of the entities that exist, as they are now.
pub(super) fn read(link: &mut Link, entities: &[EntityUuid]) -> Result<Vec<EntityDetails>, Error> {
    let mut found = Vec::new();
    for page in entities.chunks(limits::INSPECTED_ENTITIES) {
        let mut page = page.to_vec();
        found.extend(loop {
            let (asked, result) = (page.len(), link.entities(page.clone()));
            page.retain(|it| link.replica().row(*it).is_some());
            match result {
                // One has been deleted, which the replica now knows.
                Err(LinkError::Refused(_)) if page.len() < asked => {}
                result => break result?,
            }
        });
    }
    Ok(found)
}

pub(super) fn component<T: Described>(entity: &EntityDetails) -> Option<T> {
    T::from_fields(entity.component(T::TYPE)?)
}
