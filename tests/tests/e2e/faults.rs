//! Bad networks and stuck clients, which harm nobody else and lose nothing.

use std::time::{Duration, Instant};

use jarvig_link::{Event, Link, LinkState};
use jarvig_protocol::Command;
use jarvig_protocol::wire::Tool;
use jarvig_tests::{Conditions, Proxy, Server, connect, create_texture, texture};

use crate::support::{create, execute, move_to, named, poll_until};

/// The worst case is a request just before the first keep-alive is due: it starts the wait afresh.
#[test]
fn a_link_that_goes_silent_shows_offline_within_5_s_and_catches_up_by_itself() {
    const TICK: Duration = Duration::from_millis(10);
    let server = Server::start();
    let proxy = Proxy::start(&server.invite, Conditions::PERFECT);
    let (mut colleague, mut link) = (server.link(), connect(&proxy.invite, Tool::Editor));
    let lamp = named(&link, "Blue Point Light");
    execute(&mut link, &[create("Before", None)]);

    proxy.cut();
    // The longest that the machine kept this thread waiting is not held against the link.
    let (cut, mut stall) = (Instant::now(), Duration::ZERO);
    while *link.state() == LinkState::Online {
        let tick = Instant::now();
        link.wait(TICK);
        stall = stall.max(tick.elapsed().saturating_sub(TICK));
        let silence = cut.elapsed();
        assert!(silence < Duration::from_secs(5) + stall, "{silence:?}");
        if silence > Duration::from_millis(900) && link.pending() == 0 {
            link.request("", &[create("Unnoticed", None)]).unwrap();
        }
    }
    println!("offline after {:?}", cut.elapsed());
    assert!(matches!(link.state(), LinkState::Offline(_)));
    link.request("", &[create("Offline", None)]).unwrap();
    execute(&mut colleague, &[Command::DestroyEntity { target: lamp }]);
    assert_eq!(colleague.status().unwrap().revision, 3);

    proxy.mend();
    poll_until(&mut link, "the answers", |link| link.pending() == 0);
    assert_eq!(*link.state(), LinkState::Online);
    assert_eq!(link.replica().revision(), 5);
    assert_eq!(link.replica().entity_count(), 7 + 3 - 1);
    assert_eq!(link.replica().row(lamp), None);
}

#[test]
fn a_client_on_a_slow_and_lossy_network_stays_usable() {
    let server = Server::start();
    let mut colleague = server.link();
    let (hash, bytes) = texture(360, 1);
    let blobs = vec![(hash, bytes.clone())];
    colleague.blobs().upload(blobs, drop).unwrap();
    execute(&mut colleague, &[create_texture(hash)]);
    execute(&mut colleague, &vec![create("Crate", None); 1000]);
    let first_hash = colleague.status().unwrap().hash;

    let conditions = Conditions {
        delay: Duration::from_millis(150),
        loss: 0.02,
        bits_per_second: 1e6,
        seed: 1,
    };
    let (proxy, start) = (Proxy::start(&server.invite, conditions), Instant::now());
    let mut link = connect(&proxy.invite, Tool::Editor);
    println!("joined after {:?}", start.elapsed());
    assert_eq!(link.replica().entity_count(), 1007);

    let (lamp, mut waits) = (named(&link, "Blue Point Light"), Vec::new());
    let fetched = loop {
        if let Some(fetched) = link.blobs().poll(hash) {
            break fetched.unwrap();
        }
        let asked = Instant::now();
        execute(&mut link, &[move_to(lamp, [waits.len() as f64; 3])]);
        waits.push(asked.elapsed());
    };
    println!("fetched after {:?}; edits took {waits:?}", start.elapsed());
    assert!(*fetched == *bytes);
    // Had they queued behind the texture, the second would have been the last or nearly.
    assert!(waits.len() >= 4, "{waits:?}");

    for _ in &waits {
        link.request("", &[Command::Undo]).unwrap();
    }
    let events = poll_until(&mut link, "the undos", |link| link.pending() == 0);
    assert_eq!(link.status().unwrap().hash, first_hash);
    let is_outage = |event: &&Event| matches!(event, Event::Disconnected(_));
    assert_eq!(events.iter().find(is_outage), None);
    assert!(proxy.lost() > 0);
}

