//! Who plays, what they are shown, and how their pawns move.

use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue, LimitExceeded};
use jarvig_protocol::limits;
use jarvig_protocol::play::{Control, Heading, InputBatch, PawnId, PawnInput, PawnPose, Run};
use jarvig_protocol::wire::{ClientMessage, Query, ServerMessage};
use serde_json::json;

use super::fixture::ops::{destroy, folder, lamp, rename, reparent};
use super::fixture::{Fixture, ONE, ROOT, Socket, uuid};
use crate::authority::{Input, PlayOrder};
use crate::play::Simulation;

const PLAY: Control = Control::Play(PawnPose {
    position: [0.0; 3],
    heading: Heading(0),
});
const PAWN: PawnId = PawnId(1);

impl Fixture {
    /// With the connection's answer to the marker that it may be sent.
    fn control(&mut self, client: u64, control: Control) {
        self.send(client, ClientMessage::Query(1, Query::Play(control)));
        self.commit();
        self.input(client, Input::Drained);
        self.commit();
    }

    fn orders(&mut self) -> Vec<&'static str> {
        let name = |order| match order {
            PlayOrder::Start(_) => "start",
            PlayOrder::Join(..) => "join",
            PlayOrder::Leave(_) => "leave",
            PlayOrder::Pause(_) => "pause",
            PlayOrder::End => "end",
        };
        (self.authority.take_play_orders().into_iter().map(name)).collect()
    }

    fn simulation(&self) -> Simulation {
        Simulation::new(&self.authority.session().view(), &Vec::new()).unwrap()
    }
}

impl Socket {
    /// The last that it was told of the run.
    fn run(&self) -> Option<Run> {
        let told = self.messages().into_iter().filter_map(|it| match it {
            ServerMessage::Run(run) => Some(run),
            _ => None,
        });
        told.last().expect("news of the run")
    }

