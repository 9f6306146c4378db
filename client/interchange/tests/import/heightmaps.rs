//! Heightmaps as terrains.

use std::fs;
use std::path::Path;

use exr::prelude as openexr;
use image::{DynamicImage, ImageBuffer, Luma, LumaA, Rgb, Rgba};
use jarvig_interchange::{HeightmapScale, is_heightmap, read_heightmap};
use jarvig_protocol::Command;
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::terrain::{Area, Heightfield, random};

const TEN_METRES: HeightmapScale = HeightmapScale {
    spacing: None,
    height: Some(10.0),
    width: None,
};

fn ground(path: &Path, heightmap_scale: HeightmapScale) -> (Heightfield, Vec<String>) {
    let model = read_heightmap(path, heightmap_scale).expect("a heightmap");
    let [
        Command::CreateEntity {
            name, components, ..
        },
    ] = &model.commands[..]
    else {
        panic!("{:?}", model.commands);
    };
    assert_eq!(name, "Île");
    (
        Terrain::from_fields(&components[0].fields)
            .expect("a terrain")
            .ground(),
        model.warnings,
    )
}

#[test]
fn grey_is_height_and_the_top_of_the_image_is_north_however_the_grey_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let (path, grey) = (folder.path().join("Île.PNG"), |x: u32, y: u32| {
        (x * 1000 + y) as u16
    });
    let heightmap_scale = HeightmapScale {
        spacing: Some(2.0),
        height: Some(65.535),
        width: None,
    };
    let images: [DynamicImage; 3] = [
        ImageBuffer::from_fn(65, 65, |x, y| Luma([grey(x, y)])).into(),
        ImageBuffer::from_fn(65, 65, |x, y| LumaA([grey(x, y), 9])).into(),
        ImageBuffer::from_fn(65, 65, |x, y| Rgb([grey(x, y); 3])).into(),
    ];
    for image in images {
        image.save(&path).unwrap();
        let (ground, warnings) = ground(&path, heightmap_scale);
        assert!(is_heightmap(&path) && warnings.is_empty());
        assert_eq!((ground.size, ground.spacing), (128.0, 2.0));
        let corners = [[-64.0, -64.0], [64.0, -64.0], [-64.0, 64.0]];
        assert_eq!(corners.map(|it| ground.height_at(it)), [0.0, 64.0, 0.064]);
    }

    ImageBuffer::from_pixel(64, 64, Luma([u16::MAX]))
        .save(&path)
        .unwrap();
    let (ground, warnings) = ground(&path, HeightmapScale::default());
    assert_eq!((ground.size, ground.height_at([32.0, 32.0])), (64.0, 8.0));
    assert!(warnings[0].contains("64 rows and columns are repeated"));
}

fn refusal(path: &Path, scale: HeightmapScale) -> String {
    let refused = read_heightmap(path, scale).map(|model| model.warnings);
    refused.expect_err("a refusal").to_string()
}

/// From 0 to 1, row after row.
fn ramp([width, height]: [usize; 2]) -> Vec<f32> {
    let values = (0..width * height).map(|index| (index % width) as f32 / (width - 1) as f32);
    values.collect()
}

fn r16(values: &[f32]) -> Vec<u8> {
    let deep = values.iter().map(|value| (value * 65535.0).round() as u16);
    deep.flat_map(u16::to_le_bytes).collect()
}

fn exr(
    [width, height]: [usize; 2],
    names: &[&str],
    samples: openexr::FlatSamples,
    encoding: openexr::Encoding,
) -> Vec<u8> {
    use openexr::{AnyChannel, AnyChannels, Image, WritableImage};
    let channels = (names.iter()).map(|name| AnyChannel::new(*name, samples.clone()));
    let channels = AnyChannels::sort(channels.collect());
    let mut file = std::io::Cursor::new(Vec::new());
    let image = Image::from_encoded_channels((width, height), encoding, channels);
    image.write().to_buffered(&mut file).expect("an image");
    file.into_inner()
}

