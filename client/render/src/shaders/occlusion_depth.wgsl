// How many metres ahead every other pixel of every other row is.

@group(0) @binding(1) var depths: DepthSamples;

@fragment
fn fragment(in: Screen) -> @location(0) vec4f {
    let depth = textureLoad(depths, vec2u(in.pixel.xy) * 2u, 0);
    return vec4f(select(min(ahead(depth), 1e12), 1e12, depth == 0.0));
}
