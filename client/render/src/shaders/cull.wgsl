// Sorts the instances that can touch a sample into one list for each level of each group.

// In pixels: as far as a rasteriser may move a vertex.
const SNAP = 1.0 / 32.0;

struct Raster {
    size: vec2f,
    // How many metres a level of detail may stray where w is 1.
    tolerance: f32,
    multisampled: u32,
    culls: u32,
    // Whether `retest` follows.
    retested: u32,
}

@group(0) @binding(2) var<uniform> raster: Raster;
// An entry point reads one or the other.
@group(0) @binding(3) var<storage> chunks: array<Chunk>;
@group(0) @binding(3) var<storage> outlined: array<vec2u>;
@group(0) @binding(4) var<storage> groups: array<Group>;
@group(0) @binding(5) var<storage> levels: array<Level>;
@group(0) @binding(6) var<storage, read_write> counts: Counts;
@group(0) @binding(7) var<storage, read_write> entries: array<vec2u>;
@group(0) @binding(8) var<storage, read_write> candidates: array<Candidate>;
// A bit for each slot, set if its instance was occluded when it was last tested.
@group(0) @binding(9) var<storage> occluded: array<u32>;

// An instance's bounds in the world.
struct WorldBounds {
    center: vec3f,
    half_axes: mat3x3f,
    ellipsoid_scale: f32,
    // As far as rounding may move a vertex.
    slack: f32,
}

// How far bounds extend from their centre along a vector, times that vector's length.
fn extent(bounds: WorldBounds, along: vec3f) -> f32 {
    let parts = along * bounds.half_axes;
    let tight = min(dot(abs(parts), vec3f(1.0)), bounds.ellipsoid_scale * length(parts));
    return tight * 1.0001 + dot(abs(along), vec3f(bounds.slack));
}

fn is_outside(bounds: WorldBounds) -> bool {
    return is_behind(bounds, eye.planes[0]) | is_behind(bounds, eye.planes[1])
        | is_behind(bounds, eye.planes[2]) | is_behind(bounds, eye.planes[3])
        | is_behind(bounds, eye.planes[4]) | is_behind(bounds, eye.planes[5]);
}

fn is_behind(bounds: WorldBounds, plane: vec4f) -> bool {
    return dot(plane, vec4f(bounds.center, 1.0)) + extent(bounds, plane.xyz) < 0.0;
}

fn holds_sample(low: vec2f, high: vec2f, sample: vec2f) -> bool {
    return all(ceil(low - sample) <= floor(high - sample));
}

// Four samples lie in the standard pattern of Vulkan, Metal and Direct3D.
fn holds_samples(low: vec2f, high: vec2f) -> bool {
    let four = holds_sample(low, high, vec2f(0.375, 0.125)) | holds_sample(low, high, vec2f(0.875, 0.375))
        | holds_sample(low, high, vec2f(0.125, 0.625)) | holds_sample(low, high, vec2f(0.625, 0.875));
    return select(holds_sample(low, high, vec2f(0.5)), four, raster.multisampled != 0u);
}

fn packed(pixel: vec2f) -> u32 {
    let within = vec2u(clamp(pixel, vec2f(0.0), raster.size - 1.0));
    return within.x | (within.y << 16u);
}

// The most by which these axes lengthen any vector.
fn stretch_of(axes: mat3x3f) -> f32 {
    let products = transpose(axes) * axes;
    return sqrt(largest(abs(products[0]) + abs(products[1]) + abs(products[2])));
}

// Too small to count, or a bulb around the light that is the eye.
fn is_left_out(bounds: WorldBounds, axes: mat3x3f, half_size: vec3f) -> bool {
    let radius = length(abs(bounds.half_axes[0]) + abs(bounds.half_axes[1]) + abs(bounds.half_axes[2]));
    let faces = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let encloses = all(abs(bounds.center * faces) < half_size * abs(dot(faces[0], axes[0])));
    return radius < eye.smallest_radius || (radius < eye.bulb_radius && encloses);
}

struct CullResult {
    in_frustum: bool,
    drawn: bool,
    candidate: Candidate,
}

