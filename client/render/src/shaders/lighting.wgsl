// The light that leaves a surface: from lights, probes and the hemisphere.
//
// Loops test at their end. lavapipe runs a whole round even when every lane has left at its start.

// One light of a cluster, attenuated as KHR_lights_punctual recommends. See `LightRow`.
fn punctual(surface: Surface, index: u32) -> vec3f {
    let place = bitcast<vec4f>(source(index, 0u));
    let color = bitcast<vec4f>(source(index, 1u));
    let back = bitcast<vec4f>(source(index, 2u));
    let to_light = select(place.xyz - surface.position, back.xyz, place.w < 0.0);
    let squared = dot(to_light, to_light);
    let direction = to_light * inverseSqrt(max(squared, 1e-20));
    let fraction = squared * max(place.w, 0.0) * place.w;
    let cone = saturate(dot(back.xyz, direction) * color.w + back.w);
    let falloff = saturate(1.0 - fraction * fraction) * cone * cone / max(squared, 1e-4);
    if !(falloff > 0.0 && dot(surface.normal, direction) > 0.0) {
        return vec3f(0.0);
    }
    let lit = local_light_visibility(surface, to_light, back.xyz, source(index, 3u));
    return color.rgb * (falloff * lit) * reflected(surface, direction);
}

fn direct_light(surface: Surface, cluster: Cluster) -> vec3f {
    var sum = vec3f(0.0);
    let suns = clusters.sun_count;
    var i = 0u;
    if suns > 0u {
        loop {
            let back = lighting.suns[i].back.xyz;
            let lit = sun_visibility(surface, i, dot(surface.normal, back) > 0.0);
            sum += lighting.suns[i].color.rgb * reflected(surface, back) * lit;
            continuing {
                i++;
                break if i == suns;
            }
        }
    }
    let words = clusters.light_words[cluster.slice];
    var word = words.x;
    if word < words.y {
        loop {
            var bits = members(cluster, word);
            if bits != 0u {
                loop {
                    sum += punctual(surface, word * 32u + firstTrailingBit(bits));
                    bits &= bits - 1u;
                    continuing {
                        break if bits == 0u;
                    }
                }
            }
            continuing {
                word++;
                break if word == words.y;
            }
        }
    }
    return sum;
}

// Cube maps are left-handed, so the world's Z is stored reversed.
fn read_cube(direction: vec3f, layer: f32, level: f32) -> vec3f {
    let stored = direction * vec3f(1.0, 1.0, -1.0);
    return textureSampleLevel(cubes, smooth_sampler, stored, i32(layer), level).rgb;
}

// The share of the sky that nearby surfaces leave open, from the half-size map's four nearest
// texels, weighted towards those at this depth.
fn ambient_openness(pixel: vec2f, position: vec3f) -> f32 {
    let texel = (pixel - 0.5) / 2.0;
    let uv = (floor(texel) + 1.0) / vec2f(textureDimensions(occlusion_map));
    let open = textureGather(0, occlusion_map, nearest_sampler, uv);
    let depths = textureGather(1, occlusion_map, nearest_sampler, uv);
    let t = fract(texel) + 0.01;
    let s = 1.02 - t;
    let depth = dot(position, eye.rays[2]);
    let near_enough = 0.01 * length(eye.rays[1]) * select(depth, 1.0, eye.ortho_range > 0.0);
    let gap = min(1.0 + abs(depths - depth) / near_enough, vec4f(1e6));
    let weights = vec4f(s.x * t.y, t.x * t.y, t.x * s.y, s.x * s.y) / (gap * gap);
    return dot(open, weights) / dot(weights, vec4f(1.0));
}

fn indirect_light(surface: Surface, cluster: Cluster, openness: f32) -> vec3f {
    let alpha = surface.roughness * surface.roughness;
    // A rough surface's lobe leans from the mirror direction towards the normal.
    let mirror = reflect(-surface.to_eye, surface.normal);
    let lobe = unit(mix(surface.normal, mirror, (1.0 - alpha) * (sqrt(1.0 - alpha) + alpha)));
    let blur = pow(max(surface.roughness - SMOOTHEST, 1e-9) / (1.0 - SMOOTHEST), 2.0 / 3.0);

    var diffuse = vec3f(0.0);
    var specular = vec3f(0.0);
    var remaining = 1.0;
    var sky = 1.0;
    let words = clusters.probe_words;
    var word = 0u;
    if words > 0u {
        loop {
            var bits = members(cluster, word);
            if bits != 0u {
                loop {
                    // See `ProbeRow`.
                    let index = word * 32u + firstTrailingBit(bits);
                    let place = bitcast<vec4f>(source(index, 0u));
                    let cube = bitcast<vec4f>(source(index, 1u));
                    let depth = 1.0 - length(place.xyz - surface.position) * place.w;
                    let weight = remaining * smoothstep(0.0, 1.0, depth * lighting.probe_steepness);
                    remaining -= weight;
                    if weight > 0.0 && cube.y >= 0.0 {
                        diffuse += weight * cube.x * read_cube(surface.normal, cube.y, cube.w);
                        specular += weight * cube.x * read_cube(lobe, cube.y, mix(cube.z, cube.w, blur));
                        sky -= weight;
                    }
                    bits &= bits - 1u;
                    continuing {
                        break if bits == 0u || remaining < 1e-3;
                    }
                }
            }
            continuing {
                word++;
                break if word == words || remaining < 1e-3;
            }
        }
    }
    // The hemisphere is linear in y, so its average over a lobe is its value at the lobe's mean
    // direction, whose length runs from 1 for a mirror to 2/3 for a cosine.
    diffuse += sky * hemisphere(surface.normal.y * 2.0 / 3.0);
    specular += sky * hemisphere(lobe.y * (1.0 - alpha * (2.0 - alpha) / 3.0));

    let n_v = abs(dot(surface.normal, surface.to_eye));
    let side = f32(textureDimensions(reflectance_table).x);
    let uv = (vec2f(n_v, surface.roughness) * (side - 1.0) + 0.5) / side;
    let share = textureSampleLevel(reflectance_table, smooth_sampler, uv, 0.0);
    // A sharp reflection shows what is near it, and needs no darkening.
    let mirrored = specular * (surface.f0 * share.x + share.y) * mix(1.0, openness, surface.roughness);
    return mirrored + diffuse * surface.diffuse * (share.z * openness);
}
