//! What history calls a step whose author gave it no label.

use std::mem::discriminant;

use jarvig_protocol::components::{Described, Material, Transform};
use jarvig_protocol::{AssetUuid, Command, EntityUuid, PropertyValue, layers, limits, or_unnamed};
use jarvig_world::SceneWorld;

/// Call it before the commands are carried out, while what they delete still has a name.
pub(super) fn describe(commands: &[Command], world: &SceneWorld) -> String {
    if let [Command::EditPrefab { .. }, edits @ ..] = commands
        && !matches!(edits, [] | [Command::EditPrefab { .. }, ..])
    {
        return shortened(describe(edits, world) + ", in its prefab");
    }
    let Some(first) = commands.first() else {
        return String::new();
    };
    let is_alike = |command| discriminant(command) == discriminant(first);
    let label = describe_one(first, world);
    shortened(match commands.len() - 1 {
        0 => label,
        more if commands.iter().all(is_alike) => format!("{label} and {more} more"),
        1 => format!("{label} and 1 other change"),
        more => format!("{label} and {more} other changes"),
    })
}

pub(super) fn shortened(mut label: String) -> String {
    label.truncate(label.floor_char_boundary(limits::NAME_BYTES));
    label
}

fn describe_one<'a>(command: &'a Command, world: &'a SceneWorld) -> String {
    let layer_name = |given: &'a str| match given.parse() {
        Ok(layers::DEFAULT) => layers::DEFAULT_NAME,
        Ok(uuid) => world.asset_name(uuid).unwrap_or(given),
        Err(_) => given,
    };
    let name = |uuid: &EntityUuid| or_unnamed(world.name(*uuid).unwrap_or_default());
    let asset_name = |uuid: &AssetUuid| or_unnamed(world.asset_name(*uuid).unwrap_or_default());
    let types = world.types();
    let trees = |verb: &str, targets: &[EntityUuid]| match targets {
        [one] => [verb, " ", name(one), " and its children"].concat(),
        many => format!("{verb} {} entities and their children", many.len()),
    };
    match command {
        Command::CreateEntity { name, .. } => ["Create ", or_unnamed(name)].concat(),
        Command::DuplicateEntity { target } => ["Duplicate ", name(target)].concat(),
        Command::DestroyEntity { target } => ["Delete ", name(target)].concat(),
        Command::DuplicateTree { targets } => trees("Duplicate", targets),
        Command::DuplicateTreeAs { pairs } => trees(
            "Duplicate",
            &Vec::from_iter(pairs.iter().map(|(original, _)| *original)),
        ),
        Command::DestroyTree { targets } | Command::DestroyTreeIfUnchanged { targets, .. } => {
            trees("Delete", targets)
        }
        Command::Rename { target, name: new } => {
            ["Rename ", name(target), " to ", or_unnamed(new)].concat()
        }
        Command::Reparent { target, parent, .. } => {
            let parent = parent.as_ref().map_or("World", name);
            ["Put ", name(target), " under ", parent].concat()
        }
        Command::AddComponent {
            target, component, ..
        } => ["Add ", types.name_of(*component), " to ", name(target)].concat(),
        Command::RemoveComponent { target, component } => {
            ["Remove ", types.name_of(*component), " from ", name(target)].concat()
        }
        Command::SetProperty {
            target,
            component,
            field,
            value: PropertyValue::Unset,
        } => [
            "Reset ",
            types.name_of_field(*component, *field),
            " of ",
            name(target),
        ]
        .concat(),
        Command::DefineType { old: None, new, .. } => ["Define the type ", &new.name].concat(),
        Command::DefineType {
            old: Some(old),
            new,
            ..
        } if old.name != new.name => ["Rename the type ", &old.name, " to ", &new.name].concat(),
        Command::DefineType { new, .. } => ["Change the type ", &new.name].concat(),
        Command::CreatePrefab { from, .. } => ["Make a prefab of ", name(from)].concat(),
        Command::PlacePrefab { prefab, .. } => ["Place ", asset_name(prefab)].concat(),
        Command::ApplyOverrides(chosen) => {
            ["Apply the overrides of ", name(&chosen.target)].concat()
        }
        Command::RevertOverrides(chosen) => {
            ["Revert the overrides of ", name(&chosen.target)].concat()
        }
        Command::UnpackPrefab { target } => ["Unpack ", name(target)].concat(),
        Command::SwapPrefab { target, prefab } => {
            ["Swap ", name(target), " for ", asset_name(prefab)].concat()
        }
        Command::EditPrefab { target } => ["Edit the prefab of ", name(target)].concat(),
        Command::DefineLayer {
            name,
            renamed_from,
            locked,
            exported,
        } => match (renamed_from, locked, exported) {
            (Some(old), ..) => ["Rename the layer ", layer_name(old), " to ", name].concat(),
            (None, Some(true), None) => ["Lock the layer ", layer_name(name)].concat(),
            (None, Some(false), None) => ["Unlock the layer ", layer_name(name)].concat(),
            (None, None, Some(true)) => ["Export the layer ", layer_name(name)].concat(),
            (None, None, Some(false)) => ["Stop exporting the layer ", layer_name(name)].concat(),
            (None, ..) => ["Define the layer ", layer_name(name)].concat(),
        },
        Command::RemoveLayer { name } => ["Remove the layer ", layer_name(name)].concat(),
        Command::SetLayer { target, layer } => match layer {
            Some(layer) => ["Put ", name(target), " in the layer ", layer_name(layer)].concat(),
            None => ["Put ", name(target), " in its parent's layer"].concat(),
        },
        Command::RemoveType { component } => {
            ["Remove the type ", types.name_of(*component)].concat()
        }
        Command::SetProperty {
            target,
            component,
            field,
            ..
        } => match (*component, *field) {
            (Transform::TYPE, Transform::POSITION) => ["Move ", name(target)].concat(),
            (Transform::TYPE, Transform::ROTATION) => ["Rotate ", name(target)].concat(),
            (Transform::TYPE, Transform::SCALE) => ["Scale ", name(target)].concat(),
            _ => [
                "Set ",
                types.name_of_field(*component, *field),
                " of ",
                name(target),
            ]
            .concat(),
        },
        Command::Hollow { target, .. } => ["Hollow ", name(target)].concat(),
        Command::ConvertToSolid { target } => ["Convert ", name(target), " to a solid"].concat(),
        Command::EditSolid { target, edit, .. } => [edit.verb(), " ", name(target)].concat(),
        Command::StyleFaces { target, .. } => ["Style faces of ", name(target)].concat(),
        Command::RecaptureProbe { target } => ["Recapture ", name(target)].concat(),
        Command::Sculpt { target, .. } => ["Sculpt ", name(target)].concat(),
        Command::Paint { target, .. } => ["Paint ", name(target)].concat(),
        Command::CreateAsset(asset) => format!("Add {} {}", asset.content.kind(), asset.name),
        Command::ReplaceAsset(asset) | Command::ReviseAsset { new: asset, .. } => {
            format!("Update {} {}", asset.content.kind(), asset.name)
        }
        Command::RenameAsset { asset, name } => {
            ["Rename ", asset_name(asset), " to ", or_unnamed(name)].concat()
        }
        Command::SetMaterialProperty {
            material, field, ..
        } => {
            let field = types.name_of_field(Material::TYPE, *field);
            ["Set ", field, " of ", asset_name(material)].concat()
        }
        Command::MoveAssets { assets, folder } => {
            let folder = if folder.is_empty() { "Content" } else { folder };
            match &assets[..] {
                [one] => ["Put ", asset_name(one), " in ", folder].concat(),
                many => format!("Put {} assets in {folder}", many.len()),
            }
        }
        Command::RenameFolder { from, to } if to.is_empty() => format!("Empty the folder {from}"),
        Command::RenameFolder { from, to } => format!("Rename the folder {from} to {to}"),
        Command::DestroyAssets { assets } => match &assets[..] {
            [one] => ["Delete ", asset_name(one)].concat(),
            many => format!("Delete {} assets", many.len()),
        },
        // The world refuses these among a request's commands, so nobody sees their label.
        Command::Undo
        | Command::Redo
        | Command::Revert { .. }
        | Command::Checkpoint { .. }
        | Command::DeleteCheckpoint { .. }
        | Command::Restore { .. }
        | Command::Invite { .. }
        | Command::InviteFor { .. }
        | Command::ResumeInvites { .. }
        | Command::Revoke { .. }
        | Command::Lock { .. }
        | Command::Load(_)
        | Command::Uploaded(_) => String::new(),
    }
}
