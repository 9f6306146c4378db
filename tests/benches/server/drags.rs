//! How late a drag is seen, alone and while the one who watches it uploads 200 MB.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jarvig_link::Link;
use jarvig_protocol::presence::DragDelta;
use jarvig_protocol::wire::{PRESENCE_INTERVAL, Tool};
use jarvig_tests::{Server, connect, texture};

use jarvig_tests::report::{heading, median, percentile, table, time};

/// A square texture of this side is 200 MB.
const SIDE: u32 = 7072;
const ALONE: Duration = Duration::from_secs(3);

pub fn run() -> Result<()> {
    heading("From moving the mouse in a drag until a colleague has that motion or a later one");
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let server = Server::start_in(folder, "bootstrap");
    let [mut dragger, mut watcher] = [(); 2].map(|()| connect(&server.invite, Tool::Editor));
    let row = dragger
        .replica()
        .rows()
        .find(|row| &*row.name == "Near Triangle");
    dragger.grab(vec![row.context("the world is empty")?.uuid], false)?;

    let (mut moves, start) = (Vec::new(), Instant::now());
    let alone = delays(&mut dragger, &mut watcher, &mut moves, || {
        start.elapsed() > ALONE
    });
    let (blobs, blob) = (watcher.blobs().clone(), texture(SIDE, 1));
    let upload = std::thread::spawn(move || blobs.upload(vec![blob], |_| {}));
    let beside = delays(&mut dragger, &mut watcher, &mut moves, || {
        upload.is_finished()
    });
    upload.join().ok().context("the upload panicked")??;

    let row = |name: &str, samples: &[Duration]| {
        let longest = samples.iter().max().copied().unwrap_or_default();
        let [median, high, longest] = [median(samples), percentile(samples, 99), longest].map(time);
        [
            name.into(),
            samples.len().to_string(),
            median,
            high,
            longest,
        ]
    };
    let rows = [row("Alone", &alone), row("During the upload", &beside)];
    table(["", "Moves", "Median", "99th percentile", "Longest"], &rows);
    Ok(())
}

/// Drags until `is_done`, by a metre a tick, so that a delta says which of `moves` it is.
fn delays(
    dragger: &mut Link,
    watcher: &mut Link,
    moves: &mut Vec<Instant>,
    is_done: impl Fn() -> bool,
) -> Vec<Duration> {
    let (first, mut delays) = (moves.len(), Vec::new());
    while !is_done() || first + delays.len() < moves.len() {
        if !is_done()
            && moves
                .last()
                .is_none_or(|it| it.elapsed() >= PRESENCE_INTERVAL)
        {
            moves.push(Instant::now());
            dragger.drag(DragDelta {
                translation: [moves.len() as f64, 0.0, 0.0],
                ..DragDelta::default()
            });
        }
        watcher.wait(Duration::from_millis(1));
        let delta = watcher.replica().colleagues().find_map(|it| it.delta);
        let seen = delta.map_or(0, |delta| delta.translation[0] as usize);
        let newly = moves.get(first + delays.len()..seen).unwrap_or_default();
        delays.extend(newly.iter().map(Instant::elapsed));
    }
    delays
}
