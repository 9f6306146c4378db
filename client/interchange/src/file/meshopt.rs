//! Buffer views under KHR_meshopt_compression and EXT_meshopt_compression.
//!
//! The decoder is C++ that trusts its arguments, so each is checked here first.

use super::{Budget, Int, schema};
use crate::report::{ImportError, Result, check_blob_size, quoted, refuse};

/// The bytes that `packed` stands for.
pub fn decode(json: &schema::Meshopt, packed: &[u8], budget: &Budget) -> Result<Vec<u8>> {
    let (Int(count), Int(stride), mode) = (json.count, json.byte_stride, json.mode.as_str());
    match mode {
        "ATTRIBUTES" if (4..=256).contains(&stride) && stride % 4 == 0 => {}
        "TRIANGLES" if count % 3 != 0 => refuse!("{count} indices do not make whole triangles"),
        "TRIANGLES" | "INDICES" if matches!(stride, 2 | 4) => {}
        "ATTRIBUTES" | "TRIANGLES" | "INDICES" => {
            refuse!("a byteStride of {stride} does not suit mode {mode}")
        }
        _ => refuse!("mode {} is unknown", quoted(mode)),
    }
    let size = count.saturating_mul(stride);
    check_blob_size(size)?;
    // No mode packs tighter than this, so a false count costs no memory.
    if size / 1024 > packed.len() {
        refuse!("{} bytes cannot hold {count} elements", packed.len());
    }
    budget.unpack(size)?;

    let narrow = |indices: Vec<u16>| indices.into_iter().flat_map(u16::to_le_bytes).collect();
    let wide = |indices: Vec<u32>| indices.into_iter().flat_map(u32::to_le_bytes).collect();
    let decoded = match (mode, stride) {
        ("TRIANGLES", 2) => meshopt::decode_index_buffer(packed, count).map(narrow),
        ("TRIANGLES", _) => meshopt::decode_index_buffer(packed, count).map(wide),
        ("INDICES", 2) => meshopt::decode_index_sequence(packed, count).map(narrow),
        ("INDICES", _) => meshopt::decode_index_sequence(packed, count).map(wide),
        _ => VERTEX_DECODERS[stride / 4 - 1](packed, count),
    };
    let mut bytes = decoded.map_err(|_| ImportError::new("its data does not decode"))?;
    match json.filter.as_deref().unwrap_or("NONE") {
        "NONE" => {}
        filter if mode == "ATTRIBUTES" => unfilter(filter, stride, &mut bytes)?,
        filter => refuse!("filter {} does not suit mode {mode}", quoted(filter)),
    }
    Ok(bytes)
}

/// The decoder takes the stride from a type, so there is one type for each stride.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Vertex<const WORDS: usize>([[u8; 4]; WORDS]);

impl<const WORDS: usize> Default for Vertex<WORDS> {
    fn default() -> Self {
        Self([[0; 4]; WORDS])
    }
}

type VertexDecoder = fn(&[u8], usize) -> meshopt::Result<Vec<u8>>;

fn vertices<const WORDS: usize>(packed: &[u8], count: usize) -> meshopt::Result<Vec<u8>> {
    let vertices = meshopt::decode_vertex_buffer::<Vertex<WORDS>>(packed, count)?;
    Ok(meshopt::typed_to_bytes(&vertices).to_vec())
}

macro_rules! decoders {
    ($($words:literal)*) => { [$(vertices::<$words>),*] };
}

const VERTEX_DECODERS: [VertexDecoder; 64] = decoders!(
    1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34
    35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
);

fn unfilter(filter: &str, stride: usize, bytes: &mut [u8]) -> Result<()> {
    match (filter, stride) {
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct(bytes.as_chunks_mut().0),
        ("OCTAHEDRAL", 8) => as_shorts(bytes, meshopt::decode_filter_oct),
        ("QUATERNION", 8) => as_shorts(bytes, meshopt::decode_filter_quat),
        ("COLOR", 4) => meshopt::decode_filter_color(bytes.as_chunks_mut().0),
        ("COLOR", 8) => as_shorts(bytes, meshopt::decode_filter_color),
        ("EXPONENTIAL", _) => {
            let words = bytes.as_chunks_mut().0;
            let mut numbers = Vec::from_iter(words.iter().map(|word| [u32::from_le_bytes(*word)]));
            meshopt::decode_filter_exp(&mut numbers);
            for (word, [number]) in words.iter_mut().zip(numbers) {
                *word = number.to_le_bytes();
            }
        }
        ("OCTAHEDRAL" | "QUATERNION" | "COLOR", _) => {
            refuse!("a byteStride of {stride} does not suit filter {filter}")
        }
        _ => refuse!("filter {} is unknown", quoted(filter)),
    }
    Ok(())
}

fn as_shorts(bytes: &mut [u8], filter: fn(&mut [[i16; 4]])) {
    let pairs = bytes.as_chunks_mut().0;
    let mut shorts: Vec<_> = pairs.iter().map(|pair| i16::from_le_bytes(*pair)).collect();
    filter(shorts.as_chunks_mut().0);
    for (pair, short) in pairs.iter_mut().zip(shorts) {
        *pair = short.to_le_bytes();
    }
}
