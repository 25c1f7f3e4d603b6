//! The formats, and what can be said about a file that the file does not say itself.

use std::path::Path;

use encoding_rs::Encoding;
use indexmap::IndexMap;
use pipewright_record::{Diagnostic, Kind, excerpt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Csv,
    Tsv,
    Json,
    Jsonl,
    Xml,
    Xlsx,
    Xls,
    Ods,
    Parquet,
}

impl Format {
    /// The format that a file's extension stands for, in any case and before any `.gz`.
    pub fn of(path: &Path) -> Option<Format> {
        match extension_of(path)?.as_str() {
            "csv" | "psv" => Some(Format::Csv),
            "tsv" | "tab" => Some(Format::Tsv),
            "json" | "geojson" => Some(Format::Json),
            "jsonl" | "ndjson" => Some(Format::Jsonl),
            "xml" => Some(Format::Xml),
            "xlsx" | "xlsm" => Some(Format::Xlsx),
            "xls" => Some(Format::Xls),
            "ods" => Some(Format::Ods),
            "parquet" | "pq" => Some(Format::Parquet),
            _ => None,
        }
    }

    pub fn is_table(self) -> bool {
        matches!(self, Format::Csv | Format::Tsv) || self.is_workbook()
    }

    pub fn is_workbook(self) -> bool {
        matches!(self, Format::Xlsx | Format::Xls | Format::Ods)
    }

    pub fn is_text(self) -> bool {
        !self.is_workbook() && self != Format::Parquet
    }
}

pub fn is_gzip_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// In lower case, and the one before `.gz`.
pub fn extension_of(path: &Path) -> Option<String> {
    let path = if is_gzip_name(path) { Path::new(path.file_stem()?) } else { path };
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OutputFormat {
    Csv,
    Tsv,
    Json,
    Jsonl,
    Xml,
    Xlsx,
    ExcelCsv,
    Parquet,
}

impl OutputFormat {
    pub fn of(path: &Path) -> Option<OutputFormat> {
        // A workbook that is named as one with macros, and has none, does not open.
        let format = Format::of(path).filter(|_| extension_of(path).is_some_and(|own| own != "xlsm"))?;
        [Self::Csv, Self::Tsv, Self::Json, Self::Jsonl, Self::Xml, Self::Xlsx, Self::Parquet]
            .into_iter()
            .find(|output| output.read_as() == format)
    }

    pub fn read_as(self) -> Format {
        match self {
            Self::Csv | Self::ExcelCsv => Format::Csv,
            Self::Xml => Format::Xml,
            Self::Xlsx => Format::Xlsx,
            Self::Parquet => Format::Parquet,
            Self::Tsv => Format::Tsv,
            Self::Json => Format::Json,
            Self::Jsonl => Format::Jsonl,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    Text,
    Integer,
    Decimal,
    Boolean,
    Date,
    Datetime,
}

impl ColumnType {
    pub fn kind(self) -> Kind {
        match self {
            Self::Text => Kind::Text,
            Self::Integer | Self::Decimal => Kind::Number,
            Self::Boolean => Kind::Boolean,
            Self::Date => Kind::Date,
            Self::Datetime => Kind::Datetime,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    #[serde(alias = "dmy", alias = "DMY")]
    DayFirst,
    #[serde(alias = "mdy", alias = "MDY")]
    MonthFirst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum DecimalMark {
    #[serde(rename = ".", alias = "point")]
    Point,
    #[serde(rename = ",", alias = "comma")]
    Comma,
}

/// The settings of the same names in `read_file`.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub columns: IndexMap<String, ColumnType>,
    pub encoding: Option<&'static Encoding>,
    pub delimiter: Option<u8>,
    pub trim: bool,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    /// The header's line, from 1, or 0 for a table without one.
    pub header_row: Option<u64>,
    pub skip_first: usize,
    pub skip_last: usize,
    /// Whether a table that ends with a row of totals is a fault, as nobody has said what is to become of it.
    pub refuses_totals: bool,
    pub select: Option<String>,
    pub lists: Vec<String>,
    pub ancestors: IndexMap<String, String>,
    pub sheets: Vec<String>,
    pub range: Option<crate::Area>,
    pub table: Option<String>,
    /// About how large a chunk grows. It never changes the records.
    pub chunk_bytes: usize,
}

impl Default for ReadOptions {
    fn default() -> Self {
        ReadOptions {
            columns: IndexMap::new(),
            encoding: None,
            delimiter: None,
            trim: true,
            date_order: None,
            decimal_mark: None,
            header_row: None,
            skip_first: 0,
            skip_last: 0,
            refuses_totals: false,
            select: None,
            lists: Vec::new(),
            ancestors: IndexMap::new(),
            sheets: Vec::new(),
            range: None,
            table: None,
            chunk_bytes: 256 << 10,
        }
    }
}

pub fn encoding_named(name: &str) -> Result<&'static Encoding, Diagnostic> {
    const USUAL: [&str; 7] = ["utf-8", "utf-16le", "utf-16be", "windows-1252", "iso-8859-15", "shift_jis", "gbk"];
    let spellings = [name.to_string(), name.replace('_', "-"), name.replace(['-', '_'], "")];
    spellings
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or_else(|| Diagnostic::unknown("unknown-encoding", "encoding", name, USUAL))
}

pub fn delimiter_named(name: &str) -> Result<u8, Diagnostic> {
    match name.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => Err(Diagnostic::error("bad-delimiter", format!("`{}` cannot be a delimiter", excerpt(name)))
            .help("Give one ASCII character, such as `;` or `|`, or the word `tab`.")),
    }
}
