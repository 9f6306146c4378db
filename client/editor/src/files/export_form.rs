//! The export dialog's choices for a GLB.

use egui::{Grid, ScrollArea, Ui};
use jarvig_files::{CollisionFormat, ExportOptions};
use jarvig_protocol::layers::Layers;
use jarvig_protocol::printable;

use crate::framework::Context;
use crate::text::count;
use crate::theme;

const LAYERS_HEIGHT: f32 = 5.0 * theme::ROW;

const COLLISIONS: [(CollisionFormat, &str, &str); 3] = [
    (
        CollisionFormat::Omi,
        "Godot",
        "OMI_physics_body and OMI_physics_shape",
    ),
    (
        CollisionFormat::Ucx,
        "Unreal",
        "Convex meshes whose names start with UCX_",
    ),
    (
        CollisionFormat::None,
        "None",
        "Only each Collider's fields, in the extras",
    ),
];

/// What of the world is exported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    #[default]
    World,
    Selection,
    Layers,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExportForm {
    extent: Extent,
    /// Its layers are those that are ticked, by uuid, and it has no entities.
    options: ExportOptions,
}

impl ExportForm {
    /// The options for the present selection and layers, or what is missing.
    pub fn options(&self, cx: &Context) -> Result<ExportOptions, &'static str> {
        let (mut options, layers) = (self.options.clone(), layers(cx));
        let scope = &mut options.scope;
        (scope.layers).retain(|layer| self.extent == Extent::Layers && layers.named(layer).is_ok());
        match self.extent {
            Extent::Selection if cx.selection.is_empty() => return Err("Nothing is selected."),
            Extent::Selection => scope.entities = cx.selection.entities().into(),
            Extent::Layers if scope.layers.is_empty() => return Err("Tick a layer."),
            _ => {}
        }
        Ok(options)
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &Context) {
        let selected = count(cx.selection.entities().len(), "entity", "entities");
        Grid::new("export form").show(ui, |ui| {
            ui.label("Collision");
            ui.horizontal(|ui| {
                for (format, label, about) in COLLISIONS {
                    ui.selectable_value(&mut self.options.glb.collision, format, label)
                        .on_hover_text(about);
                }
            });
            ui.end_row();
            ui.label("Take");
            ui.horizontal(|ui| {
                ui.selectable_value(&mut self.extent, Extent::World, "The world")
                    .on_hover_text("But for the layers that are left out of export");
                ui.selectable_value(&mut self.extent, Extent::Selection, "The selection")
                    .on_hover_text(format!("{selected}, with all descendants"));
                ui.selectable_value(&mut self.extent, Extent::Layers, "Some layers");
            });
            ui.end_row();
        });
        if self.extent == Extent::Layers {
            let area = ScrollArea::vertical().max_height(LAYERS_HEIGHT);
            area.show(ui, |ui| {
                ui.horizontal_wrapped(|ui| self.tick_layers(ui, cx))
            });
        }
        ui.checkbox(
            &mut self.options.glb.merges_static,
            "Merge static meshes by material",
        )
        .on_hover_text("What has game data or tags, or is referred to, stays apart");
    }

    fn tick_layers(&mut self, ui: &mut Ui, cx: &Context) {
        let ticked = &mut self.options.scope.layers;
        for layer in layers(cx).all() {
            let uuid = layer.uuid.to_string();
            let mut is_ticked = ticked.contains(&uuid);
            if ui
                .checkbox(&mut is_ticked, printable(&layer.name))
                .changed()
            {
                ticked.retain(|other| *other != uuid);
                ticked.extend(is_ticked.then_some(uuid));
            }
        }
    }
}

fn layers(cx: &Context) -> Layers {
    Layers::new(cx.replica().snapshot().layers().cloned())
}
