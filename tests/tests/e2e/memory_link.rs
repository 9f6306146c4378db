//! A real link and a real authority, with no socket or thread between them.
#![expect(clippy::unwrap_used, reason = "a panic fails the test")]

use std::sync::mpsc;

use jarvig_link::{Event, Link, LinkError, LinkOptions, LinkState};
use jarvig_protocol::presence::Viewpoint;
use jarvig_protocol::wire::{self, ClientMessage, CloseCode, FrameReader, Tool};
use jarvig_protocol::{BlobHash, Command, Invite, KeyFingerprint, Token};
use jarvig_server::authority::{Authority, ClientId, Input, Outgoing, Peer};
use jarvig_server::store::MemoryStore;
use jarvig_tests::{BlobTransfer, MemoryNetwork};
use jarvig_world::Template;

struct Queue(mpsc::Sender<Outgoing>);

impl Peer for Queue {
    fn send(&mut self, outgoing: Outgoing) {
        self.0.send(outgoing).unwrap();
    }

    fn backlog(&self) -> usize {
        0
    }

    fn close(&self, _: CloseCode, _: &str) {}
}

type Rewrite = Box<dyn FnMut(&[u8]) -> Vec<u8>>;

pub struct Pair {
    pub link: Link,
    /// Gives what the link gets in place of each frame of the server's.
    rewrite: Rewrite,
    pub network: MemoryNetwork,
    authority: Authority,
    store: MemoryStore,
    client: ClientId,
    outgoing: (mpsc::Sender<Outgoing>, mpsc::Receiver<Outgoing>),
}

impl Pair {
    fn connected() -> Self {
        Self::through(Box::new(<[u8]>::to_vec))
    }

    pub fn through(rewrite: Rewrite) -> Self {
        let invite = Invite {
            host: "memory.invalid".into(),
            port: 1,
            world: "main".into(),
            key: KeyFingerprint::of(b"key"),
            token: Token::random(),
            others: Vec::new(),
        };
        let (link, network) = MemoryNetwork::open(&invite, LinkOptions::new(Tool::Editor));
        let store = MemoryStore::new(Template::Empty, [0; 32]).unwrap();
        let mut pair = Self {
            link,
            rewrite,
            network,
            authority: store.load([1; 32], invite.token.hashed()).unwrap(),
            store,
            client: ClientId(0),
            outgoing: mpsc::channel(),
        };
        pair.connect();
        pair
    }

    fn connect(&mut self) {
        assert!(self.network.connect());
        self.client.0 += 1;
        self.exchange();
    }

    fn handle(&mut self, input: Input) {
        (self.authority).handle(self.client, input, 0, &mut self.store);
        self.authority.commit(&mut self.store);
    }

    fn send_up(&mut self) {
        let mut frames = FrameReader::default();
        frames.push(&self.network.take_stream());
        while let Some(frame) = frames.next(usize::MAX).unwrap() {
            let queue = Box::new(Queue(self.outgoing.0.clone()));
            self.handle(match ClientMessage::decode(frame).unwrap().unwrap() {
                ClientMessage::Hello(hello) => Input::Join(hello, queue),
                message => Input::Message(message),
            });
        }
    }

    pub fn exchange(&mut self) -> Vec<Event> {
        self.send_up();
        while let Ok(outgoing) = self.outgoing.1.try_recv() {
            let mut deliver = |bytes: &[u8]| self.network.deliver_stream(&(self.rewrite)(bytes));
            match outgoing {
                Outgoing::Frames(frames) => frames.iter().for_each(|frame| deliver(frame)),
                Outgoing::CatchUp { from, to } => {
                    to.write_update(from.as_deref(), |page| deliver(&page));
                }
                Outgoing::Later(make) => deliver(&make()),
                Outgoing::Marker => self.handle(Input::Drained),
            }
        }
        std::iter::from_fn(|| self.link.poll()).collect()
    }
}

#[test]
fn a_request_whose_answer_is_lost_lands_once() {
    let mut pair = Pair::connected();
    assert_eq!(*pair.link.state(), LinkState::Online);
    let before = pair.link.replica().entity_count();
    let create = Command::CreateEntity {
        uuid: None,
        name: "Props".into(),
        parent: None,
        components: Vec::new(),
    };
    let id = pair.link.request("", &[create]).unwrap();
    pair.send_up();

    let cause = LinkError::Lost("cut".into());
    pair.network.disconnect(cause.clone());
    pair.handle(Input::Leave);
    assert_eq!(pair.exchange(), [Event::Disconnected(cause)]);
    assert_eq!(pair.link.replica().entity_count(), before);

    pair.connect();
    let events = pair.exchange();
    assert!(matches!(events[..], [Event::Answered(answered, Ok(_))] if answered == id));
    assert_eq!(pair.link.replica().entity_count(), before + 1);

    drop(pair.link);
    assert_eq!(pair.network.take_stream(), ClientMessage::Goodbye.encode());
    assert!(!pair.network.is_connected() && !pair.network.connect());
}

#[test]
fn datagrams_and_blobs_are_carried_by_hand() {
    let mut pair = Pair::connected();
    let viewpoint = Viewpoint {
        position: [1.0, 2.0, 3.0],
        rotation: [0.0, 0.0, 0.0, 1.0],
        ortho_height: None,
    };
    pair.link.show_viewpoint(viewpoint);
    let sent = wire::decode_own_presence(&pair.network.take_datagrams()[0]).unwrap();
    assert_eq!(sent.viewpoint, Some(viewpoint));
    assert!(pair.network.take_datagrams().is_empty());

    let hash = BlobHash::of(b"mesh");
    assert_eq!(pair.link.blobs().poll(hash), None);
    let Some(BlobTransfer::Fetch(wanted, done)) = pair.network.take_transfers().pop() else {
        panic!("no fetch has started");
    };
    assert_eq!(wanted, hash);
    done(Ok(b"mesh"[..].into()));
    assert_eq!(pair.link.blobs().poll(hash), Some(Ok(b"mesh"[..].into())));
}
