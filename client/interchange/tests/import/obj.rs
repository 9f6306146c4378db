//! OBJ and MTL.

use std::io::Cursor;

use glam::Vec3;
use image::{GrayImage, ImageFormat};
use jarvig_interchange::{Imports, ObjSpace, Placement, read_model_for};
use jarvig_protocol::AssetKind;
use jarvig_protocol::components::{AlphaMode, TextureSlot};

use crate::fixture::{Gltf, Imported, assert_near, assert_refused, picture};
use crate::inspect::inspect;
use crate::samples;

const POINTS: &str = "v 0 0 0\nv 100 0 0\nv 0 200 0\nv 0 0 300\n";

#[track_caller]
fn import(text: &str) -> Imported {
    Gltf::empty().read("model.obj", text).expect("an import")
}

/// A triangle whose material has these statements.
#[track_caller]
fn with_material(folder: &Gltf, statements: &str) -> Imported {
    folder.write(
        "kit/mats/my kit.mtl",
        format!("newmtl Material #1\n{statements}"),
    );
    let text =
        format!("mtllib mats\\my kit.mtl\n{POINTS}vt 0 0\nusemtl Material #1\nf 1/1 2/1 3/1\n");
    folder.read("kit/model.obj", text).expect("an import")
}

fn grey(value: u8) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let image = GrayImage::from_pixel(2, 2, [value].into());
    image
        .write_to(&mut bytes, ImageFormat::Png)
        .expect("an image");
    bytes.into_inner()
}

fn first_pixel(imported: &Imported, slot: &TextureSlot) -> [u8; 4] {
    let image = image::load_from_memory(imported.texture(slot).0.bytes);
    image.expect("an image").into_rgba8()[(0, 0)].0
}

#[test]
fn a_file_gives_the_same_model_however_it_was_saved() {
    let folder = Gltf::empty();
    folder.write("image.tga", picture(ImageFormat::Tga, 4, 2));
    let encodings: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.trim_end().into(),
        |text| {
            (format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes))
            .collect()
        },
    ];
    let models = encodings.map(|encode| {
        folder.write("sample.mtl", encode(samples::MTL));
        let imported = folder.read("model.OBJ", encode(samples::OBJ)).unwrap();
        assert_eq!(imported.names(), ["model", "Wall #1", "Gable"]);
        assert_eq!(imported.count(AssetKind::Material), 2);
        imported.assert_bounds([0.0; 3], [1.0, 2.0, 0.0]);
        imported.assert_warns("lines are skipped");
        assert_near(imported.primitive().colors[0], [1.0, 0.0, 0.0, 1.0]);
        imported.model.blobs
    });
    assert!(models.iter().all(|blobs| *blobs == models[0]));
}

#[test]
fn the_unit_and_the_up_axis_come_from_options_then_comments() {
    let text = |comment: &str| format!("# {comment}\n{POINTS}f 1 2 3\n");
    for (comment, scale) in [
        (
            "This file uses centimeters as units for non-parametric coordinates.",
            0.01,
        ),
        ("File units = inches", 0.0254),
        ("Units are in mm", 0.001),
        ("unit: in", 0.0254),
        ("Blender MTL File: 'unit_m.blend'", 1.0),
        ("units = cm, Y up", 0.01),
        ("Units: in feet", 0.3048),
        ("Units millimeters", 0.001),
        ("object Kitchen-Unit-In", 1.0),
        ("object unit: mm", 1.0),
        ("Wall-Unit-MM", 1.0),
        ("A 600 mm unit", 1.0),
        ("Kitchen unit in", 1.0),
        ("Storage unit feet", 1.0),
    ] {
        import(&text(comment)).assert_bounds([0.0; 3], [100.0 * scale, 200.0 * scale, 0.0]);
    }
    import(&text("")).assert_warns("--unit cm");
    for comment in [
        "Up axis: Z",
        "Z up, Y forward",
        "Z-up Y-forward",
        "up_axis=+Z",
        "Z axis is up.",
        "Forward: Y Up: Z",
        "units = m, Z up",
    ] {
        import(&text(comment)).assert_bounds([0.0, 0.0, -200.0], [100.0, 0.0, 0.0]);
    }
    for comment in [
        "Y up, Z forward",
        "Y up Z forward",
        "Converted from Z-up to Y-up",
        "object Z up",
        "Pick up Z",
    ] {
        import(&text(comment)).assert_bounds([0.0; 3], [100.0, 200.0, 0.0]);
    }

    let folder = Gltf::empty();
    let path = folder.write("model.obj", text("File units = inches"));
    let space = ObjSpace {
        unit: "cm".parse().ok(),
        up: "z".parse().ok(),
    };
    let world = Imports::new(Vec::new(), std::iter::empty());
    let model = read_model_for(world.destination(), &path, Placement::Scene, &[], space).unwrap();
    let totals = inspect(&model).unwrap();
    Imported { model, totals }.assert_bounds([0.0, 0.0, -2.0], [1.0, 0.0, 0.0]);
}

