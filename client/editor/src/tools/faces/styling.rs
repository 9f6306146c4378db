//! Faces of several blocks and solids, and the requests that change their looks.

use std::collections::BTreeSet;

use glam::{DVec2, Vec2};
use jarvig_protocol::block::{self, BlockForm};
use jarvig_protocol::components::Solid;
use jarvig_protocol::solid::{FaceStyle, StyleChange};
use jarvig_protocol::{AssetUuid, Command};

use crate::framework::{Context, Level, Then};
use crate::text::sentence;
use crate::tools::solid::Subject;

/// Some faces of one block or solid, by the places of their styles.
#[derive(Clone, Debug)]
pub struct Patch {
    pub of: Subject,
    pub places: BTreeSet<u32>,
}

impl Patch {
    /// As it shows now, unless its faces are no longer the same.
    pub fn renewed(&self, cx: &Context) -> Option<Self> {
        let of = Subject::of(cx, self.of.entity)?;
        let [old, new] =
            [&self.of, &of].map(|it| it.form.solid.as_ref().map(|shape| shape.faces()));
        let places = (old == new).then(|| self.places.clone())?;
        Some(Self { of, places })
    }

    /// That of its first face.
    pub fn style(&self) -> FaceStyle {
        let own = (self.places.first()).and_then(|place| self.of.form.faces.get(*place as usize));
        own.copied().unwrap_or_default()
    }

    /// The faces of the shape that it covers.
    pub fn faces(&self) -> impl Iterator<Item = u32> {
        let places = block::style_places(&self.of.form).into_iter().zip(0..);
        places.filter_map(|(place, face)| self.places.contains(&(place as u32)).then_some(face))
    }

    /// For each face, the placement with which a texture covers it once. It is measured on the mesh,
    /// where a material of its own makes each face a primitive.
    pub fn fitted(&self) -> Vec<(u32, StyleChange)> {
        let own = &self.of.form;
        let mut form = BlockForm {
            faces: vec![FaceStyle::default(); own.style_count()],
            ..own.clone()
        };
        let places = Vec::from_iter(self.places.iter().map(|place| *place as usize));
        for &place in &places {
            form.faces[place].material = Some(AssetUuid::random());
            form.faces[place].rotation = own.faces.get(place).map_or(0.0, |it| it.rotation);
        }
        let mut measure = |change: &dyn Fn(usize, &mut FaceStyle)| {
            (places.iter().enumerate()).for_each(|(index, it)| change(index, &mut form.faces[*it]));
            let parts = block::baked(&form, &self.of.frame).primitives.into_iter();
            Vec::from_iter(parts.skip(1).map(|part| {
                let uvs = part.uv0.iter().map(|uv| Vec2::from(*uv).as_dvec2());
                [DVec2::min, DVec2::max].map(|pick| uvs.clone().reduce(pick).unwrap_or_default())
            }))
        };
        let rounded = |pair: DVec2| (pair * 1e4).round() / 1e4;
        let scale = |[low, high]: [DVec2; 2]| rounded(high - low).map(|it| it.clamp(1e-3, 1e3));
        let scales = Vec::from_iter(measure(&|_, _| {}).into_iter().map(scale));
        let starts = measure(&|index, style| style.scale = scales[index].into());
        // A stretched entity stretches the offset too.
        let shifted = measure(&|_, style| style.offset = [1.0; 2]);
        let fit = |(index, place): (usize, &u32)| {
            let (start, rate) = (starts[index][0], shifted[index][0] - starts[index][0]);
            let offset = rounded((start.round() - start) / rate.max(DVec2::splat(1e-3)));
            let change = StyleChange {
                offset: Some(offset.into()),
                scale: Some(scales[index].into()),
                ..StyleChange::default()
            };
            (*place, change)
        };
        self.places.iter().enumerate().map(fit).collect()
    }
}

/// A request, and the values that it will give.
#[derive(Default)]
pub struct Step {
    commands: Vec<Command>,
    pub shown: Vec<Command>,
    fault: Option<String>,
}

impl Step {
    /// Gives all the faces the same change.
    pub fn of(patches: &[Patch], change: StyleChange) -> Self {
        let mut step = Self::default();
        for patch in patches {
            step.add(&patch.of, [(Vec::from_iter(patch.places.clone()), change)]);
        }
        step
    }

    pub fn set(&mut self, command: Command) {
        self.shown.push(command.clone());
        self.commands.push(command);
    }

    pub fn add(
        &mut self,
        of: &Subject,
        changes: impl IntoIterator<Item = (Vec<u32>, StyleChange)>,
    ) {
        let mut styles = of.form.faces.clone();
        for (faces, change) in changes {
            match change.apply(&styles, of.form.style_count(), &faces) {
                Ok(changed) => styles = changed,
                Err(cause) => self.fault = Some(sentence(&cause)),
            }
            self.commands.push(Command::StyleFaces {
                target: of.entity,
                version: of.form.solid.as_ref().map(|shape| shape.version()),
                faces: faces.into(),
                change: Box::new(change),
            });
        }
        self.shown.push(of.set(Solid::FACES, styles));
    }

    /// Gives whole blocks a material, which then none of their faces needs to name.
    pub fn coat(patches: &[Patch], material: AssetUuid, change: StyleChange) -> Self {
        let mut step = Self::of(patches, change);
        let own = StyleChange {
            material: Some(None),
            ..change
        };
        step.commands = Self::of(patches, own).commands;
        (step.commands).extend(
            patches
                .iter()
                .map(|it| it.of.set(Solid::MATERIAL, material)),
        );
        step
    }

    pub fn send(self, cx: &mut Context, verb: &str, patches: &[Patch]) {
        let (pane, entities) = (cx.views.pane(), patches.iter().map(|it| it.of.entity));
        let label = format!("{verb} {}", cx.describe(&Vec::from_iter(entities)));
        if let Some(fault) = self.fault {
            cx.show_notice(pane, Level::Warning, &fault);
        } else if !self.commands.is_empty()
            && let Some(request) = cx.send(pane, label, &self.commands, Then::Nothing)
        {
            cx.requests.predictions.add(request, self.shown);
        }
    }
}
