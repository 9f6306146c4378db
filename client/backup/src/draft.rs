//! A backup while it is written, in a folder beside its place.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use jarvig_platform::files::{private_files, private_folders, sync_folder};
use jarvig_protocol::printable;
use jarvig_protocol::wire::BackupPiece;
use tempfile::TempDir;

use super::existing::{ExistingData, open_as_sent};
use super::journal::{JournalWriter, is_journal};
use super::{Backup, BackupError};

/// The most of the server's warnings that are kept, and of its notes on what is lacking.
const NOTES: usize = 1000;

/// The folder goes when this is dropped, unless it has been moved.
pub(super) struct Draft {
    file: Option<OpenFile>,
    folder: TempDir,
    /// The folders that have gained names.
    changed: BTreeSet<PathBuf>,
    backup: Backup,
    /// These two count a journal as it is sent, and not as it is stored.
    received_bytes: u64,
    promised_bytes: u64,
}

struct OpenFile {
    /// Within the backup.
    path: String,
    file: File,
    /// What writes the file, if it is a journal.
    journal: Option<JournalWriter>,
    length: u64,
    /// Of the bytes that were fetched.
    hasher: blake3::Hasher,
    /// The file on this machine that has the last bytes, and where those start. They are not copied
    /// until that is known to be needed.
    kept: Option<(PathBuf, u64)>,
}

