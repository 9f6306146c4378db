//! Datagrams: a kind byte, then pulses.

use std::time::Duration;

use super::codec::decode_next;
use super::{decode, encode_into};
use crate::presence::{Pulse, SeatId};

const OWN_PULSE: u8 = 1;
const PULSES: u8 = 2;
/// Fits the smallest packet that QUIC allows.
const BYTES: usize = 1100;

/// The least time between two pulses of one editor.
pub const PULSE_INTERVAL: Duration = Duration::from_micros(16_667);
/// A pulse that nothing follows is sent again after each of these pauses, in case it was lost.
pub const PULSE_REPEATS: [Duration; 3] = [
    Duration::from_millis(100),
    Duration::from_millis(300),
    Duration::from_millis(1000),
];
/// How many bytes of datagrams may wait in either direction. Older ones give way.
pub const DATAGRAM_BUFFER: usize = 64 << 10;

/// A client's datagram.
pub fn encode_own_pulse(pulse: &Pulse) -> Vec<u8> {
    let mut bytes = vec![OWN_PULSE];
    encode_into(pulse, &mut bytes);
    bytes
}

/// The pulse in a client's datagram, if it holds a sound one.
pub fn decode_own_pulse(datagram: &[u8]) -> Option<Pulse> {
    let pulse: Pulse = decode(datagram.strip_prefix(&[OWN_PULSE])?).ok()?;
    pulse.is_sound().then_some(pulse)
}

/// As few of the server's datagrams as hold these pulses.
pub fn encode_pulses(pulses: impl IntoIterator<Item = (SeatId, Pulse)>) -> Vec<Vec<u8>> {
    let mut datagrams: Vec<Vec<u8>> = Vec::new();
    for pulse in pulses {
        let mut bytes = vec![PULSES];
        encode_into(&pulse, &mut bytes);
        match datagrams.last_mut() {
            Some(last) if last.len() + bytes.len() <= BYTES => last.extend(&bytes[1..]),
            _ => datagrams.push(bytes),
        }
    }
    datagrams
}

/// The sound pulses in one of the server's datagrams.
pub fn decode_pulses(datagram: &[u8]) -> Vec<(SeatId, Pulse)> {
    let mut rest = datagram.strip_prefix(&[PULSES]).unwrap_or_default();
    let pulses = std::iter::from_fn(|| decode_next::<(SeatId, Pulse)>(&mut rest).ok());
    pulses.filter(|(_, pulse)| pulse.is_sound()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_pulses_share_small_datagrams() {
        let pulse = Pulse {
            sequence: 7,
            viewpoint: None,
            drag: Some((3, Default::default())),
        };
        let pulses: Vec<_> = (0..100).map(|seat| (SeatId(seat), pulse)).collect();
        let datagrams = encode_pulses(pulses.clone());
        assert!(datagrams.len() <= 15 && datagrams.iter().all(|it| it.len() <= BYTES));
        let read: Vec<_> = datagrams.iter().flat_map(|it| decode_pulses(it)).collect();
        assert_eq!(read, pulses);
        assert_eq!(decode_own_pulse(&encode_own_pulse(&pulse)), Some(pulse));
        assert_eq!(decode_own_pulse(&datagrams[0]), None);
    }
}
