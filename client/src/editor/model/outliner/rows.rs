//! Reading the tree: from a row's number to its entity, and back.

use jarvig_protocol::{Class, EntityOutlineInfo, EntityUuid, limits};

use super::siblings::{Place, Siblings};
use super::tree::{Branch, Tree};
use super::{OutlinerNodeId, WorldOutlinerModel};

/// One line of the outliner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row<'a> {
    pub id: OutlinerNodeId,
    pub label: &'a str,
    /// The suffix.
    pub class: Option<Class>,
    /// World is at depth 0.
    pub depth: usize,
    /// `None` for a row without children.
    pub expanded: Option<bool>,
    /// Whether it is listed only as the ancestor of a search's match.
    pub is_context: bool,
}

/// A walk in tree order: for each level, the siblings and the next of them to visit.
struct Walk<'a> {
    tree: &'a Tree,
    levels: Vec<(&'a Siblings, Place)>,
    enters_collapsed: bool,
}

impl<'a> Walk<'a> {
    fn enter(&mut self, branch: &'a Branch) {
        let open = self.enters_collapsed || !branch.collapsed;
        if open && self.levels.len() < limits::HIERARCHY_DEPTH {
            self.levels.push((&branch.children, Place::default()));
        }
    }
}

impl<'a> Iterator for Walk<'a> {
    /// A row, its children and its depth below where the walk began.
    type Item = (&'a EntityOutlineInfo, &'a Branch, usize);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (siblings, place) = self.levels.last_mut()?;
            let Some(uuid) = siblings.advance(place) else {
                self.levels.pop();
                continue;
            };
            let (node, depth) = (self.tree.nodes.get(&uuid)?, self.levels.len());
            self.enter(&node.branch);
            return Some((&node.info, &node.branch, depth));
        }
    }
}

fn expansion(branch: &Branch) -> Option<bool> {
    (!branch.children.is_empty()).then_some(!branch.collapsed)
}

impl Tree {
    /// A walk that leaves out the first `skipped` rows below World.
    fn walk_from(&self, mut skipped: usize) -> Option<Walk<'_>> {
        let mut walk = self.walk(false);
        let mut branch = Some(&self.world).filter(|world| !world.collapsed)?;
        loop {
            let siblings = &branch.children;
            let (mut place, below) = siblings.locate(skipped)?;
            if below == 0 {
                walk.levels.push((siblings, place));
                return Some(walk);
            }
            branch = self.branch(Some(siblings.advance(&mut place)?))?;
            walk.levels.push((siblings, place));
            skipped = below - 1;
        }
    }

    fn walk(&self, enters_collapsed: bool) -> Walk<'_> {
        Walk {
            tree: self,
            levels: Vec::new(),
            enters_collapsed,
        }
    }

    /// All that lies beneath an entity or World in tree order, folded away or not.
    fn beneath(&self, owner: Option<EntityUuid>) -> impl Iterator<Item = &EntityOutlineInfo> {
        let mut walk = self.walk(true);
        if let Some(branch) = self.branch(owner) {
            walk.enter(branch);
        }
        walk.map(|(info, ..)| info)
    }
}

impl WorldOutlinerModel {
    /// How many rows are listed, World included.
    pub fn row_count(&self) -> usize {
        self.shown().world.rows()
    }

    /// The rows that are neither folded away nor hidden by a search, from the one numbered `first`.
    pub fn rows_from(&self, first: usize) -> impl Iterator<Item = Row<'_>> {
        let world = (first == 0).then(|| Row {
            id: OutlinerNodeId::WorldRoot,
            label: "World",
            class: None,
            depth: 0,
            expanded: expansion(&self.shown().world),
            is_context: false,
        });
        let walk = self.shown().walk_from(first.saturating_sub(1));
        let entities = walk.into_iter().flatten().map(|(info, branch, depth)| Row {
            id: OutlinerNodeId::Entity(info.uuid),
            label: info.label(),
            class: info.class,
            depth,
            expanded: expansion(branch),
            is_context: !self.is_match(info.uuid),
        });
        world.into_iter().chain(entities)
    }

    fn is_match(&self, uuid: EntityUuid) -> bool {
        (self.search.as_ref()).is_none_or(|search| search.matches.contains(&uuid))
    }

    /// A row's number, if it is listed.
    pub fn index_of(&self, id: OutlinerNodeId) -> Option<usize> {
        let (Some(uuid), tree) = (id.entity(), self.shown()) else {
            return Some(0);
        };
        tree.info(uuid)?;
        let above = tree.lineage(uuid).map(|info| {
            let parent = tree.branch(info.parent).filter(|it| !it.collapsed)?;
            Some(1 + parent.children.rows_before(&info.order, info.uuid)?)
        });
        above.sum()
    }

    /// An entity and its descendants in tree order, listed or not.
    pub fn subtree(&self, uuid: EntityUuid) -> impl Iterator<Item = &EntityOutlineInfo> {
        (self.info(uuid).into_iter()).chain(self.all.beneath(Some(uuid)))
    }

    /// Every entity in tree order, listed or not.
    pub fn entities(&self) -> impl Iterator<Item = &EntityOutlineInfo> {
        self.all.beneath(None)
    }

    /// What the search has found, in tree order. With no search, every entity.
    pub fn matches(&self) -> impl Iterator<Item = &EntityOutlineInfo> {
        (self.shown().beneath(None)).filter(|row| self.is_match(row.uuid))
    }
}
