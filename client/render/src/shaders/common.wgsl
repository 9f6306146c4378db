// What every pass over the instances shares.

const GROUP_BITS = 0x07ffffffu;
const MIRRORED = 0x40000000u;
const BLOCK = 0x20000000u;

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

@group(0) @binding(1) var<storage> instances: array<Instance>;

fn axes_of(instance: Instance) -> mat3x3f {
    return mat3x3f(instance.x_axis, instance.y_axis, instance.z_axis);
}

fn offset_of(instance: Instance) -> vec3f {
    return vec3f(instance.offset_x, instance.offset_y, instance.offset_z);
}

fn origin_of(instance: Instance) -> vec3f {
    return relative(instance.cell, offset_of(instance));
}
