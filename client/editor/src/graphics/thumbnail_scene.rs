//! The scene that shows one asset: a mesh as it is, a material on a ball, a texture on a square.

use std::num::NonZeroU32;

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
use jarvig_protocol::{AssetUuid, BlobHash, EntityUuid, SlotId, TextureBinding, builtin};
use jarvig_render::{BlobSource, BlobState, Camera, Projection};

use crate::scene::{find_material, find_mesh};

pub struct ThumbnailScene {
    /// One mesh, and the materials and textures that it needs.
    records: SnapshotDiff,
    blobs: HashMap<BlobHash, BlobState>,
    is_flat: bool,
}

fn id<T: SlotId>(slot: usize) -> T {
    T::new(slot as u32, NonZeroU32::MIN)
}

impl ThumbnailScene {
    pub fn of(asset: AssetUuid, world: &RenderSceneSnapshot) -> Option<Self> {
        let mesh = |asset| find_mesh(world, asset);
        let (mesh, materials) = if let Some(mesh) = mesh(asset) {
            let own = (mesh.materials.iter()).map(|id| Some(world.material(*id)?.material.clone()));
            (mesh, own.collect::<Option<_>>()?)
        } else if let Some(record) = find_material(world, asset) {
            (mesh(builtin::SPHERE)?, vec![record.material.clone()])
        } else {
            let binding = TextureBinding::new(world.texture(asset)?.asset);
            let material = Material {
                base_color_texture: Some(Box::new(binding)),
                unlit: true,
                ..Material::default()
            };
            (mesh(builtin::PLANE)?, vec![material])
        };
        let mut records = SnapshotDiff::default();
        records.meshes.push(MeshRecord {
            id: id(0),
            asset,
            name: String::new(),
            blob: mesh.blob,
            materials: (0..materials.len()).map(id).collect(),
        });
        for (slot, material) in materials.into_iter().enumerate() {
            let named = (material.to_fields().into_iter()).flat_map(|(_, value)| value.assets());
            (records.textures).extend(named.filter_map(|uuid| world.texture(uuid)).cloned());
            let (id, name) = (id(slot), String::new());
            records.materials.push(RenderMaterial {
                id,
                asset,
                name,
                material,
            });
        }
        let blobs = records
            .textures
            .iter()
            .map(|texture| texture.blob)
            .chain([mesh.blob]);
        Some(Self {
            blobs: blobs.map(|hash| (hash, BlobState::Pending)).collect(),
            is_flat: world.texture(asset).is_some(),
            records,
        })
    }

    /// Differs when the picture would.
    pub fn digest(&self) -> u64 {
        let materials = self.records.materials.iter();
        (self.records.meshes.iter().map(Streamed::digest))
            .chain(materials.map(|record| hash64(0, &(record.id, &record.material))))
            .chain(self.records.textures.iter().map(Streamed::digest))
            .fold(0, u64::wrapping_add)
    }

    /// Takes the blobs that have come, and says whether that is all of them.
    pub fn gather(&mut self, source: &dyn BlobSource) -> bool {
        let is_pending = |state: &BlobState| matches!(state, BlobState::Pending);
        for (hash, state) in self.blobs.iter_mut().filter(|(_, state)| is_pending(state)) {
            *state = source.poll(*hash);
        }
        !self.blobs.values().any(is_pending)
    }

    /// What to draw, and from where, unless the mesh is broken.
    pub fn take_snapshot(&mut self) -> Option<(RenderSceneSnapshot, Camera)> {
        let camera = self.camera()?;
        let mut records = std::mem::take(&mut self.records);
        furnish(&mut records);
        let mut snapshot = RenderSceneSnapshot::new(0);
        snapshot.apply(records).ok()?;
        Some((snapshot, camera))
    }

    /// It looks at the mesh from above its front right corner, and holds all of it.
    fn camera(&self) -> Option<Camera> {
        let BlobState::Ready(bytes) = self.poll(self.records.meshes.first()?.blob) else {
            return None;
        };
        let (from, margin) = match self.is_flat {
            true => (DVec3::Y, 1.0),
            false => (DVec3::new(0.6, 0.5, 1.0), 1.2),
        };
        let mut camera = Camera::looking_at(from, DVec3::ZERO);
        let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        for part in MeshData::decode(&bytes).ok()?.primitives {
            for position in part.positions {
                let seen = camera.orientation.inverse() * Vec3::from(position).as_dvec3();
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

/// Adds the instance, a sun and a sky that is dark enough for a dark panel.
fn furnish(records: &mut SnapshotDiff) {
    let aim = DQuat::from_rotation_arc(DVec3::Z, DVec3::new(0.1, 1.0, 0.8).normalize());
    for (slot, rotation) in [DQuat::IDENTITY, aim].into_iter().enumerate() {
        let local = Transform {
            rotation: rotation.to_array(),
            ..Transform::default()
        };
        records.frames.push(FrameRecord {
            id: id(slot),
            parent: None,
            local,
        });
    }
    records.instances.push(InstanceRecord {
        object: id(0),
        entity: EntityUuid::random(),
        frame: id(0),
        mesh: id(0),
        overrides: Vec::new(),
        cast_shadows: false,
        block: None,
        chunk: None,
    });
    records.lights.push(RenderLight {
        id: id(0),
        entity: EntityUuid::random(),
        frame: id(1),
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
