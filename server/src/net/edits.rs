//! A client's edit stream: its messages to the world's thread, and the thread's to it.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use jarvig_protocol::limits;
use jarvig_protocol::wire::{ClientMessage, CloseCode, User};
use jarvig_world::WorldView;
use quinn::{Connection, SendStream};
use tokio::sync::{Semaphore, mpsc};

use super::{Farewell, Frames};
use crate::authority::{ClientId, Input, Outgoing, Peer};
use crate::host::Host;

/// How much one client may have queued for the world's thread. Past it, its stream is not read, so
/// a flood from one delays the others by a batch at most.
const QUEUED_BYTES: usize = 1 << 20;
/// What a message counts for at least.
const MESSAGE_BYTES: usize = 1024;
/// What queuing a frame costs beyond its bytes.
const FRAME_OVERHEAD: usize = 128;

pub(super) struct EditStream<'a> {
    pub id: ClientId,
    pub connection: &'a Connection,
    pub world: &'a Host,
}

struct QuicPeer {
    connection: Connection,
    queue: mpsc::UnboundedSender<Outgoing>,
    backlog: Arc<AtomicUsize>,
}

impl Peer for QuicPeer {
    fn send(&mut self, outgoing: Outgoing) {
        if let Outgoing::Frames(frames) = &outgoing {
            self.backlog.fetch_add(cost(frames), Ordering::Relaxed);
        }
        // If the connection has ended, its `Leave` is on the way.
        self.queue.send(outgoing).ok();
    }

    fn backlog(&self) -> usize {
        self.backlog.load(Ordering::Relaxed)
    }

    fn close(&self, code: CloseCode, reason: &str) {
        if code == CloseCode::Protocol {
            tracing::warn!("{}: sent away: {reason}", self.connection.remote_address());
        }
        self.connection
            .close((code as u32).into(), reason.as_bytes());
    }
}

fn cost(frames: &[Bytes]) -> usize {
    frames
        .iter()
        .map(|frame| frame.len() + FRAME_OVERHEAD)
        .sum()
}

impl EditStream<'_> {
    pub async fn run(
        self,
        user: User,
        link: [u8; 16],
        send: SendStream,
        frames: Frames,
    ) -> Result<Infallible, Farewell> {
        let (queue, outgoing) = mpsc::unbounded_channel();
        let backlog = Arc::new(AtomicUsize::new(0));
        let connection = self.connection.clone();
        let peer = Box::new(QuicPeer {
            connection,
            queue,
            backlog: backlog.clone(),
        });
        self.world
            .send(self.id, Input::Join { user, link, peer }, None);
        tokio::select! {
            result = self.read(frames) => result,
            result = self.write(send, outgoing, &backlog) => result,
        }
    }

    async fn read(&self, mut frames: Frames) -> Result<Infallible, Farewell> {
        let room = Arc::new(Semaphore::new(QUEUED_BYTES));
        loop {
            let next = frames.next(limits::FRAME_BYTES, |frame| {
                Ok((ClientMessage::decode(frame)?, frame.size()))
            });
            if let (Some(message), size) = next.await? {
                let size = size.clamp(MESSAGE_BYTES, QUEUED_BYTES) as u32;
                let taken = room.clone().acquire_many_owned(size).await.ok();
                self.world.send(self.id, Input::Message(message), taken);
            }
        }
    }

    async fn write(
        &self,
        mut stream: SendStream,
        mut queue: mpsc::UnboundedReceiver<Outgoing>,
        backlog: &AtomicUsize,
    ) -> Result<Infallible, Farewell> {
        loop {
            match queue
                .recv()
                .await
                .ok_or_else(|| Farewell::ended("the world let it go"))?
            {
                Outgoing::Frames(mut frames) => {
                    let cost = cost(&frames);
                    stream
                        .write_all_chunks(&mut frames)
                        .await
                        .map_err(Farewell::ended)?;
                    backlog.fetch_sub(cost, Ordering::Relaxed);
                }
                Outgoing::CatchUp { from, to } => catch_up(&mut stream, from, to).await?,
                Outgoing::Marker => self.world.send(self.id, Input::Drained, None),
            }
        }
    }
}

impl Drop for EditStream<'_> {
    fn drop(&mut self) {
        self.world.send(self.id, Input::Leave, None);
    }
}

/// Encodes on a thread of its own, no faster than the client reads. A pool would not do: stalled
/// clients could hold all of its threads.
async fn catch_up(
    stream: &mut SendStream,
    from: Option<Box<WorldView>>,
    to: Box<WorldView>,
) -> Result<(), Farewell> {
    let (pages, mut encoded) = mpsc::channel(4);
    let encode = move || to.write_update(from.as_deref(), |page| drop(pages.blocking_send(page)));
    let thread = std::thread::Builder::new().name("catch-up".into());
    thread.spawn(encode).map_err(Farewell::ended)?;
    while let Some(page) = encoded.recv().await {
        stream
            .write_chunk(page.into())
            .await
            .map_err(Farewell::ended)?;
    }
    Ok(())
}
