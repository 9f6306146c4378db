//! The assets that a new version of a file leaves in the world.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{
    AssetContent, AssetKind, AssetUuid, EntityUuid, Fields, MinFilter, PropertyValue,
};

use super::Part;
use super::frame_change::FrameChange;
use super::hashes::{of_content, of_text};
use super::kit::{Kit, likeness};
use super::pairs::{pair_parts, pair_primitives};
use super::placeholders::{kept_textures, pair_mended};
use super::provenance::REMOVED;
use crate::blob_of;
use crate::output::MatchHint;
use crate::quantization::KeptUnit;
use crate::report::{Warnings, quoted};

#[derive(Default)]
pub struct Merge {
    import: Option<EntityUuid>,
    /// From the uuids that reading the file made up to those that the world has.
    uuids: HashMap<AssetUuid, AssetUuid>,
    /// The assets to create or revise.
    pub changes: Vec<Part>,
    /// Those that only lack their provenance. They get it with the first change, to stay one import.
    pub unmarked: Vec<Part>,
    /// The assets of other files that this one starts to share.
    pub borrowed: Vec<AssetUuid>,
    /// The meshes that both versions call the same.
    pub lasting_meshes: Vec<AssetUuid>,
    pub moved_primitives: HashMap<AssetUuid, Vec<Option<usize>>>,
    pub frame_changes: Vec<(AssetUuid, FrameChange)>,
    /// Whether the file differs from the earlier one. Its assets may change even if not.
    pub is_different: bool,
    pub warnings: Warnings,
}

impl Merge {
    pub fn new(import: EntityUuid, old: &[Part], new: Vec<Part>, kit: &Kit) -> Self {
        let mut merge = Self {
            import: Some(import),
            ..Self::default()
        };
        merge.all(old, new, kit);
        merge
    }

    fn all(&mut self, old: &[Part], mut new: Vec<Part>, kit: &Kit) {
        let mut unchanged = Vec::new();
        let kept = self.keep_textures(old, &mut new);
        for part in old.iter().filter(|part| part.provenance.import.is_none()) {
            if kept.contains(&part.asset.uuid) {
                unchanged.push_mut(part.clone()).provenance.import = self.import;
            }
        }
        for kind in [AssetKind::Texture, AssetKind::Material, AssetKind::Mesh] {
            let of_kind = old.iter().filter(|part| part.kind() == kind);
            let own: HashSet<_> = of_kind.clone().map(|part| part.asset.uuid).collect();
            let (mut others, mut old): (Vec<_>, Vec<_>) = of_kind
                .filter(|part| !kept.contains(&part.asset.uuid))
                .partition(|part| part.is_borrowed || part.is_removed() && kit.is_shared(part));
            let mut new: Vec<_> = new.extract_if(.., |part| part.kind() == kind).collect();
            new.iter_mut().for_each(|part| self.adopt(part));
            self.keep_sharing(&mut others, &mut new);
            old.extend(others.into_iter().filter(|part| part.is_borrowed));
            let mut is_paired = vec![false; old.len()];
            let mut pairs = pair_parts(&old, &new);
            pair_mended(&old, &new, &mut pairs);
            for (pair, part) in pairs.into_iter().zip(new) {
                // A file that changes what others share gets its own, unless they all do so alike.
                let may_update = |old: &Part| {
                    !kit.is_shared(old)
                        || !old.is_borrowed && is_same(old, &part)
                        || kit.is_changed_by_all(old, &part)
                };
                if let Some(index) = pair.filter(|index| may_update(old[*index])) {
                    is_paired[index] = true;
                    unchanged.extend(self.update(old[index], part));
                    continue;
                }
                self.is_different = true;
                match kit.equal_to(&part).filter(|uuid| !own.contains(uuid)) {
                    Some(uuid) => {
                        self.uuids.insert(part.asset.uuid, uuid);
                        self.borrowed.push(uuid);
                    }
                    None => self.changes.push(part),
                }
            }
            for (&part, is_paired) in old.iter().zip(is_paired) {
                if is_paired || part.is_removed() || part.is_borrowed {
                    continue;
                }
                if kind == AssetKind::Mesh {
                    let cause = "it is no longer in the file, and stays in the world";
                    self.warnings.add(part.title(), cause);
                }
                let mut part = part.clone();
                (part.place, part.provenance.import) = (REMOVED.into(), self.import);
                self.is_different = true;
                self.changes.push(part);
            }
        }
        self.unmarked = unchanged;
    }

