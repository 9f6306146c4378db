//! Meshes, and baked blocks and terrains. Geometry is written once, however many materials it is shown in.

use std::io;
use std::rc::Rc;

use glam::{DAffine3, Vec3};
use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::block::lay_textures;
use jarvig_protocol::components::{BlockForm, MeshRenderer, Terrain};
use jarvig_protocol::cut::Carving;
use jarvig_protocol::hash::hash64;
use jarvig_protocol::terrain::Chunk;
use jarvig_protocol::{Aabb, Asset, AssetContent, AssetUuid, BlobHash, ComponentData};
use serde::Serialize;
use serde_json::Value;

use super::layout::{Carved, Layout};
use super::primitives::{Part, PrimitiveJson, cuboid};
use super::{Exporter, Finish, extras, read, titled, unusable};
use crate::reimport::mesh_extras;
use crate::vector::axis_lengths;

/// What a component draws.
pub enum Drawing<'a> {
    Mesh(MeshRenderer),
    /// A block or a solid, its own material, and the pose that its textures are laid out for.
    Block(Carved<'a>, AssetUuid, DAffine3),
    Terrain(Box<Terrain>),
}

impl<'a> Drawing<'a> {
    /// `None` for a cutter, and for all that draws nothing.
    pub fn of(data: &ComponentData, layout: &'a Layout, entity: usize) -> Option<Self> {
        if let Some(renderer) = read(data) {
            return Some(Self::Mesh(renderer));
        } else if let Some(terrain) = read(data) {
            return Some(Self::Terrain(Box::new(terrain)));
        }
        let (form, material) = BlockForm::of(data).filter(|(form, _)| !form.is_cutter)?;
        // Its own textures go by its scale alone. As f32, scales that differ only by the rounding of a
        // turn are equal.
        let world = layout.world(entity);
        let scale = axis_lengths(world.matrix3).as_vec3();
        let scale = scale.clamp(Vec3::splat(1e-12), Vec3::splat(1e12));
        let laid_for = match form.is_aligned && world.is_finite() && scale.max_element() < 1e12 {
            true => *world,
            false => DAffine3::from_scale(scale.into()),
        };
        let carving = layout.carving(entity, data.type_id, form);
        Some(Self::Block(carving, material, laid_for))
    }

    pub fn is_visible(&self) -> bool {
        !matches!(self, Self::Mesh(renderer) if !renderer.visible)
    }

