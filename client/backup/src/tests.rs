use BackupPiece::{Begin, Data, End, Hash, Kept};

use jarvig_journal::{ROW_BYTES, Row};
use tempfile::TempDir;

use super::*;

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
        let pieces = pieces.into_iter().map(Ok).chain([Err(BackupPause::Cut)]);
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

const JOURNAL: &str = "worlds/a/journal.sqlite";

/// Rows of these sizes, as they are sent.
fn encoded_rows(sizes: &[usize]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (after, &size) in (0..).zip(sizes) {
        let row = Row::of_batch(&vec![after as u8 | 1; size], after, after + 1).remove(0);
        row.encode(&mut bytes).expect("memory takes it");
    }
    bytes
}

/// What a server sends of one journal to a client that has these keys.
fn one_journal(rows: &[u8], kept: &[[u8; 16]]) -> Vec<BackupPiece> {
    let (revision, bytes) = (9, rows.len() as u64);
    let mut pieces = vec![Begin { revision, bytes }, BackupPiece::File(JOURNAL.into())];
    let mut sent = blake3::Hasher::new();
    let offsets = (0..).step_by(BackupPiece::DATA_BYTES);
    for (offset, data) in offsets.zip(rows.chunks(BackupPiece::DATA_BYTES)) {
        let key = BackupPiece::key(JOURNAL, offset, data);
        if kept.contains(&key) {
            pieces.push(Kept(key));
        } else {
            sent.update(data);
            pieces.push(Data(data.into()));
        }
    }
    pieces.extend([Hash(sent.finalize().into()), End]);
    pieces
}

#[test]
fn a_journal_that_is_cut_within_a_row_goes_on_from_there() {
    let rows = encoded_rows(&[vec![40; 9000], vec![1 << 20, 1]].concat());
    let pieces = |kept: Vec<[u8; 16]>| {
        let mut pieces: Vec<_> = one_journal(&rows, &kept).into_iter().map(Ok).collect();
        if kept.is_empty() {
            pieces.splice(2 + 5.., [Err(BackupPause::Cut)]);
        }
        pieces.into_iter()
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a backup?%41#é");
    let place = BackupFolder::new(&path).unwrap();
    let backup = place
        .write(pieces, |_, _| ControlFlow::Continue(()))
        .unwrap();
    assert_eq!(
        backup.copied_bytes as usize,
        rows.len() - 5 * BackupPiece::DATA_BYTES
    );

    let (path, mut stored) = (path.join(JOURNAL), Vec::new());
    io::copy(&mut existing::open_as_sent(&path, 0).unwrap(), &mut stored).unwrap();
    assert!(stored == rows);
    assert_eq!(path.parent().unwrap().read_dir().unwrap().count(), 1);
    assert_eq!(backup.bytes, path.metadata().unwrap().len());
    let database = rusqlite::Connection::open(path).unwrap();
    let pragma = |name| {
        database
            .pragma_query_value(None, name, |row| row.get::<_, String>(0))
            .unwrap()
    };
    assert_eq!(
        ["journal_mode", "integrity_check"].map(pragma),
        ["wal", "ok"]
    );
}

#[test]
fn a_journal_with_a_row_that_is_cut_short_or_too_large_leaves_nothing() {
    let (folder, mut rows) = (tempfile::tempdir().unwrap(), encoded_rows(&[10]));
    for end in 1..rows.len() {
        assert_leaves_nothing(&folder, one_journal(&rows[..end], &[]), "ends within a row");
    }
    rows.splice(33..37, (ROW_BYTES as u32 + 1).to_le_bytes());
    assert_leaves_nothing(&folder, one_journal(&rows, &[]), "too large");
}
