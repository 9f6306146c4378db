//! A model from a stranger cannot have `jarvig import` upload a private file.

use std::fs;
use std::path::{Path, PathBuf};

use jarvig_tests::{Server, files, run};

use super::kit::{kit, write};

/// A model at `name`, whose buffer is in a file at `uri`.
fn model(folder: &Path, name: &str, uri: &str) -> PathBuf {
    let (mut json, bin) = kit(&[("Rock", 1.0, &["Stone"])], 0.5);
    json["buffers"][0]["uri"] = uri.into();
    let path = PathBuf::from(write(folder, name, (json, Vec::new())));
    fs::write(path.with_file_name(uri), bin).expect("a buffer");
    path
}

fn holds_no_blob(server: &Server) -> bool {
    files(&server.data().join("worlds/main/blobs")).is_empty()
}

#[test]
fn a_buffer_from_far_above_needs_a_root_or_the_import_of_a_folder_that_holds_it() {
    let server = Server::with_template("empty");
    let art = server.scratch().join("art");
    let rock = model(&art, "downloads/kit/rock.glb", "../../notes.bin");
    let [art, rock] = [&art, &rock].map(|it| it.to_str().unwrap());
    (server.run(&["import", rock])).failure(1, "\"../../notes.bin\": it lies outside");
    (server.run(&["import", rock, "--root", rock])).failure(2, "not a folder");
    assert!(holds_no_blob(&server));
    assert_eq!(
        server.json(&["import", rock, "--root", art])["assets"],
        "added"
    );
    assert_eq!(server.json(&["import", art])["assets"], "unchanged");
}

#[test]
fn a_model_in_a_folder_of_the_home_does_not_reach_the_home() {
    let server = Server::with_template("empty");
    let home = server.scratch().join("people/user-1");
    let import = |file| {
        run(
            server.jarvig().env("HOME", &home).arg("import").arg(file),
            b"",
        )
    };
    import(model(&home, "Downloads/rock.glb", "../wallet.bin")).failure(1, "it lies outside");
    import(model(&home, "rock.glb", "../wallet.bin")).failure(1, "it lies outside");
    fs::create_dir(home.join("Documents")).unwrap();
    let deep = model(&home, "deep.glb", "Documents/wallet.bin");
    import(deep.clone()).failure(1, "a home folder");
    assert!(holds_no_blob(&server));
    import(model(&home, "rock.glb", "rock.bin")).success();
    let mut with_root = server.jarvig();
    with_root.env("HOME", &home).arg("import").arg(deep);
    run(with_root.arg("--root").arg(home.join("Documents")), b"").success();
}

#[cfg(unix)]
#[test]
fn a_link_in_a_folder_does_not_bring_in_private_models() {
    let server = Server::with_template("empty");
    let [private, download] = ["private", "download"].map(|it| server.scratch().join(it));
    let secret = write(
        &private,
        "secret.glb",
        kit(&[("Boss", 1.0, &["Skin"])], 0.5),
    );
    fs::create_dir(&download).unwrap();
    std::os::unix::fs::symlink(&private, download.join("more")).unwrap();
    std::os::unix::fs::symlink(secret, download.join("rock.glb")).unwrap();
    let [private, download] = [&private, &download].map(|it| it.to_str().unwrap());
    (server.run(&["import", download]))
        .failure(1, "more/secret.glb: a link leads")
        .failure(1, "rock.glb: a link leads");
    assert!(holds_no_blob(&server));
    server
        .run(&["import", download, "--root", private])
        .success();
}

#[test]
fn an_obj_kit_imports_with_its_materials_and_is_updated_when_they_change() {
    let server = Server::with_template("empty");
    let kit = server.scratch().join("kit");
    fs::create_dir(&kit).unwrap();
    let ramp = "mtllib ramp.mtl\no Ramp\nv 0 0 0\nv 1 0 0\nv 0 1 -1\nusemtl Oak\nf 1 2 3\n";
    fs::write(kit.join("ramp.obj"), ramp).unwrap();
    for (color, effect) in [
        ("1 0 0", "added"),
        ("1 0 0", "unchanged"),
        ("0 1 0", "updated"),
    ] {
        fs::write(kit.join("Ramp.MTL"), format!("newmtl Oak\nKd {color}\n")).unwrap();
        let result = server.json(&["import", kit.to_str().unwrap()]);
        assert_eq!(result["assets"], effect);
    }
}

#[test]
fn an_obj_keeps_the_unit_and_axis_that_it_was_first_given() {
    let server = Server::with_template("empty");
    let file = server.scratch().join("post.obj");
    std::fs::write(&file, "v 0 0 0\nv 100 0 0\nv 0 0 200\nf 1 2 3\n").unwrap();
    let import = |flags: &[&str]| {
        server.json(&[&["import", file.to_str().unwrap()], flags].concat())["assets"].take()
    };
    assert_eq!(import(&["--unit", "cm", "--up", "z"]), "added");
    assert_eq!(import(&[]), "unchanged");
    assert_eq!(import(&["--unit", "mm"]), "updated");
    assert_eq!(import(&["--up", "z"]), "unchanged");
}
