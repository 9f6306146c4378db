//! The object store, for threads that may block. It holds a few MiB of an object in memory at a time.

use std::error::Error;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::AmazonS3;
use object_store::multipart::MultipartStore;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{MultipartId, ObjectStore, ObjectStoreExt, RetryConfig, RetryError};

use super::{Outage, credentials, runtime};
use crate::system::random;

const PIECE_BYTES: u64 = 8 << 20;
const RETRIES: usize = 3;
/// A store bills for the parts of an unfinished upload, and lists none of them as objects. So while
/// one is under way, an object named `KEY.upload-NUMBER` holds its id.
const UPLOAD_MARK: &str = ".upload-";

pub struct Objects {
    /// It sends a request again also after one has run out of time.
    store: PrefixStore<AmazonS3>,
    /// It does not, so that a store that is silent is soon known to be away.
    impatient: PrefixStore<AmazonS3>,
}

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
        let prefix = Path::parse(prefix).map_err(|error| invalid(&error))?;
        let variables: Vec<_> = std::env::vars_os().collect();
        let texts =
            (variables.iter()).filter_map(|(name, value)| name.to_str().zip(value.to_str()));
        let builder = credentials::configure(texts).map_err(|error| invalid(&error))?;
        // Not every store can delete several objects at once, and nothing here needs to.
        let builder = (builder.with_bucket_name(bucket)).with_disable_bulk_delete(true);
        // The HTTP client takes its TLS from the process.
        let provider = Arc::unwrap_or_clone(jarvig_transport::tls_provider());
        provider.install_default().ok();
        let retrying_for = |retry_timeout| {
            let retry = RetryConfig {
                max_retries: RETRIES,
                retry_timeout,
                ..RetryConfig::default()
            };
            let store = builder.clone().with_retry(retry).build();
            (store.map(|store| PrefixStore::new(store, prefix.clone())))
                .map_err(|error| invalid(&error))
        };
        Ok(Self {
            // A request is signed once, and its signature lasts for 15 minutes.
            store: retrying_for(Duration::from_mins(10))?,
            impatient: retrying_for(Duration::from_secs(5))?,
        })
    }

    /// Stores an object whole or not at all, and gives its size.
    pub fn put(&self, key: &str, mut bytes: impl Read) -> io::Result<u64> {
        let (path, first) = (key.into(), read_piece(&mut bytes)?);
        let size = first.len() as u64;
        if size < PIECE_BYTES {
            return wait(self.store.put(&path, first.into())).map(|_| size);
        }
        let mark = format!("{key}{UPLOAD_MARK}{:08x}", u32::from_le_bytes(random()?));
        let (mark, id) = (mark.into(), wait(self.store.create_multipart(&path))?);
        let stored = wait(self.store.put(&mark, id.clone().into()))
            .and_then(|_| self.put_parts(&path, &id, first, bytes));
        // A mark that stays leads a collection to the upload.
        if stored.is_ok() || self.abort(&path, &id).is_ok() {
            wait(self.store.delete(&mark)).ok();
        }
        stored
    }

    /// Two at a time. None is under way when it returns, so an abort leaves nothing.
    fn put_parts(
        &self,
        path: &Path,
        id: &MultipartId,
        mut first: Vec<u8>,
        mut rest: impl Read,
    ) -> io::Result<u64> {
        let put = async |index, piece: Vec<u8>| match piece.is_empty() {
            true => Ok(None),
            false => (self.store.put_part(path, id, index, piece.into()).await).map(Some),
        };
        let (mut parts, mut size) = (Vec::new(), 0);
        while !first.is_empty() {
            let (index, second) = (parts.len(), read_piece(&mut rest)?);
            size += (first.len() + second.len()) as u64;
            let both = wait(async {
                let (first, second) = tokio::join!(put(index, first), put(index + 1, second));
                Ok([first?, second?])
            })?;
            parts.extend(both.into_iter().flatten());
            first = read_piece(&mut rest)?;
        }
        wait(self.store.complete_multipart(path, id, parts)).map(|_| size)
    }

    /// An upload that has ended already is no failure. Stores answer for one with 404 or 403.
    fn abort(&self, path: &Path, id: &MultipartId) -> io::Result<()> {
        use object_store::Error::{NotFound, PermissionDenied};
        wait(async {
            match self.impatient.abort_multipart(path, id).await {
                Err(NotFound { .. }) => Ok(()),
                Err(PermissionDenied { .. }) => {
                    tracing::warn!("the object store refuses to abort an upload of {path}");
                    Ok(())
                }
                result => result,
            }
        })
    }

    pub fn size(&self, key: &str) -> io::Result<u64> {
        Ok(wait(self.impatient.head(&key.into()))?.size)
    }

    /// Each piece is a request with a time limit of its own, so any size arrives.
    pub fn get(&self, key: &str, out: &mut impl Write) -> io::Result<()> {
        let (size, key) = (self.size(key)?, key.into());
        for start in (0..size).step_by(PIECE_BYTES as usize) {
            let range = start..size.min(start + PIECE_BYTES);
            out.write_all(&wait(self.store.get_range(&key, range))?)?;
        }
        Ok(())
    }

    /// The name and size of each object straight under `folder`.
    pub fn list(&self, folder: &str) -> io::Result<Vec<(String, u64)>> {
        let objects = wait(self.store.list_with_delimiter(Some(&folder.into())))?.objects;
        let named =
            |meta: object_store::ObjectMeta| Some((meta.location.filename()?.into(), meta.size));
        Ok(objects.into_iter().filter_map(named).collect())
    }

    /// With the mark of an unfinished upload go its parts.
    pub fn delete(&self, key: &str) -> io::Result<()> {
        if let Some((target, _)) = key.rsplit_once(UPLOAD_MARK) {
            let mut id = Vec::new();
            self.get(key, &mut id)?;
            self.abort(&target.into(), &String::from_utf8_lossy(&id).into_owned())?;
        }
        wait(self.store.delete(&key.into()))
    }
}

fn read_piece(bytes: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut piece = Vec::new();
    bytes.take(PIECE_BYTES).read_to_end(&mut piece)?;
    Ok(piece)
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

/// A store's refusal may repeat the request's key and session token, so only its code is kept.
fn outage(cause: &(dyn Error + 'static)) -> io::Error {
    const SUMMARY: &str = "the server cannot use its object store";
    let mut causes = std::iter::successors(Some(cause), |&error| error.source());
    let body = causes.find_map(|error| error.downcast_ref::<RetryError>()?.body());
    let Some(body) = body.filter(|body| !body.is_empty()) else {
        return Outage::error(SUMMARY, cause);
    };
    let code = (body.split_once("<Code>")).and_then(|(_, rest)| rest.split_once("</Code>"));
    let text = (cause.to_string()).replace(body, code.map_or("", |(code, _)| code));
    Outage::error(SUMMARY, &io::Error::other(text))
}
