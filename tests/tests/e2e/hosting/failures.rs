//! Servers that die or freeze, and a database or an object store that goes away.

use std::fs;

use jarvig_link::{LinkError, LinkState};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{ErrorKind, Invite};
use jarvig_tests::{Server, Studio, Writers, connect, create_texture, noise, texture, wait_until};

use super::new_world;
use crate::support::{create, execute, poll_until};

const WATCHED: &str = "--metrics 127.0.0.1:0";

/// How many worlds the database says that a server has.
fn worlds_on(server: &Server, asked: &Server) -> usize {
    let worlds = jarvig_link::list_worlds(&asked.invite).expect("a list");
    let address = Some(server.invite.address());
    worlds.iter().filter(|it| it.server == address).count()
}

#[test]
fn thirty_worlds_carry_on_when_one_server_freezes_and_another_dies() {
    let studio = Studio::start();
    let settings = studio.deployment("three").flags(WATCHED);
    let mut servers = Server::several(3, &settings);
    // These invites name one server each: their links learn of the others.
    let alone = |number: usize| Invite {
        others: Vec::new(),
        ..new_world(&servers[number % 3], &format!("level-{number}"))
    };
    let invites: Vec<_> = (0..30).map(alone).collect();
    let writers = Writers::start(&invites);
    writers.await_progress();
    assert!(servers.iter().all(|it| worlds_on(it, &servers[0]) == 10));

    let [dying, frozen, last] = &mut servers[..] else {
        unreachable!();
    };
    let world = invites[0].world.clone();
    let mut visitor = connect(
        &Invite {
            world,
            ..invites[2].clone()
        },
        Tool::Script,
    );
    assert_eq!(last.metric("redirects_total"), 1.0);
    assert_eq!(visitor.server(), dying.invite.address());

    frozen.process.signal("STOP");
    writers.await_progress();
    frozen.process.signal("CONT");
    wait_until("it to give up", || {
        (frozen.metric("worlds_loaded") == 0.0).then_some(())
    });
    assert_eq!(frozen.metric("lost_leases_total"), 10.0);
    assert_eq!(worlds_on(dying, last) + worlds_on(last, last), 30);

    dying.process.kill();
    writers.await_progress();
    assert_eq!(worlds_on(frozen, last) + worlds_on(last, last), 30);
    let heirs = [&*frozen, &*last].map(|it| it.invite.address());
    poll_until(&mut visitor, "an heir", |it| heirs.contains(&it.server()));
    // A new process has only the dead server's own invite to go by.
    dying.run(&["-w", "level-0", "status"]).success();
    writers.finish();
}

#[test]
fn a_server_that_believes_in_a_lease_that_has_gone_commits_nothing_and_admits_nobody() {
    let studio = Studio::start();
    let server = Server::with(studio.deployment("fenced").flags(WATCHED), "empty");
    let attic = new_world(&server, "attic");
    let (mut link, _holds_it) = (server.link(), connect(&attic, Tool::Script));
    let (blocker, sql) = (studio.postgres.sql("fenced"), studio.postgres.sql("fenced"));
    let rows = || sql.run("SELECT count(*) FROM jarvig_journal");
    let before = rows();

    // Its heartbeat waits for this lock, so that only the fence can tell it.
    blocker.run("BEGIN; LOCK jarvig_servers");
    sql.run("UPDATE jarvig_worlds SET fence = fence + 1");
    link.request("", &[create("Lamp", None)]).unwrap();
    let finished = server.run(&["-w", "attic", "status"]);
    finished.failure(1, "another server has taken it over");
    poll_until(&mut link, "the news", |it| *it.state() != LinkState::Online);
    assert_eq!((link.pending(), rows()), (1, before));
    assert_eq!(server.metric("failed_commits_total"), 1.0);

    blocker.run("COMMIT");
    poll_until(&mut link, "the answer", |it| it.pending() == 0);
    assert_eq!(link.status().unwrap().entity_count, 2);
}

#[test]
fn without_its_database_a_server_says_so_loses_nothing_and_recovers() {
    let mut studio = Studio::start();
    let servers = Server::several(2, &studio.deployment("outage").flags(WATCHED));
    let invites = [0, 1, 2, 3].map(|it| new_world(&servers[it % 2], &format!("level-{it}")));
    let (writers, mut onlooker) = (Writers::start(&invites), servers[0].link());
    for _ in 0..2 {
        writers.await_progress();
        studio.postgres.stop();
        let cause = "the server cannot use its database";
        let told = LinkState::Offline(LinkError::Unavailable(cause.into()));
        poll_until(&mut onlooker, "the news", |it| *it.state() == told);
        servers[1].run(&["status"]).failure(1, cause);
        assert_eq!(servers[0].get("/healthz"), (503, format!("{cause}\n")));

        studio.postgres.resume();
        poll_until(&mut onlooker, "the world", |it| {
            *it.state() == LinkState::Online
        });
    }
    writers.await_progress();
    writers.finish();
    assert_eq!(servers[0].get("/healthz").0, 200);
}

#[test]
fn without_its_object_store_a_server_goes_on_with_all_but_blobs_and_recovers() {
    let mut studio = Studio::start();
    let mut server = Server::with(studio.deployment("outage").flags(WATCHED), "empty");
    let (mut link, [old, new]) = (server.link(), [1, 2].map(|shade| texture(64, shade)));
    link.blobs().upload(vec![old.clone()], |_| {}).unwrap();
    let many = (0..5000).map(|it| create(&noise(1000, it), None));
    execute(
        &mut link,
        &many.chain([create_texture(old.0)]).collect::<Vec<_>>(),
    );
    let sql = studio.postgres.sql("outage");
    wait_until("a snapshot", || {
        sql.run("SELECT 1 FROM jarvig_worlds WHERE snapshot > ''")
            .pop()
    });
    server.stop();
    fs::remove_dir_all(server.data().join("worlds")).unwrap();
    drop(link);
    server.restart();

    studio.objects.stop();
    let (mut link, cause) = (server.link(), "the server cannot use its object store");
    assert_eq!(link.replica().entity_count(), 5001);
    execute(&mut link, &[create("Lamp", None)]);
    assert_eq!(server.get("/healthz"), (503, format!("{cause}\n")));
    let upload = link.blobs().upload(vec![new.clone()], |_| {});
    for (failure, kind) in [
        (upload.err(), ErrorKind::Storage),
        (link.blobs().fetch(old.0).err(), ErrorKind::Busy),
    ] {
        let is_told = |it: &_| matches!(it, LinkError::Refused(it) if it.kind == kind && it.message.contains(cause));
        assert!(failure.as_ref().is_some_and(is_told), "{failure:?}");
    }
    assert!(link.execute("", &[create_texture(new.0)]).unwrap().is_err());
    assert!(link.blobs().poll(old.0).is_none());

    studio.objects.resume();
    let fetched = wait_until("an editor's fetch", || link.blobs().poll(old.0));
    assert!(*fetched.unwrap() == *old.1);
    link.blobs().upload(vec![new.clone()], |_| {}).unwrap();
    execute(&mut link, &[create_texture(new.0)]);
    assert_eq!(server.get("/healthz").0, 200);
}
