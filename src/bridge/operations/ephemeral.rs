//! Ephemeral resources: opened on a call, renewed when due, and closed when the plugin ends.

use std::{
    future, mem,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use tokio::{sync::watch, task::JoinSet};

use crate::{
    bridge::{
        Bridge, Context, Error, lock,
        shared::{replies::Replies, wording::Wording},
    },
    cty::Value,
    package::Package,
    provider::{Lease, Provider, Subject},
    pulumi::{Properties, Property},
    translate::{Object, to_pulumi},
};

/// The least time between renewals, even if the provider asks for one at once.
const SHORTEST_LEASE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Leases {
    keepers: Mutex<JoinSet<()>>,
    is_closing: watch::Sender<bool>,
}

impl Leases {
    /// Closes them all at once, and waits for that.
    pub async fn close(&self) {
        self.is_closing.send_replace(true);
        let mut keepers = mem::take(&mut *lock(&self.keepers));
        while keepers.join_next().await.is_some() {}
    }
}

impl Bridge {
    /// The result is secret whatever the schema says: Terraform would not store any of it.
    pub async fn open_ephemeral(
        &self,
        context: &Context,
        subject: Subject,
        object: Arc<Object>,
        config: &Value,
    ) -> Result<Properties, Error> {
        let replies = self.replies(context, &object);
        let (value, lease) = replies.value(self.provider.open_ephemeral(&subject, config).await)?;
        let mut result = to_pulumi(&value, &object);
        result.values_mut().for_each(Property::hide);
        let keeper = Keeper {
            provider: self.provider.clone(),
            package: self.package.clone(),
            context: context.clone(),
            subject,
            object: object.clone(),
        };
        lock(&self.leases.keepers).spawn(keeper.keep(lease, self.leases.is_closing.subscribe()));
        replies.ensure_known(&value).map(|()| result)
    }
}

struct Keeper {
    provider: Arc<dyn Provider>,
    package: Package,
    context: Context,
    subject: Subject,
    object: Arc<Object>,
}

impl Keeper {
    async fn keep(self, mut lease: Lease, mut is_closing: watch::Receiver<bool>) {
        let Self { provider, package, context, subject, object } = &self;
        let replies = Replies { context, wording: Wording { package, object } };
        loop {
            tokio::select! {
                () = due(lease.renew_at) => {}
                _ = is_closing.wait_for(|is_closing| *is_closing) => break,
            }
            match replies.value(provider.renew_ephemeral(subject, &lease).await) {
                Ok(renewed) => lease = renewed,
                Err(error) => {
                    context
                        .warn(format!("cannot renew {}, so it may expire: {error}", subject.name));
                    lease.renew_at = None;
                }
            }
        }
        if let Err(error) = replies.value(provider.close_ephemeral(subject, &lease).await) {
            context.warn(format!("cannot close {}, so it may stay open: {error}", subject.name));
        }
    }
}

async fn due(time: Option<SystemTime>) {
    let Some(time) = time else { return future::pending().await };
    let wait = time.duration_since(SystemTime::now()).unwrap_or_default();
    tokio::time::sleep(wait.max(SHORTEST_LEASE)).await;
}
