//! Lists the `register` of each tool that `src/tools/mod.rs` declares, so that a tool takes one
//! line there. A macro could do both, but `cargo fmt` skips the modules that a macro declares.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const TOOLS: &str = "src/tools/mod.rs";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={TOOLS}");
    let source = fs::read_to_string(TOOLS)?;
    let names = (source.lines()).filter_map(|line| line.strip_prefix("pub mod ")?.split_once(';'));
    let list: String = names
        .map(|(name, _)| format!("{name}::register,"))
        .collect();
    let path = Path::new(&env::var("OUT_DIR")?).join("tools.rs");
    Ok(fs::write(path, format!("&[{list}]"))?)
}
