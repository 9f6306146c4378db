//! Hidden entities and extra copies.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use jarvig_protocol::components::{AlphaMode, Material, Transform};
use jarvig_protocol::snapshot::LightKind;
use jarvig_render::{ProbeStatus, Prop, SceneOverrides};

use crate::harness::{CENTER, Harness};
use crate::picture::assert_close;
use crate::world::{BLACK, BLUE, RED, aimed, chalk, cube, lit, plane, sized, slot, unlit};

#[test]
fn a_hidden_entity_is_not_drawn_picked_or_casting_and_leaves_probes_current() {
    let mut harness = Harness::new();
    harness.look([0.0, 5.0, 0.0], [0.0; 3]);
    let ground = harness
        .world
        .object(&plane(), chalk(), sized([0.0; 3], 20.0));
    let down = aimed([0.0, 4.0, 0.0], [0.0; 3]);
    let sun = harness
        .world
        .light(LightKind::Directional, 1.0, down.clone());
    let lamp = harness
        .world
        .light(LightKind::Point { range: 0.0 }, 4.0, down);
    let bare = harness.picture();
    let glass = Material {
        alpha_mode: AlphaMode::Blend,
        ..unlit(BLUE)
    };
    let solid = (harness.world).object(&cube(), unlit(RED), sized([0.0, 1.0, 0.0], 1.0));
    let glass = (harness.world).object(&cube(), glass, sized([1.0, 2.0, 0.0], 1.0));
    let probe = harness.world.probe([50.0, 1.0, 0.0], 1.0, 0);
    let whole = harness.picture();

    let mut overrides = SceneOverrides::default();
    Arc::make_mut(&mut overrides.hidden).extend([solid.entity, glass.entity]);
    harness.renderer.set_overrides(&overrides);
    assert!(harness.prepare().changed);
    assert!(harness.draw().difference(&bare) <= 1);
    assert_eq!(harness.pick(CENTER), Some(ground.entity));
    harness.renderer.set_overrides(&overrides);
    assert_eq!(harness.prepare(), Default::default());

    Arc::make_mut(&mut overrides.hidden).extend([sun.entity, lamp.entity]);
    harness.renderer.set_overrides(&overrides);
    assert_close(harness.center(), BLACK);
    let status = harness.renderer.probe_status(probe.entity);
    assert_eq!(status, Some(ProbeStatus::Current));

    harness.renderer.set_overrides(&SceneOverrides::default());
    assert!(harness.picture() == whole);
}

#[test]
fn a_probe_captures_what_is_hidden_and_no_copy() {
    let mut harness = Harness::new();
    let behind = (harness.world).object(&cube(), unlit(RED), sized([0.0, 0.0, 9.0], 8.0));
    let other = (harness.world).object(&cube(), unlit(BLUE), sized([0.0, 90.0, 0.0], 1.0));
    let mirror = lit([1.0; 3], 1.0, 0.0);
    (harness.world).object(&cube(), mirror, sized([0.0, 0.0, -3.0], 2.0));
    harness.world.probe([0.0; 3], 1000.0, 0);
    harness.renderer.set_overrides(&SceneOverrides {
        hidden: Arc::new([behind.entity].into_iter().collect()),
        copies: vec![(slot(&other), DAffine3::from_translation(DVec3::Z * 2.0))],
        ..SceneOverrides::default()
    });
    assert_close(harness.center(), RED);
}

#[test]
fn a_copy_looks_like_an_instance_while_others_arrive_and_is_not_picked() {
    let mut harness = Harness::new();
    harness.look([0.0, 5.0, 0.0], [0.0; 3]);
    let ground = harness
        .world
        .object(&plane(), chalk(), sized([0.0; 3], 20.0));
    (harness.world).light(LightKind::Directional, 1.0, aimed([1.0; 3], [0.0; 3]));
    let source = (harness.world).object(&cube(), unlit(RED), sized([2.0, 1.0, 0.0], 1.0));
    harness.picture();
    harness.renderer.set_overrides(&SceneOverrides {
        copies: vec![(slot(&source), DAffine3::from_translation(DVec3::Y))],
        ..SceneOverrides::default()
    });
    assert_close(harness.center(), RED);
    assert_eq!(harness.pick(CENTER), Some(ground.entity));

    // It takes the slot that the copy had.
    let mut next = source.clone();
    next.object = jarvig_protocol::SlotId::new(slot(&source).0 + 1, std::num::NonZeroU32::MIN);
    next.frame = harness.world.frame(None, Transform::at([-2.0, 1.0, 0.0]));
    harness.world.edit(|diff| diff.instances.push(next));
    let copied = harness.picture();
    assert_eq!(harness.stats().instances_drawn, 4);

    harness.renderer.set_overrides(&SceneOverrides::default());
    assert!(harness.picture() != copied);
    let frame = harness.world.frame(None, Transform::at([0.0, 1.0, 0.0]));
    harness.world.instance(source.mesh, frame);
    assert!(harness.picture() == copied);
}

