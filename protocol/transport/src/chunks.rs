//! Writing many small messages to a stream.
//!
//! quinn keeps each chunk that it is given until the peer has it, and walks all of them to find the
//! next bytes to send. With thousands in flight that costs more than copying them together.

use bytes::Bytes;
use quinn::{SendStream, WriteError};

/// A chunk of this size is not worth copying.
const LARGE: usize = 4 << 10;

/// Writes these in order.
pub async fn write_chunks(stream: &mut SendStream, chunks: &mut [Bytes]) -> Result<(), WriteError> {
    match chunks {
        [] | [_] | [_, _] => stream.write_all_chunks(chunks).await,
        _ => stream.write_all_chunks(&mut coalesce(chunks)).await,
    }
}

fn coalesce(chunks: &[Bytes]) -> Vec<Bytes> {
    let runs = chunks.chunk_by(|a, b| a.len() < LARGE && b.len() < LARGE);
    let join = |run: &[Bytes]| match run {
        [only] => only.clone(),
        _ => run.concat().into(),
    };
    runs.map(join).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_neighbours_are_joined_and_a_large_chunk_is_not_copied() {
        let sizes = [3, 5, LARGE, 7, LARGE, LARGE, 1, 0, 2];
        let chunks = Vec::from_iter((0..).zip(sizes).map(|(n, size)| Bytes::from(vec![n; size])));
        let joined = coalesce(&chunks);
        let sizes = Vec::from_iter(joined.iter().map(Bytes::len));
        assert_eq!(sizes, [8, LARGE, 7, LARGE, LARGE, 3]);
        assert_eq!(joined.concat(), chunks.concat());
        assert_eq!(joined[1].as_ptr(), chunks[2].as_ptr());
    }
}
