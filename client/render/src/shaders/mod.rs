//! The WGSL of each pass.

/// An entry point's name, and the parts of its source. The entry points of a full-screen pass are
/// always `vertex` and `fragment`, so its name only tells it from the others.
#[derive(Clone, Copy)]
pub struct Shader(pub &'static str, pub &'static [&'static str]);

/// The names by which one shader reads a target with either number of samples.
pub const ONE_SAMPLE: &str = "alias ColorSamples = texture_2d<f32>;
    alias DepthSamples = texture_depth_2d;
    const LAST_SAMPLE = 0;";
pub const FOUR_SAMPLES: &str = "alias ColorSamples = texture_multisampled_2d<f32>;
    alias DepthSamples = texture_depth_multisampled_2d;
    const LAST_SAMPLE = 3;";
pub const FULLSCREEN: &str = include_str!("fullscreen.wgsl");

const EYE: &str = include_str!("eye.wgsl");
const COMMON: &str = include_str!("common.wgsl");
const LISTS: &str = include_str!("draw_lists.wgsl");
const MATERIAL: &str = include_str!("material.wgsl");
const CULLING: &[&str] = &[EYE, COMMON, LISTS, include_str!("cull.wgsl")];
const SIZING: &[&str] = &[LISTS, include_str!("size_draws.wgsl")];

pub const COVERAGE: &[&str] = &[EYE, COMMON, MATERIAL, include_str!("coverage.wgsl")];
pub const COLOR: &[&str] = &[
    EYE,
    COMMON,
    MATERIAL,
    include_str!("surface.wgsl"),
    include_str!("clusters.wgsl"),
    include_str!("shadow.wgsl"),
    include_str!("lighting.wgsl"),
    include_str!("color.wgsl"),
];

pub const REFIT: Shader = Shader("refit", &[EYE, COMMON, LISTS, include_str!("refit.wgsl")]);
pub const CULL: Shader = Shader("cull", CULLING);
pub const CULL_OUTLINED: Shader = Shader("cull_outlined", CULLING);
pub const RETEST: Shader = Shader("retest", &[LISTS, include_str!("retest.wgsl")]);
pub const SIZE_EARLY: Shader = Shader("size_early", SIZING);
pub const SIZE_RETESTED: Shader = Shader("size_retested", SIZING);
pub const PYRAMID_BASE: Shader = Shader("found", &[include_str!("pyramid.wgsl")]);
pub const PYRAMID_HALVE: Shader = Shader("halve", PYRAMID_BASE.1);
pub const METER: Shader = Shader("meter", &[include_str!("meter.wgsl")]);

pub const MIP: Shader = Shader("mip", &[include_str!("mip.wgsl")]);
pub const PREFILTER: Shader = Shader("prefilter", &[include_str!("prefilter.wgsl")]);
pub const BLOOM_SOURCE: Shader = Shader("bloom", &[include_str!("bloom_source.wgsl")]);
pub const BLOOM_BLUR: Shader = Shader("bloom blur", &[include_str!("bloom_blur.wgsl")]);
pub const TONE_MAP: Shader = Shader("tone map", &[include_str!("tonemap.wgsl")]);
pub const GRID: Shader = Shader("grid", &[EYE, include_str!("grid.wgsl")]);
/// Each step reads what the one before has drawn.
pub const OCCLUSION: [Shader; 3] = [
    Shader("distances", &[EYE, include_str!("occlusion_depth.wgsl")]),
    Shader("horizons", &[EYE, include_str!("occlusion.wgsl")]),
    Shader("AO blur", &[EYE, include_str!("occlusion_blur.wgsl")]),
];
pub const OUTLINE_COVERAGE: Shader = Shader("coverage", &[include_str!("outline_coverage.wgsl")]);
pub const OUTLINE_TILES: Shader = Shader("tiles", &[include_str!("outline_tiles.wgsl")]);
pub const OUTLINE: Shader = Shader("outlines", &[include_str!("outline.wgsl")]);
