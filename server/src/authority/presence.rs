//! Who is in the world, what they have selected, and the leases of their drags.

use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashSet;
use jarvig_protocol::ErrorKind::{Busy, LimitExceeded, NotFound};
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::presence::{Colleague, Drag, PeerId};
use jarvig_protocol::wire::{Role, ServerMessage, User};
use jarvig_protocol::{EntityUuid, Refusal, limits};
use jarvig_world::{Edit, SceneWorld};

use super::requests::forbidden;
use super::{Authority, Client, ClientId};

/// A client that sees colleagues and is seen by them. It ends with its connection, lease and all.
pub(super) struct PeerPresence {
    colleague: Colleague,
    /// `colleague`, encoded once for everyone.
    frame: Bytes,
    /// Greater than that of every earlier change to any peer.
    version: u64,
    /// The entities that its drag leases.
    held: HashSet<EntityUuid>,
    /// Their ancestors, which could move them.
    above: HashSet<EntityUuid>,
    /// The peers that there were when its client was last told, in order.
    told: Arc<[ClientId]>,
    /// The number of peers and their greatest version at the time. No two states share both.
    told_at: (usize, u64),
    refusal: Option<Bytes>,
}

impl PeerPresence {
    pub fn new(id: ClientId, user: User, version: u64) -> Self {
        let colleague = Colleague {
            peer_id: PeerId(id.0),
            user,
            selection: Vec::new(),
            drag: None,
            sketch: Vec::new(),
        };
        Self {
            frame: ServerMessage::encode_colleague(&colleague).into(),
            colleague,
            version,
            held: HashSet::default(),
            above: HashSet::default(),
            told: Arc::default(),
            told_at: (0, 0),
            refusal: None,
        }
    }

    fn covers(&self, entity: EntityUuid) -> bool {
        self.held.contains(&entity) || self.above.contains(&entity)
    }
}

impl Authority {
    pub(super) fn select(&mut self, id: ClientId, mut entities: Vec<EntityUuid>) {
        entities.truncate(limits::SHOWN_SELECTION);
        entities.shrink_to_fit();
        self.change_presence(id, |presence| presence.colleague.selection = entities);
    }

    /// A viewer's, and one that is over the limit, show nothing.
    pub(super) fn sketch(&mut self, id: ClientId, sketch: Vec<u8>) {
        let may_edit =
            (self.clients.get(&id)).is_some_and(|client| client.user.role != Role::Viewer);
        let shown = Some(sketch).filter(|sketch| may_edit && sketch.len() <= limits::SKETCH_BYTES);
        self.change_presence(id, |presence| {
            presence.colleague.sketch = shown.unwrap_or_default()
        });
    }

    pub(super) fn drag(&mut self, id: ClientId, drag: Option<Drag>) {
        let lease = drag.as_ref().map(|drag| self.lease(id, drag));
        self.change_presence(id, |presence| {
            (presence.held, presence.above, presence.colleague.drag) = Default::default();
            match drag.zip(lease) {
                Some((drag, Ok(lease))) => {
                    (presence.held, presence.above) = lease;
                    presence.colleague.drag = Some(drag);
                }
                Some((drag, Err(refusal))) => {
                    let frame = ServerMessage::encode_drag_refused(drag.number, &refusal);
                    presence.refusal = Some(frame.into());
                }
                None => {}
            }
        });
    }

    /// Finds the ancestors of what is leased anew, since its holder may have reparented it.
    pub(super) fn retrace_leases(&mut self) {
        let world = self.session.world();
        let clients = self.clients.values_mut();
        for presence in clients.filter_map(|client| client.presence.as_mut()) {
            presence.above = ancestors(world, &presence.held);
        }
    }

    pub(super) fn holds_a_lease(&self, id: ClientId) -> bool {
        (self.presences()).any(|(holder, presence)| holder == id && !presence.held.is_empty())
    }

    fn change_presence(&mut self, id: ClientId, change: impl FnOnce(&mut PeerPresence)) {
        let version = self.next_presence_version();
        let client = self.clients.get_mut(&id);
        if let Some(presence) = client.and_then(|client| client.presence.as_mut()) {
            change(presence);
            presence.frame = ServerMessage::encode_colleague(&presence.colleague).into();
            presence.version = version;
        }
    }

    pub(super) fn next_presence_version(&mut self) -> u64 {
        self.presence_version += 1;
        self.presence_version
    }

