//! A server never serves less than it acknowledged, and a repair saves what is left.

use std::fs;
use std::path::PathBuf;

use jarvig_link::{Event, HoldReason, LinkError, LinkState, Tool};
use jarvig_protocol::{Command, Invite};
use jarvig_tests::{Server, connect, create_texture, files, texture, wait_until};
use serde_json::Value;

use crate::data_folder::assert_refused_untouched;
use crate::support::{copy_folder, create, execute, is_waiting, poll_until, refusal_of};

fn file(server: &Server, name: &str) -> PathBuf {
    server.data().join("worlds").join(name)
}

fn hash(server: &Server) -> Value {
    server.json(&["status"])["hash"].take()
}

fn spoil(path: PathBuf, text: &str) {
    let mut bytes = fs::read(&path).expect("the file is there");
    let places: Vec<_> = (0..bytes.len())
        .filter(|at| bytes[*at..].starts_with(text.as_bytes()))
        .collect();
    assert!(!places.is_empty(), "no {text} in {path:?}");
    places.into_iter().for_each(|at| bytes[at] ^= 1);
    fs::write(path, bytes).expect("the file can be changed");
}

fn back_up(server: &Server, name: &str) -> jarvig_tests::Finished {
    let path = server.scratch().join(name);
    server.run(&["--json", "backup", path.to_str().expect("UTF-8")])
}

/// A killed server whose log alone has a revocation and 30 edits. Gives its last hash, the revoked
/// invite and another.
fn killed_after_work() -> (Server, Value, [Invite; 2]) {
    let mut server = Server::with_template("empty");
    let invites = ["user-1", "user-2"].map(|it| server.invite(it, "editor"));
    server.stop();
    server.restart();
    server.run(&["revoke", "user-1"]).success();
    let mut link = server.link();
    for number in 0..30 {
        execute(&mut link, &[create(&format!("Crate {number}"), None)]);
    }
    drop(link);
    let hash = hash(&server);
    server.process.kill();
    (server, hash, invites)
}

#[test]
fn a_flipped_bit_in_the_log_is_refused_and_a_repair_gets_everything_back() {
    for at in [0, 17, 30, 45, 200] {
        let (mut server, before, invites) = killed_after_work();
        let log = file(&server, "main/journal.sqlite-wal");
        let mut bytes = fs::read(&log).unwrap();
        bytes[at] ^= 4;
        fs::write(&log, &bytes).unwrap();
        assert_refused_untouched(&server.data(), "revisions 2 to 31 are missing");
        let untouched = files(&server.data());
        assert!(
            server
                .upkeep(&["verify"])
                .failure(1, "--repair")
                .stdout
                .contains("revisions 2 to 31")
        );
        assert!(files(&server.data()) == untouched);

        let report = server.upkeep(&["verify", "--repair"]).success().stdout;
        assert!(
            report.contains("nothing of the world is lost"),
            "{at}: {report}"
        );
        assert!(
            files(&server.data().join("worlds"))
                .values()
                .any(|it| *it == bytes)
        );
        server.restart();
        assert_eq!(hash(&server), before);
        assert_eq!(
            invites.each_ref().map(refusal_of),
            [Some(LinkError::BadToken), None]
        );
        assert!(execute(&mut server.link(), &[Command::Undo]).changed);
    }
}

#[test]
fn a_log_that_is_cut_or_gone_is_refused_and_a_revoked_invite_stays_revoked() {
    for is_gone in [false, true] {
        let (mut server, _, [revoked, kept]) = killed_after_work();
        let log = file(&server, "main/journal.sqlite-wal");
        let bytes = fs::read(&log).unwrap();
        match is_gone {
            true => fs::remove_file(&log).unwrap(),
            false => fs::write(&log, &bytes[..bytes.len() / 2]).unwrap(),
        }
        assert_refused_untouched(&server.data(), "to 31 are missing");
        server.upkeep(&["verify", "--repair"]).success();
        server.upkeep(&["verify"]).success();
        server.restart();
        let revision = server.link().replica().revision();
        assert!(
            if is_gone {
                revision == 1
            } else {
                (2..31).contains(&revision)
            },
            "{revision}"
        );
        assert!(is_waiting(&kept));
        server.run(&["invites", "--resume"]).success();
        assert_eq!(
            [&revoked, &kept].map(refusal_of),
            [Some(LinkError::BadToken), None]
        );
    }
}

