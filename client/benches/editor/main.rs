//! Measures the editor and the import against their targets. `scripts/bench` builds and runs this,
//! and `docs/performance.md` explains the figures.

mod building;
mod bulk;
mod desk;
mod export;
#[path = "../../interchange/tests/import/fbx_text.rs"]
mod fbx_text;
mod floor;
mod frames;
mod import;
mod imports;
mod kit;
mod outliner;
mod parts;

use anyhow::{Result, bail};

use self::desk::{Desk, Shape};

const SIZES: [usize; 4] = [1_000, 10_000, 100_000, 1_000_000];

fn main() -> Result<()> {
    // `cargo test --benches` runs this too, without the flag that `cargo bench` adds.
    let (flags, parts): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|word| word.starts_with("--"));
    if !flags.iter().any(|flag| flag == "--bench") {
        return Ok(());
    }
    // Filling a world takes longer than most parts, so they share one of each size.
    let mut desks = Vec::new();
    for part in parts {
        if desks.is_empty() && matches!(&*part, "building" | "bulk" | "frames" | "outliner") {
            for entities in SIZES {
                desks.push(Desk::new(entities, Shape::Standard)?);
            }
        }
        match part.as_str() {
            "building" => building::run(&mut desks)?,
            "bulk" => bulk::run(&mut desks)?,
            "export" => export::run()?,
            "flat" => outliner::run_flat()?,
            "frames" => frames::run(&mut desks)?,
            "import" => import::run()?,
            "imports" => imports::run()?,
            "outliner" => outliner::run(&mut desks)?,
            "parts" => parts::run()?,
            _ => bail!(
                "\"{part}\" is not a benchmark: those are building, bulk, export, flat, frames, import, imports, outliner and parts"
            ),
        }
    }
    Ok(())
}
