//! A stand-in for the server: it edits a snapshot by diffs, and serves blobs.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::num::NonZeroU32;
use std::sync::Arc;

use glam::{DQuat, DVec3};
use jarvig_protocol::blob::{ImageEncoding, MeshData, TextureData};
use jarvig_protocol::block::BlockForm;
use jarvig_protocol::components::{
    BlockShape, Environment, Material, SphereReflectionProbe, TextureSlot, Transform,
};
use jarvig_protocol::snapshot::{
    FrameRecord, InstanceRecord, LightKind, MeshRecord, Removal, RenderLight, RenderMaterial,
    RenderProbe, RenderSceneSnapshot, SnapshotDiff, TextureRecord,
};
use jarvig_protocol::{
    AssetUuid, BlobHash, EntityUuid, Filter, FrameId, MaterialInstanceId, MeshId, RenderInstanceId,
    Sampler, SlotId, TextureBinding, builtin,
};
use jarvig_render::{BlobSource, BlobState};

#[derive(Default)]
pub struct Blobs {
    bytes: HashMap<BlobHash, Arc<[u8]>>,
    /// These stay pending.
    pub withheld: HashSet<BlobHash>,
    pub served: Cell<usize>,
}

impl BlobSource for Blobs {
    fn poll(&self, hash: BlobHash) -> BlobState {
        if self.withheld.contains(&hash) {
            return BlobState::Pending;
        }
        self.served.set(self.served.get() + 1);
        match self.bytes.get(&hash) {
            Some(bytes) => BlobState::Ready(bytes.clone()),
            None => BlobState::Failed("the server lacks it".into()),
        }
    }
}

pub struct World {
    pub snapshot: RenderSceneSnapshot,
    pub blobs: Blobs,
    slots: u32,
}

impl World {
    pub fn new() -> Self {
        Self {
            snapshot: RenderSceneSnapshot::new(1),
            blobs: Blobs::default(),
            slots: 0,
        }
    }

    pub fn id<T: SlotId>(&mut self) -> T {
        self.slots += 1;
        T::new(self.slots - 1, NonZeroU32::MIN)
    }

    pub fn edit(&mut self, fill: impl FnOnce(&mut SnapshotDiff)) {
        let mut diff = SnapshotDiff::default();
        fill(&mut diff);
        self.snapshot.apply(diff).unwrap();
    }

    pub fn remove(&mut self, removal: Removal) {
        self.edit(|diff| diff.removals.push(removal));
    }

    /// Replaces the snapshot by a baseline of the same content, which `amend` may change.
    pub fn rejoin(&mut self, epoch: u64, amend: impl FnOnce(&mut SnapshotDiff)) {
        let old = std::mem::replace(&mut self.snapshot, RenderSceneSnapshot::new(epoch));
        self.edit(|diff| {
            diff.frames = old.frames().cloned().collect();
            diff.instances = old.instances().map(|it| it.record.clone()).collect();
            diff.lights = old.lights().map(|it| it.0.clone()).collect();
            diff.probes = old.probes().map(|it| it.0.clone()).collect();
            diff.meshes = old.meshes().cloned().collect();
            diff.materials = old.materials().cloned().collect();
            diff.textures = old.textures().cloned().collect();
            diff.environment = old.environment().cloned();
            amend(diff);
        });
    }

    pub fn sky(&mut self, upper_color: [f64; 3], lower_color: [f64; 3], intensity: f64) {
        let sky = Environment {
            upper_color,
            lower_color,
            intensity,
            enabled: true,
        };
        self.edit(|diff| diff.environment = Some(sky));
    }

    pub fn frame(&mut self, parent: Option<FrameId>, local: Transform) -> FrameId {
        let id = self.id();
        self.edit(|diff| diff.frames.push(FrameRecord { id, parent, local }));
        id
    }

    /// Gives a frame a new pose, directly under the world.
    pub fn place(&mut self, id: FrameId, local: Transform) {
        let parent = None;
        self.edit(|diff| diff.frames.push(FrameRecord { id, parent, local }));
    }

