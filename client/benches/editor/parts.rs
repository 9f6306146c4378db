//! A million parts of prefabs in the editor, against the same entities unpacked.

use std::time::Duration;

use anyhow::{Result, ensure};
use fastrand::Rng;
use jarvig_tests::report::{heading, median, table, time, verdict};

use crate::desk::{Desk, Shape, median_work};
use crate::{frames, outliner};

const ENTITIES: usize = 1_000_000;
const ROUNDS: usize = 5;
const TARGET: f64 = 1.25;
const CASES: [&str; 4] = [
    "Open the world",
    "A search that lists them all",
    "A frame that scrolls that list",
    "A frame while orbiting",
];

pub fn run() -> Result<()> {
    heading("1,000,000 parts of prefabs in the editor");
    let mut desks = [
        Desk::new(ENTITIES, Shape::Instances)?,
        Desk::new(ENTITIES, Shape::Unpacked)?,
    ];
    let (mut random, mut samples) = (Rng::with_seed(1), [Vec::new(), Vec::new()]);
    for _ in 0..ROUNDS {
        for (desk, samples) in desks.iter_mut().zip(&mut samples) {
            samples.push(measure(desk, &mut random)?);
        }
    }
    let mut worst = 0.0_f64;
    let rows: [_; 4] = std::array::from_fn(|case| {
        let of_case = |all: &Vec<[Duration; 4]>| Vec::from_iter(all.iter().map(|it| it[case]));
        let [parts, plain] = samples.each_ref().map(|all| median(&of_case(all)));
        let ratio = parts.div_duration_f64(plain);
        worst = worst.max(ratio);
        let ratio = format!("{ratio:.2}×");
        [CASES[case].into(), time(parts), time(plain), ratio]
    });
    table(["Work", "Parts", "Plain", "Ratio"], &rows);
    let target = format!("Parts of prefabs open, list and draw within {TARGET}× of plain entities");
    verdict(worst <= TARGET, &target, &format!("{worst:.2}× at worst"));
    Ok(())
}

/// A figure for each of [`CASES`].
fn measure(desk: &mut Desk, random: &mut Rng) -> Result<[Duration; 4]> {
    desk.reopen()?;
    let search = desk.search("o")?.total;
    ensure!(desk.editor.facts().rows > ENTITIES, "rows are missing");
    let scroll = median_work(&outliner::scroll(desk, random)?);
    desk.end_search()?;
    desk.look_at(frames::middle_group(desk))?;
    frames::tilt(desk)?;
    let orbit = median_work(&frames::orbit(desk)?);
    desk.show_viewport(false)?;
    Ok([desk.opening.total, search, scroll, orbit])
}
