//! The queue of copies, cuts and pastes. Encoding and the transfer of blobs are done in the
//! background, one job at a time.

use std::collections::VecDeque;

use foldhash::HashMap;
use jarvig_link::{Blobs, RequestId};
use jarvig_platform::Task;
use jarvig_protocol::layers::Layers;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{
    AssetKind, AssetUuid, Class, Command, Content, EntityUuid, Refusal, TypeInfo, TypeRegistry,
    excerpt,
};

use super::cut::{Cut, Taken};
use super::data::ClipboardData;
use crate::framework::{Context, Level, Then, as_prefab_edit, into_layer};
use crate::scene::assets_in;
use crate::text::{count, sentence};

pub(super) enum Job {
    Copy(Vec<EntityUuid>, Purpose),
    /// What follows the copy of a cut.
    Cut(Cut),
    /// One that waits behind a copy pastes that copy, or nothing if it fails.
    Paste(String),
}

/// What entities are read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Copy,
    Cut,
    /// A cut's second read, because the world changed during its first.
    CutAgain,
}

pub(super) enum Done {
    Copied(String, Option<Cut>),
    Pasted(Paste),
}

pub(super) struct Paste {
    what: String,
    commands: Vec<Command>,
    additions: Additions,
    warnings: Vec<String>,
}

/// What a paste gives the world beside entities.
pub(super) struct Additions {
    assets: Vec<(AssetUuid, AssetKind)>,
    types: Vec<TypeInfo>,
}

#[derive(Default)]
pub struct Clipboard {
    /// The first is under way if `is_busy`.
    pub(super) jobs: VecDeque<Job>,
    is_busy: bool,
    pub(super) worker: Option<Task<Result<Done, String>>>,
    /// A finished copy, until the system's clipboard has it. Nothing else is ever put there, so a
    /// copy that fails leaves it as it was.
    pub(super) copied: Option<String>,
    /// What unanswered pastes add, and the next must not. Oldest first.
    pub(super) pending: Vec<(RequestId, Additions)>,
    /// What the last cut took.
    pub(super) taken: Option<Taken>,
}

impl Clipboard {
    pub(super) fn end_job(&mut self) -> Option<Job> {
        (self.is_busy, self.worker) = (false, None);
        self.jobs.pop_front()
    }

    /// Forgets the pastes that waited for a copy or a cut that has come to nothing.
    pub(super) fn drop_waiting_pastes(&mut self) {
        while matches!(self.jobs.front(), Some(Job::Paste(_))) {
            self.jobs.pop_front();
        }
    }

    pub(super) fn copy(&mut self, cx: &mut Context, purpose: Purpose) {
        let roots = cx.world.hierarchy.roots(&cx.selection).into_iter();
        let roots = roots.filter(|row| row.class != Some(Class::World));
        let roots: Vec<_> = roots.map(|row| row.uuid).collect();
        if roots.is_empty() {
            cx.tell(cx.pane, Level::Warning, "World Settings cannot be copied");
        } else if !cx.is_online() {
            let text = "Copying reads from the server, which is out of reach";
            cx.tell(cx.pane, Level::Warning, text);
        } else {
            self.jobs.push_back(Job::Copy(roots, purpose));
        }
    }

    pub(super) fn paste(&mut self, cx: &mut Context, text: String) {
        let text = self.copied.clone().unwrap_or(text);
        match cx.obstacle() {
            Some(obstacle) => cx.tell(cx.pane, Level::Warning, obstacle),
            None if cx.world.is_loaded => self.jobs.push_back(Job::Paste(text)),
            None => {}
        }
    }

    /// Finishes the job that is under way if it is ready, and starts the next.
    pub(super) fn advance(&mut self, cx: &mut Context) {
        if let Some(result) = self.worker.as_mut().and_then(Task::poll) {
            let failed = |error| Err(format!("The clipboard's work has failed: {error}"));
            self.finish_job(cx, result.unwrap_or_else(failed));
        }
        let Some(job) = self.jobs.front_mut().filter(|_| !self.is_busy) else {
            return;
        };
        // Nothing is deleted before the system's clipboard has it.
        if matches!(job, Job::Cut(_)) && self.copied.is_some() {
            return;
        }
        self.is_busy = true;
        cx.request_frame();
        match job {
            Job::Cut(cut) => {
                if !cut.send(cx) {
                    self.end_cut(cx, false);
                }
            }
            Job::Copy(roots, _) => cx.ask(Query::Trees(roots.clone()), Self::take_content),
            Job::Paste(text) => {
                let text = std::mem::take(text);
                let known = assets_in(cx.snapshot()).map(|(uuid, kind, _)| (uuid, kind));
                let mut known: HashMap<_, _> = known.collect();
                let (mut types, blobs) = (cx.replica().types().clone(), cx.link.blobs().clone());
                for (_, added) in &self.pending {
                    known.extend(added.assets.iter().copied());
                    (added.types.iter()).for_each(|info| types.insert(info.clone()));
                }
                let taken = self.taken.as_ref();
                let target = Target {
                    keeps_uuids: taken.is_some_and(|taken| taken.returns_with(cx, &text)),
                    edited_instance: cx.world.edited_instance,
                    layer: cx.world.current_layer(),
                    layers: cx.world.layers.list().clone(),
                };
                if target.edited_instance.is_none() {
                    cx.world.show_layer(target.layer, true);
                }
                let work = move || prepare(&text, types, &known, &target, &blobs).map(Done::Pasted);
                self.worker = Some(Task::spawn("paste", work));
            }
        }
    }

