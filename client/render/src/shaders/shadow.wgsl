// Reading shadow maps.

// As in `local_lights.rs`.
const LOCAL_SHADOW_NEAR = 0.01;
// In metres. Nothing thicker lets light through, where texels are no wider than it is thick.
const MAX_TOLERANCE = 0.025;
const MAX_NORMAL_OFFSET = 0.01;
// In texels: twice what `shadows/mod.rs` allows a level of detail, whose error is an estimate.
const CASTER_ERROR = 1.0;
// The radius of the filter, in metres, as far as 3 to 5 texels allow. A draft keeps to 3.
const SOFTNESS = 0.035;

// A surface as a shadow map sees it.
struct Receiver {
    layer: u32,
    texel: vec2f,
    depth: f32,
    // How its plane's depth changes from one texel to the next.
    slope: vec2f,
    // How far apart texels are there, in metres, and how much depth a metre is.
    spacing: f32,
    metre: f32,
}

// A round filter. Each texel is compared with the receiver's own plane, so the maps need
// no bias by slope, which would push thin walls behind what they shade.
fn filtered_shadow(maps: texture_depth_2d_array, at: Receiver, wanted: bool) -> f32 {
    let side = f32(textureDimensions(maps).x);
    let radius = select(clamp(SOFTNESS / at.spacing, 3.0, 5.0), 3.0, DRAFT);
    let across = max(ceil(radius), 3.0);
    // On a steep surface, half of the filter would lie behind it, where no texel can say much.
    let steepness = at.slope / (at.metre * at.spacing);
    let aside = steepness / max(length(steepness), 5.0);
    let middle = at.texel - aside;
    let first = floor(middle + 0.5) - across + 1.0;
    var lit = vec4f(0.0);
    var nearly_lit = vec4f(0.0);
    var total = vec4f(1e-6);
    var i = 0.0;
    if wanted {
        loop {
            let row = floor((i + 0.5) / across);
            let corner = first + vec2f(i - row * across, row) * 2.0;
            let casters = textureGather(maps, nearest_sampler, corner / side, at.layer);
            let x = corner.x - middle.x + vec4f(-0.5, 0.5, 0.5, -0.5);
            let y = corner.y - middle.y + vec4f(0.5, 0.5, -0.5, -0.5);
            let squared = x * x + y * y;
            let inside = max(1.0 - squared / (radius * radius), vec4f(0.0));
            // The tolerance widens outward, so that the faces of a lit corner do not shade each other.
            let tolerance = (squared + 1.0) * at.spacing;
            let plane = max((x - aside.x) * at.slope.x + (y - aside.y) * at.slope.y, vec4f(0.0));
            let above = (casters - at.depth - plane) / at.metre;
            nearly_lit += inside * inside * saturate(1.5 - above / tolerance);
            lit += inside * inside * saturate(1.5 - above / min(tolerance, vec4f(MAX_TOLERANCE)));
            total += inside * inside;
            continuing {
                i += 1.0;
                break if !(i < across * across);
            }
        }
    }
    // The penumbra lies outside the true edge, so the filter carries no light under a wall.
    let shares = vec4f(1.0) * mat2x4f(lit, nearly_lit) / dot(total, vec4f(1.0));
    let ramp = saturate((shares.y - 0.4) / 0.59);
    return min(smoothstep(0.5, 0.7, shares.x), ramp * ramp);
}

// How far to raise a surface. A rounded mesh must clear the corners of its own facets, and a mesh
// with levels of detail must clear whichever of them the map holds.
fn normal_offset(surface: Surface, spacing: f32) -> vec3f {
    let texels = max(surface.rounded, select(0.0, CASTER_ERROR, surface.error > 0.0));
    return surface.mesh_normal * (min(spacing * 0.5, MAX_NORMAL_OFFSET) + texels * spacing + surface.error);
}

// How much of a sun reaches the surface. Each cascade fades into the next by distance from the
// eye, so the seams do not jump when a map is centred anew.
fn sun_visibility(surface: Surface, sun: u32, wanted: bool) -> f32 {
    let right = lighting.suns[sun].right.xyz;
    let axes = mat3x3f(right, lighting.suns[sun].up.xyz, lighting.suns[sun].back.xyz);
    let normal = surface.facet_normal * axes;
    let tilt = normal.xy * vec2f(-1.0, 1.0) / max(normal.z, 0.02);
    let side = f32(textureDimensions(sun_maps).x);
    let metre = 1.0 / lighting.sun_depth;

    let distance = length(surface.position);
    let maps = lighting.suns[sun].maps;
    // The eye may be a tenth of a map's half side from its centre, and the filter needs a margin.
    let reach = 0.88 * vec4f(maps[0].w, maps[1].w, maps[2].w, maps[3].w);
    var cascade = select(4u, u32(dot(step(reach, vec4f(distance)), vec4f(1.0))), wanted);

    var lit = 0.0;
    var remaining = 1.0;
    if cascade < 4u {
        loop {
            let near = select(maps[0], maps[1], cascade == 1u);
            let map = select(near, select(maps[2], maps[3], cascade == 3u), cascade > 1u);
            let spacing = 2.0 * map.w / side;
            let local = (surface.position + normal_offset(surface, spacing)) * axes - map.xyz;
            let texel = local.xy * vec2f(1.0, -1.0) / spacing + side / 2.0;
            let depth = (local.z + map.w) * metre;
            let at = Receiver(sun * 4u + cascade, texel, depth, tilt * spacing * metre, spacing, metre);
            let weight = remaining * saturate((1.0 - distance / (0.88 * map.w)) * 5.0);
            lit += weight * filtered_shadow(sun_maps, at, true);
            remaining -= weight;
            cascade++;
            continuing {
                break if cascade == 4u || !(remaining > 0.0);
            }
        }
    }
    return lit + remaining;
}

// How much of a point or spot light reaches the surface. `shadow` is a `LocalShadow`.
fn local_light_visibility(surface: Surface, to_light: vec3f, spot_back: vec3f, shadow: vec4u) -> f32 {
    let strength = bitcast<f32>(shadow.z);
    // Negative for a light with six faces.
    let spread = bitcast<f32>(shadow.w);
    let size = abs(to_light);
    let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
    let along = vec3f(vec3u(axis) == vec3u(0u, 1u, 2u)) * sign(to_light);
    let face = select(0u, axis * 2u + u32(along.x + along.y + along.z < 0.0), spread < 0.0);
    let layer = (select(shadow.x, shadow.y, face > 3u) >> ((face & 3u) * 8u)) & 255u;
    let back = select(spot_back, along, spread < 0.0);
    let pole = select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(back.y) > 0.75);
    let right = normalize(cross(pole, back));
    let axes = mat3x3f(right, cross(right, back), -back);

    let side = f32(textureDimensions(local_shadow_maps).x);
    let pitch = 2.0 * abs(spread) / side;
    let spacing = pitch * dot(to_light, back);
    let local = (normal_offset(surface, spacing) - to_light) * axes;
    let normal = surface.facet_normal * axes;
    let height = max(-dot(normal, local), 0.02 * local.z);
    let depth = LOCAL_SHADOW_NEAR / local.z;
    let at = Receiver(
        layer,
        local.xy / (local.z * pitch) + side / 2.0,
        depth,
        -normal.xy * (pitch * LOCAL_SHADOW_NEAR / height),
        spacing,
        depth / length(local),
    );
    let shaded = strength > 0.0 && local.z > LOCAL_SHADOW_NEAR;
    return select(1.0, mix(1.0, filtered_shadow(local_shadow_maps, at, shaded), strength), shaded);
}
