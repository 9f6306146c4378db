//! Clipping by a plane.

use foldhash::{HashMap, HashSet};
use glam::DVec3;
use jarvig_schema::limits::SOLID_FACES;
use jarvig_schema::solid::Polyhedron;
use jarvig_schema::solid::polygon::{area, edges};

use super::mesh::{Mesh, NEAR};
use super::rings::{self, Ring};

/// In metres: a vertex that is this near the plane is on it.
const ON_PLANE: f64 = Polyhedron::FLATNESS / 4.0;
/// How many corners of a hole, and for each how many of the face around it, are tried for a bridge.
const BRIDGE_ENDS: usize = 8;

impl Mesh {
    pub fn clip(&mut self, point: DVec3, normal: DVec3) -> Result<(), String> {
        let height = |at: &DVec3| Some(normal.dot(*at - point)).filter(|it| it.abs() > ON_PLANE);
        let heights = Vec::from_iter(self.vertices.iter().map(|at| height(at).unwrap_or(0.0)));
        if !heights.iter().any(|height| *height > 0.0) {
            return Err("the plane takes nothing away".into());
        } else if !heights.iter().any(|height| *height < 0.0) {
            return Err("the plane would leave nothing".into());
        }
        let mut crossings = HashMap::default();
        for face in 0..self.rings.len() {
            let ring = self.rings[face].clone();
            let reaches = |side: f64| ring.iter().any(|it| heights[*it as usize] * side > 0.0);
            let mut pieces = match (reaches(-1.0), reaches(1.0)) {
                (true, true) => self.triangles(&ring),
                (true, false) => continue,
                (false, false) if self.normal(&ring).dot(normal) > 0.0 => continue,
                (false, _) => Vec::new(),
            };
            for piece in &mut pieces {
                *piece = self.part_behind(piece, &heights, &mut crossings);
            }
            rings::merge(&mut pieces, |_, _| true);
            self.replace(face, pieces);
        }
        let first_cap = self.rings.len();
        for (cap, beside) in rings::gaps(&self.rings) {
            self.add_face(cap, beside);
        }
        if self.rings.len() - first_cap > SOLID_FACES {
            return Err(format!("it would have over {SOLID_FACES} faces"));
        }
        self.straighten(first_cap);
        self.bridge_holes(first_cap, normal)?;
        self.weld();
        self.split_bent_faces(|_| false);
        Ok(())
    }

    /// Of a triangle. Neighbours share the vertex where their edge crosses the plane.
    fn part_behind(
        &mut self,
        triangle: &[u32],
        heights: &[f64],
        crossings: &mut HashMap<[u32; 2], u32>,
    ) -> Ring {
        let mut kept = Ring::new();
        for [from, to] in edges(triangle) {
            kept.extend((heights[from as usize] <= 0.0).then_some(from));
            let ends = [from.min(to), from.max(to)];
            let [a, b] = ends.map(|end| heights[end as usize]);
            if a * b < 0.0 {
                let at = self.at(ends[0]).lerp(self.at(ends[1]), a / (a - b));
                kept.push(*crossings.entry(ends).or_insert_with(|| self.add_vertex(at)));
            }
        }
        if kept.len() < 3 { Ring::new() } else { kept }
    }

    /// Drops the vertices of the caps that only divide a straight edge.
    fn straighten(&mut self, first_cap: usize) {
        let mut uses = vec![0; self.vertices.len()];
        (self.rings.iter().flatten()).for_each(|vertex| uses[*vertex as usize] += 1);
        let is_needless = |corner: &[u32; 3]| {
            let [before, at, after] = corner.map(|vertex| self.at(vertex));
            let way = (after - before).normalize_or_zero();
            uses[corner[1] as usize] == 2 && (at - before).cross(way).length() < NEAR
        };
        let corners = (self.rings[first_cap..].iter()).flat_map(|ring| rings::corners(ring));
        let needless: HashSet<_> = corners.filter(is_needless).map(|it| it[1]).collect();
        for ring in &mut self.rings {
            ring.retain(|vertex| !needless.contains(vertex));
        }
    }

