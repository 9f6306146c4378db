use jarvig_protocol::components::MeshRenderer;
use jarvig_protocol::{FieldId, PropertyValue, builtin};

use super::*;

fn set(material: AssetUuid, field: FieldId, value: impl Into<PropertyValue>) -> Command {
    let value = value.into();
    Command::SetMaterialProperty {
        material,
        field,
        value,
    }
}

impl Desk {
    /// The material is below the components, perhaps out of sight.
    fn fold_components(&mut self, titles: [&str; 2]) {
        titles
            .iter()
            .for_each(|it| self.click(&format!("Collapse {it}")));
    }
}

#[test]
fn the_selections_material_is_edited_field_by_field_and_follows_colleagues() {
    let mut desk = furnished();
    desk.click("Wall, Block");
    desk.fold_components(["Transform", "Block"]);
    desk.type_in("Roughness", "0,25");
    let theirs = Material {
        metallic: 1.0,
        ..Material::default()
    };
    desk.elsewhere(|world| world.put_material(10, brick(), "Brick", theirs));
    desk.key(Key::Enter);
    assert_eq!(desk.requests(), [[set(brick(), Material::ROUGHNESS, 0.25)]]);
    assert_eq!(desk.world().labels, ["Set roughness of Brick"]);
    assert_eq!(
        [desk.value("Roughness"), desk.value("Metallic")],
        ["0.25", "1"]
    );
}

#[test]
fn what_was_typed_for_one_material_goes_to_no_other() {
    let mut desk = furnished();
    desk.click("Wall, Block");
    desk.fold_components(["Transform", "Block"]);
    desk.type_in("Roughness", "1");
    let wall = desk.uuid("Wall");
    desk.elsewhere(|world| world.set(wall, Block::TYPE, Block::MATERIAL, moss().into()));
    desk.key(Key::Enter);
    assert!(desk.requests().is_empty());
    assert_eq!(desk.logged("\"1\" was not applied"), 1);
}

#[test]
fn changing_a_built_in_material_gives_the_selection_a_copy_which_the_next_change_builds_on() {
    let mut desk = furnished();
    desk.click("Crate, Mesh");
    desk.fold_components(["Transform", "Mesh Renderer"]);
    for field in ["Roughness", "Metallic"] {
        desk.type_in(field, "1");
        desk.key(Key::Enter);
    }
    let [first, second] = desk.requests() else {
        panic!("{:?}", desk.requests());
    };
    let [
        Command::CreateAsset(copy),
        Command::SetProperty {
            target,
            field,
            value,
            ..
        },
    ] = &first[..]
    else {
        panic!("{first:?}");
    };
    let rough = AssetContent::Material(vec![(Material::ROUGHNESS, 1.0.into())]);
    assert_eq!((&*copy.name, &copy.content), ("Crate material", &rough));
    assert_eq!(
        (*target, *field),
        (desk.uuid("Crate"), MeshRenderer::MATERIALS)
    );
    assert_eq!(value.assets(), [copy.uuid]);
    assert_eq!(second, &[set(copy.uuid, Material::METALLIC, 1.0)]);
    assert_eq!(desk.world().labels[0], "Set roughness of Crate");
}

#[test]
fn an_asset_takes_the_inspector_until_the_selection_changes() {
    let mut desk = furnished();
    desk.click("Lamp, Light");
    desk.click("Moss, material");
    desk.type_in("Name", "Lichen");
    desk.click("Torch, Light");
    let (asset, name) = (moss(), "Lichen".into());
    assert_eq!(desk.requests(), [[Command::RenameAsset { asset, name }]]);
    assert_eq!(desk.value("Name"), "Torch");

    desk.click("Chalk, material");
    assert!(desk.shows("Built in, so it cannot be changed"));
    desk.click("‹ Back to the selection");
    assert_eq!(desk.value("Name"), "Torch");
}

#[test]
fn a_new_material_is_ready_to_be_named() {
    let mut desk = furnished();
    desk.click("New material");
    desk.ui.event(Event::Text("Slate".into()));
    desk.key(Key::Enter);
    let [create, rename] = desk.requests() else {
        panic!("{:?}", desk.requests());
    };
    let [Command::CreateAsset(new)] = &create[..] else {
        panic!("{create:?}");
    };
    assert!(!builtin::is_reserved(new.uuid));
    let (asset, name) = (new.uuid, "Slate".into());
    assert_eq!(rename, &[Command::RenameAsset { asset, name }]);
}

#[test]
fn an_asset_is_chosen_by_typing_part_of_its_name() {
    let mut desk = furnished();
    desk.click("Wall, Block");
    desk.ui
        .get_by_role_and_label(Role::ComboBox, "Material")
        .click();
    desk.ui.run();
    desk.ui.event(Event::Text("mos".into()));
    desk.key(Key::Enter);
    assert!(
        matches!(desk.requests(), [one] if matches!(&one[..], [Command::SetProperty { value, .. }] if value.assets() == [moss()]))
    );
    assert!(!desk.shows("Search assets"));
}
