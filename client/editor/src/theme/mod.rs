//! How the editor looks. Every colour, size and typeface is named here, by its role.

pub mod viewport;

use std::sync::Arc;

use egui::epaint::text::VariationCoords;
use egui::style::{ScrollStyle, WidgetVisuals};
use egui::{
    Color32, Context, FontData, FontDefinitions, FontFamily, FontId, FontTweak, Margin, Shadow,
    Stroke, Style, TextStyle, Theme, vec2,
};
use jarvig_protocol::TypeInfo;

/// Behind the bars, and inside text fields.
pub const BACKDROP: Color32 = Color32::from_rgb(0x0f, 0x10, 0x13);
pub const PANEL: Color32 = Color32::from_rgb(0x17, 0x19, 0x1d);
/// Behind a panel's tabs.
pub const TAB_STRIP: Color32 = Color32::from_rgb(0x12, 0x13, 0x17);
/// Section headers, menus and tooltips.
pub const RAISED: Color32 = Color32::from_rgb(0x1f, 0x22, 0x27);
pub const CONTROL: Color32 = Color32::from_rgb(0x29, 0x2c, 0x33);
pub const CONTROL_HOVERED: Color32 = Color32::from_rgb(0x35, 0x39, 0x42);
pub const BORDER: Color32 = Color32::from_rgb(0x28, 0x2b, 0x31);
/// Behind what floats over the picture.
pub const SCRIM: Color32 = Color32::from_rgba_premultiplied(0x0b, 0x0c, 0x0f, 0xc8);
pub const SHADOW: Color32 = Color32::from_black_alpha(0x70);
/// Leaves a picture as it is.
pub const UNTINTED: Color32 = Color32::WHITE;
/// The opacity of fields that can be read but not changed.
pub const READ_ONLY_ALPHA: f32 = 0.75;

pub const TEXT_STRONG: Color32 = Color32::from_rgb(0xf3, 0xf4, 0xf7);
pub const TEXT: Color32 = Color32::from_rgb(0xcf, 0xd2, 0xda);
pub const TEXT_WEAK: Color32 = Color32::from_rgb(0x93, 0x98, 0xa5);
pub const TEXT_FAINT: Color32 = Color32::from_rgb(0x6d, 0x72, 0x7f);

pub const ACCENT: Color32 = Color32::from_rgb(0xa3, 0x96, 0xff);
/// Behind the primary selection, and selected text.
pub const ACCENT_FILL: Color32 = Color32::from_rgb(0x45, 0x3b, 0x9c);
/// Behind the rest of the selection.
pub const ACCENT_FILL_WEAK: Color32 = Color32::from_rgb(0x30, 0x2b, 0x63);

/// Instances of prefabs, and their overrides.
pub const PREFAB: Color32 = Color32::from_rgb(0x7c, 0xb8, 0xff);

pub const GOOD: Color32 = Color32::from_rgb(0x56, 0xc8, 0x8b);
pub const WARNING: Color32 = Color32::from_rgb(0xee, 0xb8, 0x50);
pub const ERROR: Color32 = Color32::from_rgb(0xff, 0x78, 0x78);

/// X, Y and Z; also red, green and blue.
pub const AXES: [Color32; 3] = [
    Color32::from_rgb(0xee, 0x5f, 0x67),
    Color32::from_rgb(0x7c, 0xc9, 0x5b),
    Color32::from_rgb(0x58, 0x9d, 0xf6),
];

/// Colleagues. None is the accent, or the colour of a status.
const COLLEAGUES: [Color32; 8] = [
    Color32::from_rgb(0x5c, 0xc8, 0xe8),
    Color32::from_rgb(0xf5, 0x9e, 0x6b),
    Color32::from_rgb(0xb4, 0xd4, 0x62),
    Color32::from_rgb(0xf0, 0x8c, 0xc4),
    Color32::from_rgb(0x7f, 0xa8, 0xff),
    Color32::from_rgb(0xe0, 0xd0, 0x8a),
    Color32::from_rgb(0x5f, 0xd6, 0xc0),
    Color32::from_rgb(0xd2, 0x9b, 0xf0),
];

