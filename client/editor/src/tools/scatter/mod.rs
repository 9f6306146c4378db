//! The scatter brush. A stroke places meshes and prefabs in a group of its own, or erases what strokes placed.

mod settings;
mod stroke;
#[cfg(test)]
mod tests;

use egui::{Key, Ui};
use foldhash::HashSet;
use jarvig_link::RequestId;
use jarvig_protocol::components::{Described, List, MeshRenderer, Tags, Transform};
use jarvig_protocol::{Answer, AssetUuid, Command, EntityUuid, builtin};
use jarvig_view::{Hit, LinkBlobs, ViewId};

pub use self::settings::Settings;
use self::stroke::{MOST, Stroke, TAG, scattered};
use crate::content::ContentBrowser;
use crate::framework::{
    Action, Context, Feature, FeatureSettings, Intent, Level, Menu, PLAIN, Pointer, Preview,
    Registry, Request, Then, Tool, ViewPainter, controls, stored,
};
use crate::prefabs::PrefabShapes;
use crate::scene::{Pose, asset_label, circle, find_mesh};
use crate::text::{count, digits};
use crate::theme;
use crate::widgets::tool_icons::ToolIcon;

const SCATTER: Action = Action::outside_play("Scatter tool", |cx| {
    cx.with(ScatterTool::adopt_selection);
    cx.use_tool::<ScatterTool>();
})
.key(PLAIN, Key::S)
.icon(ToolIcon::Scatter)
.checked(Context::is_using::<ScatterTool>);

/// A stroke that lags behind the pointer does this many frames' work when it is let go.
const LAST_FRAMES: usize = 50;

pub fn register(registry: &mut Registry) {
    registry.tool(ScatterTool::default());
    registry.menu(Menu::Tools, 160, &[SCATTER]);
}

/// A mesh or a prefab.
struct Chosen {
    uuid: AssetUuid,
    name: String,
    is_prefab: bool,
    /// How far its foot is below its origin, once its shape is known.
    foot: Option<f64>,
}

#[derive(Default)]
pub struct ScatterTool {
    pub settings: Settings,
    assets: Vec<Chosen>,
    /// With whether it erases.
    stroke: Option<(Stroke, bool)>,
    /// Where that is.
    aim: Option<Hit>,
    /// What the stroke has erased, and what those that await their answers have.
    erased: Vec<(Option<RequestId>, EntityUuid)>,
}

/// The prefab that an entity is an instance of, or the mesh that it draws.
fn asset_of(cx: &Context, entity: EntityUuid) -> Option<AssetUuid> {
    let mesh = || {
        let record = cx.scene().instance(entity)?.record;
        Some(
            cx.snapshot()
                .mesh(record.mesh)
                .filter(|_| record.draws_its_mesh())?
                .asset,
        )
    };
    cx.scene().prefab_of(entity).or_else(mesh)
}

impl Chosen {
    fn new(cx: &Context, uuid: AssetUuid) -> Option<Self> {
        let prefab = cx.snapshot().prefab(uuid).map(|prefab| &prefab.name);
        let name = prefab.or_else(|| Some(&find_mesh(cx.snapshot(), uuid)?.name))?;
        Some(Self {
            uuid,
            name: asset_label(uuid, name),
            is_prefab: prefab.is_some(),
            foot: None,
        })
    }

    /// An origin that is near the bottom was put there by an artist, and roots may reach below it.
    fn measure(&self, cx: &Context) -> Option<f64> {
        let bounds = match self.is_prefab {
            true => cx.get::<PrefabShapes>().bounds(cx, self.uuid)?,
            false => {
                let blob = find_mesh(cx.snapshot(), self.uuid)?.blob;
                cx.world
                    .shapes
                    .fetch(blob, &LinkBlobs(cx.link.blobs().clone()));
                cx.world.shapes.mesh(blob)?.bounds
            }
        };
        Some(if -bounds.min.y > bounds.size().y / 4.0 {
            -bounds.min.y
        } else {
            0.0
        })
    }

    fn command(&self, pose: &Transform) -> Command {
        let (uuid, name, parent) = (Some(EntityUuid::random()), self.name.as_str(), None);
        match self.is_prefab {
            true => {
                let fields = [Transform::POSITION, Transform::ROTATION, Transform::SCALE];
                let pose = fields
                    .into_iter()
                    .filter_map(|field| Some((field, pose.get(field)?)))
                    .collect();
                Command::PlacePrefab {
                    uuid,
                    prefab: self.uuid,
                    name: Some(name.into()),
                    parent,
                    pose,
                }
            }
            false => {
                let drawn = MeshRenderer {
                    mesh: self.uuid,
                    ..MeshRenderer::default()
                };
                Command::CreateEntity {
                    uuid,
                    name: name.into(),
                    parent,
                    components: vec![pose.to_data(), drawn.to_data()],
                }
            }
        }
    }
}

