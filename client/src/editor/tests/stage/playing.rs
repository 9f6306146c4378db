//! Play, Pause and Stop, and walking.

use egui::{Event, Key};
use glam::{DVec2, DVec3};
use jarvig_motion::{Course, Layout, WALKING_SPEED};
use jarvig_protocol::play::{Control, EYE_HEIGHT, Pawn, PawnId, PawnInput, Run, Stance};
use jarvig_protocol::wire::{Query, QueryResult};

use super::{Desk, Main, ScriptedWorld};
use crate::editor::link::News;
use crate::editor::model::stage::walker::{Stride, Walker};

const OWN: PawnId = PawnId(1);

fn standing(position: [f64; 3]) -> Pawn {
    Pawn {
        stance: Stance {
            position,
            ..Stance::default()
        },
        is_grounded: true,
        ..Pawn::default()
    }
}

impl ScriptedWorld {
    fn with_floor() -> Self {
        let mut world = Self::new();
        world.add_block("Floor", [100.0, -0.51, 0.0], [100.0, 1.0, 100.0]);
        world.oracle =
            Box::new(|it| matches!(it, Query::Play(_)).then_some(Ok(QueryResult::Played)));
        world
    }

    fn tell_of_run(&mut self, own: Option<PawnId>, is_paused: bool) {
        let players = vec![(OWN, "user-1".into()), (PawnId(2), "user-2".into())];
        self.run = Some(Run {
            revision: 7,
            is_paused,
            players,
            own,
        });
        (self.pawns).extend([
            (OWN, standing([100.0, 0.0, 0.0])),
            (PawnId(2), standing([100.0, 0.0, -9.0])),
        ]);
        self.news.push_back(News::RunChanged);
    }
}

impl Desk {
    fn play(&mut self) {
        self.click("Play");
        let world: &mut dyn std::any::Any = &mut *self.ui.state_mut().0.link;
        world
            .downcast_mut::<ScriptedWorld>()
            .unwrap()
            .tell_of_run(Some(OWN), false);
        while self.editor().stage.pawn_camera().is_none() {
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
        for pressed in [true, false] {
            let (physical_key, repeat, modifiers) = Default::default();
            self.ui.event(Event::Key {
                key,
                physical_key,
                pressed,
                repeat,
                modifiers,
            });
            self.ui.run_steps(frames);
        }
    }
}

#[test]
fn a_player_sees_a_read_only_runtime_and_stop_brings_back_the_selection_and_the_camera() {
    let mut desk = Desk::on(ScriptedWorld::with_floor());
    let selected = ["Lamp", "Crate"].map(|it| desk.uuid(it));
    desk.pick_all(&selected);
    let (camera, rows) = (
        desk.screens().drawn[&Main],
        desk.editor().outliner.version(),
    );
    desk.play();
    let Some(Control::Play(from)) = desk.last_control() else {
        panic!("Play was not asked for");
    };
    assert_eq!(
        DVec3::from(from.position),
        camera.position - DVec3::Y * EYE_HEIGHT
    );
    assert_eq!(
        desk.editor().outliner.rows_from(0).next().unwrap().label,
        "Runtime"
    );
    assert!(
        desk.shows("Runtime")
            && desk.shows("Read-only")
            && desk.shows("user-2")
            && !desk.has_gizmo()
    );

    // W walks, and is no tool.
    desk.hold_key(Key::W, 2);
    assert!(desk.screens().drawn[&Main].position.z < -1.0 && !desk.world().inputs.is_empty());
    assert_eq!(desk.editor().outliner.version(), rows);
    desk.click("Spot, Light");
    for key in [Key::Delete, Key::F, Key::B] {
        desk.key(key);
    }
    assert!(desk.requests().is_empty() && desk.shows("stop playing to edit"));

    desk.key(Key::Escape);
    assert_eq!(desk.last_control(), Some(Control::Stop));
    desk.elsewhere(|world| world.tell_of_run(None, false));
    assert_eq!(
        desk.editor().outliner.rows_from(0).next().unwrap().label,
        "World"
    );
    assert_eq!(
        (desk.screens().drawn[&Main], desk.selected()),
        (camera, &selected[..])
    );
    assert!(
        desk.has_gizmo() && desk.shows("Join 2 players") && desk.editor().figures().count() == 0
    );
}

#[test]
fn a_paused_pawn_takes_no_step_and_a_lost_connection_says_why_play_ended() {
    let mut desk = Desk::on(ScriptedWorld::with_floor());
    desk.play();
    desk.click("Pause");
    assert_eq!(desk.last_control(), Some(Control::Pause(true)));
    desk.elsewhere(|world| world.tell_of_run(Some(OWN), true));
    desk.hold_key(Key::W, 2);
    assert!(desk.world().inputs.is_empty() && desk.shows("Paused"));
    desk.key(Key::F6);
    assert_eq!(desk.last_control(), Some(Control::Pause(false)));

    desk.elsewhere(|world| {
        world.run = None;
        world.news.push_back(News::RunChanged);
    });
    assert!(desk.shows("the connection was lost") && desk.editor().can_edit());
}

#[test]
fn ones_own_walk_is_even_at_any_frame_rate_with_the_server_100_ms_behind() {
    let world = ScriptedWorld::with_floor();
    let course = || Course::build(Layout::of(&world.snapshot), |_| None);
    for seconds in [1.0 / 144.0, 1.0 / 60.0, 1.0 / 23.0] {
        let mut pawn = standing([100.0, 0.0, 0.0]);
        let (mut server, mut walker) = (course(), Walker::new(course(), pawn));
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
            let stride = Stride {
                seconds,
                keys,
                turn: DVec2::ZERO,
            };
            walker.walk(stride, |input| {
                sent.push_back((now, input));
                true
            });
            path.push(walker.figure().feet);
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
        let before = walker.figure().feet;
        pawn.stance.position[0] += 0.5;
        walker.settle(pawn);
        assert!(walker.figure().feet.abs_diff_eq(before, 1e-9));
        let idle = Stride {
            seconds,
            ..Stride::default()
        };
        assert!((0..200).any(|_| !walker.walk(idle, |_| panic!("a pawn at rest needs no input"))));
        assert!((walker.figure().feet.x - 100.5).abs() < 0.01);
    }
}
