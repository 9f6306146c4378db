//! One parent's children, in order, with the number of visible rows that each stands for.

use jarvig_protocol::{EntityUuid, OrderKey};

/// A chunk that grows past this is split. Finding a row costs one pass over the chunks' totals and
/// one over a chunk: about two thousand additions among a million siblings.
const CHUNK: usize = 1024;

#[derive(Debug)]
struct Child {
    order: OrderKey,
    uuid: EntityUuid,
    /// Its own row and those that show beneath it.
    rows: usize,
}

/// Never empty.
#[derive(Debug)]
struct Chunk {
    children: Vec<Child>,
    rows: usize,
}

#[derive(Debug, Default)]
pub(super) struct Siblings {
    chunks: Vec<Chunk>,
    rows: usize,
}

/// A place among siblings. It holds until they change.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    chunk: usize,
    child: usize,
}

impl Siblings {
    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    /// The visible rows of all children together.
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = EntityUuid> {
        let children = self.chunks.iter().flat_map(|chunk| &chunk.children);
        children.map(|child| child.uuid)
    }

    /// A child, and those that follow it.
    pub fn from(&self, order: &OrderKey, uuid: EntityUuid) -> impl Iterator<Item = EntityUuid> {
        let mut place = self.search(order, uuid).ok();
        std::iter::from_fn(move || self.advance(place.as_mut()?))
    }

    /// Where a child is, or where it would go.
    fn search(&self, order: &OrderKey, uuid: EntityUuid) -> Result<Place, Place> {
        let compare = |child: &Child| (&child.order, child.uuid).cmp(&(order, uuid));
        let starts_before = |chunk: &Chunk| compare(&chunk.children[0]).is_le();
        let chunk = self.chunks.partition_point(starts_before).saturating_sub(1);
        let children = self.chunks.get(chunk).map_or(&[][..], |it| &it.children);
        let place = |child| Place { chunk, child };
        children.binary_search_by(compare).map(place).map_err(place)
    }

    pub fn insert(&mut self, order: OrderKey, uuid: EntityUuid, rows: usize) {
        let Err(place) = self.search(&order, uuid) else {
            return;
        };
        self.rows += rows;
        let child = Child { order, uuid, rows };
        let Some(chunk) = self.chunks.get_mut(place.chunk) else {
            let children = vec![child];
            self.chunks = vec![Chunk { children, rows }];
            return;
        };
        chunk.children.insert(place.child, child);
        chunk.rows += rows;
        if chunk.children.len() > CHUNK {
            let children = chunk.children.split_off(CHUNK / 2);
            chunk.children.shrink_to_fit();
            let rows = children.iter().map(|child| child.rows).sum();
            chunk.rows -= rows;
            (self.chunks).insert(place.chunk + 1, Chunk { children, rows });
        }
    }

    pub fn remove(&mut self, order: &OrderKey, uuid: EntityUuid) {
        let Ok(place) = self.search(order, uuid) else {
            return;
        };
        let chunk = &mut self.chunks[place.chunk];
        let rows = chunk.children.remove(place.child).rows;
        chunk.rows -= rows;
        self.rows -= rows;
        if chunk.children.is_empty() {
            self.chunks.remove(place.chunk);
        }
    }

    /// Records how many rows a child stands for. False if that is no news, or it is not here.
    pub fn recount(&mut self, order: &OrderKey, uuid: EntityUuid, rows: usize) -> bool {
        let Ok(place) = self.search(order, uuid) else {
            return false;
        };
        let chunk = &mut self.chunks[place.chunk];
        let old = std::mem::replace(&mut chunk.children[place.child].rows, rows);
        chunk.rows = chunk.rows - old + rows;
        self.rows = self.rows - old + rows;
        old != rows
    }

    /// The visible rows of the children that come before this one.
    pub fn rows_before(&self, order: &OrderKey, uuid: EntityUuid) -> Option<usize> {
        let place = self.search(order, uuid).ok()?;
        let chunks = self.chunks[..place.chunk].iter().map(|chunk| chunk.rows);
        let children = &self.chunks[place.chunk].children[..place.child];
        Some(chunks.chain(children.iter().map(|child| child.rows)).sum())
    }

    /// The child that stands for a row, and how far below the child's own row that one is.
    pub fn locate(&self, mut row: usize) -> Option<(Place, usize)> {
        let mut holds = |rows: usize| {
            let rest = row.checked_sub(rows);
            row = rest.unwrap_or(row);
            rest.is_none()
        };
        let chunk = self.chunks.iter().position(|chunk| holds(chunk.rows))?;
        let children = &self.chunks[chunk].children;
        let child = children.iter().position(|child| holds(child.rows))?;
        Some((Place { chunk, child }, row))
    }

    /// The child at `place`, which moves on to the next.
    pub fn advance(&self, place: &mut Place) -> Option<EntityUuid> {
        let children = &self.chunks.get(place.chunk)?.children;
        let uuid = children.get(place.child)?.uuid;
        place.child += 1;
        if place.child == children.len() {
            (place.chunk, place.child) = (place.chunk + 1, 0);
        }
        Some(uuid)
    }
}
