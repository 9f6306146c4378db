// Writes the arguments of the indirect draws, from the lengths of the lists.

// One primitive at one level of one group.
struct Piece {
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

@group(0) @binding(0) var<storage> pieces: array<Piece>;
@group(0) @binding(1) var<storage> levels: array<Level>;
@group(0) @binding(2) var<storage, read_write> counts: Counts;
// A set for all that shows, and then one for what is late.
@group(0) @binding(3) var<storage, read_write> arguments: array<Arguments>;

fn draw(piece: Piece, first: u32, count: u32) -> Arguments {
    let first_instance = select(0u, levels[piece.level].first_entry + first, count > 0u);
    return Arguments(piece.index_count, count, piece.first_index, piece.base_vertex, first_instance);
}

fn show(index: u32, piece: Piece, first: u32, count: u32) {
    arguments[index] = draw(piece, first, count);
    if count > 0u {
        atomicAdd(&counts.shaded, count * piece.leads);
        atomicAdd(&counts.triangles, count * (piece.index_count / 3u));
    }
}

@compute @workgroup_size(64)
fn size_early(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&pieces) {
        let piece = pieces[id.x];
        show(id.x, piece, 0u, atomicLoad(&counts.levels[piece.level].early));
    }
}

@compute @workgroup_size(64)
fn size_retested(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&pieces) {
        let piece = pieces[id.x];
        let early = atomicLoad(&counts.levels[piece.level].early);
        let kept = atomicLoad(&counts.levels[piece.level].kept);
        let late = atomicLoad(&counts.levels[piece.level].late);
        show(id.x, piece, early - kept, kept + late);
        arguments[arrayLength(&pieces) + id.x] = draw(piece, early, late);
    }
}
