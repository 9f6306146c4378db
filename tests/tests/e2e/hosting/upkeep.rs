//! What an admin and an operator do to worlds. The public cases run on both kinds of store.

use jarvig_link::{Event, LinkError, LinkState, Tool};
use jarvig_protocol::{Command, ErrorKind, Invite};
use jarvig_tests::{Server, Settings, Sql, Studio, connect, create_texture, files, noise, texture};
use serde_json::{Value, json};

use super::{new_world, record};
use crate::support::{create, execute, is_waiting, poll_until, refusal_of};

fn names(server: &Server, flags: &[&str]) -> Value {
    let worlds = server.json(&[&["world", "list"], flags].concat());
    worlds
        .as_array()
        .expect("a list")
        .iter()
        .map(|it| it["name"].clone())
        .collect()
}

fn database(settings: &Settings) -> Sql {
    Sql::connect(settings.database().expect("it is shared")).expect("PostgreSQL answers")
}

pub fn worlds_are_copied_renamed_deleted_and_brought_back(settings: Settings) {
    let mut server = Server::with(settings, "bootstrap");
    let guest = server.invite("user-1", "editor");
    let mut link = connect(&guest, Tool::Editor);
    execute(&mut link, &[create("Lamp", None)]);
    let world = |server: &Server, words: &str| server.run(&words.split(' ').collect::<Vec<_>>());
    world(&server, "world delete main").failure(1, "needs a world");

    assert_eq!(
        server.json(&["world", "copy", "main", "attic"]),
        json!({"ok": true, "name": "attic"})
    );
    let (original, copy) = (record(&server, "main"), record(&server, "attic"));
    assert_eq!((&copy[..3], &copy[3]), (&original[..3], &json!([])));
    let astray = Invite {
        world: "attic".into(),
        ..guest.clone()
    };
    assert_eq!(refusal_of(&astray), Some(LinkError::BadToken));
    server.json(&[
        "-w",
        "attic",
        "export",
        server.scratch().join("attic.glb").to_str().expect("UTF-8"),
    ]);
    for refused in ["copy main attic", "rename main attic"] {
        world(&server, &format!("world {refused}")).failure(1, "there is a world named");
    }
    for refused in [
        "copy absent new",
        "rename absent new",
        "delete absent",
        "undelete absent",
    ] {
        world(&server, &format!("world {refused}")).failure(1, "no world named");
    }

    // Its editor follows it, and so does admin.invite.
    world(&server, "world rename main town").success();
    execute(&mut link, &[create("Later", None)]);
    server.uuid("Later");
    assert_eq!(link.replica().world_name(), Some("town"));
    world(&server, "-w main status").failure(1, "no world named");
    let before = record(&server, "town");
    world(&server, "world delete town").success();
    poll_until(&mut link, "the end", |it| {
        matches!(it.state(), LinkState::Refused(_))
    });
    server.restart();
    assert_eq!(
        [names(&server, &[]), names(&server, &["--deleted"])],
        [json!(["attic"]), json!(["town"])]
    );
    world(&server, "world create town").success();
    world(&server, "world undelete town").failure(1, "there is a world named");
    world(&server, "world rename town village").success();
    world(&server, "world undelete town").success();
    assert_eq!(record(&server, "town"), before);
    assert_eq!(
        refusal_of(&Invite {
            world: "town".into(),
            ..guest
        }),
        None
    );

    // As if it had been deleted long ago.
    world(&server, "world delete village").success();
    server.stop();
    if server.settings.is_shared() {
        database(&server.settings)
            .run("UPDATE jarvig_worlds SET name = 'village.deleted-1' WHERE name LIKE 'village.%'");
    } else {
        let worlds = server.data().join("worlds");
        let deleted = worlds
            .read_dir()
            .expect("a folder")
            .flatten()
            .find(|it| it.path().extension().is_some());
        std::fs::rename(
            deleted.expect("it is kept").path(),
            worlds.join("village.deleted-1"),
        )
        .expect("a rename");
    }
    assert!(
        server
            .upkeep(&["collect"])
            .success()
            .stdout
            .contains("village: removed for good")
    );
    server.restart();
    world(&server, "world purge attic").failure(1, "has been deleted");
    world(&server, "world delete attic").success();
    world(&server, "world purge attic").success();
    assert_eq!(names(&server, &["--deleted"]), json!([]));
}

