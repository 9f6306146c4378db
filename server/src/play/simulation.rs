//! One run's pawns, tick by tick, free of threads, sockets and clocks.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;
use jarvig_motion::{CollisionLayout, CollisionWorld};
use jarvig_protocol::limits;
use jarvig_protocol::play::{
    Heading, InputBatch, Pawn, PawnId, PawnInput, PawnPose, TICKS_PER_SECOND,
};
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::wire::{ServerDecoder, ServerMessage};
use jarvig_world::{BlobCatalog, WorldView};

/// A pawn takes a step for each input, so that its player can tell where it will be. One that has
/// had none for this many ticks goes on without.
const PATIENCE: u32 = TICKS_PER_SECOND / 4;
/// Inputs that come late are caught up with, this many in a tick and a second's worth in all. So no
/// player is faster than another for long.
const MOST_AT_ONCE: u32 = 8;
const MOST_OWED: u32 = TICKS_PER_SECOND;

struct Player {
    pawn: Pawn,
    home: PawnPose,
    inputs: VecDeque<PawnInput>,
    /// How many steps it may take just now.
    owed: u32,
    ticks_without_input: u32,
}

pub struct Simulation {
    collision_world: CollisionWorld,
    spawns: Vec<PawnPose>,
    arrivals: usize,
    players: BTreeMap<PawnId, Player>,
}

impl Simulation {
    /// It reads the world as a client does, so both walk on the very same numbers.
    pub fn new(world: &WorldView, blobs: &dyn BlobCatalog) -> Result<Self, String> {
        let snapshot = snapshot_of(world)?;
        let poses = snapshot.spawns().map(|(spawn, pose)| (spawn.entity, *pose));
        let mut poses: HashMap<_, _> = poses.collect();
        let poses = (world.spawns().into_iter()).filter_map(|entity| poses.remove(&entity));
        let spawns = poses.map(|pose| PawnPose {
            position: pose.translation.into(),
            heading: Heading::from_radians(pose.matrix3.z_axis.x.atan2(pose.matrix3.z_axis.z)),
        });
        let spawns = spawns.filter(PawnPose::is_valid).collect();
        let layout = CollisionLayout::of(&snapshot);
        drop(snapshot);
        let fetch = |hash| blobs.bytes(hash).map(Into::into);
        Ok(Self {
            collision_world: CollisionWorld::build(layout, fetch),
            spawns,
            arrivals: 0,
            players: BTreeMap::new(),
        })
    }

    /// The Spawns take turns, in the outliner's order. `fallback` is for a world that has none.
    pub fn join(&mut self, id: PawnId, fallback: PawnPose) {
        let turn = self.arrivals.checked_rem(self.spawns.len());
        let home = turn.map_or(fallback, |turn| self.spawns[turn]);
        self.arrivals += 1;
        let player = Player {
            pawn: self.collision_world.place(home),
            home,
            inputs: VecDeque::new(),
            owed: 0,
            ticks_without_input: PATIENCE,
        };
        self.players.insert(id, player);
    }

    pub fn leave(&mut self, id: PawnId) {
        self.players.remove(&id);
    }

    /// Keeps those of the inputs that follow on from the ones that it has had.
    pub fn steer(&mut self, input_batch: &InputBatch) {
        if let Some(Player { pawn, inputs, .. }) = self.players.get_mut(&input_batch.pawn)
            && let Some(known) = (pawn.inputs + inputs.len() as u64).checked_sub(input_batch.first)
        {
            let new = input_batch.inputs.iter().skip(known as usize);
            inputs.extend(new.take(limits::PAWN_INPUTS - inputs.len()));
        }
    }

    pub fn tick(&mut self) {
        for player in self.players.values_mut() {
            player.tick(&mut self.collision_world);
        }
    }

    pub fn pawns(&self) -> Vec<(PawnId, Pawn)> {
        (self.players.iter().map(|(id, player)| (*id, player.pawn))).collect()
    }
}

impl Player {
    fn tick(&mut self, collision_world: &mut CollisionWorld) {
        self.owed = (self.owed + 1).min(MOST_OWED);
        let count = (self.inputs.len() as u32).min(self.owed).min(MOST_AT_ONCE);
        for input in self.inputs.drain(..count as usize) {
            collision_world.step(&mut self.pawn, input);
            (self.pawn.inputs, self.owed) = (self.pawn.inputs + 1, self.owed - 1);
        }
        self.ticks_without_input = match count {
            0 => self.ticks_without_input.saturating_add(1),
            _ => 0,
        };
        if self.ticks_without_input > PATIENCE {
            let still = PawnInput {
                heading: self.pawn.pose.heading,
                ..PawnInput::default()
            };
            collision_world.step(&mut self.pawn, still);
        }
        if collision_world.has_fallen_out(&self.pawn, &self.home) {
            self.pawn = Pawn {
                inputs: self.pawn.inputs,
                ..collision_world.place(self.home)
            };
        }
    }
}

fn snapshot_of(world: &WorldView) -> Result<RenderSceneSnapshot, String> {
    let (mut decoder, mut last) = (ServerDecoder::default(), Ok(None));
    world.write_update(None, |page| {
        if last.is_ok() {
            decoder.push(&page);
            last = decoder.next_message();
        }
    });
    let Some(ServerMessage::Update(update)) = last.map_err(|error| error.to_string())? else {
        return Err("its baseline does not end".into());
    };
    let mut snapshot = RenderSceneSnapshot::new(0);
    (snapshot.apply(update.snapshot)).map_err(|error| error.to_string())?;
    Ok(snapshot)
}
