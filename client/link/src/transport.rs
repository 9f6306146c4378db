//! All that a link asks of the network.
//!
//! A transport keeps connecting until it is stopped. It starts each connection with the latest
//! [`Hello`], decodes what comes back, and puts that in the link's [`Inbox`].

use std::any::Any;
use std::sync::{Arc, mpsc};

use bytes::Bytes;
use jarvig_protocol::presence::PresenceUpdate;
use jarvig_protocol::wire::{Hello, ServerMessage};
use jarvig_protocol::{BlobHash, Invite};

use crate::LinkError;
use crate::queue::Identity;

pub(crate) type Waker = Arc<dyn Fn() + Send + Sync>;
/// Something that a transport wants dropped at a certain time.
pub type Guard = Box<dyn Send>;
/// Takes the result of a blob's transfer, on any thread.
pub type OnDone<T> = Box<dyn FnOnce(Result<T, LinkError>) + Send>;

/// A link's way to its server. Only [`Self::linger`] may block.
pub trait Transport: BlobTransport {
    /// Sets the first message of later connections.
    fn set_hello(&self, hello: Hello);
    /// Sets what the presence datagrams say. It is called with each flush, changed or not.
    fn set_presence_update(&self, presence_update: PresenceUpdate);
    /// Sets the datagram of the pawn's inputs, which is repeated until it is empty.
    fn set_input_batch(&self, datagram: Vec<u8>);
    /// The invite, with the other servers that have been heard of.
    fn invite(&self) -> Invite;
    /// The address of the last server to have let the link in, or else the invite's first.
    fn server(&self) -> String;
    /// Ends the present connection at once, with whatever is under way on it. Another follows.
    fn reconnect(&self);
    /// Gives a stream that was just dropped a moment to leave, if the process could end first.
    fn linger(&self, _inbound: &mpsc::Receiver<Inbound>) {}
    /// Stops for good. Transfers fail with `cause`.
    fn stop(&self, cause: LinkError);
}

/// Writes one connection's edit stream. To drop it ends the connection, once the bytes have left.
pub trait StreamWriter: Send {
    /// `is_alone` says that nothing more is about to follow, so that batching would gain nothing.
    fn write(&mut self, bytes: Vec<u8>, is_alone: bool);
}

/// Moves blobs beside the edit stream. After a reconnect, a transfer goes on from where it was.
pub trait BlobTransport: Any + Send + Sync {
    /// Starts to fetch a blob, and checks it against its hash. It gives up on a server that is away
    /// for [`PATIENCE`](crate::PATIENCE), or is busy, unless it `keeps_trying`.
    fn fetch(self: Arc<Self>, hash: BlobHash, keeps_trying: bool, done: OnDone<Arc<[u8]>>);
    /// Starts to store a blob on the server. To drop the guard cancels that.
    fn upload(self: Arc<Self>, hash: BlobHash, bytes: Vec<u8>, done: OnDone<()>) -> Guard;
}

/// What a transport tells its link. A guard is dropped once the link has taken in what it comes
/// with, so that a transport can limit how much waits.
pub enum Inbound {
    /// A server has accepted a connection whose hello named this identity.
    Opened(Box<dyn StreamWriter>, Identity),
    /// The next message of its stream.
    Message(ServerMessage, Guard),
    /// One of its datagrams.
    Datagram(Bytes, Guard),
    /// It has ended, or could not be made.
    Closed(LinkError),
}

/// The way to whoever polls the link.
#[derive(Clone)]
pub struct Inbox {
    pub(crate) sender: mpsc::Sender<Inbound>,
    pub(crate) waker: Waker,
}

impl Inbox {
    /// Queues something for the link, and wakes its owner.
    pub fn deliver(&self, inbound: Inbound) {
        if self.sender.send(inbound).is_ok() {
            (self.waker)();
        }
    }
}
