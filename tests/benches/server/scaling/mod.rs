//! Whether ten times the work costs ten times as much, for every command and request.
//!
//! Each run has a process of its own, so that it starts with a fresh heap. `--rows=TEXT` picks the
//! rows whose "work, shape, form" contains the text.

mod cases;
mod level;
mod server;

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jarvig_tests::report::{heading, table, time, verdict};

use self::cases::{Case, Work};
use self::level::{Level, Shape};

/// Set in a child process, to its row's number and its size.
const RUN: &str = "JARVIG_SCALING_RUN";
const SIZES: [usize; 2] = [2000, 20_000];
const MAX_RATIO: f64 = 12.0;
/// The best run of each size counts. Noise only ever adds, so a row could hold by chance only
/// through its usual size, which each round therefore runs several times.
const USUAL_RUNS: usize = 3;
/// A row gets further rounds while its ratio of times is above `NEAR`.
const MOST_ROUNDS: usize = 5;
const NEAR: f64 = 11.8;
/// Less growth than this counts as this much: a small run mostly fills room that the heap had free.
const GROWTH_FLOOR: u64 = 2 << 20;
/// More than a core's own caches hold.
const EVICTING_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    OneRequest,
    OneEach,
}

struct Row {
    case: &'static Case,
    shape: Shape,
    form: Form,
}

impl Row {
    fn all() -> Vec<Self> {
        let mut rows = Vec::new();
        for case in cases::all() {
            let forms = match case.work {
                Work::Commands(_) => &[Form::OneRequest, Form::OneEach][..],
                Work::Requests(_) | Work::Refused(_) => &[Form::OneEach],
                Work::Request(_) | Work::Read(_) => &[Form::OneRequest],
            };
            for &shape in case.shapes {
                rows.extend(forms.iter().map(|&form| Self { case, shape, form }));
            }
        }
        rows
    }

    fn words(&self) -> [&'static str; 3] {
        let form = match self.form {
            Form::OneRequest => "one request",
            Form::OneEach => "many requests",
        };
        [self.case.name, self.shape.name(), form]
    }

    fn title(&self) -> String {
        self.words().join(", ")
    }
}

#[derive(Clone, Copy)]
struct Cost {
    time: Duration,
    /// The peak, with the world and its journal.
    bytes: u64,
    /// How far the peak lies above what was resident at the start.
    growth: u64,
}

pub fn run() -> Result<()> {
    let rows = Row::all();
    if let Ok(run) = std::env::var(RUN) {
        let (row, size) = run.split_once(' ').context("a row and a size")?;
        let cost = measure(
            rows.get(row.parse::<usize>()?).context("a row")?,
            size.parse()?,
        )?;
        println!("{} {} {}", cost.time.as_nanos(), cost.bytes, cost.growth);
        return Ok(());
    }
    let wanted = std::env::args().find_map(|it| Some(it.strip_prefix("--rows=")?.to_owned()));
    let wanted = wanted.unwrap_or_default();
    let [usual, large] = SIZES;
    heading(&format!(
        "Ten times the work: {large} entities against {usual}"
    ));
    let (mut lines, mut ratios) = (Vec::new(), Vec::new());
    for (number, row) in rows.iter().enumerate() {
        if !row.title().contains(&wanted) {
            continue;
        }
        let costs = best_costs(number).with_context(|| row.title())?;
        let ([work, shape, form], ratio) = (row.words().map(String::from), ratios_of(costs));
        let [usual, large] = costs.map(|it| time(it.time));
        let [slower, larger, grown] = ratio.map(|it| format!("{it:.1}×"));
        let [peak, growth] =
            [costs[1].bytes, costs[1].growth].map(|it| format!("{} MB", it / 1_000_000));
        lines.push([
            work, shape, form, usual, large, slower, peak, larger, growth, grown,
        ]);
        ratios.push((row.title(), ratio));
    }
    ensure!(!lines.is_empty(), "no row has \"{wanted}\" in it");
    let header = [
        "Work",
        "Shape",
        "Form",
        "Usual",
        "Ten times",
        "Ratio",
        "Peak",
        "Ratio",
        "Growth",
        "Ratio",
    ];
    table(header, &lines);

    for (column, what) in ["time", "memory", "added memory"].into_iter().enumerate() {
        // A ratio that is not a number is a miss, and sorts first whatever its sign.
        ratios.sort_by(|a, b| b.1[column].abs().total_cmp(&a.1[column].abs()));
        let held = ratios.iter().filter(|it| it.1[column] <= MAX_RATIO).count();
        let misses = ratios.len() - held;
        let worst = ratios.iter().take(misses.max(1));
        let worst = worst.map(|(title, ratio)| format!("{:.1}× ({title})", ratio[column]));
        let target = format!("ten times the work takes at most {MAX_RATIO} times the {what}");
        verdict(misses == 0, &target, &Vec::from_iter(worst).join("; "));
    }
    Ok(())
}