    /// A face has no holes, so a cap with one becomes two faces that meet on both sides of it.
    fn bridge_holes(&mut self, first_cap: usize, normal: DVec3) -> Result<(), String> {
        let size = |mesh: &Self, cap: usize| area(&mesh.points(&mesh.rings[cap])).dot(normal);
        let caps = first_cap..self.rings.len();
        for hole in Vec::from_iter(caps.filter(|cap| size(self, *cap) < 0.0)) {
            let inside = self.at(self.rings[hole][0]);
            let around = (first_cap..self.rings.len())
                .filter(|cap| winds_around(&self.points(&self.rings[*cap]), inside, normal))
                .min_by(|a, b| size(self, *a).total_cmp(&size(self, *b)));
            let halves = around.and_then(|cap| Some((cap, self.halves(cap, hole, first_cap)?)));
            let (cap, [one, other]) = halves.ok_or("the cut is too intricate to close")?;
            (self.rings[cap], self.rings[hole]) = (one, other);
        }
        Ok(())
    }

    fn halves(&self, cap: usize, hole: usize, first_cap: usize) -> Option<[Ring; 2]> {
        let (outer, inner) = (&self.rings[cap], &self.rings[hole]);
        let normal = self.normal(outer);
        let bridge = |start: usize, taken: Option<[usize; 2]>| {
            let ends = |[on_outer, on_inner]: [usize; 2]| [outer[on_outer], inner[on_inner]];
            let is_free = |places: &[usize; 2]| {
                let walls = self.rings[first_cap..].iter().flat_map(|ring| edges(ring));
                let own = ends(*places);
                taken.is_none_or(|taken| taken[0] != places[0] && taken[1] != places[1])
                    && !(walls.chain(taken.map(ends))).any(|wall| self.blocks(wall, own, normal))
            };
            (start..start + BRIDGE_ENDS.min(inner.len())).find_map(|place| {
                let place = place % inner.len();
                let distance =
                    |other: &usize| self.at(outer[*other]).distance(self.at(inner[place]));
                let mut nearest = Vec::from_iter(0..outer.len());
                nearest.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
                (nearest.into_iter().take(BRIDGE_ENDS))
                    .map(|other| [other, place])
                    .find(is_free)
            })
        };
        let first = bridge(0, None)?;
        let second = bridge(first[1] + inner.len() / 2, Some(first))?;
        let run = |ring: &[u32], from: usize, to: usize| {
            let count = (to + ring.len() - from) % ring.len() + 1;
            Ring::from_iter(ring.iter().cycle().skip(from).take(count).copied())
        };
        let half = |a: [usize; 2], b: [usize; 2]| {
            [run(outer, a[0], b[0]), run(inner, b[1], a[1])].concat()
        };
        Some([half(first, second), half(second, first)])
    }

    /// Whether an edge of a cap crosses a bridge, or starts on it.
    fn blocks(&self, wall: [u32; 2], bridge: [u32; 2], normal: DVec3) -> bool {
        let offsets = |line: [u32; 2], points: [u32; 2]| {
            let [from, to] = line.map(|end| self.at(end));
            let left = normal.cross(to - from).normalize_or_zero();
            points.map(|point| left.dot(self.at(point) - from))
        };
        let parts = |[a, b]: [f64; 2]| a.min(b) < -NEAR && a.max(b) > NEAR;
        let [from, to] = bridge.map(|end| self.at(end) - self.at(wall[0]));
        let sides = offsets(bridge, wall);
        (sides[0].abs() <= NEAR && from.dot(to) < 0.0)
            || (parts(sides) && parts(offsets(wall, bridge)))
    }
}

/// Whether a flat ring goes counter-clockwise around a point that is none of its corners.
fn winds_around(ring: &[DVec3], point: DVec3, normal: DVec3) -> bool {
    let across = normal.any_orthonormal_vector();
    let crossing = |ends: [DVec3; 2]| {
        let [from, to] = ends.map(|end| end - point);
        let side = from.cross(to).dot(normal);
        match [from, to].map(|end| end.dot(across) > 0.0) {
            [false, true] if side > 0.0 => 1,
            [true, false] if side < 0.0 => -1,
            _ => 0,
        }
    };
    !ring.contains(&point) && edges(ring).map(crossing).sum::<i32>() > 0
}
