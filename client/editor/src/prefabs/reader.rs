//! Reading prefabs' trees, which are not streamed, for those who ask what one looks like.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use jarvig_platform::Task;
use jarvig_protocol::hash::hash64;
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Aabb, AssetUuid};
use jarvig_view::LinkBlobs;

use super::shapes::PrefabShape;
use crate::framework::{Context, Feature, WorldChange};

/// How often a tree that is being expanded is looked in on.
const POLL: Duration = Duration::from_millis(10);
/// Past this many pieces in all, the shapes are dropped and read again as they are needed.
const KEPT_PIECES: usize = 500_000;

#[derive(Default)]
pub struct PrefabShapes {
    known: HashMap<AssetUuid, Known>,
    /// The first that has been asked for in vain since the last read began.
    wanted: Cell<Option<AssetUuid>>,
    /// One is read at a time. It has a task once its nodes have come.
    reading: Option<(AssetUuid, Option<Task<PrefabShape>>)>,
}

struct Known {
    shape: Arc<PrefabShape>,
    /// Whether its version has been compared since assets last changed.
    is_checked: Cell<bool>,
    bounds: RefCell<Option<Aabb>>,
}

impl PrefabShapes {
    /// A prefab's shape as it is now. Without one, ask again in a later frame.
    pub fn get(&self, cx: &Context, prefab: AssetUuid) -> Option<&Arc<PrefabShape>> {
        let is_current = |known: &&Known| {
            known.is_checked.get() || known.shape.version == version_of(cx.snapshot(), prefab)
        };
        let known = self.known.get(&prefab).filter(is_current);
        match known {
            Some(known) => known.is_checked.set(true),
            None if self.reading.is_none() => self.wanted.set(self.wanted.get().or(Some(prefab))),
            None => {}
        }
        known.map(|known| &known.shape)
    }

    /// The box around an instance that stands at the origin, once its meshes have been read too.
    pub fn bounds(&self, cx: &Context, prefab: AssetUuid) -> Option<Aabb> {
        let shape = self.get(cx, prefab)?;
        let mut bounds = self.known.get(&prefab)?.bounds.borrow_mut();
        *bounds = bounds.or_else(|| measure(cx, shape));
        *bounds
    }

    fn read(&mut self, cx: &mut Context, prefab: AssetUuid) {
        self.reading = Some((prefab, None));
        cx.ask(
            Query::AssetTrees(vec![prefab]),
            |this: &mut Self, cx, result| {
                let assets = match result {
                    Ok(QueryResult::Content(content)) => content.assets,
                    _ => Vec::new(),
                };
                if let Some((prefab, task)) = &mut this.reading {
                    // The replica is at the revision of the answer.
                    let (prefab, version) = (*prefab, version_of(cx.snapshot(), *prefab));
                    *task = Some(Task::spawn("prefab", move || {
                        PrefabShape::new(prefab, version, &assets)
                    }));
                }
            },
        );
    }

    fn keep(&mut self, prefab: AssetUuid, shape: PrefabShape) {
        let pieces = self.known.values().map(|known| known.shape.pieces.len());
        if pieces.sum::<usize>() > KEPT_PIECES {
            self.known.clear();
        }
        let known = Known {
            shape: Arc::new(shape),
            is_checked: Cell::new(false),
            bounds: RefCell::default(),
        };
        self.known.insert(prefab, known);
    }
}

impl Feature for PrefabShapes {
    fn world_changed(&mut self, cx: &mut Context, change: WorldChange) {
        if change.changes_assets {
            self.known.retain(|prefab, known| {
                (known.is_checked, known.bounds) = Default::default();
                cx.snapshot().prefab(*prefab).is_some()
            });
        }
    }

    fn update(&mut self, cx: &mut Context) {
        if let Some((prefab, Some(task))) = &mut self.reading
            && let Some(shape) = task.poll()
        {
            let (prefab, version) = (*prefab, version_of(cx.snapshot(), *prefab));
            let blank = |_| PrefabShape {
                version,
                ..PrefabShape::default()
            };
            self.keep(prefab, shape.unwrap_or_else(blank));
            self.reading = None;
            cx.request_frame();
        }
        if let Some(prefab) = self.wanted.take() {
            self.read(cx, prefab);
        }
    }

    fn wakes_in(&self, _: &Context) -> Option<Duration> {
        let is_expanding = matches!(self.reading, Some((_, Some(_))));
        (is_expanding || self.wanted.get().is_some()).then_some(POLL)
    }
}

/// A hash of a prefab's nodes, and of those of all that it names.
fn version_of(snapshot: &RenderSceneSnapshot, prefab: AssetUuid) -> u64 {
    let (mut pending, mut seen, mut version) = (vec![prefab], HashSet::default(), 0);
    while let Some(uuid) = pending.pop() {
        if let Some(record) = snapshot.prefab(uuid).filter(|_| seen.insert(uuid)) {
            version = hash64(version, &record.version);
            pending.extend(&record.needs);
        }
    }
    version
}

/// `None` while a mesh is still to come. The renderer fetches only what it draws.
fn measure(cx: &Context, shape: &PrefabShape) -> Option<Aabb> {
    let (shapes, blobs) = (&cx.world.shapes, LinkBlobs(cx.link.blobs().clone()));
    let meshes = (cx.snapshot().meshes()).filter(|mesh| shape.meshes.contains(&mesh.asset));
    let (mut boxes, mut is_waiting) = (HashMap::default(), false);
    for mesh in meshes {
        is_waiting |= shapes.fetch(mesh.blob, &blobs);
        boxes.extend(shapes.mesh(mesh.blob).map(|own| (mesh.asset, own.bounds)));
    }
    let pieces = (shape.pieces.iter())
        .filter_map(|piece| Some(boxes.get(&piece.mesh)?.under(&piece.placement())));
    (!is_waiting).then(|| pieces.reduce(Aabb::union).unwrap_or(Aabb::POINT))
}