impl ScatterTool {
    /// Takes what is selected in Content, or else in the world, if that can be scattered.
    fn adopt_selection(&mut self, cx: &mut Context) {
        let placed = cx
            .world
            .roots
            .entities
            .iter()
            .take(64)
            .filter_map(|entity| asset_of(cx, *entity));
        let mut uuids = match cx.get::<ContentBrowser>().selected {
            Some(asset) => vec![asset],
            None => placed.collect(),
        };
        uuids.sort_unstable();
        uuids.dedup();
        let assets = Vec::from_iter(uuids.into_iter().filter_map(|uuid| Chosen::new(cx, uuid)));
        if !assets.is_empty() {
            self.assets = assets;
        }
    }

    fn toggle(&mut self, cx: &Context, uuid: AssetUuid) {
        match self.assets.iter().position(|asset| asset.uuid == uuid) {
            Some(place) => drop(self.assets.remove(place)),
            None => self.assets.extend(Chosen::new(cx, uuid)),
        }
    }

    /// Does a frame's worth of the stroke. False if that has no room for more.
    fn place_more(&mut self, cx: &mut Context) -> bool {
        let room = MOST.saturating_sub(cx.views.sketch.commands.len());
        let may_place = room > 0 && !self.assets.is_empty();
        if let Some((stroke, _)) = self.stroke.as_mut().filter(|_| may_place) {
            for hit in stroke.paint(cx.scene()).iter().take(room) {
                let asset = &self.assets[stroke.choose(self.assets.len())];
                let pose = stroke.pose(hit, asset.foot.unwrap_or(0.0));
                cx.views.sketch.commands.push(asset.command(&pose));
            }
        }
        room > 0
    }

    fn save_placed(&mut self, cx: &mut Context, view: ViewId) {
        let mut commands = cx.views.sketch.commands.clone();
        let base = match &self.assets[..] {
            [only] if !builtin::is_reserved(only.uuid) => format!("{} patch", only.name),
            _ => "Patch".into(),
        };
        let (group, label) = (
            Some(EntityUuid::random()),
            format!("Scatter {}", count(commands.len(), "entity", "entities")),
        );
        for command in &mut commands {
            if let Command::CreateEntity { parent, .. } | Command::PlacePrefab { parent, .. } =
                command
            {
                *parent = group;
            }
        }
        let tags = Tags {
            tags: List(vec![TAG.into()]),
        };
        let (name, components) = (
            cx.distinct_name(&base),
            vec![Transform::default().to_data(), tags.to_data()],
        );
        commands.insert(
            0,
            Command::CreateEntity {
                uuid: group,
                name,
                parent: None,
                components,
            },
        );
        cx.send(view.into(), label, &commands, Then::Nothing);
    }

    /// A group goes with the last of its children.
    fn save_erased(&mut self, cx: &mut Context, view: ViewId) {
        let hierarchy = &cx.world.hierarchy;
        let own = self
            .erased
            .iter()
            .filter(|(request, entity)| request.is_none() && hierarchy.contains(*entity));
        let mut targets = Vec::from_iter(own.map(|(_, entity)| *entity));
        let gone: HashSet<_> = self.erased.iter().map(|(_, entity)| *entity).collect();
        let label = format!("Erase {}", cx.describe(&targets));
        let groups: HashSet<_> = hierarchy
            .infos(&targets)
            .filter_map(|row| row.parent)
            .collect();
        let is_emptied = |group: &EntityUuid| {
            let mut children = hierarchy
                .subtree(*group)
                .filter(|row| row.parent == Some(*group));
            children.all(|row| gone.contains(&row.uuid))
        };
        targets.extend(groups.into_iter().filter(is_emptied));
        let commands = (!targets.is_empty()).then_some([Command::DestroyTree { targets }]);
        let request =
            commands.and_then(|commands| cx.send(view.into(), label, &commands, Then::Nothing));
        self.erased
            .iter_mut()
            .for_each(|(own, _)| *own = own.or(request));
    }
}

impl Feature for ScatterTool {
    fn update(&mut self, cx: &mut Context) {
        for asset in self
            .assets
            .iter_mut()
            .filter(|asset| asset.foot.is_none() && cx.is_using::<Self>())
        {
            asset.foot = asset.measure(cx);
        }
    }

    fn world_changed(&mut self, cx: &mut Context, change: crate::framework::WorldChange) {
        if change.changes_assets && self.stroke.is_none() {
            self.assets = self
                .assets
                .iter()
                .filter_map(|asset| Chosen::new(cx, asset.uuid))
                .collect();
        }
    }

    fn answered(&mut self, cx: &mut Context, request: &Request, _: &Answer) {
        if self
            .erased
            .extract_if(.., |(own, _)| *own == Some(request.id))
            .count()
            > 0
        {
            cx.invalidate_preview();
        }
    }

    /// What is erased shows too small to see.
    fn preview(&mut self, cx: &Context, preview: &mut Preview) {
        for (_, entity) in &self.erased {
            let frame = cx
                .world
                .hierarchy
                .info(*entity)
                .and_then(|row| cx.snapshot().frame(row.frame));
            let local = frame.map(|frame| Transform {
                scale: [1e-6; 3],
                ..frame.local.clone()
            });
            preview
                .poses
                .extend(local.map(|local| (*entity, Pose { local, size: None })));
        }
    }

