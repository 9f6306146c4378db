//! yrs: a root map from uuid to a map of the entity's fields.

use anyhow::Result;
use yrs::updates::decoder::Decode;
use yrs::{Any, Doc, Map, MapPrelim, MapRef, Out, Transact, Update};

use crate::Peer;
use crate::world::{Move, Record};

pub struct Yrs {
    source: Doc,
    replica: Doc,
    /// Kept as an editor would keep them, so that a move needs no look-up.
    source_maps: Vec<MapRef>,
    replica_root: MapRef,
    keys: Vec<String>,
}

impl Peer for Yrs {
    const NAME: &str = "yrs 0.28";

    fn build(world: &[Record]) -> Result<Self> {
        let keys: Vec<String> = world.iter().map(|record| record.uuid.to_string()).collect();
        let (source, replica) = (Doc::new(), Doc::new());
        let root = source.get_or_insert_map("entities");
        let mut transaction = source.transact_mut();
        let mut source_maps = Vec::new();
        for (record, key) in world.iter().zip(&keys) {
            let parent = record.parent.map(|parent| keys[parent].as_str());
            let fields = MapPrelim::from([
                ("name", Any::from(record.name.as_str())),
                ("parent", parent.map_or(Any::Null, Any::from)),
                ("position", numbers(&record.position)),
                ("rotation", numbers(&record.rotation)),
                ("scale", numbers(&record.scale)),
            ]);
            source_maps.push(root.insert(&mut transaction, key.as_str(), fields));
        }
        let baseline = transaction.encode_update_v1();
        drop(transaction);

        let replica_root = replica.get_or_insert_map("entities");
        apply(&replica, &baseline)?;
        Ok(Self {
            source,
            replica,
            source_maps,
            replica_root,
            keys,
        })
    }

    fn replicate(&mut self, moves: &[Move]) -> Result<usize> {
        let mut transaction = self.source.transact_mut();
        for Move { entity, position } in moves {
            self.source_maps[*entity].insert(&mut transaction, "position", numbers(position));
        }
        let update = transaction.encode_update_v1();
        drop(transaction);
        apply(&self.replica, &update)?;
        Ok(update.len())
    }

    fn replica_position(&self, entity: usize) -> Option<[f64; 3]> {
        let transaction = self.replica.transact();
        let Out::YMap(fields) = self.replica_root.get(&transaction, &self.keys[entity])? else {
            return None;
        };
        let position: Vec<f64> = fields.get_as(&transaction, "position").ok()?;
        position.try_into().ok()
    }
}

fn apply(replica: &Doc, update: &[u8]) -> Result<()> {
    Ok(replica
        .transact_mut()
        .apply_update(Update::decode_v1(update)?)?)
}

fn numbers(values: &[f64]) -> Any {
    Any::Array(values.iter().map(|&value| Any::from(value)).collect())
}