    pub fn casts_shadows(&self) -> bool {
        !matches!(self, Self::Mesh(renderer) if !renderer.cast_shadows)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Geometry {
    Blob(BlobHash),
    /// The digests of its carving, and of the pose that its textures are laid out for.
    Block(u64, u64),
}

/// All that tells two meshes apart.
#[derive(PartialEq, Eq, Hash)]
pub struct MeshKey {
    geometry: Geometry,
    /// The mesh asset, or a block's own material.
    asset: AssetUuid,
    overrides: Vec<Option<AssetUuid>>,
    variant: (u64, bool),
}

/// A mesh in the file.
#[derive(Clone, Copy)]
pub struct Mesh {
    pub index: usize,
    /// The box that it is, if it is one.
    pub cuboid: Option<Aabb>,
}

#[derive(Serialize)]
struct MeshJson<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    name: &'a str,
    #[serde(skip_serializing_if = "Value::is_null")]
    extras: Value,
    primitives: Vec<PrimitiveJson>,
}

impl<'a> Exporter<'a> {
    /// The mesh of a drawing, and whether that was written just now. glTF has no empty mesh.
    /// Drawings share one only if they have the same `variant`. With `is_clear` it shows nothing.
    pub(super) fn mesh(
        &mut self,
        drawing: &Drawing<'_>,
        (variant, is_clear): (u64, bool),
    ) -> io::Result<Option<(Mesh, bool)>> {
        let (asset, overrides) = match drawing {
            Drawing::Mesh(renderer) => (renderer.mesh, renderer.materials.to_vec()),
            Drawing::Block(_, material, _) => (*material, Vec::new()),
            Drawing::Terrain(terrain) => return Ok(self.terrain(terrain)?.map(|it| (it, true))),
        };
        let Some(geometry) = self.geometry_of(drawing)? else {
            return Ok(None);
        };
        // An override that names the mesh's own material changes nothing.
        let overrides = match overrides.is_empty() {
            true => overrides,
            false => self.real_overrides(drawing)?,
        };
        let key = MeshKey {
            geometry,
            asset,
            overrides,
            variant: (variant, is_clear),
        };
        if let Some(known) = self.meshes.get(&key) {
            return Ok(known.map(|mesh| (mesh, false)));
        }
        let parts = self.parts(geometry, drawing)?;
        let (name, extras) = match drawing {
            Drawing::Block(carving, ..) => (block_name(carving), Value::Null),
            _ => {
                let asset = self.asset(asset)?;
                let mut extras = titled(asset)["extras"].take();
                extras::add_foreign(&mut extras, &mesh_extras(asset));
                (asset.name.clone(), extras)
            }
        };
        let finish = |material| {
            if is_clear {
                Finish::Clear
            } else {
                Finish::Plain(material)
            }
        };
        let finishes = self.materials_of(drawing)?.into_iter().map(finish);
        let mesh = (!parts.is_empty()).then(|| self.push_mesh((&name, extras), &parts, finishes));
        let mesh = mesh.transpose()?;
        self.meshes.insert(key, mesh);
        Ok(mesh.map(|mesh| (mesh, true)))
    }

    /// `None` for a terrain, which is shared with no other.
    pub(super) fn geometry_of(&self, drawing: &Drawing<'_>) -> io::Result<Option<Geometry>> {
        Ok(match drawing {
            Drawing::Mesh(renderer) => Some(Geometry::Blob(self.mesh_asset(renderer)?.1)),
            Drawing::Block(carving, _, world) => {
                let pose = hash64(0, &world.to_cols_array());
                Some(Geometry::Block(carving.digest(), pose))
            }
            Drawing::Terrain(_) => None,
        })
    }

    /// The triangles of a mesh or a block.
    pub(super) fn primitives(&mut self, drawing: &Drawing<'_>) -> io::Result<Vec<Primitive>> {
        match drawing {
            Drawing::Mesh(renderer) => {
                let (asset, blob, _) = self.mesh_asset(renderer)?;
                let mesh = MeshData::decode(&self.blob(blob)?);
                Ok(mesh.map_err(|cause| unusable(asset, cause))?.primitives)
            }
            Drawing::Block(carving, _, world) => {
                let mut mesh = carving.mesh().clone();
                mesh.primitives.retain(|part| !part.indices.is_empty());
                lay_textures(&mut mesh, world);
                Ok(mesh.primitives)
            }
            Drawing::Terrain(_) => Ok(Vec::new()),
        }
    }

    /// That of each of its [primitives](Self::primitives).
    pub(super) fn materials_of(&mut self, drawing: &Drawing<'_>) -> io::Result<Vec<AssetUuid>> {
        match drawing {
            Drawing::Mesh(renderer) => {
                let (asset, _, own) = self.mesh_asset(renderer)?;
                self.shown_meshes.insert(asset.uuid);
                let replaced = |index| renderer.materials.get::<usize>(index).copied().flatten();
                let shown = |(index, own): (usize, &AssetUuid)| replaced(index).unwrap_or(*own);
                Ok(own.iter().enumerate().map(shown).collect())
            }
            Drawing::Block(carving, material, _) => {
                let all = std::iter::once(*material).chain(carving.form().face_materials());
                let all = all.zip(&carving.mesh().primitives);
                let used = all.filter(|(_, part)| !part.indices.is_empty());
                Ok(used.map(|(material, _)| material).collect())
            }
            Drawing::Terrain(_) => Ok(Vec::new()),
        }
    }

