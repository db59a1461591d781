//! Many secrets with a common start, for `benches/secrets.rs`.

use itertools::Itertools;
use serde_json::json;

use crate::{
    pulumi::{MASK, Property, Secrets},
    trace::{Redactor, Source},
};

const VALID: &str = "the sample is a valid trace";

/// Signed URLs that differ only in their last characters, and an error that quotes them all.
pub struct SignedUrls {
    urls: Vec<String>,
    error: String,
    trace: tempfile::NamedTempFile,
}

impl SignedUrls {
    pub fn with_count(count: usize) -> Self {
        let start = format!("https://example.com/{}", "folder/".repeat(40));
        let urls = Vec::from_iter((0..count).map(|number| format!("{start}{number:08}")));
        let error = urls.iter().join(" is refused, ");
        let marked = urls.iter().map(|url| Property::from(url.as_str()).into_secret());
        let entry = json!({
            "method": "/pulumirpc.ResourceProvider/Check",
            "request": {"news": {"urls": marked.collect_vec()}},
            "errors": [error],
        });
        let trace = tempfile::NamedTempFile::new().expect(VALID);
        fs_err::write(trace.path(), entry.to_string()).expect(VALID);
        Self { urls, error, trace }
    }

    pub fn learn_and_scrub(&self) {
        let mut secrets = Secrets::default();
        self.urls.iter().for_each(|url| secrets.learn_text(url));
        assert_eq!(Secrets::scrub([&secrets], &self.error).matches(MASK).count(), self.urls.len());
    }

    pub fn redact(&self) {
        let sources = [Source::open(self.trace.path()).expect(VALID)];
        let redactor = Redactor::new(&sources, None).expect(VALID);
        redactor.write(&sources[0], &mut std::io::sink()).expect(VALID);
        assert_eq!(redactor.count(), self.urls.len());
    }
}
