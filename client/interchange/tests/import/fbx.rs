//! FBX, binary and ASCII.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glam::{DQuat, DVec3, Vec3};
use image::ImageFormat;
use jarvig_protocol::components::{AlphaMode, Camera, Extras, MeshRenderer, SpotLight, Transform};
use jarvig_protocol::{AssetKind, Wrap};

use crate::fbx_text::{array, ascii, binary, layer, links, object, properties};
use crate::fixture::{Gltf, Imported, assert_near, assert_refused, picture};
use crate::samples::{self, square};

const Z_UP: &str = "UpAxis|int|2\nFrontAxis|int|1\nFrontAxisSign|int|-1";

/// Imports both forms, which must agree.
#[track_caller]
fn import(text: &str) -> Imported {
    let folder = Gltf::empty();
    folder.write("image.tga", picture(ImageFormat::Tga, 4, 2));
    let from_text = folder.read("model.fbx", text).expect("an import");
    let from_binary = folder
        .read("model.fbx", binary(text, None))
        .expect("an import");
    assert_eq!(from_text.names(), from_binary.names());
    assert_eq!(from_text.model.blobs, from_binary.model.blobs);
    from_binary
}

/// The square, on a node with these properties.
#[track_caller]
fn import_square(settings: &str, node: &str) -> Imported {
    let objects = square(1, "") + &object(2, "Model::Wall|Mesh", &properties(node));
    import(&ascii(settings, &objects, &links(&[(2, 0), (1, 2)])))
}

fn pose(imported: &Imported, entity: usize) -> Transform {
    imported.entities()[entity].get()
}

#[test]
fn units_axes_and_the_turns_and_scales_of_exporters_go_into_the_mesh() {
    let turned = "PreRotation|Vector|-90,0,0\nRotationActive|bool|1";
    let scaled = "Lcl Rotation|Vector|-90.000009,0,0\nLcl Scaling|Vector|100,100,100";
    let mirrored = "FrontAxis|int|2\nFrontAxisSign|int|-1";
    for (settings, node, least, greatest, normal) in [
        ("", "", [0.0; 3], [1.0, 1.0, 0.0], [0.0, 0.0, 1.0]),
        (
            "UnitScaleFactor|double|2.54",
            "",
            [0.0; 3],
            [2.54, 2.54, 0.0],
            [0.0, 0.0, 1.0],
        ),
        (Z_UP, "", [0.0, 0.0, -1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]),
        (
            "OriginalUpAxis|int|2",
            turned,
            [0.0, 0.0, -1.0],
            [1.0, 0.0, 0.0],
            [0.0, 1.0, 0.0],
        ),
        (
            "",
            scaled,
            [0.0, 0.0, -100.0],
            [100.0, 0.0, 0.0],
            [0.0, 1.0, 0.0],
        ),
        (mirrored, "", [0.0; 3], [1.0, 1.0, 0.0], [0.0, 0.0, -1.0]),
    ] {
        let imported = import_square(settings, node);
        imported.assert_bounds(least, greatest);
        assert_eq!(
            pose(&imported, 1),
            Transform::default(),
            "{settings} {node}"
        );
        let primitive = imported.primitive();
        assert_eq!(primitive.positions.len(), 4);
        assert_near(primitive.normals[0], normal);
        let [a, b, c] =
            [0, 1, 2].map(|i| Vec3::from(primitive.positions[primitive.indices[i] as usize]));
        assert_near((b - a).cross(c - a).normalize().to_array(), normal);
    }
}

#[test]
fn an_artists_pose_stays_on_the_node() {
    let node =
        "Lcl Translation|Vector|100,200,300\nLcl Rotation|Vector|0,0,90\nLcl Scaling|Vector|2,3,4";
    let pose = pose(&import_square(Z_UP, node), 1);
    assert_near(pose.position, [1.0, 3.0, -2.0]);
    assert_near(pose.scale, [2.0, 4.0, 3.0]);
    assert_near(
        (DQuat::from_array(pose.rotation) * DVec3::X).to_array(),
        [0.0, 0.0, -1.0],
    );
}

