// Lit surfaces and the sky, into the HDR target.

struct Fragment {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    // Followed by `Surface.error`.
    @location(1) normal: vec4f,
    @location(2) tangent: vec4f,
    @location(3) uvs: vec4f,
    // For a layer, its `layer_shares`.
    @location(4) color: vec4f,
}

@vertex
fn vertex(in: Vertex) -> Fragment {
    let instance = instances[in.slot];
    let axes = axes_of(instance);
    let position = origin_of(instance) + axes * in.position;

    // Cofactors carry normals through any scale and shear, but turn them inward in a mirror.
    let size = max(largest(axes[0]), max(largest(axes[1]), largest(axes[2])));
    let shape = axes * (1.0 / max(size, 1e-30));
    let cofactors = mat3x3f(
        cross(shape[1], shape[2]),
        cross(shape[2], shape[0]),
        cross(shape[0], shape[1]),
    );
    let handedness = select(1.0, -1.0, (instance.group_and_flags & MIRRORED) != 0u);
    var color = tint_of(in);
    if LAYER {
        color = layer_shares(in).xyxy;
    }
    return Fragment(
        eye.clip_from_relative * vec4f(position, 1.0),
        position,
        vec4f(unit(cofactors * in.normal.xyz) * handedness, bitcast<f32>(in.label)),
        vec4f(unit(shape * in.tangent.xyz), in.tangent.w * handedness),
        uvs_of(instance, in),
        color,
    );
}

fn bent_normal(in: Fragment, normal: vec3f) -> vec3f {
    let uv = place(material.placements[2], in.uvs);
    let texel = sample_texture(normal_texture, normal_sampler, uv).xyz * 2.0 - 1.0;

    // Without tangents, solve for the directions in which u grows and v shrinks.
    let uv_x = dpdx(uv);
    let uv_y = dpdy(uv);
    let position_x = dpdx(in.position);
    let position_y = dpdy(in.position);
    let winding = sign(uv_x.x * uv_y.y - uv_y.x * uv_x.y);
    let rightward = (position_x * uv_y.y - position_y * uv_x.y) * winding;
    let upward = (position_x * uv_y.x - position_y * uv_x.x) * winding;

    let given = abs(in.tangent.w) > 0.5;
    let along = select(rightward, in.tangent.xyz, given);
    let tangent = unit(along - normal * dot(normal, along));
    let across = cross(normal, tangent);
    let bitangent = across * sign(select(dot(across, upward), in.tangent.w, given));
    let slope = (tangent * texel.x + bitangent * texel.y) * material.normal_scale;
    return unit(slope + normal * max(texel.z, 1e-3));
}

fn is_cut_away(in: Fragment) -> bool {
    return SECTION && in.position.y > eye.section;
}

// A surface's colour when lights are ignored. `facing` is 1 where it faces the eye.
fn plain_color(base: vec3f, facing: f32) -> vec3f {
    if eye.shading == 1u || (ALPHA_MODE == 2u && material.unlit != 0u) {
        return base;
    }
    return select(vec3f(0.03, 0.034, 0.04), vec3f(0.1, 0.36, 0.2), eye.shading == 3u) * (0.3 + 0.7 * facing);
}

@fragment
fn edge_fragment(in: Fragment) -> @location(0) vec4f {
    if is_cut_away(in) {
        discard;
    }
    return vec4f(expose(select(vec3f(0.5, 0.56, 0.62), vec3f(0.008, 0.04, 0.02), eye.shading == 3u)), 1.0);
}

// The inside of what a section has opened.
@fragment
fn cap_fragment(in: Fragment) -> @location(0) vec4f {
    if is_cut_away(in) {
        discard;
    }
    return vec4f(0.0, 0.0, 0.0, 1.0);
}

@fragment
fn fragment(in: Fragment, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let color = base_color(in.uvs, select(in.color, vec4f(1.0), LAYER));
    let cover = select(1.0, saturate(in.color.x / max(in.color.y, 1e-3)), LAYER);
    let mesh_normal = unit(in.normal.xyz);
    var normal = mesh_normal;
    var metallic = material.metallic;
    var roughness = material.roughness;
    var emissive = material.emissive;
    var occlusion = 1.0;
    if TEXTURES > 1u {
        var uv = place(material.placements[1], in.uvs);
        let texel = sample_texture(metallic_roughness_texture, metallic_roughness_sampler, uv);
        roughness *= texel.g;
        metallic *= texel.b;
        normal = bent_normal(in, mesh_normal);
        uv = place(material.placements[3], in.uvs);
        let open = sample_texture(occlusion_texture, occlusion_sampler, uv).r;
        occlusion = mix(1.0, open, material.occlusion_strength);
        uv = place(material.placements[4], in.uvs);
        emissive *= sample_texture(emissive_texture, emissive_sampler, uv).rgb;
    }
    let facet = unit(cross(unit(dpdx(in.position)), unit(dpdy(in.position))));
    let curvature = length(fwidth(mesh_normal)) / max(length(fwidth(in.position)), 1e-9);
    if (ALPHA_MODE == 1u && color.a < material.alpha_cutoff) || (LAYER && cover == 0.0) || is_cut_away(in) {
        discard;
    }

    let side = select(-1.0, 1.0, front);
    let to_eye = -select(unit(in.position), eye.rays[2], eye.ortho_range > 0.0);
    let surface = Surface(
        in.position,
        to_eye,
        normal * side,
        mesh_normal * side,
        select(-facet, facet, dot(facet, to_eye) > 0.0),
        saturate(curvature * 10.0),
        in.normal.w,
        color.rgb * (1.0 - metallic),
        mix(vec3f(0.04), color.rgb, metallic),
        clamp(roughness, SMOOTHEST, 1.0),
    );
    var radiance = color.rgb;
    if PLAIN {
        radiance = plain_color(color.rgb, abs(dot(facet, to_eye)));
    } else if material.unlit == 0u {
        let cluster = cluster_at(in.clip.xy, in.position);
        var openness = 1.0;
        if !DRAFT && ALPHA_MODE != 2u {
            openness = ambient_openness(in.clip.xy, in.position);
        }
        let indirect = indirect_light(surface, cluster, openness) * occlusion;
        radiance = direct_light(surface, cluster) + indirect + emissive;
    }
    return vec4f(expose(radiance), cover * select(1.0, saturate(color.a), ALPHA_MODE == 2u));
}

struct Ray {
    @builtin(position) clip: vec4f,
    @location(0) direction: vec3f,
}

// One triangle over the whole screen, infinitely far away.
@vertex
fn sky_vertex(@builtin(vertex_index) corner: u32) -> Ray {
    let screen = vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0;
    return Ray(vec4f(screen, 0.0, 1.0), ray_step(screen));
}

@fragment
fn sky_fragment(in: Ray) -> @location(0) vec4f {
    return vec4f(expose(select(vec3f(0.018, 0.02, 0.024), hemisphere(normalize(in.direction).y), eye.shading == 0u)), 1.0);
}
