//! Whether a polyhedron is a solid.

use foldhash::HashMap;
use glam::DVec3;

use super::Polyhedron;
use super::polygon::{area, crosses_itself, edges, flatten, triangulate};

/// In metres: how far a corner may be from its face's plane, and how near things may come that are
/// not joined.
const TOLERANCE: f64 = 1e-6;
/// The most pairs of an edge and a triangle that lie close enough to be tested.
const PAIRS: usize = 20_000_000;
/// What a check costs for each corner, apart from pairs.
const CORNER_WORK: u64 = 256;

impl Polyhedron {
    /// The [`Self::check`] of a face's flatness, in metres.
    pub const FLATNESS: f64 = TOLERANCE;

    /// Says why it is no solid, if it is none. A solid is closed, faces outward, has flat faces, and
    /// does not pass through itself.
    pub fn check(&self) -> Result<(), String> {
        if self.is_checked() {
            return Ok(());
        }
        if self.faces().is_empty() {
            return Err("it has no faces".into());
        }
        let normals = (0..self.faces().len()).map(|face| self.check_face(face));
        let normals = normals.collect::<Result<Vec<_>, _>>()?;
        self.check_edges(&normals)?;
        for shell in self.shells() {
            if self.volume_within(shell.iter().copied()) < TOLERANCE.powi(2) {
                return Err("it is inside out, or flat".into());
            }
            self.check_crossings(&shell, &normals)?;
        }
        self.0.checked.get_or_init(|| ());
        Ok(())
    }

    /// Whether it or a clone has passed [`Self::check`], which then costs nothing.
    pub fn is_checked(&self) -> bool {
        self.0.checked.get().is_some()
    }

    /// What a first [`Self::check`] counts towards [`crate::limits::SOLID_WORK`]. Within a shell,
    /// each edge may be tested against each triangle.
    pub fn check_work(&self) -> u64 {
        let of_shell = |shell: &Vec<usize>| {
            let corners: u64 = shell
                .iter()
                .map(|face| self.faces()[*face].len() as u64)
                .sum();
            corners * (corners + CORNER_WORK)
        };
        self.shells().iter().map(of_shell).sum()
    }

    /// Gives its normal.
    fn check_face(&self, face: usize) -> Result<DVec3, String> {
        let corners = self.corners(face);
        let spanned = area(&corners);
        let normal = spanned.normalize_or_zero();
        let is_off = |at: &DVec3| normal.dot(*at - corners[0]).abs() > TOLERANCE;
        let fault = if spanned.length() < TOLERANCE.powi(2) {
            "has no area"
        } else if corners.iter().any(is_off) {
            "is not flat"
        } else if crosses_itself(&flatten(&corners, normal), TOLERANCE) {
            "touches itself"
        } else {
            return Ok(normal);
        };
        Err(format!("face {face} {fault}"))
    }

    fn check_edges(&self, normals: &[DVec3]) -> Result<(), String> {
        let all = self.faces().iter().enumerate();
        let all =
            || (all.clone()).flat_map(|(face, ring)| edges(ring).map(move |edge| (edge, face)));
        let (mut faces, mut is_used) = (HashMap::default(), vec![false; self.vertices().len()]);
        for (edge @ [from, to], face) in all() {
            is_used[from as usize] = true;
            if faces.insert(edge, face).is_some() {
                return Err(format!("two faces run from vertex {from} to vertex {to}"));
            }
        }
        for ([from, to], face) in all() {
            let Some(&other) = faces.get(&[to, from]) else {
                return Err(format!("it is open between vertices {from} and {to}"));
            };
            if (normals[face] + normals[other]).length() < TOLERANCE {
                return Err(format!(
                    "faces {face} and {other} are folded onto each other"
                ));
            }
        }
        match is_used.iter().position(|is_used| !is_used) {
            Some(vertex) => Err(format!("vertex {vertex} is in no face")),
            None => Ok(()),
        }
    }

    /// No edge may meet a face that it has no vertex of.
    fn check_crossings(&self, shell: &[usize], normals: &[DVec3]) -> Result<(), String> {
        let own = shell.iter().flat_map(|face| edges(&self.faces()[*face]));
        let segment = |edge: [u32; 2]| {
            let [from, to] = edge.map(|id| self.vertex(id));
            (edge, from.min(to) - TOLERANCE, from.max(to) + TOLERANCE)
        };
        let segments: Vec<_> = own.filter(|[from, to]| from < to).map(segment).collect();
        let mut pairs = 0;
        for &face in shell {
            let (corners, normal) = (self.corners(face), normals[face]);
            let fold = |pick| corners.iter().copied().fold(corners[0], pick);
            let (low, high) = (fold(DVec3::min as fn(_, _) -> _), fold(DVec3::max));
            let triangles = triangulate(&corners);
            let near = (segments.iter())
                .filter(|(_, min, max)| min.cmple(high).all() && max.cmpge(low).all());
            for (edge @ [from, to], ..) in near {
                let Some(at) = crossing(edge.map(|id| self.vertex(id)), corners[0], normal) else {
                    continue;
                };
                pairs += triangles.len();
                if pairs > PAIRS {
                    return Err("it is too intricate to check: split it into several".into());
                }
                let holds = |ends: &[usize; 3]| {
                    edges(&ends.map(|end| corners[end])).all(|[a, b]| {
                        (b - a).cross(at - a).dot(normal) >= -TOLERANCE * a.distance(b) / 16.0
                    })
                };
                if !edge.iter().any(|id| self.faces()[face].contains(id))
                    && triangles.iter().any(holds)
                {
                    return Err(format!(
                        "the edge from vertex {from} to vertex {to} passes through face {face}"
                    ));
                }
            }
        }
        Ok(())
    }
}

