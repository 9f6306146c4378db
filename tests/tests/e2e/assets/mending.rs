//! Importing or loading again mends the server's blobs.

use std::fs;

use jarvig_tests::{Server, files};

use super::write_model;

#[test]
fn an_unchanged_import_or_load_mends_blobs_that_are_damaged_or_missing() {
    let server = Server::with_template("empty");
    let [model, level] = ["square.gltf", "level.json"].map(|it| server.scratch().join(it));
    write_model(&model).unwrap();
    let [model, level] = [&model, &level].map(|it| it.to_str().unwrap());
    server.run(&["import", model]).success();
    server.run(&["export", level]).success();
    let folder = server.data().join("worlds/main/blobs");
    let (sound, revision) = (files(&folder), server.json(&["status"])["revision"].clone());
    let [damaged, missing] = Vec::from_iter(sound.keys()).try_into().unwrap();

    for command in [["import", model], ["load", level]] {
        let mut bytes = sound[damaged].clone();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(damaged, bytes).unwrap();
        fs::remove_file(missing).unwrap();
        server.run(&command).success();
        assert_eq!(files(&folder), sound);
        assert_eq!(server.json(&["status"])["revision"], revision);
    }

    // The text alone still loads into a world that has its blobs.
    fs::remove_dir_all(server.scratch().join("jarvig-assets")).unwrap();
    server.run(&["load", level]).success();
}
