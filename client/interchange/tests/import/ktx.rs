//! KTX2 images. The Basis Universal encoder made the samples, of 14×10 pixels in four even parts
//! that meet at (8, 4).

use image::RgbaImage;
use jarvig_interchange::{ImageSet, ReimportMode, read_images};
use jarvig_protocol::blob::{ImageEncoding, TextureData};
use ktx2::{Format, Header, Index, LevelIndex, SupercompressionScheme, dfd};
use serde_json::json;

use crate::fixture::{Gltf, Imported};
use crate::round_trip;

const ETC1S: &[u8] = include_bytes!("../data/etc1s.ktx2");
const UASTC: &[u8] = include_bytes!("../data/uastc.ktx2");
const UASTC_ZSTD: &[u8] = include_bytes!("../data/uastc-zstd.ktx2");
/// These have X in their colours and Y in alpha, and call that RGBA.
const ETC1S_NORMAL: &[u8] = include_bytes!("../data/etc1s-normal.ktx2");
const UASTC_NORMAL: &[u8] = include_bytes!("../data/uastc-normal.ktx2");

const COLORS: [[u8; 4]; 4] = [
    [200, 40, 40, 255],
    [40, 40, 200, 255],
    [200, 40, 40, 64],
    [40, 40, 200, 64],
];
const NORMALS: [[u8; 4]; 4] = [
    [204, 128, 229, 255],
    [128, 128, 255, 255],
    [204, 51, 195, 255],
    [128, 51, 229, 255],
];

/// A model whose material has the image in this slot.
fn import(image: &[u8], slot: &str) -> Imported {
    let mut gltf = Gltf::triangle();
    gltf.attribute("TEXCOORD_0", &[[0.0; 2]; 3]);
    gltf.texture(image);
    gltf.json["textures"][0] = json!({"extensions": {"KHR_texture_basisu": {"source": 0}}});
    gltf.require("KHR_texture_basisu");
    gltf.material(json!({slot: {"index": 0}}));
    gltf.import()
}

fn pixels(data: TextureData<'_>) -> RgbaImage {
    assert_eq!(data.encoding, ImageEncoding::Png);
    image::load_from_memory(data.bytes)
        .expect("a PNG")
        .into_rgba8()
}

fn in_slot(image: &[u8], slot: &str) -> RgbaImage {
    let imported = import(image, slot);
    assert_eq!(imported.model.warnings, [""; 0]);
    let material = imported.material();
    let slot = material
        .normal_texture
        .or(material.emissive_texture)
        .or(material.occlusion_texture);
    pixels(imported.texture(&slot).0)
}

fn loose(name: &str, image: &[u8]) -> Result<RgbaImage, String> {
    let home = Gltf::empty();
    let set = ImageSet {
        material: None,
        files: vec![home.write(name, image)],
    };
    let update =
        read_images(&set, &[], ReimportMode::Recognise, "").map_err(|error| error.to_string())?;
    Ok(pixels(
        TextureData::decode(&update.blobs[0].1).expect("a texture"),
    ))
}

#[track_caller]
fn assert_parts(image: &RgbaImage, parts: [[u8; 4]; 4]) {
    assert_eq!(image.dimensions(), (14, 10));
    for (x, y, found) in image.enumerate_pixels() {
        let expected = parts[usize::from(x >= 8) + 2 * usize::from(y >= 4)];
        let is_near = found
            .0
            .iter()
            .zip(expected)
            .all(|(a, b)| a.abs_diff(b) <= 8);
        assert!(is_near, "{found:?} at ({x}, {y}) is not {expected:?}");
    }
}

