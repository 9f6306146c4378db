// One triangle over the whole target.

struct Screen {
    @builtin(position) pixel: vec4f,
    // (0, 0) is the top left.
    @location(0) uv: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> Screen {
    let uv = vec2f(vec2u(corner & 1u, corner >> 1u)) * 2.0;
    return Screen(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}
