//! The world at every revision, worked out from the journal alone, and the rules that steps obey.

use std::collections::BTreeMap;
use std::rc::Rc;

use jarvig_link::Replica;
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::terrain::Heights;
use jarvig_protocol::{EntityUuid, FieldId, PropertyValue, TypeId};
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

    fn heights(&self, uuid: EntityUuid) -> Option<Heights> {
        let mut components = self.entity(uuid)?.components.iter();
        let terrain = components.find(|data| data.type_id == Terrain::TYPE)?;
        Some(Terrain::from_fields(&terrain.fields)?.heights)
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
        let stacks = self.stacks.get(&(step.author.clone(), step.tool));
        self.revisions.push(Revision {
            stacks: stacks.copied().unwrap_or_default(),
            hash: world.authored_hash(),
            step,
            entities,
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
        let entities = &self.at(replica.revision()).entities;
        assert_eq!(replica.entity_count(), entities.len(), "a replica's rows");
        for (uuid, state) in entities {
            let row = replica.row(*uuid).expect("a replica lacks a row");
            assert_eq!(
                (&row.name, row.parent, &row.order),
                (&state.name, state.place.parent, &state.place.order)
            );
        }
    }

    /// An inverse writes only to entities that the step wrote to, and only over what the step left.
    pub fn check_inverse(&self, inverse: u64, step: u64) {
        let [left, before, after] = [step, inverse - 1, inverse].map(|it| self.at(it));
        for uuid in after.step.edits.iter().filter_map(Edit::entity) {
            assert!(
                left.step.edits.iter().any(|it| it.entity() == Some(uuid)),
                "taking back {step} at {inverse} changed {uuid}, which it never touched"
            );
            // Strokes add up, so one is taken out from under those that came later.
            let unsculpt = |heights: Heights, edit: &Edit| match edit {
                Edit::Sculpt { entity, rise } if *entity == uuid => heights.minus(rise),
                _ => heights,
            };
            let without_strokes = before
                .heights(uuid)
                .map(|it| left.step.edits.iter().fold(it, unsculpt));
            let is_unsculpted = without_strokes.is_some() && without_strokes == after.heights(uuid);
            let [left, before, after] = [left, before, after].map(|it| it.cells(uuid));
            for cell in before.keys().chain(after.keys()) {
                if is_unsculpted && *cell == Cell::Field(Terrain::TYPE, Terrain::HEIGHTS) {
                    continue;
                }
                assert!(
                    before.get(cell) == after.get(cell) || before.get(cell) == left.get(cell),
                    "taking back {step} at {inverse} overwrote later work: {cell:?} of {uuid} was \
                     left as {:?}, and had become {:?}",
                    left.get(cell),
                    before.get(cell)
                );
            }
        }
    }

    pub fn check_restore(&self, revision: u64, checkpoint: &str, entities: &[EntityUuid]) {
        let (now, then) = (self.at(revision), self.at(self.checkpoints[checkpoint]));
        if entities.is_empty() {
            assert_eq!(now.hash, then.hash, "the restore at {revision}");
        }
        for &uuid in entities {
            assert_eq!(
                now.entity(uuid),
                then.entity(uuid),
                "the restore at {revision}"
            );
        }
    }
}
