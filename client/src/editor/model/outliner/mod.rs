//! The outliner's rows. Each list of siblings counts the rows that show beneath it, so an edit, a
//! fold or a jump to any row touches one path through the tree and never walks the world.

mod rows;
mod siblings;
#[cfg(test)]
mod tests;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::{Class, EntityOutlineInfo, EntityUuid, OutlineDelta, limits};

pub use self::rows::Row;
use self::siblings::Siblings;

/// What a row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OutlinerNodeId {
    /// The first row. It is no entity.
    WorldRoot,
    Entity(EntityUuid),
}

impl OutlinerNodeId {
    pub fn entity(self) -> Option<EntityUuid> {
        match self {
            Self::WorldRoot => None,
            Self::Entity(uuid) => Some(uuid),
        }
    }
}

#[derive(Debug, Default)]
struct Branch {
    children: Siblings,
    collapsed: bool,
}

impl Branch {
    /// Its own row and those that show beneath it.
    fn rows(&self) -> usize {
        match self.collapsed {
            true => 1,
            false => 1 + self.children.rows(),
        }
    }
}

#[derive(Debug)]
struct Node {
    info: EntityOutlineInfo,
    branch: Branch,
}

/// The streamed rows as a tree, with this editor's expansion, caret and scroll position.
#[derive(Debug, Default)]
pub struct WorldOutlinerModel {
    world: Branch,
    nodes: HashMap<EntityUuid, Node>,
    caret: Option<OutlinerNodeId>,
    /// In rows. A distance in pixels would outgrow the precision of a toolkit's `f32`.
    scroll: f64,
    /// How many rows the panel has room for.
    page: f64,
    version: u64,
}

impl WorldOutlinerModel {
    /// Takes a baseline's rows in place of all others. What was set on a surviving row stays.
    pub fn rebuild(&mut self, mut delta: OutlineDelta, imported: impl Fn(EntityUuid) -> bool) {
        if !self.nodes.is_empty() {
            let kept: HashSet<_> = delta.rows.iter().map(|row| row.uuid).collect();
            let gone = self.nodes.keys().filter(|uuid| !kept.contains(uuid));
            delta.removed = gone.copied().collect();
        }
        self.apply(delta, imported);
    }

    /// Follows a change. `imported` says whether an entity draws a mesh that is not built in.
    pub fn apply(&mut self, mut delta: OutlineDelta, imported: impl Fn(EntityUuid) -> bool) {
        if delta.is_empty() {
            return;
        }
        self.version += 1;
        // The rows in sight, of which the first to survive is to stay where it is.
        let top = self.scroll as usize;
        let in_sight = self.rows_from(top).take(self.page as usize + 1);
        let anchors: Vec<_> = in_sight.map(|row| row.id).zip(top..).collect();

        // Everything that moves is taken out before anything is put back, since the rows come in
        // no order and a half-applied change may hold a cycle.
        delta.rows.sort_unstable_by(|a, b| a.order.cmp(&b.order));
        let mut removed: HashSet<_> = delta.removed.into_iter().collect();
        let (mut moved, mut new) = (Vec::new(), Vec::new());
        for info in delta.rows {
            let uuid = info.uuid;
            removed.remove(&uuid);
            let Some(old) = self.info(uuid) else {
                let branch = Branch::default();
                self.nodes.insert(uuid, Node { info, branch });
                new.push(uuid);
                continue;
            };
            if (old.parent, &old.order) != (info.parent, &info.order) {
                self.detach(uuid);
                moved.push(uuid);
            }
            self.nodes.entry(uuid).and_modify(|node| node.info = info);
        }
        for uuid in removed {
            self.detach(uuid);
            self.nodes.remove(&uuid);
        }
        for &uuid in moved.iter().chain(&new) {
            self.attach(uuid);
        }
        for uuid in new {
            if self.is_model_root(uuid, &imported) {
                self.set_expanded(OutlinerNodeId::Entity(uuid), false);
            }
        }

        self.caret = (self.caret).filter(|caret| self.branch(caret.entity()).is_some());
        let stayed = |id: &OutlinerNodeId| !id.entity().is_some_and(|it| moved.contains(&it));
        let mut anchors = anchors.into_iter().filter(|(id, _)| stayed(id));
        let shift = anchors.find_map(|(id, was)| Some(self.index_of(id)? as f64 - was as f64));
        self.scroll_by(shift.unwrap_or(0.0));
    }