#[test]
fn groups_are_nodes_unless_there_are_several_objects() {
    let names = |body: &str| {
        import(&format!("{POINTS}{}", body.replace('F', "\nf 1 2 3\n")))
            .names()
            .join(" ")
    };
    assert_eq!(names("F"), "model model");
    assert_eq!(names("g aFg bFg aF"), "model a b");
    assert_eq!(names("o x\ng aFg bF"), "model a b");
    assert_eq!(names("o x\ng aFg bFo yF"), "model x y");
}

#[test]
fn vertices_that_no_face_follows_are_a_sign_of_a_cut() {
    import(&format!("{POINTS}f 1 2 3\n{POINTS}")).assert_warns("line 6: no face follows");
}

#[test]
fn a_concave_face_keeps_its_notch() {
    let primitive =
        import("v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 4 0\nv 0 4 0\nf 1 2 3 4 5\n").primitive();
    let areas = primitive.indices.chunks(3).map(|triangle| {
        let [a, b, c] = [0, 1, 2].map(|i| Vec3::from(primitive.positions[triangle[i] as usize]));
        (b - a).cross(c - a).length() / 2.0
    });
    assert_near([areas.sum::<f32>()], [10.0]);
}

#[test]
fn faces_with_no_normals_are_smooth_within_a_smoothing_group() {
    for (first, second, vertices) in [("1", "1", 4), ("1", "2", 6), ("0", "0", 6), ("off", "1", 6)]
    {
        let imported = import(&format!(
            "{POINTS}s {first}\nf 1 2 3\ns {second}\nf 1 3 4\n"
        ));
        assert_eq!(
            imported.primitive().positions.len(),
            vertices,
            "{first} {second}"
        );
    }
}

#[test]
fn values_become_a_metallic_roughness_material() {
    let folder = Gltf::empty();
    let old = with_material(&folder, "Kd 0.5 0.25 0\nNs 250\nTr 0.25\nKe 4 2 0").material();
    assert_eq!(
        (old.base_color, old.alpha_mode),
        ([0.5, 0.25, 0.0, 0.75], AlphaMode::Blend)
    );
    assert_eq!((old.roughness, old.metallic), (0.5, 0.0));
    assert_eq!(
        (old.emissive, old.emissive_strength),
        ([1.0, 0.5, 0.0], 4.0)
    );
    let new = with_material(&folder, "Ns 250\nPr 0.1\nPm 0.9\nd 1").material();
    assert_eq!(
        (new.roughness, new.metallic, new.alpha_mode),
        (0.1, 0.9, AlphaMode::Opaque)
    );
}

#[test]
fn maps_are_converted_and_packed() {
    let folder = Gltf::empty();
    for value in [10, 100, 200] {
        folder.write(&format!("kit/mats/{value} grey.png"), grey(value));
    }
    folder.write("kit/mats/color.bmp", picture(ImageFormat::Bmp, 4, 4));
    let imported = with_material(
        &folder,
        "Kd 0 0 0\nmap_Kd -s 2 4 color.bmp\nmap_d 100 grey.png\nmap_Pr 200 grey.png\n\
         map_Pm 10 grey.png\nmap_Bump -bm 0.5 color.bmp\nmap_Ks 10 grey.png",
    );
    let material = imported.material();
    assert_eq!(
        first_pixel(&imported, &material.base_color_texture),
        [0, 0, 7, 100]
    );
    assert_eq!(
        first_pixel(&imported, &material.metallic_roughness_texture),
        [255, 200, 10, 255]
    );
    assert_eq!(
        (material.base_color, material.alpha_mode),
        ([1.0; 4], AlphaMode::Blend)
    );
    assert_eq!(material.base_color_texture.unwrap().scale, [2.0, 4.0]);
    imported.assert_warns("the map \"map_ks\" is left out");
    imported.assert_warns("its bump map is left out");

    folder.write("kit/mats/normal.tga", picture(ImageFormat::Tga, 64, 2));
    let imported = with_material(
        &folder,
        "bump -bm 0.5 normal.tga\nmap_Ns 200 grey.png\nmap_Kd gone.tga",
    );
    let material = imported.material();
    assert_eq!(
        (
            imported.texture(&material.normal_texture).0.width,
            material.normal_scale
        ),
        (64, 0.5)
    );
    assert_eq!(
        first_pixel(&imported, &material.metallic_roughness_texture)[1],
        55
    );
    imported.assert_warns("gone.tga\": it cannot be read");
}

