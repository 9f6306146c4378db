//! Importing, exporting and loading. Each runs on a thread and a link of its own, so that the
//! editor goes on meanwhile. The link is an editor's too, so that Ctrl+Z takes its steps back.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};

use jarvig_link::{Link, LinkOptions};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{EntityUuid, Invite, printable};

use crate::editor::model::log::Level;
use crate::editor::model::stage::ViewId;
use crate::editor::model::status::count;
use crate::editor::state::{Editor, Place};
use crate::files::{self, Effect, ImportOptions, Imported};

const PLACE: Place = Place::View(ViewId::Main);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chore {
    /// Without `place`, the assets only join the library.
    Import {
        place: bool,
    },
    Export,
    Load,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileJob {
    pub chore: Chore,
    /// Only an import has several.
    pub paths: Vec<PathBuf>,
}

/// The question which file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileDialog {
    pub chore: Chore,
    pub text: String,
    /// Where the system's file chooser will leave its answer, while it is open.
    chooser: Option<Arc<OnceLock<Vec<PathBuf>>>>,
    /// Whether that has come back with nothing, as it also does where there is none.
    pub chose_nothing: bool,
}

impl FileDialog {
    pub fn is_browsing(&self) -> bool {
        self.chooser.is_some()
    }

    /// The job that the text asks for, or what is wrong with it.
    pub fn job(&self) -> Result<FileJob, &'static str> {
        let (chore, text) = (self.chore, self.text.trim().trim_matches(['"', '\'']));
        let home = directories::UserDirs::new().map(|it| it.home_dir().to_owned());
        let path = match text.strip_prefix("~/").zip(home) {
            Some((rest, home)) => home.join(rest),
            None => PathBuf::from(text),
        };
        let is = |wanted| {
            path.extension()
                .is_some_and(|it| it.eq_ignore_ascii_case(wanted))
        };
        match chore {
            _ if text.is_empty() => Err(""),
            Chore::Export if !is("glb") && !is("json") => {
                Err("The name must end in .glb or .json.")
            }
            Chore::Import { .. } if !path.exists() => Err("There is no such file or folder."),
            Chore::Load if !path.is_file() => Err("There is no such file."),
            _ => Ok(FileJob {
                chore,
                paths: vec![path],
            }),
        }
    }
}

/// A job that is under way, or waits for its turn.
pub struct Transfer {
    job: FileJob,
    shared: Arc<Shared>,
    reports: Option<mpsc::Receiver<Report>>,
    /// What it has placed, to be selected once their rows have come.
    roots: Vec<EntityUuid>,
    failures: Vec<String>,
    last_success: Option<String>,
    successes: usize,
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
}

impl Transfer {
    pub fn title(&self) -> &'static str {
        match self.job.chore {
            Chore::Import { .. } => "An import",
            Chore::Export => "An export",
            Chore::Load => "Loading a level",
        }
    }

    /// What it is doing, and how much of that is done.
    pub fn progress(&self) -> (String, f32) {
        let progress = self.shared.progress.lock();
        progress.unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        self.shared.is_cancelled.store(true, Ordering::Relaxed);
    }
}

impl Editor {
    pub(super) fn open_dialog(&mut self, chore: Chore) {
        self.content.dialog = Some(FileDialog {
            chore,
            text: String::new(),
            chooser: None,
            chose_nothing: false,
        });
    }

    pub(super) fn browse(&mut self, folder: bool) {
        let Some(dialog) = &mut self.content.dialog else {
            return;
        };
        let (chore, answer) = (dialog.chore, Arc::new(OnceLock::new()));
        dialog.chooser = Some(answer.clone());
        let ask = move || answer.set(choose(chore, folder).unwrap_or_default());
        if std::thread::Builder::new().spawn(ask).is_err() {
            (dialog.chooser, dialog.chose_nothing) = (None, true);
        }
    }

