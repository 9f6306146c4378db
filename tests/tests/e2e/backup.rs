//! A backup is a whole data folder, or says what it lacks, whatever goes on meanwhile.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use jarvig_link::{HoldReason, Link};
use jarvig_protocol::Command;
use jarvig_protocol::wire::Tool;
use jarvig_tests::{
    Conditions, Finished, Process, Proxy, Server, connect, create_texture, files, noise, run,
    texture, wait_until,
};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{create, execute, poll_until};

const SNAPSHOT: &str = "worlds/main/snapshot";

fn folder() -> TempDir {
    tempfile::tempdir().expect("a temporary folder")
}

fn back_up(server: &Server, path: &Path) -> Finished {
    run(server.jarvig().args(["--json", "backup"]).arg(path), b"")
}

fn entries(folder: &Path) -> usize {
    folder.read_dir().expect("a folder").count()
}

/// Each step names a new blob, and is large, so that snapshots keep being written. Returns the
/// hash at each revision.
fn work(mut link: Link, acknowledged: &AtomicU64, stop: &AtomicBool) -> BTreeMap<u64, u128> {
    let entities = execute(&mut link, &vec![create("", None); 100]).created;
    let mut hashes = BTreeMap::new();
    for step in (0..5000).take_while(|_| !stop.load(SeqCst)) {
        let (hash, bytes) = texture(1 + step / 256, step as u8);
        let uploaded = link.blobs().upload(vec![(hash, bytes)], drop);
        uploaded.expect("the upload works");
        let name = noise(1000, step.into());
        let rename = |&target| Command::Rename {
            target,
            name: name.clone(),
        };
        let commands: Vec<_> = entities
            .iter()
            .map(rename)
            .chain([create_texture(hash)])
            .collect();
        let revision = execute(&mut link, &commands).revision;
        acknowledged.store(revision, SeqCst);
        hashes.insert(revision, link.status().expect("a status").hash);
        while link.poll().is_some() {}
    }
    hashes
}

#[test]
fn a_backup_taken_under_load_starts_as_the_same_world_on_a_new_timeline() {
    let server = Server::start();
    let user = server.invite("user-1", "editor");
    server.run(&["checkpoint", "Start"]).success();
    let link = connect(&user, Tool::Editor);
    let timeline = link.replica().history_head().unwrap().timeline;
    let (acknowledged, stop) = (AtomicU64::new(0), AtomicBool::new(false));
    let (backups, hashes) = std::thread::scope(|scope| {
        let worker = scope.spawn(|| work(link, &acknowledged, &stop));
        let backups = [false, true].map(|needs_snapshot| {
            let before = wait_until("more steps", || {
                let is_ready = !needs_snapshot || server.data().join(SNAPSHOT).exists();
                Some(acknowledged.load(SeqCst)).filter(|revision| is_ready && *revision >= 5)
            });
            let folder = folder();
            (
                before,
                back_up(&server, &folder.path().join("data")),
                folder,
            )
        });
        stop.store(true, SeqCst);
        (backups, worker.join().unwrap())
    });
    let history = server.json(&["history"]);
    let history = history.as_array().unwrap();
    assert!(backups[1].2.path().join("data").join(SNAPSHOT).exists());

    for (acknowledged, finished, folder) in backups {
        let [report] = finished.success().json_lines().try_into().unwrap();
        let (revision, written) = (report["revision"].as_u64().unwrap(), files(folder.path()));
        assert!(revision >= acknowledged);
        assert_eq!(report["files"], written.len());
        assert_eq!(
            report["bytes"],
            written.values().map(Vec::len).sum::<usize>()
        );

        let mut copy = Server::start_in(folder, "empty");
        assert_eq!(copy.invite.key, server.invite.key);
        copy.run(&["invites", "--resume"]).success();
        let steps = &history[history.len() - revision as usize..];
        assert_eq!(copy.json(&["history"]), Value::from(steps));
        assert_eq!(copy.json(&["checkpoint"]), server.json(&["checkpoint"]));

        let mut link = connect(&copy.redirect(&user), Tool::Editor);
        let history_head = link.replica().history_head().unwrap().clone();
        assert_ne!(history_head.timeline, timeline);
        assert_eq!(history_head.ancestors.last(), Some(&(timeline, revision)));
        assert_eq!(link.status().unwrap().hash, hashes[&revision]);
        execute(&mut link, &[Command::Undo]);
        assert_eq!(link.status().unwrap().hash, hashes[&(revision - 1)]);

        drop(link);
        copy.restart();
        let link = copy.link();
        assert!(
            link.replica()
                .history_head()
                .unwrap()
                .includes(history_head.timeline, revision + 1)
        );
        assert_eq!(link.replica().revision(), revision + 1);
    }
}