    /// Takes out the parts that are still equal to one of `others`, and those of the others.
    fn keep_sharing(&mut self, others: &mut Vec<&Part>, new: &mut Vec<Part>) {
        let known = (others.iter()).filter_map(|part| Some((likeness(part)?, part.asset.uuid)));
        let known: HashMap<_, _> = known.collect();
        new.retain(|part| {
            let equal = likeness(part).and_then(|likeness| known.get(&likeness));
            (self.uuids).extend(equal.map(|uuid| (part.asset.uuid, *uuid)));
            equal.is_none()
        });
        let in_use: HashSet<_> = self.uuids.values().collect();
        others.retain(|part| !in_use.contains(&part.asset.uuid));
    }

    /// Takes out the placeholders for textures that the world has, and gives those textures,
    /// except any that the file also has in full.
    fn keep_textures(&mut self, old: &[Part], new: &mut Vec<Part>) -> HashSet<AssetUuid> {
        let textures = kept_textures(old, new);
        let readable: HashSet<_> = new.iter().flat_map(Part::blobs).collect();
        let mut kept = HashSet::default();
        for placeholder in new.extract_if(.., |part| textures.contains_key(&part.asset.uuid)) {
            let texture = textures[&placeholder.asset.uuid];
            (self.uuids).insert(placeholder.asset.uuid, texture.asset.uuid);
            let cause = "the world keeps the image that it has, in place of the placeholder";
            self.warnings.add(texture.title(), cause);
            if !texture.blobs().any(|blob| readable.contains(&blob)) {
                kept.insert(texture.asset.uuid);
            }
        }
        kept
    }

    /// Points a new part's references at the world's assets.
    fn adopt(&self, part: &mut Part) {
        match &mut part.asset.content {
            AssetContent::Mesh { materials, .. } => {
                materials.iter_mut().for_each(|uuid| self.resolve(uuid))
            }
            AssetContent::Material(fields) => self.rename(fields),
            _ => {}
        }
        if let Some(MatchHint::Material { released, .. }) = &mut part.hint {
            self.rename(released);
        }
        part.provenance.content = of_content(&part.asset.content);
        part.provenance.import = self.import;
    }