impl Draft {
    pub fn new(parent: &Path, revision: u64, promised_bytes: u64) -> io::Result<Self> {
        let mut changed = BTreeSet::new();
        make_folder(parent, &mut changed)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Ok(Self {
            file: None,
            folder: builder.prefix(".unfinished-backup-").tempdir_in(parent)?,
            changed,
            backup: Backup {
                revision,
                ..Backup::default()
            },
            received_bytes: 0,
            promised_bytes,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// How many are whole.
    pub fn files(&self) -> u64 {
        self.backup.files
    }

    /// How many bytes it has, and how many it will have.
    pub fn progress(&self) -> (u64, u64) {
        (self.received_bytes, self.promised_bytes)
    }

    pub fn add(&mut self, piece: BackupPiece, existing: &ExistingData) -> Result<(), BackupError> {
        let note = |notes: &mut Vec<String>, text| {
            notes.push(text);
            notes.truncate(NOTES);
        };
        match (piece, &mut self.file) {
            (BackupPiece::File(path), None) => {
                let (file, place) = (self.create(&path)?, self.folder.path().join(&path));
                let journal = is_journal(&place).then(|| JournalWriter::create(&place));
                self.file = Some(OpenFile {
                    file,
                    journal: journal.transpose()?,
                    path,
                    length: 0,
                    hasher: blake3::Hasher::new(),
                    kept: None,
                });
            }
            (BackupPiece::Data(bytes), Some(file)) => {
                self.received_bytes += bytes.len() as u64;
                self.backup.copied_bytes += bytes.len() as u64;
                file.write(&bytes)?;
            }
            (BackupPiece::Kept(key), Some(file)) => {
                let unknown = || BackupError::of_server("leaves out data that is not here");
                let (folder, length) = existing.find(key).ok_or_else(unknown)?;
                self.received_bytes += length;
                file.keep(folder.join(&file.path), length)?;
            }
            (BackupPiece::Hash(hash), Some(file)) => {
                if file.hasher.finalize() != hash {
                    return Err(BackupError::of_server("has a file with a wrong hash"));
                }
                file.finish(self.folder.path())?;
                self.backup.bytes += self.folder.path().join(&file.path).metadata()?.len();
                self.file = None;
                self.backup.files += 1;
            }
            (BackupPiece::Warning(text), _) => note(&mut self.backup.warnings, text),
            (BackupPiece::Missing(text), _) => note(&mut self.backup.lacking, text),
            _ => return Err(BackupError::of_server("has a piece out of its place")),
        }
        match self.received_bytes > self.promised_bytes {
            true => Err(BackupError::of_server("is larger than announced")),
            false => Ok(()),
        }
    }

    fn create(&mut self, path: &str) -> Result<File, BackupError> {
        if path.len() > 512 || !path.split('/').all(is_plain_name) {
            let path = &path[..path.floor_char_boundary(512)];
            let cause = format!("names the unsafe path {path:?}");
            return Err(BackupError::of_server(&cause));
        }
        let path = self.folder.path().join(path);
        let folder = path.parent().unwrap_or(self.folder.path());
        make_folder(folder, &mut self.changed)?;
        self.changed.insert(folder.into());
        Ok(private_files().create_new(true).open(path)?)
    }

    /// Returns once all of it is on disk.
    pub fn finish(&mut self) -> Result<Backup, BackupError> {
        let mut backup = std::mem::take(&mut self.backup);
        // Small rows take a little more on the wire than in SQLite.
        backup.copied_bytes = backup.copied_bytes.min(backup.bytes);
        let is_short = self.received_bytes != self.promised_bytes && backup.lacking.is_empty();
        if self.file.is_some() || backup.files == 0 || is_short {
            return Err(BackupError::of_server("ends early"));
        }
        if !backup.lacking.is_empty() {
            let mut file = self.create(BackupPiece::LACKING_FILE)?;
            (backup.lacking.iter()).try_for_each(|lack| writeln!(file, "{}", printable(lack)))?;
            file.sync_all()?;
        }
        for folder in &self.changed {
            sync_folder(folder)?;
        }
        Ok(backup)
    }

    /// Leaves what has come so far readable for the next try, which fetches again what is not.
    pub fn suspend(&mut self) {
        if let Some(journal) = self.file.take().and_then(|file| file.journal) {
            journal.suspend().ok();
        }
    }

    pub fn move_to(&mut self, path: &Path) -> io::Result<()> {
        fs::rename(self.folder.path(), path)?;
        self.folder.disable_cleanup(true);
        Ok(())
    }
}

impl OpenFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.copy_kept()?;
        self.hasher.update(bytes);
        self.length += bytes.len() as u64;
        self.writer().write_all(bytes)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.journal {
            Some(journal) => journal,
            None => &mut self.file,
        }
    }

    fn keep(&mut self, source: PathBuf, length: u64) -> io::Result<()> {
        if self.kept.as_ref().is_none_or(|(kept, _)| *kept != source) {
            self.copy_kept()?;
            self.kept = Some((source, self.length));
        }
        self.length += length;
        Ok(())
    }

    fn copy_kept(&mut self) -> io::Result<()> {
        let Some((source, start)) = self.kept.take() else {
            return Ok(());
        };
        let length = self.length - start;
        let source = open_as_sent(&source, start)?.take(length);
        let mut source = BufReader::with_capacity(BackupPiece::DATA_BYTES, source);
        match io::copy(&mut source, self.writer())? == length {
            true => Ok(()),
            false => Err(io::Error::other("the earlier backup has changed meanwhile")),
        }
    }

    /// A blob that is here whole only gets a second name, since no server writes into one.
    fn finish(&mut self, folder: &Path) -> io::Result<()> {
        if let Some((source, 0)) = &self.kept
            && self.path.contains("/blobs/")
            && source.metadata()?.len() == self.length
        {
            let place = folder.join(&self.path);
            let link = place.with_extension("link");
            if fs::hard_link(source, &link).is_ok() {
                fs::rename(link, &place)?;
                return File::options().write(true).open(place)?.sync_all();
            }
        }
        self.copy_kept()?;
        self.journal.take().map(JournalWriter::finish).transpose()?;
        self.file.sync_all()
    }
}

/// Whether the name means a file in the folder at hand on every system: no `..`, drive or device.
fn is_plain_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or("").to_ascii_uppercase();
    let is_port = matches!(stem.as_bytes(), [_, _, _, b'0'..=b'9']);
    let is_device = match is_port {
        true => stem.starts_with("COM") || stem.starts_with("LPT"),
        false => ["CON", "PRN", "AUX", "NUL"].contains(&&*stem),
    };
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    !stem.is_empty() && !is_device && !name.ends_with('.') && name.chars().all(allowed)
}

/// Makes a folder and its parents, and notes the folders that this changes.
fn make_folder(path: &Path, changed: &mut BTreeSet<PathBuf>) -> io::Result<()> {
    let new = path.ancestors().take_while(|folder| !folder.exists());
    changed.extend(new.filter_map(Path::parent).map(PathBuf::from));
    private_folders().recursive(true).create(path)
}