/// Custom types that have no colour of their own.
const TYPES: [Color32; 10] = [
    Color32::from_rgb(0xf2, 0x8b, 0x50),
    Color32::from_rgb(0xe8, 0xcb, 0x4f),
    Color32::from_rgb(0xa6, 0xd4, 0x55),
    Color32::from_rgb(0x4f, 0xcf, 0x9a),
    Color32::from_rgb(0x45, 0xc8, 0xd6),
    Color32::from_rgb(0x62, 0xa5, 0xf7),
    Color32::from_rgb(0xc5, 0x8a, 0xf2),
    Color32::from_rgb(0xee, 0x7f, 0xcf),
    Color32::from_rgb(0xf2, 0x7d, 0x92),
    Color32::from_rgb(0xc9, 0xa8, 0x82),
];

/// Between things that belong together.
pub const GAP: f32 = 4.0;
/// Between a panel's edge and its content.
pub const PADDING: f32 = 12.0;
pub const RADIUS: u8 = 4;
/// The height of an outliner row and of a control.
pub const ROW: f32 = 22.0;
/// The height of a row of two lines.
pub const TALL_ROW: f32 = 38.0;
pub const LOG_ROW: f32 = 18.0;
/// The height of the menu bar.
pub const BAR: f32 = 32.0;
pub const STATUS_BAR: f32 = 26.0;
pub const INDENT: f32 = 14.0;
pub const LABEL_WIDTH: f32 = 96.0;
/// A type's badge on a row, and its side where there is no room for its label.
pub const BADGE_HEIGHT: f32 = 15.0;
pub const BADGE_PATCH: f32 = 9.0;
pub const DIM_BADGE_ALPHA: f32 = 0.45;

pub const TAB_BAR: f32 = 28.0;
pub const SMALLEST_PANEL: f32 = 90.0;
pub const OUTLINER_WIDTH: f32 = 260.0;
pub const INSPECTOR_WIDTH: f32 = 340.0;
/// Of the content browser and the output log.
pub const DRAWER_HEIGHT: f32 = 180.0;

pub const BODY: FontId = FontId::proportional(13.0);
pub const SMALL: FontId = FontId::proportional(11.5);
pub const BADGE: FontId = FontId::proportional(10.5);
/// Fits a uuid beside its label.
pub const MONO_SMALL: FontId = FontId::monospace(10.0);
pub const MONO: FontId = FontId::monospace(11.0);
const SEMIBOLD: &str = "semibold";

/// For titles.
pub fn strong() -> FontId {
    FontId::new(12.5, FontFamily::Name(SEMIBOLD.into()))
}

/// For the product's name on the start screen.
pub fn display() -> FontId {
    FontId::new(26.0, FontFamily::Name(SEMIBOLD.into()))
}

/// A user's colour. It follows from the name alone, so it is the same in every editor.
pub fn colleague(name: &str) -> Color32 {
    let hash = (name.bytes()).fold(0, |hash, byte| (hash * 53 + usize::from(byte)) % 65_521);
    COLLEAGUES[hash % COLLEAGUES.len()]
}

/// A custom type's colour: its own, or else one that follows from its id, and so outlasts a rename.
pub fn type_color(info: &TypeInfo) -> Color32 {
    (info.marker.color).map_or(TYPES[usize::from(info.id.0) % TYPES.len()], swatch)
}

/// A linear colour for a new type that would otherwise look like one of the others.
pub fn spare_type_color<'a>(
    new: &TypeInfo,
    others: impl Iterator<Item = &'a TypeInfo>,
) -> Option<[f64; 3]> {
    let used = Vec::from_iter(others.map(type_color));
    let spare = TYPES.into_iter().find(|color| !used.contains(color));
    let [r, g, b, _] = egui::Rgba::from(spare?).to_array();
    (used.contains(&type_color(new)))
        .then(|| [r, g, b].map(|part| (f64::from(part) * 1e3).round() / 1e3))
}

/// Dark or light, whichever reads better on a fill.
pub fn text_on(fill: Color32) -> Color32 {
    match egui::Rgba::from(fill).intensity() > 0.18 {
        true => BACKDROP,
        false => TEXT_STRONG,
    }
}

