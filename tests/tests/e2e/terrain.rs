//! Sculpting together, and a terrain's ways in and out.

use std::fs;
use std::path::Path;

use image::{ImageBuffer, Luma};
use jarvig_link::Link;
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::terrain::{Area, Brush, Heightfield, Stroke};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{Command, EntityUuid};
use jarvig_tests::{Server, connect};
use serde_json::json;

use crate::assets::kit;
use crate::support::{execute, poll_until};

fn ground(link: &mut Link) -> Heightfield {
    link.status().expect("an answer");
    poll_until(link, "nothing", |_| true);
    let terrain = link.replica().snapshot().terrains().next();
    terrain.expect("a terrain").ground.clone()
}

fn sculpt(target: EntityUuid, brush: Brush, x: f64) -> [Command; 1] {
    let stroke = Box::new(Stroke {
        brush,
        radius: 40.0,
        strength: 0.5,
        height: Some(4.0),
        dabs: vec![[x, 1000.0], [x + 9.0, 1010.0]],
    });
    [Command::Sculpt { target, stroke }]
}

#[test]
fn a_lit_terrain_is_copied_as_a_tree_and_the_copy_outlasts_its_hidden_parent() {
    let mut server = Server::with_template("empty");
    let hidden = json!({"Transform": {"scale": [1e-6, 1e-6, 1e-6]}});
    server.request(&json!({"op": "CreateEntity", "name": "Hidden", "components": hidden}));
    let parent = server.uuid("Hidden");
    let lit = json!({"Transform": {"scale": [0.5, 0.5, 0.5]}, "Terrain": {"size": 2048}, "PointLight": {}});
    let create =
        json!({"op": "CreateEntity", "name": "Hills", "parent": parent, "components": lit});
    server.request(&create);
    let (target, mut link) = (server.uuid("Hills"), server.link());
    execute(
        &mut link,
        &sculpt(target.parse().unwrap(), Brush::Raise, 0.0),
    );
    let sculpted = ground(&mut link);

    let refused = server.request(&json!({"op": "DuplicateEntity", "target": target}));
    assert!(
        refused["message"]
            .as_str()
            .unwrap()
            .contains("DuplicateTree"),
        "{refused}"
    );
    let done = server.request(&json!([
        {"op": "DuplicateTree", "targets": [target]},
        {"op": "DestroyEntity", "target": target},
        {"op": "DestroyEntity", "target": parent},
    ]));
    assert!(
        done["warnings"][0]
            .as_str()
            .is_some_and(|it| it.contains("scale")),
        "{done}"
    );
    server.process.kill();
    server.restart();
    assert_eq!(done["created"], json!([server.uuid("Hills")]));
    assert_eq!(ground(&mut server.link()), sculpted);
}

#[test]
fn two_who_sculpt_one_place_at_once_converge_and_each_takes_back_their_own() {
    let mut server = Server::with_template("empty");
    let mut links =
        ["user-1", "user-2"].map(|it| connect(&server.invite(it, "editor"), Tool::Editor));
    let terrain = Terrain {
        size: 2048.0,
        ..Terrain::default()
    };
    let create = Command::CreateEntity {
        uuid: None,
        name: "Hills".into(),
        parent: None,
        components: vec![terrain.to_data()],
    };
    let target = execute(&mut server.link(), &[create]).created[0];
    let places = || (0..10).map(|it| f64::from(it) * 13.0 - 60.0);
    // Both brushes change the ground whichever comes first, and the second depends on the order.
    for x in places() {
        for (link, brush) in links.iter_mut().zip([Brush::Raise, Brush::Flatten]) {
            link.request("", &sculpt(target, brush, x)).unwrap();
        }
    }
    for link in &mut links {
        poll_until(link, "the answers", |it| it.pending() == 0);
    }
    let [one, two] = &mut links;
    let both = ground(one);
    assert!(both == ground(two) && both.height_at([0.0, 1000.0]) > 1.0);
    assert_eq!(one.replica().entity_count(), 2, "chunks are not rows");
    server.restart();
    assert_eq!(ground(&mut server.link()), both);

    // What is left is the first one's strokes, as if they had been alone.
    while execute(two, &[Command::Undo]).changed {}
    let mut alone = terrain.ground();
    for [command] in places().map(|x| sculpt(target, Brush::Raise, x)) {
        if let Command::Sculpt { stroke, .. } = command {
            alone.heights = stroke.apply(&alone);
        }
    }
    assert!(alone != both);
    assert!(ground(one) == alone);
    while execute(one, &[Command::Undo]).changed {}
    assert!(ground(two).heights.is_flat());
}

