//! The command line without a server. The file shares its name with the workspace's end-to-end
//! tests, so that `cargo test --workspace --test e2e` builds the binary that those run.

use std::process::Command;

#[test]
fn wrong_usage_exits_with_2_and_names_the_cause() {
    for (arguments, cause) in [
        ("status", "JARVIG_SERVER"),
        ("-s x frobnicate", "frobnicate"),
        ("-s x show 1234", "not a uuid"),
        (
            "-s x show 00000000-0000-0000-0000-000000000000",
            "version is 0",
        ),
        ("-s x render --out a.png --size 0x10", "two sides"),
        ("-s x render --out a.png --eye 1,2", "three numbers"),
        ("-s x render --out a.png --target -1,NaN,2", "three numbers"),
        ("-s x import", "PATH"),
    ] {
        let mut jarvig = Command::new(env!("CARGO_BIN_EXE_jarvig"));
        let output = jarvig
            .env_remove("JARVIG_SERVER")
            .args(arguments.split(' '))
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{arguments}: {stderr}");
        assert!(stderr.contains(cause), "{arguments}: {stderr}");
    }
}
