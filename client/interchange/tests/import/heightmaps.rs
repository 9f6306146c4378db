//! PNG files as terrains.

use std::fs;
use std::path::Path;

use image::{ImageBuffer, Luma, LumaA, Rgb};
use jarvig_interchange::{HeightmapScale, is_heightmap, read_heightmap};
use jarvig_protocol::Command;
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::terrain::Heightfield;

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
    };
    let images: [image::DynamicImage; 3] = [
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

#[test]
fn a_wrong_size_or_format_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for (name, [width, height]) in [
        ("wide.png", [9, 5]),
        ("dot.png", [1, 1]),
        ("huge.png", [2050, 2050]),
        ("good.png", [9, 9]),
    ] {
        ImageBuffer::from_pixel(width, height, Luma([7_u16]))
            .save(path(name))
            .unwrap();
    }
    for name in ["eight.png", "photo.jpg"] {
        ImageBuffer::from_pixel(9, 9, Luma([7_u8]))
            .save(path(name))
            .unwrap();
    }
    ImageBuffer::from_pixel(9, 9, Rgb([1_u16, 2, 3]))
        .save(path("colour.png"))
        .unwrap();
    let good = fs::read(path("good.png")).unwrap();
    fs::write(path("cut.png"), &good[..good.len() - 20]).unwrap();
    fs::write(path("bare.r16"), [0; 162]).unwrap();
    let refusal = |name, heightmap_scale| {
        read_heightmap(&path(name), heightmap_scale)
            .unwrap_err()
            .to_string()
    };
    for (name, cause) in [
        ("wide.png", "it is 9×5 pixels"),
        ("dot.png", "it is 1×1 pixels"),
        ("huge.png", "from 2 to 2049 pixels wide"),
        ("eight.png", "8 bits"),
        ("photo.jpg", "it is a JPEG image"),
        ("colour.png", "it is in colour"),
        ("cut.png", "damaged"),
        ("bare.r16", "it is not a PNG"),
        ("absent.png", "cannot be read"),
    ] {
        let refusal = refusal(name, HeightmapScale::default());
        assert!(
            is_heightmap(&path(name)) && refusal.contains(cause),
            "{name}: {refusal}"
        );
    }
    let (spacing, height) = (Some(0.0), Some(f64::NAN));
    assert!(
        refusal(
            "good.png",
            HeightmapScale {
                spacing,
                height: None
            }
        )
        .contains("spacing: 0 is outside")
    );
    assert!(
        refusal(
            "good.png",
            HeightmapScale {
                spacing: None,
                height
            }
        )
        .contains("height: NaN")
    );
}
