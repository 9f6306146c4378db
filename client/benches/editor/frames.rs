//! The UI thread's share of a frame, while the camera orbits and while a colleague drags.

use anyhow::{Result, ensure};
use egui::{Event, Modifiers, vec2};
use jarvig_protocol::presence::DragDelta;
use jarvig_tests::report::{heading, point, table, time, verdict};
use jarvig_tests::standard::{GROUP, PLOT};

use crate::desk::{Desk, Frame, button, median_work};

/// The worlds take turns, so that a slow spell of the machine falls on all of them.
const ROUNDS: usize = 3;
const FRAMES: usize = 8;
/// The frames that begin each turn are not counted: the other worlds have had the caches.
const WARM_UP: usize = 2;
/// In points of a drag. The horizon is then just in view, with all the lights before it.
const TILT: f32 = 220.0;
const TARGET: f64 = 1.5;

pub fn run(desks: &mut [Desk]) -> Result<()> {
    heading("A frame of the editor, on its UI thread");
    println!("Drawn with {}\n", desks[0].editor.adapter());
    for desk in &mut *desks {
        desk.look_at(middle_group(desk))?;
        tilt(desk)?;
    }
    let mut samples = vec![[Vec::new(), Vec::new()]; desks.len()];
    for _ in 0..ROUNDS {
        for (desk, [orbits, drags]) in desks.iter_mut().zip(&mut samples) {
            orbits.extend(orbit(desk)?);
            drags.extend(watch_drag(desk)?);
        }
    }

    let costs: Vec<_> = (samples.iter())
        .map(|both| both.each_ref().map(|it| median_work(it)))
        .collect();
    let rows = desks.iter().zip(&costs).map(|(desk, [orbit, drag])| {
        point("A frame of the editor", desk.entities(), *orbit);
        [desk.entities().to_string(), time(*orbit), time(*drag)]
    });
    let rows: Vec<_> = rows.collect();
    table(["Entities", "Orbiting", "A colleague drags 100"], &rows);
    let cases = ["while orbiting", "while a colleague drags a group of 100"];
    for (index, case) in cases.into_iter().enumerate() {
        let ratio = costs[costs.len() - 1][index].div_duration_f64(costs[0][index]);
        let target = format!(
            "A frame {case} takes the UI thread at most {TARGET}× as long among 1,000,000 \
             entities as among 1,000"
        );
        verdict(ratio <= TARGET, &target, &format!("{ratio:.2}×"));
    }
    Ok(())
}

/// The parent of a group from which the world goes on in every direction.
pub fn middle_group(desk: &Desk) -> usize {
    let across = (desk.world.side() / PLOT) as usize;
    ((across / 2 * across + across / 2) * GROUP).min(desk.entities() - GROUP)
}

/// Orbits to straight above, and from there down, so that every world is seen from one angle.
pub fn tilt(desk: &mut Desk) -> Result<()> {
    let start = desk.middle_of("Viewport")?;
    let above = start + vec2(0.0, 320.0);
    let end = above - vec2(0.0, TILT);
    desk.frame(button(start, true, Modifiers::ALT))?;
    desk.frame(vec![Event::PointerMoved(above)])?;
    desk.frame(vec![Event::PointerMoved(end)])?;
    desk.frame(button(end, false, Modifiers::ALT))?;
    Ok(())
}

pub fn orbit(desk: &mut Desk) -> Result<Vec<Frame>> {
    let (mut at, mut frames) = (desk.middle_of("Viewport")?, Vec::new());
    desk.frame(button(at, true, Modifiers::ALT))?;
    for _ in 0..WARM_UP + FRAMES {
        let before = desk.editor.facts().eye;
        at += vec2(20.0, 0.0);
        frames.push(desk.frame(vec![Event::PointerMoved(at)])?);
        ensure!(desk.editor.facts().eye != before, "the camera stood still");
    }
    desk.frame(button(at, false, Modifiers::ALT))?;
    Ok(frames.split_off(WARM_UP))
}

/// The frames in which the drag is seen to move.
fn watch_drag(desk: &mut Desk) -> Result<Vec<Frame>> {
    let group = [desk.world.entities[middle_group(desk)]];
    desk.colleague.show_selection(&group);
    desk.colleague.grab(group.to_vec(), false)?;
    desk.until(Vec::new(), |it| !it.drags.is_empty())?;
    let mut frames = Vec::new();
    for step in 1..=WARM_UP + FRAMES {
        let before = desk.editor.facts().drags;
        desk.colleague.drag(DragDelta {
            translation: [step as f64 * 0.3, 0.0, 0.0],
            ..DragDelta::default()
        });
        let run = desk.until(Vec::new(), |it| it.drags != before)?;
        frames.extend(run.frames.last());
    }
    desk.colleague.release();
    desk.colleague.show_selection(&[]);
    desk.until(Vec::new(), |it| it.drags.is_empty())?;
    Ok(frames.split_off(WARM_UP))
}
