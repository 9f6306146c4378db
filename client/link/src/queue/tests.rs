use jarvig_protocol::Command;

use super::format::{self, Stored};
use super::*;

/// The bytes of [`stored`] in format 1, which every later version must read.
const FORMAT_1: &[u8] = include_bytes!("format-1.queue");

fn stored() -> Stored {
    let request = |number| Request::new(number, "Undo", &[Command::Undo]).unwrap();
    Stored {
        identity: Some(Identity {
            link: [7; 16],
            tool: Tool::Editor,
        }),
        state: State {
            answered: 4,
            known: KnownHistory(vec![(10, 11), (12, 13)]),
            hold_reason: Some(HoldReason::Restored { revision: 9 }),
            held_from: Some(6),
            consented: 1000,
        },
        requests: [(2000, request(5)), (3000, request(6))].into(),
        is_damaged: false,
    }
}

/// The file, and where its first request starts.
fn written() -> (Vec<u8>, usize) {
    let (stored, mut bytes) = (stored(), Vec::new());
    format::write_start(stored.identity.unwrap(), &mut bytes);
    format::write_state(&stored.state, &mut bytes);
    let start = bytes.len();
    for (made, request) in &stored.requests {
        format::write_request(*made, request, &mut bytes);
    }
    (bytes, start)
}

#[test]
fn the_first_format_reads_back_even_with_a_record_of_an_unknown_kind() {
    let mut grown = FORMAT_1.to_vec();
    format::write_record(200, b"from a later version", &mut grown);
    assert_eq!(format::read(&grown), Ok(stored()));
    assert_eq!(format::read(&written().0), Ok(stored()));
}

#[test]
fn a_write_that_was_cut_short_costs_only_itself() {
    let (bytes, start) = written();
    for end in start..bytes.len() {
        let read = format::read(&bytes[..end]).unwrap();
        let whole = usize::from(end >= start.midpoint(bytes.len()));
        assert_eq!((read.is_damaged, read.requests.len()), (false, whole));
    }
    assert_eq!(format::read(&[bytes, vec![0; 99]].concat()), Ok(stored()));
}

#[test]
fn answers_that_go_backwards_are_damage_and_the_requests_before_it_are_kept() {
    let (mut bytes, mut state) = (written().0, stored().state);
    state.answered -= 1;
    format::write_state(&state, &mut bytes);
    let expected = Stored {
        is_damaged: true,
        ..stored()
    };
    assert_eq!(format::read(&bytes), Ok(expected));
}

#[test]
fn no_flipped_bit_goes_unnoticed() {
    let (bytes, _) = written();
    for bit in 0..bytes.len() * 8 {
        let mut bytes = bytes.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(
            format::read(&bytes).ok().is_none_or(|it| it.is_damaged),
            "bit {bit}"
        );
    }
}