#[test]
fn the_work_light_gives_each_face_of_a_box_its_own_shade_and_reaches_no_probe() {
    let mut harness = Harness::new();
    harness.world.object(&cube(), chalk(), Transform::default());
    harness.renderer.set_overrides(&SceneOverrides {
        work_light: true,
        ..SceneOverrides::default()
    });
    harness.world.probe([0.0, 0.0, 0.6], 100.0, 0);
    let mut faces = DVec3::AXES
        .map(|it| [it, -it])
        .concat()
        .into_iter()
        .map(|face| {
            harness.look((face * 2.0).into(), [0.0; 3]);
            harness.center().x
        })
        .collect::<Vec<_>>();
    faces.sort_by(f64::total_cmp);
    assert!(
        faces[0] > 0.02 && faces.windows(2).all(|it| it[1] > it[0] * 1.2),
        "{faces:?}"
    );

    harness.renderer.set_overrides(&SceneOverrides::default());
    assert!(harness.prepare().changed);
    assert_close(harness.center(), BLACK);
}

#[test]
fn a_prop_shows_as_its_mesh_or_as_a_volume_which_walls_hide_and_is_never_picked() {
    let mut harness = Harness::new();
    harness.look([0.0, 5.0, 0.0], [0.0; 3]);
    let ground = (harness.world).object(&plane(), unlit(BLACK), sized([0.0; 3], 20.0));
    let aside = (harness.world).object(&cube(), unlit(RED), sized([90.0, 0.0, 0.0], 1.0));
    let mut shown = |height: f64, tint| {
        let (mesh, world) = (aside.mesh, DAffine3::from_translation(DVec3::Y * height));
        harness.renderer.set_overrides(&SceneOverrides {
            props: vec![Prop { mesh, world, tint }],
            ..SceneOverrides::default()
        });
        let color = harness.center();
        assert_eq!(harness.pick(CENTER), Some(ground.entity));
        color
    };
    assert_close(shown(1.0, None), RED);
    let green = Some([0, 255, 0, 40]);
    let volume = shown(1.0, green);
    assert!(
        volume.y > 0.1 && volume.y < 0.5 && volume.x < 0.05,
        "{volume}"
    );
    assert_close(shown(-1.0, green), BLACK);
    assert_close(shown(1.0, None), RED);
    harness.resize([crate::harness::SIDE; 2]);
    harness.view.is_world_only = true;
    assert_close(harness.center(), BLACK);
}

#[test]
fn a_section_takes_a_roof_off_with_its_shadow_and_closes_the_walls_that_it_cuts() {
    let mut harness = Harness::new();
    harness.look([0.0, 30.0, 0.001], [0.0; 3]);
    (harness.world).light(
        LightKind::Directional,
        1.0,
        aimed([0.0, 9.0, 0.0], [0.0; 3]),
    );
    let floor = (harness.world).object(&plane(), chalk(), sized([0.0; 3], 40.0));
    let bare = harness.center();
    (harness.world).object(&cube(), unlit(RED), sized([0.0, 8.0, 0.0], 8.0));
    let cut_at = |harness: &mut Harness, section| {
        (harness.renderer).set_overrides(&SceneOverrides {
            section,
            ..SceneOverrides::default()
        });
        harness.center()
    };
    assert_close(cut_at(&mut harness, None), RED);
    assert_close(cut_at(&mut harness, Some(2.0)), bare);
    assert_eq!(harness.pick(CENTER), Some(floor.entity));
    assert!(cut_at(&mut harness, Some(6.0)).max_element() < 0.01);
}

#[test]
fn plain_shadings_ignore_the_dark_and_a_wireframe_shows_edges() {
    use jarvig_render::Shading;
    let mut harness = Harness::new();
    harness.look([0.3, 0.4, 3.0], [0.3, 0.0, 0.0]);
    (harness.world).object(&cube(), lit(BLUE, 0.0, 1.0), sized([0.0; 3], 2.0));
    let mut shade = |shading| {
        (harness.renderer).set_overrides(&SceneOverrides {
            shading,
            ..SceneOverrides::default()
        });
        harness.picture()
    };
    assert!(shade(Shading::Lit).center().max_element() < 0.01);
    assert_close(shade(Shading::Unlit).center(), BLUE);
    let wires = shade(Shading::Wireframe);
    let bright = wires
        .pixels()
        .filter(|at| wires.pixel(*at).x > 0.15)
        .count();
    assert!(
        wires.center().x < 0.1 && (30..wires.pixels().count() / 5).contains(&bright),
        "{bright}"
    );
    let solid = shade(Shading::Collision).center();
    assert!(solid.y > 2.0 * solid.x);
}
