//! An edit that shows, and has not been sent.

use std::collections::BTreeSet;

use foldhash::HashMap;
use glam::DVec3;
use jarvig_protocol::components::Solid;
use jarvig_protocol::solid::polygon::edges;
use jarvig_protocol::solid::{Polyhedron, SolidEdit};
use jarvig_protocol::{Command, EditedSolid, edit_solid, to_solid};

use super::subject::{Part, Subject};
use crate::framework::{Context, Level, Then, set_if_changed};
use crate::text::sentence;

/// Parts of a shape. They hold for any shape with the same faces.
#[derive(Clone, Debug)]
pub struct Chosen {
    pub of: Subject,
    pub parts: BTreeSet<Part>,
}

pub struct Draft {
    /// As a solid, before the edit.
    pub before: Chosen,
    was_block: bool,
    tried: Option<SolidEdit>,
    /// The last edit that gave a solid, and that solid.
    valid: Option<(SolidEdit, Chosen)>,
    /// Why the one that was tried last does not.
    pub fault: Option<String>,
}

impl Chosen {
    pub fn vertices(&self) -> Vec<u32> {
        let all = self.parts.iter().flat_map(|part| self.of.vertices(*part));
        BTreeSet::from_iter(all).into_iter().collect()
    }

    pub fn faces(&self) -> Vec<u32> {
        let face = |part: &Part| match *part {
            Part::Face(face) => Some(face),
            _ => None,
        };
        self.parts.iter().filter_map(face).collect()
    }

    /// In the world.
    pub fn centre(&self) -> Option<DVec3> {
        let vertices = self.vertices();
        let first = self.of.point(*vertices.first()?);
        let offsets = vertices.iter().map(|vertex| self.of.point(*vertex) - first);
        Some(first + offsets.sum::<DVec3>() / vertices.len() as f64)
    }

    /// Of faces, it takes their edges.
    pub fn bevel(&self, width: f64) -> SolidEdit {
        let (mut chosen, mut vertices) = (Vec::new(), Vec::new());
        for part in &self.parts {
            match *part {
                Part::Vertex(vertex) => vertices.push(vertex),
                Part::Edge(edge) => chosen.push(edge),
                Part::Face(face) => chosen.extend(edges(self.of.ring(face))),
            }
        }
        SolidEdit::Bevel {
            edges: chosen,
            vertices,
            width,
        }
    }

    /// Faces are followed by their numbers, and moved vertices by their places.
    fn after(&self, edit: &SolidEdit, edited: EditedSolid) -> Self {
        let key = |at: DVec3| (at * 1e5).round().as_i64vec3();
        let places = |shape: &Polyhedron| -> HashMap<_, u32> {
            (shape.vertices().iter().map(|at| key((*at).into())).zip(0..)).collect()
        };
        let (old, new) = (&self.of.shape, &edited.shape);
        let places = places(new);
        let vertex = |vertex: u32| match edit {
            SolidEdit::Move { by, .. } => {
                let at = key(old.vertex(vertex) + DVec3::from(*by));
                let is_kept = (new.vertices().get(vertex as usize)).map(|it| key((*it).into()));
                (is_kept == Some(at))
                    .then_some(vertex)
                    .or(places.get(&at).copied())
            }
            _ => None,
        };
        let part = |part: &Part| match *part {
            Part::Vertex(own) => vertex(own).map(Part::Vertex),
            Part::Edge([from, to]) => Some(Part::edge([vertex(from)?, vertex(to)?])),
            Part::Face(face) => edited.faces[face as usize].map(Part::Face),
        };
        let parts = self.parts.iter().filter_map(part).collect();
        let mut of = self.of.clone();
        (of.form.solid, of.form.faces) = (Some(edited.shape.clone()), edited.styles);
        of.shape = edited.shape;
        Self { of, parts }
    }
}

/// What shows a solid ahead of the server.
pub fn prediction(solid: &Subject) -> Vec<Command> {
    vec![
        solid.set(Solid::SHAPE, solid.shape.clone()),
        solid.set(Solid::FACES, solid.form.faces.clone()),
    ]
}

impl Draft {
    pub fn new(mut before: Chosen) -> Self {
        let was_block = before.of.form.solid.is_none();
        before.of.form = to_solid(&before.of.form);
        Self {
            before,
            was_block,
            tried: None,
            valid: None,
            fault: None,
        }
    }

    pub fn shown(&self) -> &Chosen {
        self.valid.as_ref().map_or(&self.before, |(_, after)| after)
    }

    /// Shows an edit, or with `None` the solid as it was. If it gives no solid, the last that did stays.
    pub fn attempt(&mut self, cx: &mut Context, edit: Option<SolidEdit>) {
        if !set_if_changed(&mut self.tried, edit.clone()) {
            return;
        }
        let old = &self.before.of;
        let result = edit.map(|edit| {
            let after = self
                .before
                .after(&edit, edit_solid(&old.shape, &old.form.faces, &edit)?);
            Ok::<_, String>((edit, after))
        });
        match result.transpose() {
            Ok(valid) => (self.valid, self.fault) = (valid, None),
            Err(cause) => self.fault = Some(sentence(&cause)),
        }
        let shown = self.valid.as_ref().map(|(_, after)| prediction(&after.of));
        cx.sketch(shown.unwrap_or_default());
        cx.request_frame();
    }

    /// Sends what shows, as one step, and gives what is selected then.
    pub fn send(self, cx: &mut Context) -> Chosen {
        cx.sketch(Vec::new());
        let (target, pane) = (self.before.of.entity, cx.views.pane());
        let Some((edit, after)) = self.valid else {
            if let Some(fault) = self.fault {
                cx.show_notice(pane, Level::Warning, &fault);
            }
            return self.before;
        };
        let label = format!("{} {}", edit.verb(), cx.describe(&[target]));
        let mut commands =
            Vec::from_iter(self.was_block.then_some(Command::ConvertToSolid { target }));
        commands.push(Command::EditSolid {
            target,
            version: self.before.of.shape.version(),
            edit: Box::new(edit),
        });
        let Some(request) = cx.send(pane, label, &commands, Then::Nothing) else {
            return self.before;
        };
        cx.requests.predictions.add(request, prediction(&after.of));
        after
    }
}
