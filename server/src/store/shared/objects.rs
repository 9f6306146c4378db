//! The object store, for threads that may block. It holds a few MiB of an object in memory at a time.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::AmazonS3Builder;
use object_store::buffered::BufWriter;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::io::AsyncWriteExt;

use super::{Outage, runtime};

const PIECE_BYTES: u64 = 8 << 20;

/// With none of these the library would ask the network's metadata address, and hang where that is
/// not Amazon's.
const CREDENTIALS: [&str; 5] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_METADATA_ENDPOINT",
];

pub struct Objects(Arc<dyn ObjectStore>);

impl Objects {
    /// The endpoint, the region and the credentials come from the environment.
    pub fn new(url: &str) -> io::Result<Self> {
        let invalid =
            |cause: &dyn std::fmt::Display| io::Error::other(format!("--assets: {cause}"));
        let place = url.strip_prefix("s3://").unwrap_or_default();
        let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if bucket.is_empty() || !bucket.chars().all(allowed) {
            return Err(invalid(&"expected s3://BUCKET or s3://BUCKET/PREFIX"));
        }
        let prefix = Path::parse(prefix).map_err(|it| invalid(&it))?;
        if CREDENTIALS.iter().all(|it| std::env::var_os(it).is_none()) {
            return Err(invalid(
                &"no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            ));
        }
        // The HTTP client takes its TLS from the process.
        let provider = Arc::unwrap_or_clone(crate::identity::tls_provider());
        provider.install_default().ok();
        let retry = RetryConfig {
            max_retries: 3,
            retry_timeout: Duration::from_secs(5),
            ..RetryConfig::default()
        };
        let builder = AmazonS3Builder::from_env()
            .with_bucket_name(bucket)
            .with_retry(retry);
        let store = builder.build().map_err(|it| invalid(&it))?;
        Ok(Self(Arc::new(PrefixStore::new(store, prefix))))
    }

    /// Stores an object whole or not at all, and gives its size.
    pub fn put(&self, key: &str, mut bytes: impl Read) -> io::Result<u64> {
        let mut writer = BufWriter::new(self.0.clone(), key.into()).with_max_concurrency(2);
        runtime()?.block_on(async {
            let mut size = 0;
            let written = loop {
                let mut piece = Vec::new();
                match (&mut bytes).take(PIECE_BYTES).read_to_end(&mut piece) {
                    Ok(0) => {
                        return writer
                            .shutdown()
                            .await
                            .map(|()| size)
                            .map_err(|it| outage(&it));
                    }
                    Ok(count) => size += count as u64,
                    Err(error) => break Err(error),
                }
                if let Err(error) = writer.put(piece.into()).await {
                    return Err(outage(&error));
                }
            };
            writer.abort().await.ok();
            written
        })
    }

    pub fn size(&self, key: &str) -> io::Result<u64> {
        Ok(wait(self.0.head(&key.into()))?.size)
    }

    /// Each piece is a request with a time limit of its own, so any size arrives.
    pub fn get(&self, key: &str, out: &mut impl Write) -> io::Result<()> {
        let (size, key) = (self.size(key)?, key.into());
        (0..size)
            .step_by(PIECE_BYTES as usize)
            .try_for_each(|start| {
                let range = start..size.min(start + PIECE_BYTES);
                out.write_all(&wait(self.0.get_range(&key, range))?)
            })
    }

    /// The name and size of each object straight under `folder`.
    pub fn list(&self, folder: &str) -> io::Result<Vec<(String, u64)>> {
        let objects = wait(self.0.list_with_delimiter(Some(&folder.into())))?.objects;
        let named = |it: object_store::ObjectMeta| Some((it.location.filename()?.into(), it.size));
        Ok(objects.into_iter().filter_map(named).collect())
    }

    pub fn delete(&self, key: &str) -> io::Result<()> {
        wait(self.0.delete(&key.into()))
    }
}

fn wait<T>(work: impl Future<Output = object_store::Result<T>>) -> io::Result<T> {
    runtime()?.block_on(work).map_err(|error| match error {
        object_store::Error::NotFound { path, .. } => io::Error::new(
            io::ErrorKind::NotFound,
            format!("the object store has no {path}"),
        ),
        error => outage(&error),
    })
}

fn outage(cause: &(dyn std::error::Error + 'static)) -> io::Error {
    Outage::error("the server cannot use its object store", cause)
}
