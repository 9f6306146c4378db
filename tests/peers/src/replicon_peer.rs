//! bevy_replicon: a server app and a client app that hand their messages over in memory.

use std::collections::HashMap;

use anyhow::{Context, Result};
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::prelude::*;
use bevy_replicon::test_app::ServerTestAppExt;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Peer;
use crate::world::{Move, Record};

#[derive(Component, Serialize, Deserialize)]
struct Identity(Uuid);

#[derive(Component, Serialize, Deserialize)]
struct Label(String);

#[derive(Component, Serialize, Deserialize)]
struct Parent(Uuid);

/// Replicon sends whole components, so a pose in three parts keeps a move small.
#[derive(Component, Serialize, Deserialize)]
struct Position([f64; 3]);

#[derive(Component, Serialize, Deserialize)]
struct Rotation([f64; 4]);

#[derive(Component, Serialize, Deserialize)]
struct Scale([f64; 3]);

pub struct Replicon {
    server: App,
    client: App,
    server_entities: Vec<Entity>,
    client_entities: Vec<Entity>,
}

impl Peer for Replicon {
    const NAME: &str = "bevy_replicon 0.44";

    fn build(world: &[Record]) -> Result<Self> {
        let (mut server, mut client) = (app(), app());
        server.connect_client(&mut client);
        let mut server_entities = Vec::new();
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
                entity.insert(Parent(world[parent].uuid));
            }
            server_entities.push(entity.id());
        }
        server.update();
        server.exchange_with_client(&mut client);
        client.update();

        let mut query = client.world_mut().query::<(Entity, &Identity)>();
        let found = query
            .iter(client.world())
            .map(|(entity, id)| (id.0, entity));
        let by_uuid: HashMap<Uuid, Entity> = found.collect();
        let client_entities = world
            .iter()
            .map(|record| by_uuid.get(&record.uuid).copied());
        let client_entities = client_entities.collect::<Option<_>>();
        Ok(Self {
            server,
            client,
            server_entities,
            client_entities: client_entities.context("the client lacks an entity")?,
        })
    }

    fn replicate(&mut self, moves: &[Move]) -> Result<usize> {
        let world = self.server.world_mut();
        for &Move { entity, position } in moves {
            let found = world.get_mut::<Position>(self.server_entities[entity]);
            found.context("the server lacks an entity")?.0 = position;
        }
        self.server.update();
        let sent = self.server.world().resource::<ServerMessages>().iter_sent();
        let bytes = sent.map(|(_, _, message)| message.len()).sum();
        self.server.exchange_with_client(&mut self.client);
        self.client.update();
        Ok(bytes)
    }

    /// Hands over the client's acknowledgements, without which the server would send a move again.
    fn settle(&mut self) {
        self.server.exchange_with_client(&mut self.client);
    }

    fn replica_position(&self, entity: usize) -> Option<[f64; 3]> {
        let world = self.client.world();
        Some(world.get::<Position>(self.client_entities[entity])?.0)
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
        .replicate::<Position>()
        .replicate::<Rotation>()
        .replicate::<Scale>()
        .finish();
    app
}
