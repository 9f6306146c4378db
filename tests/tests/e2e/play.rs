//! Walking a level together, while others go on building it.

use std::f64::consts::{FRAC_PI_2, PI};
use std::time::Duration;

use jarvig_link::{Event, Link};
use jarvig_motion::{CollisionLayout, CollisionWorld, Prediction};
use jarvig_protocol::components::{Block, Described, SphereReflectionProbe};
use jarvig_protocol::play::{Control, Heading, Pawn, PawnInput, PawnPose, TICK};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{Command, ErrorKind};
use jarvig_tests::{Conditions, Proxy, Server, connect, run};
use serde_json::{Value, json};

use crate::assets::kit::{kit, write};
use crate::support::{create, execute, move_to, named, poll_until};

/// 100 ms there and back, and one packet in twenty lost.
const FAR: Conditions = Conditions {
    delay: Duration::from_millis(50),
    loss: 0.05,
    ..Conditions::PERFECT
};

fn play(link: &mut Link) {
    link.play(Control::Play(PawnPose::default()))
        .expect("a pawn");
    poll_until(link, "the pawn to land", |it| pawn(it).is_grounded);
}

fn pawn(link: &Link) -> Pawn {
    *link.replica().own_pawn().expect("it plays")
}

/// A client that runs ahead of the server, as the editor does.
struct Player {
    link: Link,
    prediction: Prediction,
}

impl Player {
    fn join(mut link: Link) -> Self {
        play(&mut link);
        let (layout, blobs) = (
            CollisionLayout::of(link.replica().snapshot()),
            link.blobs().clone(),
        );
        let prediction = Prediction::new(
            CollisionWorld::build(layout, |it| blobs.fetch(it).ok()),
            pawn(&link),
        );
        Self { link, prediction }
    }

    /// Runs for some metres, if nothing is in the way. The server must then agree to the last bit.
    fn run(&mut self, heading: f64, metres: f64) -> [f64; 3] {
        let input = PawnInput {
            heading: Heading::from_radians(heading),
            forward: i8::MAX,
            run: true,
            ..PawnInput::default()
        };
        let mut steps = (metres / jarvig_motion::RUNNING_SPEED / TICK.as_secs_f64()).round() as u32;
        while steps > 0 || !self.prediction.pawn().is_grounded {
            let input = if steps > 0 {
                input
            } else {
                PawnInput {
                    forward: 0,
                    ..input
                }
            };
            if self.link.steer(input) {
                self.prediction.step(input);
                steps = steps.saturating_sub(1);
            } else {
                self.link.wait(TICK);
            }
        }
        poll_until(&mut self.link, "the inputs to count", |it| {
            it.unsettled_inputs() == 0
        });
        assert_eq!(pawn(&self.link), self.prediction.pawn());
        pawn(&self.link).pose.position
    }
}

#[track_caller]
fn assert_near(found: [f64; 3], expected: [f64; 3]) {
    let is_near = (0..3).all(|it| (found[it] - expected[it]).abs() < 0.1);
    assert!(is_near, "{found:?}, not {expected:?}");
}

