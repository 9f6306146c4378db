//! A GLB under construction. Its binary chunk waits in a temporary file, since the JSON comes first.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use jarvig_protocol::components::Extras;
use serde::Serialize;
use serde_json::{Value, json};

use super::collision::mark;
use super::extras::{Pooled, add_foreign};
use super::physics::Body;
use crate::file::{Budget, GENERATOR, read_regular};

/// The lists that live inside an extension, and the name of that.
const IN_EXTENSIONS: [(&str, &str); 2] = [
    (LIGHTS, "KHR_lights_punctual"),
    (SHAPES, "OMI_physics_shape"),
];
pub const LIGHTS: &str = "lights";
pub const SHAPES: &str = "shapes";
pub const NODES: &str = "nodes";

#[derive(Default, Serialize)]
pub struct Node {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub translation: Option<[f64; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<[f64; 4]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<[f64; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mesh: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub camera: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<usize>,
    #[serde(skip_serializing_if = "NodeExtensions::is_empty")]
    pub extensions: NodeExtensions,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub extras: Value,
}

#[derive(Default, Serialize)]
pub struct NodeExtensions {
    #[serde(
        rename = "KHR_lights_punctual",
        skip_serializing_if = "Option::is_none"
    )]
    pub light: Option<Value>,
    #[serde(rename = "OMI_physics_body", skip_serializing_if = "Option::is_none")]
    pub body: Option<Body>,
}

impl NodeExtensions {
    fn is_empty(&self) -> bool {
        self.light.is_none() && self.body.is_none()
    }
}

impl Node {
    pub fn named(name: String) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    /// One that is no entity, and only holds collision.
    pub fn for_collision(name: String) -> Self {
        Self {
            extras: mark(),
            ..Self::named(name)
        }
    }