#[test]
fn a_client_that_knew_later_revisions_holds_its_queue_when_a_backup_takes_over() {
    let mut server = Server::start();
    let backup = server.scratch().join("backup");
    back_up(&server, &backup).success();
    let mut link = connect(&server.invite, Tool::Editor);
    execute(&mut link, &[create("After the backup", None)]);
    server.process.kill();
    link.request("", &[create("Queued", None)]).unwrap();
    fs::remove_dir_all(server.data()).unwrap();
    fs::rename(backup, server.data()).unwrap();
    server.restart();
    server.run(&["invites", "--resume", "admin"]).success();

    poll_until(&mut link, "the hold", |link| link.held().is_some());
    assert_eq!(link.held().unwrap().reason, HoldReason::OtherTimeline);
    assert_eq!(server.link().replica().revision(), 1);
    link.send_held();
    poll_until(&mut link, "the answer", |link| link.pending() == 0);
    let outline = server.json(&["outline"]).to_string();
    assert!(outline.contains("Queued") && !outline.contains("After"));
}

#[cfg(unix)]
#[test]
fn a_backup_goes_only_where_nothing_is_and_only_its_owner_can_read_it() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (server, folder) = (Server::with_template("empty"), folder());
    let at = |name| folder.path().join(name);
    fs::write(at("notes"), "mine").unwrap();
    back_up(&server, folder.path()).failure(1, "not empty");
    back_up(&server, &at("notes")).failure(1, "it is a file");
    back_up(&server, &at("notes/inside")).failure(1, "cannot back up to");
    assert_eq!(files(folder.path()), [(at("notes"), "mine".into())].into());

    fs::create_dir(at("empty")).unwrap();
    symlink("empty", at("link")).unwrap();
    let within = |place, path| {
        run(
            server
                .jarvig()
                .current_dir(at(place))
                .args(["backup", path]),
            b"",
        )
    };
    within("empty", ".").failure(1, "current folder");
    let told = within("", "nightly/1/").success().stdout;
    assert!(
        told.starts_with("Backed up revision 1 to nightly/1/"),
        "{told}"
    );
    back_up(&server, &at("link")).success();
    for backup in [at("empty"), at("nightly/1")] {
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        let names = [
            "audit.jsonl",
            "backup",
            "format",
            "secret",
            "worlds/main/backup",
            "worlds/main/journal.sqlite",
        ];
        let written: Vec<_> = files(&backup).into_keys().collect();
        assert_eq!(written, names.map(|name| backup.join(name)));
        assert_eq!(
            (mode(&backup), mode(&backup.join("secret"))),
            (0o700, 0o600)
        );
    }
}

#[test]
fn a_backup_is_absent_until_it_is_whole_and_goes_on_after_a_restart() {
    let (mut server, folder) = (Server::start(), folder());
    let link = server.link();
    link.blobs().upload(vec![texture(512, 1)], drop).unwrap();
    drop(link);
    let slow = Conditions {
        bits_per_second: 5e6,
        ..Conditions::PERFECT
    };
    let (proxy, path) = (
        Proxy::start(&server.invite, slow),
        folder.path().join("data"),
    );
    let mut jarvig = server.jarvig();
    jarvig.args(["-s", &proxy.invite.to_link(), "backup"]);
    let mut backup = Process::spawn(jarvig.arg(&path).stdout(Stdio::null()));
    wait_until("a beginning", || (entries(folder.path()) > 0).then_some(()));
    proxy.cut();
    server.restart();
    execute(&mut server.link(), &[create("Meanwhile", None)]);
    assert!(!path.exists());

    proxy.mend();
    assert!(backup.0.wait().unwrap().success());
    assert_eq!(entries(folder.path()), 1);
    let copy = Server::start_in(folder, "empty");
    copy.uuid("Meanwhile");
    copy.link().blobs().fetch(texture(512, 1).0).unwrap();
}

