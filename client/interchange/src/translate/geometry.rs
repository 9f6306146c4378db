//! From faces, whose corners each have their own attributes, to indexed triangles.

use foldhash::HashMap;
use glam::{DAffine3, DMat3, DVec3};
use jarvig_protocol::srgb_to_linear;
use serde_json::{Value, json};
use ufbx::Mesh;

use super::Builder;
use super::load::vector;
use crate::report::{Result, refuse};

/// The time to triangulate a face can grow with the square of its corners.
const FACE_CORNERS: u32 = 1 << 15;
/// The most that the squares of the corners of a model's faces may add up to: a few seconds.
const SQUARED_CORNERS: u64 = 1 << 33;
/// How many sets of texture coordinates a material can choose from.
pub const UV_SETS: usize = 8;
/// How many vertices at one position a corner is compared with. A cone's tip can have thousands.
const WELD_TRIES: usize = 32;
pub const NONE: u32 = u32::MAX;
/// From Z up to Y up.
pub const Z_UP: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);

/// Where a mesh's points go.
pub enum Placing {
    Rigid(DAffine3),
    /// A map for each point.
    Deformed(Vec<DAffine3>),
}

impl Placing {
    fn of(&self, point: u32) -> &DAffine3 {
        match self {
            Self::Rigid(map) => map,
            Self::Deformed(maps) => &maps[point as usize],
        }
    }
}

/// Makes primitives of one mesh's faces.
pub struct Welder<'a> {
    mesh: &'a Mesh,
    placing: Placing,
    /// The smoothing group of each face, for corners with no normal. Group 0 is flat.
    smoothing: &'a [u32],
    /// The sum of the faces' normals at each point, by smoothing group.
    smooth_normals: HashMap<(u32, u32), DVec3>,
    colors: Option<&'a ufbx::VertexVec4>,
    /// The newest vertex at each point.
    newest: Vec<u32>,
}

/// The vertices of one primitive, as the file has them.
#[derive(Default)]
struct Vertices {
    /// The point of each, and the vertex before it at that point.
    points: Vec<(u32, u32)>,
    /// The normal, texture coordinates and colour of each.
    attributes: Vec<f32>,
}

impl<'a> Welder<'a> {
    pub fn new(
        mesh: &'a Mesh,
        placing: Placing,
        smoothing: &'a [u32],
        place: &str,
        builder: &mut Builder<'_>,
    ) -> Result<Self> {
        charge_triangulation(mesh, &mut builder.squared_corners)?;
        let points = &mesh.vertex_position;
        if (points.indices.iter()).any(|&point| point as usize >= mesh.vertices.len()) {
            refuse!("a face names a vertex that does not exist");
        }
        let mut smooth_normals = HashMap::default();
        for (&face, &group) in mesh.faces.iter().zip(smoothing) {
            let lacks_normal = corners(face).any(|corner| given_normal(mesh, corner).is_none());
            if group != 0 && lacks_normal {
                let normal = face_normal(mesh, face);
                for corner in corners(face) {
                    *smooth_normals
                        .entry((points.indices[corner], group))
                        .or_default() += normal;
                }
            }
        }
        // Programs fill a layer that nobody has painted with zeros.
        let set = &mesh.vertex_color;
        let brightness = (0..set.indices.len())
            .filter_map(|corner| at(&set.values, &set.indices, corner))
            .map(|color| color.x.max(color.y).max(color.z));
        let is_black = brightness.reduce(f64::max).is_some_and(|most| most <= 0.0);
        if is_black {
            builder.warn(place, "its vertex colours are all black, and are left out");
        }
        Ok(Self {
            mesh,
            placing,
            smoothing,
            smooth_normals,
            colors: (!is_black).then_some(set),
            newest: vec![NONE; mesh.vertices.len()],
        })
    }

