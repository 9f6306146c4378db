// The light that is too bright for a screen, at a quarter of the picture's size.

// Exposed radiance. The tone curve has all but reached white here.
const THRESHOLD = 4.0;
// The excess levels off towards this, so that one glint does not flood the picture.
const MAX_EXCESS = 100.0;

@group(0) @binding(0) var<uniform> factor: f32;
@group(0) @binding(1) var hdr: ColorSamples;

@fragment
fn fragment(in: Screen) -> @location(0) vec4f {
    let last = textureDimensions(hdr) - 1u;
    var sum = vec3f(0.0);
    for (var i = 0u; i < 16u; i++) {
        let pixel = min(vec2u(in.pixel.xy) * 4u + vec2u(i & 3u, i >> 2u), last);
        let color = min(textureLoad(hdr, pixel, 0).rgb * factor, vec3f(1e9));
        let peak = max(max(color.r, color.g), max(color.b, THRESHOLD));
        let excess = peak - THRESHOLD;
        sum += color / peak * (excess / (1.0 + excess / MAX_EXCESS));
    }
    return vec4f(sum / 16.0, 1.0);
}
