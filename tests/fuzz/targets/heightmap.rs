//! A heightmap and its scale. It is refused, or else becomes a terrain that a world accepts.
#![no_main]

use std::io::Cursor;

use image::{DynamicImage, ImageBuffer, ImageFormat};
use jarvig_fuzz::imports::{apply, write};
use jarvig_fuzz::input::{join, pieces, sow};
use jarvig_interchange::{HeightmapScale, Model, read_heightmap};

// A piece's first byte is one of these. Any other piece is a chunk, with its type first.
const SCALE: u8 = 0;
const ROWS: u8 = 1;
const CHUNK: u8 = 2;
/// A whole file in place of the PNG, after a byte that picks its extension.
const FILE: u8 = 3;
const WIDTH: u8 = 4;
const EXTENSIONS: [&str; 4] = ["exr", "jpg", "r16", "r32"];

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    if let Some(model) = import(input) {
        apply(model);
    }
});

fn import(input: &[u8]) -> Option<Model> {
    let (mut file, mut heightmap_scale) =
        (b"\x89PNG\r\n\x1a\n".to_vec(), HeightmapScale::default());
    let mut extension = "png";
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
            FILE => {
                let (pick, bytes) = body.split_first()?;
                (extension, file) = (EXTENSIONS[usize::from(*pick) % 4], bytes.into());
            }
            WIDTH => heightmap_scale.width = body.first().map(|width| u32::from(*width)),
            _ => file.extend(chunk(body)),
        }
    }
    read_heightmap(&write(&format!("land.{extension}"), &file), heightmap_scale).ok()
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
    let seeds = [seeds.into(), whole_files()].concat();
    assert!(seeds.iter().all(|it| import(it).is_some()));
    seeds
}

fn whole_files() -> Vec<Vec<u8>> {
    let ramp = |x: u32, y: u32| image::Rgb([(x + y) as f32 / 24.0; 3]);
    let floats = DynamicImage::from(ImageBuffer::from_fn(17, 9, ramp));
    let shallow = DynamicImage::from(floats.to_luma8());
    let encoded = |image: &DynamicImage, format| {
        let mut file = Cursor::new(Vec::new());
        image.write_to(&mut file, format).expect("it encodes");
        file.into_inner()
    };
    let (deep, values) = (floats.to_luma16(), floats.to_luma32f());
    let files = [
        (0, encoded(&floats, ImageFormat::OpenExr)),
        (1, encoded(&shallow, ImageFormat::Jpeg)),
        (1, encoded(&shallow, ImageFormat::Png)),
        (2, deep.iter().flat_map(|it| it.to_le_bytes()).collect()),
        (3, values.iter().flat_map(|it| it.to_le_bytes()).collect()),
    ];
    let seed = |(pick, file)| join([(FILE, [vec![pick], file].concat()), (WIDTH, vec![17])]);
    files.map(seed).into()
}
