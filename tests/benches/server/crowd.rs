//! How late the last of 256 editors sees a drag while 32 of them drag, beside a bare fan-out.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jarvig_link::{Link, LinkOptions};
use jarvig_protocol::presence::{DragDelta, Viewpoint};
use jarvig_protocol::wire::{PRESENCE_INTERVAL, Tool};
use jarvig_tests::report::{heading, median, percentile, table, time, verdict};
use jarvig_tests::standard::{GROUP, position};

use crate::floors::BareFanOut;
use crate::live::{DISK, Live};

pub const EDITORS: usize = 256;
/// The first of them.
pub const DRAGGERS: usize = 32;
/// Each editor has a replica in this process, and a drag's cost does not depend on the world.
const ENTITIES: usize = 10_000;
const TURNS: usize = 5;
const TICKS_PER_TURN: usize = 120;
const PATIENCE: Duration = Duration::from_secs(10);

const MAX_RATIO: f64 = 1.5;

/// The number of each dragger's latest motion that a viewer had at some time.
pub struct Sighting {
    pub viewer: usize,
    pub at: Instant,
    pub motions: [u32; DRAGGERS],
}

/// Clients of which some drag, and all watch.
pub trait Crowd {
    /// Moves a drag along all three axes. `x` is the motion's number.
    fn drag(&mut self, dragger: usize, to: [f64; 3]);
    fn watch(&mut self, timeout: Duration) -> Option<Sighting>;
}

pub fn run() -> Result<()> {
    heading("256 editors, of whom 32 drag: from a motion until the last viewer has it");
    let live = Live::start(DISK, ENTITIES)?;
    let (mut editors, mut bare) = (Editors::join(&live)?, BareFanOut::open()?);
    let [mut ours, mut floor] = [Vec::new(), Vec::new()];
    for turn in 0..=TURNS {
        let delays = (drag(&mut editors, turn)?, drag(&mut bare, turn)?);
        // The first turn warms up.
        if turn > 0 {
            ours.extend(delays.0);
            floor.extend(delays.1);
        }
    }
    let row = |name: &str, samples: &[Duration]| {
        let [median, high] = [median(samples), percentile(samples, 99)].map(time);
        [name.into(), median, high]
    };
    let rows = [row("JARVIG", &ours), row("Bare quinn fan-out", &floor)];
    table(["", "Median", "99th percentile"], &rows);
    let ratio = median(&ours).div_duration_f64(median(&floor));
    let target = format!("a drag reaches 256 editors within {MAX_RATIO}× a bare fan-out's time");
    verdict(ratio <= MAX_RATIO, &target, &format!("{ratio:.2}×"));
    Ok(())
}

/// For each motion of one turn, the time until every other client had it or a later one. The
/// draggers' moments are spread evenly over the tick.
fn drag(crowd: &mut impl Crowd, turn: usize) -> Result<Vec<Duration>> {
    let (earlier, start) = (turn * TICKS_PER_TURN, Instant::now());
    let mut random = fastrand::Rng::with_seed(turn as u64);
    let mut made: Vec<Instant> = Vec::new();
    let mut delays = vec![Duration::ZERO; TICKS_PER_TURN * DRAGGERS];
    let mut ticks_seen = vec![[0; DRAGGERS]; EDITORS];
    let mut unseen = delays.len() * (EDITORS - 1);
    while unseen > 0 {
        let next = start + PRESENCE_INTERVAL * made.len() as u32 / DRAGGERS as u32;
        let is_dragging = made.len() < delays.len();
        let timeout = match is_dragging {
            true => next.saturating_duration_since(Instant::now()),
            false => PATIENCE,
        };
        if timeout.is_zero() {
            let (number, [_, y, z]) = (earlier + made.len() / DRAGGERS + 1, position(&mut random));
            made.push(Instant::now());
            crowd.drag((made.len() - 1) % DRAGGERS, [number as f64, y, z]);
        } else if let Some(sighting) = crowd.watch(timeout) {
            for dragger in (0..DRAGGERS).filter(|it| *it != sighting.viewer) {
                let seen = &mut ticks_seen[sighting.viewer][dragger];
                while earlier + *seen < sighting.motions[dragger] as usize {
                    let motion = *seen * DRAGGERS + dragger;
                    delays[motion] = delays[motion].max(sighting.at - made[motion]);
                    (*seen, unseen) = (*seen + 1, unseen - 1);
                }
            }
        } else {
            ensure!(is_dragging, "a drag's last motion never arrived");
        }
    }
    // The repeats of the last motions are not to fall into the other crowd's turn.
    while crowd.watch(Duration::from_millis(1500)).is_some() {}
    Ok(delays)
}

/// Real links, each polled when it says that it has news, as in the editor.
struct Editors {
    links: Vec<Link>,
    woken: mpsc::Receiver<usize>,
}

impl Editors {
    fn join(live: &Live) -> Result<Self> {
        let ((wake, woken), mut links) = (mpsc::channel(), Vec::new());
        for number in 0..EDITORS {
            let wake = wake.clone();
            let options = LinkOptions::new(Tool::Editor).cache(None);
            let options = options.waker(move || wake.send(number).unwrap_or(()));
            let mut link = Link::connect(&live.server.invite, options)?;
            let group = live.world.entities[number * GROUP % ENTITIES];
            link.show_selection(&[group]);
            link.show_viewpoint(Viewpoint {
                position: [number as f64, 2.5, 0.1],
                rotation: [0.6, 0.0, 0.0, 0.8],
                ortho_height: None,
            });
            if number < DRAGGERS {
                link.grab(vec![group], false)?;
            }
            links.push(link);
        }
        let mut editors = Self { links, woken };
        while editors.watch(Duration::from_millis(1500)).is_some() {}
        let company = editors.links.iter().map(|link| {
            let colleagues = link.replica().colleagues();
            colleagues.filter(|it| it.viewpoint.is_some()).count()
        });
        let fewest = company.min().context("nobody joined")?;
        ensure!(fewest == EDITORS - 1, "an editor sees {fewest} cameras");
        Ok(editors)
    }
}

impl Crowd for Editors {
    fn drag(&mut self, dragger: usize, translation: [f64; 3]) {
        self.links[dragger].drag(DragDelta {
            pivot: [0.3, 1.7, dragger as f64],
            translation,
            ..DragDelta::default()
        });
    }

    fn watch(&mut self, timeout: Duration) -> Option<Sighting> {
        let viewer = self.woken.recv_timeout(timeout).ok()?;
        let link = &mut self.links[viewer];
        while link.poll().is_some() {}
        let mut motions = [0; DRAGGERS];
        let draggers = (0..DRAGGERS).filter(|it| *it != viewer);
        for (dragger, colleague) in draggers.zip(link.replica().colleagues()) {
            motions[dragger] = colleague.delta.map_or(0, |it| it.translation[0] as u32);
        }
        Some(Sighting {
            viewer,
            at: Instant::now(),
            motions,
        })
    }
}
