//! Loro: a tree, with each entity's fields in its node's map.

use anyhow::Result;
use loro::{ExportMode, LoroDoc, LoroMap, LoroValue, TreeID};

use crate::Peer;
use crate::world::{Move, Record};

const TREE: &str = "entities";

pub struct Loro {
    source: LoroDoc,
    replica: LoroDoc,
    /// Each map is kept as an editor would keep it, so that a move needs no look-up.
    nodes: Vec<(TreeID, LoroMap)>,
}

impl Peer for Loro {
    const NAME: &str = "Loro 1.17";

    fn build(world: &[Record]) -> Result<Self> {
        let (source, replica) = (LoroDoc::new(), LoroDoc::new());
        let tree = source.get_tree(TREE);
        let mut nodes: Vec<(TreeID, LoroMap)> = Vec::new();
        for record in world {
            let node = tree.create(record.parent.map(|parent| nodes[parent].0))?;
            let fields = tree.get_meta(node)?;
            fields.insert("uuid", record.uuid.as_bytes().to_vec())?;
            fields.insert("name", record.name.as_str())?;
            fields.insert("position", numbers(&record.position))?;
            fields.insert("rotation", numbers(&record.rotation))?;
            fields.insert("scale", numbers(&record.scale))?;
            nodes.push((node, fields));
        }
        source.commit();
        replica.import(&source.export(ExportMode::Snapshot)?)?;
        // Loro decodes a snapshot as it is read. An editor has read all of it before the first move.
        drop(replica.get_deep_value());
        Ok(Self {
            source,
            replica,
            nodes,
        })
    }

    fn replicate(&mut self, moves: &[Move]) -> Result<usize> {
        let before = self.source.oplog_vv();
        for Move { entity, position } in moves {
            self.nodes[*entity]
                .1
                .insert("position", numbers(position))?;
        }
        self.source.commit();
        let update = self.source.export(ExportMode::updates(&before))?;
        self.replica.import(&update)?;
        Ok(update.len())
    }

    fn replica_position(&self, entity: usize) -> Option<[f64; 3]> {
        let tree = self.replica.get_tree(TREE);
        let fields = tree.get_meta(self.nodes[entity].0).ok()?;
        let list = fields
            .get("position")?
            .into_value()
            .ok()?
            .into_list()
            .ok()?;
        let numbers = list.iter().map(|value| value.as_double().copied());
        numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
    }
}

fn numbers(values: &[f64]) -> LoroValue {
    let values = values.iter().map(|&value| LoroValue::Double(value));
    LoroValue::List(values.collect::<Vec<_>>().into())
}
