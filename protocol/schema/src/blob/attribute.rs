//! The further vertex attributes of a primitive. A blob has their count, and for each the length of
//! its name, its width, its name, and its values as f32.

use super::mesh::read_floats;
use super::{BlobError, Primitive, Reader, fault};
use crate::{excerpt, limits};

/// A vertex attribute that is not drawn. Those of a primitive can be written to glTF as they are:
/// their names differ, and its sets of coordinates and of colours have no gap.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    /// As in glTF: `TEXCOORD_2` and up, `COLOR_1` and up, or any that starts with `_`.
    pub name: String,
    /// How many numbers a vertex has: 2 for coordinates, 3 or 4 for a colour, and else 1 to 4.
    pub width: usize,
    /// Those of each vertex in turn. Ids are whole numbers, as glTF allows none that f32 cannot hold.
    pub values: Vec<f32>,
}

/// What the name of a vertex attribute says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Semantic<'a> {
    /// A set of texture coordinates.
    TexCoord(usize),
    /// A set of colours.
    Color(usize),
    /// Whatever its author means by this name.
    Custom(&'a str),
}

impl<'a> Semantic<'a> {
    /// `None` for any other name, and for one that is past a limit.
    pub fn of(name: &'a str) -> Option<Self> {
        let set = |prefix| {
            let digits = name.strip_prefix(prefix)?;
            let set: usize = digits.parse().ok()?;
            (set < limits::VERTEX_SETS && set.to_string() == digits).then_some(set)
        };
        let is_custom = name.starts_with('_') && name.len() <= limits::NAME_BYTES;
        (set("TEXCOORD_").map(Self::TexCoord))
            .or(set("COLOR_").map(Self::Color))
            .or(is_custom.then_some(Self::Custom(name)))
    }

    /// Whether a vertex may have this many numbers of it.
    pub fn takes(self, width: usize) -> bool {
        match self {
            Self::TexCoord(_) => width == 2,
            Self::Color(_) => matches!(width, 3 | 4),
            Self::Custom(_) => matches!(width, 1..=4),
        }
    }
}

pub(super) fn write_all(attributes: &[Attribute], bytes: &mut Vec<u8>) {
    bytes.extend((attributes.len() as u32).to_le_bytes());
    for attribute in attributes {
        for word in [attribute.name.len(), attribute.width] {
            bytes.extend((word as u32).to_le_bytes());
        }
        bytes.extend(attribute.name.as_bytes());
        bytes.extend(attribute.values.iter().flat_map(|x| x.to_le_bytes()));
    }
}

/// Reads and checks those of `primitive`, which has all else already.
pub(super) fn read_all(
    reader: &mut Reader<'_>,
    primitive: &Primitive,
) -> Result<Vec<Attribute>, BlobError> {
    let (count, limit) = (reader.u32()? as usize, limits::VERTEX_ATTRIBUTES);
    if count > limit {
        return fault(format!(
            "a primitive has {count} further attributes; the limit is {limit}"
        ));
    }
    // Each set comes after the one below it.
    let mut next_uvs = (!primitive.uv0.is_empty() && !primitive.uv1.is_empty()).then_some(2);
    let mut next_colors = (!primitive.colors.is_empty()).then_some(1);
    let (mut attributes, mut custom) = (Vec::new(), foldhash::HashSet::default());
    for _ in 0..count {
        let (length, width) = (reader.u32()? as usize, reader.u32()? as usize);
        let Ok(name) = str::from_utf8(reader.take(length)?) else {
            return fault("the name of an attribute is not UTF-8");
        };
        let refuse = |cause| fault(format!("the attribute \"{}\" {cause}", excerpt(name)));
        let is_in_place = match Semantic::of(name) {
            None => return refuse("has a name that glTF does not allow"),
            Some(semantic) if !semantic.takes(width) => return refuse("has a wrong width"),
            Some(Semantic::TexCoord(set)) => next_uvs.replace(set + 1) == Some(set),
            Some(Semantic::Color(set)) => next_colors.replace(set + 1) == Some(set),
            Some(Semantic::Custom(name)) => custom.insert(name),
        };
        if !is_in_place {
            return refuse("is given twice, or does not follow the set below it");
        }
        let values = read_floats::<1>(reader, primitive.positions.len() * width)?;
        attributes.push(Attribute {
            name: name.to_owned(),
            width,
            values: values.into_flattened(),
        });
    }
    Ok(attributes)
}
