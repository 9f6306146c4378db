//! A GLB under construction. Its binary chunk waits in a temporary file, since the JSON comes first.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use jarvig_protocol::components::Extras;
use serde_json::{Value, json};

use super::extras::{Pooled, add_foreign};
use crate::file::{COMPONENTS_KEY, GENERATOR};

/// The name of the list that lives inside KHR_lights_punctual.
pub const LIGHTS: &str = "lights";

pub struct Glb {
    bin: BufWriter<File>,
    bin_bytes: usize,
    /// Each list's length and items, as text: a million nodes as values would take gigabytes.
    lists: BTreeMap<&'static str, (usize, Vec<u8>)>,
    pub extensions: BTreeSet<&'static str>,
    copyrights: BTreeSet<String>,
    asset_extras: Pooled,
}

impl Glb {
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            bin: BufWriter::new(tempfile::tempfile_in(folder)?),
            bin_bytes: 0,
            lists: BTreeMap::new(),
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
    pub fn push(&mut self, list: &'static str, item: &Value) -> io::Result<usize> {
        let (count, text) = self.lists.entry(list).or_default();
        if *count > 0 {
            text.push(b',');
        }
        serde_json::to_writer(text, item)?;
        *count += 1;
        Ok(*count - 1)
    }

    /// Adds a buffer view. `target` says what a GPU would use it for.
    pub fn view(&mut self, bytes: &[u8], target: Option<u32>) -> io::Result<usize> {
        let mut view =
            json!({"buffer": 0, "byteOffset": self.bin_bytes, "byteLength": bytes.len()});
        if let Some(target) = target {
            view["target"] = target.into();
        }
        let padded = bytes.len().next_multiple_of(4);
        self.bin_bytes += padded;
        word(self.bin_bytes)?;
        self.bin.write_all(bytes)?;
        self.bin.write_all(&[0; 3][..padded - bytes.len()])?;
        self.push("bufferViews", &view)
    }

    /// `assets` are the rows of the [table of assets](super::asset_table).
    pub fn finish(mut self, assets: Vec<Value>, out: &mut impl Write) -> io::Result<()> {
        if self.bin_bytes > 0 {
            self.push("buffers", &json!({"byteLength": self.bin_bytes}))?;
        }
        for name in std::mem::take(&mut self.extensions) {
            self.push("extensionsUsed", &name.into())?;
        }
        let mut asset = json!({"version": "2.0", "generator": GENERATOR});
        if !self.copyrights.is_empty() {
            asset["copyright"] = Vec::from_iter(self.copyrights).join("\n").into();
        }
        let mut extras = Value::Null;
        if !assets.is_empty() {
            extras[COMPONENTS_KEY]["assets"] = assets.into();
        }
        add_foreign(&mut extras, &self.asset_extras.text());
        if !extras.is_null() {
            asset["extras"] = extras;
        }
        let mut json = format!(r#"{{"asset":{asset},"scene":0"#).into_bytes();
        for (name, (_, items)) in self.lists {
            let (open, close) = match name {
                LIGHTS => (r#""extensions":{"KHR_lights_punctual":{"#, "}}"),
                _ => ("", ""),
            };
            write!(json, ",{open}\"{name}\":[")?;
            json.extend(items);
            write!(json, "]{close}")?;
        }
        json.push(b'}');
        json.resize(json.len().next_multiple_of(4), b' ');

        let bin_chunk = self.bin_bytes + if self.bin_bytes > 0 { 8 } else { 0 };
        let total = word(20 + json.len() + bin_chunk)?;
        out.write_all([*b"glTF", word(2)?, total, word(json.len())?, *b"JSON"].as_flattened())?;
        out.write_all(&json)?;
        if self.bin_bytes > 0 {
            out.write_all([word(self.bin_bytes)?, *b"BIN\0"].as_flattened())?;
            let mut bin = self.bin.into_inner()?;
            bin.rewind()?;
            io::copy(&mut bin, out)?;
        }
        Ok(())
    }
}

fn word(number: usize) -> io::Result<[u8; 4]> {
    let number = u32::try_from(number);
    let too_large = |_| io::Error::other("the world is larger than the limit of 4 GiB for a GLB");
    number.map(u32::to_le_bytes).map_err(too_large)
}
