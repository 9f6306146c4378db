//! All that the user does with assets, components and files.

mod assets;
mod components;
mod files;

use std::time::Duration;

use jarvig_protocol::snapshot::ChangeCursor;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{AssetKind, AssetUuid, Refusal, TypeId};

pub use self::files::{Chore, FileDialog, FileJob, Transfer};
use super::queries::Asker;
use super::{Editor, Place};
use crate::editor::actions::ContentAction;
use crate::editor::layout::Pane;
use crate::editor::model::content::Library;

/// How often the progress of a file is looked at.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct ContentBrowser {
    pub library: Library,
    pub dialog: Option<FileDialog>,
    /// The first is under way.
    pub transfers: Vec<Transfer>,
    /// The control that an action has asked to be given the keyboard.
    pub summoned: Option<Summons>,
    /// The snapshot that the library was made from.
    listed: Option<ChangeCursor>,
    sources_are_stale: bool,
    is_asking: bool,
    /// The version of the selection when the inspector turned to an asset.
    selection: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Summons {
    AddComponent,
    Name,
}

/// What the content browser and the inspector tell the editor.
#[derive(Clone, Debug, PartialEq)]
pub enum ContentIntent {
    Filter(String, Option<AssetKind>),
    /// Shows an asset in the inspector, or with none the selection again.
    Inspect(Option<AssetUuid>),
    /// Puts a mesh in the world.
    Place(AssetUuid),
    /// Gives the selection a mesh or a material.
    Assign(AssetUuid),
    Duplicate(AssetUuid),
    Delete(AssetUuid),
    SelectUsers(AssetUuid),
    AddComponent(TypeId),
    RemoveComponent(TypeId),
    /// Gives the selection a copy of its material.
    CopyMaterial,
    /// The [`Summons`] has been heeded.
    Arrived,
    /// Changes or closes the dialog.
    Dialog(Option<FileDialog>),
    Browse {
        folder: bool,
    },
    Start(FileJob),
    CancelTransfers,
}

impl Editor {
    pub(super) fn handle_content(&mut self, intent: ContentIntent) {
        use ContentIntent::*;
        if !matches!(intent, Arrived) {
            self.commit();
        }
        match intent {
            Filter(search, kind) => self.content.library.filter(search, kind),
            Inspect(asset) => self.inspect_asset(asset),
            Place(mesh) => self.place_asset(mesh),
            Assign(asset) => self.assign_asset(asset),
            Duplicate(material) => self.duplicate_material(material),
            Delete(asset) => self.delete_asset(asset),
            SelectUsers(asset) => self.select_users(asset),
            AddComponent(component) => self.add_component(component),
            RemoveComponent(component) => self.remove_component(component),
            CopyMaterial => self.copy_material(),
            Arrived => self.content.summoned = None,
            Dialog(dialog) => self.content.dialog = dialog,
            Browse { folder } => self.browse(folder),
            Start(job) => self.start_transfer(job),
            CancelTransfers => self.cancel_transfers(),
        }
    }

    pub(super) fn can_run_content(&self, action: ContentAction) -> bool {
        match action {
            ContentAction::AddComponent => {
                (self.inspector.sheet()).is_some_and(|sheet| !sheet.addable.is_empty())
            }
            _ => self.has_world,
        }
    }

    pub(super) fn run_content(&mut self, action: ContentAction) {
        match action {
            ContentAction::Import => self.open_dialog(Chore::Import { place: true }),
            ContentAction::Export => self.open_dialog(Chore::Export),
            ContentAction::Load => self.open_dialog(Chore::Load),

            ContentAction::NewMaterial => self.new_material(),
            ContentAction::AddComponent => {
                self.layout.open(Pane::Inspector);
                self.content.summoned = Some(Summons::AddComponent);
            }
        }
    }

    /// Call it after each update of the replica.
    pub(super) fn content_updated(&mut self, baseline: bool) {
        let snapshot = self.link.snapshot();
        let before = self.content.listed.replace(snapshot.cursor());
        let changes = before.and_then(|before| snapshot.changes_since(before));
        if baseline || changes.is_none_or(|changes| changes.assets) {
            self.content.library.rebuild(snapshot);
            (self.content.sources_are_stale, self.sheet_is_stale) = (true, true);
        }
    }

    /// Takes the answer to its oldest query.
    pub(super) fn content_found(&mut self, result: Result<QueryResult, Refusal>) {
        self.content.is_asking = false;
        if let Ok(QueryResult::Content(content)) = result {
            self.content.library.note_sources(content.assets);
        }
    }

    /// Call it after all news and after each intent.
    pub(super) fn settle_content(&mut self) {
        let has_moved_on =
            self.content.selection != self.selection.version() || self.place == Place::Outliner;
        if self.inspector.asset().is_some() && has_moved_on && self.inspector.draft().is_none() {
            self.inspect_asset(None);
        }
        // Sources are not streamed, and are worth a read only to someone who looks for them.
        let content = &mut self.content;
        let is_looking = !content.library.search().is_empty() || self.inspector.asset().is_some();
        if is_looking && content.sources_are_stale && !content.is_asking {
            (content.sources_are_stale, content.is_asking) = (false, true);
            self.ask(Asker::Content, Query::Assets);
        }
        self.follow_files();
    }

    pub(super) fn content_wakes_in(&self) -> Option<Duration> {
        let is_browsing = (self.content.dialog.as_ref()).is_some_and(FileDialog::is_browsing);
        (is_browsing || !self.content.transfers.is_empty()).then_some(PROGRESS_INTERVAL)
    }
}
