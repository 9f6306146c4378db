// Which tiles of 8×8 pixels hold the edge of a silhouette. Only near those is an outline sought.

@group(0) @binding(0) var coverage: texture_2d<f32>;

@fragment
fn fragment(in: Screen) -> @location(0) vec4f {
    let corner = vec2u(in.pixel.xy) * 8u;
    let last = textureDimensions(coverage) - 1u;
    let first = textureLoad(coverage, corner, 0);
    var mixed = false;
    // One more row and column, for an edge that runs between two tiles.
    for (var i = 1u; i < 81u; i++) {
        let pixel = min(corner + vec2u(i % 9u, i / 9u), last);
        mixed |= any(textureLoad(coverage, pixel, 0) != first);
    }
    return vec4f(f32(mixed));
}
