//! The data that this machine has already: an earlier backup's, and that of interrupted tries.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use jarvig_protocol::limits;
use jarvig_protocol::wire::BackupPiece;

use crate::journal::{JournalReader, is_journal};

/// A file's bytes from `offset` on, as a server would send them.
pub(super) fn open_as_sent(path: &Path, offset: u64) -> io::Result<Box<dyn Read>> {
    if is_journal(path) {
        let mut rows = JournalReader::open(path)?;
        io::copy(&mut (&mut rows).take(offset), &mut io::sink())?;
        return Ok(Box::new(rows));
    }
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(Box::new(file))
}

#[derive(Default)]
pub(super) struct ExistingData {
    folders: Vec<PathBuf>,
    /// By key: which folder has the piece, and its length.
    pieces: HashMap<[u8; 16], (u32, u32)>,
}

impl ExistingData {
    /// Reads every file, so a piece that has been damaged here is fetched again, as is one that
    /// cannot be read.
    pub fn add(&mut self, folder: &Path, mut go_on: impl FnMut() -> ControlFlow<()>) {
        self.folders.push(folder.into());
        let mut pending = vec![(folder.to_owned(), String::new())];
        while let Some((folder, prefix)) = pending.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
                match entry.file_type() {
                    _ if go_on().is_break() => return,
                    Ok(kind) if kind.is_dir() => pending.push((entry.path(), path + "/")),
                    Ok(kind) if kind.is_file() => drop(self.add_file(&entry.path(), &path)),
                    _ => {}
                }
            }
        }
    }

    fn add_file(&mut self, file: &Path, path: &str) -> io::Result<()> {
        let (mut file, mut data, mut offset) = (open_as_sent(file, 0)?, Vec::new(), 0);
        let folder = self.folders.len() as u32 - 1;
        let most = BackupPiece::DATA_BYTES as u64;
        while self.pieces.len() < limits::BACKUP_PIECES
            && file.by_ref().take(most).read_to_end(&mut data)? > 0
        {
            let key = BackupPiece::key(path, offset, &data);
            self.pieces.insert(key, (folder, data.len() as u32));
            offset += data.len() as u64;
            data.clear();
        }
        Ok(())
    }

    pub fn keys(&self) -> Vec<[u8; 16]> {
        self.pieces.keys().copied().collect()
    }

    /// The folder that has a piece, and the piece's length.
    pub fn find(&self, key: [u8; 16]) -> Option<(&Path, u64)> {
        let (folder, length) = self.pieces.get(&key)?;
        Some((&self.folders[*folder as usize], (*length).into()))
    }
}
