//! Datagrams: a kind byte, then presence updates.
//!
//! A presence update is its sequence number, a byte that says which parts follow, and those parts.
//! What a drag leaves alone is not sent, so the motions of 32 editors fit in one datagram.

use std::time::Duration;

use jarvig_codec::decode_next;
use jarvig_schema::presence::{DragDelta, PeerId, PresenceUpdate};

use super::encode_into;

const OWN_PRESENCE: u8 = 1;
const PRESENCE_UPDATES: u8 = 2;
pub(super) const INPUT_BATCH: u8 = 3;
pub(super) const PAWNS: u8 = 4;
/// Fits the smallest packet that QUIC allows.
pub(super) const BYTES: usize = 1100;

const CAMERA: u8 = 1;
const DRAG: u8 = 2;
const SHIFTS: [u8; 3] = [4, 8, 16];
const TURN: u8 = 32;
const STRETCH: u8 = 64;

/// The time between two presence updates of one editor, on average and at the least.
pub const PRESENCE_INTERVAL: Duration = Duration::from_micros(16_667);
/// A presence update that nothing follows is sent again after each of these pauses, in case it was
/// lost.
pub const PRESENCE_REPEATS: [Duration; 3] = [
    Duration::from_millis(100),
    Duration::from_millis(300),
    Duration::from_millis(1000),
];
/// How many bytes of datagrams may wait in either direction. Older ones are dropped.
pub const DATAGRAM_BUFFER: usize = 64 << 10;

/// A client's datagram.
pub fn encode_own_presence(presence_update: &PresenceUpdate) -> Vec<u8> {
    let mut bytes = vec![OWN_PRESENCE];
    write_presence(presence_update, &mut bytes);
    bytes
}

/// The presence update in a client's datagram, if it holds a valid one.
pub fn decode_own_presence(datagram: &[u8]) -> Option<PresenceUpdate> {
    let mut rest = datagram.strip_prefix(&[OWN_PRESENCE])?;
    read_presence(&mut rest).filter(|presence_update| rest.is_empty() && presence_update.is_valid())
}

/// As few of the server's datagrams as hold these presence updates.
pub fn encode_presence_updates(
    presence_updates: impl IntoIterator<Item = (PeerId, PresenceUpdate)>,
) -> Vec<Vec<u8>> {
    let mut datagrams: Vec<Vec<u8>> = Vec::new();
    for (peer_id, presence_update) in presence_updates {
        let mut bytes = vec![PRESENCE_UPDATES];
        encode_into(&peer_id, &mut bytes);
        write_presence(&presence_update, &mut bytes);
        match datagrams.last_mut() {
            Some(last) if last.len() + bytes.len() <= BYTES => last.extend(&bytes[1..]),
            _ => datagrams.push(bytes),
        }
    }
    datagrams
}

/// The valid presence updates in one of the server's datagrams.
pub fn decode_presence_updates(datagram: &[u8]) -> impl Iterator<Item = (PeerId, PresenceUpdate)> {
    let mut rest = datagram
        .strip_prefix(&[PRESENCE_UPDATES])
        .unwrap_or_default();
    let next = move || Some((decode_next(&mut rest).ok()?, read_presence(&mut rest)?));
    std::iter::from_fn(next).filter(|(_, presence_update)| presence_update.is_valid())
}

fn write_presence(presence_update: &PresenceUpdate, bytes: &mut Vec<u8>) {
    encode_into(&presence_update.sequence, bytes);
    let parts = bytes.len();
    bytes.push(0);
    if let Some(viewpoint) = &presence_update.viewpoint {
        bytes[parts] |= CAMERA;
        encode_into(viewpoint, bytes);
    }
    let Some((number, delta)) = &presence_update.drag else {
        return;
    };
    let still = DragDelta::default();
    bytes[parts] |= DRAG;
    encode_into(number, bytes);
    for (part, shift) in SHIFTS.into_iter().zip(delta.translation) {
        if shift != 0.0 {
            bytes[parts] |= part;
            encode_into(&shift, bytes);
        }
    }
    if delta.rotation != still.rotation {
        bytes[parts] |= TURN;
        encode_into(&delta.rotation, bytes);
    }
    if delta.scale != still.scale {
        bytes[parts] |= STRETCH;
        encode_into(&(delta.axes, delta.scale), bytes);
    }
    if bytes[parts] & (TURN | STRETCH) != 0 {
        encode_into(&delta.pivot, bytes);
    }
}

