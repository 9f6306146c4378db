//! Finding a file's earlier version among many of its name.

use std::path::PathBuf;

use jarvig_interchange::{Imports, ModelUpdate, Placement, ReimportMode, read_model};
use jarvig_protocol::{Asset, Command};
use serde_json::json;

use crate::fixture::Gltf;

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
