//! Making entities, grouping them, and giving them assets.

use foldhash::HashSet;
use glam::DVec3;
use jarvig_protocol::components::{Described, MeshRenderer, Transform};
use jarvig_protocol::{AssetUuid, Command, ComponentData, EntityUuid};

use super::{Editor, Picking};
use crate::blobs::LinkBlobs;
use crate::editor::link::Ticket;
use crate::editor::model::log::Level;
use crate::editor::model::outliner::Names;
use crate::editor::model::stage::dropping::{self, Effect, Hover, Plan};
use crate::editor::model::stage::options::{round_to, tidy};
use crate::editor::model::stage::surfaces::rest;
use crate::editor::model::stage::things::{Thing, floor_ahead};
use crate::editor::model::stage::{DraggedAsset, ViewId};
use crate::editor::state::requests::{Then, quoted};

/// What has been asked for and does not exist yet.
#[derive(Default)]
pub(super) struct Awaited {
    /// What the latest request makes, to select if the selection is still at this version.
    selection: Option<(Ticket, u64, Vec<EntityUuid>)>,
    names: Vec<(Ticket, String)>,
    /// A mesh to place once it is known how large it is, and where it was dropped, if anywhere.
    mesh: Option<(AssetUuid, Option<(ViewId, Hover)>)>,
}

impl Editor {
    pub(super) fn select_on_answer(&mut self, ticket: Ticket, entities: Vec<EntityUuid>) {
        self.stage.awaited.selection = Some((ticket, self.selection.version(), entities));
        self.stage.looks_are_from = None;
    }

    /// Whether the selection is about to give way to something new.
    pub(super) fn awaits_selection(&self) -> bool {
        (self.stage.awaited.selection.as_ref()).is_some_and(|it| it.1 == self.selection.version())
    }

    pub(super) fn select_awaited(&mut self, ticket: Ticket, is_done: bool) {
        let is_wanted = is_done && self.awaits_selection() && self.inspector.draft().is_none();
        self.stage.awaited.names.retain(|it| it.0 != ticket);
        if let Some((.., entities)) = self.stage.awaited.selection.take_if(|it| it.0 == ticket) {
            self.stage.looks_are_from = None;
            if is_wanted {
                self.pick(entities, Picking::Replace);
            }
        }
    }

    pub(super) fn create(&mut self, thing: Thing) {
        let (camera, grid) = (
            self.stage.camera(self.stage.view),
            self.stage.options.grid(),
        );
        let components = thing.components(self.scene(), camera, grid);
        self.make(thing.name(), None, components, |name, _| {
            (format!("Create {name}"), Vec::new())
        });
    }

    /// Makes an entity, which becomes the selection. From its name and uuid, `rest` gives the
    /// step's label and its other commands.
    fn make(
        &mut self,
        name: &str,
        parent: Option<EntityUuid>,
        components: Vec<ComponentData>,
        rest: impl FnOnce(&str, EntityUuid) -> (String, Vec<Command>),
    ) {
        let (name, uuid) = (self.distinct_name(&quoted(name)), EntityUuid::random());
        let (label, mut commands) = rest(&name, uuid);
        let create = Command::CreateEntity {
            uuid: Some(uuid),
            name: name.clone(),
            parent,
            components,
        };
        commands.insert(0, create);
        self.stage.is_surveying = false;
        if let Some(ticket) = self.send(self.stage_place(), label, &commands, Then::Nothing) {
            self.stage.awaited.names.push((ticket, name));
            self.select_on_answer(ticket, vec![uuid]);
        }
    }

    /// `base`, or `base` with a number after the highest that a name has, or is about to have.
    fn distinct_name(&self, base: &str) -> String {
        let mut asked = Names::default();
        (self.stage.awaited.names.iter()).for_each(|it| asked.add(&it.1));
        match self.outliner.names().highest(base).max(asked.highest(base)) {
            Some(highest) => format!("{base} {}", u64::from(highest) + 1),
            None => base.into(),
        }
    }

    pub(super) fn is_group(&self, entity: EntityUuid) -> bool {
        let is_empty = (self.outliner.info(entity)).is_some_and(|row| row.class.is_none());
        is_empty && self.outliner.has_children(entity)
    }

    /// The group stands under the nearest ancestor that its members share, in place of the first.
    pub(super) fn group(&mut self) {
        let (scene, roots) = (self.scene(), &self.stage.chosen.roots);
        let (Some(bounds), Some(first)) = (scene.bounds_of_trees(roots), roots.first()) else {
            return;
        };
        let mut shared: Vec<_> = scene.lineage(*first).skip(1).collect();
        for root in roots {
            let above: HashSet<_> = scene.lineage(*root).skip(1).collect();
            shared.retain(|it| above.contains(it));
        }
        let parent = shared.first().copied();
        let center = bounds
            .center()
            .map(|it| round_to(it, self.stage.options.grid()));
        let position = scene.frame(parent).inverse().transform_point3(center);
        let rows = roots.iter().filter_map(|it| self.outliner.info(*it));
        let eldest = rows
            .filter(|row| row.parent == parent)
            .min_by_key(|row| &row.order);
        let (eldest, members) = (eldest.map(|row| row.uuid), roots.clone());
        let label = format!("Group {}", self.describe(roots));
        let pose = Transform::at(position.map(tidy).into()).to_data();
        self.make(Thing::Group.name(), parent, vec![pose], |_, group| {
            let first = eldest.map(|it| reparent(group, parent, Some(it)));
            let members = members
                .into_iter()
                .map(|it| reparent(it, Some(group), None));
            (label, first.into_iter().chain(members).collect())
        });
    }

