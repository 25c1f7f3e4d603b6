//! XML documents, whose elements become records.

mod cut;
mod entities;
pub(crate) mod events;
mod parse;
mod tags;
pub(crate) mod write;

use encoding_rs::Encoding;
use indexmap::IndexMap;
use pipewright_record::Fault;
use quick_xml::events::Event;

use crate::ancestors::Ancestors;
use crate::select::Selection;
use crate::text::{Cutter, Flaw, Opened};
use crate::{ReadOptions, encoding_named};

pub(crate) fn open(options: &ReadOptions) -> Result<Opened, Fault> {
    let (selection, entities) = (Selection::new(options.select.as_deref()), entities::Entities::default());
    let cutter = cut::ElementCutter::new(selection, Ancestors::new(options)?, entities.clone());
    Ok(Opened::tree(cutter, parse::Xml::new(&options.lists, entities)))
}

/// How many elements with fields each path has, as far as the text is sound.
pub(crate) fn count_records(head: &[u8]) -> IndexMap<String, usize> {
    let mut cutter = cut::ElementCutter::new(Selection::nothing(), Ancestors::default(), Default::default());
    let _ = cutter.cut(head, false, &mut Vec::new());
    cutter.selection.alternatives
}

pub(crate) fn declared_encoding(head: &[u8]) -> Result<Option<&'static Encoding>, Flaw> {
    let head = String::from_utf8_lossy(head.trim_ascii_start());
    let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_str(&head).read_event() else { return Ok(None) };
    let Some(Ok(name)) = declaration.encoding() else { return Ok(None) };
    match encoding_named(&name) {
        // The declaration could be read as ASCII, so where it says UTF-16 the file has since been saved as UTF-8.
        Ok(encoding) => Ok(Some(encoding.output_encoding())),
        Err(unknown) => {
            let fault = Fault::new(unknown.message).resolution("Set `encoding` to the one that the file was saved in.");
            Err(Flaw::on_line(0, fault.error("Wrong encoding").setting("encoding")))
        }
    }
}

fn bad_xml(offset: usize, cause: &str) -> Flaw {
    Flaw::not_valid("XML", offset, cause)
}
