//! Questions about an entity's ancestors, in time that hardly grows with its depth.
//!
//! A shallow entity is answered by a walk. For a deep one, each ancestor's level is cached with a
//! jump pointer, laid out as in a skew-binary list: any ancestor is a logarithmic number of jumps
//! away. An entry is dropped, with all below it, when its entity is reparented or destroyed.
//! A change of pose leaves the levels, and makes the cached poses stale by starting a new epoch.

use std::collections::BTreeSet;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use glam::DAffine3;
use jarvig_protocol::{SlotId, limits};

use super::SceneWorld;
use crate::registry::EntityHandle;

/// The deepest level that is answered by a walk.
const SHALLOW: usize = 8;
/// A cache with room for more entries than this is dropped at a commit.
const KEPT: usize = 1 << 18;

/// An entity, or World at level 0.
#[derive(Clone, Copy, Default, PartialEq)]
struct Node {
    entity: Option<EntityHandle>,
    level: usize,
}

struct Entry {
    parent: Node,
    jump: Node,
    /// The map from the entity's frame to that of `jump`, and the epoch in which it was wanted.
    span: Option<Box<(DAffine3, u64)>>,
}

/// If an entity is here, so are all its ancestors.
#[derive(Default)]
pub(crate) struct AncestorCache {
    by_slot: HashMap<u32, Entry>,
    /// Each entry's slot, after its parent's.
    children: BTreeSet<(u32, u32)>,
    epoch: u64,
}

impl AncestorCache {
    pub fn is_empty(&self) -> bool {
        self.by_slot.is_empty()
    }

    /// Call it when the entity in a slot changes its parent, or goes.
    pub fn invalidate(&mut self, slot: u32) {
        let Some(entry) = self.by_slot.remove(&slot) else {
            return;
        };
        if let Some(parent) = entry.parent.entity {
            self.children.remove(&(parent.slot(), slot));
        }
        let mut pending = vec![slot];
        while let Some(slot) = pending.pop() {
            self.by_slot.remove(&slot);
            let children = (self.children).extract_if((slot, 0)..=(slot, u32::MAX), |_| true);
            pending.extend(children.map(|(_, child)| child));
        }
    }

    /// Call it when the entity in a slot changes its pose.
    pub fn invalidate_poses(&mut self, slot: u32) {
        let Some(entry) = self.by_slot.get_mut(&slot) else {
            return;
        };
        let mut children = self.children.range((slot, 0)..=(slot, u32::MAX));
        match children.next() {
            Some(_) => self.epoch += 1,
            None => entry.span = None,
        }
    }

    pub fn trim(&mut self) {
        if self.by_slot.capacity() > KEPT {
            *self = Self::default();
        }
    }

    fn entry(&self, entity: Option<EntityHandle>) -> Option<&Entry> {
        self.by_slot.get(&entity?.slot())
    }

    fn node(&self, entity: Option<EntityHandle>) -> Option<Node> {
        let level = self.entry(entity)?.parent.level + 1;
        Some(Node { entity, level })
    }

    fn jump(&self, from: Node) -> Node {
        self.entry(from.entity).map_or(from, |entry| entry.jump)
    }

    fn insert(&mut self, entity: EntityHandle, parent: Node) -> Node {
        let once = self.jump(parent);
        let twice = self.jump(once);
        let is_even = parent.level - once.level == once.level - twice.level;
        let (jump, span) = (if is_even { twice } else { parent }, None);
        (self.by_slot).insert(entity.slot(), Entry { parent, jump, span });
        (self.children).extend(parent.entity.map(|above| (above.slot(), entity.slot())));
        Node {
            entity: Some(entity),
            level: parent.level + 1,
        }
    }
}

impl SceneWorld {
    /// World is at level 0, and its children at 1.
    pub(crate) fn level(&self, entity: Option<EntityHandle>) -> usize {
        self.node(entity).level
    }

    /// Whether `entity` is `top` or one of its descendants.
    pub(crate) fn is_in_tree(&self, entity: Option<EntityHandle>, top: EntityHandle) -> bool {
        if entity == Some(top) || !self.registry.has_children(top) {
            return entity == Some(top);
        }
        let top = self.node(Some(top));
        self.ancestor_at(self.node(entity), top.level) == top
    }