    fn caption(&self, cx: &Context, _: ViewId) -> Option<String> {
        (cx.is_using::<Self>() && !cx.is_playing()).then(|| match cx.views.sketch.commands.len() {
            0 if self.assets.is_empty() => {
                "Choose meshes or prefabs in the toolbar. Shift erases.".into()
            }
            0 => "Drag over any surface. Shift erases.".into(),
            placed => format!("{} placed", digits(placed)),
        })
    }

    fn save_settings(&self, settings: &mut FeatureSettings) {
        if self.settings != Settings::default() {
            settings.insert("scatter".into(), serde_json::json!(self.settings));
        }
    }

    fn restore_settings(&mut self, settings: &FeatureSettings) {
        self.settings = stored::<Settings>(settings, "scatter").clamped();
    }
}

impl Tool for ScatterTool {
    fn starts_on_press(&self) -> bool {
        true
    }

    fn press(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) -> bool {
        let lack = (self.assets.is_empty() && !pointer.shift)
            .then_some("Choose what to scatter, in the toolbar");
        match cx.obstacle().or(lack) {
            _ if pointer.alt => {}
            Some(obstacle) => cx.reject_edit(view.into(), obstacle),
            None => {
                let [seed, _] = jarvig_protocol::hash::uuid_words(Some(EntityUuid::random()));
                let gone = self.erased.iter().map(|(_, entity)| *entity).collect();
                self.stroke = Some((Stroke::new(self.settings, seed, gone), pointer.shift));
            }
        }
        self.stroke.is_some()
    }

    fn drag(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer, _: f64) {
        let Some((stroke, erases)) = &mut self.stroke else {
            return;
        };
        self.aim = stroke.aim(
            cx.scene(),
            &cx.views.camera(view).projection().ray(pointer.at),
        );
        let Some(aim) = self.aim else { return };
        if *erases {
            let is_meant = |entity: &EntityUuid| {
                let is_chosen = |uuid| self.assets.iter().any(|asset| asset.uuid == uuid);
                (self.assets.is_empty() || asset_of(cx, *entity).is_some_and(is_chosen))
                    && cx.describe_lock(*entity).is_none()
                    && cx.click_target(*entity).is_some()
            };
            let erased =
                Vec::from_iter(stroke.erase(cx.scene(), &aim).into_iter().filter(is_meant));
            if !erased.is_empty() {
                self.erased
                    .extend(erased.into_iter().map(|entity| (None, entity)));
                cx.invalidate_preview();
            }
            return;
        }
        stroke.move_to(&aim);
        if !self.place_more(cx) {
            let advice = "The stroke has placed as many as one can. Let go, and press again.";
            cx.show_notice(view.into(), Level::Info, advice);
        } else if self.stroke.as_ref().is_some_and(|(it, _)| it.has_more()) {
            cx.request_frame();
        }
    }

    fn release(&mut self, cx: &mut Context, view: ViewId, _: Pointer) {
        for _ in 0..LAST_FRAMES {
            self.place_more(cx);
        }
        match &self.stroke {
            Some((_, true)) => self.save_erased(cx, view),
            Some(_) if !cx.views.sketch.commands.is_empty() => self.save_placed(cx, view),
            _ => cx.show_notice(
                view.into(),
                Level::Info,
                "Nothing was placed: it is too steep or too crowded here",
            ),
        }
        self.cancel(cx);
    }

    fn cancel(&mut self, cx: &mut Context) {
        (self.stroke, self.aim) = (None, None);
        self.erased.retain(|(request, _)| request.is_some());
        cx.sketch(Vec::new());
        cx.invalidate_preview();
    }

    fn adjust(&mut self, _: &mut Context, larger: bool) {
        self.settings.radius *= if larger { 1.25 } else { 0.8 };
        self.settings = self.settings.clamped();
    }

    fn paint(&self, cx: &Context, painter: &ViewPainter) {
        let hovered = || {
            let (scene, ray) = (cx.scene(), painter.projection.ray(painter.pointer?));
            let near = scene
                .near(|bounds| ray.meets_box(bounds))
                .filter(|it| ray.meets_box(&scene.extent(it)));
            let surface = scene.cast(
                &ray,
                near.filter(|it| scattered(scene, it.record.entity).is_none()),
            );
            surface.or_else(|| crate::scene::ground(&ray))
        };
        if let Some(hit) = self.aim.or_else(hovered) {
            painter.edged_lines(
                &circle(hit.point, hit.normal, self.settings.radius),
                theme::ACCENT,
            );
        }
    }

    fn buttons(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        let about = "Paint meshes and prefabs on any surface. It starts with what is selected.";
        controls::toolbar_buttons(ui, cx, &[("Scatter", SCATTER, about)])
    }

    fn options(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        settings::options(self, cx, ui)
    }
}
