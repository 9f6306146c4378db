//! A transport with no sockets and no threads, so that a test can step a link and a server by turns.

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jarvig_link::sans_io::Identity;
use jarvig_link::transport::{
    BlobTransport, Guard, Inbound, Inbox, OnDone, StreamWriter, Transport,
};
use jarvig_link::{Link, LinkError, LinkOptions};
use jarvig_protocol::presence::PresenceUpdate;
use jarvig_protocol::wire::{self, ClientMessage, Hello, ServerDecoder};
use jarvig_protocol::{BlobHash, Invite};

/// The far end of a link. What is delivered here, the link sees at its next poll.
pub struct MemoryNetwork {
    shared: Arc<Mutex<Shared>>,
    transfers: Receiver<BlobTransfer>,
    decoder: ServerDecoder,
}

/// A transfer that the link has started. Call its last field to end it.
pub enum BlobTransfer {
    /// The link wants this blob.
    Fetch(BlobHash, OnDone<Arc<[u8]>>),
    /// The link sends this one.
    Upload(BlobHash, Vec<u8>, OnDone<()>),
}

#[derive(Default)]
struct Shared {
    /// There is none once the link has stopped.
    client: Option<(Hello, Inbox)>,
    /// What the link writes on the present connection.
    stream: Option<Receiver<Vec<u8>>>,
    presence_update: PresenceUpdate,
    /// The sequence number of the last presence update that was taken.
    presence_taken: u64,
    input_batch: Vec<u8>,
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    fn deliver(&self, inbound: Inbound) {
        if let (Some((_, inbox)), Some(_)) = (&self.client, &self.stream) {
            inbox.deliver(inbound);
        }
    }

    fn close(&mut self, cause: LinkError) {
        self.stream = None;
        if let Some((_, inbox)) = &self.client {
            inbox.deliver(Inbound::Closed(cause));
        }
    }
}

impl MemoryNetwork {
    /// A link whose bytes the caller carries. It caches no blobs.
    pub fn open(invite: &Invite, options: LinkOptions) -> (Link, Self) {
        let (shared, (blobs, transfers)) = (Arc::<Mutex<Shared>>::default(), mpsc::channel());
        let link = Link::open_with(invite, &options, |hello, inbox| {
            lock(&shared).client = Some((hello, inbox));
            Arc::new(MemoryTransport {
                invite: invite.clone(),
                shared: shared.clone(),
                blobs,
            })
        });
        let network = Self {
            shared,
            transfers,
            decoder: ServerDecoder::default(),
        };
        (link.expect("the link opens"), network)
    }

    /// Opens a connection, whose stream starts with the link's hello. It says false, and does
    /// nothing, if one is open or the link has stopped.
    pub fn connect(&mut self) -> bool {
        let mut shared = lock(&self.shared);
        let (Some((hello, _)), None) = (&shared.client, &shared.stream) else {
            return false;
        };
        let ((sender, stream), identity) = (mpsc::channel(), Identity::of(hello));
        let mut writer = Writer(sender);
        writer.write(ClientMessage::Hello(hello.clone()).encode(), true);
        (shared.stream, shared.presence_taken) = (Some(stream), 0);
        shared.deliver(Inbound::Opened(Box::new(writer), identity));
        self.decoder = ServerDecoder::default();
        true
    }

    /// Whether a connection is open. The link may end one, as when it is dropped.
    pub fn is_connected(&self) -> bool {
        lock(&self.shared).stream.is_some()
    }

    /// Ends the connection, or fails an attempt at one.
    pub fn disconnect(&mut self, cause: LinkError) {
        lock(&self.shared).close(cause);
    }

    /// What the link has written since the last call. If it has ended its stream, these are the last
    /// bytes, and the connection closes.
    pub fn take_stream(&mut self) -> Vec<u8> {
        let (mut shared, mut bytes) = (lock(&self.shared), Vec::new());
        while let Some(stream) = &shared.stream {
            match stream.try_recv() {
                Ok(more) => bytes.extend(more),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => shared.close(ended_by_link()),
            }
        }
        bytes
    }

    /// The link's presence update if it is new, and its pawn's inputs while any are unsettled.
    pub fn take_datagrams(&mut self) -> Vec<Vec<u8>> {
        let shared = &mut *lock(&self.shared);
        let last = std::mem::replace(&mut shared.presence_taken, shared.presence_update.sequence);
        let presence_update = (last != shared.presence_update.sequence)
            .then(|| wire::encode_own_presence(&shared.presence_update));
        let datagrams = presence_update
            .into_iter()
            .chain([shared.input_batch.clone()]);
        let is_sent = |datagram: &Vec<u8>| shared.stream.is_some() && !datagram.is_empty();
        datagrams.filter(is_sent).collect()
    }

    /// The transfers that have started since the last call.
    pub fn take_transfers(&mut self) -> Vec<BlobTransfer> {
        self.transfers.try_iter().collect()
    }

    /// Passes on bytes of the server's stream, split anywhere.
    pub fn deliver_stream(&mut self, bytes: &[u8]) {
        let mut shared = lock(&self.shared);
        self.decoder.push(bytes);
        loop {
            match self.decoder.next_message() {
                Ok(Some(message)) => shared.deliver(Inbound::Message(message, Box::new(()))),
                Ok(None) => return,
                Err(error) => return shared.close(error.into()),
            }
        }
    }

    /// Passes on one of the server's datagrams.
    pub fn deliver_datagram(&mut self, datagram: &[u8]) {
        lock(&self.shared).deliver(Inbound::Datagram(datagram.to_vec().into(), Box::new(())));
    }
}

fn ended_by_link() -> LinkError {
    LinkError::Lost("the link ended the connection".into())
}

struct MemoryTransport {
    invite: Invite,
    shared: Arc<Mutex<Shared>>,
    blobs: Sender<BlobTransfer>,
}

impl Transport for MemoryTransport {
    fn set_hello(&self, hello: Hello) {
        if let Some(client) = &mut lock(&self.shared).client {
            client.0 = hello;
        }
    }

    fn set_presence_update(&self, presence_update: PresenceUpdate) {
        lock(&self.shared).presence_update = presence_update;
    }

    fn set_input_batch(&self, datagram: Vec<u8>) {
        lock(&self.shared).input_batch = datagram;
    }

    fn invite(&self) -> Invite {
        self.invite.clone()
    }

    fn server(&self) -> String {
        self.invite.address()
    }

    fn reconnect(&self) {
        lock(&self.shared).close(ended_by_link());
    }

    fn stop(&self, _: LinkError) {
        lock(&self.shared).client = None;
    }
}

struct Writer(Sender<Vec<u8>>);

impl StreamWriter for Writer {
    fn write(&mut self, bytes: Vec<u8>, _: bool) {
        self.0.send(bytes).ok();
    }
}

impl BlobTransport for MemoryTransport {
    fn fetch(self: Arc<Self>, hash: BlobHash, _: bool, done: OnDone<Arc<[u8]>>) {
        self.blobs.send(BlobTransfer::Fetch(hash, done)).ok();
    }

    fn upload(self: Arc<Self>, hash: BlobHash, bytes: Vec<u8>, done: OnDone<()>) -> Guard {
        self.blobs
            .send(BlobTransfer::Upload(hash, bytes, done))
            .ok();
        Box::new(())
    }
}
