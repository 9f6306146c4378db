//! Whose input a world's thread takes next.
//!
//! Each connection has a queue. The user who has had the least of the thread's time goes first, and
//! likewise among that user's connections. So whoever has been idle waits for the present step
//! alone, however much others have queued and however many connections they have opened.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use foldhash::HashMap;

use crate::authority::ClientId;

/// The most that someone who comes back from idle is still charged for earlier work.
const DEBT: Duration = Duration::from_millis(10);

/// The hash of a user's token.
pub type UserKey = [u8; 32];

pub struct FairQueue<T> {
    connections: HashMap<ClientId, Connection<T>>,
    users: HashMap<UserKey, User>,
    ready: Ready<UserKey>,
}

struct Connection<T> {
    user: UserKey,
    queue: VecDeque<T>,
    used: Duration,
    last_cost: Duration,
}

#[derive(Default)]
struct User {
    used: Duration,
    connections: usize,
    ready: Ready<ClientId>,
}

/// Those who have something queued, by the time that they have used.
struct Ready<K> {
    order: BTreeSet<(Duration, K)>,
    /// What the last to have a turn had used before it.
    floor: Duration,
}

/// The connection whose turn is next.
#[derive(Clone, Copy)]
pub struct Next {
    pub id: ClientId,
    pub queued: usize,
    /// What its last turn took.
    pub last_cost: Duration,
    /// Whether another connection is open.
    pub has_peers: bool,
}

impl<K> Default for Ready<K> {
    fn default() -> Self {
        Self {
            order: BTreeSet::new(),
            floor: Duration::ZERO,
        }
    }
}

impl<K: Ord + Copy> Ready<K> {
    /// Idle time earns no credit.
    fn wake(&mut self, key: K, used: &mut Duration) {
        *used = (*used).clamp(self.floor, self.floor + DEBT);
        self.order.insert((*used, key));
    }

    fn first(&self) -> Option<K> {
        self.order.first().map(|(_, key)| *key)
    }

    /// Charges the first for its turn.
    fn charge(&mut self, used: &mut Duration, cost: Duration, has_more: bool) {
        if let Some((floor, key)) = self.order.pop_first() {
            (self.floor, *used) = (floor, floor + cost.max(Duration::from_nanos(1)));
            self.order.extend(has_more.then_some((*used, key)));
        }
    }
}

impl<T> Default for FairQueue<T> {
    fn default() -> Self {
        Self {
            connections: HashMap::default(),
            users: HashMap::default(),
            ready: Ready::default(),
        }
    }
}

impl<T> FairQueue<T> {
    pub fn open(&mut self, id: ClientId, user: UserKey) {
        let connection = Connection {
            user,
            queue: VecDeque::new(),
            used: Duration::ZERO,
            last_cost: Duration::ZERO,
        };
        self.connections.insert(id, connection);
        self.users.entry(user).or_default().connections += 1;
    }

    /// An item for a connection that is not open is dropped.
    pub fn push(&mut self, id: ClientId, item: T) {
        let Some(connection) = self.connections.get_mut(&id) else {
            return;
        };
        if connection.queue.is_empty() {
            let user = self.users.entry(connection.user).or_default();
            if user.ready.order.is_empty() {
                self.ready.wake(connection.user, &mut user.used);
            }
            user.ready.wake(id, &mut connection.used);
        }
        connection.queue.push_back(item);
    }

    /// Drops all that a connection has queued, for this item.
    pub fn replace(&mut self, id: ClientId, item: T) {
        self.push(id, item);
        if let Some(Connection { queue, .. }) = self.connections.get_mut(&id) {
            queue.drain(..queue.len() - 1);
        }
    }

    pub fn next(&self) -> Option<Next> {
        let id = self.users.get(&self.ready.first()?)?.ready.first()?;
        let connection = self.connections.get(&id)?;
        Some(Next {
            id,
            queued: connection.queue.len(),
            last_cost: connection.last_cost,
            has_peers: self.connections.len() > 1,
        })
    }