pub fn a_world_at_its_quota_stops_no_other_and_no_revocation(settings: Settings) {
    let mut server = Server::with(settings.flags("--world-quota 0.004"), "empty");
    let (guest, attic) = (
        server.invite("user-1", "editor"),
        new_world(&server, "attic"),
    );
    let mut link = connect(&guest, Tool::Script);
    let too_large = link.blobs().upload(vec![texture(2048, 1)], drop);
    assert!(
        matches!(too_large, Err(LinkError::Refused(it)) if it.kind == ErrorKind::LimitExceeded)
    );
    link.blobs()
        .upload(vec![texture(512, 1)], drop)
        .expect("there is room");
    let step = |step: u64| {
        (0..100)
            .map(|it| create(&noise(1000, step * 100 + it), None))
            .collect::<Vec<_>>()
    };
    let refusal = (0..40).find_map(|it| {
        link.execute("", &step(it))
            .expect("the server is there")
            .err()
    });
    let refusal = refusal.expect("4 MB do not fit");
    assert!(
        refusal.kind == ErrorKind::LimitExceeded && refusal.message.contains("--world-quota"),
        "{refusal}"
    );

    server.restart();
    assert!(
        link.execute("", &(0..8).flat_map(step).collect::<Vec<_>>())
            .expect("the server is there")
            .is_err()
    );
    execute(&mut connect(&attic, Tool::Script), &step(0));
    server.run(&["revoke", "user-1"]).success();
}

pub fn the_admins_token_and_the_key_are_replaced(settings: Settings) {
    let mut server = Server::with(settings, "empty");
    let (guest, first) = (server.invite("user-1", "editor"), server.invite.clone());
    assert_eq!(server.upkeep(&["rotate"]).code, Some(1));
    server.stop();
    let said = server.upkeep(&["rotate"]).success();
    server.restart();
    let token = server
        .invite
        .to_link()
        .rsplit_once("token=")
        .expect("a token")
        .1
        .to_owned();
    assert!(!(said.stdout + &said.stderr + &server.log()).contains(&token[..32]));
    assert_eq!(
        [&first, &guest, &server.invite].map(refusal_of),
        [Some(LinkError::BadToken), None, None]
    );

    let second = server.invite.clone();
    server.stop();
    let said = server.upkeep(&["rotate", "--key"]).success().stdout;
    server.restart();
    let key = server.invite.key;
    assert!(said.contains(&key.to_string()), "{said}");
    assert_eq!(refusal_of(&guest), Some(LinkError::WrongKey));
    let with_key = [guest, second].map(|it| refusal_of(&Invite { key, ..it }));
    assert_eq!(with_key, [None, Some(LinkError::BadToken)]);
    assert_eq!(server.json(&["audit"])[0]["action"], "rotate");
}

pub fn a_damaged_row_is_found_and_repaired(settings: Settings) {
    let mut server = Server::with(settings, "bootstrap");
    let mut link = server.link();
    for name in ["First", "Second"] {
        execute(&mut link, &[create(name, None)]);
    }
    drop(link);
    server.stop();
    assert_eq!(
        server.upkeep(&["verify"]).success().stdout,
        "main: sound, at revision 3\n"
    );
    if server.settings.is_shared() {
        database(&server.settings)
            .run("UPDATE jarvig_journal SET entries = 'x' WHERE revision = 2");
    } else {
        let journal = rusqlite::Connection::open(server.data().join("worlds/main/journal.sqlite"));
        journal
            .and_then(|it| it.execute("DELETE FROM journal WHERE revision = 2", []))
            .expect("a journal");
    }
    assert!(
        server
            .upkeep(&["verify"])
            .failure(1, "main")
            .stdout
            .contains("row 2 of the journal is damaged")
    );
    server.upkeep(&["verify", "--repair"]).success();
    server.restart();
    server.uuid("Second");
    assert_eq!(names(&server, &[]), json!(["main"]));
    server.run(&["world", "purge", "main"]).success();
    server.json(&[
        "export",
        server.scratch().join("main.glb").to_str().expect("UTF-8"),
    ]);
}

