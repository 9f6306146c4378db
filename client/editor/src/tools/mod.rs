//! The tools that take the left mouse button in the views, one in each folder. `build.rs` registers
//! each `pub mod` of this file, in the order that the toolbar then has.

pub mod transform;

pub mod draw;

pub mod cut;

pub mod solid;

pub mod faces;

pub mod scatter;

pub mod sculpt;

pub mod path;

pub mod measure;
#[cfg(test)]
mod tests;

use crate::framework::Registry;

const TOOLS: &[fn(&mut Registry)] = include!(concat!(env!("OUT_DIR"), "/tools.rs"));

pub fn register(registry: &mut Registry) {
    TOOLS.iter().for_each(|register| register(registry));
}
