//! The UI thread's share of a frame while a cutter is dragged or trees are scattered, against dragging a block.

use anyhow::{Context, Result, ensure};
use egui::{Event, Modifiers, Pos2, vec2};
use jarvig_protocol::components::{
    Block, BlockShape, Described, MeshRenderer, Operation, Transform,
};
use jarvig_protocol::{Command, ComponentData, EntityUuid};
use jarvig_tests::report::{heading, table, time, verdict};

use crate::desk::{Desk, Frame, button, median_work};

const ROUNDS: usize = 3;
const FRAMES: usize = 24;
const OTHER_CUTTERS: u32 = 20;
const SCATTERED: usize = 10_000;
/// Above all of the standard world, which shows below.
const HEIGHT: f64 = 40.0;
const TARGET: f64 = 2.0;

struct Site {
    block: EntityUuid,
    cutter: EntityUuid,
    wall: EntityUuid,
    field: EntityUuid,
    seedling: EntityUuid,
}

pub fn run(desks: &mut [Desk]) -> Result<()> {
    heading("Building, on the editor's UI thread");
    println!("Drawn with {}\n", desks[0].editor.adapter());
    let (mut rows, mut worst) = (Vec::new(), [0.0_f64; 2]);
    for desk in desks {
        let (site, mut samples) = (build(desk)?, [(); 3].map(|()| Vec::new()));
        for _ in 0..ROUNDS {
            samples[0].extend(drag(desk, site.block, site.wall)?);
            samples[1].extend(drag(desk, site.cutter, site.wall)?);
            samples[2].extend(scatter(desk, &site)?);
        }
        let [block, cutter, stroke] = samples.map(|frames| median_work(&frames));
        let ratios = [cutter, stroke].map(|cost| cost.div_duration_f64(block));
        worst = [0, 1].map(|case| worst[case].max(ratios[case]));
        let [cutter, stroke] = [(cutter, 0), (stroke, 1)]
            .map(|(cost, case)| format!("{} ({:.2}×)", time(cost), ratios[case]));
        rows.push([desk.entities().to_string(), time(block), cutter, stroke]);
    }
    table(
        [
            "Entities",
            "Dragging a block",
            "Dragging a cutter",
            "Scattering",
        ],
        &rows,
    );
    let cases = [
        "dragging a cutter through a wall with 20 others",
        "a stroke that scatters 10,000",
    ];
    for (case, ratio) in cases.into_iter().zip(worst) {
        let target =
            format!("A frame of {case} takes at most {TARGET}× as long as one of dragging a block");
        verdict(ratio <= TARGET, &target, &format!("{ratio:.2}×"));
    }
    Ok(())
}

/// A wall with windows that are square, arched and round in turn, a block, and a field.
fn build(desk: &mut Desk) -> Result<Site> {
    let mut commands = Vec::new();
    let mut add = |parent, position, drawn: ComponentData| {
        let (uuid, components) = (
            EntityUuid::random(),
            vec![Transform::at(position).to_data(), drawn],
        );
        commands.push(Command::CreateEntity {
            uuid: Some(uuid),
            name: "Site".into(),
            parent,
            components,
        });
        uuid
    };
    let block = |shape, size, operation| {
        Block {
            shape,
            size,
            operation,
            ..Block::default()
        }
        .to_data()
    };
    let solid = |size| block(BlockShape::Box, size, Operation::Add);
    let wall = add(None, [0.0, HEIGHT + 3.0, 0.0], solid([20.0, 6.0, 0.3]));
    for index in 0..OTHER_CUTTERS {
        let shape = [BlockShape::Box, BlockShape::Doorway][index as usize % 2];
        let at = [
            f64::from(index / 2) * 2.0 - 9.0,
            f64::from(index % 2) * 3.0 - 1.5,
            0.0,
        ];
        add(
            Some(wall),
            at,
            block(shape, [1.0, 1.5, 1.0], Operation::Subtract),
        );
    }
    let site = Site {
        wall,
        cutter: add(
            Some(wall),
            [-4.0, -1.9, 0.0],
            block(BlockShape::Doorway, [1.25, 2.25, 1.0], Operation::Subtract),
        ),
        block: add(None, [-4.0, HEIGHT + 1.1, 1.0], solid([1.25, 2.25, 1.0])),
        field: add(None, [0.0, HEIGHT - 1.0, 0.0], solid([400.0, 1.0, 400.0])),
        seedling: add(None, [0.0, HEIGHT, 5.0], MeshRenderer::default().to_data()),
    };
    let revision = desk.colleague.execute("Build", &commands)??.revision;
    desk.until(Vec::new(), |it| it.revision >= revision)?;
    Ok(site)
}

fn select_before(desk: &mut Desk, entity: EntityUuid, framed: EntityUuid) -> Result<()> {
    desk.show_viewport(false)?;
    desk.select_entity(framed)?;
    desk.editor.run("Frame selection")?;
    desk.select_entity(entity)?;
    desk.show_viewport(true)
}

/// Without snapping, so that each frame has a new place.
fn drag(desk: &mut Desk, entity: EntityUuid, wall: EntityUuid) -> Result<Vec<Frame>> {
    desk.editor.run("Move tool")?;
    select_before(desk, entity, wall)?;
    desk.editor.run("Snap to steps")?;
    let (mut at, mut frames) = (
        desk.editor.handle().context("there is no gizmo")?,
        Vec::new(),
    );
    desk.frame(button(at, true, Modifiers::NONE))?;
    for _ in 0..FRAMES {
        at += vec2(7.0, 0.0);
        frames.push(desk.frame(vec![Event::PointerMoved(at)])?);
    }
    desk.editor.run("Snap to steps")?;
    save_and_undo(desk, at)?;
    Ok(frames.split_off(2))
}

fn save_and_undo(desk: &mut Desk, at: Pos2) -> Result<()> {
    let before = desk.editor.facts().revision;
    desk.until(button(at, false, Modifiers::NONE), |it| {
        it.revision > before && !it.is_waiting
    })?;
    desk.choose("Undo", |it| it.revision > before + 1 && !it.is_waiting)
        .map(drop)
}

/// To and fro over the field, at a brisk 5 m a frame. Only the frames of the second half count, when
/// 5,000 or more are showing.
fn scatter(desk: &mut Desk, site: &Site) -> Result<Vec<Frame>> {
    select_before(desk, site.seedling, site.field)?;
    desk.editor.run("Scatter tool")?;
    desk.editor.set_scatter_brush(16.0, 40.0);
    let way = (0..12).flat_map(|row: i32| {
        let along = move |step: i32| f64::from(step * 5 - 180) * f64::from(1 - row % 2 * 2);
        (0..=72).map(move |step| [along(step), HEIGHT - 0.5, f64::from(row * 32 - 180)])
    });
    let way = way.map(|point| {
        desk.editor
            .place_of(point)
            .context("the field is out of sight")
    });
    let (way, mut frames) = (way.collect::<Result<Vec<_>>>()?, Vec::new());
    desk.frame(button(way[0], true, Modifiers::NONE))?;
    for at in way {
        let frame = desk.frame(vec![Event::PointerMoved(at)])?;
        let placed = desk.editor.facts().sketched;
        frames.extend((placed >= SCATTERED / 2).then_some(frame));
        if placed >= SCATTERED {
            save_and_undo(desk, at)?;
            break;
        }
    }
    ensure!(
        desk.editor.facts().sketched == 0,
        "the stroke placed too few"
    );
    Ok(frames)
}
