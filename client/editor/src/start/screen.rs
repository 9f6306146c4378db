//! Drawing the start screen.

use egui::{
    Align, Align2, Button, Event, Frame, Id, Key, Label, Layout, Rect, Response, RichText, Role,
    ScrollArea, Sense, StrokeKind, Ui, WidgetInfo, pos2, vec2,
};
use jarvig_protocol::{Invite, printable};
use jarvig_view::time;

use super::new_world::Template;
use super::world_list::WorldList;
use super::{Choice, Section, StartScreen};
use crate::settings::{Destination, Visit};
use crate::text::sentence;
use crate::theme;
use crate::widgets::icons::{self, Icon};
use crate::widgets::{self, focus, keys, small};

const WIDTH: f32 = 820.0;
const HEIGHT: f32 = 520.0;
const TILE: f32 = 46.0;
const FIELD: f32 = 28.0;
const BUTTON: f32 = 76.0;

pub fn show_start_screen(ui: &mut Ui, start: &mut StartScreen) -> Option<Choice> {
    let window = ui.max_rect();
    ui.painter().rect_filled(window, 0, theme::BACKDROP);
    let margin = ((window.size() - vec2(WIDTH, HEIGHT)) / 2.0).max(vec2(16.0, 16.0));
    let page = Rect::from_min_max(window.min + margin, window.max - vec2(margin.x, 0.0));
    let mut ui = widgets::strip(ui, page, Layout::top_down(Align::Min));
    if start.opening.is_some() {
        ui.disable();
    }
    // An invite goes to its own field wherever the keyboard is, since any other would show it.
    let is_invite =
        |event: &Event| matches!(event, Event::Paste(text) if text.contains("jarvig://"));
    if ui.input(|input| input.events.iter().any(is_invite)) {
        start.link.clear();
        ui.memory_mut(|memory| memory.request_focus(Id::unique("Invite link")));
    }
    let mut choice = None;
    ScrollArea::vertical().show(&mut ui, |ui| {
        let name = RichText::new("JARVIG").font(theme::display());
        ui.label(name.color(theme::ACCENT).extra_letter_spacing(3.0));
        ui.label(RichText::new("Build 3D worlds, together.").color(theme::TEXT_WEAK));
        for warning in &start.warnings {
            ui.add(Label::new(small(warning).color(theme::WARNING)).wrap());
        }
        ui.add_space(2.0 * theme::PADDING);
        ui.spacing_mut().item_spacing.x = theme::PADDING;
        ui.columns_const(|[left, right]| {
            let height = card(right, 0.0, |ui| choice = create(ui, start));
            right.add_space(theme::PADDING - theme::GAP);
            let height = height + card(right, 0.0, |ui| choice = choice.take().or(join(ui, start)));
            card(left, height + theme::PADDING, |ui| {
                choice = choice.take().or(match &mut start.world_list {
                    Some(world_list) => server_worlds(ui, world_list),
                    None => recent(ui, start),
                });
            });
        });
    });
    start.has_begun = true;
    choice
}

/// Returns how high it has become.
fn card(ui: &mut Ui, height: f32, content: impl FnOnce(&mut Ui)) -> f32 {
    let frame = (Frame::NONE.fill(theme::PANEL).stroke((1.0, theme::BORDER)))
        .corner_radius(2 * theme::RADIUS)
        .inner_margin(theme::PADDING + theme::GAP);
    let height = (height - frame.total_margin().sum().y).max(0.0);
    let shown = frame.show(ui, |ui| {
        ui.set_min_size(vec2(ui.available_width(), height));
        ui.with_layout(Layout::top_down(Align::Min), content);
    });
    shown.response.rect.height()
}

fn heading(ui: &mut Ui, text: &str) {
    ui.label(widgets::title(text));
    ui.add_space(theme::GAP);
}

/// The line at the foot of a section: what it is doing or what went wrong, else `otherwise`.
fn footnote(ui: &mut Ui, start: &StartScreen, section: Section, otherwise: RichText) {
    let text = match (&start.opening, &start.problem) {
        (Some(opening), _) if opening.section == section => {
            small(format!("Starting {}…", printable(&opening.name))).color(theme::ACCENT)
        }
        (_, Some((at, cause))) if *at == section => small(cause).color(theme::ERROR),
        _ => otherwise,
    };
    ui.add(Label::new(text).wrap());
}

