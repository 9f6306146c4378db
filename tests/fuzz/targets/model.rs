//! glTF import. A model is refused, or else gives blobs and a request that a world accepts.
#![no_main]

use std::io::Cursor;

use image::{ImageFormat, RgbImage};
use jarvig_fuzz::imports::{apply, is_large, may_leave_the_folder, write};
use jarvig_fuzz::input::{join, pieces, sow};
use jarvig_interchange::{ImportError, Model, Placement, read_model};
use serde_json::{Value, json};

// A piece's first byte.
const FILE: u8 = 0;
const JSON_CHUNK: u8 = 1;
const BIN_CHUNK: u8 = 2;
const IMAGE_FILE: u8 = 3;

const KTX2_IMAGES: [&[u8]; 5] = [
    include_bytes!("../../../client/interchange/tests/data/etc1s.ktx2"),
    include_bytes!("../../../client/interchange/tests/data/etc1s-normal.ktx2"),
    include_bytes!("../../../client/interchange/tests/data/uastc.ktx2"),
    include_bytes!("../../../client/interchange/tests/data/uastc-normal.ktx2"),
    include_bytes!("../../../client/interchange/tests/data/uastc-zstd.ktx2"),
];

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    if let Some(Ok(model)) = import(input) {
        apply(model);
    }
});

fn import(input: &[u8]) -> Option<Result<Model, ImportError>> {
    let piece = |wanted| pieces(input).find_map(|(kind, it)| (kind & 3 == wanted).then_some(it));
    let [json, bin, image] = [JSON_CHUNK, BIN_CHUNK, IMAGE_FILE].map(|it| piece(it).unwrap_or(&[]));
    let file = piece(FILE).map_or_else(|| glb(json, bin), <[u8]>::to_vec);
    if may_leave_the_folder(&file) || is_large(image) {
        return None;
    }
    write("image", image);
    Some(read_model(&write("model", &file), Placement::Scene, &[]))
}

fn glb(json: &[u8], bin: &[u8]) -> Vec<u8> {
    let word = |number: usize| (number as u32).to_le_bytes();
    let total = word(28 + json.len() + bin.len());
    let start = [*b"glTF", word(2), total, word(json.len()), *b"JSON"];
    [start.as_flattened(), json, &word(bin.len()), b"BIN\0", bin].concat()
}

fn seeds() -> Vec<Vec<u8>> {
    let corners: [f32; 12] = [0., 0., 0., 1., 0., 0., 0., 1., 0., 1., 1., 0.];
    let floats = corners
        .into_iter()
        .chain([0.5; 16])
        .flat_map(f32::to_le_bytes);
    let bin: Vec<u8> = floats.chain([0, 1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0]).collect();
    let models = [geometry(), surfaces(), skinned(), scene()].map(|it| it.to_string().into_bytes());
    let picture = |format| {
        let mut bytes = Cursor::new(Vec::new());
        let image = RgbImage::from_fn(4, 4, |x, y| [x as u8 * 60, y as u8 * 60, 7].into());
        image.write_to(&mut bytes, format).expect("an image");
        (IMAGE_FILE, bytes.into_inner())
    };
    let chunks = |json: &Vec<u8>| [(JSON_CHUNK, json.clone()), (BIN_CHUNK, bin.clone())];

    let mut seeds: Vec<_> = models.iter().map(|json| join(chunks(json))).collect();
    let pictures = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP].map(picture);
    let ktx2_images = KTX2_IMAGES.map(|bytes| (IMAGE_FILE, bytes.to_vec()));
    for image in pictures.into_iter().chain(ktx2_images) {
        seeds.push(join(chunks(&models[1]).into_iter().chain([image])));
    }
    seeds.push(join([(FILE, glb(&models[0], &bin))]));
    seeds.push(join([(FILE, models[3].clone())]));
    for (json, bin) in [draco(), meshopt()] {
        seeds.push(join([
            (JSON_CHUNK, json.to_string().into_bytes()),
            (BIN_CHUNK, bin),
        ]));
    }
    for seed in &seeds {
        import(seed)
            .expect("a seed is run")
            .expect("a seed imports");
    }
    seeds
}