    /// Returns the part if only its provenance is missing.
    fn update(&mut self, old: &Part, mut new: Part) -> Option<Part> {
        self.uuids.insert(new.asset.uuid, old.asset.uuid);
        new.asset.uuid = old.asset.uuid;
        let is_renamed = new.provenance.name != old.provenance.name;
        let is_changed = new.provenance.content != old.provenance.content;
        // Version 0.1.0 read some things differently, so the same file now gives other content.
        let is_upgrade = is_changed
            && (new.released().or_else(|| without_min_filter(&new)))
                .is_some_and(|content| of_content(&content) == old.provenance.content);
        let is_moved = new.place != old.place;
        self.is_different |=
            is_renamed || is_moved || is_changed && !is_upgrade && !stays(old, &new);
        let has_new_blob = blob_of(&old.asset) != blob_of(&new.asset);
        if is_changed
            && has_new_blob
            && let Some(change) = FrameChange::between(old, &new)
        {
            self.frame_changes.push((old.asset.uuid, change));
        }
        let is_lasting = new.own_name().is_some() && new.own_name() == old.own_name();
        if is_lasting && new.kind() == AssetKind::Mesh {
            self.lasting_meshes.push(old.asset.uuid);
        }
        let is_replaced = is_renamed && has_new_blob && !is_lasting && !old.asset.is_placeholder();
        if is_replaced && old.provenance.is_distinctive {
            let name = quoted(&new.asset.name);
            let cause = format!("it is replaced by {name}, which has its place in the file");
            self.warnings.add(old.title(), cause);
        }
        // What people have changed in the world is kept until the file changes the same thing.
        if of_text(&old.asset.name) != old.provenance.name {
            new.asset.name.clone_from(&old.asset.name);
        }
        if !is_changed {
            new.asset.content = old.asset.content.clone();
        } else if let Some(MatchHint::Material { units, released }) = &new.hint
            && let AssetContent::Material(edited) = &old.asset.content
            && let AssetContent::Material(fields) = &mut new.asset.content
            && is_upgrade
        {
            let mut versions = [released.clone(), edited.clone()];
            versions
                .iter_mut()
                .for_each(|fields| units.take_out_of(fields));
            *fields = with_edits(fields, &versions);
        } else if of_content(&old.asset.content) != old.provenance.content {
            let cause = "it was edited in the world, and the file's new version replaces it";
            self.warnings.add(old.title(), cause);
        }
        if let Some((before, after)) = old.materials().zip(new.materials()) {
            let pairs = pair_primitives(before, after);
            let is_still = |(index, was): (usize, &Option<usize>)| {
                *was == (index < before.len()).then_some(index)
            };
            if !pairs.iter().enumerate().all(is_still) {
                self.moved_primitives.insert(old.asset.uuid, pairs);
            }
        }
        let is_outdated =
            (old.quantization().zip(new.unit())).is_some_and(|(old, new)| old.is_outdated_by(new));
        let has_other_extras = new.provenance.extras != old.provenance.extras;
        if is_renamed || is_changed || is_moved || is_outdated || has_other_extras {
            self.changes.push(new);
            return None;
        }
        old.provenance.import.is_none().then_some(new)
    }

    fn resolve(&self, uuid: &mut AssetUuid) {
        *uuid = *self.uuids.get(uuid).unwrap_or(uuid);
    }

    pub fn rename(&self, fields: &mut Fields) {
        for (_, value) in fields {
            match value {
                PropertyValue::Asset(uuid) => self.resolve(uuid),
                PropertyValue::Texture(Some(binding)) => self.resolve(&mut binding.texture),
                _ => {}
            }
        }
    }
}

/// A material's fields, with those that people have changed from `imported` to `edited`.
fn with_edits(fields: &Fields, [imported, edited]: &[Fields; 2]) -> Fields {
    let merged = Material::info().fields.iter().filter_map(|field| {
        let is_edited = field.value_in(imported) != field.value_in(edited);
        let value = field.value_in(if is_edited { edited } else { fields });
        (*value != field.default).then(|| (field.id, value.clone()))
    });
    merged.collect()
}

/// A texture's content as version 0.1.0 stored it.
fn without_min_filter(part: &Part) -> Option<AssetContent> {
    let AssetContent::Texture { blob, mut sampler } = part.asset.content else {
        return None;
    };
    sampler.minify = MinFilter::default();
    Some(AssetContent::Texture { blob, sampler })
}

fn is_same(old: &Part, new: &Part) -> bool {
    old.provenance.content == new.provenance.content
        && (old.kind() == AssetKind::Texture || old.provenance.name == new.provenance.name)
}

/// Whether `new` is the same mesh as `old`, once it is read in the unit of that.
fn stays(old: &Part, new: &Part) -> bool {
    let content = blob_of(&old.asset).and_then(|stored| new.with_blob(stored));
    matches!(new.kept_unit(old), Some(KeptUnit::Whole(_)))
        && content.as_ref().map(of_content) == Some(old.provenance.content)
}
