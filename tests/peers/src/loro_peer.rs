//! Loro: a tree, with each entity's fields in its node's map.

use anyhow::Result;
use loro::{ExportMode, LoroDoc, LoroMap, LoroValue, TreeID};

use crate::Peer;
use crate::world::{Move, Record, Tally};

const TREE: &str = "entities";

pub struct Loro {
    source: LoroDoc,
    /// Each map is kept as an editor would keep it, so that a move needs no look-up.
    nodes: Vec<(TreeID, LoroMap)>,
}

impl Peer for Loro {
    const NAME: &str = "Loro 1.17";
    type Replica = LoroDoc;

    fn build(world: &[Record]) -> Result<Self> {
        let source = LoroDoc::new();
        let tree = source.get_tree(TREE);
        let mut nodes: Vec<(TreeID, LoroMap)> = Vec::new();
        for record in world {
            let node = tree.create(record.parent.map(|parent| nodes[parent].0))?;
            let fields = tree.get_meta(node)?;
            fields.insert("uuid", record.uuid.as_bytes().to_vec())?;
            fields.insert("name", record.name.as_str())?;
            if let Some(mesh) = record.mesh {
                fields.insert("mesh", i64::from(mesh))?;
            }
            fields.insert("position", numbers(&record.position))?;
            fields.insert("rotation", numbers(&record.rotation))?;
            fields.insert("scale", numbers(&record.scale))?;
            nodes.push((node, fields));
            // A transaction keeps a list of what it changed, which would count as the world's memory.
            if nodes.len().is_multiple_of(1000) {
                source.commit();
            }
        }
        source.commit();
        Ok(Self { source, nodes })
    }

    fn newcomer() -> LoroDoc {
        LoroDoc::new()
    }

    /// The state without its history, which is all that the others send.
    fn join(&mut self, replica: &mut LoroDoc) -> Result<usize> {
        let now = self.source.oplog_frontiers();
        let snapshot = self.source.export(ExportMode::shallow_snapshot(&now))?;
        replica.import(&snapshot)?;
        Ok(snapshot.len())
    }

    fn read_all(replica: &mut LoroDoc) -> Option<Tally> {
        let (tree, mut tally) = (replica.get_tree(TREE), Tally::default());
        for node in tree.get_nodes(false) {
            let fields = tree.get_meta(node.id).ok()?.get_value().into_map().ok()?;
            let mesh = fields.get("mesh").and_then(LoroValue::as_i64);
            let (name, has_parent) = (fields.get("name")?, node.parent.tree_id().is_some());
            tally.entity(name.as_string()?, has_parent, mesh.map(|it| *it as u32));
            for part in ["position", "rotation", "scale"] {
                let values = fields.get(part)?.as_list()?.iter();
                tally.numbers(values.filter_map(|it| it.as_double().copied()));
            }
        }
        Some(tally)
    }

    /// A document keeps nothing for a client.
    fn serve(self, _: usize) -> impl Sized {
        self.source
    }

    fn replicate(&mut self, replica: &mut LoroDoc, moves: &[Move]) -> Result<usize> {
        let before = self.source.oplog_vv();
        for Move { entity, position } in moves {
            self.nodes[*entity]
                .1
                .insert("position", numbers(position))?;
        }
        self.source.commit();
        let update = self.source.export(ExportMode::updates(&before))?;
        replica.import(&update)?;
        Ok(update.len())
    }

    fn position(&self, replica: &LoroDoc, _: &[Record], at: usize) -> Option<[f64; 3]> {
        let fields = replica.get_tree(TREE).get_meta(self.nodes[at].0).ok()?;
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
