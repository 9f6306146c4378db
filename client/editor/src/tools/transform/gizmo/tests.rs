use glam::{DQuat, DVec2, DVec3};
use jarvig_render::{Camera, Projection as Optics};
use jarvig_view::Projection;

use super::drag::{DragInput, HandleDrag};
use super::*;
use crate::scene::{GizmoMode, Options};

const AT: DVec3 = DVec3::new(1e9, 1.0, -3.0);

fn view_from(eye: DVec3) -> Projection {
    Projection::new(Camera::looking_at(AT + eye, AT), DVec2::new(900.0, 700.0))
}

fn view() -> Projection {
    view_from(DVec3::new(5.0, 6.0, 8.0))
}

fn gizmo(mode: GizmoMode) -> Gizmo {
    Gizmo {
        mode,
        origin: AT,
        axes: DQuat::IDENTITY,
        faces: None,
        anchor: None,
    }
}

fn block(extent: [f64; 3]) -> Gizmo {
    let (extent, size) = (extent.into(), extent.into());
    Gizmo {
        faces: Some(Faces { extent, size }),
        ..gizmo(GizmoMode::Scale)
    }
}

/// Takes the handle at the first of some places, given from the gizmo, and drags it through the
/// rest.
fn drag(gizmo: Gizmo, view: &Projection, snaps: bool, way: &[DVec3]) -> HandleDrag {
    let mut way = way.iter().map(|it| view.place(AT + *it).unwrap());
    let from = way.next().unwrap();
    let mut held = HandleDrag::new(gizmo, gizmo.hit(view, from).unwrap(), view, from).unwrap();
    for at in way {
        let (snap, is_mirrored) = (snaps.then(|| Options::default().steps), false);
        held.pull(
            view,
            DragInput {
                at,
                snap,
                is_mirrored,
            },
        );
    }
    held
}

#[test]
fn it_is_one_size_on_the_screen_from_any_distance() {
    for distance in [0.5, 10.0, 1e4] {
        let shape = gizmo(GizmoMode::Move).shape(&view_from(DVec3::Z * distance), Handle::Axis(0));
        let Some(HandleShape::Shaft([_, tip])) = shape else {
            panic!("no arrow from {distance} m");
        };
        assert!((tip.x - 450.0 - SIZE).abs() < 0.01);
    }
}

#[test]
fn an_arrow_moves_along_its_axis_alone_and_by_whole_steps_if_asked() {
    let way = [DVec3::X, DVec3::X * 2.3];
    let free = drag(gizmo(GizmoMode::Move), &view(), false, &way).delta;
    assert!(DVec3::from(free.translation).abs_diff_eq(DVec3::X * 1.3, 1e-5));
    let snapped = drag(gizmo(GizmoMode::Move), &view(), true, &way);
    assert_eq!(snapped.delta.translation, [1.25, 0.0, 0.0]);
    assert_eq!(snapped.readout, "X 1.25 m");
}

#[test]
fn local_axes_turn_the_handles() {
    let axes = DQuat::from_rotation_y(0.5);
    let gizmo = Gizmo {
        axes,
        ..gizmo(GizmoMode::Move)
    };
    let way = [1.0, 3.05].map(|it| axes * DVec3::X * it);
    let moved = DVec3::from(drag(gizmo, &view(), true, &way).delta.translation);
    assert!(moved.abs_diff_eq(axes * DVec3::X * 2.0, 1e-9));
}

#[test]
fn a_plane_handle_follows_the_pointer_and_stays_put_above_the_horizon() {
    let (view, from) = (
        view_from(DVec3::new(0.0, 4.0, 10.0)),
        DVec3::new(0.6, 0.0, 0.6),
    );
    let way = [from, from + DVec3::new(-2.0, 0.0, 0.52), DVec3::Y * 6.0];
    let held = drag(gizmo(GizmoMode::Move), &view, true, &way);
    assert_eq!(held.handle, Handle::Plane(1));
    assert_eq!(held.delta.translation, [-2.0, 0.0, 0.5]);
}

#[test]
fn a_flat_view_has_no_handle_that_points_at_the_eye() {
    let camera = Camera {
        projection: Optics::Orthographic { height: 10.0 },
        ..Camera::looking_at(AT, AT - DVec3::Y)
    };
    let shapes = gizmo(GizmoMode::Move).shapes(&Projection::new(camera, DVec2::splat(500.0)));
    let handles: Vec<_> = shapes.iter().map(|it| it.0).collect();
    assert_eq!(
        handles,
        [
            Handle::Plane(1),
            Handle::Axis(0),
            Handle::Axis(2),
            Handle::Center
        ]
    );
}

#[test]
fn a_ring_turns_past_half_a_turn_by_whole_steps() {
    let radius = gizmo(GizmoMode::Rotate).reach(&view()) * 0.9;
    let on_ring = |degrees: f64| DQuat::from_rotation_y(degrees.to_radians()) * DVec3::Z * radius;
    let way = [40.0, 130.0, 220.0, 312.0].map(on_ring);
    let held = drag(gizmo(GizmoMode::Rotate), &view(), true, &way);
    assert_eq!((held.handle, &*held.readout), (Handle::Ring(1), "270°"));
    assert!((DQuat::from_array(held.delta.rotation) * DVec3::X).abs_diff_eq(DVec3::Z, 1e-9));
}

#[test]
fn a_ring_that_is_seen_from_its_edge_turns_with_its_near_side() {
    let (view, gizmo) = (view_from(DVec3::Z * 10.0), gizmo(GizmoMode::Rotate));
    let held = drag(gizmo, &view, false, &[DVec3::X * 0.5, DVec3::X * 1.5]);
    assert_eq!(held.handle, Handle::Ring(1));
    assert!((DQuat::from_array(held.delta.rotation) * DVec3::Z).x > 0.3);
}

#[test]
fn scaling_never_reaches_nothing() {
    let reach = gizmo(GizmoMode::Scale).reach(&view());
    let scale = |to: f64| {
        let way = [DVec3::Y * reach, DVec3::Y * reach * to];
        drag(gizmo(GizmoMode::Scale), &view(), true, &way)
            .delta
            .scale
    };
    assert_eq!([2.05, -3.0].map(scale), [[1.0, 2.0, 1.0], [1.0, 0.25, 1.0]]);
    let even = drag(
        gizmo(GizmoMode::Scale),
        &view(),
        true,
        &[DVec3::ZERO, DVec3::Y],
    )
    .delta;
    assert!(even.scale[0] > 1.0 && even.scale == [even.scale[0]; 3]);
}

#[test]
fn a_face_lands_on_the_grid_and_never_passes_the_opposite_one_which_stays() {
    // Its faces along Z are at −4.1 and −1.9.
    let faces = |to: f64| {
        let way = [DVec3::Z * 1.1, DVec3::Z * (to - AT.z)];
        let after = drag(block([2.0, 2.0, 2.2]), &view(), true, &way).gizmo();
        let half = after.faces.unwrap().extent.z / 2.0;
        DVec2::new(after.origin.z - half, after.origin.z + half)
    };
    assert!(faces(-0.45).abs_diff_eq(DVec2::new(-4.1, -0.5), 1e-9));
    assert!(faces(-7.0).abs_diff_eq(DVec2::new(-4.1, -4.0), 1e-9));
}
