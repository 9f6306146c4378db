//! A scripted world. It records what it is asked, and changes only when a test changes it.
//!
//! Its fields are open, so that a file of tests can script more in an `impl` of its own.

use std::collections::VecDeque;
use std::num::NonZeroU32;

use foldhash::HashMap;
use jarvig_link::Blobs;
use jarvig_protocol::components::{
    self, Block, Described, Environment, Material, MeshRenderer, PointLight, SphereReflectionProbe,
    SpotLight, Transform,
};
use jarvig_protocol::history::Standing;
use jarvig_protocol::play::{Pawn, PawnId, PawnInput, Run};
use jarvig_protocol::presence::{Colleague, DragDelta, SeatId, Viewpoint};
use jarvig_protocol::snapshot::{
    FrameRecord, InstanceRecord, LightKind, LightRecord, MaterialRecord, MeshRecord, ProbeRecord,
    RenderSceneSnapshot, SnapshotDiff,
};
use jarvig_protocol::terrain::Heights;
use jarvig_protocol::wire::{Query, QueryResult, Role, Tool, User};
use jarvig_protocol::{
    Answer, Command, ComponentData, EntityDetails, EntityOutlineInfo, EntityUuid, ErrorKind,
    FieldId, FrameId, Invite, OrderKey, OutlineDelta, PropertyValue, Refusal, SlotId, TypeId,
    TypeRegistry, builtin,
};

use super::Past;
use crate::editor::link::{Held, News, Peer, Ticket, WorldLink};
use crate::editor::model::status::{Connection, Status};

/// Answers the queries that it knows, ahead of the world's past.
pub type Oracle = Box<dyn Fn(&Query) -> Option<Result<QueryResult, Refusal>>>;

/// What the editor shows its colleagues.
#[derive(Debug, Default)]
pub struct Presented {
    pub selection: Vec<EntityUuid>,
    pub viewpoint: Option<Viewpoint>,
    /// The entities, and whether copies of them are dragged.
    pub grabbed: Option<(Vec<EntityUuid>, bool)>,
    pub delta: DragDelta,
}

pub struct ScriptedWorld {
    /// Every request so far. Its ticket is its index.
    pub requests: Vec<Vec<Command>>,
    pub connection: Connection,
    pub subscribed: Vec<EntityUuid>,
    pub past: Past,
    /// Where the replica stands, if it is behind the server.
    pub replica_revision: Option<u64>,
    pub user: User,
    pub standing: Standing,
    pub is_durable: bool,
    /// Why the requests that have no answer are held.
    pub hold: Option<&'static str>,
    /// Every query so far.
    pub queries: Vec<Query>,
    pub oracle: Oracle,
    pub colleagues: Vec<(Colleague, Option<Viewpoint>, Option<DragDelta>)>,
    pub locks: HashMap<EntityUuid, String>,
    pub presented: Presented,
    pub run: Option<Run>,
    pub pawns: HashMap<PawnId, Pawn>,
    /// Every input so far.
    pub inputs: Vec<PawnInput>,
    pub labels: Vec<String>,
    pub answered: usize,
    pub news: VecDeque<News>,
    pub snapshot: RenderSceneSnapshot,
    /// Also of entities that have been removed.
    pub rows: Vec<EntityOutlineInfo>,
    pub details: HashMap<EntityUuid, EntityDetails>,
}

pub fn id<T: SlotId>(slot: usize) -> T {
    T::new(slot as u32, NonZeroU32::MIN)
}

