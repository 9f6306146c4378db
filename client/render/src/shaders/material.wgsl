// A mesh's vertices and its material, in glTF's metallic-roughness model.

// 0 reads no texture, 1 the base colour's alone, 2 all five.
override TEXTURES: u32;
// 0 is opaque, 1 masked, 2 blended.
override ALPHA_MODE: u32;
override DRAFT: bool;
override SECTION: bool;
// Whether the shading is other than lit.
override PLAIN: bool;
// Whether the material is painted over a terrain.
override LAYER: bool;

// The samplers' `anisotropy_clamp`.
const ANISOTROPY = 16.0;

struct Vertex {
    @location(0) position: vec3f,
    // Followed by 1 if `color` holds the weights of a terrain's layers, a byte each.
    @location(1) normal: vec4f,
    // Zero where the mesh has none.
    @location(2) tangent: vec4f,
    @location(3) uvs: vec4f,
    @location(4) color: vec4f,
    @location(5) slot: u32,
    // The colour of an outline. In other passes, the bits of `Surface.error`.
    @location(6) label: u32,
}

// Takes both sets of coordinates to the pair that one texture is read at.
struct Placement {
    u: vec4f,
    v: vec4f,
    offset: vec4f,
}

struct Material {
    base_color: vec4f,
    emissive: vec3f,
    unlit: u32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    alpha_cutoff: f32,
    layer: u32,
    placements: array<Placement, 5>,
}

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var base_color_texture: texture_2d<f32>;
@group(1) @binding(2) var base_color_sampler: sampler;
@group(1) @binding(3) var metallic_roughness_texture: texture_2d<f32>;
@group(1) @binding(4) var metallic_roughness_sampler: sampler;
@group(1) @binding(5) var normal_texture: texture_2d<f32>;
@group(1) @binding(6) var normal_sampler: sampler;
@group(1) @binding(7) var occlusion_texture: texture_2d<f32>;
@group(1) @binding(8) var occlusion_sampler: sampler;
@group(1) @binding(9) var emissive_texture: texture_2d<f32>;
@group(1) @binding(10) var emissive_sampler: sampler;

// A block's coordinates stay in metres: they stretch with it, or follow from where it is in the world.
// `lay_textures` in the shapes crate does the same.
fn uvs_of(instance: Instance, in: Vertex) -> vec4f {
    if (instance.group_and_flags & BLOCK) == 0u {
        return in.uvs;
    }
    let axes = axes_of(instance);
    let right = axes * normalize(in.tangent.xyz);
    let down = axes * normalize(cross(in.tangent.xyz, in.normal.xyz));
    let at = offset_of(instance) + axes * in.position;
    let aligned = in.uvs.xy + in.uvs.zw * vec2f(dot(at, unit(right)), dot(at, unit(down)));
    return select(in.uvs.xy * vec2f(length(right), length(down)), aligned, in.uvs.z != 0.0).xyxy;
}

fn tint_of(in: Vertex) -> vec4f {
    return select(in.color, vec4f(1.0), in.normal.w > 0.5);
}

// The weight of the material's layer, and what the layers above it leave. Their ratio is its opacity.
fn layer_shares(in: Vertex) -> vec2f {
    let pairs = vec4u(round(in.color * 65535.0));
    let low = vec4u(0u, 2u, 4u, 6u);
    let even = vec4f(pairs & vec4u(255u));
    let odd = vec4f(pairs >> vec4u(8u));
    let layer = vec4u(material.layer);
    let own = dot(even, vec4f(low == layer)) + dot(odd, vec4f(low + 1u == layer));
    let above = dot(even, vec4f(low > layer)) + dot(odd, vec4f(low + 1u > layer));
    return vec2f(own, 255.0 - above);
}

fn place(placement: Placement, uvs: vec4f) -> vec2f {
    return vec2f(dot(placement.u, uvs), dot(placement.v, uvs)) + placement.offset.xy;
}

// Every texture of a material is read through this.
//
// A pixel may span a texture thousands of times: under a large tiling, or where multisampling shades
// a sliver from a point near the horizon of its plane. lavapipe's anisotropic filter visits every
// repeat in that span, and so never ends. Such a pixel shows the last mip level whatever the filter,
// so it reads that level directly, and its quad gives the sampler a span of nothing.
fn sample_texture(image: texture_2d<f32>, image_sampler: sampler, uv: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(image));
    let span = max(abs(dpdx(uv)), abs(dpdy(uv))) * size;
    let is_narrow = all(span < vec2f(ANISOTROPY * max(size.x, size.y)));
    // Derivatives may differ within a quad, and all four of its pixels must agree.
    let is_wide = fwidth(f32(is_narrow)) > 0.0 || !is_narrow;
    let texel = textureSample(image, image_sampler, select(uv, vec2f(0.0), is_wide));
    if is_wide {
        return textureLoad(image, vec2u(0u), textureNumLevels(image) - 1u);
    }
    return texel;
}

fn base_color(uvs: vec4f, vertex_color: vec4f) -> vec4f {
    // With multisampling, a pixel's centre may lie outside the triangle that it shades.
    var color = material.base_color * saturate(vertex_color);
    if TEXTURES > 0u {
        let uv = place(material.placements[0], uvs);
        color *= sample_texture(base_color_texture, base_color_sampler, uv);
    }
    return color;
}
