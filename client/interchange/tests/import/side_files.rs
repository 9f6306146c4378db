//! Which files a model can and cannot have the importer read.

use std::path::Path;

use image::ImageFormat;
use jarvig_interchange::{Placement, read_model};
use serde_json::json;

use crate::fixture::{Gltf, picture};

const MODEL: &str = "downloads/kit/rock.gltf";

/// Why the triangle is refused with its buffer at `uri`, if it is.
fn refusal(gltf: &mut Gltf, uri: &str, root: Option<&str>) -> Option<String> {
    gltf.json["buffers"][0]["uri"] = uri.into();
    let model = gltf.write(MODEL, gltf.json.to_string());
    let root = root.map(|it| gltf.folder.path().join(it));
    let read = read_model(&model, Placement::Scene, root.as_slice());
    read.err().map(|it| it.to_string())
}

#[track_caller]
fn assert_names(refusal: Option<String>, uri: &str, cause: &str) {
    let message = refusal.unwrap_or_else(|| panic!("{uri} is read"));
    assert!(
        message.contains(uri) && message.contains(cause),
        "{message}"
    );
}

#[test]
fn a_buffer_must_be_near_not_hidden_and_named_as_one() {
    let mut gltf = Gltf::triangle();
    let mut attempt = |uri: &str| {
        gltf.write(
            &format!("downloads/kit/{}", uri.replace("%2e", ".")),
            &gltf.bin,
        );
        refusal(&mut gltf, uri, None)
    };
    for uri in [
        "a.bin",
        "A.BIN",
        "b/c.glbuf",
        "../d.glbin",
        "../e/f.bin",
        "rock.dat",
        "rock",
    ] {
        assert_eq!(attempt(uri), None);
    }
    for (uri, cause) in [
        ("../../notes.bin", "outside"),
        ("%2e%2e/%2e%2e/notes.bin", "outside"),
        ("b/../../../downloads-2/notes.bin", "outside"),
        (".git/pack.bin", "hidden"),
        ("../.keys/key.bin", "hidden"),
        (".key.bin", "hidden"),
        ("notes.txt", "private file"),
        ("../id_rsa", "private file"),
        ("../rock.txt", "private file"),
        ("backup/2026/rock.dat", "private file"),
        ("keys/rock", "private file"),
    ] {
        assert_names(attempt(uri), uri, cause);
    }
}

#[test]
fn a_root_widens_where_files_may_lie_and_not_what_they_may_be() {
    let mut gltf = Gltf::triangle();
    for file in ["art/a.bin", "art/notes.txt", "art/.cache/b.bin"] {
        gltf.write(file, &gltf.bin);
    }
    let mut attempt = |uri, root| refusal(&mut gltf, uri, Some(root));
    assert_eq!(attempt("../../art/a.bin", "art"), None);
    assert_eq!(attempt("../../art/.cache/b.bin", "art/.cache"), None);
    assert_names(attempt("../../art/a.bin", "art/.cache"), "a.bin", "--root");
    assert_names(attempt("../../art/.cache/b.bin", "art"), "b.bin", "hidden");
    assert_names(
        attempt("../../art/notes.txt", "art"),
        "notes.txt",
        "private file",
    );
}

#[cfg(unix)]
#[test]
fn a_link_is_judged_by_where_it_leads_and_a_pipe_is_not_opened() {
    let mut gltf = Gltf::triangle();
    for file in [
        "notes.bin",
        "downloads/notes.txt",
        "downloads/.keys/a.bin",
        "downloads/kit/a.bin",
    ] {
        gltf.write(file, &gltf.bin);
    }
    let kit = gltf.folder.path().join("downloads/kit");
    let made = std::process::Command::new("mkfifo")
        .arg(kit.join("pipe.bin"))
        .status();
    assert!(made.unwrap().success());
    assert_names(
        refusal(&mut gltf, "pipe.bin", None),
        "pipe.bin",
        "not a regular file",
    );

    let link = |name: &str, target: &str| {
        std::os::unix::fs::symlink(Path::new(target), kit.join(name)).unwrap();
    };
    link("near.bin", "a.bin");
    assert_eq!(refusal(&mut gltf, "near.bin", None), None);
    for (name, target, uri, cause) in [
        ("out.bin", "../../notes.bin", "out.bin", "a link leads"),
        ("up", "../..", "up/notes.bin", "a link leads"),
        ("device.bin", "/dev/zero", "device.bin", "a link leads"),
        ("key.bin", "../.keys/a.bin", "key.bin", "hidden"),
        ("text.bin", "../notes.txt", "text.bin", "private file"),
    ] {
        link(name, target);
        assert_names(refusal(&mut gltf, uri, None), uri, cause);
    }
}

#[test]
fn an_image_that_may_not_be_read_gives_a_placeholder_and_none_of_its_bytes() {
    let mut gltf = Gltf::triangle();
    gltf.json["textures"] = json!([{"source": 0}]);
    gltf.material(json!({"emissiveTexture": {"index": 0}}));
    let photo = picture(ImageFormat::Png, 4, 4);
    for (uri, bytes, cause) in [
        (
            "../../photo.png",
            &photo[..],
            "\"../../photo.png\": it lies outside",
        ),
        ("../.thumbnails/a.png", &photo, "hidden"),
        ("notes.png", b"a secret", "\"notes.png\": it is not a PNG"),
        (
            "brick.png",
            LFS_POINTER,
            "\"brick.png\": it is a Git LFS pointer",
        ),
    ] {
        gltf.write(&format!("downloads/kit/{uri}"), bytes);
        gltf.json["images"] = json!([{"uri": uri}]);
        let imported = gltf.read(MODEL, gltf.glb()).unwrap();
        imported.assert_warns(cause);
        assert_eq!(
            imported
                .texture(&imported.material().emissive_texture)
                .0
                .bytes
                .len(),
            4
        );
    }
}

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 840\n";