#[test]
fn a_node_stands_at_its_pivot_and_its_mesh_takes_the_geometric_transform() {
    let hinge =
        "RotationPivot|Vector|100,0,0\nScalingPivot|Vector|100,0,0\nLcl Rotation|Vector|0,180,0";
    let door = import_square("", hinge);
    assert_near(pose(&door, 1).position, [1.0, 0.0, 0.0]);
    door.assert_bounds([1.0, 0.0, 0.0], [2.0, 1.0, 0.0]);

    let offset = import_square(
        "",
        "GeometricTranslation|Vector|0,0,50\nGeometricScaling|Vector|-2,1,1",
    );
    assert_eq!(pose(&offset, 1), Transform::default());
    offset.assert_bounds([-2.0, 0.0, 0.5], [0.0, 1.0, 0.5]);
}

#[test]
fn a_child_may_ignore_its_parents_scale_and_is_hidden_with_it() {
    let objects = [
        square(1, ""),
        object(
            2,
            "Model::Child|Mesh",
            &properties("InheritType|enum|2\nLcl Translation|Vector|100,0,0"),
        ),
        object(
            3,
            "Model::Parent|Null",
            &properties("Lcl Scaling|Vector|3,3,3\nVisibility|Visibility|0"),
        ),
    ];
    let imported = import(&ascii(
        "",
        &objects.concat(),
        &links(&[(3, 0), (2, 3), (1, 2)]),
    ));
    assert_eq!(imported.names(), ["model", "Parent", "Child"]);
    imported.assert_bounds([3.0, 0.0, 0.0], [4.0, 1.0, 0.0]);
    assert!(!imported.entities()[2].get::<MeshRenderer>().visible);
}

#[test]
fn instances_share_a_mesh_unless_their_materials_differ() {
    let slots = layer("Material", "AllSame", &array("Materials", "0"));
    let nodes = [2, 3, 4].map(|id| object(id, &format!("Model::Wall {id}|Mesh"), ""));
    let materials = object(5, "Material::Brick", "") + &object(6, "Material::Stone", "");
    let pairs = [
        (2, 0),
        (3, 0),
        (4, 0),
        (1, 2),
        (1, 3),
        (1, 4),
        (5, 2),
        (5, 3),
        (6, 4),
    ];
    let imported = import(&ascii(
        "",
        &(square(1, &slots) + &nodes.concat() + &materials),
        &links(&pairs),
    ));
    let meshes = [1, 2, 3].map(|i| imported.entities()[i].get::<MeshRenderer>().mesh);
    assert!(meshes[0] == meshes[1] && meshes[1] != meshes[2]);
    assert_eq!(
        (
            imported.count(AssetKind::Material),
            imported.model.blobs.len()
        ),
        (2, 1)
    );
}

#[test]
fn skins_shapes_surfaces_lights_cameras_and_properties_import() {
    let imported = import(&samples::fbx());
    assert_eq!(imported.names(), ["model", "Flag", "Bone", "Lamp", "View"]);
    imported.assert_bounds([0.0, 1.0, 0.0], [1.0, 2.0, 0.5]);
    for cause in ["animations", "skins", "blend shapes"] {
        imported.assert_warns(cause);
    }
    let primitive = imported.primitive();
    assert_near(primitive.uv0[0], [0.0, 1.0]);
    assert_near(primitive.colors[0], [1.0, 0.21404, 0.0, 1.0]);

    let material = imported.material();
    assert_eq!(
        (material.alpha_mode, material.metallic),
        (AlphaMode::Blend, 0.0)
    );
    assert_near(material.base_color, [1.0, 1.0, 1.0, 0.5]);
    assert_near(material.emissive, [1.0, 0.5, 0.0]);
    let (texture, sampler) = imported.texture(&material.base_color_texture);
    assert_eq!(
        (texture.width, sampler.wrap_u, sampler.wrap_v),
        (4, Wrap::Clamp, Wrap::Repeat)
    );
    let binding = material.base_color_texture.unwrap();
    assert_eq!((binding.scale, binding.offset), ([2.0, 3.0], [0.0, -2.0]));

    let entities = imported.entities();
    assert_eq!(
        entities[1].get::<Extras>().json,
        r#"{"Health":7,"Team":"red"}"#
    );
    let forward = |i| (DQuat::from_array(pose(&imported, i).rotation) * DVec3::NEG_Z).to_array();
    assert_near(forward(3), [0.0, -1.0, 0.0]);
    assert_near(forward(4), [1.0, 0.0, 0.0]);
    assert_near(
        [entities[3].get::<SpotLight>().outer_cone.to_degrees()],
        [45.0],
    );
    let camera = entities[4].get::<Camera>();
    assert_near([camera.yfov.to_degrees(), camera.znear], [90.0, 0.1]);
}

