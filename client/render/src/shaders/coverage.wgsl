// The passes that ask only where a surface is: shadow maps and picking.

struct Covered {
    @builtin(position) clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) color: vec4f,
    @location(2) @interpolate(flat) slot: u32,
}

@vertex
fn vertex(in: Vertex) -> Covered {
    let instance = instances[in.slot];
    let position = origin_of(instance) + axes_of(instance) * in.position;
    return Covered(eye.clip_from_relative * vec4f(position, 1.0), in.uvs, in.color, in.slot);
}

fn is_hole(in: Covered, blended_cutoff: f32) -> bool {
    let cutoff = select(blended_cutoff, material.alpha_cutoff, ALPHA_MODE == 1u);
    return ALPHA_MODE != 0u && base_color(in.uvs, in.color).a < cutoff;
}

// Leaves that were exported as blended cast a shadow, and glass does not.
@fragment
fn shadow(in: Covered) {
    if is_hole(in, 0.5) {
        discard;
    }
}

@fragment
fn pick(in: Covered) -> @location(0) u32 {
    if is_hole(in, 0.01) {
        discard;
    }
    return in.slot + 1u;
}