#[test]
fn two_walk_the_courtyard_and_see_each_other_while_a_third_edits_it() {
    let server = Server::with_template("courtyard");
    // One upright triangle, stretched and put across the way west of the gate.
    let model = write(
        server.scratch(),
        "screen.glb",
        kit(&[("Screen", 1.0, &["Cloth"])], 0.5),
    );
    let root = server.json(&["import", &model])["root"].clone();
    for (field, value) in [("position", json!([-7, 0, 3])), ("scale", json!([9, 9, 1]))] {
        server.request(&json!({"op": "SetProperty", "target": root, "component": "Transform", "field": field, "value": value}));
    }
    let proxy = Proxy::start(&server.invite("user-1", "editor"), FAR);
    let mut one = Player::join(connect(&proxy.invite, Tool::Editor));
    let mut builder = server.link();
    let stairs = named(&builder, "Stairs");
    execute(&mut builder, &[Command::DestroyEntity { target: stairs }]);
    let mut two = Player::join(connect(&server.invite("user-2", "viewer"), Tool::Editor));
    assert_near(pawn(&two.link).pose.position, [0.0, 0.0, 13.0]);

    std::thread::scope(|scope| {
        scope.spawn(|| {
            for (heading, metres) in [(0.0, 8.4), (-FRAC_PI_2, 3.6), (0.0, 3.0), (-FRAC_PI_2, 5.2)]
            {
                one.run(heading, metres);
            }
            // Up the stairs that the world no longer has, to the wall of the house.
            assert_near(one.run(0.0, 20.0), [8.8, 3.0, -8.69]);
        });
        scope.spawn(|| {
            two.run(0.0, 8.4);
            two.run(FRAC_PI_2, 5.6);
            assert_near(two.run(0.0, 6.0), [-5.6, 0.0, 3.31]);
            // To the coping of the south wall.
            assert_near(two.run(PI, 9.0), [-5.6, 0.0, 8.59]);
        });
        for step in 0..20 {
            execute(&mut builder, &[create(&format!("Built {step}"), None)]);
        }
    });
    let pawns = [&one, &two].map(|it| pawn(&it.link));
    for player in [&mut one, &mut two] {
        poll_until(&mut player.link, "both pawns", |link| {
            let players = link.replica().run().into_iter().flat_map(|it| &it.players);
            players
                .filter_map(|it| link.replica().pawn(it.0))
                .eq(&pawns)
        });
        assert!(player.link.replica().row(stairs).is_some());
    }
    let names = builder
        .replica()
        .run()
        .unwrap()
        .players
        .iter()
        .map(|it| &it.1);
    assert!(names.eq(["user-1", "user-2"]) && builder.replica().row(stairs).is_none());
}

#[test]
fn a_run_changes_no_revision_and_after_stop_nothing_of_its_copy_is_left() {
    let server = Server::with_template("courtyard");
    let [mut player, mut late, mut builder] = [(); 3].map(|()| server.link());
    let before = builder.status().unwrap();
    play(&mut player);
    player.poll();
    let input = PawnInput {
        forward: 100,
        ..PawnInput::default()
    };
    assert!((0..30).all(|_| player.steer(input)));
    let events = poll_until(&mut player, "the steps", |it| it.unsettled_inputs() == 0);
    assert!(
        events.iter().all(|it| *it == Event::PawnsMoved),
        "{events:?}"
    );
    let refusal = player
        .execute("", &[create("From the runtime", None)])
        .unwrap()
        .unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::InvalidOperation);
    assert_eq!(builder.status().unwrap(), before);
    assert_eq!(
        player.replica().hierarchy_revision(),
        before.hierarchy_revision
    );

    // So many that the world's lists get pages which the copy lacks.
    let copy = player.replica().snapshot().digest();
    let add = |data: jarvig_protocol::ComponentData| Command::CreateEntity {
        uuid: None,
        name: "New".into(),
        parent: None,
        components: vec![data],
    };
    let mut commands = vec![add(Block::default().to_data()); 9000];
    let gone = ["Court probe", "Paving"].map(|it| named(&builder, it));
    commands.extend(gone.map(|target| Command::DestroyEntity { target }));
    commands.extend([
        add(SphereReflectionProbe::default().to_data()),
        move_to(named(&builder, "House"), [9.0; 3]),
    ]);
    execute(&mut builder, &commands);
    late.status().unwrap();
    play(&mut late);
    assert_eq!(late.replica().snapshot().digest(), copy);
    assert_eq!(late.replica().entity_count() as u64, before.entity_count);

    let (world, after) = (
        builder.replica().snapshot().digest(),
        builder.status().unwrap(),
    );
    for link in [&mut player, &mut late] {
        link.play(Control::Stop).unwrap();
        let scene = link.replica().snapshot();
        assert_eq!(scene.digest(), world);
        assert!(scene.probes().all(|it| !gone.contains(&it.0.entity)));
        assert!(
            scene
                .instances()
                .all(|it| !gone.contains(&it.record.entity))
        );
        poll_until(link, "nothing", |it| it.replica().own_pawn().is_none());
    }
    assert_eq!(
        (builder.status().unwrap(), builder.replica().run()),
        (after, None)
    );
}