impl ScriptedWorld {
    /// One entity of each sort, all in sight of both cameras.
    pub fn new() -> Self {
        let mut diff = SnapshotDiff::default();
        diff.materials.push(MaterialRecord {
            id: id(0),
            asset: builtin::MATERIAL,
            name: "Chalk".into(),
            material: Material::default(),
        });
        let meshes = [(builtin::CUBE, "Cube"), (builtin::SPHERE, "Ball")].into_iter();
        (diff.meshes).extend(meshes.enumerate().map(|(slot, (asset, name))| MeshRecord {
            id: id(slot),
            asset,
            name: name.into(),
            blob: builtin::meshes()[slot].hash,
            materials: vec![id(0)],
        }));
        let mut world = Self {
            requests: Vec::new(),
            connection: Connection::Online,
            subscribed: Vec::new(),
            past: Past::default(),
            replica_revision: None,
            user: User {
                name: "user-1".into(),
                role: Role::Editor,
                tool: Tool::Editor,
            },
            standing: Standing::default(),
            is_durable: false,
            hold: None,
            queries: Vec::new(),
            oracle: Box::new(|_| None),
            colleagues: Vec::new(),
            locks: HashMap::default(),
            presented: Presented::default(),
            run: None,
            pawns: HashMap::default(),
            inputs: Vec::new(),
            labels: Vec::new(),
            answered: 0,
            news: VecDeque::new(),
            snapshot: RenderSceneSnapshot::new(1),
            rows: Vec::new(),
            details: HashMap::default(),
        };
        world.snapshot.apply(diff).unwrap();

        let light = |intensity, enabled| PointLight {
            intensity,
            enabled,
            ..PointLight::default()
        };
        let probe = SphereReflectionProbe::default();
        world.add(
            "Crate",
            [0.0, -1.0, -2.0],
            Some(MeshRenderer::default().to_data()),
        );
        world.add("Lamp", [1.0, 0.5, -1.0], Some(light(14.0, true).to_data()));
        world.add("Torch", [1.0, 1.5, -4.0], Some(light(2.0, false).to_data()));
        world.add(
            "Spot",
            [-1.0, 1.0, -3.0],
            Some(SpotLight::default().to_data()),
        );
        world.add("Mirror", [0.0, 0.2, -2.8], Some(probe.to_data()));
        world.add("", [0.0; 3], None);
        world.add(
            "World Settings",
            [0.0; 3],
            Some(Environment::default().to_data()),
        );
        world.start_over();
        world
    }

    /// Replaces what is unread with a baseline, as after a reconnect.
    pub fn start_over(&mut self) {
        let mut rows = OutlineDelta::default();
        let alive = |row: &&EntityOutlineInfo| self.details.contains_key(&row.uuid);
        rows.rows.extend(self.rows.iter().filter(alive).cloned());
        let baseline = true;
        self.snapshot.preview([]);
        self.news = [News::Updated { baseline, rows }].into();
    }

    pub fn announce(&mut self, rows: OutlineDelta) {
        let baseline = false;
        self.news.push_back(News::Updated { baseline, rows });
    }

    pub fn add(&mut self, name: &str, at: [f64; 3], payload: Option<ComponentData>) -> EntityUuid {
        self.add_under(None, name, Transform::at(at), payload)
    }

