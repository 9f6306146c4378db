//! The bar of tools over the views.

use egui::{Button, ComboBox, RichText, ScrollArea, Ui, vec2};
use jarvig_protocol::components::BlockShape;
use jarvig_protocol::terrain::Brush;

use super::sculpting;
use crate::editor::actions::{Action, PlayAction, StageAction, key_name};
use crate::editor::model::inspector::format_number;
use crate::editor::model::stage::options::Tool;
use crate::editor::model::stage::things::Thing;
use crate::editor::model::status::count;
use crate::editor::panels::widgets;
use crate::editor::state::{Editor, Intent, StageIntent};
use crate::editor::theme;

const SHORTCUTS: [(Thing, &str); 5] = [
    (Thing::Block(BlockShape::Box), "+ Box"),
    (Thing::Block(BlockShape::Ramp), "+ Ramp"),
    (Thing::Block(BlockShape::Stairs), "+ Stairs"),
    (Thing::PointLight, "+ Light"),
    (Thing::Sun, "+ Sun"),
];

/// Fills `ui`, which is [`theme::stage::TOOLBAR`] high.
pub fn toolbar(ui: &mut Ui, editor: &mut Editor) {
    let rect = ui.max_rect().shrink2(vec2(2.0 * theme::GAP, 0.0));
    let mut ui = widgets::strip(ui, rect, widgets::from_left());
    ui.spacing_mut().item_spacing.x = 2.0;
    ui.spacing_mut().button_padding.x = 6.0;
    let mut intents = Vec::new();
    let area = ScrollArea::horizontal().id_salt("tools");
    area.show(&mut ui, |ui| {
        run(ui, editor, &mut intents);
        divider(ui);
        match editor.link.run().filter(|_| editor.stage.is_playing()) {
            Some(run) => {
                let players = count(run.players.len(), "player", "players");
                let text = format!(
                    "{players} in a copy of the world at revision {}",
                    run.revision
                );
                ui.label(widgets::small(text));
            }
            None => tools(ui, editor, &mut intents),
        }
    });
    editor.apply(intents);
}

fn run(ui: &mut Ui, editor: &Editor, intents: &mut Vec<Intent>) {
    let others = editor.link.run().filter(|run| run.own.is_none());
    let (text, about) = match others {
        Some(run) => (
            format!("Join {}", count(run.players.len(), "player", "players")),
            "Walk with them, in the world as it was when their run started.",
        ),
        None => (
            "Play".into(),
            "Walk a copy of the world, from a Spawn or else from the camera.",
        ),
    };
    for (text, action, about) in [
        (&*text, PlayAction::Play, about),
        (
            "Pause",
            PlayAction::Pause,
            "Freeze the run, for all who are in it.",
        ),
        (
            "Stop",
            PlayAction::Stop,
            "Leave the run, and go back to editing.",
        ),
    ] {
        intents.extend(button(ui, editor, text, StageAction::Run(action), about));
    }
}

fn brushes(ui: &mut Ui, editor: &Editor, intents: &mut Vec<Intent>) {
    for (brush, about) in [
        (
            Brush::Raise,
            "Hold the left button on a terrain. Shift lowers.",
        ),
        (
            Brush::Lower,
            "Hold the left button on a terrain. Shift raises.",
        ),
        (Brush::Smooth, "Even out bumps."),
        (
            Brush::Flatten,
            "Bring the ground to the height where the stroke starts.",
        ),
    ] {
        let (text, action) = (format!("{brush:?}"), StageAction::Sculpt(Some(brush)));
        intents.extend(button(ui, editor, &text, action, about));
    }
    intents.extend(sculpting::settings(ui, editor).map(Intent::Stage));
    divider(ui);
    let (action, about) = (
        StageAction::Create(Thing::Terrain),
        "Add a flat one, 512 m across.",
    );
    intents.extend(button(ui, editor, "+ Terrain", action, about));
}

fn tools(ui: &mut Ui, editor: &Editor, intents: &mut Vec<Intent>) {
    for (tool, about) in Tool::ALL.into_iter().zip([
        "Drag an arrow or a plane. With Alt, drag copies.",
        "Drag a ring.",
        "Drag a handle. A lone block has one on each face; Shift pulls the opposite face too.",
    ]) {
        intents.extend(button(
            ui,
            editor,
            tool.verb(),
            StageAction::Use(tool),
            about,
        ));
    }
    let about = "Shape a terrain with a brush.";
    intents.extend(button(
        ui,
        editor,
        "Sculpt",
        StageAction::Sculpt(None),
        about,
    ));
    divider(ui);
    if editor.stage.options.sculpts {
        return brushes(ui, editor, intents);
    }
    let about = "Use the entity's own axes, and not the world's.";
    intents.extend(button(ui, editor, "Local", StageAction::ToggleLocal, about));
    let about = "Keep to these steps. Ctrl does the opposite during a drag.";
    intents.extend(button(ui, editor, "Snap", StageAction::ToggleSnap, about));
    intents.extend(Tool::ALL.into_iter().filter_map(|it| step(ui, editor, it)));
    divider(ui);
    for (thing, text) in SHORTCUTS {
        let about = "Add one in the middle of the view. The Create menu has more.";
        intents.extend(button(ui, editor, text, StageAction::Create(thing), about));
    }
}

fn divider(ui: &mut Ui) {
    let (rect, _) = ui.allocate_exact_size(vec2(theme::PADDING, 16.0), egui::Sense::hover());
    (ui.painter()).vline(
        rect.center().x,
        rect.y_range(),
        (1.0, theme::CONTROL_HOVERED),
    );
}

fn button(
    ui: &mut Ui,
    editor: &Editor,
    text: &str,
    action: StageAction,
    about: &str,
) -> Option<Intent> {
    let action = Action::Stage(action);
    let button = Button::selectable(
        editor.is_on(action) == Some(true),
        RichText::new(text).small(),
    );
    let about = match action.shortcut() {
        Some(key) => format!("{about}  ({})", key_name(ui, key)),
        None => about.into(),
    };
    let response = ui.add_enabled(editor.can_run(action), button);
    (response.on_hover_text(about).clicked()).then_some(Intent::Run(action))
}

fn step(ui: &mut Ui, editor: &Editor, tool: Tool) -> Option<Intent> {
    let name = ["Grid step", "Angle step", "Scale step"][tool as usize];
    let text = |step: f64| match tool {
        Tool::Move => format!("{} m", format_number(step)),
        Tool::Rotate => format!("{}°", format_number(step)),
        Tool::Scale => format!("{}%", format_number(step * 100.0)),
    };
    let (now, mut chosen) = (editor.stage.options.steps.of(tool), None);
    let combo = ComboBox::from_id_salt(name).selected_text(RichText::new(text(now)).small());
    let shown = (combo.width(0.0).height(400.0).icon(widgets::combo_arrow)).show_ui(ui, |ui| {
        for step in tool.steps().iter().copied() {
            if ui.selectable_label(step == now, text(step)).clicked() {
                chosen = Some(Intent::Stage(StageIntent::SetStep(tool, step)));
            }
        }
    });
    shown.response.accessible_name(name).on_hover_text(name);
    chosen
}
