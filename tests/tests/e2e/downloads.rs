//! A client fetches each asset once.

use jarvig_tests::Server;

#[test]
fn a_second_join_draws_the_same_picture_from_a_server_that_has_no_assets_to_give() {
    let server = Server::start();
    let file = server.scratch().join("picture.png");
    let render = || {
        let arguments = [
            "render",
            "--size",
            "64x48",
            "--out",
            &file.to_string_lossy(),
        ];
        let warnings = server.run(&arguments).success().stderr;
        (
            std::fs::read(&file).expect("a picture"),
            warnings.contains("warning"),
        )
    };
    let first = render();
    std::fs::remove_dir_all(server.data().join("worlds/main/blobs")).expect("it has blobs");
    assert_eq!(render(), (first.0.clone(), false));

    std::fs::remove_dir_all(server.scratch().join("cache")).expect("there is a cache");
    let (picture, has_warned) = render();
    assert!(has_warned && picture != first.0);
}
