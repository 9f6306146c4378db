//! Importing, exporting and loading files.

mod dialog;
mod export_form;
mod job;
#[cfg(test)]
mod tests;
mod transfer;

use std::path::PathBuf;
use std::time::Duration;

use egui::Key;
use jarvig_platform::Task;

pub use self::job::FileOperation;
use self::job::{FileDialog, FileJob};
use self::transfer::Transfer;
use crate::framework::{Action, CTRL, Context, Feature, Level, Menu, Pane, Registry, UiSlot};
use crate::waker::Waker;

/// How often the progress of a file is looked at.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

pub const IMPORT: Action = Action::edit("Import models…", |cx| {
    open_dialog(cx, FileOperation::IMPORT)
})
.key(CTRL, Key::I)
.moves_keyboard();
const EXPORT: Action = Action::new("Export…", |cx| open_dialog(cx, FileOperation::Export))
    .key(CTRL, Key::E)
    .when(|cx| cx.world.is_loaded)
    .moves_keyboard();
const LOAD: Action =
    Action::edit("Load level…", |cx| open_dialog(cx, FileOperation::Load)).moves_keyboard();
pub const LOAD_TYPES: Action = Action::edit("Load types…", |cx| {
    open_dialog(cx, FileOperation::LoadTypes)
})
.moves_keyboard();
pub const SAVE_TYPES: Action = Action::new("Save types…", |cx| {
    open_dialog(cx, FileOperation::SaveTypes)
})
.when(|cx| cx.world.is_loaded)
.moves_keyboard();

pub fn register(registry: &mut Registry) {
    registry.feature(Files::default());
    registry.menu(Menu::File, 100, &[IMPORT, EXPORT, LOAD]);
    registry.menu(Menu::File, 110, &[LOAD_TYPES, SAVE_TYPES]);
    registry.ui(UiSlot::Floating, dialog::floating);
    registry.ui(UiSlot::MenuBar, dialog::watches);
}

/// Has the user choose files, or with `true` folders. It blocks.
pub type FileChooser = fn(FileOperation, bool) -> Option<Vec<PathBuf>>;

#[derive(Default)]
pub struct Files {
    /// The system's, if it has one.
    pub chooser: Option<FileChooser>,
    pub dialog: Option<FileDialog>,
    /// The first is under way.
    pub transfers: Vec<Transfer>,
    /// Those that are done again on each change.
    pub watches: Vec<Transfer>,
    /// As it was last sent off, which is how it opens next.
    last_export: Option<FileDialog>,
    waker: Waker,
    choice: Option<Task<Option<Vec<PathBuf>>>>,
}

fn open_dialog(cx: &mut Context, operation: FileOperation) {
    cx.with(|files: &mut Files, _| {
        let last = files
            .last_export
            .clone()
            .filter(|last| last.operation == operation);
        (files.dialog, files.choice) = (last.or(Some(FileDialog::new(operation))), None);
    });
}

impl Files {
    fn browse(&mut self, folder: bool) {
        if let Some(dialog) = &mut self.dialog {
            let (operation, chooser) = (dialog.operation, self.chooser);
            dialog.is_browsing = true;
            let choose = move || chooser?(operation, folder);
            self.choice = Some(Task::spawn("file chooser", choose));
        }
    }

    fn start(&mut self, cx: &mut Context, job: FileJob) {
        let dialog = self.dialog.take();
        if job.operation == FileOperation::Export {
            self.last_export = dialog;
        }
        // An earlier export would go on writing over this one.
        if job.watches || job.operation.writes() {
            self.watches.retain(|watch| watch.paths() != job.paths);
        }
        match cx.obstacle().filter(|_| !job.operation.writes()) {
            Some(obstacle) => cx.tell(Pane::VIEWPORT, Level::Warning, obstacle),
            None if job.watches => self.watches.push(Transfer::new(job, cx.pane)),
            None => self.transfers.push(Transfer::new(job, cx.pane)),
        }
    }

    fn follow_chooser(&mut self, cx: &mut Context) -> Option<()> {
        let dialog = self.dialog.as_mut()?;
        let chosen = self.choice.as_mut()?.poll()?;
        let paths = chosen.ok().flatten().unwrap_or_default();
        (dialog.is_browsing, dialog.chose_nothing) = (false, paths.is_empty());
        let needs_look = matches!(
            dialog.operation,
            FileOperation::Load | FileOperation::Export
        );
        match &paths[..] {
            [] => {}
            // Replacing the world deserves a second look at the warning, and an export at its choices.
            [path] if needs_look => dialog.text = path.display().to_string(),
            _ => {
                let job = dialog.job_for(paths, cx).ok()?;
                self.start(cx, job);
            }
        }
        cx.request_frame();
        Some(())
    }
}

impl Feature for Files {
    fn update(&mut self, cx: &mut Context) {
        self.follow_chooser(cx);
        if (self.transfers.first_mut()).is_some_and(|transfer| transfer.advance(cx, &self.waker)) {
            self.transfers.remove(0);
            cx.request_frame();
        }
        self.watches
            .retain_mut(|watch| !watch.advance(cx, &self.waker));
    }

    fn wakes_in(&self, _: &Context) -> Option<Duration> {
        let is_browsing = (self.dialog.as_ref()).is_some_and(|dialog| dialog.is_browsing);
        (is_browsing || !self.transfers.is_empty()).then_some(PROGRESS_INTERVAL)
    }

    fn unfinished_work(&self) -> Option<&'static str> {
        self.transfers.first().map(Transfer::title)
    }

    fn abandon_work(&mut self) {
        self.transfers.truncate(1);
        self.transfers.iter().for_each(Transfer::cancel);
    }
}