    fn refusal(&self) -> jarvig_protocol::ErrorKind {
        match self.messages().pop() {
            Some(ServerMessage::QueryResult(_, Err(it)) | ServerMessage::Reply(_, Err(it))) => {
                it.kind
            }
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn a_run_ends_when_its_last_player_leaves_however_they_leave() {
    let mut server = Fixture::new();
    let [first, second, onlooker] = [1, 2, 3].map(|it| server.join(it));
    server.control(1, PLAY);
    server.control(2, PLAY);
    server.control(2, PLAY);
    server.control(2, Control::Pause(true));
    assert_eq!(server.orders(), ["start", "join", "join", "pause"]);
    let runs = [&first, &second, &onlooker].map(|it| it.run().unwrap());
    assert!(runs.iter().all(|it| it.is_paused && it.players.len() == 2));
    assert_eq!(
        runs.map(|it| it.own),
        [Some(PawnId(1)), Some(PawnId(2)), None]
    );
    let newcomer = server.connect(4, 4, ROOT.0);
    server.commit();
    assert_eq!(newcomer.run().unwrap().players.len(), 2);

    server.control(1, Control::Stop);
    assert_eq!(
        (server.orders(), first.run().unwrap().own),
        (vec!["leave"], None)
    );
    server.input(2, Input::Leave);
    server.commit();
    assert_eq!(
        (server.orders(), onlooker.run()),
        (vec!["leave", "end"], None)
    );
    server.control(3, PLAY);
    assert_eq!(server.orders(), ["start", "join"]);
    assert!(!onlooker.run().unwrap().is_paused);
}

#[test]
fn a_player_is_shown_the_copy_alone_and_the_world_again_before_stop_is_answered() {
    let mut server = Fixture::new();
    let start = server.run(ONE, lamp(1, None)).revision;
    let [first, late] = [1, 2].map(|it| server.join(it));
    let brief = |socket: &Socket| {
        let heard = socket.heard().into_iter();
        heard
            .map(|it| it.split('(').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    server.control(1, PLAY);
    assert_eq!(brief(&first), ["Run", "QueryResult"]);

    let now = server.run(ONE, rename(1, "renamed")).revision;
    server.send(1, ClientMessage::Subscribe(vec![uuid(1)]));
    server.commit();
    assert_eq!(first.heard(), ["inspected 1"]);
    late.heard();
    server.control(2, PLAY);
    assert_eq!(
        brief(&late),
        [&format!("diff {start}"), "Run", "QueryResult"]
    );

    first.heard();
    server.control(1, Control::Stop);
    assert_eq!(
        brief(&first),
        [
            &format!("diff {now}"),
            "inspected renamed",
            "Run",
            "QueryResult"
        ]
    );
}

#[test]
fn a_player_cannot_edit_an_onlooker_cannot_pause_and_a_run_has_its_limit() {
    let mut server = Fixture::new();
    let (socket, hash) = (server.join(1), server.hash());
    server.control(1, Control::Pause(true));
    assert_eq!(socket.refusal(), InvalidOperation);
    let position = [f64::NAN; 3];
    server.control(
        1,
        Control::Play(PawnPose {
            position,
            ..PawnPose::default()
        }),
    );
    assert_eq!((socket.refusal(), server.orders()), (InvalidValue, vec![]));

    server.control(1, PLAY);
    server.rename(1, 1, "from the runtime");
    server.commit();
    assert_eq!((socket.refusal(), server.hash()), (InvalidOperation, hash));
    for client in 2..=limits::PLAYERS as u64 {
        server.join(client);
        server.control(client, PLAY);
    }
    let one_more = server.join(100);
    server.control(100, PLAY);
    assert_eq!(one_more.refusal(), LimitExceeded);
}

/// A floor that ends 3 m ahead of the origin, and a Spawn at each of these.
fn ledge(spawns: &[[f64; 3]]) -> Fixture {
    let mut server = Fixture::new();
    let floor = json!({"Transform": {"position": [0, -1, 47]}, "Block": {"size": [100, 2, 100]}});
    server.run(ROOT, json!({"op": "CreateEntity", "components": floor}));
    for (n, at) in spawns.iter().enumerate() {
        let components =
            json!({"Transform": {"position": at, "rotation": [0, 1, 0, 0]}, "Spawn": {}});
        server.run(
            ROOT,
            json!({"op": "CreateEntity", "uuid": format!("@{n}"), "components": components}),
        );
    }
    server
}

fn ahead(first: u64, count: usize) -> InputBatch {
    let input = PawnInput {
        forward: i8::MAX,
        ..PawnInput::default()
    };
    InputBatch {
        pawn: PAWN,
        first,
        inputs: vec![input; count],
    }
}

#[test]
fn pawns_take_the_spawns_in_turn_and_with_none_stand_where_they_ask() {
    let asked = PawnPose {
        position: [7.0, 0.0, 7.0],
        heading: Heading(5),
    };
    let places = |spawns: &[[f64; 3]]| {
        let mut simulation = ledge(spawns).simulation();
        (0..3).for_each(|id| simulation.join(PawnId(id), asked));
        let poses = simulation.pawns().into_iter().map(|it| it.1.pose);
        poses
            .map(|it| (it.position[0], it.heading.0))
            .collect::<Vec<_>>()
    };
    assert_eq!(places(&[]), [(7.0, 5); 3]);
    assert_eq!(
        places(&[[1.0, 0.0, 0.0], [2.0, 0.0, 0.0]]),
        [1.0, 2.0, 1.0].map(|x| (x, 32_768))
    );
}

#[test]
fn the_spawns_are_taken_in_the_order_of_the_outliner() {
    let mut server = ledge(&[0.0, 1.0, 2.0, 3.0].map(|x| [x, 0.0, 0.0]));
    let order = |server: &Fixture| {
        let mut simulation = server.simulation();
        (0..4).for_each(|id| simulation.join(PawnId(id), PawnPose::default()));
        let places = simulation.pawns().into_iter().map(|it| it.1.pose.position);
        Vec::from_iter(places.map(|it| it[0].round() as u32))
    };
    server.run(
        ONE,
        json!({"op": "Reparent", "target": "@3", "before": "@0"}),
    );
    assert_eq!(order(&server), [3, 0, 1, 2]);
    server.run(
        ONE,
        json!([
            folder(5, Some(3)),
            reparent(2, Some(5)),
            reparent(0, Some(1))
        ]),
    );
    assert_eq!(order(&server), [3, 2, 1, 0]);
    server.run(ONE, destroy(3));
    assert_eq!(order(&server), [1, 0, 2, 1]);
    server.restart();
    server.undo(ONE);
    assert_eq!(order(&server), [3, 2, 1, 0]);
    server.undo(ONE);
    assert_eq!(order(&server), [3, 0, 1, 2]);
}

#[test]
fn a_pawn_that_falls_out_of_the_world_respawns() {
    let mut simulation = ledge(&[[4.0, 0.0, 0.0]]).simulation();
    simulation.join(PAWN, PawnPose::default());
    simulation.steer(&ahead(0, 70));
    let heights = (0..400).map(|_| {
        simulation.tick();
        simulation.pawns()[0].1.pose.position[1]
    });
    assert!(heights.fold(0.0, f64::min) < -30.0);
    let pawn = simulation.pawns()[0].1;
    let [x, y, z] = pawn.pose.position;
    assert!(
        pawn.is_grounded && (x - 4.0).hypot(y).hypot(z) < 0.05,
        "{pawn:?}"
    );
    assert_eq!(pawn.inputs, 70);
}

#[test]
fn each_input_counts_once_in_order_and_no_flood_makes_a_pawn_faster() {
    let mut simulation = ledge(&[[0.0, 0.0, 90.0]]).simulation();
    simulation.join(PAWN, PawnPose::default());
    let after = |simulation: &mut Simulation, input_batches: &[InputBatch], ticks| {
        input_batches.iter().for_each(|it| simulation.steer(it));
        (0..ticks).for_each(|_| simulation.tick());
        simulation.pawns()[0].1.inputs
    };
    // Repeated, overlapping, late, and after a gap.
    let datagrams = [
        ahead(0, 3),
        ahead(0, 3),
        ahead(2, 4),
        ahead(0, 1),
        ahead(7, 5),
    ];
    assert_eq!(after(&mut simulation, &datagrams, 10), 6);
    let mut done = 6;
    for _ in 0..300 {
        done = after(&mut simulation, &[ahead(done, limits::PAWN_INPUTS)], 1);
    }
    assert_eq!(done, 310);
}

/// Where a pawn is after walking 6 m from z = 10 towards an entity that stands at z = 6.
fn walk_towards(mut components: serde_json::Value, height: f64) -> [f64; 3] {
    let mut server = ledge(&[[0.0, 0.0, 10.0]]);
    components["Transform"]["position"] = json!([0, height, 6]);
    server.run(
        ROOT,
        json!({"op": "CreateEntity", "components": components}),
    );
    let mut simulation = server.simulation();
    simulation.join(PAWN, PawnPose::default());
    simulation.steer(&ahead(0, 90));
    (0..100).for_each(|_| simulation.tick());
    simulation.pawns()[0].1.pose.position
}

#[test]
fn a_collider_stops_a_pawn_in_place_of_what_its_entity_draws() {
    let block = json!({"size": [4, 4, 4]});
    let hidden = json!({"visible": false});
    let hidden_with = |collider: serde_json::Value| {
        let large = json!({"scale": [3, 3, 3]});
        json!({"MeshRenderer": hidden, "Transform": large, "Collider": collider})
    };
    let sized = |shape: &str, size: [f64; 3]| json!({"shape": shape, "size": size});
    let (trigger, free) = (json!({"size": [4, 4, 4], "trigger": true}), 4.0);
    for (components, z) in [
        (json!({"Block": block}), 8.3),
        (json!({"Block": block, "Collider": {"shape": "mesh"}}), 8.3),
        (json!({"Block": block, "Collider": {"shape": "none"}}), free),
        (json!({"Block": block, "Collider": trigger}), free),
        (
            json!({"Block": block, "Collider": {"shape": "mesh", "trigger": true}}),
            free,
        ),
        (
            json!({"Block": block, "Collider": sized("box", [1.0; 3])}),
            6.8,
        ),
        (json!({"Collider": trigger}), free),
        (json!({"Collider": {"shape": "convex"}}), free),
        (json!({"Collider": sized("box", [4.0, 4.0, 2.0])}), 7.3),
        (json!({"Collider": sized("sphere", [1.0, 3.0, 1.0])}), 7.8),
        (json!({"Collider": sized("capsule", [2.0, 9.0, 0.1])}), 7.3),
        (
            json!({"Collider": {}, "Transform": {"scale": [3, 3, 3]}}),
            7.8,
        ),
        (json!({"MeshRenderer": hidden}), free),
        (json!({"MeshRenderer": hidden, "Collider": {}}), 6.8),
        (hidden_with(json!({"shape": "mesh"})), 7.8),
        (hidden_with(json!({"shape": "convex"})), 7.8),
        (hidden_with(json!({"shape": "mesh", "trigger": true})), free),
        (hidden_with(json!({"shape": "none"})), free),
    ] {
        let stopped = walk_towards(components.clone(), 0.9);
        // It slides round a curved one, once it has met it.
        let reach = stopped[0].hypot(stopped[2] - 6.0) * (stopped[2] - 6.0).signum();
        assert!((reach + 6.0 - z).abs() < 0.15, "{components}: {stopped:?}");
    }
}

#[test]
fn a_convex_collider_fills_in_the_steps_of_stairs() {
    // Stretched, each step is too high to climb, and their hull is a gentle slope.
    let height_on = |shape: &str| {
        let components = json!({
            "Block": {"shape": "stairs", "size": [4, 0.8, 6]},
            "Transform": {"scale": [1, 3, 1]},
            "Collider": {"shape": shape},
        });
        walk_towards(components, 0.6)[1]
    };
    assert!(height_on("mesh") < 0.1 && height_on("convex") > 1.0);
}

#[test]
fn a_pawn_walks_through_a_cut_doorway_and_is_stopped_once_the_cutter_moves() {
    let mut server = ledge(&[[0.0, 0.0, 10.0]]);
    let wall = json!({"Transform": {"position": [0, 1.5, 6]}, "Block": {"size": [8, 3, 0.3]}});
    let doorway = json!({"shape": "doorway", "size": [1, 2.2, 0.3], "operation": "subtract"});
    let cutter = json!({"Transform": {"position": [0, -0.4, 0]}, "Block": doorway});
    server.run(
        ROOT,
        json!([
            {"op": "CreateEntity", "uuid": "@7", "components": wall},
            {"op": "CreateEntity", "uuid": "@8", "parent": "@7", "components": cutter},
        ]),
    );
    for (x, end) in [(0.0, 4.0), (2.0, 6.45)] {
        server.run(
            ROOT,
            json!({"op": "SetProperty", "target": "@8", "component": "Transform", "field": "position", "value": [x, -0.4, 0]}),
        );
        let mut simulation = server.simulation();
        simulation.join(PAWN, PawnPose::default());
        simulation.steer(&ahead(0, 90));
        (0..100).for_each(|_| simulation.tick());
        let stopped = simulation.pawns()[0].1.pose.position;
        assert!((stopped[2] - end).abs() < 0.15, "{stopped:?}");
    }
}
