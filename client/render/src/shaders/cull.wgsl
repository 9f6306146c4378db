// Sorts the instances in a frustum into one list for each group, then sizes the draws.

struct Group {
    center: vec3f,
    first_visible: u32,
    half_size: vec3f,
    drawable: u32,
}

struct Draw {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
    group: u32,
}

@group(1) @binding(0) var<storage> groups: array<Group>;
// Group 0 holds the empty slots and is never drawn, so its counter is free to hold the total.
@group(1) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(1) @binding(2) var<storage, read_write> visible: array<u32>;
@group(1) @binding(3) var<storage, read_write> draws: array<Draw>;

@compute @workgroup_size(256)
fn cull(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&instances) {
        return;
    }
    let instance = instances[id.x];
    let index = instance.group_and_flags & GROUP_BITS;
    let group = groups[index];
    let flagged = (instance.group_and_flags & eye.required_flags) == eye.required_flags;
    if group.drawable == 0u || !flagged {
        return;
    }

    let axes = axes_of(instance);
    let center = origin_of(instance) + axes * group.center;
    let radius = length(mat3x3f(abs(axes[0]), abs(axes[1]), abs(axes[2])) * group.half_size);
    var inside = radius >= eye.smallest_radius;
    if radius < eye.bulb_radius {
        let faces = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
        let volume = abs(dot(faces[0], axes[0]));
        inside = inside && any(abs(center * faces) >= group.half_size * volume);
    }
    for (var i = 0; i < 6; i++) {
        let plane = eye.planes[i];
        let reach = dot(abs(plane.xyz * axes), group.half_size);
        inside = inside && dot(plane.xyz, center) + plane.w + reach >= 0.0;
    }
    if inside {
        visible[group.first_visible + atomicAdd(&counts[index], 1u)] = id.x;
    }
}

@compute @workgroup_size(256)
fn size_draws(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&draws) {
        draws[id.x].instance_count = atomicLoad(&counts[draws[id.x].group]);
    }
    if id.x > 0u && id.x < arrayLength(&groups) {
        atomicAdd(&counts[0], atomicLoad(&counts[id.x]));
    }
}
