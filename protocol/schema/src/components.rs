//! The one declaration of every component and of the material. From it come the structs below,
//! the [`TypeRegistry`], and through that the validation, the inspector and the JSON.
//!
//! Stored worlds leave out fields that have their default, so an id or a default never changes.

mod form;

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use glam::{DAffine3, DQuat};
use serde::{Deserialize, Serialize};

pub use self::form::BlockForm;
use crate::FieldKind::{self, Asset, Assets, Bool, ColorAlpha, Rotation, Scale, Texture};
use crate::solid::{FaceStyle, Polyhedron};
use crate::terrain::{Heightfield, Heights, PLANES};
use crate::value::FieldValue;
pub use crate::value::List;
use crate::{
    AssetKind, AssetUuid, Class, ComponentData, FieldId, FieldInfo, Fields, Marker, PropertyValue,
    TextureBinding, TypeId, TypeInfo, TypeRegistry, builtin, limits,
};

/// A struct whose fields the registry describes.
pub trait Described: Default + PartialEq {
    /// Its id in the registry.
    const TYPE: TypeId;

    /// Its entry in the registry.
    fn info() -> &'static TypeInfo {
        (registry().get(Self::TYPE)).expect("one declaration makes the struct and its entry")
    }

    /// The value of a field, if the type has it.
    fn get(&self, field: FieldId) -> Option<PropertyValue>;

    /// Sets a field without checking its range. `None` if there is no such field or the value
    /// has another type.
    fn set(&mut self, field: FieldId, value: &PropertyValue) -> Option<()>;

    /// The fields that differ from their defaults.
    fn to_fields(&self) -> Fields;

    /// The default with `fields` set. `None` if one does not fit.
    fn from_fields(fields: &[(FieldId, PropertyValue)]) -> Option<Self> {
        let mut value = Self::default();
        for (field, given) in fields {
            value.set(*field, given)?;
        }
        Some(value)
    }

    /// The default with those of `fields` set that this version understands.
    fn from_known_fields(fields: &[(FieldId, PropertyValue)]) -> Self {
        let mut value = Self::default();
        for (field, given) in fields {
            value.set(*field, given);
        }
        value
    }

    /// The form that commands carry.
    fn to_data(&self) -> ComponentData {
        ComponentData {
            type_id: Self::TYPE,
            fields: self.to_fields(),
        }
    }
}

