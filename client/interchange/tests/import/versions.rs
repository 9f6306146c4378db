//! Finding a file's earlier version among many of its name.

use std::path::PathBuf;

use image::ImageFormat;
use jarvig_interchange::{Imports, ModelUpdate, Placement, ReimportMode, read_model};
use jarvig_protocol::components::{Described, MeshRenderer, Transform};
use jarvig_protocol::{Asset, AssetKind, Command, EntityDetails, EntityUuid};
use serde_json::{Value, json};

use crate::fixture::{Gltf, picture};

/// What the files do to a world of these assets, and how many comparisons that takes.
fn reimport(world: &[Asset], files: &[PathBuf]) -> (Vec<ModelUpdate>, usize) {
    let mut imports = Imports::new(world.to_vec(), files.iter().map(PathBuf::as_path));
    let revisions = files.iter().map(|file| {
        let mut model = read_model(file, Placement::Scene, &[]).expect("a model");
        imports
            .reimport(file, &mut model, ReimportMode::Recognise)
            .expect("a revision")
    });
    (revisions.collect(), imports.comparisons())
}

fn created(revisions: &[ModelUpdate]) -> Vec<Asset> {
    let commands = revisions.iter().flat_map(|it| &it.assets);
    let assets = commands.filter_map(|command| match command {
        Command::CreateAsset(asset) => Some(Asset::clone(asset)),
        _ => None,
    });
    assets.collect()
}

/// Files with equal names inside, in 20 heights and any number of shades.
fn scenes(home: &Gltf, folder: &str, numbers: impl Iterator<Item = usize>) -> Vec<PathBuf> {
    let scene = |number: usize| {
        let mut gltf = Gltf::bare_mesh();
        let top = [0.0, 1.0 + (number % 20) as f32, 0.0];
        gltf.attribute("POSITION", &[[0.0; 3], [1.0, 0.0, 0.0], top]);
        gltf.json["meshes"][0]["name"] = "Chair".into();
        gltf.material(json!({"name": "Oak", "emissiveFactor": [(number / 20) as f64 / 1e3, 0, 0]}));
        home.write(&format!("{folder}/{number}/scene.glb"), gltf.glb())
    };
    numbers.map(scene).collect()
}

#[test]
fn each_of_400_namesakes_finds_its_own_import_in_a_few_comparisons_wherever_it_lies() {
    let home = Gltf::empty();
    let files = scenes(&home, "first", 0..400);
    let world = created(&reimport(&[], &files).0);
    for (files, most) in [(files, 1), (scenes(&home, "moved", (0..400).rev()), 16)] {
        let (revisions, comparisons) = reimport(&world, &files);
        assert!(
            revisions
                .iter()
                .all(|it| it.earlier.is_some() && it.assets.is_empty())
        );
        assert!(comparisons <= most * files.len(), "{comparisons}");
    }
}

#[test]
fn a_new_namesake_does_not_take_the_import_of_a_file_that_comes_after_it() {
    let home = Gltf::empty();
    let files = scenes(&home, "kit", 0..2);
    let world = created(&reimport(&[], &files[1..]).0);
    let revisions = reimport(&world, &files).0;
    assert!(revisions[0].earlier.is_none());
    assert!(revisions[1].earlier.is_some() && revisions[1].assets.is_empty());
}

#[test]
fn a_model_too_large_for_a_prefab_is_placed_as_plain_entities() {
    for (count, fits) in [(190, true), (210, false)] {
        let mut gltf = Gltf::empty();
        gltf.json["nodes"] = vec![json!({"extras": "a".repeat(250_000)}); count].into();
        let file = gltf.write("large.glb", gltf.glb());
        let mut model = read_model(&file, Placement::Scene, &[]).unwrap();
        let mut imports = Imports::new(Vec::new(), [file.as_path()].into_iter());
        let update = (imports.reimport(&file, &mut model, ReimportMode::Recognise)).unwrap();
        assert_eq!(update.prefab.is_some(), fits);
        assert_eq!(update.entities.len(), if fits { 1 } else { count + 1 });
        assert_eq!(model.warnings.concat().contains("plain entities"), !fits);
    }
}

/// A node of our export, whose mesh is its own: its number there, its name, its mesh's, and its x.
type Exported<'a> = (u8, &'a str, &'a str, f64);

