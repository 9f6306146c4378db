//! Showing that this server is alive, which keeps all of its leases, and noticing those it has lost.
//!
//! Time decides only when another server may take a world. What keeps two from writing it is the
//! fence, which every write checks.

use std::io;
use std::sync::{Arc, Mutex, OnceLock, Weak, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::database::{Database, column};
use crate::metrics::METRICS;
use crate::store::lock;

const INTERVAL: Duration = Duration::from_secs(1);
/// Clients are not sent to a server that has been silent for this long.
pub const SILENCE: Duration = Duration::from_secs(3);
/// After this long, any server may take its worlds.
pub const LEASE: Duration = Duration::from_secs(5);

pub const TAKEN: &str = "another server has taken it over";

/// How one lease stands, from before it is asked for.
#[derive(Default)]
pub struct Standing {
    name: String,
    pub fence: OnceLock<i64>,
    /// Why it has ended.
    pub loss: watch::Sender<Option<String>>,
}

impl Standing {
    /// The first cause stands. Says whether this was it.
    pub fn end(&self, cause: &str) -> bool {
        (self.loss).send_if_modified(|it| it.is_none() && it.replace(cause.into()).is_none())
    }

    pub fn lose(&self, cause: &str) {
        if self.end(cause) {
            METRICS.lost_leases.inc();
        }
    }
}

pub struct Heartbeat {
    pub server: i64,
    state: Arc<State>,
    thread: Mutex<Option<(mpsc::Sender<()>, JoinHandle<()>)>>,
}

struct State {
    /// One connection of its own, so that a beat waits behind no commit.
    database: Database,
    server: i64,
    address: Option<String>,
    leases: Mutex<Vec<Weak<Standing>>>,
    servers: Mutex<Vec<String>>,
}

impl Heartbeat {
    pub fn start(database: Database, server: i64, address: Option<String>) -> io::Result<Self> {
        let state = Arc::new(State {
            database,
            server,
            address,
            leases: Mutex::default(),
            servers: Mutex::default(),
        });
        state.beat()?;
        let ((stop, stopped), own) = (mpsc::channel(), state.clone());
        let thread = std::thread::Builder::new().name("heartbeat".into());
        let thread = thread.spawn(move || own.run(&stopped))?;
        Ok(Self {
            server,
            state,
            thread: Mutex::new(Some((stop, thread))),
        })
    }

    /// Call it before asking for the lease: one that nothing here stands for is given back.
    pub fn watch(&self, name: &str) -> Arc<Standing> {
        let standing = Arc::new(Standing {
            name: name.into(),
            ..Standing::default()
        });
        lock(&self.state.leases).push(Arc::downgrade(&standing));
        standing
    }

    pub fn servers(&self) -> Vec<String> {
        lock(&self.state.servers).clone()
    }

    /// Other servers may then take this one's worlds at once.
    pub fn stop(&self) {
        if let Some((stop, thread)) = lock(&self.thread).take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

impl Drop for Heartbeat {
    fn drop(&mut self) {
        self.stop();
    }
}

impl State {
    fn run(&self, stopped: &mpsc::Receiver<()>) {
        const LEAVE: &str =
            "DELETE FROM jarvig_servers WHERE id = $1 OR seen < now() - interval '1 day'";
        let (mut last, mut is_failing) = (Instant::now(), false);
        while stopped.recv_timeout(INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
            let begun = Instant::now();
            let Err(error) = self.beat() else {
                if std::mem::take(&mut is_failing) {
                    tracing::info!("the database answers again");
                }
                last = begun;
                continue;
            };
            if !std::mem::replace(&mut is_failing, true) {
                tracing::error!("{error}");
            }
            // Others may have the worlds by now, and whoever only looks on must go there too.
            if last.elapsed() > LEASE {
                (self.standing().iter())
                    .for_each(|it| it.lose("the server cannot use its database"));
            }
        }
        self.database
            .query_within(INTERVAL, LEAVE, &[&self.server])
            .ok();
    }

    fn standing(&self) -> Vec<Arc<Standing>> {
        let mut leases = lock(&self.leases);
        leases.retain(|it| it.upgrade().is_some_and(|it| it.loss.borrow().is_none()));
        leases.iter().filter_map(Weak::upgrade).collect()
    }

    fn beat(&self) -> io::Result<()> {
        const BEAT: &str = "WITH beat AS (INSERT INTO jarvig_servers VALUES ($1, $2, now())
                ON CONFLICT (id) DO UPDATE SET seen = now())
            SELECT array(SELECT address FROM jarvig_servers WHERE id <> $1 AND address IS NOT NULL
                    AND seen > now() - make_interval(secs => $3) ORDER BY address),
                coalesce(array_agg(name), '{}'), coalesce(array_agg(fence), '{}')
            FROM jarvig_worlds WHERE holder = $1 AND name IS NOT NULL";
        const GIVE_BACK: &str =
            "UPDATE jarvig_worlds SET holder = NULL WHERE name = $1 AND fence = $2";
        // A lease that is granted after this may be missing from the answer.
        let fenced = |it: Arc<Standing>| Some((*it.fence.get()?, it));
        let believed: Vec<_> = self.standing().into_iter().filter_map(fenced).collect();
        let lease = LEASE.as_secs_f64();
        let rows =
            (self.database).query_within(SILENCE, BEAT, &[&self.server, &self.address, &lease])?;
        let row = rows.first().ok_or(io::ErrorKind::InvalidData)?;
        let others: Vec<String> = column(row, 0)?;
        *lock(&self.servers) = self.address.iter().cloned().chain(others).collect();

        let (names, fences): (Vec<&str>, Vec<i64>) = (column(row, 1)?, column(row, 2)?);
        let mut held: foldhash::HashMap<_, _> = names.into_iter().zip(fences).collect();
        for (fence, lease) in believed {
            if held.get(&*lease.name) != Some(&fence) {
                lease.lose(TAKEN);
            }
        }
        // What is left was lost in an outage, or is from before a restart.
        for lease in self.standing() {
            held.remove(&*lease.name);
        }
        for (name, fence) in held {
            self.database
                .query_within(SILENCE, GIVE_BACK, &[&name, &fence])?;
        }
        Ok(())
    }
}
