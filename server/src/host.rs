//! The thread that owns a world.

use std::io;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{SystemTime, UNIX_EPOCH};

use jarvig_transport::Tasks;
use tokio::sync::{OwnedSemaphorePermit, watch};

use crate::authority::{Authority, ClientId, Input, Store};
use crate::play::{Arena, Referee};
use crate::store::{BlobStore, Lease, WorldStore};

enum Mail {
    /// The permit is the sender's room in the queue, given back once the input is handled.
    Input(ClientId, Input, Option<OwnedSemaphorePermit>),
    Stop,
}

/// The way to a world's thread.
#[derive(Clone)]
pub struct Host {
    pub name: Arc<str>,
    pub blobs: Arc<BlobStore>,
    pub arena: Arc<Arena>,
    pub lease: Option<Arc<Lease>>,
    mail: mpsc::Sender<Mail>,
    /// The thread has its one receiver, until it ends for whatever reason.
    running: watch::Sender<()>,
}

impl Host {
    pub fn start(name: &str, store: WorldStore, authority: Authority) -> io::Result<Self> {
        let (mail, inbox) = mpsc::channel();
        let (running, life) = watch::channel(());
        let host = Self {
            name: name.into(),
            blobs: store.blobs.clone(),
            arena: Arc::default(),
            lease: store.lease.clone(),
            mail,
            running,
        };
        let referee = Referee::new(host.arena.clone(), host.blobs.clone());
        let tasks = Tasks::current();
        let span = tracing::error_span!("world", world = name);
        let body = move || {
            let (_life, _span) = (life, span.enter());
            run(authority, store, referee, &inbox, &tasks);
        };
        let thread = thread::Builder::new().name("world".into());
        thread.spawn(body).map(|_| host)
    }

    pub fn send(&self, client: ClientId, input: Input, room: Option<OwnedSemaphorePermit>) {
        // This fails only once the thread has ended, which ends its connections.
        self.mail.send(Mail::Input(client, input, room)).ok();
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
            () = self.running.closed() => "its thread has failed; what was acknowledged is stored".into(),
        }
    }

    /// Returns once the world may be loaded again.
    pub async fn stop(&self) {
        self.mail.send(Mail::Stop).ok();
        self.running.closed().await;
    }
}

/// Whatever arrives during one commit makes up the next, so requests share their syncs.
fn run(
    mut authority: Authority,
    mut store: WorldStore,
    mut referee: Referee,
    inbox: &mpsc::Receiver<Mail>,
    tasks: &Tasks,
) {
    while let Ok(first) = inbox.recv() {
        let (now, mut inputs) = (unix_millis(), 0);
        for mail in std::iter::once(first).chain(inbox.try_iter()) {
            let Mail::Input(client, input, _room) = mail else {
                authority.part_with_all();
                authority.commit(&mut store);
                return store.close(authority.records());
            };
            authority.handle(client, input, now, &mut store);
            inputs += 1;
            if authority.batch_is_full() {
                break;
            }
        }
        // With time to spare, this thread sends what it has made. Under load the network's do.
        match inputs {
            1 => tasks.hurry(|| authority.commit(&mut store)),
            _ => authority.commit(&mut store),
        }
        (authority.take_play_orders().into_iter()).for_each(|order| referee.order(order));
        if store.loss().is_none() {
            store.snapshot_if_due(|| authority.image(now));
        }
    }
}

pub fn unix_millis() -> u64 {
    (SystemTime::now().duration_since(UNIX_EPOCH)).map_or(0, |time| time.as_millis() as u64)
}
