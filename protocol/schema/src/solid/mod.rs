//! Polygon meshes that enclose a volume, and the looks of their faces.

mod check;
mod edit;
mod face_style;
pub mod polygon;

use std::fmt;
use std::sync::{Arc, OnceLock};

use glam::DVec3;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use self::edit::{SolidEdit, StyleChange};
pub use self::face_style::FaceStyle;
pub(crate) use self::face_style::check_styles;
use crate::number::all_within;
use crate::{hash, limits};

/// Vertices, and faces that list them counter-clockwise as seen from outside. A clone shares them.
///
/// Its numbers are finite and its indices in range. Whether it is a solid is for [`Self::check`] to say.
#[derive(Clone)]
pub struct Polyhedron(Arc<Data>);

struct Data {
    vertices: Vec<[f64; 3]>,
    faces: Vec<Vec<u32>>,
    version: u64,
    /// Set once it has passed its check.
    checked: OnceLock<()>,
}

impl Polyhedron {
    /// Refuses what is past the limits, or names a vertex that it lacks.
    pub fn new(mut vertices: Vec<[f64; 3]>, faces: Vec<Vec<u32>>) -> Result<Self, String> {
        let corners: usize = faces.iter().map(Vec::len).sum();
        for (what, count, limit) in [
            ("faces", faces.len(), limits::SOLID_FACES),
            ("corners", corners, limits::SOLID_CORNERS),
            ("vertices", vertices.len(), limits::SOLID_CORNERS),
        ] {
            if count > limit {
                return Err(format!("it has {count} {what}; the limit is {limit}"));
            }
        }
        for (index, vertex) in vertices.iter_mut().enumerate() {
            *vertex = all_within(*vertex, -limits::SOLID_REACH, limits::SOLID_REACH)
                .map_err(|cause| format!("vertex {index}: {cause}"))?;
        }
        for (index, face) in faces.iter().enumerate() {
            let (count, limit) = (face.len(), limits::FACE_CORNERS);
            if !(3..=limit).contains(&count) {
                return Err(format!(
                    "face {index} has {count} corners, and not 3 to {limit}"
                ));
            }
            if let Some(absent) = face.iter().find(|id| **id as usize >= vertices.len()) {
                return Err(format!(
                    "face {index} names vertex {absent}, which it lacks"
                ));
            }
        }
        let version = hash::hash64(0, &(&vertices, &faces));
        Ok(Self(Arc::new(Data {
            vertices,
            faces,
            version,
            checked: OnceLock::new(),
        })))
    }

    /// A box that is centred on the origin. Its faces look along +X, −X, +Y, −Y, +Z and −Z.
    pub fn cuboid(size: [f64; 3]) -> Self {
        let corner =
            |index: usize| [0, 1, 2].map(|axis| size[axis] * ((index >> axis & 1) as f64 - 0.5));
        let faces = [
            [1, 3, 7, 5],
            [0, 4, 6, 2],
            [2, 6, 7, 3],
            [0, 1, 5, 4],
            [4, 5, 7, 6],
            [0, 2, 3, 1],
        ];
        Self::new((0..8).map(corner).collect(), faces.map(Vec::from).into())
            .expect("a block's size is within a solid's reach")
    }

    /// In metres of its entity's frame.
    pub fn vertices(&self) -> &[[f64; 3]] {
        &self.0.vertices
    }

    /// Each as the indices of its vertices.
    pub fn faces(&self) -> &[Vec<u32>] {
        &self.0.faces
    }

    /// The corners of all its faces.
    pub fn corner_count(&self) -> usize {
        self.faces().iter().map(Vec::len).sum()
    }

    /// Equal for equal shapes.
    pub fn version(&self) -> u64 {
        self.0.version
    }

    /// One of its vertices.
    pub fn vertex(&self, index: u32) -> DVec3 {
        self.0.vertices[index as usize].into()
    }

    /// The vertices of a face, in order.
    pub fn corners(&self, face: usize) -> Vec<DVec3> {
        self.0.faces[face]
            .iter()
            .map(|id| self.vertex(*id))
            .collect()
    }

    /// The faces of each part that no edge joins to another. Such parts may overlap.
    pub fn shells(&self) -> Vec<Vec<usize>> {
        let mut faces_at = vec![Vec::new(); self.vertices().len()];
        for (index, face) in self.faces().iter().enumerate() {
            face.iter()
                .for_each(|id| faces_at[*id as usize].push(index));
        }
        let (mut shells, mut is_new) = (Vec::new(), vec![true; self.faces().len()]);
        for first in 0..self.faces().len() {
            let (mut shell, mut pending) = (Vec::new(), vec![first]);
            while let Some(face) = pending.pop() {
                if std::mem::take(&mut is_new[face]) {
                    shell.push(face);
                    for id in &self.faces()[face] {
                        pending.append(&mut faces_at[*id as usize]);
                    }
                }
            }
            shell.sort_unstable();
            shells.extend((!shell.is_empty()).then_some(shell));
        }
        shells
    }

    /// What some of its faces enclose, which is negative if they face inward.
    pub fn volume_within(&self, faces: impl IntoIterator<Item = usize>) -> f64 {
        let cone = |face: usize| {
            let corners = self.corners(face);
            polygon::area(&corners).dot(corners[0] - self.vertex(0)) / 3.0
        };
        faces.into_iter().map(cone).sum()
    }
}

impl Serialize for Polyhedron {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        (self.vertices(), self.faces()).serialize(to)
    }
}

impl<'a> Deserialize<'a> for Polyhedron {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        use jarvig_codec::heap::{ARC_BYTES, OnHeap};
        const OWN_BYTES: usize = ARC_BYTES + size_of::<Data>();
        type Sent = (Vec<[f64; 3]>, Vec<Vec<u32>>);

        let (vertices, faces) = OnHeap::<Sent, OWN_BYTES>::deserialize(from)?.into_inner();
        Self::new(vertices, faces).map_err(de::Error::custom)
    }
}

impl PartialEq for Polyhedron {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.version(), self.vertices(), self.faces())
                == (other.version(), other.vertices(), other.faces())
    }
}

impl fmt::Debug for Polyhedron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faces = self.faces().len();
        write!(f, "Polyhedron({faces} faces, {:016x})", self.version())
    }
}
