//! The world at every revision, worked out from the journal alone, and the rules that steps obey.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use jarvig_link::Replica;
use jarvig_protocol::components::{Described, Environment, Layer, Terrain, Transform};
use jarvig_protocol::layers::{self, LayerInfo};
use jarvig_protocol::prefab::{INSTANCE, Instance, PART, Property};
use jarvig_protocol::terrain::Heights;
use jarvig_protocol::{AssetUuid, EntityUuid, FieldId, PropertyValue, TypeId, TypeInfo};
use jarvig_server::journal::{Author, Entry, LinkKey, Stacks, StepRecord, Timeline};
use jarvig_world::{Edit, EngineSession, EntityState, Place};

/// One thing about an entity that can be written apart from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Name,
    Place,
    Component(TypeId),
    Field(TypeId, FieldId),
}

#[derive(Debug, PartialEq)]
enum Value<'a> {
    Name(&'a str),
    Place(&'a Place),
    Present,
    Field(&'a PropertyValue),
}

pub struct Revision {
    pub step: StepRecord,
    pub hash: u128,
    entities: BTreeMap<EntityUuid, Rc<EntityState>>,
    /// By part, property and root.
    overrides: BTreeMap<(EntityUuid, Property, EntityUuid), PropertyValue>,
    types: Vec<TypeInfo>,
    locked_layers: BTreeSet<AssetUuid>,
    /// Its author's, just before it.
    pub stacks: Stacks,
    /// The link and number of the request that made it. The first revision has none.
    pub request: Option<(LinkKey, u64)>,
}

impl Revision {
    pub fn author(&self) -> Author {
        (self.step.author.clone(), self.step.tool)
    }

    pub fn entity(&self, uuid: EntityUuid) -> Option<&EntityState> {
        self.entities.get(&uuid).map(|state| &**state)
    }

    fn has(&self, uuid: EntityUuid, component: TypeId) -> bool {
        (self.entity(uuid).iter()).any(|it| it.components.iter().any(|it| it.type_id == component))
    }

    fn is_in_instance(&self, uuid: EntityUuid) -> bool {
        self.has(uuid, PART) || self.has(uuid, INSTANCE)
    }

    /// Whether a prefab and overrides decide a cell.
    fn follows_prefab(&self, uuid: EntityUuid, cell: Cell) -> bool {
        let is_shared = match cell {
            Cell::Name | Cell::Place => false,
            Cell::Component(id) | Cell::Field(id, _) => !Instance::owns(id),
        };
        self.has(uuid, PART) || is_shared && self.has(uuid, INSTANCE)
    }

    fn ancestors(&self, uuid: EntityUuid) -> impl Iterator<Item = EntityUuid> {
        let parent = |uuid: &EntityUuid| self.entity(*uuid)?.place.parent;
        std::iter::successors(parent(&uuid), parent)
    }

    /// Its own, or else its nearest ancestor's.
    fn layer(&self, uuid: EntityUuid) -> Option<AssetUuid> {
        let own = |uuid| {
            self.entity(uuid)?
                .components
                .iter()
                .find_map(Layer::named_by)
        };
        let found = [uuid].into_iter().chain(self.ancestors(uuid)).find_map(own);
        self.entity(uuid).map(|_| found.unwrap_or(layers::DEFAULT))
    }

    /// The planes of a terrain, with all its paint summed, since an undo may move it between slots.
    fn planes(&self, uuid: EntityUuid) -> Option<[Heights; 3]> {
        let mut components = self.entity(uuid)?.components.iter();
        let terrain = components.find(|data| data.type_id == Terrain::TYPE)?;
        let ground = Terrain::from_fields(&terrain.fields)?.ground();
        let paint = (ground.paint.iter()).fold(Heights::default(), |sum, plane| sum.plus(plane));
        Some([ground.heights, paint, ground.holes])
    }

    /// A field that has its default has no cell.
    fn cells(&self, uuid: EntityUuid) -> BTreeMap<Cell, Value<'_>> {
        let mut cells = BTreeMap::new();
        if let Some(state) = self.entity(uuid) {
            cells.insert(Cell::Name, Value::Name(&state.name));
            cells.insert(Cell::Place, Value::Place(&state.place));
            for data in &state.components {
                cells.insert(Cell::Component(data.type_id), Value::Present);
                for (field, value) in &data.fields {
                    cells.insert(Cell::Field(data.type_id, *field), Value::Field(value));
                }
            }
        }
        cells
    }
}

pub struct History {
    session: EngineSession,
    revisions: Vec<Revision>,
    stacks: BTreeMap<Author, Stacks>,
    pub checkpoints: BTreeMap<String, u64>,
    pub timeline: Timeline,
    /// How many of the journal's batches it has read.
    pub batches: usize,
}

impl History {
    pub fn new() -> Self {
        Self {
            session: EngineSession::new([0; 32]),
            revisions: Vec::new(),
            stacks: BTreeMap::new(),
            checkpoints: BTreeMap::new(),
            timeline: Timeline::default(),
            batches: 0,
        }
    }

    pub fn newest(&self) -> u64 {
        self.revisions.len() as u64
    }

    #[track_caller]
    pub fn at(&self, revision: u64) -> &Revision {
        let found = self.revisions.get(revision as usize - 1);
        found.unwrap_or_else(|| panic!("revision {revision} is not on disk"))
    }

    pub fn read(&mut self, batch: &[u8]) {
        self.batches += 1;
        let mut awaits_decision = false;
        for entry in Entry::decode_all(batch) {
            match entry.unwrap() {
                Entry::Step(step) => {
                    self.add(step);
                    awaits_decision = true;
                }
                Entry::Decision(link, decision) if std::mem::take(&mut awaits_decision) => {
                    self.revisions.last_mut().unwrap().request = Some((link, decision.number));
                }
                Entry::Stacks(author, stacks) => drop(self.stacks.insert(author, stacks)),
                Entry::Checkpoint(it) => drop(self.checkpoints.insert(it.name, it.revision)),
                Entry::Timeline(timeline) => self.timeline = timeline,
                _ => {}
            }
        }
    }

    fn add(&mut self, step: StepRecord) {
        assert_eq!(step.counters.revision, self.newest() + 1);
        self.session.replay(&step.edits, step.counters).unwrap();
        let world = self.session.world();
        let mut entities =
            (self.revisions.last()).map_or(BTreeMap::new(), |it| it.entities.clone());
        for uuid in step.edits.iter().filter_map(Edit::entity) {
            let handle = world.registry().resolve(uuid);
            match handle.and_then(|it| world.entity_ownership(it)) {
                Some(entity) => entities.insert(uuid, Rc::new(entity.state())),
                None => entities.remove(&uuid),
            };
        }
        let mut overrides =
            (self.revisions.last()).map_or(BTreeMap::new(), |it| it.overrides.clone());
        let mut locked_layers =
            (self.revisions.last()).map_or(BTreeSet::new(), |it| it.locked_layers.clone());
        for edit in &step.edits {
            if let Some(layer) = edit.asset().and_then(LayerInfo::of) {
                match layer.flags.locked && !matches!(edit, Edit::RemoveAsset(_)) {
                    true => locked_layers.insert(layer.uuid),
                    false => locked_layers.remove(&layer.uuid),
                };
            }
            if let Edit::SetOverride(change) = edit {
                let key = (change.part, change.key.property, change.root);
                match change.new.clone() {
                    Some(value) => overrides.insert(key, value),
                    None => overrides.remove(&key),
                };
            }
        }
        let stacks = self.stacks.get(&(step.author.clone(), step.tool));
        self.revisions.push(Revision {
            stacks: stacks.copied().unwrap_or_default(),
            hash: world.authored_hash(),
            step,
            entities,
            overrides,
            locked_layers,
            types: world.types().custom().into_iter().cloned().collect(),
            request: None,
        });
    }

    /// After a commit or a start, the server's world is sound, and is the one on disk.
    pub fn check_world(&self, session: &EngineSession) {
        session.world().audit().unwrap();
        assert_eq!(
            (session.counters(), session.world().authored_hash()),
            (self.session.counters(), self.at(self.newest()).hash),
            "the server's world is not the journal's"
        );
    }

    pub fn check_replica(&self, replica: &Replica) {
        let revision @ Revision { entities, .. } = self.at(replica.revision());
        assert_eq!(replica.types().custom(), Vec::from_iter(&revision.types));
        assert_eq!(replica.entity_count(), entities.len(), "a replica's rows");
        for (uuid, state) in entities {
            let row = replica.row(*uuid).expect("a replica lacks a row");
            assert_eq!(
                (&row.name, row.parent, &row.order),
                (&state.name, state.place.parent, &state.place.order)
            );
            assert_eq!(row.is_part, revision.has(*uuid, PART));
            for data in state.components.iter().filter(|it| it.type_id.is_custom()) {
                assert!(
                    replica
                        .snapshot()
                        .data_in(row.frame)
                        .any(|it| it.data == *data)
                );
            }
        }
    }

    /// An inverse writes only over what the step left, and only to entities that the step wrote to.
    /// Instances follow their prefabs besides, but not where someone has overridden them since.
    pub fn check_inverse(&self, inverse: u64, step: u64) {
        let revisions @ [left, before, after] = [step, inverse - 1, inverse].map(|it| self.at(it));
        for uuid in after.step.edits.iter().filter_map(Edit::entity) {
            let is_touched = left.step.edits.iter().any(|it| it.entity() == Some(uuid));
            // Strokes add up, so one is taken out from under those that came later.
            let strokes = left
                .step
                .edits
                .iter()
                .filter(|it| it.entity() == Some(uuid));
            let mut without_strokes = before.planes(uuid);
            for (field, rise) in strokes.filter_map(Edit::sum) {
                let index =
                    usize::from(field != Terrain::HEIGHTS) + usize::from(field == Terrain::HOLES);
                if let Some(planes) = &mut without_strokes {
                    planes[index] = planes[index].minus(rise);
                }
            }
            let is_unsculpted = without_strokes.is_some() && without_strokes == after.planes(uuid);
            let [left, before, after] = [left, before, after].map(|it| it.cells(uuid));
            for cell in before.keys().chain(after.keys()) {
                let is_brushed =
                    |field| field == Terrain::LAYERS || Terrain::PLANES.contains(&field);
                if is_unsculpted
                    && matches!(*cell, Cell::Field(Terrain::TYPE, field) if is_brushed(field))
                {
                    continue;
                }
                if follows_from_prefab(revisions, uuid, *cell) {
                    continue;
                }
                assert!(
                    before.get(cell) == after.get(cell)
                        || is_touched && before.get(cell) == left.get(cell),
                    "taking back {step} at {inverse} overwrote later work: {cell:?} of {uuid} was \
                     left as {:?}, and had become {:?}",
                    left.get(cell),
                    before.get(cell)
                );
            }
        }
    }

    /// Only a prefab changes what is in a layer that a step finds and leaves locked.
    pub fn check_locked_layers(&self, step: u64) {
        let sides @ [before, after] = [step - 1, step].map(|it| self.at(it));
        let locked = &before.locked_layers & &after.locked_layers;
        let changes_prefab = (after.step.edits.iter())
            .any(|it| it.asset().is_some_and(|asset| asset.as_prefab().is_some()));
        for uuid in after.step.edits.iter().filter_map(Edit::entity) {
            let is_locked =
                |side: &Revision| side.layer(uuid).is_some_and(|it| locked.contains(&it));
            let is_exempt = |side: &Revision| {
                let mut lineage = [uuid].into_iter().chain(side.ancestors(uuid));
                side.has(uuid, Environment::TYPE)
                    || changes_prefab && lineage.any(|it| side.is_in_instance(it))
            };
            if sides.into_iter().any(is_locked) && !sides.into_iter().any(is_exempt) {
                assert_eq!(
                    before.entity(uuid),
                    after.entity(uuid),
                    "the lock at {step}"
                );
            }
        }
    }

    pub fn check_restore(&self, revision: u64, checkpoint: &str, entities: &[EntityUuid]) {
        let (now, then) = (self.at(revision), self.at(self.checkpoints[checkpoint]));
        if entities.is_empty() {
            assert_eq!(now.hash, then.hash, "the restore at {revision}");
        }
        // An instance has its prefab as that is now, and a value its type.
        let is_plain = |uuid: &&EntityUuid| {
            let components = then
                .entity(**uuid)
                .into_iter()
                .flat_map(|it| &it.components);
            let keeps_types =
                now.types == then.types || components.clone().all(|it| !it.type_id.is_custom());
            keeps_types && !then.is_in_instance(**uuid) && !now.is_in_instance(**uuid)
        };
        for &uuid in entities.iter().filter(is_plain) {
            assert_eq!(
                now.entity(uuid),
                then.entity(uuid),
                "the restore at {revision}"
            );
        }
    }
}

/// Whether a prefab may have changed a cell, in an inverse from `before` to `after` of the step
/// that made `left`.
fn follows_from_prefab(
    [left, before, after]: [&Revision; 3],
    uuid: EntityUuid,
    cell: Cell,
) -> bool {
    let (property, is_there) = match cell {
        Cell::Name => (Property::Name, after.entity(uuid).is_some()),
        Cell::Place => (Property::Parent, false),
        Cell::Component(id) => (Property::Component(id), after.entity(uuid).is_some()),
        Cell::Field(id, field) => (Property::Field(id, field), after.has(uuid, id)),
    };
    let is_later_override =
        |(key, value): (&(EntityUuid, Property, EntityUuid), &PropertyValue)| {
            (key.0, key.1) == (uuid, property) && left.overrides.get(key) != Some(value)
        };
    let was_there = match cell {
        Cell::Field(id, _) => before.has(uuid, id),
        Cell::Name | Cell::Place | Cell::Component(_) => before.entity(uuid).is_some(),
    };
    // What was put under a part moves up when that goes, and keeps its pose in the world.
    let is_pose = matches!(cell, Cell::Place | Cell::Field(Transform::TYPE, _));
    let has_gone = |above| before.has(above, PART) && after.entity(above).is_none();
    if is_pose && before.ancestors(uuid).any(has_gone) {
        return true;
    }
    // What a prefab gives may need a Transform.
    if cell == Cell::Component(Transform::TYPE) && after.has(uuid, Transform::TYPE) {
        return after.is_in_instance(uuid);
    }
    if was_there && is_there && before.overrides.iter().any(is_later_override) {
        return false;
    }
    // To unpack an instance makes roots of those nested in it, which is no work on them.
    let was_nested = property.component() == Some(INSTANCE) && left.has(uuid, PART);
    was_nested || before.follows_prefab(uuid, cell) || after.follows_prefab(uuid, cell)
}
