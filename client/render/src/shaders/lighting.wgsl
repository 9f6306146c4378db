// The light that leaves a surface: from lights, probes and the hemisphere.

const PI = 3.14159265;
// The lowest roughness. It reads the unfiltered level of a cube.
const SMOOTHEST = 0.045;
// Half of what a 16-bit float holds, which leaves room for blending and filtering.
const BRIGHTEST = 32768.0;

struct Cascades {
    right: vec4f,
    up: vec4f,
    // The centre of each map along the sun's axes, and half its side.
    maps: array<vec4f, 4>,
}

struct Lighting {
    // The hemisphere's radiance is `sky_mean + sky_slope * y`.
    sky_mean: vec3f,
    light_count: u32,
    sky_slope: vec3f,
    probe_count: u32,
    gain: f32,
    // This many lights at the start of the list have cascades.
    sun_count: u32,
    shadow_side: f32,
    shadow_depth: f32,
    suns: array<Cascades, 4>,
}

struct Light {
    cell: vec3i,
    inverse_range: f32,
    offset: vec3f,
    cone_scale: f32,
    // Opposite to the way that it shines.
    back: vec3f,
    cone_offset: f32,
    color: vec3f,
    directional: u32,
}

struct Probe {
    cell: vec3i,
    inverse_radius: f32,
    offset: vec3f,
    gain: f32,
    // Negative until it is captured.
    layer: i32,
    sharpest_level: f32,
    roughest_level: f32,
}

@group(0) @binding(2) var<uniform> lighting: Lighting;
@group(0) @binding(3) var<storage> lights: array<Light>;
@group(0) @binding(4) var<storage> probes: array<Probe>;
@group(0) @binding(5) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(6) var shadow_sampler: sampler_comparison;
@group(0) @binding(7) var cubes: texture_cube_array<f32>;
@group(0) @binding(8) var reflectance_table: texture_2d<f32>;
@group(0) @binding(9) var smooth_sampler: sampler;

