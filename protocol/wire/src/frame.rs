//! Framing: the body's length as a little-endian u32, a kind byte, then the body.

use serde::{Deserialize, Serialize};

use super::{WireError, decode, encode_into};

pub(super) const HEADER_BYTES: usize = 5;

/// One frame, borrowed from a [`FrameReader`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// What the body is. A reader skips kinds that it does not know.
    pub kind: u8,
    /// The content.
    pub body: &'a [u8],
}

impl<'a> Frame<'a> {
    pub(super) fn decode<T: Deserialize<'a>>(&self) -> Result<T, WireError> {
        decode(self.body)
    }

    /// The size on the wire.
    pub fn size(&self) -> usize {
        HEADER_BYTES + self.body.len()
    }

    /// Splits the first frame off `bytes`, if it is all there.
    pub(super) fn first(bytes: &'a [u8], limit: usize) -> Result<Option<Self>, WireError> {
        let Some((&[a, b, c, d, kind], rest)) = bytes.split_first_chunk() else {
            return Ok(None);
        };
        let length = u32::from_le_bytes([a, b, c, d]) as usize;
        if length > limit {
            return Err(WireError::TooLarge { length, limit });
        }
        Ok(rest.get(..length).map(|body| Self { kind, body }))
    }
}

/// Starts a frame at the end of `bytes`, and returns its offset for [`close`].
pub(super) fn open(bytes: &mut Vec<u8>, kind: u8) -> usize {
    bytes.extend([0, 0, 0, 0, kind]);
    bytes.len() - HEADER_BYTES
}

/// Ends the frame that starts at `start`.
pub(super) fn close(bytes: &mut [u8], start: usize) {
    let length = u32::try_from(bytes.len() - start - HEADER_BYTES).unwrap_or(u32::MAX);
    bytes[start..start + 4].copy_from_slice(&length.to_le_bytes());
}

/// A frame that holds one value.
pub(super) fn framed<T: Serialize + ?Sized>(kind: u8, value: &T) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(64);
    open(&mut bytes, kind);
    encode_into(value, &mut bytes);
    close(&mut bytes, 0);
    bytes
}

/// Cuts a stream into frames. It holds only what has arrived, whatever a header claims.
#[derive(Debug, Default)]
pub struct FrameReader {
    buffer: Vec<u8>,
    consumed: usize,
}

impl FrameReader {
    /// Takes the next bytes of the stream.
    pub fn push(&mut self, bytes: &[u8]) {
        if self.consumed > 0 {
            self.buffer.drain(..std::mem::take(&mut self.consumed));
            self.buffer.shrink_to(self.buffer.len().max(1 << 20));
        }
        self.buffer.extend_from_slice(bytes);
    }

    /// The next frame, once all of it has arrived. Its body may be `limit` bytes at most.
    pub fn next(&mut self, limit: usize) -> Result<Option<Frame<'_>>, WireError> {
        let frame = Frame::first(&self.buffer[self.consumed..], limit)?;
        self.consumed += frame.map_or(0, |frame| frame.size());
        Ok(frame)
    }

    /// What has arrived after the last frame.
    pub fn remainder(&self) -> &[u8] {
        &self.buffer[self.consumed..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_survive_any_split() {
        let stream = [framed(1, "one"), framed(2, &()), framed(3, "three")].concat();
        for size in 1..stream.len() {
            let (mut reader, mut kinds) = (FrameReader::default(), Vec::new());
            for piece in stream.chunks(size) {
                reader.push(piece);
                while let Some(frame) = reader.next(16).unwrap() {
                    kinds.push((frame.kind, frame.body.len()));
                }
            }
            assert_eq!(kinds, [(1, 4), (2, 0), (3, 6)]);
        }
    }

    #[test]
    fn an_oversized_frame_is_refused_from_its_header() {
        let mut reader = FrameReader::default();
        reader.push(&[17, 0, 0, 0, 1]);
        assert_eq!(
            reader.next(16),
            Err(WireError::TooLarge {
                length: 17,
                limit: 16
            })
        );
    }
}
