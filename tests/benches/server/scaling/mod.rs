//! Whether ten times the work costs ten times as much, for every command and request.
//!
//! Each run has a server of its own. `--rows=TEXT` picks the rows whose "work, shape, form" contains
//! the text.

mod cases;
mod json;
mod level;
mod server;

use anyhow::{Context, Result, ensure};
use jarvig_tests::report::{heading, median, table, time, verdict};

use self::cases::{Case, Work};
use self::level::{Level, Shape};
use self::server::{Cost, Server};

const SIZES: [usize; 2] = [2000, 20_000];
const MAX_RATIO: f64 = 12.0;
/// A client's start could hide a little work that grows with the square of the size, which is 100
/// times. The server's own time shows that, but caches and snapshots can double it.
const MAX_SERVER_RATIO: f64 = 30.0;
/// A round runs both sizes. A row that is above `NEAR` gets more, and the median of all counts.
const ROUNDS: [usize; 3] = [1, 3, 9];
const NEAR: f64 = 11.0;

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
                Work::Request(_) | Work::Run(_) | Work::Program(_) => &[Form::OneRequest],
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

pub fn run() -> Result<()> {
    let wanted = std::env::args().find_map(|it| Some(it.strip_prefix("--rows=")?.to_owned()));
    let wanted = wanted.unwrap_or_default();
    let [usual, large] = SIZES;
    heading(&format!(
        "Ten times the work: {large} entities against {usual}"
    ));
    let (mut lines, mut ratios) = (Vec::new(), Vec::new());
    let mut server_ratios = Vec::new();
    for row in Row::all().iter().filter(|it| it.title().contains(&wanted)) {
        let costs = median_costs(row).with_context(|| row.title())?;
        let ([work, shape, form], ratio) = (row.words().map(String::from), ratios_of(costs));
        let [usual, large] = costs.map(|it| time(it.time));
        let [slower, larger, larger_client] = ratio.map(|it| format!("{it:.1}×"));
        let busier = costs[1].server_time.div_duration_f64(costs[0].server_time);
        server_ratios.push((busier, row.title()));
        let (busier, peak) = (format!("{busier:.1}×"), costs[1].server_bytes / 1_000_000);
        let peak = format!("{peak} MB");
        lines.push([
            work,
            shape,
            form,
            usual,
            large,
            slower,
            busier,
            peak,
            larger,
            larger_client,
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
        "Server's CPU",
        "Server's peak",
        "Ratio",
        "Client's peak",
    ];
    table(header, &lines);

    for (column, what) in ["time", "server's memory", "client's memory"]
        .into_iter()
        .enumerate()
    {
        // A ratio that is not a number is a miss, and sorts first whatever its sign.
        ratios.sort_by(|a, b| b.1[column].abs().total_cmp(&a.1[column].abs()));
        let held = ratios.iter().filter(|it| it.1[column] <= MAX_RATIO).count();
        let misses = ratios.len() - held;
        let worst = ratios.iter().take(misses.max(1));
        let worst = worst.map(|(title, ratio)| format!("{:.1}× ({title})", ratio[column]));
        let target = format!("ten times the work takes at most {MAX_RATIO} times the {what}");
        verdict(misses == 0, &target, &Vec::from_iter(worst).join("; "));
    }
    let worst = server_ratios.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
    let (ratio, title) = worst.context("a row")?;
    let target = format!("the server's processor time grows at most {MAX_SERVER_RATIO} times");
    verdict(
        ratio <= MAX_SERVER_RATIO,
        &target,
        &format!("{ratio:.1}× ({title})"),
    );
    Ok(())
}

/// Of time, of the server's memory and of the client's.
fn ratios_of([usual, large]: [Cost; 2]) -> [f64; 3] {
    [
        large.time.div_duration_f64(usual.time),
        large.server_bytes as f64 / usual.server_bytes as f64,
        large.client_bytes as f64 / usual.client_bytes.max(1) as f64,
    ]
}

fn median_costs(row: &Row) -> Result<[Cost; 2]> {
    let mut runs = [Vec::new(), Vec::new()];
    for rounds in ROUNDS {
        while runs[0].len() < rounds {
            for (costs, size) in runs.iter_mut().zip(SIZES) {
                costs.push(measure(row, size)?);
            }
        }
        let ratios = ratios_of(runs.each_ref().map(|it| median_cost(it)));
        if ratios.iter().all(|it| *it <= NEAR) {
            break;
        }
    }
    Ok(runs.each_ref().map(|it| median_cost(it)))
}

fn median_cost(costs: &[Cost]) -> Cost {
    let all = || costs.iter();
    Cost {
        time: median(&Vec::from_iter(all().map(|it| it.time))),
        server_time: median(&Vec::from_iter(all().map(|it| it.server_time))),
        server_bytes: median(&Vec::from_iter(all().map(|it| it.server_bytes))),
        client_bytes: median(&Vec::from_iter(all().map(|it| it.client_bytes))),
    }
}

fn measure(row: &Row, size: usize) -> Result<Cost> {
    let mut level = Level::build(Server::start()?, row.shape, size)?;
    let commands = match row.case.work {
        Work::Commands(prepare) | Work::Requests(prepare) | Work::Refused(prepare) => {
            prepare(&mut level)?
        }
        Work::Request(prepare) => vec![prepare(&mut level)?],
        Work::Program(prepare) => {
            let job = prepare(&mut level)?;
            return level.server.measure_program(job);
        }
        Work::Run(prepare) => {
            let arguments = prepare(&mut level)?;
            return Ok(level.server.measure_command(&arguments, true)?.0);
        }
    };
    let to_a_request = match row.form {
        Form::OneRequest => usize::MAX,
        Form::OneEach => 1,
    };
    let file = level.server.write_requests(&commands, to_a_request)?;
    let are_refused = matches!(row.case.work, Work::Refused(_));
    let arguments = ["do", file].map(String::from);
    let (cost, results) = level.server.measure_command(&arguments, !are_refused)?;
    let mark = if are_refused {
        "in use"
    } else {
        "\"warnings\":[]"
    };
    let good = results.lines().filter(|it| it.contains(mark)).count();
    let requests = commands.len().div_ceil(to_a_request);
    ensure!(good == requests, "{good} of {requests} results have {mark}");
    Ok(cost)
}