    /// With neither a pose nor a payload, it is a folder, which has no Transform.
    pub fn add_under(
        &mut self,
        parent: Option<EntityUuid>,
        name: &str,
        local: Transform,
        payload: Option<ComponentData>,
    ) -> EntityUuid {
        let (entity, slot) = (EntityUuid::random(), self.rows.len());
        let frame = id(slot);
        let info = (payload.as_ref()).and_then(|it| components::registry().get(it.type_id));
        let is_placed = info.map_or(local != Transform::default(), |it| it.is_spatial_payload());
        let transform = is_placed.then(|| local.to_data());
        let mut diff = SnapshotDiff::default();
        diff.frames.push(FrameRecord {
            id: frame,
            parent: parent.map(|it| self.row(it).frame),
            local,
        });
        match payload.as_ref().map(|it| (it.type_id, &it.fields)) {
            Some((of @ (MeshRenderer::TYPE | Block::TYPE), it)) => {
                diff.instances.push(InstanceRecord {
                    object: id(slot),
                    entity,
                    frame,
                    mesh: id(0),
                    overrides: Vec::new(),
                    cast_shadows: true,
                    chunk: None,
                    block: (of == Block::TYPE)
                        .then(|| Block::from_fields(it).unwrap().form().into()),
                })
            }
            Some((PointLight::TYPE, it)) if PointLight::from_fields(it).unwrap().enabled => {
                diff.lights.push(LightRecord {
                    id: id(slot),
                    entity,
                    frame,
                    kind: LightKind::Point { range: 8.0 },
                    color: [1.0; 3],
                    intensity: 1.0,
                    cast_shadows: true,
                });
            }
            Some((SphereReflectionProbe::TYPE, _)) => diff.probes.push(ProbeRecord {
                id: id(slot),
                entity,
                frame,
                settings: SphereReflectionProbe::default(),
                recaptures: 0,
            }),
            _ => {}
        }
        self.snapshot.apply(diff).unwrap();

        let details = EntityDetails {
            uuid: entity,
            name: name.into(),
            parent,
            components: transform.into_iter().chain(payload).collect(),
        };
        self.details.insert(entity, details);
        let row = EntityOutlineInfo {
            uuid: entity,
            name: name.into(),
            parent,
            order: OrderKey::last(slot as u64 + 1),
            class: info.and_then(|info| info.class),
            frame,
        };
        let mut delta = OutlineDelta::default();
        delta.rows.push(row.clone());
        self.rows.push(row);
        self.announce(delta);
        entity
    }

    pub fn remove(&mut self, entity: EntityUuid) {
        self.details.remove(&entity);
        let mut delta = OutlineDelta::default();
        delta.removed.push(entity);
        self.announce(delta);
    }

    pub fn set(&mut self, entity: EntityUuid, of: TypeId, field: FieldId, value: PropertyValue) {
        let mut components = self.details.get_mut(&entity).unwrap().components.iter_mut();
        let component = components.find(|it| it.type_id == of).unwrap();
        component.fields.push((field, value));
        self.announce(OutlineDelta::default());
        self.news.push_back(News::Inspected);
    }

    /// Answers the oldest request that has no answer.
    pub fn answer(&mut self, answer: Answer) {
        assert!(self.answered < self.requests.len(), "nothing was asked");
        (self.news).push_back(News::Answered(Ticket(self.answered as u64), answer));
        self.answered += 1;
    }

    /// Takes over requests with these labels, as from an editor that died.
    pub fn recover(&mut self, labels: &[&str]) {
        let adopt = |label: &&str| (self.request(label, &[]).unwrap(), label.to_string());
        let requests = labels.iter().map(adopt).collect();
        self.news.push_back(News::Recovered(requests));
    }

    pub fn row(&self, entity: EntityUuid) -> &EntityOutlineInfo {
        self.rows.iter().rfind(|it| it.uuid == entity).unwrap()
    }

    pub fn lock(&mut self, entity: EntityUuid, by: &str) {
        self.locks.insert(entity, by.into());
        self.news.push_back(News::LocksChanged);
    }

    /// Lets a colleague in, last of [`Self::colleagues`].
    pub fn greet(&mut self, name: &str, selection: &[EntityUuid]) {
        let colleague = Colleague {
            seat: SeatId(self.colleagues.len() as u64),
            user: User {
                name: name.into(),
                ..self.user.clone()
            },
            selection: selection.to_vec(),
            drag: None,
        };
        self.colleagues.push((colleague, None, None));
        self.news.push_back(News::Presence);
    }

    pub fn named(&self, name: &str) -> EntityUuid {
        self.rows.iter().find(|it| &*it.name == name).unwrap().uuid
    }
}

impl WorldLink for ScriptedWorld {
    fn poll(&mut self) -> Option<News> {
        self.news.pop_front()
    }