    fn take_content(&mut self, cx: &mut Context, result: Result<QueryResult, Refusal>) {
        let cause = match result {
            Ok(QueryResult::Content(content)) => return self.encode(cx, *content),
            Ok(_) => "The server answered another question".into(),
            Err(refusal) => format!("Cannot copy: {}", refusal.message),
        };
        self.finish_job(cx, Err(cause));
    }

    fn encode(&mut self, cx: &Context, content: Content) {
        let Some(Job::Copy(roots, purpose)) = self.jobs.front() else {
            return;
        };
        let cut = (*purpose != Purpose::Copy).then(|| Cut::plan(cx, roots, &content));
        let clip = ClipboardData::new(content, |uuid| cx.scene().world_pose(uuid));
        let blobs = cx.link.blobs().clone();
        self.worker = Some(Task::spawn("copy", move || {
            // Into the cache, where an editor of another world finds them.
            for (hash, name) in clip.blobs() {
                (blobs.fetch(hash))
                    .map_err(|error| format!("Cannot copy {}: {error}", excerpt(name)))?;
            }
            Ok(Done::Copied(clip.to_text(), cut))
        }));
    }

    fn finish_job(&mut self, cx: &mut Context, result: Result<Done, String>) {
        cx.request_frame();
        match (result, self.end_job()) {
            (Ok(Done::Copied(_, Some(cut))), Some(Job::Copy(roots, Purpose::Cut)))
                if cut.read_at != cx.replica().revision() =>
            {
                // Fetching the assets may have taken long. Now they are in the cache.
                self.jobs.push_front(Job::Copy(roots, Purpose::CutAgain));
            }
            (Ok(Done::Copied(text, cut)), Some(Job::Copy(roots, _))) => {
                self.copied(cx, text, &roots, cut);
            }
            (Ok(Done::Pasted(paste)), _) => {
                let line = format!("Pasted {}", paste.what);
                let label = format!("Paste {}", paste.what);
                let then = Then::SelectCopies(line, cx.selection.version());
                if let Some(request) = cx.send(cx.pane, label, &paste.commands, then) {
                    self.pending.push((request, paste.additions));
                    cx.warn(cx.pane, &paste.warnings);
                }
            }
            (Err(cause), job) => {
                cx.requests.last_edit_was_unsent |=
                    !matches!(job, Some(Job::Copy(_, Purpose::Copy)));
                if !matches!(job, Some(Job::Paste(_))) {
                    self.drop_waiting_pastes();
                }
                cx.tell(cx.pane, Level::Warning, &sentence(&cause));
                cx.cancel_leaving();
            }
            (Ok(Done::Copied(..)), _) => {}
        }
    }

    fn copied(&mut self, cx: &mut Context, text: String, roots: &[EntityUuid], cut: Option<Cut>) {
        for job in &mut self.jobs {
            let Job::Paste(early) = job else { break };
            early.clone_from(&text);
        }
        let text = self.copied.insert(text);
        match cut {
            Some(mut cut) => {
                cut.taken.goes_as(text);
                self.jobs.push_front(Job::Cut(cut));
            }
            None => {
                let line = format!("Copied {}", cx.describe(roots));
                cx.log.write(Level::Info, &line);
            }
        }
    }
}

/// Where a paste goes.
struct Target {
    keeps_uuids: bool,
    edited_instance: Option<EntityUuid>,
    layer: AssetUuid,
    layers: Layers,
}

/// Reads the clipboard's text, and gives the server the blobs that it may lack. It blocks.
fn prepare(
    text: &str,
    types: TypeRegistry,
    known: &HashMap<AssetUuid, AssetKind>,
    target: &Target,
    blobs: &Blobs,
) -> Result<Paste, String> {
    let mut clip = ClipboardData::from_text(text)?;
    clip.fit_layers(&target.layers);
    let fitting = clip.fit(types, known);
    let what = match clip.roots().collect::<Vec<_>>()[..] {
        [name] if !name.is_empty() => excerpt(name),
        ref roots => count(roots.len(), "entity", "entities"),
    };
    let failed = |cause| format!("Cannot paste: {cause}");
    for (hash, name) in clip.blobs() {
        let bytes = blobs.fetch(hash).map_err(|cause| {
            let name = excerpt(name);
            format!("Cannot paste {name}, which is not in this computer's cache ({cause}): copy it again")
        })?;
        (blobs.upload(vec![(hash, bytes.to_vec())], |_| {})).map_err(failed)?;
    }
    let types = fitting.commands.iter().filter_map(|command| match command {
        Command::DefineType { new, .. } => Some((**new).clone()),
        _ => None,
    });
    let additions = Additions {
        assets: clip.assets().collect(),
        types: types.collect(),
    };
    let mut commands = clip.into_commands(fitting.commands, target.keeps_uuids);
    // Once they are uploaded, it is too late for that.
    match target.edited_instance {
        Some(root) => commands = as_prefab_edit(root, &commands),
        None => commands.extend(into_layer(target.layer, &commands)),
    }
    let uploaded = blobs.upload_if_large(&commands).map_err(failed)?;
    Ok(Paste {
        what,
        commands: uploaded.map_or(commands, |command| vec![command]),
        additions,
        warnings: fitting.warnings,
    })
}
