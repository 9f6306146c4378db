//! Duplicating and destroying.

use std::collections::HashSet;

use glam::{DQuat, DVec3};
use jarvig_protocol::ErrorKind::{NotFound, ProtectedEntity, Unsupported};
use jarvig_protocol::components::{
    Described, DirectionalLight, Environment, MeshRenderer, PointLight, SphereReflectionProbe,
    SpotLight, Transform,
};
use jarvig_protocol::snapshot::{InstanceRecord, RenderLight};
use jarvig_protocol::{EntityUuid, SlotId, builtin};

use crate::commands::*;
use crate::fixture::{Fixture, assert_mentions};

fn copy(world: &mut Fixture, source: EntityUuid) -> EntityUuid {
    let created = world.run([duplicate(source)]).created;
    assert_eq!(created.len(), 1);
    created[0]
}

fn askew() -> Transform {
    let rotation = DQuat::from_rotation_y(0.5).to_array();
    Transform {
        position: [1.0, 2.0, 3.0],
        rotation,
        scale: [2.0; 3],
    }
}

#[test]
fn a_duplicate_has_new_ids_the_same_name_parent_and_pose_and_comes_last() {
    let mut world = Fixture::empty();
    let parent = Some(world.spawn("Parent", None, &[askew().to_data()]));
    let source = world.spawn("Source", parent, &[askew().to_data()]);
    let sibling = world.spawn("Sibling", parent, &[]);
    let copy = copy(&mut world, source);

    assert_eq!(world.children(parent), [source, sibling, copy]);
    assert_ne!(world.ids(copy).handle, world.ids(source).handle);
    assert_ne!(world.ids(copy).frame, world.ids(source).frame);
    assert_eq!(&*world.replica.rows[&copy].name, "Source");
    assert_eq!(world.component::<Transform>(copy), askew());
}

#[test]
fn a_duplicate_leaves_the_children_behind() {
    let mut world = Fixture::empty();
    let chain = world.chain(2, &askew());
    let copy = copy(&mut world, chain[0]);
    assert_eq!(world.children(Some(copy)), []);
    assert_eq!(world.children(Some(chain[0])), [chain[1]]);
}

#[test]
fn a_meshs_copy_shares_mesh_and_materials_and_has_its_own_object_and_transform() {
    let mut world = Fixture::bootstrap();
    let source = world.named("Near Triangle");
    world.run([set::<MeshRenderer>(
        source,
        MeshRenderer::MATERIALS,
        vec![Some(builtin::MATERIAL)],
    )]);
    let copy = copy(&mut world, source);
    assert_eq!(
        world.update.snapshot.len(),
        2,
        "a frame and an instance, and no asset"
    );

    let [old, new] = [source, copy].map(|entity| world.replica.instance(entity).unwrap());
    assert_ne!(new.object, old.object);
    assert_eq!(old.overrides.len(), 1);
    let (object, frame) = (new.object, new.frame);
    assert_eq!(
        new,
        InstanceRecord {
            entity: copy,
            object,
            frame,
            ..old
        }
    );

    world.run([move_to(copy, [5.0; 3])]);
    assert_eq!(
        world.replica.pose(source).translation,
        DVec3::new(0.0, 0.0, -2.0)
    );
    assert_eq!(world.replica.pose(copy).translation, DVec3::splat(5.0));
}

#[test]
fn a_lights_copy_has_a_new_id_and_every_field() {
    let (color, intensity, enabled, cast_shadows) = ([0.1, 0.2, 0.3], 7.0, false, false);
    let (range, inner_cone, outer_cone) = (3.0, 0.7, 0.9);
    for light in [
        DirectionalLight {
            color,
            intensity,
            enabled,
            cast_shadows,
        }
        .to_data(),
        PointLight {
            color,
            intensity,
            enabled,
            cast_shadows,
            range,
        }
        .to_data(),
        SpotLight {
            color,
            intensity,
            enabled,
            cast_shadows,
            range,
            inner_cone,
            outer_cone,
        }
        .to_data(),
    ] {
        let mut world = Fixture::empty();
        let source = world.spawn("Light", None, std::slice::from_ref(&light));
        let copy = copy(&mut world, source);
        assert_ne!(world.ids(copy).lights, world.ids(source).lights);
        assert_eq!(world.owns(copy).component(light.type_id), Some(light));
    }
}

