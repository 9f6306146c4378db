// Fits a box around each chunk of instances that has changed.

// It takes the place of the eye, which this has no use for.
@group(0) @binding(0) var<storage> stale: array<u32>;
@group(0) @binding(2) var<storage> groups: array<Group>;
@group(0) @binding(3) var<storage, read_write> chunks: array<Chunk>;

@compute @workgroup_size(64)
fn refit(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&stale) {
        return;
    }
    let index = stale[id.x];
    var chunk = Chunk();
    var low = vec3f(3e38);
    var high = vec3f(-3e38);
    var tame = true;
    for (var slot = index * CHUNK; slot < min((index + 1u) * CHUNK, arrayLength(&instances)); slot++) {
        let instance = instances[slot];
        let group = groups[instance.group_and_flags & GROUP_BITS];
        if group.level_count == 0u {
            continue;
        }
        chunk.cell = select(chunk.cell, instance.cell, chunk.filled == 0u);
        chunk.filled = 1u;
        let axes = axes_of(instance);
        let sizes = mat3x3f(abs(axes[0]), abs(axes[1]), abs(axes[2]));
        let origin = vec3f(instance.cell - chunk.cell) * CELL + offset_of(instance);
        let center = origin + axes * group.center;
        let rounding = (abs(origin) + sizes * (abs(group.center) + group.half_size) + CELL) * 1e-5;
        let half_size = sizes * group.half_size + rounding;
        tame = tame && all(half_size < vec3f(1e25));
        low = min(low, center - half_size);
        high = max(high, center + half_size);
    }
    chunk.center = select(vec3f(0.0), (low + high) / 2.0, tame);
    chunk.half_size = select(vec3f(1e32), (high - low) / 2.0, tame);
    chunks[index] = chunk;
}
