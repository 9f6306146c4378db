//! Blobs by hash, and models from files.

mod extras;
mod files;
mod folders;
mod images;
mod instances;
mod interrupts;
pub mod kit;
mod meanwhile;
mod mending;
mod model_prefabs;
mod quantized;
mod reimport;
mod shared;
mod side_files;

use std::fs;
use std::path::Path;

use jarvig_link::{Link, LinkError, LinkOptions};
use jarvig_protocol::blob::{ImageEncoding, TextureData};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{Asset, AssetContent, AssetUuid, BlobHash, Command, ErrorKind, Sampler};
use jarvig_tests::{Server, run};
use serde_json::json;

use crate::support::execute;

fn texture(side: u32) -> (BlobHash, Vec<u8>) {
    let bytes = &vec![7; (side * side * 4) as usize];
    let blob = TextureData {
        width: side,
        height: side,
        encoding: ImageEncoding::Rgba8,
        bytes,
    }
    .encode();
    (BlobHash::of(&blob), blob)
}

fn refusal<T: std::fmt::Debug>(result: Result<T, LinkError>) -> (ErrorKind, String) {
    match result {
        Err(LinkError::Refused(refusal)) => (refusal.kind, refusal.message),
        other => panic!("not refused: {other:?}"),
    }
}

/// A metre square that faces +Z, with a green texture in a file beside it.
fn write_model(file: &Path) -> anyhow::Result<()> {
    let corners = [
        [-0.5f32, -0.5, 0.0],
        [0.5, -0.5, 0.0],
        [-0.5, 0.5, 0.0],
        [0.5, 0.5, 0.0],
    ];
    let numbers = corners.iter().flatten().chain(&[0.5; 8]);
    let bytes: Vec<u8> = numbers.flat_map(|number| number.to_le_bytes()).collect();
    fs::write(file.with_file_name("square.bin"), &bytes)?;
    image::RgbImage::from_pixel(2, 2, [0, 255, 0].into()).save(file.with_file_name("green.png"))?;
    let model = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "Square", "mesh": 0}],
        "meshes": [{"primitives": [{"mode": 5, "material": 0, "attributes": {"POSITION": 0, "TEXCOORD_0": 1}}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "green.png"}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": corners[0], "max": corners[3]},
            {"bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"uri": "square.bin", "byteLength": bytes.len()}],
    });
    Ok(fs::write(file, model.to_string())?)
}

#[test]
fn an_asset_can_name_a_blob_only_once_it_is_stored_and_then_it_outlasts_a_kill() {
    let mut server = Server::start();
    let (mut link, (hash, bytes)) = (server.link(), texture(2048));
    let content = AssetContent::Texture {
        blob: hash,
        sampler: Sampler::default(),
    };
    let asset = Asset {
        uuid: AssetUuid::random(),
        name: "Grey".into(),
        folder: String::new(),
        source: None,
        content,
    };
    let commands = [Command::CreateAsset(Box::new(asset))];
    assert_eq!(
        link.execute("", &commands).unwrap().unwrap_err().kind,
        ErrorKind::NotFound
    );
    assert_eq!(refusal(link.blobs().fetch(hash)).0, ErrorKind::NotFound);

    link.blobs()
        .upload(vec![(hash, bytes.clone())], drop)
        .unwrap();
    server.restart();
    assert!(*link.blobs().fetch(hash).unwrap() == *bytes);
    assert!(execute(&mut link, &commands).changed);
}

#[test]
fn the_server_refuses_a_blob_that_is_not_what_it_claims() {
    let server = Server::with_template("empty");
    let link = server.link();
    let upload = |hash, bytes| refusal(link.blobs().upload(vec![(hash, bytes)], drop)).1;
    assert!(upload(texture(1).0, texture(2).1).contains("do not match its hash"));
    assert!(upload(BlobHash::of(b"#!/bin/sh"), b"#!/bin/sh".into()).contains("neither a mesh"));
    assert_eq!(
        server
            .data()
            .join("worlds/main/blobs")
            .read_dir()
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn a_blob_damaged_on_the_server_is_caught_served_from_a_cache_and_mended_by_an_upload() {
    let server = Server::start();
    let (link, (hash, bytes)) = (server.link(), texture(4));
    link.blobs()
        .upload(vec![(hash, bytes.clone())], drop)
        .unwrap();
    let caching = || {
        let options = LinkOptions::new(Tool::Script).cache(Some(server.scratch().join("cache")));
        Link::connect(&server.invite, options).unwrap()
    };
    caching().blobs().fetch(hash).unwrap();

    fs::write(
        server.data().join(format!("worlds/main/blobs/{hash}")),
        &bytes[..20],
    )
    .unwrap();
    assert_eq!(link.blobs().fetch(hash), Err(LinkError::Damaged(hash)));
    assert_eq!(*caching().blobs().fetch(hash).unwrap(), *bytes);
    link.blobs()
        .upload(vec![(hash, bytes.clone())], drop)
        .unwrap();
    assert_eq!(*link.blobs().fetch(hash).unwrap(), *bytes);
}

#[test]
fn an_imported_model_shows_textured_to_a_client_that_has_no_files() {
    let server = Server::with_template("empty");
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("Café table.gltf");
    write_model(&model).unwrap();
    let result = server.json(&["import", model.to_str().unwrap()]);
    assert_eq!(result["root"], server.uuid("Café table"));
    assert_eq!(server.json(&["status"])["revision"], 2);
    drop(folder);

    let picture = server.scratch().join("picture.png");
    let mut render = server.jarvig();
    render.args([
        "render",
        "--eye",
        "0,0,1",
        "--size",
        "32x32",
        "--exposure",
        "2",
        "--out",
    ]);
    run(render.arg(&picture), b"").success();
    let [red, green, blue] = image::open(&picture).unwrap().into_rgb8()[(16, 16)].0;
    assert!(
        green > 120 && red < green / 2 && blue < green / 2,
        "{red} {green} {blue}"
    );
}

#[test]
fn a_broken_model_is_named_and_the_others_in_its_folder_land() {
    let server = Server::with_template("empty");
    let folder = tempfile::tempdir().unwrap();
    write_model(&folder.path().join("good.gltf")).unwrap();
    fs::write(folder.path().join("cut.glb"), b"glTF\x02\0\0\0\xff\0\0\0").unwrap();

    let absent = folder.path().join("absent.glb");
    let finished = run(
        server
            .jarvig()
            .args(["import", "--json"])
            .arg(folder.path())
            .arg(absent),
        b"",
    );
    let results = finished.json_lines();
    assert_eq!(
        results.iter().map(|it| &it["ok"]).collect::<Vec<_>>(),
        [false, true, false]
    );
    assert!(results[0]["message"].as_str().unwrap().contains("cut.glb"));
    assert_eq!(finished.code, Some(1));
    assert_eq!(server.json(&["status"])["entity_count"], 3);

    let good = folder.path().join("good.gltf");
    assert_eq!(
        server.json(&["import", "--library", good.to_str().unwrap()])["root"],
        json!(null)
    );
    assert_eq!(server.json(&["status"])["entity_count"], 3);
}
