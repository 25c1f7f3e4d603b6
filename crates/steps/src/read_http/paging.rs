//! Finds the next page of an answer.

use pipewright_connect::http::{Answer, Url};
use pipewright_record::{Accessor, Arena, Fault, Path, Value, excerpt, json};
use schemars::JsonSchema;
use serde::Deserialize;

/// A page is parsed whole to find a field in it.
const MOST_SEARCHED_BYTES: usize = 64 << 20;

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Paging {
    /// Each page holds the URL of the next.
    #[schemars(title = "Next URL in the answer")]
    NextUrl {
        /// The path to that URL in the answer, such as `links.next`.
        field: String,
    },
    /// A `Link` header with `rel="next"` names the next page.
    #[schemars(title = "Link header")]
    LinkHeader {},
    /// Each page holds a token that asks for the next.
    #[schemars(title = "Cursor")]
    Cursor {
        /// The path to the token in the answer, such as `meta.next_cursor`.
        field: String,
        /// The query parameter that takes the token.
        #[serde(default = "usual_cursor_param")]
        param: String,
    },
    /// Pages are numbered, and an empty one is the end.
    #[schemars(title = "Page number")]
    Page {
        /// The query parameter that takes the number.
        #[serde(default = "usual_page_param")]
        param: String,
        /// The number of the first page.
        #[serde(default = "usual_first_page")]
        start: u64,
    },
    /// Each request says how many records to skip, and an empty page is the end.
    #[schemars(title = "Offset")]
    Offset {
        /// The query parameter that takes the offset.
        #[serde(default = "usual_offset_param")]
        param: String,
        /// The offset of the first record.
        #[serde(default)]
        start: u64,
    },
}

fn usual_cursor_param() -> String {
    "cursor".into()
}

fn usual_page_param() -> String {
    "page".into()
}

fn usual_first_page() -> u64 {
    1
}

fn usual_offset_param() -> String {
    "offset".into()
}

impl Paging {
    /// Whether the next page follows from how many records were read, and not from the answer.
    pub fn is_counted(&self) -> bool {
        matches!(self, Paging::Page { .. } | Paging::Offset { .. })
    }

    /// The page after so many pages and records, for paging that is counted.
    pub fn counted(&self, first: &Url, pages: u64, records: u64) -> Option<Url> {
        match self {
            Paging::Page { param, start } => Some(with_param(first, param, &start.saturating_add(pages).to_string())),
            Paging::Offset { param, start } => {
                Some(with_param(first, param, &start.saturating_add(records).to_string()))
            }
            _ => None,
        }
    }

    /// The page that an answer points to.
    pub fn named_in(&self, answer: &mut Answer, first: &Url) -> Result<Option<Url>, Fault> {
        let link = match self {
            Paging::NextUrl { field } => field_of(answer, field)?,
            Paging::LinkHeader {} => answer
                .headers
                .get_all("link")
                .iter()
                .find_map(|header| next_link(header.to_str().ok()?).map(Into::into)),
            Paging::Cursor { field, param } => {
                return Ok(field_of(answer, field)?.map(|it| with_param(first, param, &it)));
            }
            Paging::Page { .. } | Paging::Offset { .. } => None,
        };
        let resolve = |link: String| {
            let url = answer.url.join(&link).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            url.ok_or_else(|| Fault::new(format!("its link to the next page is no HTTP URL: {}", excerpt(&link))))
        };
        link.map(resolve).transpose()
    }

    /// A misspelt field looks like a last page, so its absence from a first page is worth a word.
    pub fn absent_field(&self, answer: &mut Answer) -> Option<&str> {
        let (Paging::NextUrl { field } | Paging::Cursor { field, .. }) = self else { return None };
        matches!(lookup(answer, field), Ok(None)).then_some(field)
    }
}

/// Leaves the rest of the query spelt as it is.
fn with_param(url: &Url, name: &str, value: &str) -> Url {
    let pairs = url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty());
    let others = pairs.zip(url.query_pairs()).filter(|(_, (own, _))| own != name).map(|(pair, _)| pair);
    let mut changed = url.clone();
    changed.set_query(Some(&others.collect::<Vec<_>>().join("&")));
    changed.query_pairs_mut().append_pair(name, value);
    changed
}

fn field_of(answer: &mut Answer, field: &str) -> Result<Option<String>, Fault> {
    Ok(lookup(answer, field)?.filter(|text| !text.is_empty()))
}

/// Empty for null or false, and `None` where the answer has no such field.
fn lookup(answer: &mut Answer, field: &str) -> Result<Option<String>, Fault> {
    let unsearchable = |why: &dyn std::fmt::Display| Fault::new(format!("`{field}` cannot be looked for in it: {why}"));
    let bytes = answer.bytes(MOST_SEARCHED_BYTES + 1).map_err(|error| unsearchable(&error))?;
    if bytes.len() > MOST_SEARCHED_BYTES {
        return Err(unsearchable(&format!("it is larger than {} MiB", MOST_SEARCHED_BYTES >> 20)));
    }
    let (arena, text) = (Arena::default(), String::from_utf8_lossy(&bytes));
    let page = json::parse(text.trim_start_matches('\u{feff}'), &arena).map_err(|fault| unsearchable(&fault))?;
    let Value::Record(page) = page else { return Err(unsearchable(&"it is not a JSON object")) };
    let value = Accessor::new(Path::parse(field)).get(*page);
    Ok(value.map(|value| if value == Value::Bool(false) { String::new() } else { value.to_plain(&arena).into() }))
}

/// From a `Link` header (RFC 8288).
fn next_link(header: &str) -> Option<&str> {
    header.split('<').skip(1).filter_map(|link| link.split_once('>')).find_map(|(url, parameters)| {
        let mut parameters = parameters.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
        let (_, relations) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("rel"))?;
        relations.split(['"', ' ']).any(|relation| relation.eq_ignore_ascii_case("next")).then_some(url)
    })
}
