//! From a pixel to an entity.

use glam::DVec3;
use jarvig_protocol::EntityUuid;
use jarvig_protocol::components::AlphaMode;
use jarvig_protocol::snapshot::{InstanceRecord, Removal};

use crate::harness::{CENTER, Harness, SIDE};
use crate::world::{GREEN, RED, cube, facing, plane, sized, unlit};

#[test]
fn picking_yields_the_uuid_of_the_entity_that_each_pixel_shows() {
    let mut harness = Harness::new();
    harness.resize([48, 27]);
    let far = 1e9;
    harness.look([far + 1.0, 1.0, 3.0], [far, 0.0, 0.0]);
    let front = (harness.world).object(&cube(), unlit(RED), sized([far + 1.0, 0.5, 0.5], 1.0));
    let back = (harness.world).object(&cube(), unlit(GREEN), sized([far, 0.0, -1.0], -2.0));
    let picture = harness.picture();

    let mut seen = [0; 3];
    for pixel in picture.pixels().step_by(5) {
        // A pixel on an edge is mixed, and could be either.
        let expected = match picture.pixel(pixel).to_array() {
            [red, ..] if red > 0.38 => 0,
            [_, green, _] if green > 0.38 => 1,
            other if other.iter().sum::<f64>() < 1e-6 => 2,
            _ => continue,
        };
        let entities = [Some(front.entity), Some(back.entity), None];
        assert_eq!(harness.pick(pixel), entities[expected], "{pixel:?}");
        seen[expected] += 1;
    }
    assert!(seen.iter().all(|&count| count > 5), "{seen:?}");
    assert!(harness.renderer.read_pixels(&harness.view).unwrap() == picture.rgba);
}

#[test]
fn picking_stops_at_glass_and_passes_through_holes() {
    let mut harness = Harness::new();
    let mut glass = unlit(RED);
    (glass.alpha_mode, glass.base_color[3]) = (AlphaMode::Blend, 0.2);
    let glass = (harness.world).object(&plane(), glass, facing(DVec3::Z, [0.0, 0.0, -3.0], 4.0));
    let mut leaves = unlit(GREEN);
    leaves.alpha_mode = AlphaMode::Mask;
    leaves.base_color_texture = harness.world.texels(&[[255; 4], [0; 4], [255; 4], [0; 4]]);
    let leaves = (harness.world).object(&plane(), leaves, facing(DVec3::Z, [0.0, 0.0, -2.0], 2.0));
    harness.settle();
    assert_eq!(harness.pick([20, 20]), Some(leaves.entity));
    assert_eq!(harness.pick([44, 20]), Some(glass.entity));
}

#[test]
fn picking_outside_the_view_finds_nothing() {
    let mut harness = Harness::new();
    let wall = facing(DVec3::Z, [0.0, 0.0, -1.0], 100.0);
    let wall = harness.world.object(&plane(), unlit(RED), wall);
    harness.settle();
    assert_eq!(harness.pick([SIDE - 1, 0]), Some(wall.entity));
    assert_eq!(harness.pick([SIDE, 0]), None);
    assert_eq!(harness.pick([0, u32::MAX]), None);
}

#[test]
fn a_slot_that_passed_to_another_entity_is_not_picked_where_it_was() {
    let mut harness = Harness::new();
    let old = (harness.world).object(&cube(), unlit(RED), sized([0.0, 0.0, -3.0], 1.0));
    harness.picture();
    harness.world.remove(Removal::Instance(old.object));
    let new = InstanceRecord {
        entity: EntityUuid::random(),
        frame: harness.world.frame(None, sized([0.0, 0.0, 3.0], 1.0)),
        ..old
    };
    harness.world.edit(|diff| diff.instances.push(new));
    assert_eq!(harness.pick(CENTER), None);
    assert!(harness.prepare().changed);
}
