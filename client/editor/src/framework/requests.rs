//! Asking the server for changes and reads, and reporting what became of them.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use jarvig_link::{LinkState, QueryId, RequestId};
use jarvig_protocol::wire::{Query, QueryResult, Role};
use jarvig_protocol::{Answer, Command, EntityUuid, ErrorKind, Outcome, Refusal, excerpt};

use super::context::{Context, Offer, PlayState};
use super::feature::{Feature, set_if_changed};
use super::layer_scope::{adds_loose_entities, into_layer};
use super::layout::Pane;
use super::log::Level;
use super::prefab_scope::as_prefab_edit;
use super::status::Status;
use super::world::PickMode;
use crate::text::sentence;

/// A notice with a button stays longer than others.
const OFFER_TIME: Duration = Duration::from_secs(30);

/// A request that awaits its answer.
pub struct Request {
    pub id: RequestId,
    /// Such as "Delete Lamp".
    pub label: String,
    /// Whether it has sat out a lost connection.
    pub has_waited: bool,
    /// Whether the user gave it up while it was held.
    pub is_discarded: bool,
    /// Whether an earlier editor left it unanswered.
    pub is_recovered: bool,
    /// The entities that it makes, but for those whose uuids the server chooses.
    makes: Vec<EntityUuid>,
    pane: Pane,
    then: Then,
    explain: Option<Explain>,
}

impl Request {
    fn new(id: RequestId, label: String, pane: Pane, then: Then) -> Self {
        Self {
            id,
            label,
            has_waited: false,
            is_discarded: false,
            is_recovered: false,
            makes: Vec::new(),
            pane,
            then,
            explain: None,
        }
    }
}

/// Gives a refusal in better words than the server's, with a way on.
type Explain = Box<dyn Fn(&Context, &Refusal) -> Option<(String, Offer)>>;
type OnResult = Box<dyn FnOnce(&mut Context, Result<QueryResult, Refusal>)>;

/// What follows when a request is carried out.
pub enum Then {
    Nothing,
    Log(String),
    Hint(String),
    /// Logs the first. If fewer entities than this were created, shows it with the second.
    HintIfFewer(String, String, usize),
    /// Logs the first if the world changed. If not, and no warning says why, shows the second.
    LogChange(String, Option<String>),
    /// Logs, and selects the copies if the selection is still at this version.
    SelectCopies(String, u64),
}

#[derive(Default)]
pub struct Requests {
    /// Whether the last edit never reached the server, whose undo would take back the one before.
    pub last_edit_was_unsent: bool,
    /// Whether the queue on disk is out of order.
    pub queue_has_failed: bool,
    pub predictions: Predictions,
    waiting: HashMap<RequestId, Request>,
    queries: HashMap<QueryId, OnResult>,
    /// What the latest request makes, to select if the selection is still at this version.
    selects: Option<(RequestId, u64, Vec<EntityUuid>)>,
    /// Every request so far, with its label.
    #[cfg(test)]
    pub sent: (Vec<String>, Vec<Vec<Command>>),
}

/// This editor's edits that the server has yet to confirm.
#[derive(Default)]
pub struct Predictions {
    /// Oldest first.
    sent: Vec<(RequestId, Vec<Command>)>,
    /// What the gesture that is under way would send.
    pub dragged: Vec<Command>,
    /// Rises whenever they change.
    pub version: u64,
}

impl Predictions {
    /// Has a request's values shown until it is answered.
    pub fn add(&mut self, request: RequestId, commands: Vec<Command>) {
        self.sent.push((request, commands));
        self.version += 1;
    }

    /// Oldest first.
    pub fn sent(&self) -> impl Iterator<Item = &Command> {
        self.sent.iter().flat_map(|(_, commands)| commands)
    }

    pub(super) fn set_dragged(&mut self, commands: Vec<Command>) {
        self.version += u64::from(set_if_changed(&mut self.dragged, commands));
    }
}

