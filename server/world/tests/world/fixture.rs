//! A world with one client, checked after every request.

use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::wire::Update;
use jarvig_protocol::{
    Command, ComponentData, EntityUuid, ErrorKind, FrameId, LightId, MeshId, ObjectId, Outcome,
    ProbeId, Refusal,
};
use jarvig_world::{
    Counters, Edit, EngineSession, EntityHandle, EntityOwnership, EntityState, SceneWorld, Step,
    Template,
};

use crate::commands::create;
use crate::replica::{Replica, received};

pub struct Fixture {
    pub session: EngineSession,
    pub replica: Replica,
    /// Every published step.
    pub journal: Vec<Step>,
    /// The last update that the replica was sent.
    pub update: Update,
    pub blobs: Vec<Vec<u8>>,
    tentative: Vec<Step>,
}

/// All that can be seen of a world, handles and subsystem ids included.
#[derive(Clone, Debug, PartialEq)]
pub struct Census {
    pub counters: Counters,
    pub hash: u128,
    /// In tree order.
    pub entities: Vec<(EntityState, Ids)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ids {
    pub handle: EntityHandle,
    pub frame: FrameId,
    pub object: Option<(ObjectId, MeshId)>,
    pub lights: Vec<LightId>,
    pub probe: Option<ProbeId>,
}

impl Ids {
    fn of(world: &SceneWorld, handle: EntityHandle) -> Self {
        let owns = world.entity_ownership(handle).unwrap();
        Self {
            handle,
            frame: owns.frame(),
            object: owns.object(),
            lights: owns.lights().collect(),
            probe: owns.probe(),
        }
    }
}

impl Census {
    pub fn of(session: &EngineSession) -> Self {
        let world = session.world();
        let mut entities = Vec::new();
        let mut pending: Vec<_> = world.registry().children(None).rev().collect();
        while let Some(handle) = pending.pop() {
            let state = world.entity_ownership(handle).unwrap().state();
            entities.push((state, Ids::of(world, handle)));
            pending.extend(world.registry().children(Some(handle)).rev());
        }
        Self {
            counters: session.counters(),
            hash: world.authored_hash(),
            entities,
        }
    }

    /// What must outlast a restart.
    pub fn lasting(&self) -> (Counters, u128, Vec<&EntityState>) {
        let states = self.entities.iter().map(|(state, _)| state);
        (self.counters, self.hash, states.collect())
    }
}

impl Fixture {
    pub fn empty() -> Self {
        Self::new(Template::Empty)
    }

    pub fn bootstrap() -> Self {
        Self::new(Template::Bootstrap)
    }

    fn new(template: Template) -> Self {
        let mut session = EngineSession::new([1; 32]);
        let first = session.create(template).unwrap();
        session.publish(drop);
        Self::around(session, vec![first])
    }

    fn around(session: EngineSession, journal: Vec<Step>) -> Self {
        session.world().audit().unwrap();
        Self {
            replica: Replica::join(&session.view()),
            session,
            journal,
            update: Update::default(),
            blobs: Template::Bootstrap.blobs(),
            tentative: Vec::new(),
        }
    }

    /// The world as a server would load it from the journal.
    pub fn replayed(&self) -> Self {
        let mut session = EngineSession::new([2; 32]);
        for step in &self.journal {
            session.replay(&step.edits, step.counters).unwrap();
        }
        Self::around(session, self.journal.clone())
    }

    /// The world as a server would load it from a stored snapshot.
    pub fn restored(&self) -> Self {
        let (view, mut session) = (self.session.view(), EngineSession::new([3; 32]));
        let edits: Vec<Edit> = view.edits().collect();
        session.replay(&edits, view.counters()).unwrap();
        Self::around(session, self.journal.clone())
    }