fn geometry() -> Value {
    let view =
        |offset: u8, length: u8| json!({"buffer": 0, "byteOffset": offset, "byteLength": length});
    let accessor = |view: u8, component: u16, kind: &str, count: u8| json!({"bufferView": view, "componentType": component, "type": kind, "count": count});
    let sparse = json!({"count": 1, "indices": {"bufferView": 2, "componentType": 5121}, "values": {"bufferView": 1}});
    json!({
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": 124}],
        "bufferViews": [view(0, 48), view(48, 64), view(112, 12), {"buffer": 0, "byteLength": 64, "byteStride": 16}],
        "accessors": [
            accessor(0, 5126, "VEC3", 4),
            accessor(2, 5121, "SCALAR", 4),
            {"bufferView": 3, "componentType": 5123, "normalized": true, "type": "VEC2", "count": 4},
            accessor(1, 5126, "VEC4", 4),
            {"componentType": 5126, "type": "VEC3", "count": 4, "sparse": sparse},
            {"componentType": 5121, "type": "VEC4", "count": 4},
            accessor(1, 5126, "MAT4", 1),
        ],
        "meshes": [{"primitives": [
            {"attributes": {"POSITION": 0, "TEXCOORD_0": 2, "COLOR_0": 3}, "indices": 1, "mode": 5},
            {"attributes": {"POSITION": 0, "NORMAL": 4, "TANGENT": 3}, "mode": 6, "targets": [{}]},
        ]}],
        "nodes": [{"mesh": 0}],
    })
}

fn draco() -> (Value, Vec<u8>) {
    let bin = include_bytes!("../../../client/interchange/tests/data/cylinder.drc");
    let attributes = json!({"POSITION": 0, "NORMAL": 1, "TANGENT": 2, "TEXCOORD_0": 3});
    let packed = json!({"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": attributes}});
    let model = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": bin.len()}],
        "bufferViews": [{"buffer": 0, "byteLength": bin.len()}],
        "accessors": vec![json!({"componentType": 5126, "type": "VEC3", "count": 1}); 4],
        "meshes": [{"primitives": [{"attributes": attributes, "extensions": packed}]}],
    });
    (model, bin.into())
}

/// Each mode and each filter.
fn meshopt() -> (Value, Vec<u8>) {
    let (mut bin, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
    let (narrow, wide) = ([[1u8, 2, 127, 127]; 3], [[1u16, 2, 2047, 2047]; 3]);
    let positions = [[0u32, 0, 0], [1, 0, 0], [0, 1, 0]];
    for (packed, mode, stride, filter, component, kind) in [
        (
            meshopt::encode_vertex_buffer(&positions),
            "ATTRIBUTES",
            12,
            "EXPONENTIAL",
            5126,
            "VEC3",
        ),
        (
            meshopt::encode_vertex_buffer(&narrow),
            "ATTRIBUTES",
            4,
            "OCTAHEDRAL",
            5120,
            "VEC3",
        ),
        (
            meshopt::encode_vertex_buffer(&wide),
            "ATTRIBUTES",
            8,
            "QUATERNION",
            5122,
            "VEC4",
        ),
        (
            meshopt::encode_vertex_buffer(&wide),
            "ATTRIBUTES",
            8,
            "COLOR",
            5123,
            "VEC4",
        ),
        (
            meshopt::encode_index_buffer(&[0, 1, 2], 3),
            "TRIANGLES",
            2,
            "NONE",
            5123,
            "SCALAR",
        ),
        (
            meshopt::encode_index_sequence(&[0, 1, 2], 3),
            "INDICES",
            4,
            "NONE",
            5125,
            "SCALAR",
        ),
    ] {
        let packed = packed.expect("an encoding");
        let how = json!({"buffer": 0, "byteOffset": bin.len(), "byteLength": packed.len(), "count": 3, "mode": mode, "byteStride": stride, "filter": filter});
        accessors.push(json!({"bufferView": views.len(), "componentType": component, "type": kind, "count": 3}));
        views.push(json!({"buffer": 1, "byteLength": 3 * stride, "byteStride": stride, "extensions": {"KHR_meshopt_compression": how}}));
        bin.extend(packed);
    }
    let instancing =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0, "ROTATION": 2}}});
    let model = json!({
        "asset": {"version": "2.0"},
        "extensionsRequired": ["EXT_mesh_gpu_instancing"],
        "buffers": [{"byteLength": bin.len()}, {"byteLength": 64}],
        "bufferViews": views,
        "accessors": accessors,
        "meshes": [{"primitives": [
            {"attributes": {"POSITION": 0, "NORMAL": 1, "TANGENT": 2, "COLOR_0": 3}, "indices": 4},
            {"attributes": {"POSITION": 0}, "indices": 5},
        ]}],
        "nodes": [{"mesh": 0, "extensions": instancing}],
    });
    (model, bin)
}

