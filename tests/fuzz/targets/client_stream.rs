//! What clients send, into a real authority. Whatever it is, the world stays sound, a bystander's
//! replica follows it, and the journal gives the same world again.
#![no_main]

use jarvig_fuzz::input::{frame, join, pieces, sow};
use jarvig_fuzz::link::Follower;
use jarvig_fuzz::samples::{self, uuid};
use jarvig_fuzz::server::{Server, hello};
use jarvig_protocol::Command;
use jarvig_protocol::presence::Drag;
use jarvig_protocol::wire::{self, ClientMessage, Request, ServerDecoder, Tool};
use jarvig_server::authority::Input;

// A piece's first byte: two bits for the client, three for the action, and one for a commit.
const COMMANDS: u8 = 0;
const FRAME: u8 = 1;
const BYTES: u8 = 2;
const HELLO: u8 = 3;
const STALL: u8 = 4;
const FILL_DISK: u8 = 5;
const COMMIT: u8 = 1 << 5;

/// Past these, valid requests would spend the run on building large worlds.
const ENTITIES: usize = 200;
const TREE_COPIES: usize = 5;

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| run(input));

fn run(input: &[u8]) {
    let mut server = Server::start();
    let (bystander, mut follower) = (
        server.join(hello(0, 254, Tool::Script)),
        Follower::default(),
    );
    let mut clients = [const { None }; 4];
    for (kind, body) in pieces(input).take(64) {
        let client_index = kind & 3;
        let (token, tool) = match client_index {
            0 => (0, Tool::Script),
            _ => (client_index - 1, Tool::Editor),
        };
        let client = clients[usize::from(client_index)]
            .get_or_insert_with(|| server.join(hello(token, client_index, tool)));
        match (kind >> 2 & 7, body) {
            (FRAME, [kind, body @ ..]) => server.feed(client, &frame(*kind, body), is_modest),
            (BYTES, _) => server.feed(client, body, is_modest),
            (HELLO, _) => match wire::decode::<wire::Hello>(body) {
                // The bystander's own link would rightly replace it.
                Ok(hello) if hello.link != [254; 16] => *client = server.join(hello),
                _ => server.input(client.id, Input::Leave),
            },
            (STALL, _) => client.wire().backlog ^= 1 << 30,
            (FILL_DISK, _) => server.store.is_full ^= true,
            _ => {
                let frame = client.request(body);
                server.feed(client, &frame, is_modest);
            }
        }
        if kind & COMMIT != 0 {
            server.commit();
            let mut decoder = ServerDecoder::default();
            decoder.push(&server.drain(client));
            while decoder
                .next_message()
                .expect("the server makes sense")
                .is_some()
            {}
        }
        if server.authority.session().world().entity_count() > ENTITIES {
            break;
        }
    }
    server.check(&bystander, &mut follower);

    let again = server
        .store
        .load([3; 32], [0; 32])
        .expect("its own journal loads");
    let [was, is] = [&server.authority, &again].map(|it| it.session());
    assert_eq!(was.counters(), is.counters());
    assert_eq!(was.world().authored_hash(), is.world().authored_hash());
}

fn is_modest(message: &ClientMessage) -> bool {
    let ClientMessage::Request(request) = message else {
        return true;
    };
    let commands = request.commands().into_iter().flatten();
    commands
        .filter(|it| matches!(it, Command::DuplicateTree { .. }))
        .count()
        <= TREE_COPIES
}

fn seeds() -> Vec<Vec<u8>> {
    let piece = |client_index: u8, action: u8, body| (client_index | action << 2 | COMMIT, body);
    let message =
        |client_index, it: ClientMessage| piece(client_index, FRAME, it.encode()[4..].to_vec());
    let requests = samples::requests();
    let request =
        |client_index, index: usize| piece(client_index, COMMANDS, wire::encode(&requests[index]));

    let mut seeds = vec![join((0..requests.len()).map(|index| request(1, index)))];
    seeds.push(join(
        (0..requests.len()).map(|it| request(it as u8 % 3, it)),
    ));
    seeds.extend((1..requests.len()).map(|index| join([request(1, 0), request(2, index)])));
    for query in samples::queries() {
        let query = message(0, ClientMessage::Query(1, query));
        seeds.push(join([request(0, 0), request(0, 1), request(2, 3), query]));
    }
    let drag = |entity| {
        let (number, entities, copies) = (1, vec![uuid(entity)], false);
        ClientMessage::Drag(Some(Drag {
            number,
            entities,
            copies,
        }))
    };
    seeds.push(join([
        request(0, 0),
        message(1, ClientMessage::Select(vec![uuid(3)])),
        message(1, drag(3)),
        message(0, drag(1)),
        request(0, 3),
        message(1, ClientMessage::Drag(None)),
    ]));
    let numbered = Request::new(1, "label", &requests[0]).expect("a sample is valid");
    let numbered = || ClientMessage::Request(numbered.clone()).encode();
    seeds.push(join([
        message(3, ClientMessage::Subscribe(vec![uuid(1), uuid(3)])),
        piece(0, BYTES, numbered()),
        piece(3, STALL, Vec::new()),
        piece(0, HELLO, wire::encode(&hello(0, 0, Tool::Script))),
        piece(0, BYTES, numbered()),
        piece(1, FILL_DISK, Vec::new()),
        request(1, 3),
        piece(1, FILL_DISK, Vec::new()),
        request(1, 4),
        piece(3, STALL, Vec::new()),
        request(3, 3),
        message(3, ClientMessage::Resync),
        message(0, ClientMessage::Goodbye),
    ]));
    seeds
}
