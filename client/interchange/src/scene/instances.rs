//! EXT_mesh_gpu_instancing: the poses at which one node repeats its mesh.

use jarvig_protocol::components::Transform;
use jarvig_protocol::limits;

use super::transform;
use crate::file::{Accessor, Document, schema};
use crate::report::{At, ImportError, Result, refuse};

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
            match accessor.transpose().at(name)? {
                Some(found) if found.width != width => {
                    refuse!(
                        "{name}: its elements have {} numbers, and need {width}",
                        found.width
                    )
                }
                accessor => Ok(accessor),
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
        if count > limits::ENTITIES {
            return Err(ImportError::limit(format_args!(
                "it has {count} instances, more than the limit of {} entities",
                limits::ENTITIES
            )));
        }
        document.budget.unpack(count * size_of::<Transform>())?;
        Ok(Some(Self { count, columns }))
    }

    pub fn pose(&self, index: usize, warn: impl FnMut(&str)) -> Transform {
        fn read<const N: usize>(
            column: &Option<Accessor<'_>>,
            index: usize,
            fill: [f32; N],
        ) -> [f64; N] {
            (column.as_ref())
                .map_or(fill, |it| it.floats(index, fill))
                .map(f64::from)
        }
        let [translation, rotation, scale] = &self.columns;
        let pose = Transform {
            position: read(translation, index, [0.0; 3]),
            rotation: read(rotation, index, [0.0, 0.0, 0.0, 1.0]),
            scale: read(scale, index, [1.0; 3]),
        };
        transform::mend_rotation(pose, warn)
    }
}
