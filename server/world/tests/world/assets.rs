//! Adding meshes, materials and textures.

use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue, LimitExceeded, NotFound};
use jarvig_protocol::components::{Described, Material, MeshRenderer};
use jarvig_protocol::limits::NAME_BYTES;
use jarvig_protocol::{
    AssetContent, AssetUuid, BlobHash, EntityUuid, Sampler, TextureBinding, builtin,
};
use jarvig_world::Template;

use crate::commands::*;
use crate::fixture::{Fixture, assert_mentions};

/// A texture and a mesh of one primitive, which every fixture has stored.
pub fn stored_blobs() -> [BlobHash; 2] {
    let blobs = Template::Bootstrap.blobs();
    [0, 1].map(|index| BlobHash::of(&blobs[index]))
}

pub fn texture(blob: BlobHash) -> AssetContent {
    AssetContent::Texture {
        blob,
        sampler: Sampler::default(),
    }
}

pub fn material_with(texture: AssetUuid) -> AssetContent {
    let base_color_texture = Some(Box::new(TextureBinding::new(texture)));
    AssetContent::Material(
        Material {
            base_color_texture,
            ..Material::default()
        }
        .to_fields(),
    )
}

pub fn mesh(blob: BlobHash, materials: &[AssetUuid]) -> AssetContent {
    AssetContent::Mesh {
        blob,
        materials: materials.into(),
    }
}

#[test]
fn one_request_brings_a_texture_a_material_a_mesh_and_their_entity() {
    let mut world = Fixture::empty();
    let ([pixels, triangles], entity) = (stored_blobs(), EntityUuid::random());
    let [bark, wood, log] = [(); 3].map(|()| AssetUuid::random());
    world.run([
        create_asset(bark, "Bark", texture(pixels)),
        create_asset(wood, "Wood", material_with(bark)),
        create_asset(log, "Log", mesh(triangles, &[wood])),
        create(
            entity,
            "Log",
            None,
            &[MeshRenderer {
                mesh: log,
                ..MeshRenderer::default()
            }
            .to_data()],
        ),
    ]);
    for world in [world.replayed(), world.restored(), world] {
        let (instance, scene) = (
            world.replica.instance(entity).unwrap(),
            &world.replica.scene,
        );
        assert_eq!(scene.mesh(instance.mesh).unwrap().blob, triangles);
        let material = scene
            .material(scene.materials_of(&instance).next().unwrap())
            .unwrap();
        let binding = material.material.base_color_texture.as_ref().unwrap();
        assert_eq!(scene.texture(binding.texture).unwrap().blob, pixels);
    }
}

#[test]
fn an_asset_may_name_only_what_is_there_and_of_the_right_kind() {
    let mut world = Fixture::empty();
    let [pixels, triangles] = stored_blobs();
    let rough = Material {
        roughness: 1.5,
        ..Material::default()
    }
    .to_fields();
    for (kind, content, cause) in [
        (
            NotFound,
            texture(BlobHash::of(b"absent")),
            "not been uploaded",
        ),
        (
            NotFound,
            material_with(AssetUuid::random()),
            "does not exist",
        ),
        (
            NotFound,
            mesh(triangles, &[AssetUuid::random()]),
            "does not exist",
        ),
        (InvalidValue, texture(triangles), "not a texture"),
        (
            InvalidValue,
            mesh(pixels, &[builtin::MATERIAL]),
            "is a texture",
        ),
        (
            InvalidValue,
            mesh(triangles, &[builtin::MATERIAL; 2]),
            "for 2 materials",
        ),
        (
            InvalidValue,
            mesh(triangles, &[builtin::CUBE]),
            "not a material",
        ),
        (
            InvalidValue,
            AssetContent::Material(rough),
            "Material.roughness",
        ),
    ] {
        let message = world.refuse(kind, [create_asset(AssetUuid::random(), "Faulty", content)]);
        assert_mentions(&message, &["Faulty", cause]);
    }
}

#[test]
fn an_assets_uuid_is_taken_once_and_a_refusal_gives_it_back() {
    let mut world = Fixture::empty();
    let plain = |uuid| create_asset(uuid, "Plain", AssetContent::Material(Vec::new()));
    let uuid = AssetUuid::random();
    world.refuse(InvalidOperation, [plain(builtin::CUBE)]);
    world.refuse(InvalidOperation, [plain(uuid), plain(uuid)]);
    world.run([plain(uuid)]);
    world.refuse(InvalidOperation, [plain(uuid)]);
}

#[test]
fn an_assets_name_may_have_1024_bytes_and_no_more() {
    let mut world = Fixture::empty();
    let named = |bytes| {
        [create_asset(
            AssetUuid::random(),
            &"x".repeat(bytes),
            AssetContent::Material(Vec::new()),
        )]
    };
    world.run(named(NAME_BYTES));
    world.refuse(LimitExceeded, named(NAME_BYTES + 1));
}