#[test]
fn a_pause_holds_a_pawn_in_the_air_and_a_lost_player_ends_the_run() {
    let server = Server::with_template("empty");
    let proxy = Proxy::start(&server.invite, Conditions::PERFECT);
    let (mut player, mut other) = (connect(&proxy.invite, Tool::Script), server.link());
    player.play(Control::Play(PawnPose::default())).unwrap();
    player.play(Control::Pause(true)).unwrap();
    // A newcomer's pawn comes with a tick after the pause.
    other.play(Control::Play(PawnPose::default())).unwrap();
    let id = player.replica().run().unwrap().own.unwrap();
    poll_until(&mut other, "the first pawn", |it| {
        it.replica().pawn(id).is_some()
    });
    let held = other.replica().pawn(id).copied();
    std::thread::sleep(10 * TICK);
    other.status().unwrap();
    assert!(!other.steer(PawnInput::default()) && other.replica().pawn(id).copied() == held);
    other.play(Control::Pause(false)).unwrap();
    poll_until(&mut other, "it to fall on", |it| {
        it.replica().pawn(id).copied() != held
    });

    other.play(Control::Stop).unwrap();
    proxy.cut();
    for link in [&mut player, &mut other] {
        poll_until(link, "the run to end", |it| it.replica().run().is_none());
    }
}

#[test]
fn a_script_plays_between_its_edits_and_is_told_where_it_is() {
    let server = Server::with_template("empty");
    let lines = [
        json!({"op": "Walk", "seconds": 1}),
        json!({"op": "CreateEntity", "components": {"Terrain": {"size": 64}}}),
        json!({"op": "Play", "position": [1, 0, 2], "heading": FRAC_PI_2}),
        json!({"op": "Walk", "seconds": 0.5, "forward": 1}),
        json!({"op": "CreateEntity"}),
        json!({"op": "Walk", "seconds": 1, "forward": 2}),
        json!([{"op": "Stop"}]),
        json!({"op": "Pause"}),
        json!({"op": "Walk", "seconds": 1}),
        json!({"op": "Resume"}),
        json!({"op": "Stop"}),
        json!({"op": "CreateEntity"}),
    ];
    let input = lines.map(|it| it.to_string()).join("\n");
    let results = run(server.jarvig().arg("do"), input.as_bytes()).json_lines();
    let refused = results.iter().enumerate().filter(|it| it.1["ok"] == false);
    let refused: Vec<_> = refused
        .map(|(line, it)| (line, it["message"].as_str().unwrap()))
        .collect();
    let causes = [
        (0, "send Play first"),
        (4, "read-only"),
        (5, "from -1 to 1"),
        (6, "request of its own"),
        (8, "paused"),
    ];
    assert_eq!(refused.len(), causes.len(), "{refused:?}");
    for ((line, message), (expected, cause)) in refused.into_iter().zip(causes) {
        assert!(
            line == expected && message.contains(cause),
            "{line}: {message}"
        );
    }
    let walked = results[3]["run"]["players"][0]["position"].clone();
    assert_near(serde_json::from_value(walked).unwrap(), [-1.0, 0.0, 2.0]);
    assert_eq!(
        (&results[7]["run"]["paused"], &results[10]["run"]),
        (&json!(true), &Value::Null)
    );
    assert_eq!(results[11]["changed"], true);
}

#[test]
fn a_player_starts_at_the_first_spawn_in_the_outliner() {
    let mut server = Server::with_template("empty");
    let uuid = |x: u8| format!("0000000{x}-0000-4000-8000-000000000000");
    for x in 1..=3 {
        let components = json!({"Transform": {"position": [x, 0, 0]}, "Spawn": {}});
        server.request(&json!({"op": "CreateEntity", "uuid": uuid(x), "components": components}));
    }
    server.request(&json!({"op": "Reparent", "target": uuid(3), "before": uuid(1)}));
    let start = |server: &Server| {
        let mut link = server.link();
        link.play(Control::Play(PawnPose::default())).unwrap();
        pawn(&link).pose.position[0]
    };
    assert_eq!(start(&server), 3.0);
    server.request(&json!({"op": "Reparent", "target": uuid(3), "parent": uuid(2)}));
    server.process.kill();
    server.restart();
    assert_eq!(start(&server), 1.0);
}