macro_rules! describe {
    ($(
        $(#[doc = $doc:literal])*
        $name:ident = $id:literal, $class:expr => {$(
            #[doc = $about:literal]
            $constant:ident = $field_id:literal, $field:ident: $rust:ty = $default:expr,
                $kind:expr $(, $unit:literal)?;
        )*}
    )*) => {
        $(
            $(#[doc = $doc])*
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
            pub struct $name {$(
                #[doc = $about]
                pub $field: $rust,
            )*}

            impl $name {$(
                #[doc = concat!("The id of `", stringify!($field), "`.")]
                pub const $constant: FieldId = FieldId($field_id);
            )*}

            impl Default for $name {
                fn default() -> Self {
                    Self { $($field: $default,)* }
                }
            }

            #[allow(unused, unreachable_code, reason = "a type may have no fields")]
            impl Described for $name {
                const TYPE: TypeId = TypeId($id);

                fn get(&self, field: FieldId) -> Option<PropertyValue> {
                    match field {
                        $(Self::$constant => Some(self.$field.to_value()),)*
                        _ => None,
                    }
                }

                fn set(&mut self, field: FieldId, value: &PropertyValue) -> Option<()> {
                    match field {
                        $(Self::$constant => self.$field = FieldValue::from_value(value)?,)*
                        _ => return None,
                    }
                    Some(())
                }

                fn to_fields(&self) -> Fields {
                    let default = Self::default();
                    let count = 0 $(+ usize::from(self.$field != default.$field))*;
                    let mut fields = Fields::with_capacity(count);
                    $(if self.$field != default.$field {
                        fields.push((Self::$constant, self.$field.to_value()));
                    })*
                    fields
                }
            }
        )*

        fn described_types() -> Vec<TypeInfo> {
            vec![$(TypeInfo {
                id: $name::TYPE,
                name: stringify!($name).into(),
                is_component: $name::TYPE != Material::TYPE,
                class: $class,
                fields: vec![$(FieldInfo {
                    id: $name::$constant,
                    name: stringify!($field).into(),
                    kind: $kind,
                    unit: concat!("" $(, $unit)?).into(),
                    default: $name::default().$field.to_value(),
                    description: $about.trim().into(),
                    required: false,
                    renamed_options: Vec::new(),
                }),*],
                description: concat!($($doc),*).trim().into(),
                marker: Marker::default(),
            }),*]
        }
    };
}

const POSITION: FieldKind = FieldKind::Vector {
    min: -limits::POSITION,
    max: limits::POSITION,
};
const TINT: FieldKind = FieldKind::Color { max: 1e3 };
const REFLECTANCE: FieldKind = FieldKind::Color { max: 1.0 };
const BRIGHTNESS: FieldKind = float(0.0, 1e9);
const REACH: FieldKind = float(0.0, limits::POSITION);
const HALF_ANGLE: FieldKind = float(0.0, FRAC_PI_2);
const FRACTION: FieldKind = float(0.0, 1.0);

const fn float(min: f64, max: f64) -> FieldKind {
    FieldKind::Float { min, max }
}

static DEFAULT_SOLID: LazyLock<Polyhedron> = LazyLock::new(|| Polyhedron::cuboid([2.0; 3]));

/// A texture slot of a material.
pub type TextureSlot = Option<Box<TextureBinding>>;

describe! {
    /// Where an entity stands in its parent's frame.
    Transform = 1, None => {
        /// Offset from the parent.
        POSITION = 0, position: [f64; 3] = [0.0; 3], POSITION, "m";
        /// Turn from the parent's axes.
        ROTATION = 1, rotation: [f64; 4] = [0.0, 0.0, 0.0, 1.0], Rotation;
        /// Size along each local axis; a negative factor mirrors.
        SCALE = 2, scale: [f64; 3] = [1.0; 3], Scale;
    }

    /// Draws a mesh.
    MeshRenderer = 2, Some(Class::Mesh) => {
        /// The mesh to draw.
        MESH = 0, mesh: AssetUuid = builtin::CUBE, Asset(AssetKind::Mesh);
        /// A material for each part of the mesh; where there is none, the mesh's own.
        MATERIALS = 1, materials: Vec<Option<AssetUuid>> = Vec::new(), Assets(AssetKind::Material);
        /// Whether the mesh is drawn.
        VISIBLE = 2, visible: bool = true, Bool;
        /// Whether the mesh blocks light.
        CAST_SHADOWS = 3, cast_shadows: bool = true, Bool;
    }

    /// Light from infinitely far away, shining along −Z.
    DirectionalLight = 3, Some(Class::Light) => {
        /// Linear colour, multiplied by the intensity.
        COLOR = 0, color: [f64; 3] = [1.0; 3], TINT;
        /// Illuminance on a surface that faces the light.
        INTENSITY = 1, intensity: f64 = 1.0, BRIGHTNESS, "lux";
        /// Whether the light shines.
        ENABLED = 2, enabled: bool = true, Bool;
        /// Whether meshes block this light.
        CAST_SHADOWS = 3, cast_shadows: bool = true, Bool;
    }

    /// Light from a point, in every direction.
    PointLight = 4, Some(Class::Light) => {
        /// Linear colour, multiplied by the intensity.
        COLOR = 0, color: [f64; 3] = [1.0; 3], TINT;
        /// Luminous intensity.
        INTENSITY = 1, intensity: f64 = 1.0, BRIGHTNESS, "cd";
        /// Whether the light shines.
        ENABLED = 2, enabled: bool = true, Bool;
        /// Whether meshes block this light.
        CAST_SHADOWS = 3, cast_shadows: bool = true, Bool;
        /// Where the light has faded to nothing; 0 is unlimited.
        RANGE = 4, range: f64 = 8.0, REACH, "m";
    }

    /// Light from a point, in a cone along −Z.
    SpotLight = 5, Some(Class::Light) => {
        /// Linear colour, multiplied by the intensity.
        COLOR = 0, color: [f64; 3] = [1.0; 3], TINT;
        /// Luminous intensity inside the inner cone.
        INTENSITY = 1, intensity: f64 = 1.0, BRIGHTNESS, "cd";
        /// Whether the light shines.
        ENABLED = 2, enabled: bool = true, Bool;
        /// Whether meshes block this light.
        CAST_SHADOWS = 3, cast_shadows: bool = true, Bool;
        /// Where the light has faded to nothing; 0 is unlimited.
        RANGE = 4, range: f64 = 8.0, REACH, "m";
        /// Half-angle at which the light starts to fade; at most the outer cone.
        INNER_CONE = 5, inner_cone: f64 = 0.2, HALF_ANGLE, "rad";
        /// Half-angle at which the light has faded to nothing.
        OUTER_CONE = 6, outer_cone: f64 = 0.6, HALF_ANGLE, "rad";
    }

    /// A picture of the surroundings that nearby surfaces reflect.
    SphereReflectionProbe = 6, Some(Class::Probe) => {
        /// How far the probe reaches.
        RADIUS = 0, radius: f64 = 8.0, float(1e-3, limits::POSITION), "m";
        /// Where probes overlap, the highest wins.
        PRIORITY = 1, priority: i64 = 0,
            FieldKind::Int { min: i32::MIN as i64, max: i32::MAX as i64 };
        /// Multiplies what the probe shows.
        INTENSITY = 2, intensity: f64 = 1.0, BRIGHTNESS;
        /// Whether surfaces use the probe.
        ENABLED = 3, enabled: bool = true, Bool;
        /// The side of each cube face, from the next capture on.
        RESOLUTION = 4, resolution: i64 = 128, FieldKind::IntChoice(vec![32, 64, 128, 256]), "px";
    }

    /// The sky, and the light that comes from it. World Settings alone has one.
    Environment = 7, Some(Class::World) => {
        /// Linear colour straight up.
        UPPER_COLOR = 0, upper_color: [f64; 3] = [0.55, 0.68, 0.86], TINT;
        /// Linear colour straight down.
        LOWER_COLOR = 1, lower_color: [f64; 3] = [0.22, 0.16, 0.11], TINT;
        /// Multiplies both colours.
        INTENSITY = 2, intensity: f64 = 0.2, BRIGHTNESS;
        /// Whether there is a sky; without one it is black.
        ENABLED = 3, enabled: bool = true, Bool;
    }

    /// A grey-box shape, on which textures repeat once a metre.
    Block = 8, Some(Class::Block) => {
        /// Ramps and stairs rise towards −Z, round shapes stand on Y, and arches and roofs run along Z.
        SHAPE = 0, shape: BlockShape = BlockShape::Box, BlockShape::kind();
        /// Width, height and depth, centred on the entity.
        SIZE = 1, size: [f64; 3] = [2.0; 3], FieldKind::Vector { min: 0.05, max: 1e3 }, "m";
        /// What it is made of.
        MATERIAL = 2, material: AssetUuid = builtin::GRID, Asset(AssetKind::Material);
        /// One that subtracts is not drawn, and cuts the blocks and solids that it overlaps, among its parent and that parent's descendants.
        OPERATION = 3, operation: Operation = Operation::Add, Operation::kind();
        /// Whether textures start at its own corner, or keep to the world and so go on across neighbours.
        MAPPING = 4, mapping: Mapping = Mapping::Own, Mapping::kind();
        /// The looks of its sides: +X, −X, +Y, −Y, +Z and −Z.
        FACES = 5, faces: Vec<FaceStyle> = Vec::new(), FieldKind::Faces;
    }

    /// Where a pawn's feet are when it starts to play. It faces −Z.
    Spawn = 9, Some(Class::Spawn) => {}

    /// Ground that can be sculpted and painted. It is square, and centred on the entity.
    Terrain = 10, Some(Class::Terrain) => {
        /// The length of a side; at most 2,048 times the spacing.
        SIZE = 0, size: f64 = 512.0, float(1.0, 1e5), "m";
        /// The distance between heights. Changing it stretches what has been sculpted.
        SPACING = 1, spacing: f64 = 1.0, float(0.05, 100.0), "m";
        /// What it is made of.
        MATERIAL = 2, material: AssetUuid = builtin::GRID, Asset(AssetKind::Material);
        /// What has been sculpted.
        HEIGHTS = 3, heights: Heights = Heights::default(), FieldKind::Heights;
        /// The materials that are painted on it, at most 8.
        LAYERS = 4, layers: Vec<Option<AssetUuid>> = Vec::new(), Assets(AssetKind::Material);
        /// How much of layer 1 shows, from 0 to 1,000.
        PAINT_1 = 5, paint_1: Heights = Heights::default(), FieldKind::Heights;
        /// How much of layer 2 shows, from 0 to 1,000.
        PAINT_2 = 6, paint_2: Heights = Heights::default(), FieldKind::Heights;
        /// How much of layer 3 shows, from 0 to 1,000.
        PAINT_3 = 7, paint_3: Heights = Heights::default(), FieldKind::Heights;
        /// How much of layer 4 shows, from 0 to 1,000.
        PAINT_4 = 8, paint_4: Heights = Heights::default(), FieldKind::Heights;
        /// How much of layer 5 shows, from 0 to 1,000.
        PAINT_5 = 9, paint_5: Heights = Heights::default(), FieldKind::Heights;
        /// How much of layer 6 shows, from 0 to 1,000.
        PAINT_6 = 10, paint_6: Heights = Heights::default(), FieldKind::Heights;
        /// How much of layer 7 shows, from 0 to 1,000.
        PAINT_7 = 11, paint_7: Heights = Heights::default(), FieldKind::Heights;
        /// How much of layer 8 shows, from 0 to 1,000.
        PAINT_8 = 12, paint_8: Heights = Heights::default(), FieldKind::Heights;
        /// A cell is missing where this is 500 or more.
        HOLES = 13, holes: Heights = Heights::default(), FieldKind::Heights;
    }

    /// Words for a game or a search to find the entity by.
    Tags = 11, None => {
        /// Any words, in any order.
        TAGS = 0, tags: List<String> = List::default(), FieldKind::Text.list();
    }

    /// A point of view for the game. It looks along −Z.
    Camera = 12, None => {
        /// Whether things shrink with distance.
        PROJECTION = 0, projection: Projection = Projection::Perspective, Projection::kind();
        /// A perspective camera's angle of view, from bottom to top.
        YFOV = 1, yfov: f64 = 1.0, float(1e-6, PI - 1e-6), "rad";
        /// A perspective picture's width over its height; 0 follows the screen.
        ASPECT_RATIO = 2, aspect_ratio: f64 = 0.0, float(0.0, 1e6);
        /// Half the width that an orthographic camera sees.
        XMAG = 3, xmag: f64 = 8.0, float(1e-9, limits::POSITION), "m";
        /// Half the height that an orthographic camera sees.
        YMAG = 4, ymag: f64 = 4.5, float(1e-9, limits::POSITION), "m";
        /// Nothing nearer is drawn.
        ZNEAR = 5, znear: f64 = 0.1, REACH, "m";
        /// Nothing farther is drawn; 0 is unlimited.
        ZFAR = 6, zfar: f64 = 0.0, REACH, "m";
    }

    /// What stops a pawn. Without one, what is visible is solid by its triangles.
    Collider = 13, None => {
        /// Mesh and convex go by the entity's mesh, visible or not, and the others by their size.
        SHAPE = 0, shape: ColliderShape = ColliderShape::Box, ColliderShape::kind();
        /// Width, height and depth, centred on the entity.
        SIZE = 1, size: [f64; 3] = [1.0; 3], FieldKind::Vector { min: 1e-3, max: 1e6 }, "m";
        /// Whether it only marks a volume, and stops nobody.
        TRIGGER = 2, trigger: bool = false, Bool;
    }

    /// A line through points, such as a patrol's.
    Path = 14, None => {
        /// In the entity's frame.
        POINTS = 0, points: List<[f64; 3]> = List::default(), POSITION.list(), "m";
        /// Whether it leads from the last point back to the first.
        CLOSED = 1, closed: bool = false, Bool;
        /// Whether it curves through its points, as a centripetal Catmull-Rom spline.
        SMOOTH = 2, smooth: bool = false, Bool;
    }

    /// What a model's node held in its `extras`.
    Extras = 15, None => {
        /// As JSON. An export writes it back.
        JSON = 0, json: String = String::new(), FieldKind::Text;
        /// The model's notice, on its root. An export has it as its own.
        COPYRIGHT = 1, copyright: String = String::new(), FieldKind::Text;
        /// Those of its camera, as JSON.
        CAMERA = 2, camera: String = String::new(), FieldKind::Text;
        /// Those of its light, as JSON.
        LIGHT = 3, light: String = String::new(), FieldKind::Text;
        /// Those of the model's scene, on its root, as JSON.
        SCENE = 4, scene: String = String::new(), FieldKind::Text;
        /// Those of the model's `asset`, on its root, as JSON.
        ASSET = 5, asset: String = String::new(), FieldKind::Text;
    }

    /// The layer that the entity and its descendants are in. Without one, it is in its parent's.
    Layer = 16, None => {
        /// None is the layer Default.
        LAYER = 0, layer: Option<AssetUuid> = None, FieldKind::OptionalAsset(Some(AssetKind::Layer));
    }

    /// A closed polygon mesh, on which textures repeat once a metre.
    Solid = 17, Some(Class::Block) => {
        /// Its vertices and faces.
        SHAPE = 0, shape: Polyhedron = DEFAULT_SOLID.clone(), FieldKind::Polyhedron;
        /// What it is made of.
        MATERIAL = 2, material: AssetUuid = builtin::GRID, Asset(AssetKind::Material);
        /// One that subtracts is not drawn, and cuts as a block does.
        OPERATION = 3, operation: Operation = Operation::Add, Operation::kind();
        /// Whether textures start at its origin, or keep to the world and so go on across neighbours.
        MAPPING = 4, mapping: Mapping = Mapping::World, Mapping::kind();
        /// The looks of its faces, in their order.
        FACES = 5, faces: Vec<FaceStyle> = Vec::new(), FieldKind::Faces;
    }

    /// A surface, in glTF's metallic-roughness model.
    Material = 64, None => {
        /// Linear colour and opacity.
        BASE_COLOR = 0, base_color: [f64; 4] = [1.0; 4], ColorAlpha;
        /// 1 for a metal, 0 for anything else.
        METALLIC = 1, metallic: f64 = 0.0, FRACTION;
        /// 0 for a mirror, 1 for chalk.
        ROUGHNESS = 2, roughness: f64 = 0.5, FRACTION;
        /// Linear colour of the surface's own light.
        EMISSIVE = 3, emissive: [f64; 3] = [0.0; 3], TINT;
        /// Multiplies the emissive colour.
        EMISSIVE_STRENGTH = 4, emissive_strength: f64 = 1.0, BRIGHTNESS;
        /// Multiplies the slopes of the normal texture.
        NORMAL_SCALE = 5, normal_scale: f64 = 1.0, float(-1e6, 1e6);
        /// How much of the occlusion texture applies.
        OCCLUSION_STRENGTH = 6, occlusion_strength: f64 = 1.0, FRACTION;
        /// Whether alpha is ignored, cuts holes, or blends.
        ALPHA_MODE = 7, alpha_mode: AlphaMode = AlphaMode::Opaque, AlphaMode::kind();
        /// With a mask, alpha below this is a hole.
        ALPHA_CUTOFF = 8, alpha_cutoff: f64 = 0.5, float(0.0, 1e6);
        /// Whether the back of a triangle is drawn too.
        TWO_SIDED = 9, two_sided: bool = false, Bool;
        /// Whether the base colour shows as it is, whatever the light.
        UNLIT = 10, unlit: bool = false, Bool;
        /// Multiplies the base colour; sRGB.
        BASE_COLOR_TEXTURE = 11, base_color_texture: TextureSlot = None, Texture;
        /// Green multiplies roughness, and blue metallic.
        METALLIC_ROUGHNESS_TEXTURE = 12, metallic_roughness_texture: TextureSlot = None, Texture;
        /// Normals in tangent space.
        NORMAL_TEXTURE = 13, normal_texture: TextureSlot = None, Texture;
        /// Red dims indirect light.
        OCCLUSION_TEXTURE = 14, occlusion_texture: TextureSlot = None, Texture;
        /// Multiplies the emissive colour; sRGB.
        EMISSIVE_TEXTURE = 15, emissive_texture: TextureSlot = None, Texture;
        /// What its file held in its `extras`, as JSON. An export writes it back.
        EXTRAS = 16, extras: String = String::new(), FieldKind::Text;
        /// The strength of a clear layer over the surface, such as varnish.
        CLEARCOAT = 17, clearcoat: f64 = 0.0, FRACTION;
        /// Red multiplies the clearcoat.
        CLEARCOAT_TEXTURE = 18, clearcoat_texture: TextureSlot = None, Texture;
        /// The roughness of that layer.
        CLEARCOAT_ROUGHNESS = 19, clearcoat_roughness: f64 = 0.0, FRACTION;
        /// Green multiplies the clearcoat's roughness.
        CLEARCOAT_ROUGHNESS_TEXTURE = 20, clearcoat_roughness_texture: TextureSlot = None, Texture;
        /// The clearcoat's normals, in tangent space.
        CLEARCOAT_NORMAL_TEXTURE = 21, clearcoat_normal_texture: TextureSlot = None, Texture;
        /// Multiplies the slopes of the clearcoat's normal texture.
        CLEARCOAT_NORMAL_SCALE = 22, clearcoat_normal_scale: f64 = 1.0, float(-1e6, 1e6);
        /// Linear colour of the soft shine of cloth; black is none.
        SHEEN_COLOR = 23, sheen_color: [f64; 3] = [0.0; 3], REFLECTANCE;
        /// Multiplies the sheen's colour; sRGB.
        SHEEN_COLOR_TEXTURE = 24, sheen_color_texture: TextureSlot = None, Texture;
        /// How far the sheen spreads from the edges.
        SHEEN_ROUGHNESS = 25, sheen_roughness: f64 = 0.0, FRACTION;
        /// Alpha multiplies the sheen's roughness.
        SHEEN_ROUGHNESS_TEXTURE = 26, sheen_roughness_texture: TextureSlot = None, Texture;
        /// Multiplies what a surface that is no metal reflects.
        SPECULAR = 27, specular: f64 = 1.0, FRACTION;
        /// Alpha multiplies the specular strength.
        SPECULAR_TEXTURE = 28, specular_texture: TextureSlot = None, Texture;
        /// Linear colour of that reflection, seen head on.
        SPECULAR_COLOR = 29, specular_color: [f64; 3] = [1.0; 3], TINT;
        /// Multiplies the specular colour; sRGB.
        SPECULAR_COLOR_TEXTURE = 30, specular_color_texture: TextureSlot = None, Texture;
        /// The index of refraction. 0 is infinite, and anything else below 1 counts as 1.
        IOR = 31, ior: f64 = 1.5, float(0.0, 1e6);
        /// How much light passes through, as it does through glass.
        TRANSMISSION = 32, transmission: f64 = 0.0, FRACTION;
        /// Red multiplies the transmission.
        TRANSMISSION_TEXTURE = 33, transmission_texture: TextureSlot = None, Texture;
        /// The depth of the volume under the surface, in the mesh's frame; 0 is a thin wall.
        THICKNESS = 34, thickness: f64 = 0.0, REACH, "m";
        /// Green multiplies the thickness.
        THICKNESS_TEXTURE = 35, thickness_texture: TextureSlot = None, Texture;
        /// The linear colour that white light has after the attenuation distance.
        ATTENUATION_COLOR = 36, attenuation_color: [f64; 3] = [1.0; 3], REFLECTANCE;
        /// How far light travels in the volume to take that colour; 0 is unlimited.
        ATTENUATION_DISTANCE = 37, attenuation_distance: f64 = 0.0, REACH, "m";
        /// How far the volume spreads colours, as 20 over the Abbe number.
        DISPERSION = 38, dispersion: f64 = 0.0, float(0.0, 1e6);
        /// How much light is scattered through, as it is through a leaf.
        DIFFUSE_TRANSMISSION = 39, diffuse_transmission: f64 = 0.0, FRACTION;
        /// Alpha multiplies the diffuse transmission.
        DIFFUSE_TRANSMISSION_TEXTURE = 40, diffuse_transmission_texture: TextureSlot = None, Texture;
        /// Linear colour of the light that is scattered through.
        DIFFUSE_TRANSMISSION_COLOR = 41, diffuse_transmission_color: [f64; 3] = [1.0; 3], REFLECTANCE;
        /// Multiplies that colour; sRGB.
        DIFFUSE_TRANSMISSION_COLOR_TEXTURE = 42, diffuse_transmission_color_texture: TextureSlot = None, Texture;
        /// The strength of the colours of a thin film, such as a soap bubble's.
        IRIDESCENCE = 43, iridescence: f64 = 0.0, FRACTION;
        /// Red multiplies the iridescence.
        IRIDESCENCE_TEXTURE = 44, iridescence_texture: TextureSlot = None, Texture;
        /// The film's index of refraction.
        IRIDESCENCE_IOR = 45, iridescence_ior: f64 = 1.3, float(1.0, 1e6);
        /// The film's thickness where its texture is 0.
        IRIDESCENCE_THICKNESS_MIN = 46, iridescence_thickness_min: f64 = 100.0, float(0.0, 1e9), "nm";
        /// The film's thickness where its texture is 1, or if it has none.
        IRIDESCENCE_THICKNESS_MAX = 47, iridescence_thickness_max: f64 = 400.0, float(0.0, 1e9), "nm";
        /// Green chooses between the film's two thicknesses.
        IRIDESCENCE_THICKNESS_TEXTURE = 48, iridescence_thickness_texture: TextureSlot = None, Texture;
        /// How far highlights are stretched, as on brushed metal.
        ANISOTROPY = 49, anisotropy: f64 = 0.0, FRACTION;
        /// The direction of that stretch, counter-clockwise from the tangent.
        ANISOTROPY_ROTATION = 50, anisotropy_rotation: f64 = 0.0, float(-1e9, 1e9), "rad";
        /// Red and green give the direction, and blue multiplies the anisotropy.
        ANISOTROPY_TEXTURE = 51, anisotropy_texture: TextureSlot = None, Texture;
    }
}

/// The built-in types. A world may have [more](crate::TypeRegistry::custom).
pub fn registry() -> &'static TypeRegistry {
    static REGISTRY: LazyLock<TypeRegistry> = LazyLock::new(|| TypeRegistry {
        types: described_types(),
        reserved: ["RigidBody", "AudioSource", "Script"]
            .map(String::from)
            .into(),
    });
    &REGISTRY
}

/// What a field holds that is not set. A built-in default never changes, so it stands for that.
#[doc(hidden)]
pub fn unset_value(component: TypeId, field: FieldId) -> &'static PropertyValue {
    static UNSET: PropertyValue = PropertyValue::Unset;
    let built_in = (!component.is_custom()).then(|| registry().get(component)?.field(field));
    built_in.flatten().map_or(&UNSET, |field| &field.default)
}

