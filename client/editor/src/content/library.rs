//! The world's assets, as the content browser lists them.

use foldhash::HashMap;
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::{Asset, AssetKind, AssetUuid, builtin, printable};

use crate::scene::{asset_label, assets_in};
use crate::text::suffixed;

/// One asset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub uuid: AssetUuid,
    pub kind: AssetKind,
    pub label: String,
}

#[derive(Debug, Default)]
pub struct Library {
    /// Meshes, materials and then textures, each by name, with the built-in ones last.
    items: Vec<Item>,
    /// The file that each imported asset came from.
    files: HashMap<AssetUuid, String>,
    search: String,
    kind: Option<AssetKind>,
    /// The indices of the items that pass the search and the kind.
    shown: Vec<usize>,
}

impl Library {
    pub fn rebuild(&mut self, snapshot: &RenderSceneSnapshot) {
        let item = |(uuid, kind, name)| Item {
            uuid,
            kind,
            label: asset_label(uuid, name),
        };
        self.items = assets_in(snapshot).map(item).collect();
        self.items.sort_by_cached_key(|it| {
            let kind = [AssetKind::Material, AssetKind::Texture].map(|kind| it.kind == kind);
            let name = it.label.to_lowercase();
            (
                kind[1],
                kind[0],
                builtin::is_reserved(it.uuid),
                name,
                it.uuid,
            )
        });
        self.apply_filter();
    }

    pub fn note_sources(&mut self, assets: Vec<Asset>) {
        let file = |asset: Asset| Some((asset.uuid, printable(&asset.source?.file).into_owned()));
        self.files = assets.into_iter().filter_map(file).collect();
        self.apply_filter();
    }

    pub fn search(&self) -> &str {
        &self.search
    }

    pub fn kind(&self) -> Option<AssetKind> {
        self.kind
    }

    pub fn filter(&mut self, search: String, kind: Option<AssetKind>) {
        (self.search, self.kind) = (search, kind);
        self.apply_filter();
    }

    fn apply_filter(&mut self) {
        let found = self.matches(&self.search, self.kind);
        self.shown = found.map(|(index, _)| index).collect();
    }

    /// The items whose name or file has every word of `search`, in any case.
    pub fn matches(
        &self,
        search: &str,
        kind: Option<AssetKind>,
    ) -> impl Iterator<Item = (usize, &Item)> {
        let words: Vec<_> = search.split_whitespace().map(str::to_lowercase).collect();
        let has_words = move |item: &Item| {
            let text = || [&item.label, self.file(item.uuid).unwrap_or("")].join("\n");
            let text = (!words.is_empty())
                .then(text)
                .unwrap_or_default()
                .to_lowercase();
            words.iter().all(|word| text.contains(word))
        };
        let all = self.items.iter().enumerate();
        all.filter(move |(_, it)| kind.is_none_or(|kind| it.kind == kind) && has_words(it))
    }

    pub fn shown_count(&self) -> usize {
        self.shown.len()
    }

    pub fn shown(&self, place: usize) -> Option<&Item> {
        self.items.get(*self.shown.get(place)?)
    }

    pub fn get(&self, uuid: AssetUuid) -> Option<&Item> {
        self.items.iter().find(|item| item.uuid == uuid)
    }

    pub fn file(&self, uuid: AssetUuid) -> Option<&str> {
        self.files.get(&uuid).map(String::as_str)
    }

    /// `base`, or that with the first number that no asset's name has.
    pub fn unused_name(&self, base: &str) -> String {
        let taken: foldhash::HashSet<&str> = self.items.iter().map(|it| &*it.label).collect();
        let numbered = (2..).map(|number| suffixed(base, &format!(" {number}")));
        let mut names = std::iter::once(base.to_owned()).chain(numbered);
        names
            .find(|name| !taken.contains(&**name))
            .unwrap_or_default()
    }
}