    /// The entities that a drag would hold and their ancestors, if nothing is in its way.
    fn lease(
        &self,
        id: ClientId,
        drag: &Drag,
    ) -> Result<(HashSet<EntityUuid>, HashSet<EntityUuid>), Refusal> {
        if (self.clients.get(&id)).is_none_or(|client| client.user.role == Role::Viewer) {
            return Err(forbidden());
        }
        if self.clients.get(&id).is_some_and(Client::is_playing) {
            return Err(super::play::read_only());
        }
        let (count, limit) = (drag.entities.len(), limits::DRAGGED_ENTITIES);
        if count > limit {
            let message = format!("a drag of {count} entities is over the limit of {limit}");
            return Err(LimitExceeded.because(message));
        }
        let mut held = HashSet::default();
        let world = self.session.world();
        for &entity in drag.entities.iter().filter(|_| !drag.copies) {
            if world.name(entity).is_none() {
                return Err(NotFound.because(format!("entity {entity} does not exist")));
            }
            self.check_unlocked(entity)?;
            self.check_unleased(id, entity)?;
            held.insert(entity);
        }
        let above = ancestors(world, &held);
        for presence in self.other_presences(id) {
            if let Some(entity) = presence.held.intersection(&above).min() {
                return Err(self.dragged_by(presence, *entity));
            }
        }
        Ok((held, above))
    }

    /// The first entity that these edits remove, reparent or move from under another's drag.
    pub(super) fn first_leased<'a>(
        &self,
        id: ClientId,
        edits: impl Iterator<Item = &'a Edit> + Clone,
    ) -> Option<EntityUuid> {
        let others = self.other_presences(id);
        let mut holders = others.filter(|presence| !presence.held.is_empty());
        holders.find_map(|presence| {
            let mut moved = edits.clone().filter_map(moved_entity);
            moved.find(|entity| presence.covers(*entity))
        })
    }

    pub(super) fn check_unleased(&self, id: ClientId, entity: EntityUuid) -> Result<(), Refusal> {
        let holder = self.other_presences(id).find(|other| other.covers(entity));
        holder.map_or(Ok(()), |presence| Err(self.dragged_by(presence, entity)))
    }

    fn dragged_by(&self, presence: &PeerPresence, entity: EntityUuid) -> Refusal {
        let who = &presence.colleague.user.name;
        let what = self.session.world().title(entity);
        Busy.because(match presence.held.contains(&entity) {
            true => format!("{who} is dragging {what}"),
            false => format!("{who} is dragging something under {what}"),
        })
    }

    fn presences(&self) -> impl Iterator<Item = (ClientId, &PeerPresence)> {
        (self.clients.iter()).filter_map(|(id, client)| Some((*id, client.presence.as_ref()?)))
    }

    fn other_presences(&self, id: ClientId) -> impl Iterator<Item = &PeerPresence> {
        (self.presences()).filter_map(move |(other, presence)| (other != id).then_some(presence))
    }

    /// Call it after a commit's update, so that a drag ends only once its poses are out.
    pub(super) fn tell_of_colleagues(&mut self) {
        let now =
            (self.presences()).fold((0, 0), |(n, top), (_, peer)| (n + 1, peer.version.max(top)));
        let is_owed = |client: &Client| {
            let told_at = client.presence.as_ref().map(|peer| peer.told_at);
            client.is_live() && told_at.is_some_and(|then| then != now)
        };
        if !self.clients.values().any(is_owed) {
            return;
        }
        let present: Arc<[ClientId]> = self.presences().map(|(id, _)| id).collect();
        let mut changes: Vec<_> = (self.presences())
            .map(|(id, peer)| (peer.version, id, peer.frame.clone()))
            .collect();
        changes.sort_unstable_by_key(|(version, ..)| *version);
        // Those that were told together share their list, so who has left is worked out once.
        let (mut known, mut left) = (present.clone(), Vec::new());
        let clients = self.clients.iter_mut();
        for (id, client) in clients.filter(|(_, client)| is_owed(client)) {
            let Some(presence) = &mut client.presence else {
                continue;
            };
            let told = std::mem::replace(&mut presence.told, present.clone());
            if !Arc::ptr_eq(&told, &known) {
                let gone = told
                    .iter()
                    .filter(|peer| present.binary_search(peer).is_err());
                left = (gone.map(|peer| Bytes::from(ServerMessage::encode_left(PeerId(peer.0)))))
                    .collect();
                known = told;
            }
            let (_, told_version) = std::mem::replace(&mut presence.told_at, now);
            let new = &changes[changes.partition_point(|(version, ..)| *version <= told_version)..];
            let new = new.iter().filter(|(_, peer, _)| peer != id);
            let new = new.map(|(.., frame)| frame);
            let refusal = presence.refusal.take();
            (refusal.iter().chain(&left).chain(new)).for_each(|frame| client.push(frame.clone()));
        }
    }
}

fn ancestors(world: &SceneWorld, entities: &HashSet<EntityUuid>) -> HashSet<EntityUuid> {
    let mut above = HashSet::default();
    for entity in entities {
        // Where one ancestor is known, so are the rest.
        world
            .ancestors(*entity)
            .all(|ancestor| above.insert(ancestor));
    }
    above
}

fn moved_entity(edit: &Edit) -> Option<EntityUuid> {
    let moves = match edit {
        Edit::RemoveEntity(_) => true,
        Edit::Move { old, new, .. } => old.parent != new.parent,
        Edit::SetField { component, .. } => *component == Transform::TYPE,
        Edit::InsertComponent { component, .. } | Edit::RemoveComponent { component, .. } => {
            component.type_id == Transform::TYPE
        }
        _ => false,
    };
    edit.entity().filter(|_| moves)
}
