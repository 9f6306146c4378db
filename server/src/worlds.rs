//! Which worlds are in memory: one is loaded for its first client, and let go some time after its last.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use jarvig_protocol::Invite;
use jarvig_protocol::wire::WorldSummary;
use tokio::sync::{OwnedMutexGuard, Semaphore, watch};
use tokio::task::spawn_blocking;

use crate::metrics::METRICS;
use crate::options::Options;
use crate::relay::Relay;
use crate::store::{Loaded, OpenError, StorageBackend, StoreError, audit};
use crate::system::{first_cause, lock};
use crate::uploads::Uploads;
use crate::world_thread::WorldHandle;

/// Each takes a core, and for a while twice its world's memory.
const LOADS_AT_ONCE: usize = 4;
const ROLLBACK_CHECK: Duration = Duration::from_secs(2);
pub const STOPPED: &str = "the server has stopped";

pub struct World {
    pub thread: WorldHandle,
    pub relay: Relay,
    pub uploads: Uploads,
    /// Why it is being let go. Each guard has a receiver, and nothing else has.
    ending: watch::Sender<Option<String>>,
    opens: AtomicU64,
}

/// Keeps a world loaded.
pub struct WorldGuard {
    pub world: Arc<World>,
    ending: watch::Receiver<Option<String>>,
}

impl WorldGuard {
    /// Resolves, with the cause, if the world is unloaded in spite of this guard.
    pub async fn closed(&mut self) -> String {
        first_cause(&mut self.ending).await
    }
}

/// It is locked while its world is loaded or let go, so no two of those overlap.
type Slot = tokio::sync::Mutex<Option<Arc<World>>>;

/// A slot, and its world for those who cannot wait for its lock.
type Known = (Weak<Slot>, Weak<World>);

pub struct Worlds {
    pub storage: Arc<dyn StorageBackend>,
    /// Where clients reach this server.
    address: String,
    admin_token_hash: [u8; 32],
    idle_time: Duration,
    /// The bytes that each world may take.
    quota: u64,
    slots: Mutex<BTreeMap<String, Known>>,
    loads: Semaphore,
    renames: Arc<tokio::sync::Mutex<audit::RenameCache>>,
    /// Each loaded world has a receiver.
    is_stopping: watch::Sender<bool>,
    /// Clients keep trying, and one line in the log is enough.
    last_failure: Mutex<String>,
}

impl Worlds {
    pub fn new(storage: Arc<dyn StorageBackend>, admin: &Invite, options: &Options) -> Arc<Self> {
        Arc::new(Self {
            storage,
            address: admin.address(),
            admin_token_hash: admin.token.hashed(),
            idle_time: Duration::from_secs(options.unload_after.into()),
            quota: options.world_quota,
            slots: Mutex::default(),
            loads: Semaphore::new(LOADS_AT_ONCE),
            renames: Arc::default(),
            is_stopping: watch::Sender::new(false),
            last_failure: Mutex::default(),
        })
    }

    pub fn is_admin(&self, token_hash: [u8; 32]) -> bool {
        token_hash == self.admin_token_hash
    }

    /// It may block.
    pub fn list(&self) -> Result<Vec<WorldSummary>, StoreError> {
        let mut worlds = self.storage.worlds()?;
        let slots = lock(&self.slots);
        for world in &mut worlds {
            if (slots.get(&world.name)).is_some_and(|(_, loaded)| loaded.strong_count() > 0) {
                world.server.get_or_insert_with(|| self.address.clone());
            }
        }
        Ok(worlds)
    }

    /// It must be awaited to its end, or a world could be loaded twice.
    pub async fn open(
        self: &Arc<Self>,
        name: &str,
        token_hash: [u8; 32],
    ) -> Result<WorldGuard, OpenError> {
        let (slot, is_admin) = (self.slot(name), self.is_admin(token_hash));
        let failed = |error| OpenError::Unavailable(self.explain(name, &error, is_admin));
        let mut place = slot.lock().await;
        let world = match &*place {
            Some(world) => world.clone(),
            None => {
                let (storage, own) = (self.storage.clone(), name.to_owned());
                let _turn = self.loads.acquire().await;
                let claim = move || storage.claim(&own, (!is_admin).then_some(token_hash));
                let loaded = off_thread(claim).await.map_err(failed)??;
                let world = self.start(name, &slot, loaded).map_err(failed)?;
                place.insert(world).clone()
            }
        };
        world.opens.fetch_add(1, Ordering::Relaxed);
        let ending = world.ending.subscribe();
        drop(place);
        if let Some(lease) = world.thread.lease.clone() {
            let confirm = move || Ok(lease.confirm()?);
            off_thread(confirm).await.map_err(failed)?;
        }
        Ok(WorldGuard { world, ending })
    }

    /// Serves a world that was loaded before any client could come.
    pub async fn adopt(self: &Arc<Self>, name: &str, loaded: Loaded) -> Result<(), StoreError> {
        let slot = self.slot(name);
        let mut place = slot.lock().await;
        *place = Some(self.start(name, &slot, loaded)?);
        Ok(())
    }

