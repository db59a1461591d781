//! Writes an archive. Its bytes depend only on the names, contents and executable bits of its files.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek, Write},
    path::Path,
};

use anyhow::{Result, bail};
use flate2::{Compression, write::GzEncoder};
use foldhash::HashSet;
use zip::{CompressionMethod, DateTime, ZipWriter, write::SimpleFileOptions};

use super::{
    Format,
    entries::{self, Packed, Visit},
    source::Blob,
};
use crate::{platform, pulumi::Asset};

/// 1990-01-01, the date in Pulumi's own archives. Some tools refuse an earlier one.
const YEAR: u16 = 1990;
const SECONDS_SINCE_1970: u64 = 631_152_000;
/// Deflating can make a file slightly larger, so this is below the 4 GiB of a plain zip.
const NEEDS_ZIP64: u64 = 3 << 30;

/// A file that already has `format` is copied as it is.
pub fn write(archive: &Asset, format: Format, scratch: &Path, out: &mut File) -> Result<()> {
    let packed = Packed::open(archive, scratch)?;
    if let Some(packed) = packed.as_ref().filter(|packed| packed.format == format) {
        packed.check_names()?;
        (&packed.file).rewind()?;
        io::copy(&mut &packed.file, out)?;
        return Ok(());
    }
    let each_file = |add: Visit| {
        let mut seen = HashSet::default();
        let add_first: Visit = &mut |name, blob| match &*name {
            "" => bail!("a file has no name"),
            _ if seen.insert(name.clone()) => add(name, blob),
            _ => Ok(()),
        };
        match &packed {
            Some(packed) => packed.visit(add_first),
            None => entries::visit_unpacked(archive, scratch, add_first),
        }
    };
    let out = BufWriter::new(out);
    let mut out = match format {
        Format::Zip => zip(out, each_file)?,
        Format::Tar => tar(out, each_file)?,
        Format::TarGzip => tar(GzEncoder::new(out, Compression::default()), each_file)?.finish()?,
    };
    Ok(out.flush()?)
}

fn zip<W: Write + Seek>(out: W, each_file: impl FnOnce(Visit) -> Result<()>) -> Result<W> {
    let mut zip = ZipWriter::new(out);
    let options = SimpleFileOptions::default()
        .system(zip::System::Unix)
        .compression_method(CompressionMethod::Deflated)
        .last_modified_time(DateTime::from_date_and_time(YEAR, 1, 1, 0, 0, 0)?);
    each_file(&mut |name, mut blob| {
        let options = options.unix_permissions(mode(&blob)).large_file(blob.size >= NEEDS_ZIP64);
        zip.start_file(name, options)?;
        io::copy(&mut blob.reader, &mut zip)?;
        Ok(())
    })?;
    Ok(zip.finish()?)
}

fn tar<W: Write>(out: W, each_file: impl FnOnce(Visit) -> Result<()>) -> Result<W> {
    let mut tar = tar::Builder::new(out);
    each_file(&mut |name, blob| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_mode(mode(&blob));
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(SECONDS_SINCE_1970);
        header.set_size(blob.size);
        let mut contents = blob.reader.take(blob.size);
        tar.append_data(&mut header, &name, &mut contents)?;
        if contents.limit() > 0 {
            bail!("`{name}` became shorter while it was read");
        }
        Ok(())
    })?;
    Ok(tar.into_inner()?)
}

fn mode(blob: &Blob) -> u32 {
    if blob.is_executable { platform::EXECUTABLE } else { platform::PLAIN }
}