#[test]
fn a_heightmap_becomes_a_terrain_that_level_text_keeps_and_a_model_bakes() {
    let server = Server::with_template("empty");
    let path = |name: &str| server.scratch().join(name).to_str().unwrap().to_owned();
    let slope = |x: u32, y: u32| Luma([(x * 400 + y * y % 97) as u16]);
    ImageBuffer::from_fn(129, 129, slope)
        .save(path("slope.png"))
        .unwrap();
    ImageBuffer::from_fn(129, 1, slope)
        .save(path("strip.png"))
        .unwrap();
    server
        .run(&["import", &path("strip.png")])
        .failure(1, "strip.png: it is 129×1 pixels");
    let imported = server.json(&[
        "import",
        &path("slope.png"),
        "--spacing",
        "2",
        "--height",
        "65.535",
    ]);
    let root = imported["root"].as_str().unwrap();
    assert_eq!(ground(&mut server.link()).height_at([128.0, -128.0]), 51.2);
    let shown = json!({"size": 256.0, "spacing": 2.0, "material": "builtin:grid", "layers": []});
    assert_eq!(server.json(&["show", root])["components"]["Terrain"], shown);
    server.request(&json!({"op": "CreateEntity", "name": "Start", "components": {"Spawn": {}}}));

    let export = |name| {
        server.run(&["export", &path(name)]).success();
        fs::read(path(name)).unwrap()
    };
    let before = String::from_utf8(export("level.json")).unwrap();
    server.request(&json!({"op": "Sculpt", "target": root, "brush": "raise", "radius": 9, "strength": 1, "dabs": [[32, 32]]}));
    let after = String::from_utf8(export("level.json")).unwrap();
    assert_eq!(
        before
            .lines()
            .zip(after.lines())
            .filter(|(a, b)| a != b)
            .count(),
        1
    );
    let other = Server::with_template("empty");
    other.run(&["load", &path("level.json")]).success();
    assert_eq!(
        other.json(&["status"])["hash"],
        server.json(&["status"])["hash"]
    );

    export("level.glb");
    let model = kit::read(path("level.glb").as_ref());
    assert_eq!(
        model["meshes"][0]["primitives"].as_array().unwrap().len(),
        4
    );
    assert_eq!(model["nodes"][0]["extras"]["jarvig"]["Terrain"], shown);
    other.run(&["import", &path("level.glb")]).success();
    assert_eq!(other.link().replica().snapshot().spawns().count(), 2);
}

#[test]
fn paint_and_holes_are_kept_by_level_text_and_baked_into_a_model() {
    let server = Server::with_template("empty");
    let path = |name: &str| server.scratch().join(name).to_str().unwrap().to_owned();
    let target = EntityUuid::random().to_string();
    server.request(&json!([
        {"op": "CreateEntity", "uuid": target, "components": {"Terrain": {"size": 64, "material": "builtin:grass"}}},
        {"op": "Paint", "target": target, "material": "builtin:dirt", "radius": 4, "dabs": [[9, 9]]},
        {"op": "Paint", "target": target, "hole": true, "radius": 23, "dabs": [[-16, -16]]},
    ]));
    let shown = &server.json(&["show", &target])["components"]["Terrain"];
    assert!(shown["layers"] == json!(["builtin:dirt"]) && shown.get("paint_1").is_none());
    server.run(&["export", &path("level.json")]).success();
    let other = Server::with_template("empty");
    other.run(&["load", &path("level.json")]).success();
    assert_eq!(ground(&mut other.link()), ground(&mut server.link()));

    server.run(&["export", &path("level.glb")]).success();
    let model = kit::read(path("level.glb").as_ref());
    // One of the four chunks is all holes, and one has a layer.
    let primitives =
        [0, 1].map(|mesh| &model["meshes"][mesh]["primitives"].as_array().unwrap()[..]);
    let [[_, _, base], [layer]] = primitives else {
        panic!("{model}");
    };
    let alpha_mode = |part: &serde_json::Value| {
        model["materials"][part["material"].as_u64().unwrap() as usize]["alphaMode"].clone()
    };
    assert_eq!([base, layer].map(alpha_mode), [json!(null), json!("BLEND")]);
    assert!(layer["attributes"]["COLOR_0"].is_u64());
    other.run(&["import", &path("level.glb")]).success();
}

