//! Changing an asset that others may have changed since its author read it.

use foldhash::HashSet;
use jarvig_protocol::ErrorKind::{Busy, InvalidOperation};
use jarvig_protocol::{Asset, EntityDetails, Refusal, wire};

use super::Transaction;
use super::assets::{ENTITY_BYTES, title};
use crate::history::merge_asset;

impl Transaction<'_> {
    pub(super) fn revise_asset(&mut self, old: &Asset, mut new: Box<Asset>) -> Result<(), Refusal> {
        let now = self.editable_asset(new.uuid)?;
        let (kind, owner) = (now.content.kind(), title(&now));
        let is_same = |side: &Asset| (side.uuid, side.content.kind()) == (now.uuid, kind);
        if !(kind.is_content() && is_same(old) && is_same(&new)) {
            return Err(InvalidOperation.because(format!(
                "{owner}: a revision has two versions of one mesh, material, texture or prefab"
            )));
        }
        if *now == *old || now == new {
            return self.replace_asset(new);
        }
        self.touch(wire::encoded_len(&now) / ENTITY_BYTES)?;
        let stale = |what| Busy.because(format!("{owner} was {what} meanwhile: try again"));
        if now.source != old.source && new.source != old.source {
            // Each import gives a file's new nodes sources of its own, so both sets would stay.
            if now.as_prefab().is_some() {
                return Err(stale("imported by someone else"));
            }
            // Of two imports the later wins, so that the content agrees with the source.
            merge_asset(&mut new, old, &now).ok();
            return self.replace_asset(new);
        }
        let mut merged = now.clone();
        let conflict = merge_asset(&mut merged, old, &new).err();
        if has_lost_a_parent(&merged, old) {
            return Err(stale("rearranged"));
        }
        if let Some(change) = conflict {
            self.warn(format!(
                "{owner}: someone has {change} meanwhile, and that is kept"
            ));
        }
        self.replace_asset(merged)
    }
}

/// Whether one side has removed a node, and the other has put something under it.
fn has_lost_a_parent(merged: &Asset, base: &Asset) -> bool {
    let [after, before] = [merged, base].map(|it| it.as_prefab().map_or(&[][..], |it| &it.nodes));
    let sources = |nodes: &[EntityDetails]| HashSet::from_iter(nodes.iter().map(|node| node.uuid));
    let (kept, known) = (sources(after), sources(before));
    let mut parents = after.iter().filter_map(|node| node.parent);
    parents.any(|parent| known.contains(&parent) && !kept.contains(&parent))
}
