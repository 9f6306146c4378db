//! The file in which a link keeps its unanswered requests, with right checksums or wrong ones.
//! Another link takes it over and meets a server, and what it then stores must read back whole.
#![no_main]

use std::io;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use jarvig_fuzz::input::{join, pieces, sow};
use jarvig_fuzz::link::{IDENTITY, now};
use jarvig_fuzz::samples;
use jarvig_fuzz::server::{Server, hello};
use jarvig_link::sans_io::{Conversation, Identity, QueueFile};
use jarvig_link::{Event, LinkError};
use jarvig_protocol::wire::{ClientMessage, FrameReader, ServerDecoder, ServerMessage, Tool};
use jarvig_protocol::{Command, Outcome, limits};
use xxhash_rust::xxh3::xxh3_64;

/// A piece's first byte is a record's kind, or this.
const BYTES: u8 = 0;
const START_BYTES: usize = 12;
const HEAD_BYTES: usize = 17;

/// A welcome and a baseline.
static GREETING: LazyLock<Vec<ServerMessage>> = LazyLock::new(|| {
    let (mut server, mut decoder) = (Server::start(), ServerDecoder::default());
    let client = server.join(hello(0, 0, Tool::Script));
    server.commit();
    decoder.push(&server.drain(&client));
    std::iter::from_fn(|| decoder.next_message().expect("the server makes sense")).collect()
});

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| run(input));

fn run(input: &[u8]) {
    let file = File::default();
    for (kind, body) in pieces(input) {
        if kind != BYTES {
            let start = [&(body.len() as u32).to_le_bytes()[..], &[kind]].concat();
            let sums = [xxh3_64(&start), xxh3_64(body)].map(u64::to_le_bytes);
            file.bytes()
                .extend([&start, &sums[0][..4], &sums[1]].concat());
        }
        file.bytes().extend(body);
    }
    let mut link = heir(&file);
    if link.pending() == 0 {
        return;
    }
    greet(&mut link);
    match input.len() % 3 {
        0 => link.send_held(now()),
        1 => link.discard_held(),
        _ => {}
    }
    answer_one(&mut link);

    if link.pending() > 0 {
        let mut next = heir(&file);
        assert_eq!(next.pending(), link.pending());
        while let Some(event) = next.poll() {
            assert!(!matches!(event, Event::QueueWarning(_)), "{event:?}");
        }
    }
}

fn heir(file: &File) -> Conversation {
    let mut link = Conversation::new(IDENTITY, None);
    let bytes = file.bytes().clone();
    link.take_over(vec![Ok((Box::new(file.clone()), bytes))], now());
    link
}

fn greet(link: &mut Conversation) {
    link.connect(link.identity());
    for message in GREETING.iter() {
        link.receive(message.clone(), now());
    }
}

fn answer_one(link: &mut Conversation) {
    let mut sent = FrameReader::default();
    sent.push(&link.take_output());
    if let Some(frame) = sent
        .next(limits::FRAME_BYTES)
        .expect("the link makes sense")
        && let Ok(Some(ClientMessage::Request(request))) = ClientMessage::decode(frame)
    {
        let reply = ServerMessage::Reply(request.number, Ok(Outcome::default()));
        link.receive(reply, now());
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let file = File::default();
    let identity = Identity {
        link: [7; 16],
        tool: Tool::Editor,
    };
    let mut link = Conversation::new(identity, Some(Box::new(file.clone())));
    greet(&mut link);
    let mut seeds = Vec::new();
    for commands in [
        vec![Command::Undo],
        vec![Command::Redo],
        samples::requests().remove(3),
    ] {
        link.request("label", &commands, now())
            .expect("a sample is valid");
        seeds.push(file.as_input());
    }
    answer_one(&mut link);
    link.disconnect(LinkError::Lost(String::new()));
    seeds.push(file.as_input());
    seeds.push(join([(BYTES, file.bytes().clone())]));
    assert_eq!(heir(&file).pending(), 2);
    seeds
}

#[derive(Clone, Default)]
struct File(Arc<Mutex<Vec<u8>>>);

impl File {
    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().expect("a panic ends the process")
    }

    fn as_input(&self) -> Vec<u8> {
        let bytes = self.bytes();
        let (start, mut rest) = bytes.split_at(START_BYTES);
        let mut pieces = vec![(BYTES, start.to_vec())];
        while let [a, b, c, d, kind, ..] = *rest {
            let body;
            (body, rest) = rest[HEAD_BYTES..].split_at(u32::from_le_bytes([a, b, c, d]) as usize);
            pieces.push((kind, body.to_vec()));
        }
        join(pieces)
    }
}

impl QueueFile for File {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.bytes().extend(bytes);
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn replace(&mut self, bytes: &[u8]) -> io::Result<()> {
        *self.bytes() = bytes.into();
        Ok(())
    }

    fn remove(&mut self) -> io::Result<()> {
        self.replace(&[])
    }

    fn set_aside(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn name(&self) -> String {
        "memory".into()
    }
}
