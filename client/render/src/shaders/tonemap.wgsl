// The exposed HDR picture, made ready for a screen.

@group(0) @binding(0) var hdr: texture_multisampled_2d<f32>;

// Krzysztof Narkowicz's fit of the ACES curve.
fn aces(pixel: vec2u, sample: i32) -> vec3f {
    let x = textureLoad(hdr, pixel, sample).rgb;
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
    let mean = (aces(pixel, 0) + aces(pixel, 1) + aces(pixel, 2) + aces(pixel, 3)) / 4.0;

    // The R2 low-discrepancy sequence, kept under half a step so that black and white stay pure.
    let noise = fract(dot(vec2f(pixel % 1024u), vec2f(0.7548777, 0.5698403))) - 0.5;
    return vec4f(srgb(mean) + noise * (0.98 / 255.0), 1.0);
}
