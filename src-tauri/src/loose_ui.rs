//! Lets a debug build show the interface in the folder that `PIPEWRIGHT_UI` names, so that an edit to it needs no cargo.

use std::borrow::Cow;
use std::path::PathBuf;

use tauri::utils::assets::{AssetKey, AssetsIter, CspHash, STYLE_NONCE_TOKEN};
use tauri::{Assets, Context, Wry};

struct Folder(PathBuf);

pub fn use_if_named(context: &mut Context) {
    if let Some(folder) = std::env::var_os("PIPEWRIGHT_UI").filter(|_| cfg!(debug_assertions)) {
        context.set_assets(Box::new(Folder(folder.into())));
    }
}

impl Assets<Wry> for Folder {
    fn get(&self, key: &AssetKey) -> Option<Cow<'_, [u8]>> {
        let path = self.0.join(key.as_ref().trim_start_matches('/'));
        if key.as_ref().ends_with(".html") {
            // An embedded page gets this mark when it is built. Without it, the page's own styles are refused.
            let page = std::fs::read_to_string(path).ok()?;
            return Some(page.replace("<style", &format!("<style nonce=\"{STYLE_NONCE_TOKEN}\"")).into_bytes().into());
        }
        std::fs::read(path).ok().map(Cow::Owned)
    }

    fn iter(&self) -> Box<AssetsIter<'_>> {
        Box::new(std::iter::empty())
    }

    fn csp_hashes(&self, _page: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
        Box::new(std::iter::empty())
    }
}
