//! The content browser: the world's prefabs, meshes, materials and textures.

mod folders;
mod intents;
mod library;
mod panel;
mod picker;
mod swap;
#[cfg(test)]
mod tests;
mod tile;

use jarvig_protocol::AssetUuid;
use jarvig_protocol::wire::{Query, QueryResult};

use self::folders::dialog::{FolderDialog, Question};
pub use self::intents::inspect;
use self::library::Library;
pub use self::picker::{AssetChoice, picker};
pub use self::tile::{asset_buttons, thumbnail};
use crate::framework::{
    Action, Context, DockArea, Feature, Menu, Pane, Panel, Registry, UiSlot, WorldChange,
};

pub const PANE: Pane = Pane("Content");

const NEW_MATERIAL: Action =
    Action::edit("New material", |cx| cx.with(ContentBrowser::new_material)).moves_keyboard();

const NEW_FOLDER: Action = Action::edit("New folder in Content…", |cx| {
    cx.with(|browser: &mut ContentBrowser, _| {
        browser.ask(Question::New(browser.library.folders.current().into()))
    })
})
.moves_keyboard();

pub fn register(registry: &mut Registry) {
    registry.feature(ContentBrowser::default());
    registry.menu(Menu::Edit, 710, &[NEW_MATERIAL, NEW_FOLDER]);
    registry.menu(Menu::Prefab, 400, &[swap::SWAP]);
    registry.ui(UiSlot::Floating, swap::show);
    registry.ui(UiSlot::Floating, folders::dialog::show);
    registry.panel(Panel {
        pane: PANE,
        title: "Content",
        number: 5,
        go_to_label: "Go to the content",
        toggle_key: None,
        area: DockArea::Bottom,
        focuses_control: true,
        show: panel::show,
    });
}

#[derive(Default)]
pub struct ContentBrowser {
    pub library: Library,
    /// The asset that the inspector shows in place of the selection.
    pub selected: Option<AssetUuid>,
    /// There from when the user opens that asset until the inspector has turned to it.
    pub opened: Option<Opened>,
    sources_are_stale: bool,
    is_asking: bool,
    /// Whether the user is choosing another prefab for the selected instances.
    is_swapping: bool,
    dialog: Option<FolderDialog>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opened {
    Existing,
    /// It has just been made, and awaits a name.
    New,
}

impl Feature for ContentBrowser {
    fn world_changed(&mut self, cx: &mut Context, change: WorldChange) {
        if change.changes_assets {
            self.library.rebuild(cx.snapshot());
            self.sources_are_stale = true;
        }
    }

    /// Sources are not streamed, and are worth a read only to someone who looks for them.
    fn update(&mut self, cx: &mut Context) {
        let is_looking = !self.library.search.is_empty() || self.selected.is_some();
        if is_looking && self.sources_are_stale && !self.is_asking {
            (self.sources_are_stale, self.is_asking) = (false, true);
            cx.ask(Query::Assets, |browser: &mut Self, _, result| {
                browser.is_asking = false;
                if let Ok(QueryResult::Content(content)) = result {
                    browser.library.note_sources(content.assets);
                }
            });
        }
    }
}
