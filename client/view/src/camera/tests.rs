use super::*;

const SIZE: DVec2 = DVec2::new(400.0, 800.0);

fn home() -> EditorCamera {
    EditorCamera {
        size: SIZE,
        ..EditorCamera::home(ViewId::Main)
    }
}

fn dolly(notches: f64) -> Motion {
    let at = DVec2::ZERO;
    Motion::Dolly { notches, at }
}

fn shows_at(camera: &EditorCamera, point: DVec3) -> Option<DVec2> {
    Some(Projection::new(camera.camera(), SIZE).point(point)?.0)
}

#[test]
fn looking_turns_on_the_spot_and_orbiting_about_the_pivot() {
    let home = home();
    let (mut looked, mut orbited) = (home, home);
    looked.apply(Motion::Look(DVec2::new(20.0, 0.0)));
    assert_eq!(looked.position, home.position);
    assert!(shows_at(&looked, home.pivot()).unwrap().x < SIZE.x / 2.0 - 10.0);

    orbited.apply(Motion::Orbit(DVec2::new(200.0, 9000.0)));
    assert!(orbited.pivot().abs_diff_eq(home.pivot(), 1e-9));
    assert!(orbited.forward().abs_diff_eq(DVec3::NEG_Y, 1e-9));
}

#[test]
fn a_pan_keeps_the_pivot_under_the_pointer() {
    let mut camera = home();
    let (pivot, drag) = (camera.pivot(), DVec2::new(30.0, -70.0));
    camera.apply(Motion::Pan(drag));
    let at = shows_at(&camera, pivot).unwrap();
    assert!(at.abs_diff_eq(SIZE / 2.0 + drag, 1e-6), "{at}");
}

#[test]
fn a_dolly_passes_through_its_pivot_and_never_leaves_the_world() {
    let home = home();
    let mut camera = home;
    (0..40).for_each(|_| camera.apply(dolly(1.0)));
    assert!((camera.position - home.pivot()).dot(home.forward()) > 0.5);
    camera.apply(dolly(-1e6));
    assert!(camera.position.abs().max_element() <= limits::POSITION);
}

#[test]
fn the_wheel_and_shift_set_how_far_a_flight_goes() {
    let home = home();
    let mut camera = home;
    camera.apply(Motion::Throttle(1.0));
    camera.apply(Motion::Fly {
        direction: DVec3::NEG_Z,
        seconds: 0.5,
        fast: true,
    });
    let expected = home.position + home.forward() * (4.0 * 1.2 * 4.0 * 0.5);
    assert!(camera.position.abs_diff_eq(expected, 1e-9));
}

#[test]
fn framing_brings_a_far_box_wholly_into_a_narrow_view() {
    let mut camera = home();
    let min = DVec3::splat(1e9);
    let max = min + DVec3::new(30.0, 1.0, 2.0);
    let bounds = Aabb { min, max };
    camera.frame(bounds);
    let across = bounds.corners().map(|it| shows_at(&camera, it).unwrap().x);
    assert!(across[7] - across[0] > SIZE.x / 2.0);
}

#[test]
fn a_flat_view_keeps_the_pivot_and_gives_the_perspective_back_as_it_was() {
    let home = home();
    let mut camera = home;
    camera.mode = ViewMode::Top;
    let north = shows_at(&camera, home.pivot() + DVec3::new(0.0, 500.0, -1.0)).unwrap();
    assert!((north.x - SIZE.x / 2.0).abs() < 1e-9 && north.y < SIZE.y / 2.0 - 50.0);
    camera.mode = ViewMode::Perspective;
    assert_eq!(camera, home);
}

#[test]
fn a_flat_view_zooms_about_the_pointer() {
    let mut camera = home();
    camera.mode = ViewMode::Side;
    let at = DVec2::new(50.0, 700.0);
    let under = camera.projection().ray(at).at(1.0);
    camera.apply(Motion::Dolly { notches: 3.0, at });
    assert!(shows_at(&camera, under).unwrap().abs_diff_eq(at, 1e-6));
    assert!(camera.pivot_distance < home().pivot_distance);
}

#[test]
fn a_colleague_who_follows_sees_the_same() {
    for mode in ViewMode::ALL {
        let (mut ours, mut theirs) = (home(), EditorCamera::home(ViewId::Side));
        ours.mode = mode;
        theirs.adopt(&ours.viewpoint());
        let [a, b] = [ours, theirs].map(|it| it.camera());
        assert!(a.position.abs_diff_eq(b.position, 1e-5), "{mode:?}");
        assert!(
            a.orientation.angle_between(b.orientation) < 1e-5,
            "{mode:?}"
        );
        assert_eq!(theirs.mode, mode);
    }
}

#[test]
fn a_memory_that_was_tampered_with_gives_a_camera_that_works() {
    let mut camera = home();
    camera.restore(&CameraSettings {
        position: [1e300; 3],
        pitch: 9.0,
        pivot_distance: -1.0,
        speed: 0.0,
        exposure: 1e9,
        ..camera.settings()
    });
    assert!(camera.pivot().is_finite() && camera.pivot_distance > 0.0 && camera.speed > 0.0);
    assert_eq!((camera.exposure, camera.pitch), (20.0, FRAC_PI_2));
}
