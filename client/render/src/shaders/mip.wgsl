// One mip level from the level above. An sRGB format is decoded before it is averaged.

@group(0) @binding(0) var larger: texture_2d<f32>;
@group(0) @binding(1) var smooth_sampler: sampler;

@fragment
fn fragment(in: Screen) -> @location(0) vec4f {
    return textureSampleLevel(larger, smooth_sampler, in.uv, 0.0);
}
