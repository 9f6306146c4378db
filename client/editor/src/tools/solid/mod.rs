//! The Solid tool: selecting and editing the vertices, edges and faces of one block or solid.

mod draft;
mod drag;
mod paint;
mod subject;
#[cfg(test)]
mod tests;
mod toolbar;

use std::collections::BTreeSet;

use egui::{Event, Key, Ui};
use glam::{DVec2, DVec3};
use jarvig_protocol::solid::SolidEdit;
use jarvig_view::{Hit, Projection, ViewId};

use self::draft::{Chosen, Draft};
use self::drag::{ClipLine, Pull, handles, snap};
pub use self::subject::Subject;
use self::subject::{Part, distance_to_segment, nearest};
use crate::framework::{
    Context, Feature, Intent, Level, PickMode, PlayState, Pointer, Registry, Tool, ViewPainter,
};
use crate::scene::GizmoMode;
use crate::tools::draw::{grid, surface_along};
use crate::widgets::keys;

/// In points: a pointer that has gone no further has clicked.
const CLICK: f64 = 4.0;

pub fn register(registry: &mut Registry) {
    registry.tool(SolidTool::default());
    toolbar::register(registry);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mode {
    Vertices,
    Edges,
    #[default]
    Faces,
}

/// An edit that has been asked for by name, and waits for a drag, a click or Enter.
#[derive(Clone, Copy, Debug)]
enum Operation {
    Inset,
    Bevel,
    Clip(Option<ClipLine>),
}

#[derive(Clone, Copy, Debug)]
enum Gesture {
    /// It may yet be a click.
    Pressed,
    Pull(Pull),
    Marquee(DVec2),
    Width,
    /// With the face that the line is on, once the pointer has met one.
    Line(Option<Hit>),
    /// A drag that does nothing.
    Idle,
}

#[derive(Default)]
pub struct SolidTool {
    mode: Mode,
    chosen: Option<Chosen>,
    operation: Option<Operation>,
    /// With where it began.
    gesture: Option<(Gesture, Pointer)>,
    draft: Option<Draft>,
    /// How far the draft goes, in metres.
    amount: f64,
}

impl SolidTool {
    /// The selected block or solid as it shows, with its selected parts.
    fn current(&self, cx: &Context) -> Option<Chosen> {
        if let Some(draft) = &self.draft {
            return Some(draft.shown().clone());
        }
        let of = Subject::selected(cx)?;
        let holds = |chosen: &&Chosen| {
            chosen.of.entity == of.entity && chosen.of.shape.faces() == of.shape.faces()
        };
        let parts = self
            .chosen
            .as_ref()
            .filter(holds)
            .map(|it| it.parts.clone());
        let parts = parts.unwrap_or_default();
        Some(Chosen { of, parts })
    }

    /// A face that another surface hides does not count, unless it is a cutter's.
    fn part_at(&self, cx: &Context, of: &Subject, view: &Projection, at: DVec2) -> Option<Part> {
        match self.mode {
            Mode::Vertices => of.vertex_at(view, at),
            Mode::Edges => of.edge_at(view, at),
            Mode::Faces => {
                let (face, hit) = of.first_hit(&view.ray(at))?;
                let nearest = cx.scene().first_hit(&view.ray(at));
                let is_hidden = nearest.is_some_and(|it| it.distance < hit.distance - 0.01);
                (of.form.is_cutter || !is_hidden).then_some(Part::Face(face))
            }
        }
    }

    /// Where the handles are, if there are any.
    fn pivot(&self, chosen: &Chosen) -> Option<DVec3> {
        (chosen.centre()).filter(|_| self.mode != Mode::Faces && self.operation.is_none())
    }

    fn handle_at(&self, chosen: &Chosen, view: &Projection, at: DVec2) -> Option<usize> {
        nearest(
            handles(view, self.pivot(chosen)?).filter_map(|(axis, ends)| {
                Some((axis, distance_to_segment(at, view.segment(ends)?)))
            }),
        )
    }

    /// Says whether it may be edited.
    fn begin(&mut self, cx: &mut Context, chosen: Chosen) -> bool {
        match chosen.of.obstacle(cx) {
            Some(obstacle) => cx.show_notice(cx.views.pane(), Level::Warning, &obstacle),
            None => (self.chosen, self.draft) = (Some(chosen.clone()), Some(Draft::new(chosen))),
        }
        self.draft.is_some()
    }

    /// Shows an inset or a bevel of one grid step, or waits for a clip's line.
    fn start(&mut self, cx: &mut Context, operation: Operation) {
        let chosen = (self.draft.take().map(|it| it.before)).or_else(|| self.current(cx));
        self.stop(cx);
        if chosen.is_some_and(|chosen| self.begin(cx, chosen)) {
            self.operation = Some(operation);
            self.show_operation(cx, cx.views.options.steps.of(GizmoMode::Move));
        }
    }

    fn show_operation(&mut self, cx: &mut Context, width: f64) {
        let (Some(draft), Some(operation)) = (&mut self.draft, self.operation) else {
            return;
        };
        let before = &draft.before;
        self.amount = width;
        let width = width / before.of.frame.matrix3.determinant().abs().cbrt();
        let edit = match operation {
            Operation::Clip(line) => line.map(|line| line.edit(&before.of)),
            Operation::Bevel => Some(before.bevel(width)),
            Operation::Inset => Some(SolidEdit::Inset {
                faces: before.faces(),
                width,
            }),
        };
        draft.attempt(cx, edit.filter(|_| width > 0.0));
    }

    fn flip(&mut self, cx: &mut Context) {
        if let Some(Operation::Clip(Some(line))) = &mut self.operation {
            line.ends.reverse();
            self.show_operation(cx, self.amount);
        }
    }

    fn accept(&mut self, cx: &mut Context) {
        self.operation = None;
        if let Some(draft) = self.draft.take() {
            self.chosen = Some(draft.send(cx));
        }
    }

    fn stop(&mut self, cx: &mut Context) {
        (self.operation, self.gesture, self.draft) = (None, None, None);
        cx.sketch(Vec::new());
    }

    /// What a press means, once it has become a drag.
    fn take_hold(
        &mut self,
        cx: &mut Context,
        view: &Projection,
        start: Pointer,
    ) -> Option<Gesture> {
        let mut chosen = self.current(cx)?;
        match self.operation {
            Some(Operation::Clip(_)) => {
                let of = &self.draft.as_ref()?.before.of;
                return Some(Gesture::Line(
                    of.first_hit(&view.ray(start.at)).map(|it| it.1),
                ));
            }
            Some(_) => return Some(Gesture::Width),
            None => {}
        }
        let part = self.part_at(cx, &chosen.of, view, start.at);
        let handle = (self.handle_at(&chosen, view, start.at))
            .filter(|_| !matches!(part, Some(Part::Vertex(_))));
        let (anchor, line) = match (handle, part) {
            (Some(axis), _) => (*chosen.vertices().first()?, Some(DVec3::AXES[axis])),
            (None, Some(part)) => {
                if !chosen.parts.contains(&part) {
                    chosen.parts = [part].into();
                }
                let line = match part {
                    Part::Face(face) => Some(chosen.of.normal(face)),
                    _ => None,
                };
                (chosen.of.vertices(part)[0], line)
            }
            (None, None) => {
                return (self.mode != Mode::Faces).then_some(Gesture::Marquee(start.at));
            }
        };
        let (is_face, centre) = (self.mode == Mode::Faces, chosen.centre()?);
        let on_face = chosen.of.first_hit(&view.ray(start.at)).filter(|_| is_face);
        let anchor = chosen.of.point(anchor);
        let pull = Pull {
            grip: on_face.map_or(handle.map_or(anchor, |_| centre), |(_, hit)| hit.point),
            anchor,
            line,
            extrudes: is_face && start.shift,
        };
        self.amount = 0.0;
        self.begin(cx, chosen).then_some(Gesture::Pull(pull))
    }

    fn show_pull(&mut self, cx: &mut Context, pull: Pull, vector: DVec3) {
        let Some(draft) = &mut self.draft else { return };
        let before = &draft.before;
        let by = before.of.frame.inverse().transform_vector3(vector).into();
        let (faces, vertices) = (before.faces(), before.vertices());
        let edit = match pull.extrudes {
            true => SolidEdit::Extrude { faces, by },
            false => SolidEdit::Move { vertices, by },
        };
        self.amount = vector.length();
        draft.attempt(cx, (self.amount > 1e-4).then_some(edit));
    }

    /// Selects a part, else another block, else no part.
    fn click(&mut self, cx: &mut Context, view: &Projection, pointer: Pointer) {
        let current = self.current(cx);
        let part = (current.as_ref()).and_then(|it| self.part_at(cx, &it.of, view, pointer.at));
        let other = surface_along(cx.scene(), &view.ray(pointer.at))
            .and_then(|(_, instance)| Subject::of(cx, instance.record.entity))
            .filter(|other| part.is_none() && Some(other.entity) != cx.selection.primary());
        if let Some(of) = other {
            let lock = || {
                cx.world
                    .locked_layer(of.entity)
                    .and(cx.describe_lock(of.entity))
            };
            if let Some(cause) = of.out_of_reach(cx).or_else(lock) {
                return cx.show_notice(cx.views.pane(), Level::Info, &cause);
            }
            let parts = self
                .part_at(cx, &of, view, pointer.at)
                .into_iter()
                .collect();
            cx.pick(vec![of.entity], PickMode::Replace);
            self.chosen = Some(Chosen { of, parts });
        } else if let Some(mut chosen) = current {
            let parts = BTreeSet::from_iter(part);
            chosen.parts = match pointer.shift || pointer.ctrl {
                true => &chosen.parts ^ &parts,
                false => parts,
            };
            self.chosen = Some(chosen);
        }
    }

    /// It takes hidden vertices and edges too.
    fn enclose(&mut self, cx: &Context, view: &Projection, area: [DVec2; 2], adds: bool) {
        self.chosen = self.current(cx).map(|mut chosen| {
            let of = &chosen.of;
            let is_inside = |part: &Part| {
                let mut vertices = of.vertices(*part).into_iter();
                vertices.all(|vertex| view.shows_within(of.point(vertex), area))
            };
            let edges = [true, false].map(|side| of.edges(view, side)).concat();
            let parts = edges.into_iter().map(|edge| match self.mode {
                Mode::Vertices => Part::Vertex(edge[0]),
                _ => Part::edge(edge),
            });
            chosen.parts.retain(|_| adds);
            chosen.parts.extend(parts.filter(is_inside));
            chosen
        });
    }
}

impl Feature for SolidTool {
    fn update(&mut self, cx: &mut Context) {
        let edited = self.draft.as_ref().map(|draft| draft.before.of.entity);
        if edited.is_some() && (edited != cx.selection.primary() || cx.play != PlayState::Off) {
            self.stop(cx);
        }
    }

    fn is_in_mode(&self, cx: &Context) -> bool {
        let has_parts = || self.current(cx).is_some_and(|it| !it.parts.is_empty());
        self.operation.is_some() || self.chosen.is_some() && has_parts()
    }

    fn escape(&mut self, cx: &mut Context) {
        match self.operation {
            Some(_) => self.stop(cx),
            None => self.chosen = None,
        }
    }

    fn input(&self, cx: &Context, _: &Ui, event: &Event) -> Option<Intent> {
        let waits = self.operation.is_some() && cx.views.gesture.is_none();
        let ((key, modifiers, _), pane) = (keys::press(event)?, cx.views.pane());
        let is_delete = matches!(key, Key::Delete | Key::Backspace) && modifiers.is_none();
        if is_delete && cx.is_using::<Self>() && self.is_in_mode(cx) && cx.pane == pane {
            let advice = "A solid stays closed: clip a part off, or drag vertices onto each other. \
                          To delete all of it, press Escape first.";
            return Some(Intent::new(move |cx| {
                cx.show_notice(pane, Level::Info, advice)
            }));
        }
        (waits && key == Key::Enter).then(|| Intent::with(Self::accept))
    }

    fn caption(&self, cx: &Context, _: ViewId) -> Option<String> {
        (cx.is_using::<Self>() && !cx.is_playing()).then(|| toolbar::advice(self, cx).into())
    }
}

impl Tool for SolidTool {
    fn starts_on_press(&self) -> bool {
        true
    }

    fn press(&mut self, _: &mut Context, _: ViewId, pointer: Pointer) -> bool {
        self.gesture = (!pointer.alt).then_some((Gesture::Pressed, pointer));
        self.gesture.is_some()
    }

    fn drag(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer, _: f64) {
        let Some((mut gesture, start)) = self.gesture else {
            return;
        };
        let (view, grid) = (cx.views.camera(view).projection(), grid(cx, pointer));
        if matches!(gesture, Gesture::Pressed) && start.at.distance(pointer.at) > CLICK {
            gesture = self.take_hold(cx, &view, start).unwrap_or(Gesture::Idle);
        }
        let way = [start.at, pointer.at];
        match (&mut gesture, self.draft.as_ref().map(|draft| &draft.before)) {
            (Gesture::Marquee(corner), _) => *corner = pointer.at,
            (Gesture::Pull(pull), _) => {
                if let Some(vector) = pull.vector(&view, way, grid) {
                    self.show_pull(cx, *pull, vector);
                }
            }
            (Gesture::Width, Some(before)) => {
                let scale = before.centre().map_or(0.0, |at| view.metres_per_point(at));
                let width = snap(start.at.distance(pointer.at) * scale, grid);
                self.show_operation(cx, width.max(grid.unwrap_or(0.0)));
            }
            (Gesture::Line(surface), Some(before)) => {
                // A line that starts beside the solid lies on the first face that it comes to.
                let passed = (1..=16).map(|step| start.at.lerp(pointer.at, f64::from(step) / 16.0));
                let mut hits = passed.filter_map(|at| before.of.first_hit(&view.ray(at)));
                *surface = surface.or_else(|| Some(hits.next()?.1));
                let line = surface.and_then(|surface| ClipLine::new(surface, &view, way, grid));
                self.operation = Some(Operation::Clip(line));
                self.show_operation(cx, self.amount);
            }
            _ => {}
        }
        self.gesture = Some((gesture, start));
    }

    fn release(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) {
        let view = cx.views.camera(view).projection();
        match self.gesture.take() {
            Some((Gesture::Pressed, _)) if self.operation.is_none() => {
                self.click(cx, &view, pointer)
            }
            Some((Gesture::Pressed | Gesture::Pull(_) | Gesture::Width, _)) => self.accept(cx),
            Some((Gesture::Marquee(corner), start)) => {
                self.enclose(cx, &view, [start.at, corner], pointer.shift);
            }
            Some((Gesture::Line(_) | Gesture::Idle, _)) | None => {}
        }
    }

    fn cancel(&mut self, cx: &mut Context) {
        self.stop(cx);
    }

    fn put_away(&mut self, cx: &mut Context) {
        self.stop(cx);
        self.chosen = None;
    }

    fn adjust(&mut self, cx: &mut Context, larger: bool) {
        cx.views.options.steps.shift(GizmoMode::Move, larger);
        self.show_operation(cx, cx.views.options.steps.of(GizmoMode::Move));
    }

    fn paint(&self, cx: &Context, painter: &ViewPainter) {
        paint::paint(self, cx, painter);
    }

    fn buttons(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        toolbar::buttons(cx, ui)
    }

    fn options(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        toolbar::options(self, cx, ui)
    }
}