    fn request(&mut self, label: &str, commands: &[Command]) -> Result<Ticket, Refusal> {
        self.labels.push(label.into());
        self.requests.push(commands.to_vec());
        Ok(Ticket(self.requests.len() as u64 - 1))
    }

    fn subscribe(&mut self, entities: &[EntityUuid]) {
        self.subscribed = entities.to_vec();
    }

    fn ask(&mut self, query: Query) {
        let found = (self.oracle)(&query).unwrap_or_else(|| Ok(self.past.answer(&query)));
        self.news.push_back(News::Found(Box::new(found)));
        self.queries.push(query);
    }

    fn held(&self) -> Option<Held> {
        let waiting = self.labels.iter().enumerate().skip(self.answered);
        Some(Held {
            reason: self.hold?.into(),
            requests: (waiting.map(|(at, it)| (Ticket(at as u64), it.clone()))).collect(),
        })
    }

    fn send_held(&mut self) {
        self.hold = None;
    }

    fn discard_held(&mut self) {
        self.hold = None;
        while self.answered < self.requests.len() {
            self.answer(Err(ErrorKind::InvalidOperation.because("discarded")));
        }
    }

    fn standing(&self) -> Option<&Standing> {
        Some(&self.standing)
    }

    fn status(&self) -> Status {
        Status {
            connection: self.connection.clone(),
            pending: self.requests.len() - self.answered,
            longest_wait: None,
            is_held: self.hold.is_some(),
            is_durable: self.is_durable,
        }
    }

    fn revision(&self) -> u64 {
        self.replica_revision.unwrap_or(self.past.revision())
    }

    fn snapshot(&self) -> &RenderSceneSnapshot {
        &self.snapshot
    }

    fn types(&self) -> &TypeRegistry {
        components::registry()
    }

    fn details(&self, entity: EntityUuid) -> Option<&EntityDetails> {
        (self.details.get(&entity)).filter(|_| self.subscribed.contains(&entity))
    }

    fn user(&self) -> Option<&User> {
        Some(&self.user)
    }

    fn colleagues(&self) -> Vec<Peer<'_>> {
        let peers = (self.colleagues.iter()).map(|(colleague, viewpoint, delta)| Peer {
            colleague,
            viewpoint: *viewpoint,
            delta: *delta,
        });
        peers.collect()
    }

    fn locked_by(&self, entity: EntityUuid) -> Option<&str> {
        self.locks.get(&entity).map(String::as_str)
    }

    fn locked(&self) -> Box<dyn Iterator<Item = EntityUuid> + '_> {
        Box::new(self.locks.keys().copied())
    }

    fn show_selection(&mut self, entities: &[EntityUuid]) {
        self.presented.selection = entities.to_vec();
    }

    fn show_viewpoint(&mut self, viewpoint: Viewpoint) {
        self.presented.viewpoint = Some(viewpoint);
    }

    fn grab(&mut self, entities: Vec<EntityUuid>, copies: bool) -> Result<(), Refusal> {
        self.presented.grabbed = Some((entities, copies));
        Ok(())
    }

    fn drag(&mut self, delta: DragDelta) {
        self.presented.delta = delta;
    }

    fn release(&mut self) {
        self.presented.grabbed = None;
    }

    fn preview(&mut self, poses: Vec<(FrameId, Transform)>) {
        self.snapshot.preview(poses);
    }

    fn preview_heights(&mut self, heights: Vec<(EntityUuid, Heights)>) {
        self.snapshot.preview_heights(heights);
    }

    fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    fn pawn(&self, id: PawnId) -> Option<&Pawn> {
        self.pawns.get(&id)
    }

    fn steer(&mut self, input: PawnInput) -> bool {
        self.inputs.push(input);
        true
    }

    fn blobs(&self) -> Option<&Blobs> {
        None
    }

    fn invite(&self) -> Option<&Invite> {
        None
    }

    fn server(&self) -> Option<String> {
        None
    }
}