fn cull_instance(slot: u32) -> CullResult {
    let instance = instances[slot];
    let group = groups[instance.group_and_flags & GROUP_BITS];
    let axes = axes_of(instance);
    let origin = origin_of(instance);
    let offset = axes * group.center;
    let half_axes = mat3x3f(axes[0] * group.half_size.x, axes[1] * group.half_size.y, axes[2] * group.half_size.z);
    let bounds = WorldBounds(origin + offset, half_axes, group.ellipsoid_scale, (largest(origin) + largest(offset)) * 1e-6);
    let flagged = (instance.group_and_flags & eye.required_flags) == eye.required_flags;
    let culls = raster.culls != 0u;

    var result = CullResult();
    result.in_frustum = group.level_count > 0u && flagged
        && !is_left_out(bounds, axes, group.half_size) && !(culls && is_outside(bounds));
    if !result.in_frustum {
        return result;
    }

    // Measured from the ray through the centre, the rectangle is tight even in a corner.
    let rows = transpose(eye.clip_from_relative);
    let clip = eye.clip_from_relative * vec4f(bounds.center, 1.0);
    let nearest_w = clip.w - extent(bounds, rows[3].xyz);
    let screen = clip.xy / clip.w;
    let spread = vec2f(
        extent(bounds, rows[0].xyz - screen.x * rows[3].xyz),
        extent(bounds, rows[1].xyz - screen.y * rows[3].xyz),
    ) / nearest_w;
    let bounded = nearest_w > 0.0 && all(abs(screen) + spread < vec2f(1e3));
    let middle = (screen * vec2f(0.5, -0.5) + 0.5) * raster.size;
    let low = middle - spread * 0.5 * raster.size - SNAP;
    let high = middle + spread * 0.5 * raster.size + SNAP;
    result.drawn = !culls || !bounded || holds_samples(low, high);
    if !result.drawn {
        return result;
    }

    let stretch = stretch_of(axes);
    var level = group.first_level + group.level_count;
    var error = 0.0;
    loop {
        level--;
        error = levels[level].error * stretch;
        continuing {
            break if level == group.first_level || error < raster.tolerance * nearest_w;
        }
    }
    // See `Surface.error`.
    let varies = group.level_count > 1u && raster.tolerance > 0.0;
    let label = select(0.0, select(error, 0.0, level == group.first_level) + 1e-20, varies);

    let inset = select(0.5, 0.125, raster.multisampled != 0u);
    let depth = (clip.z + extent(bounds, rows[2].xyz)) / nearest_w;
    result.candidate = Candidate(
        slot,
        bitcast<u32>(label),
        level,
        select(0u, packed(ceil(low - 1.0 + inset)), bounded),
        select(0u, packed(floor(high - inset)), bounded),
        // With room for a rasteriser's rounding. Nothing covers a depth of 2.
        select(2.0, select(depth * 1.001, depth + 1e-5, eye.ortho_range > 0.0), bounded),
    );
    return result;
}

fn list(level: u32, entry: vec2u) {
    entries[levels[level].first_entry + atomicAdd(&counts.levels[level].early, 1u)] = entry;
}

fn is_seen(chunk: Chunk) -> bool {
    let center = relative(chunk.cell, chunk.center);
    let half = chunk.half_size;
    let half_axes = mat3x3f(half.x, 0.0, 0.0, 0.0, half.y, 0.0, 0.0, 0.0, half.z);
    let bounds = WorldBounds(center, half_axes, 2.0, largest(center) * 1e-5);
    return raster.culls == 0u || (chunk.filled != 0u && !is_outside(bounds));
}

var<workgroup> seen: array<u32, 512>;
var<workgroup> seen_count: atomic<u32>;

// A workgroup tests its chunks, and then the instances of each that is seen.
@compute @workgroup_size(CHUNK)
fn cull(
    @builtin(workgroup_id) workgroup: vec3u,
    @builtin(num_workgroups) workgroups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    // Neighbouring chunks are seen together, so they go to different workgroups.
    let first = thread * workgroups.x + workgroup.x;
    for (var index = first; index < arrayLength(&chunks); index += CHUNK * workgroups.x) {
        if is_seen(chunks[index]) {
            seen[atomicAdd(&seen_count, 1u)] = index;
        }
    }
    workgroupBarrier();

    var left = atomicLoad(&seen_count);
    if left == 0u {
        return;
    }
    var in_frustum = 0u;
    loop {
        left--;
        let slot = seen[left] * CHUNK + thread;
        if slot < arrayLength(&instances) {
            let result = cull_instance(slot);
            in_frustum += u32(result.in_frustum);
            if result.drawn {
                var candidate = result.candidate;
                if raster.retested != 0u && ((occluded[slot / 32u] >> (slot % 32u)) & 1u) != 0u {
                    candidate.level |= LATE;
                } else {
                    list(candidate.level, vec2u(slot, candidate.label));
                }
                if raster.retested != 0u {
                    candidates[atomicAdd(&counts.candidates, 1u)] = candidate;
                }
            }
        }
        continuing {
            break if left == 0u;
        }
    }
    if in_frustum > 0u {
        atomicAdd(&counts.in_frustum, in_frustum);
    }
}

// Each gets the level that its depth was drawn with, and its colour for a label.
@compute @workgroup_size(256)
fn cull_outlined(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&outlined) {
        let result = cull_instance(outlined[id.x].x);
        if result.drawn {
            list(result.candidate.level, outlined[id.x]);
        }
    }
}