    /// A primitive with no material yet. Each of `faces` must have three corners or more.
    pub fn primitive(&mut self, faces: &[u32], builder: &mut Builder<'_>) -> Result<Value> {
        let mesh = self.mesh;
        let all_corners = || {
            faces
                .iter()
                .flat_map(|&face| corners(mesh.faces[face as usize]))
        };
        // An OBJ file may give these to only some of its objects.
        let is_used =
            |indices: &[u32]| all_corners().any(|at| indices.get(at).is_some_and(|&i| i != NONE));
        let uv_sets = mesh.uv_sets.iter().take(UV_SETS).map(|set| &set.vertex_uv);
        let uv_sets: Vec<_> = uv_sets.take_while(|set| is_used(&set.indices)).collect();
        let colors = self.colors.filter(|set| is_used(&set.indices));
        let width = 3 + 2 * uv_sets.len() + 4 * usize::from(colors.is_some());

        let count = all_corners().count();
        (builder.budget).reserve(3 * (count - 2 * faces.len()), size_of::<u32>())?;
        let mut indices = Vec::with_capacity(3 * (count - 2 * faces.len()) * size_of::<u32>());
        let (mut vertices, mut of_corner, mut triangles) =
            (Vertices::default(), Vec::new(), Vec::new());
        for &number in faces {
            let face = mesh.faces[number as usize];
            let mut flat = None;
            of_corner.clear();
            for corner in corners(face) {
                let point = mesh.vertex_position.indices[corner];
                let normal = given_normal(mesh, corner).unwrap_or_else(|| {
                    let group = self.smoothing.get(number as usize).copied().unwrap_or(0);
                    let sum = self.smooth_normals.get(&(point, group));
                    let sum = sum.filter(|sum| **sum != DVec3::ZERO).copied();
                    let sum =
                        sum.unwrap_or_else(|| *flat.get_or_insert_with(|| face_normal(mesh, face)));
                    sum.normalize_or(DVec3::Y)
                });
                vertices.attributes.extend(normal.as_vec3().to_array());
                for set in &uv_sets {
                    let uv = at(&set.values, &set.indices, corner).unwrap_or_default();
                    vertices
                        .attributes
                        .extend([uv.x as f32, (1.0 - uv.y) as f32]);
                }
                if let Some(set) = colors {
                    let color = at(&set.values, &set.indices, corner);
                    let color = color.map_or([1.0; 4], |it| [it.x, it.y, it.z, it.w]);
                    vertices.attributes.extend(color.map(|it| it as f32));
                }
                of_corner.push(vertices.weld(point, &mut self.newest[point as usize], width));
            }
            let first_point = mesh.vertex_position.indices[face.index_begin as usize];
            let is_mirrored = self.placing.of(first_point).matrix3.determinant() < 0.0;
            triangles.resize(3 * (face.num_indices as usize - 2), 0);
            let made = mesh.triangulate_face(&mut triangles, face) as usize;
            for &[a, b, c] in triangles.as_chunks().0.iter().take(made) {
                for corner in if is_mirrored { [a, c, b] } else { [a, b, c] } {
                    indices.extend(of_corner[(corner - face.index_begin) as usize].to_le_bytes());
                }
            }
        }
        for &(point, _) in &vertices.points {
            self.newest[point as usize] = NONE;
        }

        let (count, stride) = (vertices.points.len(), (3 + width) * size_of::<f32>());
        builder.budget.reserve(count, stride)?;
        let bytes = self.interleave(vertices, width, colors.is_some());
        let view = builder.view(Ok(bytes), stride);
        let uvs = (0..uv_sets.len()).map(|set| (format!("TEXCOORD_{set}"), 2));
        let layout = [("POSITION".to_owned(), 3), ("NORMAL".to_owned(), 3)].into_iter();
        let (mut attributes, mut offset) = (json!({}), 0);
        for (name, width) in layout
            .chain(uvs)
            .chain(colors.map(|_| ("COLOR_0".to_owned(), 4)))
        {
            let accessor = json!({
                "bufferView": view, "byteOffset": offset, "count": count,
                "componentType": 5126, "type": format!("VEC{width}"),
            });
            attributes[name] = builder.push("accessors", accessor).into();
            offset += width * size_of::<f32>();
        }
        let count = indices.len() / size_of::<u32>();
        let view = builder.view(Ok(indices), 0);
        let indices =
            json!({"bufferView": view, "count": count, "componentType": 5125, "type": "SCALAR"});
        Ok(json!({"attributes": attributes, "indices": builder.push("accessors", indices)}))
    }

