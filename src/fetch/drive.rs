//! Google Drive, where Open Source Asset Pricing keeps its releases. It has no listing but its web pages.

use std::path::Path;

use url::Url;

use super::http::{Failure, Http, not_found};
use super::item::Publisher;
use super::progress::Progress;
use crate::sources::public::drive_page::{complaint, confirmation, listed};

const FOLDER_VIEW: &str = "/embeddedfolderview";
const BY_HAND: &str = "download the file in a browser, and give its path in place of the address";

/// If `url` is a folder's, the address of the file that `names` lead to from there. Otherwise `url` itself.
pub fn locate(http: &mut Http, url: &Url, names: &[&str], progress: &mut Progress) -> Result<Url, Failure> {
    let mut url = url.clone();
    if url.path() != FOLDER_VIEW {
        return Ok(url);
    }
    for name in names {
        let page = http.get(&url, Publisher::Other, progress)?.ok_or_else(not_found)?;
        let page = String::from_utf8_lossy(&page);
        let id = listed(&page, name)
            .ok_or_else(|| Failure::new(format!("the folder on Google Drive lists no `{name}`"), BY_HAND))?;
        url.query_pairs_mut().clear().append_pair("id", id);
    }
    url.set_path("/uc");
    Ok(url)
}

/// Downloads a large file into `part`, by way of the page that warns of its size.
pub fn download(http: &mut Http, url: &Url, part: &Path, progress: &mut Progress) -> Result<(), Failure> {
    let Some(mut page) = http.get_into(url, part, progress)? else { return Ok(()) };
    if let Some(confirmed) = confirmation(url, &String::from_utf8_lossy(&page)) {
        let Some(another) = http.get_into(&confirmed, part, progress)? else { return Ok(()) };
        page = another;
    }
    let cause = format!("a page came instead of the file: {}", complaint(&String::from_utf8_lossy(&page)));
    Err(Failure::new(cause, format!("fetch again tomorrow, or {BY_HAND}")))
}
