//! Imports models that are built in code, and has a server's world check each result.

mod compression;
mod files;
mod fixture;
mod geometry;
mod heightmaps;
mod inspect;
mod level;
mod limits;
mod materials;
mod nodes;
