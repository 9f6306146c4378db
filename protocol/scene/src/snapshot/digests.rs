//! The section that each record of a snapshot travels in, and its share of the replica hash.

use jarvig_schema::SlotId;
use jarvig_schema::components::BlockShape;
use jarvig_schema::layers::LayerInfo;

use super::records::{
    AssetRecord, ComponentRecord, FrameMove, FrameRecord, HiddenMeshRecord, InstanceRecord,
    MaterialRecord, MeshRecord, ObjectRecord, OverrideRecord, PrefabRecord, Removal, TerrainChange,
    TerrainRecord, TextureRecord, TypeRecord,
};
use crate::digest::{Section, Streamed, hash64, hash64_words, pose_words, uuid_words};

macro_rules! streamed {
    ($($record:ty: $section:ident $(, hashed by $digest:ident)?;)*) => {$(
        impl Streamed for $record {
            fn section(&self) -> Section {
                Section::$section
            }

            $(fn digest(&self) -> u64 {
                $digest(self)
            })?
        }
    )*};
}

streamed! {
    Removal: Removals;
    FrameRecord: Frames, hashed by of_frame;
    FrameMove: Moves;
    InstanceRecord: Instances, hashed by of_instance;
    HiddenMeshRecord: HiddenMeshes;
    ComponentRecord: Components;
    MeshRecord: Meshes;
    MaterialRecord: Materials;
    TextureRecord: Textures;
    TerrainRecord: Terrains, hashed by of_terrain;
    TerrainChange: TerrainChanges;
    TypeRecord: Types, hashed by of_type;
    PrefabRecord: Prefabs;
    LayerInfo: Layers;
    OverrideRecord: Overrides;
}

impl Streamed for AssetRecord {
    fn section(&self) -> Section {
        match self {
            Self::Mesh(mesh) => mesh.section(),
            Self::Material(material) => material.section(),
            Self::Texture(texture) => texture.section(),
            Self::Type(record) => record.section(),
            Self::Prefab(prefab) => prefab.section(),
            Self::Layer(layer) => layer.section(),
        }
    }

    fn digest(&self) -> u64 {
        match self {
            Self::Type(record) => record.digest(),
            other => hash64(other.section(), other),
        }
    }
}

impl Streamed for ObjectRecord {
    fn section(&self) -> Section {
        match self {
            Self::Instance(instance) => instance.section(),
            Self::HiddenMesh(mesh) => mesh.section(),
        }
    }

    #[inline]
    fn digest(&self) -> u64 {
        match self {
            Self::Instance(instance) => instance.digest(),
            Self::HiddenMesh(mesh) => mesh.digest(),
        }
    }
}

fn of_frame(FrameRecord { id, parent, local }: &FrameRecord) -> u64 {
    let ids = [id.to_bits(), parent.map_or(u64::MAX, SlotId::to_bits)];
    hash64_words(Section::Frames, pose_words(ids, local))
}

fn of_instance(instance: &InstanceRecord) -> u64 {
    let InstanceRecord {
        object,
        entity,
        frame,
        mesh,
        overrides,
        cast_shadows,
        block,
        chunk,
    } = instance;
    let rest = match overrides.is_empty() && instance.draws_its_mesh() {
        true => 0,
        false => {
            let block = block.as_ref().map(|form| {
                let solid = form.solid.as_ref().map(|shape| shape.version());
                (
                    hashed_shape(form.shape),
                    form.size,
                    form.is_cutter,
                    form.is_aligned,
                    &form.faces,
                    solid,
                )
            });
            hash64(Section::Instances, &(overrides, block, chunk))
        }
    };
    let ([a, b], shadows) = (uuid_words(Some(*entity)), u64::from(*cast_shadows));
    let (object, frame, mesh) = (object.to_bits(), frame.to_bits(), mesh.to_bits());
    let words = [object, a, b, frame, mesh, shadows, rest];
    hash64_words(Section::Instances, words)
}

/// A shape that is added later must count as a box, as it does for the clients that lack it.
fn hashed_shape(shape: BlockShape) -> u8 {
    match shape {
        BlockShape::Ramp => 1,
        BlockShape::Stairs => 2,
        BlockShape::Cylinder => 3,
        BlockShape::Arch => 4,
        BlockShape::Doorway => 5,
        BlockShape::Roof => 6,
        BlockShape::Sphere => 7,
        BlockShape::Cone => 8,
        BlockShape::SpiralStairs => 9,
        _ => 0,
    }
}

/// Only what a client of any version can read counts.
fn of_type(TypeRecord(info): &TypeRecord) -> u64 {
    let fields: Vec<_> = (info.fields.iter().map(|field| (field.id, &field.name))).collect();
    hash64(Section::Types, &(info.id, &info.name, fields))
}

fn of_terrain(terrain: &TerrainRecord) -> u64 {
    let TerrainRecord {
        entity,
        frame,
        ground,
    } = terrain;
    hash64(Section::Terrains, &(entity, frame, ground.digest()))
}