/// Of time, of the peak of memory, and of its growth.
fn ratios_of([usual, large]: [Cost; 2]) -> [f64; 3] {
    [
        large.time.div_duration_f64(usual.time),
        large.bytes as f64 / usual.bytes as f64,
        large.growth.max(GROWTH_FLOOR) as f64 / usual.growth.max(GROWTH_FLOOR) as f64,
    ]
}

fn best_costs(row: usize) -> Result<[Cost; 2]> {
    let (time, bytes, growth) = (Duration::MAX, u64::MAX, u64::MAX);
    let mut best = [Cost {
        time,
        bytes,
        growth,
    }; 2];
    for _ in 0..MOST_ROUNDS {
        for which in std::iter::repeat_n(0, USUAL_RUNS).chain([1]) {
            let (cost, best) = (measure_in_a_child(row, SIZES[which])?, &mut best[which]);
            (best.time, best.bytes) = (best.time.min(cost.time), best.bytes.min(cost.bytes));
            best.growth = best.growth.min(cost.growth);
        }
        if ratios_of(best)[0] <= NEAR {
            break;
        }
    }
    Ok(best)
}

fn measure_in_a_child(row: usize, size: usize) -> Result<Cost> {
    let output = std::process::Command::new(std::env::current_exe()?)
        .args(["--bench", "scaling"])
        .env(RUN, format!("{row} {size}"))
        .output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{errors}");
    let figures = String::from_utf8(output.stdout)?;
    let mut figures = figures.split_whitespace();
    let mut next = || anyhow::Ok(figures.next().context("three figures")?.parse::<u64>()?);
    Ok(Cost {
        time: Duration::from_nanos(next()?),
        bytes: next()?,
        growth: next()?,
    })
}

fn measure(row: &Row, size: usize) -> Result<Cost> {
    let mut evicting = black_box(vec![1u8; EVICTING_BYTES]);
    let empty = status_bytes("RssAnon:")?;
    let mut level = Level::build(row.shape, size)?;
    let requests = match row.case.work {
        Work::Commands(prepare) if row.form == Form::OneRequest => vec![prepare(&mut level)?],
        Work::Commands(prepare) | Work::Requests(prepare) | Work::Refused(prepare) => {
            Vec::from_iter(prepare(&mut level)?.into_iter().map(|it| vec![it]))
        }
        Work::Request(prepare) => vec![vec![prepare(&mut level)?]],
        Work::Read((prepare, _)) => prepare(&mut level).map(|()| Vec::new())?,
    };
    let inputs = level.server.encode(requests)?;

    // Only the usual world would still be in the processor's caches from being built.
    black_box(&mut evicting).fill(2);
    black_box(&evicting);
    // This sets the peak back to what is resident now.
    std::fs::write("/proc/self/clear_refs", "5")?;
    let resident = status_bytes("RssAnon:")?;
    let start = thread_time()?;
    match row.case.work {
        Work::Read((_, read)) => read(&mut level)?,
        _ => level.server.serve(inputs),
    }
    let time = thread_time()? - start;
    let peak = status_bytes("VmHWM:")?.saturating_sub(status_bytes("RssFile:")?);
    let [bytes, growth] = [empty, resident].map(|before| peak.saturating_sub(before));
    (level.server).check_answers(matches!(row.case.work, Work::Refused(_)))?;
    Ok(Cost {
        time,
        bytes,
        growth,
    })
}

/// How long this thread has run. The kernel brings the figure up to date when a thread sleeps.
fn thread_time() -> Result<Duration> {
    std::thread::sleep(Duration::from_micros(1));
    let figures = std::fs::read_to_string("/proc/thread-self/schedstat")?;
    let (nanoseconds, _) = figures.split_once(' ').context("a thread's figures")?;
    Ok(Duration::from_nanos(nanoseconds.parse()?))
}

fn status_bytes(name: &str) -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|it| it.strip_prefix(name));
    let kib = line.context("a size")?.trim_end_matches("kB");
    Ok(kib.trim().parse::<u64>()? << 10)
}