    pub fn blob(&mut self, bytes: &[u8]) -> BlobHash {
        let hash = BlobHash::of(bytes);
        self.blobs.bytes.insert(hash, bytes.into());
        hash
    }

    pub fn material(&mut self, material: Material) -> MaterialInstanceId {
        let id = self.id();
        self.set_material(id, material);
        id
    }

    pub fn set_material(&mut self, id: MaterialInstanceId, material: Material) {
        let record = RenderMaterial {
            id,
            asset: AssetUuid::random(),
            name: "Paint".into(),
            material,
        };
        self.edit(|diff| diff.materials.push(record));
    }

    pub fn mesh(&mut self, blob: BlobHash, materials: Vec<MaterialInstanceId>) -> MeshId {
        let (id, asset, name) = (self.id(), AssetUuid::random(), "Shape".into());
        let record = MeshRecord {
            id,
            asset,
            name,
            folder: String::new(),
            blob,
            materials,
        };
        self.edit(|diff| diff.meshes.push(record));
        id
    }

    pub fn texture(&mut self, blob: BlobHash, magnify: Filter) -> TextureSlot {
        let (asset, name) = (AssetUuid::random(), "Pattern".into());
        let sampler = Sampler {
            magnify,
            ..Sampler::default()
        };
        let record = TextureRecord {
            asset,
            name,
            folder: String::new(),
            blob,
            sampler,
        };
        self.edit(|diff| diff.textures.push(record));
        Some(Box::new(TextureBinding::new(asset)))
    }

    /// A square texture of hard-edged texels, given row by row from the top.
    pub fn texels(&mut self, texels: &[[u8; 4]]) -> TextureSlot {
        let side = texels.len().isqrt() as u32;
        let blob = self.blob(&image(
            [side; 2],
            ImageEncoding::Rgba8,
            texels.as_flattened(),
        ));
        self.texture(blob, Filter::Nearest)
    }

    pub fn instance(&mut self, mesh: MeshId, frame: FrameId) -> InstanceRecord {
        let record = InstanceRecord {
            object: self.id(),
            entity: EntityUuid::random(),
            frame,
            mesh,
            overrides: Vec::new(),
            cast_shadows: true,
            block: None,
            chunk: None,
        };
        self.edit(|diff| diff.instances.push(record.clone()));
        record
    }

    /// An instance with a mesh and a material of its own.
    pub fn object(
        &mut self,
        mesh: &MeshData,
        surface: Material,
        pose: Transform,
    ) -> InstanceRecord {
        let (blob, material) = (self.blob(&mesh.encode()), self.material(surface));
        let mesh = self.mesh(blob, vec![material; mesh.primitives.len()]);
        let frame = self.frame(None, pose);
        self.instance(mesh, frame)
    }

    /// A block, as the server streams one.
    pub fn block(
        &mut self,
        shape: BlockShape,
        size: [f64; 3],
        surface: Material,
        pose: Transform,
    ) -> InstanceRecord {
        let mut record = self.object(&cube(), Material::default(), pose);
        record.overrides = vec![Some(self.material(surface))];
        record.block = Some(Box::new(BlockForm::new(shape, size)));
        self.edit(|diff| diff.instances.push(record.clone()));
        record
    }

    /// A closed room around the origin, 4 m wide and 3 m high, on ground that goes on outside it.
    pub fn room(&mut self, thickness: f64) {
        let (out, span) = (2.0 + thickness / 2.0, 4.0 + 2.0 * thickness);
        for (size, center) in [
            ([60.0, 1.0, 60.0], [0.0, -0.5, 0.0]),
            ([span, thickness, span], [0.0, 3.0 + thickness / 2.0, 0.0]),
            ([thickness, 3.0, span], [out, 1.5, 0.0]),
            ([thickness, 3.0, span], [-out, 1.5, 0.0]),
            ([4.0, 3.0, thickness], [0.0, 1.5, out]),
            ([4.0, 3.0, thickness], [0.0, 1.5, -out]),
        ] {
            self.block(BlockShape::Box, size, chalk(), Transform::at(center));
        }
    }

