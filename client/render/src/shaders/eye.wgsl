// The frustum of a pass. Positions in shaders are relative to its eye.

const CELL = 1000.0;

struct Eye {
    clip_from_relative: mat4x4f,
    planes: array<vec4f, 6>,
    // Takes (x, y, 1) on the screen to a point one metre ahead.
    rays: mat3x3f,
    cell: vec3i,
    required_flags: u32,
    offset: vec3f,
    smallest_radius: f32,
    // Half of the depth that an orthographic eye sees. Zero in perspective.
    ortho_range: f32,
    // An instance that is smaller than this and encloses the eye is not drawn.
    bulb_radius: f32,
    // Nothing higher than this is drawn.
    section: f32,
    // 0 is lit, 1 unlit, 2 wireframe, 3 collision.
    shading: u32,
}

@group(0) @binding(0) var<uniform> eye: Eye;

fn relative(cell: vec3i, offset: vec3f) -> vec3f {
    return vec3f(cell - eye.cell) * CELL + (offset - eye.offset);
}

// The ray through a place on the screen is `ray_start + ray_step * metres ahead`.
fn ray_start(screen: vec2f) -> vec3f {
    return select(vec3f(0.0), eye.rays * vec3f(screen, 0.0), eye.ortho_range > 0.0);
}

fn ray_step(screen: vec2f) -> vec3f {
    return select(eye.rays * vec3f(screen, 1.0), eye.rays[2], eye.ortho_range > 0.0);
}

// How many metres ahead a value of the depth buffer is.
fn ahead(depth: f32) -> f32 {
    // In perspective this is the near plane, and else the depth of the eye itself.
    let offset = eye.clip_from_relative[3].z;
    return select(offset / max(depth, 1e-20), 2.0 * eye.ortho_range * (offset - depth), eye.ortho_range > 0.0);
}

fn largest(v: vec3f) -> f32 {
    return max(abs(v.x), max(abs(v.y), abs(v.z)));
}

// Unlike `normalize`, this survives zero, and lengths whose square is out of range.
fn unit(v: vec3f) -> vec3f {
    let scaled = v / max(largest(v), 1e-30);
    return scaled * inverseSqrt(max(dot(scaled, scaled), 1e-30));
}
