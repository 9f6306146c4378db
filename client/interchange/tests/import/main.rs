//! Imports models that are built in code, and has a server's world check each result.

mod attributes;
mod compression;
mod export;
mod fbx;
mod fbx_text;
mod files;
mod fixture;
mod geometry;
mod heightmaps;
mod inspect;
mod ktx;
mod left_out;
mod level;
mod limits;
mod material_extensions;
mod materials;
mod morphs;
mod nodes;
mod obj;
mod quantization;
mod round_trip;
mod samples;
mod side_files;
mod versions;
