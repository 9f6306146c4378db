//! Where a primitive's indices and attributes come from.

use super::draco::Draco;
use crate::file::{Accessor, Document, schema};
use crate::report::{At, Result};

/// The arrays of one primitive.
pub struct Streams<'a> {
    document: &'a Document<'a>,
    json: &'a schema::Primitive,
    draco: Option<(&'a schema::Draco, Draco)>,
}

impl<'a> Streams<'a> {
    pub fn open(document: &'a Document<'a>, json: &'a schema::Primitive) -> Result<Self> {
        let decode = |draco: &'a schema::Draco| {
            let packed = document.view(draco.buffer_view)?;
            Ok((draco, Draco::decode(packed, document.budget)?))
        };
        let draco = json.extensions.draco.as_deref().map(decode).transpose();
        Ok(Self {
            document,
            json,
            draco: draco.at("KHR_draco_mesh_compression")?,
        })
    }

    /// Whether the triangles are a list, whatever the primitive's mode says.
    pub fn is_list(&self) -> bool {
        self.draco.is_some()
    }

    pub fn attribute(&self, name: &str) -> Result<Option<Accessor<'a>>> {
        let Some(&index) = self.json.attributes.get(name) else {
            return Ok(None);
        };
        let Some((id, draco)) = (self.draco.as_ref())
            .and_then(|(json, draco)| Some((*json.attributes.get(name)?, draco)))
        else {
            return Accessor::open(self.document, index).map(Some).at(name);
        };
        let accessors = &self.document.json.accessors;
        let declared = accessors.find("accessors", index).at(name)?;
        let mut accessor = draco.attribute(id, self.document.budget).at(name)?;
        accessor.normalized = declared.normalized;
        Ok(Some(accessor))
    }

    pub fn indices(&self) -> Result<Option<Accessor<'a>>> {
        if let Some((_, draco)) = &self.draco {
            return Ok(Some(draco.indices()));
        }
        let accessor = (self.json.indices).map(|index| Accessor::open(self.document, index));
        accessor.transpose().at("indices")
    }
}