    /// Each vertex's position and attributes, in their final space.
    fn interleave(&self, mut vertices: Vertices, width: usize, has_colors: bool) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(vertices.points.len() * (3 + width) * size_of::<f32>());
        // Scanners write colours from 0 to 255.
        let brightest = (vertices
            .attributes
            .chunks_exact(width)
            .filter(|_| has_colors))
        .flat_map(|own| &own[width - 4..width - 1])
        .fold(0.0, |a: f32, &b| a.max(b));
        let white = if brightest > 16.0 { 255.0 } else { 1.0 };
        let attributes = vertices.attributes.chunks_exact_mut(width);
        for (&(point, _), own) in vertices.points.iter().zip(attributes) {
            let map = self.placing.of(point);
            let position = map.transform_point3(vector(self.mesh.vertices[point as usize]));
            let normal = for_normals(&map.matrix3) * glam::Vec3::from_slice(own).as_dvec3();
            normal.normalize_or_zero().as_vec3().write_to_slice(own);
            if has_colors {
                for channel in &mut own[width - 4..width - 1] {
                    // Both formats hold vertex colours in sRGB.
                    *channel = srgb_to_linear(f64::from(*channel / white)) as f32;
                }
            }
            for number in position.as_vec3().to_array().iter().chain(&*own) {
                bytes.extend(number.to_le_bytes());
            }
        }
        bytes
    }
}

impl Vertices {
    /// The vertex with the `width` attributes that were appended last, which are taken off again
    /// if it is not new.
    fn weld(&mut self, point: u32, newest: &mut u32, width: usize) -> u32 {
        let start = self.attributes.len() - width;
        let mut vertex = *newest;
        for _ in 0..WELD_TRIES {
            let Some(&(_, earlier)) = self.points.get(vertex as usize) else {
                break;
            };
            if self.attributes[vertex as usize * width..][..width] == self.attributes[start..] {
                self.attributes.truncate(start);
                return vertex;
            }
            vertex = earlier;
        }
        self.points.push((point, *newest));
        *newest = self.points.len() as u32 - 1;
        *newest
    }
}

/// Adds to `spent` what it may take to triangulate a mesh, before any of that is done.
pub fn charge_triangulation(mesh: &Mesh, spent: &mut u64) -> Result<()> {
    for corners in mesh.faces.iter().map(|face| face.num_indices) {
        if corners > FACE_CORNERS {
            refuse!(limit: "a face has {corners} corners, and the limit is {FACE_CORNERS}");
        }
        *spent += u64::from(corners).pow(2);
        if *spent > SQUARED_CORNERS {
            refuse!(limit: "its faces with many corners pass the limit for triangulation: export it as triangles");
        }
    }
    Ok(())
}

pub fn corners(face: ufbx::Face) -> std::ops::Range<usize> {
    face.index_begin as usize..face.index_begin as usize + face.num_indices as usize
}

fn at<T: Copy>(values: &[T], indices: &[u32], corner: usize) -> Option<T> {
    values.get(*indices.get(corner)? as usize).copied()
}

fn given_normal(mesh: &Mesh, corner: usize) -> Option<DVec3> {
    at(
        &mesh.vertex_normal.values,
        &mesh.vertex_normal.indices,
        corner,
    )
    .map(vector)
}

/// As long as the face is large.
fn face_normal(mesh: &Mesh, face: ufbx::Face) -> DVec3 {
    vector(ufbx::get_weighted_face_normal(&mesh.vertex_position, face))
}

/// The inverse transpose but for its size, which exists even for a map that flattens.
fn for_normals(map: &DMat3) -> DMat3 {
    let (x, y, z) = (map.x_axis, map.y_axis, map.z_axis);
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * map.determinant().signum()
}
