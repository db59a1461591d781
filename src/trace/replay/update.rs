//! Writes a trace anew with some of its entries replaced, and all else byte for byte as it was.

use std::{
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::Value as Json;
use tempfile::NamedTempFile;

use crate::{
    platform,
    trace::reader::{Entry, Source},
};

pub struct Update<'a> {
    trace: &'a Source,
    path: PathBuf,
    draft: BufWriter<NamedTempFile>,
    /// How many bytes of the trace have been copied or replaced.
    offset: u64,
    pub count: usize,
}

impl<'a> Update<'a> {
    pub fn new(trace: &'a Source, path: &Path) -> Result<Self> {
        let path = fs_err::canonicalize(path)?;
        let draft = NamedTempFile::new_in(path.parent().unwrap_or(&path));
        let draft = draft.with_context(|| format!("cannot write beside {}", path.display()))?;
        draft.as_file().set_permissions(fs_err::metadata(&path)?.permissions())?;
        Ok(Self { trace, path, draft: BufWriter::new(draft), offset: 0, count: 0 })
    }

    pub fn replace(&mut self, entry: &Entry, json: &Json) -> Result<()> {
        self.trace.copy(self.offset..entry.span.start, &mut self.draft)?;
        if entry.is_pretty {
            write!(self.draft, "{json:#}")
        } else {
            write!(self.draft, "{json}")
        }?;
        (self.offset, self.count) = (entry.span.end, self.count + 1);
        Ok(())
    }

    /// Replaces the trace with the new file. Nothing before this call changes it.
    pub fn finish(mut self) -> Result<()> {
        if self.count > 0 {
            self.trace.copy(self.offset..u64::MAX, &mut self.draft)?;
            platform::persist(self.draft.into_inner()?, &self.path)?;
        }
        Ok(())
    }
}
