//! What floats over the window for files: the question which, their progress, and dropping them.

use egui::{Align2, Button, Id, Key, Label, ProgressBar, RichText, Ui};
use jarvig_files::ImageUse;
use jarvig_platform::files::exists;

use super::Files;
use super::job::{FileDialog, FileJob, FileOperation};
use crate::framework::{Editor, Feature, Intent};
use crate::theme;
use crate::widgets::{self, keys, search_field};

const DIALOG_WIDTH: f32 = 460.0;
const CARD_WIDTH: f32 = 260.0;

/// Call it for every frame, whichever panels show.
pub fn floating(ui: &mut Ui, editor: &mut Editor) {
    let dialog = (editor.get::<Files>().dialog.as_ref()).and_then(|state| dialog(ui, state));
    let intents = [dropped(ui), dialog, progress(ui, editor)];
    editor.apply(intents.into_iter().flatten());
}

fn start(job: FileJob) -> Intent {
    Intent::with(|files: &mut Files, cx| files.start(cx, job))
}

fn dropped(ui: &Ui) -> Option<Intent> {
    if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        let at = (ui.content_rect(), Align2::CENTER_CENTER);
        let text = "Drop .glb and .gltf files, images or folders to import them";
        widgets::card(ui, Id::unique("drop files"), at, theme::ACCENT, |ui| {
            ui.label(widgets::title(text));
        });
    }
    let files = ui.input(|input| input.raw.dropped_files.clone());
    let paths: Vec<_> = files.iter().map(|file| file.path().to_owned()).collect();
    let operation = FileOperation::IMPORT;
    (!paths.is_empty()).then(|| start(FileJob { operation, paths }))
}

fn progress(ui: &Ui, editor: &Editor) -> Option<Intent> {
    let (text, done) = editor.get::<Files>().transfers.first()?.progress();
    let (window, mut is_cancelled) = (ui.content_rect(), false);
    let above_bar = window.with_max_y(window.bottom() - theme::STATUS_BAR);
    let at = (above_bar, Align2::RIGHT_BOTTOM);
    widgets::card(ui, Id::unique("file progress"), at, theme::ACCENT, |ui| {
        ui.set_width(CARD_WIDTH);
        ui.add(Label::new(text).truncate());
        ui.horizontal(|ui| {
            let bar = ProgressBar::new(done).desired_width(CARD_WIDTH - 64.0);
            ui.add(bar.desired_height(6.0).fill(theme::ACCENT));
            is_cancelled = ui.add(widgets::button("Cancel")).clicked();
        });
    });
    is_cancelled.then(|| Intent::with(|files: &mut Files, _| files.abandon_work()))
}

fn dialog(ui: &Ui, before: &FileDialog) -> Option<Intent> {
    let (heading, about, verb) = match before.operation {
        FileOperation::Import { .. } => (
            "Import models",
            "A .glb or .gltf file, an image, or a folder of them. A changed file \
             updates all that uses it. You can also drop files on the window.",
            "Import",
        ),
        FileOperation::Export => (
            "Export",
            "A .glb file is for an engine or a modelling tool. A .json file is level text, with \
             its assets in a folder beside it, and loads back whole.",
            "Export",
        ),
        FileOperation::Load => (
            "Load level",
            "This replaces the whole world, for everyone, with a .json level. It is one step, \
             which Undo takes back.",
            "Replace world",
        ),
        FileOperation::LoadTypes => (
            "Load types",
            "A .json file of types, or an .fgd file. Its types are made or revised, and the \
             world's others stay. It is one step, which Undo takes back.",
            "Load",
        ),
        FileOperation::SaveTypes => (
            "Save types",
            "The world's own types, as a .json file to keep in the game's repository.",
            "Save",
        ),
    };
    let (mut after, mut intent) = (before.clone(), None);
    let shown = widgets::dialog(ui, "file dialog").show(ui, |ui| {
        ui.set_width(DIALOG_WIDTH);
        ui.spacing_mut().item_spacing.y = 2.0 * theme::GAP;
        ui.label(widgets::title(heading));
        ui.label(widgets::small(about));
        let is_entered = (ui.horizontal(|ui| path_line(ui, &mut after, &mut intent))).inner;
        if let FileOperation::Import { place, images } = &mut after.operation {
            ui.checkbox(place, "Place a single model in the world too");
            ui.horizontal(|ui| {
                ui.label("An image is");
                ui.selectable_value(images, None, "Automatic")
                    .on_hover_text("A heightmap if it is 16-bit grey, and else a texture");
                ui.selectable_value(images, Some(ImageUse::Texture), "A texture");
                ui.selectable_value(images, Some(ImageUse::Heightmap), "A heightmap");
            });
        }
        let job = after.job();
        let replaces =
            |job: &FileJob| job.operation.writes() && job.paths.iter().any(|path| exists(path));
        let remark = match &job {
            Ok(job) if replaces(job) => "That file exists, and will be replaced.",
            Err("") if after.chose_nothing => {
                "Nothing was chosen. If no file chooser opened, type or paste the path."
            }
            Err(cause) => cause,
            Ok(_) => "",
        };
        ui.label(RichText::new(remark).small().color(theme::WARNING));
        ui.horizontal(|ui| {
            let go = ui.add_enabled(job.is_ok(), Button::new(verb).fill(theme::ACCENT_FILL));
            if let (Ok(job), true) = (job, go.clicked() || is_entered) {
                intent = Some(start(job));
            }
            if ui.button("Cancel").clicked() {
                ui.close();
            }
        });
    });
    let set = |dialog| Intent::with(|files: &mut Files, _| files.dialog = dialog);
    match shown.should_close() {
        true => Some(set(None)),
        false => intent.or((after != *before).then(|| set(Some(after)))),
    }
}

/// Says whether Enter was pressed in the field.
fn path_line(ui: &mut Ui, dialog: &mut FileDialog, intent: &mut Option<Intent>) -> bool {
    let buttons: &[_] = match dialog.operation {
        FileOperation::Import { .. } => &[("Files…", false), ("Folder…", true)],
        _ => &[("Browse…", false)],
    };
    let width = DIALOG_WIDTH - 76.0 * buttons.len() as f32;
    let field = search_field(ui, Id::unique("file path"), &mut dialog.text, width, "Path");
    for &(text, folder) in buttons {
        if (ui.add_enabled(!dialog.is_browsing, Button::new(text))).clicked() {
            *intent = Some(Intent::with(move |files: &mut Files, _| {
                files.browse(folder)
            }));
        }
    }
    let is_entered = field.lost_focus() && keys::is_pressed(ui, Key::Enter);
    if ui.memory(|memory| memory.focused().is_none())
        && !ui.input(|input| input.pointer.any_down() || input.key_pressed(Key::Tab))
    {
        field.request_focus();
    }
    is_entered
}
