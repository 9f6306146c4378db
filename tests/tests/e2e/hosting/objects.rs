//! An object store that refuses, is late, or lacks a feature; and what a log may not show.

use std::fs;

use jarvig_tests::{ObjectServer, Postgres, Server, Studio, run, texture, wait_until};

use super::{await_log, bulk};
use crate::support::execute;

/// Of a texture that takes four parts.
const SIDE: u32 = 2600;

fn keys(studio: &Studio, prefix: &str, word: &str) -> Vec<String> {
    let keys = studio.objects.objects(prefix).into_keys();
    keys.filter(|it| it.contains(word)).collect()
}

#[test]
fn an_upload_that_fails_is_aborted_and_one_that_is_cut_off_is_collected() {
    let studio = Studio::start();
    let mut server = Server::with(studio.deployment("parts"), "empty");
    let (link, blob) = (server.link(), texture(SIDE, 1));
    let upload = || link.blobs().upload(vec![blob.clone()], |_| {});
    for request in ["PUT partNumber=1", "POST uploadId"] {
        studio.objects.refuse(request, 400);
        assert!(upload().is_err() && studio.objects.hits() == 1, "{request}");
        assert_eq!(studio.objects.unfinished_uploads(), 0, "{request}");
        assert_eq!(keys(&studio, "parts", "worlds"), [""; 0], "{request}");
        studio.objects.heal();
    }

    // Its abort fails too, as when the store goes away or the server is killed.
    studio.objects.refuse("uploadId", 503);
    assert!(upload().is_err());
    assert_eq!(studio.objects.unfinished_uploads(), 1);
    studio.objects.heal();
    server.stop();
    let mut collect = server.settings.command(&server.data());
    run(collect.arg("collect"), b"").success();
    assert_eq!(studio.objects.unfinished_uploads(), 0);
    assert_eq!(keys(&studio, "parts", "worlds"), [""; 0]);
}

#[test]
fn a_part_that_runs_out_of_time_is_sent_again() {
    let studio = Studio::start();
    let settings = studio.deployment("late").variable("AWS_TIMEOUT", "15s");
    let mut server = Server::with(settings, "empty");
    let (hash, blob) = texture(SIDE, 1);
    studio.objects.hold("PUT partNumber=2");
    let link = server.link();
    link.blobs()
        .upload(vec![(hash, blob.clone())], |_| {})
        .unwrap();
    assert_eq!(studio.objects.hits(), 1);
    assert_eq!(studio.objects.unfinished_uploads(), 0);
    assert_eq!(keys(&studio, "late", "worlds").len(), 1);

    server.stop();
    fs::remove_dir_all(server.data().join("worlds")).unwrap();
    server.restart();
    assert!(*server.link().blobs().fetch(hash).unwrap() == *blob);
}

#[test]
fn a_store_with_no_bulk_delete_keeps_one_snapshot() {
    let studio = Studio::start();
    studio.objects.refuse("POST ?delete", 501);
    let server = Server::with(studio.deployment("single"), "empty");
    let (mut link, snapshots) = (server.link(), || keys(&studio, "single", "snapshot"));
    execute(&mut link, &bulk(4500));
    let sql = studio.postgres.sql("single");
    sql.await_row("SELECT 1 FROM jarvig_worlds WHERE snapshot > ''");
    let first = snapshots();
    execute(&mut link, &bulk(4500));
    wait_until("the next snapshot alone", || {
        assert_eq!(studio.objects.hits(), 0);
        // A snapshot is begun after a commit, once the last has ended.
        execute(&mut link, &bulk(1));
        Some(snapshots()).filter(|it| it.len() == 1 && *it != first)
    });
}

#[test]
fn the_fullest_log_has_no_password_key_or_secret() {
    const TOKEN: &str = "session-token-for-tests";
    let studio = Studio::start();
    let settings = studio.deployment("quiet");
    let settings = settings.variable("AWS_SESSION_TOKEN", TOKEN);
    let mut first = settings.clone().variable("RUST_LOG", "trace");
    let made = super::try_to_start(&first).success().stderr;
    assert!(made.contains("INSERT INTO jarvig_deployment"));

    let mut server = Server::with(settings, "empty");
    server.restart_under(&["env", "RUST_LOG=trace"]);
    studio.objects.refuse("PUT", 403);
    let upload = server.link().blobs().upload(vec![texture(8, 1)], |_| {});
    assert!(upload.is_err());
    await_log(&server, "Injected");
    first = first.variable("JARVIG_DATABASE", &studio.postgres.create("refused"));
    let refused = super::try_to_start(&first).failure(1, "Injected");

    let hex = "SELECT encode(secret, 'hex') FROM jarvig_deployment";
    let hex = studio.postgres.sql("quiet").run(hex).remove(0);
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    let bytes = format!("{:?}", (0..64).step_by(2).map(byte).collect::<Vec<_>>());
    let logs = made + &server.log() + &refused.stderr;
    for secret in [
        Postgres::PASSWORD,
        ObjectServer::SECRET,
        TOKEN,
        &hex,
        &bytes,
    ] {
        let line = logs.lines().find(|it| it.contains(secret));
        assert_eq!(line, None);
    }
}
