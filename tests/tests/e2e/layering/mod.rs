//! Which crates and modules may use which.
#![expect(clippy::unwrap_used, reason = "a panic fails the test")]

mod cycles;
mod platform;
mod sources;

use std::process::Command;

use jarvig_tests::run;

#[track_caller]
fn assert_free_of(package: &str, banned: &[&str]) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "tree",
        "--offline",
        "--edges",
        "normal",
        "--prefix",
        "none",
        "--package",
        package,
    ]);
    let tree = run(&mut cargo, b"").success().stdout;
    let crates: Vec<_> = tree
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert!(crates.contains(&"jarvig-protocol"), "{tree}");
    assert_eq!(
        banned.iter().find(|name| crates.contains(name)),
        None,
        "in {package}"
    );
}

#[test]
fn the_server_has_no_gpu_window_or_image_dependency() {
    assert_free_of(
        "jarvig-server",
        &["wgpu", "winit", "egui", "image", "png", "gltf"],
    );
}

#[test]
fn the_world_and_the_protocol_do_no_io() {
    assert_free_of("jarvig-world", &["tokio", "quinn", "rusqlite", "wgpu"]);
}

#[test]
fn no_client_can_write_a_world_but_by_asking() {
    assert_free_of("jarvig", &["jarvig-world", "jarvig-server"]);
    assert_free_of("jarvig-link", &["jarvig-world", "wgpu"]);
}

#[test]
fn the_renderer_sees_neither_the_registry_nor_the_link() {
    assert_free_of("jarvig-render", &["jarvig-world", "jarvig-link", "egui"]);
}