impl ComponentData {
    /// A field's value, or [what stands for none](unset_value).
    #[doc(hidden)]
    pub fn stored(&self, field: FieldId) -> &PropertyValue {
        (self.get(field)).unwrap_or_else(|| unset_value(self.type_id, field))
    }

    /// Gives a field a value, and keeps the stored form.
    #[doc(hidden)]
    pub fn store(&mut self, field: FieldId, value: &PropertyValue) {
        match self.fields.iter_mut().find(|(own, _)| *own == field) {
            Some((_, present)) => present.clone_from(value),
            None => self.fields.push((field, value.clone())),
        }
        self.normalize();
    }

    /// Leaves its fields in their stored form: in order, with the last value of each, and without
    /// those that are unset.
    #[doc(hidden)]
    pub fn normalize(&mut self) {
        let Self { type_id, fields } = self;
        if !fields.is_sorted_by(|a, b| a.0 < b.0) {
            fields.reverse();
            fields.sort_by_key(|(id, _)| *id);
            fields.dedup_by_key(|(id, _)| *id);
            fields.shrink_to_fit();
        }
        fields.retain(|(id, value)| value != unset_value(*type_id, *id));
    }
}

impl Transform {
    /// Unturned and unscaled, at `position`.
    pub fn at(position: [f64; 3]) -> Self {
        Self {
            position,
            ..Self::default()
        }
    }

