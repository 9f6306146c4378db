//! The thread that owns a world.

use std::io;
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use jarvig_protocol::wire::ClientMessage;
use jarvig_transport::InlineRuntime;
use tokio::sync::{OwnedSemaphorePermit, watch};

use crate::authority::{Authority, ClientId, Input, Store};
use crate::fair_queue::{FairQueue, Next};
use crate::play::{PlayChannels, PlayThread};
use crate::store::{BlobStore, Lease, WorldStore};
use crate::system::unix_millis;

/// A batch is committed once it has taken this long.
const BATCH_TIME: Duration = Duration::from_millis(20);
/// While others are connected, a busy connection's batch ends after this long. A flood of small
/// steps then waits `REST` times what the batch has cost, so that a colleague's edit mostly finds
/// the thread and the disk free.
const SHARED_BATCH_TIME: Duration = Duration::from_micros(500);
const REST: u32 = 2;
/// A connection is busy if it has this much queued, or if its last input took this long. Nobody's
/// reply waits for its next.
const BUSY_INPUTS: usize = 8;
const BUSY_TIME: Duration = Duration::from_millis(1);

/// An input, and the sender's room in the queue, which is given back once the input is handled.
type Queued = (Input, Option<OwnedSemaphorePermit>);

enum Message {
    Input(ClientId, Queued),
    /// The connection has broken off.
    Cut(ClientId),
    Stop,
}

/// A handle to a world's thread.
#[derive(Clone)]
pub struct WorldHandle {
    pub name: Arc<str>,
    pub blobs: Arc<BlobStore>,
    pub channels: Arc<PlayChannels>,
    pub lease: Option<Arc<Lease>>,
    messages: mpsc::Sender<Message>,
    /// The thread has its one receiver, until it ends for whatever reason.
    running: watch::Sender<()>,
    /// Why the thread has ended by itself.
    loss: Arc<OnceLock<String>>,
}

impl WorldHandle {
    pub fn start(name: &str, store: WorldStore, authority: Authority) -> io::Result<Self> {
        let (messages, inbox) = mpsc::channel();
        let (running, life) = watch::channel(());
        let play_thread = PlayThread::new(store.blobs.clone());
        let handle = Self {
            name: name.into(),
            blobs: store.blobs.clone(),
            channels: play_thread.channels.clone(),
            lease: store.lease.clone(),
            messages,
            running,
            loss: Arc::default(),
        };
        let (tasks, loss) = (InlineRuntime::current(), handle.loss.clone());
        let span = tracing::error_span!("world", world = name);
        let body = move || {
            let (_life, _span) = (life, span.enter());
            let mut thread = WorldThread {
                authority,
                store,
                play_thread,
                tasks,
                batch: OpenBatch::default(),
                rest_until: Instant::now(),
            };
            thread.run(&inbox);
            thread.store.loss().map(|cause| loss.set(cause));
            thread.close();
        };
        let thread = thread::Builder::new().name("world".into());
        thread.spawn(body).map(|_| handle)
    }

    pub fn send(&self, client: ClientId, input: Input, room: Option<OwnedSemaphorePermit>) {
        // This fails only once the thread has ended, which ends its connections.
        let message = Message::Input(client, (input, room));
        self.messages.send(message).ok();
    }

    /// Like [`Input::Leave`], and drops what the client has queued. If it is still there, it asks
    /// again on its next connection; if it was killed, its work ends with it.
    pub fn cut(&self, client: ClientId) {
        self.messages.send(Message::Cut(client)).ok();
    }