/// Every mesh has the `height` of its file, as when a program has written all of them anew.
fn exported(nodes: &[Exported<'_>], height: f32) -> Gltf {
    let mut gltf = Gltf::bare_mesh();
    gltf.attribute("POSITION", &[[0.0; 3], [1.0, 0.0, 0.0], [0.0, height, 0.0]]);
    let primitives = [gltf.primitive().clone()];
    gltf.json["asset"]["generator"] = "JARVIG".into();
    (gltf.json["nodes"], gltf.json["meshes"]) = (Value::Null, Value::Null);
    for &(number, name, mesh, x) in nodes {
        let mesh = gltf.push("meshes", json!({"name": mesh, "primitives": primitives}));
        let extras = json!({"uuid": format!("00000000-0000-4000-8000-{number:012}")});
        let node = json!({"name": name, "mesh": mesh, "translation": [x, 0, 0], "extras": extras});
        gltf.push("nodes", node);
    }
    gltf
}

/// Imports the file from a folder of its own, and says whether that has changed the world.
fn import_into(world: &mut Vec<Asset>, gltf: &Gltf) -> bool {
    let update = (reimport(world, &[gltf.write("level.glb", gltf.glb())]).0).remove(0);
    let commands = [update.assets, update.prefab.expect("a prefab").commands].concat();
    for command in &commands {
        if let Command::CreateAsset(new) | Command::ReviseAsset { new, .. } = command {
            world.retain(|asset| asset.uuid != new.uuid);
            world.push(Asset::clone(new));
        }
    }
    !commands.is_empty()
}

/// Of the world's only prefab, from left to right: each node's source, name and mesh.
fn placed(world: &[Asset]) -> Vec<(EntityUuid, String, Asset)> {
    let [prefab] = Vec::from_iter(world.iter().filter_map(Asset::as_prefab))[..] else {
        panic!("the file was not taken for a version");
    };
    let x = |node: &EntityDetails| {
        Transform::from_known_fields(node.component(Transform::TYPE).expect("a pose")).position[0]
    };
    let mut nodes = prefab.nodes[1..].to_vec();
    nodes.sort_by(|one, other| x(one).total_cmp(&x(other)));
    let nodes = nodes.into_iter().map(|node| {
        let fields = node.component(MeshRenderer::TYPE).expect("a renderer");
        let mesh = MeshRenderer::from_known_fields(fields).mesh;
        let mesh = world.iter().find(|asset| asset.uuid == mesh);
        (node.uuid, node.name, mesh.expect("its mesh").clone())
    });
    nodes.collect()
}

#[test]
fn nodes_and_their_meshes_are_known_by_their_uuids_when_all_else_has_changed() {
    let mut world = Vec::new();
    let first = [
        (1, "Wall", "Box 2.5", 1.0),
        (2, "Wall", "Box 2.5", 2.0),
        (3, "Wall", "Solid", 3.0),
        (4, "Wall", "Solid", 4.0),
    ];
    import_into(&mut world, &exported(&first, 1.0));
    let before = placed(&world);

    let second = [
        (3, "Gate", "Arch", 3.5),
        (4, "Wall", "Solid.001", 4.5),
        (2, "Wall.001", "Box 2.5", 2.5),
        (1, "Wall.002", "Box 2.001", 1.5),
    ];
    assert!(import_into(&mut world, &exported(&second, 2.0)));
    let after = placed(&world);
    for (old, new) in before.iter().zip(&after) {
        assert_eq!((old.0, old.2.uuid), (new.0, new.2.uuid));
        assert_ne!(old.2.content, new.2.content);
    }
    let names = Vec::from_iter(after.iter().map(|it| format!("{}: {}", it.1, it.2.name)));
    let wanted = [
        "Wall: Box 2.5",
        "Wall: Box 2.5",
        "Gate: Arch",
        "Wall: Solid",
    ];
    assert_eq!(names, wanted);
    assert!(!import_into(&mut world, &exported(&second, 2.0)));
}

#[test]
fn of_nodes_with_one_uuid_the_one_that_has_kept_its_name_is_the_original() {
    let mut world = Vec::new();
    import_into(&mut world, &exported(&[(1, "Key", "Brass", 1.0)], 1.0));
    let before = placed(&world);

    let copies = [
        (1, "Another key", "Brass.009", 3.0),
        (1, "Key.008", "Brass.008", 2.0),
        (1, "Key.007", "Brass.007", 1.5),
    ];
    import_into(&mut world, &exported(&copies, 2.0));
    let after = placed(&world);
    assert_eq!(
        (after[0].0, after[0].2.uuid),
        (before[0].0, before[0].2.uuid)
    );
    let names = Vec::from_iter(after.iter().map(|it| &it.1));
    assert_eq!(names, ["Key", "Key.008", "Another key"]);
    assert!(!import_into(&mut world, &exported(&copies, 2.0)));
}

#[test]
fn a_texture_that_another_program_has_repeated_in_our_export_is_one_asset() {
    let mut gltf = Gltf::triangle();
    gltf.attribute("TEXCOORD_0", &[[0.0; 2]; 3]);
    gltf.json["nodes"][0]["extras"] = json!({"jarvig": {"Tags": {"tags": ["wall"]}}});
    let first = gltf.texture(&picture(ImageFormat::Png, 2, 2));
    gltf.json["images"][0]["name"] = "Brick".into();
    let second = gltf.push("textures", gltf.json["textures"][first].clone());
    gltf.material(
        json!({"emissiveTexture": {"index": first}, "occlusionTexture": {"index": second}}),
    );
    assert_eq!(gltf.import().count(AssetKind::Texture), 1);
}
