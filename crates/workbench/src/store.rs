//! Where a draft's run state is.

use std::path::Path;

use pipewright_engine::{Draft, Shard};
use pipewright_record::Fault;
use pipewright_state::Store;

use crate::Workbench;

pub(crate) const STATE_FOLDER: &str = ".pipewright";
/// For a URL that has no password.
const PASSWORD_VARIABLE: &str = "PIPEWRIGHT_STATE_PASSWORD";

impl Workbench {
    /// A pipeline that was never saved has state only for as long as the workbench lasts.
    pub(crate) fn store(&self, draft: &Draft) -> Result<Store, Fault> {
        let beside_file = || draft.folder.as_ref().map(|folder| folder.join(STATE_FOLDER));
        let store = match (draft.state.as_deref().and_then(as_url), draft.state.clone().or_else(beside_file)) {
            (Some(url), _) => {
                let password = std::env::var(PASSWORD_VARIABLE).ok().map(Into::into);
                let (options, shown) = pipewright_sql::postgres_address(url, password).map_err(|why| {
                    Fault::new(format!("`--state` cannot be used: {why}"))
                        .resolution("Give a folder, or a URL such as `postgres://user@host/database`.")
                })?;
                Store::on_server(options, shown, draft.environment)
            }
            (None, Some(root)) => Store::in_folder(&root, draft.environment),
            (None, None) => {
                let scratch = self.scratch.get_or_init(tempfile::tempdir).as_ref();
                let scratch =
                    scratch.map_err(|error| Fault::new(format!("no temporary folder can be made: {error}")))?;
                Store::in_folder(scratch.path(), draft.environment)
            }
        };
        Ok(store.for_shard(draft.shard.unwrap_or(Shard::WHOLE)))
    }
}

/// A mistyped URL must not become a folder with a password in its name.
fn as_url(state: &Path) -> Option<&str> {
    let is_url = |text: &&str| {
        ["://", "password=", "postgres:", "postgresql:"].iter().any(|mark| text.to_lowercase().contains(mark))
    };
    state.to_str().filter(is_url)
}
