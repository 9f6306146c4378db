//! Components, and the type registry that describes them.

use std::f64::consts::FRAC_PI_2;

use glam::Vec3;
use jarvig_protocol::ErrorKind::{InvalidValue, Unsupported};
use jarvig_protocol::blob::MeshData;
use jarvig_protocol::components::{
    Described, DirectionalLight, Environment, Layer, MeshRenderer, PointLight,
    SphereReflectionProbe, SpotLight, Terrain, Transform, registry,
};
use jarvig_protocol::json::request_from_json;
use jarvig_protocol::layers::LayerInfo;
use jarvig_protocol::terrain::Heights;
use jarvig_protocol::{
    AssetUuid, Command, ComponentData, EntityUuid, FieldKind, PropertyValue, builtin,
};
use serde_json::json;

use crate::commands::*;
use crate::fixture::{Fixture, assert_mentions};

/// A value that suits a field and is not its default.
fn another(kind: &FieldKind) -> PropertyValue {
    match kind {
        FieldKind::Bool => false.into(),
        FieldKind::Int { max, .. } => (*max).into(),
        FieldKind::IntChoice(choices) => choices[0].into(),
        FieldKind::Float { min, .. } => min.max(0.375).into(),
        FieldKind::Heights => Heights::from_fn(2, |x, z| f64::from(x - z)).into(),
        FieldKind::Rotation => [0.0, 1.0, 0.0, 0.0].into(),
        FieldKind::Choice(words) => words[1].clone().into(),
        FieldKind::Asset(jarvig_protocol::AssetKind::Material) => builtin::MATERIAL.into(),
        FieldKind::Asset(_) => builtin::PLANE.into(),
        FieldKind::Assets(_) => vec![None, Some(builtin::MATERIAL)].into(),
        FieldKind::Vector { .. } | FieldKind::Scale | FieldKind::Color { .. } => {
            [0.25, 0.5, 0.75].into()
        }
        FieldKind::Polyhedron => jarvig_protocol::solid::Polyhedron::cuboid([1.0, 2.0, 3.0]).into(),
        FieldKind::Faces => vec![jarvig_protocol::solid::FaceStyle {
            material: Some(builtin::MATERIAL),
            ..Default::default()
        }]
        .into(),
        FieldKind::Text => String::from("other").into(),
        FieldKind::List(kind) => PropertyValue::List(vec![another(kind)]),
        FieldKind::ColorAlpha
        | FieldKind::Entity
        | FieldKind::OptionalAsset(_)
        | FieldKind::Texture
        | FieldKind::Unknown => {
            panic!("no component has a {kind:?}")
        }
    }
}

fn new_layer(world: &mut Fixture) -> AssetUuid {
    let uuid = AssetUuid::random();
    let layer = LayerInfo {
        uuid,
        name: "Props".into(),
        flags: Default::default(),
    };
    world.run([Command::CreateAsset(Box::new(layer.into_asset()))]);
    uuid
}

#[test]
fn every_field_that_the_registry_describes_is_checked_stored_and_streamed() {
    for info in registry().types.iter().filter(|info| info.is_component) {
        for field in &info.fields {
            let mut world = Fixture::empty();
            let target = match info.id {
                Environment::TYPE => world.named("World Settings"),
                type_id => world.spawn(
                    "Thing",
                    None,
                    &[ComponentData {
                        type_id,
                        fields: Vec::new(),
                    }],
                ),
            };
            let set = |value| Command::SetProperty {
                target,
                component: info.id,
                field: field.id,
                value,
            };
            let place = format!("{}.{}", info.name, field.name);
            assert!(!world.run([set(field.default.clone())]).changed, "{place}");
            assert_mentions(
                &world.refuse(InvalidValue, [set(PropertyValue::Texture(None))]),
                &[&place],
            );

            let other = match field.default {
                PropertyValue::Bool(flag) => (!flag).into(),
                _ if info.id == Layer::TYPE => new_layer(&mut world).into(),
                _ if place == "Solid.mapping" => String::from("own").into(),
                _ => another(&field.kind),
            };
            assert!(world.run([set(other.clone())]).changed, "{place}");
            let records = world.update.snapshot.len();
            let remakes_chunks = info.id == Terrain::TYPE && field.id < Terrain::HEIGHTS;
            // An instance goes, and a hidden mesh comes.
            let hides = (info.id, field.id) == (MeshRenderer::TYPE, MeshRenderer::VISIBLE);
            let is_several = remakes_chunks || hides;
            assert!(records > 0 && (records > 1) == is_several, "{place}");
            let stored = world.restored().owns(target).component(info.id).unwrap();
            assert_eq!(stored.fields, [(field.id, other)], "{place}");
        }
    }
}

