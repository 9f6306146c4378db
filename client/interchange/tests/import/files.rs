//! Containers, URIs, versions, extensions and folders.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jarvig_interchange::{ImportError, find_models, find_unsupported_models};
use serde_json::json;

use crate::fixture::{Gltf, Imported, assert_refused};

fn read_with_buffer_at(gltf: &mut Gltf, uri: &str) -> Result<Imported, ImportError> {
    gltf.json["buffers"][0]["uri"] = uri.into();
    gltf.read("models/model.gltf", gltf.json.to_string())
}

#[test]
fn a_buffer_comes_from_a_data_uri_or_a_relative_file() {
    let mut gltf = Gltf::triangle();
    gltf.write("common/a b é.bin", &gltf.bin);
    gltf.write("models/100%25.bin", &gltf.bin);
    let data = format!(
        "data:application/octet-stream;base64,{}",
        STANDARD.encode(&gltf.bin)
    );
    let files = [
        "../common/a%20b%20%C3%A9.bin",
        "..\\common\\a b é.bin",
        "100%25.bin",
    ];
    for uri in files.into_iter().chain([data.as_str()]) {
        let imported = read_with_buffer_at(&mut gltf, uri).unwrap();
        imported.assert_bounds([0.0; 3], [1.0, 1.0, 0.0]);
    }
}

#[test]
fn absolute_paths_and_schemes_are_not_followed() {
    let mut gltf = Gltf::triangle();
    let path = gltf.write("data.bin", &gltf.bin).display().to_string();
    let escaped = path.replace('/', "%2F");
    for uri in [
        &path,
        &escaped,
        &format!("file://{path}"),
        "C:\\data.bin",
        "https:data.bin",
    ] {
        assert_refused(read_with_buffer_at(&mut gltf, uri), "only relative paths");
    }
}

#[test]
fn a_buffer_that_is_missing_short_or_no_file_is_refused() {
    let mut gltf = Gltf::triangle();
    gltf.write("models/short.bin", &gltf.bin[..8]);
    for (uri, cause) in [
        ("gone.bin", "buffers/0: \"gone.bin\": it cannot be read"),
        (
            "short.bin",
            "\"short.bin\": it holds 8 bytes, fewer than its byteLength of 36",
        ),
        ("../models", "not a regular file"),
        ("data:;base64,!!", "not valid base64"),
    ] {
        assert_refused(read_with_buffer_at(&mut gltf, uri), cause);
    }
}

#[test]
fn a_byte_order_mark_padding_and_decimal_integers_are_tolerated() {
    let text = br#"{"asset":{"version":"2.1"},"scene":0.0,"scenes":[{"nodes":[0e0]}],
        "meshes":null,"nodes":[{"name":"caf"#;
    let bytes = [b"\xef\xbb\xbf", &text[..], b"\xe9\"}]}\0\0"].concat();
    let imported = Gltf::empty().read("old.gltf", bytes).unwrap();
    assert_eq!(imported.names(), ["old", "caf\u{fffd}"]);
    imported.assert_warns("not UTF-8");
}

#[test]
fn utf_16_with_a_byte_order_mark_reads_as_utf_8_does() {
    // The pairs of surrogates run past the part of a file that is looked at first.
    let name = "é🌲".repeat(160);
    let text = json!({"asset": {"version": "2.0"}, "nodes": [{"name": name}]});
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let text = format!("\u{feff}{text:#}");
        let bytes: Vec<_> = text.encode_utf16().flat_map(order).collect();
        let imported = Gltf::empty().read("wide.gltf", bytes).unwrap();
        assert_eq!(imported.names(), ["wide", &name]);
        assert_eq!(imported.model.warnings, [""; 0]);
    }
}

#[test]
fn a_file_that_is_not_gltf_2_says_why() {
    for (text, cause) in [
        ("", "it is empty"),
        ("solid cube", "GLB magic"),
        ("{\0}\0", "UTF-16"),
        ("version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("{\"asset\":", "not valid JSON"),
        ("{}", "missing field `asset`"),
        (
            r#"{"asset":{"version":"1.0"},"nodes":{}}"#,
            "glTF version \"1.0\"",
        ),
        (
            r#"{"asset":{"version":"2.1","minVersion":"2.1"}}"#,
            "minVersion",
        ),
        (
            r#"{"asset":{"version":"2.0"},"nodes":[{"mesh":-1}]}"#,
            "nodes[0].mesh",
        ),
    ] {
        assert_refused(Gltf::empty().read("bad.gltf", text), cause);
    }
}

#[test]
fn a_glb_cut_anywhere_is_refused() {
    let gltf = Gltf::triangle();
    let bytes = gltf.glb();
    for length in 4..bytes.len() {
        assert_refused(gltf.read("cut.glb", &bytes[..length]), "truncated");
    }
}

#[test]
fn an_unknown_extension_is_refused_by_name_only_if_required() {
    let mut gltf = Gltf::triangle();
    gltf.json["extensionsUsed"] = json!(["ACME_fur"]);
    gltf.import().assert_warns("\"ACME_fur\" is not supported");
    gltf.require("ACME_fur");
    gltf.assert_refused("requires the extension \"ACME_fur\"");
}

#[test]
fn text_from_the_file_cannot_act_on_a_terminal() {
    let mut gltf = Gltf::empty();
    gltf.require("\x1b[2J\n");
    gltf.assert_refused("\"\\u{1b}[2J\\n\"");
}

#[test]
fn a_folder_gives_its_models_at_any_depth_sorted() {
    let gltf = Gltf::empty();
    let models = ["a/deep/c.GLB", "b.gltf", "z.gltf.glb"].map(|name| gltf.write(name, ""));
    let other = gltf.write("a/b.bin", "");
    gltf.write("._b.gltf", "");
    assert_eq!(find_models(gltf.folder.path()).unwrap(), models);
    assert_eq!(find_models(&other).unwrap(), [other]);
    assert!(find_models(&gltf.folder.path().join("gone")).is_err());
}

#[test]
fn a_folder_gives_every_format_of_a_model_and_names_those_that_are_not_read() {
    let gltf = Gltf::empty();
    let write = |name| gltf.write(name, "");
    let models = ["FBX/wall.FBX", "GLB/wall.glb", "OBJ/wall.obj"].map(write);
    let others = ["DAE/wall.dae", "wall.Blend"].map(write);
    write("OBJ/wall.mtl");
    write("License.txt");
    assert_eq!(find_models(gltf.folder.path()).unwrap(), models);
    assert_eq!(find_unsupported_models(gltf.folder.path()).unwrap(), others);
    assert!(find_unsupported_models(&others[0]).unwrap().is_empty());
}

#[cfg(unix)]
#[test]
fn a_loop_of_links_lists_each_model_once() {
    use std::os::unix::fs::symlink;

    let gltf = Gltf::empty();
    let (root, model) = (gltf.folder.path(), gltf.write("kit/wall.glb", ""));
    symlink(root, root.join("kit/up")).unwrap();
    symlink(root.join("kit"), root.join("other name")).unwrap();
    assert_eq!(find_models(root).unwrap(), [model]);
}