    /// Makes a request and leaves it tentative. One that changes nothing must leave no trace.
    pub fn attempt(&mut self, commands: impl Into<Vec<Command>>) -> Result<Outcome, Refusal> {
        let before = self.census();
        let result = self.session.execute_authoring(commands.into(), &self.blobs);
        self.world().audit().unwrap();
        match &result {
            Ok(step) if step.outcome.changed => {
                assert_eq!(step.counters.revision, before.counters.revision + 1);
                self.tentative.push(step.clone());
            }
            unchanged => {
                assert!(unchanged.iter().all(|step| step.edits.is_empty()));
                assert_eq!(self.census(), before);
            }
        }
        result.map(|step| step.outcome)
    }

    pub fn publish(&mut self) {
        let update = received(|emit| self.session.publish(emit));
        assert_eq!(update.is_some(), !self.tentative.is_empty());
        self.journal.append(&mut self.tentative);
        if let Some(update) = update {
            self.update = update.clone();
            self.replica.apply(update);
        }
    }

    pub fn roll_back_tentative(&mut self) {
        self.session.roll_back_tentative();
        self.tentative.clear();
        self.world().audit().unwrap();
    }

    /// Makes a request that must succeed, and publishes it.
    #[track_caller]
    pub fn run(&mut self, commands: impl Into<Vec<Command>>) -> Outcome {
        let outcome = self.attempt(commands).unwrap();
        self.publish();
        outcome
    }

    /// Makes a request that must be refused as `kind`, and returns the message.
    #[track_caller]
    pub fn refuse(&mut self, kind: ErrorKind, commands: impl Into<Vec<Command>>) -> String {
        let refusal = self.attempt(commands).unwrap_err();
        assert_eq!(refusal.kind, kind, "{refusal}");
        refusal.message
    }

    #[track_caller]
    pub fn spawn(
        &mut self,
        name: &str,
        parent: Option<EntityUuid>,
        components: &[ComponentData],
    ) -> EntityUuid {
        let uuid = EntityUuid::random();
        self.run([create(uuid, name, parent, components)]);
        uuid
    }

    /// Entities with this pose, each under the one before.
    pub fn chain(&mut self, length: usize, pose: &Transform) -> Vec<EntityUuid> {
        let uuids: Vec<_> = (0..length).map(|_| EntityUuid::random()).collect();
        let parents = std::iter::once(None).chain(uuids.iter().copied().map(Some));
        let link = |(&uuid, parent)| create(uuid, "Link", parent, &[pose.to_data()]);
        self.run(uuids.iter().zip(parents).map(link).collect::<Vec<_>>());
        uuids
    }

    pub fn world(&self) -> &SceneWorld {
        self.session.world()
    }

    pub fn census(&self) -> Census {
        Census::of(&self.session)
    }

    /// The first entity with this name.
    #[track_caller]
    pub fn named(&self, name: &str) -> EntityUuid {
        let mut states = self.census().entities.into_iter().map(|(state, _)| state);
        states.find(|state| *state.name == *name).unwrap().uuid
    }

    #[track_caller]
    pub fn ids(&self, entity: EntityUuid) -> Ids {
        Ids::of(
            self.world(),
            self.world().registry().resolve(entity).unwrap(),
        )
    }

    #[track_caller]
    pub fn owns(&self, entity: EntityUuid) -> EntityOwnership<'_> {
        self.world()
            .entity_ownership(self.ids(entity).handle)
            .unwrap()
    }

    #[track_caller]
    pub fn component<T: Described>(&self, entity: EntityUuid) -> T {
        T::from_fields(&self.owns(entity).component(T::TYPE).unwrap().fields).unwrap()
    }

    /// The children of an entity or of World, on which the registry and the replica must agree.
    #[track_caller]
    pub fn children(&self, parent: Option<EntityUuid>) -> Vec<EntityUuid> {
        let registry = self.world().registry();
        let handles = registry.children(parent.map(|uuid| self.ids(uuid).handle));
        let children: Vec<_> = handles
            .map(|handle| registry.uuid(handle).unwrap())
            .collect();
        assert_eq!(children, self.replica.children(parent));
        children
    }
}

#[track_caller]
pub fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "\"{part}\" is not in: {message}");
    }
}