/// Whether the server puts a request that has this command on the undo stack.
fn is_undoable(command: &Command) -> bool {
    use Command::{Checkpoint, DeleteCheckpoint, Lock, RecaptureProbe, Redo, Undo};
    !matches!(
        command,
        Undo | Redo
            | Checkpoint { .. }
            | DeleteCheckpoint { .. }
            | RecaptureProbe { .. }
            | Lock { .. }
    )
}

/// The uuids that commands give to new entities.
fn new_entities(commands: &[Command]) -> Vec<EntityUuid> {
    let mut made = Vec::new();
    for command in commands {
        match command {
            Command::CreateEntity { uuid, .. } | Command::PlacePrefab { uuid, .. } => {
                made.extend(*uuid)
            }
            Command::DuplicateTreeAs { pairs } => made.extend(pairs.iter().map(|(_, copy)| *copy)),
            _ => {}
        }
    }
    made
}

impl Context {
    pub fn status(&self) -> Status {
        Status::of(&self.link, !self.requests.queue_has_failed)
    }

    pub fn is_online(&self) -> bool {
        *self.link.state() == LinkState::Online
    }

    pub fn is_viewer(&self) -> bool {
        (self.replica().user()).is_some_and(|user| user.role == Role::Viewer)
    }

    /// Why no edit can be made now, if none can.
    pub fn obstacle(&self) -> Option<&'static str> {
        let status = self.status();
        if self.is_viewer() {
            Some("You are a viewer, so you cannot change the world")
        } else if self.play != PlayState::Off {
            Some("The runtime copy is read-only: stop playing to edit")
        } else if status.has_ended() {
            Some("The server no longer takes edits from this editor")
        } else if status.is_held {
            Some("Send or discard the held edits first")
        } else {
            None
        }
    }

    pub fn can_edit(&self) -> bool {
        self.world.is_loaded && self.obstacle().is_none()
    }

    /// Says why an edit was not made, and keeps the next undo from taking back the one before it.
    pub fn reject_edit(&mut self, pane: Pane, cause: &str) {
        self.requests.last_edit_was_unsent = true;
        self.tell(pane, Level::Warning, cause);
    }

    /// Queues commands as one step. A refusal, now or later, shows in `pane`.
    pub fn send(
        &mut self,
        pane: Pane,
        mut label: String,
        commands: &[Command],
        then: Then,
    ) -> Option<RequestId> {
        self.notice = None;
        let edited = (self.world.edited_instance).filter(|_| commands.iter().any(is_undoable));
        // Colleagues must be able to tell this from an edit of one instance.
        if let Some(prefab) = edited.and_then(|root| self.scene().prefab_label(root)) {
            label += &format!(" (editing {})", excerpt(&prefab));
        }
        let scoped = match edited {
            Some(root) => Some(as_prefab_edit(root, commands)),
            None => adds_loose_entities(commands).then(|| {
                let layer = self.world.current_layer();
                self.world.show_layer(layer, true);
                [commands, &into_layer(layer, commands)].concat()
            }),
        };
        let commands = scoped.as_deref().unwrap_or(commands);
        let queued = match self.obstacle() {
            Some(obstacle) => Err(ErrorKind::Forbidden.because(obstacle)),
            None => self.link.request(&label, commands),
        };
        if commands.iter().any(is_undoable) {
            self.requests.last_edit_was_unsent = queued.is_err();
        }
        let id =
            (queued.map_err(|refusal| self.report_refusal(Some(pane), &label, &refusal))).ok()?;
        #[cfg(test)]
        self.requests
            .sent
            .extend([(label.clone(), commands.to_vec())]);
        self.each_feature(|feature, _| feature.sent(id, commands));
        let mut request = Request::new(id, label, pane, then);
        request.has_waited = !self.is_online();
        request.makes = new_entities(commands);
        self.world.add_to_isolation(&request.makes);
        self.requests.waiting.insert(id, request);
        Some(id)
    }

    /// What this user's sketch and unanswered requests make.
    pub fn unsaved_entities(&self) -> HashSet<EntityUuid> {
        let sent = (self.requests.waiting.values()).flat_map(|request| &request.makes);
        let sketched = new_entities(&self.views.sketch.commands);
        sent.copied().chain(sketched).collect()
    }

    /// Sends commands whose values show until they are answered.
    pub fn send_predicted(
        &mut self,
        pane: Pane,
        label: String,
        commands: Vec<Command>,
    ) -> Option<RequestId> {
        let request = self.send(pane, label, &commands, Then::Nothing)?;
        self.requests.predictions.add(request, commands);
        Some(request)
    }

    /// If the request is refused, `explain` may put that in other words and offer a way on.
    pub fn explain_refusal(
        &mut self,
        request: RequestId,
        explain: impl Fn(&Self, &Refusal) -> Option<(String, Offer)> + 'static,
    ) {
        if let Some(request) = self.requests.waiting.get_mut(&request) {
            request.explain = Some(Box::new(explain));
        }
    }

    /// Selects what a request makes as soon as that has rows, unless the user has moved on by then.
    pub fn select_when_saved(&mut self, request: RequestId, entities: Vec<EntityUuid>) {
        self.requests.selects = Some((request, self.selection.version(), entities));
    }

    /// Call it when provisional rows have come.
    pub fn select_what_has_come(&mut self) {
        let (world, is_wanted) = (&self.world, self.awaits_selection() && !self.has_draft());
        let shows =
            |uuid: &EntityUuid| world.hierarchy.contains(*uuid) && !world.hidden.contains(*uuid);
        let has_come = |made: &mut (_, _, Vec<EntityUuid>)| is_wanted && made.2.iter().all(shows);
        if let Some((.., entities)) = self.requests.selects.take_if(has_come) {
            self.pick(entities, PickMode::Replace);
        }
    }

    /// Whether the selection is about to give way to something new.
    pub fn awaits_selection(&self) -> bool {
        let selects = self.requests.selects.as_ref();
        selects.is_some_and(|(_, version, _)| *version == self.selection.version())
    }

    /// Queues a query, and hands a feature its result. Queries are answered in order, also across a
    /// reconnect.
    pub fn ask<T: Feature>(
        &mut self,
        query: Query,
        take: fn(&mut T, &mut Self, Result<QueryResult, Refusal>),
    ) {
        self.ask_then(query, move |cx, result| {
            cx.with(|state, cx| take(state, cx, result))
        });
    }

    /// Likewise, for a result that belongs to no feature's state.
    pub fn ask_then(
        &mut self,
        query: Query,
        on_result: impl FnOnce(&mut Self, Result<QueryResult, Refusal>) + 'static,
    ) {
        let id = self.link.ask(query);
        self.requests.queries.insert(id, Box::new(on_result));
    }

    pub fn discard_held(&mut self) {
        for (id, _) in self.link.held().into_iter().flat_map(|hold| &hold.requests) {
            if let Some(request) = self.requests.waiting.get_mut(id) {
                request.is_discarded = true;
            }
            self.requests.last_edit_was_unsent = true;
        }
        self.link.discard_held();
    }

    pub(super) fn take_result(&mut self, query: QueryId, result: Result<QueryResult, Refusal>) {
        if let Some(on_result) = self.requests.queries.remove(&query) {
            on_result(self, result);
        }
    }

    pub(super) fn note_outage(&mut self) {
        (self.requests.waiting.values_mut()).for_each(|request| request.has_waited = true);
    }

    pub(super) fn adopt_recovered(&mut self, requests: &[(RequestId, String)]) {
        for (id, label) in requests {
            let then = Then::Log(format!("Saved after all: {label}"));
            let mut request = Request::new(*id, label.clone(), Pane::VIEWPORT, then);
            (request.has_waited, request.is_recovered) = (true, true);
            self.requests.waiting.insert(*id, request);
        }
    }

    pub(super) fn take_answer(&mut self, id: RequestId, mut answer: Answer) {
        let Some(request) = self.requests.waiting.remove(&id) else {
            return;
        };
        let predictions = &mut self.requests.predictions;
        predictions.sent.retain(|(other, _)| *other != id);
        predictions.version += 1;
        if let Ok(outcome) = &answer {
            self.world.add_to_isolation(&outcome.created);
        }
        let is_wanted = answer.is_ok() && self.awaits_selection() && !self.has_draft();
        let made = self.requests.selects.take_if(|(other, ..)| *other == id);
        if let Some((.., entities)) = made.filter(|_| is_wanted) {
            self.pick(entities, PickMode::Replace);
        }
        let mut explained = None;
        if let (Err(refusal), Some(explain)) = (&mut answer, &request.explain)
            && let Some((text, offer)) = explain(self, refusal)
        {
            *refusal = refusal.kind.because(&text);
            explained = Some((text, offer));
        }
        self.each_feature(|feature, cx| feature.answered(cx, &request, &answer));

        let Request { label, pane, .. } = &request;
        match answer {
            Ok(outcome) => self.report_outcome(request, outcome),
            Err(_) if request.is_discarded => {
                self.log.write(Level::Info, &format!("Discarded: {label}"));
            }
            Err(refusal) => {
                // After a wait the user has moved on, and a notice would pass unseen.
                self.report_refusal((!request.has_waited).then_some(*pane), label, &refusal);
                if let Some((text, offer)) = explained {
                    self.offer(*pane, &text, offer);
                }
            }
        }
    }

    /// Says why something was not done, with a button for a way on.
    pub fn offer(&mut self, pane: Pane, text: &str, offer: Offer) {
        self.show_notice(pane, Level::Warning, text);
        if let Some(notice) = &mut self.notice {
            (notice.offer, notice.until) = (Some(offer), self.now + OFFER_TIME);
        }
    }

    /// The log has the whole story. Where the user acted, the cause is enough.
    fn report_refusal(&mut self, pane: Option<Pane>, label: &str, refusal: &Refusal) {
        let line = format!("{} ({label}: {})", refusal.message, refusal.kind);
        self.log.write(Level::Error, &line);
        if let Some(pane) = pane {
            self.show_notice(pane, Level::Error, &refusal.message);
        }
        self.cancel_leaving();
    }

    fn report_outcome(&mut self, request: Request, outcome: Outcome) {
        match request.then {
            Then::Nothing => {}
            Then::Log(line) => self.log.write(Level::Info, &line),
            Then::Hint(line) => self.tell(request.pane, Level::Info, &line),
            Then::HintIfFewer(line, hint, count) if outcome.created.len() < count => {
                self.tell(request.pane, Level::Info, &(line + &hint))
            }
            Then::HintIfFewer(line, ..) => self.log.write(Level::Info, &line),
            Then::LogChange(line, _) if outcome.changed => self.log.write(Level::Info, &line),
            Then::LogChange(_, idle) => {
                if let Some(line) = idle.filter(|_| outcome.warnings.is_empty()) {
                    self.tell(request.pane, Level::Info, &line);
                }
            }
            Then::SelectCopies(line, version) => {
                self.log.write(Level::Info, &line);
                if version == self.selection.version() && !self.has_draft() {
                    self.select_roots(&outcome.created);
                }
            }
        }
        self.warn(request.pane, &outcome.warnings);
    }

    /// Logs each warning, and shows the first in a panel.
    pub fn warn(&mut self, pane: Pane, warnings: &[String]) {
        for warning in warnings {
            self.log.write(Level::Warning, &sentence(warning));
        }
        if let [first, rest @ ..] = warnings {
            let more = match rest.len() {
                0 => String::new(),
                more => format!(". The output log has {more} more."),
            };
            self.show_notice(pane, Level::Warning, &(sentence(first) + &more));
        }
    }

    /// Selects those of the entities whose parents are not among them.
    fn select_roots(&mut self, entities: &[EntityUuid]) {
        let all: HashSet<_> = entities.iter().collect();
        let rows = self.world.hierarchy.infos(entities);
        let roots = rows.filter(|row| !row.parent.is_some_and(|parent| all.contains(&parent)));
        self.select_and_reveal(roots.map(|row| row.uuid).collect::<Vec<_>>());
    }
}
