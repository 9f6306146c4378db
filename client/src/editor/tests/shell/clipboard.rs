use egui::OutputCommand;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Asset, AssetContent, AssetUuid, Content, Outcome, builtin};

use super::*;
use crate::editor::model::clipping::UNFINISHED;

/// A desk with Table selected. Table and Cup need a material that every world has, and a new one.
fn with_table() -> Desk {
    let mut desk = Desk::furnished();
    let material = |uuid| Asset {
        uuid,
        name: "Oak".into(),
        source: None,
        content: AssetContent::Material(Vec::new()),
    };
    let content = Box::new(Content {
        assets: [builtin::MATERIAL, AssetUuid::random()]
            .map(material)
            .into(),
        entities: ["Table", "Cup"]
            .map(|it| desk.world().details[&desk.uuid(it)].clone())
            .into(),
    });
    let trees = Query::Trees(vec![desk.uuid("Table")]);
    let oracle =
        move |query: &Query| (*query == trees).then(|| Ok(QueryResult::Content(content.clone())));
    desk.elsewhere(|world| world.oracle = Box::new(oracle));
    desk.click("Table, Mesh");
    desk.ctrl_click("Cup, Mesh");
    desk
}

/// Delivers events in one frame, runs until the clipboard's work is done, and returns the last
/// text that was put on the clipboard.
fn deliver(desk: &mut Desk, events: impl IntoIterator<Item = Event>) -> String {
    desk.ui.input_mut().events.extend(events);
    let mut copied = String::new();
    loop {
        desk.ui.step();
        for command in &desk.ui.output().platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                copied.clone_from(text);
            }
        }
        if desk.editor().clipboard.activity().is_none() && desk.editor().wishes.is_empty() {
            desk.ui.run();
            return copied;
        }
    }
}

#[test]
fn a_paste_into_another_world_is_one_step_with_new_uuids_and_the_assets_that_it_lacks() {
    let mut source = with_table();
    let text = deliver(&mut source, [Event::Copy]);
    assert!(source.requests().is_empty());

    let mut desk = Desk::new();
    deliver(&mut desk, [Event::Paste(text.clone()), Event::Paste(text)]);
    let [first, second] = desk.requests() else {
        panic!("{:?}", desk.requests());
    };
    let [Command::CreateAsset(asset), table, cup] = &first[..] else {
        panic!("{first:?}");
    };
    assert_ne!(asset.uuid, builtin::MATERIAL);
    assert_eq!(second.len(), 2, "the asset is made once");
    let [table, cup, again] = [table, cup, &second[0]].map(|command| match command {
        Command::CreateEntity {
            uuid,
            parent,
            components,
            ..
        } => (
            *uuid,
            *parent,
            Transform::from_fields(&components[0].fields)
                .unwrap()
                .position,
        ),
        other => panic!("{other:?}"),
    });
    assert_eq!((table.1, table.2), (None, [2.0, 0.0, 0.0]));
    assert_eq!((cup.1, cup.2), (table.0, [1.0, 0.0, 0.0]));
    assert!(table.0 != again.0 && table.0 != Some(source.uuid("Table")));

    desk.elsewhere(|world| {
        let created = vec![world.add("Table", [0.0; 3], None)];
        world.answer(Ok(Outcome {
            created,
            ..Outcome::default()
        }));
    });
    assert_eq!(desk.selected_names(), "Table");
}

#[test]
fn a_cut_deletes_only_what_it_has_copied_and_a_hasty_paste_waits_for_it() {
    let mut desk = with_table();
    let text = deliver(&mut desk, [Event::Cut, Event::Paste(UNFINISHED.into())]);
    assert!(text.contains("Cup"));
    assert_eq!(desk.world().labels, ["Cut Table", "Paste Table"]);
    let targets = vec![desk.uuid("Table")];
    assert_eq!(desk.requests()[0], [Command::DestroyTree { targets }]);

    let refusal = jarvig_protocol::ErrorKind::NotFound.because("it is gone");
    desk.elsewhere(|world| world.oracle = Box::new(move |_| Some(Err(refusal.clone()))));
    deliver(&mut desk, [Event::Cut]);
    assert!(desk.shows("Cannot copy: it is gone"));
    assert_eq!(desk.requests().len(), 2);
}

#[test]
fn text_that_is_not_ours_gets_a_notice_and_is_not_repeated() {
    let mut desk = Desk::new();
    deliver(
        &mut desk,
        [Event::Paste("jarvig://host:1/main?token=secret".into())],
    );
    assert!(desk.shows("The clipboard holds no entities") && desk.requests().is_empty());
    assert_eq!(desk.logged("secret"), 0);
}

#[test]
fn paste_from_the_menu_asks_the_system_and_says_when_it_has_nothing() {
    let mut desk = Desk::new();
    desk.perform(Action::Paste);
    deliver(&mut desk, []);
    assert!(desk.shows("The clipboard holds no entities"));
}