struct Surface {
    position: vec3f,
    to_eye: vec3f,
    normal: vec3f,
    // The normal before the normal texture bends it.
    mesh_normal: vec3f,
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

// A cubic B-spline over 4×4 texels, from four bilinear comparisons.
fn filtered_shadow(uv: vec2f, layer: u32, depth: f32) -> f32 {
    let texel = uv * lighting.shadow_side - 0.5;
    let corner = floor(texel);
    let t = texel - corner;
    let s = 1.0 - t;
    let w0 = s * s * s / 6.0;
    let w1 = 2.0 / 3.0 - t * t * (1.0 - 0.5 * t);
    let w3 = t * t * t / 6.0;
    let low_weight = w0 + w1;
    let low = (corner - 0.5 + w1 / low_weight) / lighting.shadow_side;
    let high = (corner + 1.5 + w3 / (1.0 - low_weight)) / lighting.shadow_side;

    let a = textureSampleCompareLevel(shadow_maps, shadow_sampler, low, layer, depth);
    let b = textureSampleCompareLevel(shadow_maps, shadow_sampler, vec2f(high.x, low.y), layer, depth);
    let c = textureSampleCompareLevel(shadow_maps, shadow_sampler, vec2f(low.x, high.y), layer, depth);
    let d = textureSampleCompareLevel(shadow_maps, shadow_sampler, high, layer, depth);
    return mix(mix(d, c, low_weight.x), mix(b, a, low_weight.x), low_weight.y);
}

// How much of a sun reaches the surface. Each cascade fades into the next by distance from the
// eye, so the seams do not jump when a map is centred anew.
fn sunlit(surface: Surface, sun: u32, back: vec3f) -> f32 {
    let axes = mat3x3f(lighting.suns[sun].right.xyz, lighting.suns[sun].up.xyz, back);
    let position = surface.position * axes;
    let normal = surface.mesh_normal * axes;
    // In texels: a slanted surface must clear its own depth across the filter's width.
    let lift = normal * length(normal.xy) + vec3f(0.0, 0.0, 0.5);

    let distance = length(position);
    let maps = lighting.suns[sun].maps;
    // The eye may be a tenth of a map's half side from its centre, and the filter needs a margin.
    let reach = 0.88 * vec4f(maps[0].w, maps[1].w, maps[2].w, maps[3].w);
    var cascade = u32(dot(step(reach, vec4f(distance)), vec4f(1.0)));

    var lit = 0.0;
    var remaining = 1.0;
    while cascade < 4u && remaining > 0.0 {
        let map = lighting.suns[sun].maps[cascade];
        let local = position - map.xyz + lift * (2.0 * map.w / lighting.shadow_side);
        let uv = local.xy / map.w * vec2f(0.5, -0.5) + 0.5;
        let depth = (local.z + map.w) / lighting.shadow_depth;
        let weight = remaining * saturate((1.0 - distance / reach[cascade]) * 5.0);
        lit += weight * filtered_shadow(uv, sun * 4u + cascade, depth);
        remaining -= weight;
        cascade++;
    }
    return lit + remaining;
}

// One light with no shadow, attenuated as KHR_lights_punctual recommends.
fn punctual(surface: Surface, light: Light) -> vec3f {
    let to_light = relative(light.cell, light.offset) - surface.position;
    let squared = dot(to_light, to_light);
    let direction = to_light * inverseSqrt(max(squared, 1e-20));
    let fraction = squared * light.inverse_range * light.inverse_range;
    let cone = saturate(dot(light.back, direction) * light.cone_scale + light.cone_offset);
    let falloff = saturate(1.0 - fraction * fraction) * cone * cone / max(squared, 1e-4);

    let directional = light.directional != 0u;
    let arriving = light.color * select(falloff, 1.0, directional);
    if largest(arriving) == 0.0 {
        return vec3f(0.0);
    }
    return arriving * reflected(surface, select(direction, light.back, directional));
}

fn direct_light(surface: Surface) -> vec3f {
    var sum = vec3f(0.0);
    for (var i = 0u; i < lighting.sun_count; i++) {
        let back = lights[i].back;
        sum += lights[i].color * reflected(surface, back) * sunlit(surface, i, back);
    }
    for (var i = lighting.sun_count; i < lighting.light_count; i++) {
        sum += punctual(surface, lights[i]);
    }
    return sum;
}

// Cube maps are left-handed, so the world's Z is stored reversed.
fn read_cube(direction: vec3f, layer: i32, level: f32) -> vec3f {
    let stored = direction * vec3f(1.0, 1.0, -1.0);
    return textureSampleLevel(cubes, smooth_sampler, stored, layer, level).rgb;
}

fn indirect_light(surface: Surface) -> vec3f {
    let alpha = surface.roughness * surface.roughness;
    // A rough surface's lobe leans from the mirror direction towards the normal.
    let mirror = reflect(-surface.to_eye, surface.normal);
    let lobe = unit(mix(surface.normal, mirror, (1.0 - alpha) * (sqrt(1.0 - alpha) + alpha)));
    let blur = pow(max(surface.roughness - SMOOTHEST, 1e-9) / (1.0 - SMOOTHEST), 2.0 / 3.0);

    var diffuse = vec3f(0.0);
    var specular = vec3f(0.0);
    var remaining = 1.0;
    var sky = 1.0;
    for (var i = 0u; i < lighting.probe_count && remaining > 1e-3; i++) {
        let probe = probes[i];
        let distance = length(relative(probe.cell, probe.offset) - surface.position);
        let weight = remaining * smoothstep(0.0, 1.0, 1.0 - distance * probe.inverse_radius);
        remaining -= weight;
        if weight > 0.0 && probe.layer >= 0 {
            let level = mix(probe.sharpest_level, probe.roughest_level, blur);
            let gain = weight * probe.gain;
            diffuse += gain * read_cube(surface.normal, probe.layer, probe.roughest_level);
            specular += gain * read_cube(lobe, probe.layer, level);
            sky -= weight;
        }
    }
    // The hemisphere is linear in y, so its average over a lobe is its value at the lobe's mean
    // direction, whose length runs from 1 for a mirror to 2/3 for a cosine.
    diffuse += sky * hemisphere(surface.normal.y * 2.0 / 3.0);
    specular += sky * hemisphere(lobe.y * (1.0 - alpha * (2.0 - alpha) / 3.0));

    let n_v = abs(dot(surface.normal, surface.to_eye));
    let side = f32(textureDimensions(reflectance_table).x);
    let uv = (vec2f(n_v, surface.roughness) * (side - 1.0) + 0.5) / side;
    let share = textureSampleLevel(reflectance_table, smooth_sampler, uv, 0.0);
    return specular * (surface.f0 * share.x + share.y) + diffuse * surface.diffuse * share.z;
}
