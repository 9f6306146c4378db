//! FBX and OBJ import. A model is refused, or else gives blobs and a request that a world accepts.
#![no_main]

#[path = "../../../client/interchange/tests/import/fbx_text.rs"]
mod fbx_text;
#[path = "../../../client/interchange/tests/import/samples.rs"]
mod samples;

use std::io::Cursor;

use image::{ImageFormat, RgbaImage};
use jarvig_fuzz::imports::{apply, is_large, may_leave_the_folder, write};
use jarvig_fuzz::input::{join, pieces, sow};
use jarvig_interchange::{ImportError, Model, Placement, read_model};

// A piece's first byte.
const FBX: u8 = 0;
const OBJ: u8 = 1;
const MTL: u8 = 2;
const IMAGE: u8 = 3;

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    if let Some(Ok(model)) = import(input) {
        apply(model);
    }
});

fn import(input: &[u8]) -> Option<Result<Model, ImportError>> {
    let piece = |wanted| pieces(input).find_map(|(kind, it)| (kind & 3 == wanted).then_some(it));
    let [obj, mtl, image] = [OBJ, MTL, IMAGE].map(|it| piece(it).unwrap_or(&[]));
    if may_leave_the_folder(input) || is_large(image) {
        return None;
    }
    write("sample.mtl", mtl);
    write("image.tga", image);
    let path = piece(FBX).map_or_else(|| write("model.obj", obj), |fbx| write("model.fbx", fbx));
    Some(read_model(&path, Placement::Scene, &[]))
}

fn seeds() -> Vec<Vec<u8>> {
    let picture = |format| {
        let mut bytes = Cursor::new(Vec::new());
        let image = RgbaImage::from_fn(4, 4, |x, y| [x as u8 * 60, y as u8 * 60, 255, 99].into());
        image.write_to(&mut bytes, format).expect("an image");
        (IMAGE, bytes.into_inner())
    };
    let text = samples::fbx();
    let deflate = |bytes: &[u8]| miniz_oxide::deflate::compress_to_vec_zlib(bytes, 6);
    let forms = [
        fbx_text::binary(&text, None),
        fbx_text::binary(&text, Some(deflate)),
        text.into(),
    ];
    let mut seeds = Vec::from(forms.map(|fbx| join([(FBX, fbx), picture(ImageFormat::Tga)])));
    for format in [ImageFormat::Tga, ImageFormat::Bmp, ImageFormat::Png] {
        seeds.push(join([
            (OBJ, samples::OBJ.into()),
            (MTL, samples::MTL.into()),
            picture(format),
        ]));
    }
    for seed in &seeds {
        import(seed)
            .expect("a seed is run")
            .expect("a seed imports");
    }
    seeds
}
