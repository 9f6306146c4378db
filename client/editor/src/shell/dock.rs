//! The panels as tabs that can be dragged, split and closed.

use egui::{
    Color32, FocusDirection, Id, Rect, Response, Role, Sense, Stroke, Style, Ui, Visuals,
    WidgetInfo, WidgetText, vec2,
};
use egui_tiles::{
    Behavior, ResizeState, SimplificationOptions, TabState, Tabs, Tile, TileId, Tiles, Tree,
    UiResponse,
};

use crate::framework::{Editor, Intent, Layout, Pane, PaneName, Panel, Registry, ViewRenderer};
use crate::widgets::icons::{self};
use crate::{theme, widgets};

const CROSS: f32 = 18.0;

struct Dock<'a> {
    editor: &'a mut Editor,
    renderer: &'a mut dyn ViewRenderer,
    /// The panel whose first control is to get the keyboard.
    entered: Option<Pane>,
    /// What the tabs have left free of the bar that was drawn last.
    free: Rect,
}

pub fn show(
    ui: &mut Ui,
    editor: &mut Editor,
    renderer: &mut dyn ViewRenderer,
    entered: Option<Pane>,
) {
    let rect = ui.available_rect_before_wrap();
    editor.context_mut().layout.fit(rect.size());
    if let Some((_, place)) = &mut editor.context_mut().layout.maximized {
        *place = rect.with_min_y(rect.top() + theme::TAB_BAR);
    }
    // Panels may open and close each other while they are drawn, so a copy is laid out.
    let before = editor.layout.clone();
    let mut tree = match before.maximized {
        Some((pane, _)) => Tree::new_tabs(Id::unique("maximized"), vec![pane.0.into()]),
        None => before.tree.clone(),
    };
    let mut dock = Dock {
        editor,
        renderer,
        entered,
        free: Rect::NOTHING,
    };
    tree.ui(&mut dock, ui);
    if editor.layout == before && before.maximized.is_none() {
        editor.context_mut().layout.tree = tree;
    }
    if editor.layout != before {
        ui.request_repaint();
    }

    if !(editor.registry.panels.iter()).any(|panel| editor.layout.is_open(panel.pane)) {
        let advice = "The Window menu opens panels again, or resets the layout.";
        widgets::empty(ui, rect, "Every panel is closed", advice);
    }
}

