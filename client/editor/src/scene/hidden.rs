//! What this user has hidden. Nobody else hears of it.

use foldhash::HashSet;
use jarvig_protocol::EntityUuid;

use crate::hierarchy::WorldOutlinerModel;

#[derive(Debug, Default)]
pub struct Hidden {
    /// What the user chose. A deleted one stays, so that it is still hidden after an undo.
    chosen: HashSet<EntityUuid>,
    /// Those that exist, and their descendants.
    all: HashSet<EntityUuid>,
    version: u64,
}

impl Hidden {
    pub fn contains(&self, entity: EntityUuid) -> bool {
        self.all.contains(&entity)
    }

    pub fn all(&self) -> &HashSet<EntityUuid> {
        &self.all
    }

    /// Rises whenever [`Self::all`] changes.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn hide(&mut self, entities: &[EntityUuid], hierarchy: &WorldOutlinerModel) {
        self.chosen.extend(entities);
        self.follow(entities, hierarchy);
    }

    /// An entity can only show if its ancestors do.
    pub fn show(&mut self, entities: &[EntityUuid], hierarchy: &WorldOutlinerModel) {
        let lineages = entities
            .iter()
            .flat_map(|entity| hierarchy.lineage(*entity));
        let shown = (lineages.map(|row| row.uuid)).filter(|uuid| self.chosen.remove(uuid));
        let shown: Vec<_> = shown.collect();
        self.follow(&shown, hierarchy);
    }

    pub fn show_all(&mut self) {
        self.version += u64::from(!self.all.is_empty());
        (self.chosen, self.all) = Default::default();
    }

    /// Call it after a baseline.
    pub fn start_over(&mut self, hierarchy: &WorldOutlinerModel) {
        self.version += u64::from(!std::mem::take(&mut self.all).is_empty());
        self.follow(&Vec::from_iter(self.chosen.iter().copied()), hierarchy);
    }

    /// Call it with the entities whose rows have come, gone or changed.
    pub fn follow(&mut self, entities: &[EntityUuid], hierarchy: &WorldOutlinerModel) {
        if self.chosen.is_empty() && self.all.is_empty() {
            return;
        }
        for &top in entities {
            let is_hidden = (hierarchy.lineage(top)).any(|row| self.chosen.contains(&row.uuid));
            if !self.set(top, is_hidden) {
                continue;
            }
            // A parent comes before its children.
            for row in hierarchy.subtree(top).skip(1) {
                let inherits = row.parent.is_some_and(|parent| self.contains(parent));
                self.set(row.uuid, inherits || self.chosen.contains(&row.uuid));
            }
        }
    }

    /// Says whether that changed anything.
    fn set(&mut self, entity: EntityUuid, is_hidden: bool) -> bool {
        let has_changed = match is_hidden {
            true => self.all.insert(entity),
            false => self.all.remove(&entity),
        };
        self.version += u64::from(has_changed);
        has_changed
    }
}
