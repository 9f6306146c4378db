//! The scene that shows one asset: a mesh or a prefab as it is, a material on a ball, a texture on a square.

use std::num::NonZeroU32;
use std::sync::Arc;

use foldhash::HashMap;
use glam::{DQuat, DVec3, Vec3};
use jarvig_protocol::blob::MeshData;
use jarvig_protocol::components::{Described, Environment, Material, Transform};
use jarvig_protocol::digest::Streamed;
use jarvig_protocol::hash::hash64;
use jarvig_protocol::snapshot::{
    FrameRecord, InstanceRecord, LightKind, MeshRecord, RenderLight, RenderMaterial,
    RenderSceneSnapshot, SnapshotDiff,
};
use jarvig_protocol::{
    Aabb, AssetUuid, BlobHash, EntityUuid, FrameId, SlotId, TextureBinding, builtin,
};
use jarvig_render::{BlobSource, BlobState, Camera, Projection};

use crate::prefabs::{Piece, PrefabShape};
use crate::scene::{find_material, find_mesh};

pub struct ThumbnailScene {
    shape: Arc<PrefabShape>,
    /// The meshes, materials and textures that it needs.
    records: SnapshotDiff,
    blobs: HashMap<BlobHash, BlobState>,
    is_flat: bool,
}

fn id<T: SlotId>(slot: usize) -> T {
    T::new(slot as u32, NonZeroU32::MIN)
}

impl ThumbnailScene {
    /// For a mesh, a material or a texture.
    pub fn of(asset: AssetUuid, world: &RenderSceneSnapshot) -> Option<Self> {
        let on = |mesh, material: Option<Material>| {
            let mut shape = PrefabShape::default();
            shape.meshes.insert(mesh);
            shape.pieces.push(Piece::of_mesh(mesh));
            Self::new(Arc::new(shape), material, world)
        };
        if find_mesh(world, asset).is_some() {
            return on(asset, None);
        } else if let Some(record) = find_material(world, asset) {
            return on(builtin::SPHERE, Some(record.material.clone()));
        }
        let binding = TextureBinding::new(world.texture(asset)?.asset);
        let material = Material {
            base_color_texture: Some(Box::new(binding)),
            unlit: true,
            ..Material::default()
        };
        let scene = on(builtin::PLANE, Some(material))?;
        Some(Self {
            is_flat: true,
            ..scene
        })
    }

    pub fn of_shape(shape: Arc<PrefabShape>, world: &RenderSceneSnapshot) -> Option<Self> {
        Self::new(shape, None, world)
    }

    /// With a `coat`, that takes the place of every material.
    fn new(
        shape: Arc<PrefabShape>,
        coat: Option<Material>,
        world: &RenderSceneSnapshot,
    ) -> Option<Self> {
        let (mut records, mut ids) = (SnapshotDiff::default(), HashMap::default());
        let mut add_material = |record: &RenderMaterial| {
            *ids.entry(record.id).or_insert_with(|| {
                let id = id(records.materials.len());
                records.materials.push(RenderMaterial {
                    id,
                    asset: record.asset,
                    name: String::new(),
                    material: coat.as_ref().unwrap_or(&record.material).clone(),
                });
                id
            })
        };
        for mesh in world
            .meshes()
            .filter(|mesh| shape.meshes.contains(&mesh.asset))
        {
            let own = (mesh.materials.iter()).map(|own| Some(add_material(world.material(*own)?)));
            records.meshes.push(MeshRecord {
                id: id(records.meshes.len()),
                asset: mesh.asset,
                name: String::new(),
                folder: String::new(),
                blob: mesh.blob,
                materials: own.collect::<Option<_>>()?,
            });
        }
        for record in world
            .materials()
            .filter(|record| shape.materials.contains(&record.asset))
        {
            add_material(record);
        }
        if records.meshes.is_empty() {
            return None;
        }
        let fields = records
            .materials
            .iter()
            .flat_map(|record| record.material.to_fields());
        let named = fields.flat_map(|(_, value)| value.assets());
        records.textures = named
            .filter_map(|uuid| world.texture(uuid))
            .cloned()
            .collect();
        let meshes = records.meshes.iter().map(|mesh| mesh.blob);
        let blobs = records
            .textures
            .iter()
            .map(|texture| texture.blob)
            .chain(meshes);
        Some(Self {
            blobs: blobs.map(|hash| (hash, BlobState::Pending)).collect(),
            is_flat: false,
            shape,
            records,
        })
    }

    /// Differs when the picture would.
    pub fn digest(&self) -> u64 {
        let materials = self.records.materials.iter();
        (self.records.meshes.iter().map(Streamed::digest))
            .chain(materials.map(|record| hash64(0, &(record.id, &record.material))))
            .chain(self.records.textures.iter().map(Streamed::digest))
            .fold(self.shape.version, u64::wrapping_add)
    }

    /// Takes the blobs that have come, and says whether that is all of them.
    pub fn gather(&mut self, source: &dyn BlobSource) -> bool {
        let is_pending = |state: &BlobState| matches!(state, BlobState::Pending);
        for (hash, state) in self.blobs.iter_mut().filter(|(_, state)| is_pending(state)) {
            *state = source.poll(*hash);
        }
        !self.blobs.values().any(is_pending)
    }

