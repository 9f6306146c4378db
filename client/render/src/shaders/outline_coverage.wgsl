// Each pixel's foremost silhouette, and how many of its samples that covers.

// Alpha is 1 where an outlined surface is seen, and 0.5 where it is behind something.
@group(0) @binding(0) var silhouettes: ColorSamples;

@fragment
fn fragment(in: Screen) -> @location(0) vec4f {
    let pixel = vec2u(in.pixel.xy);
    let samples = vec4u(
        pack4x8unorm(textureLoad(silhouettes, pixel, 0)),
        pack4x8unorm(textureLoad(silhouettes, pixel, min(1, LAST_SAMPLE))),
        pack4x8unorm(textureLoad(silhouettes, pixel, min(2, LAST_SAMPLE))),
        pack4x8unorm(textureLoad(silhouettes, pixel, min(3, LAST_SAMPLE))),
    );
    let best = max(max(samples.x, samples.y), max(samples.z, samples.w));
    let alike = ((samples ^ vec4u(best)) & vec4u(0xffffffu)) == vec4u(0u);
    let count = dot(vec4f(alike & (samples != vec4u(0u))), vec4f(1.0));
    // The count is in alpha's low bits, and above them is whether the surface is seen.
    let front = unpack4x8unorm(best);
    return vec4f(front.rgb, (count + select(0.0, 8.0, front.a > 0.75)) / 255.0);
}