fn read_presence(rest: &mut &[u8]) -> Option<PresenceUpdate> {
    let (sequence, parts): (u64, u8) = decode_next(rest).ok()?;
    let has = |part: u8| parts & part != 0;
    let mut presence_update = PresenceUpdate {
        sequence,
        ..PresenceUpdate::default()
    };
    if has(CAMERA) {
        presence_update.viewpoint = Some(decode_next(rest).ok()?);
    }
    if has(DRAG) {
        let (number, mut delta) = (decode_next(rest).ok()?, DragDelta::default());
        for (part, shift) in SHIFTS.into_iter().zip(&mut delta.translation) {
            if has(part) {
                *shift = decode_next(rest).ok()?;
            }
        }
        if has(TURN) {
            delta.rotation = decode_next(rest).ok()?;
        }
        if has(STRETCH) {
            (delta.axes, delta.scale) = decode_next(rest).ok()?;
        }
        if has(TURN | STRETCH) {
            delta.pivot = decode_next(rest).ok()?;
        }
        presence_update.drag = Some((number, delta));
    }
    Some(presence_update)
}

#[cfg(test)]
mod tests {
    use glam::DAffine3;

    use super::*;
    use jarvig_schema::components::Transform;

    fn dragging(delta: DragDelta) -> PresenceUpdate {
        PresenceUpdate {
            sequence: 7,
            viewpoint: None,
            drag: Some((3, delta)),
        }
    }

    #[test]
    fn many_presence_updates_share_small_datagrams() {
        let presence_update = dragging(DragDelta {
            translation: [0.1, 0.2, 0.3],
            ..DragDelta::default()
        });
        let presence_updates: Vec<_> = (0..100)
            .map(|peer_id| (PeerId(peer_id), presence_update))
            .collect();
        let datagrams = encode_presence_updates(presence_updates.clone());
        assert!(datagrams.len() == 3 && datagrams.iter().all(|it| it.len() <= BYTES));
        let read: Vec<_> = datagrams
            .iter()
            .flat_map(|it| decode_presence_updates(it))
            .collect();
        assert_eq!(read, presence_updates);
        assert_eq!(
            decode_own_presence(&encode_own_presence(&presence_update)),
            Some(presence_update)
        );
        assert_eq!(decode_own_presence(&datagrams[0]), None);
    }

    #[test]
    fn what_is_left_out_of_a_drag_changes_no_pose() {
        let still = DragDelta {
            pivot: [4.0, 5.0, 6.0],
            axes: [0.0, 0.6, 0.0, 0.8],
            ..DragDelta::default()
        };
        let pose = |it: DragDelta| it.apply(&DAffine3::IDENTITY, &Transform::at([1.0, 2.0, 3.0]));
        let mut deltas = [still; 4];
        deltas[0].translation[1] = 0.1;
        deltas[1].rotation = [0.6, 0.0, 0.0, 0.8];
        deltas[2].scale = [2.0, 1.0, 1.0];
        (deltas[3].rotation, deltas[3].scale) = (deltas[1].rotation, deltas[2].scale);
        for (delta, size) in deltas.into_iter().zip([12, 60, 84, 116]) {
            let bytes = encode_own_presence(&dragging(delta));
            let read = decode_own_presence(&bytes).and_then(|it| it.drag);
            assert_eq!(read.map(|(_, it)| pose(it)), Some(pose(delta)));
            assert_eq!(bytes.len(), size);
            assert!((0..size).all(|cut| decode_own_presence(&bytes[..cut]).is_none()));
        }
    }
}
