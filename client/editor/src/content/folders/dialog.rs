//! The dialog that asks for a folder's name, or for the folder to move something to.

use egui::{Button, Id, Key, RichText, Ui, vec2};
use jarvig_protocol::{folder, limits};

use super::model::Folders;
use super::{Moved, label, put};
use crate::content::ContentBrowser;
use crate::framework::{Editor, Intent};
use crate::text::free_name;
use crate::theme;
use crate::widgets::{self, keys, search_field};

const WIDTH: f32 = 320.0;
/// The most folders that are offered at once. Typing finds the rest.
const LISTED: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Question {
    /// The name for a new folder in this one.
    New(String),
    Rename(String),
    Move(Moved),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FolderDialog {
    question: Question,
    text: String,
    /// Whether the field has been given the keyboard.
    is_ready: bool,
}

pub fn ask(question: Question) -> Intent {
    Intent::with(|browser: &mut ContentBrowser, _| browser.ask(question))
}

impl ContentBrowser {
    pub(in crate::content) fn ask(&mut self, question: Question) {
        let text = match &question {
            Question::New(outer) => free_name("Folder", |name| {
                self.library.folders.has(&folder::joined(outer, name))
            }),
            Question::Rename(path) => folder::split(path).1.into(),
            Question::Move(_) => String::new(),
        };
        self.dialog = Some(FolderDialog {
            question,
            text,
            is_ready: false,
        });
    }
}

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    let browser = editor.get::<ContentBrowser>();
    let Some(before) = &browser.dialog else {
        return;
    };
    let mut after = before.clone();
    let dialog = widgets::dialog(ui, "folder dialog");
    let shown = dialog.show(ui, |ui| content(ui, &mut after, &browser.library.folders));
    let after = Some(after).filter(|_| shown.inner.is_none() && !shown.should_close());
    if after != browser.dialog {
        let set = Intent::with(|browser: &mut ContentBrowser, _| browser.dialog = after);
        editor.apply([set].into_iter().chain(shown.inner));
    }
}

fn content(ui: &mut Ui, dialog: &mut FolderDialog, folders: &Folders) -> Option<Intent> {
    let (heading, hint, verb, outer) = match &dialog.question {
        Question::New(outer) => ("Name the new folder", "Folder name", "Create", &**outer),
        Question::Rename(path) => (
            "Rename the folder",
            "Folder name",
            "Rename",
            folder::split(path).0,
        ),
        Question::Move(_) => (
            "Move to a folder",
            "Find a folder, or name a new one",
            "Move",
            "",
        ),
    };
    ui.set_width(WIDTH);
    ui.spacing_mut().item_spacing.y = 2.0 * theme::GAP;
    ui.label(widgets::title(heading));
    let id = Id::unique("folder name");
    if !dialog.is_ready {
        dialog.is_ready = widgets::start_in_field(ui, id, &dialog.text);
    }
    let field = search_field(ui, id, &mut dialog.text, WIDTH, hint);
    let is_entered = field.lost_focus() && keys::is_pressed(ui, Key::Enter);
    if is_entered {
        field.request_focus();
    }
    let path = folder::joined(outer, &dialog.text);
    let (can_go, remark) = match &dialog.question {
        _ if path == outer => (false, ""),
        _ if path.len() > limits::NAME_BYTES => (false, "That is too long for a folder's path."),
        Question::New(_) if folders.has(&path) => (false, "That folder exists already."),
        Question::New(_) => (true, "Colleagues see it once it holds an asset."),
        Question::Rename(old) if *old != path && folders.has(&path) => {
            (true, "That folder exists, so the two will become one.")
        }
        Question::Move(Moved::Folder(moved)) if folder::within(&path, moved).is_some() => {
            (false, "A folder cannot go into itself.")
        }
        Question::Move(_) if !folders.has(&path) => (true, "This will be a new folder."),
        Question::Rename(_) | Question::Move(_) => (true, ""),
    };
    if let Question::Move(moved) = &dialog.question
        && let Some(chosen) = offer(ui, moved, &dialog.text, folders)
    {
        return Some(chosen);
    }
    ui.label(widgets::small(remark));
    let buttons = ui.horizontal(|ui| {
        let go = ui.add_enabled(can_go, Button::new(verb).fill(theme::ACCENT_FILL));
        if ui.button("Cancel").clicked() {
            ui.close();
        }
        go.clicked()
    });
    (buttons.inner || can_go && is_entered).then(|| match dialog.question.clone() {
        Question::New(_) => Intent::with(|browser: &mut ContentBrowser, _| {
            browser.library.open_folder(folder::split(&path).0);
            browser.library.folders.add_empty(path);
        }),
        Question::Rename(old) => Intent::with(|browser: &mut ContentBrowser, cx| {
            browser.rename_folder(cx, "Rename", old, path)
        }),
        Question::Move(moved) => put(moved, &path),
    })
}

/// Lists the folders whose paths have the typed text.
fn offer(ui: &mut Ui, moved: &Moved, text: &str, folders: &Folders) -> Option<Intent> {
    let text = text.trim().to_lowercase();
    let is_inside =
        |path| matches!(moved, Moved::Folder(moved) if folder::within(path, moved).is_some());
    let paths = std::iter::once("").chain(folders.all().iter().map(String::as_str));
    let paths = paths.filter(|path| !is_inside(path) && label(path).to_lowercase().contains(&text));
    let mut chosen = None;
    widgets::scroll_area(8.5 * theme::ROW)
        .auto_shrink(false)
        .show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for path in paths.take(LISTED) {
                let row =
                    Button::selectable(false, (RichText::new(label(path)), egui::Atom::grow()));
                if ui
                    .add(row.truncate().min_size(vec2(WIDTH, theme::ROW)))
                    .clicked()
                {
                    chosen = Some(put(moved.clone(), path));
                }
            }
        });
    chosen
}
