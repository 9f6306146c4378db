// Each instance in one flat colour.

@group(0) @binding(0) var<uniform> clip_from_world: mat4x4f;

@vertex
fn vertex(
    @location(0) point: vec3f,
    @location(1) x: vec4f,
    @location(2) y: vec4f,
    @location(3) z: vec4f,
) -> @builtin(position) vec4f {
    return clip_from_world * vec4f(vec4f(point, 1.0) * mat3x4f(x, y, z), 1.0);
}

@fragment
fn fragment() -> @location(0) vec4f {
    return vec4f(1.0);
}
