//! The world's assets, as the content browser lists them.

use foldhash::HashMap;
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::{Asset, AssetKind, AssetUuid, builtin, folder, printable};

use super::folders::model::Folders;
use crate::scene::{asset_label, assets_in};
use crate::text::free_name;

/// One asset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub uuid: AssetUuid,
    pub kind: AssetKind,
    pub label: String,
    pub folder: String,
}

#[derive(Debug, Default)]
pub struct Library {
    /// Prefabs, meshes, materials and then textures, each by name, with the built-in ones last.
    items: Vec<Item>,
    /// The file that each imported asset came from.
    files: HashMap<AssetUuid, String>,
    /// Change these two with [`Self::filter`].
    pub search: String,
    pub kind: Option<AssetKind>,
    pub folders: Folders,
    /// The indices of the items of that kind which the search finds, or else the open folder holds.
    shown: Vec<usize>,
}

impl Library {
    pub fn rebuild(&mut self, snapshot: &RenderSceneSnapshot) {
        let folders: HashMap<_, _> = snapshot.folders().collect();
        let moved = self.items.iter().find_map(|was| {
            let way = folder::within(&was.folder, self.folders.current())?;
            Some(folder::normalized(
                folders.get(&was.uuid)?.strip_suffix(way)?,
            ))
        });
        self.folders.rebuild(folders.values().copied(), moved);
        let item = |(uuid, kind, name)| Item {
            uuid,
            kind,
            label: asset_label(uuid, name),
            folder: folders.get(&uuid).copied().unwrap_or_default().into(),
        };
        self.items = assets_in(snapshot).map(item).collect();
        self.items.sort_by_cached_key(|item| {
            let kind = [AssetKind::Texture, AssetKind::Material, AssetKind::Mesh]
                .map(|kind| item.kind == kind);
            let is_built_in = builtin::is_reserved(item.uuid);
            (kind, is_built_in, item.label.to_lowercase(), item.uuid)
        });
        self.apply_filter();
    }

    pub fn note_sources(&mut self, assets: Vec<Asset>) {
        let file = |asset: Asset| Some((asset.uuid, printable(&asset.source?.file).into_owned()));
        self.files = assets.into_iter().filter_map(file).collect();
        self.apply_filter();
    }

    pub fn filter(&mut self, search: String, kind: Option<AssetKind>) {
        (self.search, self.kind) = (search, kind);
        self.apply_filter();
    }

    /// It ends the search.
    pub fn open_folder(&mut self, path: &str) {
        self.folders.open(path);
        self.filter(String::new(), self.kind);
    }

    pub fn is_searching(&self) -> bool {
        !self.search.trim().is_empty()
    }

    pub(super) fn apply_filter(&mut self) {
        let open = Some(self.folders.current()).filter(|_| !self.is_searching());
        let found = self.matches(&self.search, self.kind);
        let found = found.filter(|(_, item)| open.is_none_or(|open| item.folder == open));
        self.shown = found.map(|(index, _)| index).collect();
    }

    /// The items whose name, folder or file has every word of `search`, in any case.
    pub fn matches(
        &self,
        search: &str,
        kind: Option<AssetKind>,
    ) -> impl Iterator<Item = (usize, &Item)> {
        let words: Vec<_> = search.split_whitespace().map(str::to_lowercase).collect();
        let is_blank = words.is_empty();
        let has_words = move |item: &Item| {
            let text = [
                &item.label,
                &item.folder,
                self.file(item.uuid).unwrap_or(""),
            ]
            .join("\n");
            let text = text.to_lowercase();
            words.iter().all(|word| text.contains(word))
        };
        let all = self.items.iter().enumerate();
        let of_kind = all.filter(move |(_, item)| kind.is_none_or(|kind| item.kind == kind));
        of_kind.filter(move |(_, item)| is_blank || has_words(item))
    }

    pub fn shown_count(&self) -> usize {
        self.shown.len()
    }

    pub fn shown(&self, place: usize) -> Option<&Item> {
        self.items.get(*self.shown.get(place)?)
    }

    /// Those of the shown assets that can be moved.
    pub fn shown_movable(&self) -> impl Iterator<Item = AssetUuid> {
        let shown = self.shown.iter().map(|index| self.items[*index].uuid);
        shown.filter(|uuid| !builtin::is_reserved(*uuid))
    }

    pub fn get(&self, uuid: AssetUuid) -> Option<&Item> {
        self.items.iter().find(|item| item.uuid == uuid)
    }

    pub fn file(&self, uuid: AssetUuid) -> Option<&str> {
        self.files.get(&uuid).map(String::as_str)
    }

    /// `base`, or that with the first number that no asset's name has.
    pub fn unused_name(&self, base: &str) -> String {
        let taken: foldhash::HashSet<&str> = self.items.iter().map(|item| &*item.label).collect();
        free_name(base, |name| taken.contains(name))
    }
}