/// A level heightmap, at this share of white.
fn write_plateau(file: &Path, [width, height]: [u32; 2], share: f64) -> String {
    fs::create_dir_all(file.parent().expect("a folder")).expect("a folder");
    let image = ImageBuffer::from_pixel(width, height, Luma([(share * 65535.0) as u16]));
    image.save(file).expect("a file");
    file.to_string_lossy().into()
}

#[test]
fn importing_a_heightmap_again_changes_its_heights_and_nothing_else() {
    let server = Server::with_template("empty");
    let (path, mut link) = (server.scratch().join("hill.png"), server.link());
    let file = write_plateau(&path, [65, 33], 0.2);
    let first = server.json(&["import", &file, "--spacing", "2", "--height", "10"]);
    let root = first["root"].as_str().unwrap();
    for request in [
        json!({"op": "Rename", "target": root, "name": "Isle"}),
        json!({"op": "CreateEntity", "name": "Hut", "parent": root}),
        json!({"op": "Paint", "target": root, "material": "builtin:dirt", "radius": 6, "dabs": [[20, 0]]}),
        json!({"op": "Paint", "target": root, "hole": true, "radius": 3, "dabs": [[-20, 0]]}),
        json!({"op": "Sculpt", "target": root, "brush": "raise", "radius": 9, "strength": 1, "dabs": [[0, 0]]}),
    ] {
        server.request(&request);
    }
    let (edited, status) = (ground(&mut link), server.json(&["status"]));
    for flags in [&[][..], &["--update"], &["--height", "10"]] {
        let again = server.json(&[&["import", &file], flags].concat());
        assert_eq!(again["assets"], "unchanged");
    }
    assert_eq!(server.json(&["status"])["hash"], status["hash"]);

    write_plateau(&path, [65, 33], 0.6);
    let second = server.json(&["import", &file]);
    assert_eq!([&second["root"], &second["assets"]], [root, "updated"]);
    assert!(second["warnings"].to_string().contains("sculpted"));
    let updated = ground(&mut link);
    assert_eq!(updated.height_at([0.0; 2]), 6.0);
    let heights = edited.heights.clone();
    assert_eq!(Heightfield { heights, ..updated }, edited);
    assert_eq!(server.json(&["show", root])["name"], "Isle");
    server.request(&json!({"op": "Undo"}));
    assert_eq!(ground(&mut link), edited);

    // Finer, and square: the margin goes, and paint and the hole stay where they are.
    write_plateau(&path, [129, 129], 0.6);
    server.run(&["import", &file, "--spacing", "1"]).success();
    let finer = ground(&mut link);
    let [holes, paint] =
        [&finer.holes, &finer.paint[0]].map(|it| it.window(Area::new([-64; 2], [64; 2])));
    assert_eq!(
        [holes.get([-20, 0]), holes.get([0, 60]), paint.get([20, 0])],
        [1000, 0, 1000]
    );
    assert_eq!((finer.size, finer.height_at([0.0, 60.0])), (128.0, 6.0));
    assert_eq!(link.status().unwrap().entity_count, 3);
}

#[test]
fn a_heightmap_of_the_same_name_from_elsewhere_is_a_version_only_if_equal_or_so_said() {
    let server = Server::with_template("empty");
    let write = |folder: &str, share| {
        write_plateau(
            &server.scratch().join(folder).join("hill.png"),
            [9, 9],
            share,
        )
    };
    let import = |file: &str, flags: &[&str]| server.json(&[&["import", file], flags].concat());
    let own = write("own", 0.2);
    let root = import(&own, &[])["root"].clone();
    assert_eq!(import(&write("equal", 0.2), &[])["assets"], "unchanged");
    assert_eq!(import(&write("moved", 0.4), &["--update"])["root"], root);
    assert_eq!(import(&write("moved", 0.6), &[])["root"], root);
    let other = import(&write("other", 0.8), &[]);
    assert!(other["assets"] == "added" && other["warnings"].to_string().contains("--update"));
    for flag in ["--as-new", "--copy"] {
        assert_eq!(import(&own, &[flag])["placed"], true);
    }
    assert_eq!(server.link().status().unwrap().entity_count, 5);
}