    /// The map from this frame into its parent's.
    pub fn to_affine(&self) -> DAffine3 {
        let rotation = DQuat::from_array(self.rotation).normalize();
        DAffine3::from_scale_rotation_translation(self.scale.into(), rotation, self.position.into())
    }
}

impl Material {
    /// Whether a field comes from one of glTF's extensions for further layers and effects, which
    /// most materials do without.
    pub fn is_extension(field: FieldId) -> bool {
        field >= Self::CLEARCOAT
    }

    /// Its base colour, metallic-roughness, normal, occlusion and emissive textures, and not those
    /// of [extensions](Self::is_extension).
    pub fn textures(&self) -> [Option<&TextureBinding>; 5] {
        [
            self.base_color_texture.as_deref(),
            self.metallic_roughness_texture.as_deref(),
            self.normal_texture.as_deref(),
            self.occlusion_texture.as_deref(),
            self.emissive_texture.as_deref(),
        ]
    }
}

impl Default for Heightfield {
    fn default() -> Self {
        Terrain::default().ground()
    }
}

impl Terrain {
    /// Its fields that are grids of samples: heights, the paint of each layer, and holes.
    pub const PLANES: [FieldId; PLANES] = [
        Self::HEIGHTS,
        Self::PAINT_1,
        Self::PAINT_2,
        Self::PAINT_3,
        Self::PAINT_4,
        Self::PAINT_5,
        Self::PAINT_6,
        Self::PAINT_7,
        Self::PAINT_8,
        Self::HOLES,
    ];

