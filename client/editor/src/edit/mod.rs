//! Deleting, duplicating and locking the selection.

#[cfg(test)]
mod tests;

use std::rc::Rc;

use egui::Key;
use foldhash::HashSet;
use jarvig_link::RequestId;
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::{Command, EntityUuid, ErrorKind};

use crate::framework::{
    Action, CTRL, CTRL_SHIFT, Context, FeatureSettings, Menu, Offer, PLAIN, PickMode, Registry,
    SHIFT, Then,
};
use crate::text::words;

/// How earlier releases stored that the keys for duplicating are swapped.
const SWAPS_KEYS: &str = "swaps_duplicate_keys";

const DUPLICATE: Action = Action::edit("Duplicate", duplicate)
    .key(CTRL, Key::D)
    .when(Context::has_selection);
const DUPLICATE_TREES: Action = Action::edit("Duplicate with children", |cx| {
    duplicate_trees(cx, cx.selection.entities().to_vec())
})
.key(CTRL_SHIFT, Key::D)
.when(Context::has_selection);
const SWAP_KEYS: Action = Action::new("Swap the keys for duplicating", |cx| {
    swap_keys(&mut cx.preferences)
})
.checked(swaps_keys);
const DELETE: Action = Action::edit("Delete", delete)
    .key(PLAIN, Key::Delete)
    .when(Context::has_selection);
const DELETE_TREES: Action = Action::edit("Delete with children", delete_trees)
    .key(SHIFT, Key::Delete)
    .when(Context::has_selection);
const DESELECT: Action = Action::new("Select nothing", |cx| {
    cx.pick(Vec::new(), PickMode::Replace)
})
.key(PLAIN, Key::Escape)
.when(Context::has_selection);
const LOCK: Action = Action::edit("Lock", |cx| {
    lock(cx, cx.selection.entities().to_vec(), true)
})
.key(CTRL, Key::K)
.when(Context::has_selection);
const UNLOCK: Action = Action::edit("Unlock", |cx| {
    lock(cx, cx.selection.entities().to_vec(), false)
})
.key(CTRL_SHIFT, Key::K)
.when(|cx| cx.has_selection() && cx.replica().locked().next().is_some());

pub fn register(registry: &mut Registry) {
    registry.menu(Menu::Edit, 300, &[DUPLICATE, DUPLICATE_TREES, SWAP_KEYS]);
    registry.menu(Menu::Edit, 410, &[DELETE, DELETE_TREES]);
    registry.menu(Menu::Edit, 510, &[DESELECT]);
    registry.menu(Menu::Edit, 600, &[LOCK, UNLOCK]);
    registry.menu(Menu::Entities, 300, &[DUPLICATE, DUPLICATE_TREES]);
    registry.menu(Menu::Entities, 510, &[LOCK, UNLOCK]);
    registry.menu(Menu::Entities, 600, &[DELETE, DELETE_TREES]);
}

fn swaps_keys(cx: &Context) -> bool {
    DUPLICATE_TREES.has_key(&cx.preferences, CTRL, Key::D)
}

fn swap_keys(preferences: &mut FeatureSettings) {
    let [alone, trees] = [DUPLICATE, DUPLICATE_TREES].map(|action| action.binding());
    let keys = [alone, trees].map(|binding| binding.keys(preferences));
    alone.set_keys(preferences, &keys[1]);
    trees.set_keys(preferences, &keys[0]);
}

/// Turns what an earlier release stored into keys that the user chose.
pub fn upgrade_preferences(preferences: &mut FeatureSettings) {
    if preferences.remove(SWAPS_KEYS) == Some(true.into()) {
        swap_keys(preferences);
    }
}

fn delete(cx: &mut Context) {
    let destroy = |target| Command::DestroyEntity { target };
    let hint = "; children moved to World. Shift+Delete removes them too.";
    let (selection, hierarchy) = (&cx.selection, &cx.world.hierarchy);
    let tops = (hierarchy.infos(selection.entities()))
        .filter(|row| !row.parent.is_some_and(|parent| selection.contains(parent)));
    // Under World, a block's cutter would cut all that it overlaps.
    let is_block =
        |entity| (cx.scene().instance(entity)).is_some_and(|it| it.record.block.is_some());
    let (mut cutters, mut leaves_children) = (Vec::new(), false);
    for row in tops.flat_map(|top| hierarchy.subtree(top.uuid)) {
        if selection.contains(row.uuid) || goes_with_root(cx, row.uuid) {
            continue;
        }
        let is_orphaned = row
            .parent
            .is_some_and(|it| selection.contains(it) && is_block(it));
        match is_orphaned && cx.scene().is_cutter(row) {
            true => cutters.push(row.uuid),
            false => leaves_children = true,
        }
    }
    let hint = leaves_children.then_some(hint);
    send_for_each(
        cx,
        ["Delete", "Deleted"],
        cutters,
        destroy,
        |line| match hint {
            Some(hint) => Then::Hint(line + hint),
            None => Then::Log(line),
        },
    );
}

/// Whether an entity is a part of a selected instance, and so needs no command of its own.
fn goes_with_root(cx: &Context, entity: EntityUuid) -> bool {
    (cx.scene().root_of_part(entity)).is_some_and(|root| cx.selection.contains(root))
}

