//! Copy, cut and paste. Encoding and the transfer of blobs are done on a thread, one job at a time.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use jarvig_link::Blobs;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{AssetUuid, BlobHash, Class, Command, EntityUuid, Refusal, blob};

use super::queries::Asker;
use super::requests::{Then, quoted};
use super::{Editor, Wish};
use crate::editor::link::Ticket;
use crate::editor::model::clipping::{Clipping, UNFINISHED};
use crate::editor::model::log::Level;
use crate::editor::model::status::{Connection, count, sentence};

/// How often a job is looked in on.
const POLL: Duration = Duration::from_millis(30);
/// Larger requests go beside the edit stream, which they would hold up.
const INLINE_BYTES: usize = 4 << 20;

enum Job {
    Copy { roots: Vec<EntityUuid>, cuts: bool },
    Paste(String),
}

enum Done {
    Copied(String),
    Pasted(Paste),
}

struct Paste {
    what: String,
    commands: Vec<Command>,
    assets: Vec<AssetUuid>,
}

#[derive(Default)]
pub struct Clipboard {
    /// The first is under way if `is_busy`.
    jobs: VecDeque<Job>,
    is_busy: bool,
    worker: Option<Receiver<Result<Done, String>>>,
    /// The assets that unanswered pastes create, and which the next must not.
    promised: HashMap<Ticket, Vec<AssetUuid>>,
}

impl Clipboard {
    /// What it is doing, for the status bar.
    pub fn activity(&self) -> Option<&'static str> {
        self.jobs.front().map(|job| match job {
            Job::Copy { .. } => "Copying…",
            Job::Paste(_) => "Pasting…",
        })
    }

    pub(super) fn wakes_in(&self) -> Option<Duration> {
        self.worker.as_ref().map(|_| POLL)
    }

    pub(super) fn answered(&mut self, ticket: Ticket) {
        self.promised.remove(&ticket);
    }

    fn start(&mut self, work: impl FnOnce() -> Result<Done, String> + Send + 'static) {
        let (done, result) = mpsc::channel();
        // A thread that cannot start drops its sender, which reads as a failure.
        (std::thread::Builder::new().spawn(move || done.send(work()).ok())).ok();
        self.worker = Some(result);
    }
}

impl Editor {
    pub(super) fn copy(&mut self, cuts: bool) {
        let roots = self.outliner.roots(&self.selection).into_iter();
        let roots = roots.filter(|row| row.class != Some(Class::World));
        let roots: Vec<_> = roots.map(|row| row.uuid).collect();
        if roots.is_empty() {
            self.tell(
                self.place,
                Level::Warning,
                "World Settings cannot be copied",
            );
        } else if self.link.status().connection != Connection::Online {
            let text = "Copying reads from the server, which is out of reach";
            self.tell(self.place, Level::Warning, text);
        } else {
            self.wishes.push(Wish::Copy(UNFINISHED.into()));
            self.clipboard.jobs.push_back(Job::Copy { roots, cuts });
        }
    }

    pub(super) fn paste(&mut self, text: String) {
        self.commit();
        match self.obstacle() {
            Some(obstacle) => self.tell(self.place, Level::Warning, obstacle),
            None if self.has_world => self.clipboard.jobs.push_back(Job::Paste(text)),
            None => {}
        }
    }

    /// Finishes the job that is under way if it is ready, and starts the next.
    pub(super) fn settle_clipboard(&mut self) {
        match self.clipboard.worker.as_ref().map(Receiver::try_recv) {
            Some(Ok(result)) => self.finish_job(result),
            Some(Err(TryRecvError::Disconnected)) => {
                self.finish_job(Err("The clipboard's thread has failed".into()));
            }
            _ => {}
        }
        let clipboard = &mut self.clipboard;
        let Some(job) = clipboard.jobs.front_mut().filter(|_| !clipboard.is_busy) else {
            return;
        };
        (clipboard.is_busy, self.changed) = (true, true);
        match job {
            Job::Copy { roots, .. } => {
                let query = Query::Trees(roots.clone());
                self.ask(Asker::Clipboard, query);
            }
            Job::Paste(text) => {
                let (text, snapshot) = (std::mem::take(text), self.link.snapshot());
                let known = (snapshot.meshes().map(|it| it.asset))
                    .chain(snapshot.materials().map(|it| it.asset))
                    .chain(snapshot.textures().map(|it| it.asset))
                    .chain(clipboard.promised.values().flatten().copied());
                let (known, blobs) = (known.collect(), self.link.blobs().cloned());
                clipboard.start(move || prepare(&text, &known, blobs).map(Done::Pasted));
            }
        }
    }

