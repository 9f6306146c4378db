//! Who else is here.

use egui::{Button, RichText, Ui};
use jarvig_link::Presence;
use jarvig_protocol::printable;

use super::is_following;
use super::presence::Peers;
use crate::framework::{Editor, Intent};
use crate::theme;
use crate::widgets::small;

/// The colleagues after these share one menu.
const CHIPS: usize = 4;
const NAME_CHARS: usize = 14;

/// For a bar that is laid out from the right.
pub fn show(ui: &mut Ui, editor: &mut Editor) {
    let (peers, mut intent) = (editor.replica().colleagues().collect::<Vec<_>>(), None);
    let (first, rest) = peers.split_at(peers.len().min(CHIPS));
    if !rest.is_empty() {
        ui.menu_button(small(format!("+{}", rest.len())), |ui| {
            egui::ScrollArea::vertical().show(ui, |ui| {
                for peer in rest {
                    let name = &peer.colleague.user.name;
                    let name = RichText::new(printable(name)).color(theme::colleague(name));
                    ui.menu_button(name, |ui| menu(ui, editor, peer, &mut intent));
                }
            });
        });
    }
    for peer in first.iter().rev() {
        let name = &peer.colleague.user.name;
        let (color, shown) = (theme::colleague(name), printable(name));
        let mut text: String = shown.chars().take(NAME_CHARS).collect();
        if text.len() < shown.len() {
            text.push('…');
        }
        let chip = match is_following(editor, peer.colleague.peer_id) {
            true => Button::new(small(text).color(theme::BACKDROP)).fill(color),
            false => Button::new(small(text).color(color)).stroke((1.0, color)),
        };
        let chip = ui.push_id(peer.colleague.peer_id.0, |ui| {
            let chip = ui.add(chip.corner_radius(theme::ROW / 2.0));
            chip.accessible_name(format!("Colleague {shown}"))
        });
        egui::Popup::menu(&chip.inner).show(|ui| menu(ui, editor, peer, &mut intent));
    }
    editor.apply(intent);
}

fn menu(ui: &mut Ui, editor: &Editor, peer: &Presence, intent: &mut Option<Intent>) {
    let (user, peer_id) = (&peer.colleague.user, peer.colleague.peer_id);
    ui.set_min_width(140.0);
    ui.label(small(format!("{} ({})", printable(&user.name), user.role)));
    let (text, followed) = match is_following(editor, peer_id) {
        true => ("Stop following", None),
        false => ("Follow", Some(peer_id)),
    };
    let visit = Intent::with(move |peers: &mut Peers, cx| peers.visit(cx, peer_id));
    let follow = Intent::with(move |peers: &mut Peers, cx| peers.follow_colleague(cx, followed));
    for (label, choice) in [("Go to", visit), (text, follow)] {
        if (ui.add_enabled(peer.viewpoint.is_some(), Button::new(label))).clicked() {
            // These would move the camera that a player is to come back to.
            *intent = Some(choice).filter(|_| !editor.is_playing());
        }
    }
}