    /// Disconnects everyone from a world, which is not loaded again while the guard lasts.
    pub async fn keep_unloaded(&self, name: &str, cause: &str) -> impl Send + use<> {
        let mut place: OwnedMutexGuard<_> = self.slot(name).lock_owned().await;
        if let Some(world) = place.take() {
            world.ending.send_replace(Some(cause.into()));
            world.unload().await;
        }
        place
    }

    /// What the world that once had this name is called now, if it has been renamed.
    pub async fn present_name(&self, name: &str) -> Option<String> {
        // Strangers can have this done, so it takes one thread at most.
        let mut renames = self.renames.clone().lock_owned().await;
        let (storage, name) = (self.storage.clone(), name.to_owned());
        let look_up = move || Ok(renames.present_name(&*storage, &name)?);
        off_thread(look_up).await.ok()?
    }

    /// Only a server that acknowledged more of a world can tell that the database has gone back. It
    /// loads the world without waiting for a client, which records the loss for all servers.
    pub async fn watch_for_rollbacks(self: &Arc<Self>) -> std::convert::Infallible {
        loop {
            let storage = self.storage.clone();
            let seized = off_thread(move || storage.seize_rolled_back()).await;
            // An outage is reported by others.
            for name in seized.unwrap_or_default() {
                drop(self.open(&name, self.admin_token_hash).await);
            }
            tokio::time::sleep(ROLLBACK_CHECK).await;
        }
    }

    /// Returns once every world has been let go.
    pub async fn stop(&self) {
        self.is_stopping.send_replace(true);
        self.is_stopping.closed().await;
    }

    fn slot(&self, name: &str) -> Arc<Slot> {
        let mut slots = lock(&self.slots);
        slots.retain(|_, (slot, _)| slot.strong_count() > 0);
        let (known, _) = slots.entry(name.into()).or_default();
        let slot = known.upgrade().unwrap_or_default();
        *known = Arc::downgrade(&slot);
        slot
    }

    /// What a client is told of a failure. Only the admin learns of the server's insides.
    fn explain(&self, name: &str, error: &StoreError, is_admin: bool) -> String {
        METRICS.failed_loads.inc();
        let cause = error.to_string();
        if std::mem::replace(&mut *lock(&self.last_failure), cause.clone()) != cause {
            tracing::error!(world = name, "cannot load the world: {cause}");
        }
        match error.outage() {
            Some(summary) => summary.into(),
            None if is_admin => cause,
            None => "the server cannot load it; its log says why".into(),
        }
    }

    fn start(
        self: &Arc<Self>,
        name: &str,
        slot: &Arc<Slot>,
        loaded: Loaded,
    ) -> Result<Arc<World>, StoreError> {
        let entities = loaded.session.world().entity_count();
        let revision = loaded.session.counters().revision;
        let (store, authority) = loaded.serve(self.storage.clone(), name, self.quota);
        let world = Arc::new(World {
            thread: WorldHandle::start(name, store, authority)?,
            relay: Relay::default(),
            uploads: Uploads::default(),
            ending: watch::Sender::new(None),
            opens: AtomicU64::new(0),
        });
        tracing::info!(world = name, entities, revision, "loaded");
        METRICS.loads.inc();
        METRICS.worlds.inc();
        lock(&self.last_failure).clear();
        (lock(&self.slots).entry(name.into()))
            .and_modify(|(_, known)| *known = Arc::downgrade(&world));
        let is_stopping = self.is_stopping.subscribe();
        let unload = unload_when_due(slot.clone(), world.clone(), self.idle_time, is_stopping);
        tokio::spawn(unload);
        Ok(world)
    }
}

/// Unloads a world once it is idle, has failed, or the server stops.
async fn unload_when_due(
    slot: Arc<Slot>,
    world: Arc<World>,
    idle_time: Duration,
    mut is_stopping: watch::Receiver<bool>,
) {
    let (thread, name) = (&world.thread, &*world.thread.name);
    let idle = async {
        loop {
            let opens = world.opens.load(Ordering::Relaxed);
            world.ending.closed().await;
            tokio::time::sleep(idle_time).await;
            let place = slot.lock().await;
            if opens == world.opens.load(Ordering::Relaxed) && world.ending.is_closed() {
                return place;
            }
        }
    };
    let (place, cause) = tokio::select! {
        biased;
        cause = thread.failure() => {
            if world.ending.borrow().is_some() {
                return;
            }
            tracing::warn!(world = name, "the world is given up: {cause}");
            (None, cause)
        }
        _ = is_stopping.wait_for(|stopping| *stopping) => (None, STOPPED.into()),
        place = idle => (Some(place), "it is being unloaded".into()),
        never = world.relay.run() => match never {},
    };
    world.ending.send_replace(Some(cause));
    let mut place = match place {
        Some(place) => place,
        None => slot.lock().await,
    };
    // Someone else may have unloaded it meanwhile.
    let taken = place.take_if(|loaded| Arc::ptr_eq(loaded, &world));
    if taken.is_some() {
        world.unload().await;
    }
}

impl World {
    /// The caller holds its slot, and has taken it out.
    async fn unload(&self) {
        self.thread.stop().await;
        METRICS.worlds.dec();
        tracing::info!(world = &*self.thread.name, "unloaded");
    }
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, StoreError> + Send + 'static,
) -> Result<T, StoreError> {
    spawn_blocking(work).await.map_err(std::io::Error::from)?
}
