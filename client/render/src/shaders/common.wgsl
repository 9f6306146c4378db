// What every pass over the instances shares. Positions in shaders are relative to the eye.

const CELL = 1000.0;

const GROUP_BITS = 0x3fffffffu;
const MIRRORED = 0x40000000u;

struct Eye {
    clip_from_relative: mat4x4f,
    planes: array<vec4f, 6>,
    // Takes (x, y, 1) on the screen to a direction in the world.
    rays: mat3x3f,
    cell: vec3i,
    required_flags: u32,
    offset: vec3f,
    smallest_radius: f32,
}

struct Instance {
    x_axis: vec3f,
    offset_x: f32,
    y_axis: vec3f,
    offset_y: f32,
    z_axis: vec3f,
    offset_z: f32,
    cell: vec3i,
    group_and_flags: u32,
}

@group(0) @binding(0) var<uniform> eye: Eye;
@group(0) @binding(1) var<storage> instances: array<Instance>;

fn relative(cell: vec3i, offset: vec3f) -> vec3f {
    return vec3f(cell - eye.cell) * CELL + (offset - eye.offset);
}

fn axes_of(instance: Instance) -> mat3x3f {
    return mat3x3f(instance.x_axis, instance.y_axis, instance.z_axis);
}

fn origin_of(instance: Instance) -> vec3f {
    return relative(instance.cell, vec3f(instance.offset_x, instance.offset_y, instance.offset_z));
}

fn largest(v: vec3f) -> f32 {
    return max(abs(v.x), max(abs(v.y), abs(v.z)));
}

// Unlike `normalize`, this survives zero, and lengths whose square is out of range.
fn unit(v: vec3f) -> vec3f {
    let scaled = v / max(largest(v), 1e-30);
    return scaled * inverseSqrt(max(dot(scaled, scaled), 1e-30));
}