impl Behavior<PaneName> for Dock<'_> {
    fn pane_ui(&mut self, ui: &mut Ui, _: TileId, name: &mut PaneName) -> UiResponse {
        let Some(&panel @ Panel { pane, .. }) = self.editor.registry.find_panel(name) else {
            return UiResponse::None;
        };
        let (editor, rect) = (&mut *self.editor, ui.max_rect());
        // Its widgets keep their ids, and so their state, wherever the panel is docked.
        let builder = egui::UiBuilder::new().scope_id(Id::unique(pane));
        let ui = &mut ui.new_child(builder.max_rect(rect));
        ui.set_clip_rect(rect);
        widgets::offer_header(ui, self.free);
        let is_pressed = ui.input(|input| input.pointer.any_pressed());
        if is_pressed && ui.rect_contains_pointer(rect) && editor.pane != pane {
            editor.apply([enter(pane)]);
        }
        // With nothing in focus, "next" is the first control that is drawn.
        let is_entered = panel.focuses_control && self.entered == Some(pane);
        if is_entered {
            ui.memory_mut(|memory| memory.move_focus(FocusDirection::Next));
        }
        (panel.show)(ui, editor, self.renderer);
        if is_entered {
            ui.memory_mut(|memory| memory.move_focus(FocusDirection::None));
        }
        UiResponse::None
    }

    fn tab_title_for_pane(&mut self, name: &PaneName) -> WidgetText {
        panel_title(&self.editor.registry, name).into()
    }

    fn tab_title_for_tile(&mut self, tiles: &Tiles<PaneName>, tile: TileId) -> WidgetText {
        title(&self.editor.registry, tiles, tile).into()
    }

    fn tab_ui(
        &mut self,
        tiles: &mut Tiles<PaneName>,
        ui: &mut Ui,
        id: Id,
        tile: TileId,
        state: &TabState,
    ) -> Response {
        let registry = &self.editor.registry;
        let name = title(registry, tiles, tile);
        let pane = (tiles.get_pane(&tile)).and_then(|name| Some(registry.find_panel(name)?.pane));
        let text = widgets::clipped(ui, &name, theme::strong(), Color32::PLACEHOLDER, 240.0);
        let width = theme::PADDING + text.size().x + CROSS + theme::GAP;
        let (_, rect) = ui.allocate_space(vec2(width, ui.available_height()));
        let response = ui.interact(rect, id, Sense::CLICK | Sense::DRAG);
        let label = format!("{name} tab");
        response.widget_info(|| WidgetInfo::selected(Role::Tab, true, state.active, &label));
        if state.is_being_dragged {
            return response;
        }

        let is_pointed_at = ui.rect_contains_pointer(rect);
        let has_keyboard = state.active && pane == Some(self.editor.pane);
        let color = match state.active || is_pointed_at {
            _ if has_keyboard => theme::TEXT_STRONG,
            true => theme::TEXT,
            false => theme::TEXT_FAINT,
        };
        if state.active {
            ui.painter().rect_filled(rect, 0, theme::PANEL);
        }
        if has_keyboard {
            (ui.painter()).hline(rect.x_range(), rect.top() + 1.0, (2.0, theme::ACCENT));
        }
        let left = rect.left_center() + vec2(theme::PADDING, 0.0);
        widgets::paint_text(ui, left, text, color);
        if let Some(pane) = pane.filter(|_| is_pointed_at) {
            let cross = rect.with_min_x(rect.right() - CROSS - 2.0);
            let cross = icons::cross(ui, id.with("close"), cross, &format!("Close {name}"));
            if cross.clicked() || response.middle_clicked() {
                self.editor
                    .apply([Intent::new(move |cx| cx.close_panel(pane))]);
            }
        }
        (self.editor).apply(pane.filter(|_| response.clicked()).map(enter));
        response
    }

    fn tab_bar_trailing_ui(&mut self, _: &Tiles<PaneName>, ui: &mut Ui, _: TileId, _: &Tabs) {
        let bar = ui.max_rect();
        self.free = bar.with_min_x(ui.cursor().left().min(bar.right()));
    }

    fn tab_bar_height(&self, _: &Style) -> f32 {
        theme::TAB_BAR
    }

    fn tab_bar_color(&self, _: &Visuals) -> Color32 {
        theme::TAB_STRIP
    }

    fn min_size(&self) -> f32 {
        theme::SMALLEST_PANEL
    }

    fn resize_stroke(&self, _: &Style, state: ResizeState) -> Stroke {
        match state {
            ResizeState::Idle => Stroke::new(1.0, theme::BORDER),
            ResizeState::Hovering | ResizeState::Dragging => Stroke::new(2.0, theme::ACCENT),
        }
    }

    fn drag_preview_stroke(&self, _: &Visuals) -> Stroke {
        Stroke::new(1.0, theme::ACCENT)
    }

    fn drag_preview_color(&self, _: &Visuals) -> Color32 {
        theme::ACCENT.gamma_multiply(0.25)
    }

    fn simplification_options(&self) -> SimplificationOptions {
        Layout::simplification()
    }
}

fn enter(pane: Pane) -> Intent {
    Intent::new(move |cx| cx.enter_panel(pane)).keeping_drafts()
}

fn panel_title(registry: &Registry, name: &str) -> &'static str {
    registry.find_panel(name).map_or("", |panel| panel.title)
}

/// A group of panels is called by the names of those that are open.
fn title(registry: &Registry, tiles: &Tiles<PaneName>, tile: TileId) -> String {
    match tiles.get(tile) {
        Some(Tile::Pane(name)) => panel_title(registry, name).into(),
        Some(Tile::Container(group)) => {
            let open = (group.children()).filter(|child| tiles.is_visible_in_layout(**child));
            Vec::from_iter(open.map(|child| title(registry, tiles, *child))).join(", ")
        }
        None => String::new(),
    }
}
