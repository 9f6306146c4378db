//! The renderer on a real device: snapshots go in, and pixels are measured. With no adapter the
//! tests fail. Each one also fails on any error that wgpu reports.

#![expect(
    clippy::unwrap_used,
    reason = "a helper that fails should fail its test"
)]

mod bad_input;
mod blocks;
mod clusters;
mod costs;
mod culling;
mod device;
mod effects;
mod field;
mod filtering;
mod harness;
mod instances;
mod lighting;
mod local_shadows;
mod lod;
mod materials;
mod orthographic;
mod overlays;
mod overrides;
mod photometry;
mod picking;
mod picture;
mod probes;
mod reference;
mod reflections;
mod shadows;
mod terrain;
mod world;
