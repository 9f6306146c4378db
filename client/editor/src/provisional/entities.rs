//! Working out the entities that commands will make.

use foldhash::HashMap;
use jarvig_protocol::block::hollow;
use jarvig_protocol::components::{Block, Described, Operation, Transform, registry};
use jarvig_protocol::snapshot::{AssetIds, Provisional};
use jarvig_protocol::{
    AssetUuid, Class, Command, ComponentData, ComponentList, EntityOutlineInfo, EntityUuid, Fields,
    FrameId, OrderKey,
};

use crate::framework::Context;
use crate::prefabs::PrefabShapes;

/// The most descendants that are shown of one copy or one instance.
const DESCENDANTS: usize = 20_000;

pub fn makes_one(command: &Command) -> bool {
    use Command::{CreateEntity, DuplicateTreeAs, PlacePrefab};
    matches!(
        command,
        CreateEntity { .. } | PlacePrefab { .. } | DuplicateTreeAs { .. }
    )
}

#[derive(Clone, Copy)]
enum Parent {
    World,
    Saved(EntityUuid, FrameId),
    /// By its place.
    Expected(usize),
}

#[derive(Clone)]
struct Entity {
    shown: Provisional,
    parent: Parent,
    /// Its name and class, unless the server has yet to choose its uuid or its parent. A click on one
    /// without a uuid goes to the entity that it came with.
    row: Option<(String, Option<Class>)>,
    /// That of a new block, which may yet be hollowed.
    block: Option<Box<Block>>,
    is_destroyed: bool,
    /// None of its descendants is at this place or after it.
    end: usize,
}

/// Each comes after its parent.
#[derive(Default)]
pub struct Expected {
    entities: Vec<Entity>,
    places: HashMap<EntityUuid, usize>,
    /// The poses that the commands so far have given to saved entities.
    moved: HashMap<EntityUuid, Transform>,
    ids: AssetIds,
    /// The world's lights and markers, once a copy has needed them.
    classed: Option<HashMap<FrameId, Vec<ComponentData>>>,
}

fn class_of(components: &[ComponentData]) -> Option<Class> {
    components
        .iter()
        .filter_map(|data| registry().get(data.type_id)?.class)
        .min()
}

fn lights_and_markers(cx: &Context) -> HashMap<FrameId, Vec<ComponentData>> {
    let mut by_frame = HashMap::<_, Vec<_>>::default();
    for list in [ComponentList::Lights, ComponentList::Markers] {
        for record in cx.snapshot().components(list) {
            by_frame
                .entry(record.frame)
                .or_default()
                .push(record.data.clone());
        }
    }
    by_frame
}