    pub(super) fn start_transfer(&mut self, job: FileJob) {
        self.content.dialog = None;
        if let Some(obstacle) = self.obstacle().filter(|_| job.chore != Chore::Export) {
            return self.tell(PLACE, Level::Warning, obstacle);
        }
        self.content.transfers.push(Transfer {
            job,
            shared: Arc::default(),
            reports: None,
            roots: Vec::new(),
            failures: Vec::new(),
            last_success: None,
            successes: 0,
        });
    }

    /// The file that is under way lands whole or not at all, and its report says which.
    pub(in crate::editor::state) fn cancel_transfers(&mut self) {
        self.content.transfers.truncate(1);
        for transfer in &self.content.transfers {
            transfer.shared.is_cancelled.store(true, Ordering::Relaxed);
        }
    }

    pub(super) fn follow_files(&mut self) {
        self.follow_chooser();
        let Some(transfer) = self.content.transfers.first_mut() else {
            return;
        };
        let reports = transfer.reports.get_or_insert_with(|| {
            start(
                transfer.job.clone(),
                self.link.invite().cloned(),
                transfer.shared.clone(),
            )
        });
        loop {
            match reports.try_recv() {
                Ok(Report::Warning(line)) => self.log.write(Level::Warning, &line),
                Ok(Report::Done(line, root)) => {
                    self.log.write(Level::Info, &line);
                    transfer.roots.extend(root);
                    transfer.last_success = Some(line);
                    transfer.successes += 1;
                }
                Ok(Report::Failed(line)) => {
                    self.log.write(Level::Error, &line);
                    transfer.failures.push(line);
                }
                Err(mpsc::TryRecvError::Empty) => return,
                Err(mpsc::TryRecvError::Disconnected) => break,
            }
        }
        let transfer = self.content.transfers.remove(0);
        self.sum_up(&transfer);
        self.changed = true;
    }

    fn follow_chooser(&mut self) {
        let Some(dialog) = &mut self.content.dialog else {
            return;
        };
        if let Some(paths) = dialog.chooser.as_ref().and_then(|it| it.get()).cloned() {
            (dialog.chooser, dialog.chose_nothing) = (None, paths.is_empty());
            let chore = dialog.chore;
            match &paths[..] {
                [] => {}
                // Replacing the world deserves a second look at the warning.
                [path] if chore == Chore::Load => dialog.text = path.display().to_string(),
                _ => self.start_transfer(FileJob { chore, paths }),
            }
            self.changed = true;
        }
    }

    fn sum_up(&mut self, transfer: &Transfer) {
        let landed = count(transfer.successes, "file", "files");
        let (level, line) = match (&transfer.failures[..], &transfer.last_success) {
            ([], Some(line)) if transfer.successes == 1 => (Level::Info, line.clone()),
            ([], _) => (Level::Info, format!("Imported {landed}")),
            ([only], None) => (Level::Error, only.clone()),
            (failures @ [first, ..], _) => {
                let refused = count(failures.len(), "was", "were");
                let line = format!(
                    "{landed} landed, and {refused} refused; the output log lists them. {first}"
                );
                (Level::Error, line)
            }
        };
        self.show_notice(PLACE, level, &line);
        if level == Level::Error {
            self.stay();
        }
        // Their rows came on this editor's own link, as a rule before the other link's answer.
        let roots = transfer.roots.iter().copied();
        let roots: Vec<_> = roots
            .filter(|it| self.outliner.info(*it).is_some())
            .collect();
        let is_busy = self.inspector.draft().is_some() || self.stage.can_escape();
        if let Some(&last) = roots.last().filter(|_| !is_busy) {
            self.selection.replace(roots);
            self.outliner.reveal(last);
        }
    }
}

