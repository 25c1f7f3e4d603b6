//! Seeded random files, held against the libraries and against themselves. Every read also varies the chunk size.

use pipewright_formats::ColumnType::{Datetime, Integer};
use pipewright_formats::{Format, OutputFormat, ReadOptions};
use pipewright_record::{Arena, json};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use quick_xml::events::Event;
use serde_json::{Map, Value as Json};

use crate::harness::{plain, read, read_in_chunks, selecting, with_columns, written};

pub fn pieces(of: &'static [&'static str], most: usize) -> impl Strategy<Value = String> + Clone {
    vec(select(of), 0..most).prop_map(|pieces| pieces.concat())
}

fn text() -> impl Strategy<Value = String> + Clone {
    pieces(
        &["a", "é", "1", ",", ";", "\"", "\\", " ", "\n", "\r", "\t", "]", "{", "\u{1}", "a longer run of plain text"],
        6,
    )
}

fn value() -> impl Strategy<Value = Json> {
    let number = select(&["0", "-0", "7", "-12", "1.10", "2e+5", "9223372036854775808"][..]);
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        text().prop_map(Json::from),
        number.prop_map(|digits| serde_json::from_str(digits).unwrap()),
    ];
    scalar.prop_recursive(3, 12, 3, |inner| prop_oneof![vec(inner.clone(), 0..3).prop_map(Json::from), object(inner)])
}

fn object(values: impl Strategy<Value = Json>) -> impl Strategy<Value = Json> {
    btree_map(select(&["a", "ab", "b", "\"", ""][..]).prop_map(String::from), values, 0..4).prop_map(Json::from_iter)
}

fn row(cells: &[impl AsRef<str>]) -> String {
    let cells = cells.iter().map(|cell| Some(cell.as_ref()).filter(|cell| !cell.is_empty()).into());
    Json::Object(["a", "b", "c"].map(String::from).into_iter().zip(cells).collect::<Map<_, _>>()).to_string()
}

/// The text in each child of the root, as quick-xml reads it.
fn texts_by_quick_xml(document: &str) -> Vec<String> {
    let (mut reader, mut texts) = (quick_xml::Reader::from_str(document), Vec::new());
    loop {
        let text = match reader.read_event().unwrap() {
            Event::Start(_) => {
                texts.push(String::new());
                continue;
            }
            Event::Text(text) => text.xml10_content().into_owned(),
            Event::CData(text) => text.xml10_content().into_owned(),
            Event::GeneralRef(name) => quick_xml::escape::unescape(&format!("&{};", &*name)).unwrap().into_owned(),
            Event::Eof => return texts.split_off(1),
            _ => continue,
        };
        *texts.last_mut().unwrap() += &text;
    }
}

const XML_CONTENT: &[&str] =
    &["a", "é", " ", "\r\n", ">", "'", "\"", "&amp;", "&#13;", "<!--<p>'-->", "<![CDATA[ </p>&\r\n]]>", "<?x <p> ?>"];
const DEBRIS: &[&str] = &[
    "a",
    "a,b\n",
    "é",
    "1",
    "1,234",
    "3/4/2026 ",
    ",",
    ";",
    ":",
    "\"",
    "'",
    "\\",
    " ",
    "\n",
    "\r",
    "[",
    "]",
    "{",
    "}",
    "{\"a\":",
    "null",
    "-",
    ".",
    "e",
    "<a>",
    "</a>",
    "<b/>",
    "<",
    ">",
    "/",
    "&",
    "<!--",
    "-->",
    "<![CDATA[",
    "]]>",
    "<a b='",
];

pub fn seeded() -> Config {
    Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn json_is_read_as_serde_reads_it_and_survives_a_write(records in vec(object(value()), 0..6)) {
        let lines: Vec<String> = records.iter().map(Json::to_string).collect();
        let document = format!("{:#}", serde_json::json!({"before": records, "rows": records}));
        prop_assert_eq!(&read(Format::Json, document, &selecting("rows")), &lines);
        for format in [OutputFormat::Json, OutputFormat::Jsonl] {
            prop_assert_eq!(&read(format.read_as(), written(format, &lines), &plain()), &lines);
        }
    }

    #[test]
    fn json_is_refused_as_by_serde(value in value(), place: prop::sample::Index, debris in pieces(DEBRIS, 2)) {
        let (arena, mut parser, whole) = (Arena::default(), json::Parser::default(), value.to_string());
        let (start, end) = whole.split_at(whole.floor_char_boundary(place.index(whole.len())));
        let broken = format!("{start}{debris}{}", &end[end.ceil_char_boundary(1)..]);
        prop_assert!(parser.parse(&whole, &arena).is_ok());
        prop_assert_eq!(parser.parse(&broken, &arena).is_ok(), serde_json::from_str::<Json>(&broken).is_ok());
    }

    #[test]
    fn tables_survive_a_write_and_agree_with_the_csv_crate(rows in vec(vec(text(), 3), 1..6)) {
        let lines: Vec<String> = rows.iter().map(|cells| row(cells)).collect();
        prop_assert_eq!(&read(Format::Tsv, written(OutputFormat::Tsv, &lines), &plain()), &lines);
        let file = written(OutputFormat::Csv, &lines);
        prop_assert_eq!(&read(Format::Csv, &file, &plain()), &lines);
        let theirs = csv::Reader::from_reader(file.as_bytes()).into_records();
        let theirs: Vec<String> = theirs.map(|cells| row(&cells.unwrap().iter().collect::<Vec<_>>())).collect();
        prop_assert_eq!(theirs, lines);
    }

    #[test]
    fn xml_text_is_read_as_quick_xml_reads_it(contents in vec(pieces(XML_CONTENT, 12), 0..5)) {
        let children: String = contents.iter().map(|content| format!("<p>{content}</p>")).collect();
        let document = format!("<r>{children}</r>");
        let record = |text: String| serde_json::json!({"value": (!text.is_empty()).then_some(text)}).to_string();
        let theirs: Vec<String> = texts_by_quick_xml(&document).into_iter().map(record).collect();
        prop_assert_eq!(read(Format::Xml, &document, &plain()), theirs);
    }

    #[test]
    fn debris_reads_alike_in_any_chunks(debris in pieces(DEBRIS, 40), chunk_bytes in 1..20_usize) {
        use Format::{Csv, Json, Jsonl, Xml};
        for (format, start) in [(Csv, ""), (Csv, "a,b\n"), (Json, "["), (Jsonl, ""), (Xml, "<r><a>")] {
            for options in [plain(), with_columns(&[("a", Integer), ("b", Datetime)]), selecting("a")] {
                let file = format!("{start}{debris}");
                let whole = read_in_chunks(format, file.as_bytes(), &options);
                let options = ReadOptions { chunk_bytes, ..options };
                prop_assert_eq!(read_in_chunks(format, file.as_bytes(), &options), whole);
            }
        }
    }
}
