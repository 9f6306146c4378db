// Ambient occlusion from the height of the horizon in four directions. Directions and distances
// repeat every 4×4 texels, which the blur then averages exactly.

// In metres.
const RADIUS = 1.2;
// As a share of the view's height.
const WIDEST = 0.2;
const STEPS = 3u;

@group(0) @binding(1) var depths: texture_2d<f32>;

fn point_at(texel: vec2i) -> vec3f {
    let size = vec2i(textureDimensions(depths));
    let within = clamp(texel, vec2i(0), size - 1);
    let depth = select(1e12, textureLoad(depths, within, 0).r, all(within == texel));
    let screen = ((vec2f(texel) + 0.5) / vec2f(size) * 2.0 - 1.0) * vec2f(1.0, -1.0);
    return ray_start(screen) + ray_step(screen) * depth;
}

// The step to the nearer of two neighbours, which is the likelier to lie on the same surface.
fn tangent(texel: vec2i, center: vec3f, along: vec2i) -> vec3f {
    let after = point_at(texel + along) - center;
    let before = center - point_at(texel - along);
    return select(before, after, dot(after, after) < dot(before, before));
}

@fragment
fn fragment(in: Screen) -> @location(0) vec4f {
    let texel = vec2i(in.pixel.xy);
    let depth = textureLoad(depths, texel, 0).r;
    let center = point_at(texel);
    let normal = unit(cross(tangent(texel, center, vec2i(0, 1)), tangent(texel, center, vec2i(1, 0))));
    let rows = f32(textureDimensions(depths).y);
    let spacing = 2.0 * length(eye.rays[1]) / rows * select(depth, 1.0, eye.ortho_range > 0.0);
    let reach = min(RADIUS / spacing, rows * WIDEST);
    // Gentle curves stay open, and so do the steps of an orthographic depth buffer.
    let level = 0.1 + eye.ortho_range * 3e-7 / spacing;

    let place = u32(texel.x & 3) + u32(texel.y & 3) * 4u;
    let turn = (f32((place * 5u) & 15u) + 0.5) * (1.5707963 / 16.0);
    let stagger = (f32(reverseBits(place) >> 28u) + 0.5) / 16.0;
    var heading = vec2f(cos(turn), sin(turn));
    var closed = 0.0;
    if depth < 1e12 && reach > 1.0 {
        for (var side = 0u; side < 4u; side++) {
            var horizon = 0.0;
            for (var i = 0u; i < STEPS; i++) {
                let along = (f32(i) + fract(stagger + f32(side) * 0.25)) / f32(STEPS);
                let offset = heading * mix(1.0, reach, along * along);
                let to = point_at(texel + vec2i(round(offset))) - center;
                let distance = max(length(to), 1e-9);
                let sine = saturate((dot(to, normal) / distance - level) / 0.9);
                horizon = max(horizon, sine * saturate(2.0 - distance * (1.5 / RADIUS)));
            }
            closed += horizon * horizon / 4.0;
            heading = vec2f(-heading.y, heading.x);
        }
    }
    // Squared, for the occluders that a depth buffer cannot show.
    return vec4f((1.0 - closed) * (1.0 - closed), depth, 0.0, 0.0);
}
