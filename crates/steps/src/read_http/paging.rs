//! Finds the next page of an answer.

use pipewright_connect::http::{Answer, Url};
use pipewright_record::{Accessor, Arena, Fault, Path, Record, Value, excerpt, json};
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
    /// Only the first page is read, even if it links to another.
    #[schemars(title = "First page only")]
    OnePage {},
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

    /// Whether it takes all of a page to find the next.
    pub fn is_in_body(&self) -> bool {
        matches!(self, Paging::NextUrl { .. } | Paging::Cursor { .. })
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
            Paging::LinkHeader {} => answer.next_link(),
            Paging::Cursor { field, param } => {
                return Ok(field_of(answer, field)?.map(|it| with_param(first, param, &it)));
            }
            Paging::Page { .. } | Paging::Offset { .. } | Paging::OnePage {} => None,
        };
        let resolve = |link: String| {
            let url = answer.url.join(&link).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            url.ok_or_else(|| Fault::new(format!("its link to the next page is no HTTP URL: {}", excerpt(&link))))
        };
        link.map(resolve).transpose()
    }

    /// The field that a first page lacks, which looks like a last page. A sign that it is misspelt fails the run.
    pub fn absent_field(&self, answer: &mut Answer) -> Result<Option<&str>, Fault> {
        let (Paging::NextUrl { field } | Paging::Cursor { field, .. }) = self else { return Ok(None) };
        search(answer, field, |page, _| {
            if Accessor::new(Path::parse(field)).get(page).is_some() {
                return Ok(None);
            }
            let Some(sign) = sign_of_more(page, &plain(field.rsplit('.').next().unwrap_or_default())) else {
                return Ok(Some(field.as_str()));
            };
            Err(Fault::new(format!("it has no `{field}`, but by its `{sign}` more pages follow")))
        })?
    }
}

fn plain(key: &str) -> String {
    key.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The path to a value under nearly the name that was wanted, or to a flag such as `has_more`.
fn sign_of_more(record: Record, wanted: &str) -> Option<String> {
    record.entries().find_map(|(key, value)| {
        let own = plain(key);
        let is_near = own.chars().next() == wanted.chars().next() && strsim::osa_distance(&own, wanted) <= 1;
        match value {
            Value::Record(inner) => sign_of_more(*inner, wanted).map(|below| format!("{key}.{below}")),
            Value::Bool(true) => ["hasmore", "hasnext", "hasnextpage"].contains(&&*own).then(|| key.into()),
            Value::Null | Value::Bool(false) | Value::Text("") | Value::Int(0) | Value::List(_) => None,
            _ => is_near.then(|| key.into()),
        }
    })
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

/// `None` where it is missing, null, false or empty.
fn field_of(answer: &mut Answer, field: &str) -> Result<Option<String>, Fault> {
    search(answer, field, |page, arena| {
        let value = Accessor::new(Path::parse(field)).get(page).filter(|value| *value != Value::Bool(false))?;
        Some(value.to_plain(arena).to_string()).filter(|text| !text.is_empty())
    })
}

fn search<T>(
    answer: &mut Answer,
    field: &str,
    find: impl for<'a> FnOnce(Record<'a>, &'a Arena) -> T,
) -> Result<T, Fault> {
    let unsearchable = |why: &dyn std::fmt::Display| Fault::new(format!("`{field}` cannot be looked for in it: {why}"));
    let bytes = answer.bytes(MOST_SEARCHED_BYTES + 1).map_err(|error| unsearchable(&error))?;
    if bytes.len() > MOST_SEARCHED_BYTES {
        return Err(unsearchable(&format!("it is larger than {} MiB", MOST_SEARCHED_BYTES >> 20)));
    }
    let (arena, text) = (Arena::default(), String::from_utf8_lossy(&bytes));
    let page = json::parse(text.trim_start_matches('\u{feff}'), &arena).map_err(|fault| unsearchable(&fault))?;
    let Value::Record(page) = page else { return Err(unsearchable(&"it is not a JSON object")) };
    Ok(find(*page, &arena))
}
