//! Keeps what was costly to pack or download, for the later calls of a step. It is all in one file
//! with no name, which the system removes however the process ends.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use foldhash::HashMap;

use super::Format;
use crate::pulumi::Asset;

#[derive(Default)]
pub struct Spool(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    file: Option<File>,
    /// By the whole description: archives of one hash may differ in their executable bits.
    places: HashMap<(Asset, Format), Range<u64>>,
}

impl Spool {
    pub fn keep(&self, asset: &Asset, format: Format, contents: &mut File) -> io::Result<()> {
        let Kept { file, places } = &mut *self.lock();
        let file = match file {
            Some(file) => file,
            None => file.insert(tempfile::tempfile()?),
        };
        let start = file.seek(SeekFrom::End(0))?;
        contents.rewind()?;
        let size = io::copy(contents, file)?;
        places.insert((asset.clone(), format), start..start + size);
        Ok(())
    }

    /// Whether the asset was kept, and is now written to `out`.
    pub fn restore(&self, asset: &Asset, format: Format, out: &mut File) -> io::Result<bool> {
        let Kept { file, places } = &mut *self.lock();
        let (Some(file), Some(place)) = (file, places.get(&(asset.clone(), format))) else {
            return Ok(false);
        };
        file.seek(SeekFrom::Start(place.start))?;
        io::copy(&mut file.take(place.end - place.start), out)?;
        Ok(true)
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