fn floats(size: [usize; 2], values: Vec<f32>) -> Vec<u8> {
    let samples = openexr::FlatSamples::F32(values);
    exr(size, &["Y"], samples, openexr::Encoding::UNCOMPRESSED)
}

/// A ramp of 65 by 65 pixels in each format, with its extension and whether it has only 8 bits.
fn ramps() -> Vec<(&'static str, Vec<u8>, bool)> {
    use openexr::{Encoding, FlatSamples, f16};
    let (size, values) = ([65; 2], ramp([65; 2]));
    let halves = FlatSamples::F16(values.iter().map(|it| f16::from_f32(*it)).collect());
    let layer = ["A", "B", "G", "R"].map(|name| format!("View.Combined.{name}"));
    let layer = layer.each_ref().map(String::as_str);
    let bare = values.iter().flat_map(|it| it.to_le_bytes()).collect();
    let mut files = vec![
        ("r16", r16(&values)),
        ("RAW", r16(&values)),
        ("r32", bare),
        ("exr", floats(size, values)),
        (
            "exr",
            exr(size, &["Z"], halves.clone(), Encoding::SMALL_FAST_LOSSLESS),
        ),
        (
            "exr",
            exr(
                size,
                &["R", "G", "B"],
                halves.clone(),
                Encoding::FAST_LOSSLESS,
            ),
        ),
        ("exr", exr(size, &layer, halves, Encoding::SMALL_LOSSLESS)),
    ];
    let deep_count = files.len() + 1;
    let grey = |x: u32| (x * 255 / 64) as u8;
    let images: [(_, DynamicImage); 6] = [
        (
            "png",
            ImageBuffer::from_fn(65, 65, |x, _| Luma([(x * 65535 / 64) as u16])).into(),
        ),
        (
            "png",
            ImageBuffer::from_fn(65, 65, |x, _| Luma([grey(x)])).into(),
        ),
        (
            "png",
            ImageBuffer::from_fn(65, 65, |x, _| Rgba([grey(x), grey(x), grey(x), 255])).into(),
        ),
        (
            "png",
            ImageBuffer::from_fn(65, 65, |x, _| Rgb([grey(x), 0, 0])).into(),
        ),
        (
            "jpg",
            ImageBuffer::from_fn(65, 65, |x, _| Rgb([grey(x); 3])).into(),
        ),
        (
            "webp",
            ImageBuffer::from_fn(65, 65, |x, _| Rgb([grey(x); 3])).into(),
        ),
    ];
    for (extension, image) in images {
        let mut file = std::io::Cursor::new(Vec::new());
        let format = image::ImageFormat::from_extension(extension).expect("a format");
        image.write_to(&mut file, format).expect("an image");
        files.push((extension, file.into_inner()));
    }
    let files = files.into_iter().enumerate();
    (files.map(|(index, (extension, bytes))| (extension, bytes, index >= deep_count))).collect()
}

fn import(extension: &str, bytes: &[u8], scale: HeightmapScale) -> (Heightfield, Vec<String>) {
    let folder = tempfile::tempdir().expect("a folder");
    let path = folder.path().join("Île").with_extension(extension);
    fs::write(&path, bytes).expect("a file");
    ground(&path, scale)
}

/// The lowest and the highest corner of the cells that are no holes.
fn extent(ground: &Heightfield) -> [[f64; 2]; 2] {
    let cells = Area::new([-ground.reach(); 2], [ground.reach() - 1; 2]);
    let holes = ground.holes.window(cells);
    let mut solid = cells.samples().filter(|cell| holes.get(*cell) < 500);
    let (first, last) = (solid.next().expect("a cell"), solid.last().expect("more"));
    [first, last.map(|it| it + 1)].map(|corner| corner.map(|it| ground.coordinate(it)))
}

