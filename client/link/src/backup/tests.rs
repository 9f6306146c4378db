use BackupPiece::{Begin, Data, End, Hash, Kept};

use super::*;
use tempfile::TempDir;

fn one_file(path: &str) -> Vec<BackupPiece> {
    let (revision, bytes) = (9, 4);
    vec![
        Begin { revision, bytes },
        BackupPiece::File(path.into()),
        Data(b"data".into()),
        Hash(blake3::hash(b"data").into()),
        End,
    ]
}

fn write(folder: &TempDir, pieces: Vec<BackupPiece>) -> Result<Backup, BackupError> {
    let place = BackupFolder::new(&folder.path().join("backup"))?;
    place.write(
        |_| pieces.clone().into_iter().map(Ok),
        |_, _| ControlFlow::Continue(()),
    )
}

#[track_caller]
fn assert_leaves_nothing(folder: &TempDir, pieces: Vec<BackupPiece>, cause: &str) {
    let error = write(folder, pieces).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0, "{error}");
}

#[test]
fn a_path_that_could_lead_elsewhere_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let absolute = folder.path().join("outside").display().to_string();
    let others = r"../outside a/../../outside ..\outside C:outside a//b a/. a/nul.txt COM1 a/";
    for path in others.split(' ').chain([&*absolute, ""]) {
        assert_leaves_nothing(&folder, one_file(path), "unsafe path");
    }
}

#[test]
fn a_backup_that_lacks_any_piece_or_has_a_wrong_one_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for index in 0..5 {
        let mut pieces = one_file("a/b");
        pieces.remove(index);
        assert_leaves_nothing(&folder, pieces, "the backup");
    }
    for (data, cause) in [("date", "wrong hash"), ("data!", "larger than")] {
        let mut pieces = one_file("a/b");
        pieces[2] = Data(data.into());
        assert_leaves_nothing(&folder, pieces, cause);
    }
}

#[test]
fn a_backup_that_was_cut_keeps_what_it_had_and_is_still_wanted() {
    let (folder, key) = (
        tempfile::tempdir().unwrap(),
        BackupPiece::key("a/b", 0, b"data"),
    );
    let pieces = |kept: Vec<[u8; 16]>| {
        let mut pieces = one_file("a/b");
        if kept.contains(&key) {
            pieces.splice(2..4, [Kept(key), Hash(blake3::hash(b"").into())]);
            return pieces.into_iter().map(Ok).collect::<Vec<_>>().into_iter();
        }
        pieces.splice(4.., [BackupPiece::File("gone".into())]);
        let pieces = pieces.into_iter().map(Ok).chain([Err(BackupFault::Cut)]);
        pieces.collect::<Vec<_>>().into_iter()
    };
    let path = folder.path().join("backup");
    let backup = BackupFolder::new(&path)
        .unwrap()
        .write(pieces, |_, _| ControlFlow::Continue(()))
        .unwrap();
    assert_eq!((backup.files, backup.bytes, backup.copied_bytes), (1, 4, 0));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    assert_eq!(fs::read(path.join("a/b")).unwrap(), b"data");
    assert!(!path.join("gone").exists());
}

#[test]
fn data_that_was_never_here_cannot_be_kept() {
    let mut pieces = one_file("a/b");
    pieces[2] = Kept([1; 16]);
    assert_leaves_nothing(&tempfile::tempdir().unwrap(), pieces, "not here");
}
