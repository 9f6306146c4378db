//! The answers to queries.

use std::sync::Arc;

use foldhash::HashSet;
use jarvig_protocol::history::HistoryFilter;
use jarvig_protocol::wire::{self, Query, QueryResult, ServerMessage, Status, User};
use jarvig_protocol::{EntityUuid, ErrorKind, Refusal, limits};
use jarvig_world::{Part, WorldView};

use super::access::require_admin;
use super::{Authority, ClientId, Store};
use crate::journal::ADMIN;

type Found = Result<QueryResult, Refusal>;

enum Reading {
    Done(QueryResult),
    /// It needs the disk, so the connection does it.
    Later(Box<dyn FnOnce() -> Found + Send>),
    /// It may be large, so the connection encodes it.
    Content(Box<WorldView>, Part),
}

/// Refuses a query that asks for too much, so that one which waits for its turn takes little memory.
pub(super) fn bounded(mut query: Query) -> Result<Query, Refusal> {
    let most = limits::INSPECTED_ENTITIES;
    let (count, limit, unit) = match &mut query {
        Query::Existing(uuids) | Query::Children(uuids) => (uuids.len(), most, "entities"),
        Query::Trees(uuids) => (uuids.len(), most, "trees"),
        Query::AssetTrees(uuids) => (uuids.len(), most, "assets"),
        Query::Showing(meshes, _) => (meshes.len(), most, "meshes"),
        Query::Find(search) => (search.len(), limits::SEARCH_BYTES, "bytes of search"),
        Query::History(HistoryFilter { author, limit, .. }) => {
            author.iter_mut().for_each(clip);
            (*limit, limits::HISTORY_PAGE, "steps")
        }
        Query::Diff(name) => {
            clip(name);
            return Ok(query);
        }
        _ => return Ok(query),
    };
    match count > limit {
        true => Err(over(limit, unit)),
        false => Ok(query),
    }
}

/// A name that is too long stays so.
fn clip(name: &mut String) {
    *name = name[..name.ceil_char_boundary(limits::NAME_BYTES + 1)].into();
}

pub(super) fn unknown() -> Refusal {
    ErrorKind::Unsupported.because("this server does not know that query: upgrade it")
}

impl Authority {
    pub(super) fn answer_reads(&mut self, id: ClientId, store: &dyn Store) {
        while let Some(client) = self.clients.get_mut(&id)
            && let Some((number, query)) = client.next_read()
        {
            let user = client.user.clone();
            let reading = query.and_then(|query| self.read(id, &user, query, store));
            let Some(client) = self.clients.get_mut(&id) else {
                return;
            };
            let frame = move |found| ServerMessage::encode_query_result(number, &found);
            match reading {
                Ok(Reading::Done(result)) => client.push_after_update(frame(Ok(result)).into()),
                Ok(Reading::Later(read)) => client.push_later(Box::new(move || frame(read()))),
                Ok(Reading::Content(view, part)) => client.push_later(Box::new(move || {
                    let mut frames = view.encode_content(part);
                    frames.extend(frame(Ok(QueryResult::Content(Box::default()))));
                    frames
                })),
                Err(refusal) => client.push(frame(Err(refusal)).into()),
            }
            // So that many large answers cannot pile up.
            client.flush(&self.session);
        }
    }