#[test]
fn components_start_with_their_documented_defaults() {
    let mut world = Fixture::empty();
    let components = json!({
        "MeshRenderer": {}, "DirectionalLight": {}, "PointLight": {}, "SpotLight": {},
        "SphereReflectionProbe": {},
    });
    let request = json!({"op": "CreateEntity", "components": components});
    let all = world
        .run(request_from_json(registry(), &request).unwrap())
        .created[0];

    let (color, intensity, enabled, cast_shadows, range) = ([1.0; 3], 1.0, true, true, 8.0);
    let transform = Transform {
        position: [0.0; 3],
        rotation: [0.0, 0.0, 0.0, 1.0],
        scale: [1.0; 3],
    };
    let mesh = MeshRenderer {
        mesh: builtin::CUBE,
        materials: Vec::new(),
        visible: true,
        cast_shadows,
    };
    let sun = DirectionalLight {
        color,
        intensity,
        enabled,
        cast_shadows,
    };
    let point = PointLight {
        color,
        intensity,
        enabled,
        cast_shadows,
        range,
    };
    let spot = SpotLight {
        color,
        intensity,
        enabled,
        cast_shadows,
        range,
        inner_cone: 0.2,
        outer_cone: 0.6,
    };
    let probe = SphereReflectionProbe {
        radius: 8.0,
        priority: 0,
        intensity,
        enabled,
        resolution: 128,
    };
    assert_eq!(
        (world.component(all), world.component(all)),
        (transform, mesh)
    );
    assert_eq!((world.component(all), world.component(all)), (sun, point));
    assert_eq!((world.component(all), world.component(all)), (spot, probe));
}

#[test]
fn a_spot_lights_inner_cone_is_never_wider_than_its_outer() {
    let mut world = Fixture::empty();
    let spot = world.spawn("Spot", None, &[plain::<SpotLight>()]);
    let folder = world.spawn("Folder", None, &[]);
    let inner = |angle: f64| set::<SpotLight>(spot, SpotLight::INNER_CONE, angle);
    let outer = |angle: f64| set::<SpotLight>(spot, SpotLight::OUTER_CONE, angle);
    let crossed = SpotLight {
        inner_cone: 1.0,
        ..SpotLight::default()
    }
    .to_data();
    for command in [
        inner(0.61),
        outer(0.19),
        outer(FRAC_PI_2.next_up()),
        add(folder, crossed.clone()),
        create(EntityUuid::random(), "", None, &[crossed]),
    ] {
        assert_mentions(&world.refuse(InvalidValue, [command]), &["_cone"]);
    }
    // The cones may cross within a request, but not into a copy.
    world.refuse(InvalidValue, [inner(1.0), duplicate(spot), outer(1.0)]);
    world.run([inner(FRAC_PI_2), outer(FRAC_PI_2)]);
}

#[test]
fn a_probes_resolution_is_one_of_four() {
    let mut world = Fixture::empty();
    let probe = world.spawn("Probe", None, &[plain::<SphereReflectionProbe>()]);
    let resolution = |side: i64| {
        [set::<SphereReflectionProbe>(
            probe,
            SphereReflectionProbe::RESOLUTION,
            side,
        )]
    };
    for side in [32, 64, 128, 256] {
        world.run(resolution(side));
    }
    for side in [16, 100, 512] {
        assert_mentions(
            &world.refuse(InvalidValue, resolution(side)),
            &["32, 64, 128, 256"],
        );
    }
}

