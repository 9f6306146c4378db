//! The server's own command line. The file shares its name with the workspace's end-to-end tests,
//! so that `cargo test --workspace --test e2e` builds the binary that those run.

use std::process::Command;

#[test]
fn wrong_usage_exits_with_2_and_makes_no_folder() {
    let folder = tempfile::tempdir().unwrap();
    for (flag, value) in [
        ("--template", "castle"),
        ("--listen", "7667"),
        ("--advertise", "a b:1"),
    ] {
        let mut server = Command::new(env!("CARGO_BIN_EXE_jarvig-server"));
        let output = server
            .current_dir(&folder)
            .args([flag, value])
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2), "{flag}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(flag));
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
