// The mean of the 4×4 texels of ambient occlusion around each, of those at a like depth.

@group(0) @binding(1) var noisy: texture_2d<f32>;

@fragment
fn fragment(in: Screen) -> @location(0) vec4f {
    let texel = vec2i(in.pixel.xy);
    let size = vec2i(textureDimensions(noisy));
    let depth = textureLoad(noisy, texel, 0).g;
    let spacing = 2.0 * length(eye.rays[1]) / f32(size.y) * select(depth, 1.0, eye.ortho_range > 0.0);
    var sum = vec2f(0.0);
    for (var i = 0; i < 16; i++) {
        let at = clamp(texel + vec2i(i & 3, i >> 2u) - 2, vec2i(0), size - 1);
        let other = textureLoad(noisy, at, 0);
        sum += vec2f(other.r, 1.0) * saturate(2.0 - abs(other.g - depth) / (8.0 * spacing));
    }
    return vec4f(sum.x / sum.y, depth, 0.0, 0.0);
}