    /// The members take their group's place, and are selected.
    pub(super) fn ungroup(&mut self) {
        let roots = self.stage.chosen.roots.iter().copied();
        let groups: Vec<_> = roots.filter(|it| self.is_group(*it)).collect();
        let (mut commands, mut members) = (Vec::new(), Vec::new());
        for group in groups.iter().filter_map(|it| self.outliner.info(*it)) {
            let below = self.outliner.subtree(group.uuid);
            for child in below.filter(|row| row.parent == Some(group.uuid)) {
                commands.push(reparent(child.uuid, group.parent, Some(group.uuid)));
                members.push(child.uuid);
            }
            commands.push(Command::DestroyEntity { target: group.uuid });
        }
        let label = format!("Ungroup {}", self.describe(&groups));
        if (self.send(self.stage_place(), label, &commands, Then::Nothing)).is_some() {
            self.pick(members, Picking::Replace);
        }
    }

    /// Says whether a mesh's size is still to come. The renderer fetches only what it draws.
    fn fetch_shape(&self, mesh: AssetUuid) -> bool {
        let record = self.link.snapshot().meshes().find(|it| it.asset == mesh);
        (record.zip(self.link.blobs()))
            .is_some_and(|(it, blobs)| self.stage.shapes.fetch(it.blob, &LinkBlobs(blobs.clone())))
    }

    /// What would come of dropping an asset here.
    pub fn plan_drop(&self, view: ViewId, hover: &Hover) -> Plan {
        if let Some(obstacle) = self.obstacle() {
            return Err(obstacle);
        }
        self.fetch_shape(hover.asset.uuid);
        let (camera, grid) = (self.stage.camera(view), self.stage.options.grid());
        dropping::plan(self.scene(), &self.selection, camera, grid, hover)
    }

    pub(super) fn drop_asset(&mut self, view: ViewId, hover: &Hover) {
        self.enter(view);
        match self.plan_drop(view, hover) {
            Ok((_, Effect::Place(..))) if self.fetch_shape(hover.asset.uuid) => {
                self.stage.awaited.mesh = Some((hover.asset.uuid, Some((view, *hover))));
            }
            plan => self.carry_out(hover.asset.uuid, plan),
        }
    }

    pub(super) fn place_mesh(&mut self, mesh: AssetUuid) {
        if self.fetch_shape(mesh) {
            self.stage.awaited.mesh = Some((mesh, None));
            return;
        }
        let (scene, camera) = (self.scene(), self.stage.camera(self.stage.view));
        let find = |own| {
            rest(
                own,
                &floor_ahead(scene, camera, own),
                self.stage.options.grid(),
            )
        };
        self.carry_out(mesh, dropping::place(scene, mesh, find));
    }

    pub(super) fn place_awaited_mesh(&mut self) {
        match self.stage.awaited.mesh.take() {
            Some((_, Some((view, hover)))) => self.drop_asset(view, &hover),
            Some((mesh, None)) => self.place_mesh(mesh),
            None => {}
        }
    }

    pub(super) fn give_selection(&mut self, asset: DraggedAsset) {
        let plan = dropping::give(self.scene(), asset, self.selection.entities());
        self.carry_out(asset.uuid, plan);
    }

    fn carry_out(&mut self, asset: AssetUuid, plan: Plan) {
        self.commit();
        let (name, targets, commands): (_, _, Vec<_>) = match plan {
            Err(cause) => return self.show_notice(self.stage_place(), Level::Warning, cause),
            Ok((name, Effect::Place(at, _))) => return self.make_mesh(&name, asset, at),
            Ok((name, Effect::Swap(targets))) => {
                let commands = targets
                    .iter()
                    .map(|it| dropping::swap(*it, asset))
                    .collect();
                (name, targets, commands)
            }
            Ok((name, Effect::Paint(targets))) => {
                let paint = |it: &EntityUuid| dropping::paint(self.scene(), *it, asset);
                let commands = targets.iter().filter_map(paint).collect();
                (name, targets, commands)
            }
        };
        let label = format!("Give {} to {}", quoted(&name), self.describe(&targets));
        self.send(self.stage_place(), label, &commands, Then::Nothing);
    }

    fn make_mesh(&mut self, name: &str, mesh: AssetUuid, at: DVec3) {
        let renderer = MeshRenderer {
            mesh,
            ..MeshRenderer::default()
        };
        let components = vec![Transform::at(at.into()).to_data(), renderer.to_data()];
        self.make(name, None, components, |name, _| {
            (format!("Place {name}"), Vec::new())
        });
    }
}

fn reparent(target: EntityUuid, parent: Option<EntityUuid>, before: Option<EntityUuid>) -> Command {
    Command::Reparent {
        target,
        parent,
        before,
    }
}
