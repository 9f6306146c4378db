//! Meshes, and baked blocks and terrains. Geometry is written once, however many materials it is shown in.

use std::io;
use std::rc::Rc;

use glam::{DAffine3, Vec3};
use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::block::lay_textures;
use jarvig_protocol::components::{MeshRenderer, Terrain};
use jarvig_protocol::cut::Carving;
use jarvig_protocol::hash::hash64;
use jarvig_protocol::terrain::Chunk;
use jarvig_protocol::{AssetContent, AssetUuid, BlobHash};
use serde_json::{Value, json};

use super::{Exporter, Finish, Key, extras, named, titled, unusable};
use crate::quantization::bounds;
use crate::reimport::mesh_extras;
use crate::vector::{axis_lengths, unit};

const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const U16: u32 = 5123;
const U32: u32 = 5125;
const F32: u32 = 5126;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Geometry {
    Blob(BlobHash),
    /// The digests of its carving, and of the pose that its textures are laid out for.
    Block(u64, u64),
}

/// A primitive that lacks only its material.
pub struct Part {
    json: Value,
    vertices: usize,
}

impl Exporter<'_> {
    /// The index of a mesh in the renderer's materials. glTF has no mesh without primitives.
    pub(super) fn mesh(&mut self, renderer: &MeshRenderer) -> io::Result<Option<usize>> {
        let asset = self.asset(renderer.mesh)?;
        let AssetContent::Mesh { blob, materials } = &asset.content else {
            return Err(unusable(asset, "it is not a mesh"));
        };
        let parts = self.parts(Geometry::Blob(*blob), |exporter| {
            MeshData::decode(&exporter.blob(*blob)?).map_err(|cause| unusable(asset, cause))
        })?;
        let replaced = |index| renderer.materials.get::<usize>(index).copied().flatten();
        let shown = |(index, own): (usize, &AssetUuid)| replaced(index).unwrap_or(*own);
        let shown: Vec<_> = materials.iter().enumerate().map(shown).collect();
        let key = Key::Mesh(asset.uuid, shown.clone());
        let write = |exporter: &mut Self| {
            let mut mesh = titled(asset);
            extras::add_foreign(&mut mesh["extras"], &mesh_extras(asset));
            exporter.push_mesh(mesh, &parts, shown.iter().copied().map(Finish::Plain))
        };
        let index = (!parts.is_empty()).then(|| self.once(key, write));
        index.transpose()
    }

    /// The index of the mesh of a block or a solid that stands at `world`, if anything is left of it.
    pub(super) fn block(
        &mut self,
        carving: &Carving,
        material: AssetUuid,
        world: &DAffine3,
    ) -> io::Result<Option<usize>> {
        let form = carving.form();
        // Its own textures go by its scale alone. As f32, scales that differ only by the rounding of a
        // turn are equal.
        let scale = axis_lengths(world.matrix3)
            .as_vec3()
            .clamp(Vec3::splat(1e-12), Vec3::splat(1e12));
        let is_placed = form.is_aligned && world.is_finite() && scale.max_element() < 1e12;
        let world = if is_placed {
            *world
        } else {
            DAffine3::from_scale(scale.into())
        };
        let geometry = Geometry::Block(carving.digest(), hash64(0, &world.to_cols_array()));
        if let Some(&index) = self.written.get(&Key::Block(geometry, material)) {
            return Ok(Some(index));
        }
        let parts = self.parts(geometry, |_| {
            let mut mesh = carving.mesh().clone();
            mesh.primitives.retain(|part| !part.indices.is_empty());
            lay_textures(&mut mesh, &world);
            Ok(mesh)
        })?;
        let write = |exporter: &mut Self| {
            let [width, height, depth] = form.size.map(|side| side as f32);
            let name = match form.solid {
                Some(_) => "Solid".into(),
                None => format!("{:?} {width} x {height} x {depth}", form.shape),
            };
            let all = [material]
                .into_iter()
                .chain(form.face_materials())
                .zip(&carving.mesh().primitives);
            let used = all
                .filter(|(_, part)| !part.indices.is_empty())
                .map(|(material, _)| material);
            exporter.push_mesh(named(&name), &parts, used.map(Finish::Plain))
        };
        (!parts.is_empty())
            .then(|| self.once(Key::Block(geometry, material), write))
            .transpose()
    }

    /// The index of a terrain's mesh, unless it is all holes. Each chunk has a primitive, and then
    /// one for each layer that is painted on it.
    pub(super) fn terrain(&mut self, terrain: &Terrain) -> io::Result<Option<usize>> {
        let (ground, mut parts, mut finishes) = (terrain.ground(), Vec::new(), Vec::new());
        for chunk in Chunk::all(&ground) {
            let base = (Finish::Plain(terrain.material), chunk.mesh());
            let layers = chunk.layer_meshes().into_iter();
            let layers = layers.map(|(material, mesh)| (Finish::Painted(material), mesh));
            for (finish, mesh) in std::iter::once(base).chain(layers) {
                if !mesh.indices.is_empty() {
                    parts.push(self.part(mesh)?);
                    finishes.push(finish);
                }
            }
        }
        let name = format!("Terrain {0} x {0}", terrain.size as f32);
        let index = (!parts.is_empty()).then(|| self.push_mesh(named(&name), &parts, finishes));
        index.transpose()
    }

    fn push_mesh(
        &mut self,
        mut mesh: Value,
        parts: &[Part],
        materials: impl IntoIterator<Item = Finish>,
    ) -> io::Result<usize> {
        let mut primitives = Vec::new();
        for (part, material) in parts.iter().zip(materials) {
            let (index, sets) = self.material(material)?;
            let mut json = part.json.clone();
            json["material"] = index.into();
            // glTF wants every set that the material reads, and no gap below the last.
            let has_second = json["attributes"].get("TEXCOORD_1").is_some();
            let sets = if has_second { 2 } else { sets };
            for name in ["TEXCOORD_0", "TEXCOORD_1"].into_iter().take(sets) {
                if json["attributes"].get(name).is_none() {
                    json["attributes"][name] = self.blank_uvs(part.vertices)?.into();
                }
            }
            primitives.push(json);
        }
        mesh["primitives"] = primitives.into();
        self.glb.push("meshes", &mesh)
    }

    fn blank_uvs(&mut self, count: usize) -> io::Result<usize> {
        let write = |exporter: &mut Self| exporter.floats(&vec![0.0; 2 * count], 2, json!({}));
        self.once(Key::BlankUvs(count), write)
    }

    fn parts(
        &mut self,
        geometry: Geometry,
        make: impl FnOnce(&mut Self) -> io::Result<MeshData>,
    ) -> io::Result<Rc<[Part]>> {
        if let Some(parts) = self.geometry.get(&geometry) {
            return Ok(parts.clone());
        }
        let primitives = make(self)?.primitives.into_iter();
        let parts = primitives.map(|primitive| self.part(primitive));
        let parts = parts.collect::<io::Result<Rc<[Part]>>>()?;
        self.geometry.insert(geometry, parts.clone());
        Ok(parts)
    }

    fn part(&mut self, mut primitive: Primitive) -> io::Result<Part> {
        (self.check_cancelled)()?;
        conform(&mut primitive);
        let [min, max] = bounds(std::slice::from_ref(&primitive)).map(|end| end.to_array());
        let range = json!({"min": min, "max": max});
        let positions = primitive.positions.as_flattened();
        let mut attributes = json!({"POSITION": self.floats(positions, 3, range)?});
        for (name, numbers, width) in [
            ("NORMAL", primitive.normals.as_flattened(), 3),
            ("TANGENT", primitive.tangents.as_flattened(), 4),
            ("TEXCOORD_0", primitive.uv0.as_flattened(), 2),
            ("TEXCOORD_1", primitive.uv1.as_flattened(), 2),
            ("COLOR_0", primitive.colors.as_flattened(), 4),
        ] {
            if !numbers.is_empty() {
                attributes[name] = self.floats(numbers, width, json!({}))?.into();
            }
        }

        let (vertices, indices) = (primitive.positions.len(), primitive.indices.iter());
        let narrow = |&index: &u32| (index as u16).to_le_bytes();
        // The largest number of each type is set aside to restart a strip.
        let (component, bytes): (_, Vec<u8>) = match vertices <= usize::from(u16::MAX) {
            true => (U16, indices.flat_map(narrow).collect()),
            false => (U32, indices.copied().flat_map(u32::to_le_bytes).collect()),
        };
        let accessor = json!({
            "bufferView": self.glb.view(&bytes, Some(ELEMENT_ARRAY_BUFFER))?,
            "componentType": component,
            "type": "SCALAR",
            "count": primitive.indices.len(),
        });
        let indices = self.glb.push("accessors", &accessor)?;
        let json = json!({"attributes": attributes, "indices": indices});
        Ok(Part { json, vertices })
    }

    /// Completes and writes an accessor of vectors with `width` numbers.
    fn floats(&mut self, numbers: &[f32], width: usize, mut accessor: Value) -> io::Result<usize> {
        let bytes: Vec<_> = numbers.iter().map(|x| x.to_le_bytes()).collect();
        let view = self.glb.view(bytes.as_flattened(), Some(ARRAY_BUFFER))?;
        accessor["bufferView"] = view.into();
        accessor["componentType"] = F32.into();
        accessor["type"] = format!("VEC{width}").into();
        accessor["count"] = (numbers.len() / width).into();
        self.glb.push("accessors", &accessor)
    }
}

/// A server checks only that a mesh's numbers are finite, and glTF asks for more.
fn conform(primitive: &mut Primitive) {
    for normal in &mut primitive.normals {
        *normal = unit(*normal).unwrap_or([0.0, 1.0, 0.0]);
    }
    for tangent in &mut primitive.tangents {
        let [x, y, z, sign] = *tangent;
        let [x, y, z] = unit([x, y, z]).unwrap_or([1.0, 0.0, 0.0]);
        *tangent = [x, y, z, if sign < 0.0 { -1.0 } else { 1.0 }];
    }
    for x in primitive.colors.as_flattened_mut() {
        *x = x.clamp(0.0, 1.0);
    }
}
