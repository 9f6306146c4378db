//! Places to look from, which all colleagues share. A bookmark is an entity with a Camera and a tag.

use egui::{Button, Key, Popup, Ui};
use foldhash::HashMap;
use glam::DVec2;
use jarvig_protocol::components::{Camera, Described, Projection, Tags, Transform};
use jarvig_protocol::presence::Viewpoint;
use jarvig_protocol::snapshot::{ChangeCursor, RenderSceneSnapshot};
use jarvig_protocol::{Command, EntityOutlineInfo, EntityUuid, FrameId, excerpt};
use jarvig_render::Projection as RenderProjection;
use jarvig_view::{GameCamera, ViewId};

use crate::framework::{
    Action, CTRL, Context, Feature, Intent, Level, Menu, PLAIN, Registry, SHIFT, Then, key_name,
};
use crate::widgets::icons::{self, Icon};
use crate::{theme, widgets};

const TAG: &str = "bookmark";
const LAYER: &str = "Bookmarks";
const NAME: &str = "Bookmark";
const ROWS_IN_SIGHT: f32 = 14.0;

/// While a prefab is being edited, a new entity would become a part of it.
const ADD: Action = Action::edit("Add bookmark", add)
    .key(CTRL, Key::B)
    .when(|cx| cx.world.edited_instance.is_none());
const NEXT: Action = Action::outside_play("Next bookmark", |cx| step(cx, true))
    .key(PLAIN, Key::N)
    .when(has_any);
const PREVIOUS: Action = Action::outside_play("Previous bookmark", |cx| step(cx, false))
    .key(SHIFT, Key::N)
    .when(has_any);

pub fn register(registry: &mut Registry) {
    registry.feature(Bookmarks::default());
    registry.menu(Menu::View, 220, &[ADD, NEXT, PREVIOUS]);
}

#[derive(Default)]
struct Bookmarks {
    all: HashMap<FrameId, EntityUuid>,
    cursor: Option<ChangeCursor>,
    /// The one that the user last went to or added.
    current: Option<EntityUuid>,
    /// The highest number that this editor has asked for.
    numbered: u32,
}

impl Bookmarks {
    fn read(&mut self, snapshot: &RenderSceneSnapshot, frame: FrameId) {
        let is_tagged = |tags: Tags| tags.tags.0.iter().any(|tag| tag.eq_ignore_ascii_case(TAG));
        let camera = (snapshot.data_in(frame)).find(|record| record.data.type_id == Camera::TYPE);
        match camera.filter(|_| snapshot.data(frame).is_some_and(is_tagged)) {
            Some(record) => self.all.insert(frame, record.entity),
            None => self.all.remove(&frame),
        };
    }
}

impl Feature for Bookmarks {
    fn update(&mut self, cx: &mut Context) {
        let snapshot = cx.snapshot();
        let then = self.cursor.replace(snapshot.cursor());
        match then.and_then(|then| snapshot.data_changes_since(then)) {
            Some(frames) => frames.iter().for_each(|frame| self.read(snapshot, *frame)),
            None => {
                self.all.clear();
                (snapshot.frames_with_data()).for_each(|frame| self.read(snapshot, frame));
            }
        }
    }
}

fn has_any(cx: &Context) -> bool {
    !cx.get::<Bookmarks>().all.is_empty()
}

/// Siblings are in the outliner's order.
fn listed(cx: &Context) -> Vec<&EntityOutlineInfo> {
    let entities = cx.get::<Bookmarks>().all.values();
    let mut rows = Vec::from_iter(entities.filter_map(|entity| cx.world.hierarchy.info(*entity)));
    rows.sort_by_key(|row| (row.parent, &row.order));
    rows
}

