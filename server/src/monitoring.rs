//! The HTTP port for `/metrics` and `/healthz`.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::metrics::METRICS;
use crate::store::{Outage, StorageBackend};

const CONNECTIONS: usize = 16;
/// For a connection, which carries one request.
const TIME: Duration = Duration::from_secs(15);

pub async fn serve(listener: TcpListener, storage: Arc<dyn StorageBackend>) -> Infallible {
    let places = Arc::new(Semaphore::new(CONNECTIONS));
    loop {
        let place = places.clone().acquire_owned().await;
        let Ok((stream, _)) = listener.accept().await else {
            // As when the process is out of files.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let storage = storage.clone();
        let service =
            service_fn(move |request| answer(request.uri().path().into(), storage.clone()));
        let mut http = http1::Builder::new();
        let connection = http
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            let _place = place;
            tokio::time::timeout(TIME, connection).await.ok();
        });
    }
}

async fn answer(
    path: String,
    storage: Arc<dyn StorageBackend>,
) -> Result<Response<String>, std::fmt::Error> {
    let (mut kind, mut text) = ("text/plain; charset=utf-8", String::new());
    let (status, text) = match path.as_str() {
        "/metrics" => {
            kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
            prometheus_client::encoding::text::encode(&mut text, &METRICS.registry)?;
            (StatusCode::OK, text)
        }
        "/healthz" => {
            let checked = tokio::task::spawn_blocking(move || storage.check()).await;
            match checked.map_err(std::io::Error::from).flatten() {
                Ok(()) => (StatusCode::OK, "ok\n".into()),
                Err(error) => {
                    let cause = match (Outage::within(&error), error.kind()) {
                        (Some(outage), _) => outage.summary,
                        (_, std::io::ErrorKind::StorageFull) => {
                            "the server's disk is full, or nearly"
                        }
                        _ => "the server cannot write to its disk",
                    };
                    (StatusCode::SERVICE_UNAVAILABLE, format!("{cause}\n"))
                }
            }
        }
        _ => (StatusCode::NOT_FOUND, "try /metrics or /healthz\n".into()),
    };
    let mut response = Response::new(text);
    *response.status_mut() = status;
    (response.headers_mut()).insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    Ok(response)
}