/// Where a segment meets a plane, unless it lies in it.
fn crossing([from, to]: [DVec3; 2], origin: DVec3, normal: DVec3) -> Option<DVec3> {
    let [a, b] = [from, to].map(|end| normal.dot(end - origin));
    match [a, b].map(|height| height.abs() <= TOLERANCE) {
        [true, true] => None,
        [true, false] => Some(from),
        [false, true] => Some(to),
        [false, false] => (a * b < 0.0).then(|| from.lerp(to, a / (a - b))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits;

    fn fault(change: impl FnOnce(&mut Vec<[f64; 3]>, &mut Vec<Vec<u32>>)) -> String {
        let cube = Polyhedron::cuboid([2.0; 3]);
        let (mut vertices, mut faces) = (cube.vertices().to_vec(), cube.faces().to_vec());
        change(&mut vertices, &mut faces);
        (Polyhedron::new(vertices, faces).and_then(|shape| shape.check()))
            .err()
            .unwrap_or_default()
    }

    /// Puts a pyramid in place of the top face.
    fn peak(vertices: &mut Vec<[f64; 3]>, faces: &mut Vec<Vec<u32>>, height: f64) {
        vertices.push([0.0, height, 0.0]);
        let top = faces.remove(2);
        faces.extend(edges(&top).map(|[from, to]| vec![from, to, 8]));
    }

    #[test]
    fn each_way_of_being_no_solid_is_named() {
        assert_eq!(fault(|_, _| {}), "");
        assert_eq!(fault(|vertices, faces| peak(vertices, faces, -0.9)), "");
        for (found, cause) in [
            (fault(|_, faces| drop(faces.pop())), "it is open"),
            (fault(|_, faces| faces.clear()), "no faces"),
            (fault(|_, faces| faces[0].reverse()), "two faces run"),
            (
                fault(|_, faces| faces.iter_mut().for_each(|it| it.reverse())),
                "inside out",
            ),
            (fault(|_, faces| faces[0][0] = 9), "names vertex 9"),
            (fault(|_, faces| faces[0].truncate(2)), "2 corners"),
            (fault(|vertices, _| vertices[0][1] = -2.0), "is not flat"),
            (fault(|vertices, _| vertices[0][1] = f64::NAN), "vertex 0"),
            (fault(|vertices, _| vertices.push([0.0; 3])), "in no face"),
            (
                fault(|vertices, faces| peak(vertices, faces, -1.5)),
                "passes through",
            ),
            (
                fault(|vertices, faces| peak(vertices, faces, -1.0)),
                "passes through",
            ),
        ] {
            assert!(found.contains(cause), "{found:?} lacks {cause:?}");
        }
    }

    #[test]
    fn only_a_check_that_passes_is_remembered() {
        let cube = Polyhedron::cuboid([2.0; 3]);
        let open = Polyhedron::new(cube.vertices().to_vec(), cube.faces()[1..].to_vec()).unwrap();
        let clone = cube.clone();
        assert!(!clone.is_checked());
        assert!(cube.check().is_ok() && clone.is_checked());
        assert!(open.check().is_err() && !open.is_checked());
    }

    #[test]
    fn a_solid_may_have_as_many_faces_as_the_limit_and_no_more() {
        let with_faces = |count: usize| {
            let (mut vertices, mut faces) = (Vec::new(), Vec::new());
            for first in (0..count as u32).step_by(4) {
                let x = f64::from(first);
                vertices.extend([[x, 0., 0.], [x + 1., 0., 0.], [x, 1., 0.], [x, 0., 1.]]);
                let own = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
                faces.extend(own.map(|face| face.map(|id| first + id).to_vec()));
            }
            Polyhedron::new(vertices, faces)?.check()
        };
        assert_eq!(with_faces(limits::SOLID_FACES), Ok(()));
        let refusal = with_faces(limits::SOLID_FACES + 1).unwrap_err();
        assert!(refusal.contains("the limit is 4096"), "{refusal}");
    }
}
