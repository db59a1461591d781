//! Opens the text, file or URL behind an asset.

use std::{
    fs::File,
    io::{Cursor, Read},
    path::Path,
};

use anyhow::{Context, Result, anyhow, bail};
use url::Url;

use crate::{
    platform,
    pulumi::{Asset, Contents},
    registry,
};

pub struct Blob<'a> {
    pub reader: Box<dyn Read + 'a>,
    pub size: u64,
    pub is_executable: bool,
}

/// Downloads go to `scratch`, under no name.
pub fn open<'a>(asset: &'a Asset, scratch: &Path) -> Result<Blob<'a>> {
    match &asset.contents {
        Contents::Text(text) => Ok(Blob {
            reader: Box::new(Cursor::new(text.as_bytes())),
            size: text.len() as u64,
            is_executable: false,
        }),
        Contents::Path(path) => local(Path::new(&**path)),
        Contents::Url(url) => blob(remote(&parse(url)?, scratch)?, false),
        Contents::Withheld | Contents::Members(_) => Err(withheld()),
    }
}

pub fn withheld() -> anyhow::Error {
    anyhow!("the engine sent only its hash")
}

pub fn local(path: &Path) -> Result<Blob<'static>> {
    blob(regular_file(path)?, platform::is_executable(path))
}

pub fn regular_file(path: &Path) -> Result<File> {
    // Opening a pipe would wait for ever.
    if !fs_err::metadata(path)?.is_file() {
        bail!("`{}` is not a regular file", path.display());
    }
    Ok(fs_err::File::open(path)?.into_parts().0)
}

pub fn parse(url: &str) -> Result<Url> {
    Url::parse(url).context("its URL is not valid")
}

pub fn remote(url: &Url, scratch: &Path) -> Result<File> {
    match url.scheme() {
        "file" => {
            let path = url.to_file_path();
            regular_file(&path.map_err(|()| anyhow!("its URL names no file on this machine"))?)
        }
        "http" | "https" => {
            let download = platform::temp_file_in(scratch, platform::PRIVATE)?;
            registry::download(url, download.path())?;
            Ok(download.into_file())
        }
        other => bail!("its URL has the scheme `{other}`, and not `https`, `http` or `file`"),
    }
}

fn blob(file: File, is_executable: bool) -> Result<Blob<'static>> {
    Ok(Blob { size: file.metadata()?.len(), reader: Box::new(file), is_executable })
}
