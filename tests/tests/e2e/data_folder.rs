//! A folder that cannot be served is refused by name, and left as it is.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jarvig_tests::{Server, binary, run, wait_until};

use crate::support::{create, execute};

const JOURNAL: &str = "worlds/main/journal.sqlite";
const SNAPSHOT: &str = "worlds/main/snapshot";

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let list = fs::read_dir(folder)
        .expect("a folder")
        .flatten()
        .map(|entry| entry.path());
    let read = |path: PathBuf| match fs::read(&path) {
        Ok(bytes) => BTreeMap::from([(path, bytes)]),
        Err(_) => files(&path),
    };
    list.flat_map(read).collect()
}

#[track_caller]
pub fn assert_refused_untouched(data: &Path, cause: &str) {
    let before = files(data);
    let mut server = Command::new("timeout");
    server
        .arg("60")
        .arg(binary("jarvig-server"))
        .arg("--data")
        .arg(data);
    let finished = run(server.args(["--listen", "127.0.0.1:0"]), b"").failure(1, cause);
    assert!(
        finished.stderr.contains(&*data.to_string_lossy()),
        "{finished:?}"
    );
    assert!(
        files(data) == before,
        "the folder was changed after: {finished:?}"
    );
}

/// Leaves the whole journal in one file.
fn stopped(mut server: Server) -> Server {
    server.stop();
    assert!(!server.data().join(format!("{JOURNAL}-wal")).exists());
    server
}

/// Tries one kind of harm to one file, and puts the file back.
#[track_caller]
fn harm(server: &Server, file: &str, cause: &str, harm: fn(Vec<u8>) -> Option<Vec<u8>>) {
    let path = server.data().join(file);
    let whole = fs::read(&path).expect("the file is there");
    let harmed =
        harm(whole.clone()).map_or_else(|| fs::remove_file(&path), |it| fs::write(&path, it));
    harmed.expect("the file can be changed");
    assert_refused_untouched(&server.data(), cause);
    fs::write(&path, whole).expect("the file can be put back");
}

fn flip_middle(mut bytes: Vec<u8>) -> Option<Vec<u8>> {
    let middle = bytes.len() / 2 + 1;
    bytes[middle] ^= 1;
    Some(bytes)
}

fn halve(bytes: Vec<u8>) -> Option<Vec<u8>> {
    Some(bytes[..bytes.len() / 2].into())
}

#[test]
fn a_folder_in_use_is_refused_and_its_server_carries_on() {
    let server = Server::start();
    assert_refused_untouched(&server.data(), "in use by another server");
    assert_eq!(server.json(&["status"])["entity_count"], 7);
}

#[test]
fn a_newer_format_is_refused() {
    let server = stopped(Server::start());
    harm(&server, "format", "newer format 999", |_| {
        Some(b"jarvig-data 999\n".into())
    });
}

#[test]
fn damage_to_any_file_is_refused_and_the_mended_folder_opens() {
    let mut server = stopped(Server::start());
    for file in ["format", "secret", JOURNAL] {
        harm(&server, file, "is damaged", |_| None);
        harm(&server, file, "is damaged", |_| Some(Vec::new()));
        harm(&server, file, "is damaged", |bytes| {
            Some(vec![b'x'; bytes.len()])
        });
        harm(&server, file, "is damaged", halve);
    }
    harm(&server, "secret", "checksum", flip_middle);
    harm(
        &server,
        JOURNAL,
        "row 1 does not match its checksum",
        |mut bytes| {
            let name = bytes.windows(4).position(|window| window == b"Warm")?;
            bytes[name] = b'F';
            Some(bytes)
        },
    );
    harm(&server, "watermarks/main", "watermark", flip_middle);

    let (world, elsewhere) = (
        server.data().join("worlds/main"),
        server.scratch().join("moved"),
    );
    fs::rename(&world, &elsewhere).unwrap();
    assert_refused_untouched(&server.data(), "is missing");
    fs::rename(&elsewhere, &world).unwrap();
    server.restart();
    assert_eq!(server.json(&["status"])["entity_count"], 7);
}

#[test]
fn a_damaged_snapshot_is_refused_after_a_kill_too() {
    let mut server = Server::start();
    execute(
        &mut server.link(),
        &vec![create(&"x".repeat(1000), None); 5000],
    );
    wait_until("a snapshot", || {
        server.data().join(SNAPSHOT).metadata().ok()
    });
    server.process.kill();
    harm(&server, SNAPSHOT, "verify --repair", flip_middle);
    harm(&server, SNAPSHOT, "verify --repair", halve);
    harm(&server, JOURNAL, "is damaged", |_| Some(Vec::new()));
}

#[test]
fn a_journal_older_than_its_snapshot_is_refused() {
    let mut server = stopped(Server::start());
    let old = fs::read(server.data().join(JOURNAL)).unwrap();
    server.restart();
    execute(
        &mut server.link(),
        &vec![create(&"x".repeat(1000), None); 5000],
    );
    wait_until("a snapshot", || {
        server.data().join(SNAPSHOT).metadata().ok()
    });
    let server = stopped(server);
    fs::write(server.data().join(JOURNAL), old).unwrap();
    assert_refused_untouched(&server.data(), "row 2 is missing");
}

#[test]
fn the_token_is_in_no_log_and_no_file_but_the_invite() {
    let server = Server::start();
    execute(&mut server.link(), &[create("Lamp", None)]);
    let link = server.invite.to_link();
    let token = link.rsplit_once('=').unwrap().1;
    let holders = (files(server.scratch()).into_iter())
        .filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains(token));
    let holders: Vec<_> = holders.map(|(path, _)| path).collect();
    assert_eq!(holders, [server.data().join("admin.invite")]);
}

#[test]
fn a_server_that_stops_with_its_input_leaves_cleanly_and_frees_its_folder() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for _ in 0..2 {
        let mut server = Command::new("timeout");
        server.arg("60").arg(binary("jarvig-server"));
        server.args(["--stop-with-stdin", "--listen", "127.0.0.1:0", "--data"]);
        let finished = run(server.arg(folder.path()), b"anything").success();
        assert!(finished.stderr.contains("stopping"), "{finished:?}");
    }
}
