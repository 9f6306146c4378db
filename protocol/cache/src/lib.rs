//! Keeps a folder of cached blobs within a size, by removing those that were used longest ago.
//! The link and the servers of shared hosting both have such a folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

/// How the name of a file starts while it is written. One that is left over is removed.
pub const UNFINISHED: &str = ".unfinished-";
const LEFT_OVER_AFTER: Duration = Duration::from_hours(24);

/// Trims one folder and those in it. It touches only files that are named by a hash.
pub struct CacheEvictor {
    folder: PathBuf,
    limit: u64,
    /// How much may be added before the folder is looked at again.
    allowance: AtomicU64,
}

impl CacheEvictor {
    /// The cache is held to `limit` bytes, and to half of the room that its disk has for it.
    pub fn new(folder: PathBuf, limit: u64) -> Self {
        let allowance = AtomicU64::new(0);
        Self {
            folder,
            limit,
            allowance,
        }
    }

    /// Marks a cached file as used now.
    pub fn touch(file: &File) {
        // A cache that cannot be written is not trimmed either.
        file.set_modified(SystemTime::now()).ok();
    }

    /// Call it before adding a file of this size. The folder is listed only now and then.
    pub fn make_room(&self, bytes: u64) {
        let spend = |left: u64| left.checked_sub(bytes).filter(|rest| *rest > 0);
        let order = Ordering::Relaxed;
        if self.allowance.fetch_update(order, order, spend).is_ok() {
            return;
        }
        let mut files = Vec::new();
        list(&self.folder, &mut files);
        let mut used: u64 = files.iter().map(|(_, bytes, _)| bytes).sum();
        let free = fs4::available_space(&self.folder).unwrap_or(u64::MAX);
        let limit = self.limit.min(used.midpoint(free));
        let slack = limit / 16;
        files.sort_unstable();
        for (_, size, path) in files {
            if used + bytes + slack <= limit {
                break;
            }
            if fs::remove_file(path).is_ok() {
                used -= size;
            }
        }
        self.allowance.store(slack, Ordering::Relaxed);
    }
}

fn list(folder: &Path, files: &mut Vec<(SystemTime, u64, PathBuf)>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, Ok(about)) = (entry.file_name(), entry.metadata()) else {
            continue;
        };
        let name = name.as_encoded_bytes();
        let time = about.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        if about.is_dir() {
            list(&entry.path(), files);
        } else if name.len() == 64 && name.iter().all(u8::is_ascii_hexdigit) {
            files.push((time, about.len(), entry.path()));
        } else if name.starts_with(UNFINISHED.as_bytes())
            && time.elapsed().is_ok_and(|age| age > LEFT_OVER_AFTER)
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_blobs_used_longest_ago_go_first_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, second: u64| {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second))
                .unwrap();
        };
        write("notes.txt", 0);
        write(".unfinished-1", 0);
        let (trimmer, name) = (CacheEvictor::new(folder.path().into(), 1000), |it| {
            format!("{it:064x}")
        });
        for number in 0..50 {
            trimmer.make_room(100);
            write(&name(number), number);
            CacheEvictor::touch(&File::open(folder.path().join(name(0))).unwrap());
        }
        let left = fs::read_dir(folder.path()).unwrap().flatten();
        let mut left: Vec<_> = left
            .map(|it| it.file_name().into_string().unwrap())
            .collect();
        left.sort();
        let expected = [0].into_iter().chain(42..50).map(name);
        assert_eq!(
            left,
            expected.chain(["notes.txt".into()]).collect::<Vec<_>>()
        );
    }
}