#[test]
fn a_backup_names_a_damaged_blob_and_is_whole_without_a_damaged_snapshot() {
    let (server, folder) = (Server::start(), folder());
    let path = folder.path().join("data");
    fs::write(server.data().join(SNAPSHOT), "damaged").unwrap();
    let report = back_up(&server, &path).success().json_lines().remove(0);
    assert!(
        report["warnings"][0].as_str().unwrap().contains("snapshot"),
        "{report}"
    );

    let blobs = files(&server.data().join("worlds/main/blobs"));
    fs::write(blobs.keys().next().unwrap(), "damaged").unwrap();
    back_up(&server, &path).failure(1, "is damaged");
    assert!(
        fs::read_to_string(path.join("lacking.txt"))
            .unwrap()
            .contains("blob")
    );
    let copy = Server::start_in(folder, "empty");
    assert_eq!(
        copy.json(&["status"])["hash"],
        server.json(&["status"])["hash"]
    );
}

#[test]
fn into_an_earlier_backup_only_what_is_new_or_has_been_damaged_there_is_copied() {
    let (server, folder) = (Server::with_template("empty"), folder());
    let (mut link, path) = (server.link(), folder.path().join("data"));
    let (hash, bytes) = texture(1024, 1);
    link.blobs()
        .upload(vec![(hash, bytes.clone())], drop)
        .unwrap();
    let named = |step: u64| {
        (0..100)
            .map(|it| create(&noise(1000, step * 100 + it), None))
            .collect::<Vec<_>>()
    };
    (0..30).for_each(|step| drop(execute(&mut link, &named(step))));
    let copied = || {
        let report = back_up(&server, &path).success().json_lines().remove(0);
        report["copied_bytes"].as_u64().unwrap()
    };
    assert!(copied() > 6 << 20);

    execute(&mut link, &[create("Newer", None)]);
    let blob = path.join(format!("worlds/main/blobs/{hash}"));
    fs::write(&blob, [b"x", &bytes[1..]].concat()).unwrap();
    fs::write(path.join("notes.txt"), "mine").unwrap();
    let again = copied();
    assert!((1..1100 << 10).contains(&again), "{again}");
    assert!(copied() < 4 << 10);

    let journal = path.join("worlds/main/journal.sqlite");
    let sound = fs::read(&journal).unwrap();
    let (mut spoiled, name) = (sound.clone(), noise(1000, 1500));
    let in_a_row = |window: &[u8]| {
        name.as_bytes()
            .windows(64)
            .step_by(500)
            .any(|it| it == window)
    };
    spoiled[sound.windows(64).position(in_a_row).unwrap()] ^= 1;
    fs::write(&journal, spoiled).unwrap();
    assert!((200 << 10..300 << 10).contains(&copied()));
    assert!(fs::read(&journal).unwrap() == sound);
    fs::write(&journal, "no database").unwrap();
    assert!(copied() > 2 << 20 && fs::read(&journal).unwrap() == sound);
    assert!(fs::read(blob).unwrap() == bytes && path.join("notes.txt").exists());
    assert_eq!(entries(folder.path()), 1);

    let before = files(&path);
    back_up(&Server::start(), &path).failure(1, "another server");
    let deputy = server.invite("user-1", "admin").to_link();
    (server.run(&["-s", &deputy, "backup", path.to_str().unwrap()])).failure(1, "other worlds");
    assert!(files(&path) == before && entries(folder.path()) == 1);
    let copy = Server::start_in(folder, "empty");
    copy.uuid("Newer");
    back_up(&server, &path).failure(1, "not empty");
}

#[test]
fn a_backup_holds_worlds_to_their_names_and_leaves_nothing_if_it_is_interrupted() {
    let (server, folder) = (Server::start(), folder());
    server
        .link()
        .blobs()
        .upload(vec![texture(2048, 1)], drop)
        .unwrap();
    let slow = Conditions {
        bits_per_second: 5e6,
        ..Conditions::PERFECT
    };
    let (proxy, mut jarvig) = (Proxy::start(&server.invite, slow), server.jarvig());
    jarvig.args(["-s", &proxy.invite.to_link(), "backup"]);
    let mut backup = Process::spawn(jarvig.arg(folder.path().join("data")).stderr(Stdio::null()));
    wait_until("a beginning", || (entries(folder.path()) > 0).then_some(()));
    server
        .run(&["world", "rename", "main", "town"])
        .failure(1, "a backup or a copy is under way");
    backup.signal("INT");
    assert_eq!(backup.0.wait().unwrap().code(), Some(1));
    assert_eq!(entries(folder.path()), 0);
}
