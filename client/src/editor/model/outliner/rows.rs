//! Reading the tree: from a row's number to its entity, and back.

use jarvig_protocol::{Class, EntityOutlineInfo, EntityUuid, limits};

use super::siblings::{Place, Siblings};
use super::{Branch, OutlinerNodeId, WorldOutlinerModel};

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
}

/// A walk in tree order: for each level, the siblings and the next of them to visit.
struct Walk<'a> {
    model: &'a WorldOutlinerModel,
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
            let (node, depth) = (self.model.nodes.get(&uuid)?, self.levels.len());
            self.enter(&node.branch);
            return Some((&node.info, &node.branch, depth));
        }
    }
}

fn expansion(branch: &Branch) -> Option<bool> {
    (!branch.children.is_empty()).then_some(!branch.collapsed)
}

impl WorldOutlinerModel {
    /// How many rows are not folded away, World included.
    pub fn row_count(&self) -> usize {
        self.world.rows()
    }

    /// The rows that are not folded away, from the one numbered `first`.
    pub fn rows_from(&self, first: usize) -> impl Iterator<Item = Row<'_>> {
        let world = (first == 0).then(|| Row {
            id: OutlinerNodeId::WorldRoot,
            label: "World",
            class: None,
            depth: 0,
            expanded: expansion(&self.world),
        });
        let walk = self.walk_from(first.saturating_sub(1));
        let entities = walk.into_iter().flatten().map(|(info, branch, depth)| Row {
            id: OutlinerNodeId::Entity(info.uuid),
            label: info.label(),
            class: info.class,
            depth,
            expanded: expansion(branch),
        });
        world.into_iter().chain(entities)
    }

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
            model: self,
            levels: Vec::new(),
            enters_collapsed,
        }
    }

    /// A row's number, unless it is folded away or gone.
    pub fn index_of(&self, id: OutlinerNodeId) -> Option<usize> {
        let Some(uuid) = id.entity() else {
            return Some(0);
        };
        self.info(uuid)?;
        let above = self.lineage(uuid).map(|info| {
            let parent = self.branch(info.parent).filter(|it| !it.collapsed)?;
            Some(1 + parent.children.rows_before(&info.order, info.uuid)?)
        });
        above.sum()
    }

    /// An entity, then its ancestors.
    pub(super) fn lineage(&self, uuid: EntityUuid) -> impl Iterator<Item = &EntityOutlineInfo> {
        std::iter::successors(self.info(uuid), |info| self.info(info.parent?))
            .take(limits::HIERARCHY_DEPTH)
    }

    /// An entity and its descendants in tree order, folded away or not.
    pub fn subtree(&self, uuid: EntityUuid) -> impl Iterator<Item = &EntityOutlineInfo> {
        let mut walk = self.walk(true);
        if let Some(branch) = self.branch(Some(uuid)) {
            walk.enter(branch);
        }
        let descendants = walk.map(|(info, ..)| info);
        self.info(uuid).into_iter().chain(descendants)
    }

    /// Every entity in tree order, folded away or not.
    pub fn entities(&self) -> impl Iterator<Item = &EntityOutlineInfo> {
        (self.world.children.iter()).flat_map(|root| self.subtree(root))
    }
}
