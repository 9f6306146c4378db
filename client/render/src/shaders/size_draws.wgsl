// Writes the arguments of the indirect draws, from the lengths of the lists.

// One primitive at one level of one group.
struct SubDraw {
    index_count: u32,
    first_index: u32,
    base_vertex: i32,
    level: u32,
    // 1 for a mesh's first primitive, by which its instances are counted.
    leads: u32,
}

struct Arguments {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

@group(0) @binding(0) var<storage> sub_draws: array<SubDraw>;
@group(0) @binding(1) var<storage> levels: array<Level>;
@group(0) @binding(2) var<storage, read_write> counts: Counts;
// A set for all that shows, and then one for what is late.
@group(0) @binding(3) var<storage, read_write> arguments: array<Arguments>;

fn draw(sub_draw: SubDraw, first: u32, count: u32) -> Arguments {
    let first_instance = select(0u, levels[sub_draw.level].first_entry + first, count > 0u);
    return Arguments(sub_draw.index_count, count, sub_draw.first_index, sub_draw.base_vertex, first_instance);
}

fn show(index: u32, sub_draw: SubDraw, first: u32, count: u32) {
    arguments[index] = draw(sub_draw, first, count);
    if count > 0u {
        atomicAdd(&counts.shaded, count * sub_draw.leads);
        atomicAdd(&counts.triangles, count * (sub_draw.index_count / 3u));
    }
}

@compute @workgroup_size(64)
fn size_early(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&sub_draws) {
        let sub_draw = sub_draws[id.x];
        show(id.x, sub_draw, 0u, atomicLoad(&counts.levels[sub_draw.level].early));
    }
}

@compute @workgroup_size(64)
fn size_retested(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&sub_draws) {
        let sub_draw = sub_draws[id.x];
        let early = atomicLoad(&counts.levels[sub_draw.level].early);
        let kept = atomicLoad(&counts.levels[sub_draw.level].kept);
        let late = atomicLoad(&counts.levels[sub_draw.level].late);
        show(id.x, sub_draw, early - kept, kept + late);
        arguments[arrayLength(&sub_draws) + id.x] = draw(sub_draw, early, late);
    }
}
