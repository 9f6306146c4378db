//! Cutting beside a colleague, and leaving in the middle of work.

use std::fs;
use std::time::Duration;

use jarvig_protocol::Command;
use jarvig_tests::{Conditions, Proxy, Server, wait_until};

use super::desktop::Desktop;
use super::{NEAR_TRIANGLE, names};
use crate::support::{create, named};

fn far_from(server: &Server) -> Proxy {
    let conditions = Conditions {
        delay: Duration::from_millis(300),
        ..Conditions::PERFECT
    };
    Proxy::start(&server.invite, conditions)
}

#[test]
fn a_cut_loses_nothing_that_a_colleague_adds_or_changes_meanwhile() {
    let (server, desktop) = (Server::start(), Desktop::start());
    let (proxy, mut colleague) = (far_from(&server), server.link());
    let window = desktop.launch(&server, &proxy.invite, 0);
    window.wait_for_rows(8);
    window.select(NEAR_TRIANGLE);
    let target = named(&colleague, "Near Triangle");

    // The colleague edits until the delete is answered, so some edits fall between the read and that.
    let mut cut_during = |edit: &dyn Fn(usize) -> Command| {
        let refusals = || window.log().matches("nothing was deleted").count();
        let (before, mut made) = (refusals(), 0);
        window.press("ctrl+x");
        wait_until("the cut to be refused", || {
            std::thread::sleep(Duration::from_millis(50));
            made += 1;
            colleague.execute("", &[edit(made)]).unwrap().unwrap();
            (refusals() > before).then_some(made)
        })
    };
    let name = |number| format!("Name {number}");
    let renames = cut_during(&|it| Command::Rename {
        target,
        name: name(it),
    });
    assert_eq!(names(&server)[0], name(renames));

    let children = cut_during(&|_| create("Child", Some(target)));
    let outline = server.json(&["outline"]);
    let rows = outline.as_array().unwrap().iter();
    assert_eq!(
        rows.filter(|it| it["parent"] == target.to_string()).count(),
        children
    );

    // Edits of other entities are no reason to refuse it.
    let cuts = window
        .log()
        .matches(&format!("Cut {}", name(renames)))
        .count();
    window.press("ctrl+x");
    let (target, line) = (
        named(&colleague, "Far Triangle"),
        format!("Cut {}", name(renames)),
    );
    let mut number = 0;
    wait_until("the cut", || {
        std::thread::sleep(Duration::from_millis(50));
        number += 1;
        let rename = Command::Rename {
            target,
            name: format!("Far {number}"),
        };
        colleague.execute("", &[rename]).unwrap().unwrap();
        (window.log().matches(&line).count() > cuts).then_some(())
    });
    assert_eq!(names(&server).len(), 6);
    window.press("ctrl+v");
    window.wait_for_log("Pasted");
    assert_eq!(names(&server).len(), 7 + children);
}

#[test]
fn quitting_waits_for_an_export_and_closing_the_world_for_a_load() {
    let (server, desktop) = (Server::with_template("empty"), Desktop::start());
    let (proxy, file) = (far_from(&server), server.scratch().join("level.json"));
    let open_dialog = |keys: &str| {
        let window = desktop.launch(&server, &proxy.invite, 0);
        window.wait_for_rows(2);
        window.press(keys);
        window.act(&format!("type {}", file.display()));
        // Behind slow frames, the work could end before the next key is taken.
        window.wait_for_rest();
        window
    };
    let window = open_dialog("ctrl+e");
    window.press("Return");
    window.quit();
    let level = fs::read_to_string(&file).expect("the export has finished");

    fs::write(&file, level.replace("\"World Settings\"", "\"Loaded\"")).unwrap();
    let window = open_dialog("ctrl+p l o a d space l e v e l Return");
    window.press("Return ctrl+w");
    window.wait_for("the start screen", super::Screen::is_start_screen);
    assert_eq!(names(&server), ["Loaded"]);
}
