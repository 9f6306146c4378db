//! Extruding and insetting faces, which keep their numbers.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;
use jarvig_schema::solid::polygon::edges;

use super::mesh::{Mesh, PARALLEL, mitre};
use super::rings::{self, Ring};

impl Mesh {
    pub fn extrude(&mut self, faces: &BTreeSet<u32>, by: DVec3) {
        let (owners, first_side) = (rings::owners(&self.rings), self.rings.len());
        let (mut border, mut inner) = (Vec::new(), BTreeSet::new());
        for &face in faces {
            for [from, to] in edges(&self.rings[face as usize]) {
                inner.insert(from);
                let across = owners.get(&[to, from]);
                let outside = across.filter(|other| !faces.contains(&(**other as u32)));
                border.extend(outside.map(|other| ([from, to], face as usize, *other)));
            }
        }
        let mut copies = BTreeMap::new();
        for ([vertex, _], ..) in &border {
            if inner.remove(vertex) {
                copies.insert(*vertex, self.add_vertex(self.at(*vertex) + by));
            }
        }
        (inner.into_iter()).for_each(|vertex| self.move_vertex(vertex, by));
        let copy = |vertex: u32| copies.get(&vertex).copied().unwrap_or(vertex);
        for &face in faces {
            (self.rings[face as usize].iter_mut()).for_each(|vertex| *vertex = copy(*vertex));
        }
        let normals = self.normals();
        for &([from, to], face, outside) in &border {
            let side = vec![from, to, copy(to), copy(from)];
            let continues = self.normal(&side).distance(normals[outside]) < PARALLEL;
            self.add_face(side, if continues { outside } else { face });
        }
        // A side that is pushed in along its neighbour takes a bite out of that.
        let normals = self.normals();
        rings::merge(&mut self.rings, |old, side| {
            side >= first_side && normals[old].distance(-normals[side]) < PARALLEL
        });
        self.weld();
    }

    pub fn inset(&mut self, faces: &BTreeSet<u32>, width: f64) -> Result<(), String> {
        for face in faces.iter().map(|face| *face as usize) {
            let outer = self.rings[face].clone();
            let (points, normal) = (self.points(&outer), self.normal(&outer));
            let inner: Ring = rings::corners(&points)
                .map(|corner| self.add_vertex(corner[1] + mitre(corner, normal) * width))
                .collect();
            for (old, new) in edges(&outer).zip(edges(&inner)) {
                self.check_direction(old, new)?;
                self.add_face(vec![old[0], old[1], new[1], new[0]], face);
            }
            self.rings[face] = inner;
        }
        self.weld();
        Ok(())
    }
}
