//! How large meshes are, for framing them and for marking them as selected.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use foldhash::HashMap;
use glam::{BVec3, DVec3, Vec3};
use jarvig_protocol::BlobHash;
use jarvig_protocol::blob::MeshData;
use jarvig_render::{BlobSource, BlobState};

/// A box along the axes of some frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    pub min: DVec3,
    pub max: DVec3,
}

impl Aabb {
    /// The box around those of the points that are finite, if any is.
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Option<Self> {
        let finite = points.into_iter().filter(|point| point.is_finite());
        let boxes = finite.map(|at| Self { min: at, max: at });
        boxes.reduce(|a, b| Self {
            min: a.min.min(b.min),
            max: a.max.max(b.max),
        })
    }

    pub fn center(&self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    /// Bits 0, 1 and 2 of an index choose the far side along x, y and z.
    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|index| {
            let far = BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0);
            DVec3::select(far, self.max, self.min)
        })
    }
}

type Known = Mutex<HashMap<BlobHash, Aabb>>;

/// The boxes of the meshes that have been fetched. They are measured on another thread as their
/// bytes pass on the way to the renderer, so nothing is fetched twice.
pub struct MeshBounds {
    known: Arc<Known>,
    blobs: mpsc::Sender<(BlobHash, Arc<[u8]>)>,
}

fn lock(known: &Known) -> MutexGuard<'_, HashMap<BlobHash, Aabb>> {
    known.lock().unwrap_or_else(PoisonError::into_inner)
}

impl MeshBounds {
    /// `wake` is called when a box has become known.
    pub fn new(wake: impl Fn() + Send + 'static) -> std::io::Result<Self> {
        let (blobs, arrivals) = mpsc::channel::<(BlobHash, Arc<[u8]>)>();
        let known = Arc::<Known>::default();
        let shared = known.clone();
        let measure = move || {
            for (hash, bytes) in arrivals {
                // A texture fails at its first bytes. A broken mesh is the renderer's to report.
                let parts = MeshData::decode(&bytes).unwrap_or_default().primitives;
                let points = parts.iter().flat_map(|part| &part.positions);
                if let Some(bounds) = Aabb::around(points.map(|at| Vec3::from(*at).into())) {
                    lock(&shared).insert(hash, bounds);
                    wake();
                }
            }
        };
        let thread = std::thread::Builder::new().name("mesh bounds".into());
        thread.spawn(measure)?;
        Ok(Self { known, blobs })
    }

    pub fn get(&self, mesh: BlobHash) -> Option<Aabb> {
        lock(&self.known).get(&mesh).copied()
    }

    /// Rises with each box that becomes known.
    pub fn version(&self) -> usize {
        lock(&self.known).len()
    }

    /// `source`, with every mesh that it hands over measured.
    pub fn watching<'a>(&'a self, source: &'a dyn BlobSource) -> impl BlobSource + 'a {
        Watched(self, source)
    }
}

struct Watched<'a>(&'a MeshBounds, &'a dyn BlobSource);

impl BlobSource for Watched<'_> {
    fn poll(&self, hash: BlobHash) -> BlobState {
        let state = self.1.poll(hash);
        if let BlobState::Ready(bytes) = &state
            && self.0.get(hash).is_none()
        {
            // Without the thread, a mesh is marked and framed as a point.
            self.0.blobs.send((hash, bytes.clone())).ok();
        }
        state
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use jarvig_protocol::builtin;

    use super::*;

    struct Builtin;

    impl BlobSource for Builtin {
        fn poll(&self, hash: BlobHash) -> BlobState {
            BlobState::Ready(builtin::blob(hash).unwrap_or(b"no mesh").into())
        }
    }

    #[test]
    fn a_mesh_is_measured_on_its_way_to_the_renderer() {
        let (wake, woken) = mpsc::channel();
        let bounds = MeshBounds::new(move || wake.send(()).unwrap()).unwrap();
        let mut meshes = builtin::meshes().iter();
        let plane = meshes.find(|it| it.uuid == builtin::PLANE).unwrap().hash;
        bounds.watching(&Builtin).poll(BlobHash::of(b"no mesh"));
        bounds.watching(&Builtin).poll(plane);

        woken.recv_timeout(Duration::from_secs(60)).unwrap();
        assert_eq!(bounds.get(plane).unwrap().max, DVec3::new(0.5, 0.0, 0.5));
        assert_eq!(bounds.version(), 1);
    }
}