#[test]
fn a_worlds_folder_that_is_put_back_from_a_copy_is_refused() {
    let mut server = Server::start();
    server.stop();
    let (world, copy) = (file(&server, "main"), server.scratch().join("copy"));
    copy_folder(&world, &copy);
    server.restart();
    execute(&mut server.link(), &[create("Later", None)]);
    server.stop();
    fs::remove_dir_all(&world).unwrap();
    fs::rename(copy, world).unwrap();
    assert_refused_untouched(&server.data(), "revision 2 is missing");
}

#[test]
fn a_client_can_tell_that_a_whole_folder_was_put_back_though_it_has_as_many_revisions_again() {
    let mut server = Server::start();
    execute(&mut server.link(), &[create("Shared", None)]);
    let copy = server.scratch().join("copy");
    server.stop();
    copy_folder(&server.data(), &copy);
    server.restart();
    let proxy = jarvig_tests::Proxy::start(&server.invite, jarvig_tests::Conditions::PERFECT);
    let mut away = connect(&proxy.invite, Tool::Editor);
    execute(&mut away, &[create("Gone", None)]);
    proxy.cut();
    away.request("", &[create("Queued", None)]).unwrap();
    server.stop();
    fs::remove_dir_all(server.data()).unwrap();
    fs::rename(copy, server.data()).unwrap();
    server.restart();
    for _ in 0..3 {
        execute(&mut server.link(), &[create("Other", None)]);
    }

    proxy.mend();
    let events = poll_until(&mut away, "the hold", |it| it.held().is_some());
    assert_eq!(away.held().unwrap().reason, HoldReason::OtherTimeline);
    assert!(events.contains(&Event::Rewound { knew: 3, shared: 2 }));
}

#[test]
fn a_bad_old_row_costs_a_backup_only_itself_and_after_a_repair_nothing() {
    let mut server = Server::with_template("empty");
    let mut link = server.link();
    server.run(&["checkpoint", "before"]).success();
    execute(&mut link, &[create("Old well", None)]);
    server.run(&["checkpoint", "after"]).success();
    execute(&mut link, &vec![create(&"x".repeat(1000), None); 5000]);
    wait_until("a snapshot", || {
        file(&server, "main/snapshot").metadata().ok()
    });
    execute(&mut link, &[create("Newer", None)]);
    drop(link);
    let before = hash(&server);
    server.stop();
    spoil(file(&server, "main/journal.sqlite"), "Old well");

    server.restart();
    let report = back_up(&server, "backup/data")
        .failure(1, "of the journal is damaged")
        .json_lines()
        .remove(0);
    assert_eq!(report["ok"], false);
    let folder = tempfile::tempdir().unwrap();
    copy_folder(
        &server.scratch().join("backup/data"),
        &folder.path().join("data"),
    );
    assert_eq!(hash(&Server::start_in(folder, "empty")), before);

    server.stop();
    let report = server.upkeep(&["verify", "--repair"]).success().stdout;
    assert!(
        report.contains("lost revision 2") && report.contains("\"before\" is gone"),
        "{report}"
    );
    // The journal alone is still enough.
    fs::remove_file(file(&server, "main/snapshot")).unwrap();
    server.upkeep(&["verify"]).success();
    server.restart();
    assert_eq!(hash(&server), before);
    assert_eq!(server.json(&["history"])[2]["label"], "Lost to damage");
    back_up(&server, "backup/data").success();
    server.run(&["restore", "after"]).success();
    assert_eq!(server.json(&["status"])["entity_count"], 2);
}

#[test]
fn a_repair_keeps_the_later_edits_that_do_not_rest_on_a_lost_one() {
    let mut server = Server::start();
    let mut link = server.link();
    let lost = execute(&mut link, &[create("Lost well", None)]).created[0];
    execute(&mut link, &[create("Bucket", Some(lost))]);
    server.run(&["checkpoint", "bucket"]).success();
    execute(&mut link, &[create("Lamp", None)]);
    server.run(&["checkpoint", "lit"]).success();
    server.stop();
    spoil(file(&server, "main/journal.sqlite"), "Lost well");
    assert_refused_untouched(&server.data(), "does not match its checksum");
    let report = server.upkeep(&["verify", "--repair"]).success().stdout;
    let said = [
        "lost revision 2 to 3",
        "\"bucket\" is gone",
        "\"lit\" is without",
    ];
    assert!(said.iter().all(|it| report.contains(it)), "{report}");

    server.restart();
    let events = poll_until(&mut link, "the news", |it| it.replica().row(lost).is_none());
    assert!(
        events.contains(&Event::Rewound { knew: 4, shared: 1 }),
        "{events:?}"
    );
    server.uuid("Lamp");
    assert_eq!(server.json(&["status"])["entity_count"], 8);
}