    /// The length of each queue that is not empty.
    pub fn queue_lengths(&self) -> impl Iterator<Item = usize> {
        let users = self.ready.order.iter().map(|(_, key)| &self.users[key]);
        let ready = users.flat_map(|user| &user.ready.order);
        ready.map(|(_, id)| self.connections[id].queue.len())
    }

    /// Hands the next item to `work`, which says how long it took and whether it was the
    /// connection's last.
    pub fn take(&mut self, work: impl FnOnce(T) -> (Duration, bool)) -> Option<()> {
        let key = self.ready.first()?;
        let user = self.users.get_mut(&key)?;
        let id = user.ready.first()?;
        let connection = self.connections.get_mut(&id)?;
        let (cost, is_last) = work(connection.queue.pop_front()?);
        connection.last_cost = cost;
        let has_more = !is_last && !connection.queue.is_empty();
        user.ready.charge(&mut connection.used, cost, has_more);
        (self.ready).charge(&mut user.used, cost, !user.ready.order.is_empty());
        if is_last {
            self.connections.remove(&id);
            user.connections -= 1;
            if user.connections == 0 {
                self.users.remove(&key);
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each item is a name, and what it costs in milliseconds.
    fn run(queue: &mut FairQueue<(&'static str, u64)>, count: usize) -> Vec<&'static str> {
        let mut names = Vec::new();
        for _ in 0..count {
            queue.take(|(name, cost)| {
                names.push(name);
                (Duration::from_millis(cost), name == "leave")
            });
        }
        names
    }

    fn flood(queue: &mut FairQueue<(&'static str, u64)>, id: u64, user: u8) {
        queue.open(ClientId(id), [user; 32]);
        (0..1000).for_each(|_| queue.push(ClientId(id), ("flood", 25)));
    }

    #[test]
    fn another_user_and_another_connection_of_the_same_user_are_next() {
        for user in [1, 2] {
            let mut queue = FairQueue::default();
            flood(&mut queue, 1, 1);
            run(&mut queue, 7);
            queue.open(ClientId(2), [user; 32]);
            (0..3).for_each(|_| queue.push(ClientId(2), ("edit", 1)));
            assert_eq!(run(&mut queue, 4), ["edit", "edit", "edit", "flood"]);
        }
    }

    #[test]
    fn many_connections_earn_a_user_no_more_turns() {
        let mut queue = FairQueue::default();
        (1..100).for_each(|id| flood(&mut queue, id, 1));
        queue.open(ClientId(100), [2; 32]);
        for _ in 0..5 {
            run(&mut queue, 3);
            queue.push(ClientId(100), ("edit", 1));
            assert_eq!(run(&mut queue, 1), ["edit"]);
        }
    }

    #[test]
    fn a_long_step_is_not_held_against_the_next_and_starves_nobody() {
        let mut queue = FairQueue::default();
        flood(&mut queue, 1, 1);
        queue.open(ClientId(2), [2; 32]);
        let mut names = Vec::new();
        for _ in 0..20 {
            queue.push(ClientId(2), ("import", 60_000));
            let turn = (0..3).find(|_| {
                names.extend(run(&mut queue, 1));
                names.last() == Some(&"import")
            });
            assert!(turn.is_some_and(|it| it <= 1), "{names:?}");
        }
        assert!(
            names.iter().filter(|it| **it == "flood").count() >= 5,
            "{names:?}"
        );
    }

    #[test]
    fn a_connection_that_is_cut_leaves_nothing_behind() {
        let mut queue = FairQueue::default();
        flood(&mut queue, 1, 1);
        queue.replace(ClientId(1), ("leave", 0));
        queue.push(ClientId(1), ("late", 0));
        assert_eq!(run(&mut queue, 3), ["leave"]);
        assert!(queue.next().is_none() && queue.users.is_empty() && queue.connections.is_empty());
    }
}