#[test]
fn a_git_lfs_pointer_is_named_even_if_it_is_long_enough_for_the_buffer() {
    let mut gltf = Gltf::triangle();
    gltf.write("downloads/kit/wall.bin", LFS_POINTER);
    for length in [4, 36, 840] {
        gltf.json["buffers"][0]["byteLength"] = length.into();
        assert_names(
            refusal(&mut gltf, "wall.bin", None),
            "wall.bin",
            "`git lfs pull`",
        );
    }
}

#[test]
fn a_file_is_found_in_any_case_or_near_the_model_with_a_warning() {
    for (uri, file) in [
        ("data/mesh.BIN", "Data/Mesh.bin"),
        ("../SHARED/mesh.bin", "../shared/mesh.bin"),
        ("C:/art/mesh.bin", "mesh.bin"),
        ("/home/user-1/art/kit/parts/mesh.bin", "parts/mesh.bin"),
        ("..\\..\\..\\old\\mesh.bin", "Textures/mesh.bin"),
        ("mesh.bin", "../textures/mesh.bin"),
    ] {
        let mut gltf = Gltf::triangle();
        gltf.write(&format!("downloads/kit/{file}"), &gltf.bin);
        gltf.json["buffers"][0]["uri"] = uri.into();
        let imported = gltf.read(MODEL, gltf.json.to_string()).unwrap();
        imported.assert_warns(&format!("\"{file}\" is used in its place"));
    }
}

#[test]
fn a_search_keeps_to_the_files_that_are_allowed() {
    let mut gltf = Gltf::triangle();
    for file in [
        "notes.bin",
        "downloads/.keys/key.bin",
        "downloads/kit/notes.txt",
    ] {
        gltf.write(file, &gltf.bin);
    }
    for (uri, cause) in [
        ("../../NOTES.bin", "outside"),
        ("../.KEYS/key.bin", "hidden"),
        ("C:/.keys/key.bin", "only relative paths"),
        ("NOTES.TXT", "private file"),
    ] {
        assert_names(refusal(&mut gltf, uri, None), uri, cause);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn two_files_that_match_only_by_case_are_ambiguous() {
    let mut gltf = Gltf::triangle();
    for file in ["downloads/kit/Mesh.bin", "downloads/kit/MESH.bin"] {
        gltf.write(file, &gltf.bin);
    }
    assert_names(
        refusal(&mut gltf, "mesh.bin", None),
        "\"MESH.bin\" and \"Mesh.bin\"",
        "ambiguous",
    );
    assert_eq!(refusal(&mut gltf, "C:/art/Mesh.bin", None), None);
}

#[test]
fn the_folders_of_a_parent_that_lies_in_a_home_are_not_searched() {
    // The home folder is the whole process's, so the test runs again in one of its own.
    let Some(home) = std::env::var_os("JARVIG_TEST_HOME") else {
        let home = Gltf::empty();
        let name = "side_files::the_folders_of_a_parent_that_lies_in_a_home_are_not_searched";
        let output = std::process::Command::new(std::env::current_exe().unwrap())
            .args(["--exact", name])
            .envs(["JARVIG_TEST_HOME", "HOME", "USERPROFILE"].map(|it| (it, home.folder.path())))
            .output();
        let report = String::from_utf8(output.unwrap().stdout).unwrap();
        return assert!(report.contains("1 passed"), "{report}");
    };
    let mut gltf = Gltf::triangle();
    for (parent, uri, is_found) in [
        ("Documents", "C:/old/photo.bin", false),
        ("Documents", "C:/old/images/photo.bin", false),
        ("Documents", "../IMAGES/photo.bin", true),
        ("Documents/kit", "C:/old/photo.bin", true),
    ] {
        let parent = Path::new(&home).join(parent);
        let write = |name, bytes: &[u8], gltf: &Gltf| {
            gltf.write(&parent.join(name).to_string_lossy(), bytes)
        };
        gltf.json["buffers"][0]["uri"] = uri.into();
        write("images/photo.bin", &gltf.bin, &gltf);
        let model = write("models/rock.gltf", gltf.json.to_string().as_bytes(), &gltf);
        assert_eq!(
            read_model(&model, Placement::Scene, &[]).is_ok(),
            is_found,
            "{uri}"
        );
        assert!(read_model(&model, Placement::Scene, &[parent]).is_ok());
    }
}

#[cfg(unix)]
#[test]
fn a_bitmap_must_be_named_as_one_where_its_link_leads() {
    for (link, format) in [("a.tga", ImageFormat::Tga), ("a.bmp", ImageFormat::Bmp)] {
        let folder = Gltf::empty();
        folder.write("downloads/notes.dat", picture(format, 4, 4));
        let library = folder.write("downloads/kit/m.mtl", format!("newmtl a\nmap_Kd {link}"));
        std::os::unix::fs::symlink("../notes.dat", library.with_file_name(link)).unwrap();
        let text = "mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n";
        let imported = folder.read("downloads/kit/m.obj", text).unwrap();
        imported.assert_warns("private file");
        assert_eq!(
            imported
                .texture(&imported.material().base_color_texture)
                .0
                .width,
            1
        );
    }
}
