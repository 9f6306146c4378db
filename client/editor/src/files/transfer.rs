//! One import, export or load. It runs in the background on a link of its own, so that the
//! editor goes on meanwhile. The link is an editor's too, so that Ctrl+Z takes its steps back.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use anyhow::anyhow;
use jarvig_files::{Effect, Exported, ImportOptions, Imported, TypesFile};
use jarvig_link::{Link, LinkOptions};
use jarvig_platform::{Task, lock};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{EntityUuid, Invite, Subscription, TypeRegistry, printable};

use super::job::{FileJob, FileOperation};
use crate::framework::{Context, Level, Pane, Then};
use crate::text::{count, sentence};
use crate::waker::Waker;

/// A job that is under way, or waits for its turn.
pub struct Transfer {
    job: FileJob,
    /// Where its outcome shows.
    pane: Pane,
    shared: Arc<Shared>,
    /// Once it has begun.
    running: Option<(Task<anyhow::Result<()>>, mpsc::Receiver<Report>)>,
    /// What it has placed, to be selected once their rows have come.
    roots: Vec<EntityUuid>,
    failures: Vec<String>,
    successes: Vec<String>,
    /// Whether a watch has shown that it works.
    has_begun: bool,
    last_failure: Option<String>,
}

#[derive(Default)]
struct Shared {
    progress: Mutex<(String, f32)>,
    is_cancelled: AtomicBool,
}

enum Report {
    Warning(String),
    Done(String, Option<EntityUuid>),
    Failed(String),
    /// It goes on the editor's own link, whose types it was read against.
    Types(TypesFile),
}

impl Transfer {
    /// `pane` is where the user acted.
    pub fn new(job: FileJob, pane: Pane) -> Self {
        Self {
            pane: match job.operation {
                FileOperation::LoadTypes | FileOperation::SaveTypes => pane,
                _ => Pane::VIEWPORT,
            },
            job,
            shared: Arc::default(),
            running: None,
            roots: Vec::new(),
            failures: Vec::new(),
            successes: Vec::new(),
            has_begun: false,
            last_failure: None,
        }
    }

