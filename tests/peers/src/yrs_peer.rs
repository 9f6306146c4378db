//! yrs: a root map from uuid to a map of the entity's fields.

use anyhow::Result;
use yrs::updates::decoder::Decode;
use yrs::{Any, Doc, Map, MapPrelim, MapRef, Out, ReadTxn, StateVector, Transact, Update};

use crate::Peer;
use crate::world::{Move, Record, Tally};

const ROOT: &str = "entities";

pub struct Yrs {
    source: Doc,
    /// Kept as an editor would keep them, so that a move needs no look-up.
    maps: Vec<MapRef>,
}

impl Peer for Yrs {
    const NAME: &str = "yrs 0.28";
    type Replica = (Doc, MapRef);

    fn build(world: &[Record]) -> Result<Self> {
        let source = Doc::new();
        let root = source.get_or_insert_map(ROOT);
        let mut maps = Vec::new();
        // A transaction keeps a list of what it changed, which would count as the world's memory.
        for some in world.chunks(1000) {
            let mut transaction = source.transact_mut();
            for record in some {
                let parent = record.parent.map(|it| world[it].uuid.to_string());
                let fields = MapPrelim::from([
                    ("name", Any::from(record.name.as_str())),
                    ("parent", parent.map_or(Any::Null, Any::from)),
                    ("mesh", record.mesh.map_or(Any::Null, Any::from)),
                    ("position", numbers(&record.position)),
                    ("rotation", numbers(&record.rotation)),
                    ("scale", numbers(&record.scale)),
                ]);
                maps.push(root.insert(&mut transaction, record.uuid.to_string(), fields));
            }
        }
        Ok(Self { source, maps })
    }

    fn newcomer() -> Self::Replica {
        let replica = Doc::new();
        let root = replica.get_or_insert_map(ROOT);
        (replica, root)
    }

    /// In the second encoding, which is the smaller for a whole document.
    fn join(&mut self, (replica, _): &mut Self::Replica) -> Result<usize> {
        let nothing = StateVector::default();
        let baseline = self.source.transact().encode_state_as_update_v2(&nothing);
        (replica.transact_mut()).apply_update(Update::decode_v2(&baseline)?)?;
        Ok(baseline.len())
    }

    fn read_all((replica, root): &mut Self::Replica) -> Option<Tally> {
        let (transaction, mut tally) = (replica.transact(), Tally::default());
        for (_, entity) in root.iter(&transaction) {
            let fields: MapRef = entity.cast().ok()?;
            let field = |name| match fields.get(&transaction, name)? {
                Out::Any(value) => Some(value),
                _ => None,
            };
            let Any::String(name) = field("name")? else {
                return None;
            };
            let mesh = u32::try_from(field("mesh")?).ok();
            tally.entity(&name, field("parent")? != Any::Null, mesh);
            for part in ["position", "rotation", "scale"] {
                let Any::Array(values) = field(part)? else {
                    return None;
                };
                tally.numbers(values.iter().filter_map(|it| it.clone().try_into().ok()));
            }
        }
        Some(tally)
    }

    /// A document keeps nothing for a client.
    fn serve(self, _: usize) -> impl Sized {
        self.source
    }

    fn replicate(&mut self, (replica, _): &mut Self::Replica, moves: &[Move]) -> Result<usize> {
        let mut transaction = self.source.transact_mut();
        for Move { entity, position } in moves {
            self.maps[*entity].insert(&mut transaction, "position", numbers(position));
        }
        let update = transaction.encode_update_v1();
        drop(transaction);
        (replica.transact_mut()).apply_update(Update::decode_v1(&update)?)?;
        Ok(update.len())
    }

    fn position(&self, replica: &Self::Replica, world: &[Record], at: usize) -> Option<[f64; 3]> {
        let transaction = replica.0.transact();
        let Out::YMap(fields) = replica.1.get(&transaction, &world[at].uuid.to_string())? else {
            return None;
        };
        let position: Vec<f64> = fields.get_as(&transaction, "position").ok()?;
        position.try_into().ok()
    }
}

fn numbers(values: &[f64]) -> Any {
    Any::Array(values.iter().map(|&value| Any::from(value)).collect())
}
