// An endless grid on a plane through the world's origin, blended over the finished picture.

const LEVELS = 16;
// What a flat view has in place of the sky, and draws edges with. Both are sRGB.
const BACKDROP_COLOR = vec3f(0.135, 0.145, 0.17);
const EDGE_COLOR = vec4f(0.05, 0.055, 0.07, 0.7);

struct Grid {
    // The plane's two axes and its normal, each with the eye's coordinate along it.
    axes: array<vec4f, 3>,
    // Of the lines on which the first and the second coordinate is zero.
    colors: array<vec4f, 2>,
    // The eye's two coordinates within a cell, and the cell's side. From the second level on,
    // each is ten times the last.
    levels: array<vec4f, LEVELS>,
    pixels_per_point: f32,
    // Whether it lies behind everything, in place of at its own depth.
    backdrop: u32,
}

@group(0) @binding(1) var<uniform> grid: Grid;
@group(0) @binding(2) var depths: DepthSamples;

// `point` is how many metres one point of the screen spans.
fn line(distance: f32, point: f32, width: f32) -> f32 {
    return saturate((width / 2.0 - abs(distance) / point) * grid.pixels_per_point + 0.5);
}

// A line's strength depends only on how far apart its kind appear, so levels hand over unseen.
fn level_lines(level: vec4f, within: f32, along: f32, point: f32) -> f32 {
    let cells = (along + within) / level.z;
    let apart = level.z / point;
    let strength = 0.16 * smoothstep(4.0, 30.0, apart) + 0.14 * smoothstep(30.0, 300.0, apart);
    return strength * line((cells - round(cells)) * level.z, point, 1.0);
}

fn lines(axis: u32, along: f32, point: f32) -> f32 {
    let finest = ceil(log2(4.0 * point / grid.levels[1].z) * 0.30103) + 1.0;
    let first = clamp(i32(finest), 0, LEVELS - 3);
    let a = grid.levels[first];
    let b = grid.levels[first + 1];
    let c = grid.levels[first + 2];
    let coarse = max(level_lines(b, b[axis], along, point), level_lines(c, c[axis], along, point));
    return max(level_lines(a, a[axis], along, point), coarse);
}

@fragment
fn fragment(in: Screen) -> @location(0) vec4f {
    let screen = vec2f(in.uv.x * 2.0 - 1.0, 1.0 - in.uv.y * 2.0);
    let axes = mat3x3f(grid.axes[0].xyz, grid.axes[1].xyz, grid.axes[2].xyz);
    let start = ray_start(screen) * axes;
    let heading = ray_step(screen) * axes;
    let backdrop = grid.backdrop != 0u;
    let distance = select(-(grid.axes[2].w + start.z) / heading.z, 0.0, backdrop);
    let at = start.xy + heading.xy * distance;
    let point = sqrt(dpdx(at) * dpdx(at) + dpdy(at) * dpdy(at)) * grid.pixels_per_point;

    // A floor in the grid's own plane hides it, wherever in the pixel its samples lie.
    let behind = distance + fwidth(distance) + 1e-3 * abs(distance) + eye.ortho_range * 5e-7;
    let pixel = vec2u(in.pixel.xy);
    let depth = vec4f(
        textureLoad(depths, pixel, 0),
        textureLoad(depths, pixel, min(1, LAST_SAMPLE)),
        textureLoad(depths, pixel, min(2, LAST_SAMPLE)),
        textureLoad(depths, pixel, min(3, LAST_SAMPLE)),
    );
    let surfaces = vec4f(ahead(depth.x), ahead(depth.y), ahead(depth.z), ahead(depth.w));
    let open = (depth == vec4f(0.0)) | ((surfaces > vec4f(behind)) & vec4(!backdrop));
    let fade = smoothstep(0.01, 0.2, abs(normalize(heading).z)) * dot(vec4f(open), vec4f(0.25));
    if backdrop && fade == 0.0 && is_on_an_edge(vec2i(pixel), point.x) {
        return EDGE_COLOR;
    }
    if !(fade > 0.0 && (eye.ortho_range > 0.0 || distance > 0.0) && all(point > vec2f(0.0))) {
        discard;
    }

    var color = vec4f(vec3f(1.0), max(lines(0u, at.x, point.x), lines(1u, at.y, point.y)));
    color = with_axis(color, grid.colors[0], line(at.x + grid.axes[0].w, point.x, 1.5));
    color = with_axis(color, grid.colors[1], line(at.y + grid.axes[1].w, point.y, 1.5));
    if backdrop {
        color = vec4f(mix(BACKDROP_COLOR, color.rgb, color.a), 1.0);
    }
    return vec4f(color.rgb, color.a * fade);
}

// Seen from straight above, a wall has the shade of its floor: only the step in depth shows it.
fn is_on_an_edge(pixel: vec2i, point: f32) -> bool {
    let last = vec2i(textureDimensions(depths)) - 1;
    let here = ahead(textureLoad(depths, pixel, 0));
    var drop = 0.0;
    for (var i = 0; i < 2; i++) {
        let step = vec2i(i, 1 - i) * max(i32(grid.pixels_per_point), 1);
        let before = ahead(textureLoad(depths, max(pixel - step, vec2i(0)), 0));
        let after = ahead(textureLoad(depths, min(pixel + step, last), 0));
        // A slope rises on one side as much as it falls on the other.
        drop = max(drop, before + after - 2.0 * here);
    }
    return drop > max(0.03, point);
}

fn with_axis(under: vec4f, axis: vec4f, share: f32) -> vec4f {
    return vec4f(mix(under.rgb, axis.rgb, saturate(share * 4.0)), max(under.a, axis.a * share));
}