#[test]
fn a_restored_database_is_refused_by_every_server_until_a_repair() {
    let studio = Studio::start();
    let (settings, sql) = (
        studio.deployment("restored"),
        studio.postgres.sql("restored"),
    );
    let mut server = Server::with(settings.clone(), "empty");
    let [revoked, kept] = ["user-1", "user-2"].map(|it| server.invite(it, "editor"));
    let mut link = server.link();
    execute(&mut link, &[create("Kept", None)]);
    let dumped = sql.run("SELECT max(number) FROM jarvig_journal").remove(0);
    server.run(&["revoke", "user-1"]).success();
    execute(&mut link, &[create("Lost", None)]);
    server.stop();
    sql.run(&format!(
        "DELETE FROM jarvig_journal WHERE number > {dumped}"
    ));

    // This one knows of no loss, and has the world when the other comes back.
    let other = Server::with(settings, "empty");
    let mut witness = other.link();
    server.restart();
    poll_until(
        &mut witness,
        "its end",
        |it| matches!(it.state(), LinkState::Offline(cause) if cause.to_string().contains("revision 3 is missing")),
    );
    server.run(&["status"]).failure(1, "revision 3 is missing");
    server.upkeep(&["verify"]).failure(1, "main");
    server.upkeep(&["verify", "--repair"]).success();
    let events = poll_until(&mut link, "the news", |it| it.replica().revision() == 2);
    assert!(events.contains(&Event::Rewound { knew: 3, shared: 2 }));
    assert!(is_waiting(&kept) && refusal_of(&revoked) == Some(LinkError::BadToken));
}

#[test]
fn a_servers_cache_stays_small_and_hides_no_lost_object() {
    let studio = Studio::start();
    let server = Server::with(
        studio.deployment("cache").flags("--cache-size 0.004"),
        "empty",
    );
    let (mut link, blobs) = (
        server.link(),
        (0..12).map(|it| texture(512, it)).collect::<Vec<_>>(),
    );
    for blob in &blobs {
        link.blobs().upload(vec![blob.clone()], drop).unwrap();
        execute(&mut link, &[create_texture(blob.0), create("", None)]);
    }
    assert!(
        blobs
            .iter()
            .all(|(hash, bytes)| *link.blobs().fetch(*hash).unwrap() == **bytes)
    );
    let cached: usize = files(&server.data().join("worlds"))
        .values()
        .map(Vec::len)
        .sum();
    assert!(cached < 5 << 20, "{cached}");

    let (hash, bytes) = &blobs[11];
    let keys = studio.objects.objects("cache").into_keys();
    let key = keys
        .into_iter()
        .find(|it| it.ends_with(&hash.to_string()))
        .unwrap();
    studio.objects.put(&key, b"cut");
    server.upkeep(&["verify"]).failure(1, "main");
    link.blobs()
        .upload(vec![(*hash, bytes.clone())], drop)
        .unwrap();
    server.upkeep(&["verify"]).success();
    execute(&mut link, &[Command::Undo]);
}

#[test]
fn a_backup_that_is_moved_in_does_not_come_to_hold_the_admins_token() {
    let (studio, server, folder) = (
        Studio::start(),
        Server::start(),
        tempfile::tempdir().unwrap(),
    );
    let (settings, backup) = (studio.deployment("moved"), folder.path().join("data"));
    server.json(&["backup", backup.to_str().unwrap()]);
    jarvig_tests::run(settings.command(&backup).arg("move-in"), b"").success();
    let (shared, from_backup) = (
        Server::with(settings, "empty"),
        Server::start_in(folder, "empty"),
    );
    assert_eq!(
        refusal_of(&shared.redirect(&from_backup.invite)),
        Some(LinkError::BadToken)
    );
}
