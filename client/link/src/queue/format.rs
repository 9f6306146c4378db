//! The bytes of a queue's file. `docs/contributing/architecture/link.md` describes them, and how they may grow.

use std::collections::VecDeque;

use jarvig_protocol::wire::{Request, Tool, decode, encode};
use xxhash_rust::xxh3::xxh3_64;

use super::{Identity, State};
use crate::HoldReason;
use crate::hold::KnownHistory;

const MAGIC: [u8; 8] = *b"JARVIG-Q";
const VERSION: u32 = 1;

const IDENTITY: u8 = 1;
const STATE: u8 = 2;
const REQUEST: u8 = 3;

/// A record's length and kind, their checksum, and the checksum of its body.
const HEAD_BYTES: usize = 4 + 1 + 4 + 8;
/// Far more requests than any link makes, and far from overflow.
const LAST_NUMBER: u64 = u64::MAX / 2;

/// What could be read of a file.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Stored {
    pub identity: Option<Identity>,
    pub state: State,
    /// Those without an answer, each with when it was made.
    pub requests: VecDeque<(u64, Request)>,
    /// Whether reading stopped at anything worse than a write that was cut short.
    pub is_damaged: bool,
}

pub(super) fn write_start(identity: Identity, bytes: &mut Vec<u8>) {
    bytes.extend(MAGIC);
    bytes.extend(VERSION.to_le_bytes());
    let is_editor = identity.tool == Tool::Editor;
    write_record(IDENTITY, &encode(&(identity.link, is_editor)), bytes);
}

pub(super) fn write_state(state: &State, bytes: &mut Vec<u8>) {
    let hold_reason: (u8, u64) = match state.hold_reason {
        None => (0, 0),
        Some(HoldReason::Restored { revision }) => (1, revision),
        Some(HoldReason::OtherTimeline) => (2, 0),
        Some(HoldReason::Expired) => (3, 0),
    };
    let (known, held_from, consented) = (&state.known.0, state.held_from, state.consented);
    let body = encode(&(state.answered, known, hold_reason, held_from, consented));
    write_record(STATE, &body, bytes);
}

pub(super) fn write_request(made: u64, request: &Request, bytes: &mut Vec<u8>) {
    write_record(REQUEST, &encode(&(made, request)), bytes);
}

pub(super) fn write_record(kind: u8, body: &[u8], bytes: &mut Vec<u8>) {
    let [a, b, c, d] = (body.len() as u32).to_le_bytes();
    let start = [a, b, c, d, kind];
    bytes.extend(start);
    bytes.extend((xxh3_64(&start) as u32).to_le_bytes());
    bytes.extend(xxh3_64(body).to_le_bytes());
    bytes.extend(body);
}

/// The error is the version of a format that is too new.
pub(super) fn read(bytes: &[u8]) -> Result<Stored, u32> {
    let mut stored = Stored::default();
    let start = bytes
        .strip_prefix(&MAGIC)
        .and_then(<[u8]>::split_first_chunk);
    match start.map(|(version, records)| (u32::from_le_bytes(*version), records)) {
        Some((VERSION, records)) => stored.is_damaged = stored.read_records(records).is_none(),
        Some((newer, _)) if newer > VERSION => return Err(newer),
        _ => stored.is_damaged = true,
    }
    Ok(stored)
}

impl Stored {
    /// `None` at the first damage.
    fn read_records(&mut self, mut bytes: &[u8]) -> Option<()> {
        // After a power cut, a file may end in zeros where its last write was to go.
        while let Some((head, rest)) = bytes.split_first_chunk::<HEAD_BYTES>()
            && bytes.iter().any(|byte| *byte != 0)
        {
            let [a, b, c, d, kind, ..] = *head;
            if head[5..9] != (xxh3_64(&head[..5]) as u32).to_le_bytes() {
                return None;
            }
            let length = u32::from_le_bytes([a, b, c, d]) as usize;
            let Some((body, rest)) = rest.split_at_checked(length) else {
                break;
            };
            if head[9..] != xxh3_64(body).to_le_bytes() {
                return None;
            }
            self.apply(kind, body)?;
            bytes = rest;
        }
        // The first records are written whole, so no cut explains their absence.
        self.identity.map(drop)
    }

    fn apply(&mut self, kind: u8, body: &[u8]) -> Option<()> {
        match (kind, self.identity) {
            (IDENTITY, None) => {
                let (link, is_editor) = decode(body).ok()?;
                let tool = match is_editor {
                    true => Tool::Editor,
                    false => Tool::Script,
                };
                self.identity = Some(Identity { link, tool });
            }
            (IDENTITY, Some(_)) | (_, None) => return None,
            (STATE, _) => {
                let answered = self.state.answered;
                self.state = read_state(body).filter(|state| state.answered >= answered)?;
                let is_answered = |old: &mut (u64, Request)| old.1.number <= self.state.answered;
                while self.requests.pop_front_if(is_answered).is_some() {}
            }
            (REQUEST, _) => {
                let (made, request): (u64, Request) = decode(body).ok()?;
                let last = self.requests.back().map(|(_, request)| request.number);
                let expected = last.unwrap_or(self.state.answered) + 1;
                if request.number != expected || expected > LAST_NUMBER {
                    return None;
                }
                self.requests.push_back((made, request));
            }
            _ => {}
        }
        Some(())
    }
}

fn read_state(body: &[u8]) -> Option<State> {
    let (answered, known, hold_reason, held_from, consented): (u64, _, (u8, u64), Option<u64>, _) =
        decode(body).ok()?;
    let hold_reason = match hold_reason {
        (0, _) => None,
        (1, revision) => Some(HoldReason::Restored { revision }),
        (2, _) => Some(HoldReason::OtherTimeline),
        (3, _) => Some(HoldReason::Expired),
        _ => return None,
    };
    (answered <= LAST_NUMBER).then_some(State {
        answered,
        known: KnownHistory(known),
        hold_reason,
        held_from: hold_reason.and(held_from),
        consented,
    })
}
