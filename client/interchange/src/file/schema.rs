//! The parts of glTF's JSON that import reads, under the specification's names.
//!
//! The `gltf` crate's types would round positions to f32, and refuse integers written as `3.0`.

use std::collections::BTreeMap;

use jarvig_protocol::limits::{DECODED_BYTES, ENTITIES, MESH_PRIMITIVES};
use jarvig_protocol::{Filter, MinFilter, Wrap};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::container::Version;
use super::extras::{Extras, HIDDEN_MESH_KEY, Unread};
use super::json_types::{Int, List, Name};

/// Declares JSON objects. Fields before the `;` are required, and the rest have defaults.
macro_rules! objects {
    ($($name:ident {
        $($required:ident: $required_type:ty),*;
        $($optional:ident: $optional_type:ty,)*
    })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase", expecting = "an object")]
        pub struct $name {
            $(pub $required: $required_type,)*
            $(#[serde(default)] pub $optional: $optional_type,)*
        }
    )*};
}

/// Declares `extensions` objects, in which everything is optional.
macro_rules! extensions {
    ($($name:ident { $($field:ident as $key:literal: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(expecting = "an object")]
        pub struct $name {
            $(#[serde(rename = $key)] pub $field: Option<$type>,)*
        }
    )*};
}

/// More could never be placed: the command for a node, with its name and pose, takes about this much.
const NODES: usize = DECODED_BYTES / 200;

pub const WRAPS: [(Wrap, usize); 3] = [
    (Wrap::Repeat, 10497),
    (Wrap::Mirror, 33648),
    (Wrap::Clamp, 33071),
];
pub const FILTERS: [(Filter, usize); 2] = [(Filter::Nearest, 9728), (Filter::Linear, 9729)];
pub const MIN_FILTERS: [(MinFilter, usize); 6] = [
    (MinFilter::Nearest, 9728),
    (MinFilter::Linear, 9729),
    (MinFilter::NearestMipmapNearest, 9984),
    (MinFilter::LinearMipmapNearest, 9985),
    (MinFilter::NearestMipmapLinear, 9986),
    (MinFilter::LinearMipmapLinear, 9987),
];

/// Boxed, as most slots of most materials are empty.
pub type Slot = Option<Box<TextureInfo>>;

objects! {
    Root {
        asset: Version;
        extensions_used: List<String>,
        extensions_required: List<String>,
        buffers: List<Buffer>,
        buffer_views: List<BufferView, ENTITIES>,
        accessors: List<Accessor, ENTITIES>,
        images: List<Image>,
        samplers: List<Sampler>,
        textures: List<Texture>,
        materials: List<Material>,
        meshes: List<Mesh>,
        skins: List<Skin>,
        cameras: List<Camera, NODES>,
        nodes: List<Node, NODES>,
        scenes: List<Scene>,
        scene: Option<Int>,
        animations: List<IgnoredAny>,
        extensions: RootExtensions,
        extras: Unread,
    }

    Buffer {
        byte_length: Int;
        uri: Option<String>,
        extras: Unread,
    }
    BufferView {
        buffer: Int, byte_length: Int;
        byte_offset: Int,
        byte_stride: Int,
        extensions: BufferViewExtensions,
        extras: Unread,
    }
    Meshopt {
        buffer: Int, byte_length: Int, byte_stride: Int, count: Int, mode: String;
        byte_offset: Int,
        filter: Option<String>,
    }
    Accessor {
        component_type: Int, count: Int, r#type: String;
        buffer_view: Option<Int>,
        byte_offset: Int,
        normalized: bool,
        sparse: Option<Box<Sparse>>,
        extras: Unread,
    }
    Sparse {
        count: Int, indices: SparseIndices, values: SparseValues;
    }
    SparseIndices {
        buffer_view: Int, component_type: Int;
        byte_offset: Int,
    }
    SparseValues {
        buffer_view: Int;
        byte_offset: Int,
    }

    Image {
        ;
        name: Name,
        uri: Option<String>,
        buffer_view: Option<Int>,
        extras: Unread,
    }
    Sampler {
        ;
        mag_filter: Int,
        min_filter: Int,
        wrap_s: Int,
        wrap_t: Int,
        extras: Unread,
    }
    Texture {
        ;
        name: Name,
        sampler: Option<Int>,
        source: Option<Int>,
        extensions: TextureExtensions,
        extras: Unread,
    }
    TextureSource {
        ;
        source: Option<Int>,
    }
    TextureInfo {
        index: Int;
        tex_coord: Int,
        scale: Option<f64>,
        strength: Option<f64>,
        extensions: TextureInfoExtensions,
        extras: Unread,
    }
    TextureTransform {
        ;
        offset: [f64; 2],
        rotation: f64,
        scale: Option<[f64; 2]>,
        tex_coord: Option<Int>,
        extras: Unread,
    }

    Material {
        ;
        name: Name,
        pbr_metallic_roughness: Option<Box<MetallicRoughness>>,
        normal_texture: Slot,
        occlusion_texture: Slot,
        emissive_texture: Slot,
        emissive_factor: [f64; 3],
        alpha_mode: Option<String>,
        alpha_cutoff: Option<f64>,
        double_sided: bool,
        extensions: MaterialExtensions,
        extras: Extras,
    }
    MetallicRoughness {
        ;
        base_color_factor: Option<[f64; 4]>,
        base_color_texture: Slot,
        metallic_factor: Option<f64>,
        roughness_factor: Option<f64>,
        metallic_roughness_texture: Slot,
        extras: Unread,
    }
    SpecularGlossiness {
        ;
        diffuse_factor: Option<[f64; 4]>,
        diffuse_texture: Slot,
        specular_factor: Option<[f64; 3]>,
        glossiness_factor: Option<f64>,
        specular_glossiness_texture: Option<IgnoredAny>,
        extras: Unread,
    }
    EmissiveStrength {
        ;
        emissive_strength: Option<f64>,
        extras: Unread,
    }

    Mesh {
        ;
        name: Name,
        primitives: List<Primitive, MESH_PRIMITIVES>,
        weights: List<f32>,
        extras: Extras,
    }
    Primitive {
        attributes: BTreeMap<String, Int>;
        indices: Option<Int>,
        material: Option<Int>,
        mode: Option<Int>,
        targets: List<BTreeMap<String, Int>>,
        extensions: PrimitiveExtensions,
        extras: Unread,
    }
    Draco {
        buffer_view: Int, attributes: BTreeMap<String, Int>;
    }
    Skin {
        joints: List<Int>;
        inverse_bind_matrices: Option<Int>,
        extras: Unread,
    }

    Scene {
        ;
        name: Name,
        nodes: List<Int, NODES>,
        extras: Extras,
    }
    Node {
        ;
        name: Name,
        children: List<Int, NODES>,
        matrix: Option<Box<[f64; 16]>>,
        translation: [f64; 3],
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
        mesh: Option<Int>,
        weights: List<f32>,
        skin: Option<Int>,
        camera: Option<Int>,
        extensions: NodeExtensions,
        extras: Extras,
    }
    Camera {
        ;
        name: Name,
        r#type: Name,
        perspective: Option<Box<Lens>>,
        orthographic: Option<Box<Lens>>,
        extras: Extras,
    }
    Lens {
        ;
        yfov: Option<f64>,
        aspect_ratio: Option<f64>,
        xmag: Option<f64>,
        ymag: Option<f64>,
        znear: Option<f64>,
        zfar: Option<f64>,
        extras: Unread,
    }
    Instancing {
        attributes: BTreeMap<String, Int>;
        extras: Unread,
    }
    Visibility {
        ;
        visible: Option<bool>,
    }
    NodeLight {
        light: Int;
    }
    Lights {
        ;
        lights: List<Light>,
    }
    Light {
        r#type: String;
        name: Name,
        color: Option<[f64; 3]>,
        intensity: Option<f64>,
        range: Option<f64>,
        spot: Option<Spot>,
        extras: Extras,
    }
    PhysicsShapes {
        ;
        shapes: List<Value, NODES>,
    }
    Spot {
        ;
        inner_cone_angle: f64,
        outer_cone_angle: Option<f64>,
        extras: Unread,
    }
}

extensions! {
    RootExtensions {
        lights as "KHR_lights_punctual": Lights,
        omi_physics_shape as "OMI_physics_shape": PhysicsShapes,
    }
    BufferViewExtensions {
        meshopt as "KHR_meshopt_compression": Box<Meshopt>,
        older_meshopt as "EXT_meshopt_compression": Box<Meshopt>,
    }
    TextureExtensions {
        webp as "EXT_texture_webp": TextureSource,
        avif as "EXT_texture_avif": TextureSource,
        ktx2 as "KHR_texture_basisu": TextureSource,
    }
    TextureInfoExtensions {
        transform as "KHR_texture_transform": TextureTransform,
    }
    PrimitiveExtensions {
        draco as "KHR_draco_mesh_compression": Box<Draco>,
    }
    NodeExtensions {
        light as "KHR_lights_punctual": NodeLight,
        instancing as "EXT_mesh_gpu_instancing": Box<Instancing>,
        visibility as "KHR_node_visibility": Visibility,
        omi_physics_body as "OMI_physics_body": Box<Value>,
    }
}

#[derive(Default, Deserialize)]
#[serde(expecting = "an object")]
pub struct MaterialExtensions {
    #[serde(rename = "KHR_materials_emissive_strength")]
    pub emissive_strength: Option<EmissiveStrength>,
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    pub specular_glossiness: Option<Box<SpecularGlossiness>>,
    #[serde(rename = "KHR_materials_unlit")]
    pub unlit: Option<IgnoredAny>,
    /// By name. A fault in one of these costs only its property, and not the model.
    #[serde(flatten)]
    pub others: BTreeMap<String, Value>,
}

impl Root {
    pub fn requires(&self, extension: &str) -> bool {
        (self.extensions_required.iter()).any(|name| name == extension)
    }

    pub fn uses(&self, extension: &str) -> bool {
        self.requires(extension) || self.extensions_used.iter().any(|name| name == extension)
    }
}

impl Texture {
    /// Its images, best first. The last is tried only to say why it cannot be used.
    pub fn sources(&self) -> impl Iterator<Item = Int> {
        let of = |extension: &Option<TextureSource>| extension.as_ref()?.source;
        let TextureExtensions { webp, avif, ktx2 } = &self.extensions;
        [of(webp), self.source, of(ktx2), of(avif)]
            .into_iter()
            .flatten()
    }
}

impl TextureInfo {
    /// The `n` of the `TEXCOORD_n` that it reads.
    pub fn uv_set(&self) -> Int {
        let own = (self.extensions.transform.as_ref()).and_then(|transform| transform.tex_coord);
        own.unwrap_or(self.tex_coord)
    }

    pub fn has_extras(&self) -> bool {
        self.extras.0 || (self.extensions.transform.as_ref()).is_some_and(|it| it.extras.0)
    }
}

impl BufferView {
    pub fn meshopt(&self) -> Option<&Meshopt> {
        (self.extensions.meshopt.as_deref()).or(self.extensions.older_meshopt.as_deref())
    }
}

impl Node {
    pub fn is_visible(&self) -> bool {
        (self.extensions.visibility.as_ref()).is_none_or(|json| json.visible != Some(false))
    }

    pub fn is_mesh_hidden(&self) -> bool {
        self.extras.get(HIDDEN_MESH_KEY).is_some()
    }
}