    /// The map from each of two entities' frames to that of their nearest common ancestor.
    pub(crate) fn to_common_frame(&self, pair: [Option<EntityHandle>; 2]) -> [DAffine3; 2] {
        let pair = pair.map(|entity| self.node(entity));
        let level = pair[0].level.min(pair[1].level);
        let mut above = pair.map(|node| self.ancestor_at(node, level));
        while above[0] != above[1] {
            above = match above.map(|node| self.jump(node, 0)) {
                [Some(a), Some(b)] if a != b => [a, b],
                _ => above.map(|node| self.parent_node(node)),
            };
        }
        pair.map(|node| self.to_frame_at(node, above[0].level))
    }

    fn node(&self, entity: Option<EntityHandle>) -> Node {
        let cache = &mut *self.ancestor_cache.borrow_mut();
        cache.node(entity).unwrap_or_else(|| {
            let level = self.registry.lineage(entity).take(SHALLOW + 1).count();
            if level <= SHALLOW {
                return Node { entity, level };
            }
            let (mut unknown, mut known) = (Vec::new(), None);
            for (handle, _) in self.registry.lineage(entity) {
                known = cache.node(Some(handle));
                if known.is_some() {
                    break;
                }
                unknown.push(handle);
            }
            let below = unknown.into_iter().rev();
            below.fold(known.unwrap_or_default(), |known, next| {
                cache.insert(next, known)
            })
        })
    }

    fn parent_node(&self, node: Node) -> Node {
        let record = node
            .entity
            .and_then(|handle| self.registry.table.get(handle));
        Node {
            entity: record.and_then(|record| record.parent_handle()),
            level: node.level.saturating_sub(1),
        }
    }

    /// Its jump, unless that passes `level`. A shallow entity has none, whether or not it is in the
    /// cache: what happens to be there must not change how a pose is rounded.
    fn jump(&self, from: Node, level: usize) -> Option<Node> {
        let jump = (from.level > SHALLOW).then(|| self.ancestor_cache.borrow().jump(from));
        jump.filter(|to| (level..from.level).contains(&to.level))
    }

    fn ancestor_at(&self, mut node: Node, level: usize) -> Node {
        while node.level > level {
            node = (self.jump(node, level)).unwrap_or_else(|| self.parent_node(node));
        }
        node
    }

    fn to_frame_at(&self, mut node: Node, level: usize) -> DAffine3 {
        let mut map = DAffine3::IDENTITY;
        while node.level > level {
            (map, node) = match self.jump(node, level) {
                Some(jump) => (self.span(node) * map, jump),
                None => (self.local(node) * map, self.parent_node(node)),
            };
        }
        map
    }

    fn local(&self, node: Node) -> DAffine3 {
        let record = node
            .entity
            .and_then(|handle| self.registry.table.get(handle));
        let frame = record.and_then(|record| self.subsystems.frames.get(record.frame));
        frame.map_or(DAffine3::IDENTITY, |frame| frame.local.to_affine())
    }

    /// A jump goes to the parent, or to there and on by two jumps.
    fn span(&self, node: Node) -> DAffine3 {
        let cache = self.ancestor_cache.borrow();
        let parent = match cache.entry(node.entity) {
            Some(Entry {
                span: Some(span), ..
            }) if span.1 == cache.epoch => return span.0,
            Some(entry) if entry.jump != entry.parent => entry.parent,
            _ => return self.local(node),
        };
        let middle = cache.jump(parent);
        drop(cache);
        let span = self.span(middle) * self.span(parent) * self.local(node);
        let mut cache = self.ancestor_cache.borrow_mut();
        let epoch = cache.epoch;
        if let Some(entry) = node
            .entity
            .and_then(|handle| cache.by_slot.get_mut(&handle.slot()))
        {
            **entry.span.get_or_insert_default() = (span, epoch);
        }
        span
    }
}

