//! A primary and its standby, and what a commit must survive.

use jarvig_link::{Link, LinkState};
use jarvig_protocol::Command;
use jarvig_tests::{
    ObjectServer, Postgres, Server, Settings, Sql, Studio, create_texture, texture, wait_until,
};

use super::{await_log, bulk, try_to_start};
use crate::support::{create, execute, poll_until};

const DATABASE: &str = "studio";
const WATCHED: &str = "--metrics 127.0.0.1:0";

struct Pair {
    primary: Postgres,
    standby: Postgres,
    objects: ObjectServer,
}

impl Pair {
    fn start() -> Self {
        let Studio { postgres, objects } = Studio::start();
        postgres.create(DATABASE);
        Self {
            standby: postgres.standby(),
            primary: postgres,
            objects,
        }
    }

    fn settings(&self, hosts: [&Postgres; 2]) -> Settings {
        let both = hosts.map(Postgres::address).join(",");
        let url = (self.primary.url(DATABASE)).replace(&self.primary.address(), &both);
        self.objects.settings(&url, DATABASE).flags(WATCHED)
    }

    /// A server at revision 2, after which the standby hears no more.
    fn serve_and_fall_behind(&self) -> (Server, Link) {
        let server = Server::with(self.settings([&self.primary, &self.standby]), "empty");
        let mut link = server.link();
        execute(&mut link, &[create("Kept", None)]);
        self.standby.catch_up(&self.primary);
        self.standby.promote();
        (server, link)
    }

    /// Until the connection that it gives is dropped, no heartbeat gets through and no world is
    /// loaded, so that a write must find the loss by itself.
    fn fail_over(&mut self) -> Sql {
        let blocker = self.standby.sql(DATABASE);
        blocker.run("BEGIN; LOCK jarvig_servers");
        self.primary.stop();
        blocker
    }

    /// Asserts that the request, which comes first after the failover, adds no row.
    fn assert_fails_over_without(&mut self, link: &mut Link, command: Command) {
        let (sql, count) = (
            self.standby.sql(DATABASE),
            "SELECT count(*) FROM jarvig_journal",
        );
        let (before, _blocker) = (sql.run(count), self.fail_over());
        link.request("", &[command]).expect("room in the queue");
        poll_until(link, "an answer or the news", |it| {
            it.pending() == 0 || *it.state() != LinkState::Online
        });
        assert_eq!((link.pending(), sql.run(count)), (1, before));
    }
}

#[test]
fn nothing_is_committed_over_rows_that_a_failover_has_lost() {
    let mut pair = Pair::start();
    let (mut server, mut link) = pair.serve_and_fall_behind();
    for name in ["Lost", "Lost too"] {
        execute(&mut link, &[create(name, None)]);
    }
    pair.assert_fails_over_without(&mut link, create("Late", None));
    await_log(&server, "lacks the acknowledged revisions 3 to 4");
    drop(link);
    server.restart();
    server
        .run(&["status"])
        .failure(1, "revisions 3 to 4 are missing");
    server.upkeep(&["verify", "--repair"]).success();
    server.uuid("Kept");
}

#[test]
fn no_row_names_a_blob_that_a_failover_has_lost() {
    let mut pair = Pair::start();
    let (mut server, mut link) = pair.serve_and_fall_behind();
    let blob = texture(8, 1);
    link.blobs().upload(vec![blob.clone()], |_| {}).unwrap();
    pair.assert_fails_over_without(&mut link, create_texture(blob.0));
    drop(link);
    server.restart();
    server.uuid("Kept");
}

#[test]
fn no_snapshot_runs_ahead_of_a_journal_that_a_failover_has_cut() {
    let mut pair = Pair::start();
    let (server, mut link) = pair.serve_and_fall_behind();
    pair.objects.hold("PUT snapshot");
    execute(&mut link, &bulk(4500));
    wait_until("a snapshot", || (pair.objects.hits() > 0).then_some(()));
    pair.primary.stop();
    pair.objects.heal();
    let sql = pair.standby.sql(DATABASE);
    wait_until("its refusal", || {
        let named = sql.run("SELECT snapshot FROM jarvig_worlds WHERE snapshot > ''");
        assert_eq!(named, [""; 0]);
        (server.log().contains("cannot store a snapshot")).then_some(())
    });
    // Nobody has written since.
    await_log(&server, "lacks the acknowledged revision 3,");
}

#[test]
fn a_loss_is_named_also_when_the_lease_has_ended_in_the_outage() {
    let mut pair = Pair::start();
    let (server, mut link) = pair.serve_and_fall_behind();
    execute(&mut link, &[create("Lost", None)]);
    pair.standby.stop();
    pair.primary.stop();
    await_log(&server, "unloaded");
    pair.standby.resume();
    await_log(&server, "lacks the acknowledged revision 3,");
}

