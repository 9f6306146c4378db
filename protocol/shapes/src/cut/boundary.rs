//! The surface of what is in some pieces and in none of the others.

use super::exact::{Polygon, Space};
use super::pieces::Piece;
use crate::Aabb;

/// Which sides of a plane a piece can fill next to it.
#[derive(Clone, Copy, PartialEq)]
enum Fills {
    Behind,
    InFront,
    Both,
}

fn fills(piece: &Piece, polygon: &Polygon) -> Fills {
    let own = |plane| match plane {
        _ if plane == polygon.plane => Some(Fills::Behind),
        _ => (plane == polygon.plane.flipped()).then_some(Fills::InFront),
    };
    piece
        .planes
        .iter()
        .copied()
        .find_map(own)
        .unwrap_or(Fills::Both)
}

/// Some of a face, with the box around it.
type Part = (Aabb, Polygon);

fn part(space: &Space, polygon: Polygon) -> Part {
    (space.bounds(&polygon), polygon)
}

/// Takes what is within a piece out of `parts`, and returns it.
fn take_within(space: &mut Space, parts: &mut Vec<Part>, piece: &Piece) -> Vec<Part> {
    let (mut within, mut rest) = (Vec::new(), Vec::new());
    space.work += parts.len();
    for place in (0..parts.len()).rev() {
        let (bounds, polygon) = &parts[place];
        if bounds.meets(&piece.bounds)
            && let Some(inside) = space.clip(polygon, &piece.planes, &mut rest)
        {
            within.push(part(space, inside));
            parts.swap_remove(place);
        }
    }
    parts.extend(rest.into_iter().map(|polygon| part(space, polygon)));
    within
}

/// The pieces that may meet a face, each with its index and what it fills.
fn near<'a>(
    space: &mut Space,
    face: &Polygon,
    pieces: &'a [Piece],
) -> Vec<(usize, &'a Piece, Fills)> {
    let bounds = space.bounds(face);
    space.work += pieces.len() / 4;
    let near = pieces
        .iter()
        .enumerate()
        .filter(|(_, piece)| piece.bounds.meets(&bounds));
    near.map(|(index, piece)| (index, piece, fills(piece, face)))
        .collect()
}

/// Takes away what the other pieces of its own set cover. Of two faces in one place, the first stays.
fn expose(space: &mut Space, parts: &mut Vec<Part>, face: &Polygon, own: usize, set: &[Piece]) {
    for (index, piece, fills) in near(space, face, set) {
        if index != own && (fills != Fills::Behind || index < own) {
            take_within(space, parts, piece);
        }
    }
}

/// The polygons that bound the `solids` less the `cutters`, each with the operand that it lies on. Those
/// of cutters face into the solid. `None` once the space's work is past `budget`.
pub fn boundary(
    space: &mut Space,
    solids: &[Piece],
    cutters: &[Piece],
    budget: usize,
) -> Option<Vec<(Polygon, usize)>> {
    let mut found = Vec::new();
    let faces = |set: &'_ [Piece]| {
        let all = set.iter().enumerate();
        Vec::from_iter(
            all.flat_map(|(index, piece)| (0..piece.faces.len()).map(move |face| (index, face))),
        )
    };
    for (own, face) in faces(solids) {
        let face = &solids[own].faces[face];
        let mut parts = vec![part(space, face.clone())];
        expose(space, &mut parts, face, own, solids);
        for (_, cutter, fills) in near(space, face, cutters) {
            if fills != Fills::InFront && space.work <= budget {
                take_within(space, &mut parts, cutter);
            }
        }
        found.extend(
            parts
                .into_iter()
                .map(|(_, part)| (part, solids[own].operand)),
        );
        (space.work <= budget).then_some(())?;
    }
    for (own, face) in faces(cutters) {
        // It shows where there is solid on both of its sides.
        let face = &cutters[own].faces[face];
        let (mut parts, solids) = (vec![part(space, face.clone())], near(space, face, solids));
        let is_clear = solids.iter().all(|(.., fills)| *fills == Fills::Both);
        for lacking in [Fills::Behind, Fills::InFront]
            .into_iter()
            .take(2 - usize::from(is_clear))
        {
            let filling = solids.iter().filter(|(.., fills)| *fills != lacking);
            parts =
                (filling.flat_map(|(_, piece, _)| take_within(space, &mut parts, piece))).collect();
        }
        if !parts.is_empty() {
            expose(space, &mut parts, face, own, cutters);
        }
        found.extend(
            parts
                .into_iter()
                .map(|(_, part)| (part, cutters[own].operand)),
        );
        (space.work <= budget).then_some(())?;
    }
    Some(found)
}
