//! Work on much of a large world at once. It has no target: the figures show where a person waits.

use anyhow::{Context, Result, ensure};
use egui::{Event, Key, Modifiers, vec2};
use jarvig_editor::headless::keystroke;
use jarvig_tests::report::{heading, table, time};
use jarvig_tests::standard::GROUP;

use crate::desk::{Desk, Run, button};

const CHOSEN: usize = 10_000;
const DRAG_FRAMES: usize = 6;

pub fn run(desks: &mut [Desk]) -> Result<()> {
    heading("Working among 1,000,000 entities");
    let desk = desks.last_mut().context("no world")?;
    let entities = desk.editor.facts().entities;
    let mut steps = vec![("Open the world", desk.opening.clone())];

    desk.show_viewport(false)?;
    desk.editor.run("Reset camera")?;
    // The gizmo will stand on the last group.
    desk.look_at(desk.entities() - GROUP)?;
    desk.select(desk.entities() - CHOSEN)?;
    desk.editor.run("Go to the outliner")?;
    desk.frame(vec![Event::PointerGone])?;
    desk.settle()?;
    let to_the_end = keystroke(Modifiers::SHIFT, Key::End);
    let selecting = desk.until(to_the_end, |it| it.inspected == CHOSEN)?;
    steps.push(("Select 10,000", selecting));
    desk.settle()?;

    let mut at = desk.editor.handle().context("there is no gizmo")?;
    let (revision, mut dragging) = (desk.editor.facts().revision, Run::default());
    desk.frame(button(at, true, Modifiers::NONE))?;
    for _ in 0..DRAG_FRAMES {
        at += vec2(10.0, 4.0);
        let frame = desk.frame(vec![Event::PointerMoved(at)])?;
        dragging.total += dragging.frames.push_mut(frame).wall;
    }
    steps.push(("Drag them, for six frames", dragging));
    let release = button(at, false, Modifiers::NONE);
    let saving = desk.until(release, |it| it.revision > revision && !it.is_waiting)?;
    steps.push(("Let go", saving));

    let deleting = desk.choose("Delete", |it| it.entities == entities - CHOSEN)?;
    steps.push(("Delete them", deleting));
    let undoing = desk.choose("Undo", |it| it.entities == entities)?;
    steps.push(("Undo that", undoing));
    let revision = desk.editor.facts().revision;
    desk.choose("Undo", |it| it.revision > revision)?;

    desk.look_at(0)?;
    let creating = desk.choose("Point light", |it| it.entities > entities && !it.is_waiting)?;
    steps.push(("Create a light on the floor", creating));
    desk.choose("Undo", |it| it.entities == entities)?;

    desk.select(2)?;
    let revision = desk.editor.facts().revision;
    let dropping = desk.choose("Drop to surface", |it| it.revision > revision)?;
    steps.push(("Drop one to the surface", dropping));

    let middle = desk.middle_of("Viewport")?;
    let [from, to] = [-1.0, 1.0].map(|side| middle + vec2(250.0, 200.0) * side);
    desk.frame(button(from, true, Modifiers::NONE))?;
    desk.frame(vec![Event::PointerMoved(to)])?;
    let marquee = desk.until(button(to, false, Modifiers::NONE), |_| true)?;
    ensure!(desk.editor.facts().selected > 1, "the marquee took nothing");
    steps.push(("Select with a marquee", marquee));

    let selecting = desk.choose("Select all", |it| it.selected == entities - 1)?;
    steps.push(("Select all", selecting));
    let after = desk.choose("Select nothing", |it| it.selected == 0)?;
    steps.push(("Select nothing", after));

    let row = |(step, run): (&str, Run)| {
        let [total, longest, work] = [run.total, run.longest(), run.most_work()].map(time);
        [step.into(), total, longest, work]
    };
    let rows: Vec<_> = steps.into_iter().map(row).collect();
    table(
        ["Step", "In all", "Longest frame", "Most processor time"],
        &rows,
    );
    Ok(())
}