#[test]
fn a_url_of_several_hosts_leads_to_the_primary_also_after_a_switch() {
    let mut pair = Pair::start();
    let server = Server::with(pair.settings([&pair.standby, &pair.primary]), "empty");
    let mut link = server.link();
    let mut edit = |name: &str| {
        link.request("", &[create(name, None)]).unwrap();
        poll_until(&mut link, "the answer", |it| it.pending() == 0);
    };
    edit("First");

    // Its connections stay open, and take no more writes.
    pair.primary.set("default_transaction_read_only", "on");
    pair.standby.catch_up(&pair.primary);
    pair.standby.promote();
    edit("Second");
    let last = "SELECT max(revision) FROM jarvig_journal";
    let last = [&pair.primary, &pair.standby].map(|it| it.sql(DATABASE).run(last));
    assert_eq!(last, [["2"], ["3"]]);

    // A host that takes connections and never answers.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let hosts = format!("@{},", silent.local_addr().unwrap());
    let url = pair.standby.url(DATABASE).replace('@', &hosts);
    try_to_start(&pair.objects.settings(&url, DATABASE)).success();

    pair.standby.stop();
    try_to_start(&server.settings).failure(1, "cannot use its database");
}

#[test]
fn an_edit_is_not_acknowledged_before_a_synchronous_standby_has_it() {
    const WAITING: &str = "FROM pg_stat_activity
        WHERE wait_event = 'SyncRep' AND query LIKE '%INSERT INTO jarvig_journal%'";
    let mut pair = Pair::start();
    pair.primary.set("synchronous_commit", "local");
    pair.primary.set("synchronous_standby_names", "*");
    let server = Server::with(pair.settings([&pair.primary, &pair.standby]), "empty");
    let (mut link, sql) = (server.link(), pair.primary.sql(DATABASE));
    pair.standby.stop();
    link.request("", &[create("Lamp", None)]).unwrap();
    wait_until("the commit to wait", || {
        poll_until(&mut link, "nothing", |_| true);
        assert_eq!(link.pending(), 1);
        sql.run(&format!("SELECT pg_cancel_backend(pid) {WAITING}"))
            .pop()
    });
    // PostgreSQL now calls it committed.
    poll_until(&mut link, "an answer or the news", |it| {
        it.pending() == 0 || *it.state() != LinkState::Online
    });
    assert_eq!(link.pending(), 1);
    await_log(&server, "a commit has failed");

    pair.standby.resume();
    poll_until(&mut link, "the answer", |it| it.pending() == 0);
    assert_eq!(link.status().unwrap().entity_count, 2);
}

#[test]
fn no_setting_of_the_database_weakens_a_commit() {
    let mut studio = Studio::start();
    let settings = studio.deployment(DATABASE);
    try_to_start(&settings).success();
    let sql = studio.postgres.sql(DATABASE);
    sql.run(
        "CREATE TABLE seen (settings text);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO seen VALUES (current_setting('synchronous_commit') || ' '
                || current_setting('statement_timeout'));
            RETURN NULL;
        END $$;
        CREATE TRIGGER note AFTER INSERT ON jarvig_journal EXECUTE FUNCTION note()",
    );
    studio.postgres.set("statement_timeout", "1min");
    for (at_start, expected) in [
        ("on", "on 0"),
        ("off", "on 0"),
        ("local", "on 0"),
        ("remote_write", "on 0"),
        ("remote_apply", "remote_apply 0"),
    ] {
        studio.postgres.set("synchronous_commit", at_start);
        let mut server = Server::with(settings.clone(), "empty");
        let mut link = server.link();
        if at_start == "on" {
            studio.postgres.set("synchronous_commit", "off");
        }
        sql.run("DELETE FROM seen");
        execute(&mut link, &[create("Lamp", None)]);
        assert_eq!(
            sql.run("SELECT DISTINCT * FROM seen"),
            [expected],
            "{at_start}"
        );
        server.stop();
    }
    studio.postgres.restart_with(&["fsync=off"]);
    try_to_start(&settings).failure(1, "fsync=off");
}

#[test]
fn a_large_step_goes_in_bounded_messages_and_lands_whole_though_its_server_freezes() {
    let studio = Studio::start();
    let servers = Server::several(2, &studio.deployment(DATABASE));
    let (mut link, sql) = (servers[0].link(), studio.postgres.sql(DATABASE));
    // It stands in for the limit of 1 GB, and stops a step after its first row.
    sql.run(
        "CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            ASSERT (SELECT sum(length(entries)) <= 16 * 1024 * 1024 FROM added) IS NOT FALSE;
            PERFORM pg_advisory_xact_lock_shared(1) FROM added WHERE more;
            RETURN NULL;
        END $$;
        CREATE TRIGGER gate AFTER INSERT ON jarvig_journal REFERENCING NEW TABLE added
            EXECUTE FUNCTION gate();
        SELECT pg_advisory_lock(1)",
    );
    link.request("", &bulk(17_000)).unwrap();
    wait_until("the first row", || {
        poll_until(&mut link, "nothing", |_| true);
        assert!(!servers[0].log().contains("a commit has failed"));
        sql.run("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")
            .pop()
    });
    servers[0].process.signal("STOP");
    sql.run("SELECT pg_advisory_unlock(1)");
    poll_until(&mut link, "the answer", |it| it.pending() == 0);
    assert_eq!(link.server(), servers[1].invite.address());

    servers[0].process.signal("CONT");
    await_log(&servers[0], "a commit has failed");
    assert_eq!(link.status().unwrap().entity_count, 17_001);
    let rows = "SELECT more FROM jarvig_journal WHERE length(entries) > 10000 ORDER BY number";
    assert_eq!(sql.run(rows), ["t", "f"]);
}
