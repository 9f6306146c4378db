//! The hulls that came with a model, as hidden entities, and the meshes that they are named after.

use foldhash::HashMap;
use jarvig_protocol::EntityDetails;
use jarvig_protocol::components::{ColliderShape, MeshRenderer};

use super::collision::collider_of;
use super::layout::Layout;
use super::read;
use crate::scene::owners_of_hull;

/// Entities are named by their places in the list that it was made from.
#[derive(Default)]
pub struct ArtistsHulls {
    by_owner: HashMap<usize, Vec<usize>>,
    owners: HashMap<usize, usize>,
}

impl ArtistsHulls {
    /// A hull's owner is its parent or its sibling, and stops nobody itself.
    pub fn among(entities: &[&EntityDetails], layout: &Layout) -> Self {
        let is = |index: usize, is_visible, shape| {
            let mut renderers = entities[index]
                .components
                .iter()
                .filter_map(read::<MeshRenderer>);
            collider_of(entities[index]).is_some_and(|it| it.shape == shape && !it.trigger)
                && renderers.any(|it| it.visible == is_visible)
        };
        let mut owners = HashMap::default();
        for index in (0..entities.len()).filter(|index| is(*index, true, ColliderShape::None)) {
            for parent in [Some(index), layout.parent(index)] {
                owners
                    .entry((parent, &*entities[index].name))
                    .or_insert(index);
            }
        }
        let mut found = Self::default();
        for hull in (0..entities.len()).filter(|index| is(*index, false, ColliderShape::Convex)) {
            let mut names = owners_of_hull(&entities[hull].name);
            if let Some(owner) = names.find_map(|name| owners.get(&(layout.parent(hull), name))) {
                found.by_owner.entry(*owner).or_default().push(hull);
                found.owners.insert(hull, *owner);
            }
        }
        found
    }

    pub fn of(&self, owner: usize) -> &[usize] {
        self.by_owner.get(&owner).map_or(&[], Vec::as_slice)
    }

    pub fn owner_of(&self, hull: usize) -> Option<usize> {
        self.owners.get(&hull).copied()
    }
}