    /// The file that is under way lands whole or not at all, and its report says which.
    pub fn cancel(&self) {
        self.shared.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Begins it or follows it, and says whether it has ended.
    pub fn advance(&mut self, cx: &mut Context, waker: &Waker) -> bool {
        let (task, reports) = self.running.get_or_insert_with(|| {
            let (job, invite, shared) = (self.job.clone(), cx.link.invite(), self.shared.clone());
            let (sender, reports) = mpsc::channel();
            let types = cx.replica().types().clone();
            let [on_report, on_end] = [waker.clone(), waker.clone()];
            let work = move || {
                run(&job, (&invite, &types), &shared, &|report| {
                    sender.send(report).ok();
                    on_report.wake();
                })
            };
            (
                Task::spawn_and_wake("files", work, move || on_end.wake()),
                reports,
            )
        });
        let result = task.poll().map(|result| result?);
        let failure = result.as_ref().and_then(|result| result.as_ref().err());
        let failure = failure.map(|cause| Report::Failed(cause.to_string()));
        for report in reports.try_iter().chain(failure) {
            match report {
                Report::Warning(line) => cx.log.write(Level::Warning, &line),
                Report::Done(line, root) => {
                    if !(self.has_begun && self.job.operation.writes()) {
                        cx.log.write(Level::Info, &line);
                    }
                    self.roots.extend(root);
                    self.successes.push(line);
                }
                Report::Failed(line) => {
                    cx.log.write(Level::Error, &line);
                    self.failures.push(line);
                }
                Report::Types(file) => self.successes.push(send_types(cx, self.pane, file)),
            }
        }
        if self.job.watches && result.is_none() {
            self.follow_watch(cx);
        }
        result.map(|_| self.sum_up(cx)).is_some()
    }

    /// Tells what a watch has just done, but for the exports after the first.
    fn follow_watch(&mut self, cx: &mut Context) {
        let is_news = !self.has_begun || !self.job.operation.writes();
        if !self.failures.is_empty() || is_news && !self.successes.is_empty() {
            self.roots.clear();
            self.sum_up(cx);
        }
        if !self.failures.is_empty() || !self.successes.is_empty() {
            (self.has_begun, self.last_failure) = (true, self.failures.pop());
            (self.failures, self.successes) = Default::default();
        }
    }

    /// Why a watch's latest try came to nothing, if it did.
    pub fn failure(&self) -> Option<&str> {
        self.last_failure.as_deref()
    }

    /// A short label for a watch, and a sentence.
    pub fn describe_watch(&self) -> (String, String) {
        let path = self.paths().first().map_or(Path::new(""), PathBuf::as_path);
        let (name, path) = (name(path), printable(&path.to_string_lossy()).into_owned());
        match self.job.operation.writes() {
            true => (
                format!("Exporting {name}"),
                format!("{path} is written again whenever the world changes."),
            ),
            false => (
                format!("Importing {name}"),
                format!("{path} is imported again whenever it changes."),
            ),
        }
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.job.paths
    }

    fn sum_up(&self, cx: &mut Context) {
        let landed = count(self.successes.len(), "file", "files");
        let (level, line) = match (&self.failures[..], &self.successes[..]) {
            ([], [line]) => (Level::Info, line.clone()),
            ([], _) => (Level::Info, format!("Imported {landed}")),
            ([only], []) => (Level::Error, only.clone()),
            (failures @ [first, ..], _) => {
                let refused = count(failures.len(), "was", "were");
                let line = format!(
                    "{landed} landed, and {refused} refused; the output log lists them. {first}"
                );
                (Level::Error, line)
            }
        };
        cx.show_notice(self.pane, level, &line);
        if level == Level::Error {
            cx.cancel_leaving();
        }
        // Their rows came on this editor's own link, as a rule before the other link's answer.
        let has_come = cx.world.hierarchy.infos(&self.roots).next().is_some();
        if has_come && !cx.has_draft() && !cx.can_escape() {
            cx.select_and_reveal(self.roots.iter().copied());
        }
    }

    pub fn title(&self) -> &'static str {
        match self.job.operation {
            FileOperation::Import { .. } => "An import",
            FileOperation::Export => "An export",
            FileOperation::Load => "Loading a level",
            FileOperation::LoadTypes => "Loading types",
            FileOperation::SaveTypes => "Saving types",
        }
    }

    /// What it is doing, and how much of that is done.
    pub fn progress(&self) -> (String, f32) {
        lock(&self.shared.progress).clone()
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        self.cancel();
    }
}

