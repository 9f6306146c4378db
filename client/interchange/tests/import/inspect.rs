//! Applies a model to a server's world, and measures what it would show.

use std::collections::{HashMap, HashSet};

use glam::{DAffine3, DVec3, Vec3};
use jarvig_interchange::Model;
use jarvig_protocol::blob::{BlobInfo, MeshData};
use jarvig_protocol::components::{Described, MeshRenderer, Transform, registry};
use jarvig_protocol::{AssetContent, BlobHash, Class, Command, ComponentData, limits, wire};
use jarvig_world::{BlobCatalog, EngineSession, Template};

/// What a model's entities add up to.
#[derive(Debug, Default)]
pub struct Totals {
    pub mesh_nodes: usize,
    pub triangles: usize,
    pub lights: usize,
    /// The least and greatest corner of the box around all triangles.
    pub bounds: Option<[DVec3; 2]>,
}

type Checked<T = ()> = Result<T, String>;

fn require(holds: bool, rule: &str) -> Checked {
    holds.then_some(()).ok_or_else(|| rule.to_owned())
}

/// The error is a server's refusal, or the first promise of the importer that the model breaks.
pub fn inspect(model: &Model) -> Checked<Totals> {
    apply(model)?;
    measure(model)
}

struct Uploads(HashMap<BlobHash, BlobInfo>);

impl BlobCatalog for Uploads {
    fn info(&self, hash: BlobHash) -> Option<BlobInfo> {
        self.0.get(&hash).copied()
    }
}

/// Uploads the blobs, makes the request, and then duplicates each entity that it made.
fn apply(model: &Model) -> Checked {
    let mut uploads = Uploads(HashMap::new());
    for (hash, bytes) in &model.blobs {
        require(BlobHash::of(bytes) == *hash, "a blob has its hash")?;
        let info = BlobInfo::validate(bytes).map_err(|error| error.to_string())?;
        require(uploads.0.insert(*hash, info).is_none(), "blobs differ")?;
    }
    let size = wire::encode(&model.commands).len();
    require(size <= limits::REQUEST_BYTES, "the request fits")?;

    let mut session = EngineSession::new([0; 32]);
    let step = session.create(Template::Empty).and_then(|_| {
        let step = session.execute_authoring(model.commands.clone(), &uploads)?;
        let created = step.outcome.created.into_iter();
        let copies = created.map(|target| Command::DuplicateEntity { target });
        session.execute_authoring(copies.collect::<Vec<_>>(), &uploads)
    });
    step.map_err(|refusal| refusal.to_string())?;
    session.world().audit()
}

fn measure(model: &Model) -> Checked<Totals> {
    let blobs: HashMap<_, _> = model.blobs.iter().map(|(h, bytes)| (h, bytes)).collect();
    let (mut used, mut meshes, mut frames) = (HashSet::new(), HashMap::new(), HashMap::new());
    let mut totals = Totals::default();
    for command in &model.commands {
        match command {
            Command::CreateAsset(asset) => match &asset.content {
                AssetContent::Mesh { blob, .. } => {
                    used.insert(blob);
                    meshes.insert(asset.uuid, read_mesh(blobs[blob])?);
                }
                AssetContent::Texture { blob, .. } => drop(used.insert(blob)),
                _ => {}
            },
            Command::CreateEntity {
                uuid,
                parent,
                components,
                ..
            } => {
                require(parent.is_some() != (model.root == *uuid), "one root")?;
                let pose = component::<Transform>(components).ok_or("an entity has a pose")?;
                let frame = *frames.get(parent).unwrap_or(&DAffine3::IDENTITY) * pose.to_affine();
                frames.insert(uuid, frame);
                totals.lights += components.iter().filter(|data| is_light(data)).count();
                if let Some(renderer) = component::<MeshRenderer>(components) {
                    totals.add_mesh(&meshes[&renderer.mesh], frame);
                }
            }
            other => return Err(format!("unexpected {other:?}")),
        }
    }
    require(used.len() == blobs.len(), "every blob is used")?;
    Ok(totals)
}

fn read_mesh(bytes: &[u8]) -> Checked<MeshData> {
    let mesh = MeshData::decode(bytes).map_err(|error| error.to_string())?;
    for primitive in &mesh.primitives {
        let tangents = primitive.tangents.iter().map(|&[x, y, z, _]| [x, y, z]);
        let mut vectors = tangents.chain(primitive.normals.iter().copied());
        let are_unit = vectors.all(|vector| Vec3::from(vector).is_normalized());
        require(are_unit, "normals and tangents are of unit length")?;
    }
    Ok(mesh)
}

fn is_light(data: &ComponentData) -> bool {
    registry().get(data.type_id).and_then(|info| info.class) == Some(Class::Light)
}

impl Totals {
    fn add_mesh(&mut self, mesh: &MeshData, frame: DAffine3) {
        self.mesh_nodes += 1;
        for primitive in &mesh.primitives {
            self.triangles += primitive.indices.len() / 3;
            for &index in &primitive.indices {
                let local = Vec3::from(primitive.positions[index as usize]);
                let point = frame.transform_point3(local.as_dvec3());
                let [least, greatest] = self.bounds.unwrap_or([point; 2]);
                self.bounds = Some([least.min(point), greatest.max(point)]);
            }
        }
    }
}

/// The component of type `T`, if it is among `components`.
pub fn component<T: Described>(components: &[ComponentData]) -> Option<T> {
    let data = components.iter().find(|data| data.type_id == T::TYPE)?;
    T::from_fields(&data.fields)
}
