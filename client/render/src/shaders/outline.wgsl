// A line around the outside of each silhouette, and a shade on all else, blended over the finished picture.

const FAINT = 0.35;

struct Style {
    // In pixels, and at most 4.
    width: f32,
    dimming: f32,
}

@group(0) @binding(0) var<uniform> style: Style;
@group(0) @binding(1) var coverage: texture_2d<f32>;
@group(0) @binding(2) var tiles: texture_2d<f32>;
@group(0) @binding(3) var smooth_sampler: sampler;

fn covered(texel: vec4f) -> f32 {
    return f32(u32(texel.a * 255.0 + 0.5) & 7u) / 4.0;
}

fn is_seen(texel: vec4f) -> bool {
    return texel.a > 7.5 / 255.0;
}

@fragment
fn fragment(in: Screen) -> @location(0) vec4f {
    let tile = in.pixel.xy / vec2f(textureDimensions(tiles) * 8u);
    let near_edge = textureSampleLevel(tiles, smooth_sampler, tile, 0.0).r > 0.0;
    let pixel = vec2i(in.pixel.xy);
    let last = vec2i(textureDimensions(coverage)) - 1;
    let own = textureLoad(coverage, pixel, 0);
    let radius = i32(ceil(style.width));
    let side = select(0, 2 * radius + 1, near_edge);

    var line = vec4f(0.0);
    for (var y = 0; y < side; y++) {
        for (var x = 0; x < side; x++) {
            let offset = vec2i(x, y) - radius;
            let other = textureLoad(coverage, clamp(pixel + offset, vec2i(0), last), 0);
            let share = covered(other);
            let near = saturate(style.width + share - length(vec2f(offset))) * sign(share);
            let outside = 1.0 - select(0.0, covered(own), all(own.rgb == other.rgb));
            let alpha = near * outside * select(FAINT, 1.0, is_seen(other));
            line = select(line, vec4f(other.rgb, alpha), alpha > line.a);
        }
    }
    let shade = style.dimming * (1.0 - select(0.0, covered(own), is_seen(own)));
    let both = mix(shade, 1.0, line.a);
    return vec4f(line.rgb * (line.a / max(both, 1e-6)), both);
}
