//! A block or a solid as it shows now, and its vertices, edges and faces in a view.

use egui::Color32;
use glam::{DAffine3, DVec2, DVec3};
use jarvig_protocol::block::{self, BlockForm};
use jarvig_protocol::solid::Polyhedron;
use jarvig_protocol::solid::polygon::{area, edges, triangulate};
use jarvig_protocol::{Command, EntityUuid, FieldId, PropertyValue};
use jarvig_view::{Hit, Projection, Ray};

use crate::framework::{Context, ViewPainter};

/// In points: how near the pointer must be to a vertex, an edge or a handle.
pub const REACH: f64 = 9.0;

/// An edge has its lower end first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Vertex(u32),
    Edge([u32; 2]),
    Face(u32),
}

impl Part {
    pub fn edge([from, to]: [u32; 2]) -> Self {
        Self::Edge([from.min(to), from.max(to)])
    }
}

/// It has the values of unanswered edits, so the next edit builds on those.
#[derive(Clone, Debug)]
pub struct Subject {
    pub entity: EntityUuid,
    pub form: BlockForm,
    pub shape: Polyhedron,
    pub frame: DAffine3,
}

pub fn distance_to_segment(at: DVec2, [from, to]: [DVec2; 2]) -> f64 {
    let along = (at - from).dot(to - from) / from.distance_squared(to).max(f64::MIN_POSITIVE);
    at.distance(from.lerp(to, along.clamp(0.0, 1.0)))
}

impl Subject {
    pub fn of(cx: &Context, entity: EntityUuid) -> Option<Self> {
        let record = cx.scene().instance(entity)?.record;
        let form = record.block.as_deref()?.clone();
        Some(Self {
            entity,
            shape: block::polyhedron(&form),
            form,
            frame: *cx.snapshot().world_pose(record.frame)?,
        })
    }

    /// The entity that was selected last.
    pub fn selected(cx: &Context) -> Option<Self> {
        Self::of(cx, cx.selection.primary()?)
    }

    /// Says so if it is outside the prefab that is being edited.
    pub fn out_of_reach(&self, cx: &Context) -> Option<String> {
        cx.click_target(self.entity).is_none().then(|| {
            let name = cx.describe(&[self.entity]);
            format!("{name} is outside the prefab that is being edited")
        })
    }

    /// Why it cannot be edited now.
    pub fn obstacle(&self, cx: &Context) -> Option<String> {
        (cx.obstacle().map(String::from))
            .or_else(|| self.out_of_reach(cx))
            .or_else(|| cx.describe_lock(self.entity))
    }

    /// Sets a field of its Block or its Solid.
    pub fn set(&self, field: FieldId, value: impl Into<PropertyValue>) -> Command {
        Command::SetProperty {
            target: self.entity,
            component: self.form.component(),
            field,
            value: value.into(),
        }
    }

    /// Where a vertex is in the world.
    pub fn point(&self, vertex: u32) -> DVec3 {
        self.frame.transform_point3(self.shape.vertex(vertex))
    }

    pub fn ring(&self, face: u32) -> &[u32] {
        (self.shape.faces().get(face as usize)).map_or(&[], Vec::as_slice)
    }

    pub fn vertices(&self, part: Part) -> Vec<u32> {
        match part {
            Part::Vertex(vertex) => vec![vertex],
            Part::Edge(ends) => ends.into(),
            Part::Face(face) => self.ring(face).into(),
        }
    }

    /// In the world.
    pub fn corners(&self, face: u32) -> Vec<DVec3> {
        self.ring(face).iter().map(|it| self.point(*it)).collect()
    }

    /// Outward, in the world, also where that is mirrored.
    pub fn normal(&self, face: u32) -> DVec3 {
        let own = area(&self.shape.corners(face as usize));
        (self.frame.matrix3.inverse().transpose() * own).normalize_or(DVec3::Y)
    }

    pub fn faces(&self) -> std::ops::Range<u32> {
        0..self.shape.faces().len() as u32
    }

    pub fn faces_eye(&self, face: u32, view: &Projection) -> bool {
        let eye = view.toward_eye(self.point(self.ring(face)[0]));
        self.normal(face).dot(eye) > 1e-6
    }

    /// The edges of the faces that look towards the eye, or of the others, once for each such face.
    pub fn edges(&self, view: &Projection, in_front: bool) -> Vec<[u32; 2]> {
        let faces = self
            .faces()
            .filter(|face| self.faces_eye(*face, view) == in_front);
        faces.flat_map(|face| edges(self.ring(face))).collect()
    }

    /// The faces that a ray enters, whatever has been cut out of them.
    pub fn hits(&self, ray: &Ray) -> impl Iterator<Item = (u32, Hit)> {
        self.faces().filter_map(move |face| {
            let (corners, normal) = (self.corners(face), self.normal(face));
            let distance = ray.meets_plane(corners[0], normal)?;
            let (point, turn) = (ray.at(distance), area(&corners).normalize_or_zero());
            let holds = |places: [usize; 3]| {
                let is_left = |[a, b]: [DVec3; 2]| (b - a).cross(point - a).dot(turn) >= -1e-9;
                edges(&places.map(|place| corners[place])).all(is_left)
            };
            let hit = Hit {
                distance,
                point,
                normal,
            };
            (normal.dot(ray.direction) < 0.0 && triangulate(&corners).into_iter().any(holds))
                .then_some((face, hit))
        })
    }

    pub fn first_hit(&self, ray: &Ray) -> Option<(u32, Hit)> {
        (self.hits(ray)).min_by(|a, b| a.1.distance.total_cmp(&b.1.distance))
    }

    pub fn vertex_at(&self, view: &Projection, at: DVec2) -> Option<Part> {
        let ends = self.edges(view, true).into_iter().map(|[from, _]| from);
        nearest(ends.filter_map(|vertex| {
            let distance = view.place(self.point(vertex))?.distance(at);
            Some((Part::Vertex(vertex), distance))
        }))
    }

    pub fn edge_at(&self, view: &Projection, at: DVec2) -> Option<Part> {
        nearest(self.edges(view, true).into_iter().filter_map(|edge| {
            let ends = view.segment(edge.map(|end| self.point(end)))?;
            Some((Part::edge(edge), distance_to_segment(at, ends)))
        }))
    }

    /// Tints a face, as strongly as `opacity` says, and outlines it.
    pub fn paint_face(&self, painter: &ViewPainter, face: u32, color: Color32, opacity: f32) {
        let (corners, mut mesh) = (self.corners(face), egui::Mesh::default());
        for at in corners
            .iter()
            .filter_map(|at| painter.projection.place(*at))
        {
            mesh.colored_vertex(painter.place(at), color.gamma_multiply(opacity));
        }
        if mesh.vertices.len() == corners.len() {
            let places = triangulate(&corners).into_iter().flatten();
            mesh.indices.extend(places.map(|place| place as u32));
            painter.painter.add(mesh);
        }
        painter.edged_lines(&Vec::from_iter(edges(&corners)), color);
    }
}

/// Of things and their distances from the pointer, the nearest that is within reach.
pub fn nearest<T>(things: impl Iterator<Item = (T, f64)>) -> Option<T> {
    let near = things.filter(|(_, distance)| *distance < REACH);
    near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
}
