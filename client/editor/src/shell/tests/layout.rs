use serde_json::{Value, json};

use crate::framework::{Layout, Pane, Panel};
use crate::{content, features};

#[test]
fn a_layout_reads_back_with_its_closed_panels() {
    let mut layout = Layout::new(&features::registry().panels);
    layout.close(content::PANE);
    let read: Layout = serde_json::from_value(json!(layout)).unwrap();
    assert_eq!(read, layout);
    assert!(!read.is_open(content::PANE) && read.shows(Pane("Log")));
}

#[test]
fn a_layout_that_could_not_be_drawn_is_refused() {
    let sound = json!(Layout::new(&features::registry().panels));
    let root = sound["tree"]["root"].to_string();
    let linear = format!("/tree/tiles/tiles/{root}/Container/Linear");
    for (place, value) in [
        (
            format!("{linear}/children/0"),
            sound["tree"]["root"].clone(),
        ),
        (format!("{linear}/children/0"), json!(999)),
        (format!("{linear}/children"), json!([])),
        (format!("{linear}/shares/shares"), json!({ "1": -1.0 })),
        ("/tree/root".into(), Value::Null),
        ("/size/0".into(), json!(0.0)),
    ] {
        let mut damaged = sound.clone();
        *damaged.pointer_mut(&place).unwrap() = value;
        assert!(
            serde_json::from_value::<Layout>(damaged).is_err(),
            "{place}"
        );
    }
}

#[test]
fn a_stored_layout_outlasts_panels_that_come_and_go() {
    let mut panels = features::registry().panels;
    let stored = Layout::new(&panels);
    let log = panels.remove(
        panels
            .iter()
            .position(|it| it.title == "Output log")
            .unwrap(),
    );
    let new = Pane("Comments");
    panels.push(Panel { pane: new, ..log });
    let mut layout = stored.with_panels(&panels);
    assert!(!layout.is_open(log.pane) && layout.is_open(new) && layout.shows(content::PANE));
    layout.open(new);
    assert!(layout.shows(new) && !layout.shows(content::PANE));
}