    /// What to draw, and from where, unless all meshes are broken.
    pub fn take_snapshot(&mut self) -> Option<(RenderSceneSnapshot, Camera)> {
        let camera = self.camera()?;
        let mut records = std::mem::take(&mut self.records);
        add_pieces(&mut records, &self.shape.pieces);
        furnish(&mut records);
        let mut snapshot = RenderSceneSnapshot::new(0);
        snapshot.apply(records).ok()?;
        Some((snapshot, camera))
    }

    /// The points of a mesh that the picture must hold. Of many pieces, their boxes are enough.
    fn extremes(&self, mesh: &MeshRecord) -> Option<(AssetUuid, Vec<DVec3>)> {
        let BlobState::Ready(bytes) = self.poll(mesh.blob) else {
            return None;
        };
        let parts = MeshData::decode(&bytes).ok()?.primitives.into_iter();
        let points =
            (parts.flat_map(|part| part.positions)).map(|point| Vec3::from(point).as_dvec3());
        let points = match self.shape.pieces.len() {
            1 => points.collect(),
            _ => Aabb::around(points)?.corners().to_vec(),
        };
        Some((mesh.asset, points))
    }

    /// It looks from above the front right corner, and holds all of the pieces.
    fn camera(&self) -> Option<Camera> {
        let meshes = self.records.meshes.iter();
        let extremes: HashMap<_, _> = meshes.filter_map(|mesh| self.extremes(mesh)).collect();
        let (from, margin) = match self.is_flat {
            true => (DVec3::Y, 1.0),
            false => (DVec3::new(0.6, 0.5, 1.0), 1.2),
        };
        let mut camera = Camera::looking_at(from, DVec3::ZERO);
        let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        for piece in &self.shape.pieces {
            let placement = piece.placement();
            for point in extremes.get(&piece.mesh).into_iter().flatten() {
                let seen = camera.orientation.inverse() * placement.transform_point3(*point);
                (low, high) = (low.min(seen), high.max(seen));
            }
        }
        let height = (high - low).truncate().max_element() * margin;
        camera.position = camera.orientation * (low + high) / 2.0;
        camera.projection = Projection::Orthographic { height };
        // The tone curve lifts mid-tones, and a texture should look as it does in a paint program.
        camera.exposure = if self.is_flat { -0.5 } else { 0.0 };
        (height > 0.0).then_some(camera)
    }
}

fn add_frame(records: &mut SnapshotDiff, local: Transform) -> FrameId {
    let (id, parent) = (id(records.frames.len()), None);
    records.frames.push(FrameRecord { id, parent, local });
    id
}

fn add_pieces(records: &mut SnapshotDiff, pieces: &[Piece]) {
    let meshes: HashMap<_, _> = records
        .meshes
        .iter()
        .map(|mesh| (mesh.asset, mesh.id))
        .collect();
    let materials = records
        .materials
        .iter()
        .map(|record| (record.asset, record.id));
    let materials: HashMap<_, _> = materials.collect();
    let pieces = pieces
        .iter()
        .filter_map(|piece| Some((piece, *meshes.get(&piece.mesh)?)));
    for (slot, (piece, mesh)) in pieces.enumerate() {
        let (scale, rotation, position) = piece.frame.to_scale_rotation_translation();
        let local = Transform {
            position: position.into(),
            rotation: rotation.normalize().to_array(),
            scale: scale.into(),
        };
        let frame = add_frame(records, local);
        let overrides = (piece.materials.iter()).map(|own| materials.get(own.as_ref()?).copied());
        records.instances.push(InstanceRecord {
            object: id(slot),
            entity: EntityUuid::random(),
            frame,
            mesh,
            overrides: overrides.collect(),
            cast_shadows: false,
            block: piece.block.clone().map(Box::new),
            chunk: None,
        });
    }
}

/// Adds a sun, and a sky that is dark enough for a dark panel.
fn furnish(records: &mut SnapshotDiff) {
    let aim = DQuat::from_rotation_arc(DVec3::Z, DVec3::new(0.1, 1.0, 0.8).normalize());
    let local = Transform {
        rotation: aim.to_array(),
        ..Transform::default()
    };
    let frame = add_frame(records, local);
    records.lights.push(RenderLight {
        id: id(0),
        entity: EntityUuid::random(),
        frame,
        kind: LightKind::Directional,
        color: [1.0; 3],
        intensity: 2.0,
        cast_shadows: false,
    });
    // The camera looks down, so the backdrop is nearly the lower colour.
    records.environment = Some(Environment {
        upper_color: [0.11, 0.115, 0.13],
        lower_color: [0.0; 3],
        intensity: 1.0,
        enabled: true,
    });
}

impl BlobSource for ThumbnailScene {
    fn poll(&self, hash: BlobHash) -> BlobState {
        let lacking = || BlobState::Failed("it is not part of the thumbnail".into());
        self.blobs.get(&hash).cloned().unwrap_or_else(lacking)
    }
}
