//! A solid while it is edited, and the repairs that every edit ends with.

use std::collections::BTreeSet;

use glam::DVec3;
use jarvig_schema::solid::polygon::{area, edges, triangulate};
use jarvig_schema::solid::{FaceStyle, Polyhedron};

use super::EditedSolid;
use super::rings::{self, Ring};

/// In metres: points that are this near are one.
pub const NEAR: f64 = 2.0 * Polyhedron::FLATNESS;
/// Unit vectors that differ by less are the same direction.
pub const PARALLEL: f64 = 1e-7;
/// An edit that leaves more spikes than this is refused for the rest.
const SPIKES: usize = 1024;

pub struct Mesh {
    pub vertices: Vec<DVec3>,
    pub rings: Vec<Ring>,
    /// One for each ring.
    styles: Vec<FaceStyle>,
    old_faces: usize,
}

/// Rounds to nanometres, so that sums of grid steps stay on the grid.
fn tidy(point: DVec3) -> DVec3 {
    point.map(|value| (value * 1e9).round() / 1e9 + 0.0)
}

/// The way from a corner to where its edges meet once each has moved one metre into the face.
pub fn mitre([before, at, after]: [DVec3; 3], normal: DVec3) -> DVec3 {
    let [a, b] = [at - before, after - at].map(|edge| normal.cross(edge).normalize_or_zero());
    (a + b) / (1.0 + a.dot(b)).max(PARALLEL)
}

impl Mesh {
    pub fn new(shape: &Polyhedron, styles: &[FaceStyle]) -> Self {
        let (mut styles, old_faces) = (styles.to_vec(), shape.faces().len());
        styles.resize(old_faces, FaceStyle::default());
        Self {
            vertices: shape.vertices().iter().map(|at| (*at).into()).collect(),
            rings: shape.faces().to_vec(),
            styles,
            old_faces,
        }
    }

    pub fn at(&self, vertex: u32) -> DVec3 {
        self.vertices[vertex as usize]
    }

    pub fn points(&self, ring: &[u32]) -> Vec<DVec3> {
        ring.iter().map(|vertex| self.at(*vertex)).collect()
    }

    pub fn normal(&self, ring: &[u32]) -> DVec3 {
        area(&self.points(ring)).normalize_or_zero()
    }

    pub fn normals(&self) -> Vec<DVec3> {
        self.rings.iter().map(|ring| self.normal(ring)).collect()
    }

    pub fn add_vertex(&mut self, at: DVec3) -> u32 {
        self.vertices.push(tidy(at));
        self.vertices.len() as u32 - 1
    }

    pub fn move_vertex(&mut self, vertex: u32, by: DVec3) {
        self.vertices[vertex as usize] = tidy(self.at(vertex) + by);
    }

    /// Adds a face with the style of another.
    pub fn add_face(&mut self, ring: Ring, like: usize) {
        self.rings.push(ring);
        self.styles.push(self.styles[like]);
    }

    /// Puts any number of faces in the place of one.
    pub fn replace(&mut self, face: usize, pieces: Vec<Ring>) {
        let mut pieces = pieces.into_iter().filter(|ring| !ring.is_empty());
        self.rings[face] = pieces.next().unwrap_or_default();
        pieces.for_each(|ring| self.add_face(ring, face));
    }

    pub fn triangles(&self, ring: &[u32]) -> Vec<Ring> {
        let triangles = triangulate(&self.points(ring)).into_iter();
        (triangles.map(|places| places.map(|place| ring[place]).into())).collect()
    }

    /// Refuses an edge that would run the other way than it did, as one does that shrinks past nothing.
    pub fn check_direction(&self, old: [u32; 2], new: [u32; 2]) -> Result<(), String> {
        let [old, new] = [old, new].map(|[from, to]| self.at(to) - self.at(from));
        match old.normalize_or_zero().dot(new) < -NEAR {
            true => Err("that is wider than the faces have room for".into()),
            false => Ok(()),
        }
    }

    pub fn shift(&mut self, vertices: &BTreeSet<u32>, by: DVec3) {
        let before = self.normals();
        (vertices.iter()).for_each(|vertex| self.move_vertex(*vertex, by));
        self.weld();
        self.split_bent_faces(|vertex| vertices.contains(&vertex));
        // The halves of a face that an earlier move has bent are one again once it is flat.
        let now = self.normals();
        let is_half = Vec::from_iter(self.rings.iter().map(|ring| ring.len() == 3));
        rings::merge(&mut self.rings, |a, b| {
            let was_bent = || before[a].distance(before[b]) > PARALLEL;
            (is_half[a] && is_half[b] && b < before.len() && was_bent())
                && now[a].distance(now[b]) < PARALLEL
                && self.styles[a] == self.styles[b]
        });
    }