#[test]
fn every_format_gives_the_same_ramp_and_eight_bits_warn_of_terraces() {
    for (index, (extension, bytes, is_shallow)) in ramps().into_iter().enumerate() {
        let (ground, warnings) = import(extension, &bytes, TEN_METRES);
        assert_eq!(ground.size, 64.0);
        for (x, height) in [(-32.0, 0.0), (-16.0, 2.5), (32.0, 10.0)] {
            let error = (ground.height_at([x, 5.0]) - height).abs();
            assert!(
                error <= if is_shallow { 0.1 } else { 0.0 },
                "{index}: {error}"
            );
        }
        assert_eq!(warnings.len(), usize::from(is_shallow), "{warnings:?}");
        assert!(warnings.iter().all(|it| it.contains("terraces")));
    }
}

#[test]
fn an_oblong_covers_its_own_extent_and_a_raw_file_tells_which_way_it_lies() {
    let hills = |[width, height]: [usize; 2]| {
        let at = |index| [index % width, index / width].map(|it| it as f32);
        let hill = |[x, z]: [f32; 2]| 0.5 + (x / 9.0).sin() * (z / 7.0).cos() / 2.0;
        r16(&Vec::from_iter((0..width * height).map(at).map(hill)))
    };
    // The last has as many pixels as a square.
    for size in [[65, 33], [33, 65], [128, 64], [64, 128], [256, 64]] {
        let (ground, warnings) = import("r16", &hills(size), TEN_METRES);
        let half = size.map(|side| (side / 2) as f64);
        assert_eq!(extent(&ground), [half.map(|it| -it), half]);
        assert!(warnings[0].contains(&format!("read as {}×{}", size[0], size[1])));
    }
    let (ground, warnings) = import("r16", &hills([129, 129]), TEN_METRES);
    assert!(ground.holes.is_flat() && warnings.is_empty());

    let width = Some(11);
    let scale = HeightmapScale {
        width,
        ..TEN_METRES
    };
    let (ground, _) = import("raw", &r16(&ramp([11, 7])), scale);
    assert_eq!(extent(&ground), [[-5.0, -3.0], [5.0, 3.0]]);
    assert_eq!(ground.height_at([5.0, 3.0]), 10.0);
}

#[test]
fn a_large_image_is_filtered_and_keeps_its_extent() {
    let size = [8193, 33];
    let scale = HeightmapScale {
        width: Some(8193),
        ..TEN_METRES
    };
    let (ground, warnings) = import("r16", &r16(&ramp(size)), scale);
    assert_eq!(ground.spacing, 4.0);
    assert_eq!(extent(&ground), [[-4096.0, -16.0], [4096.0, 16.0]]);
    let heights = [-4096.0, 2048.0, 4096.0].map(|x| ground.height_at([x, 0.0]));
    assert_eq!(heights, [0.0, 7.5, 10.0]);
    assert!(warnings[0].contains("resampled to 2049×9 heights, 4 m apart"));

    // Picking every other pixel would give only the black stripes.
    let stripes = Vec::from_iter((0..4096 * 8).map(|index| (index % 2) as f32));
    let (ground, _) = import("exr", &floats([4096, 8], stripes), TEN_METRES);
    assert_eq!((ground.size, ground.height_at([100.0, 0.0])), (4096.0, 5.0));
}

#[test]
fn floats_may_overshoot_be_metres_or_be_missing() {
    let row = |values: [f32; 3], scale| {
        let (ground, warnings) = import("exr", &floats([3, 3], values.repeat(3)), scale);
        (
            [-1.0, 0.0, 1.0].map(|x| ground.height_at([x, 0.0])),
            warnings.concat(),
        )
    };
    let unscaled = HeightmapScale::default();
    for (values, scale, expected, warning) in [
        (
            [-0.25, 0.5, 1.5],
            TEN_METRES,
            [-2.5, 5.0, 15.0],
            "goes beyond",
        ),
        (
            [-20.0, 0.0, 850.0],
            unscaled,
            [-20.0, 0.0, 850.0],
            "taken as metres",
        ),
        (
            [100.0, 150.0, 300.0],
            TEN_METRES,
            [0.0, 2.5, 10.0],
            "fitted to 0 to 10 m",
        ),
        (
            [f32::NAN, 0.5, f32::INFINITY],
            TEN_METRES,
            [5.0; 3],
            "it has 6",
        ),
        (
            [-32767.0, 40.0, 50.0],
            unscaled,
            [40.0, 40.0, 50.0],
            "it has 3",
        ),
    ] {
        let (heights, warnings) = row(values, scale);
        assert!(
            heights == expected && warnings.contains(warning),
            "{heights:?}: {warnings}"
        );
    }
}

