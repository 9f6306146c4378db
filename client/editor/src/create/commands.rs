//! Making entities, grouping them, and assigning assets to them.

use std::rc::Rc;

use foldhash::HashSet;
use glam::DVec3;
use jarvig_protocol::components::{Described, MeshRenderer, Transform};
use jarvig_protocol::{AssetKind, AssetUuid, Command, ComponentData, EntityUuid, excerpt};
use jarvig_view::{LinkBlobs, ViewId};

use super::dropping::{self, AssetHover, DropEffect, DropPlan};
use super::prefab_name::NameDialog;
use super::presets::{EntityPreset, floor_ahead};
use super::{Creator, material_for_texture};
use crate::framework::{Context, Level, PickMode, Then, set_layer};
use crate::hierarchy::reparent;
use crate::prefabs::PrefabShapes;
use crate::scene::{Body, DraggedAsset, find_mesh, round_to, tidy};
use crate::text::free_name;

fn free_prefab_name(cx: &Context, base: &str) -> String {
    let taken = HashSet::from_iter(cx.snapshot().prefabs().map(|prefab| &*prefab.name));
    let base = if base.is_empty() { "Prefab" } else { base };
    free_name(base, |name| taken.contains(name))
}

impl Creator {
    pub(super) fn create(&mut self, cx: &mut Context, preset: EntityPreset) {
        let (camera, grid) = (cx.views.camera(cx.views.active), cx.views.options.grid());
        let components = preset.components(cx.scene(), camera, grid);
        let name = match preset {
            EntityPreset::Custom(id) => cx.replica().types().name_of(id).to_owned(),
            _ => preset.name().into(),
        };
        let mut made = None;
        self.make(cx, &name, None, components, |name, uuid| {
            made = Some(uuid);
            (format!("Create {name}"), Vec::new())
        });
        self.new_path = made.filter(|_| preset == EntityPreset::Path);
    }

    /// Makes an entity, which becomes the selection. From its name and uuid, `rest` gives the
    /// step's label and its other commands.
    fn make(
        &mut self,
        cx: &mut Context,
        name: &str,
        parent: Option<EntityUuid>,
        components: Vec<ComponentData>,
        rest: impl FnOnce(&str, EntityUuid) -> (String, Vec<Command>),
    ) {
        self.add(cx, name, |name, uuid| {
            let (label, mut commands) = rest(name, uuid);
            let create = Command::CreateEntity {
                uuid: Some(uuid),
                name: name.into(),
                parent,
                components,
            };
            commands.insert(0, create);
            (label, commands)
        });
    }

    /// Likewise, where `step` gives all of the commands.
    fn add(
        &mut self,
        cx: &mut Context,
        name: &str,
        step: impl FnOnce(&str, EntityUuid) -> (String, Vec<Command>),
    ) {
        let (name, uuid) = (cx.distinct_name(&excerpt(name)), EntityUuid::random());
        let (label, commands) = step(&name, uuid);
        cx.views.frames_world = false;
        if let Some(request) = cx.send(cx.views.pane(), label, &commands, Then::Nothing) {
            cx.select_when_saved(request, vec![uuid]);
        }
    }

    /// A part would leave its instance for the group, so that is only offered.
    pub(super) fn group(&mut self, cx: &mut Context) {
        let roots = cx.world.roots.entities.clone();
        let leaving = roots.iter().find_map(|part| {
            let root = cx.scene().root_of_part(*part)?;
            (cx.world.edited_instance != Some(root)).then_some([*part, root])
        });
        let Some([part, root]) = leaving.map(|both| both.map(|it| cx.describe(&[it]))) else {
            return self.group_entities(cx, &roots);
        };
        let text = format!(
            "{part} is a part of {root}, and would leave it. \
             To group it in the prefab, choose “Edit prefab” first."
        );
        let accept = move |cx: &mut Context| {
            cx.with(|creator: &mut Self, cx| creator.group_entities(cx, &roots))
        };
        cx.offer(cx.pane, &text, ("Take out and group", Rc::new(accept)));
    }

    fn group_entities(&mut self, cx: &mut Context, roots: &[EntityUuid]) {
        let label = format!("Group {}", cx.describe(roots));
        self.group_as(cx, roots, EntityPreset::Group.name(), label, |_| None);
    }

    /// The selection becomes the first instance. Several entities are grouped for that.
    pub(super) fn make_prefab(&mut self, cx: &mut Context) {
        match cx.world.roots.entities[..] {
            [only] => {
                let name = cx
                    .world
                    .hierarchy
                    .info(only)
                    .map(|row| row.name.to_string());
                self.make_prefab_called(cx, &name.unwrap_or_default());
            }
            _ => self.prefab_name = Some(NameDialog::new(free_prefab_name(cx, ""))),
        }
    }