    /// Each primitive's material, unless all are the mesh's own.
    fn real_overrides(&mut self, drawing: &Drawing<'_>) -> io::Result<Vec<Option<AssetUuid>>> {
        let shown = self.materials_of(drawing)?;
        Ok(match drawing {
            Drawing::Mesh(renderer) if self.mesh_asset(renderer)?.2 == shown => Vec::new(),
            _ => shown.into_iter().map(Some).collect(),
        })
    }

    /// With its blob and its materials.
    fn mesh_asset(
        &self,
        renderer: &MeshRenderer,
    ) -> io::Result<(&'a Asset, BlobHash, &'a [AssetUuid])> {
        let asset = self.asset(renderer.mesh)?;
        match &asset.content {
            AssetContent::Mesh { blob, materials } => Ok((asset, *blob, materials)),
            _ => Err(unusable(asset, "it is not a mesh")),
        }
    }

    /// A terrain's mesh, with a primitive for each chunk, unless it is all holes.
    fn terrain(&mut self, terrain: &Terrain) -> io::Result<Option<Mesh>> {
        let (ground, finish) = (terrain.ground(), Finish::Plain(terrain.material));
        let name = format!("Terrain {0} x {0}", terrain.size as f32);
        self.mesh_of(
            &name,
            Chunk::all(&ground).map(|chunk| (finish, chunk.mesh())),
        )
    }

    /// The mesh of the layers that are painted on a terrain, if there are any.
    pub(super) fn paint(&mut self, terrain: &Terrain) -> io::Result<Option<Mesh>> {
        let ground = terrain.ground();
        let layers = Chunk::all(&ground).flat_map(Chunk::layer_meshes);
        let layers = layers.map(|(material, mesh)| (Finish::Painted(material), mesh));
        self.mesh_of("Terrain paint", layers)
    }

    /// Writes primitives as they come, and a mesh of those that are not empty.
    pub(super) fn mesh_of(
        &mut self,
        name: &str,
        primitives: impl Iterator<Item = (Finish, Primitive)>,
    ) -> io::Result<Option<Mesh>> {
        let (mut parts, mut finishes) = (Vec::new(), Vec::new());
        for (finish, primitive) in primitives.filter(|(_, it)| !it.indices.is_empty()) {
            parts.push(self.part(primitive)?);
            finishes.push(finish);
        }
        let mesh =
            (!parts.is_empty()).then(|| self.push_mesh((name, Value::Null), &parts, finishes));
        mesh.transpose()
    }

    fn push_mesh(
        &mut self,
        (name, extras): (&str, Value),
        parts: &[Part],
        materials: impl IntoIterator<Item = Finish>,
    ) -> io::Result<Mesh> {
        let mut primitives = Vec::new();
        for (part, finish) in parts.iter().zip(materials) {
            let material = self.material(finish)?;
            primitives.push(self.with_uvs(part, material)?);
        }
        let index = self.glb.push(
            "meshes",
            &MeshJson {
                name,
                extras,
                primitives,
            },
        )?;
        Ok(Mesh {
            index,
            cuboid: cuboid(parts),
        })
    }

    fn parts(&mut self, geometry: Geometry, drawing: &Drawing<'_>) -> io::Result<Rc<[Part]>> {
        if let Some(parts) = self.geometry.get(&geometry) {
            return Ok(parts.clone());
        }
        let primitives = self.primitives(drawing)?.into_iter();
        let parts = primitives.map(|primitive| self.part(primitive));
        let parts = parts.collect::<io::Result<Rc<[Part]>>>()?;
        self.geometry.insert(geometry, parts.clone());
        Ok(parts)
    }
}

fn block_name(carving: &Carving) -> String {
    let form = carving.form();
    let [width, height, depth] = form.size.map(|side| side as f32);
    match form.solid {
        Some(_) => "Solid".into(),
        None => format!("{:?} {width} x {height} x {depth}", form.shape),
    }
}