/// A button of two lines, which leaves `spare` points free at its right.
fn tile(ui: &mut Ui, [title, detail]: [&str; 2], is_on: Option<bool>, spare: f32) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), TILE), Sense::click());
    focus::mark_tile(&response);
    response.widget_info(|| match is_on {
        Some(on) => WidgetInfo::selected(Role::RadioButton, ui.is_enabled(), on, title),
        None => WidgetInfo::labeled(Role::Button, ui.is_enabled(), format!("{title}, {detail}")),
    });
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    let fill = match is_on {
        Some(true) => theme::ACCENT_FILL_WEAK,
        _ if response.contains_pointer() => theme::CONTROL,
        _ => theme::RAISED,
    };
    let border = if response.has_focus() {
        theme::ACCENT
    } else {
        fill
    };
    (ui.painter()).rect(rect, theme::RADIUS, fill, (1.0, border), StrokeKind::Inside);
    let width = rect.width() - 2.0 * theme::PADDING - spare;
    let lines = [
        (title, theme::BODY, theme::TEXT_STRONG, 7.0),
        (detail, theme::SMALL, theme::TEXT_WEAK, 25.0),
    ];
    for (text, font, color, top) in lines {
        let text = widgets::clipped(ui, text, font, color, width);
        (ui.painter()).galley(rect.min + vec2(theme::PADDING, top), text, color);
    }
    response
}

/// How high the rest of the left card is.
fn room(ui: &Ui) -> f32 {
    ui.min_rect().bottom().max(ui.max_rect().top() + 330.0) - ui.cursor().top()
}

fn server_worlds(ui: &mut Ui, world_list: &mut WorldList) -> Option<Choice> {
    let (is_new, mut choice) = (world_list.poll(), None);
    let line = widgets::line(ui, theme::ROW);
    let (title, close) = line.split_left_right_at_x(line.right() - theme::ROW);
    let text = widgets::title(&format!("Worlds on {}", world_list.invite.address()));
    widgets::add_in(ui, title, Label::new(text).truncate());
    let label = "Back to recent worlds";
    let id = Id::unique(label);
    let back = icons::button(ui, id, close, Icon::Cross, label, theme::TEXT_WEAK);
    if back.on_hover_text(label).clicked() || keys::is_pressed(ui, Key::Escape) {
        choice = Some(Choice::Browse(None));
    }
    let notice = |ui: &mut Ui, title: &str, text: &str| {
        let rect = Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), room(ui)));
        widgets::empty(ui, rect, title, text);
    };
    match &world_list.worlds {
        None => notice(ui, "Asking the server…", ""),
        Some(Err(error)) => notice(ui, "No list", &sentence(&error.to_string())),
        Some(Ok(_)) => {
            let (name, rect) = ("Find a world", widgets::line(ui, FIELD));
            let (field, is_entered) = field(ui, rect, &mut world_list.filter, [name, name], false);
            if is_new {
                field.request_focus();
            }
            let (shown, height) = (world_list.shown(), room(ui));
            let mut chosen = shown.first().filter(|_| is_entered);
            if shown.is_empty() {
                notice(ui, "No match", "No world has that in its name.");
            }
            let area = widgets::scroll_area(height).id_salt("worlds");
            area.show_rows(ui, TILE, shown.len(), |ui, rows| {
                for world in shown.get(rows).unwrap_or_default() {
                    let detail = match &world.server {
                        Some(server) => format!("Loaded on {}", printable(server)),
                        None => "Not loaded".into(),
                    };
                    if tile(ui, [&printable(&world.name), &detail], None, 0.0).clicked() {
                        chosen = Some(world);
                    }
                }
            });
            let open = |world: &_| Choice::Open(Destination::Invite(world_list.invite_to(world)));
            choice = choice.or(chosen.copied().map(open));
        }
    }
    choice
}

/// A button at the right of a tile, in its `place` from that edge.
fn tile_button(ui: &mut Ui, tile: &Response, place: u8, icon: Icon, label: &str) -> Response {
    let x = tile.rect.right() - 20.0 - f32::from(place) * theme::ROW;
    let rect = Rect::from_center_size(pos2(x, tile.rect.center().y), vec2(theme::ROW, theme::ROW));
    let id = tile.id.with(place);
    icons::button(ui, id, rect, icon, label, theme::TEXT_FAINT)
}

fn recent(ui: &mut Ui, start: &StartScreen) -> Option<Choice> {
    let room = room(ui);
    heading(ui, "Recent worlds");
    if start.recent.is_empty() {
        let advice = "Worlds that you start or join are listed here.";
        let rect = Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), room));
        widgets::empty(ui, rect, "None yet", advice);
        return None;
    }
    let mut choice = None;
    let area = widgets::scroll_area(room - 30.0).id_salt("recent");
    area.show(ui, |ui| {
        for (index, visit) in start.recent.iter().enumerate() {
            let chosen = world(ui, visit, index == 0 && !start.has_begun);
            choice = choice.take().or(chosen);
        }
    });
    footnote(ui, start, Section::Recent, small(""));
    choice
}

