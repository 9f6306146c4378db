//! Imports models that are built in code, and has a server's world check each result.

mod files;
mod fixture;
mod geometry;
mod inspect;
mod limits;
mod materials;
mod nodes;
