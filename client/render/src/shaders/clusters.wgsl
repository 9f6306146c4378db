// Finding the probes and lights that reach a fragment.

const COLUMNS = 16u;
const ROWS = 16u;
const SLICES = 32u;

// The loops' counts are here and not in a uniform because lavapipe runs the shader even for
// fragments that fail a multisampled depth test. Those read zero from storage, and so end early.
struct Clusters {
    sun_count: u32,
    probe_words: u32,
    // The first word that has a light in each slice, and the one past the last.
    light_words: array<vec2u, SLICES>,
    // A bit for each source, for each column, then each row, then each slice.
    masks: array<u32>,
}

struct Cluster {
    // Where the masks of its column, row and slice start.
    masks: vec3u,
    slice: u32,
}

fn cluster_at(pixel: vec2f, position: vec3f) -> Cluster {
    let depth = dot(position, eye.rays[2]);
    let level = select(log2(max(depth, 1e-3)), depth, eye.ortho_range > 0.0);
    let map = lighting.cluster_map;
    let last = vec3f(vec3u(COLUMNS, ROWS, SLICES) - 1u);
    let cell = vec3u(clamp(vec3f(pixel * map.xy, level * map.z + map.w), vec3f(0.0), last));
    return Cluster((cell + vec3u(0u, COLUMNS, COLUMNS + ROWS)) * lighting.cluster_words, cell.z);
}

fn members(cluster: Cluster, word: u32) -> u32 {
    let at = cluster.masks + word;
    return clusters.masks[at.x] & clusters.masks[at.y] & clusters.masks[at.z];
}

// One of the four texels that describe a probe or a light.
fn source(index: u32, part: u32) -> vec4u {
    return textureLoad(sources, vec2u((index & 255u) * 4u + part, index >> 8u), 0);
}