/// Whatever is hit, the world is either served whole or refused, and a repair leaves a sound one.
#[test]
fn no_damage_to_a_worlds_files_goes_unseen_or_defeats_a_repair() {
    let (mut server, whole, _) = killed_after_work();
    let pristine = server.scratch().join("pristine");
    copy_folder(&server.data(), &pristine);
    let (mut dice, mut found) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..45 {
        fs::remove_dir_all(server.data()).unwrap();
        copy_folder(&pristine, &server.data());
        let name = [
            "worlds/main/journal.sqlite",
            "worlds/main/journal.sqlite-wal",
            "watermarks/main",
        ][round % 3];
        let mut bytes = fs::read(server.data().join(name)).unwrap();
        let at = dice.usize(..bytes.len());
        match dice.u8(..3) {
            0 => bytes.truncate(at),
            1 => bytes[at] ^= 1 << dice.u8(..8),
            _ => bytes
                .iter_mut()
                .skip(at)
                .take(3000)
                .for_each(|it| *it = dice.u8(..)),
        }
        fs::write(server.data().join(name), bytes).unwrap();
        let is_sound = server.upkeep(&["verify"]).code == Some(0);
        if !is_sound {
            found += 1;
            let repair = server.upkeep(&["verify", "--repair"]);
            if round % 3 == 0 && repair.stderr.contains("nothing of it can be read") {
                continue;
            }
            repair.success();
        }
        server.restart();
        assert!(!is_sound || hash(&server) == whole, "round {round}");
        execute(&mut server.link(), &[create("Goes on", None)]);
        server.json(&["history"]);
        server.process.kill();
    }
    assert!(found >= 20, "{found}");
}

#[test]
fn damage_in_main_keeps_no_other_world_from_being_served_or_backed_up() {
    let mut server = Server::start();
    server.run(&["world", "create", "attic"]).success();
    server.stop();
    fs::write(file(&server, "main/journal.sqlite"), "damaged").unwrap();
    server.restart();
    server.run(&["status"]).failure(1, "is damaged");
    server.run(&["-w", "attic", "status"]).success();
    let path = server.scratch().join("backup");
    (server.run(&["backup", path.to_str().unwrap()])).failure(1, "in the world main");
    assert!(path.join("worlds/attic/journal.sqlite").exists());
    server.stop();
    let finished = server.upkeep(&["collect"]).failure(1, "in the world main");
    assert!(finished.stdout.contains("attic: removed"));
    let before = files(&server.data().join("worlds"));
    server
        .upkeep(&["verify", "--repair"])
        .failure(1, "nothing of it can be read");
    assert!(files(&server.data().join("worlds")) == before);
}

#[test]
fn a_missing_blob_stops_nothing_and_is_named_until_it_is_mended() {
    let mut server = Server::with_template("empty");
    let (mut link, blobs) = (server.link(), [1, 2, 3].map(|shade| texture(8, shade)));
    link.blobs().upload(blobs.to_vec(), drop).unwrap();
    let [shared, own, undone] = blobs.each_ref().map(|(hash, _)| *hash);
    execute(&mut link, &[create_texture(shared)]);
    server.run(&["world", "copy", "main", "attic"]).success();
    for command in [create_texture(own), create_texture(undone), Command::Undo] {
        execute(&mut link, &[command]);
    }
    back_up(&server, "backup").success();
    server.stop();
    for hash in [shared, own, undone] {
        fs::remove_file(file(&server, &format!("main/blobs/{hash}"))).unwrap();
    }
    for hash in [own, undone] {
        fs::remove_file(file(&server, &format!("attic/blobs/{hash}"))).unwrap();
    }

    server.restart();
    execute(&mut link, &[create("Lamp", None)]);
    for _ in 0..2 {
        let report = back_up(&server, "backup")
            .failure(1, "is missing")
            .json_lines()
            .remove(0);
        assert_eq!(report["lacking"].as_array().unwrap().len(), 3);
    }
    let earlier = |number| {
        server
            .scratch()
            .join(format!("backup.earlier-{number}/worlds/main/blobs/{own}"))
    };
    assert!(earlier(1).exists() && !earlier(2).exists());

    server.stop();
    let finished = server
        .upkeep(&["verify", "--repair"])
        .failure(1, &format!("blob {own} is missing"));
    assert!(
        finished
            .stdout
            .contains(&format!("blob {shared} was taken from another world"))
    );
    server.restart();
    server
        .link()
        .blobs()
        .upload(vec![blobs[1].clone()], drop)
        .unwrap();
    back_up(&server, "backup").success();
}