fn surfaces() -> Value {
    let transform = json!({"KHR_texture_transform": {"offset": [1, 0], "rotation": 1, "scale": [2, 2], "texCoord": 0}});
    let mut model = geometry();
    model["meshes"][0]["primitives"][0]["material"] = 0.into();
    model["images"] = json!([{"uri": "image"}, {"bufferView": 2}]);
    model["samplers"] = json!([{"magFilter": 9728, "wrapS": 33071}]);
    model["textures"] =
        json!([{"source": 0, "sampler": 0}, {"extensions": {"EXT_texture_webp": {"source": 1}}}]);
    model["materials"] = json!([
        {
            "pbrMetallicRoughness": {"baseColorFactor": [1, 0.5, 0, 1], "metallicFactor": 0.5, "baseColorTexture": {"index": 1, "extensions": transform}},
            "normalTexture": {"index": 0, "scale": 2},
            "alphaMode": "MASK", "alphaCutoff": 0.2, "doubleSided": true, "emissiveFactor": [1, 1, 0],
            "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 3}},
        },
        {"extensions": {"KHR_materials_unlit": {}, "KHR_materials_pbrSpecularGlossiness": {"glossinessFactor": 0.5}}},
    ]);
    model
}

fn skinned() -> Value {
    let mut model = geometry();
    model["meshes"][0]["primitives"] =
        json!([{"attributes": {"POSITION": 0, "JOINTS_0": 5, "WEIGHTS_0": 3}, "mode": 5}]);
    model["skins"] = json!([{"joints": [1], "inverseBindMatrices": 6}]);
    model["nodes"] = json!([{"mesh": 0, "skin": 0}, {"translation": [1, 2, 3]}]);
    model
}

fn scene() -> Value {
    let spot = json!({"type": "spot", "color": [1, 0.5, 0], "intensity": 9, "range": 4, "spot": {"innerConeAngle": 0.1, "outerConeAngle": 0.5}});
    let light = |index: u8| json!({"KHR_lights_punctual": {"light": index}});
    json!({
        "asset": {"version": "2.0", "minVersion": "2.0"},
        "extensionsUsed": ["KHR_lights_punctual"], "extensionsRequired": ["KHR_lights_punctual"],
        "extensions": {"KHR_lights_punctual": {"lights": [spot, {"type": "point"}, {"type": "directional"}]}},
        "buffers": [{"byteLength": 3, "uri": "data:;base64,AAEC"}],
        "scene": 0, "scenes": [{"nodes": [0]}], "animations": [{}],
        "nodes": [
            {"name": "a", "children": [1, 2, 3], "rotation": [0, 1, 0, 0], "scale": [1, -2, 1e3], "extensions": light(0)},
            {"matrix": [1, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, 2, 0, 4, 5, 6, 1], "extensions": light(1)},
            {"camera": 0, "extensions": light(2), "extras": {"jarvig": {"SphereReflectionProbe": {"radius": 2}}}},
            {"extras": {"jarvig": {"hidden_mesh": 0, "SpotLight": {"enabled": false, "inner_cone": 0.3}}}},
        ],
    })
}
