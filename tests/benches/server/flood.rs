//! How long a colleague's edit takes while a script keeps the world busy.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use fastrand::Rng;
use jarvig_link::{Event, Link, Tool};
use jarvig_protocol::Command;
use jarvig_protocol::components::registry;
use jarvig_protocol::json::request_from_json;
use jarvig_tests::connect;
use jarvig_tests::report::{heading, median, percentile, table, time, verdict};
use serde_json::json;

use crate::live::{DISK, Live};

const ENTITIES: usize = 100_000;
/// How many requests each of the script's connections keeps unanswered.
const QUEUED: usize = 1500;
const SAMPLES: usize = 200;
const MAX_RATIO: f64 = 2.0;

type Step<'a> = &'a (dyn Fn(&mut Rng) -> Vec<Command> + Sync);

pub fn run() -> Result<()> {
    heading("A colleague's edit while a script floods the world");
    let live = Live::start(DISK, ENTITIES)?;
    let terrain = json!({"op": "CreateEntity", "components": {"Terrain": {"size": 512}}});
    let target = live.server.request(&terrain)["created"][0].take();
    let dabs: Vec<_> = (0..20).map(|it| [it, it]).collect();
    let stroke = json!({"op": "Sculpt", "target": target, "brush": "raise", "radius": 100, "strength": 0.01, "dabs": dabs});
    let stroke = request_from_json(registry(), &stroke)?;
    let moves = |count, random: &mut Rng| (0..count).map(|_| live.any_move(random)).collect();
    let floods: [(&str, usize, Step<'_>); 4] = [
        ("strokes", 1, &|_| stroke.clone()),
        ("strokes on 8 connections", 8, &|_| stroke.clone()),
        ("moves of 1,000", 1, &|random| moves(1000, random)),
        ("single moves", 1, &|random| moves(1, random)),
    ];
    let invite = live.server.invite("colleague", "editor");
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for (name, connections, step) in floods {
        let (mut colleague, mut random) = (connect(&invite, Tool::Editor), Rng::with_seed(1));
        let alone = median(&sample(
            &mut live.server.link(),
            step,
            Duration::ZERO,
            &mut random,
        )?);
        let stop = AtomicBool::new(false);
        let (edits, rate) = std::thread::scope(|scope| {
            for _ in 0..connections {
                scope.spawn(|| flood(&live, step, &stop));
            }
            std::thread::sleep(Duration::from_secs(1));
            // The answer comes after the updates that have piled up.
            let caught_up = colleague.status();
            let (start, revision) = (Instant::now(), colleague.replica().revision());
            let edits = sample(
                &mut colleague,
                &|random| moves(1, random),
                alone,
                &mut random,
            );
            let (end, seconds) = (
                colleague.replica().revision(),
                start.elapsed().as_secs_f64(),
            );
            stop.store(true, Ordering::Relaxed);
            caught_up?;
            let steps = end.saturating_sub(revision + SAMPLES as u64);
            anyhow::Ok((edits?, steps as f64 / seconds))
        })?;
        let (usual, worst) = (median(&edits), percentile(&edits, 99));
        rows.push([
            name.into(),
            time(alone),
            time(usual),
            time(worst),
            format!("{rate:.0}"),
        ]);
        ratios.push((name, usual.div_duration_f64(alone)));
        live.settle();
    }
    table(
        [
            "The script sends",
            "One step alone",
            "The edit, median",
            "99th percentile",
            "The script's steps a second",
        ],
        &rows,
    );
    for (name, ratio) in ratios {
        let target =
            format!("among {name}, an edit takes at most {MAX_RATIO}× one of the script's steps");
        verdict(ratio <= MAX_RATIO, &target, &format!("{ratio:.2}×"));
    }
    Ok(())
}

/// The time until each answer. Each request follows a random part of `pause`, so that it falls
/// anywhere in a step of the script's.
fn sample(
    link: &mut Link,
    step: Step<'_>,
    pause: Duration,
    random: &mut Rng,
) -> Result<Vec<Duration>> {
    let mut once = || {
        let (commands, until) = (step(random), Instant::now() + pause.mul_f64(random.f64()));
        while link
            .wait(until.saturating_duration_since(Instant::now()))
            .is_some()
            && Instant::now() < until
        {}
        let start = Instant::now();
        link.execute("", &commands)?.map_err(|it| anyhow!(it))?;
        Ok(start.elapsed())
    };
    (0..SAMPLES).map(|_| once()).collect()
}

/// It runs at idle priority, as its link's threads then do, since a script would have a machine of
/// its own.
fn flood(live: &Live, step: Step<'_>, stop: &AtomicBool) {
    let thread = std::fs::read_link("/proc/thread-self").expect("this is Linux");
    let mut chrt = std::process::Command::new("chrt");
    chrt.args(["--idle", "--pid", "0"]).args(thread.file_name());
    assert!(chrt.status().expect("chrt is installed").success());
    let (mut link, mut random) = (live.server.link(), Rng::with_seed(2));
    while !stop.load(Ordering::Relaxed) {
        if link.pending() < QUEUED {
            link.request("", &step(&mut random))
                .expect("the request is small");
        } else if let Some(Event::Answered(_, answer)) = link.wait(Duration::from_millis(100)) {
            answer.expect("the request is good");
        }
    }
    link.withdraw();
}