impl Expected {
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.classed = None;
        for entity in self.entities.drain(count.min(self.entities.len())..) {
            if self
                .places
                .get(&entity.shown.entity)
                .is_some_and(|place| *place >= count)
            {
                self.places.remove(&entity.shown.entity);
            }
        }
    }

    /// Whether an update may have brought one of them, or taken what one stands on.
    pub fn is_outdated(&self, cx: &Context, is_baseline: bool) -> bool {
        let is_saved = |uuid| cx.replica().row(uuid).is_some();
        let has_changed = |entity: &Entity| {
            is_baseline
                || is_saved(entity.shown.entity)
                || matches!(entity.parent, Parent::Saved(uuid, _) if !is_saved(uuid))
        };
        let lacks_row = |uuid: &EntityUuid| !cx.world.hierarchy.contains(*uuid);
        self.entities.iter().any(has_changed) || cx.world.provisional_rows.iter().any(lacks_row)
    }

    /// Those from a place on.
    pub fn for_snapshot(&self, first: usize) -> Vec<Provisional> {
        let placed = |entity: &Entity| Provisional {
            parent: match entity.parent {
                Parent::World => None,
                Parent::Saved(_, frame) => Some(frame),
                Parent::Expected(place) => Some(Provisional::frame(place)),
            },
            ..entity.shown.clone()
        };
        self.entities[first..].iter().map(placed).collect()
    }

    /// They come after all saved rows.
    pub fn rows(&self) -> Vec<EntityOutlineInfo> {
        let mut is_row = Vec::with_capacity(self.len());
        let row = |(place, entity): (usize, &Entity)| {
            let (parent, is_under_row) = match entity.parent {
                Parent::World => (None, true),
                Parent::Saved(uuid, _) => (Some(uuid), true),
                Parent::Expected(above) => (Some(self.entities[above].shown.entity), is_row[above]),
            };
            let row = entity.row.as_ref().filter(|_| is_under_row);
            is_row.push(row.is_some());
            row.map(|(name, class)| EntityOutlineInfo {
                uuid: entity.shown.entity,
                name: name.as_str().into(),
                parent,
                order: OrderKey::last(u64::MAX / 4 + place as u64),
                class: *class,
                frame: Provisional::frame(place),
                is_part: false,
            })
        };
        self.entities.iter().enumerate().filter_map(row).collect()
    }

    /// Leaves out those that a command has deleted, with their descendants.
    pub fn drop_destroyed(&mut self) {
        let (mut new_places, all) = (Vec::new(), std::mem::take(&mut self.entities));
        self.places.clear();
        for mut entity in all {
            let parent = match entity.parent {
                Parent::Expected(old) => new_places[old],
                saved => Some(saved),
            };
            let parent = parent.filter(|_| !entity.is_destroyed);
            new_places.push(parent.map(|_| Parent::Expected(self.len())));
            if let Some(parent) = parent {
                entity.parent = parent;
                self.push(entity);
            }
        }
    }

    pub fn read(&mut self, cx: &Context, command: &Command) {
        if self.len() < Provisional::MOST {
            self.try_to_read(cx, command);
        }
    }

    fn try_to_read(&mut self, cx: &Context, command: &Command) -> Option<()> {
        match *command {
            Command::CreateEntity {
                uuid,
                ref name,
                parent,
                ref components,
            } => {
                let (uuid, parent) = (self.unused(cx, uuid?)?, self.parent(cx, parent)?);
                let entity = self.add(cx, uuid, parent, components);
                entity.row = Some((name.clone(), class_of(components)));
                let block = components.iter().find(|data| data.type_id == Block::TYPE);
                entity.block = block.map(|data| Block::from_known_fields(&data.fields).into());
            }
            Command::PlacePrefab {
                uuid,
                prefab,
                ref name,
                parent,
                ref pose,
            } => {
                let (uuid, parent) = (self.unused(cx, uuid?)?, self.parent(cx, parent)?);
                self.place(cx, (uuid, parent), prefab, name.as_deref(), pose.to_vec())?;
            }
            Command::DuplicateTreeAs { ref pairs } => {
                for (source, copy) in pairs {
                    self.unused(cx, *copy)
                        .and_then(|copy| self.duplicate(cx, *source, copy));
                }
            }
            Command::Hollow { target, thickness } => {
                let place = *self.places.get(&target)?;
                let parts = hollow(self.entities[place].block.as_deref()?, thickness).ok()?;
                if parts
                    .iter()
                    .all(|(.., part)| part.operation == Operation::Add)
                {
                    self.entities[place].shown.instances.clear();
                    self.entities[place]
                        .row
                        .iter_mut()
                        .for_each(|(_, class)| *class = None);
                }
                for (_, position, part) in parts {
                    let components = [Transform::at(position).to_data(), part.to_data()];
                    self.add(cx, target, Parent::Expected(place), &components);
                }
            }
            Command::SetProperty {
                target,
                component: Transform::TYPE,
                field,
                ref value,
            } => {
                self.pose(cx, target)?.set(field, value)?;
            }
            Command::AddComponent {
                target,
                component: Transform::TYPE,
                ref fields,
            } => {
                *self.pose(cx, target)? = Transform::from_known_fields(fields);
            }
            Command::Reparent { target, parent, .. } => {
                // A new group would move without its members.
                if let Some(group) = parent.and_then(|parent| self.places.get(&parent)) {
                    self.entities[*group].row = None;
                }
                let (place, new) = (*self.places.get(&target)?, self.parent(cx, parent));
                let stays = match (self.entities[place].parent, new) {
                    (Parent::World, Some(Parent::World)) => true,
                    (Parent::Saved(old, _), Some(Parent::Saved(new, _))) => old == new,
                    _ => false,
                };
                self.entities[place].row.take_if(|_| !stays);
            }
            Command::DestroyEntity { target } => self.destroy(&[target]),
            Command::DestroyTree { ref targets } => self.destroy(targets),
            _ => {}
        }
        Some(())
    }

    fn unused(&self, cx: &Context, uuid: EntityUuid) -> Option<EntityUuid> {
        (cx.replica().row(uuid).is_none() && !self.places.contains_key(&uuid)).then_some(uuid)
    }

    fn parent(&self, cx: &Context, uuid: Option<EntityUuid>) -> Option<Parent> {
        let Some(uuid) = uuid else {
            return Some(Parent::World);
        };
        let expected = self.places.get(&uuid).map(|place| Parent::Expected(*place));
        expected.or_else(|| Some(Parent::Saved(uuid, cx.replica().row(uuid)?.frame)))
    }

    fn pose(&mut self, cx: &Context, uuid: EntityUuid) -> Option<&mut Transform> {
        if let Some(place) = self.places.get(&uuid) {
            return Some(&mut self.entities[*place].shown.local);
        }
        let saved = &cx.snapshot().frame(cx.replica().row(uuid)?.frame)?.local;
        Some(self.moved.entry(uuid).or_insert_with(|| saved.clone()))
    }

    fn destroy(&mut self, targets: &[EntityUuid]) {
        for place in targets.iter().filter_map(|target| self.places.get(target)) {
            self.entities[*place].is_destroyed = true;
        }
    }

    fn push(&mut self, mut entity: Entity) -> &mut Entity {
        entity.end = self.len() + 1;
        let mut parent = entity.parent;
        while let Parent::Expected(above) = parent {
            self.entities[above].end = entity.end;
            parent = self.entities[above].parent;
        }
        self.places
            .entry(entity.shown.entity)
            .or_insert(self.entities.len());
        self.entities.push_mut(entity)
    }

    fn add(
        &mut self,
        cx: &Context,
        uuid: EntityUuid,
        parent: Parent,
        components: &[ComponentData],
    ) -> &mut Entity {
        let shown = Provisional::new((cx.snapshot(), &mut self.ids), (uuid, None), components);
        self.push(Entity {
            shown,
            parent,
            row: None,
            block: None,
            is_destroyed: false,
            end: 0,
        })
    }

    /// An instance whose prefab has not been read yet is a row alone.
    fn place(
        &mut self,
        cx: &Context,
        (uuid, parent): (EntityUuid, Parent),
        prefab: AssetUuid,
        name: Option<&str>,
        pose: Fields,
    ) -> Option<()> {
        let name = name
            .unwrap_or(&cx.snapshot().prefab(prefab)?.name)
            .to_owned();
        let shape = cx.get::<PrefabShapes>().get(cx, prefab);
        let (nodes, root) = (shape.map_or(&[][..], |shape| &shape.nodes), self.len());
        let own = nodes.first().map_or(&[][..], |(_, components)| components);
        let entity = self.add(cx, uuid, parent, own);
        entity.row = Some((name, class_of(own)));
        for (field, value) in &pose {
            entity.shown.local.set(*field, value);
        }
        for (above, components) in nodes.iter().skip(1) {
            self.add(cx, uuid, Parent::Expected(root + above), components);
        }
        Some(())
    }

    fn duplicate(&mut self, cx: &Context, source: EntityUuid, copy: EntityUuid) -> Option<()> {
        let root = self.len();
        if let Some(&first) = self.places.get(&source) {
            let mut copies = HashMap::default();
            for place in first..self.entities[first].end.min(root) {
                let mut entity = self.entities[place].clone();
                if place > first {
                    let Parent::Expected(above) = entity.parent else {
                        continue;
                    };
                    let Some(above) = copies.get(&above) else {
                        continue;
                    };
                    (entity.parent, entity.row) = (Parent::Expected(*above), None);
                }
                entity.shown.entity = copy;
                copies.insert(place, self.len());
                self.push(entity);
            }
            return Some(());
        }
        let (snapshot, mut places) = (cx.snapshot(), HashMap::default());
        let rows = cx.world.hierarchy.subtree(source).take(DESCENDANTS);
        for row in rows {
            let parent = match row.uuid == source {
                true => self.parent(cx, row.parent)?,
                false => Parent::Expected(*places.get(&row.parent?)?),
            };
            let local = self.pose(cx, row.uuid)?.clone();
            places.insert(row.uuid, self.len());
            let classed = match row.class {
                Some(Class::Light | Class::Spawn) => {
                    let all = self.classed.get_or_insert_with(|| lights_and_markers(cx));
                    all.get(&row.frame).cloned().unwrap_or_default()
                }
                _ => Vec::new(),
            };
            let shown = &mut self.add(cx, copy, parent, &[]).shown;
            let instances = snapshot
                .instances_in(row.frame)
                .map(|instance| instance.record);
            let data = snapshot
                .data_in(row.frame)
                .map(|record| record.data.clone());
            shown.local = local;
            shown.instances = instances
                .filter(|record| record.chunk.is_none())
                .cloned()
                .collect();
            shown.components = data.chain(classed).collect();
            if row.uuid == source {
                self.entities[root].row = Some((row.name.to_string(), row.class));
            }
        }
        Some(())
    }
}