#[test]
fn a_library_that_is_missing_or_not_allowed_leaves_materials_plain() {
    let folder = Gltf::empty();
    folder.write("far.mtl", "newmtl a\nKd 1 0 0");
    folder.write("art/kit/notes.txt", "newmtl a\nKd 1 0 0");
    let read = |library| {
        let text = format!("mtllib {library}\n{POINTS}usemtl a\nf 1 2 3\n");
        folder.read("art/kit/wall.obj", text).unwrap()
    };
    for (library, cause) in [
        ("gone.mtl", "cannot be read"),
        ("../../far.mtl", "outside"),
        ("notes.txt", "private file"),
    ] {
        let imported = read(library);
        imported.assert_warns(cause);
        assert_eq!(imported.material().base_color, [0.8, 0.8, 0.8, 1.0]);
    }
    folder.write("art/kit/WALL.MTL", "newmtl a\nKd 0 1 0");
    assert_eq!(
        read("old name.mtl").material().base_color,
        [0.0, 1.0, 0.0, 1.0]
    );
}

#[test]
fn a_file_that_is_no_whole_model_is_refused_with_the_cause() {
    let folder = Gltf::empty();
    let with_points = |end: &str| format!("{POINTS}{end}");
    let fan = |corners| with_points(&format!("f{}\n", " 1".repeat(corners)));
    for (name, text, cause) in [
        ("a.obj", "", "it is empty"),
        ("a.obj", "# nothing\n", "no vertices and no faces"),
        ("a.obj", POINTS, "no faces"),
        (
            "a.obj",
            &with_points("f 1 2 3\nf 1 2"),
            "cut off within line 6",
        ),
        ("a.obj", &with_points("f 1/1 2/1 3/"), "cut off"),
        ("a.obj", &with_points("f 1 2 3\nv 1 2"), "cut off"),
        (
            "a.obj",
            &with_points("f 1 2 9\n"),
            "a vertex that does not exist",
        ),
        ("a.obj", &fan(32_769), "the limit is 32768"),
        (
            "a.obj",
            &fan(32_768).repeat(9),
            "the limit for triangulation",
        ),
        (
            "a.obj",
            &with_points("f 7 8 9\n"),
            "line 5: a face names a vertex",
        ),
        (
            "a.obj",
            &with_points("v 1 1.#QNAN 0\nf 1 2 5\n"),
            "line 5: a vertex",
        ),
        (
            "a.obj",
            "d\u{86}\x03\0\0\0\0\0.text",
            "a compiler's object file",
        ),
        (
            "a.obj",
            "version https://git-lfs.github.com/spec/v1\n",
            "Git LFS",
        ),
        ("a.fbx", "\x01\0\x02binary", "neither binary nor ASCII FBX"),
        ("a.mtl", "newmtl a", "import the .obj file"),
        ("a.blend", "BLENDER-v500", ".blend files are not read"),
    ] {
        assert_refused(folder.read(name, text), cause);
    }
}

#[test]
fn a_backslash_continues_a_statement_but_no_comment_or_path() {
    let folder = Gltf::empty();
    folder.write("paint.mtl", "# C:\\art\\\nnewmtl a\nKd 1 \\\n0 0.5\n");
    for end in ["\n", "\r\n"] {
        let text = format!(
            "# To C:\\models\\\nmtllib paint.mtl\n# --- \\\n{POINTS}g C:\\parts\\\n\
             usemtl a # red \\\nf 1\\\n2 \\ \n3\nl 1 2\n"
        );
        let imported = folder.read("model.obj", text.replace('\n', end)).unwrap();
        imported.assert_bounds([0.0; 3], [100.0, 200.0, 0.0]);
        imported.assert_warns("line 13: points and lines");
        assert_eq!(imported.material().base_color, [1.0, 0.0, 0.5, 1.0]);
    }
}