#[test]
fn a_texture_is_embedded_or_found_near_the_model() {
    let (folder, png) = (Gltf::empty(), picture(ImageFormat::Png, 3, 3));
    let model = |video: &str| {
        let path = "RelativeFilename: \"D:\\art\\brick.png\"\n";
        let objects = object(1, "Material::Brick", "")
            + &object(2, "Texture::", path)
            + &object(3, "Video::|Clip", &(path.to_owned() + video));
        ascii(
            "",
            &objects,
            &(links(&[(3, 2)]) + "C: \"OP\", 2, 1, \"DiffuseColor\"\n"),
        )
    };
    let read = |video: &str| folder.read("kit/wall.fbx", model(video)).unwrap();
    let bytes = |it: &Imported| {
        it.texture(&it.material().base_color_texture)
            .0
            .bytes
            .to_vec()
    };
    read("").assert_warns("a placeholder stands in");
    assert_eq!(
        bytes(&read(&format!(
            "Content: ,\n\"{}\"\n",
            STANDARD.encode(&png)
        ))),
        png
    );
    folder.write("kit/wall.fbm/Brick.PNG", &png);
    assert_eq!(bytes(&read("")), png);
    read("").assert_warns("\"wall.fbm/Brick.PNG\" is used");
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    let (folder, text) = (Gltf::empty(), samples::fbx());
    let bytes = binary(&text, None);
    for length in (1..bytes.len()).step_by(7) {
        assert_refused(folder.read("cut.fbx", &bytes[..length]), "cut off");
    }
    let objects = text.find("Objects").unwrap();
    for length in 1..text.len() - 1 {
        let cause = if length > objects + 10 { "cut off" } else { "" };
        assert_refused(folder.read("cut.fbx", &text[..length]), cause);
    }
}

#[test]
fn an_array_that_would_unpack_to_gigabytes_is_refused() {
    let text = ascii("", &square(1, ""), "");
    let mut bytes = binary(&text, Some(<[u8]>::to_vec));
    let at = bytes.windows(9).position(|it| it == b"Verticesd").unwrap() + 9;
    bytes[at..at + 4].copy_from_slice(&300_000_000_u32.to_le_bytes());
    assert_refused(
        Gltf::empty().read("bomb.fbx", bytes),
        "past the limit of 128 MiB",
    );
}

