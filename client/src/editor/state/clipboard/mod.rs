//! Copy, cut and paste. Encoding and the transfer of blobs are done on a thread, one job at a time.

mod cut;

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use jarvig_link::{Blobs, LinkError};
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Answer, AssetUuid, BlobHash, Class, Command, EntityUuid, Refusal, blob};

use self::cut::Cut;
use super::Editor;
use super::queries::Asker;
use super::requests::{Then, quoted};
use crate::editor::link::Ticket;
use crate::editor::model::clipping::Clipping;
use crate::editor::model::log::Level;
use crate::editor::model::status::{Connection, count, sentence};

/// How often a job is looked in on.
const POLL: Duration = Duration::from_millis(30);
/// Larger requests go beside the edit stream, which they would hold up.
const INLINE_BYTES: usize = 4 << 20;

enum Job {
    Copy {
        roots: Vec<EntityUuid>,
        cuts: bool,
        /// Whether this is a cut's second read, because the world changed during its first.
        is_repeat: bool,
    },
    /// What follows the copy of a cut.
    Cut(Cut),
    /// One that waits behind a copy pastes that copy, or nothing if it fails.
    Paste(String),
}

enum Done {
    Copied(String, Option<Cut>),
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
    /// A finished copy, until the system's clipboard has it. Nothing else is ever put there, so a
    /// copy that fails leaves it as it was.
    copied: Option<String>,
    /// The assets that unanswered pastes create, and which the next must not.
    promised: HashMap<Ticket, Vec<AssetUuid>>,
}

impl Clipboard {
    /// What it is doing, for the status bar.
    pub fn activity(&self) -> Option<&'static str> {
        self.jobs.front().map(|job| match job {
            Job::Copy { cuts: false, .. } => "Copying…",
            Job::Copy { .. } | Job::Cut(_) => "Cutting…",
            Job::Paste(_) => "Pasting…",
        })
    }

    /// What leaving the world now would abandon.
    pub(super) fn unfinished(&self) -> Option<&'static str> {
        match self.jobs.back() {
            Some(Job::Copy { cuts: false, .. }) => Some("A copy"),
            Some(Job::Copy { .. } | Job::Cut(_)) => Some("A cut"),
            Some(Job::Paste(_)) => Some("A paste"),
            None => self.copied.as_ref().map(|_| "A copy"),
        }
    }

    pub(super) fn wakes_in(&self) -> Option<Duration> {
        self.worker.as_ref().map(|_| POLL)
    }

    fn end_job(&mut self) -> Option<Job> {
        (self.is_busy, self.worker) = (false, None);
        self.jobs.pop_front()
    }

    /// Forgets the pastes that waited for a copy or a cut that has come to nothing.
    fn drop_waiting_pastes(&mut self) {
        while matches!(self.jobs.front(), Some(Job::Paste(_))) {
            self.jobs.pop_front();
        }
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
            let is_repeat = false;
            (self.clipboard.jobs).push_back(Job::Copy {
                roots,
                cuts,
                is_repeat,
            });
        }
    }

    /// The text that the system's clipboard is to get. Call it at the end of each frame.
    pub fn take_copied(&mut self) -> Option<String> {
        self.changed |= self.clipboard.copied.is_some();
        self.clipboard.copied.take()
    }

    pub(super) fn paste(&mut self, text: String) {
        self.commit();
        let text = self.clipboard.copied.clone().unwrap_or(text);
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
        // Nothing is deleted before the system's clipboard has it.
        if matches!(job, Job::Cut(_)) && clipboard.copied.is_some() {
            return;
        }
        (clipboard.is_busy, self.changed) = (true, true);
        match job {
            Job::Cut(_) => self.delete_cut(),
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

    pub(super) fn clipboard_answered(&mut self, ticket: Ticket, answer: &Answer) {
        self.clipboard.promised.remove(&ticket);
        self.cut_answered(ticket, answer);
    }

    pub(super) fn clipboard_found(&mut self, result: Result<QueryResult, Refusal>) {
        let content = match result {
            Ok(QueryResult::Content(content)) => *content,
            Ok(_) => return self.finish_job(Err("The server answered another question".into())),
            Err(refusal) => {
                return self.finish_job(Err(format!("Cannot copy: {}", refusal.message)));
            }
        };
        let cut = match self.clipboard.jobs.front() {
            Some(Job::Copy { roots, cuts, .. }) => cuts.then(|| self.plan_cut(roots, &content)),
            _ => return,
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
            Ok(Done::Copied(clipping.to_text(), cut))
        });
    }

    fn finish_job(&mut self, result: Result<Done, String>) {
        self.changed = true;
        match (result, self.clipboard.end_job()) {
            (
                Ok(Done::Copied(_, Some(cut))),
                Some(Job::Copy {
                    roots,
                    is_repeat: false,
                    ..
                }),
            ) if cut.read_at != self.link.revision() => {
                // Fetching the assets may have taken long. Now they are in the cache.
                let (cuts, is_repeat) = (true, true);
                (self.clipboard.jobs).push_front(Job::Copy {
                    roots,
                    cuts,
                    is_repeat,
                });
            }
            (Ok(Done::Copied(text, cut)), Some(Job::Copy { roots, .. })) => {
                self.copied(text, &roots, cut);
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
                if !matches!(job, Some(Job::Paste(_))) {
                    self.clipboard.drop_waiting_pastes();
                }
                self.tell(self.place, Level::Warning, &sentence(&cause));
                self.stay();
            }
            (Ok(Done::Copied(..)), _) => {}
        }
    }

    fn copied(&mut self, text: String, roots: &[EntityUuid], cut: Option<Cut>) {
        for job in &mut self.clipboard.jobs {
            let Job::Paste(early) = job else { break };
            early.clone_from(&text);
        }
        self.clipboard.copied = Some(text);
        match cut {
            Some(cut) => self.clipboard.jobs.push_front(Job::Cut(cut)),
            None => {
                let line = format!("Copied {}", self.describe(roots));
                self.log.write(Level::Info, &line);
            }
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
    let failed = |cause| format!("Cannot paste: {cause}");
    for (blobs, (hash, name)) in blobs.iter().cycle().zip(clipping.blobs()) {
        let bytes = blobs.fetch(hash).map_err(|cause| {
            let name = quoted(name);
            format!("Cannot paste {name}, which is not in this computer's cache ({cause}): copy it again")
        })?;
        (blobs.upload(vec![(hash, bytes.to_vec())], |_| {})).map_err(failed)?;
    }
    let assets = clipping.assets().collect();
    let commands = upload_if_large(clipping.into_commands(), blobs.as_ref()).map_err(failed)?;
    Ok(Paste {
        what,
        commands,
        assets,
    })
}

/// The commands, or one that stands for them. It blocks.
fn upload_if_large(
    commands: Vec<Command>,
    blobs: Option<&Blobs>,
) -> Result<Vec<Command>, LinkError> {
    let bytes = blob::encode_commands(&commands);
    let Some(blobs) = blobs.filter(|_| bytes.len() > INLINE_BYTES) else {
        return Ok(commands);
    };
    let hash = BlobHash::of(&bytes);
    blobs.upload(vec![(hash, bytes)], |_| {})?;
    Ok(vec![Command::Uploaded(hash)])
}
