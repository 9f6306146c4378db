//! What a row shows of its place in an instance of a prefab.

use std::cell::RefCell;

use egui::{Id, Rect, Role, Sense, Ui, WidgetInfo};
use foldhash::{HashMap, HashSet};
use jarvig_protocol::EntityUuid;

use crate::framework::Context;
use crate::theme;
use crate::widgets::icons::{self, Icon};

const ICON: f32 = 16.0;

/// For the instances whose rows have been shown: the parts to which children were added, and the
/// root if there are any. It lasts for one version of the hierarchy.
#[derive(Debug, Default)]
pub struct AddedChildren(RefCell<(u64, HashMap<EntityUuid, HashSet<EntityUuid>>)>);

impl AddedChildren {
    fn has_some(&self, cx: &Context, entity: EntityUuid) -> bool {
        let Some(root) = cx.scene().instance_root(entity) else {
            return false;
        };
        let (hierarchy, (version, by_root)) = (&cx.world.hierarchy, &mut *self.0.borrow_mut());
        if std::mem::replace(version, hierarchy.version()) != hierarchy.version() {
            by_root.clear();
        }
        let holders = by_root.entry(root).or_insert_with(|| {
            let added = hierarchy.subtree(root).skip(1).filter(|row| !row.is_part);
            added
                .flat_map(|row| row.parent.into_iter().chain([root]))
                .collect()
        });
        holders.contains(&entity)
    }
}

/// Paints a bar at the edge of a row that differs from its prefab, and icons at the left of `room`,
/// which it takes them from. Says whether the entity is a root or a part.
pub fn show(
    ui: &Ui,
    cx: &Context,
    added_children: &AddedChildren,
    entity: EntityUuid,
    row: Rect,
    room: &mut Rect,
) -> bool {
    let (scene, snapshot) = (cx.scene(), cx.snapshot());
    let explain = |rect, about: String| {
        let response = ui.interact(
            rect,
            Id::unique(("prefab mark", entity, &about)),
            Sense::hover(),
        );
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &about));
        response.on_hover_text(about);
    };
    let name = || cx.describe(&[entity]);
    let added = (scene.added_to(entity)).map(|root| {
        (
            Icon::Plus,
            format!("{} was added to {}", name(), cx.describe(&[root])),
        )
    });
    let root = (scene.prefab_label(entity)).map(|prefab| {
        (
            Icon::Prefab,
            format!("{} is an instance of {prefab}", name()),
        )
    });
    let is_member = root.is_some() || scene.hierarchy.info(entity).is_some_and(|row| row.is_part);
    for (icon, about) in added.into_iter().chain(root) {
        let (rect, rest) = room.split_left_right_at_x(room.left() + ICON);
        let center = rect.center() - egui::vec2(theme::GAP / 2.0, 0.0);
        icons::paint(ui.painter(), center, icon, theme::PREFAB);
        explain(rect, about);
        *room = rest;
    }
    // A root that is folded stands for its parts too.
    let differs = || {
        snapshot.has_overrides(entity)
            || snapshot.overrides(entity).next().is_some()
            || added_children.has_some(cx, entity)
    };
    if is_member && differs() {
        let edge = row.with_max_x(row.left() + theme::GAP);
        ui.painter().vline(
            edge.center().x,
            edge.y_range().shrink(3.0),
            (2.0, theme::PREFAB),
        );
        explain(edge, format!("{} has overrides", name()));
    }
    is_member
}
