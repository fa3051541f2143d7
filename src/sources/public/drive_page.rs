//! Google Drive's web pages: a folder's listing, the warning before a large file, and the page of a refusal.

use url::Url;

/// The id of the file or folder that a listing shows under this name.
pub fn listed<'a>(page: &'a str, name: &str) -> Option<&'a str> {
    let mut entries = page.split("id=\"entry-").skip(1);
    let entry = entries.find(|entry| between(entry, "flip-entry-title\">", "<") == Some(name))?;
    entry.split_once('"').map(|(id, _)| id)
}

/// What a page that came instead of a file says, fit to print.
pub fn complaint(page: &str) -> String {
    let said = between(page, "uc-error-subcaption\">", "<").or(between(page, "<title>", "<")).unwrap_or("");
    format!("{:.200}", said.replace(char::is_control, " "))
}

/// Where a warning page's "download anyway" leads.
pub fn confirmation(page_url: &Url, page: &str) -> Option<Url> {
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
