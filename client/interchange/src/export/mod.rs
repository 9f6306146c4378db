//! A world as one GLB file.

mod asset_table;
mod cameras;
mod cuts;
mod extras;
mod glb;
mod layers;
mod lights;
mod materials;
mod meshes;
mod warnings;

use std::io;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::DQuat;
use jarvig_protocol::components::{
    BlockForm, Camera, Described, Environment, Extras, Layer, MeshRenderer, Terrain, Transform,
};
use jarvig_protocol::cut::Carving;
use jarvig_protocol::json::components_to_json;
use jarvig_protocol::{
    Asset, AssetUuid, BlobHash, Class, ComponentData, Content, EntityDetails, Sampler,
    TypeRegistry, builtin,
};
use serde_json::{Value, json};

use crate::file::{COMPONENTS_KEY, HIDDEN_MESH_KEY, UUID_KEY};
use crate::save::{CancelCheck, Fetch, folder_of, save};
use asset_table::AssetTable;
use glb::Glb;
pub use layers::{LeftOut, keep_layers};
use materials::Finish;
use meshes::{Geometry, Part};
pub use warnings::glb_warnings;

/// Writes every entity, and the assets that they show. `content` is in tree order.
pub fn write_glb(
    path: &Path,
    content: &Content,
    types: &TypeRegistry,
    fetch: Fetch<'_>,
    check_cancelled: CancelCheck<'_>,
) -> io::Result<()> {
    let builtins: Vec<_> = builtin::assets().collect();
    let mut exporter = Exporter {
        glb: Glb::new(folder_of(path))?,
        assets: (builtins.iter().chain(&content.assets))
            .map(|asset| (asset.uuid, asset))
            .collect(),
        types,
        fetch,
        check_cancelled,
        written: HashMap::default(),
        geometry: HashMap::default(),
        materials: HashMap::default(),
        asset_table: AssetTable::default(),
    };
    exporter.scene(&content.entities)?;
    exporter.credit_models(&content.assets);
    let assets = exporter.asset_table.rows(&exporter.assets);
    save(path, check_cancelled, |out| {
        exporter.glb.finish(assets, out)
    })
}

struct Exporter<'a> {
    glb: Glb,
    assets: HashMap<AssetUuid, &'a Asset>,
    types: &'a TypeRegistry,
    fetch: Fetch<'a>,
    check_cancelled: CancelCheck<'a>,
    written: HashMap<Key, usize>,
    geometry: HashMap<Geometry, Rc<[Part]>>,
    /// The index of each, and how many sets of texture coordinates it needs.
    materials: HashMap<Finish, (usize, usize)>,
    asset_table: AssetTable,
}

/// Something that is written once, however often it is used.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// With the materials that it is shown in.
    Mesh(AssetUuid, Vec<AssetUuid>),
    Block(Geometry, AssetUuid),
    /// An accessor of this many texture coordinates that are all zero.
    BlankUvs(usize),
    Texture(AssetUuid),
    Image(BlobHash),
    Sampler(Sampler),
}

impl<'a> Exporter<'a> {
    fn scene(&mut self, entities: &[EntityDetails]) -> io::Result<()> {
        let is_settings = |entity: &&EntityDetails| entity.component(Environment::TYPE).is_some();
        let (settings, entities): (Vec<_>, Vec<_>) = entities.iter().partition(is_settings);
        let mut children: HashMap<_, Vec<usize>> = HashMap::default();
        for (index, entity) in entities.iter().enumerate() {
            children.entry(entity.parent).or_default().push(index);
        }

        let layers = layers::layers_of(entities.iter().copied());

        // Each entity's node has its index, and the nodes for its further payloads follow them all.
        let (mut layout, mut further) = (cuts::Layout::of(&entities), Vec::new());
        let mut scene_extras = extras::Pooled::default();
        for (index, entity) in entities.iter().enumerate() {
            if index.is_multiple_of(1024) {
                (self.check_cancelled)()?;
            }
            let pose = entity.component(Transform::TYPE).map(Vec::as_slice);
            let pose = Transform::from_known_fields(pose.unwrap_or_default());
            let mut node = named(&entity.name);
            place(&mut node, &pose);
            node["extras"][UUID_KEY] = entity.uuid.to_string().into();
            let mut below = children.remove(&Some(entity.uuid)).unwrap_or_default();
            let mut kept = entity
                .components
                .iter()
                .find_map(read::<Extras>)
                .unwrap_or_default();
            // A node holds one mesh and one light.
            let (mut has_mesh, mut has_light) = (false, false);
            let is_payload = |data: &&ComponentData| {
                !matches!(data.type_id, Transform::TYPE | Extras::TYPE | Layer::TYPE)
            };
            for data in entity.components.iter().filter(is_payload) {
                let info = self.types.get(data.type_id);
                let is_taken = match info.and_then(|info| info.class) {
                    Some(Class::Mesh | Class::Block | Class::Terrain) => {
                        std::mem::replace(&mut has_mesh, true)
                    }
                    Some(Class::Light) => std::mem::replace(&mut has_light, true),
                    _ => false,
                };
                let node = match info.filter(|_| is_taken) {
                    Some(info) => {
                        below.push(entities.len() + further.len());
                        further.push_mut(named(&format!("{} {}", entity.name, info.name)))
                    }
                    None => &mut node,
                };
                self.payload(node, data, (&mut layout, index), &mut kept)?;
            }
            if layers[index] != jarvig_protocol::layers::DEFAULT {
                node["extras"][COMPONENTS_KEY]["layer"] = json!(self.asset(layers[index])?.name);
            }
            if let Some(instance) = entity.instance() {
                let (uuid, name) = (instance.prefab, &self.asset(instance.prefab)?.name);
                let prefab = json!({UUID_KEY: uuid.to_string(), "name": name});
                node["extras"][COMPONENTS_KEY]["prefab"] = prefab;
            }
            extras::add_kept(&mut node["extras"], &kept);
            scene_extras.add(std::mem::take(&mut kept.scene));
            self.glb.credit(kept);
            if !below.is_empty() {
                node["children"] = below.into();
            }
            self.glb.push("nodes", &node)?;
        }
        for node in further {
            self.glb.push("nodes", &node)?;
        }

        let mut scene = named("World");
        if let Some(roots) = children.remove(&None) {
            scene["nodes"] = roots.into();
        }
        if let Some(settings) = settings.first() {
            let (uuid, name) = (settings.uuid.to_string(), &settings.name);
            for data in &settings.components {
                self.asset_table.add(self.types, data);
            }
            let components = components_to_json(self.types, &settings.components);
            scene["extras"] = json!({"uuid": uuid, "name": name, COMPONENTS_KEY: components});
            extras::add_foreign(&mut scene["extras"], &scene_extras.text());
        }
        self.glb.push("scenes", &scene).map(drop)
    }