    pub(super) fn make_prefab_called(&mut self, cx: &mut Context, name: &str) {
        let (roots, name) = (&cx.world.roots.entities.clone(), free_prefab_name(cx, name));
        let label = format!("Make a prefab of {}", cx.describe(roots));
        let create = |from| Command::CreatePrefab {
            uuid: None,
            name: name.clone(),
            from,
        };
        match roots[..] {
            [from] => {
                let then = Then::Hint(format!("The prefab {} is now in Content", excerpt(&name)));
                cx.send(cx.pane, label, &[create(from)], then);
            }
            _ => self.group_as(cx, roots, &name, label, |group| Some(create(group))),
        }
    }

    /// The group stands under the nearest ancestor that its members share, in place of the first.
    /// `last` may give one more command for it.
    fn group_as(
        &mut self,
        cx: &mut Context,
        roots: &[EntityUuid],
        name: &str,
        label: String,
        last: impl FnOnce(EntityUuid) -> Option<Command>,
    ) {
        let scene = cx.scene();
        let (Some(bounds), Some(first)) = (scene.bounds_of_trees(roots), roots.first()) else {
            return;
        };
        let mut shared: Vec<_> = scene.lineage(*first).skip(1).collect();
        for root in roots {
            let above: HashSet<_> = scene.lineage(*root).skip(1).collect();
            shared.retain(|ancestor| above.contains(ancestor));
        }
        let parent = shared.first().copied();
        let grid = cx.views.options.grid();
        let center = bounds.center().map(|value| round_to(value, grid));
        let position = scene.frame(parent).inverse().transform_point3(center);
        let siblings = (cx.world.hierarchy.infos(roots)).filter(|row| row.parent == parent);
        let eldest = siblings.min_by_key(|row| &row.order);
        let (eldest, members) = (eldest.map(|row| row.uuid), roots);
        let pose = Transform::at(position.map(tidy).into()).to_data();
        // Members that share a layer hand it to their group, and then follow that.
        let world = &cx.world;
        let layer = Some(world.layer_of(Some(*first))).filter(|layer| {
            roots
                .iter()
                .all(|root| world.layer_of(Some(*root)) == *layer)
        });
        let own = layer.filter(|layer| *layer != world.layer_of(parent));
        let placed = (roots.iter()).filter(|root| layer.and(world.layers.own(**root)).is_some());
        let handed: Vec<_> = placed.map(|root| set_layer(*root, None)).collect();
        let has_layers = world.layers.are_in_use();
        let gather = |_: &str, group| {
            let layers = (has_layers.then(|| set_layer(group, own)).into_iter()).chain(handed);
            let first = eldest.map(|eldest| reparent(group, parent, Some(eldest)));
            let members = (members.iter()).map(|member| reparent(*member, Some(group), None));
            (
                label,
                first
                    .into_iter()
                    .chain(members)
                    .chain(layers)
                    .chain(last(group))
                    .collect(),
            )
        };
        self.make(cx, name, parent, vec![pose], gather);
    }

    /// The members take their group's place, and are selected.
    pub(super) fn ungroup(&mut self, cx: &mut Context) {
        let roots = cx.world.roots.entities.iter().copied();
        let groups: Vec<_> = roots.filter(|root| cx.world.is_group(*root)).collect();
        let (mut commands, mut members) = (Vec::new(), Vec::new());
        for group in cx.world.hierarchy.infos(&groups) {
            let below = cx.world.hierarchy.subtree(group.uuid);
            for child in below.filter(|row| row.parent == Some(group.uuid)) {
                commands.push(reparent(child.uuid, group.parent, Some(group.uuid)));
                members.push(child.uuid);
                let layers = &cx.world.layers;
                if let (None, layer @ Some(_)) = (layers.own(child.uuid), layers.own(group.uuid)) {
                    commands.push(set_layer(child.uuid, layer));
                }
            }
            commands.push(Command::DestroyEntity { target: group.uuid });
        }
        let label = format!("Ungroup {}", cx.describe(&groups));
        if (cx.send(cx.views.pane(), label, &commands, Then::Nothing)).is_some() {
            cx.pick(members, PickMode::Replace);
        }
    }

