//! A transfer that a lost connection cuts short goes on from where it was.

use std::ops::ControlFlow;

use jarvig_backup::BackupFolder;
use jarvig_link::{Blobs, Tool};
use jarvig_tests::{Conditions, Proxy, Server, connect, texture, wait_until};

const SIDE: u32 = 1024;

/// Cuts the link for longer than it can bear once most of a blob has passed, and asserts that the
/// rest is all that follows.
fn assert_resumes(server: &Server, transfer: impl FnOnce(&Blobs) + Send) {
    let slow = Conditions {
        bits_per_second: 20e6,
        ..Conditions::PERFECT
    };
    let (proxy, size) = (Proxy::start(&server.invite, slow), texture(SIDE, 1).1.len());
    let link = connect(&proxy.invite, Tool::Script);
    let (blobs, mut watcher) = (link.blobs(), server.link());
    let carried = || proxy.take_sizes().iter().sum::<usize>();
    std::thread::scope(|scope| {
        let (transfer, mut before) = (scope.spawn(|| transfer(blobs)), 0);
        wait_until("most of it", || {
            before += carried();
            (before > size * 3 / 4).then_some(())
        });
        proxy.cut();
        wait_until("the loss", || {
            (watcher.status().expect("a status").users.len() == 1).then_some(())
        });
        assert!(!transfer.is_finished());
        carried();
        proxy.mend();
    });
    let after = carried();
    assert!(after < size * 3 / 4, "{after} bytes of {size}");
}

#[test]
fn an_upload_a_download_and_a_backup_resume() {
    let (server, (hash, bytes)) = (Server::with_template("empty"), texture(SIDE, 1));
    assert_resumes(&server, |blobs| {
        blobs.upload(vec![(hash, bytes.clone())], drop).unwrap()
    });
    assert_resumes(&server, |blobs| {
        assert!(*blobs.fetch(hash).unwrap() == *bytes)
    });
    let path = server.scratch().join("backup");
    assert_resumes(&server, |blobs| {
        BackupFolder::new(&path)
            .unwrap()
            .fill(blobs, |_, _| ControlFlow::Continue(()))
            .unwrap();
    });
    assert!(std::fs::read(path.join(format!("worlds/main/blobs/{hash}"))).unwrap() == bytes);
}