#[test]
fn a_wrong_size_or_format_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for (name, [width, height]) in [
        ("dot.png", [1, 1]),
        ("long.png", [16_386, 2]),
        ("good.png", [16_385, 2]),
    ] {
        let image = ImageBuffer::from_pixel(width, height, Luma([7_u16]));
        image.save(path(name)).unwrap();
    }
    assert!(read_heightmap(&path("good.png"), TEN_METRES).is_ok());
    for (name, bytes) in [
        ("scan.tif", b"II*\0".to_vec()),
        ("empty.r16", Vec::new()),
        ("odd.raw", vec![0; 33 * 33]),
        ("unusual.r16", vec![0; 2 * 77]),
        ("flat.r16", vec![0; 2 * 65 * 33]),
        ("void.exr", floats([3, 3], vec![f32::NAN; 9])),
        ("high.exr", floats([3, 3], vec![65535.0; 9])),
    ] {
        fs::write(path(name), bytes).unwrap();
    }
    let huge = fs::File::create(path("huge.r16")).unwrap();
    huge.set_len(3 << 30).unwrap();
    for (name, cause) in [
        ("dot.png", "it is 1×1 pixels"),
        ("long.png", "from 2 to 16385"),
        ("scan.tif", "it is a TIFF image"),
        ("empty.r16", "it is empty"),
        ("odd.raw", "no whole number of 16-bit heights"),
        ("unusual.r16", "may be cut off; `import --width"),
        ("flat.r16", "may be 33×65 or 65×33; `import --width"),
        ("void.exr", "none of its pixels is a number"),
        ("high.exr", "give a smaller --height"),
        ("huge.r16", "limit of 2 GiB"),
        ("absent.png", "cannot be read"),
    ] {
        let refusal = refusal(&path(name), HeightmapScale::default());
        assert!(
            is_heightmap(&path(name)) && refusal.contains(cause),
            "{name}: {refusal}"
        );
    }
    for (name, spacing, height, width, cause) in [
        ("good.png", Some(0.0), None, None, "spacing: 0 is outside"),
        ("good.png", None, Some(f64::NAN), None, "height: NaN"),
        ("flat.r16", None, None, Some(64), "whole rows of 64"),
        ("flat.r16", None, None, Some(0), "whole rows of 0"),
    ] {
        let refusal = refusal(
            &path(name),
            HeightmapScale {
                spacing,
                height,
                width,
            },
        );
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_file_that_is_cut_off_is_refused_and_a_damaged_one_gives_no_bad_terrain() {
    let folder = tempfile::tempdir().unwrap();
    for (seed, (extension, bytes, _)) in (0..).zip(ramps()) {
        let path = folder.path().join("Île").with_extension(extension);
        for length in [bytes.len() / 3 + 1, bytes.len() - 13] {
            fs::write(&path, &bytes[..length]).unwrap();
            assert!(
                read_heightmap(&path, TEN_METRES).is_err(),
                "{seed}: {length}"
            );
        }
        for round in 0..40 {
            let pick =
                |draw, count: usize| (random(seed, [round, draw]).abs() * 1e9) as usize % count;
            // Half of the rounds go for the header.
            let reach = bytes.len().min([400, usize::MAX][round as usize % 2]);
            let mut damaged = bytes.clone();
            for draw in 0..3 {
                damaged[pick(draw, reach)] = pick(draw + 3, 256) as u8;
            }
            fs::write(&path, damaged).unwrap();
            if read_heightmap(&path, TEN_METRES).is_ok() {
                let (ground, _) = ground(&path, TEN_METRES);
                assert!(
                    ground.fits() && ground.heights.are_in_range(),
                    "{seed}: {round}"
                );
            }
        }
    }
}
