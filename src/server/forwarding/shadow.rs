//! `--verify`: Trestle answers beside the original, and only warns where they disagree.
//!
//! The engine always gets the original's reply. Trestle is sent no call that changes an object, and
//! no error, panic or hang of its own reaches the engine as more than a warning.

use std::{
    panic::AssertUnwindSafe,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use futures_util::FutureExt;
use prost::Message;
use tokio::time::timeout;
use tonic::Status;

use super::{comparison::differences, message::Call, own::Own, transport::Replies};
use crate::{
    bridge::Notice,
    pulumi::Urn,
    server::{Log, messages, status},
};

const COMPARED: [&str; 4] = ["CheckConfig", "DiffConfig", "Check", "Diff"];
/// How long Trestle's side may hold up one call.
const TIME_TO_ANSWER: Duration = Duration::from_secs(120);

const IS_COMPARING: &str = "\
Trestle is verifying: the original plugin serves this run, and each disagreement is a warning";

pub struct Shadow {
    own: Own,
    log: Log,
    /// Set when Trestle's side cannot answer at all, until the next Configure.
    has_given_up: AtomicBool,
}

impl Shadow {
    pub fn new(own: Own, log: Log) -> Self {
        Self { own, log, has_given_up: AtomicBool::new(false) }
    }

    /// Configures both sides. Only the original's failure is an error.
    pub async fn configure(
        &self,
        call: &Call,
        original: impl Future<Output = Result<(), Status>>,
    ) -> Replies {
        self.has_given_up.store(false, Ordering::Relaxed);
        let (theirs, ours) = tokio::join!(original, self.contained(self.own.call(call)));
        theirs?;
        match ours {
            Some(Ok(_)) => self.log.notice(&Urn::default(), Notice::Info(IS_COMPARING.into())),
            Some(Err(error)) => self.give_up(error.message()),
            None => {}
        }
        // Secrets are guarded here, so the engine is told what Trestle accepts.
        Ok(vec![messages::configured().encode_to_vec().into()])
    }

    /// Gives what `original` answers to `call`.
    pub async fn watch(&self, call: &Call, original: impl Future<Output = Replies>) -> Replies {
        if !COMPARED.contains(&call.method.name()) {
            return original.await;
        }
        let (theirs, ours) = tokio::join!(original, self.contained(self.own.call(call)));
        if let Some(ours) = ours
            && let Some(Err(error)) = self.contained(self.compare(call, &theirs, &ours)).await
        {
            self.warn(call, "could not compare", &[error.message().to_owned()]);
        }
        theirs
    }

    async fn compare(&self, call: &Call, theirs: &Replies, ours: &Replies) -> Result<(), Status> {
        let [mut theirs, mut ours] = [theirs, ours]
            .map(|replies| call.method.only_reply(replies.as_ref().map_err(Status::clone)?));
        if let ("Check", Ok(theirs)) = (call.method.name(), &mut theirs) {
            // The Diff that follows carries the original's inputs, whatever Trestle made of them.
            let accepted = self.own.accept_checked(call, &mut theirs.clone()).await;
            if let Ok(ours) = &mut ours {
                accepted?;
                self.own.drop_schema_defaults(call, theirs).await?;
                self.own.drop_schema_defaults(call, ours).await?;
            }
        }
        let lines = differences(call, theirs, ours)?;
        if !lines.is_empty() {
            self.warn(call, "disagrees with the original in", &lines);
        }
        Ok(())
    }

    /// Runs Trestle's part of a call. Nothing, once it has given up.
    async fn contained<T>(
        &self,
        work: impl Future<Output = Result<T, Status>>,
    ) -> Option<Result<T, Status>> {
        if self.has_given_up.load(Ordering::Relaxed) {
            return None;
        }
        let Ok(outcome) = timeout(TIME_TO_ANSWER, AssertUnwindSafe(work).catch_unwind()).await
        else {
            self.give_up(&format!("it did not answer in {} seconds", TIME_TO_ANSWER.as_secs()));
            return None;
        };
        Some(outcome.unwrap_or_else(|panic| Err(status::crash(&*panic))))
    }

    fn give_up(&self, cause: &str) {
        if !self.has_given_up.swap(true, Ordering::Relaxed) {
            let warning = format!("Trestle cannot verify the rest of this run: {cause}");
            self.log.notice(&Urn::default(), Notice::Warning(warning));
        }
    }

    fn warn(&self, call: &Call, finding: &str, lines: &[String]) {
        let (method, urn) = (call.method.name(), call.urn());
        let warning = format!(
            "Trestle {finding} the {method} of {}. The original's answer stands.\n  {}",
            urn.label(),
            lines.join("\n  ")
        );
        self.log.notice(&urn, Notice::Warning(warning));
    }
}
