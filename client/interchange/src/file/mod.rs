//! A glTF file as data: its JSON, and checked access to the bytes that the JSON points into.

mod accessor;
mod budget;
mod container;
mod extensions;
mod json_types;
pub mod schema;
mod uri;

use std::borrow::Cow;
use std::path::Path;

pub use accessor::Accessor;
pub use budget::Budget;
pub use container::read_model_file;
pub use json_types::Int;

use crate::report::{At, Result, Warnings, refuse};

/// An open model. Its buffers are loaded, and each buffer view lies within its buffer.
pub struct Document<'a> {
    pub json: schema::Root,
    pub budget: &'a Budget,
    folder: &'a Path,
    buffers: Vec<Cow<'a, [u8]>>,
}

impl<'a> Document<'a> {
    /// Opens the model whose file, at `path`, holds `bytes`.
    pub fn open(
        path: &'a Path,
        bytes: &'a [u8],
        budget: &'a Budget,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let (json, mut bin) = container::parse(bytes, warnings)?;
        extensions::check(&json, warnings)?;
        let mut document = Self {
            json,
            budget,
            folder: path.parent().unwrap_or(Path::new("")),
            buffers: Vec::new(),
        };
        for (index, buffer) in document.json.buffers.iter().enumerate() {
            // Only the first buffer may stand for the BIN chunk.
            let loaded = document.load_buffer(buffer, bin.take());
            let loaded = loaded.at(format_args!("buffers/{index}"))?;
            document.buffers.push(loaded);
        }
        for index in 0..document.json.buffer_views.len() {
            document.view(Int(index))?;
        }
        Ok(document)
    }

    /// The bytes of a buffer view.
    pub fn view(&self, index: Int) -> Result<&[u8]> {
        let view = self.json.buffer_views.find("bufferViews", index)?;
        self.slice(view.buffer, view.byte_offset, view.byte_length)
            .at(format_args!("bufferViews/{index}"))
    }

    /// The bytes that a URI stands for, or the first `most` of them.
    pub fn fetch(&self, uri: &str, most: usize) -> Result<Vec<u8>> {
        uri::fetch(self.folder, uri, most, self.budget)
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
        let bytes = match (&buffer.uri, bin) {
            (Some(uri), _) => Cow::Owned(self.fetch(uri, declared)?),
            (None, Some(bin)) => Cow::Borrowed(bin),
            (None, None) => refuse!("it has no uri, and there is no BIN chunk for it"),
        };
        if bytes.len() < declared {
            let found = bytes.len();
            refuse!("it holds {found} bytes, fewer than its byteLength of {declared}");
        }
        Ok(bytes)
    }
}