#[test]
fn a_lights_copy_shines_on_its_own() {
    let mut world = Fixture::bootstrap();
    let source = world.named("Blue Point Light");
    let copy = copy(&mut world, source);
    let (old, ids) = (world.replica.light(source).unwrap(), world.ids(copy));
    world.run([destroy(source)]);
    let expected = RenderLight {
        id: ids.lights[0],
        entity: copy,
        frame: ids.frame,
        ..old
    };
    assert_eq!(world.replica.light(copy), Some(expected));
}

#[test]
fn a_probes_copy_has_a_new_id_every_field_and_none_of_its_captures() {
    let mut world = Fixture::empty();
    let settings = SphereReflectionProbe {
        radius: 2.0,
        priority: -3,
        intensity: 0.5,
        enabled: false,
        resolution: 32,
    };
    let source = world.spawn("Probe", None, &[settings.to_data()]);
    world.run([recapture(source)]);
    let copy = copy(&mut world, source);
    let [old, new] = [source, copy].map(|entity| world.replica.probe(entity).unwrap());
    assert_ne!(new.id, old.id);
    assert_eq!(
        (new.settings, old.recaptures, new.recaptures),
        (settings, 1, 0)
    );
}

#[test]
fn a_folders_copy_has_name_and_parent_alone() {
    let mut world = Fixture::empty();
    let parent = Some(world.spawn("Parent", None, &[]));
    let source = world.spawn("Folder", parent, &[]);
    let copy = copy(&mut world, source);
    let details = world.world().details(copy).unwrap();
    assert_eq!(
        (&*details.name, details.parent, details.components),
        ("Folder", parent, vec![])
    );
}

#[test]
fn an_entity_with_two_payloads_is_duplicated_only_as_a_tree_and_can_be_destroyed() {
    let mut world = Fixture::empty();
    let folder = world.spawn("Folder", None, &[]);
    let lamp = world.spawn(
        "Lamp",
        Some(folder),
        &[plain::<MeshRenderer>(), plain::<PointLight>()],
    );
    let message = world.refuse(Unsupported, [duplicate(lamp)]);
    assert_mentions(
        &message,
        &["Lamp", "a MeshRenderer and a PointLight", "DuplicateTree"],
    );
    assert!(!message.contains("payload"), "{message}");
    for top in [lamp, folder] {
        let copy = world.run([duplicate_trees(&[top])]).created.pop().unwrap();
        let [original, copied] = [lamp, copy].map(|it| world.owns(it).state().components);
        assert_eq!(copied, original);
        assert_ne!(world.ids(copy).lights, world.ids(lamp).lights);
        assert!(world.replica.instance(copy).is_some() && world.replica.light(copy).is_some());
    }
    world.run([destroy(lamp)]);
    assert_eq!(
        (world.replica.instance(lamp), world.replica.light(lamp)),
        (None, None)
    );
}

#[test]
fn destroying_removes_the_instance_light_or_probe_and_keeps_the_assets() {
    let mut world = Fixture::bootstrap();
    let counts = |world: &Fixture| {
        let scene = &world.replica.scene;
        let assets = scene.meshes().count() + scene.materials().count() + scene.textures().count();
        [
            scene.instance_count(),
            scene.lights().count(),
            scene.probes().count(),
            assets,
        ]
    };
    let assets = counts(&world)[3];
    for (name, left) in [
        ("Near Triangle", [1, 3, 1, assets]),
        ("Warm Spot Light", [1, 2, 1, assets]),
        ("Reflection Probe", [1, 2, 0, assets]),
    ] {
        let entity = world.named(name);
        world.run([destroy(entity)]);
        assert_eq!(counts(&world), left);
        assert_eq!(world.update.outline.removed, [entity]);
        assert_eq!(world.world().details(entity), None);
    }
}

#[test]
fn a_destroyed_entitys_children_move_to_world_with_their_uuids_and_poses() {
    let mut world = Fixture::empty();
    let settings = world.named("World Settings");
    let [grandparent, parent, child, grandchild] = world.chain(4, &askew())[..] else {
        panic!()
    };
    let folder = world.spawn("Folder", Some(parent), &[]);
    let in_folder = world.spawn("In the folder", Some(folder), &[askew().to_data()]);
    let poses = [child, grandchild, in_folder].map(|entity| (entity, world.replica.pose(entity)));
    let revision = world.session.counters().revision;

    assert_eq!(world.run([destroy(parent)]).revision, revision + 1);
    assert_eq!(world.children(None), [settings, grandparent, child, folder]);
    assert_eq!(world.children(Some(grandparent)), []);
    assert_eq!(world.children(Some(child)), [grandchild]);
    for (entity, pose) in poses {
        assert!(world.replica.pose(entity).abs_diff_eq(pose, 1e-12));
    }
}