fn choose(chore: Chore, folder: bool) -> Option<Vec<PathBuf>> {
    let dialog = rfd::FileDialog::new();
    match chore {
        Chore::Import { .. } if folder => dialog.pick_folders(),
        Chore::Import { .. } => dialog
            .add_filter("glTF or heightmap", &["gltf", "glb", "png"])
            .pick_files(),
        Chore::Export => Some(vec![dialog.set_file_name("level.glb").save_file()?]),
        Chore::Load => Some(vec![
            dialog.add_filter("Level text", &["json"]).pick_file()?,
        ]),
    }
}

fn start(job: FileJob, invite: Option<Invite>, shared: Arc<Shared>) -> mpsc::Receiver<Report> {
    let (sender, reports) = mpsc::channel();
    let failed = sender.clone();
    let work = move || {
        let report = |report| drop(sender.send(report));
        if let Err(cause) = run(&job, invite, &shared, &report) {
            report(Report::Failed(cause.to_string()));
        }
    };
    if let Err(error) = std::thread::Builder::new().name("files".into()).spawn(work) {
        failed
            .send(Report::Failed(format!("Cannot start a thread: {error}")))
            .ok();
    }
    reports
}

fn run(
    job: &FileJob,
    invite: Option<Invite>,
    shared: &Shared,
    report: &dyn Fn(Report),
) -> anyhow::Result<()> {
    let show = |text, done| {
        *shared
            .progress
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = (text, done);
    };
    show("Connecting".into(), 0.0);
    let invite = invite.ok_or_else(|| anyhow::anyhow!("This world is on no server"))?;
    let link = &mut Link::connect(
        &invite,
        LinkOptions::new(Tool::Editor).subscription(jarvig_protocol::Subscription::NOTHING),
    )?;
    let watch = |it: files::Progress<'_>| {
        let which = match it.count {
            0 | 1 => String::new(),
            count => format!(" ({} of {count})", it.index + 1),
        };
        let part = it.done as f32 / it.total.max(1) as f32;
        let done = (it.index as f32 + part) / it.count.max(1) as f32;
        show(format!("{}{which}: {}", name(it.file), it.stage), done);
        match shared.is_cancelled.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    };
    let path = job.paths.first().map_or(Path::new(""), PathBuf::as_path);
    match job.chore {
        Chore::Import { place } => {
            let mut options = ImportOptions::default();
            if !place {
                options.place = files::Place::Never;
            }
            files::import(
                link,
                &job.paths,
                options,
                watch,
                |file, result| match result {
                    Ok(imported) => describe(&name(file), imported).for_each(report),
                    Err(cause) => report(Report::Failed(format!("{}: {cause}", name(file)))),
                },
            )?;
        }
        Chore::Export => {
            let entities = count(
                files::export(link, path, watch)?.entities,
                "entity",
                "entities",
            );
            report(Report::Done(
                format!("Exported {entities} to {}", path.display()),
                None,
            ));
        }
        Chore::Load => {
            let line = match files::load(link, path, watch)?.changed {
                true => format!("Loaded {}. Undo brings back what was here", name(path)),
                false => format!("The world is the same as {} already", name(path)),
            };
            report(Report::Done(line, None));
        }
    }
    Ok(())
}

fn describe(file: &str, imported: Imported) -> impl Iterator<Item = Report> {
    let line = match imported.effect {
        Effect::Added if imported.placed => format!("Imported {file}"),
        Effect::Added => format!("Added {file} to the content"),
        Effect::Updated => format!("Updated the assets of {file} for everyone"),
        Effect::Unchanged if imported.placed => format!("Placed {file}"),
        Effect::Unchanged => format!("{file} is here already, and has not changed"),
    };
    let warnings = imported.warnings.into_iter();
    let warnings = warnings.map(move |it| Report::Warning(format!("{file}: {it}")));
    warnings.chain([Report::Done(line, imported.root)])
}

fn name(path: &Path) -> String {
    printable(
        &path
            .file_name()
            .unwrap_or(path.as_os_str())
            .to_string_lossy(),
    )
    .into_owned()
}
