//! What a model's prefab remembers of its file's nodes, and which of them each new node is.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Described, MeshRenderer, Transform};
use jarvig_protocol::{EntityDetails, EntityUuid, FieldId, PropertyValue, TypeId, wire};
use serde::{Deserialize, Serialize};

use super::hashes::{of_content, of_text};
use super::identity::NodeIds;
use super::pairing::Pairs;

/// The fields that are set, each with the hash of its value.
pub type FieldHashes = [(FieldId, u32)];

/// A node as its file had it. Whatever the prefab's node has otherwise is a designer's doing.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct NodeRecord {
    pub source: EntityUuid,
    /// Its parent's index.
    pub parent: u32,
    pub name: u32,
    pub components: Vec<(TypeId, Vec<(FieldId, u32)>)>,
    /// The hash of its uuid in the file. Few files have them, so they are stored apart.
    #[serde(skip)]
    pub id: Option<u64>,
}

pub fn of_name(name: &str) -> u32 {
    of_text(name) as u32
}

pub fn of_value(value: &PropertyValue) -> u32 {
    of_content(value) as u32
}

/// The root comes first.
pub fn record(nodes: &[EntityDetails], ids: &NodeIds) -> Vec<NodeRecord> {
    let indices: HashMap<_, _> = nodes.iter().map(|node| Some(node.uuid)).zip(0..).collect();
    let record = |node: &EntityDetails| {
        let components = node.components.iter().map(|data| {
            let hashes = data.fields.iter().map(|(id, value)| (*id, of_value(value)));
            (data.type_id, hashes.collect())
        });
        NodeRecord {
            source: node.uuid,
            parent: indices.get(&node.parent).copied().unwrap_or(0),
            name: of_name(&node.name),
            components: components.collect(),
            id: ids.get(&node.uuid).copied(),
        }
    };
    nodes.iter().map(record).collect()
}

/// The records, and after a `~` their ids, if they have any.
pub fn encode(records: &[NodeRecord]) -> String {
    let mut text = URL_SAFE_NO_PAD.encode(wire::encode(&records));
    let ids = Vec::from_iter(records.iter().map(|node| node.id));
    if ids.iter().any(Option::is_some) {
        text.push('~');
        URL_SAFE_NO_PAD.encode_string(wire::encode(&ids), &mut text);
    }
    text
}

pub fn decode(text: &str) -> Option<Vec<NodeRecord>> {
    let mut halves = text
        .split('~')
        .map(|half| URL_SAFE_NO_PAD.decode(half).ok());
    let mut records: Vec<NodeRecord> = wire::decode(&halves.next()??).ok()?;
    if let Some(bytes) = halves.next() {
        let ids: Vec<Option<u64>> = wire::decode(&bytes?).ok()?;
        (records.iter_mut().zip(ids)).for_each(|(node, id)| node.id = id);
    }
    Some(records)
}

impl NodeRecord {
    pub fn component(&self, type_id: TypeId) -> Option<&FieldHashes> {
        let found = self.components.iter().find(|(id, _)| *id == type_id);
        found.map(|(_, fields)| &fields[..])
    }

    pub fn mesh(&self) -> Option<u32> {
        field(self.component(MeshRenderer::TYPE)?, MeshRenderer::MESH)
    }

    fn pose(&self) -> Option<&FieldHashes> {
        self.component(Transform::TYPE)
    }
}

pub fn field(fields: &FieldHashes, field: FieldId) -> Option<u32> {
    let found = fields.iter().find(|(id, _)| *id == field);
    found.map(|(_, hash)| *hash)
}

/// A record, with a hash of the names of its ancestors.
type Placed<'a> = (&'a NodeRecord, u64);

fn placed(records: &[NodeRecord]) -> Vec<Placed<'_>> {
    let mut placed: Vec<Placed<'_>> = Vec::with_capacity(records.len());
    for node in records {
        let parent = placed.get(node.parent as usize);
        let above = parent.map_or(0, |(parent, above)| of_content(&(parent.name, above)));
        placed.push((node, above));
    }
    placed
}

/// For each of `new`, its index in `old`. `is_chosen` says whether a person chose a name, and
/// `lasting_meshes` are those that both versions call the same.
pub fn pair_nodes(
    [old, new]: [&[NodeRecord]; 2],
    is_chosen: impl Fn(u32) -> bool,
    lasting_meshes: &HashSet<u32>,
) -> Vec<Option<usize>> {
    let mut pairs = Pairs::new(placed(old), placed(new));
    pairs.join(0, 0);
    pairs.by(|(node, _)| node.id);
    pairs.by(|(node, above)| Some((above, node.name, &node.components)));
    let chosen = |node: &NodeRecord| is_chosen(node.name).then_some(node.name);
    pairs.by(|(node, above)| Some((above, chosen(node)?, node.pose())));
    pairs.by(|(node, above)| Some((above, chosen(node)?, node.mesh())));
    pairs.by(|(node, _)| Some((chosen(node)?, &node.components)));
    pairs.by(|(node, above)| Some((above, chosen(node)?)));
    pairs.by(|(node, _)| chosen(node));
    // A name such as Object_3 is really an index, so a node that has stayed put is paired first.
    pairs.by(|(node, above)| Some((above, node.mesh()?, node.pose())));
    pairs.by(|(node, _)| Some((node.mesh()?, node.pose())));
    pairs.by(|(node, above)| Some((above, node.name, node.mesh())));

    // Renamed and moved at once. Of a mesh with several nodes, that is one gone and one added.
    let [before, after] = [old, new].map(|records| {
        let mut uses: HashMap<u32, usize> = HashMap::default();
        for mesh in records.iter().filter_map(NodeRecord::mesh) {
            *uses.entry(mesh).or_default() += 1;
        }
        uses
    });
    let is_own = |mesh: &u32| {
        lasting_meshes.contains(mesh)
            && [&before, &after].map(|uses| uses.get(mesh)) == [Some(&1); 2]
    };
    pairs.by(|(node, _)| node.mesh().filter(is_own));
    // A renamed group is known by its children.
    for (index, node) in new.iter().enumerate().rev() {
        if let Some(was) = pairs.found[index] {
            pairs.join(old[was].parent as usize, node.parent as usize);
        }
    }
    pairs.by(|(node, above)| Some((above, node.name)));
    pairs.by(|(node, _)| Some((node.name, node.mesh())));
    pairs.by(|(node, above)| node.mesh().is_none().then_some((above, &node.components)));
    let types = |node: &NodeRecord| Vec::from_iter(node.components.iter().map(|(id, _)| *id));
    pairs.by(|(node, above)| (node.mesh().is_none()).then(|| (above, node.pose(), types(node))));
    pairs.found
}
