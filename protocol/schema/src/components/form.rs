//! What is drawn of a block or a solid.

use serde::de::value::U32Deserializer;
use serde::{Deserialize, Serialize};

use super::{Block, BlockShape, Described, Mapping, Operation, Solid};
use crate::solid::{FaceStyle, Polyhedron};
use crate::{AssetUuid, ComponentData, TypeId};

/// A block or a solid, apart from its own material.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockForm {
    /// Which shape. One that only a newer server knows is a box, and so is a solid.
    #[serde(deserialize_with = "known_shape")]
    pub shape: BlockShape,
    /// In metres, centred on its frame. A solid's is 1 along each axis.
    pub size: [f64; 3],
    /// Whether it is taken out of others, and not drawn.
    pub is_cutter: bool,
    /// Whether its textures keep to the world.
    pub is_aligned: bool,
    /// Those of its six sides, or of a solid's faces.
    pub faces: Vec<FaceStyle>,
    /// A solid's shape.
    pub solid: Option<Polyhedron>,
}

fn known_shape<'a, D: serde::Deserializer<'a>>(from: D) -> Result<BlockShape, D::Error> {
    let tag = U32Deserializer::<D::Error>::new(u32::deserialize(from)?);
    Ok(BlockShape::deserialize(tag).unwrap_or(BlockShape::Box))
}

impl BlockForm {
    /// That of a block with no other field set.
    pub fn new(shape: BlockShape, size: [f64; 3]) -> Self {
        Self {
            shape,
            size,
            is_cutter: false,
            is_aligned: false,
            faces: Vec::new(),
            solid: None,
        }
    }

    /// That of a Block or a Solid, with its material.
    pub fn of(data: &ComponentData) -> Option<(Self, AssetUuid)> {
        match data.type_id {
            Block::TYPE => {
                Some(Block::from_known_fields(&data.fields)).map(|it| (it.form(), it.material))
            }
            Solid::TYPE => {
                Some(Solid::from_known_fields(&data.fields)).map(|it| (it.form(), it.material))
            }
            _ => None,
        }
    }

    /// The Block or the Solid that has this form.
    pub fn to_data(&self, material: AssetUuid) -> ComponentData {
        let operation = if self.is_cutter {
            Operation::Subtract
        } else {
            Operation::Add
        };
        let mapping = if self.is_aligned {
            Mapping::World
        } else {
            Mapping::Own
        };
        let (shape, size, faces) = (self.shape, self.size, self.faces.clone());
        match self.solid.clone() {
            Some(shape) => Solid {
                shape,
                material,
                operation,
                mapping,
                faces,
            }
            .to_data(),
            None => Block {
                shape,
                size,
                material,
                operation,
                mapping,
                faces,
            }
            .to_data(),
        }
    }

    /// Whether, unless something cuts it, it is a shape that blocks share, stretched by its size.
    #[inline]
    pub fn is_plain(&self) -> bool {
        !self.is_cutter && self.faces.is_empty() && self.solid.is_none()
    }

    /// Which component it is the form of.
    pub fn component(&self) -> TypeId {
        self.solid.as_ref().map_or(Block::TYPE, |_| Solid::TYPE)
    }

    /// How many styles it can have: one for each face of a solid, or side of a block.
    pub fn style_count(&self) -> usize {
        self.solid.as_ref().map_or(6, |shape| shape.faces().len())
    }

    /// The materials that its faces name, once each, in the order that they first do.
    pub fn face_materials(&self) -> Vec<AssetUuid> {
        let mut seen = foldhash::HashSet::default();
        let named = self.faces.iter().filter_map(|face| face.material);
        named.filter(|material| seen.insert(*material)).collect()
    }
}

impl Block {
    /// All but its material.
    pub fn form(&self) -> BlockForm {
        BlockForm {
            is_cutter: self.operation == Operation::Subtract,
            is_aligned: self.mapping == Mapping::World,
            faces: self.faces.clone(),
            ..BlockForm::new(self.shape, self.size)
        }
    }
}

impl Solid {
    /// All but its material.
    pub fn form(&self) -> BlockForm {
        BlockForm {
            is_cutter: self.operation == Operation::Subtract,
            is_aligned: self.mapping == Mapping::World,
            faces: self.faces.clone(),
            solid: Some(self.shape.clone()),
            ..BlockForm::new(BlockShape::Box, [1.0; 3])
        }
    }
}