    /// Says whether an asset's size is still to come. The renderer fetches only what it draws.
    fn fetch_shape(&self, cx: &Context, asset: AssetUuid) -> bool {
        if cx.snapshot().prefab(asset).is_some() {
            return cx.get::<PrefabShapes>().bounds(cx, asset).is_none() && cx.is_online();
        }
        let record = find_mesh(cx.snapshot(), asset);
        let blobs = LinkBlobs(cx.link.blobs().clone());
        record.is_some_and(|mesh| cx.world.shapes.fetch(mesh.blob, &blobs))
    }

    /// What would come of dropping an asset here.
    pub fn plan_drop(&self, cx: &Context, view: ViewId, hover: &AssetHover) -> DropPlan {
        if let Some(obstacle) = cx.obstacle() {
            return Err(obstacle);
        }
        self.fetch_shape(cx, hover.asset.uuid);
        dropping::plan(cx, view, hover)
    }

    pub(super) fn drop_asset(&mut self, cx: &mut Context, view: ViewId, hover: &AssetHover) {
        cx.enter_view(view);
        match self.plan_drop(cx, view, hover) {
            Ok((_, DropEffect::Place(..))) if self.fetch_shape(cx, hover.asset.uuid) => {
                self.awaited = Some((hover.asset, Some((view, *hover))));
            }
            plan => self.apply_drop(cx, hover.asset, plan),
        }
    }

    /// Makes an entity for a mesh, or an instance of a prefab, in the middle of the view.
    pub fn place(&mut self, cx: &mut Context, asset: DraggedAsset) {
        if self.fetch_shape(cx, asset.uuid) {
            self.awaited = Some((asset, None));
            return;
        }
        let (scene, camera) = (cx.scene(), cx.views.camera(cx.views.active));
        let grid = cx.views.options.grid();
        let find = |own| Body::new(own).seated(&floor_ahead(scene, camera, own), DVec3::ZERO, grid);
        self.apply_drop(cx, asset, dropping::place(cx, asset.uuid, find));
    }

    pub(super) fn place_awaited(&mut self, cx: &mut Context) {
        match self.awaited.take() {
            Some((_, Some((view, hover)))) => self.drop_asset(cx, view, &hover),
            Some((asset, None)) => self.place(cx, asset),
            None => {}
        }
    }

    /// Makes a mesh, a material or a texture that of the selection.
    pub fn assign_to_selection(&mut self, cx: &mut Context, asset: DraggedAsset) {
        let plan = dropping::assign(cx.scene(), asset, cx.selection.entities());
        self.apply_drop(cx, asset, plan);
    }

    fn apply_drop(&mut self, cx: &mut Context, dropped: DraggedAsset, plan: DropPlan) {
        let asset = dropped.uuid;
        match plan {
            Err(cause) => cx.show_notice(cx.views.pane(), Level::Warning, cause),
            Ok((name, DropEffect::Place(at))) if dropped.kind == AssetKind::Prefab => {
                self.make_instance(cx, &name, asset, at)
            }
            Ok((name, DropEffect::Place(at))) => self.make_mesh(cx, &name, asset, at),
            Ok((name, DropEffect::Assign(kind, targets))) => {
                let (asset, create) = material_for_texture(cx, asset).unwrap_or((asset, None));
                let assign = |target: &_| dropping::command(cx.scene(), *target, kind, asset);
                let commands = create
                    .into_iter()
                    .chain(targets.iter().filter_map(assign))
                    .collect();
                let label = dropping::describe(cx, kind, &name, &targets);
                cx.send_predicted(cx.views.pane(), label, commands);
            }
        }
    }

    fn make_instance(&mut self, cx: &mut Context, name: &str, prefab: AssetUuid, at: Body) {
        let pose = at.transform();
        let is_turned = pose.rotation != Transform::default().rotation;
        let fields = [Transform::POSITION]
            .into_iter()
            .chain(is_turned.then_some(Transform::ROTATION));
        self.add(cx, name, |name, uuid| {
            let place = Command::PlacePrefab {
                uuid: Some(uuid),
                prefab,
                name: Some(name.into()),
                parent: None,
                pose: fields
                    .filter_map(|field| Some((field, pose.get(field)?)))
                    .collect(),
            };
            (format!("Place {name}"), vec![place])
        });
    }

    fn make_mesh(&mut self, cx: &mut Context, name: &str, mesh: AssetUuid, at: Body) {
        let renderer = MeshRenderer {
            mesh,
            ..MeshRenderer::default()
        };
        let components = vec![at.transform().to_data(), renderer.to_data()];
        self.make(cx, name, None, components, |name, _| {
            (format!("Place {name}"), Vec::new())
        });
    }
}
