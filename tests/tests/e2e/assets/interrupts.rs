//! Ctrl+C and SIGTERM during an import or an export.

use std::fs;
use std::io::{BufRead, BufReader, read_to_string};
use std::process::{Command, Stdio};
use std::time::Duration;

use jarvig_tests::{Conditions, Process, Proxy, Server, wait_until};
use serde_json::Value;

use super::kit::{kit, write};
use super::write_model;

fn spawn(command: &mut Command, proxy: &Proxy) -> Process {
    command.env("JARVIG_SERVER", proxy.invite.to_link());
    Process::spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()))
}

/// The standard error of a process that must fail.
fn complaint(mut process: Process) -> String {
    let text = read_to_string(process.0.stderr.take().expect("it was piped"));
    assert!(!process.0.wait().expect("it ends").success());
    text.expect("text")
}

#[test]
fn an_export_that_is_interrupted_while_it_waits_for_a_blob_leaves_nothing() {
    let server = Server::with_template("empty");
    let model = server.scratch().join("square.gltf");
    write_model(&model).unwrap();
    let mut dice = fastrand::Rng::with_seed(1);
    let noise = image::RgbImage::from_fn(1024, 1024, |_, _| [(); 3].map(|()| dice.u8(..)).into());
    noise.save(model.with_file_name("green.png")).unwrap();
    server.run(&["import", model.to_str().unwrap()]).success();
    let folder = server.scratch().join("out");
    fs::create_dir(&folder).unwrap();

    for (name, signal) in [("level.glb", "INT"), ("level.json", "TERM")] {
        // The image would take most of a minute.
        let slow = Conditions {
            bits_per_second: 5e5,
            ..Conditions::PERFECT
        };
        let proxy = Proxy::start(&server.invite, slow);
        let export = spawn(server.jarvig().arg("export").arg(folder.join(name)), &proxy);
        let mut carried = 0;
        wait_until("the image to be on its way", || {
            carried += proxy.take_sizes().iter().sum::<usize>();
            (carried > 100_000).then_some(())
        });
        export.signal(signal);
        let complaint = complaint(export);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
        assert!(complaint.contains("interrupted"), "{complaint}");
    }
}

#[test]
fn an_import_that_is_interrupted_or_loses_its_reader_says_what_landed() {
    for is_signalled in [true, false] {
        let server = Server::with_template("empty");
        let folder = server.scratch().join("kit");
        for number in 0..500 {
            write(
                &folder,
                &format!("{number:03}.glb"),
                kit(&[("Wall", 1.0, &["Stone"])], 0.5),
            );
        }
        let far = Conditions {
            delay: Duration::from_millis(50),
            ..Conditions::PERFECT
        };
        let proxy = Proxy::start(&server.invite, far);
        let mut import = spawn(
            server.jarvig().args(["import", "--json"]).arg(folder),
            &proxy,
        );
        let mut lines = BufReader::new(import.0.stdout.take().unwrap()).lines();
        let is_ok = |line: &String| line.parse::<Value>().unwrap()["ok"] == true;
        assert!(is_ok(&lines.next().unwrap().unwrap()));
        // Without the signal, this closes the pipe.
        let printed = is_signalled.then_some(lines).map(|lines| {
            import.signal("INT");
            1 + lines.map(Result::unwrap).filter(is_ok).count() as u64
        });

        let complaint = complaint(import);
        let landed = server.json(&["status"])["revision"].as_u64().unwrap() - 1;
        assert!(
            printed.is_none_or(|it| it == landed),
            "{printed:?} of {landed}"
        );
        for words in [
            format!("{landed} of 500 files landed"),
            format!("{:03}.glb", landed - 1),
        ] {
            assert!(complaint.contains(&words), "{words:?} in {complaint}");
        }
    }
}
