//! Rows as a tree. Each list of siblings counts the rows that show beneath it, so an edit, a fold
//! or a jump to any row touches one path through the tree and never walks the world.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::{EntityOutlineInfo, EntityUuid, limits};

use super::siblings::Siblings;

#[derive(Debug, Default)]
pub(super) struct Branch {
    pub children: Siblings,
    pub collapsed: bool,
}

impl Branch {
    /// Its own row and those that show beneath it.
    pub fn rows(&self) -> usize {
        match self.collapsed {
            true => 1,
            false => 1 + self.children.rows(),
        }
    }
}

#[derive(Debug)]
pub(super) struct Node {
    pub info: EntityOutlineInfo,
    pub branch: Branch,
    /// Its place in the roster.
    slot: usize,
}

#[derive(Debug, Default)]
pub(super) struct Tree {
    pub world: Branch,
    pub nodes: HashMap<EntityUuid, Node>,
    /// Every entity, in an order in which a search can stop and go on.
    pub roster: Vec<EntityUuid>,
}

/// What a change did to a tree.
#[derive(Debug, Default)]
pub(super) struct Shifts {
    pub new: Vec<EntityUuid>,
    /// Those with another parent, or another place among their siblings.
    pub moved: Vec<EntityUuid>,
    /// Those that took the place of a removed one in the roster.
    pub swapped: Vec<EntityUuid>,
}

impl Tree {
    pub fn apply(&mut self, removed: &[EntityUuid], mut rows: Vec<EntityOutlineInfo>) -> Shifts {
        // Everything that moves is taken out before anything is put back, since the rows come in
        // no order and a half-applied change may hold a cycle.
        rows.sort_unstable_by(|a, b| a.order.cmp(&b.order));
        let mut removed: HashSet<_> = removed.iter().copied().collect();
        let mut shifts = Shifts::default();
        for info in rows {
            let uuid = info.uuid;
            removed.remove(&uuid);
            let Some(old) = self.info(uuid) else {
                let (branch, slot) = (Branch::default(), self.roster.len());
                self.nodes.insert(uuid, Node { info, branch, slot });
                self.roster.push(uuid);
                shifts.new.push(uuid);
                continue;
            };
            if (old.parent, &old.order) != (info.parent, &info.order) {
                self.detach(uuid);
                shifts.moved.push(uuid);
            }
            self.nodes.entry(uuid).and_modify(|node| node.info = info);
        }
        for uuid in removed {
            shifts.swapped.extend(self.remove(uuid));
        }
        for &uuid in shifts.moved.iter().chain(&shifts.new) {
            self.attach(uuid);
        }
        shifts
    }

    /// Returns the entity that takes its place in the roster.
    pub fn remove(&mut self, uuid: EntityUuid) -> Option<EntityUuid> {
        self.detach(uuid);
        let slot = self.nodes.remove(&uuid)?.slot;
        self.roster.swap_remove(slot);
        let heir = *self.roster.get(slot)?;
        self.nodes.get_mut(&heir)?.slot = slot;
        Some(heir)
    }

    pub fn info(&self, uuid: EntityUuid) -> Option<&EntityOutlineInfo> {
        self.nodes.get(&uuid).map(|node| &node.info)
    }

    /// An entity, then its ancestors.
    pub fn lineage(&self, uuid: EntityUuid) -> impl Iterator<Item = &EntityOutlineInfo> {
        std::iter::successors(self.info(uuid), |info| self.info(info.parent?))
            .take(limits::HIERARCHY_DEPTH)
    }

    pub fn branch(&self, owner: Option<EntityUuid>) -> Option<&Branch> {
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

    pub fn has_children(&self, uuid: EntityUuid) -> bool {
        (self.branch(Some(uuid))).is_some_and(|branch| !branch.children.is_empty())
    }

    /// Says whether that changed anything.
    pub fn set_expanded(&mut self, owner: Option<EntityUuid>, expanded: bool) -> bool {
        let Some(branch) = self.branch_mut(owner).filter(|it| it.collapsed == expanded) else {
            return false;
        };
        branch.collapsed = !expanded;
        owner.and_then(|uuid| self.recount(uuid));
        true
    }

    fn attach(&mut self, uuid: EntityUuid) -> Option<()> {
        let Node { info, branch, .. } = self.nodes.get(&uuid)?;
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
            let Node { info, branch, .. } = self.nodes.get(&uuid)?;
            let (parent, order, rows) = (info.parent, info.order.clone(), branch.rows());
            let siblings = &mut self.branch_mut(parent)?.children;
            if !siblings.recount(&order, uuid, rows) {
                break;
            }
            uuid = parent?;
        }
        Some(())
    }
}