fn world(ui: &mut Ui, Visit { destination, time }: &Visit, takes_keyboard: bool) -> Option<Choice> {
    let (name, place) = match destination {
        Destination::Local(name) => (printable(name), "On this computer".into()),
        Destination::Invite(invite) => (printable(&invite.world), invite.address()),
    };
    let when = time.map(|time| format!("  ·  {}", time::brief(time)));
    let detail = place.clone() + &when.unwrap_or_default();
    let response = tile(ui, [&name, &detail], None, 2.0 * theme::ROW);
    if takes_keyboard {
        response.request_focus();
    }
    if let Destination::Invite(invite) = destination {
        let label = format!("List the worlds beside {name} on {place}");
        let list = tile_button(ui, &response, 1, Icon::Magnifier, &label);
        if list.on_hover_text("List this server's worlds").clicked() {
            return Some(Choice::Browse(Some(invite.clone())));
        }
        let label = format!("Forget {name} on {place}");
        let forget = tile_button(ui, &response, 0, Icon::Cross, &label);
        // The keyboard goes on to the next world, and a key that is held would forget them all.
        let is_delete = |event: &Event| matches!(keys::press(event), Some((Key::Delete, _, false)));
        let by_key = response.has_focus() && ui.input(|input| input.events.iter().any(is_delete));
        let forget = forget.on_hover_text("Forget this invite (Delete)");
        if by_key || forget.clicked() {
            return Some(Choice::Forget(destination.clone()));
        }
    }
    (response.clicked()).then(|| Choice::Open(destination.clone()))
}

/// Also says whether Enter was pressed in it.
fn field(
    ui: &mut Ui,
    rect: Rect,
    text: &mut String,
    [name, hint]: [&str; 2],
    secret: bool,
) -> (Response, bool) {
    // `lost_focus` would also hold just after the keyboard has gone to another field.
    let had_keyboard = ui.memory(|memory| memory.has_focus(Id::unique(name)));
    let edit = widgets::text_field(ui, Id::unique(name), rect, text, hint).password(secret);
    let field = widgets::add_in(ui, rect, edit).accessible_name(name);
    let is_entered = had_keyboard && keys::is_pressed(ui, Key::Enter);
    if is_entered {
        // If it is refused, the user goes on typing.
        field.request_focus();
    }
    (field, is_entered)
}

/// A field with a button beside it. Says whether the text changed, and whether it was handed in.
fn entry(ui: &mut Ui, text: &mut String, [name, hint, verb]: [&str; 3], secret: bool) -> [bool; 2] {
    let line = widgets::line(ui, FIELD);
    let rect = line.with_max_x(line.right() - BUTTON - 2.0 * theme::GAP);
    let (field, is_entered) = field(ui, rect, text, [name, hint], secret);
    let button =
        Button::new(RichText::new(verb).color(theme::TEXT_STRONG)).fill(theme::ACCENT_FILL);
    let at = Align2::RIGHT_CENTER.align_size_within_rect(vec2(BUTTON, FIELD), line);
    let is_clicked = ui.place(at, button).clicked();
    [field.changed(), is_clicked || is_entered]
}

fn create(ui: &mut Ui, start: &mut StartScreen) -> Option<Choice> {
    heading(ui, "Start a local world");
    for template in Template::ALL {
        let is_on = Some(start.template == template);
        if tile(ui, [template.title(), template.about()], is_on, 0.0).clicked() {
            start.template = template;
        }
    }
    ui.add_space(theme::GAP);
    if !start.has_begun && start.recent.is_empty() {
        ui.memory_mut(|memory| memory.request_focus(Id::unique("World name")));
    }
    let words = ["World name", "Name (optional)", "Create"];
    let [changed, entered] = entry(ui, &mut start.name, words, false);
    start.problem.take_if(|_| changed);
    let about = small("It is kept on this computer, and saved as you work.");
    footnote(ui, start, Section::Create, about);
    entered.then_some(Choice::Create)
}

fn join(ui: &mut Ui, start: &mut StartScreen) -> Option<Choice> {
    heading(ui, "Join with an invite");
    let words = ["Invite link", "Paste a jarvig:// link", "Join"];
    let [changed, entered] = entry(ui, &mut start.link, words, true);
    start.problem.take_if(|_| changed);
    let verdict = match start.link.parse::<Invite>() {
        _ if start.link.is_empty() => small("An admin makes one with “jarvig invite”."),
        Ok(invite) => small(format!("{} on {}", invite.world, invite.address())).color(theme::GOOD),
        Err(error) => small(sentence(&error.to_string())).color(theme::WARNING),
    };
    footnote(ui, start, Section::Join, verdict);
    if let Ok(invite) = start.link.parse::<Invite>()
        && (ui.link(small("List this server's worlds").color(theme::ACCENT))).clicked()
    {
        return Some(Choice::Browse(Some(invite)));
    }
    entered.then_some(Choice::Join)
}
