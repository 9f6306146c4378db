//! The world and the edits that every peer is given.

use std::collections::HashSet;

use anyhow::{Context, Result};
use fastrand::Rng;
use uuid::Uuid;

/// One entity.
pub struct Record {
    pub uuid: Uuid,
    pub name: String,
    /// The index of an earlier record.
    pub parent: Option<usize>,
    /// The number of its mesh. A light has none.
    pub mesh: Option<u32>,
    pub position: [f64; 3],
    pub rotation: [f64; 4],
    pub scale: [f64; 3],
}

/// A new position for the entity at an index.
pub struct Move {
    pub entity: usize,
    pub position: [f64; 3],
}

/// What reading all of a world comes to, in any order.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub entities: usize,
    pub children: usize,
    pub name_bytes: usize,
    pub meshes: u64,
    pub numbers: u64,
}

impl Tally {
    pub fn of(world: &[Record]) -> Self {
        let mut tally = Self::default();
        for it in world {
            tally.entity(&it.name, it.parent.is_some(), it.mesh);
            tally.numbers(it.position.into_iter().chain(it.rotation).chain(it.scale));
        }
        tally
    }

    pub fn entity(&mut self, name: &str, has_parent: bool, mesh: Option<u32>) {
        self.entities += 1;
        self.children += usize::from(has_parent);
        self.name_bytes += name.len();
        self.meshes += mesh.map_or(0, u64::from);
    }

    pub fn numbers(&mut self, numbers: impl IntoIterator<Item = f64>) {
        let bits = numbers.into_iter().map(f64::to_bits);
        self.numbers = bits.fold(self.numbers, u64::wrapping_add);
    }
}

/// The records that `tests/benches/server/peers.rs` writes.
pub fn read(mut input: &[u8]) -> Result<Vec<Record>> {
    let mut world = Vec::new();
    while !input.is_empty() {
        let record = next_record(&mut input);
        let record = record.filter(|it| it.parent.is_none_or(|parent| parent < world.len()));
        world.push(record.context("the world on standard input is garbled")?);
    }
    Ok(world)
}

fn next_record(input: &mut &[u8]) -> Option<Record> {
    let uuid = Uuid::from_bytes(take(input)?);
    let mut index = || take(input).map(|it| u32::from_le_bytes(it).checked_sub(1));
    let (parent, mesh) = (index()?.map(|it| it as usize), index()?);
    let (position, rotation, scale) = (numbers(input)?, numbers(input)?, numbers(input)?);
    let [length] = take(input)?;
    let name = str::from_utf8(input.split_off(..usize::from(length))?).ok()?;
    Some(Record {
        uuid,
        name: name.into(),
        parent,
        mesh,
        position,
        rotation,
        scale,
    })
}

fn take<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    input.split_off(..N)?.try_into().ok()
}

fn numbers<const N: usize>(input: &mut &[u8]) -> Option<[f64; N]> {
    let mut numbers = [0.0; N];
    for number in &mut numbers {
        *number = f64::from_le_bytes(take(input)?);
    }
    Some(numbers)
}

/// Moves of `count` different entities, in no order.
pub fn moves(random: &mut Rng, entities: usize, count: usize) -> Vec<Move> {
    let mut moved = HashSet::new();
    let mut moves = Vec::new();
    while moves.len() < count {
        let entity = random.usize(..entities);
        let position = [(); 3].map(|()| random.f64() * 40.0 - 20.0);
        if moved.insert(entity) {
            moves.push(Move { entity, position });
        }
    }
    moves
}