    /// Why the world cannot go on, once that is so.
    pub async fn failure(&self) -> String {
        let lost = async {
            match &self.lease {
                Some(lease) => lease.lost().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            cause = lost => cause,
            () = self.running.closed() => {
                self.loss.get().map_or("its thread has failed; what was acknowledged is stored", |cause| cause).into()
            }
        }
    }

    /// Returns once the world may be loaded again.
    pub async fn stop(&self) {
        self.messages.send(Message::Stop).ok();
        self.running.closed().await;
    }
}

struct WorldThread {
    authority: Authority,
    store: WorldStore,
    play_thread: PlayThread,
    tasks: InlineRuntime,
    batch: OpenBatch,
    /// Until then, connections with long queues wait.
    rest_until: Instant,
}

/// The inputs since the last commit.
#[derive(Default)]
struct OpenBatch {
    inputs: usize,
    time: Duration,
    /// The first connection that has nothing more queued, and so only waits for its reply.
    waiter: Option<ClientId>,
    /// How many of the inputs came from a long queue while someone else was connected.
    flooded: usize,
}

impl OpenBatch {
    fn is_due_before(&self, next: Next) -> bool {
        let is_busy = next.queued > BUSY_INPUTS || next.last_cost > BUSY_TIME;
        // An idle colleague's next edit would wait for this batch to be written and sent.
        let is_in_the_way = next.has_peers && self.time > SHARED_BATCH_TIME;
        let is_awaited = self.waiter.is_some_and(|id| id != next.id);
        self.time > BATCH_TIME || (is_busy && (is_awaited || is_in_the_way))
    }
}

impl WorldThread {
    /// Whatever arrives during one commit makes up the next, so requests share their syncs.
    fn run(&mut self, inbox: &mpsc::Receiver<Message>) {
        let (mut queue, mut is_stopping) = (FairQueue::default(), false);
        loop {
            let is_idle = self.batch.inputs == 0 && queue.next().is_none();
            let first = match is_idle {
                true if is_stopping => return,
                true => Some(inbox.recv().unwrap_or(Message::Stop)),
                false => self
                    .rest(&queue)
                    .and_then(|time| inbox.recv_timeout(time).ok()),
            };
            for message in first.into_iter().chain(inbox.try_iter()) {
                match message {
                    Message::Input(id, queued) => {
                        if let Input::Join(hello, _) = &queued.0 {
                            queue.open(id, hello.token.hashed());
                        }
                        queue.push(id, queued);
                    }
                    Message::Cut(id) => queue.replace(id, (Input::Leave, None)),
                    Message::Stop => is_stopping = true,
                }
            }
            match queue.next() {
                Some(_) if self.rest(&queue).is_some() => {}
                Some(next)
                    if !self.batch.is_due_before(next) && !self.authority.batch_is_full() =>
                {
                    queue.take(|(input, _room)| self.handle(next, input));
                }
                _ => self.commit(),
            }
            if self.batch.inputs == 0 && self.store.loss().is_some() {
                return;
            }
        }
    }

    /// How much longer the thread stays free for others, if only long queues wait.
    fn rest(&self, queue: &FairQueue<Queued>) -> Option<Duration> {
        if self.batch.inputs > 0 {
            return None;
        }
        let left = self.rest_until.checked_duration_since(Instant::now())?;
        (queue.queue_lengths().all(|length| length > BUSY_INPUTS)).then_some(left)
    }

    /// Gives what the input has cost, and whether it was its connection's last.
    fn handle(&mut self, from: Next, input: Input) -> (Duration, bool) {
        let (start, is_last) = (Instant::now(), matches!(input, Input::Leave));
        let is_query = matches!(input, Input::Message(ClientMessage::Query(..)));
        (self.authority).handle(from.id, input, unix_millis(), &mut self.store);
        self.batch.inputs += 1;
        // A query's work is done by the commit.
        if is_query {
            self.commit();
            return (start.elapsed(), false);
        }
        let cost = start.elapsed();
        self.batch.time += cost;
        self.batch.flooded += usize::from(from.has_peers && from.queued > BUSY_INPUTS);
        if from.queued == 1 && !is_last {
            self.batch.waiter.get_or_insert(from.id);
        }
        (cost, is_last)
    }

    fn commit(&mut self) {
        let (authority, store) = (&mut self.authority, &mut self.store);
        let (start, batch) = (Instant::now(), std::mem::take(&mut self.batch));
        // With time to spare, this thread sends what it has made. Under load the network's do.
        match batch.inputs {
            1 => self.tasks.poll_inline(|| authority.commit(store)),
            _ => authority.commit(store),
        }
        if batch.flooded > 1 && batch.time > SHARED_BATCH_TIME {
            let cost = batch.time + start.elapsed();
            self.rest_until = Instant::now() + cost.min(BATCH_TIME) * REST;
        }
        (authority.take_play_orders().into_iter()).for_each(|order| self.play_thread.order(order));
        if store.loss().is_none() {
            store.snapshot_if_due(|| authority.image(unix_millis()));
        }
    }

    fn close(mut self) {
        self.authority.disconnect_all();
        if self.store.loss().is_none() {
            self.authority.commit(&mut self.store);
        }
        self.store.close(self.authority.records());
    }
}
