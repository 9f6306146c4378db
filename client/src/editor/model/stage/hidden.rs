//! What this user has hidden. Nobody else hears of it.

use foldhash::HashSet;
use jarvig_protocol::EntityUuid;

use crate::editor::model::outliner::WorldOutlinerModel;

#[derive(Debug, Default)]
pub struct Hidden {
    /// What the user chose. A deleted one stays, so that it is still hidden after an undo.
    chosen: HashSet<EntityUuid>,
    /// Those that exist, and their descendants.
    all: HashSet<EntityUuid>,
    /// The version of the rows that `all` is made from.
    rows: Option<u64>,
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

    pub fn hide(&mut self, entities: &[EntityUuid]) {
        self.chosen.extend(entities);
        self.rows = None;
    }

    /// An entity can only show if its ancestors do.
    pub fn show(&mut self, entities: &[EntityUuid], outliner: &WorldOutlinerModel) {
        for entity in entities {
            for it in std::iter::successors(Some(*entity), |it| outliner.info(*it)?.parent) {
                self.chosen.remove(&it);
            }
        }
        self.rows = None;
    }

    pub fn show_all(&mut self) {
        self.chosen.clear();
        self.rows = None;
    }

    pub fn refresh(&mut self, outliner: &WorldOutlinerModel) {
        if self.rows.replace(outliner.version()) != self.rows {
            let rows = self.chosen.iter().flat_map(|it| outliner.subtree(*it));
            let all = rows.map(|row| row.uuid).collect();
            self.version += u64::from(all != self.all);
            self.all = all;
        }
    }
}
