//! What floats over the window for files: the question which, their progress, and dropping them.

use egui::{Align2, Button, DragValue, Id, Key, Label, ProgressBar, RichText, Ui};
use jarvig_files::{HeightmapScale, ImageUse, ObjSpace, UpAxis};
use jarvig_platform::files::exists;

use super::Files;
use super::job::{FileDialog, FileJob, FileOperation};
use crate::framework::{Context, Editor, Feature, Intent};
use crate::theme;
use crate::widgets::{self, keys, search_field};

const DIALOG_WIDTH: f32 = 460.0;
const CARD_WIDTH: f32 = 260.0;

/// Call it for every frame, whichever panels show.
pub fn floating(ui: &mut Ui, editor: &mut Editor) {
    editor.get::<Files>().waker.attach(ui.ctx());
    let dialog =
        (editor.get::<Files>().dialog.as_ref()).and_then(|state| dialog(ui, state, editor));
    let intents = [dropped(ui), dialog, progress(ui, editor)];
    editor.apply(intents.into_iter().flatten());
}

/// A chip for each file or folder that is kept up to date, for a bar that is laid out from the right.
pub fn watches(ui: &mut Ui, editor: &mut Editor) {
    let mut stopped = None;
    for (index, watch) in editor.get::<Files>().watches.iter().enumerate() {
        let (label, about) = watch.describe_watch();
        let color = watch.failure().map_or(theme::ACCENT, |_| theme::WARNING);
        let chip = Button::new(widgets::small(label).color(color)).stroke((1.0, color));
        let chip = ui.push_id(index, |ui| ui.add(chip.corner_radius(theme::ROW / 2.0)));
        egui::Popup::menu(&chip.inner).show(|ui| {
            ui.set_max_width(CARD_WIDTH);
            // A menu's own layout would justify the text.
            ui.vertical(|ui| {
                ui.label(widgets::small(about));
                if let Some(cause) = watch.failure() {
                    ui.label(widgets::small(cause).color(theme::WARNING));
                }
            });
            if ui.button("Stop").clicked() {
                stopped = Some(index);
            }
        });
    }
    let stop = |index| Intent::with(move |files: &mut Files, _| drop(files.watches.remove(index)));
    editor.apply(stopped.map(stop));
}

fn start(job: FileJob) -> Intent {
    Intent::with(|files: &mut Files, cx| files.start(cx, job))
}

fn dropped(ui: &Ui) -> Option<Intent> {
    if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        let at = (ui.content_rect(), Align2::CENTER_CENTER);
        let text = "Drop models, images or folders to import them";
        widgets::card(ui, Id::unique("drop files"), at, theme::ACCENT, |ui| {
            ui.label(widgets::title(text));
        });
    }
    let files = ui.input(|input| input.raw.dropped_files.clone());
    let paths: Vec<_> = files.iter().map(|file| file.path().to_owned()).collect();
    (!paths.is_empty()).then(|| start(FileJob::new(FileOperation::IMPORT, paths)))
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

fn dialog(ui: &Ui, before: &FileDialog, cx: &Context) -> Option<Intent> {
    let (heading, about, verb) = match before.operation {
        FileOperation::Import { .. } => (
            "Import models",
            "A glTF, FBX or OBJ file, an image, or a folder of them. A changed file \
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
            match after.is_for_heightmap() {
                true => ui.horizontal(|ui| heightmap_line(ui, &mut after.heightmap_scale)),
                false => ui.horizontal(|ui| obj_line(ui, &mut after.obj_space)),
            };
        }
        if after.is_for_glb() {
            after.export.show(ui, cx);
        }
        let again = match after.operation {
            FileOperation::Import { .. } => Some("Import again whenever a file changes"),
            FileOperation::Export => Some("Export again whenever the world changes"),
            _ => None,
        };
        if let Some(label) = again {
            ui.checkbox(&mut after.watches, label)
                .on_hover_text("Until you stop it in the menu bar, or close the world");
        }
        let job = after.job(cx);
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

/// What is not ticked stays as the file's terrain has it, or has its default.
fn heightmap_line(ui: &mut Ui, scale: &mut HeightmapScale) {
    for (label, metres, usual) in [
        ("Black to white", &mut scale.height, 100.0),
        ("Between pixels", &mut scale.spacing, 1.0),
    ] {
        let (mut is_given, mut value) = (metres.is_some(), metres.unwrap_or(usual));
        ui.checkbox(&mut is_given, label);
        ui.add_enabled(
            is_given,
            DragValue::new(&mut value).range(0.01..=1e4).suffix(" m"),
        );
        *metres = is_given.then_some(value);
    }
}

/// An OBJ file seldom says how it is meant.
fn obj_line(ui: &mut Ui, space: &mut ObjSpace) {
    ui.label("An OBJ is in");
    ui.selectable_value(&mut space.unit, None, "Automatic")
        .on_hover_text("What the file's comments say, and else metres");
    for unit in ["m", "cm", "mm", "in", "ft"] {
        ui.selectable_value(&mut space.unit, unit.parse().ok(), unit);
    }
    let mut is_z_up = space.up == Some(UpAxis::Z);
    ui.checkbox(&mut is_z_up, "Z is up");
    space.up = is_z_up.then_some(UpAxis::Z);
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
        widgets::start_in_field(ui, field.id, &dialog.text);
    }
    is_entered
}
