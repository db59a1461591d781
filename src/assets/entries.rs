//! The files in an archive, chosen and ordered as the engine does when it hashes one. Any other
//! file could be edited with no change in a preview.

use std::{
    fs::File,
    io::{BufReader, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use flate2::read::MultiGzDecoder;
use itertools::Itertools;
use walkdir::WalkDir;
use zip::ZipArchive;

use super::{
    Format,
    source::{self, Blob},
};
use crate::pulumi::{Asset, Contents};

/// Pulumi's own folder in a project.
const BOOKKEEPING: &str = ".pulumi";
const EXECUTE_BITS: u32 = 0o111;

pub type Visit<'a> = &'a mut dyn FnMut(String, Blob) -> Result<()>;

/// An archive that exists as one file.
pub struct Packed {
    pub file: File,
    pub format: Format,
}

impl Packed {
    pub fn open(archive: &Asset, scratch: &Path) -> Result<Option<Self>> {
        Ok(match &archive.contents {
            Contents::Path(path) => match Format::of_file(path) {
                Some(format) => Some(Self { file: source::regular_file(path.as_ref())?, format }),
                None => None,
            },
            Contents::Url(url) => {
                let url = source::parse(url)?;
                let format = Format::of_file(url.path())
                    .context("its URL does not end in .zip, .jar, .tar, .tar.gz or .tgz")?;
                Some(Self { file: source::remote(&url, scratch)?, format })
            }
            _ => None,
        })
    }

    /// Refuses an entry that would be unpacked outside the archive's folder.
    pub fn check_names(&self) -> Result<()> {
        if self.format == Format::Zip {
            let zip = self.zip()?;
            return zip.file_names().try_for_each(|name| clean(&name?).map(drop));
        }
        let mut tar = self.tar();
        tar.entries()?.try_for_each(|entry| clean(&tar_name(&entry.context(NOT_TAR)?)?).map(drop))
    }

    pub fn visit(&self, visit: Visit) -> Result<()> {
        if self.format == Format::Zip { self.visit_zip(visit) } else { self.visit_tar(visit) }
    }

    fn visit_zip(&self, visit: Visit) -> Result<()> {
        let mut zip = self.zip()?;
        for index in 0..zip.len() {
            let entry = zip.by_index(index)?;
            if !entry.is_dir() {
                let (name, size) = (clean(&entry.name()?)?, entry.size());
                let is_executable = entry.unix_mode().is_some_and(|it| it & EXECUTE_BITS != 0);
                visit(name, Blob { reader: Box::new(entry), size, is_executable })?;
            }
        }
        Ok(())
    }

    fn visit_tar(&self, visit: Visit) -> Result<()> {
        for entry in self.tar().entries()? {
            let entry = entry.context(NOT_TAR)?;
            let (name, kind) = (clean(&tar_name(&entry)?)?, entry.header().entry_type());
            if kind.is_file() {
                let is_executable = entry.header().mode()? & EXECUTE_BITS != 0;
                visit(name, Blob { size: entry.size(), reader: Box::new(entry), is_executable })?;
            } else if !kind.is_dir() && !kind.is_pax_global_extensions() {
                bail!("its entry `{name}` is a link or a device, which cannot be packed again");
            }
        }
        Ok(())
    }

    fn zip(&self) -> Result<ZipArchive<BufReader<&File>>> {
        ZipArchive::new(BufReader::new(&self.file)).context("it is not a valid zip file")
    }

    fn tar(&self) -> tar::Archive<Box<dyn Read + '_>> {
        tar::Archive::new(match self.format {
            Format::TarGzip => Box::new(MultiGzDecoder::new(&self.file)),
            _ => Box::new(BufReader::new(&self.file)),
        })
    }
}

const NOT_TAR: &str = "it is not a valid tar file";

fn tar_name(entry: &tar::Entry<impl Read>) -> Result<String> {
    String::from_utf8(entry.path_bytes().into()).context("the name of an entry is not UTF-8")
}

/// Hands over each file of a folder or a map of assets. A name may come more than once.
pub fn visit_unpacked(archive: &Asset, scratch: &Path, visit: Visit) -> Result<()> {
    match &archive.contents {
        Contents::Path(folder) => visit_folder(folder.as_ref(), visit),
        Contents::Members(members) => members.iter().try_for_each(|(name, member)| {
            let outcome = visit_member(&clean(name)?, member, scratch, visit);
            outcome.with_context(|| format!("in its member `{name}`"))
        }),
        _ => Err(source::withheld()),
    }
}

fn visit_member(name: &str, member: &Asset, scratch: &Path, visit: Visit) -> Result<()> {
    if !member.is_archive {
        return visit(name.into(), source::open(member, scratch)?);
    }
    let under: Visit = &mut |inner, blob| visit(clean(&format!("./{name}/{inner}"))?, blob);
    match Packed::open(member, scratch)? {
        Some(packed) => packed.visit(under),
        None => visit_unpacked(member, scratch, under),
    }
}

/// A link to a file counts as the file. A link to a folder is left out, even if it is `root`.
fn visit_folder(root: &Path, visit: Visit) -> Result<()> {
    if !fs_err::metadata(root)?.is_dir() {
        bail!("`{}` is neither a folder nor a .zip, .jar, .tar, .tar.gz or .tgz", root.display());
    }
    // A slash at the end makes the system follow a link. The engine drops that of a relative path.
    let root: PathBuf = if root.is_relative() { root.components().collect() } else { root.into() };
    let walk = WalkDir::new(&root).follow_root_links(false).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.file_name() != BOOKKEEPING) {
        let path = entry?.into_path();
        if !fs_err::metadata(&path)?.is_dir() {
            let parts: Option<Vec<_>> =
                path.strip_prefix(&root)?.iter().map(|it| it.to_str()).collect();
            let parts = parts.with_context(|| format!("the name {path:?} is not UTF-8"))?;
            visit(clean(&parts.join("/"))?, source::local(&path)?)?;
        }
    }
    Ok(())
}

/// The name without `.` and `..`, unless it leads outside the archive on any system.
fn clean(name: &str) -> Result<String> {
    fn resolved<'a>(name: &'a str, separators: &[char]) -> Option<Vec<&'a str>> {
        let mut parts = Vec::new();
        for part in name.split(separators) {
            match part {
                "" | "." => {}
                ".." => _ = parts.pop()?,
                _ => parts.push(part),
            }
        }
        Some(parts)
    }
    let has_drive =
        matches!(name.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    let is_absolute = name.starts_with(['/', '\\']) || has_drive;
    match (resolved(name, &['/']), resolved(name, &['/', '\\'])) {
        (Some(parts), Some(_)) if !is_absolute && !name.contains('\0') => {
            Ok(parts.iter().join("/"))
        }
        _ => bail!("the name `{}` leads outside the archive", name.escape_debug()),
    }
}