#[test]
fn no_edit_is_acknowledged_into_files_that_have_been_removed() {
    for name in ["attic", "attic/journal.sqlite"] {
        let server = Server::start();
        server.run(&["world", "create", "attic"]).success();
        let attic = Invite {
            world: "attic".into(),
            ..server.invite.clone()
        };
        let mut link = connect(&attic, Tool::Script);
        execute(&mut link, &[create("First", None)]);
        let path = file(&server, name);
        fs::remove_dir_all(&path)
            .or_else(|_| fs::remove_file(&path))
            .unwrap();
        back_up(&server, "backup").failure(1, "in the world attic");

        link.request("", &[create("Second", None)]).unwrap();
        let is_refused = |it: &jarvig_link::Link| matches!(it.state(), LinkState::Offline(LinkError::Unavailable(it)) if it.contains("missing"));
        poll_until(&mut link, "the refusal", |it| {
            it.pending() == 0 || is_refused(it)
        });
        assert_eq!(link.pending(), 1);
        server.run(&["world", "delete", "attic"]).success();
        back_up(&server, "backup").success();
    }
}

#[test]
fn a_backup_that_has_what_the_server_has_lost_is_kept() {
    let (mut server, ..) = killed_after_work();
    let kept = |server: &Server| {
        back_up(server, "backup").success().json_lines()[0]["earlier"] != Value::Null
    };
    server.restart();
    server.run(&["world", "create", "attic"]).success();
    assert!(!kept(&server));
    server.run(&["world", "rename", "attic", "loft"]).success();
    execute(&mut server.link(), &[create("Last", None)]);
    assert!(!kept(&server));

    server.process.kill();
    fs::remove_file(file(&server, "main/journal.sqlite-wal")).unwrap();
    server.upkeep(&["verify", "--repair"]).success();
    server.restart();
    assert!(kept(&server) && !kept(&server));
    server.run(&["world", "delete", "loft"]).success();
    assert!(kept(&server) && !kept(&server));
}

#[test]
fn the_admins_link_never_leads_into_another_world() {
    let mut server = Server::start();
    server.run(&["world", "create", "attic"]).success();
    server.stop();
    fs::remove_dir_all(file(&server, "main")).unwrap();
    server.restart();
    server.run(&["status"]).failure(1, "is missing");
    server
        .run(&["world", "create", "main"])
        .failure(1, "its folder is missing");
    server.run(&["world", "delete", "main"]).success();
    server.restart();
    server
        .run(&["status"])
        .failure(1, "no world named \"main\"");
    back_up(&server, "backup").success();
}

#[test]
fn a_lost_secret_is_replaced_by_a_rotation_of_the_key() {
    let mut server = Server::start();
    let guest = server.invite("user-1", "viewer");
    server.stop();
    fs::remove_file(server.data().join("secret")).unwrap();
    assert_refused_untouched(&server.data(), "rotate --key");
    server.upkeep(&["rotate", "--key"]).success();
    server.restart();
    assert_eq!(
        refusal_of(&Invite {
            key: server.invite.key,
            ..guest
        }),
        None
    );
}

#[test]
fn a_revoked_invite_stays_revoked_when_a_backup_replaces_a_repaired_world() {
    let mut server = Server::start();
    let revoked = server.invite("user-1", "editor");
    back_up(&server, "backup").success();
    server.run(&["revoke", "user-1"]).success();
    server.stop();
    fs::write(file(&server, "main/snapshot"), "damaged").unwrap();
    server.upkeep(&["verify", "--repair"]).success();
    fs::remove_dir_all(file(&server, "main")).unwrap();
    copy_folder(
        &server.scratch().join("backup/worlds/main"),
        &file(&server, "main"),
    );
    server.restart();
    assert_eq!(refusal_of(&revoked), Some(LinkError::BadToken));
}

#[test]
fn a_journal_that_claims_endless_rows_holds_up_no_backup() {
    let mut server = Server::start();
    server.run(&["world", "create", "attic"]).success();
    server.stop();
    let journal = rusqlite::Connection::open(file(&server, "attic/journal.sqlite")).unwrap();
    journal
        .execute("UPDATE journal SET row = row + (1 << 40)", [])
        .unwrap();
    drop(journal);
    server.restart();
    back_up(&server, "backup").failure(1, "in the world attic, rows 1 to");
}