/// A linear colour of any brightness, as the screen can show it.
pub fn swatch(linear: [f64; 3]) -> Color32 {
    let peak = linear.into_iter().fold(1.0, f64::max);
    let [r, g, b] = linear.map(|channel| (channel / peak) as f32);
    egui::Rgba::from_rgb(r, g, b).into()
}

/// Dresses a context. It takes effect with the next frame.
pub fn install(ctx: &Context) {
    ctx.set_fonts(fonts());
    ctx.set_theme(Theme::Dark);
    ctx.style_mut_of(Theme::Dark, style);
}

fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families.remove(&FontFamily::Proportional);
    for (name, family, weight) in [
        ("Inter", FontFamily::Proportional, 400.0),
        ("Inter Semibold", FontFamily::Name(SEMIBOLD.into()), 600.0),
    ] {
        let tweak = FontTweak {
            coords: VariationCoords::new([(b"wght", weight)]),
            hinting: Some(false),
            ..FontTweak::default()
        };
        let data = FontData::from_static(damascene_fonts_inter::INTER_VARIABLE).tweak(tweak);
        fonts.font_data.insert(name.into(), Arc::new(data));
        let names = std::iter::once(name.into()).chain(fallbacks.iter().flatten().cloned());
        fonts.families.insert(family, names.collect());
    }
    fonts
}

fn style(style: &mut Style) {
    style.text_styles = [
        (TextStyle::Body, BODY),
        (TextStyle::Button, BODY),
        (TextStyle::Small, SMALL),
        (TextStyle::Heading, strong()),
        (TextStyle::Monospace, MONO),
    ]
    .into();
    style.interaction.selectable_labels = false;
    style.interaction.resize_grab_radius_side = 3.0;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(2.0 * GAP, GAP);
    spacing.button_padding = vec2(2.0 * GAP, 3.0);
    spacing.interact_size.y = ROW;
    spacing.menu_margin = Margin::same(6);
    spacing.icon_width = 16.0;
    spacing.scroll = ScrollStyle::floating();
    spacing.scroll.bar_width = 8.0;
    spacing.scroll.dormant_handle_opacity = 0.3;
    spacing.scroll.fade.strength = 0.0;

    let visuals = &mut style.visuals;
    visuals.panel_fill = PANEL;
    visuals.window_fill = RAISED;
    visuals.window_stroke = Stroke::new(1.0, CONTROL_HOVERED);
    visuals.extreme_bg_color = BACKDROP;
    visuals.faint_bg_color = RAISED;
    visuals.weak_text_color = Some(TEXT_WEAK);
    visuals.warn_fg_color = WARNING;
    visuals.error_fg_color = ERROR;
    visuals.hyperlink_color = ACCENT;
    visuals.selection.bg_fill = ACCENT_FILL;
    visuals.selection.stroke = Stroke::new(1.0, TEXT_STRONG);
    visuals.text_cursor.stroke = Stroke::new(1.5, ACCENT);
    // A blinking cursor would keep an idle editor drawing.
    visuals.text_cursor.blink = false;
    visuals.popup_shadow = Shadow {
        offset: [0, 6],
        blur: 18,
        spread: 0,
        color: SHADOW,
    };
    visuals.window_shadow = visuals.popup_shadow;

    let widget = |fill, border, text| WidgetVisuals {
        bg_fill: fill,
        weak_bg_fill: fill,
        bg_stroke: Stroke::new(1.0, border),
        corner_radius: RADIUS.into(),
        fg_stroke: Stroke::new(1.5, text),
        expansion: 0.0,
    };
    let widgets = &mut visuals.widgets;
    widgets.noninteractive = widget(PANEL, BORDER, TEXT);
    widgets.inactive = widget(CONTROL, CONTROL, TEXT);
    widgets.hovered = widget(CONTROL_HOVERED, CONTROL_HOVERED, TEXT_STRONG);
    widgets.active = widget(CONTROL_HOVERED, ACCENT, TEXT_STRONG);
    widgets.open = widget(CONTROL_HOVERED, CONTROL_HOVERED, TEXT_STRONG);
}
