//! The shape of an input, and the first inputs of a run.
//!
//! An input is pieces with a mark between them, and each piece starts with a byte that says what
//! it is. A target adds the lengths and checksums, which few mutations would leave right.

use std::path::PathBuf;

const MARK: &[u8] = b"\xf5\n--";

/// Each piece's first byte, and its others.
pub fn pieces(mut input: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let kind = *input.split_off_first()?;
        let end = input.windows(MARK.len()).position(|it| it == MARK);
        let (body, rest) = input.split_at(end.unwrap_or(input.len()));
        input = rest.get(MARK.len()..).unwrap_or_default();
        Some((kind, body))
    })
}

/// The input that has these pieces.
pub fn join(pieces: impl IntoIterator<Item = (u8, Vec<u8>)>) -> Vec<u8> {
    let pieces = pieces.into_iter();
    (pieces.flat_map(|(kind, body)| [&[kind], &body[..], MARK].concat())).collect()
}

/// A frame of the wire.
pub fn frame(kind: u8, body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_le_bytes()[..], &[kind], body].concat()
}

/// Writes valid inputs into the folder that `JARVIG_FUZZ_CORPUS` names.
pub fn sow(seeds: fn() -> Vec<Vec<u8>>) {
    let Some(folder) = std::env::var_os("JARVIG_FUZZ_CORPUS").map(PathBuf::from) else {
        return;
    };
    for (index, seed) in seeds().iter().enumerate() {
        let path = folder.join(format!("seed-{index}"));
        std::fs::write(path, seed).expect("the corpus can be written");
    }
}