    /// A model's copyright also holds for a mesh of it that is placed by itself.
    fn credit_models(&mut self, assets: &[Asset]) {
        let meshes = self.written.keys().filter_map(|key| match key {
            Key::Mesh(mesh, _) => Some(*mesh),
            _ => None,
        });
        let meshes: HashSet<_> = meshes.collect();
        for asset in assets {
            let root = asset.as_prefab().and_then(|prefab| prefab.nodes.first());
            let kept = root.and_then(|root| root.components.iter().find_map(read::<Extras>));
            if let Some(kept) = kept
                && asset.needs().iter().any(|mesh| meshes.contains(mesh))
            {
                self.glb.credit(kept);
            }
        }
    }

    /// Puts a component on a node: in glTF's terms as far as they go, and the rest in `extras`.
    fn payload(
        &mut self,
        node: &mut Value,
        data: &ComponentData,
        (layout, index): (&mut cuts::Layout, usize),
        kept: &mut Extras,
    ) -> io::Result<()> {
        if let Some(renderer) = read::<MeshRenderer>(data) {
            match self.mesh(&renderer)? {
                Some(mesh) if renderer.visible => node["mesh"] = mesh.into(),
                Some(mesh) => node["extras"][COMPONENTS_KEY][HIDDEN_MESH_KEY] = mesh.into(),
                None => {}
            }
            if !renderer.cast_shadows {
                node["extras"][COMPONENTS_KEY]["MeshRenderer"] = json!({"cast_shadows": false});
            }
            return Ok(());
        }
        let mut data = data.clone();
        if let Some(terrain) = read::<Terrain>(&data) {
            if let Some(mesh) = self.terrain(&terrain)? {
                node["mesh"] = mesh.into();
            }
            data.fields
                .retain(|(field, _)| !Terrain::PLANES.contains(field));
        } else if let Some((form, material)) =
            BlockForm::of(&data).filter(|(form, _)| !form.is_cutter)
        {
            let carving = layout
                .take_carving(index, data.type_id)
                .unwrap_or_else(|| Carving::new(form, Vec::new()));
            if let Some(mesh) = self.block(&carving, material, layout.world(index))? {
                node["mesh"] = mesh.into();
            }
        } else if let Some(camera) = read::<Camera>(&data) {
            let mut camera = cameras::camera(&camera);
            extras::attach(&mut camera, &mut kept.camera);
            node["camera"] = self.glb.push("cameras", &camera)?.into();
        } else if let Some(mut light) = lights::light(&data) {
            if let Some(name) = node.get("name") {
                light["name"] = name.clone();
            }
            extras::attach(&mut light, &mut kept.light);
            self.glb.extensions.insert("KHR_lights_punctual");
            node["extensions"]["KHR_lights_punctual"]["light"] =
                self.glb.push(glb::LIGHTS, &light)?.into();
        }
        self.asset_table.add(self.types, &data);
        let is_custom = data.type_id.is_custom();
        if let Value::Object(components) = components_to_json(self.types, &[data]) {
            for (name, fields) in components {
                match is_custom {
                    true => extras::add_custom(&mut node["extras"], &name, fields),
                    false => node["extras"][COMPONENTS_KEY][name] = fields,
                }
            }
        }
        Ok(())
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
        builtin::blob(hash).map_or_else(|| (self.fetch)(hash), |bytes| Ok(bytes.into()))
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

fn place(node: &mut Value, pose: &Transform) {
    let still = Transform::default();
    if pose.position != still.position {
        node["translation"] = json!(pose.position);
    }
    if pose.rotation != still.rotation {
        let unit = DQuat::from_array(pose.rotation).normalize().to_array();
        node["rotation"] = json!(unit.map(|x| x.clamp(-1.0, 1.0)));
    }
    if pose.scale != still.scale {
        node["scale"] = json!(pose.scale);
    }
}

/// glTF's colours stop at 1, so what is beyond that moves into their strength.
fn within_one(color: [f64; 3], strength: f64) -> ([f64; 3], f64) {
    let excess = color.into_iter().fold(1.0, f64::max);
    (color.map(|x| x / excess), strength * excess)
}
