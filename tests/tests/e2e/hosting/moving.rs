//! Into shared hosting and back, and what a server says of settings that are wrong.

use std::path::Path;

use jarvig_protocol::wire::Tool;
use jarvig_protocol::{Command, Invite};
use jarvig_tests::{
    Finished, Postgres, Server, Settings, Studio, connect, files, noise, run, wait_until,
};

use super::{new_world, record};
use crate::support::{create, execute};

fn upkeep(settings: &Settings, data: &Path, command: &str) -> Finished {
    run(settings.command(data).arg(command), b"")
}

#[test]
fn a_data_folder_moves_in_and_back_with_its_hashes_history_and_invites() {
    let (studio, mut first) = (Studio::start(), Server::start());
    let (settings, guest) = (studio.deployment("moved"), first.invite("user-1", "editor"));
    let mut link = connect(&new_world(&first, "attic"), Tool::Script);
    let many: Vec<_> = (0..5000).map(|it| create(&noise(1000, it), None)).collect();
    execute(&mut link, &many);
    let snapshot = Path::new("worlds/attic/snapshot");
    wait_until("a snapshot", || first.data().join(snapshot).metadata().ok());
    drop(link);
    execute(&mut connect(&guest, Tool::Script), &[create("Lamp", None)]);
    first.run(&["checkpoint", "lit"]).success();
    let records = |server: &Server| ["main", "attic"].map(|it| record(server, it));
    let at = |server: &Server| Invite {
        port: server.invite.port,
        ..guest.clone()
    };
    let original = records(&first);

    upkeep(&settings, &first.data(), "move-in").failure(1, "in use by another server");
    first.stop();
    let report = upkeep(&settings, &first.data(), "move-in").success().stdout;
    assert!(
        report.contains(original[0][0].as_str().unwrap()),
        "{report}"
    );
    let report = upkeep(&settings, &first.data(), "move-in").success().stdout;
    assert_eq!(report.matches("there already").count(), 2, "{report}");
    let mut shared = Server::with(settings.clone(), "empty");
    assert_eq!(records(&shared), original);
    assert!(execute(&mut connect(&at(&shared), Tool::Script), &[Command::Undo]).changed);
    let changed = records(&shared);

    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data");
    upkeep(&settings, &data, "move-out").failure(1, "first stop the servers");
    shared.stop();
    upkeep(&settings, &first.data(), "move-out").failure(1, "a different world of that name");
    upkeep(&settings, &data, "move-out").success();
    assert!(data.join(snapshot).exists());
    let blobs = |data: &Path| {
        files(&data.join("worlds/main/blobs"))
            .into_values()
            .collect::<Vec<_>>()
    };
    assert!(!blobs(&data).is_empty() && blobs(&data) == blobs(&first.data()));
    let back = Server::start_in(folder, "empty");
    assert_eq!(records(&back), changed);
    assert!(execute(&mut connect(&at(&back), Tool::Script), &[Command::Redo]).changed);
    assert_eq!(records(&back)[0][0], original[0][0]);
}

#[test]
fn a_collection_removes_a_half_made_world_once_its_maker_has_gone() {
    let studio = Studio::start();
    let (settings, sql) = (studio.deployment("drafts"), studio.postgres.sql("drafts"));
    let mut server = Server::with(settings.clone(), "bootstrap");
    let stored = || {
        let count = |table| sql.run(&format!("SELECT count(*) FROM jarvig_{table}"));
        let objects: Vec<_> = studio.objects.objects("drafts").into_keys().collect();
        (["worlds", "journal", "blobs"].map(count), objects)
    };
    let (before, main) = (stored(), record(&server, "main"));
    jarvig_link::create_world(&server.invite, "attic", Some("bootstrap")).unwrap();
    // So it stands just before the last step of its making.
    sql.run(
        "UPDATE jarvig_worlds SET name = NULL, holder = (SELECT id FROM jarvig_servers)
        WHERE name = 'attic'",
    );
    let (draft, scratch) = (stored(), tempfile::tempdir().unwrap());
    assert!(draft.1.len() > before.1.len());
    let collect = || {
        upkeep(&settings, scratch.path(), "collect")
            .success()
            .stdout
    };

    assert!(!collect().contains("never finished"));
    assert_eq!(stored(), draft);
    server.stop();
    assert!(collect().contains("worlds that were never finished: removed"));
    assert_eq!(stored(), before);
    server.restart();
    assert_eq!(record(&server, "main"), main);
}

#[test]
fn tls_is_checked_and_each_wrong_setting_is_named_without_the_password() {
    let studio = Studio::start();
    let url = studio.postgres.create("secure");
    let trusting = |host: &str, root: &Path| {
        let url = url.replace("127.0.0.1", host);
        let url = format!("{url}?sslmode=verify-full&sslrootcert={}", root.display());
        studio.objects.settings(&url, "secure")
    };
    let (own, other) = (
        studio.postgres.certificate(),
        studio.postgres.other_certificate(),
    );
    let good = trusting("localhost", &own);
    let mut server = Server::with(good.clone(), "empty");
    execute(&mut server.link(), &[create("Lamp", None)]);
    let uses_tls = "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
        WHERE application_name = 'jarvig-server'";
    assert_eq!(studio.postgres.sql("secure").run(uses_tls), ["t"]);

    let scratch = tempfile::tempdir().unwrap();
    let refuse = |settings: &Settings, data: &Path, code, cause| {
        let mut command = settings.command(data);
        let command = command.args(["--listen", "127.0.0.1:0", "--stop-with-stdin"]);
        let finished = run(command, b"").failure(code, cause);
        assert!(
            !finished.stderr.contains(Postgres::PASSWORD),
            "{finished:?}"
        );
    };
    let with = |name, value: &str| good.clone().variable(name, value);
    for (settings, cause) in [
        (trusting("localhost", &other), "certificate"),
        (trusting("127.0.0.1", &own), "not valid for name"),
        (
            with("JARVIG_DATABASE", &url.replace("jarvig:", "jarvig:x")),
            "password authentication failed",
        ),
        (
            with("JARVIG_DATABASE", &url.replace("secure", "absent")),
            "\"absent\" does not exist",
        ),
        (
            with("JARVIG_ASSETS", "s3://jarvig/another"),
            "does not name this database's object store",
        ),
        (with("JARVIG_ASSETS", "jarvig"), "expected s3://BUCKET"),
        (
            with("AWS_SECRET_ACCESS_KEY", "wrong"),
            "cannot use its object store",
        ),
    ] {
        refuse(&settings, scratch.path(), 1, cause);
    }
    let half = Settings::default().variable("JARVIG_DATABASE", &url);
    refuse(&half, scratch.path(), 2, "both --database and --assets");

    let mut alone = Server::start();
    alone.stop();
    server.stop();
    refuse(&good, &alone.data(), 1, "holds worlds of its own");
    refuse(
        &Settings::default(),
        &server.data(),
        1,
        "cache in shared hosting",
    );
    studio
        .postgres
        .sql("secure")
        .run("UPDATE jarvig_deployment SET format = 99");
    refuse(&good, scratch.path(), 1, "newer format 99");
}
