//! Google Drive, where Open Source Asset Pricing keeps its releases. It has no listing but its web pages.

use std::path::Path;

use url::Url;

use super::http::{Failure, Http, not_found};
use super::item::Publisher;
use super::progress::Progress;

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
        let mut entries = page.split("id=\"entry-").skip(1);
        let entry = entries.find(|entry| between(entry, "flip-entry-title\">", "<") == Some(name));
        let (id, _) = entry
            .and_then(|entry| entry.split_once('"'))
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
    let page = String::from_utf8_lossy(&page);
    let said = between(&page, "uc-error-subcaption\">", "<").or(between(&page, "<title>", "<")).unwrap_or("");
    let cause = format!("a page came instead of the file: {:.200}", said.replace(char::is_control, " "));
    Err(Failure::new(cause, format!("fetch again tomorrow, or {BY_HAND}")))
}

/// Where a warning page's "download anyway" leads.
fn confirmation(page_url: &Url, page: &str) -> Option<Url> {
    let link = |target: &str| page_url.join(&target.replace("&amp;", "&")).ok();
    let Some(form) = page.split("<form").find(|form| form.contains("id=\"download-form\"")) else {
        return link(&format!("/uc?export=download{}", between(page, "href=\"/uc?export=download", "\"")?));
    };
    let mut url = link(between(form, "action=\"", "\"")?)?;
    let inputs = form.split("<input").skip(1).filter_map(|input| input.split('>').next());
    let fields =
        inputs.filter_map(|input| between(input, "name=\"", "\"").zip(between(input, "value=\"", "\"")));
    url.query_pairs_mut().extend_pairs(fields);
    Some(url)
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}
