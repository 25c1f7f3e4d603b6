//! XML documents, whose elements become records.

mod cut;
mod entities;
mod parse;
mod tags;

use encoding_rs::Encoding;
use pipewright_record::Fault;
use quick_xml::events::Event;

use crate::text::{Flaw, Opened};
use crate::{ReadOptions, encoding_named};

pub(crate) fn open(options: &ReadOptions) -> Opened {
    let entities = entities::Entities::default();
    let cutter = cut::ElementCutter::new(options.select.as_deref(), entities.clone());
    Opened::tree(cutter, parse::Xml::new(&options.lists, entities))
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
