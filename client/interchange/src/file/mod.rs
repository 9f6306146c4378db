//! A glTF file as data: its JSON, and checked access to the bytes that the JSON points into.

mod accessor;
mod budget;
mod container;
mod extensions;
mod extras;
mod json_types;
mod kind;
mod marks;
pub mod material_extensions;
mod meshopt;
mod regular;
mod sandbox;
pub mod schema;
mod search;
mod unread_extras;
mod unused;
mod uri;

use std::borrow::Cow;
use std::cell::OnceCell;

pub use accessor::{Accessor, Component};
pub use budget::Budget;
pub use container::GENERATOR;
pub use extras::*;
pub use json_types::{Int, Name};
pub use kind::{FBX_MAGIC, ModelKind, read_model_file};
pub use regular::{check_encoding, read_regular};
use sandbox::Sandbox;
pub use search::TEXTURE_FOLDERS;
pub use uri::{Resolver, SideFileKind};

use crate::report::{At, Result, Warnings, refuse};

/// An open model. Its buffers are loaded, and each buffer view lies within its buffer.
pub struct Document<'a> {
    pub json: schema::Root,
    pub budget: &'a Budget,
    pub resolver: Resolver<'a>,
    buffers: Vec<Cow<'a, [u8]>>,
    /// The bytes of each compressed view, once it is needed.
    decoded: Vec<OnceCell<Vec<u8>>>,
    /// In a model of another format, which has no buffers: the bytes of each view, or why there are none.
    translated: Vec<Result<Vec<u8>>>,
}

impl<'a> Document<'a> {
    /// Opens the glTF model whose file holds `bytes`.
    pub fn open(
        bytes: &'a [u8],
        resolver: Resolver<'a>,
        budget: &'a Budget,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let (mut json, mut bin) = container::parse(bytes, warnings)?;
        extensions::check(&json, warnings)?;
        marks::settle(&mut json);
        unread_extras::warn(&json, warnings);
        unused::warn(&json, resolver.model_name(), warnings);
        if extensions::is_compressed(&json) {
            budget.expect_compression();
        }
        let mut document = Self {
            decoded: vec![OnceCell::new(); json.buffer_views.len()],
            json,
            budget,
            resolver,
            translated: Vec::new(),
            buffers: Vec::new(),
        };
        // A buffer that only compressed views lie in needs no data, and often has none.
        let mut is_stand_in = vec![None; document.json.buffers.len()];
        let views = &document.json.buffer_views;
        for view in views.iter() {
            if let Some(verdict) = is_stand_in.get_mut(view.buffer.0) {
                *verdict = Some(verdict.unwrap_or(true) && view.meshopt().is_some());
            }
        }
        for packed in views.iter().filter_map(schema::BufferView::meshopt) {
            if let Some(verdict) = is_stand_in.get_mut(packed.buffer.0) {
                *verdict = Some(false);
            }
        }
        for (index, buffer) in document.json.buffers.iter().enumerate() {
            // Only the first buffer may stand for the BIN chunk.
            let loaded = match (bin.take(), is_stand_in[index]) {
                (_, Some(true)) => Ok(Cow::Borrowed(&[][..])),
                (bin, _) => document.load_buffer(buffer, bin),
            };
            let loaded = loaded.at(format_args!("buffers/{index}"))?;
            document.buffers.push(loaded);
        }
        for (index, view) in views.iter().enumerate() {
            (document.stored(view)).at(format_args!("bufferViews/{index}"))?;
        }
        Ok(document)
    }

    /// A model that was made from another format, with the bytes of each of its views.
    pub fn translated(
        json: schema::Root,
        views: Vec<Result<Vec<u8>>>,
        resolver: Resolver<'a>,
        budget: &'a Budget,
    ) -> Self {
        Self {
            json,
            budget,
            resolver,
            buffers: Vec::new(),
            decoded: Vec::new(),
            translated: views,
        }
    }

    /// The bytes of a buffer view.
    pub fn view(&self, index: Int) -> Result<&[u8]> {
        if let Some(view) = self.translated.get(index.0) {
            return view.as_deref().map_err(Clone::clone);
        }
        let view = self.json.buffer_views.find("bufferViews", index)?;
        let (stored, decoded) = (self.stored(view)?, &self.decoded[index.0]);
        match (view.meshopt(), decoded.get()) {
            (None, _) => Ok(stored),
            (_, Some(bytes)) => Ok(bytes),
            (Some(json), None) => {
                let bytes = meshopt::decode(json, stored, self.budget);
                let bytes = bytes.at(format_args!("bufferViews/{index}: meshopt"))?;
                Ok(decoded.get_or_init(|| bytes))
            }
        }
    }

    /// Whether an accessor holds integers. `false` if there is no such accessor.
    pub fn is_quantized(&self, accessor: Int) -> bool {
        const FLOAT: Int = Int(5126);
        (self.json.accessors.get(accessor.0)).is_some_and(|found| found.component_type != FLOAT)
    }

    fn stored(&self, view: &schema::BufferView) -> Result<&[u8]> {
        match view.meshopt() {
            Some(packed) => self.slice(packed.buffer, packed.byte_offset, packed.byte_length),
            None => self.slice(view.buffer, view.byte_offset, view.byte_length),
        }
    }

    fn slice(&self, buffer: Int, Int(offset): Int, Int(length): Int) -> Result<&[u8]> {
        let declared = self.json.buffers.find("buffers", buffer)?.byte_length.0;
        let end = offset.saturating_add(length);
        match self.buffers[buffer.0].get(offset..end) {
            Some(bytes) if end <= declared => Ok(bytes),
            _ => refuse!("it ends at byte {end}, past the {declared} bytes of buffers/{buffer}"),
        }
    }

    fn load_buffer(&self, buffer: &schema::Buffer, bin: Option<&'a [u8]>) -> Result<Cow<'a, [u8]>> {
        let declared = buffer.byte_length.0;
        let whole = |bytes: Cow<'a, [u8]>| match bytes.len() {
            found if found < declared => {
                refuse!("it holds {found} bytes, fewer than its byteLength of {declared}")
            }
            _ => Ok(bytes),
        };
        match (&buffer.uri, bin) {
            (Some(uri), _) => {
                let parse = |bytes: Vec<u8>| whole(bytes.into());
                (self.resolver).fetch(uri, SideFileKind::Buffer, declared, parse)
            }
            (None, Some(bin)) => whole(bin.into()),
            (None, None) => refuse!("it has no uri, and there is no BIN chunk for it"),
        }
    }
}
