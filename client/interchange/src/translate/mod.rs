//! FBX and OBJ, translated into a glTF document in memory, which then imports as any other.

mod fbx;
mod geometry;
mod images;
mod load;
mod obj;
mod surface;

use std::fmt::Display;

use foldhash::HashMap;
use jarvig_protocol::BlobHash;
use serde_json::{Value, json};

use crate::file::{Budget, Document, ModelKind, Resolver};
use crate::report::{Result, Warnings, refuse};
pub use obj::{LengthUnit, ObjSpace, UpAxis};

/// Opens an FBX or OBJ file that holds `bytes`.
pub(crate) fn open<'a>(
    (kind, bytes): (ModelKind, &[u8]),
    space: ObjSpace,
    resolver: Resolver<'a>,
    budget: &'a Budget,
    warnings: &mut Warnings,
) -> Result<Document<'a>> {
    let mut builder = Builder {
        resolver: &resolver,
        budget,
        warnings,
        json: json!({"asset": {"version": "2.0"}}),
        views: Vec::new(),
        images: HashMap::default(),
        textures: HashMap::default(),
        hashes: HashMap::default(),
        default_material: None,
        squared_corners: 0,
    };
    match kind {
        ModelKind::Obj => obj::translate(bytes, space, &mut builder)?,
        _ => fbx::translate(bytes, &mut builder)?,
    }
    let Builder { json, views, .. } = builder;
    // JSON has `null` for a number that is not finite, which the schema refuses.
    match serde_path_to_error::deserialize(json) {
        Ok(json) => Ok(Document::translated(json, views, resolver, budget)),
        Err(error) if error.inner().to_string().contains("limit") => refuse!(limit: "{error}"),
        Err(error) => refuse!("{}: a number is not finite", error.path()),
    }
}

/// A document under construction. Geometry and images stay bytes.
struct Builder<'a> {
    resolver: &'a Resolver<'a>,
    budget: &'a Budget,
    warnings: &'a mut Warnings,
    json: Value,
    /// The bytes of each buffer view, or why an image has none.
    views: Vec<Result<Vec<u8>>>,
    images: HashMap<images::Key, images::Made>,
    /// By image, and by whether each axis is clamped.
    textures: HashMap<(usize, [bool; 2]), usize>,
    /// Of the embedded images, by where their bytes lie. Many materials may have one.
    hashes: HashMap<*const [u8], BlobHash>,
    default_material: Option<usize>,
    /// What triangulation has been charged.
    squared_corners: u64,
}

impl Builder<'_> {
    /// Appends to a top-level list, and returns the index.
    fn push(&mut self, list: &str, item: Value) -> usize {
        push(&mut self.json[list], item)
    }

    fn view(&mut self, bytes: Result<Vec<u8>>, stride: usize) -> usize {
        let length = bytes.as_ref().map_or(0, Vec::len);
        self.views.push(bytes);
        self.push(
            "bufferViews",
            json!({"buffer": 0, "byteLength": length, "byteStride": stride}),
        )
    }

    fn warn(&mut self, place: impl Display, cause: impl Display) {
        self.warnings.add(place, cause);
    }
}

/// Appends to a list that may still be `null`, and returns the index.
fn push(list: &mut Value, item: Value) -> usize {
    match list.as_array_mut() {
        Some(items) => {
            items.push(item);
            items.len() - 1
        }
        None => {
            *list = vec![item].into();
            0
        }
    }
}
