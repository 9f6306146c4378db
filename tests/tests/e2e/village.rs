//! The template `village`.

use glam::{DVec2, DVec3};
use jarvig_motion::{CollisionLayout, CollisionWorld};
use jarvig_protocol::play::{Control, Heading, Pawn, PawnInput, PawnPose};
use jarvig_tests::Server;

/// Goes from one X and Z to the next, with no jump, and gives the height that it arrives at.
#[track_caller]
fn walk(world: &mut CollisionWorld, pawn: &mut Pawn, way: &[[f64; 2]]) -> f64 {
    for goal in way {
        let has_arrived = (0..2000).any(|_| {
            let [x, _, z] = pawn.pose.position;
            let left = DVec2::from(*goal) - DVec2::new(x, z);
            let input = PawnInput {
                heading: Heading::from_radians((-left.x).atan2(-left.y)),
                forward: i8::MAX,
                ..PawnInput::default()
            };
            world.step(pawn, input);
            left.length() < 0.15
        });
        let at = DVec3::from(pawn.pose.position);
        assert!(has_arrived, "stuck at {at}, on the way to {goal:?}");
    }
    pawn.pose.position[1]
}

#[test]
fn a_pawn_walks_from_the_spawn_into_the_inn_the_cave_and_up_the_tower() {
    let server = Server::with_template("village");
    let mut link = server.link();
    link.play(Control::Play(PawnPose::default())).unwrap();
    let (layout, blobs) = (CollisionLayout::of(link.replica().snapshot()), link.blobs());
    let world = &mut CollisionWorld::build(layout, |hash| blobs.fetch(hash).ok());
    let mut in_the_square = *link.replica().own_pawn().unwrap();
    assert!(
        walk(world, &mut in_the_square, &[[0.0, 20.0]]) > 0.5,
        "on the bridge"
    );
    walk(world, &mut in_the_square, &[[0.0, 2.0]]);
    let mut go = |way: &[[f64; 2]]| walk(world, &mut in_the_square.clone(), way);

    let inn = [
        [-3.0, -1.0],
        [-3.0, -13.0],
        [-0.2, -14.0],
        [-0.2, -15.2],
        [-5.8, -15.2],
    ];
    let upstairs = go(&[&inn[..], &[[-5.8, -12.0]]].concat());
    assert!((upstairs - 3.15).abs() < 0.05, "{upstairs}");

    let road = [[-8.5, -3.0], [-9.0, -7.0], [-12.0, -19.0], [-21.0, -25.0]];
    let by_the_chest = go(&[&road[..], &[[-21.0, -34.0]]].concat());
    assert!(by_the_chest.abs() < 0.1, "{by_the_chest}");

    let road = [[2.5, 0.0], [4.0, -10.0], [6.0, -22.0], [6.0, -25.2]];
    let spiral = (1..=58).map(|step| {
        let (sin, cos) = (f64::from(step) * 20.0).to_radians().sin_cos();
        [6.0 + 1.8 * sin, -27.0 + 1.8 * cos]
    });
    let lookout = go(&Vec::from_iter(road.into_iter().chain(spiral)));
    assert!((lookout - 14.9).abs() < 0.05, "{lookout}");
}

#[test]
fn it_has_no_problem_and_has_prefabs_overrides_and_game_data() {
    let server = Server::with_template("village");
    server.run(&["check"]).success();
    let count = |query| server.json(&["find", query]).as_array().unwrap().len();
    assert!(count("prefab:Fir") > 150 && count("tag:scatter") == 5);
    assert_eq!(["type:Door", "Door.key=null"].map(count), [1, 0]);
    assert_eq!(["type:Villager", "Villager.patrol=null"].map(count), [2, 1]);
    let smithy = server.json(&["show", &server.uuid("Smithy")]);
    assert_eq!(smithy["prefab"]["overrides"].as_array().unwrap().len(), 2);
}
