// The passes that ask only where a surface is: depth, shadow maps, picking and outlines.

struct Covered {
    @builtin(position) @invariant clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) color: vec4f,
    // The slot, or the colour of an outline.
    @location(2) @interpolate(flat) label: u32,
    // Positive above the section.
    @location(3) above: f32,
}

fn clip_of(instance: Instance, point: vec3f) -> vec4f {
    let position = origin_of(instance) + axes_of(instance) * point;
    return eye.clip_from_relative * vec4f(position, 1.0);
}

fn covered(in: Vertex, label: u32) -> Covered {
    let instance = instances[in.slot];
    let above = select(-1.0, (origin_of(instance) + axes_of(instance) * in.position).y - eye.section, SECTION);
    return Covered(clip_of(instance, in.position), uvs_of(instance, in), tint_of(in), label, above);
}

@vertex
fn vertex(in: Vertex) -> Covered {
    return covered(in, in.slot);
}

@vertex
fn outlined_vertex(in: Vertex) -> Covered {
    return covered(in, in.label);
}

// For a pipeline without a fragment shader.
@vertex
fn bare_vertex(@location(0) point: vec3f, @location(5) slot: u32) -> @builtin(position) @invariant vec4f {
    return clip_of(instances[slot], point);
}

// One triangle over the whole target, at the far end.
@vertex
fn far_vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

fn is_hole(in: Covered, blended_cutoff: f32) -> bool {
    let cutoff = select(blended_cutoff, material.alpha_cutoff, ALPHA_MODE == 1u);
    return (ALPHA_MODE != 0u && base_color(in.uvs, in.color).a < cutoff) || in.above > 0.0;
}

// Leaves that were exported as blended cast a shadow, and glass does not.
@fragment
fn cut_holes(in: Covered) {
    if is_hole(in, 0.5) {
        discard;
    }
}

@fragment
fn pick(in: Covered) -> @location(0) u32 {
    if is_hole(in, 0.01) {
        discard;
    }
    return in.label + 1u;
}

@fragment
fn silhouette(in: Covered) -> @location(0) vec4f {
    if is_hole(in, 0.01) {
        discard;
    }
    return vec4f(unpack4x8unorm(in.label).rgb, 0.5);
}

@fragment
fn seen_silhouette(in: Covered) -> @location(0) vec4f {
    if is_hole(in, 0.01) {
        discard;
    }
    return vec4f(unpack4x8unorm(in.label).rgb, 1.0);
}
