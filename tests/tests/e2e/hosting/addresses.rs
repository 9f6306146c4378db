//! No client is sent to a loopback address that is not its server's.

use std::fs;
use std::net::UdpSocket;

use jarvig_protocol::Invite;
use jarvig_tests::{Server, Studio};

use super::{await_log, new_world, try_to_start};

/// It is registered, and never contacted.
const PUBLIC: &str = "one.example:7667";

/// An address that a server on another machine might have, and that nothing here has.
fn foreign_loopback() -> String {
    let socket = UdpSocket::bind("127.0.0.2:0").expect("a socket");
    socket.local_addr().expect("an address").to_string()
}

#[test]
fn a_server_does_not_start_beside_one_that_clients_could_not_be_sent_to_or_from() {
    let studio = Studio::start();
    let advertising = |name, address: &str| {
        let settings = studio.objects.settings(&studio.postgres.url(name), name);
        settings.flags(&format!("--advertise {address}"))
    };
    let [local, public, remote] = ["local", "public", "remote"].map(|it| studio.deployment(it));
    let foreign = foreign_loopback();
    let first = Server::with(local, "empty");
    let _second = Server::with(advertising("public", PUBLIC), "empty");
    let mut third = Server::with(advertising("remote", &foreign), "empty");

    let own = first.invite.address();
    let cases = [
        (
            advertising("local", PUBLIC),
            format!("another server has the loopback address {own}"),
        ),
        (
            advertising("local", &own),
            format!("one on another machine has {own}"),
        ),
        (
            public,
            format!("the one at {PUBLIC} cannot send its clients"),
        ),
        (
            remote.clone(),
            format!("one on another machine has {foreign}"),
        ),
    ];
    std::thread::scope(|scope| {
        // The first two would also be refused for each other.
        for cases in [&cases[..2], &cases[2..]] {
            scope.spawn(move || {
                for (settings, cause) in cases {
                    (try_to_start(settings).failure(1, cause)).failure(1, "--advertise");
                }
            });
        }
    });
    for name in ["local", "public", "remote"] {
        let count = "SELECT count(*) FROM jarvig_servers";
        assert_eq!(studio.postgres.sql(name).run(count), ["1"], "{name}");
    }

    third.process.kill();
    try_to_start(&remote).success();
}

#[test]
fn a_loopback_address_of_another_machine_that_appears_later_reaches_no_client() {
    let studio = Studio::start();
    let server = Server::with(studio.deployment("later"), "empty");
    new_world(&server, "attic");
    let foreign = foreign_loopback();
    // As a server that was frozen during this one's start does when it wakes.
    studio.postgres.sql("later").run(&format!(
        "INSERT INTO jarvig_servers VALUES (1, '{foreign}', now() + interval '1 hour');
        UPDATE jarvig_worlds SET holder = 1 WHERE name = 'attic'"
    ));
    let listed = jarvig_link::list_worlds(&server.invite).unwrap();
    assert_eq!((&*listed[0].name, &listed[0].server), ("attic", &None));
    (server.run(&["-w", "attic", "status"])).failure(1, "only its own machine can reach");

    await_log(&server, &format!("one on another machine has {foreign}"));
    let written = fs::read_to_string(server.data().join("admin.invite")).unwrap();
    for invite in [written.parse::<Invite>().unwrap(), server.link().invite()] {
        assert_eq!(invite.others, []);
    }
}
