//! What writing a world leaves on the disk.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::{fs, io};

use jarvig_interchange::{Proceed, blob_of, read_level, read_level_blob, write_glb, write_level};
use jarvig_protocol::Content;
use jarvig_protocol::components::registry;
use tempfile::TempDir;

fn sample() -> (PathBuf, Content) {
    let level = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/level-1.json");
    let content = read_level(&level, registry()).expect("a level");
    (level, content)
}

fn export(path: &Path, proceed: Proceed<'_>) -> io::Result<()> {
    let (level, content) = sample();
    let mut fetch = |hash| Ok(read_level_blob(&level, hash).expect("a blob").into());
    match path.ends_with("level.glb") {
        true => write_glb(path, &content, registry(), &mut fetch, proceed),
        false => write_level(path, &content, registry(), &mut fetch, proceed),
    }
}

#[test]
fn an_export_that_is_stopped_at_any_point_leaves_the_folder_as_it_was() {
    for name in ["level.glb", "level.json"] {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join(name);
        fs::write(&path, "old").unwrap();
        let stops = (0..).take_while(|&allowed| {
            let asked = Cell::new(0);
            let proceed = || match asked.replace(asked.get() + 1) < allowed {
                true => Ok(()),
                false => Err(io::Error::other("stop")),
            };
            let Err(error) = export(&path, &proceed) else {
                return false;
            };
            assert_eq!(error.to_string(), "stop");
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
            assert_eq!(fs::read(&path).unwrap(), b"old");
            true
        });
        assert!(stops.count() >= 3);
        assert_ne!(fs::read(&path).unwrap(), b"old");
    }
}

#[cfg(unix)]
#[test]
fn a_link_does_not_lead_a_levels_assets_out_of_its_folders() {
    let folder = TempDir::new().unwrap();
    let [private, near] = ["private", "game/levels"].map(|it| folder.path().join(it));
    for folder in [&private, &near] {
        fs::create_dir_all(folder).unwrap();
    }
    export(&private.join("level.json"), &|| Ok(())).unwrap();
    let (assets, level) = (private.join("jarvig-assets"), near.join("level.json"));
    std::os::unix::fs::symlink(&assets, near.join("jarvig-assets")).unwrap();

    let hash = sample().1.assets.iter().find_map(blob_of).unwrap();
    let refusal = read_level_blob(&level, hash).unwrap_err();
    assert!(refusal.to_string().contains("a link leads"), "{refusal}");
    let blob = assets.join(hash.to_string());
    fs::remove_file(&blob).unwrap();
    let refusal = export(&level, &|| Ok(())).unwrap_err();
    assert!(refusal.to_string().contains("a link leads"), "{refusal}");
    assert!(!blob.exists() && !level.exists());
}
