// The HDR picture, made ready for a screen.

// The share of the excess light that spreads.
const BLOOM = 0.12;

// What is left of the exposure after the colour pass.
@group(0) @binding(0) var<uniform> factor: f32;
@group(0) @binding(1) var hdr: ColorSamples;
@group(0) @binding(2) var bloom: texture_2d<f32>;
@group(0) @binding(3) var smooth_sampler: sampler;

// Krzysztof Narkowicz's fit of the ACES curve.
fn aces(pixel: vec2u, sample: i32, glow: vec3f) -> vec3f {
    let x = min(textureLoad(hdr, pixel, min(sample, LAST_SAMPLE)).rgb * factor + glow, vec3f(1e6));
    return saturate(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14));
}

fn srgb(linear: vec3f) -> vec3f {
    let curve = 1.055 * pow(max(linear, vec3f(1e-6)), vec3f(1.0 / 2.4)) - 0.055;
    return select(curve, linear * 12.92, linear <= vec3f(0.0031308));
}

@fragment
fn fragment(in: Screen) -> @location(0) vec4f {
    // Averaging before the curve would let one bright sample fill its pixel, and edges would step.
    let pixel = vec2u(in.pixel.xy);
    let uv = in.pixel.xy / vec2f(textureDimensions(bloom) * 4u);
    let glow = textureSampleLevel(bloom, smooth_sampler, uv, 0.0).rgb * BLOOM;
    let sum = aces(pixel, 0, glow) + aces(pixel, 1, glow) + aces(pixel, 2, glow) + aces(pixel, 3, glow);

    // The R2 low-discrepancy sequence, kept under half a step so that black and white stay pure.
    let noise = fract(dot(vec2f(pixel % 1024u), vec2f(0.7548777, 0.5698403))) - 0.5;
    return vec4f(srgb(sum / 4.0) + noise * (0.98 / 255.0), 1.0);
}
