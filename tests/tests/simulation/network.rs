//! Connections. Like QUIC's streams they delay, split and end, and never reorder or skip.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use fastrand::Rng;
use jarvig_protocol::wire::CloseCode;
use jarvig_server::authority::{Outgoing, Peer};

/// How much may be on its way to a client before the server's writes wait.
const WINDOW_BYTES: usize = 2048;

/// Bytes on their way.
#[derive(Default)]
pub struct Pipe {
    pub bytes: Vec<u8>,
    stalled_until: u64,
}

impl Pipe {
    /// What arrives in this tick. `roughness` is how often that is less than everything.
    pub fn deliver(&mut self, dice: &mut Rng, tick: u64, roughness: f64) -> Vec<u8> {
        if self.bytes.is_empty() || tick < self.stalled_until {
            return Vec::new();
        }
        if dice.f64() >= roughness {
            return std::mem::take(&mut self.bytes);
        }
        let longest = if dice.u8(..12) == 0 { 60 } else { 3 };
        self.stalled_until = tick + dice.u64(..longest);
        self.bytes
            .drain(..dice.usize(..=self.bytes.len()))
            .collect()
    }
}

#[derive(Default)]
pub struct Wire {
    pub up: Pipe,
    pub down: Pipe,
    /// What the authority has handed over, and the connection has yet to write.
    unwritten: VecDeque<Outgoing>,
    /// Multiplies the backlog, so that a small world can reach the authority's limit.
    weight: usize,
    /// Either end may go on for a while after the other has gone.
    pub client_is_gone: bool,
    pub server_is_gone: bool,
}

impl Wire {
    /// Writes what the window allows, and says whether it came to a marker.
    pub fn write(&mut self) -> bool {
        let bytes = &mut self.down.bytes;
        while bytes.len() < WINDOW_BYTES
            && let Some(outgoing) = self.unwritten.pop_front()
        {
            match outgoing {
                Outgoing::Frames(frames) => {
                    frames.iter().for_each(|it| bytes.extend_from_slice(it))
                }
                Outgoing::CatchUp { from, to } => {
                    to.write_update(from.as_deref(), |page| bytes.extend_from_slice(&page));
                }
                Outgoing::Later(make) => bytes.extend_from_slice(&make()),
                Outgoing::Marker => return true,
            }
        }
        false
    }

    pub fn is_idle(&self) -> bool {
        self.up.bytes.is_empty() && self.down.bytes.is_empty() && self.unwritten.is_empty()
    }
}

#[derive(Clone)]
pub struct Connection(Arc<Mutex<Wire>>);

impl Connection {
    pub fn new(weight: usize) -> Self {
        Self(Arc::new(Mutex::new(Wire {
            weight,
            ..Wire::default()
        })))
    }

    pub fn wire(&self) -> MutexGuard<'_, Wire> {
        self.0.lock().unwrap()
    }
}

/// The authority's end of a connection.
pub struct Socket {
    pub connection: Connection,
    /// The process is dead, though the call in which it died has yet to return.
    pub is_killed: Arc<AtomicBool>,
}

impl Peer for Socket {
    fn send(&mut self, outgoing: Outgoing) {
        if !self.is_killed.load(Ordering::Relaxed) {
            self.connection.wire().unwritten.push_back(outgoing);
        }
    }

    fn backlog(&self) -> usize {
        let wire = self.connection.wire();
        wire.unwritten.iter().map(Outgoing::cost).sum::<usize>() * wire.weight
    }

    fn close(&self, code: CloseCode, reason: &str) {
        let is_in_order = matches!(code, CloseCode::Done | CloseCode::Replaced);
        assert!(
            is_in_order || self.is_killed.load(Ordering::Relaxed),
            "sent away: {reason}"
        );
        self.connection.wire().server_is_gone = true;
    }
}
