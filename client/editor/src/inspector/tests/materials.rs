use egui::{Event, Key, Role};
use egui_kittest::kittest::Queryable;
use jarvig_protocol::components::{Block, Described, Material, MeshRenderer};
use jarvig_protocol::{AssetContent, AssetUuid, Command, FieldId, PropertyValue, builtin};

use crate::testing::{TestApp, brick, moss, with_materials};

fn set(material: AssetUuid, field: FieldId, value: impl Into<PropertyValue>) -> Command {
    let value = value.into();
    Command::SetMaterialProperty {
        material,
        field,
        value,
    }
}

impl TestApp {
    /// The material is below the components, perhaps out of sight.
    pub(super) fn fold_components(&mut self, titles: [&str; 2]) {
        titles
            .iter()
            .for_each(|it| self.click(&format!("Collapse {it}")));
    }
}

#[test]
fn the_selections_material_is_edited_field_by_field_and_follows_colleagues() {
    let mut app = with_materials();
    app.click("Wall, Block");
    app.fold_components(["Transform", "Block"]);
    app.type_in("Roughness", "0,25");
    app.elsewhere(|world| world.change(set(brick(), Material::METALLIC, 1.0)));
    app.key(Key::Enter);
    assert_eq!(app.requests(), [[set(brick(), Material::ROUGHNESS, 0.25)]]);
    assert_eq!(app.request_labels(), ["Set roughness of Cinder"]);
    assert_eq!(
        [app.value("Roughness"), app.value("Metallic")],
        ["0.25", "1"]
    );
}

#[test]
fn what_was_typed_for_one_material_goes_to_no_other() {
    let mut app = with_materials();
    app.click("Wall, Block");
    app.fold_components(["Transform", "Block"]);
    app.type_in("Roughness", "1");
    let wall = app.uuid("Wall");
    app.elsewhere(|world| world.set(wall, Block::TYPE, Block::MATERIAL, moss().into()));
    app.key(Key::Enter);
    assert!(app.requests().is_empty());
    assert_eq!(app.logged("\"1\" was not applied"), 1);
}

#[test]
fn changing_a_built_in_material_gives_the_selection_a_copy_which_the_next_change_builds_on() {
    let mut app = with_materials();
    app.click("Crate, Mesh");
    app.fold_components(["Transform", "Mesh Renderer"]);
    for field in ["Roughness", "Metallic"] {
        app.type_in(field, "1");
        app.key(Key::Enter);
    }
    let [first, second] = app.requests() else {
        panic!("{:?}", app.requests());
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
        (app.uuid("Crate"), MeshRenderer::MATERIALS)
    );
    assert_eq!(value.assets(), [copy.uuid]);
    assert_eq!(second, &[set(copy.uuid, Material::METALLIC, 1.0)]);
    assert_eq!(app.request_labels()[0], "Set roughness of Crate");
}

#[test]
fn an_asset_takes_the_inspector_until_the_selection_changes() {
    let mut app = with_materials();
    app.click("Lamp, Light");
    app.click("Moss, material");
    app.type_in("Name", "Lichen");
    app.click("Torch, Light");
    let (asset, name) = (moss(), "Lichen".into());
    assert_eq!(app.requests(), [[Command::RenameAsset { asset, name }]]);
    assert_eq!(app.value("Name"), "Torch");

    app.click("Brick, material");
    assert!(app.shows("Built in, so it cannot be changed"));
    app.click("‹ Back to the selection");
    assert_eq!(app.value("Name"), "Torch");
}

#[test]
fn a_new_material_is_ready_to_be_named() {
    let mut app = with_materials();
    app.click("New material");
    app.ui.event(Event::Text("Slate".into()));
    app.key(Key::Enter);
    let [create, rename] = app.requests() else {
        panic!("{:?}", app.requests());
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
    let mut app = with_materials();
    app.click("Wall, Block");
    app.ui
        .get_by_role_and_label(Role::ComboBox, "Material")
        .click();
    app.ui.run();
    app.ui.event(Event::Text("mos".into()));
    app.key(Key::Enter);
    assert!(
        matches!(app.requests(), [one] if matches!(&one[..], [Command::SetProperty { value, .. }] if value.assets() == [moss()]))
    );
    assert!(!app.shows("Search assets"));
}

#[test]
fn a_materials_extensions_are_folded_away_and_named_when_in_use() {
    let mut app = with_materials();
    app.click("Moss, material");
    assert!(!app.shows("Clearcoat"));
    app.elsewhere(|world| world.change(set(moss(), Material::CLEARCOAT, 1.0)));
    assert!(app.shows("Clearcoat") && !app.shows("Sheen"));

    app.click("Collapse Material");
    app.click("Expand Extensions");
    app.type_in("Clearcoat roughness", "0.25");
    app.key(Key::Enter);
    let expected = set(moss(), Material::CLEARCOAT_ROUGHNESS, 0.25);
    assert_eq!(app.requests(), [[expected]]);
}
