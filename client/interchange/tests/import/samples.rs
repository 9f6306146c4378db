//! An FBX and an OBJ file that use most of what is read, for tests and the fuzzer to damage.

use super::fbx_text::{array, ascii, layer, links, object, properties};

pub const OBJ: &str = "# File units = centimeters\nmtllib sample.mtl\no Wall #1\n\
    v 0 0 0 1 0 0\nv 100 0 0 0 1 0\nv 100 200 0 0 0 1\nv 0 200 0 1 1 1\nv 50 100 0\n\
    vt 0 0\nvt 1 0\nvt 1 1\nvn 0 0 1\nusemtl Red brick\ns 1\nf 1/1/1 2/2/1 3/3/1\n\
    o Gable\ng left\nusemtl Glass\ns 2\nf -5 -4 \\\n -1 -3 -2\nl 1 2\n";

pub const MTL: &str = "newmtl Red brick\nKd 1 0 0\nNs 250\nmap_Kd -s 2 2 -clamp on image.tga\n\
    map_d image.tga\nmap_Bump -bm 0.5 image.tga\nnewmtl Glass\nd 0.5\nKe 2\nmap_Pm image.tga\n";

/// A square of side 100 in the XY plane, which faces Z. `layers` are its attributes.
pub fn square(id: u32, layers: &str) -> String {
    let points = array("Vertices", "0,0,0,100,0,0,100,100,0,0,100,0");
    let faces = array("PolygonVertexIndex", "0,1,2,-4");
    object(id, "Geometry::|Mesh", &[&points, &faces, layers].concat())
}

/// A textured square that a bone has moved up by 1 m, and whose blend shape has pulled one corner
/// out by half of 1 m; a light; and a camera.
pub fn fbx() -> String {
    let identity = "1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1";
    let layers = [
        layer("UV", "ByPolygonVertex", &array("UV", "0,0,1,0,1,1,0,1")),
        layer("Color", "AllSame", &array("Colors", "1,0.5,0,1")),
        layer("Material", "AllSame", &array("Materials", "0")),
    ];
    let weights = [
        ("Indexes", "0,1,2,3"),
        ("Weights", "1,1,1,1"),
        ("Transform", identity),
        ("TransformLink", identity),
    ];
    let objects = [
        square(1, &layers.concat()),
        object(
            2,
            "Model::Flag|Mesh",
            &properties("Health|int*|7\nTeam|KString*|\"red\""),
        ),
        object(
            3,
            "Material::Cloth",
            &properties("EmissiveColor|Color|1,0.5,0\nOpacity|double|0.5"),
        ),
        object(
            4,
            "Texture::",
            &(properties("WrapModeU|enum|1\nScaling|Vector|2,3,1")
                + "RelativeFilename: \"image.tga\"\n"),
        ),
        object(
            5,
            "Model::Bone|LimbNode",
            &properties("Lcl Translation|Vector|0,100,0"),
        ),
        object(6, "Deformer::|Skin", ""),
        object(
            7,
            "Deformer::|Cluster",
            &weights.map(|(name, it)| array(name, it)).concat(),
        ),
        object(8, "Deformer::|BlendShape", ""),
        object(
            9,
            "Deformer::Pull|BlendShapeChannel",
            &("DeformPercent: 50\n".to_owned() + &array("FullWeights", "100")),
        ),
        object(
            10,
            "Geometry::Pull|Shape",
            &(array("Indexes", "0") + &array("Vertices", "0,0,100")),
        ),
        object(11, "Model::Lamp|Light", ""),
        object(
            12,
            "NodeAttribute::|Light",
            &properties("LightType|enum|2\nInnerAngle|Number|30\nOuterAngle|Number|90"),
        ),
        object(13, "Model::View|Camera", ""),
        object(
            14,
            "NodeAttribute::|Camera",
            &properties("ApertureMode|enum|2\nFieldOfView|Number|90\nNearPlane|Number|10"),
        ),
        object(15, "AnimationCurve::", ""),
    ];
    let pairs = [
        (2, 0),
        (1, 2),
        (3, 2),
        (5, 0),
        (6, 1),
        (7, 6),
        (5, 7),
        (8, 1),
        (9, 8),
        (10, 9),
        (11, 0),
        (12, 11),
        (13, 0),
        (14, 13),
    ];
    ascii(
        "",
        &objects.concat(),
        &(links(&pairs) + "C: \"OP\", 4, 3, \"DiffuseColor\"\n"),
    )
}