#[test]
fn harmless_faults_do_not_cost_the_model() {
    for (body, warning) in [
        ("vt 0.5\nf 1/1 2/1 3/1\n", None),
        ("mtllib\nusemtl\nf -4 -3 -2\n", None),
        ("v 0,0 200,0 0,0\nf 1 2 5\n", None),
        ("f 1/1 2/1 3/1\n", Some("line 5: a face names texture")),
        ("f 1//1 2//1 3//1\n", Some("line 5: a face names texture")),
        (
            "vt 0 0\nf 1/2 2/3 3/4\n",
            Some("line 6: a face names texture"),
        ),
        ("vt 0 0\nf 1/1 2/1 3/9\n", Some("no texture coordinates")),
        ("vn 0 0 1\nf 1//1 2//1 3//9\n", None),
        (
            "vt 1.#QNAN0 0\nf 1/1 2/1 3/1\n",
            Some("line 5: what is not"),
        ),
        (
            "vn 1.#QNAN 0 0\nf 1//1 2//1 3//1\n",
            Some("line 5: what is not"),
        ),
        ("f 1 2 3\nv 1 1 1", Some("line 6: no face follows")),
    ] {
        let imported = import(&format!("{POINTS}{body}"));
        imported.assert_bounds([0.0; 3], [100.0, 200.0, 0.0]);
        assert_near(imported.primitive().normals[2], [0.0, 0.0, 1.0]);
        warning.inspect(|cause| imported.assert_warns(cause));
    }
    let imported = import(&format!("{POINTS}vt 0.5\nf 1/1 2/1 3/1\n"));
    assert_near(imported.primitive().uv0[0], [0.5, 1.0]);
}

#[test]
fn rarer_statements_of_a_material_are_used_or_warned_of() {
    let folder = Gltf::empty();
    for (statements, color) in [
        ("Tf 0.2 0.2 0.2", [0.8, 0.8, 0.8, 0.2]),
        ("Tf 1 1 1", [0.8, 0.8, 0.8, 1.0]),
        ("Tf 0 0 0", [0.8, 0.8, 0.8, 1.0]),
        ("Tf 0.2 0.2 0.2\nd 0.7", [0.8, 0.8, 0.8, 0.7]),
        ("d -halo 0.5", [0.8, 0.8, 0.8, 0.5]),
        ("Kd xyz 0.4124 0.2126 0.0193", [1.0, 0.0, 0.0, 1.0]),
    ] {
        let found = with_material(&folder, statements).material().base_color;
        assert_near(found.map(|it| (it * 100.0).round() / 100.0), color);
    }
    folder.write("kit/mats/a.png", grey(10));
    folder.write("kit/mats/b.png", grey(200));
    let ambient = with_material(&folder, "map_Ka a.png");
    assert_eq!(
        first_pixel(&ambient, &ambient.material().base_color_texture)[0],
        10
    );
    for (statements, cause) in [
        ("Tf 1 0 0", "transmission filter"),
        ("d -halo 0.5", "halo"),
        ("Kd spectral oak.rfl", "\"kd\" is ignored"),
        ("map_Ka a.png\nmap_Kd b.png", "\"map_ka\" is left out"),
        ("map_Kd -mm 0.5 2 a.png", "-mm is ignored"),
        (
            "map_Kd -s 8 8 a.png\nmap_d b.png",
            "opacity map is placed as",
        ),
        (
            "map_Pr a.png\nmap_Pm -o 0.5 b.png",
            "metallic map is placed as",
        ),
    ] {
        with_material(&folder, statements).assert_warns(cause);
    }
}

#[test]
fn a_missing_map_does_not_cost_the_one_that_it_is_packed_with() {
    let folder = Gltf::empty();
    folder.write("kit/mats/a.png", grey(100));
    for (maps, pixel, factors) in [
        (
            "map_Pr a.png\nmap_Pm gone.png",
            [255, 100, 255, 255],
            (1.0, 0.25),
        ),
        (
            "map_Pr gone.png\nmap_Pm a.png",
            [255, 255, 100, 255],
            (0.5, 1.0),
        ),
    ] {
        let imported = with_material(&folder, &format!("Pr 0.5\nPm 0.25\n{maps}"));
        let material = imported.material();
        assert_eq!(
            first_pixel(&imported, &material.metallic_roughness_texture),
            pixel
        );
        assert_eq!((material.roughness, material.metallic), factors);
        imported.assert_warns("gone.png");
    }
    let imported = with_material(&folder, "map_Kd gone.png\nmap_d a.png");
    assert_eq!(
        first_pixel(&imported, &imported.material().base_color_texture),
        [255, 255, 255, 100]
    );
    imported.assert_warns("gone.png");
}
