//! The world and the edits that every peer is given.

use std::collections::HashSet;
use std::f64::consts::PI;

use fastrand::Rng;
use uuid::Uuid;

const GROUP: usize = 100;

/// One entity.
pub struct Record {
    pub uuid: Uuid,
    pub name: String,
    /// The index of an earlier record.
    pub parent: Option<usize>,
    pub position: [f64; 3],
    pub rotation: [f64; 4],
    pub scale: [f64; 3],
}

/// A new position for the entity at an index.
pub struct Move {
    pub entity: usize,
    pub position: [f64; 3],
}

/// Entities in groups of a hundred, each under its first.
pub fn standard(entities: usize) -> Vec<Record> {
    let mut random = Rng::with_seed(0);
    let records = (0..entities).map(|index| {
        let (sin, cos) = (random.f64() * PI).sin_cos();
        Record {
            uuid: Uuid::new_v4(),
            name: format!("Prop {index}"),
            parent: (index % GROUP != 0).then_some(index - index % GROUP),
            position: position(&mut random),
            rotation: [0.0, sin, 0.0, cos],
            scale: [1.0; 3],
        }
    });
    records.collect()
}

/// Moves of `count` different entities, in no order.
pub fn moves(random: &mut Rng, entities: usize, count: usize) -> Vec<Move> {
    let mut moved = HashSet::new();
    let mut moves = Vec::new();
    while moves.len() < count {
        let (entity, position) = (random.usize(..entities), position(random));
        if moved.insert(entity) {
            moves.push(Move { entity, position });
        }
    }
    moves
}

fn position(random: &mut Rng) -> [f64; 3] {
    [(); 3].map(|()| random.f64() * 2000.0 - 1000.0)
}
