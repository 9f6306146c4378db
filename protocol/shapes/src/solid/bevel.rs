//! Bevelling edges and vertices.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use jarvig_schema::solid::polygon::edges;

use super::mesh::{Mesh, mitre};
use super::rings::{self, Ring};

/// An edge that leaves a bevelled one at a smaller sine than this goes straight on.
const STRAIGHT: f64 = 0.2;

impl Mesh {
    /// `touched` has the ends of the edges, and the vertices to bevel.
    pub fn bevel(
        &mut self,
        chosen: &[[u32; 2]],
        touched: &BTreeSet<u32>,
        width: f64,
    ) -> Result<(), String> {
        let owners = rings::owners(&self.rings);
        if let Some([a, b]) = chosen.iter().find(|edge| !owners.contains_key(*edge)) {
            return Err(format!("it has no edge from vertex {a} to vertex {b}"));
        }
        let bevelled = BTreeSet::from_iter(chosen.iter().flat_map(|&[a, b]| [[a, b], [b, a]]));
        let (old, normals) = (self.rings.clone(), self.normals());
        let sine = |mesh: &Self, corner: [u32; 3], face: usize| {
            let [before, at, after] = corner.map(|vertex| mesh.at(vertex));
            let [a, b] = [at - before, after - at].map(|edge| edge.normalize_or_zero());
            let sine = a.cross(b).dot(normals[face]);
            Some(sine).filter(|sine| sine.abs() > STRAIGHT || a.dot(b) < 0.0)
        };

        // A point slides along each edge that stays, until it is a width from those that go.
        let mut distances = BTreeMap::<[u32; 2], Vec<f64>>::new();
        for (face, ring) in old.iter().enumerate() {
            for corner @ [before, at, after] in rings::corners(ring) {
                for (along, other) in [(before, after), (after, before)] {
                    if touched.contains(&at) && !bevelled.contains(&[at, along]) {
                        let sine = sine(self, corner, face);
                        let sine = sine.filter(|_| bevelled.contains(&[at, other]));
                        let wanted = distances.entry([at, along]).or_default();
                        wanted.extend(sine.map(|sine| width / sine));
                    }
                }
            }
        }
        let mut slid = HashMap::default();
        for (edge @ [at, along], wanted) in distances {
            let distance = match wanted.len() {
                0 => width,
                count => wanted.iter().sum::<f64>() / count as f64,
            };
            let way = (self.at(along) - self.at(at)).normalize_or_zero();
            slid.insert(edge, self.add_vertex(self.at(at) + way * distance));
        }

        let mut moved = HashMap::default();
        for (face, ring) in old.iter().enumerate() {
            let mut points = Vec::<Ring>::new();
            for corner @ [before, at, after] in rings::corners(ring) {
                let [first, last] = [before, after].map(|end| slid.get(&[at, end]).copied());
                let has_inner = match (first, last) {
                    (None, None) => touched.contains(&at),
                    (Some(_), Some(_)) => false,
                    _ => sine(self, corner, face).is_none(),
                };
                let inner = has_inner.then(|| {
                    let way = mitre(corner.map(|vertex| self.at(vertex)), normals[face]);
                    self.add_vertex(self.at(at) + way * width)
                });
                let own = (!touched.contains(&at)).then_some(at);
                points.push([own, first, inner, last].into_iter().flatten().collect());
            }
            let places = Vec::from_iter(0..ring.len());
            for (edge, [from, to]) in edges(ring).zip(edges(&places)) {
                let new = [points[from][points[from].len() - 1], points[to][0]];
                self.check_direction(edge, new)?;
                moved.insert(edge, new);
            }
            self.rings[face] = points.concat();
        }

        for &[a, b] in bevelled.iter().filter(|[a, b]| a < b) {
            if let (Some(one), Some(other)) = (moved.get(&[a, b]), moved.get(&[b, a])) {
                self.add_face(vec![one[1], one[0], other[1], other[0]], owners[&[a, b]]);
            }
        }
        for (cap, beside) in rings::gaps(&self.rings) {
            self.add_face(cap, beside);
        }
        self.weld();
        self.split_bent_faces(|_| false);
        Ok(())
    }
}
