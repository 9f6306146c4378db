//! Showing blocks and solids with the values that unanswered edits and gestures give them.

use foldhash::HashMap;
use jarvig_protocol::block::BlockForm;
use jarvig_protocol::components::{Block, Described, Solid};
use jarvig_protocol::{Command, ComponentData, builtin};

use crate::framework::Context;

/// A block's size shows as a scale, with the pose that a drag gives it, and its material as an assignment.
fn changes_form(command: &&Command) -> bool {
    match **command {
        Command::SetProperty {
            component: Block::TYPE,
            field,
            ..
        } => ![Block::SIZE, Block::MATERIAL].contains(&field),
        Command::SetProperty {
            component: Solid::TYPE,
            field,
            ..
        } => field != Solid::MATERIAL,
        _ => false,
    }
}

pub fn show<'a>(cx: &mut Context, of_peers: impl Iterator<Item = &'a Command>) {
    let of_peers = of_peers.filter(changes_form).cloned();
    let own = cx
        .requests
        .predictions
        .sent()
        .chain(&cx.views.sketch.commands);
    let commands: Vec<_> = of_peers.chain(own.filter(changes_form).cloned()).collect();
    let before = cx.snapshot().cursor();
    // The values go on top of the saved ones.
    cx.link.preview_blocks(Vec::new());
    let mut changed = HashMap::<_, ComponentData>::default();
    for command in commands {
        if let Command::SetProperty {
            target,
            component,
            field,
            value,
        } = command
            && let Some(instance) = cx.scene().instance(target)
            && let Some(form) = &instance.record.block
        {
            let data = (changed.entry(instance.record.frame))
                .or_insert_with(|| form.to_data(builtin::GRID));
            // A block that is about to be a solid has the same fields, but for these.
            if std::mem::replace(&mut data.type_id, component) != component {
                data.fields
                    .retain(|(field, _)| ![Block::SHAPE, Block::SIZE].contains(field));
                data.store(
                    Block::MAPPING,
                    &String::from(if form.is_aligned { "world" } else { "own" }).into(),
                );
            }
            data.store(field, &value);
        }
    }
    let forms = changed
        .into_iter()
        .filter_map(|(frame, data)| Some((frame, BlockForm::of(&data)?.0)));
    cx.link.preview_blocks(forms.collect());
    if before != cx.snapshot().cursor() {
        cx.request_frame();
    }
}
