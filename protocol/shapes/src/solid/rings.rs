//! Faces as rings of vertices' numbers, wherever those are. An empty ring is a face that is gone.

use std::collections::{BTreeMap, VecDeque};

use foldhash::{HashMap, HashSet};
use jarvig_schema::solid::polygon::edges;

pub type Ring = Vec<u32>;

/// Each item between the one before it and the one after it.
pub fn corners<T: Copy>(ring: &[T]) -> impl Iterator<Item = [T; 3]> {
    let count = ring.len();
    (0..count).map(move |place| [count - 1, 0, 1].map(|step| ring[(place + step) % count]))
}

/// The face that runs along each edge.
pub fn owners(rings: &[Ring]) -> HashMap<[u32; 2], usize> {
    let all = rings.iter().enumerate();
    all.flat_map(|(face, ring)| edges(ring).map(move |edge| (edge, face)))
        .collect()
}

/// The loops of a ring that may pass a vertex more than once. Those that enclose nothing are left out.
pub fn loops(ring: &[u32]) -> Vec<Ring> {
    let (mut found, mut open) = (Vec::new(), Ring::new());
    for &vertex in ring {
        if let Some(first) = open.iter().position(|other| *other == vertex) {
            found.push(open.split_off(first));
        }
        open.push(vertex);
    }
    found.push(open);
    found.retain(|ring| ring.len() >= 3);
    found
}

/// The faces that would close the gaps, each with a face beside it.
pub fn gaps(rings: &[Ring]) -> Vec<(Ring, usize)> {
    let (owners, mut next) = (owners(rings), BTreeMap::<u32, Vec<_>>::new());
    for (face, ring) in rings.iter().enumerate() {
        for [from, to] in edges(ring).filter(|[from, to]| !owners.contains_key(&[*to, *from])) {
            next.entry(to).or_default().push((from, face));
        }
    }
    let mut found = Vec::new();
    for start in Vec::from_iter(next.keys().copied()) {
        let (mut walk, mut at, mut beside) = (Ring::new(), start, usize::MAX);
        while let Some((to, face)) = next.get_mut(&at).and_then(Vec::pop) {
            walk.push(std::mem::replace(&mut at, to));
            beside = beside.min(face);
        }
        found.extend(loops(&walk).into_iter().map(|ring| (ring, beside)));
    }
    found
}

/// Two neighbours as one face, unless that would have a hole or touch itself.
fn join(first: &[u32], second: &[u32]) -> Option<Ring> {
    let all = || edges(first).chain(edges(second));
    let present: HashSet<_> = all().collect();
    let outer = Vec::from_iter(all().filter(|[from, to]| !present.contains(&[*to, *from])));
    let next: HashMap<_, _> = outer.iter().map(|[from, to]| (*from, *to)).collect();
    let start = outer.first()?[0];
    let onward = |at: &u32| next.get(at).copied().filter(|to| *to != start);
    let ring = Ring::from_iter(std::iter::successors(Some(start), onward).take(next.len()));
    (ring.len() == outer.len()).then_some(ring)
}

/// Joins neighbours that belong together. Each face takes in later ones, so it keeps its number.
pub fn merge(rings: &mut [Ring], belong_together: impl Fn(usize, usize) -> bool) {
    let owners = owners(rings);
    let neighbours = |ring: &[u32]| {
        Vec::from_iter(edges(ring).filter_map(|[from, to]| owners.get(&[to, from]).copied()))
    };
    for face in 0..rings.len() {
        let mut pending = VecDeque::from(neighbours(&rings[face]));
        while let Some(other) = pending.pop_front() {
            if other > face
                && !rings[other].is_empty()
                && belong_together(face, other)
                && let Some(joined) = join(&rings[face], &rings[other])
            {
                pending.extend(neighbours(&std::mem::take(&mut rings[other])));
                rings[face] = joined;
            }
        }
    }
}

/// The places of the items that are kept, in their new order. The last ones fill the gaps, so that the
/// others keep their numbers.
pub fn compact(count: usize, is_kept: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    for gone in (0..count).rev().filter(|place| !is_kept(*place)) {
        order.swap_remove(gone);
    }
    order
}
