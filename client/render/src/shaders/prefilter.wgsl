// One face of one level of a probe's cube: the capture, convolved with a GGX lobe.

const PI = 3.14159265;

struct Face {
    // Takes (x, y, 1) on the face to a direction in the world.
    rays: mat3x3f,
    roughness: f32,
    samples: u32,
}

@group(0) @binding(0) var<uniform> face: Face;
@group(0) @binding(1) var capture: texture_cube<f32>;
@group(0) @binding(2) var smooth_sampler: sampler;

@fragment
fn fragment(in: Screen) -> @location(0) vec4f {
    let world = face.rays * vec3f(in.uv.x * 2.0 - 1.0, 1.0 - in.uv.y * 2.0, 1.0);
    let normal = normalize(world * vec3f(1.0, 1.0, -1.0));
    let pole = select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.999);
    let tangent = normalize(cross(pole, normal));
    let frame = mat3x3f(tangent, cross(normal, tangent), normal);

    let a2 = max(pow(face.roughness, 4.0), 1e-12);
    let side = f32(textureDimensions(capture).x);
    let texel_angle = 4.0 * PI / (6.0 * side * side);
    // Half vectors past this share of the distribution reflect below the horizon.
    let useful = 1.0 / (1.0 + a2);

    var sum = vec4f(0.0);
    for (var i = 0u; i < face.samples; i++) {
        let share = (f32(i) + 0.5) / f32(face.samples) * useful;
        let cos2 = (1.0 - share) / (1.0 - share + a2 * share);
        let cosine = 2.0 * cos2 - 1.0;
        let sine = sqrt(saturate(1.0 - cosine * cosine));
        let turn = f32(i) * 2.39996323;
        let direction = frame * vec3f(sine * cos(turn), sine * sin(turn), cosine);

        // Each sample reads the level whose texels are as large as its part of the lobe.
        let spread = 1.0 - cos2 + cos2 * a2;
        let sample_angle = 4.0 * PI * spread * spread / a2 * useful / f32(face.samples);
        let level = max(0.5 * log2(sample_angle / texel_angle) + 0.5, 0.0);
        let radiance = textureSampleLevel(capture, smooth_sampler, direction, level).rgb;
        sum += vec4f(radiance, 1.0) * cosine;
    }
    return vec4f(sum.rgb / sum.a, 1.0);
}
