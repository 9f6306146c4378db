//! Whether the commands that need no replica take longer in a large world.

use std::time::Instant;

use anyhow::Result;
use jarvig_tests::report::{heading, median, table, time, verdict};
use jarvig_tests::run as run_program;
use serde_json::json;

use crate::live::{DISK, Live};

const SIZES: [usize; 2] = [1000, 1_000_000];
const RUNS: usize = 41;
const MAX_RATIO: f64 = 1.5;
/// `NAME` is another in each run, and `UUID` is an entity's.
const COMMANDS: [&str; 5] = [
    "status",
    "show UUID",
    "invite NAME --role viewer",
    "history --limit 1",
    "do",
];

pub fn run() -> Result<()> {
    heading("Commands that need no replica");
    let worlds = [Live::start(DISK, SIZES[0])?, Live::start(DISK, SIZES[1])?];
    let (mut rows, mut worst) = (Vec::new(), (0.0, ""));
    for command in COMMANDS {
        let mut times = [Vec::new(), Vec::new()];
        for number in 0..RUNS {
            for (live, times) in worlds.iter().zip(&mut times) {
                let (name, uuid) = (
                    format!("guest-{number}"),
                    live.world.entities[number].to_string(),
                );
                let line = command.replace("NAME", &name).replace("UUID", &uuid);
                let request = json!({"op": "Rename", "target": uuid, "name": name}).to_string();
                let start = Instant::now();
                run_program(
                    live.server.jarvig().args(line.split(' ')),
                    request.as_bytes(),
                )
                .success();
                times.push(start.elapsed());
            }
        }
        let [small, large] = times.map(|times| median(&times));
        let ratio = large.div_duration_f64(small);
        if ratio > worst.0 {
            worst = (ratio, command);
        }
        rows.push([
            command.into(),
            time(small),
            time(large),
            format!("{ratio:.2}×"),
        ]);
    }
    table(["Command", "At 1,000", "At 1,000,000", "Ratio"], &rows);
    let target = format!("such a command takes at most {MAX_RATIO}× as long among 1,000,000");
    verdict(
        worst.0 <= MAX_RATIO,
        &target,
        &format!("{:.2}× ({})", worst.0, worst.1),
    );
    Ok(())
}
