//! A real link's logic, with no socket.

use std::time::Instant;

use jarvig_link::sans_io::{Conversation, Identity, Timestamp};
use jarvig_link::{Event, LinkState};
use jarvig_protocol::wire::{ServerDecoder, Tool};

pub const IDENTITY: Identity = Identity {
    link: [254; 16],
    tool: Tool::Script,
};

pub fn now() -> Timestamp {
    Timestamp {
        steady: Instant::now(),
        wall: 1 << 40,
    }
}

/// A client of a server that is trusted to make sense.
pub struct Follower {
    pub conversation: Conversation,
    decoder: ServerDecoder,
}

impl Default for Follower {
    fn default() -> Self {
        let mut conversation = Conversation::new(IDENTITY, None);
        conversation.connect(IDENTITY);
        Self {
            conversation,
            decoder: ServerDecoder::default(),
        }
    }
}

impl Follower {
    /// Asserts that the bytes decode, and that the replica's hash stays the server's.
    pub fn follow(&mut self, bytes: &[u8]) {
        self.decoder.push(bytes);
        while let Some(message) = self.decoder.next_message().expect("the server makes sense") {
            self.conversation.receive(message, now());
        }
        while let Some(event) = self.conversation.poll() {
            assert!(!matches!(event, Event::Fault(_)), "{event:?}");
        }
        assert_eq!(self.conversation.state, LinkState::Online);
    }
}
