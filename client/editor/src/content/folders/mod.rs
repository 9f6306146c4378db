//! The folders of Content: browsing, making and renaming them, and moving assets between them.

pub(super) mod dialog;
pub(super) mod model;
#[cfg(test)]
mod tests;
pub(super) mod view;

use std::borrow::Cow;

use jarvig_protocol::{AssetUuid, Command, excerpt, folder, printable};

use super::{ContentBrowser, PANE};
use crate::framework::{Context, Intent, Then};

/// What is put in another folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Moved {
    Assets(Vec<AssetUuid>),
    Folder(String),
}

/// What the editor calls a folder.
pub fn name(path: &str) -> Cow<'_, str> {
    label(folder::split(path).1)
}

/// Likewise, with the way to it.
pub fn label(path: &str) -> Cow<'_, str> {
    printable(if path.is_empty() { "Content" } else { path })
}

pub(super) fn open(path: &str) -> Intent {
    let path = path.to_owned();
    Intent::with(move |browser: &mut ContentBrowser, _| browser.library.open_folder(&path))
}

fn put(moved: Moved, to: &str) -> Intent {
    let to = folder::normalized(to);
    Intent::with(move |browser: &mut ContentBrowser, cx| match moved {
        Moved::Assets(assets) => browser.move_assets(cx, assets, to),
        Moved::Folder(from) => {
            let to = folder::joined(&to, folder::split(&from).1);
            browser.rename_folder(cx, "Move", from, to);
        }
    })
}

impl ContentBrowser {
    fn move_assets(&mut self, cx: &mut Context, assets: Vec<AssetUuid>, folder: String) {
        let what = match &assets[..] {
            [one] if let Some(item) = self.library.get(*one) => excerpt(&item.label).to_string(),
            many => format!("{} assets", many.len()),
        };
        let what = format!("{what} in {}", excerpt(&label(&folder)));
        let commands = [Command::MoveAssets { assets, folder }];
        let label = format!("Put {what}");
        cx.send(PANE, label.clone(), &commands, Then::Log(label));
    }

    fn rename_folder(&mut self, cx: &mut Context, verb: &str, from: String, to: String) {
        let is_filled = self.library.folders.is_filled(&from);
        self.library.folders.rename(&from, &to);
        self.library.apply_filter();
        if is_filled && from != to {
            let label = format!("{verb} the folder {}", excerpt(&name(&from)));
            cx.send(
                PANE,
                label,
                &[Command::RenameFolder { from, to }],
                Then::Nothing,
            );
        }
    }
}
