//! Meshes, and baked blocks and terrains. Geometry is written once, however many materials it is shown in.

use std::io;
use std::rc::Rc;

use foldhash::HashMap;
use glam::{DVec3, Vec3};
use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::block::baked;
use jarvig_protocol::components::{Block, BlockShape, MeshRenderer, Terrain};
use jarvig_protocol::terrain::Chunk;
use jarvig_protocol::{AssetContent, AssetUuid, BlobHash};
use serde_json::{Value, json};

use super::{Exporter, named, titled, unusable};
use crate::vector::unit;

const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const U16: u32 = 5123;
const U32: u32 = 5125;
const F32: u32 = 5126;

#[derive(Default)]
pub struct Written {
    geometry: HashMap<Geometry, Rc<[Part]>>,
    meshes: HashMap<(AssetUuid, Vec<AssetUuid>), Option<usize>>,
    blocks: HashMap<(Geometry, AssetUuid), usize>,
    /// Accessors of texture coordinates that are all zero, by their count.
    blank_uvs: HashMap<usize, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Geometry {
    Blob(BlobHash),
    /// The bits of its size, and of the scale that its textures are laid out for.
    Block(BlockShape, [u64; 3], [u32; 3]),
}

/// A primitive that lacks only its material.
struct Part {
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
        let shown = |(index, own): (usize, &AssetUuid)| {
            renderer
                .materials
                .get(index)
                .copied()
                .flatten()
                .unwrap_or(*own)
        };
        let key = (
            asset.uuid,
            materials.iter().enumerate().map(shown).collect::<Vec<_>>(),
        );
        if let Some(&index) = self.meshes.meshes.get(&key) {
            return Ok(index);
        }
        let parts = self.parts(Geometry::Blob(*blob), |exporter| {
            MeshData::decode(&exporter.blob(*blob)?).map_err(|cause| unusable(asset, cause))
        })?;
        let index = (!parts.is_empty()).then(|| self.push_mesh(titled(asset), &parts, &key.1));
        let index = index.transpose()?;
        self.meshes.meshes.insert(key, index);
        Ok(index)
    }

    /// The index of a block's mesh, in a frame that the world scales by `scale`.
    pub(super) fn block(&mut self, block: &Block, scale: DVec3) -> io::Result<usize> {
        // As f32, scales that differ only by the rounding of a turn are equal.
        let scale = scale
            .as_vec3()
            .max(Vec3::splat(1e-12))
            .min(Vec3::splat(1e12));
        let geometry = Geometry::Block(
            block.shape,
            block.size.map(f64::to_bits),
            scale.to_array().map(f32::to_bits),
        );
        if let Some(&index) = self.meshes.blocks.get(&(geometry, block.material)) {
            return Ok(index);
        }
        let parts = self.parts(geometry, |_| Ok(baked(&block.form(), scale.as_dvec3())))?;
        let [width, height, depth] = block.size.map(|it| it as f32);
        let name = format!("{:?} {width} x {height} x {depth}", block.shape);
        let index = self.push_mesh(named(&name), &parts, &[block.material])?;
        self.meshes.blocks.insert((geometry, block.material), index);
        Ok(index)
    }

    /// The index of a terrain's mesh, which has a primitive for each chunk.
    pub(super) fn terrain(&mut self, terrain: &Terrain) -> io::Result<usize> {
        let ground = terrain.ground();
        let parts = Chunk::all(&ground).map(|chunk| self.part(chunk.mesh()));
        let parts = parts.collect::<io::Result<Vec<_>>>()?;
        let name = format!("Terrain {0} x {0}", terrain.size as f32);
        self.push_mesh(named(&name), &parts, &vec![terrain.material; parts.len()])
    }

