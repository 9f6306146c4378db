//! SeaweedFS, as an S3 server with a folder of its own.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::free_port;
use crate::process::http_bytes;
use crate::{Process, Settings, binary, http, wait_until};

const BUCKET: &str = "jarvig";
const KEYS: [&str; 2] = ["key-for-tests", "secret-for-tests"];
/// Each has a port for HTTP and one for gRPC.
const PARTS: [&str; 4] = ["s3", "filer", "master", "volume"];

/// It listens on loopback, checks signatures, and has one bucket.
pub struct ObjectServer {
    process: Option<Process>,
    ports: [[u16; 2]; 4],
    folder: TempDir,
}

impl ObjectServer {
    /// It is ready after [`Self::await_writes`].
    pub fn launch() -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let credentials = json!([{"accessKey": KEYS[0], "secretKey": KEYS[1]}]);
        let actions = ["Admin", "Read", "Write", "List"];
        let identities =
            json!([{"name": "jarvig", "credentials": credentials, "actions": actions}]);
        let text = json!({ "identities": identities }).to_string();
        fs::write(folder.path().join("s3.json"), text).expect("a file");
        let mut server = Self {
            process: None,
            ports: PARTS.map(|_| [free_port(), free_port()]),
            folder,
        };
        server.spawn();
        server
    }

    /// Kills it.
    pub fn stop(&mut self) {
        self.process = None;
    }

    /// Starts it again, and waits until it works.
    pub fn resume(&mut self) {
        self.spawn();
        self.await_writes();
    }

    /// Waits until an object can be stored, which also makes the bucket.
    pub fn await_writes(&mut self) {
        let [[s3, _], [filer, _], ..] = self.ports;
        let (path, body) = (format!("/buckets/{BUCKET}/ready"), "x".repeat(4096));
        wait_until("SeaweedFS", || {
            let process = self.process.as_mut().expect("it was started");
            let ended = process.0.try_wait().expect("a child can be polled");
            let log = self.folder.path().join("log");
            assert!(ended.is_none(), "{:?}", fs::read_to_string(log));
            http(s3, "GET", "/status", "")?;
            http(filer, "PUT", &path, &body).filter(|(status, _)| *status == 201)
        });
    }

    /// For a server that keeps its objects under `prefix`.
    pub fn settings(&self, database: &str, prefix: &str) -> Settings {
        let variables = [
            ("JARVIG_DATABASE", database),
            ("JARVIG_ASSETS", &format!("s3://{BUCKET}/{prefix}")),
            (
                "AWS_ENDPOINT",
                &format!("http://127.0.0.1:{}", self.ports[0][0]),
            ),
            ("AWS_ALLOW_HTTP", "true"),
            ("AWS_ACCESS_KEY_ID", KEYS[0]),
            ("AWS_SECRET_ACCESS_KEY", KEYS[1]),
            ("NO_PROXY", "127.0.0.1"),
        ];
        (variables.into_iter()).fold(Settings::default(), |all, (name, value)| {
            all.variable(name, value)
        })
    }

    /// Every object under `prefix`, by its key.
    pub fn objects(&self, prefix: &str) -> BTreeMap<String, Vec<u8>> {
        const FOLDER_MODE: u64 = 1 << 31;
        let listing = self.ask("GET", &format!("{prefix}/?limit=10000"), &[]);
        let listing: Value = serde_json::from_slice(&listing).expect("a listing");
        let read = |entry: &Value| {
            let path = entry["FullPath"].as_str().expect("a path");
            let key = &path[format!("/buckets/{BUCKET}/").len()..];
            match entry["Mode"].as_u64().expect("a mode") & FOLDER_MODE {
                0 => BTreeMap::from([(key.into(), self.ask("GET", key, &[]))]),
                _ => self.objects(key),
            }
        };
        let entries = listing["Entries"].as_array().into_iter().flatten();
        entries.flat_map(read).collect()
    }

    /// Stores an object.
    pub fn put(&self, key: &str, bytes: &[u8]) {
        self.ask("PUT", key, bytes);
    }

    /// Goes to the filer, which asks for no signature.
    fn ask(&self, method: &str, key: &str, body: &[u8]) -> Vec<u8> {
        let path = format!("/buckets/{BUCKET}/{key}");
        let (status, reply) = http_bytes(self.ports[1][0], method, &path, body).expect("a reply");
        assert_eq!(status / 100, 2, "{method} {path}");
        reply
    }

    fn spawn(&mut self) {
        // `scripts/setup` puts it beside the builds, unless it is on the PATH.
        let own = binary("jarvig-server").with_file_name("../seaweedfs/bin/weed");
        let mut command = Command::new(if own.exists() { own } else { "weed".into() });
        let flags = "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
                     -master.volumeSizeLimitMB=256 -volume.max=64 -filer.localSocket=filer.sock \
                     -s3 -s3.config=s3.json -s3.port.iceberg=0 -s3.localSocket=s3.sock";
        command.current_dir(&self.folder).args(flags.split(' '));
        for (part, [http, grpc]) in PARTS.into_iter().zip(self.ports) {
            command.arg(format!("-{part}.port={http}"));
            command.arg(format!("-{part}.port.grpc={grpc}"));
        }
        let log = File::create(self.folder.path().join("log")).expect("a log file");
        command.env("TMPDIR", self.folder.path());
        command
            .stdout(log.try_clone().expect("a log file"))
            .stderr(log);
        self.process = Some(Process::spawn(&mut command));
    }
}