    pub fn repaint(&mut self, object: &InstanceRecord, surface: Material) {
        let id = self.snapshot.mesh(object.mesh).unwrap().materials[0];
        self.set_material(id, surface);
    }

    pub fn light(&mut self, kind: LightKind, intensity: f64, pose: Transform) -> RenderLight {
        let record = RenderLight {
            id: self.id(),
            entity: EntityUuid::random(),
            frame: self.frame(None, pose),
            kind,
            color: LIGHT_COLOR,
            intensity,
            cast_shadows: true,
        };
        self.edit(|diff| diff.lights.push(record.clone()));
        record
    }

    pub fn probe(&mut self, position: [f64; 3], radius: f64, priority: i64) -> RenderProbe {
        let record = RenderProbe {
            id: self.id(),
            entity: EntityUuid::random(),
            frame: self.frame(None, Transform::at(position)),
            settings: SphereReflectionProbe {
                radius,
                priority,
                resolution: 32,
                ..SphereReflectionProbe::default()
            },
            recaptures: 0,
        };
        self.set_probe(&record);
        record
    }

    pub fn set_probe(&mut self, record: &RenderProbe) {
        self.edit(|diff| diff.probes.push(record.clone()));
    }
}

pub const LIGHT_COLOR: [f64; 3] = [1.0, 0.9, 0.8];
pub const RED: [f64; 3] = [0.4, 0.0, 0.0];
pub const GREEN: [f64; 3] = [0.0, 0.4, 0.0];
pub const BLUE: [f64; 3] = [0.0, 0.0, 0.4];
pub const BLACK: [f64; 3] = [0.0; 3];

pub fn slot(record: &InstanceRecord) -> RenderInstanceId {
    RenderInstanceId(record.object.slot())
}

pub fn chalk() -> Material {
    lit([0.8; 3], 0.0, 1.0)
}

pub fn image([width, height]: [u32; 2], encoding: ImageEncoding, bytes: &[u8]) -> Vec<u8> {
    let texture = TextureData {
        width,
        height,
        encoding,
        bytes,
    };
    texture.encode()
}

/// One of the built-in meshes.
pub fn shape(uuid: AssetUuid) -> MeshData {
    let found = builtin::meshes().iter().find(|mesh| mesh.uuid == uuid);
    MeshData::decode(&found.unwrap().blob).unwrap()
}

pub fn plane() -> MeshData {
    shape(builtin::PLANE)
}

pub fn cube() -> MeshData {
    shape(builtin::CUBE)
}

pub fn unlit([r, g, b]: [f64; 3]) -> Material {
    Material {
        base_color: [r, g, b, 1.0],
        unlit: true,
        ..Material::default()
    }
}

pub fn lit([r, g, b]: [f64; 3], metallic: f64, roughness: f64) -> Material {
    Material {
        base_color: [r, g, b, 1.0],
        metallic,
        roughness,
        ..Material::default()
    }
}

pub fn sized(position: [f64; 3], size: f64) -> Transform {
    Transform {
        scale: [size; 3],
        ..Transform::at(position)
    }
}

/// The pose that turns the plane towards `normal`. Towards +Z, its texture is upright.
pub fn facing(normal: DVec3, position: [f64; 3], size: f64) -> Transform {
    Transform {
        rotation: DQuat::from_rotation_arc(DVec3::Y, normal.normalize()).to_array(),
        ..sized(position, size)
    }
}

/// The pose of a light that shines at `target`.
pub fn aimed(position: [f64; 3], target: [f64; 3]) -> Transform {
    let direction = (DVec3::from(target) - DVec3::from(position)).normalize();
    Transform {
        rotation: DQuat::from_rotation_arc(DVec3::NEG_Z, direction).to_array(),
        ..Transform::at(position)
    }
}