    /// Whether it holds nothing that an engine makes an object of.
    pub fn is_bare(&self) -> bool {
        self.mesh.or(self.camera).is_none()
            && self.children.is_empty()
            && self.extensions.is_empty()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BufferView {
    buffer: usize,
    byte_offset: usize,
    byte_length: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u32>,
}

/// A list's length and items, as text: a million nodes as values would take gigabytes.
#[derive(Default)]
struct List {
    count: usize,
    /// With a comma before each item.
    text: Vec<u8>,
}

impl List {
    fn push(&mut self, item: &impl Serialize) -> io::Result<usize> {
        self.text.push(b',');
        serde_json::to_writer(&mut self.text, item)?;
        self.count += 1;
        Ok(self.count - 1)
    }
}

pub struct Glb {
    bin: BufWriter<File>,
    bin_bytes: usize,
    lists: BTreeMap<&'static str, List>,
    /// The nodes that follow those of the entities.
    further_nodes: List,
    pub extensions: BTreeSet<&'static str>,
    copyrights: BTreeSet<String>,
    asset_extras: Pooled,
}

impl Glb {
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            bin: BufWriter::with_capacity(1 << 18, tempfile::tempfile_in(folder)?),
            bin_bytes: 0,
            lists: BTreeMap::new(),
            further_nodes: List::default(),
            extensions: BTreeSet::new(),
            copyrights: BTreeSet::new(),
            asset_extras: Pooled::default(),
        })
    }

    /// Takes in what a model's `asset` said. The copyright has each notice once, on its own line.
    pub fn credit(&mut self, model: Extras) {
        if !model.copyright.is_empty() {
            self.copyrights.insert(model.copyright);
        }
        self.asset_extras.add(model.asset);
    }

    /// Appends to a top-level list, and gives the index.
    pub fn push(&mut self, list: &'static str, item: &impl Serialize) -> io::Result<usize> {
        self.lists.entry(list).or_default().push(item)
    }

    /// Says how many nodes will be pushed to [`NODES`].
    pub fn reserve_nodes(&mut self, count: usize) {
        self.further_nodes.count = count;
    }

    /// Adds a node that comes after all of those, and gives its index.
    pub fn push_further(&mut self, node: &Node) -> io::Result<usize> {
        self.further_nodes.push(node)
    }

    /// Adds a buffer view. `target` says what a GPU would use it for.
    pub fn view(&mut self, bytes: &[u8], target: Option<u32>) -> io::Result<usize> {
        let view = BufferView {
            buffer: 0,
            byte_offset: self.bin_bytes,
            byte_length: bytes.len(),
            target,
        };
        let padded = bytes.len().next_multiple_of(4);
        self.bin_bytes += padded;
        check_size(self.bin_bytes)?;
        self.bin.write_all(bytes)?;
        self.bin.write_all(&[0; 3][..padded - bytes.len()])?;
        self.push("bufferViews", &view)
    }

    /// `extras` are our own for `asset`.
    pub fn finish(mut self, mut extras: Value, out: &mut impl Write) -> io::Result<()> {
        if self.bin_bytes > 0 {
            self.push("buffers", &json!({"byteLength": self.bin_bytes}))?;
        }
        for name in std::mem::take(&mut self.extensions) {
            self.push("extensionsUsed", &name)?;
        }
        let mut asset = json!({"version": "2.0", "generator": GENERATOR});
        if !self.copyrights.is_empty() {
            asset["copyright"] = Vec::from_iter(self.copyrights).join("\n").into();
        }
        add_foreign(&mut extras, &self.asset_extras.text());
        if !extras.is_null() {
            asset["extras"] = extras;
        }
        let mut json = vec![format!(r#"{{"asset":{asset},"scene":0"#).into_bytes()];
        let mut nodes = self.lists.remove(NODES).unwrap_or_default().text;
        nodes.append(&mut self.further_nodes.text);
        let mut opening = r#","extensions":{"#;
        for (name, extension) in IN_EXTENSIONS {
            if let Some(list) = self.lists.remove(name) {
                json.extend(enclose(
                    format!(r#"{opening}"{extension}":{{"{name}":"#),
                    list.text,
                    "]}",
                ));
                opening = ",";
            }
        }
        json.extend((opening == ",").then(|| b"}".into()));
        let lists = self.lists.into_iter().map(|(name, list)| (name, list.text));
        for (name, items) in lists
            .chain([(NODES, nodes)])
            .filter(|list| !list.1.is_empty())
        {
            json.extend(enclose(format!(r#","{name}":"#), items, "]"));
        }
        let length = json.iter().map(Vec::len).sum::<usize>() + 1;
        let padded = length.next_multiple_of(4);
        json.push(format!("}}{}", " ".repeat(padded - length)).into_bytes());

        let bin_chunk = self.bin_bytes + if self.bin_bytes > 0 { 8 } else { 0 };
        let total = word(20 + padded + bin_chunk)?;
        out.write_all([*b"glTF", word(2)?, total, word(padded)?, *b"JSON"].as_flattened())?;
        json.iter().try_for_each(|text| out.write_all(text))?;
        if self.bin_bytes > 0 {
            out.write_all([word(self.bin_bytes)?, *b"BIN\0"].as_flattened())?;
            let mut bin = self.bin.into_inner()?;
            bin.rewind()?;
            io::copy(&mut bin, out)?;
        }
        Ok(())
    }
}

/// The text of a list that has items, in three parts, so that they are not copied.
fn enclose(key: String, mut items: Vec<u8>, end: &str) -> [Vec<u8>; 3] {
    items[0] = b'[';
    [key.into_bytes(), items, end.into()]
}

/// Whether a file is an export, by its first bytes.
pub fn is_our_glb(path: &Path) -> bool {
    let start = read_regular(path, 128, &Budget::default()).unwrap_or_default();
    let ours = format!(r#"JSON{{"asset":{{"version":"2.0","generator":"{GENERATOR}""#);
    (start.get(16..)).is_some_and(|start| start.starts_with(ours.as_bytes()))
}

/// Refuses more bytes than a GLB can hold.
pub fn check_size(bytes: usize) -> io::Result<()> {
    word(bytes).map(drop)
}

fn word(number: usize) -> io::Result<[u8; 4]> {
    let number = u32::try_from(number);
    let too_large = |_| io::Error::other("the world is larger than the limit of 4 GiB for a GLB");
    number.map(u32::to_le_bytes).map_err(too_large)
}
