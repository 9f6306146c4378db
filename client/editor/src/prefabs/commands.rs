//! Asking for changes to instances.

use foldhash::HashSet;
use jarvig_protocol::prefab::Overrides;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{AssetUuid, Command, EntityUuid, excerpt, limits};

use crate::framework::{Context, Level, Then};
use crate::scene::asset_label;

/// One of the two ways to be rid of an override.
#[derive(Clone, Copy)]
pub struct Resolution {
    pub verb: &'static str,
    done: &'static str,
    command: fn(Overrides) -> Command,
}

pub const APPLY: Resolution = Resolution {
    verb: "Apply",
    done: "Applied",
    command: Command::ApplyOverrides,
};
pub const REVERT: Resolution = Resolution {
    verb: "Revert",
    done: "Reverted",
    command: Command::RevertOverrides,
};

/// The roots of the instances that the selected entities are, or are parts of.
pub(super) fn selected_instances(cx: &Context) -> Vec<EntityUuid> {
    let (scene, mut seen) = (cx.scene(), HashSet::default());
    let roots = (cx.selection.entities().iter()).filter_map(|entity| scene.instance_root(*entity));
    roots.filter(|root| seen.insert(*root)).collect()
}

/// Applies or reverts overrides, which history calls `what`.
pub fn resolve(
    cx: &mut Context,
    how: Resolution,
    what: &str,
    overrides: impl IntoIterator<Item = Overrides>,
) {
    let commands: Vec<_> = overrides.into_iter().map(how.command).collect();
    let idle = format!("There is nothing to {}", how.verb.to_lowercase());
    let then = Then::LogChange(format!("{} {what}", how.done), Some(idle));
    cx.send(cx.pane, format!("{} {what}", how.verb), &commands, then);
}

pub(super) fn resolve_all(cx: &mut Context, how: Resolution) {
    let roots = selected_instances(cx);
    let what = format!("the overrides of {}", cx.describe(&roots));
    resolve(cx, how, &what, roots.into_iter().map(Overrides::from));
}

pub(super) fn unpack(cx: &mut Context) {
    let roots = selected_instances(cx);
    let (what, unpack) = (cx.describe(&roots), |&target| Command::UnpackPrefab {
        target,
    });
    let commands: Vec<_> = roots.iter().map(unpack).collect();
    let then = Then::Log(format!("Unpacked {what}"));
    cx.send(cx.pane, format!("Unpack {what}"), &commands, then);
}

/// Makes the selected instances those of another prefab.
pub fn swap(cx: &mut Context, prefab: AssetUuid) {
    let mut roots = selected_instances(cx);
    roots.retain(|root| cx.scene().prefab_of(*root) != Some(prefab));
    if roots.is_empty() {
        return;
    }
    let what = format!("{} for {}", cx.describe(&roots), name_of(cx, prefab));
    let swap = |&target| Command::SwapPrefab { target, prefab };
    let commands: Vec<_> = roots.iter().map(swap).collect();
    let then = Then::Log(format!("Swapped {what}"));
    cx.send(cx.pane, format!("Swap {what}"), &commands, then);
}

pub fn select_instances(cx: &mut Context, prefab: AssetUuid) {
    let selection = cx.selection.version();
    with_instances(cx, prefab, limits::ENTITIES as u32, move |cx, roots| {
        if selection == cx.selection.version() {
            cx.select_and_reveal(roots);
            cx.world.picks += 1;
        }
    });
}

/// Asks for up to `most` of a prefab's instances, and hands them on or says that there are none.
pub(super) fn with_instances(
    cx: &mut Context,
    prefab: AssetUuid,
    most: u32,
    take: impl FnOnce(&mut Context, Vec<EntityUuid>) + 'static,
) {
    let pane = cx.pane;
    if !cx.is_online() {
        let text = "Instances are listed by the server, which is out of reach";
        return cx.tell(pane, Level::Warning, text);
    }
    cx.ask_then(
        Query::Instances(prefab, most),
        move |cx, result| match result {
            Ok(QueryResult::Uuids(roots)) if !roots.is_empty() => take(cx, roots),
            Ok(_) => {
                let text = format!("{} has no instance: place one first", name_of(cx, prefab));
                cx.show_notice(pane, Level::Info, &text);
            }
            Err(refusal) => cx.tell(pane, Level::Warning, &refusal.message),
        },
    );
}

fn name_of(cx: &Context, prefab: AssetUuid) -> String {
    let name = cx
        .snapshot()
        .prefab(prefab)
        .map_or("", |record| &record.name);
    excerpt(&asset_label(prefab, name))
}
