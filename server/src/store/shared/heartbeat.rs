//! Showing that this server is alive, which keeps all of its leases, and noticing those it has lost.
//!
//! Time decides only when another server may take a world. What keeps two from writing it is the
//! fence, which every write checks.

use std::io;
use std::sync::{Arc, Mutex, OnceLock, Weak, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::commits::Commits;
use super::database::{Database, column};
use super::loopback::Reachability;
use crate::metrics::METRICS;
use crate::store::OpenError;
use crate::system::lock;

const INTERVAL: Duration = Duration::from_secs(1);
/// Clients are not sent to a server that has been silent for this long.
pub const SILENCE: Duration = Duration::from_secs(3);
/// After this long, any server may take its worlds.
pub const LEASE: Duration = Duration::from_secs(5);

pub const TAKEN: &str = "another server has taken it over";
pub const BEHIND: &str = "the database has lost some of what it had committed";

/// How one lease stands, from before it is asked for.
#[derive(Default)]
pub struct LeaseState {
    /// The server that asks for it.
    pub holder: Option<i64>,
    pub commits: Arc<Commits>,
    pub fence: OnceLock<i64>,
    /// Why it has ended.
    pub loss: watch::Sender<Option<String>>,
}

impl LeaseState {
    /// The first cause stands. Says whether this was it.
    pub fn end(&self, cause: &str) -> bool {
        (self.loss).send_if_modified(|loss| loss.is_none() && loss.replace(cause.into()).is_none())
    }

    pub fn lose(&self, cause: &str) {
        if self.end(cause) {
            METRICS.lost_leases.inc();
        }
    }
}

pub struct Heartbeat {
    state: Arc<State>,
    thread: Mutex<Option<(mpsc::Sender<()>, JoinHandle<()>)>>,
}

struct State {
    /// One connection of its own, so that a beat waits behind no commit.
    database: Database,
    server: i64,
    reach: Reachability,
    leases: Mutex<Vec<Weak<LeaseState>>>,
    /// Each outlasts its lease, until the database has been asked about it once more.
    commits: Mutex<Vec<Arc<Commits>>>,
    servers: Mutex<Vec<String>>,
}

impl Heartbeat {
    pub fn start(database: Database, server: i64, address: Option<String>) -> io::Result<Self> {
        let state = Arc::new(State {
            database,
            server,
            reach: Reachability::new(address),
            leases: Mutex::default(),
            commits: Mutex::default(),
            servers: Mutex::default(),
        });
        state.join()?;
        let ((stop, stopped), own) = (mpsc::channel(), state.clone());
        let thread = std::thread::Builder::new().name("heartbeat".into());
        let thread = thread.spawn(move || own.run(&stopped))?;
        let thread = Mutex::new(Some((stop, thread)));
        Ok(Self { state, thread })
    }

    /// This server's id.
    pub fn server(&self) -> i64 {
        self.state.server
    }

    /// Call it before asking for the lease: one that nothing here stands for is given back.
    pub fn watch(&self, name: &str) -> Arc<LeaseState> {
        let lease = Arc::new(LeaseState {
            holder: Some(self.server()),
            commits: Arc::new(Commits::of(name)),
            ..LeaseState::default()
        });
        lock(&self.state.commits).push(lease.commits.clone());
        lock(&self.state.leases).push(Arc::downgrade(&lease));
        lease
    }

    pub fn servers(&self) -> Vec<String> {
        lock(&self.state.servers).clone()
    }

    /// The answer for a client whose world is on the server that has registered this address.
    pub fn redirect(&self, address: String) -> OpenError {
        let unreachable = "its server has an address that only its own machine can reach";
        match self.state.reach.includes(&address) {
            true => OpenError::Elsewhere(address),
            false => OpenError::Unavailable(unreachable.into()),
        }
    }

    /// Whether a client may be told that a world is at this address.
    pub fn may_name(&self, address: &str) -> bool {
        self.state.reach.own.as_deref() == Some(address) || self.state.reach.includes(address)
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
    /// Registers this server, unless clients could not be sent between it and the others.
    fn join(&self) -> io::Result<()> {
        let begun = Instant::now();
        while let Some(conflict) = self.beat()? {
            // The other may have died a moment ago, and then it drops out.
            if begun.elapsed() > LEASE + INTERVAL {
                self.leave();
                return Err(io::Error::other(conflict));
            }
            std::thread::sleep(INTERVAL / 4);
        }
        Ok(())
    }

    fn leave(&self) {
        const LEAVE: &str =
            "DELETE FROM jarvig_servers WHERE id = $1 OR seen < now() - interval '1 day'";
        self.database
            .query_within(INTERVAL, LEAVE, &[&self.server])
            .ok();
    }

    fn run(&self, stopped: &mpsc::Receiver<()>) {
        let (mut last, mut is_failing) = (Instant::now(), false);
        // Since when there has been a conflict, and whether the log has it.
        let (mut agreed, mut is_reported) = (last, false);
        while stopped.recv_timeout(INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
            let begun = Instant::now();
            lock(&self.commits)
                .retain(|commits| Arc::strong_count(commits) > 1 || commits.last().is_some());
            match self.beat() {
                Ok(conflict) => {
                    if std::mem::take(&mut is_failing) {
                        tracing::info!("the database answers again");
                    }
                    match conflict {
                        None => (agreed, is_reported) = (begun, false),
                        // One that is shorter is a server that has died, or is being refused.
                        Some(conflict) if agreed.elapsed() > 2 * LEASE && !is_reported => {
                            tracing::error!("{conflict}");
                            is_reported = true;
                        }
                        Some(_) => {}
                    }
                    last = begun;
                }
                Err(error) => {
                    if !std::mem::replace(&mut is_failing, true) {
                        tracing::error!("{error}");
                    }
                    // Others may have the worlds by now, and whoever only looks on must go there too.
                    if last.elapsed() > LEASE {
                        (self.live_leases().iter())
                            .for_each(|lease| lease.lose("the server cannot use its database"));
                    }
                }
            }
        }
        self.check_commits().ok();
        self.leave();
    }

    /// Ends each lease whose last commit the database lacks.
    fn check_commits(&self) -> io::Result<()> {
        let all = lock(&self.commits).clone();
        // Only the two lists have these, so they will not grow.
        let has_ended = |commits: &&Arc<Commits>| Arc::strong_count(commits) == 2;
        let ended: foldhash::HashSet<_> = all.iter().filter(has_ended).map(Arc::as_ptr).collect();
        let lost = Commits::find_lost(&all, &self.database, INTERVAL)?;
        let is_lost = |commits: &Arc<Commits>| lost.iter().any(|other| Arc::ptr_eq(other, commits));
        let leases = self.live_leases();
        for lease in leases.iter().filter(|lease| is_lost(&lease.commits)) {
            lease.lose(BEHIND);
        }
        lock(&self.commits)
            .retain(|commits| !is_lost(commits) && !ended.contains(&Arc::as_ptr(commits)));
        Ok(())
    }

    fn live_leases(&self) -> Vec<Arc<LeaseState>> {
        let mut leases = lock(&self.leases);
        let is_live = |lease: Arc<LeaseState>| lease.loss.borrow().is_none();
        leases.retain(|lease| lease.upgrade().is_some_and(is_live));
        leases.iter().filter_map(Weak::upgrade).collect()
    }

    /// Says why this server and another do not go together, if that is so.
    fn beat(&self) -> io::Result<Option<String>> {
        const BEAT: &str = "WITH beat AS (INSERT INTO jarvig_servers VALUES ($1, $2, now())
                ON CONFLICT (id) DO UPDATE SET seen = now())
            SELECT array(SELECT address FROM jarvig_servers WHERE id <> $1 AND address IS NOT NULL
                    AND seen > now() - make_interval(secs => $3) ORDER BY address),
                coalesce(array_agg(name), '{}'), coalesce(array_agg(fence), '{}')
            FROM jarvig_worlds WHERE holder = $1 AND name IS NOT NULL";
        const GIVE_BACK: &str =
            "UPDATE jarvig_worlds SET holder = NULL WHERE name = $1 AND fence = $2";
        // A lease that is granted after this may be missing from the answer.
        let fenced = |lease: Arc<LeaseState>| Some((*lease.fence.get()?, lease));
        let believed: Vec<_> = self.live_leases().into_iter().filter_map(fenced).collect();
        let (lease, address) = (LEASE.as_secs_f64(), &self.reach.own);
        let rows = (self.database).query_within(SILENCE, BEAT, &[&self.server, address, &lease])?;
        let row = rows.first().ok_or(io::ErrorKind::InvalidData)?;
        let others: Vec<String> = column(row, 0)?;
        let conflict = self.reach.conflict(&others);
        let others = others
            .into_iter()
            .filter(|other| self.reach.includes(other));
        *lock(&self.servers) = address.iter().cloned().chain(others).collect();
        // If this fails the next beat asks again, and each write checks for itself.
        self.check_commits().ok();

        let (names, fences): (Vec<&str>, Vec<i64>) = (column(row, 1)?, column(row, 2)?);
        let mut held: foldhash::HashMap<_, _> = names.into_iter().zip(fences).collect();
        for (fence, lease) in believed {
            if held.get(&*lease.commits.name) != Some(&fence) {
                lease.lose(TAKEN);
            }
        }
        // What is left was lost in an outage, or is from before a restart.
        for lease in self.live_leases() {
            held.remove(&*lease.commits.name);
        }
        for (name, fence) in held {
            self.database
                .query_within(SILENCE, GIVE_BACK, &[&name, &fence])?;
        }
        Ok(conflict)
    }
}
