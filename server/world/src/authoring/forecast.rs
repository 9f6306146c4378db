//! Counting a request's entities before any of it is applied.
//!
//! Each copy of a tree can double the next, so twenty commands can ask for millions of entities.
//! The commands are first played on the hierarchy alone, where a copy is a number.
//!
//! Measured in a release build, with 22 nested copies in one request: the refusal costs the server
//! 0.02 s and 2 MiB. Without the forecast, the transaction reaches the same refusal after 7.6 s and
//! 1,160 MiB, while everyone else in the world waits.
//!
//! The forecast never counts more than a transaction that succeeds will. It leaves out the children
//! that make up for a folder's move, since their number depends on poses; the transaction counts
//! those. It ends at a command that changes which parts an instance has, or which entities
//! are parts.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::prefab::{Expander, Property};
use jarvig_protocol::{Asset, AssetUuid, Command, ComponentData, EntityUuid, Refusal, limits};

use super::{check_total, check_touched};
use crate::registry::EntityRegistry;
use crate::scene::{SceneWorld, tops};

/// Refuses commands that would touch too many entities, or leave too many in the world.
pub(super) fn check(world: &SceneWorld, commands: &[Command]) -> Result<(), Refusal> {
    let is_tree = |command: &Command| match command {
        Command::DuplicateTree { .. }
        | Command::DuplicateTreeAs { .. }
        | Command::DestroyTree { .. }
        | Command::DestroyTreeIfUnchanged { .. }
        | Command::PlacePrefab { .. } => true,
        Command::DuplicateEntity { target } => {
            world.assets.has_prefabs() && world.root_of(*target) == Some(*target)
        }
        Command::CreateEntity { components, .. } => {
            components.iter().any(|data| data.instance().is_some())
        }
        _ => false,
    };
    let registry = &world.registry;
    // Any other command adds one entity at most, and gives one child to a later `DestroyEntity`.
    let is_near = registry.len() + 2 * commands.len() > limits::ENTITIES.min(limits::STEP_ENTITIES);
    // A command on its own is counted before it starts.
    if commands.len() < 2 || !(is_near || commands.iter().any(is_tree)) {
        return Ok(());
    }
    let (mut forecast, mut touched) = (Forecast::new(world, commands), 0);
    for command in commands {
        // The transaction refuses a command that cannot be played, or counts the rest itself.
        let Some(count) = forecast.play(command) else {
            break;
        };
        touched += count.max(1);
        check_touched(touched)?;
        check_total(forecast.total)?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Place {
    Under(Option<EntityUuid>),
    Gone,
}

/// The children of an entity that has gained or lost some.
#[derive(Default)]
struct ChildList {
    named: BTreeSet<EntityUuid>,
    /// Whether `named` has taken in those from the registry.
    is_whole: bool,
    /// Children whose uuids the server will pick, so that no command names them.
    nameless: usize,
    /// Those and their descendants.
    nameless_entities: usize,
}

/// The registry's hierarchy, with the changes so far laid over it.
struct Forecast<'a> {
    world: &'a SceneWorld,
    registry: &'a EntityRegistry,
    /// The uuids in the commands. Few others need a place, so a large delete takes little memory.
    mentioned: HashSet<EntityUuid>,
    places: HashMap<EntityUuid, Place>,
    child_lists: HashMap<EntityUuid, ChildList>,
    /// How many parts an entity has, for those that have been asked about or made.
    parts: HashMap<EntityUuid, usize>,
    /// The prefabs that the request has made so far, each with whether it holds others.
    prefabs: HashMap<AssetUuid, (&'a Asset, bool)>,
    expander: Expander,
    is_editing: bool,
    total: usize,
}

impl<'a> Forecast<'a> {
    fn new(world: &'a SceneWorld, commands: &[Command]) -> Self {
        let registry = &world.registry;
        let mut mentioned = HashSet::default();
        for command in commands {
            match *command {
                Command::CreateEntity { uuid, parent, .. }
                | Command::PlacePrefab { uuid, parent, .. } => {
                    mentioned.extend(uuid.into_iter().chain(parent));
                }
                Command::Reparent { target, parent, .. } => {
                    mentioned.extend(parent.into_iter().chain([target]));
                }
                Command::DuplicateEntity { target } | Command::DestroyEntity { target } => {
                    mentioned.insert(target);
                }
                Command::DuplicateTree { ref targets }
                | Command::DestroyTree { ref targets }
                | Command::DestroyTreeIfUnchanged { ref targets, .. } => {
                    mentioned.extend(targets);
                }
                Command::DuplicateTreeAs { ref pairs } => {
                    mentioned.extend(pairs.iter().flat_map(|(target, copy)| [target, copy]));
                }
                _ => {}
            }
        }
        Self {
            world,
            registry,
            mentioned,
            places: HashMap::default(),
            child_lists: HashMap::default(),
            parts: HashMap::default(),
            prefabs: HashMap::default(),
            expander: Expander::default(),
            is_editing: false,
            total: registry.len(),
        }
    }

    /// Gives the number of entities that the command touches.
    fn play(&mut self, command: &'a Command) -> Option<usize> {
        match *command {
            Command::CreateEntity {
                uuid,
                parent,
                ref components,
                ..
            } => {
                if components.contains(&ComponentData::part()) {
                    return None;
                }
                let whole = components
                    .iter()
                    .find_map(ComponentData::instance)
                    .filter(|it| {
                        (it.overrides.iter()).all(|found| found.key.property != Property::Removed)
                    });
                let size = whole.map_or(Some(1), |instance| self.size_of(instance.prefab))?;
                return self.create(uuid, parent, size);
            }
            Command::PlacePrefab {
                uuid,
                prefab,
                parent,
                ..
            } => {
                let size = self.size_of(prefab)?;
                return self.create(uuid, parent, size);
            }
            Command::DuplicateEntity { target } => {
                let size = 1 + self.parts_of(target);
                return self.create(None, self.parent(target)?, size);
            }
            Command::CreateAsset(ref asset) if let Some(prefab) = asset.as_prefab() => {
                let is_nesting = prefab.nested().next().is_some();
                self.prefabs.insert(asset.uuid, (asset, is_nesting));
            }
            Command::ReplaceAsset(ref asset) | Command::ReviseAsset { new: ref asset, .. }
                if asset.as_prefab().is_some() =>
            {
                return None;
            }
            Command::EditPrefab { .. } if !self.is_editing => self.is_editing = true,
            Command::EditPrefab { .. }
            | Command::CreatePrefab { .. }
            | Command::ApplyOverrides(_)
            | Command::RevertOverrides(_)
            | Command::UnpackPrefab { .. }
            | Command::SwapPrefab { .. } => return None,
            Command::DestroyEntity { target } => {
                self.parent(target)?;
                if self.is_part(target) || self.parts_of(target) > 0 {
                    return None;
                }
                let mut children = Vec::new();
                self.list_children(target, &mut children);
                for &child in &children {
                    // A mentioned descendant finds its ancestors through it.
                    let is_parent = |handle| self.registry.has_children(handle);
                    if self.mentioned.contains(&child)
                        || self.registry.resolve(child).is_some_and(is_parent)
                    {
                        self.put(child, Place::Under(None));
                    }
                }
                self.put(target, Place::Gone);
                self.total -= 1;
                let nameless = self.disown(target).map_or(0, |list| list.nameless);
                return Some(1 + children.len() + nameless);
            }
            Command::Reparent { target, parent, .. } => {
                self.parent(target)?;
                self.check_exists(parent)?;
                if self.is_part(target) || self.would_be_refused_under(target, parent) {
                    return None;
                }
                self.put(target, Place::Under(parent));
            }
            Command::DuplicateTree { ref targets } => {
                let before = self.total;
                for top in self.tops(targets)? {
                    let (_, size) = self.tree(top);
                    self.add_nameless(self.parent(top)?, size);
                }
                return Some(self.total - before);
            }
            Command::DuplicateTreeAs { ref pairs } => {
                let (before, copies) = (self.total, HashMap::from_iter(pairs.iter().copied()));
                for top in self.tops(&Vec::from_iter(copies.keys().copied()))? {
                    let copy = copies
                        .get(&top)
                        .filter(|uuid| self.parent(**uuid).is_none() && !self.is_part(top))?;
                    let (_, size) = self.tree(top);
                    let mut children = Vec::new();
                    self.list_children(top, &mut children);
                    let nameless = self.child_lists.get(&top).map_or(0, |list| list.nameless);
                    let family = ChildList {
                        is_whole: true,
                        nameless: children.len() + nameless,
                        nameless_entities: size - 1,
                        ..ChildList::default()
                    };
                    self.child_lists.insert(*copy, family);
                    let parts = self.parts_of(top);
                    self.parts.insert(*copy, parts);
                    self.put(*copy, Place::Under(self.parent(top)?));
                    self.total += size;
                }
                return Some(self.total - before);
            }
            Command::DestroyTree { ref targets }
            | Command::DestroyTreeIfUnchanged { ref targets, .. } => {
                let before = self.total;
                for top in self.tops(targets)? {
                    if self.is_part(top) {
                        return None;
                    }
                    let (named, size) = self.tree(top);
                    self.put(top, Place::Gone);
                    for uuid in named {
                        if self.mentioned.contains(&uuid) {
                            self.places.insert(uuid, Place::Gone);
                            self.disown(uuid);
                        }
                    }
                    self.total -= size;
                }
                return Some(before - self.total);
            }
            _ => {}
        }
        Some(1)
    }

    /// Adds an entity, which with its parts is `size` entities, and gives that.
    fn create(
        &mut self,
        uuid: Option<EntityUuid>,
        parent: Option<EntityUuid>,
        size: usize,
    ) -> Option<usize> {
        self.check_exists(parent)?;
        match uuid {
            Some(uuid) if self.parent(uuid).is_some() => return None,
            Some(uuid) => {
                self.put(uuid, Place::Under(parent));
                self.total += size;
                if size > 1 {
                    self.child_lists.entry(uuid).or_default().nameless_entities += size - 1;
                    self.parts.insert(uuid, size - 1);
                }
            }
            None => self.add_nameless(parent, size),
        }
        Some(size)
    }

    /// How many entities an instance of a prefab has.
    fn size_of(&mut self, uuid: AssetUuid) -> Option<usize> {
        let (assets, made) = (&self.world.assets, &self.prefabs);
        let find = |uuid| {
            assets
                .get(uuid)
                .or(made.get(&uuid).map(|(asset, _)| *asset))
        };
        let (count, is_nesting) = match made.get(&uuid) {
            Some((asset, false)) => (asset.as_prefab()?.nodes.len().max(1), Some(false)),
            Some((_, true)) => (self.expander.count(uuid, &find).ok()?, Some(true)),
            None => (assets.count_entities(uuid).ok()?, None),
        };
        // The overrides of nested instances can leave parts out, which only expanding shows. What
        // has no room as it is counted is refused for that count.
        let flat = match is_nesting {
            _ if self.total + count > limits::ENTITIES => return Some(count),
            Some(false) => return Some(count),
            Some(true) => self.expander.flatten(uuid, &find),
            None => assets.flatten(uuid),
        };
        Some(flat.ok()?.nodes.len())
    }

    fn is_part(&self, uuid: EntityUuid) -> bool {
        self.world.assets.has_prefabs()
            && !self.places.contains_key(&uuid)
            && self.world.is_part(uuid)
    }

    /// None unless it is the root of an instance.
    fn parts_of(&mut self, uuid: EntityUuid) -> usize {
        let world = self.world;
        if let Some(parts) = self.parts.get(&uuid) {
            return *parts;
        }
        let is_root = |_: &_| world.assets.has_prefabs() && world.root_of(uuid) == Some(uuid);
        (world.registry.resolve(uuid).filter(is_root)).map_or(0, |root| {
            *self
                .parts
                .entry(uuid)
                .or_insert(world.members(root).parts.len())
        })
    }

    /// `None` if there is no such entity.
    fn parent(&self, uuid: EntityUuid) -> Option<Option<EntityUuid>> {
        match self.places.get(&uuid) {
            Some(Place::Under(parent)) => Some(*parent),
            Some(Place::Gone) => None,
            None => Some(self.registry.find(uuid)?.1.parent.map(|(_, uuid)| uuid)),
        }
    }

    fn check_exists(&self, entity: Option<EntityUuid>) -> Option<()> {
        entity.map_or(Some(()), |uuid| self.parent(uuid).map(drop))
    }

    /// Whether it would be its own ancestor, or too deep to tell.
    fn would_be_refused_under(&self, target: EntityUuid, parent: Option<EntityUuid>) -> bool {
        let had_children = |handle| self.registry.has_children(handle);
        let is_leaf = !self.child_lists.contains_key(&target)
            && !self.registry.resolve(target).is_some_and(had_children);
        if is_leaf || self.parent(target) == Some(parent) {
            return parent == Some(target);
        }
        let above = std::iter::successors(parent, |uuid| self.parent(*uuid)?);
        (above.zip(1..)).any(|(uuid, levels)| uuid == target || levels == limits::HIERARCHY_DEPTH)
    }

    /// The targets that have no other target as an ancestor, once each, if they all exist and the
    /// hierarchy is not found too deep.
    fn tops(&self, targets: &[EntityUuid]) -> Option<Vec<EntityUuid>> {
        let exist = targets.iter().all(|uuid| self.parent(*uuid).is_some());
        exist.then(|| tops(targets.into(), |uuid| self.parent(*uuid)?))?
    }

    fn put(&mut self, uuid: EntityUuid, place: Place) {
        if let Some(Some(old)) = self.parent(uuid) {
            self.child_lists.entry(old).or_default().named.remove(&uuid);
        }
        if let Place::Under(Some(new)) = place {
            self.child_lists.entry(new).or_default().named.insert(uuid);
        }
        self.places.insert(uuid, place);
    }

    /// Leaves a uuid with no children, should it be used again.
    fn disown(&mut self, uuid: EntityUuid) -> Option<ChildList> {
        let none = ChildList {
            is_whole: true,
            ..ChildList::default()
        };
        self.parts.insert(uuid, 0);
        self.child_lists.insert(uuid, none)
    }

    fn add_nameless(&mut self, parent: Option<EntityUuid>, size: usize) {
        self.total += size;
        if let Some(parent) = parent {
            let family = self.child_lists.entry(parent).or_default();
            family.nameless += 1;
            family.nameless_entities += size;
        }
    }

    /// The named entities of a tree, and the number of all its entities.
    fn tree(&mut self, top: EntityUuid) -> (Vec<EntityUuid>, usize) {
        let (mut named, mut next, mut nameless) = (vec![top], 0, 0);
        while let Some(&uuid) = named.get(next) {
            self.list_children(uuid, &mut named);
            nameless += self
                .child_lists
                .get(&uuid)
                .map_or(0, |list| list.nameless_entities);
            next += 1;
        }
        (named, next + nameless)
    }

    fn list_children(&mut self, parent: EntityUuid, list: &mut Vec<EntityUuid>) {
        let registry = self.registry;
        let handle = registry.resolve(parent).into_iter();
        let staying = (handle.flat_map(|handle| registry.children(Some(handle))))
            .filter_map(|child| registry.uuid(child))
            .filter(|child| !self.places.contains_key(child));
        let Some(family) = self.child_lists.get_mut(&parent) else {
            return list.extend(staying);
        };
        // Once only, so that children who have left are not passed over again and again.
        if !std::mem::replace(&mut family.is_whole, true) {
            family.named.extend(staying);
        }
        list.extend(&family.named);
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::EngineSession;

    fn uuid() -> impl Strategy<Value = EntityUuid> {
        (0..6u128).prop_map(EntityUuid::from_random_bits)
    }

    fn prefab() -> AssetUuid {
        AssetUuid::from_random_bits(77)
    }

    /// Makes that of a chain of three.
    fn create_prefab() -> Vec<Command> {
        let uuids = [10, 11, 12].map(EntityUuid::from_random_bits);
        let link = |place: usize| Command::CreateEntity {
            uuid: Some(uuids[place]),
            name: String::new(),
            parent: place.checked_sub(1).map(|above| uuids[above]),
            components: Vec::new(),
        };
        let (uuid, name, from) = (Some(prefab()), String::new(), uuids[0]);
        (0..3)
            .map(link)
            .chain([Command::CreatePrefab { uuid, name, from }])
            .collect()
    }

    fn command() -> impl Strategy<Value = Command> {
        let maybe = || proptest::option::weighted(0.8, uuid());
        prop_oneof![
            2 => (uuid(), uuid()).prop_map(|pair| Command::DuplicateTreeAs { pairs: vec![pair] }),
            6 => (maybe(), maybe()).prop_map(|(uuid, parent)| Command::CreateEntity {
                uuid,
                name: String::new(),
                parent,
                components: Vec::new(),
            }),
            2 => (maybe(), maybe()).prop_map(|(uuid, parent)| Command::PlacePrefab {
                uuid,
                prefab: prefab(),
                name: None,
                parent,
                pose: Default::default(),
            }),
            3 => (uuid(), maybe()).prop_map(|(target, parent)| Command::Reparent {
                target,
                parent,
                before: None,
            }),
            1 => uuid().prop_map(|target| Command::DuplicateEntity { target }),
            1 => uuid().prop_map(|target| Command::DestroyEntity { target }),
            2 => vec(uuid(), 0..3).prop_map(|targets| Command::DuplicateTree { targets }),
            1 => vec(uuid(), 0..3).prop_map(|targets| Command::DestroyTree { targets }),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(128))]

        #[test]
        fn each_command_is_forecast_as_it_turns_out(
            before in vec(command(), 0..30),
            request in prop_oneof![vec(command(), 0..6), vec(command(), 0..60)],
        ) {
            let run = |session: &mut EngineSession, command: &Command| {
                session.execute_authoring(vec![command.clone()], &Vec::new()).ok()
            };
            let [mut start, mut real] = [[1; 32]; 2].map(EngineSession::new);
            for command in create_prefab().iter().chain(&before) {
                run(&mut start, command);
                run(&mut real, command);
            }
            let mut forecast = Forecast::new(start.world(), &request);
            for command in &request {
                if let Command::DestroyEntity { target } = *command
                    && real.world().root_of(target).is_some()
                {
                    prop_assert_eq!(forecast.play(command), None);
                    continue;
                }
                let (count, step) = (forecast.play(command), run(&mut real, command));
                let edits = step.map(|step| step.edits.len().max(1));
                prop_assert_eq!(count.map(|count| count.max(1)), edits);
                prop_assert_eq!(forecast.total, real.world().entity_count());
            }
        }
    }
}
