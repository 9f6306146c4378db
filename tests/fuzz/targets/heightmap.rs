//! A PNG file and its scale. It is refused, or else becomes a terrain that a world accepts.
#![no_main]

use jarvig_fuzz::imports::{apply, write};
use jarvig_fuzz::input::{join, pieces, sow};
use jarvig_interchange::{HeightmapScale, Model, read_heightmap};

// A piece's first byte is one of these. Any other piece is a chunk, with its type first.
const SCALE: u8 = 0;
const ROWS: u8 = 1;
const CHUNK: u8 = 2;

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    if let Some(model) = import(input) {
        apply(model);
    }
});

fn import(input: &[u8]) -> Option<Model> {
    let (mut file, mut heightmap_scale) =
        (b"\x89PNG\r\n\x1a\n".to_vec(), HeightmapScale::default());
    for (kind, body) in pieces(input) {
        match kind {
            SCALE => {
                let mut numbers = body.as_chunks().0.iter().map(|it| f64::from_le_bytes(*it));
                (heightmap_scale.spacing, heightmap_scale.height) =
                    (numbers.next(), numbers.next());
            }
            ROWS => {
                let packed = miniz_oxide::deflate::compress_to_vec_zlib(body, 0);
                file.extend(chunk(&[b"IDAT", &packed[..]].concat()));
            }
            _ => file.extend(chunk(body)),
        }
    }
    read_heightmap(&write("land.png", &file), heightmap_scale).ok()
}

/// A chunk's type and data, between their length and checksum.
fn chunk(body: &[u8]) -> Vec<u8> {
    let (length, sum) = (body.len().saturating_sub(4) as u32, crc32fast::hash(body));
    [&length.to_be_bytes(), body, &sum.to_be_bytes()].concat()
}

fn seeds() -> Vec<Vec<u8>> {
    // Grey, grey with alpha, and RGB.
    let images = [(2_u8, 0, 1), (33, 0, 1), (5, 4, 2), (4, 2, 3)];
    let seeds = images.map(|(side, color_type, channels)| {
        let size = [0, 0, 0, side];
        let header = [*b"IHDR", size, size].concat();
        let row = |z| (0..side).flat_map(move |x| [x * 7, z].repeat(channels));
        let rows = (0..side).flat_map(|z| [0].into_iter().chain(row(z)));
        join([
            (SCALE, [2.0, 30.0].map(f64::to_le_bytes).concat()),
            (CHUNK, [&header[..], &[16, color_type, 0, 0, 0]].concat()),
            (ROWS, rows.collect()),
            (CHUNK, b"IEND".into()),
        ])
    });
    assert!(seeds.iter().all(|it| import(it).is_some()));
    seeds.into()
}
