// One level of bloom from the next larger or smaller, through a tent filter.

@group(0) @binding(0) var other: texture_2d<f32>;
@group(0) @binding(1) var smooth_sampler: sampler;

fn tap(uv: vec2f) -> vec3f {
    return textureSampleLevel(other, smooth_sampler, uv, 0.0).rgb;
}

@fragment
fn fragment(in: Screen) -> @location(0) vec4f {
    let along = 0.75 / vec2f(textureDimensions(other));
    let across = along * vec2f(1.0, -1.0);
    let sum = tap(in.uv + along) + tap(in.uv - along) + tap(in.uv + across) + tap(in.uv - across);
    // On the way up, alpha is the share that the wider glow takes.
    return vec4f(sum / 4.0, 0.65);
}
