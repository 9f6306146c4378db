//! bevy_replicon: a server app and a client app that hand their messages over in memory.

use anyhow::{Context, Result};
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::prelude::*;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Peer;
use crate::world::{Move, Record, Tally};

#[derive(Component, Serialize, Deserialize)]
struct Identity(Uuid);

#[derive(Component, Serialize, Deserialize)]
struct Label(String);

#[derive(Component, Serialize, Deserialize)]
struct Parent(
    #[entities]
    #[serde(with = "bevy_replicon::compact_entity")]
    Entity,
);

#[derive(Component, Serialize, Deserialize)]
struct MeshNumber(u32);

/// Replicon sends whole components, so a pose in three parts keeps a move small.
#[derive(Component, Serialize, Deserialize)]
struct Position([f64; 3]);

#[derive(Component, Serialize, Deserialize)]
struct Rotation([f64; 4]);

#[derive(Component, Serialize, Deserialize)]
struct Scale([f64; 3]);

pub struct Replicon {
    server: App,
    entities: Vec<Entity>,
}

impl Replicon {
    /// The handshake, and the tick in which the server encodes the world. Returns its bytes, which
    /// wait in the server's outbox.
    fn admit(&mut self, client: &mut App) -> usize {
        let connected = ConnectedClient { max_size: 1200 };
        let seat = self.server.world_mut().spawn(connected).id();
        (client.world_mut().resource_mut::<NextState<ClientState>>()).set(ClientState::Connected);
        client.update();
        let mut greeting = client.world_mut().resource_mut::<ClientMessages>();
        let mut inbox = self.server.world_mut().resource_mut::<ServerMessages>();
        for (channel, message) in greeting.drain_sent() {
            inbox.insert_received(seat, channel, message);
        }
        client.insert_resource(Seat(seat));
        self.tick()
    }

    fn tick(&mut self) -> usize {
        self.server.update();
        let sent = self.server.world().resource::<ServerMessages>().iter_sent();
        sent.map(|(_, _, message)| message.len()).sum()
    }

    /// Hands each side what the other has sent.
    fn exchange(&mut self, client: &mut App) {
        let Seat(seat) = *client.world().resource();
        let mut client = client.world_mut().resource_mut::<ClientMessages>();
        let mut server = self.server.world_mut().resource_mut::<ServerMessages>();
        for (channel, message) in client.drain_sent() {
            server.insert_received(seat, channel, message);
        }
        for (_, channel, message) in server.drain_sent() {
            client.insert_received(channel, message);
        }
    }
}

/// The server's entity for a client.
#[derive(Resource)]
struct Seat(Entity);

impl Peer for Replicon {
    const NAME: &str = "bevy_replicon 0.44";
    type Replica = App;

    fn build(world: &[Record]) -> Result<Self> {
        let (mut server, mut entities) = (app(), Vec::new());
        (server.world_mut().resource_mut::<NextState<ServerState>>()).set(ServerState::Running);
        for record in world {
            let mut entity = server.world_mut().spawn((
                Replicated,
                Identity(record.uuid),
                Label(record.name.clone()),
                Position(record.position),
                Rotation(record.rotation),
                Scale(record.scale),
            ));
            if let Some(parent) = record.parent {
                entity.insert(Parent(entities[parent]));
            }
            if let Some(mesh) = record.mesh {
                entity.insert(MeshNumber(mesh));
            }
            entities.push(entity.id());
        }
        server.update();
        Ok(Self { server, entities })
    }

    fn newcomer() -> App {
        let mut client = app();
        client.update();
        client
    }

    fn join(&mut self, client: &mut App) -> Result<usize> {
        let bytes = self.admit(client);
        self.exchange(client);
        client.update();
        Ok(bytes)
    }

    fn read_all(client: &mut App) -> Option<Tally> {
        let mut query = client.world_mut().query_filtered::<(
            (&Label, Has<Parent>, Option<&MeshNumber>),
            (&Position, &Rotation, &Scale),
        ), With<Identity>>();
        let mut tally = Tally::default();
        for ((label, has_parent, mesh), pose) in query.iter(client.world()) {
            tally.entity(&label.0, has_parent, mesh.map(|it| it.0));
            tally.numbers(pose.0.0.into_iter().chain(pose.1.0).chain(pose.2.0));
        }
        Some(tally)
    }

    fn part(&mut self, client: &mut App) {
        let Seat(seat) = *client.world().resource();
        self.server.world_mut().despawn(seat);
        self.server.update();
    }

    /// The world travels on a reliable channel, so the server counts it as had once it is sent.
    fn serve(mut self, clients: usize) -> impl Sized {
        for _ in 0..clients {
            assert!(self.admit(&mut Self::newcomer()) > self.entities.len());
            let mut outbox = self.server.world_mut().resource_mut::<ServerMessages>();
            outbox.drain_sent().for_each(drop);
        }
        self.server.update();
        self.server
    }

    fn replicate(&mut self, client: &mut App, moves: &[Move]) -> Result<usize> {
        let world = self.server.world_mut();
        for &Move { entity, position } in moves {
            let found = world.get_mut::<Position>(self.entities[entity]);
            found.context("the server lacks an entity")?.0 = position;
        }
        let bytes = self.tick();
        self.exchange(client);
        client.update();
        Ok(bytes)
    }

    /// Hands over the client's acknowledgements, without which the server would send a move again.
    fn settle(&mut self, client: &mut App) {
        self.exchange(client);
    }

    fn position(&self, client: &App, _: &[Record], at: usize) -> Option<[f64; 3]> {
        let known = client.world().resource::<ServerEntityMap>().to_client();
        let entity = *known.get(&self.entities[at])?;
        Some(client.world().get::<Position>(entity)?.0)
    }
}

fn app() -> App {
    let mut app = App::new();
    // In `PostUpdate`, the server ticks on every update instead of by the clock.
    let replicon = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
    app.add_plugins((MinimalPlugins, StatesPlugin, replicon))
        .replicate::<Identity>()
        .replicate::<Label>()
        .replicate::<Parent>()
        .replicate::<MeshNumber>()
        .replicate::<Position>()
        .replicate::<Rotation>()
        .replicate::<Scale>()
        .finish();
    app
}
