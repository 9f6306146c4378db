//! The answers to queries.

use std::sync::Arc;

use foldhash::HashSet;
use jarvig_protocol::history::HistoryFilter;
use jarvig_protocol::wire::{self, Query, QueryResult, ServerMessage, Status, User};
use jarvig_protocol::{EntityUuid, ErrorKind, Refusal, limits};
use jarvig_world::{Part, WorldView};

use super::access::require_admin;
use super::client::Read;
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

impl Authority {
    pub(super) fn answer_reads(&mut self, id: ClientId, store: &dyn Store) {
        while let Some(client) = self.clients.get_mut(&id)
            && let Some(Read { number, query }) = client.next_read()
        {
            let user = client.user.clone();
            let unknown = || {
                ErrorKind::Unsupported.because("this server does not know that query: upgrade it")
            };
            let reading =
                (query.ok_or_else(unknown)).and_then(|query| self.read(id, &user, query, store));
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
            Query::Trees(uuids) if uuids.len() > limits::INSPECTED_ENTITIES => {
                return Err(over(limits::INSPECTED_ENTITIES, "trees"));
            }
            Query::Trees(uuids) => {
                let handles = world.trees(&uuids)?.into_iter().map(|(handle, _)| handle);
                return content(Part::Entities(handles.collect()));
            }
            Query::Status => QueryResult::Status(Status {
                revision: counters.revision,
                hierarchy_revision: counters.hierarchy_revision,
                entity_count: world.entity_count() as u64,
                hash: world.authored_hash(),
                users: self
                    .clients
                    .values()
                    .map(|client| client.user.clone())
                    .collect(),
            }),
            Query::Existing(uuids) | Query::Children(uuids)
                if uuids.len() > limits::INSPECTED_ENTITIES =>
            {
                return Err(over(limits::INSPECTED_ENTITIES, "entities"));
            }
            Query::Existing(uuids) => self.reports(uuids)?,
            Query::Lineage(uuid) => {
                world.name(uuid).ok_or_else(|| absent(uuid))?;
                self.reports(std::iter::once(uuid).chain(world.ancestors(uuid)))?
            }
            Query::Settings => self.reports(world.settings())?,
            Query::Children(mut parents) => {
                parents.sort_unstable();
                parents.dedup();
                QueryResult::Uuids(
                    parents
                        .into_iter()
                        .flat_map(|uuid| world.children(uuid))
                        .collect(),
                )
            }
            Query::Showing(meshes, _) if meshes.len() > limits::INSPECTED_ENTITIES => {
                return Err(over(limits::INSPECTED_ENTITIES, "meshes"));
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
                checkpoints.sort_by_key(|it| std::cmp::Reverse((it.revision, it.time)));
                QueryResult::Checkpoints(checkpoints)
            }
            Query::Invites => {
                require_admin(user.role, "list invites")?;
                QueryResult::Invites(self.list_invites())
            }
            Query::Audit => {
                require_admin(user.role, "read the audit log")?;
                let (own, outer) = (
                    self.records.audit.clone(),
                    store.server_events(user.name == ADMIN),
                );
                return Ok(Reading::Later(Box::new(move || {
                    let mut events = outer()?;
                    events.extend(own.into_iter().map(Arc::unwrap_or_clone));
                    events.sort_by_key(|it| it.time);
                    Ok(QueryResult::Audit(
                        events
                            .into_iter()
                            .rev()
                            .take(limits::AUDIT_EVENTS)
                            .collect(),
                    ))
                })));
            }
            Query::History(HistoryFilter { limit, .. }) if limit > limits::HISTORY_PAGE => {
                return Err(over(limits::HISTORY_PAGE, "steps"));
            }
            Query::History(filter) => {
                let archive = store.archive();
                let list = move || {
                    archive
                        .list(&filter, counters.revision)
                        .map(QueryResult::History)
                };
                return Ok(Reading::Later(Box::new(list)));
            }
            Query::Diff(name) => {
                let (archive, revision) = (store.archive(), self.checkpoint_revision(&name)?);
                let view = self.session.view();
                return Ok(Reading::Later(Box::new(move || {
                    Ok(QueryResult::Diff(
                        view.difference(&archive.past(revision, counters.revision)?),
                    ))
                })));
            }
        }))
    }

    /// Of those of the entities that exist. It stops as soon as they would not fit one answer.
    fn reports(&self, uuids: impl IntoIterator<Item = EntityUuid>) -> Found {
        let (world, mut reports, mut bytes) = (self.session.world(), Vec::new(), 0);
        for mut report in uuids.into_iter().filter_map(|uuid| world.report(uuid)) {
            let holder = self.records.locks.holder(report.details.uuid);
            report.locked_by = holder.map(|name| name.to_string());
            bytes += wire::encode(&report).len();
            if bytes > limits::REQUEST_BYTES {
                return Err(over(limits::REQUEST_BYTES, "bytes"));
            }
            reports.push(report);
        }
        Ok(QueryResult::Reports(reports))
    }
}

fn absent(uuid: EntityUuid) -> Refusal {
    ErrorKind::NotFound.because(format!("there is no entity {uuid}"))
}

fn over(limit: usize, unit: &str) -> Refusal {
    ErrorKind::LimitExceeded.because(format!("one read is limited to {limit} {unit}"))
}
