//! What a new world holds.

use glam::DVec3;
use jarvig_protocol::blob::{BlobInfo, MeshData, TextureData};
use jarvig_protocol::components::{Environment, Material};
use jarvig_protocol::snapshot::LightKind;
use jarvig_protocol::{BlobHash, Class};
use jarvig_world::{EngineSession, Template};

use crate::fixture::Fixture;

fn blob(world: &Fixture, hash: BlobHash) -> &[u8] {
    let bytes = world
        .blobs
        .iter()
        .find(|bytes| BlobHash::of(bytes) == hash)
        .unwrap();
    BlobInfo::validate(bytes).unwrap();
    bytes
}

fn triangle(world: &Fixture, name: &str) -> (Vec<[f32; 3]>, Material) {
    let (instance, scene) = (
        world.replica.instance(world.named(name)).unwrap(),
        &world.replica.scene,
    );
    let mut mesh = MeshData::decode(blob(world, scene.mesh(instance.mesh).unwrap().blob)).unwrap();
    let material = scene
        .material(scene.materials_of(&instance).next().unwrap())
        .unwrap();
    (
        mesh.primitives.remove(0).positions,
        material.material.clone(),
    )
}

#[test]
fn a_new_world_has_seven_entities_in_order_under_world() {
    let world = Fixture::bootstrap();
    let describe = |entity| {
        let row = &world.replica.rows[&entity];
        (
            &*row.name,
            row.class.unwrap(),
            world.replica.pose(entity).translation.to_array(),
        )
    };
    assert_eq!(world.world().entity_count(), 7);
    assert_eq!(
        world
            .children(None)
            .into_iter()
            .map(describe)
            .collect::<Vec<_>>(),
        [
            ("Near Triangle", Class::Mesh, [0.0, 0.0, -2.0]),
            ("Far Triangle", Class::Mesh, [0.0, 0.0, -5.0]),
            ("Directional Light", Class::Light, [0.0; 3]),
            ("Blue Point Light", Class::Light, [1.25, 0.7, -0.8]),
            ("Warm Spot Light", Class::Light, [0.15, 1.35, -3.1]),
            ("Reflection Probe", Class::Probe, [0.0, 0.2, -3.5]),
            ("World Settings", Class::World, [0.0; 3]),
        ]
    );
}

#[test]
fn the_near_triangle_is_a_red_and_yellow_checker() {
    let world = Fixture::bootstrap();
    let (corners, material) = triangle(&world, "Near Triangle");
    assert_eq!(
        corners,
        [[-0.6, -0.5, 0.0], [0.6, -0.5, 0.0], [0.0, 0.6, 0.0]]
    );
    assert_eq!(
        (material.two_sided, material.metallic, material.roughness),
        (true, 0.0, 0.85)
    );

    let texture = world
        .replica
        .scene
        .texture(material.base_color_texture.unwrap().texture)
        .unwrap();
    let image = TextureData::decode(blob(&world, texture.blob)).unwrap();
    let (texels, below) = (image.bytes.as_chunks::<4>().0, image.width as usize);
    let bright = |index: usize| [0, 1, 2].map(|channel| texels[index][channel] > 127);
    let (red, yellow) = ([true, false, false], [true, true, false]);
    assert_eq!(
        [0, 1, below, below + 1].map(bright),
        [red, yellow, yellow, red]
    );
}

#[test]
fn the_far_triangle_is_glowing_gold() {
    let (corners, material) = triangle(&Fixture::bootstrap(), "Far Triangle");
    assert_eq!(
        corners,
        [[-2.4, -1.8, 0.0], [2.4, -1.8, 0.0], [0.0, 2.2, 0.0]]
    );
    let gold = Material {
        base_color: [0.95, 0.72, 0.15, 1.0],
        metallic: 1.0,
        roughness: 0.2,
        emissive: [0.35, 0.12, 0.02],
        two_sided: true,
        ..Material::default()
    };
    assert_eq!(material, gold);
}

#[test]
fn a_new_world_has_a_light_of_each_kind_a_probe_and_a_sky() {
    let world = Fixture::bootstrap();
    let spot = LightKind::Spot {
        range: 0.0,
        inner_cone: 0.20,
        outer_cone: 0.75,
    };
    let to_far_triangle = DVec3::new(-0.15, 0.2 - 1.35, -5.0 + 3.1).normalize();
    for (name, values, direction) in [
        (
            "Directional Light",
            (LightKind::Directional, [1.0, 0.96, 0.90], 0.35),
            DVec3::NEG_Z,
        ),
        (
            "Blue Point Light",
            (LightKind::Point { range: 0.0 }, [0.30, 0.48, 1.0], 14.0),
            DVec3::NEG_Z,
        ),
        (
            "Warm Spot Light",
            (spot, [1.0, 0.40, 0.12], 22.0),
            to_far_triangle,
        ),
    ] {
        let light = world.replica.light(world.named(name)).unwrap();
        assert_eq!((light.kind, light.color, light.intensity), values);
        let forward = world
            .replica
            .pose(light.entity)
            .transform_vector3(DVec3::NEG_Z);
        assert!(forward.abs_diff_eq(direction, 1e-12), "{name}: {forward}");
    }

    let probe = world
        .replica
        .probe(world.named("Reflection Probe"))
        .unwrap()
        .settings;
    assert_eq!(
        (probe.radius, probe.priority, probe.intensity),
        (8.0, 0, 1.0)
    );
    let sky = Environment {
        upper_color: [0.55, 0.68, 0.86],
        lower_color: [0.22, 0.16, 0.11],
        intensity: 0.20,
        enabled: true,
    };
    assert_eq!(world.replica.scene.environment(), Some(&sky));
}

#[test]
fn new_worlds_share_no_entity_uuid() {
    let [first, second] = [1, 2].map(|seed| {
        let step = EngineSession::new([seed; 32])
            .create(Template::Bootstrap)
            .unwrap();
        step.outcome.created
    });
    assert_eq!(first.len(), 7);
    assert!(first.iter().all(|uuid| !second.contains(uuid)));
}
