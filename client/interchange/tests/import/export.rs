//! What writing a world leaves on the disk.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::{fs, io};

use jarvig_interchange::{
    CancelCheck, GlbOptions, blob_of, read_level, read_level_blob, write_glb, write_level,
    write_types,
};
use jarvig_protocol::components::registry;
use jarvig_protocol::{Content, builtin};
use tempfile::TempDir;

fn sample() -> (PathBuf, Content) {
    let level = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/level-1.json");
    let content = read_level(&level, registry()).expect("a level");
    (level, content)
}

fn export(path: &Path, check_cancelled: CancelCheck<'_>) -> io::Result<()> {
    let (level, content) = sample();
    let own = |hash| read_level_blob(&level, hash).expect("a blob").into();
    let mut fetch = |hash| Ok(builtin::blob(hash).map_or_else(|| own(hash), Into::into));
    let (world, options) = ((&content, registry()), GlbOptions::default());
    match path.ends_with("level.glb") {
        true => write_glb(path, world, options, &mut fetch, check_cancelled).map(drop),
        false => write_level(path, &content, registry(), &mut fetch, check_cancelled),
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
            let check_cancelled = || match asked.replace(asked.get() + 1) < allowed {
                true => Ok(()),
                false => Err(io::Error::other("stop")),
            };
            let Err(error) = export(&path, &check_cancelled) else {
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

#[test]
fn level_text_and_types_replace_their_own_kind_and_never_the_other() {
    let folder = TempDir::new().unwrap();
    let [level, types, edited, fgd] =
        ["level.json", "types.json", "edited.json", "game.fgd"].map(|it| folder.path().join(it));
    for _ in 0..2 {
        export(&level, &|| Ok(())).unwrap();
        write_types(&types, registry()).unwrap();
    }
    let text = "\u{feff}{\"version\": 1,\r\n\t\"format\" : \"jarvig-level\"}".encode_utf16();
    fs::write(&edited, Vec::from_iter(text.flat_map(u16::to_le_bytes))).unwrap();
    fs::write(&fgd, "@PointClass = light []").unwrap();
    let read_all = || [&level, &types, &edited, &fgd].map(|path| fs::read(path).unwrap());
    let before = read_all();
    for (result, cause) in [
        (export(&types, &|| Ok(())), "it is a file of types"),
        (write_types(&level, registry()), "it is level text"),
        (write_types(&edited, registry()), "it is level text"),
        (write_types(&fgd, registry()), "not FGD"),
    ] {
        let refusal = result.unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert_eq!(read_all(), before);
}

#[cfg(unix)]
#[test]
fn a_levels_assets_may_be_links_to_a_store_where_nothing_else_is_touched() {
    use std::os::unix::fs::symlink;
    let folder = TempDir::new().unwrap();
    let [store, levels, annex] =
        ["store", "game/levels", "game/.git/annex"].map(|it| folder.path().join(it));
    for folder in [&store, &levels, &annex] {
        fs::create_dir_all(folder).unwrap();
    }
    symlink("../../store", levels.join("jarvig-assets")).unwrap();
    let (notes, level) = (store.join("notes.txt"), levels.join("level.json"));
    fs::write(&notes, "mine").unwrap();
    export(&level, &|| Ok(())).unwrap();
    let hashes: Vec<_> = sample().1.assets.iter().filter_map(blob_of).collect();
    assert!(hashes.iter().all(|it| store.join(it.to_string()).is_file()));

    let (hash, blob) = (hashes[0], store.join(hashes[0].to_string()));
    fs::rename(&blob, annex.join("object")).unwrap();
    symlink(annex.join("object"), &blob).unwrap();
    read_level_blob(&level, hash).unwrap();
    export(&level, &|| Ok(())).unwrap();
    assert!(blob.is_symlink());

    let pipe = folder.path().join("pipe");
    let made = std::process::Command::new("mkfifo").arg(&pipe).status();
    assert!(made.unwrap().success());
    for (target, cause) in [(&notes, "its hash"), (&pipe, "not a regular file")] {
        fs::remove_file(&blob).unwrap();
        symlink(target, &blob).unwrap();
        let refusal = read_level_blob(&level, hash).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
        export(&level, &|| Ok(())).unwrap();
        read_level_blob(&level, hash).unwrap();
    }
    assert_eq!(fs::read(&notes).unwrap(), b"mine");
    assert_eq!(fs::read_dir(&store).unwrap().count(), hashes.len() + 1);
}