/// One request, with a command for each of the `others` and each selected entity. `then` gets the line for the log.
fn send_for_each(
    cx: &mut Context,
    [verb, done]: [&str; 2],
    others: Vec<EntityUuid>,
    command: fn(EntityUuid) -> Command,
    then: impl FnOnce(String) -> Then,
) -> Option<RequestId> {
    let mut selected = cx.selection.entities().to_vec();
    selected.retain(|entity| !goes_with_root(cx, *entity));
    let what = cx.describe(&selected);
    let then = then(format!("{done} {what}"));
    let commands: Vec<_> = others.into_iter().chain(selected).map(command).collect();
    cx.send(cx.pane, format!("{verb} {what}"), &commands, then)
}

fn delete_trees(cx: &mut Context) {
    let targets = cx.selection.entities().to_vec();
    let what = cx.describe(&targets) + " with children";
    let then = Then::Log(format!("Deleted {what}"));
    let commands = [Command::DestroyTree { targets }];
    cx.send(cx.pane, format!("Delete {what}"), &commands, then);
}

/// Locks or unlocks entities with their descendants.
pub fn lock(cx: &mut Context, entities: Vec<EntityUuid>, locked: bool) {
    let mut seen = HashSet::default();
    for entity in &entities {
        if !seen.contains(entity) {
            seen.extend(cx.world.hierarchy.subtree(*entity).map(|row| row.uuid));
        }
    }
    let mut targets: Vec<_> = seen.into_iter().collect();
    targets.sort_unstable();
    let verb = if locked { "Lock" } else { "Unlock" };
    let what = cx.describe(&entities);
    let then = Then::Log(format!("{verb}ed {what}"));
    let commands = [Command::Lock { targets, locked }];
    cx.send(cx.pane, format!("{verb} {what}"), &commands, then);
}

fn duplicate(cx: &mut Context) {
    let duplicate = |target| Command::DuplicateEntity { target };
    let key = cx.key_names(&[DUPLICATE_TREES.binding()]);
    let hint = &format!(
        ", without children. {key} copies them too, and the Edit menu can swap the two keys."
    );
    let entities = cx.selection.entities().to_vec();
    let leaves_children = (entities.iter())
        .flat_map(|top| cx.world.hierarchy.subtree(*top).skip(1))
        .any(|row| !goes_with_root(cx, row.uuid));
    // A part may be the root of a nested instance, and bring its own. Only the server knows that.
    let size = |top: &EntityUuid| {
        (cx.scene().root_of_part(*top)).map(|_| cx.world.hierarchy.subtree(*top).count())
    };
    let whole: Option<usize> = entities.iter().map(size).sum();
    let then = |line| match leaves_children {
        true => Then::HintIfFewer(line, hint.into(), whole.unwrap_or(usize::MAX)),
        false => Then::Log(line),
    };
    if let Some(request) =
        send_for_each(cx, ["Duplicate", "Duplicated"], Vec::new(), duplicate, then)
    {
        cx.explain_refusal(request, move |cx, refusal| {
            (refusal.kind == ErrorKind::Unsupported).then(|| offer_trees(cx, entities.clone()))
        });
    }
}

fn duplicate_trees(cx: &mut Context, mut targets: Vec<EntityUuid>) {
    let all: HashSet<_> = targets.iter().copied().collect();
    targets.retain(|it| !(cx.scene().lineage(*it).skip(1)).any(|above| all.contains(&above)));
    let what = cx.describe(&targets) + " with children";
    let copies = Vec::from_iter(targets.iter().map(|_| EntityUuid::random()));
    let commands = [Command::DuplicateTreeAs {
        pairs: targets.into_iter().zip(copies.clone()).collect(),
    }];
    let then = Then::Log(format!("Duplicated {what}"));
    if let Some(request) = cx.send(cx.pane, format!("Duplicate {what}"), &commands, then) {
        cx.select_when_saved(request, copies);
    }
}

/// `None` also for an entity that is no longer selected, whose components are not known.
fn why_not_duplicated(cx: &Context, entity: EntityUuid) -> Option<String> {
    let details = cx.replica().details(entity)?;
    let types =
        (details.components.iter()).filter_map(|data| cx.replica().types().get(data.type_id));
    let classes = types.filter(|info| info.class.is_some());
    let classes: Vec<_> = classes.map(|info| words(&info.name)).collect();
    let what = match details.component(Terrain::TYPE) {
        Some(_) => "a terrain".into(),
        None if classes.len() > 1 => format!("several things at once ({})", classes.join(", ")),
        None => return None,
    };
    Some(format!("{} is {what}", cx.describe(&[entity])))
}

/// Says why the server would not duplicate entities alone, and offers what it does copy.
fn offer_trees(cx: &Context, entities: Vec<EntityUuid>) -> (String, Offer) {
    let cause = (entities.iter()).find_map(|entity| why_not_duplicated(cx, *entity));
    let cause = cause.unwrap_or_else(|| {
        "The selection had a terrain, or an entity that is several things at once".into()
    });
    let text = format!("{cause}, which only “Duplicate with children” can copy.");
    let accept = move |cx: &mut Context| duplicate_trees(cx, entities.clone());
    (text, (DUPLICATE_TREES.label, Rc::new(accept)))
}
