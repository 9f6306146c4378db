// The farthest depth in each pixel, and then in ever larger squares of pixels.

// An entry point reads one or the other.
@group(0) @binding(0) var depths: DepthSamples;
@group(0) @binding(0) var finer: texture_2d<f32>;
@group(0) @binding(1) var coarser: texture_storage_2d<r32float, write>;

// The pyramid is larger than the picture, whose last row and column fill the rest.
@compute @workgroup_size(8, 8)
fn found(@builtin(global_invocation_id) id: vec3u) {
    let pixel = min(id.xy, textureDimensions(depths) - 1u);
    var farthest = textureLoad(depths, pixel, 0);
    if LAST_SAMPLE > 0 {
        farthest = min(farthest, textureLoad(depths, pixel, min(1, LAST_SAMPLE)));
        farthest = min(farthest, textureLoad(depths, pixel, min(2, LAST_SAMPLE)));
        farthest = min(farthest, textureLoad(depths, pixel, LAST_SAMPLE));
    }
    textureStore(coarser, id.xy, vec4f(farthest));
}

@compute @workgroup_size(8, 8)
fn halve(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < textureDimensions(coarser)) {
        let corner = id.xy * 2u;
        let upper = min(textureLoad(finer, corner, 0), textureLoad(finer, corner + vec2u(1u, 0u), 0));
        let lower = min(textureLoad(finer, corner + vec2u(0u, 1u), 0), textureLoad(finer, corner + 1u, 0));
        textureStore(coarser, id.xy, min(upper, lower));
    }
}
