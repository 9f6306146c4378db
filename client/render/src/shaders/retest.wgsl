// Tests each candidate against the depth that the early ones left, and lists those that may show.

@group(0) @binding(0) var pyramid: texture_2d<f32>;
@group(0) @binding(1) var<storage> levels: array<Level>;
@group(0) @binding(2) var<storage, read_write> counts: Counts;
@group(0) @binding(3) var<storage, read_write> entries: array<vec2u>;
@group(0) @binding(4) var<storage> candidates: array<Candidate>;
@group(0) @binding(5) var<storage, read_write> occluded: array<atomic<u32>>;

// Reads the finest level at which five texels span it, or else the coarsest.
fn is_occluded(candidate: Candidate) -> bool {
    let low = vec2u(candidate.low & 0xffffu, candidate.low >> 16u);
    let high = max(low, vec2u(candidate.high & 0xffffu, candidate.high >> 16u));
    let span = max(high.x - low.x, high.y - low.y);
    let level = min(firstLeadingBit((span >> 1u) | 1u), textureNumLevels(pyramid) - 1u);
    let first = low >> vec2u(level);
    let last = high >> vec2u(level);
    var texel = first;
    var behind = true;
    loop {
        behind = candidate.nearest < textureLoad(pyramid, texel, i32(level)).r;
        texel = select(vec2u(texel.x + 1u, texel.y), vec2u(first.x, texel.y + 1u), texel.x == last.x);
        continuing {
            break if !behind || texel.y > last.y;
        }
    }
    return behind;
}

@compute @workgroup_size(64)
fn retest(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    if id.x == 0u {
        atomicStore(&counts.shaded, 0u);
        atomicStore(&counts.triangles, 0u);
    }
    let count = atomicLoad(&counts.candidates);
    var index = id.x;
    if index >= count {
        return;
    }
    loop {
        let candidate = candidates[index];
        let level = candidate.level & ~LATE;
        let late = candidate.level != level;
        let hidden = is_occluded(candidate);
        if hidden != late {
            atomicXor(&occluded[candidate.slot / 32u], 1u << (candidate.slot % 32u));
        }
        if !hidden {
            var place = levels[level].first_entry + atomicLoad(&counts.levels[level].early);
            if late {
                place += atomicAdd(&counts.levels[level].late, 1u);
            } else {
                place -= atomicAdd(&counts.levels[level].kept, 1u) + 1u;
            }
            entries[place] = vec2u(candidate.slot, candidate.label);
        }
        index += workgroups.x * 64u;
        continuing {
            break if index >= count;
        }
    }
}
