//! What the text formats have in common.

mod chunk;
mod flaw;
mod foot;
mod input;
mod marks;
mod pieces;

use std::ops::Range;
use std::sync::Arc;

use pipewright_record::{Arena, Fields, Record, Value};

use chunk::{Grammar, TextPiece};
pub(crate) use flaw::{Flaw, Position, shown};
pub(crate) use foot::Foot;
pub(crate) use input::Input;
pub(crate) use marks::Marks;
use pieces::TextPieces;

use crate::ancestors::Heritage;
use crate::piece::{Section, Warnings};
use crate::typed::Column;
use crate::{DecimalMark, ReadOptions};

/// Finds where records start and end, and nothing more, since it runs on one thread.
pub(crate) trait Cutter: Send {
    /// Notes the whole records in `bytes`, and says how many bytes it is done with. The others come again, with more
    /// behind them unless this is the end.
    fn cut(&mut self, bytes: &[u8], at_end: bool, records: &mut Vec<Range<usize>>) -> Result<usize, Flaw>;

    /// What to do about a record that is over the limit.
    fn advice_on_size(&self) -> &'static str;

    /// What each record since the last call has from its ancestors, if anything is wanted of them.
    fn heritages(&mut self) -> Vec<Heritage> {
        Vec::new()
    }
}

pub(crate) trait Syntax: Send + Sync {
    /// A parser for one chunk, that gives these columns their types.
    fn parser<'s>(&'s self, columns: &'s [Column]) -> Box<dyn RecordParser + 's>;
}

pub(crate) trait RecordParser {
    fn parse<'a>(&mut self, source: RecordText<'a>, arena: &'a Arena) -> Result<Record<'a>, Refusal<'a>>;
}

#[derive(Clone, Copy)]
pub(crate) struct RecordText<'a> {
    pub text: &'a str,
    /// The text and whatever follows it in the chunk, so that a scan can load whole blocks. Only at the end of the
    /// file does no byte follow a row.
    pub onward: &'a [u8],
}

impl<'a> RecordText<'a> {
    /// What the `errors` port shows of a record that has no fields to show.
    pub fn unparsed(self, arena: &'a Arena) -> Record<'a> {
        arena.record([("line", Value::Text(self.text))])
    }
}

/// What is wrong with a record, and as much of it as could be read.
pub(crate) type Refusal<'a> = (Flaw, Record<'a>);

/// A file of which a format has read enough to know how to go on.
pub(crate) struct Opened {
    pub cutter: Box<dyn Cutter>,
    pub syntax: Arc<dyn Syntax>,
    /// The fields, where a header gives them.
    pub fields: Option<Fields>,
    /// The decimal mark that files of this kind have as a rule, if any.
    pub usual_mark: Option<DecimalMark>,
    pub warnings: Warnings,
}

impl Opened {
    pub fn into_section(mut self, input: Input, foot: Option<Foot>, options: &ReadOptions) -> Section {
        let inherited = options.ancestors.keys().cloned().collect();
        let grammar =
            Arc::new(Grammar { file: input.file.clone(), encoding: input.encoding, syntax: self.syntax, inherited });
        let foot = foot.and_then(|foot| foot.cut(&mut *self.cutter, &grammar));
        let pieces = Box::new(TextPieces::new(input, self.cutter, grammar, options.chunk_bytes));
        Section {
            pieces,
            sheet: None,
            header: self.fields,
            usual_mark: self.usual_mark,
            warnings: self.warnings,
            foot,
            claimed_records: 0,
        }
    }

    /// A file of nested records, which has no header.
    pub fn tree(cutter: impl Cutter + 'static, syntax: impl Syntax + 'static) -> Opened {
        let usual_mark = Some(DecimalMark::Point);
        Opened { cutter: Box::new(cutter), syntax: Arc::new(syntax), fields: None, usual_mark, warnings: Vec::new() }
    }
}
