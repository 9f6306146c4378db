// What the colour pass is told about light, and how a surface reflects it.

const PI = 3.14159265;
// The lowest roughness. It reads the unfiltered level of a cube.
const SMOOTHEST = 0.045;
// Half of what a 16-bit float holds, which leaves room for blending and filtering.
const BRIGHTEST = 32768.0;

struct Sun {
    color: vec4f,
    right: vec4f,
    up: vec4f,
    back: vec4f,
    // The centre of each map along the sun's axes, and half its side.
    maps: array<vec4f, 4>,
}

struct Lighting {
    // The hemisphere's radiance is `sky_mean + sky_slope * y`.
    sky_mean: vec3f,
    gain: f32,
    sky_slope: vec3f,
    sun_depth: f32,
    // Takes a pixel to its column and row of the clusters, then a depth to its slice.
    cluster_map: vec4f,
    cluster_words: u32,
    // 1, except in a capture, where a probe's own first bounce has all of its inner half.
    probe_steepness: f32,
    suns: array<Sun, 4>,
}

@group(0) @binding(2) var<uniform> lighting: Lighting;
@group(0) @binding(3) var<storage> clusters: Clusters;
@group(0) @binding(4) var sources: texture_2d<u32>;
@group(0) @binding(5) var sun_maps: texture_depth_2d_array;
@group(0) @binding(6) var local_shadow_maps: texture_depth_2d_array;
@group(0) @binding(7) var occlusion_map: texture_2d<f32>;
@group(0) @binding(8) var nearest_sampler: sampler;
@group(0) @binding(9) var cubes: texture_cube_array<f32>;
@group(0) @binding(10) var reflectance_table: texture_2d<f32>;
@group(0) @binding(11) var smooth_sampler: sampler;

struct Surface {
    position: vec3f,
    to_eye: vec3f,
    normal: vec3f,
    // The normal before the normal texture bends it.
    mesh_normal: vec3f,
    // The triangle's own.
    facet_normal: vec3f,
    // 0 where the mesh is flat, and 1 where its radius is under 10 m.
    rounded: f32,
    // How far its level of detail strays from its mesh, in metres. Zero only if there are no levels.
    error: f32,
    diffuse: vec3f,
    f0: vec3f,
    roughness: f32,
}

fn hemisphere(y: f32) -> vec3f {
    return lighting.sky_mean + lighting.sky_slope * y;
}

// What the HDR target stores for a radiance. NaN fails the comparison and becomes black.
fn expose(radiance: vec3f) -> vec3f {
    let exposed = radiance * lighting.gain;
    return select(vec3f(0.0), min(exposed, vec3f(BRIGHTEST)), exposed > vec3f(0.0));
}

// The BRDF times the cosine: Lambert, and GGX with height-correlated Smith masking.
fn reflected(surface: Surface, to_light: vec3f) -> vec3f {
    let sum = to_light + surface.to_eye;
    let halfway = sum * inverseSqrt(max(dot(sum, sum), 1e-12));
    let n_l = saturate(dot(surface.normal, to_light));
    let n_v = max(abs(dot(surface.normal, surface.to_eye)), 1e-4);
    let n_h = dot(surface.normal, halfway);
    let alpha = surface.roughness * surface.roughness;
    let a2 = alpha * alpha;

    // 1 - n_h² would lose a smooth surface's whole highlight to rounding.
    let tilt = cross(surface.normal, halfway);
    let spread = dot(tilt, tilt) + n_h * n_h * a2;
    let distribution = a2 / max(PI * spread * spread, 1e-20);
    let masking = n_l * sqrt(mix(n_v * n_v, 1.0, a2)) + n_v * sqrt(mix(n_l * n_l, 1.0, a2));
    let g = saturate(1.0 - dot(surface.to_eye, halfway));
    let grazing = g * g * g * g * g;

    let specular = mix(surface.f0, vec3f(1.0), grazing) * (distribution * 0.5 / masking);
    let diffuse = surface.diffuse * (0.96 / PI * (1.0 - grazing));
    return (diffuse + specular) * n_l;
}
