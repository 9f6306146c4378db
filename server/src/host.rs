//! The thread that owns a world.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Context;
use jarvig_transport::Tasks;
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use crate::authority::{Authority, ClientId, Input};
use crate::play::{Arena, Referee};
use crate::store::{BlobStore, WorldStore};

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
    mail: mpsc::Sender<Mail>,
}

impl Host {
    /// Also gives a channel that closes when the thread ends, for whatever reason.
    pub fn start(
        name: &str,
        store: WorldStore,
        authority: Authority,
    ) -> anyhow::Result<(Self, oneshot::Receiver<()>)> {
        let (mail, inbox) = mpsc::channel();
        let (running, stopped) = oneshot::channel::<()>();
        let host = Self {
            name: name.into(),
            blobs: store.blobs.clone(),
            arena: Arc::default(),
            mail,
        };
        let referee = Referee::new(host.arena.clone(), host.blobs.clone());
        let tasks = Tasks::current();
        let body = move || {
            let _running = running;
            run(authority, store, referee, &inbox, &tasks);
        };
        let thread = thread::Builder::new().name("world".into());
        thread
            .spawn(body)
            .context("cannot start the world's thread")?;
        Ok((host, stopped))
    }

    pub fn send(&self, client: ClientId, input: Input, room: Option<OwnedSemaphorePermit>) {
        // This fails only once the thread has ended, which ends the process.
        self.mail.send(Mail::Input(client, input, room)).ok();
    }

    pub fn stop(&self) {
        self.mail.send(Mail::Stop).ok();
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
                return authority.commit(&mut store);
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
        store.snapshot_if_due(|| authority.image(now));
    }
}

pub fn unix_millis() -> u64 {
    (SystemTime::now().duration_since(UNIX_EPOCH)).map_or(0, |time| time.as_millis() as u64)
}