    fn push_mesh(
        &mut self,
        mut mesh: Value,
        parts: &[Part],
        materials: &[AssetUuid],
    ) -> io::Result<usize> {
        let mut primitives = Vec::new();
        for (part, &material) in parts.iter().zip(materials) {
            let (index, sets) = self.material(material)?;
            let mut json = part.json.clone();
            json["material"] = index.into();
            // glTF wants every set that the material reads, and no gap below the last.
            let sets = if json["attributes"].get("TEXCOORD_1").is_some() {
                2
            } else {
                sets
            };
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
        if let Some(&index) = self.meshes.blank_uvs.get(&count) {
            return Ok(index);
        }
        let index = self.floats(&vec![[0.0; 2]; count], json!({}))?;
        self.meshes.blank_uvs.insert(count, index);
        Ok(index)
    }

    fn parts(
        &mut self,
        geometry: Geometry,
        make: impl FnOnce(&mut Self) -> io::Result<MeshData>,
    ) -> io::Result<Rc<[Part]>> {
        if let Some(parts) = self.meshes.geometry.get(&geometry) {
            return Ok(parts.clone());
        }
        let primitives = make(self)?.primitives.into_iter();
        let parts: Rc<[Part]> = primitives
            .map(|it| self.part(it))
            .collect::<io::Result<_>>()?;
        self.meshes.geometry.insert(geometry, parts.clone());
        Ok(parts)
    }

    fn part(&mut self, mut primitive: Primitive) -> io::Result<Part> {
        (self.check_cancelled)()?;
        conform(&mut primitive);
        let points = || primitive.positions.iter().copied().map(Vec3::from);
        let [min, max] =
            [Vec3::min, Vec3::max].map(|pick| points().reduce(pick).unwrap_or_default());
        let bounds = json!({"min": min.as_dvec3().to_array(), "max": max.as_dvec3().to_array()});
        let mut attributes = json!({"POSITION": self.floats(&primitive.positions, bounds)?});
        self.attribute(&mut attributes, "NORMAL", &primitive.normals)?;
        self.attribute(&mut attributes, "TANGENT", &primitive.tangents)?;
        self.attribute(&mut attributes, "TEXCOORD_0", &primitive.uv0)?;
        self.attribute(&mut attributes, "TEXCOORD_1", &primitive.uv1)?;
        self.attribute(&mut attributes, "COLOR_0", &primitive.colors)?;

        let (vertices, indices) = (primitive.positions.len(), primitive.indices.iter());
        // The largest number of each type is set aside to restart a strip.
        let (component, bytes): (_, Vec<u8>) = match vertices <= usize::from(u16::MAX) {
            true => (
                U16,
                indices.flat_map(|&it| (it as u16).to_le_bytes()).collect(),
            ),
            false => (U32, indices.flat_map(|it| it.to_le_bytes()).collect()),
        };
        let (view, count) = (
            self.glb.view(&bytes, Some(ELEMENT_ARRAY_BUFFER))?,
            primitive.indices.len(),
        );
        let accessor = json!({"bufferView": view, "componentType": component, "type": "SCALAR", "count": count});
        let json =
            json!({"attributes": attributes, "indices": self.glb.push("accessors", &accessor)?});
        Ok(Part { json, vertices })
    }

    fn attribute<const N: usize>(
        &mut self,
        all: &mut Value,
        name: &str,
        values: &[[f32; N]],
    ) -> io::Result<()> {
        if !values.is_empty() {
            all[name] = self.floats(values, json!({}))?.into();
        }
        Ok(())
    }

    fn floats<const N: usize>(
        &mut self,
        values: &[[f32; N]],
        mut accessor: Value,
    ) -> io::Result<usize> {
        let bytes: Vec<_> = values
            .as_flattened()
            .iter()
            .map(|x| x.to_le_bytes())
            .collect();
        accessor["bufferView"] = self
            .glb
            .view(bytes.as_flattened(), Some(ARRAY_BUFFER))?
            .into();
        accessor["componentType"] = F32.into();
        accessor["type"] = format!("VEC{N}").into();
        accessor["count"] = values.len().into();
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