    /// Makes one of the vertices of a face that are in the same place, and removes what that flattens.
    pub fn weld(&mut self) {
        let mut stands_for = Vec::from_iter(0..self.vertices.len() as u32);
        let root = |stands_for: &[u32], mut vertex: u32| {
            while stands_for[vertex as usize] != vertex {
                vertex = stands_for[vertex as usize];
            }
            vertex
        };
        for ring in &self.rings {
            for (place, &a) in ring.iter().enumerate() {
                let is_near = |b: &&u32| self.at(a).distance_squared(self.at(**b)) < NEAR * NEAR;
                for &b in ring[..place].iter().filter(is_near) {
                    let [a, b] = [a, b].map(|vertex| root(&stands_for, vertex));
                    stands_for[a.max(b) as usize] = a.min(b);
                }
            }
        }
        for face in 0..self.rings.len() {
            let ring = Ring::from_iter(self.rings[face].iter().map(|it| root(&stands_for, *it)));
            self.replace(face, rings::loops(&ring));
        }
        self.remove_spikes();
    }

    /// Where a face runs out along a line and back, the face across takes over the point that it
    /// returns to.
    fn remove_spikes(&mut self) {
        let (mut pending, mut budget) = (Vec::from_iter((0..self.rings.len()).rev()), SPIKES);
        while let Some(face) = pending.pop().filter(|_| budget > 0) {
            let arms = |[before, tip, after]: [u32; 3]| {
                [before, after].map(|end| self.at(end) - self.at(tip))
            };
            let is_spike = |corner: &[u32; 3]| {
                let [a, b] = arms(*corner);
                a.dot(b) > 0.0 && a.cross(b).length() < NEAR / 2.0 * a.length().max(b.length())
            };
            let Some(corner @ [before, tip, after]) =
                rings::corners(&self.rings[face]).find(is_spike)
            else {
                continue;
            };
            let [a, b] = arms(corner).map(DVec3::length);
            let (long, middle) = match a > b {
                true => ([tip, before], after),
                false => ([after, tip], before),
            };
            let across = self.rings.iter().enumerate().find_map(|(other, ring)| {
                Some((other, edges(ring).position(|edge| edge == long)?))
            });
            let Some((other, place)) = across else {
                continue;
            };
            self.rings[other].insert(place + 1, middle);
            self.rings[face].retain(|vertex| *vertex != tip);
            for changed in [other, face] {
                self.replace(changed, rings::loops(&self.rings[changed]));
                pending.push(changed);
            }
            budget -= 1;
        }
    }

    /// Splits each face that is not flat into as few as it can. It starts at a vertex that `has_moved`.
    pub fn split_bent_faces(&mut self, has_moved: impl Fn(u32) -> bool) {
        for face in 0..self.rings.len() {
            let mut ring = self.rings[face].clone();
            let (points, normal) = (self.points(&ring), self.normal(&ring));
            let height = |at: &DVec3| normal.dot(*at - points[0]);
            if (points.iter()).all(|at| height(at).abs() <= Polyhedron::FLATNESS) {
                continue;
            }
            let first = match &points[..] {
                // A quad folds outward.
                [_, second, _, _] => usize::from(height(second) < 0.0),
                _ => ring.iter().position(|it| has_moved(*it)).unwrap_or(0),
            };
            ring.rotate_left(first);
            let mut pieces = self.triangles(&ring);
            let normals = Vec::from_iter(pieces.iter().map(|piece| self.normal(piece)));
            rings::merge(&mut pieces, |a, b| {
                normals[a].distance(normals[b]) < PARALLEL
            });
            self.replace(face, pieces);
        }
    }

    pub fn finish(self) -> Result<EditedSolid, String> {
        let mut numbers = vec![None; self.vertices.len()];
        (self.rings.iter().flatten()).for_each(|vertex| numbers[*vertex as usize] = Some(0));
        let vertices = rings::compact(numbers.len(), |vertex| numbers[vertex].is_some());
        (vertices.iter().zip(0..)).for_each(|(old, new)| numbers[*old] = Some(new));
        let kept = rings::compact(self.rings.len(), |face| !self.rings[face].is_empty());
        let ring = |face: &usize| {
            Ring::from_iter((self.rings[*face].iter()).filter_map(|it| numbers[*it as usize]))
        };
        let shape = Polyhedron::new(
            (vertices.iter().map(|old| self.vertices[*old].into())).collect(),
            kept.iter().map(ring).collect(),
        )?;
        shape.check()?;
        let mut faces = vec![None; self.rings.len()];
        (kept.iter().zip(0..)).for_each(|(old, new)| faces[*old] = Some(new));
        faces.truncate(self.old_faces);
        Ok(EditedSolid {
            shape,
            styles: kept.iter().map(|old| self.styles[*old]).collect(),
            faces,
        })
    }
}
