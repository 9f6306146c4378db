//! The datagrams of a run. Like all others, each starts with a kind byte.

use jarvig_codec::decode_next;
use jarvig_schema::limits;
use jarvig_schema::play::{InputBatch, Pawn, PawnId};

use super::datagram::{INPUT_BATCH, PAWNS};
use super::encode_into;

/// With each at its largest, they fit the smallest packet that QUIC allows.
const PAWNS_PER_DATAGRAM: usize = 20;

/// A player's datagram.
pub fn encode_input_batch(input_batch: &InputBatch) -> Vec<u8> {
    let mut bytes = vec![INPUT_BATCH];
    encode_into(input_batch, &mut bytes);
    bytes
}

/// The inputs in a client's datagram, if it holds any.
pub fn decode_input_batch(datagram: &[u8]) -> Option<InputBatch> {
    let input_batch: InputBatch = decode_next(&mut datagram.strip_prefix(&[INPUT_BATCH])?).ok()?;
    (input_batch.inputs.len() <= limits::PAWN_INPUTS).then_some(input_batch)
}

/// As few of the server's datagrams as say where these pawns are after a tick.
pub fn encode_pawns(tick: u64, pawns: &[(PawnId, Pawn)]) -> Vec<Vec<u8>> {
    let encode = |some: &[(PawnId, Pawn)]| {
        let mut bytes = vec![PAWNS];
        encode_into(&(tick, some), &mut bytes);
        bytes
    };
    pawns.chunks(PAWNS_PER_DATAGRAM).map(encode).collect()
}

/// The tick and the valid pawns in one of the server's datagrams, if it holds any.
pub fn decode_pawns(datagram: &[u8]) -> Option<(u64, Vec<(PawnId, Pawn)>)> {
    let mut rest = datagram.strip_prefix(&[PAWNS])?;
    let (tick, mut pawns): (u64, Vec<(PawnId, Pawn)>) = decode_next(&mut rest).ok()?;
    pawns.retain(|(_, pawn)| pawn.pose.is_valid() && pawn.rise.abs() < 1e3);
    Some((tick, pawns))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::datagram::BYTES;
    use jarvig_schema::play::{Heading, PawnInput, PawnPose};

    #[test]
    fn the_largest_datagrams_fit_a_packet_and_come_back_whole() {
        let (id, heading) = (PawnId(u64::MAX), Heading(u16::MAX));
        let input = PawnInput {
            heading,
            ..PawnInput::default()
        };
        let input_batch = InputBatch {
            pawn: id,
            first: u64::MAX,
            inputs: vec![input; limits::PAWN_INPUTS],
        };
        let bytes = encode_input_batch(&input_batch);
        assert!(bytes.len() <= BYTES && decode_pawns(&bytes).is_none());
        assert_eq!(decode_input_batch(&bytes), Some(input_batch));

        let position = [1.0, 2.0, 3.0];
        let pawn = Pawn {
            pose: PawnPose { position, heading },
            inputs: u64::MAX,
            ..Pawn::default()
        };
        let pawns = vec![(id, pawn); limits::PLAYERS];
        let datagrams = encode_pawns(u64::MAX, &pawns);
        assert!(datagrams.iter().all(|it| it.len() <= BYTES));
        let read = datagrams.iter().flat_map(|it| decode_pawns(it).unwrap().1);
        assert_eq!(read.collect::<Vec<_>>(), pawns);
    }
}