#[test]
fn world_settings_is_protected_under_any_name() {
    let mut world = Fixture::bootstrap();
    let (settings, other) = (world.named("World Settings"), world.named("Near Triangle"));
    for name in ["World Settings", "Dusk"] {
        world.run([rename(settings, name)]);
        for command in [
            duplicate(settings),
            destroy(settings),
            duplicate_trees(&[other, settings]),
            destroy_trees(&[settings, other]),
            reparent(settings, Some(other)),
            put_before(settings, None, other),
            reparent(other, Some(settings)),
            create(EntityUuid::random(), "Child", Some(settings), &[]),
            add(settings, plain::<Transform>()),
        ] {
            assert_mentions(
                &world.refuse(ProtectedEntity, [command]),
                &[name, "World Settings"],
            );
        }
    }
}

#[test]
fn the_name_world_settings_protects_nothing() {
    let mut world = Fixture::empty();
    let namesake = world.spawn("World Settings", None, &[]);
    assert!(world.run([destroy(namesake)]).changed);
}

#[test]
fn an_environment_cannot_be_added_or_removed() {
    let mut world = Fixture::bootstrap();
    let (settings, other) = (world.named("World Settings"), world.named("Near Triangle"));
    for command in [
        remove::<Environment>(settings),
        add(settings, plain::<Environment>()),
        add(other, plain::<Environment>()),
        create(
            EntityUuid::random(),
            "Second sky",
            None,
            &[plain::<Environment>()],
        ),
    ] {
        assert_mentions(&world.refuse(ProtectedEntity, [command]), &["Environment"]);
    }
}

#[test]
fn a_destroyed_frames_memory_is_reused_and_its_id_is_not() {
    let mut world = Fixture::empty();
    let mut frames = HashSet::new();
    for _ in 0..50 {
        let entity = world.spawn("Brief", None, &[plain::<MeshRenderer>()]);
        let frame = world.ids(entity).frame;
        assert!(frames.insert(frame), "{frame:?} was issued twice");
        world.run([destroy(entity)]);
        assert_eq!(world.replica.scene.world_pose(frame), None);
    }
    let slots: HashSet<u32> = frames.iter().map(|frame| frame.slot()).collect();
    assert_eq!(slots.len(), 1);
}

/// A root with two children, the first of which has a child; and an entity apart.
fn forest() -> (Fixture, [EntityUuid; 5]) {
    let mut world = Fixture::empty();
    let root = world.spawn("Root", None, &[askew().to_data()]);
    let arm = world.spawn("Arm", Some(root), &[]);
    let lamp = world.spawn("Lamp", Some(root), &[plain::<PointLight>()]);
    let hand = world.spawn(
        "Hand",
        Some(arm),
        &[askew().to_data(), plain::<MeshRenderer>()],
    );
    let apart = world.spawn("Apart", None, &[plain::<SphereReflectionProbe>()]);
    (world, [root, arm, hand, lamp, apart])
}

#[test]
fn duplicating_trees_copies_each_entity_once_in_one_step() {
    let (mut world, sources @ [root, arm, hand, _, apart]) = forest();
    let revision = world.session.counters().revision;
    let outcome = world.run([duplicate_trees(&[hand, root, arm, apart, root])]);
    assert_eq!(outcome.revision, revision + 1);

    let copies @ [root, arm, hand, lamp, apart]: [_; 5] = outcome.created.try_into().unwrap();
    assert!(world.children(None).ends_with(&[root, apart]));
    assert_eq!(world.children(Some(root)), [arm, lamp]);
    assert_eq!(world.children(Some(arm)), [hand]);
    for (source, copy) in sources.into_iter().zip(copies) {
        let [old, new] = [source, copy].map(|entity| world.world().details(entity).unwrap());
        assert_eq!((old.name, old.components), (new.name, new.components));
        assert_eq!(world.replica.pose(source), world.replica.pose(copy));
    }
}

#[test]
fn destroying_trees_removes_each_entity_once_in_one_step() {
    let (mut world, [root, arm, hand, lamp, apart]) = forest();
    world.refuse(NotFound, [destroy_trees(&[arm, EntityUuid::random()])]);
    let revision = world.session.counters().revision;
    assert_eq!(
        world
            .run([destroy_trees(&[hand, arm, apart, arm])])
            .revision,
        revision + 1
    );
    assert_eq!(world.update.outline.removed.len(), 3);
    assert_eq!(world.children(Some(root)), [lamp]);
    assert_eq!(
        (world.replica.instance(hand), world.replica.probe(apart)),
        (None, None)
    );
}