/// A file of `texels` in one column, with these keys and values.
fn plain(format: Format, texels: &[&[u8]], metadata: &[&str], is_packed: bool) -> Vec<u8> {
    let (basic, type_size) = dfd::Basic::from_format(format).expect("a format");
    let block = dfd::Block::Basic(basic).to_vec();
    let descriptor = [&(block.len() as u32 + 4).to_le_bytes()[..], &block].concat();
    let mut entries = Vec::new();
    for entry in metadata {
        entries.extend(
            (entry.len() as u32)
                .to_le_bytes()
                .iter()
                .chain(entry.as_bytes()),
        );
        entries.resize(entries.len().next_multiple_of(4), 0);
    }
    let raw = texels.concat();
    let data = match is_packed {
        true => zstd::bulk::compress(&raw, 0).expect("a frame"),
        false => raw.clone(),
    };
    let start = Header::LENGTH + LevelIndex::LENGTH;
    let header = Header {
        format: Some(format),
        type_size,
        pixel_width: 1,
        pixel_height: texels.len() as u32,
        pixel_depth: 0,
        layer_count: 0,
        face_count: 1,
        level_count: 1,
        supercompression_scheme: is_packed.then_some(SupercompressionScheme::Zstandard),
        index: Index {
            dfd_byte_offset: start as u32,
            dfd_byte_length: descriptor.len() as u32,
            kvd_byte_offset: (start + descriptor.len()) as u32,
            kvd_byte_length: entries.len() as u32,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };
    let level = LevelIndex {
        byte_offset: (start + descriptor.len() + entries.len()) as u64,
        byte_length: data.len() as u64,
        uncompressed_byte_length: raw.len() as u64,
    };
    [
        &header.as_bytes()[..],
        &level.as_bytes(),
        &descriptor,
        &entries,
        &data,
    ]
    .concat()
}

fn with_header(file: &[u8], change: impl FnOnce(&mut Header)) -> Vec<u8> {
    let mut header = ktx2::Reader::new(file).expect("a file").header();
    change(&mut header);
    [&header.as_bytes()[..], &file[Header::LENGTH..]].concat()
}

#[test]
fn etc1s_and_uastc_give_their_colours_and_alpha_as_a_png() {
    for file in [ETC1S, UASTC, UASTC_ZSTD] {
        assert_parts(&in_slot(file, "emissiveTexture"), COLORS);
        assert_parts(&loose("tile.ktx2", file).unwrap(), COLORS);
        let export = round_trip::export(&import(file, "emissiveTexture").model);
        assert_eq!(export["images"][0]["mimeType"], "image/png");
    }
}

#[test]
fn a_normal_map_of_two_channels_gets_its_third() {
    for (file, ids) in [(ETC1S_NORMAL, &[3, 4][..]), (UASTC_NORMAL, &[5])] {
        assert_parts(&in_slot(file, "normalTexture"), NORMALS);
        assert_parts(&loose("tile_nor_gl.ktx2", file).unwrap(), NORMALS);

        // Other encoders name the channels in the file's samples.
        let mut named = file.to_vec();
        let descriptor = ktx2::Reader::new(file)
            .unwrap()
            .header()
            .index
            .dfd_byte_offset;
        for (sample, id) in ids.iter().enumerate() {
            named[descriptor as usize + 31 + 16 * sample] = *id;
        }
        assert_parts(&in_slot(&named, "normalTexture"), NORMALS);
        assert_parts(&loose("tile.ktx2", &named).unwrap(), NORMALS);
        let packed = NORMALS.map(|[red, green, ..]| [red, green, 255, 255]);
        assert_parts(&in_slot(&named, "occlusionTexture"), packed);
    }
}

#[test]
fn uncompressed_formats_give_their_exact_pixels() {
    let cases = [
        (
            Format::R8G8B8A8_SRGB,
            &[1, 2, 3, 4][..],
            &[][..],
            [1, 2, 3, 4],
        ),
        (Format::B8G8R8A8_UNORM, &[1, 2, 3, 4], &[], [3, 2, 1, 4]),
        (Format::R8G8B8_UNORM, &[1, 2, 3], &[], [1, 2, 3, 255]),
        (Format::R8_UNORM, &[9], &[], [9, 9, 9, 255]),
        (Format::R8G8_UNORM, &[128, 128], &[], [128, 128, 255, 255]),
        (
            Format::R8G8_UNORM,
            &[7, 8],
            &["KTXswizzle\0rrrg\0"],
            [7, 7, 7, 8],
        ),
        (
            Format::R16G16B16_UNORM,
            &[0, 1, 0, 2, 0, 3],
            &[],
            [1, 2, 3, 255],
        ),
    ];
    for (format, texel, metadata, expected) in cases {
        for is_packed in [false, true] {
            let file = plain(format, &[texel], metadata, is_packed);
            assert_eq!(*loose("tile.ktx2", &file).unwrap(), expected, "{format:?}");
        }
    }
    let upwards = plain(
        Format::R8_UNORM,
        &[&[1], &[2]],
        &["KTXorientation\0ru\0"],
        false,
    );
    assert_eq!(in_slot(&upwards, "emissiveTexture")[(0, 0)][0], 2);
}

#[test]
fn a_file_that_is_cut_off_or_claims_too_much_gives_a_placeholder() {
    let packed = plain(Format::R8_UNORM, &[&[1]], &[], true);
    let sized =
        |file, side| with_header(file, |it| (it.pixel_width, it.pixel_height) = (side, side));
    let mut cases = vec![
        (with_header(UASTC, |it| it.face_count = 6), "cube map"),
        (
            plain(Format::R32_SFLOAT, &[&[0; 4]], &[], false),
            "its KTX2 format is not",
        ),
        (sized(ETC1S, 16_384), "does not decode"),
    ];
    for file in [UASTC, UASTC_ZSTD, &packed] {
        cases.push((sized(file, 16_384), "that its size calls for"));
    }
    for file in [ETC1S, UASTC, UASTC_ZSTD, &packed] {
        cases.push((file[..file.len() - 1].to_vec(), "cut off"));
        cases.extend([16_385, u32::MAX].map(|side| (sized(file, side), "the limit for a side")));
    }
    for (file, cause) in cases {
        let imported = import(&file, "emissiveTexture");
        imported.assert_warns("a placeholder stands in");
        imported.assert_warns(cause);
        assert!(loose("tile.ktx2", &file).unwrap_err().contains(cause));
    }
}

#[test]
fn a_mutated_file_gives_an_image_or_an_error() {
    let packed = plain(
        Format::R8G8_UNORM,
        &[&[1, 2], &[3, 4]],
        &["KTXswizzle\0rg01\0"],
        true,
    );
    let mut random = fastrand::Rng::with_seed(1);
    for file in [ETC1S, ETC1S_NORMAL, UASTC, UASTC_ZSTD, &packed] {
        let decoded = (0..400).filter(|_| {
            let mut file = file.to_vec();
            for _ in 0..random.usize(1..4) {
                let place = random.usize(..file.len());
                let flipped = file[place] ^ 1 << random.u8(..8);
                file[place] = [0, 255, random.u8(..), flipped][random.usize(..4)];
            }
            loose("tile.ktx2", &file).is_ok()
        });
        assert!((1..400).contains(&decoded.count()));
    }
}
