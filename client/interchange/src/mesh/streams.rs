//! Where a primitive's indices and attributes come from.

use crate::file::{Accessor, Document, schema};
use crate::report::{At, Result, refuse};

/// The arrays of one primitive.
pub struct Streams<'a> {
    document: &'a Document<'a>,
    json: &'a schema::Primitive,
}

impl<'a> Streams<'a> {
    pub fn open(document: &'a Document<'a>, json: &'a schema::Primitive) -> Result<Self> {
        // A file that fails to require the extension would otherwise import as a heap of zeros.
        if json.extensions.draco.is_some()
            && let Some(&positions) = json.attributes.get("POSITION")
            && (document
                .json
                .accessors
                .find("accessors", positions)?
                .buffer_view)
                .is_none()
        {
            refuse!(
                "it requires the extension \"KHR_draco_mesh_compression\", which is not supported"
            );
        }
        Ok(Self { document, json })
    }

    pub fn attribute(&self, name: &str) -> Result<Option<Accessor<'a>>> {
        let index = self.json.attributes.get(name);
        let accessor = index.map(|&index| Accessor::open(self.document, index));
        accessor.transpose().at(name)
    }

    pub fn indices(&self) -> Result<Option<Accessor<'a>>> {
        let accessor = (self.json.indices).map(|index| Accessor::open(self.document, index));
        accessor.transpose().at("indices")
    }
}