    /// No row says that it was imported. An import makes a root without a payload under World,
    /// and then entities beneath it that draw the file's meshes.
    fn is_model_root(&self, uuid: EntityUuid, imported: impl Fn(EntityUuid) -> bool) -> bool {
        let root = self.info(uuid);
        let Some(root) = root.filter(|root| root.parent.is_none() && root.class.is_none()) else {
            return false;
        };
        self.subtree(uuid).any(|part| {
            let younger = part.order.serial() > root.order.serial();
            part.class == Some(Class::Mesh) && younger && imported(part.uuid)
        })
    }

    fn branch(&self, owner: Option<EntityUuid>) -> Option<&Branch> {
        match owner {
            None => Some(&self.world),
            Some(uuid) => self.nodes.get(&uuid).map(|node| &node.branch),
        }
    }

    fn branch_mut(&mut self, owner: Option<EntityUuid>) -> Option<&mut Branch> {
        match owner {
            None => Some(&mut self.world),
            Some(uuid) => self.nodes.get_mut(&uuid).map(|node| &mut node.branch),
        }
    }

    fn attach(&mut self, uuid: EntityUuid) -> Option<()> {
        let Node { info, branch } = self.nodes.get(&uuid)?;
        let (parent, order, rows) = (info.parent, info.order.clone(), branch.rows());
        self.branch_mut(parent)?.children.insert(order, uuid, rows);
        self.recount(parent?)
    }

    fn detach(&mut self, uuid: EntityUuid) -> Option<()> {
        let info = self.info(uuid)?;
        let (parent, order) = (info.parent, info.order.clone());
        self.branch_mut(parent)?.children.remove(&order, uuid);
        self.recount(parent?)
    }

    /// Tells an entity's ancestors how many rows it now stands for.
    fn recount(&mut self, mut uuid: EntityUuid) -> Option<()> {
        for _ in 0..limits::HIERARCHY_DEPTH {
            let Node { info, branch } = self.nodes.get(&uuid)?;
            let (parent, order, rows) = (info.parent, info.order.clone(), branch.rows());
            let siblings = &mut self.branch_mut(parent)?.children;
            if !siblings.recount(&order, uuid, rows) {
                break;
            }
            uuid = parent?;
        }
        Some(())
    }

    pub fn info(&self, uuid: EntityUuid) -> Option<&EntityOutlineInfo> {
        self.nodes.get(&uuid).map(|node| &node.info)
    }

    pub fn entity_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn has_children(&self, uuid: EntityUuid) -> bool {
        (self.branch(Some(uuid))).is_some_and(|branch| !branch.children.is_empty())
    }

    /// Rises whenever a row comes, goes or changes.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn set_expanded(&mut self, id: OutlinerNodeId, expanded: bool) {
        if let Some(branch) = self.branch_mut(id.entity()) {
            branch.collapsed = !expanded;
        }
        id.entity().and_then(|uuid| self.recount(uuid));
    }

    /// The row that was last clicked. It is not the selection.
    pub fn caret(&self) -> Option<OutlinerNodeId> {
        self.caret
    }

    pub fn set_caret(&mut self, id: OutlinerNodeId) {
        self.caret = self.branch(id.entity()).map(|_| id);
    }

    /// The row at the top of the panel, and the fraction of it that is out of sight.
    pub fn scroll(&self) -> f64 {
        self.scroll
    }

    pub fn scroll_by(&mut self, rows: f64) {
        let end = (self.row_count() as f64 - self.page).max(0.0);
        self.scroll = (self.scroll + rows).clamp(0.0, end);
    }

    /// Says how many rows the panel has room for.
    pub fn set_page(&mut self, rows: f64) {
        self.page = rows;
        self.scroll_by(0.0);
    }

    /// Opens an entity's ancestors, and scrolls to its row if that is out of sight.
    pub fn reveal(&mut self, uuid: EntityUuid) {
        let ancestors: Vec<_> = self.lineage(uuid).map(|info| info.parent).collect();
        for parent in ancestors {
            let id = parent.map_or(OutlinerNodeId::WorldRoot, OutlinerNodeId::Entity);
            self.set_expanded(id, true);
        }
        if let Some(index) = self.index_of(OutlinerNodeId::Entity(uuid)) {
            let below_top = index as f64 - self.scroll;
            if below_top < 0.0 || below_top + 1.0 > self.page {
                self.scroll_by((below_top - self.page / 2.0).ceil());
            }
        }
    }
}
