//! Writes the contents of assets and archives to private files. docs/assets.md has the rules.
//!
//! All I/O here is blocking, and is streamed: no file is held in memory.

mod entries;
mod folder;
mod pack;
mod paths;
mod source;
mod spool;

#[cfg(test)]
mod tests;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};

use self::spool::Spool;
pub use self::{
    folder::{Folder, Folders},
    paths::{forget_paths, with_handles},
};
use crate::{
    platform,
    pulumi::{Asset, Contents},
};

/// The most that is given as a string. A plan carries it three times.
const MAX_INLINE_SIZE: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Format {
    Tar,
    TarGzip,
    #[default]
    Zip,
}

impl Format {
    /// As Pulumi tells it: by the end of the name.
    fn of_file(name: &str) -> Option<Self> {
        let known = [Self::Tar, Self::TarGzip, Self::Zip].map(|it| (it.extension(), it));
        let mut endings = known.into_iter().chain([(".tgz", Self::TarGzip), (".jar", Self::Zip)]);
        endings.find(|(ending, _)| name.ends_with(ending)).map(|(_, format)| format)
    }

    fn extension(self) -> &'static str {
        match self {
            Self::Tar => ".tar",
            Self::TarGzip => ".tar.gz",
            Self::Zip => ".zip",
        }
    }
}

/// Writes assets, and packs or downloads each only once.
#[derive(Default)]
pub struct Writer {
    spool: Spool,
}

impl Writer {
    /// The file in `folder` that holds the asset, or the archive in `format`.
    pub fn file(&self, asset: &Asset, format: Format, folder: &Path) -> Result<PathBuf> {
        let extension = if asset.is_archive { format.extension() } else { "" };
        let path = folder.join(format!("{}{extension}", asset.handle()));
        if path.exists() {
            return Ok(path);
        }
        let mut draft = platform::temp_file_in(folder, platform::PRIVATE)?;
        let file = draft.as_file_mut();
        if !self.spool.restore(asset, format, file)? {
            if asset.is_archive {
                pack::write(asset, format, folder, file)?;
            } else {
                io::copy(&mut source::open(asset, folder)?.reader, file)?;
            }
            if asset.is_archive || matches!(asset.contents, Contents::Url(_)) {
                self.spool.keep(asset, format, file)?;
            }
        }
        file.flush()?;
        platform::persist(draft, &path)?;
        Ok(path)
    }

    /// The contents as a string, since Terraform has no bytes: an asset's text, or an archive's
    /// base64.
    pub fn string(&self, asset: &Asset, format: Format, folder: &Path) -> Result<String> {
        let path = self.file(asset, format, folder)?;
        if fs_err::metadata(&path)?.len() > MAX_INLINE_SIZE {
            bail!("it is larger than the limit of {} MiB for a value", MAX_INLINE_SIZE >> 20);
        }
        let bytes = fs_err::read(path)?;
        if asset.is_archive {
            return Ok(BASE64_STANDARD.encode(bytes));
        }
        String::from_utf8(bytes).or_else(|_| bail!("it is not UTF-8 text, which a value must be"))
    }
}