    fn read(
        &mut self,
        id: ClientId,
        user: &User,
        query: Query,
        store: &dyn Store,
    ) -> Result<Reading, Refusal> {
        let (world, counters) = (self.session.world(), self.session.counters());
        let content = |part| Ok(Reading::Content(Box::new(self.session.view()), part));
        Ok(Reading::Done(match query {
            Query::World => return content(Part::World),
            Query::Assets => return content(Part::Assets),
            Query::Trees(uuids) => {
                let trees = world.trees(&uuids)?;
                let handles = trees.iter().map(|(handle, _)| *handle).collect();
                return content(Part::Entities(handles, world.detached(&trees)?));
            }
            Query::Status => QueryResult::Status(Status {
                revision: counters.revision,
                hierarchy_revision: counters.hierarchy_revision,
                entity_count: world.entity_count() as u64,
                hash: world.authored_hash(),
                users: Vec::from_iter(self.clients.values().map(|client| client.user.clone())),
            }),
            Query::Existing(uuids) => self.reports(uuids)?,
            Query::Lineage(uuid) => {
                world.name(uuid).ok_or_else(|| absent(uuid))?;
                self.reports(std::iter::once(uuid).chain(world.ancestors(uuid)))?
            }
            Query::Settings => self.reports(world.settings())?,
            Query::Children(mut parents) => {
                parents.sort_unstable();
                parents.dedup();
                let children = parents.into_iter().flat_map(|uuid| world.children(uuid));
                QueryResult::Uuids(children.collect())
            }
            Query::Showing(mut meshes, most) => {
                let mut seen = HashSet::default();
                meshes.retain(|mesh| seen.insert(*mesh));
                let entities = meshes.into_iter().flat_map(|mesh| world.showing(mesh));
                QueryResult::Uuids(entities.take(most as usize).collect())
            }
            Query::Play(control) => self.control(id, control).map(|()| QueryResult::Played)?,
            Query::Checkpoints => {
                let mut checkpoints: Vec<_> = self.records.checkpoints.values().cloned().collect();
                checkpoints.sort_by_key(|checkpoint| {
                    std::cmp::Reverse((checkpoint.revision, checkpoint.time))
                });
                QueryResult::Checkpoints(checkpoints)
            }
            Query::Invites => {
                require_admin(user.role, "list invites")?;
                QueryResult::Invites(self.list_invites())
            }
            Query::Audit => {
                require_admin(user.role, "read the audit log")?;
                let own = self.records.audit.clone();
                let outer = store.server_events(user.name == ADMIN);
                return later(move || {
                    let mut events = outer()?;
                    events.extend(own.into_iter().map(Arc::unwrap_or_clone));
                    events.sort_by_key(|event| event.time);
                    events.reverse();
                    events.truncate(limits::AUDIT_EVENTS);
                    Ok(QueryResult::Audit(events))
                });
            }
            Query::History(filter) => {
                let (archive, newest) = (store.archive(), counters.revision);
                return later(move || archive.list(&filter, newest).map(QueryResult::History));
            }
            Query::Find(search) => {
                let view = self.session.view();
                return later(move || view.find(&search).map(QueryResult::Uuids));
            }
            Query::AssetTrees(uuids) => return content(Part::AssetTrees(uuids)),
            Query::Instance(entity) => QueryResult::Instance(world.instance_report(entity)?),
            Query::Instances(prefab, most) => {
                QueryResult::Uuids(world.instances(prefab).take(most as usize).collect())
            }
            Query::Problems => {
                let view = self.session.view();
                return later(move || Ok(QueryResult::Problems(view.problems())));
            }
            Query::Diff(name) => {
                let (archive, revision) = (store.archive(), self.checkpoint_revision(&name)?);
                let view = self.session.view();
                return later(move || {
                    let past = archive.past(revision, counters.revision)?;
                    Ok(QueryResult::Diff(view.difference(&past)))
                });
            }
        }))
    }

    /// Of those of the entities that exist. It stops as soon as they would not fit one answer.
    fn reports(&self, uuids: impl IntoIterator<Item = EntityUuid>) -> Found {
        let (world, mut reports, mut bytes) = (self.session.world(), Vec::new(), 0);
        for mut report in uuids.into_iter().filter_map(|uuid| world.report(uuid)) {
            let holder = self.records.locks.holder(report.details.uuid);
            report.locked_by = holder.map(|name| name.to_string());
            bytes += wire::encoded_len(&report);
            if bytes > limits::REQUEST_BYTES {
                return Err(over(limits::REQUEST_BYTES, "bytes"));
            }
            reports.push(report);
        }
        Ok(QueryResult::Reports(reports))
    }
}

fn later(read: impl FnOnce() -> Found + Send + 'static) -> Result<Reading, Refusal> {
    Ok(Reading::Later(Box::new(read)))
}

fn absent(uuid: EntityUuid) -> Refusal {
    ErrorKind::NotFound.because(format!("there is no entity {uuid}"))
}

fn over(limit: usize, unit: &str) -> Refusal {
    ErrorKind::LimitExceeded.because(format!("one read is limited to {limit} {unit}"))
}
