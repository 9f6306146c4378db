//! What colleagues do while a file is being imported again.

use std::ops::ControlFlow;

use jarvig_files::{ImportOptions, Imported, Phase};
use jarvig_tests::Server;
use serde_json::{Value, json};

use super::extras::{components, request};
use super::kit::{kit, write};
use super::model_prefabs::{at, children, set};
use super::reimport::asset;

fn hall(server: &Server, nodes: Value, roughness: f64) -> String {
    let (mut json, bin) = kit(&[("Pillar", 1.0, &["Stone"])], roughness);
    json["nodes"] = nodes;
    write(server.scratch(), "hall.glb", (json, bin))
}

/// A world with one instance, of the nodes A and B, and its root.
fn furnished() -> (Server, Value) {
    let server = Server::with_template("empty");
    let file = hall(&server, json!([at("A", 0, 0.0), at("B", 0, 2.0)]), 0.5);
    let root = server.json(&["import", &file])["root"].take();
    (server, root)
}

/// `colleague` runs once the import has read the world and the file.
fn import_during(
    server: &Server,
    file: String,
    colleague: impl FnOnce(),
) -> Result<Imported, String> {
    let (mut colleague, mut result) = (Some(colleague), None);
    jarvig_files::import(
        &mut server.link(),
        &[file.into()],
        ImportOptions::default(),
        |progress| {
            if let Some(run) = colleague.take_if(|_| progress.phase == Phase::Applying) {
                run();
            }
            ControlFlow::Continue(())
        },
        |_, imported| result = Some(imported),
    )
    .expect("a link");
    assert!(colleague.is_none());
    result.expect("a report")
}

#[test]
fn edits_of_the_prefab_and_its_material_are_kept_beside_the_files_changes() {
    let (server, root) = furnished();
    let ([a, b], stone) = (
        ["A", "B"].map(|it| server.uuid(it)),
        asset(&server, "Stone"),
    );
    let nodes = json!([at("A", 0, 1.0), at("C", 0, 9.0), at("B", 0, 3.0)]);
    let imported = import_during(&server, hall(&server, nodes, 0.75), || {
        request(
            &server,
            json!([
                {"op": "SetMaterialProperty", "material": stone, "field": "metallic", "value": 0.25},
                {"op": "RenameAsset", "asset": stone, "name": "Granite"},
                {"op": "MoveAssets", "assets": [stone], "folder": "Rocks"},
                {"op": "EditPrefab", "target": root},
                {"op": "CreateEntity", "name": "Torch", "parent": root},
                set(&a, "Transform", "scale", json!([2, 2, 2])),
                set(&b, "Transform", "position", json!([7, 0, 0])),
            ]),
        );
    });
    let warnings = imported.unwrap().warnings;
    assert!(
        matches!(&warnings[..], [one] if one.contains("changed its \"B\" meanwhile")),
        "{warnings:?}"
    );
    assert_eq!(children(&server, &root), ["A", "C", "B", "Torch"]);
    let [a, b] = ["A", "B"].map(|name| components(&server, name)["Transform"].take());
    assert_eq!(
        [&a["position"][0], &a["scale"][0], &b["position"][0]],
        [1.0, 2.0, 7.0]
    );
    let link = server.link();
    let mut materials = link.replica().snapshot().materials();
    let granite = &materials.find(|it| it.name == "Granite").unwrap().material;
    assert_eq!([granite.metallic, granite.roughness], [0.25, 0.75]);
    assert!(
        link.replica()
            .snapshot()
            .folders()
            .any(|it| it.1 == "Rocks")
    );
}

#[test]
fn what_cannot_be_merged_is_refused_and_goes_through_the_next_time() {
    let (server, root) = furnished();
    let file = hall(&server, json!([at("A", 0, 0.0)]), 0.5);
    let refusal = import_during(&server, file.clone(), || {
        request(
            &server,
            json!([
                {"op": "EditPrefab", "target": root},
                {"op": "CreateEntity", "name": "Torch", "parent": server.uuid("B"), "components": {"Transform": {}}},
            ]),
        );
    });
    assert!(refusal.unwrap_err().contains("rearranged meanwhile"));
    server.run(&["import", &file]).success();
    assert_eq!(
        components(&server, "Torch")["Transform"]["position"][0],
        2.0
    );

    let file = hall(&server, json!([at("A", 0, 0.0), at("D", 0, 5.0)]), 0.5);
    let refusal = import_during(&server, file.clone(), || {
        server.run(&["import", &file]).success();
    });
    assert!(refusal.unwrap_err().contains("imported by someone else"));
    assert_eq!(children(&server, &root), ["A", "D", "Torch"]);
}
