//! Play, Pause and Stop, and walking.

use egui::Key;
use egui_kittest::kittest::Queryable;
use glam::{DVec2, DVec3};
use jarvig_motion::{CollisionLayout, CollisionWorld, WALKING_SPEED};
use jarvig_protocol::components::{Described, Spawn};
use jarvig_protocol::play::{Control, EYE_HEIGHT, Pawn, PawnInput, PawnPose};
use jarvig_protocol::wire::Query;
use jarvig_view::ViewId::Main;

use super::walker::{WalkInput, Walker};
use crate::testing::{TestApp, TestServer};

fn standing(position: [f64; 3]) -> Pawn {
    Pawn {
        pose: PawnPose {
            position,
            ..PawnPose::default()
        },
        is_grounded: true,
        ..Pawn::default()
    }
}

impl TestServer {
    fn with_floor() -> Self {
        let mut world = Self::new();
        world.add_block("Floor", [100.0, -0.51, 0.0], [100.0, 1.0, 100.0]);
        // The first player takes the first.
        for z in [0.0, -9.0] {
            world.add("Spawn", [100.0, 0.0, z], Some(Spawn {}.to_data()));
        }
        world
    }
}

impl TestApp {
    fn play(&mut self) {
        self.ui.get_by_label("Play").click();
        self.ui.run_steps(3);
        self.server()
            .colleague()
            .ask(Query::Play(Control::Play(PawnPose::default())));
        while self.editor().views.pawn_camera.is_none() {
            self.ui.step();
        }
        self.ui.run();
    }

    fn last_control(&self) -> Option<Control> {
        self.world().queries.iter().rev().find_map(|it| match it {
            Query::Play(control) => Some(*control),
            _ => None,
        })
    }

    fn hold_key(&mut self, key: Key, frames: usize) {
        for event in crate::widgets::keys::keystroke(egui::Modifiers::NONE, key) {
            self.ui.event(event);
            self.ui.run_steps(frames);
        }
    }
}

#[test]
fn a_player_sees_a_read_only_runtime_and_stop_brings_back_the_selection_and_the_camera() {
    let mut app = TestApp::on(TestServer::with_floor());
    let selected = ["Lamp", "Crate"].map(|it| app.uuid(it));
    app.pick_all(&selected);
    let (camera, rows) = (
        app.renderer().drawn[&Main],
        app.editor().world.hierarchy.version(),
    );
    app.play();
    let Some(Control::Play(from)) = app.last_control() else {
        panic!("Play was not asked for");
    };
    assert_eq!(
        DVec3::from(from.position),
        camera.position - DVec3::Y * EYE_HEIGHT
    );
    assert_eq!(
        app.editor()
            .world
            .hierarchy
            .rows_from(0)
            .next()
            .unwrap()
            .label,
        "Runtime"
    );
    assert!(
        app.shows("Runtime")
            && app.shows("Read-only")
            && app
                .ui
                .query_by_role_and_label(egui::Role::Note, "user-2")
                .is_some()
            && !app.has_gizmo()
    );

    // W walks, and is no tool.
    assert!(app.renderer().drawn[&Main].position.z > -0.1);
    app.hold_key(Key::W, 2);
    assert!(app.renderer().drawn[&Main].position.z < -1.0 && app.world().has_steered);
    assert_eq!(app.editor().world.hierarchy.version(), rows);
    app.click("Spot, Light");
    for key in [Key::Delete, Key::F, Key::B] {
        app.key(key);
    }
    assert!(app.requests().is_empty() && app.shows("stop playing to edit"));

    app.key(Key::Escape);
    assert_eq!(app.last_control(), Some(Control::Stop));

    assert_eq!(
        app.editor()
            .world
            .hierarchy
            .rows_from(0)
            .next()
            .unwrap()
            .label,
        "World"
    );
    assert_eq!(
        (app.renderer().drawn[&Main], app.selected()),
        (camera, &selected[..])
    );
    assert!(
        app.has_gizmo() && app.shows("Join 1 player") && app.editor().views.extras.pawns.is_empty()
    );
}

#[test]
fn a_paused_pawn_takes_no_step_and_a_lost_connection_says_why_play_ended() {
    let mut app = TestApp::on(TestServer::with_floor());
    app.play();
    app.click("Pause");
    assert_eq!(app.last_control(), Some(Control::Pause(true)));

    app.hold_key(Key::W, 2);
    assert!(!app.world().has_steered && app.shows("Paused"));
    app.key(Key::F6);
    assert_eq!(app.last_control(), Some(Control::Pause(false)));

    app.elsewhere(TestServer::go_offline);
    assert!(app.shows("the connection was lost") && app.editor().can_edit());
}

#[test]
fn ones_own_walk_is_even_at_any_frame_rate_with_the_server_100_ms_behind() {
    let app = TestApp::on(TestServer::with_floor());
    let collision_world =
        || CollisionWorld::build(CollisionLayout::of(app.editor().snapshot()), |_| None);
    for seconds in [1.0 / 144.0, 1.0 / 60.0, 1.0 / 23.0] {
        let mut pawn = standing([100.0, 0.0, 0.0]);
        let (mut server, mut walker) = (collision_world(), Walker::new(collision_world(), pawn));
        let (mut sent, mut path) = (std::collections::VecDeque::new(), Vec::new());
        let keys = PawnInput {
            forward: i8::MAX,
            ..PawnInput::default()
        };
        for frame in 0..100 {
            let now = f64::from(frame) * seconds;
            while let Some((_, input)) = sent.pop_front_if(|it: &mut (f64, _)| it.0 + 0.1 <= now) {
                server.step(&mut pawn, input);
                pawn.inputs += 1;
            }
            walker.settle(pawn);
            let input = WalkInput {
                seconds,
                keys,
                turn: DVec2::ZERO,
            };
            walker.walk(input, |step| {
                sent.push_back((now, step));
                true
            });
            path.push(walker.shown().feet);
        }
        // It is under way within two ticks, long before the server has heard of it.
        let first = path.iter().position(|it| it.z < 0.0).unwrap();
        assert!(first as f64 * seconds <= 2.0 / 60.0);
        for pair in path[first + 1..].windows(2) {
            let speed = (pair[1] - pair[0]) / seconds;
            assert!(
                speed.abs_diff_eq(DVec3::NEG_Z * WALKING_SPEED, 0.2),
                "{speed}"
            );
        }

        // A correction is eased in, and then the editor comes to rest.
        let before = walker.shown().feet;
        pawn.pose.position[0] += 0.5;
        walker.settle(pawn);
        assert!(walker.shown().feet.abs_diff_eq(before, 1e-9));
        let idle = WalkInput {
            seconds,
            ..WalkInput::default()
        };
        assert!((0..200).any(|_| !walker.walk(idle, |_| panic!("a pawn at rest needs no input"))));
        assert!((walker.shown().feet.x - 100.5).abs() < 0.01);
    }
}
