//! The share datasets in a draft's state and environment.

use pipewright_engine::Draft;
use pipewright_record::Fault;
use pipewright_state::{DatasetSummary, ShareBrowser, ShareListing, ShareQuery};

use crate::Workbench;

impl Workbench {
    pub fn share_datasets(&self, draft: &Draft) -> Result<Vec<DatasetSummary>, Fault> {
        ShareBrowser::open(&self.store(draft)?)?.datasets()
    }

    pub fn share_rows(&self, draft: &Draft, query: &ShareQuery) -> Result<Vec<ShareListing>, Fault> {
        ShareBrowser::open(&self.store(draft)?)?.rows(query)
    }
}