fn add(cx: &mut Context) {
    let own = cx.views.camera(cx.views.active);
    let (viewpoint, mut camera) = (own.viewpoint(), Camera::default());
    camera.yfov = own.camera().lens.fov_y;
    if let Some(height) = viewpoint.ortho_height {
        camera.projection = Projection::Orthographic;
        camera.ymag = f64::from(height) / 2.0;
        camera.xmag = camera.ymag * own.size.x / own.size.y;
    }
    let pose = Transform {
        rotation: own.orientation().to_array(),
        ..Transform::at(viewpoint.position)
    };
    let mut tags = Tags::default();
    tags.tags.0.push(TAG.into());
    let (uuid, taken) = (
        EntityUuid::random(),
        cx.world.hierarchy.names().highest(NAME),
    );
    let name = cx.with(|bookmarks: &mut Bookmarks, _| {
        bookmarks.numbered = bookmarks.numbered.max(taken.unwrap_or(0)).saturating_add(1);
        bookmarks.current = Some(uuid);
        format!("{NAME} {}", bookmarks.numbered)
    });
    let define = (cx.world.layers.list().named(LAYER).is_err()).then(|| Command::DefineLayer {
        name: LAYER.into(),
        renamed_from: None,
        locked: None,
        exported: Some(false),
    });
    let create = Command::CreateEntity {
        uuid: Some(uuid),
        name: name.as_str().into(),
        parent: None,
        components: vec![pose.to_data(), camera.to_data(), tags.to_data()],
    };
    let place = Command::SetLayer {
        target: uuid,
        layer: Some(LAYER.into()),
    };
    let (commands, pane) = (
        Vec::from_iter(define.into_iter().chain([create, place])),
        cx.views.pane(),
    );
    if cx
        .send(pane, format!("Add {name}"), &commands, Then::Nothing)
        .is_some()
    {
        cx.show_notice(pane, Level::Info, &format!("Added {name}, for everyone."));
    }
}

fn step(cx: &mut Context, forward: bool) {
    let mut entities = Vec::from_iter(listed(cx).iter().map(|row| row.uuid));
    if !forward {
        entities.reverse();
    }
    let current = cx.get::<Bookmarks>().current;
    let later = entities
        .iter()
        .skip_while(|entity| Some(**entity) != current)
        .nth(1);
    if let Some(&entity) = later.or(entities.first()) {
        go_to(cx, cx.views.active, entity);
        cx.show_notice(cx.views.pane(), Level::Info, &cx.describe(&[entity]));
    }
}

fn viewpoint(cx: &Context, entity: EntityUuid) -> Option<Viewpoint> {
    let subject = GameCamera::in_frame(cx.snapshot(), cx.world.hierarchy.info(entity)?.frame)?;
    Some(Viewpoint {
        position: subject.position.into(),
        rotation: subject.orientation.as_quat().to_array(),
        ortho_height: match subject.camera(DVec2::new(subject.aspect(), 1.0)).projection {
            RenderProjection::Orthographic { height } => Some(height as f32),
            RenderProjection::Perspective => None,
        },
    })
}

pub fn count(cx: &Context) -> usize {
    cx.get::<Bookmarks>().all.len()
}

/// Where the first one looks from.
pub fn first(cx: &Context) -> Option<Viewpoint> {
    viewpoint(cx, listed(cx).first()?.uuid)
}

fn go_to(cx: &mut Context, view: ViewId, entity: EntityUuid) {
    let Some(viewpoint) = viewpoint(cx, entity) else {
        return;
    };
    cx.enter_view(view);
    cx.views.steer(view).adopt(&viewpoint);
    cx.with(|bookmarks: &mut Bookmarks, _| bookmarks.current = Some(entity));
}

/// The button in a view's header, and its menu.
pub fn menu(ui: &mut Ui, cx: &Context, view: ViewId) -> Option<Intent> {
    let label = format!("{} bookmarks", view.title());
    let button = icons::add_button(ui, Icon::Bookmark, &label, theme::TEXT_WEAK);
    let shown = Popup::menu(&button.on_hover_text("Bookmarks")).show(|ui| {
        ui.set_min_width(200.0);
        let area = widgets::scroll_area(ROWS_IN_SIGHT * theme::ROW);
        let chosen = area.show(ui, |ui| entries(ui, cx, view)).inner;
        ui.separator();
        let key = ADD
            .shortcut(cx)
            .map_or(String::new(), |key| key_name(ui, key));
        let button = ui.add_enabled(ADD.can_run(cx), Button::new(ADD.label).shortcut_text(key));
        let add = move |cx: &mut Context| {
            cx.enter_view(view);
            add(cx);
        };
        chosen.or(button.clicked().then(|| Intent::new(add)))
    });
    shown?.inner
}

fn entries(ui: &mut Ui, cx: &Context, view: ViewId) -> Option<Intent> {
    if !has_any(cx) {
        ui.label(widgets::small("A bookmark keeps this view, for everyone."));
    }
    let mut intent = None;
    for row in listed(cx) {
        let entity = row.uuid;
        let entry = ui.add_enabled(!cx.is_walking(view), Button::new(excerpt(row.label())));
        let entry = entry.on_hover_text("Right-click selects it, to rename or delete.");
        if entry.clicked() {
            intent = Some(Intent::new(move |cx| go_to(cx, view, entity)));
        } else if entry.secondary_clicked() {
            intent = Some(Intent::new(move |cx| cx.select_and_reveal([entity])));
        }
    }
    intent
}