/// The targets that have no other target as an ancestor, once each and in the order given. No
/// ancestor is visited twice. `None` if a walk finds the hierarchy deeper than the limit.
pub(crate) fn tops<Id: Copy + Eq + Hash>(
    targets: Vec<Id>,
    parent: impl Fn(&Id) -> Option<Id>,
) -> Option<Vec<Id>> {
    if targets.len() < 2 {
        return Some(targets);
    }
    // Whether each is a target or lies under one.
    let mut covered: HashMap<Id, bool> = targets.iter().map(|target| (*target, true)).collect();
    let (mut seen, mut passed) = (HashSet::default(), Vec::new());
    let mut tops = Vec::new();
    for target in targets {
        let above = std::iter::successors(parent(&target), &parent);
        let is_covered = above.take(limits::HIERARCHY_DEPTH).find_map(|ancestor| {
            let known = covered.get(&ancestor).copied();
            passed.extend(known.is_none().then_some(ancestor));
            known
        });
        if passed.len() == limits::HIERARCHY_DEPTH {
            return None;
        }
        let is_covered = is_covered.unwrap_or(false);
        covered.extend(passed.drain(..).map(|id| (id, is_covered)));
        if !is_covered && seen.insert(target) {
            tops.push(target);
        }
    }
    Some(tops)
}

#[cfg(test)]
mod tests {
    use jarvig_protocol::components::{Described, Transform};
    use jarvig_protocol::{Command, EntityUuid};
    use proptest::prelude::*;

    use super::*;
    use crate::EngineSession;

    const ENTITIES: u128 = 60;

    fn uuid(index: u128) -> EntityUuid {
        EntityUuid::from_random_bits(index)
    }

    fn create(index: u128, parent: Option<u128>) -> Command {
        let pose = Transform {
            rotation: [1.0, index as f64, 2.0, 9.0],
            ..Transform::at([index as f64, 1.0, 0.0])
        };
        Command::CreateEntity {
            uuid: Some(uuid(index)),
            name: String::new(),
            parent: parent.map(uuid),
            components: vec![pose.to_data()],
        }
    }

    fn command() -> impl Strategy<Value = Command> {
        (0..8, 0..ENTITIES, 0..ENTITIES).prop_map(|(kind, one, other)| {
            let (target, component) = (uuid(one), Transform::TYPE);
            match kind {
                0 => Command::DestroyEntity { target },
                1 => create(one, Some(other)),
                2 => Command::RemoveComponent { target, component },
                3 => Command::AddComponent {
                    target,
                    component,
                    fields: Transform::at([other as f64; 3]).to_fields(),
                },
                4 => Command::SetProperty {
                    target,
                    component,
                    field: Transform::POSITION,
                    value: [other as f64; 3].into(),
                },
                _ => Command::Reparent {
                    target,
                    parent: Some(uuid(other)),
                    before: None,
                },
            }
        })
    }

    fn assert_agrees_with_a_walk(world: &SceneWorld, pair: [u128; 2]) {
        let pair = pair.map(|index| world.registry.resolve(uuid(index)));
        let [a, b] = pair.map(|it| Vec::from_iter(world.registry.lineage(it).map(|it| it.0)));
        assert_eq!(pair.map(|it| world.level(it)), [a.len(), b.len()]);
        if let Some(top) = pair[1] {
            assert_eq!(world.is_in_tree(pair[0], top), a.contains(&top));
            let height = world.registry.subtree(top).map(|it| it.1).max().unwrap();
            assert!(!world.registry.is_taller_than(top, height));
            assert!(height == 0 || world.registry.is_taller_than(top, height - 1));
        }
        for (found, (own, other)) in (world.to_common_frame(pair).iter()).zip([(&a, &b), (&b, &a)])
        {
            let below = own.iter().filter(|it| !other.contains(it));
            let walked = below.fold(DAffine3::IDENTITY, |map, handle| {
                world.local(world.node(Some(*handle))) * map
            });
            assert!(found.abs_diff_eq(walked, 1e-8), "{found} is not {walked}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]

        #[test]
        fn the_cache_agrees_with_a_walk_through_edits_and_rollbacks(
            steps in prop::collection::vec((command(), any::<bool>(), 0..ENTITIES), 0..40),
        ) {
            let mut session = EngineSession::new([0; 32]);
            let chain = (0..ENTITIES).map(|index| create(index, index.checked_sub(1)));
            session.execute_authoring(Vec::from_iter(chain), &Vec::new()).unwrap();
            for (command, is_kept, other) in steps {
                let check = |world: &SceneWorld| {
                    (0..ENTITIES).step_by(7).for_each(|it| assert_agrees_with_a_walk(world, [it, other]));
                };
                session.execute_authoring(vec![command], &Vec::new()).ok();
                check(session.world());
                if !is_kept {
                    session.roll_back_last();
                    check(session.world());
                }
            }
        }
    }
}
