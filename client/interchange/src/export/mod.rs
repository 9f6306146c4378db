//! A world as one GLB file.

mod artists_hulls;
mod batches;
mod cameras;
mod collision;
mod convex;
mod extras;
mod glb;
mod layout;
mod lights;
mod materials;
mod meshes;
mod nodes;
mod physics;
mod primitives;
mod scope;
mod tables;
mod unreal;
mod warnings;

use std::io;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Described, Extras};
use jarvig_protocol::{
    Asset, AssetUuid, BlobHash, ComponentData, Content, Sampler, TypeRegistry, builtin,
};
use serde_json::{Value, json};

use crate::file::UUID_KEY;
use crate::report::Warnings;
use crate::save::{CancelCheck, Fetch, folder_of, save};
use glb::Glb;
pub use glb::is_our_glb;
use materials::Finish;
use meshes::{Geometry, Mesh};
use primitives::Part;
pub use scope::{LeftOut, Scope};
use tables::Tables;
pub use warnings::glb_warnings;

/// How a GLB says what is solid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CollisionFormat {
    /// `OMI_physics_body` and `OMI_physics_shape`.
    #[default]
    Omi,
    /// Convex meshes whose names start with `UCX_`, as Unreal reads them.
    Ucx,
    /// It says nothing beyond each Collider's fields.
    None,
}

/// How a world is written as a GLB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GlbOptions {
    /// How it says what is solid.
    pub collision: CollisionFormat,
    /// Whether what carries no game data is joined, by material.
    pub merges_static: bool,
}

/// Writes every entity, and the assets that they show. `content` is in tree order, and `fetch` has
/// the built-in blobs too. Gives warnings of what the file lacks.
pub fn write_glb(
    path: &Path,
    (content, types): (&Content, &TypeRegistry),
    options: GlbOptions,
    fetch: Fetch<'_>,
    check_cancelled: CancelCheck<'_>,
) -> io::Result<Vec<String>> {
    let builtins: Vec<_> = builtin::assets().collect();
    let mut exporter = Exporter {
        glb: Glb::new(folder_of(path))?,
        assets: (builtins.iter().chain(&content.assets))
            .map(|asset| (asset.uuid, asset))
            .collect(),
        types,
        options,
        fetch,
        check_cancelled,
        written: HashMap::default(),
        geometry: HashMap::default(),
        meshes: HashMap::default(),
        materials: HashMap::default(),
        shown_meshes: HashSet::default(),
        tables: Tables::default(),
        names: unreal::Names::default(),
        warnings: Warnings::default(),
    };
    exporter.scene(&content.entities)?;
    exporter.credit_models(&content.assets);
    let tables = exporter.tables.to_json(&exporter.assets, types);
    save(path, check_cancelled, |out| {
        exporter.glb.finish(tables, out)
    })?;
    Ok(exporter.warnings.into_lines())
}

struct Exporter<'a> {
    glb: Glb,
    assets: HashMap<AssetUuid, &'a Asset>,
    types: &'a TypeRegistry,
    options: GlbOptions,
    fetch: Fetch<'a>,
    check_cancelled: CancelCheck<'a>,
    written: HashMap<Key, usize>,
    geometry: HashMap<Geometry, Rc<[Part]>>,
    meshes: HashMap<meshes::MeshKey, Option<Mesh>>,
    /// The index of each, and how many sets of texture coordinates it needs.
    materials: HashMap<Finish, (usize, usize)>,
    /// The mesh assets that are in the file, in any form.
    shown_meshes: HashSet<AssetUuid>,
    tables: Tables,
    names: unreal::Names,
    warnings: Warnings,
}

/// Something that is written once, however often it is used.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// An accessor of this many texture coordinates that are all zero.
    BlankUvs(usize),
    Texture(AssetUuid),
    Image(BlobHash),
    Sampler(Sampler),
    /// A physics shape, by a hash of what it is.
    Shape(u128),
    /// The mesh that stands for an invisible collider in Unreal, by a hash of that.
    Proxy(u128),
    ClearMaterial,
}

impl<'a> Exporter<'a> {
    /// A model's copyright also holds for a mesh of it that is placed by itself.
    fn credit_models(&mut self, assets: &[Asset]) {
        for asset in assets {
            let root = asset.as_prefab().and_then(|prefab| prefab.nodes.first());
            let kept = root.and_then(|root| root.components.iter().find_map(read::<Extras>));
            if let Some(kept) = kept
                && (asset.needs().iter()).any(|mesh| self.shown_meshes.contains(mesh))
            {
                self.glb.credit(kept);
            }
        }
    }

    /// The index that `write` gave when `key` was first asked for.
    fn once(
        &mut self,
        key: Key,
        write: impl FnOnce(&mut Self) -> io::Result<usize>,
    ) -> io::Result<usize> {
        if let Some(&index) = self.written.get(&key) {
            return Ok(index);
        }
        let index = write(self)?;
        self.written.insert(key, index);
        Ok(index)
    }

    fn asset(&self, uuid: AssetUuid) -> io::Result<&'a Asset> {
        let absent = || io::Error::other(format!("asset {uuid} is not in the world"));
        self.assets.get(&uuid).copied().ok_or_else(absent)
    }

    fn blob(&mut self, hash: BlobHash) -> io::Result<Arc<[u8]>> {
        (self.fetch)(hash)
    }
}

fn read<T: Described>(data: &ComponentData) -> Option<T> {
    (data.type_id == T::TYPE).then(|| T::from_known_fields(&data.fields))
}

fn named(name: &str) -> Value {
    match name {
        "" => json!({}),
        name => json!({"name": name}),
    }
}

/// The start of an asset's object.
fn titled(asset: &Asset) -> Value {
    let mut object = named(&asset.name);
    object["extras"][UUID_KEY] = asset.uuid.to_string().into();
    object
}

fn unusable(asset: &Asset, cause: impl std::fmt::Display) -> io::Error {
    let (kind, name) = (asset.content.kind(), crate::report::quoted(&asset.name));
    io::Error::other(format!("{kind} {name} ({}): {cause}", asset.uuid))
}

/// glTF's colours stop at 1, so what is beyond that moves into their strength.
fn within_one(color: [f64; 3], strength: f64) -> ([f64; 3], f64) {
    let excess = color.into_iter().fold(1.0, f64::max);
    (color.map(|x| x / excess), strength * excess)
}
