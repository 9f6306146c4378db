// The tables from which culling makes draws. See `draw_lists.rs` and `chunks.rs`.

const CHUNK = 64u;

// The instances that look alike.
struct Group {
    center: vec3f,
    first_level: u32,
    half_size: vec3f,
    // Zero if there is nothing to draw.
    level_count: u32,
    ellipsoid_scale: f32,
}

// One level of detail of one group, with a list of its own.
struct Level {
    error: f32,
    first_entry: u32,
}

// A box around the instances in `CHUNK` neighbouring slots.
struct Chunk {
    cell: vec3i,
    filled: u32,
    center: vec3f,
    half_size: vec3f,
}

// How long one level's list is.
struct LevelCounts {
    // Drawn before there is any depth to test against.
    early: atomic<u32>,
    // Those of them that turn out to show. They overwrite the early ones, from the end backwards.
    kept: atomic<u32>,
    // The others that show, which follow.
    late: atomic<u32>,
}

struct Counts {
    in_frustum: atomic<u32>,
    shaded: atomic<u32>,
    triangles: atomic<u32>,
    candidates: atomic<u32>,
    levels: array<LevelCounts>,
}

// An instance that is still to be tested against the depth pyramid.
struct Candidate {
    slot: u32,
    label: u32,
    level: u32,
    // The corners of its pixels, with x in the low half of each.
    low: u32,
    high: u32,
    nearest: f32,
}

// Marks the `level` of a candidate that was not drawn early.
const LATE = 0x80000000u;
