//! One user's queue folder, in memory. A write can be torn by a kill, and a power cut takes some of
//! what was not synced.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use fastrand::Rng;
use jarvig_link::sans_io::{OrphanedQueue, QueueFile};
use jarvig_protocol::wire::{ClientMessage, FrameReader};

#[derive(Default)]
struct Content {
    /// `None` until it is first written, and once it is removed.
    bytes: Option<Vec<u8>>,
    synced: usize,
    is_locked: bool,
}

#[derive(Clone, Default)]
pub struct Folder(Arc<Mutex<BTreeMap<[u8; 16], Content>>>);

/// When a client's process dies.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Doom {
    #[default]
    None,
    /// With this share of its next append written.
    MidAppend(f64),
    Dead,
}

pub type Fate = Arc<Mutex<Doom>>;

impl Folder {
    fn files(&self) -> MutexGuard<'_, BTreeMap<[u8; 16], Content>> {
        self.0.lock().unwrap_or_else(|it| it.into_inner())
    }

    pub fn open(&self, link: [u8; 16], fate: &Fate) -> Box<dyn QueueFile> {
        self.files().entry(link).or_default().is_locked = true;
        let (folder, fate) = (self.clone(), fate.clone());
        Box::new(File { folder, link, fate })
    }

    pub fn orphaned_queues(&self, fate: &Fate) -> Vec<Result<OrphanedQueue, String>> {
        let free: Vec<_> = (self.files().iter())
            .filter(|(_, file)| !file.is_locked)
            .filter_map(|(link, file)| Some((*link, file.bytes.clone()?)))
            .collect();
        let take = |(link, bytes)| Ok((self.open(link, fate), bytes));
        free.into_iter().map(take).collect()
    }

    pub fn cut_power(&self, dice: &mut Rng) {
        for file in self.files().values_mut().filter(|file| !file.is_locked) {
            if let Some(bytes) = &mut file.bytes {
                bytes.truncate(dice.usize(file.synced..=bytes.len()));
            }
        }
    }

    /// A request leaves only once it, and the answers that it confirms, would outlast a power cut.
    pub fn check_output(&self, link: [u8; 16], output: &[u8]) {
        let mut frames = FrameReader::default();
        frames.push(output);
        while let Some(frame) = frames.next(usize::MAX).unwrap() {
            if let Some(ClientMessage::Request(_)) = ClientMessage::decode(frame).unwrap() {
                let file = &self.files()[&link];
                let length = file.bytes.as_ref().map(Vec::len);
                assert_eq!(length, Some(file.synced), "sent ahead of the disk");
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files().values().all(|file| file.bytes.is_none())
    }
}

struct File {
    folder: Folder,
    link: [u8; 16],
    fate: Fate,
}

impl File {
    fn change(&self, change: impl FnOnce(&mut Content, &mut Doom)) -> io::Result<()> {
        let mut doom = self.fate.lock().unwrap();
        if *doom != Doom::Dead {
            change(self.folder.files().get_mut(&self.link).unwrap(), &mut doom);
        }
        match *doom {
            Doom::Dead => Err(io::Error::other("the process is dead")),
            _ => Ok(()),
        }
    }
}

impl QueueFile for File {
    fn append(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        self.change(|file, doom| {
            if let Doom::MidAppend(share) = *doom {
                (bytes, *doom) = (&bytes[..(bytes.len() as f64 * share) as usize], Doom::Dead);
            }
            file.bytes.as_mut().unwrap().extend_from_slice(bytes);
        })
    }

    fn sync(&mut self) -> io::Result<()> {
        self.change(|file, _| file.synced = file.bytes.as_ref().unwrap().len())
    }

    fn replace(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.change(|file, _| (file.bytes, file.synced) = (Some(bytes.into()), bytes.len()))
    }

    fn remove(&mut self) -> io::Result<()> {
        self.change(|file, _| file.bytes = None)
    }

    fn set_aside(&mut self) -> io::Result<()> {
        panic!("a kill or a power cut has passed for damage")
    }

    fn name(&self) -> String {
        format!("{:x?}", self.link)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        self.folder.files().entry(self.link).or_default().is_locked = false;
    }
}