    /// The slot whose paint a field holds.
    pub fn slot_of(field: FieldId) -> Option<usize> {
        (Self::PLANES[1..=limits::TERRAIN_LAYERS].iter()).position(|paint| *paint == field)
    }

    /// Its shape and its paint.
    pub fn ground(&self) -> Heightfield {
        Heightfield {
            size: self.size,
            spacing: self.spacing,
            heights: self.heights.clone(),
            material: self.material,
            layers: self.layers.clone(),
            paint: [
                &self.paint_1,
                &self.paint_2,
                &self.paint_3,
                &self.paint_4,
                &self.paint_5,
                &self.paint_6,
                &self.paint_7,
                &self.paint_8,
            ]
            .map(Heights::clone),
            holes: self.holes.clone(),
        }
    }
}

macro_rules! choices {
    ($($(#[$meta:meta])* $name:ident {$(#[doc = $about:literal] $variant:ident = $word:literal,)*})*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum $name {$(#[doc = $about] $variant,)*}

        impl $name {
            fn kind() -> FieldKind {
                FieldKind::Choice(vec![$($word.into()),*])
            }
        }

        impl FieldValue for $name {
            fn to_value(&self) -> PropertyValue {
                PropertyValue::Text(match self { $(Self::$variant => $word,)* }.into())
            }

            fn from_value(value: &PropertyValue) -> Option<Self> {
                match String::from_value(value)?.as_str() {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    )*};
}

choices! {
    /// What a material's alpha means.
    AlphaMode {
        /// Nothing.
        Opaque = "opaque",
        /// The surface is absent where alpha is below the cutoff.
        Mask = "mask",
        /// The surface covers what is behind it in proportion.
        Blend = "blend",
    }

    /// How a camera sees.
    Projection {
        /// From a point.
        Perspective = "perspective",
        /// Along parallel lines.
        Orthographic = "orthographic",
    }

    /// The shapes of a collider.
    #[non_exhaustive]
    ColliderShape {
        /// The triangles that the entity draws.
        Mesh = "mesh",
        /// Their convex hull.
        Convex = "convex",
        /// All of its size.
        Box = "box",
        /// As wide as its largest side.
        Sphere = "sphere",
        /// Upright, as high as its size, and as wide as the larger of its other sides.
        Capsule = "capsule",
        /// Nothing.
        None = "none",
    }

    /// The shapes of a block.
    #[non_exhaustive]
    BlockShape {
        /// All of its size.
        Box = "box",
        /// A wedge.
        Ramp = "ramp",
        /// Steps about 20 cm high, 256 at most.
        Stairs = "stairs",
        /// Round, seen from above.
        Cylinder = "cylinder",
        /// Two piers and the curve between them.
        Arch = "arch",
        /// A box with a round top, which as a cutter makes an arched opening.
        Doorway = "doorway",
        /// Two slopes that meet at a ridge.
        Roof = "roof",
        /// A ball.
        Sphere = "sphere",
        /// With its point up.
        Cone = "cone",
        /// Steps about 20 cm high around a column, 18 in a turn, counter-clockwise from +Z.
        SpiralStairs = "spiral_stairs",
    }

    /// What a block or a solid does to the level.
    #[non_exhaustive]
    Operation {
        /// It is drawn, and stops a pawn.
        Add = "add",
        /// It is taken out of others.
        Subtract = "subtract",
    }

    /// Where the textures of a block or a solid start.
    #[non_exhaustive]
    Mapping {
        /// At itself, so that they move with it.
        Own = "own",
        /// At the world's origin.
        World = "world",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_passes_its_own_check() {
        for field in registry().types.iter().flat_map(|info| &info.fields) {
            let checked = field.kind.check(field.default.clone());
            assert_eq!(checked.as_ref(), Ok(&field.default), "{}", field.name);
        }
    }

    #[test]
    fn the_registry_and_the_struct_are_views_of_one_declaration() {
        let info = registry().named("SpotLight").unwrap();
        let range = info.field_named("range").unwrap();
        assert_eq!((range.unit.as_str(), &range.default), ("m", &8.0.into()));

        let light = SpotLight::from_fields(&[(range.id, 3.0.into())]).unwrap();
        assert_eq!(light.range, 3.0);
        assert_eq!(light.to_fields(), [(range.id, 3.0.into())]);
        assert_eq!(SpotLight::from_fields(&[(range.id, true.into())]), None);
    }
}
