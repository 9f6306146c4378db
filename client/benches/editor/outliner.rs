//! The outliner with every row expanded. The viewport is closed, so that its share of a frame
//! hides nothing.

use std::time::Duration;

use anyhow::{Result, ensure};
use egui::{Event, Modifiers, pos2};
use fastrand::Rng;
use jarvig_protocol::{Command, EntityUuid};
use jarvig_tests::report::{heading, point, table, time, verdict};
use jarvig_tests::standard::parent_of;

use crate::desk::{Desk, Frame, Shape, button, median_work};

const ROUNDS: usize = 3;
const TURNS: usize = 8;
const TARGET: f64 = 2.0;
/// A frame of a 60 Hz display.
const FRAME: Duration = Duration::from_micros(16_667);
const CASES: [&str; 4] = ["Scroll", "Insert", "Rename", "Delete"];

pub fn run(desks: &mut [Desk]) -> Result<()> {
    heading("The outliner");
    measure(desks, Shape::Standard)
}

pub fn run_flat() -> Result<()> {
    heading("The outliner, with every entity under one parent");
    let mut desks = [
        Desk::new(1_000, Shape::Flat)?,
        Desk::new(1_000_000, Shape::Flat)?,
    ];
    measure(&mut desks, Shape::Flat)
}

fn measure(desks: &mut [Desk], shape: Shape) -> Result<()> {
    for desk in &mut *desks {
        desk.show_viewport(false)?;
        let facts = desk.editor.facts();
        ensure!(facts.rows == facts.entities + 1, "a row is folded");
    }
    let mut random = Rng::with_seed(1);
    let mut samples = vec![CASES.map(|_| Vec::new()); desks.len()];
    for _ in 0..ROUNDS {
        for (desk, [scrolls, edits @ ..]) in desks.iter_mut().zip(&mut samples) {
            scrolls.extend(scroll(desk, &mut random)?);
            for _ in 0..TURNS {
                for (all, frame) in edits.iter_mut().zip(edit(desk, shape, &mut random)?) {
                    all.push(frame);
                }
            }
        }
    }

    let costs: Vec<_> = (samples.iter())
        .map(|cases| cases.each_ref().map(|it| median_work(it)))
        .collect();
    for (desk, costs) in desks.iter().zip(&costs) {
        if shape == Shape::Standard {
            point("A frame with a new row", desk.entities(), costs[1]);
        }
    }
    let (small, large) = (costs[0], costs[costs.len() - 1]);
    let ratios: [f64; 4] = std::array::from_fn(|it| large[it].div_duration_f64(small[it]));
    let rows: [_; 4] = std::array::from_fn(|it| {
        let ratio = format!("{:.2}×", ratios[it]);
        [CASES[it].into(), time(small[it]), time(large[it]), ratio]
    });
    table(["Frame", "At 1,000", "At 1,000,000", "Ratio"], &rows);
    let rows = match shape == Shape::Flat {
        true => "siblings",
        false => "rows",
    };
    let worst = ratios.into_iter().fold(0.0, f64::max);
    let target = format!(
        "To scroll, insert, rename or delete takes at most {TARGET}× as long among 1,000,000 \
         {rows} as among 1,000"
    );
    verdict(worst <= TARGET, &target, &format!("{worst:.2}× at worst"));

    println!();
    let longest = search(&mut desks[desks.len() - 1])?;
    let target = format!("No frame of a search of 1,000,000 {rows} takes 1/60 s");
    verdict(
        longest < FRAME,
        &target,
        &format!("{} at most", time(longest)),
    );
    Ok(())
}

/// Jumps about with the scroll bar, so that no row of a frame was in the one before.
pub fn scroll(desk: &mut Desk, random: &mut Rng) -> Result<Vec<Frame>> {
    let panel = desk.editor.panel("Outliner").expect("the outliner shows");
    let mut place = |step: usize| {
        let share = 0.25 + 0.4 * (step % 2) as f32 + 0.25 * random.f32();
        pos2(panel.right() - 8.0, panel.top() + panel.height() * share)
    };
    desk.frame(vec![Event::PointerMoved(place(0))])?;
    let mut frames = Vec::new();
    for step in 0..TURNS {
        let (before, at) = (desk.editor.facts().scroll, place(step));
        desk.frame(button(at, true, Modifiers::NONE))?;
        ensure!(desk.editor.facts().scroll != before, "the list stood still");
        // The frame after a press is the one that shows where it led.
        frames.push(desk.frame(button(at, false, Modifiers::NONE))?);
    }
    desk.frame(vec![Event::PointerGone])?;
    desk.settle()?;
    Ok(frames)
}

/// The colleague inserts an entity before any child in the world, renames it and deletes it.
/// Returns the frame that took in each.
fn edit(desk: &mut Desk, shape: Shape, random: &mut Rng) -> Result<[Frame; 3]> {
    let next = random.usize(..desk.entities()) | 1;
    let parent = match shape == Shape::Flat {
        true => 0,
        false => parent_of(next),
    };
    let [next, parent] = [next, parent].map(|it| Some(desk.world.entities[it]));
    let (target, mut create) = (EntityUuid::random(), desk.world.create(2));
    if let Command::CreateEntity { uuid, .. } = &mut create {
        *uuid = Some(target);
    }
    let place = Command::Reparent {
        target,
        parent,
        before: next,
    };
    let name = "Renamed".into();
    let entities = desk.editor.facts().entities;
    let mut follow = |commands: &[Command], entities| {
        desk.colleague.execute("", commands)??;
        let revision = desk.colleague.replica().revision();
        let run = desk.until(Vec::new(), |it| it.revision == revision)?;
        ensure!(desk.editor.facts().rows == entities + 1, "a row is amiss");
        Ok(run.frames[run.frames.len() - 1])
    };
    Ok([
        follow(&[create, place], entities + 1)?,
        follow(&[Command::Rename { target, name }], entities + 1)?,
        follow(&[Command::DestroyEntity { target }], entities)?,
    ])
}

/// Returns the longest frame.
fn search(desk: &mut Desk) -> Result<Duration> {
    let (mut rows, mut longest) = (Vec::new(), Duration::ZERO);
    for query in ["prop", "123", "654321", "light"] {
        let run = desk.search(query)?;
        let matches = desk.editor.facts().matches.unwrap_or(0);
        ensure!(matches > 0, "\"{query}\" found nothing");
        let slowest = run.longest().max(desk.end_search()?.longest());
        longest = longest.max(slowest);
        let [matches, frames] = [matches, run.frames.len()].map(|it| it.to_string());
        rows.push([
            query.into(),
            matches,
            frames,
            time(run.total),
            time(slowest),
        ]);
    }
    let header = ["Search", "Matches", "Frames", "In all", "Longest frame"];
    table(header, &rows);
    Ok(longest)
}
