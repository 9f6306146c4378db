//! Imports every model that a folder's `expected.tsv` lists, applies it to a server's world, and
//! compares the result with its row.
//!
//! Usage: `check_corpus FOLDER [--verbose]`. `docs/contributing/testing.md` describes the table.

#[path = "../tests/import/inspect.rs"]
mod inspect;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use jarvig_interchange::{Model, Placement, read_model};

const USAGE: &str = "usage: check_corpus FOLDER [--verbose]";
const COLUMNS: usize = 12;
const BOUNDS_TOLERANCE: f64 = 1e-3;

/// How a model met its row, and what the importer said of it.
enum Finding {
    Imported(Vec<String>),
    Refused(String),
}

fn main() -> ExitCode {
    match run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<bool, Box<dyn Error>> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let (folder, is_verbose) = match &arguments[..] {
        [folder] => (Path::new(folder), false),
        [folder, option] if option == "--verbose" => (Path::new(folder), true),
        _ => return Err(USAGE.into()),
    };
    let table = folder.join("expected.tsv");
    let table =
        fs::read_to_string(&table).map_err(|error| format!("{}: {error}", table.display()))?;

    let (mut imported, mut refused, mut mismatched) = (0, 0, 0);
    for line in table.lines().skip(1) {
        let cells: Vec<&str> = line.split('\t').collect();
        let Ok([path, verdict, figures @ .., _needs]) = <[&str; COLUMNS]>::try_from(cells) else {
            return Err(format!("this row does not have {COLUMNS} columns: {line}").into());
        };
        match check(&folder.join(path), verdict, figures) {
            Ok(Finding::Imported(warnings)) => {
                imported += 1;
                for warning in warnings.iter().filter(|_| is_verbose) {
                    println!("WARNING {path}: {warning}");
                }
            }
            Ok(Finding::Refused(cause)) => {
                refused += 1;
                if is_verbose {
                    println!("REFUSED {path}: {cause}");
                }
            }
            Err(difference) => {
                mismatched += 1;
                println!("MISMATCH {path}: {difference}");
            }
        }
    }
    println!("{imported} imported and {refused} refused as expected, {mismatched} mismatched");
    Ok(mismatched == 0 && imported + refused > 0)
}

fn check(path: &Path, verdict: &str, figures: [&str; 9]) -> Result<Finding, String> {
    if !path.is_file() {
        return Err("the file is missing".into());
    }
    let result = read_model(path, Placement::Scene, &[]).map_err(|error| error.to_string());
    match (verdict, result) {
        ("ok", Ok(model)) => {
            compare(&model, figures)?;
            match model.warnings.iter().find(|w| w.contains("a placeholder")) {
                Some(warning) => Err(warning.clone()),
                None => Ok(Finding::Imported(model.warnings)),
            }
        }
        ("refuse", Err(cause)) => Ok(Finding::Refused(cause)),
        (_, Ok(_)) => Err(format!("imported, and the verdict is {verdict}")),
        (_, Err(cause)) => Err(format!("refused: {cause}")),
    }
}

/// `expected` is mesh nodes, triangles, lights and six bounds, with `-` for any value.
fn compare(model: &Model, expected: [&str; 9]) -> Result<(), String> {
    const NAMES: [&str; 9] = [
        "mesh_nodes",
        "triangles",
        "lights",
        "min_x",
        "min_y",
        "min_z",
        "max_x",
        "max_y",
        "max_z",
    ];
    let totals = inspect::inspect(model).map_err(|rule| format!("it breaks a rule: {rule}"))?;
    let counts = [totals.mesh_nodes, totals.triangles, totals.lights].map(|count| count as f64);
    let bounds = (totals.bounds).map_or([[f64::NAN; 3]; 2], |corners| corners.map(Into::into));
    let found = counts.iter().chain(bounds.as_flattened());
    for ((name, cell), found) in NAMES.into_iter().zip(expected).zip(found) {
        let is_near = |expected: f64| (found - expected).abs() <= BOUNDS_TOLERANCE;
        if cell != "-" && !cell.parse().is_ok_and(is_near) {
            return Err(format!("{name} is {found}, and should be {cell}"));
        }
    }
    Ok(())
}
