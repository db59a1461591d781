//! What Trestle adds to a package, and the Go bridge could not take back once a stack holds it.

use crate::{
    bridge::{Bridge, Context, Error, shared::assets::refuse_assets},
    pulumi::Properties,
};

const REASON: &str = "is refused while Trestle stands in for the plugin `terraform-provider`, \
    since that could not take the stack back. Add the package with `pulumi package add trestle`";

impl Bridge {
    /// Refuses an action, and an asset in a resource's inputs.
    pub async fn refuse_additions(
        &self,
        context: &Context,
        news: &Properties,
    ) -> Result<(), Error> {
        if self.action(context).await?.is_some() {
            return Err(Error::Rejected(vec![format!("an action {REASON}")]));
        }
        refuse_assets(news, REASON)
    }
}
