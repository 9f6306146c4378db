//! Whether anyone waits while a client joins a large world, or the server stores a snapshot of it.

use std::process::Command as Program;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use jarvig_protocol::Command;
use jarvig_protocol::wire::Tool;
use jarvig_tests::report::{heading, median, percentile, point, table, time, verdict};
use jarvig_tests::{Process, connect};

use crate::live::{DISK, Live, Pair};

const ENTITIES: usize = 1_000_000;
const SMALLER: [usize; 3] = [1000, 10_000, 100_000];
const TURNS: usize = 3;
const IDLE_EDITS: usize = 1000;
/// Between edits. A stall longer than this meets one.
const PAUSE: Duration = Duration::from_millis(1);
/// The variable that makes this program a client that joins, and ends.
pub const JOINER: &str = "JARVIG_BENCH_JOIN";

const MAX_RATIO: f64 = 10.0;

pub fn run() -> Result<()> {
    heading("The longest edit while others join a million entities, or a snapshot is stored");
    for entities in SMALLER {
        Stage::new(entities)?.idle()?;
    }
    let mut stage = Stage::new(ENTITIES)?;
    let idle = stage.idle()?;
    let joins = (0..TURNS).map(|_| stage.during_a_join());
    let joins = joins.collect::<Result<Vec<_>>>()?;
    let snapshots = (0..TURNS).map(|_| stage.during_a_snapshot());
    let snapshots = snapshots.collect::<Result<Vec<_>>>()?;

    let longest = |turns: &[Vec<Duration>]| -> Vec<_> {
        (turns.iter().filter_map(|it| it.iter().max().copied())).collect()
    };
    let row = |name: &str, turns: &[Vec<Duration>]| {
        let (all, longest) = (turns.concat(), longest(turns));
        [
            name.into(),
            all.len().to_string(),
            time(median(&all)),
            time(percentile(&all, 99)),
            time(median(&longest)),
            time(longest.iter().max().copied().unwrap_or_default()),
        ]
    };
    let rows = [
        row("Idle", &idle),
        row("A client joins", &joins),
        row("A snapshot is stored", &snapshots),
    ];
    let header = ["", "Edits", "Median", "99th", "Longest", "In any turn"];
    table(header, &rows);
    for (what, turns) in [("a join", joins), ("a snapshot", snapshots)] {
        let ratio = median(&longest(&turns)).div_duration_f64(percentile(&idle.concat(), 99));
        let target = format!(
            "the longest edit during {what} takes at most {MAX_RATIO}× the idle 99th percentile"
        );
        verdict(ratio <= MAX_RATIO, &target, &format!("{ratio:.1}×"));
    }
    Ok(())
}

/// The whole life of the joining process.
pub fn join(invite: &str) -> Result<()> {
    let link = connect(&invite.parse()?, Tool::Editor);
    ensure!(link.replica().entity_count() > ENTITIES);
    // Freeing the replica is no part of a join.
    std::process::exit(0)
}

struct Stage {
    live: Live,
    pair: Pair,
    random: Rng,
}

impl Stage {
    fn new(entities: usize) -> Result<Self> {
        let live = Live::start(DISK, entities)?;
        let pair = Pair {
            author: live.server.link(),
            watcher: live.server.link(),
        };
        let random = Rng::with_seed(7);
        Ok(Self { live, pair, random })
    }

    fn edit(&mut self) -> Result<Duration> {
        std::thread::sleep(PAUSE);
        self.pair.edit(&[self.live.any_move(&mut self.random)])
    }

    fn idle(&mut self) -> Result<Vec<Vec<Duration>>> {
        let turns = (0..TURNS).map(|_| (0..IDLE_EDITS).map(|_| self.edit()).collect());
        let turns = turns.collect::<Result<Vec<Vec<_>>>>()?;
        let (curve, entities) = ("An edit, to another client", self.live.world.entities.len());
        point(curve, entities, median(&turns.concat()));
        Ok(turns)
    }

    /// The one who joins would have a machine of their own, so here they get what time is left.
    fn during_a_join(&mut self) -> Result<Vec<Duration>> {
        let mut program = Program::new("chrt");
        program.args(["--idle", "0"]).arg(std::env::current_exe()?);
        program.env(JOINER, self.live.server.invite.to_link());
        let (mut joiner, mut edits) = (Process::spawn(&mut program), Vec::new());
        loop {
            edits.push(self.edit()?);
            if let Some(status) = joiner.0.try_wait()? {
                ensure!(status.success(), "the client could not join");
                return Ok(edits);
            }
        }
    }

    /// Grows the journal, by long names for a few entities, until a snapshot is due.
    fn during_a_snapshot(&mut self) -> Result<Vec<Duration>> {
        self.live.settle();
        let start = Instant::now();
        while !self.is_storing()? {
            let name = format!("{:1000}", self.random.u64(..));
            let renames = self.live.world.entities[..500].iter().map(|&target| {
                let name = name.clone();
                Command::Rename { target, name }
            });
            self.pair.edit(&renames.collect::<Vec<_>>())?;
            ensure!(start.elapsed().as_secs() < 120, "no snapshot was begun");
        }
        let mut edits = Vec::new();
        while self.is_storing()? {
            edits.push(self.edit()?);
        }
        ensure!(!edits.is_empty(), "the snapshot was over before an edit");
        // Freeing the old one's room on the disk comes last.
        for _ in 0..500 {
            edits.push(self.edit()?);
        }
        Ok(edits)
    }

    fn is_storing(&self) -> Result<bool> {
        let files = std::fs::read_dir(self.live.server.data().join("worlds/main"));
        let mut names = files.context("the world has no folder")?.flatten();
        Ok(names.any(|it| it.file_name().to_string_lossy().starts_with(".unfinished")))
    }
}
