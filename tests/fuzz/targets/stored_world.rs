//! A snapshot and a journal whose checksums are right. A world that loads and passes its audit
//! must then serve: a replica follows it through edits, undos, restores and reads of its history.
#![no_main]

use std::sync::LazyLock;

use jarvig_fuzz::input::{join, pieces, sow};
use jarvig_fuzz::link::Follower;
use jarvig_fuzz::samples::{self, token};
use jarvig_fuzz::server::{Server, bootstrap, hello};
use jarvig_protocol::Command;
use jarvig_protocol::wire::{ClientMessage, Tool};
use jarvig_server::authority::{Authority, Store};
use jarvig_server::journal::Entry;
use jarvig_server::store::Loader;

// A piece's first byte. Without a snapshot, the journal goes on from the bootstrap scene.
const BATCH: u8 = 0;
const CHUNK: u8 = 1;
const PACKED_CHUNK: u8 = 2;
const FILE_BYTES: u8 = 3;

static REQUESTS: LazyLock<Vec<Vec<Command>>> = LazyLock::new(samples::requests);

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    if let Some(server) = load(input) {
        serve(server, input.len());
    }
});

fn load(input: &[u8]) -> Option<Server> {
    let (mut loader, mut store) = (Loader::new([2; 32]), bootstrap());
    let mut file = Vec::new();
    for (index, (kind, body)) in (0..).zip(pieces(input).filter(|(kind, _)| kind & 3 != BATCH)) {
        match kind & 3 {
            CHUNK => file.extend(chunk(index, &pack(body))),
            FILE_BYTES => file.extend(body),
            _ => file.extend(chunk(index, body)),
        }
    }
    match file.is_empty() {
        true => loader.apply_batch(&store.batches[0]).ok()?,
        false => drop(loader.apply_snapshot(&file[..], "snapshot").ok()?),
    }
    for (_, batch) in pieces(input).filter(|(kind, _)| kind & 3 == BATCH) {
        loader.apply_batch(batch).ok()?;
        store
            .append(batch, 0)
            .expect("what loads can be read again");
    }
    loader.session.world().audit().ok()?;
    let authority = Authority::new(loader.session, loader.records, 1, token(0).hashed());
    Some(Server::new(authority, store))
}

/// `choice` picks among the requests, since all of them would take most of a run's time.
fn serve(mut server: Server, choice: usize) {
    let (bystander, mut follower) = (
        server.join(hello(0, 254, Tool::Script)),
        Follower::default(),
    );
    let mut client = server.join(hello(0, 0, Tool::Editor));
    for query in samples::queries() {
        server.feed(
            &mut client,
            &ClientMessage::Query(1, query).encode(),
            |_| true,
        );
    }
    server.commit();
    server.drain(&client);
    let mut client = server.join(hello(0, 253, Tool::Editor));
    let chosen = REQUESTS.iter().skip(choice % 3).step_by(3);
    for commands in [&vec![Command::Undo]].into_iter().chain(chosen) {
        server.request(&mut client, commands);
    }
    server.check(&bystander, &mut follower);
    server.authority.image(0).world.edits().for_each(drop);
}

fn pack(entries: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(entries, 1).expect("any bytes compress")
}

fn chunk(index: u64, packed: &[u8]) -> Vec<u8> {
    let sum = blake3::hash(&[packed, &index.to_le_bytes()].concat());
    let length = (packed.len() as u32).to_le_bytes();
    [&length[..], &sum.as_bytes()[..16], packed].concat()
}

fn seeds() -> Vec<Vec<u8>> {
    let encode = |entry: Entry| {
        let mut bytes = Vec::new();
        entry.encode_into(&mut bytes);
        bytes
    };
    let mut server = Server::start();
    let mut client = server.join(hello(0, 0, Tool::Editor));
    let mut seeds = Vec::new();
    for commands in REQUESTS.iter() {
        server.request(&mut client, commands);
        seeds.push(join(
            server.store.batches[1..]
                .iter()
                .map(|it| (BATCH, it.clone())),
        ));

        let image = server.authority.image(0);
        let content = Entry::Content(image.world.counters(), image.world.edits().collect());
        let entries = [content].into_iter().chain(image.records.into_entries());
        let entries: Vec<u8> = entries.flat_map(encode).collect();
        let end = pack(&encode(Entry::End(1)));
        seeds.push(join([
            (CHUNK, entries.clone()),
            (PACKED_CHUNK, end.clone()),
        ]));
        seeds.push(join([(CHUNK, entries), (FILE_BYTES, chunk(1, &end))]));
    }
    assert!(
        seeds.iter().all(|seed| load(seed).is_some()),
        "every seed loads"
    );
    seeds
}