    pub(super) fn clipboard_found(&mut self, result: Result<QueryResult, Refusal>) {
        let content = match result {
            Ok(QueryResult::Content(content)) => *content,
            Ok(_) => return self.finish_job(Err("The server answered another question".into())),
            Err(refusal) => {
                return self.finish_job(Err(format!("Cannot copy: {}", refusal.message)));
            }
        };
        let snapshot = self.link.snapshot();
        let frame_of = |uuid| {
            snapshot
                .world_pose(self.outliner.info(uuid)?.frame)
                .copied()
        };
        let (clipping, blobs) = (Clipping::new(content, frame_of), self.link.blobs().cloned());
        self.clipboard.start(move || {
            // Into the cache, where an editor of another world finds them.
            for (blobs, (hash, name)) in blobs.iter().cycle().zip(clipping.blobs()) {
                (blobs.fetch(hash)).map_err(|it| format!("Cannot copy {}: {it}", quoted(name)))?;
            }
            Ok(Done::Copied(clipping.to_text()))
        });
    }

    fn finish_job(&mut self, result: Result<Done, String>) {
        (self.clipboard.is_busy, self.clipboard.worker) = (false, None);
        self.changed = true;
        match (result, self.clipboard.jobs.pop_front()) {
            (Ok(Done::Copied(text)), Some(Job::Copy { roots, cuts })) => {
                self.copied(text, roots, cuts)
            }
            (Ok(Done::Pasted(paste)), _) => {
                let (line, label) = (
                    format!("Pasted {}", paste.what),
                    format!("Paste {}", paste.what),
                );
                let then = Then::SelectCopies(line, self.selection.version());
                if let Some(ticket) = self.send(self.place, label, &paste.commands, then) {
                    self.clipboard.promised.insert(ticket, paste.assets);
                }
            }
            (Err(cause), job) => {
                self.last_edit_was_unsent |= !matches!(job, Some(Job::Copy { cuts: false, .. }));
                self.tell(self.place, Level::Warning, &sentence(&cause));
            }
            (Ok(Done::Copied(_)), _) => {}
        }
    }

    fn copied(&mut self, text: String, roots: Vec<EntityUuid>, cuts: bool) {
        // Pastes that came too early get this copy, unless they came after another.
        let mut later = self.clipboard.jobs.iter_mut();
        let is_outdated = later.any(|job| match job {
            Job::Paste(early) => {
                if early == UNFINISHED {
                    early.clone_from(&text);
                }
                false
            }
            Job::Copy { .. } => true,
        });
        if !is_outdated {
            self.wishes.push(Wish::Copy(text));
        }
        let what = self.describe(&roots);
        if cuts {
            let (label, destroy) = (
                format!("Cut {what}"),
                Command::DestroyTree { targets: roots },
            );
            self.send(self.place, label.clone(), &[destroy], Then::Log(label));
        } else {
            self.log.write(Level::Info, &format!("Copied {what}"));
        }
    }
}

/// Reads the clipboard's text, and gives the server the blobs that it may lack. It blocks.
fn prepare(text: &str, known: &HashSet<AssetUuid>, blobs: Option<Blobs>) -> Result<Paste, String> {
    let mut clipping = Clipping::from_text(text)?;
    clipping.omit(known);
    let what = match clipping.roots().collect::<Vec<_>>()[..] {
        [name] if !name.is_empty() => quoted(name),
        ref roots => count(roots.len(), "entity", "entities"),
    };
    let upload = |blobs: &Blobs, hash, bytes| {
        (blobs.upload(vec![(hash, bytes)], |_| {})).map_err(|it| format!("Cannot paste: {it}"))
    };
    for (blobs, (hash, name)) in blobs.iter().cycle().zip(clipping.blobs()) {
        let bytes = blobs.fetch(hash).map_err(|cause| {
            let name = quoted(name);
            format!("Cannot paste {name}, which is not in this computer's cache ({cause}): copy it again")
        })?;
        upload(blobs, hash, bytes.to_vec())?;
    }
    let assets = clipping.assets().collect();
    let mut commands = clipping.into_commands();
    let bytes = blob::encode_commands(&commands);
    if let Some(blobs) = blobs.filter(|_| bytes.len() > INLINE_BYTES) {
        let hash = BlobHash::of(&bytes);
        upload(&blobs, hash, bytes)?;
        commands = vec![Command::Uploaded(hash)];
    }
    Ok(Paste {
        what,
        commands,
        assets,
    })
}
