//! Asks the provider for an object's current state.

use super::{resource::Resource, timeouts::Limit};
use crate::{bridge::Error, plan::fill_absent_blocks, provider::Instance};

impl Resource<'_> {
    /// The object as it is now, ready to be stored. Nothing, if it is gone.
    pub async fn reread(&self, known: &Instance, limit: Limit) -> Result<Option<Instance>, Error> {
        let mut sent = known.clone();
        self.set_timeout(limit, &mut sent);
        let reply = self.within(limit, self.call_read(&sent)).await;
        if let Ok(answer) = &reply
            && !answer.diagnostics.is_empty()
        {
            self.learn_answer(&answer.value.state);
        }
        let mut found = self.replies().value(reply)?;
        if found.state.is_null() {
            return Ok(None);
        }
        limit.restore_timeouts(&mut found.state, &known.state);
        found.state = fill_absent_blocks(self.block(), found.state);
        match self.make_storable(&mut found.state).as_slice() {
            [] => Ok(Some(found)),
            faults => Err(Error::Failed(self.wording().violation("read an invalid state", faults))),
        }
    }
}