fn run(
    job: &FileJob,
    (invite, types): (&Invite, &TypeRegistry),
    shared: &Shared,
    report: &dyn Fn(Report),
) -> anyhow::Result<()> {
    let connect = || {
        *lock(&shared.progress) = ("Connecting".into(), 0.0);
        Link::connect(
            invite,
            LinkOptions::new(Tool::Editor).subscription(Subscription::NOTHING),
        )
    };
    let watch = |progress: jarvig_files::Progress<'_>| {
        let which = match progress.count {
            0 | 1 => String::new(),
            count => format!(" ({} of {count})", progress.index + 1),
        };
        let part = progress.done as f32 / progress.total.max(1) as f32;
        let done = (progress.index as f32 + part) / progress.count.max(1) as f32;
        let text = format!("{}{which}: {}", name(progress.file), progress.phase);
        *lock(&shared.progress) = (text, done);
        match shared.is_cancelled.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    };
    let path = job.paths.first().map_or(Path::new(""), PathBuf::as_path);
    match job.operation {
        FileOperation::Import { place, images } => {
            let mut options = ImportOptions {
                gathers_several: true,
                images,
                obj_space: job.obj_space,
                heightmap_scale: job.heightmap_scale,
                ..ImportOptions::default()
            };
            if !place {
                options.place = jarvig_files::Place::Never;
            }
            let each = |file: &Path, result: Result<_, _>| match result {
                Ok(imported) => describe(&name(file), imported).for_each(report),
                Err(cause) => report(Report::Failed(format!("{}: {cause}", name(file)))),
            };
            let link = &mut connect()?;
            match job.watches {
                true => {
                    match jarvig_files::import_on_change(link, &job.paths, options, watch, each)? {}
                }
                false => jarvig_files::import(link, &job.paths, options, watch, each)?,
            }
        }
        FileOperation::Export => {
            let (link, mut logged) = (&mut connect()?, Vec::new());
            let mut each = |result: Result<Exported, _>| match result {
                Ok(exported) => {
                    let entities = count(exported.entities, "entity", "entities");
                    let remark = log_remark(exported.warnings.len());
                    for text in exported.warnings.iter().filter(|it| !logged.contains(*it)) {
                        report(Report::Warning(format!("{}: {text}", name(path))));
                    }
                    logged = exported.warnings;
                    let line = format!("Exported {entities} to {}{remark}", path.display());
                    report(Report::Done(line, None));
                }
                Err(cause) => report(Report::Failed(format!(
                    "Cannot export {}: {cause}",
                    name(path)
                ))),
            };
            match job.watches {
                true => {
                    match jarvig_files::export_on_change(link, path, &job.export, watch, each)? {}
                }
                false => each(Ok(jarvig_files::export(link, path, &job.export, watch)?)),
            }
        }
        FileOperation::Load => {
            let line = match jarvig_files::load(&mut connect()?, path, watch)?.changed {
                true => format!("Loaded {}. Undo brings back what was here", name(path)),
                false => format!("The world is the same as {} already", name(path)),
            };
            report(Report::Done(line, None));
        }
        FileOperation::LoadTypes => {
            let file = jarvig_files::read_types(path, types);
            let file = file.map_err(|cause| anyhow!("Cannot load {}: {cause}", name(path)))?;
            anyhow::ensure!(!file.commands.is_empty(), "{} has no types", name(path));
            report(Report::Types(file));
        }
        FileOperation::SaveTypes => {
            let written = jarvig_files::write_types(path, types);
            written.map_err(|cause| anyhow!("Cannot write {}: {cause}", path.display()))?;
            let types = count(types.custom().len(), "type", "types");
            report(Report::Done(
                format!("Saved {types} to {}", path.display()),
                None,
            ));
        }
    }
    Ok(())
}

/// Returns what to say until the server answers.
fn send_types(cx: &mut Context, pane: Pane, file: TypesFile) -> String {
    let types = count(file.commands.len(), "type", "types");
    (file.warnings.iter()).for_each(|line| cx.log.write(Level::Warning, &sentence(line)));
    let remark = log_remark(file.warnings.len());
    let then = Then::Hint(format!("Loaded {types}{remark}"));
    match cx.send(pane, file.label, &file.commands, then) {
        Some(_) => format!("Loading {types}…"),
        None => "The types were not loaded: the output log says why".into(),
    }
}

/// What follows a notice whose work had this many warnings.
fn log_remark(warnings: usize) -> String {
    match warnings {
        0 => String::new(),
        _ => format!(
            ". The output log has {}",
            count(warnings, "warning", "warnings")
        ),
    }
}

fn describe(file: &str, imported: Imported) -> impl Iterator<Item = Report> {
    let line = match imported.effect {
        Effect::Added if imported.placed => format!("Imported {file}"),
        Effect::Added => format!("Added {file} to the content"),
        Effect::Updated => format!("Updated {file} for everyone"),
        Effect::Unchanged if imported.placed => format!("Placed {file}"),
        Effect::Unchanged => format!("{file} is here already, and has not changed"),
    };
    let warnings = imported.warnings.into_iter();
    let warnings = warnings.map(move |text| Report::Warning(format!("{file}: {text}")));
    warnings.chain([Report::Done(line, imported.root)])
}

fn name(path: &Path) -> String {
    let name = path.file_name().unwrap_or(path.as_os_str());
    printable(&name.to_string_lossy()).into_owned()
}