#[test]
fn only_a_request_to_recapture_raises_a_probes_counter() {
    let mut world = Fixture::bootstrap();
    let probe = world.named("Reflection Probe");
    let (id, hash) = (
        world.replica.probe(probe).unwrap().id,
        world.world().authored_hash(),
    );
    world.run([recapture(probe)]);
    assert_eq!(world.world().authored_hash(), hash);

    let disable = set::<SphereReflectionProbe>(probe, SphereReflectionProbe::ENABLED, false);
    world.run([move_to(probe, [1.0; 3]), disable]);
    let record = world.replica.probe(probe).unwrap();
    assert_eq!(
        (record.id, record.recaptures, record.settings.enabled),
        (id, 1, false)
    );
    assert_eq!(world.restored().replica.probe(probe).unwrap().recaptures, 1);
}

#[test]
fn a_spatial_payload_brings_a_transform_and_leaves_it_behind() {
    let mut world = Fixture::empty();
    for info in registry()
        .types
        .iter()
        .filter(|info| info.is_spatial_payload())
    {
        let payload = ComponentData {
            type_id: info.id,
            fields: Vec::new(),
        };
        let created = world.spawn("Created with it", None, std::slice::from_ref(&payload));
        let added = world.spawn("Given it", None, &[]);
        world.run([add(added, payload)]);
        for target in [created, added] {
            assert!(world.owns(target).payloads().eq([info.id]));
            world.run([Command::RemoveComponent {
                target,
                component: info.id,
            }]);
            assert_eq!(
                world.owns(target).state().components,
                [plain::<Transform>()]
            );
        }
    }
    assert_eq!(world.world().entity_count(), 19);
}

#[test]
fn a_payload_keeps_the_transform_that_is_there() {
    let mut world = Fixture::empty();
    let entity = world.spawn("Thing", None, &[Transform::at([1.0; 3]).to_data()]);
    world.run([add(entity, plain::<MeshRenderer>())]);
    assert_eq!(
        world.component::<Transform>(entity),
        Transform::at([1.0; 3])
    );
}

#[test]
fn a_reserved_component_name_is_unsupported() {
    let target = EntityUuid::random().to_string();
    for name in ["RigidBody", "AudioSource", "Script"] {
        for request in [
            json!({"op": "AddComponent", "target": target, "component": name}),
            json!({"op": "CreateEntity", "components": {name: {}}}),
        ] {
            let refusal = request_from_json(registry(), &request).unwrap_err();
            assert_eq!(refusal.kind, Unsupported);
            assert_mentions(&refusal.message, &[name, "reserved"]);
        }
    }
}

#[test]
fn every_world_has_the_built_in_meshes_a_metre_across_and_white() {
    let mut world = Fixture::empty();
    for (name, height) in [
        ("cube", 0.5),
        ("sphere", 0.5),
        ("cylinder", 0.5),
        ("plane", 0.0),
    ] {
        let mesh = format!("builtin:{name}").parse().unwrap();
        let entity = world.spawn(
            name,
            None,
            &[MeshRenderer {
                mesh,
                ..MeshRenderer::default()
            }
            .to_data()],
        );
        let (instance, scene) = (
            world.replica.instance(entity).unwrap(),
            &world.replica.scene,
        );

        let blob = builtin::blob(scene.mesh(instance.mesh).unwrap().blob).unwrap();
        let positions = MeshData::decode(blob)
            .unwrap()
            .primitives
            .remove(0)
            .positions;
        let corner = |pick: fn(Vec3, Vec3) -> Vec3| {
            positions
                .iter()
                .copied()
                .map(Vec3::from)
                .reduce(pick)
                .unwrap()
        };
        let half = Vec3::new(0.5, height, 0.5);
        assert!(
            corner(Vec3::max).abs_diff_eq(half, 1e-6) && corner(Vec3::min).abs_diff_eq(-half, 1e-6)
        );

        let material = scene.materials_of(&instance).next().unwrap();
        let material = &scene.material(material).unwrap().material;
        assert_eq!(
            (material.base_color, material.metallic, material.roughness),
            ([1.0; 4], 0.0, 0.5)
        );
    }
}