#[cfg(target_os = "linux")]
mod stuck {
    use std::fs::{self, File};

    use jarvig_protocol::EntityUuid;
    use jarvig_protocol::wire::{BlobRequest, ServerMessage};
    use jarvig_tests::{Process, noise, wait_until};

    use super::*;
    use crate::raw::{RawClient, hello};

    const MIB: u64 = 1 << 20;

    /// Gives each of 1,000 entities a new name in a round, which makes an update of about 750 KB.
    struct Churn {
        link: Link,
        entities: Vec<EntityUuid>,
        names: [String; 2],
    }

    impl Churn {
        fn new(server: &Server) -> Self {
            let mut link = server.link();
            let entities = execute(&mut link, &vec![create("", None); 1000]).created;
            let names = [0, 1].map(|seed| noise(1_000_000, seed));
            Self {
                link,
                entities,
                names,
            }
        }

        /// Returns the least memory that the server had after a round: what it could not give up.
        fn run(&mut self, rounds: usize, server: &Server) -> u64 {
            let round = |_| {
                self.names.reverse();
                let rename = |(index, &target)| Command::Rename {
                    target,
                    name: self.names[0][index * 1000..][..1000].into(),
                };
                let commands: Vec<_> = self.entities.iter().enumerate().map(rename).collect();
                assert!(execute(&mut self.link, &commands).changed);
                while let Some(event) = self.link.poll() {
                    assert!(!matches!(event, Event::Disconnected(_)), "{event:?}");
                }
                server.process.memory()
            };
            (0..rounds).map(round).min().expect("there was a round")
        }
    }

    /// One is stopped by a signal. The other keeps its connection alive, and reads neither its
    /// updates, nor a blob, nor a backup.
    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn clients_that_stop_reading_cost_no_more_as_time_goes_on_and_hinder_nobody() {
        let mut server = Server::with_template("empty");
        // One arena gives back what is freed, where many would each keep their peak.
        server.restart_under(&["env", "MALLOC_ARENA_MAX=1"]);
        let mut churn = Churn::new(&server);
        let (hash, bytes) = texture(2048, 1);
        let blobs = churn.link.blobs();
        blobs.upload(vec![(hash, bytes)], drop).unwrap();
        churn.run(3, &server);

        let mut deaf = RawClient::connect(&server).await;
        deaf.write(&hello(&server, 1)).await;
        let mut streams = Vec::new();
        for request in [BlobRequest::Get(hash, 0), BlobRequest::Backup(0)] {
            let (mut send, mut receive) = deaf.connection.open_bi().await.unwrap();
            send.write_all(&request.encode()).await.unwrap();
            receive.read_exact(&mut [0; 1000]).await.unwrap();
            streams.push((send, receive));
        }
        let output = server.scratch().join("watch");
        let lines = File::create(&output).unwrap();
        let stopped = Process::spawn(server.jarvig().args(["watch", "--json"]).stdout(lines));
        let has_seen = |text: &str| {
            let seen = || fs::read_to_string(&output).unwrap().contains(text);
            wait_until("a line from watch", || seen().then_some(()));
        };
        has_seen("revision");
        stopped.signal("STOP");

        churn.run(12, &server);
        let early = churn.run(6, &server);
        churn.run(40, &server);
        let late = churn.run(6, &server);
        let log = server.data().join("worlds/main/journal.sqlite-wal");
        let log = log.metadata().unwrap().len();
        println!("memory {early} then {late}; the journal's log has {log}");
        // In between came 34 MB of updates and 92 MB of journal.
        assert!(late < early + 16 * MIB, "{early} then {late}");
        assert!(log < 64 * MIB, "{log}");

        let revision = churn.link.replica().revision();
        stopped.signal("CONT");
        has_seen(&format!("\"revision\":{revision},"));
        assert_eq!(deaf.connection.close_reason(), None);
        drop(streams);
        let is_last = |message| matches!(message, ServerMessage::Update(it) if it.header.revision == revision);
        while !is_last(deaf.next().await.unwrap()) {}
    }
}
