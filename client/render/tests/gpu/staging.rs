//! Hidden entities and staged copies.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use jarvig_protocol::components::{AlphaMode, Material, Transform};
use jarvig_protocol::snapshot::LightKind;
use jarvig_render::{ProbeStatus, Staging};

use crate::picture::assert_close;
use crate::stage::{CENTER, Stage};
use crate::world::{BLACK, BLUE, RED, aimed, chalk, cube, lit, plane, sized, slot, unlit};

#[test]
fn a_hidden_entity_is_not_drawn_picked_or_casting_and_leaves_probes_current() {
    let mut stage = Stage::new();
    stage.look([0.0, 5.0, 0.0], [0.0; 3]);
    let ground = stage.world.object(&plane(), chalk(), sized([0.0; 3], 20.0));
    let down = aimed([0.0, 4.0, 0.0], [0.0; 3]);
    let sun = stage.world.light(LightKind::Directional, 1.0, down.clone());
    let lamp = stage
        .world
        .light(LightKind::Point { range: 0.0 }, 4.0, down);
    let bare = stage.picture();
    let glass = Material {
        alpha_mode: AlphaMode::Blend,
        ..unlit(BLUE)
    };
    let solid = (stage.world).object(&cube(), unlit(RED), sized([0.0, 1.0, 0.0], 1.0));
    let glass = (stage.world).object(&cube(), glass, sized([1.0, 2.0, 0.0], 1.0));
    let probe = stage.world.probe([50.0, 1.0, 0.0], 1.0, 0);
    let whole = stage.picture();

    let mut staging = Staging::default();
    Arc::make_mut(&mut staging.hidden).extend([solid.entity, glass.entity]);
    stage.renderer.stage(&staging);
    assert!(stage.prepare().changed);
    assert!(stage.draw().difference(&bare) <= 1);
    assert_eq!(stage.pick(CENTER), Some(ground.entity));
    stage.renderer.stage(&staging);
    assert_eq!(stage.prepare(), Default::default());

    Arc::make_mut(&mut staging.hidden).extend([sun.entity, lamp.entity]);
    stage.renderer.stage(&staging);
    assert_close(stage.center(), BLACK);
    let status = stage.renderer.probe_status(probe.entity);
    assert_eq!(status, Some(ProbeStatus::Current));

    stage.renderer.stage(&Staging::default());
    assert!(stage.picture() == whole);
}

#[test]
fn a_probe_captures_what_is_hidden_and_no_copy() {
    let mut stage = Stage::new();
    let behind = (stage.world).object(&cube(), unlit(RED), sized([0.0, 0.0, 9.0], 8.0));
    let other = (stage.world).object(&cube(), unlit(BLUE), sized([0.0, 90.0, 0.0], 1.0));
    let mirror = lit([1.0; 3], 1.0, 0.0);
    (stage.world).object(&cube(), mirror, sized([0.0, 0.0, -3.0], 2.0));
    stage.world.probe([0.0; 3], 1000.0, 0);
    stage.renderer.stage(&Staging {
        hidden: Arc::new([behind.entity].into_iter().collect()),
        copies: vec![(slot(&other), DAffine3::from_translation(DVec3::Z * 2.0))],
        ..Staging::default()
    });
    assert_close(stage.center(), RED);
}

#[test]
fn a_copy_looks_like_an_instance_while_others_arrive_and_is_not_picked() {
    let mut stage = Stage::new();
    stage.look([0.0, 5.0, 0.0], [0.0; 3]);
    let ground = stage.world.object(&plane(), chalk(), sized([0.0; 3], 20.0));
    (stage.world).light(LightKind::Directional, 1.0, aimed([1.0; 3], [0.0; 3]));
    let source = (stage.world).object(&cube(), unlit(RED), sized([2.0, 1.0, 0.0], 1.0));
    stage.picture();
    stage.renderer.stage(&Staging {
        copies: vec![(slot(&source), DAffine3::from_translation(DVec3::Y))],
        ..Staging::default()
    });
    assert_close(stage.center(), RED);
    assert_eq!(stage.pick(CENTER), Some(ground.entity));

    // It takes the slot that the copy had.
    let mut next = source.clone();
    next.object = jarvig_protocol::SlotId::new(slot(&source).0 + 1, std::num::NonZeroU32::MIN);
    next.frame = stage.world.frame(None, Transform::at([-2.0, 1.0, 0.0]));
    stage.world.edit(|diff| diff.instances.push(next));
    let copied = stage.picture();
    assert_eq!(stage.stats().instances_drawn, 4);

    stage.renderer.stage(&Staging::default());
    assert!(stage.picture() != copied);
    let frame = stage.world.frame(None, Transform::at([0.0, 1.0, 0.0]));
    stage.world.instance(source.mesh, frame);
    assert!(stage.picture() == copied);
}

#[test]
fn the_work_light_gives_each_face_of_a_box_its_own_shade_and_reaches_no_probe() {
    let mut stage = Stage::new();
    stage.world.object(&cube(), chalk(), Transform::default());
    stage.renderer.stage(&Staging {
        work_light: true,
        ..Staging::default()
    });
    stage.world.probe([0.0, 0.0, 0.6], 100.0, 0);
    let mut faces = DVec3::AXES
        .map(|it| [it, -it])
        .concat()
        .into_iter()
        .map(|face| {
            stage.look((face * 2.0).into(), [0.0; 3]);
            stage.center().x
        })
        .collect::<Vec<_>>();
    faces.sort_by(f64::total_cmp);
    assert!(
        faces[0] > 0.02 && faces.windows(2).all(|it| it[1] > it[0] * 1.2),
        "{faces:?}"
    );

    stage.renderer.stage(&Staging::default());
    assert!(stage.prepare().changed);
    assert_close(stage.center(), BLACK);
}