/// What imports must also be valid, which `read` checks.
#[test]
fn damaged_fbx_obj_and_mtl_files_import_or_are_refused() {
    let (folder, text) = (Gltf::empty(), samples::fbx());
    let mut seed = 1_u64;
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        (seed >> 33) as usize % bound
    };
    let (tga, mut outcomes) = (picture(ImageFormat::Tga, 4, 2), [0; 2]);
    for (name, model, whole) in [
        ("a.fbx", "a.fbx", text.as_bytes()),
        ("a.fbx", "a.fbx", &binary(&text, None)),
        ("a.obj", "a.obj", samples::OBJ.as_bytes()),
        ("sample.mtl", "a.obj", samples::MTL.as_bytes()),
        ("image.tga", "a.obj", &tga),
    ] {
        for _ in 0..150 {
            let mut bytes = whole.to_vec();
            for _ in 0..=below(3) {
                bytes[below(whole.len())] = b"0019-e.,/ \n\0\xff"[below(13)];
            }
            bytes.truncate(1 + below(8 * whole.len()));
            folder.write(name, &bytes);
            let model_bytes = if name == model {
                &bytes
            } else {
                samples::OBJ.as_bytes()
            };
            outcomes[usize::from(folder.read(model, model_bytes).is_ok())] += 1;
        }
        folder.write(name, whole);
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

#[test]
fn embedded_images_of_one_name_and_length_stay_apart() {
    let path = "RelativeFilename: \"skin.bmp\"\n";
    let mut objects = object(1, "Material::Skin", "");
    for (id, (width, height)) in [(2, (4, 8)), (4, (8, 4))] {
        let content = STANDARD.encode(picture(ImageFormat::Bmp, width, height));
        objects += &object(id, "Texture::", path);
        objects += &object(
            id + 1,
            "Video::|Clip",
            &format!("{path}Content: ,\n\"{content}\"\n"),
        );
    }
    let slots = "C: \"OP\", 2, 1, \"DiffuseColor\"\nC: \"OP\", 4, 1, \"EmissiveColor\"\n";
    let text = ascii("", &objects, &(links(&[(3, 2), (5, 4)]) + slots));
    let imported = Gltf::empty().read("model.fbx", text).unwrap();
    let material = imported.material();
    let slots = [material.base_color_texture, material.emissive_texture];
    assert_eq!(slots.map(|slot| imported.texture(&slot).0.width), [4, 8]);
}

#[track_caller]
fn import_layers(layers: &str) -> Imported {
    let objects = square(1, layers) + &object(2, "Model::Wall|Mesh", "");
    import(&ascii("", &objects, &links(&[(2, 0), (1, 2)])))
}

#[test]
fn vertex_colours_that_are_all_black_are_left_out() {
    let colored =
        |mapping, colors| import_layers(&layer("Color", mapping, &array("Colors", colors)));
    for colors in ["0,0,0,0", "0,0,0,1"] {
        let imported = colored("AllSame", colors);
        assert!(imported.primitive().colors.is_empty());
        imported.assert_warns("all black");
    }
    let painted = colored("ByPolygonVertex", "0,0,0,1,0,0,0,1,0,0,0,1,0,0,1,1");
    assert_eq!(painted.primitive().colors.len(), 4);
}

#[test]
fn eight_sets_of_texture_coordinates_are_kept() {
    let set = layer("UV", "ByPolygonVertex", &array("UV", "0,0,1,0,1,1,0,1"));
    for count in [8, 9] {
        let sets = (0..count).map(|at| set.replace("UV: 0", &format!("UV: {at}")));
        let imported = import_layers(&sets.collect::<String>());
        assert_eq!(imported.primitive().attributes.len(), 6);
        let warnings = imported.model.warnings.concat();
        assert_eq!(
            warnings.contains("sets of texture"),
            count > 8,
            "{warnings}"
        );
    }
}

#[test]
fn a_mesh_from_blender_stands_upright_however_the_others_are_turned() {
    let node = |id, turn| {
        let pose = format!("Lcl Rotation|Vector|{turn},0,0\nLcl Scaling|Vector|100,100,100");
        object(id, &format!("Model::Piece {id}|Mesh"), &properties(&pose))
    };
    let objects = [square(1, ""), node(2, -90), node(3, 0), node(4, 0)].concat();
    let text = ascii(
        "UnitScaleFactor|double|1",
        &objects,
        &links(&[(2, 0), (3, 0), (4, 0), (1, 2)]),
    );
    let creator = "FBXVersion: 7400\nCreator: \"Blender (stable FBX IO) - 5.0.1 - 5.14.0\"\n";
    let imported = import(&text.replace("FBXVersion: 7400\n", creator));
    assert_eq!(pose(&imported, 1), Transform::default());
    imported.assert_bounds([0.0, 0.0, -100.0], [100.0, 0.0, 0.0]);
}
