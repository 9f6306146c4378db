// Chooses the factor that brings a picture's typical luminance to middle grey.

const MIDDLE_GREY = 0.18;
// Four to a stop, from 2^-20 to 2^15 and a little over.
const BINS = 144u;
const SAMPLES_PER_SIDE = 96u;
// The darkest and the brightest shares of the picture are left out, as is pure black.
const PERCENTILES = vec2f(0.3, 0.95);

struct Limits {
    compensation: f32,
    most: f32,
}

@group(0) @binding(0) var<uniform> limits: Limits;
@group(0) @binding(1) var hdr: ColorSamples;
@group(0) @binding(2) var<storage, read_write> factor: f32;

var<workgroup> histogram: array<atomic<u32>, BINS>;

@compute @workgroup_size(64)
fn meter(@builtin(local_invocation_index) thread: u32) {
    for (var i = thread; i < SAMPLES_PER_SIDE * SAMPLES_PER_SIDE; i += 64u) {
        // Rows are staggered, so that no upright edge crosses a whole column of places at once.
        let stagger = fract(vec2f(vec2u(i / SAMPLES_PER_SIDE, i % SAMPLES_PER_SIDE)) * 0.618034);
        let uv = (vec2f(vec2u(i % SAMPLES_PER_SIDE, i / SAMPLES_PER_SIDE)) + stagger * 0.99) / f32(SAMPLES_PER_SIDE);
        let color = textureLoad(hdr, vec2u(uv * vec2f(textureDimensions(hdr))), 0).rgb;
        let luminance = dot(color, vec3f(0.2126, 0.7152, 0.0722));
        if luminance > 0.0 {
            // The middle counts for more. Two bins share each place, so the result has no steps.
            let weight = 256.0 * (1.0 - 1.5 * dot(uv - 0.5, uv - 0.5));
            let bin = clamp((log2(luminance) + 20.0) * 4.0, 0.0, f32(BINS) - 2.0);
            atomicAdd(&histogram[u32(bin)], u32(weight * (1.0 - fract(bin))));
            atomicAdd(&histogram[u32(bin) + 1u], u32(weight * fract(bin)));
        }
    }
    workgroupBarrier();
    if thread != 0u {
        return;
    }

    var total = 0.0;
    for (var bin = 0u; bin < BINS; bin++) {
        total += f32(atomicLoad(&histogram[bin]));
    }
    let kept = PERCENTILES * total;
    var below = 0.0;
    var sum = 0.0;
    for (var bin = 0u; bin < BINS; bin++) {
        let above = below + f32(atomicLoad(&histogram[bin]));
        sum += f32(bin) * (clamp(above, kept.x, kept.y) - clamp(below, kept.x, kept.y));
        below = above;
    }
    let typical = exp2(sum / max(kept.y - kept.x, 1.0) / 4.0 - 20.0);
    factor = min(MIDDLE_GREY / typical, limits.most) * limits.compensation;
}
