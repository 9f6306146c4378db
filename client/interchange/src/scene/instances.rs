//! EXT_mesh_gpu_instancing: the poses at which one node repeats its mesh.

use jarvig_protocol::components::Transform;
use jarvig_protocol::limits;

use super::transform;
use crate::file::{Accessor, Document, schema};
use crate::report::{At, Result, refuse};

pub struct Instances<'a> {
    pub count: usize,
    /// Translation, rotation and scale.
    columns: [Option<Accessor<'a>>; 3],
}

impl<'a> Instances<'a> {
    /// A node's instances, whether or not the file requires the extension.
    pub fn of(document: &'a Document<'_>, node: &schema::Node) -> Result<Option<Self>> {
        let Some(json) = &node.extensions.instancing else {
            return Ok(None);
        };
        let column = |name: &str, width: usize| {
            let index = json.attributes.get(name);
            let accessor = index.map(|&index| Accessor::open(document, index));
            let accessor = accessor.transpose().at(name)?;
            match accessor.as_ref().map_or(width, |found| found.width) {
                found if found == width => Ok(accessor),
                found => refuse!("{name}: its elements have {found} numbers, and need {width}"),
            }
        };
        let columns = [
            column("TRANSLATION", 3)?,
            column("ROTATION", 4)?,
            column("SCALE", 3)?,
        ];
        let mut counts = columns.iter().flatten().map(|column| column.count);
        let Some(count) = counts.next() else {
            return Ok(None);
        };
        if counts.any(|other| other != count) {
            refuse!("the attributes of its instances differ in count");
        }
        let limit = limits::ENTITIES;
        if count > limit {
            refuse!(limit: "it has {count} instances, more than the limit of {limit} entities");
        }
        document.budget.unpack(count * size_of::<Transform>())?;
        Ok(Some(Self { count, columns }))
    }

    pub fn pose(&self, index: usize, warn: impl FnMut(&str)) -> Transform {
        let pose = Transform {
            position: self.read(0, index, [0.0; 3]),
            rotation: self.read(1, index, [0.0, 0.0, 0.0, 1.0]),
            scale: self.read(2, index, [1.0; 3]),
        };
        transform::mend_rotation(pose, warn)
    }

    fn read<const N: usize>(&self, column: usize, index: usize, fill: [f32; N]) -> [f64; N] {
        let found = (self.columns[column].as_ref()).map(|values| values.floats(index, fill));
        found.unwrap_or(fill).map(f64::from)
    }
}
