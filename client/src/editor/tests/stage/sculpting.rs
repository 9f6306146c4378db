//! The terrain brush.

use egui::{Key, Modifiers, PointerButton};
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::snapshot::{InstanceRecord, SnapshotDiff, TerrainRecord};
use jarvig_protocol::terrain::{Brush, Stroke};
use jarvig_protocol::{Command, ErrorKind};

use super::{Desk, Main, PLAIN, ScriptedWorld, button};
use crate::editor::tests::world::id;

const SPOT: [f64; 3] = [3.0, 0.0, -4.0];

fn terrain() -> Terrain {
    Terrain {
        size: 40.0,
        ..Terrain::default()
    }
}

fn at_a_terrain() -> Desk {
    let mut world = ScriptedWorld::new();
    let entity = world.add("Hills", [0.0; 3], Some(terrain().to_data()));
    let (frame, ground, mut diff) = (
        world.row(entity).frame,
        terrain().ground(),
        SnapshotDiff::default(),
    );
    (diff.instances).extend(
        jarvig_protocol::terrain::Chunk::all(&ground)
            .enumerate()
            .map(|(index, chunk)| InstanceRecord {
                object: id(100 + index),
                entity,
                frame,
                mesh: id(0),
                overrides: Vec::new(),
                cast_shadows: true,
                block: None,
                chunk: Some(chunk.id()),
            }),
    );
    diff.terrains.push(TerrainRecord {
        entity,
        frame,
        ground,
    });
    world.snapshot.apply(diff).unwrap();
    let mut desk = Desk::on(world);
    desk.key(Key::T);
    desk
}

impl Desk {
    fn shown_height(&self) -> f64 {
        let terrain = self.world().snapshot.terrains().next().unwrap();
        terrain.ground.height_at([SPOT[0], SPOT[2]])
    }

    /// Holds the brush still for some frames.
    fn brush(&mut self, modifiers: Modifiers, frames: usize) {
        let at = self.place_of(Main, SPOT);
        self.ui.hover_at(at);
        self.ui.event(egui::Event::ModifiersChanged(modifiers));
        self.ui.event(button(at, PointerButton::Primary, true));
        self.ui.run_steps(frames);
    }

    fn last_stroke(&self) -> &Stroke {
        match &self.requests().last().unwrap()[..] {
            [Command::Sculpt { stroke, .. }] => stroke,
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn a_stroke_shows_while_it_is_held_is_one_request_and_stays_until_it_is_answered() {
    let mut desk = at_a_terrain();
    desk.brush(PLAIN, 2);
    let early = desk.shown_height();
    desk.ui.run_steps(2);
    assert!(0.0 < early && early < desk.shown_height() && desk.requests().is_empty());
    desk.let_go(PointerButton::Primary);

    let (stroke, mut ground) = (desk.last_stroke(), terrain().ground());
    assert!((stroke.dabs[0][0] - SPOT[0]).hypot(stroke.dabs[0][1] - SPOT[2]) < 0.01);
    ground.heights = stroke.apply(&ground);
    assert_eq!(
        desk.world().snapshot.terrains().next().unwrap().ground,
        ground
    );
    assert_eq!(
        (&desk.world().labels[..], desk.selected()),
        (&["Raise Hills".to_owned()][..], &[][..])
    );
    desk.elsewhere(|world| world.answer(Err(ErrorKind::Busy.because("it is held"))));
    assert!(desk.shown_height() == 0.0 && desk.shows("it is held"));
}

#[test]
fn keys_and_the_toolbar_set_the_brush_and_escape_cancels_a_stroke_and_then_the_tool() {
    let mut desk = at_a_terrain();
    desk.key(Key::CloseBracket);
    desk.brush(Modifiers::SHIFT, 1);
    desk.let_go(PointerButton::Primary);
    assert_eq!(
        (desk.last_stroke().brush, desk.last_stroke().radius),
        (Brush::Lower, 10.0)
    );
    desk.elsewhere(ScriptedWorld::accept);
    desk.click("Flatten");
    desk.brush(PLAIN, 1);
    desk.let_go(PointerButton::Primary);
    assert_eq!(
        (desk.last_stroke().brush, desk.last_stroke().height),
        (Brush::Flatten, Some(0.0))
    );

    desk.click("Raise");
    desk.brush(PLAIN, 3);
    desk.key(Key::Escape);
    desk.let_go(PointerButton::Primary);
    assert!(desk.shown_height() == 0.0 && desk.requests().len() == 2 && desk.shows("Flatten"));
    desk.key(Key::Escape);
    assert!(!desk.shows("Flatten"));
}

#[test]
fn a_locked_terrain_takes_no_stroke_and_the_inspector_shows_no_heights() {
    let mut desk = at_a_terrain();
    let hills = desk.uuid("Hills");
    desk.elsewhere(|world| world.lock(hills, "user-2"));
    desk.brush(PLAIN, 2);
    desk.let_go(PointerButton::Primary);
    assert!(desk.requests().is_empty() && desk.shows("Hills is locked by user-2"));
    desk.pick_all(&[hills]);
    assert!(desk.shows("Spacing") && !desk.shows("Heights"));
    assert_eq!(
        desk.editor().stage.looks.outlines.last().unwrap().1.len(),
        4
    );
}
