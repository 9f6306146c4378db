//! An S3 server inside the test's own process, with a folder of its own, that fails on demand.

use std::collections::BTreeMap;
use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use s3s::auth::SimpleAuth;
use s3s::service::{S3Service, S3ServiceBuilder};
use s3s::{Body, HttpError};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Notify;

use super::free_port;
use crate::{Settings, files};

const BUCKET: &str = "jarvig";
const KEY: &str = "key-for-tests";

/// It listens on loopback, checks signatures, and has one bucket.
pub struct ObjectServer {
    runtime: Option<Runtime>,
    port: u16,
    faults: Arc<Faults>,
    folder: TempDir,
}

#[derive(Default)]
struct Faults {
    rules: Mutex<Vec<Rule>>,
    healed: Notify,
}

struct Rule {
    /// What the request's method and target, such as `PUT /jarvig/key?partNumber=2`, must all hold.
    words: Vec<String>,
    /// With none, one request is held.
    status: Option<u16>,
    hits: usize,
}

impl ObjectServer {
    /// The secret key that it expects.
    pub const SECRET: &str = "secret-for-tests";

    /// Starts it, with an empty bucket.
    pub fn start() -> Self {
        let mut server = Self {
            runtime: None,
            port: free_port(),
            faults: Arc::default(),
            folder: tempfile::tempdir().expect("a temporary folder"),
        };
        fs::create_dir(server.bucket()).expect("a folder");
        server.resume();
        server
    }

    /// Ends it and its connections.
    pub fn stop(&mut self) {
        self.runtime = None;
    }

    /// Starts it again.
    pub fn resume(&mut self) {
        let mut service = S3ServiceBuilder::new(s3s_fs::FileSystem::new(&self.folder).expect("S3"));
        service.set_auth(SimpleAuth::from_single(KEY, Self::SECRET));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).expect("its port");
        listener.set_nonblocking(true).expect("a socket");
        let mut runtime = Builder::new_multi_thread();
        let runtime = (runtime.worker_threads(2).enable_all().build()).expect("threads");
        runtime.spawn(serve(listener, service.build(), self.faults.clone()));
        self.runtime = Some(runtime);
    }

    /// Answers with `status` each request whose method and target hold all of `words`.
    pub fn refuse(&self, words: &str, status: u16) {
        self.add_rule(words, Some(status));
    }

    /// Keeps the next such request waiting until [`Self::heal`].
    pub fn hold(&self, words: &str) {
        self.add_rule(words, None);
    }

    /// How many requests have been refused or held since the last [`Self::heal`].
    pub fn hits(&self) -> usize {
        self.faults.rules().iter().map(|it| it.hits).sum()
    }

    /// Ends every fault.
    pub fn heal(&self) {
        self.faults.rules().clear();
        self.faults.healed.notify_waiters();
    }

    /// How many uploads in parts were begun, and neither completed nor aborted.
    pub fn unfinished_uploads(&self) -> usize {
        let entries = fs::read_dir(&self.folder).expect("its folder").flatten();
        let is_upload =
            |it: &fs::DirEntry| it.file_name().to_string_lossy().starts_with(".upload-");
        entries.filter(is_upload).count()
    }

    /// For a server that keeps its objects under `prefix`.
    pub fn settings(&self, database: &str, prefix: &str) -> Settings {
        let variables = [
            ("JARVIG_DATABASE", database),
            ("JARVIG_ASSETS", &format!("s3://{BUCKET}/{prefix}")),
            ("AWS_ENDPOINT", &format!("http://127.0.0.1:{}", self.port)),
            ("AWS_ALLOW_HTTP", "true"),
            ("AWS_ACCESS_KEY_ID", KEY),
            ("AWS_SECRET_ACCESS_KEY", Self::SECRET),
            ("NO_PROXY", "127.0.0.1"),
        ];
        (variables.into_iter()).fold(Settings::default(), |all, (name, value)| {
            all.variable(name, value)
        })
    }

    /// Every object under `prefix`, by its key.
    pub fn objects(&self, prefix: &str) -> BTreeMap<String, Vec<u8>> {
        let bucket = self.bucket();
        let keyed = |(path, bytes): (PathBuf, _)| {
            let key = path.strip_prefix(&bucket).expect("it is in the bucket");
            (key.display().to_string(), bytes)
        };
        files(&bucket.join(prefix)).into_iter().map(keyed).collect()
    }

    /// Stores an object.
    pub fn put(&self, key: &str, bytes: &[u8]) {
        let path = self.bucket().join(key);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a folder");
        fs::write(path, bytes).expect("a file");
    }

    fn bucket(&self) -> PathBuf {
        self.folder.path().join(BUCKET)
    }

    fn add_rule(&self, words: &str, status: Option<u16>) {
        self.faults.rules().push(Rule {
            words: words.split(' ').map(String::from).collect(),
            status,
            hits: 0,
        });
    }
}

impl Faults {
    fn rules(&self) -> MutexGuard<'_, Vec<Rule>> {
        self.rules.lock().expect("nothing panics with it")
    }

    /// Holds a request, or gives the status with which to refuse it, if a rule says so.
    async fn apply(&self, line: &str) -> Option<u16> {
        let healed = self.healed.notified();
        let applies = |rule: &&mut Rule| {
            (rule.status.is_some() || rule.hits == 0)
                && rule.words.iter().all(|it| line.contains(it))
        };
        let status = self.rules().iter_mut().find(applies).map(|rule| {
            rule.hits += 1;
            rule.status
        })?;
        if status.is_none() {
            healed.await;
        }
        status
    }
}

async fn serve(listener: TcpListener, service: S3Service, faults: Arc<Faults>) {
    let listener = tokio::net::TcpListener::from_std(listener).expect("a socket");
    while let Ok((stream, _)) = listener.accept().await {
        stream.set_nodelay(true).ok();
        let (service, faults) = (service.clone(), faults.clone());
        let answer = service_fn(move |it| answer(it, service.clone(), faults.clone()));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), answer));
    }
}

async fn answer(
    request: Request<Incoming>,
    service: S3Service,
    faults: Arc<Faults>,
) -> Result<Response<Body>, HttpError> {
    let mut request = request.map(Body::from);
    let body = request.body_mut().store_all_limited(usize::MAX).await;
    body.map_err(HttpError::new)?;
    let line = format!("{} {}", request.method(), request.uri());
    let Some(status) = faults.apply(&line).await else {
        return service.call(request).await;
    };
    // Amazon's refusals also repeat the request's headers.
    let headers = request.headers();
    let text = format!("<Error><Code>Injected</Code><Request>{headers:?}</Request></Error>");
    let response = Response::builder().status(status).body(text.into());
    Ok(response.expect("a status"))
}
