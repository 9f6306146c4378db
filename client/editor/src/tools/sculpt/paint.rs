//! What the brush paints, and the commands that need no stroke.

use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::snapshot::TerrainRecord;
use jarvig_protocol::terrain::{Paint, PaintStroke};
use jarvig_protocol::{AssetUuid, Command, PropertyValue, builtin};
use jarvig_view::ViewId;
use serde::{Deserialize, Serialize};

use super::SculptTool;
use crate::framework::{Context, Then};

/// The least and the greatest of something that is painted, if `is_on`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub is_on: bool,
    pub range: [f64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PaintSettings {
    pub material: AssetUuid,
    /// In degrees.
    pub slope: Limit,
    /// In metres.
    pub height: Limit,
}

impl Default for PaintSettings {
    fn default() -> Self {
        let off = |range| Limit {
            is_on: false,
            range,
        };
        Self {
            material: builtin::DIRT,
            slope: off([30.0, 90.0]),
            height: off([-10.0, 1.0]),
        }
    }
}

impl PaintSettings {
    /// Over all of a terrain that is within the limits.
    pub fn stroke(self) -> PaintStroke {
        let range = |limit: Limit| limit.is_on.then_some(limit.range);
        PaintStroke {
            slope: range(self.slope),
            height: range(self.height),
            ..PaintStroke::everywhere(Paint::Material(self.material))
        }
    }
}

impl SculptTool {
    /// The one that is selected, or else was last brushed, or else is the only one.
    pub(super) fn terrain<'a>(&self, cx: &'a Context) -> Option<&'a TerrainRecord> {
        let snapshot = cx.snapshot();
        let named = [cx.selection.entities().last().copied(), self.last_terrain];
        let only = || {
            snapshot
                .terrains()
                .next()
                .filter(|_| snapshot.terrains().count() == 1)
        };
        (named
            .into_iter()
            .find_map(|entity| snapshot.terrain(entity?)))
        .or_else(only)
    }

    pub(super) fn fill(&mut self, cx: &mut Context) {
        let Some(terrain) = self.terrain(cx) else {
            return cx.reject_edit(ViewId::Main.into(), "Select the terrain to fill");
        };
        let (target, stroke) = (terrain.entity, Box::new(self.paint.stroke()));
        let command = Command::Paint { target, stroke };
        let ground = terrain.ground.after(&command).ok();
        self.send(cx, ViewId::Main, (target, ground), command);
    }

    /// The slot that has the chosen material.
    pub(super) fn chosen_layer<'a>(&self, cx: &'a Context) -> Option<(&'a TerrainRecord, usize)> {
        let (terrain, chosen) = (self.terrain(cx)?, Some(self.paint.material));
        Some((
            terrain,
            terrain
                .ground
                .layers
                .iter()
                .position(|own| *own == chosen)?,
        ))
    }

    pub(super) fn remove_layer(&mut self, cx: &mut Context) {
        let Some((terrain, slot)) = self.chosen_layer(cx) else {
            return;
        };
        let (target, mut ground) = (terrain.entity, terrain.ground.clone());
        ground.set_layer(slot, None);
        let set = |field, value| Command::SetProperty {
            target,
            component: Terrain::TYPE,
            field,
            value,
        };
        let commands = [
            set(Terrain::PLANES[1 + slot], PropertyValue::Unset),
            set(Terrain::LAYERS, PropertyValue::Assets(ground.layers)),
        ];
        let label = format!("Remove a layer of {}", cx.describe(&[target]));
        cx.send(ViewId::Main.into(), label, &commands, Then::Nothing);
    }
}
